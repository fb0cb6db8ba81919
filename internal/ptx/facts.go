package ptx

import (
	"math/bits"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// maxZeros is as many low zeros as the address of the widest access needs.
const maxZeros = 4

func lowZeros(x uint64) int { return min(bits.TrailingZeros64(x), maxZeros) }

// findZeros counts the low bits that are zero in each integer and pointer. It
// starts from the best and goes round until nothing gets worse, so that it
// learns of counters and pointers that step through loops.
func (e *emitter) findZeros() {
	f := e.f
	e.zeros = make([]int, f.NumValues())
	for v := range ir.Value(f.NumValues()) {
		if e.zeros[v] = maxZeros; f.Inst(v).Block == ir.NoBlock {
			e.zeros[v] = e.givenZeros(v)
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range e.loops.Order {
			for _, v := range f.Blocks[b].Insts {
				if n := e.derivedZeros(v); n < e.zeros[v] {
					e.zeros[v], changed = n, true
				}
			}
		}
	}
}

// givenZeros is for a constant or a parameter.
func (e *emitter) givenZeros(v ir.Value) int {
	switch in := e.f.Inst(v); {
	case in.Op == ir.OpConst:
		return lowZeros(in.Bits())
	case e.f.IsUndef(v):
		return maxZeros
	case in.Op != ir.OpGlobalAddr && in.Op != ir.OpParam, !in.Type.IsPtr():
		return 0
	case in.Type.Space() == ir.Local:
		return maxZeros
	case in.Op == ir.OpGlobalAddr:
		return lowZeros(e.cfg.Statics[in.Aux])
	case device.KindOf(e.f, int(in.Aux)) == device.Value:
		_, align := device.ByValue(e.f, int(in.Aux))
		return lowZeros(uint64(align))
	case e.cfg.Align != nil:
		return lowZeros(uint64(e.cfg.Align[in.Aux]))
	}
	return 0
}

// derivedZeros may give more than maxZeros.
func (e *emitter) derivedZeros(v ir.Value) int {
	args := e.f.Args(v)
	switch e.f.Op(v) {
	case ir.OpAlloca:
		return maxZeros
	case ir.OpAnd:
		return max(e.zeros[args[0]], e.zeros[args[1]])
	case ir.OpMul:
		return e.zeros[args[0]] + e.zeros[args[1]]
	case ir.OpShl:
		n, _ := e.f.ConstBits(args[1])
		return e.zeros[args[0]] + int(min(n, maxZeros))
	case ir.OpSelect:
		args = args[1:]
	case ir.OpPhi, ir.OpPtrAdd, ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax,
		ir.OpTrunc, ir.OpZExt, ir.OpSExt:
	default:
		return 0
	}
	least := maxZeros
	for _, a := range args {
		least = min(least, e.zeros[a])
	}
	return least
}

// paramOf returns the index of the parameter that p points into, or -1.
func (e *emitter) paramOf(p ir.Value) int {
	if origin := e.origins.Of(p); origin != analysis.Unknown && e.f.Op(origin) == ir.OpParam {
		return int(e.f.Inst(origin).Aux)
	}
	return -1
}

// alignment returns that of the address of a load or a store, up to MaxAccess.
// What the instruction claims counts only as far as the buffer bears it out.
func (e *emitter) alignment(v ir.Value) int {
	p := e.f.Arg(v, 0)
	claimed := int(min(e.f.Inst(v).Access().Align(), MaxAccess))
	if len(e.cfg.Align) > 0 && !isShortPointer(e.f.Type(p)) {
		if param := e.paramOf(p); param >= 0 {
			claimed = min(claimed, e.cfg.Align[param])
		} else {
			claimed = min(claimed, slices.Min(e.cfg.Align))
		}
	}
	return max(claimed, 1<<e.zeros[p])
}

// isReadOnly reports whether the memory at p stays the same for the whole launch.
func (e *emitter) isReadOnly(p ir.Value) bool {
	space, param := e.f.Type(p).Space(), e.paramOf(p)
	if param < 0 || e.f.Params[param].Attrs.Has("byval") {
		return space == ir.Constant
	}
	return (space == ir.Global || space == ir.Constant) && e.f.Params[param].Attrs.Has("noalias") && !e.written[param]
}
