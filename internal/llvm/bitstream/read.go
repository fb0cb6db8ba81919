// Package bitstream reads and writes the container of LLVM's bitcode: nested
// blocks of records, each a code and a list of numbers, packed by abbreviations.
package bitstream

import (
	"encoding/binary"
	"slices"
)

// The abbreviation ids that every block has.
const (
	endBlock = iota
	enterBlock
	defineAbbrev
	unabbreviated
	firstAbbrev
)

// An encoding is how an abbreviation packs an operand.
type encoding uint8

const (
	literal encoding = iota
	fixed
	vbr
	array
	char6
	blob
)

type field struct {
	encoding encoding
	value    uint64 // a literal, or a width
}

const (
	topWidth    = 2 // of abbreviation ids outside any block
	blockInfoID = 0
	char6Set    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

	maxFields   = 64      // of an abbreviation
	maxAbbrevs  = 256     // of a block
	maxOperands = 1 << 25 // of a record
)

// An Error is a fault in the container. A [Reader] panics with one.
type Error string

func (e Error) Error() string { return string(e) }

// An Entry is what a block holds next.
type Entry uint8

// The entries.
const (
	End    Entry = iota // of the block, or at the top level of the data
	Block               // whose id is Reader.Code; call Enter or Skip
	Record              // in Reader.Code, Ops and Blob
)

// A Reader reads a stream.
type Reader struct {
	Code uint64
	Ops  []uint64 // good until the next entry
	Blob []byte

	data     []byte // with room after its end for a load
	pos, end uint64 // in bits
	scope
	outer []scope
	info  map[uint64][][]field // the abbreviations that blocks start with
}

type scope struct {
	width   uint64
	abbrevs [][]field
}

// NewReader returns a reader of data, which starts after the magic number.
func NewReader(data []byte) *Reader {
	return &Reader{
		data: slices.Concat(data, make([]byte, 8)), end: 8 * uint64(len(data)),
		scope: scope{width: topWidth}, info: map[uint64][][]field{},
	}
}

// Offset returns how many bytes have been read.
func (r *Reader) Offset() int { return int(r.pos / 8) }

// Rewind goes back to the start.
func (r *Reader) Rewind() { r.pos, r.scope, r.outer = 0, scope{width: topWidth}, nil }

// fixed reads at most 32 bits.
func (r *Reader) fixed(width uint64) uint64 {
	pos := r.pos
	if r.pos += width; r.pos > r.end {
		panic(errShort)
	}
	return binary.LittleEndian.Uint64(r.data[pos>>3:]) >> (pos & 7) & (1<<(width&63) - 1)
}

var errShort error = Error("the data ends too soon")

// VBR reads a number in chunks of the given width.
func (r *Reader) VBR(width uint64) uint64 {
	more := uint64(1) << ((width - 1) & 63)
	chunk := r.fixed(width)
	n := chunk &^ more
	for shift := width - 1; chunk >= more; shift += width - 1 {
		if shift >= 64 {
			panic(Error("a number has more than 64 bits"))
		}
		chunk = r.fixed(width)
		n |= chunk &^ more << shift
	}
	return n
}

func (r *Reader) align() { r.pos = (r.pos + 31) &^ 31 }

// bytes returns the next n bytes, which start at a word.
func (r *Reader) bytes(n uint64) []byte {
	if r.align(); r.pos > r.end || n > (r.end-r.pos)/8 {
		panic(errShort)
	}
	data := r.data[r.pos/8:][:n]
	r.pos += 8 * n
	r.align()
	return data
}

// Next reads an entry.
func (r *Reader) Next() Entry {
	for {
		if len(r.outer) == 0 && r.pos+64 > r.end {
			return End // archives pad their members
		}
		switch id := r.fixed(r.width); id {
		case endBlock:
			if n := len(r.outer); n > 0 {
				r.align()
				r.scope, r.outer = r.outer[n-1], r.outer[:n-1]
			}
			return End
		case enterBlock:
			if r.Code = r.VBR(8); r.Code != blockInfoID {
				return Block
			}
			r.blockInfo()
		case defineAbbrev:
			r.abbrevs = r.define(r.abbrevs)
		default:
			r.record(id)
			return Record
		}
	}
}

// NextRecord reads the next record of the block, past any inner blocks, and reports whether there is one.
func (r *Reader) NextRecord() bool {
	for {
		entry := r.Next()
		if entry != Block {
			return entry == Record
		}
		r.Skip()
	}
}

// Enter goes into the block that Next has found, and returns its length in bytes.
func (r *Reader) Enter() int {
	r.outer = append(r.outer, r.scope)
	r.scope = scope{r.VBR(4), slices.Clip(r.info[r.Code])}
	if r.width < 2 || r.width > 32 {
		panic(Error("a block's abbreviation width is not from 2 to 32"))
	}
	r.align()
	words := r.fixed(32)
	if words > (r.end-r.pos)/32 {
		panic(errShort)
	}
	return int(4 * words)
}

// Skip passes over the block that Next has found.
func (r *Reader) Skip() {
	r.VBR(4)
	r.align()
	r.bytes(4 * r.fixed(32))
}

func (r *Reader) blockInfo() {
	const setBlockID = 1
	r.Enter()
	for block := uint64(blockInfoID); ; {
		switch id := r.fixed(r.width); id {
		case endBlock:
			r.align()
			r.scope, r.outer = r.outer[len(r.outer)-1], r.outer[:len(r.outer)-1]
			return
		case enterBlock:
			r.VBR(8)
			r.Skip()
		case defineAbbrev:
			r.info[block] = r.define(r.info[block])
		default:
			if r.record(id); r.Code == setBlockID && len(r.Ops) > 0 {
				block = r.Ops[0]
			}
		}
	}
}

// define reads an abbreviation and adds it to a list.
func (r *Reader) define(abbrevs [][]field) [][]field {
	n := r.VBR(5)
	if n == 0 || n > maxFields || len(abbrevs) >= maxAbbrevs {
		panic(Error("an abbreviation is empty, or over the limit of 64 operands or of 256 in a block"))
	}
	fields := make([]field, n)
	for i := range fields {
		f := r.field()
		ok := f.encoding <= blob && (f.encoding != array || i > 0 && i == len(fields)-2) && (f.encoding != blob || i > 0 && i == len(fields)-1)
		if !ok || i > 0 && fields[i-1].encoding == array && (f.encoding == literal || f.encoding == blob || f.encoding == array) {
			panic(Error("an abbreviation is malformed"))
		}
		fields[i] = f
	}
	return append(abbrevs, fields)
}

func (r *Reader) field() field {
	if r.fixed(1) == 1 {
		return field{literal, r.VBR(8)}
	}
	f := field{encoding: encoding(r.fixed(3))}
	if f.encoding == fixed || f.encoding == vbr {
		if f.value = r.VBR(5); f.value == 0 {
			return field{literal, 0}
		}
		if f.value > 32 || f.encoding == vbr && f.value == 1 {
			panic(Error("an abbreviation is malformed"))
		}
	}
	return f
}

func (r *Reader) scalar(f field) uint64 {
	switch f.encoding {
	case fixed:
		return r.fixed(f.value)
	case vbr:
		return r.VBR(f.value)
	case char6:
		return uint64(char6Set[r.fixed(6)])
	}
	return f.value
}

func (r *Reader) record(id uint64) {
	if r.Ops = r.Ops[:0]; r.Blob != nil {
		r.Blob = nil
	}
	if id == unabbreviated {
		r.Code = r.VBR(6)
		r.array(field{vbr, 6})
		return
	}
	if id-firstAbbrev >= uint64(len(r.abbrevs)) {
		panic(Error("an abbreviation is not defined"))
	}
	fields := r.abbrevs[id-firstAbbrev]
	r.Code = r.scalar(fields[0])
	ops := r.Ops
	for _, f := range fields[1:] {
		switch f.encoding {
		case array:
			r.Ops = ops
			r.array(fields[len(fields)-1])
			return
		case blob:
			r.Blob = r.bytes(r.VBR(6))
		case fixed:
			ops = append(ops, r.fixed(f.value))
		default:
			ops = append(ops, r.scalar(f))
		}
	}
	r.Ops = ops
}

func (r *Reader) array(elem field) {
	n := r.VBR(6)
	if n > r.end-r.pos {
		panic(errShort)
	}
	if n > maxOperands {
		panic(Error("a record is over the limit of 33554432 operands"))
	}
	start := len(r.Ops)
	if start+int(n) > cap(r.Ops) {
		r.Ops = slices.Grow(r.Ops, int(n))
	}
	r.Ops = r.Ops[:start+int(n)]
	switch ops := r.Ops[start:]; elem.encoding {
	case vbr:
		for i := range ops {
			// Most numbers have one chunk.
			if ops[i] = r.fixed(elem.value); ops[i]>>((elem.value-1)&63) != 0 {
				r.pos -= elem.value
				ops[i] = r.VBR(elem.value)
			}
		}
	case fixed:
		for i := range ops {
			ops[i] = r.fixed(elem.value)
		}
	default:
		for i := range ops {
			ops[i] = uint64(char6Set[r.fixed(6)])
		}
	}
}
