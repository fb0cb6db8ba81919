// Package icd is weft's OpenCL driver as plain Go objects. cmd/libweft turns C
// calls into calls of their methods, whose errors are all of type [cl.Status].
//
// Every method is safe for concurrent use. None holds a lock while it calls
// back into the host program.
package icd

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weftcompute/weft/internal/icd/cl"
)

// A Handle is what the host program knows an object by: the address of a word
// that points to the dispatch table, which the ICD loader reads.
type Handle uintptr

const (
	maxObjects = 1 << 22
	chunkSize  = 1 << 10

	// quarantine is how many freed handles wait before one is used again, so
	// that a stale handle is an error rather than some other object.
	quarantine = 1 << 12
)

// cells holds the words that handles point to. They are never unmapped, so the
// loader can pass on even a stale handle; those never used take no memory.
var cells [maxObjects]uintptr

// objects says which object each cell stands for. Lookups take no lock.
var objects struct {
	chunks [maxObjects / chunkSize]atomic.Pointer[[chunkSize]atomic.Pointer[object]]

	mu       sync.Mutex
	dispatch uintptr
	used     int
	freed    []int // oldest first
}

// SetDispatch gives the address of the dispatch table, before any handle is made.
func SetDispatch(table uintptr) {
	objects.mu.Lock()
	defer objects.mu.Unlock()
	objects.dispatch = table
}

// Find returns the object of type T that h stands for, if there is one.
func Find[T any](h Handle) (x T, ok bool) {
	const word = unsafe.Sizeof(cells[0])
	offset := uintptr(h) - uintptr(unsafe.Pointer(&cells))
	if i := offset / word; offset%word == 0 && i < maxObjects {
		if chunk := objects.chunks[i/chunkSize].Load(); chunk != nil {
			if o := chunk[i%chunkSize].Load(); o != nil {
				x, ok = o.self.(T)
			}
		}
	}
	return x, ok
}

// An object is the part of every OpenCL object that gives it a handle and a
// lifetime. It lasts while the host, a child or a command holds it.
type object struct {
	self    any
	cell    int
	parent  *object
	invalid cl.Status // the error for a bad handle of this kind

	refs  atomic.Int32 // the host's
	holds atomic.Int32 // the host's and the driver's

	endMu sync.Mutex
	atEnd []func()
}

// register gives self, which embeds o, a handle and one reference.
func (o *object) register(self any, parent *object, invalid cl.Status) error {
	if parent != nil && !parent.hold() {
		return parent.invalid
	}
	o.self, o.parent, o.invalid = self, parent, invalid
	o.refs.Store(1)
	o.holds.Store(1)
	if !o.takeCell() {
		parent.drop()
		return cl.OUT_OF_HOST_MEMORY
	}
	return nil
}

func (o *object) takeCell() bool {
	objects.mu.Lock()
	defer objects.mu.Unlock()
	switch full := objects.used == maxObjects; {
	case len(objects.freed) > quarantine || full && len(objects.freed) > 0:
		o.cell, objects.freed = objects.freed[0], objects.freed[1:]
	case full:
		return false
	default:
		o.cell = objects.used
		objects.used++
		cells[o.cell] = objects.dispatch
		if o.cell%chunkSize == 0 {
			objects.chunks[o.cell/chunkSize].Store(new([chunkSize]atomic.Pointer[object]))
		}
	}
	o.slot().Store(o)
	return true
}

func (o *object) slot() *atomic.Pointer[object] {
	return &objects.chunks[o.cell/chunkSize].Load()[o.cell%chunkSize]
}

// Handle returns the object's handle.
func (o *object) Handle() Handle { return Handle(unsafe.Pointer(&cells[o.cell])) }

// Retain adds a reference.
func (o *object) Retain() error {
	if !o.hold() {
		return o.invalid
	}
	o.refs.Add(1)
	return nil
}

// Release removes a reference.
func (o *object) Release() error {
	if !addIfPositive(&o.refs, -1) {
		return o.invalid
	}
	o.drop()
	return nil
}

// OnDestroy has f called when the object ends, before those given earlier.
func (o *object) OnDestroy(f func()) {
	o.endMu.Lock()
	defer o.endMu.Unlock()
	o.atEnd = append(o.atEnd, f)
}

func (o *object) refCount() uint32 { return uint32(o.refs.Load()) }

// hold keeps the object until a drop, and reports false if it has already ended.
func (o *object) hold() bool { return addIfPositive(&o.holds, 1) }

func (o *object) drop() {
	for ; o != nil && o.holds.Add(-1) == 0; o = o.parent {
		o.slot().Store(nil)
		o.endMu.Lock()
		atEnd := o.atEnd
		o.endMu.Unlock()
		for _, f := range slices.Backward(atEnd) {
			f()
		}
		objects.mu.Lock()
		objects.freed = append(objects.freed, o.cell)
		objects.mu.Unlock()
	}
}

func addIfPositive(count *atomic.Int32, delta int32) bool {
	for n := count.Load(); n > 0; n = count.Load() {
		if count.CompareAndSwap(n, n+delta) {
			return true
		}
	}
	return false
}
