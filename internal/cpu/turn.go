package cpu

import (
	"context"
	"errors"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// Lanes lie along dimension 0, but many kernels take that for their row, and have
// neighbours in memory along another. One that cannot tell is run with the two exchanged.

// A turn exchanges dimension 0 with this one.
type turn int

func (t turn) dim(d uint32) uint32 {
	dims := [...]uint32{0, 1, 2}
	dims[0], dims[t] = dims[t], dims[0]
	return dims[d]
}

func (t turn) grid(g device.Grid) device.Grid {
	for _, x := range [...]*[3]int{&g.Global, &g.Local, &g.Offset} {
		x[0], x[t] = x[t], x[0]
	}
	return g
}

// turnedFor returns k turned, if that suits g better, or nil.
func (k *kernel) turnedFor(g *device.Grid) (*kernel, error) {
	if k.use.Groups || g.Dims == 1 {
		return nil, nil
	}
	turned, err := k.turned()
	if turned == nil || g.Global[turned.turn] < k.backEnd.Lanes() {
		return nil, err
	}
	return turned, err
}

// tryTurning returns k turned so that it scatters its accesses least, or nil if no turn helps.
func (k *kernel) tryTurning() (best *kernel, err error) {
	defer device.Recover(&err, "turning kernel "+k.flat.Name)
	least := scattering(k.flat)
	for t := turn(1); t <= 2 && least > 0; t++ {
		if f := t.function(k.flat); f != nil {
			if now := scattering(f); now < least {
				least, best = now, &kernel{loaded: k.loaded, turn: t}
				best.flat = f
			}
		}
	}
	return best, nil
}

// function returns a turned copy of f, or nil if f does not ask where it is along t or may count on the order of work-items.
func (t turn) function(f *ir.Func) *ir.Func {
	f, asks := f.Clone(), false
	for _, b := range f.Blocks {
		for _, v := range b.Insts {
			switch in := f.Inst(v); {
			case in.Op == ir.OpQuery && ir.Query(in.Sub) != ir.WorkDim:
				in.Aux = t.dim(in.Aux)
				asks = asks || in.Aux == 0 && ir.Query(in.Sub) == ir.GlobalID
			case in.Op.Reads() && !in.IsPlain():
				return nil
			}
		}
	}
	if !asks {
		return nil
	}
	return f
}

func scattering(flat *ir.Func) float64 {
	f, local := flat.Clone(), [3]int{64, 4, 1}
	opt.Specialise(f, opt.Facts{Local: local, NoOffset: true, Narrow: true})
	return lanes.Scattering(f, local)
}

// runTurned runs a turned kernel for a launch of the original.
func (k *kernel) runTurned(ctx context.Context, l *device.Launch) error {
	turned := *l
	turned.Grid = k.turn.grid(l.Grid)
	err := k.launch(ctx, &turned)
	if fault, ok := errors.AsType[*device.Fault](err); ok {
		fault.Item[0], fault.Item[k.turn] = fault.Item[k.turn], fault.Item[0]
	}
	return err
}
