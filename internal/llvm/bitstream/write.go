package bitstream

import "encoding/binary"

// width is that of the abbreviation ids in every block that a Writer makes.
const width = 3

// A Writer makes a stream. Its zero value is at the top level.
type Writer struct {
	data   []byte
	bits   uint64 // those not yet in data
	used   uint64
	blocks []openBlock
	inner  bool
}

type openBlock struct {
	start   int // of its contents
	hasText bool
}

// Part returns a writer of about size bytes of entries for a block that another writer has open. See [Writer.Append].
func Part(size int) *Writer { return &Writer{inner: true, data: make([]byte, 0, size)} }

// Append adds what part has written. The last entry of both must be a block, so that they end at a word.
func (w *Writer) Append(part *Writer) { w.data = append(w.data, part.data...) }

// Bytes returns the stream, once all its blocks have ended.
func (w *Writer) Bytes() []byte { return w.data }

// Fixed writes at most 32 bits.
func (w *Writer) Fixed(n, width uint64) {
	w.bits |= n << (w.used & 63)
	if w.used += width; w.used >= 32 {
		w.data = binary.LittleEndian.AppendUint32(w.data, uint32(w.bits))
		w.bits >>= 32
		w.used -= 32
	}
}

func (w *Writer) vbr(n, width uint64) {
	for more := uint64(1) << ((width - 1) & 63); n >= more; n >>= (width - 1) & 63 {
		w.Fixed(n&(more-1)|more, width)
	}
	w.Fixed(n, width)
}

func (w *Writer) align() { w.Fixed(0, -w.used&31) }

// Enter starts a block.
func (w *Writer) Enter(id uint64) {
	if len(w.blocks) == 0 && !w.inner {
		w.Fixed(enterBlock, topWidth)
	} else {
		w.Fixed(enterBlock, width)
	}
	w.vbr(id, 8)
	w.vbr(width, 4)
	w.align()
	w.Fixed(0, 32)
	w.blocks = append(w.blocks, openBlock{start: len(w.data)})
}

// End ends a block.
func (w *Writer) End() {
	w.Fixed(endBlock, width)
	w.align()
	start := w.blocks[len(w.blocks)-1].start
	binary.LittleEndian.PutUint32(w.data[start-4:], uint32((len(w.data)-start)/4))
	w.blocks = w.blocks[:len(w.blocks)-1]
}

// Record writes a record.
func (w *Writer) Record(code uint64, ops ...uint64) {
	w.Fixed(unabbreviated, width)
	w.vbr(code, 6)
	w.vbr(uint64(len(ops)), 6)
	for _, op := range ops {
		if op < 1<<5 {
			w.Fixed(op, 6)
		} else {
			w.vbr(op, 6)
		}
	}
}

func (w *Writer) define(fields ...field) {
	w.Fixed(defineAbbrev, width)
	w.vbr(uint64(len(fields)), 5)
	for _, f := range fields {
		if w.Fixed(uint64(f.encoding)<<1, 4); f.value != 0 {
			w.vbr(f.value, 5)
		}
	}
}

// Text writes a record of ops, then the bytes of text.
func (w *Writer) Text(code uint64, text string, ops ...uint64) {
	if len(ops) != 1 || len(w.blocks) == 0 {
		for _, c := range []byte(text) {
			ops = append(ops, uint64(c))
		}
		w.Record(code, ops...)
		return
	}
	// Names of values are much of a file, and have this form.
	if block := &w.blocks[len(w.blocks)-1]; !block.hasText {
		block.hasText = true
		w.define(field{vbr, 4}, field{vbr, 8}, field{array, 0}, field{fixed, 8})
	}
	w.Fixed(firstAbbrev, width)
	w.vbr(code, 4)
	w.vbr(ops[0], 8)
	w.vbr(uint64(len(text)), 6)
	for _, c := range []byte(text) {
		w.Fixed(uint64(c), 8)
	}
}

// BlobBlock writes a block whose one record is a blob.
func (w *Writer) BlobBlock(id, code uint64, data []byte) {
	w.Enter(id)
	w.define(field{vbr, 4}, field{blob, 0})
	w.Fixed(firstAbbrev, width)
	w.vbr(code, 4)
	w.vbr(uint64(len(data)), 6)
	w.align()
	w.data = append(append(w.data, data...), make([]byte, -len(data)&3)...)
	w.End()
}
