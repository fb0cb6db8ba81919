package interp

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
)

// memory returns the size bytes at p, which hold numbers of unit bytes. If p may
// not touch them it ends the launch, or for a read in a lenient one returns nil.
func (w *item) memory(p cell, size, unit uint64, write bool) []byte {
	o := w.objectOf(p, size)
	if o == nil || !o.holds(p.bits, size) || write && o.readOnly {
		w.stray(o, p.bits, size, unit, write)
		return nil
	}
	return o.data[p.bits-o.base:][:size]
}

// salvage returns what a stray read gives: the numbers that are in bounds, and zeros for the others.
func (w *item) salvage(p cell, size, unit uint64) []byte {
	data, o := make([]byte, size), w.objectOf(p, size)
	if o == nil {
		o = w.objectOf(cell{p.bits + size - unit, p.origin}, unit)
	}
	for at := uint64(0); o != nil && at < size; at += unit {
		if o.holds(p.bits+at, unit) {
			copy(data[at:], o.data[p.bits+at-o.base:][:unit])
		}
	}
	return data
}

// objectOf returns the object that an access at p is meant for, or nil if none is known.
func (w *item) objectOf(p cell, size uint64) *object {
	common := w.group.objects
	switch i := int(p.origin); {
	case p.origin == unknown:
	case i < len(common):
		return &common[i]
	case i-len(common) < len(w.private):
		return &w.private[i-len(common)]
	}
	return cmp.Or(find(p.bits, size, common[firstGlobal:], w.private), w.group.sharedAt(p.bits), find(p.bits, 0, common[firstGlobal:], w.private))
}

// find returns the first object that holds the size bytes at addr, or nil.
func find(addr, size uint64, lists ...[]object) *object {
	for _, objects := range lists {
		for i := range objects {
			if o := &objects[i]; o.holds(addr, size) && o.base != 0 {
				return o
			}
		}
	}
	return nil
}

var sharedAllocation = &variable{kind: "shared allocation"}

// sharedAt returns the span of the launch's shared memory that addr lies in, or nil.
func (l *launch) sharedAt(addr uint64) *object {
	s, ok := device.Find(l.shared, addr)
	if !ok {
		return nil
	}
	return &object{sharedAllocation, s.Start, unsafe.Slice(*(**byte)(unsafe.Pointer(&s.Start)), s.End-s.Start)}
}

// An argumentPointer is a pointer inside an argument that is passed by value.
type argumentPointer struct {
	param  int
	offset uint64
	cell
}

// findFields gives an origin to each word of such arguments that points into
// global memory, or to the end of a piece of it.
func (l *launch) findFields(args []device.Arg) {
	f, objects := l.kernel.f, l.objects[firstGlobal:]
	for i, p := range f.Params {
		for at := 0; p.Attrs.Has("byval") && at+8 <= len(args[i].Bytes); at += 8 {
			addr := binary.LittleEndian.Uint64(args[i].Bytes[at:])
			o := cmp.Or(l.sharedAt(addr), find(addr, 1, objects), l.sharedAt(addr-1), find(addr-1, 1, objects))
			if o == nil || o.isLocal() {
				continue
			}
			v := &variable{kind: "the memory that argument", name: device.ParamName(f, i) + " points to", readOnly: o.readOnly}
			l.fields = append(l.fields, argumentPointer{i, uint64(at), cell{addr, origin(len(l.objects))}})
			l.objects = append(l.objects, object{v, o.base, o.data})
		}
	}
}

// stray reports an access that is not allowed. o is the object that was meant, if one is known.
func (w *item) stray(o *object, addr, size, unit uint64, write bool) {
	g := w.group
	goesOn := g.lenient && !write
	if goesOn && g.strayed {
		return
	}
	var what string
	switch {
	case o == nil:
		what = device.Astray(write, addr)
	case o.holds(addr, size):
		what = device.WriteToConstant(o.variable.String())
	default:
		what = device.OutOfBounds(write, o.String(), int64(addr-o.base), int64(len(o.data)), int64(cmp.Or(o.element, unit)))
	}
	fault := w.fault(what)
	if fault.Read = !write; !goesOn {
		panic(fault)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.strayRead.note(fault, g.index)
	g.strayed = true
}

// fault returns the error for what w is doing.
func (w *item) fault(what string) *device.Fault {
	f := w.group.kernel.f
	return &device.Fault{Kernel: f.Name, Where: f.Module.Where(w.position()), Item: w.group.globalID(w.group.id, w.id), What: what}
}

// fail ends the launch.
func (w *item) fail(format string, args ...any) { panic(w.fault(fmt.Sprintf(format, args...))) }

func (l *launch) globalID(group, local [3]int) []int {
	id := make([]int, l.Dims)
	for d := range id {
		id[d] = l.Offset[d] + group[d]*l.Local[d] + local[d]
	}
	return id
}
