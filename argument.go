package weft

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/param"
)

// LocalMemory is the argument for a pointer to local memory. [Local] makes one.
type LocalMemory struct{ n, size int }

// Local asks for n elements of type T in each work-group's local memory.
func Local[T any](n int) LocalMemory { return LocalMemory{n, int(reflect.TypeFor[T]().Size())} }

// A slot is a parameter, with how it takes the Go type that it was last given.
type slot struct {
	param.Param
	last atomic.Pointer[plan]
}

// bind sets argument i of c.
//
// It keeps no pointer to arg's value, only to a slice's elements. That lets the
// compiler leave the caller's arguments on the stack, and is why it reads them
// through boxed rather than through a reflect.Value or a method.
func (s *slot) bind(c *call, i int, arg any, d *Device) (err error) {
	t, p := reflect.TypeOf(arg), s.last.Load()
	if p == nil || p.goType != t {
		if p, err = s.planFor(t); err != nil {
			return err
		}
		s.last.Store(p)
	}
	switch a, value := &c.Args[i], boxed(arg); p.way {
	case asNull:
	case asNumber:
		a.Bytes = c.values[i]
		return s.putNumber(a.Bytes, p.number, p.number.Get(unsafe.Slice((*byte)(value), p.size)))
	case asBytes:
		a.Bytes = c.values[i]
		clear(a.Bytes[copy(a.Bytes, unsafe.Slice((*byte)(value), p.size)):])
	case asSlice:
		elements := *(*[]byte)(value) // its length counts elements
		a.Bytes = unsafe.Slice(unsafe.SliceData(elements), len(elements)*p.size)
	case asBuffer:
		if value == nil {
			return errNoBuffer
		}
		return c.bindBuffer(a, *(*region)(value), d)
	case asLocal:
		local := *(*LocalMemory)(value)
		if local.n < 0 || int64(local.n) > ir.MaxSize/int64(max(local.size, 1)) {
			return fmt.Errorf("cannot have %d elements in local memory", local.n)
		}
		a.Size = local.n * local.size
	}
	return nil
}

// boxed returns the second word of an interface: a pointer to its value, or the
// value itself if that is a pointer.
func boxed(arg any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&arg))[1] }

// putNumber converts the bits of a Go number to s's type.
func (s *slot) putNumber(to []byte, from param.Number, bits uint64) error {
	var converted uint64
	var ok bool
	switch from.Class {
	case param.Signed:
		converted, ok = s.Number.FromInt(ir.SignExtend(bits, from.Bits))
	case param.Float:
		converted, ok = s.Number.FromFloat(from.Float(bits))
	default:
		converted, ok = s.Number.FromUint(bits)
	}
	if !ok {
		return fmt.Errorf("%s does not fit", from.Format(bits))
	}
	s.Number.Put(to, converted)
	return nil
}

func (c *call) bindBuffer(a *device.Arg, r region, d *Device) error {
	if err := r.acquire(); err != nil {
		return err
	}
	c.held = append(c.held, r.allocation)
	if r.device != d {
		return fmt.Errorf("the buffer is on %v, and the kernel on %v", r.device, d)
	}
	a.Memory, a.Offset, a.Size = r.memory, r.offset, r.size
	return nil
}
