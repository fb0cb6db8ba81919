package ptx

import (
	"math/bits"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A fact is what is known of an integer or a pointer.
type fact struct {
	zeros  int      // how many of its low bits are zero, up to maxZeros
	object ir.Value // the parameter or variable that it points into, or None
}

const (
	maxZeros  = 4 // enough for the widest access
	unreached = ^ir.Value(0)
)

func (a fact) meet(b fact) fact {
	if a.object == unreached {
		a.object = b.object
	} else if b.object != unreached && b.object != a.object {
		a.object = ir.None
	}
	return fact{min(a.zeros, b.zeros), a.object}
}

func lowZeros(x uint64) int { return min(bits.TrailingZeros64(x), maxZeros) }

// findFacts starts from the best and goes round until nothing gets worse, so
// that it learns of counters and pointers that step through loops.
func (e *emitter) findFacts() {
	f := e.f
	e.facts = make([]fact, f.NumValues())
	for v := range ir.Value(f.NumValues()) {
		if e.facts[v] = (fact{maxZeros, unreached}); f.Inst(v).Block == ir.NoBlock {
			e.facts[v] = e.given(v)
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range e.loops.Order {
			for _, v := range f.Blocks[b].Insts {
				if next := e.facts[v].meet(e.derive(v)); next != e.facts[v] {
					e.facts[v], changed = next, true
				}
			}
		}
	}
}

// given returns the fact about a constant or a parameter.
func (e *emitter) given(v ir.Value) fact {
	in := e.f.Inst(v)
	switch {
	case in.Op == ir.OpConst:
		return fact{zeros: lowZeros(in.Bits())}
	case in.Op == ir.OpGlobalAddr && in.Type.Space() == ir.Local:
		return fact{maxZeros, v}
	case in.Op == ir.OpGlobalAddr:
		return fact{lowZeros(e.cfg.Statics[in.Aux]), v}
	case in.Op != ir.OpParam || !in.Type.IsPtr():
		return fact{}
	}
	switch param := int(in.Aux); device.KindOf(e.f, param) {
	case device.Local:
		return fact{maxZeros, v}
	case device.Value:
		_, align := device.ByValue(e.f, param)
		return fact{lowZeros(uint64(align)), v}
	default:
		if e.cfg.Align == nil {
			return fact{0, v}
		}
		return fact{lowZeros(uint64(e.cfg.Align[param])), v}
	}
}

func (e *emitter) derive(v ir.Value) fact {
	args := e.f.Args(v)
	zeros := func(i int) int { return e.facts[args[i]].zeros }
	switch e.f.Op(v) {
	case ir.OpAlloca:
		return fact{maxZeros, v}
	case ir.OpPtrAdd:
		return fact{min(zeros(0), zeros(1)), e.facts[args[0]].object}
	case ir.OpSelect:
		return e.facts[args[1]].meet(e.facts[args[2]])
	case ir.OpPhi:
		all := fact{maxZeros, unreached}
		for _, a := range args {
			all = all.meet(e.facts[a])
		}
		return all
	case ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return fact{zeros: min(zeros(0), zeros(1))}
	case ir.OpAnd:
		return fact{zeros: max(zeros(0), zeros(1))}
	case ir.OpMul:
		return fact{zeros: min(zeros(0)+zeros(1), maxZeros)}
	case ir.OpShl:
		n, _ := e.f.ConstBits(args[1])
		return fact{zeros: min(zeros(0)+int(min(n, maxZeros)), maxZeros)}
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return fact{zeros: zeros(0)}
	}
	return fact{}
}

// paramOf returns the index of the parameter that p points into, or -1.
func (e *emitter) paramOf(p ir.Value) int {
	if object := e.facts[p].object; object != unreached && e.f.Op(object) == ir.OpParam {
		return int(e.f.Inst(object).Aux)
	}
	return -1
}

// alignment returns that of the address of a load or a store, up to MaxAccess.
// What the instruction claims counts only as far as the buffer bears it out.
func (e *emitter) alignment(v ir.Value) int {
	p := e.f.Arg(v, 0)
	claimed := int(min(e.f.Inst(v).Access().Align(), MaxAccess))
	if len(e.cfg.Align) > 0 && classOf(e.f.Type(p)) == b64 {
		if param := e.paramOf(p); param >= 0 {
			claimed = min(claimed, e.cfg.Align[param])
		} else {
			claimed = min(claimed, slices.Min(e.cfg.Align))
		}
	}
	return max(claimed, 1<<e.facts[p].zeros)
}

// isReadOnly reports whether the memory at p stays the same for the whole launch.
func (e *emitter) isReadOnly(p ir.Value) bool {
	space, param := e.f.Type(p).Space(), e.paramOf(p)
	return space == ir.Constant || space == ir.Global && param >= 0 && e.cfg.ReadOnly != nil && e.cfg.ReadOnly[param]
}

// mayOverlap reports whether an access through one pointer can matter to one through the other.
func (e *emitter) mayOverlap(p, q ir.Value) bool {
	s, t := e.f.Type(p).Space(), e.f.Type(q).Space()
	x, y := e.facts[p].object, e.facts[q].object
	switch {
	case e.isReadOnly(p), e.isReadOnly(q):
		return false
	case s == ir.Generic, t == ir.Generic:
		return true
	case s != t:
		return false
	case x == ir.None, y == ir.None, x == y:
		return true
	}
	return s == ir.Global && e.cfg.ReadOnly == nil
}
