// Package coarsen rewrites a kernel so that each thread of a GPU runs several
// work-items of its group, in step.
//
// What the items have in common is then computed and loaded once, their other
// loads are in flight together, and those of neighbours can be joined. Each item
// does the same arithmetic as before, so results keep their bits.
package coarsen

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// A Layout says which work-items share a thread.
type Layout struct {
	Items  [3]int // in each dimension, a power of two that divides the group's size
	Spread bool   // in the first dimension they are a row of threads apart, and not neighbours
}

// Count returns the number of work-items in a thread.
func (l Layout) Count() int { return l.Items[0] * l.Items[1] * l.Items[2] }

// Threads returns those that run a group of the given size.
func (l Layout) Threads(local [3]int) [3]int {
	for d, n := range l.Items {
		local[d] /= n
	}
	return local
}

// Group returns the size of the group that some threads run.
func (l Layout) Group(threads [3]int) [3]int {
	for d, n := range l.Items {
		threads[d] *= n
	}
	return threads
}

// Possible reports whether the work-items of the flat kernel f can run in step.
// They cannot if one may wait for another in a loop, or if they can see their lanes.
func Possible(f *ir.Func) bool {
	loops := analysis.FindLoops(f, ir.NewCFG(f))
	polls := make([]bool, f.NumValues())
	for _, b := range loops.Order {
		for _, v := range f.Blocks[b].Insts {
			switch in := f.Inst(v); in.Op {
			case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCAS:
				if in.Flags&ir.Volatile != 0 && in.Access().Order() == ir.NotAtomic {
					return false
				}
				polls[v] = !in.IsPlain() && loops.Of(b) != nil
			case ir.OpAlloca, ir.OpPhi, ir.OpBarrier, ir.OpFence, ir.OpFault:
			default:
				if in.Op.InSubGroups() || !in.Op.IsPure() && !in.Op.IsTerminator() {
					return false
				}
			}
		}
	}
	return !slices.ContainsFunc(loops.Order, func(b ir.Block) bool {
		return slices.ContainsFunc(f.Blocks[b].Insts, func(v ir.Value) bool {
			return slices.ContainsFunc(f.Args(v), func(a ir.Value) bool { return polls[a] })
		})
	})
}

// Kernel returns f with its work-items laid out as l says. The result is finished,
// and its local ids and required group size are those of threads. It uses up f,
// which is specialised for a group size and restructured.
//
// Tests against the edges of the data would part the items, so the groups that
// are as far from the edges as the sample's get a copy without them.
func Kernel(f *ir.Func, l Layout, sample guard.Sample) *ir.Func {
	inside, test := guard.Interior(f, sample)
	if inside != nil {
		opt.Finish(inside)
		opt.Restructure(inside) // its loops may be small enough to unroll now
	}
	out := f.Clone()
	out.Blocks, out.ReqdGroupSize = nil, l.Threads(f.ReqdGroupSize)
	b := &ir.Builder{F: out, Block: out.NewBlock(), Fold: true}
	if test != nil {
		interior, edge := out.NewBlock(), out.NewBlock()
		b.CondBr(writeTest(b, test), interior, edge)
		b.Block = interior
		inStep(b, inside, l)
		b.Block = edge
	} else if inside != nil {
		f = inside
	}
	// Taking the items in turn is less to assemble, but a long kernel would end with a wait for the edges.
	if test != nil && !hasLoop(inside) && !hasBarrier(f) {
		inTurn(b, f, l)
	} else {
		inStep(b, f, l)
	}
	opt.Clean(out)
	sortIndices(out)
	opt.Finish(out)
	return out
}

func hasLoop(f *ir.Func) bool { return len(analysis.FindLoops(f, ir.NewCFG(f)).All) > 0 }

func hasBarrier(f *ir.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b ir.BlockData) bool {
		return slices.ContainsFunc(b.Insts, func(v ir.Value) bool { return f.Op(v) == ir.OpBarrier })
	})
}

// writeTest adds a test to the builder's block, and returns whether it holds.
func writeTest(b *ir.Builder, test *guard.Test) ir.Value {
	f := test.Func
	values := make([]ir.Value, f.NumValues())
	copyOf := func(v ir.Value) ir.Value {
		if f.Inst(v).Block == ir.NoBlock {
			return given(b.F, f.Inst(v))
		}
		return values[v]
	}
	for _, v := range f.Blocks[ir.Entry].Insts {
		var args []ir.Value
		for _, a := range f.Args(v) {
			args = append(args, copyOf(a))
		}
		values[v] = b.Emit(*f.Inst(v), args...)
	}
	return copyOf(test.Holds)
}

// given returns f's value for a parameter or a constant of another version of it.
func given(f *ir.Func, in *ir.Inst) ir.Value {
	if in.Op == ir.OpParam {
		return f.Params[in.Aux].Value
	}
	return f.Constant(*in)
}
