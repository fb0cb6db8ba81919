package coarsen

import (
	"bytes"
	"encoding/binary"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A Sample is a [guard.Sample] that keeps none of its launch's memory.
type Sample struct {
	device.Grid // with the group size that is compiled for

	values [][]byte
	sizes  []int
}

// SampleOf describes a launch of f.
func SampleOf(f *ir.Func, l *device.Launch) Sample {
	s := Sample{l.Grid, make([][]byte, len(l.Args)), make([]int, len(l.Args))}
	for i := range l.Args {
		if s.sizes[i] = l.Args[i].Len(); device.KindOf(f, i) == device.Value {
			s.values[i] = bytes.Clone(l.Args[i].Bytes)
		}
	}
	return s
}

// Param returns the bits of a scalar.
func (s Sample) Param(i int) uint64 {
	var word [8]byte
	copy(word[:], s.values[i])
	return binary.LittleEndian.Uint64(word[:])
}

// Bytes returns an argument that is passed by value.
func (s Sample) Bytes(i int) []byte { return s.values[i] }

// Query answers for the group in the middle of the grid.
func (s Sample) Query(q ir.Query, dim int) uint64 {
	groups := (s.Global[dim]-1)/s.Local[dim] + 1
	return uint64([ir.NumQueries]int{
		ir.GroupID: (groups - 1) / 2, ir.NumGroups: groups, ir.WorkDim: s.Dims,
		ir.LocalSize: s.Local[dim], ir.GlobalSize: s.Global[dim], ir.GlobalOffset: s.Offset[dim],
	}[q])
}

// Bound takes each buffer for a whole object.
func (s Sample) Bound(b ir.Bound, object int) uint64 {
	if b == ir.BoundSize && object < len(s.sizes) {
		return uint64(s.sizes[object])
	}
	return 0
}
