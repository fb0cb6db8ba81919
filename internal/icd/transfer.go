package icd

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// Read is clEnqueueReadBuffer.
func (q *Queue) Read(b *Buffer, offset int, to []byte, s Sync) error {
	from, err := b.part(offset, len(to))
	if err = cmp.Or(err, required(to != nil), b.checkHost(true, false)); err != nil {
		return err
	}
	return q.enqueue(command{kind: cl.COMMAND_READ_BUFFER, buffers: []*Buffer{b}, run: func() error { return from.read(to) }}, s)
}

// Write is clEnqueueWriteBuffer.
func (q *Queue) Write(b *Buffer, offset int, from []byte, s Sync) error {
	to, err := b.part(offset, len(from))
	if err = cmp.Or(err, required(from != nil), b.checkHost(false, true)); err != nil {
		return err
	}
	return q.enqueue(command{kind: cl.COMMAND_WRITE_BUFFER, buffers: []*Buffer{b}, run: func() error { return to.write(from) }}, s)
}

// Copy is clEnqueueCopyBuffer.
func (q *Queue) Copy(src, dst *Buffer, srcOffset, dstOffset, size int, s Sync) error {
	from, srcErr := src.part(srcOffset, size)
	to, dstErr := dst.part(dstOffset, size)
	if err := cmp.Or(srcErr, dstErr, required(size > 0)); err != nil {
		return err
	}
	if from.store == to.store && overlap(from.bytes(), to.bytes()) {
		return cl.MEM_COPY_OVERLAP
	}
	return q.enqueue(command{kind: cl.COMMAND_COPY_BUFFER, buffers: []*Buffer{src, dst}, run: func() error {
		if err := from.fetch(); err != nil {
			return err
		}
		return to.write(from.bytes())
	}}, s)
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
	c.run = func() error {
		// Each copy doubles what is filled, until its source would outgrow the cache.
		data := to.bytes()
		for n := copy(data, pattern); n < len(data); {
			n += copy(data[n:], data[:min(n, 16<<10)])
		}
		return to.publish()
	}
	return q.enqueue(c, s)
}

// required returns CL_INVALID_VALUE unless ok.
func required(ok bool) error {
	if !ok {
		return cl.INVALID_VALUE
	}
	return nil
}
