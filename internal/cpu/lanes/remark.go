package lanes

import (
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A remarker tells an account where work-items that run together fail to act as one.
type remarker struct {
	*kernel
	account *ir.Account
	among   Tile // the work-items that are compared
}

func (r *remarker) remark(v ir.Value, kind, format string, args ...any) {
	r.account.Remarks = append(r.account.Remarks, ir.Remark{Pos: r.Inst(v).Pos, Kind: kind, Reason: fmt.Sprintf(format, args...)})
}

// account tells of the plan for the version that most groups run, if anyone is listening.
func account(versions []*kernel, opts Options) {
	k, a := versions[0], versions[0].Module.Account
	if a == nil {
		return
	}
	writes := false
	k.each(func(v ir.Value) {
		writes = writes || k.Op(v).Writes() && k.Op(v).Arity() > 0 && k.Type(k.Arg(v, 0)).Space() == ir.Global
	})
	if !writes { // with a report's made-up arguments, the groups in the middle may have nothing to do
		k = versions[len(versions)-1]
	}
	r, m := remarker{k, a, k.tile}, k.newModel(opts.Target)
	a.Group, a.Tile = opts.Local, [2]int{k.tile.width(), k.tile.Rows}
	a.Pressure, a.Registers = slices.Max(m.pressures(k.tile)), opts.Target.Registers()
	switch {
	case k.spins:
		r.remark(ir.None, "scalar", "work-items run one at a time, because one may wait for another in a loop")
	case k.tile.Lanes == 1:
		r.remark(ir.None, "scalar", "work-items run one at a time, which is estimated to be faster than vectors")
	}
	k.each(func(v ir.Value) {
		switch op := k.Op(v); {
		case op == ir.OpAlloca:
			r.private(v)
		case op == ir.OpLoad || op == ir.OpStore || op == ir.OpAtomicRMW || op == ir.OpCAS:
			r.vectorAccess(v, m.paired[v])
		default:
			r.control(v)
		}
	})
}

func (r *remarker) private(v ir.Value) {
	size := r.Module.Types.Size(ir.Type(r.Inst(v).Aux))
	r.account.PrivateBytes += size
	layout := ""
	switch whole, _ := r.privateSize(v); {
	case r.tile.Lanes == 1:
	case r.strides[v] < whole:
		layout = ", interleaved by lane"
	default:
		layout = ", as bytes: its accesses differ in size or are not aligned, or its address is kept"
	}
	r.remark(v, "private", "%s of %d bytes stays in memory%s", r.nameOf(v), size, layout)
}

// vectorAccess remarks on an access that is not one move of a vector, or of a scalar that all lanes share.
func (r *remarker) vectorAccess(v ir.Value, inRecord bool) {
	in, p, size := r.Inst(v), r.shape(r.Arg(v, 0)), int64(r.AccessType(v).Bytes())
	kind := "gather"
	switch {
	case r.spins:
		return
	case in.Op != ir.OpLoad && in.Op != ir.OpStore || in.Access().Order() != ir.NotAtomic:
		if r.tile.Lanes > 1 && (p.dims&dimX != 0 || !r.isCounting(v)) {
			r.remark(v, "serial", "%s runs for one lane at a time", r.describe(v))
		}
		return
	case p.dims&dimX == 0 || p.fit == exact && max(p.stride, -p.stride) == size:
		return
	case inRecord || r.lookupOf(v, r.tile.Lanes).vectors > 0:
		kind = "permute"
	case p.fit == likely && p.stride == size:
		kind = "tested"
	case in.Op == ir.OpStore:
		kind = "scatter"
	}
	if r.tile.Lanes > 1 {
		r.remark(v, kind, "%s: %s", r.describe(v), r.whyApart(v))
	} else if kind == "gather" || kind == "scatter" {
		r.remark(v, "scalar", "in vectors, %s would be a %s: %s", r.describe(v), kind, r.whyApart(v))
	}
}

// control remarks on a bounds check, and on a branch that work-items may take differently.
func (r *remarker) control(v ir.Value) {
	in := r.Inst(v)
	if in.Op == ir.OpFault && ir.Fault(in.Sub) != ir.Trap {
		r.remark(v, "check", "an access is not proved to be in bounds, so it is checked each time")
	}
	if in.Op != ir.OpCondBr || !r.among.diverges(r.shape(r.Arg(v, 0)).dims) {
		return
	}
	succs, loop := r.Blocks[in.Block].Succs, r.loops.Of(in.Block)
	switch {
	case slices.ContainsFunc(succs, r.isCold):
	case slices.ContainsFunc(succs, func(b ir.Block) bool { return !r.loops.Contains(loop, b) }):
		r.remark(v, "loop", "work-items may leave at different times: the condition %s", r.whyDiffers(v))
	default:
		r.remark(v, "branch", "work-items may go both ways: the condition %s", r.whyDiffers(v))
	}
}

// A warp is the work-items that a GPU runs together. Its local memory has as many banks, of a word each.
const (
	warp         = 32
	bankBytes    = 4
	gpuRegisters = 255
)

// warpTarget stands for a GPU in the estimate of pressure.
type warpTarget struct{ Target }

func (warpTarget) Lanes() int     { return 1 }
func (warpTarget) Registers() int { return gpuRegisters }

// AccountForWarps tells a how the warps of a GPU fare with the flat kernel f, which it
// changes, in groups of the given size. The shapes that guide vectors describe warps as well.
func AccountForWarps(a *ir.Account, f *ir.Func, local [3]int) {
	k := newKernel(f, local)
	k.tile = scalarTile
	k.findPrivates()
	k.findShapes()
	r := remarker{k, a, Tile{min(local[0], warp), 1, min(max(warp/local[0], 1), local[1])}}
	a.Tile = [2]int{r.among.Lanes, r.among.Rows}
	a.Pressure, a.Registers = slices.Max(k.newModel(warpTarget{}).pressures(scalarTile)), gpuRegisters
	k.each(func(v ir.Value) {
		switch op := k.Op(v); op {
		case ir.OpAlloca:
			r.private(v)
		case ir.OpLoad, ir.OpStore:
			r.warpAccess(v)
		default:
			r.control(v)
		}
	})
}

func (r *remarker) warpAccess(v ir.Value) {
	const widest = 16 // a record up to this size is read whole, or its other fields are soon in the cache
	p, space := r.shape(r.Arg(v, 0)), r.Type(r.Arg(v, 0)).Space()
	stride, size := max(p.stride, -p.stride), int64(r.AccessType(v).Bytes())
	switch {
	case r.among.Lanes == 1 || space == ir.Private || p.dims&dimX == 0:
	case space == ir.Local:
		if ways := min((stride&-stride)/max(size, bankBytes), int64(r.among.Lanes)); p.fit == exact && ways > 1 {
			r.remark(v, "conflict", "%s: %d work-items share each bank, because %s", r.describe(v), ways, r.whyApart(v))
		}
	case p.fit != irregular && stride <= widest:
	case r.Op(v) == ir.OpLoad:
		r.remark(v, "gather", "%s: %s", r.describe(v), r.whyApart(v))
	default:
		r.remark(v, "scatter", "%s: %s", r.describe(v), r.whyApart(v))
	}
}
