package cpu

import (
	"context"
	"errors"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// Lanes lie along dimension 0, but many kernels take that for their row. One that
// cannot tell is then run with its first two dimensions exchanged.

// turnedFor returns k with those exchanged, if that suits g better, or nil.
func (k *kernel) turnedFor(g *device.Grid) *kernel {
	if k.use.Groups || g.Global[1] < k.backEnd.Lanes() {
		return nil
	}
	k.turnOnce.Do(k.tryTurning)
	return k.turned
}

func (k *kernel) tryTurning() {
	before := scattering(k.flat)
	if before == 0 {
		return
	}
	f := k.flat.Clone()
	for _, b := range f.Blocks {
		for _, v := range b.Insts {
			switch in := f.Inst(v); {
			case in.Op == ir.OpQuery && in.Aux < 2 && ir.Query(in.Sub) != ir.WorkDim:
				in.Aux ^= 1
			case in.Op.Reads() && !in.IsPlain(): // it may count on the order of work-items
				return
			}
		}
	}
	if scattering(f) < before {
		k.turned = &kernel{loaded: k.loaded}
		k.turned.flat = f
	}
}

func scattering(flat *ir.Func) float64 {
	f, local := flat.Clone(), [3]int{64, 4, 1}
	opt.Specialise(f, opt.Facts{Local: local, NoOffset: true, Narrow: true})
	return lanes.Scattering(f, local)
}

func turn(g device.Grid) device.Grid {
	for _, x := range [...]*[3]int{&g.Global, &g.Local, &g.Offset} {
		x[0], x[1] = x[1], x[0]
	}
	return g
}

// runTurned runs a turned kernel for a launch of the original.
func (k *kernel) runTurned(ctx context.Context, l *device.Launch) error {
	turned := *l
	turned.Grid = turn(l.Grid)
	err := k.launch(ctx, &turned)
	if fault, ok := errors.AsType[*device.Fault](err); ok {
		fault.Item[0], fault.Item[1] = fault.Item[1], fault.Item[0]
	}
	return err
}
