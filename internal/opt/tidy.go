package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// tidy has branches pass over empty blocks, and joins blocks that always run together.
func tidy(e *editor) {
	f := e.f
	if len(f.Blocks) == 1 {
		return
	}
	order, preds := e.flow().Order, e.countPreds()
	for _, b := range slices.Backward(order) {
		for i := range f.Blocks[b].Succs {
			e.skipEmpty(b, i, preds)
		}
		if succs := f.Blocks[b].Succs; len(succs) == 2 && succs[0] == succs[1] && f.Op(f.Terminator(b)) == ir.OpCondBr {
			preds[succs[0]]--
			e.takeBranch(b, 0)
			e.changed = true
		}
	}
	for _, b := range order {
		for len(f.Blocks[b].Succs) == 1 && preds[f.Blocks[b].Succs[0]] == 1 {
			e.absorb(b)
			e.changed = true
		}
	}
	if e.changed {
		e.reshaped()
		e.prune()
		e.substitute()
	}
}

// skipEmpty moves edge i of b past a block that only jumps. It leaves the ways
// into and round a loop as they are, so that no two loops come to share a header.
func (e *editor) skipEmpty(b ir.Block, i int, preds []int32) {
	f := e.f
	empty := f.Blocks[b].Succs[i]
	if len(f.Blocks[empty].Insts) != 1 || len(f.Blocks[empty].Succs) != 1 || e.isHeader(empty) {
		return
	}
	to := f.Blocks[empty].Succs[0]
	if preds[to] >= maxJoin && preds[empty] > 1 || e.isHeader(to) && (preds[empty] > 1 || !e.cfg.Dominates(to, empty) || e.isLatch(b)) {
		return
	}
	if slices.Contains(f.Blocks[b].Succs, to) &&
		slices.ContainsFunc(f.Phis(to), func(phi ir.Value) bool { return f.PhiArg(phi, b) != f.PhiArg(phi, empty) }) {
		return
	}
	e.passNote(f.Terminator(empty), f.Terminator(b))
	f.Blocks[b].Succs[i], e.changed = to, true
	if preds[empty]--; preds[empty] > 0 {
		e.copyEdge(b, empty, to)
		preds[to]++
		return
	}
	e.setSuccs(b, empty, f.Blocks[b].Succs)
	f.Blocks[empty] = ir.BlockData{}
}

// isLatch reports whether b closes a loop.
func (e *editor) isLatch(b ir.Block) bool {
	return slices.ContainsFunc(e.f.Blocks[b].Succs, func(s ir.Block) bool { return e.cfg.Dominates(s, b) })
}

// absorb appends to b its one successor, which has no other predecessor.
func (e *editor) absorb(b ir.Block) {
	f := e.f
	next, jump := f.Blocks[b].Succs[0], f.Terminator(b)
	f.Blocks[b].Insts = f.Blocks[b].Insts[:len(f.Blocks[b].Insts)-1]
	for _, v := range f.Blocks[next].Insts {
		if f.Op(v) == ir.OpPhi {
			e.to.set(v, f.Arg(v, 0))
		} else {
			f.Append(b, v)
		}
	}
	e.passNote(jump, f.Terminator(b))
	succs := f.Blocks[next].Succs
	f.Blocks[next] = ir.BlockData{}
	e.setSuccs(b, next, succs)
}
