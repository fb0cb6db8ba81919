package coarsen

import (
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// A writer copies a kernel for all the items of a thread at once.
//
// Blocks are written one after another, each inside a test of whether any item
// comes to it, and nested as in the plan's tree. Edges become assignments to
// variables, which the optimiser turns back into values and branches.
type writer struct {
	*ir.Builder
	*plan
	layout Layout
	turn   ir.Value // the number of the first item

	values  [][]ir.Value // by value of the source, then by copy
	arrival []variable   // by phi
	after   []variable   // by value that is used after its loop
	entries []gate       // by block
	repeats []gate       // by header
}

// A mask says which items are active. At least one is.
type mask struct {
	varies variance
	holds  []ir.Value // by copy
}

// A gate collects the items that take some edges. If that does not vary,
// it has one flag, which stands for all the items that were active before.
type gate struct {
	variable
	used bool // an edge has been written
}

// inStep adds f to the builder's block for all the items at once, and returns from the kernel.
func inStep(b *ir.Builder, f *ir.Func, l Layout) {
	write(&writer{Builder: b, layout: l, turn: b.F.Zero(ir.I32)}, f, l)
	b.Ret()
}

// inTurn is inStep with a loop that takes one item after another.
func inTurn(b *ir.Builder, f *ir.Func, l Layout) {
	w := &writer{Builder: b, layout: l}
	turn, top, end := w.newVariable(ir.I32, 0, b.F.Zero(ir.I32)), b.F.NewBlock(), b.F.NewBlock()
	b.Br(top)
	b.Block = top
	w.turn = w.get(turn, 0)
	write(w, f, Layout{Items: [3]int{1, 1, 1}})
	next := b.Imm(ir.OpAdd, w.turn, 1)
	w.set(turn, 0, next)
	b.F.SetNote(b.CondBr(b.Cmp(ir.ULT, next, b.F.Int(ir.I32, int64(l.Count()))), top, end), &ir.Note{Unroll: 1})
	b.Block = end
	b.Ret()
}

// write finishes f, and has w copy it for the items that are to run together.
func write(w *writer, f *ir.Func, together Layout) {
	opt.Finish(f)
	w.plan = newPlan(f, together)
	w.values, w.arrival, w.after = make([][]ir.Value, f.NumValues()), make([]variable, f.NumValues()), make([]variable, f.NumValues())
	w.entries, w.repeats = make([]gate, len(f.Blocks)), make([]gate, len(f.Blocks))
	w.block(ir.Entry, mask{holds: []ir.Value{w.F.Bool(true)}})
}

// when writes what body does under a condition.
func (w *writer) when(cond ir.Value, body func()) {
	if cond == w.F.Bool(true) {
		body()
		return
	}
	then, next := w.F.NewBlock(), w.F.NewBlock()
	w.CondBr(cond, then, next)
	w.Block = then
	body()
	w.Br(next)
	w.Block = next
}

// anyOf returns whether any of the active items that share copy k of something is one of those.
func (w *writer) anyOf(m mask, shared variance, k int) ir.Value {
	if m.varies&shared == 0 {
		return w.F.Bool(true)
	}
	return w.union(m, shared, k)
}

// union is anyOf for a mask that may be empty.
func (w *writer) union(m mask, shared variance, k int) ir.Value {
	some := w.F.Bool(false)
	for j := range m.varies.copies {
		if variance(j^k)&shared&m.varies == 0 {
			some = w.Binary(ir.OpOr, some, m.holds[j])
		}
	}
	return some
}

// newGate returns a closed gate for items that differ as active says, unless the way to it does not.
func (w *writer) newGate(way, active variance) gate {
	if way == 0 {
		active = 0
	}
	return gate{variable: w.newVariable(ir.I1, active, w.F.Bool(false))}
}

func (w *writer) passed(g gate) mask { return mask{g.varies, w.getAll(g.variable)} }

// subtree writes b and what it dominates. The items of m have come to its parent.
func (w *writer) subtree(b ir.Block, m mask) {
	come := w.F.Bool(true)
	if !w.nodes[b].certain {
		passed := w.passed(w.entries[b])
		if come = w.union(passed, 0, 0); passed.varies != 0 {
			m = passed
		}
	}
	w.when(come, func() {
		if w.headed(b) == nil {
			w.block(b, m)
			return
		}
		var later []ir.Block
		for _, c := range w.nodes[b].children {
			if w.left(b, c) != nil {
				later = append(later, c)
				w.expect(c)
			}
		}
		w.loop(b, m)
		for _, c := range later {
			w.subtree(c, m)
		}
	})
}

// expect makes the variables that the edges to b assign.
func (w *writer) expect(b ir.Block) {
	n := &w.nodes[b]
	w.entries[b] = w.newGate(w.decided(n.entry), n.active)
	for _, phi := range w.src.Phis(b) {
		w.arrival[phi] = w.newVariable(w.src.Type(phi), w.varies[phi], ir.None)
	}
}

func (w *writer) loop(header ir.Block, m mask) {
	n, loop := &w.nodes[header], w.headed(header)
	for _, b := range loop.Blocks {
		for _, v := range w.src.Blocks[b].Insts {
			if w.leaves[v] == loop {
				w.after[v] = w.newVariable(w.src.Type(v), w.varies[v]|w.timing(v), ir.None)
			}
		}
	}
	g := w.newGate(n.timing, n.active|n.timing)
	w.repeats[header] = g
	for k := range g.varies.copies {
		w.set(g.variable, k, w.anyOf(m, g.varies, k))
	}
	top, next := w.F.NewBlock(), w.F.NewBlock()
	w.Br(top)
	if w.Block = top; g.varies != 0 {
		m = w.passed(g)
	}
	for k := range g.varies.copies {
		w.set(g.variable, k, w.F.Bool(false))
	}
	w.block(header, m)
	_, back := w.edgesTo(header)
	w.F.SetNote(w.CondBr(w.union(w.passed(g), 0, 0), top, next), w.src.Note(w.src.Terminator(back[0])))
	w.Block = next
}

// block writes b for the items of m, and then its children in the same loop.
func (w *writer) block(b ir.Block, m mask) {
	var children []ir.Block
	for _, c := range w.nodes[b].children {
		if w.left(b, c) == nil {
			children = append(children, c)
			w.expect(c)
		}
	}
	insts := w.src.Blocks[b].Insts
	for _, v := range insts[:len(insts)-1] {
		w.inst(v, m)
	}
	for i := range w.src.Blocks[b].Succs {
		w.edge(b, i, m)
	}
	for _, c := range children {
		w.subtree(c, m)
	}
}

// edge sends those items of m that go there to successor i of b.
func (w *writer) edge(b ir.Block, i int, m mask) {
	f, to := w.src, w.src.Blocks[b].Succs[i]
	way := func(int) ir.Value { return w.F.Bool(true) }
	taken := mask{varies: m.varies}
	if br := f.Terminator(b); f.Op(br) == ir.OpCondBr {
		taken.varies |= w.seen(f.Arg(br, 0), b)
		way = func(k int) ir.Value { return w.Imm(ir.OpXor, w.operand(f.Arg(br, 0), b, k), int64(-i)) }
	}
	taken.holds = make([]ir.Value, taken.varies+1)
	for k := range taken.varies.copies {
		taken.holds[k] = w.Binary(ir.OpAnd, m.holds[k&int(m.varies)], way(k))
	}
	// goes returns whether the edge is taken by those that share copy k of something.
	goes := func(decided, shared variance, k int) ir.Value {
		if decided == 0 {
			return way(0)
		}
		return w.union(taken, shared, k)
	}

	g := &w.entries[to]
	if w.cfg.Dominates(to, b) {
		g = &w.repeats[to]
	}
	for k := range g.varies.copies {
		w.set(g.variable, k, w.Binary(ir.OpOr, w.get(g.variable, k), goes(g.varies, g.varies, k)))
	}
	// The first edge can assign for all, since the others come later, unless it is run again.
	choice := w.decided(w.nodes[to].choice)
	first := !g.used && (choice == 0 || w.left(b, to) == nil)
	for _, phi := range f.Phis(to) {
		arrival := w.arrival[phi]
		for k := range arrival.varies.copies {
			if x := w.operand(f.PhiArg(phi, b), b, k); first {
				w.set(arrival, k, x)
			} else {
				w.setIf(goes(choice, arrival.varies, k), arrival, k, x)
			}
		}
	}
	g.used = true
}
