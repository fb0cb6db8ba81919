package interp

import "iter"

// A history is the accesses to a piece of memory that later ones may race with.
type history struct{ write, read stamp }

// A shadow has the histories of the pages that have been touched: one for each
// word, or once a part of a word has been touched, for each byte.
type shadow map[uint64][]history

const (
	pageSize = 256
	wordSize = 4
)

// histories yields the address and history of each piece of a range of memory.
func (s shadow) histories(addr, size uint64) iter.Seq2[uint64, *history] {
	return func(yield func(uint64, *history) bool) {
		inWords := (addr|size)%wordSize == 0
		for at := addr; at < addr+size; {
			page := s.page(at/pageSize, inWords)
			step := pageSize / uint64(len(page))
			for i := at % pageSize / step; i < uint64(len(page)) && at < addr+size; i, at = i+1, at+step {
				if !yield(at, &page[i]) {
					return
				}
			}
		}
	}
}

func (s shadow) page(number uint64, inWords bool) []history {
	page := s[number]
	if page == nil {
		page = make([]history, pageSize/wordSize)
		s[number] = page
	}
	if !inWords && len(page) < pageSize {
		bytes := make([]history, pageSize)
		for i := range bytes {
			bytes[i] = page[i/wordSize]
		}
		s[number], page = bytes, bytes
	}
	return page
}
