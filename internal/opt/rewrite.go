package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// keep is what a visitor returns to leave an instruction to the builder.
const keep = ir.None

type blockState uint8

const (
	unreached blockState = iota
	reached
	visited
	dead
)

// rewrite is the walk that most passes are made of. It takes each block apart,
// dominators first, and puts it together again through the builder, which folds
// and numbers values. On the way it removes phis that choose nothing, branches
// on constants, and the blocks that those leave unreachable.
//
// visit sees each instruction, with its operands already replaced unless it is a
// phi. It returns keep; or the value that replaces it; or, to drop it, the
// instruction itself. It may end the block and go on in a new one.
func (e *editor) rewrite(visit func(v ir.Value) ir.Value) {
	f, cfg, blocks := e.f, e.flow(), len(e.f.Blocks)
	var current ir.Block
	e.Reset()
	e.Dominates = func(a, _ ir.Block) bool { return int(a) < blocks && cfg.Dominates(a, current) }
	e.state = append(e.state[:0], make([]blockState, blocks)...)
	e.state[ir.Entry] = reached
	pruned := false
	for _, current = range e.dominatorOrder() {
		if e.state[current] == unreached && !e.mayBeReached(current) {
			e.state[current] = dead
			continue
		}
		data := &f.Blocks[current]
		insts, succs := append(e.scratch[:0], data.Insts...), data.Succs
		e.scratch, e.succs, e.Block, data.Insts, data.Succs = insts, succs, current, data.Insts[:0], nil
		for i, v := range insts {
			in := f.Inst(v)
			isPhi := in.Op == ir.OpPhi
			e.Pos = in.Pos
			refold := !isPhi && e.resolveArgs(v) || e.refold
			if i == len(insts)-1 {
				e.setSuccs(e.Block, current, succs)
			}
			w := visit(v)
			switch {
			case w != keep:
			case isPhi:
				w = e.keepPhi(v)
			case refold:
				w = e.Keep(v)
			default:
				w = e.Number(v)
			}
			if w != v {
				e.to.set(v, w)
			}
		}
		pruned = e.foldBranch(e.Block) || pruned
		e.state[current] = visited
		for _, s := range f.Blocks[e.Block].Succs {
			e.state[s] = max(e.state[s], reached)
		}
	}
	e.Dominates = nil
	for b := range f.Blocks {
		for _, phi := range f.Phis(ir.Block(b)) {
			e.resolveArgs(phi)
		}
	}
	if e.to = e.to[:0]; pruned || len(f.Blocks) != blocks {
		e.reshaped()
		e.prune()
	}
}

// mayBeReached reports whether an edge to b is still to come, as it can be in irreducible flow.
func (e *editor) mayBeReached(b ir.Block) bool {
	return e.state[e.cfg.Idom(b)] != dead &&
		slices.ContainsFunc(e.cfg.Preds(b), func(p ir.Block) bool { return e.state[p] < visited && !e.cfg.Dominates(b, p) })
}

// branchOf returns the terminator and successors of b, which may be the block being rewritten.
func (e *editor) branchOf(b ir.Block) (ir.Value, []ir.Block) {
	if b == e.Block {
		return e.scratch[len(e.scratch)-1], e.succs
	}
	return e.f.Terminator(b), e.f.Blocks[b].Succs
}

func (e *editor) stateOf(b ir.Block) blockState {
	if int(b) < len(e.state) {
		return e.state[b]
	}
	return visited
}

// keepPhi returns the one value that phi can have, or else places it.
func (e *editor) keepPhi(phi ir.Value) ir.Value {
	f := e.f
	for i := len(f.Args(phi)) - 1; i >= 0; i-- {
		if e.stateOf(f.Incoming(phi)[i]) == dead {
			f.RemoveIncoming(phi, i)
		}
	}
	e.resolveArgs(phi)
	only, several, undefined, seen, complete := ir.None, false, false, false, true
	for i, a := range f.Args(phi) {
		done := e.stateOf(f.Incoming(phi)[i]) == visited
		complete = complete && done
		switch {
		case a == phi:
		case f.IsUndef(a):
			undefined = true
		default:
			only, several, seen = a, several || only != ir.None && only != a, seen || done
		}
	}
	if only == ir.None {
		return f.Undef(f.Type(phi))
	}
	if from := f.Inst(only).Block; !several && seen && (!undefined || from == ir.NoBlock || from != e.Block && e.Dominates(from, e.Block)) {
		return only
	}
	if twin := e.equalPhi(phi); twin != ir.None {
		return twin
	}
	f.Append(e.Block, phi)
	if t := f.Type(phi); t == ir.I32 || t == ir.I64 {
		e.boundPhi(phi, complete)
	}
	return phi
}

// equalPhi looks among the last few phis placed for one with the same operands.
func (e *editor) equalPhi(phi ir.Value) ir.Value {
	f, placed := e.f, e.f.Blocks[e.Block].Insts
	for _, other := range placed[max(len(placed)-8, 0):] {
		if f.Op(other) == ir.OpPhi && slices.Equal(f.Args(other), f.Args(phi)) && slices.Equal(f.Incoming(other), f.Incoming(phi)) {
			return other
		}
	}
	return ir.None
}

// foldBranch makes b's branch as plain as it can, and reports whether it lost an edge.
func (e *editor) foldBranch(b ir.Block) bool {
	f, br := e.f, e.f.Terminator(b)
	if f.Op(br) != ir.OpCondBr {
		return false
	}
	cond, succs := f.Arg(br, 0), f.Blocks[b].Succs
	if f.Op(cond) == ir.OpXor && f.Arg(cond, 1) == f.Bool(true) {
		f.Args(br)[0], succs[0], succs[1] = f.Arg(cond, 0), succs[1], succs[0]
	}
	bits, known := f.ConstBits(cond)
	if !known && !f.IsUndef(cond) && succs[0] != succs[1] {
		return false
	}
	e.takeBranch(b, int(1-bits))
	return true
}
