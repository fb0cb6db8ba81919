package opt

import (
	"iter"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// accumulate keeps in a register what an inner loop writes to one address on
// every trip, as in "c[i] += a[k] * b[k]", and stores it once afterwards.
func accumulate(e *editor) {
	f := e.f
	if len(e.forest().All) == 0 {
		return
	}
	e.addPreheaders()
	type sum struct {
		loop  *analysis.Loop
		store ir.Value
	}
	var sums []sum
	m := e.newMemory()
	for _, l := range e.loops.All {
		for _, w := range m.writes[l.Header] {
			if m.accumulates(l, w) {
				sums = append(sums, sum{l, w})
			}
		}
	}
	if sums == nil {
		return
	}
	e.Reset()
	var allocas []ir.Value
	var after ir.Block
	for i, s := range sums {
		l, store, p, t := s.loop, *f.Inst(s.store), f.Arg(s.store, 0), f.AccessType(s.store)
		preds := e.cfg.Preds(l.Header)
		if succs := f.Blocks[preds[1]].Succs; i == 0 || sums[i-1].loop != l {
			after = e.funnel(preds[1:], succs[1-slices.Index(succs, l.Header)])
		}
		slot := e.alloca(t, 0)
		allocas, e.Pos = append(allocas, slot), store.Pos
		for v := range e.accesses(l) {
			if f.Arg(v, 0) == p {
				f.Args(v)[0] = slot
			}
		}
		e.before(preds[0], func() { e.Store(slot, e.Load(t, e.Offset(e.f.SplitOffset(p)), store.Access()), 0) })
		e.before(after, func() { e.Emit(store, p, e.Load(t, slot, 0)) })
	}
	e.newAllocas(allocas)
	e.reshaped()
	promote(e)
}

// accumulates reports whether the store w in l can wait until l ends.
func (m *memory) accumulates(l *analysis.Loop, w ir.Value) bool {
	f, preds, writes := m.f, m.cfg.Preds(l.Header), m.writes[l.Header]
	if !l.Inner || len(preds) != 2 || len(writes) > maxWrites || f.Op(w) != ir.OpStore ||
		m.variesIn(l, f.Arg(w, 0)) || isSmall(f.AccessType(w)) || !m.cfg.Dominates(f.Inst(w).Block, preds[1]) ||
		slices.ContainsFunc(l.Blocks, func(b ir.Block) bool { return m.exits(l, b) != (b == preds[1]) }) ||
		slices.ContainsFunc(writes, func(v ir.Value) bool { return f.Op(v) != ir.OpStore || !f.Inst(v).IsPlain() }) {
		return false
	}
	p, t := f.Arg(w, 0), f.AccessType(w)
	for v := range m.accesses(l) {
		isReload := f.Op(v) == ir.OpLoad && f.Arg(v, 0) == p && f.Type(v) == t
		if v != w && !isReload && m.overlaps(v, t, p) {
			return false
		}
	}
	return true
}

// accesses yields the loads and stores in l.
func (e *editor) accesses(l *analysis.Loop) iter.Seq[ir.Value] {
	return func(yield func(ir.Value) bool) {
		for _, b := range l.Blocks {
			for _, v := range e.f.Blocks[b].Insts {
				if isAccess(e.f.Op(v)) && !yield(v) {
					return
				}
			}
		}
	}
}
