package amd64

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// expandAtomics turns each atomic operation that has no instruction into a loop round a compare-and-swap.
func expandAtomics(f *ir.Func) {
	var used []bool
	needsLoop := func(v ir.Value) bool {
		if f.Op(v) != ir.OpAtomicRMW {
			return false
		}
		switch ir.RMW(f.Inst(v).Sub) {
		case ir.RMWXchg, ir.RMWAdd, ir.RMWSub:
			return false
		case ir.RMWAnd, ir.RMWOr, ir.RMWXor:
			if used == nil {
				used = usedValues(f)
			}
			return used[v]
		}
		return ir.RMW(f.Inst(v).Sub).Op() != ir.OpInvalid
	}
	for b := range ir.Block(len(f.Blocks)) {
		// From the end, so that each instruction changes its block once.
		for i := len(f.Blocks[b].Insts) - 1; i >= 0; i-- {
			if needsLoop(f.Blocks[b].Insts[i]) {
				expandAtomic(f, b, i)
			}
		}
	}
}

func usedValues(f *ir.Func) []bool {
	used := make([]bool, f.NumValues())
	for i := range f.Blocks {
		for _, v := range f.Blocks[i].Insts {
			for _, a := range f.Args(v) {
				used[a] = true
			}
		}
	}
	return used
}

func expandAtomic(f *ir.Func, block ir.Block, i int) {
	v := f.Blocks[block].Insts[i]
	in, p, x := *f.Inst(v), f.Arg(v, 0), f.Arg(v, 1)
	op, word := ir.RMW(in.Sub).Op(), ir.Int(in.Type.Bits())
	loop, rest := f.NewBlock(), f.NewBlock()
	for _, w := range f.Blocks[block].Insts[i:] {
		f.Append(rest, w)
	}
	f.Blocks[block].Insts = f.Blocks[block].Insts[:i]
	f.Blocks[rest].Succs, f.Blocks[block].Succs = f.Blocks[block].Succs, nil
	for _, s := range f.Blocks[rest].Succs {
		moveEdge(f, block, rest, s)
	}

	b := ir.Builder{F: f, Block: block, Pos: in.Pos}
	first := b.Load(word, p, in.Access().Atomic(ir.Relaxed, ir.NotAtomic, in.Access().Scope()))
	b.Br(loop)
	b.Block = loop
	old := b.Phi(word)
	next := b.Op(ir.OpBitcast, word, b.Binary(op, b.Op(ir.OpBitcast, in.Type, old), x))
	if in.Access().Order() == ir.Relaxed {
		// A minimum or maximum seldom changes, and then the cache line can stay shared.
		swap := f.NewBlock()
		b.CondBr(b.Cmp(ir.EQ, next, old), rest, swap)
		b.Block = swap
	}
	found := b.Emit(ir.Inst{Op: ir.OpCAS, Type: word, Aux: in.Aux}, p, old, next)
	b.CondBr(b.Cmp(ir.NE, found, old), loop, rest)
	f.AddIncoming(old, first, block)
	f.AddIncoming(old, found, b.Block)
	f.Set(v, ir.Inst{Op: ir.OpBitcast, Type: in.Type, Pos: in.Pos}, old)
}

// moveEdge tells the phis of to that one edge from the block was now comes from the block now.
func moveEdge(f *ir.Func, was, now, to ir.Block) {
	for _, phi := range f.Phis(to) {
		preds := f.Incoming(phi)
		preds[slices.Index(preds, was)] = now
	}
}

// splitCriticalEdges gives the allocator a place for moves on every edge. Blocks that stay empty cost nothing.
func splitCriticalEdges(f *ir.Func) {
	preds := make([]int32, len(f.Blocks))
	for i := range f.Blocks {
		for _, s := range f.Blocks[i].Succs {
			preds[s]++
		}
	}
	for from := range ir.Block(len(preds)) {
		for i, to := range f.Blocks[from].Succs {
			if len(f.Blocks[from].Succs) > 1 && preds[to] > 1 {
				b := ir.Builder{F: f, Block: f.NewBlock()}
				b.Br(to)
				f.Blocks[from].Succs[i] = b.Block
				moveEdge(f, from, b.Block, to)
			}
		}
	}
}

// layOut orders the blocks as loops does, but with those that only lead to a
// return at the end, where they do not part a loop from what follows it.
func layOut(f *ir.Func, loops *analysis.Loops) []ir.Block {
	leaves := make([]bool, len(f.Blocks))
	for _, b := range slices.Backward(loops.Order) {
		succs := f.Blocks[b].Succs
		leaves[b] = len(succs) == 0 || len(succs) == 1 && leaves[succs[0]]
	}
	order := make([]ir.Block, 0, len(loops.Order))
	for _, last := range [...]bool{false, true} {
		for _, b := range loops.Order {
			if leaves[b] == last {
				order = append(order, b)
			}
		}
	}
	return order
}
