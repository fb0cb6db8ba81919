package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// hoist moves each pure instruction out of the loops that its operands do not
// change in. A sum is first regrouped so that its invariant terms can go.
func hoist(e *editor) { e.hoist(false) }

// hoistLoads is hoist that also moves the loads which are sure to run and to read the same.
func hoistLoads(e *editor) { e.hoist(true) }

type hoister struct {
	*editor
	memory *memory // nil if loads stay
	uses   []uint8 // counted up to 2
	gates  []ir.Block
}

func (e *editor) hoist(loads bool) {
	f := e.f
	if len(e.forest().All) == 0 {
		return
	}
	e.addPreheaders()
	loops := e.forest()
	h := hoister{editor: e, uses: make([]uint8, f.NumValues()), gates: make([]ir.Block, len(f.Blocks))}
	if loads {
		h.memory = e.newMemory()
	}
	for v := range e.insts {
		for _, a := range f.Args(v) {
			h.uses[a] = min(h.uses[a]+1, 2)
		}
	}
	for _, b := range loops.Order {
		if loops.Of(b) == nil {
			continue
		}
		for _, v := range f.Blocks[b].Insts {
			if op := f.Op(v); op == ir.OpAdd || op == ir.OpMul || op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor {
				h.regroup(v, loops.Of(b))
			}
			// A displacement is free in an access, and would take a register outside the loop.
			if base, _ := e.f.SplitOffset(v); base == v {
				h.lift(v)
			}
		}
	}
	for b := range f.Blocks {
		data := &f.Blocks[b]
		data.Insts = slices.DeleteFunc(data.Insts, func(v ir.Value) bool { return f.Inst(v).Block != ir.Block(b) })
	}
}

func (e *editor) variesIn(l *analysis.Loop, v ir.Value) bool {
	v, _ = e.f.SplitOffset(v)
	return e.loops.Contains(l, e.f.Inst(v).Block)
}

// lift adds v to the outermost preheader that it can run in. It stays listed in its old block.
func (h *hoister) lift(v ir.Value) {
	f, in := h.f, h.f.Inst(v)
	isLoad := in.Op == ir.OpLoad && in.IsPlain() && h.memory != nil
	if !in.Op.IsPure() && !isLoad {
		return
	}
	to := in.Block
	for l := h.loops.Of(to); l != nil; l = l.Parent {
		if slices.ContainsFunc(f.Args(v), func(a ir.Value) bool { return h.variesIn(l, a) }) ||
			isLoad && (!h.cfg.Dominates(to, h.gate(l)) || h.memory.clobbered(h.memory.writes[l.Header], in.Type, f.Arg(v, 0))) {
			break
		}
		to = h.cfg.Preds(l.Header)[0]
	}
	if to != in.Block {
		h.move(v, to)
	}
}

// move puts v at the end of the preheader to, after any displacement that it needs.
func (h *hoister) move(v ir.Value, to ir.Block) {
	f := h.f
	for _, a := range f.Args(v) {
		if from := f.Inst(a).Block; from != ir.NoBlock && !h.cfg.Dominates(from, to) {
			h.move(a, to)
		}
	}
	f.Insert(to, len(f.Blocks[to].Insts)-1, v)
}

// gate returns the last block that is sure to run once l is entered.
func (h *hoister) gate(l *analysis.Loop) ir.Block {
	gate := &h.gates[l.Header]
	if *gate == ir.Entry {
		*gate = h.cfg.Preds(l.Header)[1]
		for _, b := range l.Blocks {
			if h.exits(l, b) || h.isLatch(b) { // an inner loop may never end
				*gate = h.cfg.CommonDominator(*gate, b)
			}
		}
	}
	return *gate
}

// regroup turns (x + a) + b into x + (a + b), where only x changes in l, and likewise
// for other associative operations.
func (h *hoister) regroup(v ir.Value, l *analysis.Loop) {
	f, outer := h.f, h.f.Args(v)
	i := 0
	if !h.variesIn(l, outer[0]) {
		i = 1
	}
	sum, b := outer[i], outer[1-i]
	if f.Op(sum) != f.Op(v) || h.uses[sum] != 1 || h.loops.Of(f.Inst(sum).Block) != l || h.variesIn(l, b) {
		return
	}
	inner := f.Args(sum)
	if k := slices.IndexFunc(inner, func(a ir.Value) bool { return !h.variesIn(l, a) }); k >= 0 {
		inner[1-k], outer[1-i] = b, inner[1-k]
		f.Inst(sum).Flags, f.Inst(v).Flags = 0, 0
		h.lift(sum)
	}
}
