package icd

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// longTransfer is about how many bytes are copied in the time of a long command.
const longTransfer = 2 << 20

// transfer returns a command that moves size bytes.
func transfer(kind uint32, size int, run func() error, buffers ...*Buffer) command {
	return command{kind: kind, buffers: buffers, run: run, long: size >= longTransfer}
}

// Read is clEnqueueReadBuffer.
func (q *Queue) Read(b *Buffer, offset int, to []byte, s Sync) error {
	from, err := b.part(offset, len(to))
	if err = cmp.Or(err, required(to != nil), b.checkHost(true, false)); err != nil {
		return err
	}
	return q.enqueue(transfer(cl.COMMAND_READ_BUFFER, len(to), func() error { return from.read(to) }, b), s)
}

// Write is clEnqueueWriteBuffer.
func (q *Queue) Write(b *Buffer, offset int, from []byte, s Sync) error {
	to, err := b.part(offset, len(from))
	if err = cmp.Or(err, required(from != nil), b.checkHost(false, true)); err != nil {
		return err
	}
	return q.enqueue(transfer(cl.COMMAND_WRITE_BUFFER, len(from), func() error { return to.write(from) }, b), s)
}

// Copy is clEnqueueCopyBuffer.
func (q *Queue) Copy(src, dst *Buffer, srcOffset, dstOffset, size int, s Sync) error {
	from, srcErr := src.part(srcOffset, size)
	to, dstErr := dst.part(dstOffset, size)
	if err := cmp.Or(srcErr, dstErr, required(size > 0)); err != nil {
		return err
	}
	if from.overlaps(to) {
		return cl.MEM_COPY_OVERLAP
	}
	return q.enqueue(transfer(cl.COMMAND_COPY_BUFFER, size, func() error { return to.copyFrom(from) }, src, dst), s)
}

// Fill is clEnqueueFillBuffer.
func (q *Queue) Fill(b *Buffer, pattern []byte, offset, size int, s Sync) error {
	to, err := b.part(offset, size)
	if err != nil {
		return err
	}
	return q.fill(command{kind: cl.COMMAND_FILL_BUFFER, buffers: []*Buffer{b}}, to, uintptr(offset), pattern, s)
}

// fill completes and enqueues c. The pattern's size must divide start.
func (q *Queue) fill(c command, to span, start uintptr, pattern []byte, s Sync) error {
	if n := len(pattern); n == 0 || n > device.MemoryAlign || n&(n-1) != 0 || start%uintptr(n) != 0 || to.size%n != 0 {
		return cl.INVALID_VALUE
	}
	pattern = slices.Clone(pattern)
	c.run, c.long = func() error { return to.fill(pattern) }, to.size >= longTransfer
	return q.enqueue(c, s)
}

// required returns CL_INVALID_VALUE unless ok.
func required(ok bool) error {
	if !ok {
		return cl.INVALID_VALUE
	}
	return nil
}
