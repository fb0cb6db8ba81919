package icd

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/weftcompute/weft/internal/icd/cl"
)

// A Rect places a box of bytes in memory. A pitch of zero packs the box tightly.
type Rect struct {
	Origin               [3]int
	RowPitch, SlicePitch int
}

// A box is a Rect with its size, and the span from its first byte to its last.
type box struct {
	Rect
	span
	region [3]int
}

// maxAddress bounds the offsets in a box, so that sums of them cannot overflow.
const maxAddress = 1 << (bits.UintSize - 4)

// place checks r, and returns its box as a range of no storage yet.
func (r Rect) place(region [3]int) (box, error) {
	ok := true
	mul := func(a, b int) int {
		hi, lo := bits.Mul(uint(a), uint(b))
		ok = ok && hi == 0 && lo < maxAddress
		return int(lo)
	}
	r.RowPitch = cmp.Or(r.RowPitch, region[0])
	packed := mul(region[1], r.RowPitch)
	r.SlicePitch = cmp.Or(r.SlicePitch, packed)
	offset := func(x, y, z int) int { return mul(x, 1) + mul(y, r.RowPitch) + mul(z, r.SlicePitch) }
	b := box{Rect: r, region: region}
	b.offset, b.size = offset(r.Origin[0], r.Origin[1], r.Origin[2]), offset(region[0], region[1]-1, region[2]-1)
	return b, required(ok && min(region[0], region[1], region[2]) > 0 &&
		r.RowPitch >= region[0] && r.SlicePitch >= packed && r.SlicePitch%r.RowPitch == 0)
}

func (r Rect) inBuffer(buffer *Buffer, region [3]int) (box, error) {
	b, err := r.place(region)
	if err == nil {
		b.span, err = buffer.part(b.offset, b.size)
	}
	return b, err
}

func (r Rect) inHost(host *byte, region [3]int) (box, error) {
	b, err := r.place(region)
	if err = cmp.Or(err, required(host != nil)); err == nil {
		b.store = hostSpan(unsafe.Slice(host, b.offset+b.size)).store
	}
	return b, err
}

func (b *box) rows() int { return b.region[1] * b.region[2] }

// row returns a row; they lie in order of address.
func (b *box) row(i int) span {
	return span{b.store, b.offset + i/b.region[1]*b.SlicePitch + i%b.region[1]*b.RowPitch, b.region[0]}
}

func (b *box) overlaps(other *box) bool {
	for i, j := 0, 0; b.store == other.store && i < b.rows() && j < other.rows(); {
		switch x, y := b.row(i), other.row(j); {
		case x.overlaps(y):
			return true
		case x.offset < y.offset:
			i++
		default:
			j++
		}
	}
	return false
}

// ReadRect is clEnqueueReadBufferRect.
func (q *Queue) ReadRect(b *Buffer, inBuffer Rect, host *byte, inHost Rect, region [3]int, s Sync) error {
	from, bufferErr := inBuffer.inBuffer(b, region)
	to, hostErr := inHost.inHost(host, region)
	if err := cmp.Or(bufferErr, hostErr, b.checkHost(true, false)); err != nil {
		return err
	}
	return q.enqueue(copyBox(cl.COMMAND_READ_BUFFER_RECT, to, from, b), s)
}

// WriteRect is clEnqueueWriteBufferRect.
func (q *Queue) WriteRect(b *Buffer, inBuffer Rect, host *byte, inHost Rect, region [3]int, s Sync) error {
	to, bufferErr := inBuffer.inBuffer(b, region)
	from, hostErr := inHost.inHost(host, region)
	if err := cmp.Or(bufferErr, hostErr, b.checkHost(false, true)); err != nil {
		return err
	}
	return q.enqueue(copyBox(cl.COMMAND_WRITE_BUFFER_RECT, to, from, b), s)
}

// CopyRect is clEnqueueCopyBufferRect.
func (q *Queue) CopyRect(src *Buffer, inSrc Rect, dst *Buffer, inDst Rect, region [3]int, s Sync) error {
	from, srcErr := inSrc.inBuffer(src, region)
	to, dstErr := inDst.inBuffer(dst, region)
	switch {
	case srcErr != nil || dstErr != nil, src == dst && from.RowPitch != to.RowPitch && from.SlicePitch != to.SlicePitch:
		return cl.INVALID_VALUE
	case from.overlaps(&to):
		return cl.MEM_COPY_OVERLAP
	}
	return q.enqueue(copyBox(cl.COMMAND_COPY_BUFFER_RECT, to, from, src, dst), s)
}

func copyBox(kind uint32, to, from box, buffers ...*Buffer) command {
	return transfer(kind, to.rows()*to.region[0], func() error {
		source, sourceErr := from.view()
		target, targetErr := to.view() // the gaps between its rows are written back too
		if err := cmp.Or(sourceErr, targetErr); err != nil {
			return err
		}
		for i := range to.rows() {
			copy(target[to.row(i).offset-to.offset:][:to.region[0]], source[from.row(i).offset-from.offset:])
		}
		return to.write(target)
	}, buffers...)
}
