package cpu

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
)

// A param says how an argument gets into the frame.
type param struct {
	local, scalar, buffer bool // otherwise it is a value that goes by its address
	worthKnowing          bool // an integer, which may be a stride, a bound or a divisor
}

func paramsOf(f *ir.Func) []param {
	params := make([]param, len(f.Params))
	for i, p := range f.Params {
		t, kind := f.Type(p.Value), device.KindOf(f, i)
		params[i] = param{kind == device.Local, !t.IsPtr(), kind == device.Buffer, t == ir.I32 || t == ir.I64}
	}
	return params
}

// word returns the bits of a scalar.
func word(scalar []byte) uint64 {
	var b [8]byte
	copy(b[:], scalar)
	return binary.LittleEndian.Uint64(b[:])
}

// fill writes the frame for a launch of k in groups of the given size.
func (j *job) fill(k *kernel, l *device.Launch, local [3]int) {
	n := lanes.FrameObjects + lanes.ObjectWords*(len(k.params)+len(k.fields))
	j.frame, j.args = slices.Grow(j.frame[:0], n)[:n], l.Args
	frame := j.frame
	j.grid, j.local = l.Grid, [3]int{}
	j.layOut(local)
	frame[lanes.FrameNext], frame[lanes.FrameStop] = 0, 0
	frame[lanes.FrameStrayRead], frame[lanes.FrameFault], frame[lanes.FrameLenient] = 0, 0, 0
	if l.Checks == device.Lenient {
		frame[lanes.FrameLenient] = 1
	}

	used := 0 // of local memory
	for i, p := range k.params {
		switch arg := &l.Args[i]; {
		case p.local:
			j.setObject(i, uint64(used), device.Span{Start: uint64(used), End: uint64(used + arg.Size)})
			used = ir.AlignUp(used+arg.Size, device.MemoryAlign)
		case p.scalar:
			j.object(i)[lanes.ObjectValue] = word(arg.Bytes)
		default:
			span := arg.Span()
			if whole, ok := device.Find(l.Shared, span.Start); ok && p.buffer {
				j.setObject(i, span.Start, whole)
			} else {
				j.setObject(i, span.Start, span)
			}
		}
	}
	frame[lanes.FrameLocal] = uint64(used)
	for i, field := range k.fields {
		addr := word(l.Args[field.Param].Bytes[field.Offset:])
		s := k.objectAt(l, addr)
		if before := k.objectAt(l, addr-1); s.Start == s.End && before.End == addr {
			s = before // it points to the end of one
		}
		j.setObject(len(k.params)+i, addr, s)
	}
}

// layOut cuts the grid into groups of the given size.
func (j *job) layOut(local [3]int) {
	if local == j.local {
		return
	}
	query := func(q ir.Query, dim, value int) { j.frame[lanes.FrameQueries+3*int(q)+dim] = uint64(value) }
	groups, g := 1, &j.grid
	for d, size := range local {
		n := (g.Global[d]-1)/size + 1
		groups *= n
		query(ir.GlobalSize, d, g.Global[d])
		query(ir.GlobalOffset, d, g.Offset[d])
		query(ir.LocalSize, d, size)
		query(ir.NumGroups, d, n)
		query(ir.GroupID, d, (n-1)/2) // for the sample
		query(ir.WorkDim, d, g.Dims)
	}
	j.local, j.frame[lanes.FrameGroups] = local, uint64(groups)
}

func (j *job) object(i int) []uint64 { return j.frame[lanes.FrameObjects+lanes.ObjectWords*i:] }

func (j *job) setObject(i int, addr uint64, s device.Span) {
	o := j.object(i)
	o[lanes.ObjectValue], o[lanes.ObjectBefore], o[lanes.ObjectSize] = addr, addr-s.Start, s.End-s.Start
}

// objectAt returns the global object of a launch that holds addr, or an empty one there.
func (k *kernel) objectAt(l *device.Launch, addr uint64) device.Span {
	if s, ok := device.Find(l.Shared, addr); ok {
		return s
	}
	for i := range l.Args {
		if s := l.Args[i].Span(); k.params[i].buffer && s.Holds(addr) {
			return s
		}
	}
	if s, ok := device.Find(k.variables, addr); ok {
		return s
	}
	return device.Span{Start: addr, End: addr}
}

// fillTable writes the table of all global objects, in which ones that overlap are one.
func (j *job) fillTable(k *kernel, l *device.Launch) {
	all := append(append(append(j.table[:0], device.Span{}), l.Shared...), k.variables...)
	for i, p := range k.params {
		if p.buffer {
			all = append(all, l.Args[i].Span())
		}
	}
	slices.SortFunc(all, device.Span.Compare)
	j.table = all[:1]
	for _, s := range all[1:] {
		if last := &j.table[len(j.table)-1]; s.Start < last.End || s.Start == last.Start {
			last.End = max(last.End, s.End)
		} else {
			j.table = append(j.table, s)
		}
	}
	j.frame[lanes.FrameTable], j.frame[lanes.FrameCount] = uint64(uintptr(unsafe.Pointer(&j.table[0]))), uint64(len(j.table))
}

// A filled job is a guard.Sample.

func (j *job) Param(i int) uint64 { return j.object(i)[lanes.ObjectValue] }

func (j *job) Bytes(i int) []byte { return j.args[i].Bytes }

func (j *job) Query(q ir.Query, dim int) uint64 { return j.frame[lanes.FrameQueries+3*int(q)+dim] }

func (j *job) Bound(b ir.Bound, object int) uint64 {
	if b == ir.BoundBefore {
		return j.object(object)[lanes.ObjectBefore]
	}
	return j.object(object)[lanes.ObjectSize]
}

// fault returns the error for the fault that a launch has had, if any.
func (j *job) fault(k *kernel, l *device.Launch) error {
	records := [...]int{lanes.FrameStrayRead, lanes.FrameFault} // the read may have led to the other
	if l.Checks == device.Lenient {
		slices.Reverse(records[:])
	}
	for _, at := range records {
		f, ok := lanes.ReadFault(j.frame[at:], j.local)
		if !ok {
			continue
		}
		err := &device.Fault{Kernel: k.flat.Name, Where: k.flat.Module.Where(f.Pos), What: device.Trapped}
		for d := range l.Dims {
			err.Item = append(err.Item, l.Offset[d]+f.ID[d])
		}
		if f.Kind != ir.Trap {
			err.Read = f.Kind == ir.StrayRead
			err.What = guard.Explain(j.code.objects, j, !err.Read, f.Aux, f.Detail)
		}
		return err
	}
	return nil
}
