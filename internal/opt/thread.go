package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// maxThreaded is the most instructions, phis apart, in a block that thread copies.
const maxThreaded = 6

// thread sends an edge straight on where the phis of the block that it enters
// decide that block's branch. Loop headers are left, so flow stays reducible.
// A block may thereby drop out of its loop, which would change who meets at a convergent operation.
func thread(e *editor) {
	if e.has(func(_ ir.Value, in *ir.Inst) bool { return in.Op.IsConvergent() }) {
		return
	}
	for range maxRounds {
		if !e.threadOnce() {
			return
		}
		promote(e)
		sweep(e)
		tidy(e)
		e.changed = true
	}
}

func (e *editor) threadOnce() bool {
	f, cfg := e.f, e.flow()
	var blocks []ir.Block
	for _, b := range cfg.Order {
		if len(f.Phis(b)) > 0 && f.Op(f.Terminator(b)) == ir.OpCondBr && !e.isHeader(b) && e.canCopy(b, maxThreaded, false) &&
			len(e.deciding(b, 0))+len(e.deciding(b, 1)) > 0 {
			blocks = append(blocks, b)
		}
	}
	if blocks == nil {
		return false
	}
	e.demoteFrom(blocks)
	for _, b := range blocks {
		for i := range 2 {
			if preds := e.deciding(b, i); preds != nil {
				e.takeBranch(e.duplicate(b, preds), i)
			}
		}
	}
	e.reshaped()
	e.prune()
	return true
}

// deciding returns the predecessors from which b is sure to take successor i.
func (e *editor) deciding(b ir.Block, i int) (preds []ir.Block) {
	cond := e.f.Arg(e.f.Terminator(b), 0)
	for _, p := range e.f.Incoming(e.f.Blocks[b].Insts[0]) {
		if bits, known := e.valueOnEdge(cond, p, b, 3); known && bits == uint64(1-i) {
			preds = append(preds, p)
		}
	}
	return preds
}

// valueOnEdge returns the bits that v has in b, in every lane, when control has come from pred.
func (e *editor) valueOnEdge(v ir.Value, pred, b ir.Block, depth int) (bits uint64, known bool) {
	f := e.f
	in := f.Inst(v)
	switch {
	case in.Block != b:
	case in.Op == ir.OpPhi:
		v = f.PhiArg(v, pred)
	case depth == 0:
		return 0, false
	case in.Op == ir.OpAny || in.Op == ir.OpAll:
		return e.valueOnEdge(f.Arg(v, 0), pred, b, depth-1)
	default:
		return e.evaluate(v, func(a ir.Value) (uint64, bool) { return e.valueOnEdge(a, pred, b, depth-1) })
	}
	if br := f.Terminator(pred); f.Op(br) == ir.OpCondBr && f.Arg(br, 0) == v {
		succs := f.Blocks[pred].Succs
		return uint64(1 - slices.Index(succs, b)), succs[0] != succs[1]
	}
	return f.ConstBits(v)
}

// evaluate returns the bits of v, if it is integer arithmetic that those of its operands decide.
func (e *editor) evaluate(v ir.Value, operand func(ir.Value) (uint64, bool)) (bits uint64, known bool) {
	in, args := e.f.Inst(v), e.f.Args(v)
	if !in.Op.IsLanewise() || !in.Type.IsInt() || !e.f.Type(args[0]).IsInt() {
		return 0, false
	}
	var x [3]uint64
	all := true
	for i, a := range args {
		x[i], known = operand(a)
		if known && in.Type.IsBool() && (in.Op == ir.OpAnd && x[i] == 0 || in.Op == ir.OpOr && x[i] == 1) {
			return x[i], true
		}
		all = all && known
	}
	return ir.Eval(in, e.f.Type(args[0]).Elem(), x[0], x[1], x[2]), all
}

// canCopy reports whether b has at most limit instructions after its phis, and none with an effect.
func (e *editor) canCopy(b ir.Block, limit int, loads bool) bool {
	insts := e.f.Blocks[b].Insts
	insts = insts[len(e.f.Phis(b)) : len(insts)-1]
	return len(insts) <= limit && !slices.ContainsFunc(insts, func(v ir.Value) bool {
		in := e.f.Inst(v)
		return !in.Op.IsPure() && (!loads || in.Op != ir.OpLoad || !in.IsPlain())
	})
}

// demoteFrom readies blocks for duplicate.
func (e *editor) demoteFrom(blocks []ir.Block) {
	chosen := make([]bool, len(e.f.Blocks))
	for _, b := range blocks {
		chosen[b] = true
	}
	e.demote(func(def, _ ir.Block) bool { return chosen[def] })
}

// duplicate gives the edges from preds a copy of b of their own, and returns it.
func (e *editor) duplicate(b ir.Block, preds []ir.Block) ir.Block {
	f := e.f
	insts, twin := f.Blocks[b].Insts, f.NewBlock()
	for _, v := range insts {
		var w ir.Value
		if in := *f.Inst(v); in.Op == ir.OpPhi {
			w = f.New(in)
			for _, p := range preds {
				f.AddIncoming(w, f.PhiArg(v, p), p)
			}
		} else {
			w = f.New(in, f.Args(v)...)
			e.resolveArgs(w)
		}
		f.Append(twin, w)
		e.to.set(v, w)
	}
	f.Blocks[twin].Succs = slices.Clone(f.Blocks[b].Succs)
	for _, s := range f.Blocks[b].Succs {
		for _, phi := range f.Phis(s) {
			f.AddIncoming(phi, e.resolve(f.PhiArg(phi, b)), twin)
		}
	}
	for _, p := range preds {
		e.dropEdge(p, b)
		replace(f.Blocks[p].Succs, b, twin)
	}
	for _, v := range insts {
		e.to[v] = ir.None
	}
	return twin
}
