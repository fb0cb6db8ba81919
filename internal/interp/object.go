package interp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// An origin names the object that a pointer came from, which is the only one
// that it may touch. It indexes group.objects, and past their end item.private.
//
// Memory holds bare addresses, so a pointer that comes from an integer, or from
// memory that work-items share, has lost its origin. It may touch any object.
type origin uint32

const (
	unknown origin = iota
	firstGlobal
)

// Buffers and a program's variables have their real addresses. Other objects get
// made-up ones that no process has, with gaps so that the end of one is not in the next.
const (
	localBase   = 1 << 60
	privateBase = 1 << 61
	gap         = 8
)

func (c *compiler) spaceOf(v ir.Value) action {
	to, p := c.spans[v].start, c.arg(v, 0).start
	return func(_ *item, r []cell) {
		space := ir.Global
		switch r[p].bits &^ (localBase - 1) {
		case localBase:
			space = ir.Local
		case privateBase:
			space = ir.Private
		}
		r[to] = cell{bits: uint64(space)}
	}
}

// A variable describes an object, apart from where it lies.
type variable struct {
	kind, name  string
	size, align uint64
	element     uint64 // the size of what an index counts; 0 if unknown
	readOnly    bool
}

func newVariable(types *ir.Types, kind, name string, t ir.Type, align int64) *variable {
	return &variable{
		kind: kind, name: name, size: uint64(types.Size(t)),
		align: uint64(max(align, types.Align(t), gap)), element: uint64(device.ElementSize(types, t)),
	}
}

func (v *variable) String() string { return device.Describe(v.kind, v.name) }

// An object is a piece of memory that a kernel may touch.
type object struct {
	*variable
	base uint64
	data []byte
}

func (o *object) holds(addr, size uint64) bool {
	offset := addr - o.base
	return offset <= uint64(len(o.data)) && size <= uint64(len(o.data))-offset
}

// describe words the element that an access of some size finds at addr.
func (o *object) describe(addr, size uint64) string {
	return fmt.Sprintf("index %d of %v", (addr-o.base)/cmp.Or(o.element, size), o.variable)
}

func (o *object) isLocal() bool { return o.base&localBase != 0 }

func alignUp(addr, align uint64) uint64 { return (addr + align - 1) &^ (align - 1) }

// allocate adds a private object of n times v, full of zeros.
func (w *item) allocate(v *variable, n uint64) cell {
	start := int(alignUp(uint64(len(w.stack))+gap, min(v.align, maxItemBytes)))
	size := int(min(min(v.size, maxItemBytes+1)*min(n, maxItemBytes+1), maxItemBytes+1))
	end := start + size
	w.charge(len(w.registers), end)
	if end > cap(w.stack) {
		w.stack = slices.Grow(w.stack, end-len(w.stack))
		for i := range w.private {
			o := &w.private[i]
			o.data = w.stack[o.base-privateBase:][:len(o.data)]
		}
	}
	w.stack = w.stack[:end]
	w.fuel -= size / 64
	o := object{v, privateBase + uint64(start), w.stack[start:]}
	clear(o.data)
	clear(w.pointersIn(o.base, uint64(size)))
	w.private = append(w.private, o)
	return cell{o.base, origin(len(w.group.objects) + len(w.private) - 1)}
}

// release keeps the first n private objects.
func (w *item) release(n int) {
	w.private, w.stack = w.private[:n], w.stack[:0]
	if n > 0 {
		last := &w.private[n-1]
		w.stack = w.stack[:int(last.base-privateBase)+len(last.data)]
	}
}

// pointersIn returns the part of w.pointers, if any, that goes with a range of memory.
func (w *item) pointersIn(addr, size uint64) []cell {
	if addr < privateBase {
		return nil
	}
	start, n := addr-privateBase, uint64(len(w.pointers))
	return w.pointers[min(start/8, n):min((start+size+7)/8, n)]
}

// remember notes that p has been stored at addr, so that a load gives it its origin back.
func (w *item) remember(addr uint64, p cell) {
	if addr >= privateBase {
		word := int((addr - privateBase) / 8)
		if word >= len(w.pointers) {
			w.pointers = append(w.pointers, make([]cell, word+1-len(w.pointers))...)
		}
		w.pointers[word] = p
	}
}

// recall returns the origin of the pointer that has been loaded from addr.
func (w *item) recall(addr, bits uint64) origin {
	if known := w.pointersIn(addr, 1); len(known) > 0 && known[0].bits == bits {
		return known[0].origin
	}
	return unknown
}
