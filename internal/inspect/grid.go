package inspect

import (
	"cmp"
	"fmt"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/ptx"
	"github.com/weftcompute/weft/report"
)

// Grid returns the launch of the kernel f that opts describe. Without a global size, it has about a thousand work-items each way.
func Grid(f *ir.Func, opts report.Options) (g device.Grid, err error) {
	if len(opts.Global) > 0 && len(opts.Local) > 0 && len(opts.Global) != len(opts.Local) {
		return g, fmt.Errorf("the local size %v and the global size %v differ in their number of dimensions", opts.Local, opts.Global)
	}
	if g.Dims = cmp.Or(len(opts.Global), len(opts.Local)); g.Dims == 0 {
		g.Dims, g.Local = dimensions(f), f.ReqdGroupSize
	}
	copy(g.Local[:], opts.Local)
	// A listing takes integer arguments to be the grid's width, and their products must stay within a buffer.
	const items, fewestGroups = 1024, 4
	for d, n := range g.Local[:min(g.Dims, len(g.Local))] {
		n = max(n, 1)
		g.Global[d] = max(items/n, fewestGroups) * n
	}
	copy(g.Global[:], opts.Global)

	info := device.Info{Name: opts.Device, MaxGroupSize: lanes.MaxGroupSize, LocalMemory: lanes.LocalMemory}
	if isGPU(opts.Device) {
		info.MaxGroupSize = ptx.MaxGroupSize
	}
	l := device.Launch{Grid: g, Args: make([]device.Arg, len(f.Params))}
	if err = device.NewLimits(&info, f).Check(&l); err == nil && l.IsEmpty() {
		err = fmt.Errorf("kernel %s: the grid %v is empty, and has no code", f.Name, opts.Global)
	}
	return l.Grid, err
}

// dimensions returns how many dimensions the kernel f asks about or requires.
func dimensions(f *ir.Func) int {
	dims := 1
	for d, n := range f.ReqdGroupSize {
		if n > 1 {
			dims = d + 1
		}
	}
	flat, err := device.Flat(f, builtin.CPU)
	if err != nil {
		return dims // compiling it gives the error
	}
	for _, block := range flat.Blocks {
		for _, v := range block.Insts {
			if in := flat.Inst(v); in.Op == ir.OpQuery {
				dims = max(dims, int(in.Aux)+1)
			}
		}
	}
	return dims
}
