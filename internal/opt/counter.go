package opt

import (
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

// boundPhi tells the builder the range of a phi that joins known values, or of
// a counter that goes one way and does not overflow.
func (e *editor) boundPhi(phi ir.Value, complete bool) {
	f := e.f
	var r ir.Range
	var steps []int // the operands that the walk has not come to
	first := true
	for i, a := range f.Args(phi) {
		switch {
		case !complete && e.stateOf(f.Incoming(phi)[i]) != visited:
			steps = append(steps, i)
		case first:
			r, first = e.Range(a), false
		default:
			r = r.Union(e.Range(a))
		}
	}
	if first {
		return
	}
	top := int64(math.MaxInt64) >> (64 - f.Type(phi).Bits())
	for _, i := range steps {
		next := f.Arg(phi, i)
		if f.Op(next) != ir.OpAdd || f.Arg(next, 0) != phi {
			return
		}
		step, ok := f.ConstInt(f.Arg(next, 1))
		if !ok || step > maxCounterStep || step < -maxCounterStep {
			return
		}
		r.Zeros = 1<<min(r.LowZeros(), e.Range(f.Arg(next, 1)).LowZeros()) - 1
		switch last := max(r.Max, e.ceiling(next, f.Incoming(phi)[i], r.Min, top)); {
		case len(steps) == 1 && step > 0 && last <= top-step:
			r.Max = last
		case f.Inst(next).Flags&ir.NSW == 0:
			return
		case step > 0:
			r.Max = top
		default:
			r.Min = -top - 1
		}
	}
	e.Assume(phi, r)
}

// maxCounterStep tells counters from hashes, whose authors expect an int to wrap.
const maxCounterStep = 1 << 12

// ceiling returns the most that a counter which starts at least or above can be
// on the edge from a block to the current one, or top.
func (e *editor) ceiling(next ir.Value, from ir.Block, least, top int64) int64 {
	p, limit, ok := e.testOnEdge(next, from)
	if !ok {
		return top
	}
	n, isConst := e.f.ConstInt(limit)
	switch {
	case isConst && n > 0 && (p == ir.SLT || p == ir.ULT && least >= 0):
		return n - 1
	case p == ir.SLT:
		return top - 1
	}
	return top
}

// testOnEdge returns the comparison "x p limit" that holds on the edge from a block to the current one.
func (e *editor) testOnEdge(x ir.Value, from ir.Block) (p ir.Pred, limit ir.Value, ok bool) {
	f := e.f
	br, succs := e.branchOf(from)
	if f.Op(br) != ir.OpCondBr || f.Op(f.Arg(br, 0)) != ir.OpICmp || succs[0] == succs[1] {
		return 0, ir.None, false
	}
	cond := f.Arg(br, 0)
	p, subject, limit := f.Inst(cond).Pred(), e.resolve(f.Arg(cond, 0)), e.resolve(f.Arg(cond, 1))
	if succs[0] != e.Block {
		p = p.Inverse()
	}
	if limit == x {
		p, subject, limit = p.Swapped(), limit, subject
	}
	return p, limit, subject == x
}
