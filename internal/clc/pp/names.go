package pp

import (
	"hash/maphash"
	"slices"
)

// A nameInfo is what the preprocessor knows of a spelling.
type nameInfo struct {
	text  string
	hash  uint32
	macro int32  // index into Preprocessor.macros, or one of the constants below
	param uint16 // while a macro is being defined, its index among the parameters plus one
	busy  bool   // its expansion is being read
}

const (
	unasked   = 0 // it may be predefined
	undefined = -1
)

// A nameTable interns spellings. Name 0 is the empty one.
type nameTable struct {
	names []nameInfo
	slots []Name // open addressing; the length is a power of two
	seed  maphash.Seed
}

func (t *nameTable) reset() {
	const slots = 512
	t.seed = maphash.MakeSeed()
	t.names = append(slices.Grow(t.names[:0], slots/4), nameInfo{macro: undefined})
	t.slots = append(t.slots[:0], make([]Name, slots)...)
}

func (t *nameTable) intern(text string) Name {
	hash, mask := uint32(maphash.String(t.seed, text)), uint32(len(t.slots)-1)
	i := hash
	for ; t.slots[i&mask] != 0; i++ {
		if n := t.slots[i&mask]; t.names[n].hash == hash && t.names[n].text == text {
			return n
		}
	}
	n := Name(len(t.names))
	t.names = append(t.names, nameInfo{text: text, hash: hash})
	t.slots[i&mask] = n
	if 2*len(t.names) > len(t.slots) {
		t.grow()
	}
	return n
}

func (t *nameTable) grow() {
	t.slots = make([]Name, 4*len(t.slots))
	mask := uint32(len(t.slots) - 1)
	for n := 1; n < len(t.names); n++ {
		i := t.names[n].hash
		for t.slots[i&mask] != 0 {
			i++
		}
		t.slots[i&mask] = Name(n)
	}
}

// Text returns the spelling that n stands for.
func (t *nameTable) Text(n Name) string { return t.names[n].text }

// Spelling returns t as it is written.
func (p *Preprocessor) Spelling(t Token) string {
	if t.Name != 0 {
		return p.Text(t.Name)
	}
	return t.Kind.String()
}
