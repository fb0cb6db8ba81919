package weft

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
)

// A Buffer is an array in a device's memory, which stays there between launches.
// T must hold no Go pointers.
type Buffer[T any] struct {
	_      [0]*T // lets reflection find T
	region region
}

// NewBuffer returns n zeros on d, or if d is nil, on the default device.
func NewBuffer[T any](d *Device, n int) (*Buffer[T], error) {
	t := reflect.TypeFor[T]()
	switch {
	case holdsPointers(t):
		return nil, fmt.Errorf("a buffer cannot hold %v, which holds Go pointers", t)
	case t.Size() == 0 || n < 0 || n > math.MaxInt/sizeOf[T]():
		return nil, fmt.Errorf("a buffer cannot hold %d elements of %v", n, t)
	}
	d, err := orDefault(d)
	if err != nil {
		return nil, err
	}
	size := n * sizeOf[T]()
	memory, err := d.impl.Alloc(size)
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{region: region{&allocation{device: d, memory: memory}, 0, size}}, nil
}

// BufferOf returns a copy of data on d, or if d is nil, on the default device.
func BufferOf[T any](d *Device, data []T) (*Buffer[T], error) {
	b, err := NewBuffer[T](d, len(data))
	if err != nil {
		return nil, err
	}
	if err := b.Write(data); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.region.size / sizeOf[T]() }

// Slice returns the elements from i up to j, in the same memory. Like slicing in
// Go, it panics unless 0 <= i <= j <= b.Len().
func (b *Buffer[T]) Slice(i, j int) *Buffer[T] {
	if i < 0 || j < i || j > b.Len() {
		panic(fmt.Sprintf("weft: slice bounds [%d:%d] out of range for a buffer of length %d", i, j, b.Len()))
	}
	r := b.region
	r.offset, r.size = r.offset+i*sizeOf[T](), (j-i)*sizeOf[T]()
	return &Buffer[T]{region: r}
}

// Read fills to from the start of b, which must be at least as long.
func (b *Buffer[T]) Read(to []T) error { return b.transfer(to, device.Memory.Read) }

// Write copies from to the start of b, which must be at least as long.
func (b *Buffer[T]) Write(from []T) error { return b.transfer(from, device.Memory.Write) }

func (b *Buffer[T]) transfer(data []T, move func(device.Memory, []byte, int) error) error {
	r := b.region
	if err := r.acquire(); err != nil {
		return err
	}
	defer r.release()
	if len(data) > b.Len() {
		return fmt.Errorf("cannot copy %d elements: the buffer has %d", len(data), b.Len())
	}
	return move(r.memory, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*sizeOf[T]()), r.offset)
}

// Close frees the memory, which all of a buffer's slices share, once the launches
// and copies that are using it have ended. Later ones fail with [ErrClosed].
// A second Close does nothing. The collector frees a buffer that is never closed.
func (b *Buffer[T]) Close() error {
	if b != nil && b.region.allocation != nil {
		b.region.close()
	}
	return nil
}

// ErrClosed is the error for using a buffer after [Buffer.Close].
var ErrClosed = errors.New("the buffer is closed")

var errNoBuffer = errors.New("the buffer was not made by NewBuffer or BufferOf")

func sizeOf[T any]() int { return max(int(unsafe.Sizeof(*new(T))), 1) }

// A region is a range of the bytes of an allocation.
type region struct {
	*allocation
	offset, size int
}

// An allocation is memory that is freed when it is closed and has no users.
type allocation struct {
	device *Device
	memory device.Memory
	state  atomic.Int64 // the number of users, plus the bit closed
}

const closed = 1 << 62

func (a *allocation) acquire() error {
	if a == nil {
		return errNoBuffer
	}
	for {
		state := a.state.Load()
		if state&closed != 0 {
			return ErrClosed
		}
		if a.state.CompareAndSwap(state, state+1) {
			return nil
		}
	}
}

func (a *allocation) release() {
	if a.state.Add(-1) == closed {
		a.memory.Free()
	}
}

func (a *allocation) close() {
	if a.state.Or(closed) == 0 {
		a.memory.Free()
	}
}
