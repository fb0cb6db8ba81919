package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// These change the flow graph and keep phis in step. The caller says when it has reshaped it.

// setSuccs gives b the edges that used to leave old.
func (e *editor) setSuccs(b, old ir.Block, succs []ir.Block) {
	if e.f.Blocks[b].Succs = succs; b == old {
		return
	}
	for _, s := range succs {
		for _, phi := range e.f.Phis(s) {
			replace(e.f.Incoming(phi), old, b)
		}
	}
}

func replace(blocks []ir.Block, old, b ir.Block) {
	for i := range blocks {
		if blocks[i] == old {
			blocks[i] = b
		}
	}
}

// dropEdge has the phis of to forget one edge from the given block.
func (e *editor) dropEdge(from, to ir.Block) {
	for _, phi := range e.f.Phis(to) {
		if i := slices.Index(e.f.Incoming(phi), from); i >= 0 {
			e.f.RemoveIncoming(phi, i)
		}
	}
}

// copyEdge has the phis of to take from a new predecessor what they take from like.
func (e *editor) copyEdge(from, like, to ir.Block) {
	for _, phi := range e.f.Phis(to) {
		e.f.AddIncoming(phi, e.f.PhiArg(phi, like), from)
	}
}

// takeBranch turns b's conditional branch into a jump to successor i.
func (e *editor) takeBranch(b ir.Block, i int) {
	f, succs := e.f, e.f.Blocks[b].Succs
	br := f.Terminator(b)
	e.dropEdge(b, succs[1-i])
	f.Set(br, ir.Inst{Op: ir.OpBr, Pos: f.Inst(br).Pos})
	f.Blocks[b].Succs = append(succs[:0], succs[i])
}

// funnel puts a new block on the edges from preds to b, and returns it.
func (e *editor) funnel(preds []ir.Block, b ir.Block) ir.Block {
	f := e.f
	e.Block = f.NewBlock()
	for _, phi := range f.Phis(b) {
		joined := f.PhiArg(phi, preds[0])
		if slices.ContainsFunc(preds, func(p ir.Block) bool { return f.PhiArg(phi, p) != joined }) {
			joined = e.Phi(f.Type(phi))
			for _, p := range preds {
				f.AddIncoming(joined, f.PhiArg(phi, p), p)
			}
		}
		f.AddIncoming(phi, joined, e.Block)
	}
	for _, p := range preds {
		e.dropEdge(p, b)
		replace(f.Blocks[p].Succs, b, e.Block)
	}
	e.Br(b)
	return e.Block
}

// prune removes the blocks that the entry does not reach.
func (e *editor) prune() {
	f := e.f
	number := make([]ir.Block, len(f.Blocks)) // first 1 if reached, then its new index
	work := append(make([]ir.Block, 0, len(f.Blocks)), ir.Entry)
	number[ir.Entry] = 1
	for i := 0; i < len(work); i++ {
		for _, s := range f.Blocks[work[i]].Succs {
			if number[s] == 0 {
				number[s], work = 1, append(work, s)
			}
		}
	}
	if len(work) == len(f.Blocks) {
		return
	}
	n := ir.Block(0)
	for b := range f.Blocks {
		if number[b] == 0 {
			number[b] = ir.NoBlock
			continue
		}
		number[b], f.Blocks[n] = n, f.Blocks[b]
		n++
	}
	f.Blocks = f.Blocks[:n]
	for b, data := range f.Blocks {
		for i, s := range data.Succs {
			data.Succs[i] = number[s]
		}
		for _, v := range data.Insts {
			if f.Inst(v).Block = ir.Block(b); f.Op(v) != ir.OpPhi {
				continue
			}
			for i := len(f.Args(v)) - 1; i >= 0; i-- {
				from := &f.Incoming(v)[i]
				if *from = number[*from]; *from == ir.NoBlock {
					f.RemoveIncoming(v, i)
				}
			}
		}
	}
	e.reshaped()
}

// addPreheaders sees that each loop is entered by one jump, from a block that leads nowhere else.
func (e *editor) addPreheaders() {
	cfg, loops, blocks := e.flow(), e.forest(), len(e.f.Blocks)
	for _, l := range loops.All {
		// In reverse postorder the edges from outside come first.
		outside := cfg.Preds(l.Header)
		outside = outside[:slices.IndexFunc(outside, func(p ir.Block) bool { return loops.Contains(l, p) })]
		if len(outside) > 1 || len(e.f.Blocks[outside[0]].Succs) > 1 {
			e.funnel(outside, l.Header)
		}
	}
	if len(e.f.Blocks) != blocks {
		e.reshaped()
	}
}

// addLatches sees that no loop goes round straight from a loop inside it, if that is its one way round.
// It needs preheaders.
func (e *editor) addLatches() {
	cfg, loops, blocks := e.flow(), e.forest(), len(e.f.Blocks)
	for _, l := range loops.All {
		if latches := cfg.Preds(l.Header)[1:]; len(latches) == 1 && loops.Of(latches[0]) != l {
			e.funnel(latches, l.Header)
		}
	}
	if len(e.f.Blocks) != blocks {
		e.reshaped()
	}
}

// isHeader reports whether a loop starts at b, going by the last analysis of the flow.
func (e *editor) isHeader(b ir.Block) bool {
	preds := e.cfg.Preds(b)
	return len(preds) > 0 && e.cfg.Rank(preds[len(preds)-1]) >= e.cfg.Rank(b)
}

// countPreds returns the number of edges to each block.
func (e *editor) countPreds() []int32 {
	preds := make([]int32, len(e.f.Blocks))
	for b := range e.f.Blocks {
		for _, s := range e.f.Blocks[b].Succs {
			preds[s]++
		}
	}
	return preds
}

// passNote hands a loop's unrolling hint from a branch that goes away to one that stays.
func (e *editor) passNote(from, to ir.Value) {
	if note := e.f.Note(from); note != nil && note.Unroll != 0 {
		e.f.SetNote(to, note)
	}
}
