package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A kernel that would grow too large by inlining gets one copy of each large function,
// and becomes a state machine, since neither the flat form nor a vector has calls:
//
//	for {                      // once for each barrier that the group passes
//		for { switch state { … } } // a case for each shared function, and for each place to go on from
//		barrier
//	}
//
// To call is to store the arguments and the case to return to, then go round. There is
// no recursion, so each function needs its variables once. A work-item that reaches any
// barrier leaves the inner loop, and so waits for the others however many turns they take.
//
// What lives from one case to another stays in private memory, as it would on a stack.
// In registers it would take a phi with an operand for every case.

// minShared is the size of the smallest function that is worth a call.
const minShared = 64

type machine struct {
	state                    ir.Value // a variable
	dispatch, again, barrier ir.Block
	cases                    []caseRange
	pending                  []*ir.Func // shared functions that are called, and not yet copied
}

// A routine is how a shared function is called.
type routine struct {
	entry        ir.Value // its case; None until the first call
	block        ir.Block
	params       []ir.Value // variables, as are the rest
	result, link ir.Value
}

// canShare reports whether m has no operation that needs to know which work-items
// run together. In a machine, those that part are not brought together again.
func canShare(m *ir.Module) bool {
	for _, f := range m.Funcs {
		for v := range ir.Value(f.NumValues()) {
			if op := f.Op(v); op.IsConvergent() || op == ir.OpArrive || op == ir.OpWait {
				return false
			}
		}
	}
	return true
}

// chooseShared gives a routine to as few functions as keep the kernel within a size.
func (n *inliner) chooseShared(kernel *ir.Func, limit int) {
	order, sites := n.callOrder(kernel), make([]int, len(n.callees))
	for _, g := range order {
		for _, h := range n.callees[g.Index].calls {
			sites[h.Index]++
		}
	}
	sizes := make([]int, len(n.callees))
	for large, total := max(limit/2, minShared), limit+1; total > limit && large >= minShared; large /= 2 {
		total = 0
		for _, g := range order {
			c, size := &n.callees[g.Index], 0
			for _, b := range c.body.Blocks {
				size += len(b.Insts)
			}
			for _, h := range c.calls {
				size = min(size+sizes[h.Index], maxInstructions)
			}
			if c.routine = nil; size > large && sites[g.Index] > 1 {
				c.routine, total, size = &routine{}, total+size, len(g.Params)+4
			}
			sizes[g.Index] = size
		}
		total += sizes[kernel.Index]
	}
}

// callOrder fills in n.callees, and returns the functions, each after those that it calls.
func (n *inliner) callOrder(kernel *ir.Func) (order []*ir.Func) {
	var visit func(g *ir.Func)
	visit = func(g *ir.Func) {
		c := n.enter(g)
		defer n.leave(c)
		if c.body != nil {
			return
		}
		c.body = promoted(g)
		for _, b := range c.body.Blocks {
			for _, v := range b.Insts {
				if c.body.Op(v) == ir.OpCall && c.body.Callee(v) != nil && !c.body.Callee(v).IsDecl() {
					n.Pos, c.calls = c.body.Inst(v).Pos, append(c.calls, c.body.Callee(v))
					visit(c.body.Callee(v))
				}
			}
		}
		order = append(order, g)
	}
	visit(kernel)
	return order
}

// startMachine ends the entry block, and leaves the builder in the first case.
func (n *inliner) startMachine() {
	f := n.f
	n.machine = &machine{state: n.alloca(ir.I32, 0), dispatch: f.NewBlock(), again: f.NewBlock(), barrier: f.NewBlock()}
	m, outer := n.machine, f.NewBlock()
	n.allocas = append(n.allocas, m.state)
	first, block := n.newCase()
	n.jump(first, outer)
	n.Block = m.barrier
	n.Op(ir.OpBarrier, ir.Void)
	n.Br(outer)
	for _, n.Block = range [...]ir.Block{outer, m.again} {
		n.Br(m.dispatch)
	}
	n.Block = block
}

func (n *inliner) numCases() int {
	if n.machine == nil {
		return 0
	}
	return len(n.machine.cases)
}

func (n *inliner) newCase() (state ir.Value, b ir.Block) {
	m, i := n.machine, uint64(len(n.machine.cases))
	m.cases = append(m.cases, caseRange{i, i, n.f.NewBlock()})
	return n.f.Const(ir.I32, i), m.cases[i].to
}

// jump ends the block by going to a case, by way of the machine's again or its barrier.
func (n *inliner) jump(state ir.Value, via ir.Block) {
	n.Store(n.machine.state, state, ir.Aligned(4))
	n.Br(via)
}

// wait stands for a barrier.
func (n *inliner) wait() {
	after, block := n.newCase()
	n.jump(after, n.machine.barrier)
	n.Block = block
}

// pinned returns a variable for values of type t that stays in memory.
func (n *inliner) pinned(t ir.Type) ir.Value {
	v := n.slotFor(n.typeOf(t))
	n.allocas = append(n.allocas, v)
	n.pin(v)
	return v
}

// pin keeps promote and split off the allocas.
func (e *editor) pin(allocas ...ir.Value) {
	for _, v := range allocas {
		e.f.Inst(v).Flags |= ir.Volatile
	}
}

func isPinned(f *ir.Func, alloca ir.Value) bool { return f.Inst(alloca).Flags&ir.Volatile != 0 }

func (n *inliner) callShared(g *ir.Func, r *routine, args []ir.Value) ir.Value {
	if r.entry == ir.None {
		r.entry, r.block = n.newCase()
		for _, p := range g.Params {
			r.params = append(r.params, n.pinned(g.Type(p.Value)))
		}
		if r.link = n.pinned(ir.I32); g.Result() != ir.Void {
			r.result = n.pinned(g.Result())
		}
		n.machine.pending = append(n.machine.pending, g)
	}
	for i, a := range args {
		n.storeSlot(r.params[i], a)
	}
	after, block := n.newCase()
	n.storeSlot(r.link, after)
	n.jump(r.entry, n.machine.again)
	if n.Block = block; r.result == ir.None {
		return ir.None
	}
	return n.loadSlot(r.result, n.typeOf(g.Result()))
}

// finishMachine copies the shared functions, and joins up the cases.
func (n *inliner) finishMachine() {
	m := n.machine
	for i := 0; i < len(m.pending); i++ {
		g := m.pending[i]
		c := n.enter(g)
		r, args := c.routine, make([]ir.Value, len(g.Params))
		n.Block, n.Pos = r.block, 0
		for k, p := range g.Params {
			args[k] = n.loadSlot(r.params[k], n.typeOf(g.Type(p.Value)))
		}
		if result := n.body(c.body, args, 0); r.result != ir.None {
			n.storeSlot(r.result, result)
		}
		n.jump(n.loadSlot(r.link, ir.I32), m.again)
		n.leave(c)
	}
	n.Block, n.Pos = m.dispatch, 0
	n.search(n.Load(ir.I32, m.state, ir.Aligned(4)), m.cases[1:], m.cases[0].to)
}

// spillAcrossCases restores SSA form, since no case dominates another. What
// depends on nothing but the launch moves to the entry, and keeps its shape.
func (e *editor) spillAcrossCases() {
	f, cfg := e.f, e.flow()
	crosses := func(def, use ir.Block) bool { return !cfg.Dominates(def, use) }
	invariant := make([]bool, f.NumValues())
	for v := ir.None + 1; int(v) < len(invariant); v++ { // an operand is older than its user, unless that is a phi
		in := f.Inst(v)
		invariant[v] = in.Block == ir.NoBlock || in.Op == ir.OpAlloca ||
			in.Op.IsPure() && !slices.ContainsFunc(f.Args(v), func(a ir.Value) bool { return !invariant[a] })
	}
	var raise func(v ir.Value)
	raise = func(v ir.Value) {
		if f.Inst(v).Block > ir.Entry {
			for _, a := range f.Args(v) {
				raise(a)
			}
			f.Insert(ir.Entry, len(f.Blocks[ir.Entry].Insts)-1, v)
		}
	}
	for b := range ir.Block(len(f.Blocks)) {
		for _, v := range f.Blocks[b].Insts {
			for i, a := range f.Args(v) {
				use := b
				if f.Op(v) == ir.OpPhi {
					use = f.Incoming(v)[i]
				}
				if def := f.Inst(a).Block; invariant[a] && def > ir.Entry && crosses(def, use) {
					raise(a)
				}
			}
		}
	}
	for b := range ir.Block(len(f.Blocks)) {
		f.Blocks[b].Insts = slices.DeleteFunc(f.Blocks[b].Insts, func(v ir.Value) bool { return f.Inst(v).Block != b })
	}
	e.pin(e.demote(crosses)...)
}
