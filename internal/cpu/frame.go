package cpu

import (
	"encoding/binary"
	"slices"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A param says how an argument gets into the frame.
type param struct {
	local, scalar bool // otherwise it goes by its address
	worthKnowing  bool // an integer, which may be a stride, a bound or a divisor
}

func paramsOf(f *ir.Func) []param {
	params := make([]param, len(f.Params))
	for i, p := range f.Params {
		t := f.Type(p.Value)
		params[i] = param{device.KindOf(f, i) == device.Local, !t.IsPtr(), t == ir.I32 || t == ir.I64}
	}
	return params
}

// word returns the bits of a scalar.
func word(scalar []byte) uint64 {
	var b [8]byte
	copy(b[:], scalar)
	return binary.LittleEndian.Uint64(b[:])
}

// fill writes the frame for a launch in groups of the given size.
func (j *job) fill(params []param, l *device.Launch, local [3]int) {
	j.frame = slices.Grow(j.frame[:0], lanes.FrameArgs+len(params))[:lanes.FrameArgs+len(params)]
	frame := j.frame
	query := func(q ir.Query, dim, value int) { frame[lanes.FrameQueries+3*int(q)+dim] = uint64(value) }
	groups := 1
	for d, size := range local {
		n := (l.Global[d] + size - 1) / size
		groups *= n
		query(ir.GlobalSize, d, l.Global[d])
		query(ir.GlobalOffset, d, l.Offset[d])
		query(ir.LocalSize, d, size)
		query(ir.NumGroups, d, n)
	}
	query(ir.WorkDim, 0, l.Dims)
	frame[lanes.FrameNext], frame[lanes.FrameStop], frame[lanes.FrameGroups] = 0, 0, uint64(groups)

	used := 0 // of local memory
	for i, p := range params {
		switch arg, slot := &l.Args[i], &frame[lanes.FrameArgs+i]; {
		case p.local:
			*slot, used = uint64(used), ir.AlignUp(used+arg.Size, device.MemoryAlign)
		case p.scalar:
			*slot = word(arg.Bytes)
		default:
			*slot = uint64(arg.HostAddr())
		}
	}
	j.args = l.Args
}
