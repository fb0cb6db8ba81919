package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Control flow is carried by variables. A block ends by assigning to the phis of
// its successors, and by adding the work-items that take each edge to the
// arrivals of its target. A guarded node then runs for its arrivals, and a loop
// goes round again for those of its header.

// sequence emits n, its guarded children, and the nodes that follow it.
func (e *emitter) sequence(n *node) {
	for ; n != nil; n = n.next {
		if n.sync && n.loop == nil {
			e.endRegion(nil)
		}
		e.beginRegion()
		e.reset(n)
		switch {
		case n.loop == nil:
			e.block(n)
			e.leave(n)
		case n.sync:
			e.groupLoop(n)
		case e.Lanes == 1:
			e.withStandIns(func() { e.loopAlone(n) })
		default:
			e.withStandIns(func() { e.loop(n) })
		}
		guarded := n.guarded
		if yes, no := e.arms(n); yes != nil && no != nil && e.fork(n, yes, no) {
			guarded = slices.DeleteFunc(slices.Clone(guarded), func(child *node) bool { return child == yes || child == no })
		}
		for _, child := range guarded {
			if child.syncBelow {
				e.groupGuard(child)
			} else {
				e.beginRegion()
				e.guard(child)
			}
		}
	}
}

// fork emits both arms of n and returns true, if it can do better than to mask each.
func (e *emitter) fork(n, yes, no *node) bool {
	if !e.diverges(n.fork) {
		e.branch(e.condition(n).parts[0], nil, func() { e.sequence(yes) }, func() { e.sequence(no) })
		return true
	}
	if e.inHaste() || !e.k.isCold(no.block) || yes.loop != nil || yes.next != nil || yes.guarded != nil {
		return false
	}
	// It is a bounds check. While all pass, the access needs no mask of its own.
	e.branch(e.all(e.condition(n)), nil, func() { e.sequence(yes) }, func() {
		e.F.Blocks[e.Block].Cold, e.quick = true, true
		e.guard(yes)
		e.guard(no)
		e.quick = false
	})
	return true
}

// isArm reports whether n is guarded by nothing but its parent's branch, which is
// still at hand when n's turn comes. It then needs no arrivals.
func (e *emitter) isArm(n *node) bool {
	if !n.isGuarded() || n.syncBelow || n.parent.loop != nil || n.region != n.parent.region {
		return false
	}
	edges := 0
	for _, p := range e.k.cfg.Preds(n.block) {
		if !e.k.isBackEdge(p, n.block) {
			edges++
		}
	}
	return edges == 1
}

// arms returns those successors of n that are arms.
func (e *emitter) arms(n *node) (yes, no *node) {
	for _, child := range n.guarded {
		switch {
		case !e.isArm(child):
		case child.block == e.k.Blocks[n.block].Succs[0]:
			yes = child
		default:
			no = child
		}
	}
	return yes, no
}

func (e *emitter) condition(n *node) bundle { return e.value(e.k.Arg(e.k.Terminator(n.block), 0)) }

// arrivalsAt returns the variable for a guarded node, or for the header of a loop.
// If the tile can disagree on it, it holds only active work-items.
func (e *emitter) arrivalsAt(n *node) *variable {
	if e.arrivals[n] == nil {
		d, lasting := n.reach, n.syncBelow || n.region != n.parent.region
		if n.parent.body == n {
			d = n.parent.fork
		}
		if e.diverges(d) {
			e.arrivals[n] = e.newMask(n.mask, lasting)
		} else {
			e.arrivals[n] = e.newVariable(varying(d), ir.I1, lasting)
		}
	}
	return e.arrivals[n]
}

// reset readies the variables that n and its guarded children assign.
func (e *emitter) reset(n *node) {
	never := e.single(e.F.Bool(false))
	if n.parent != nil && n.parent.body == n {
		e.write(e.arrivalsAt(n), never)
	}
	for _, child := range n.guarded {
		if !e.isArm(child) {
			e.write(e.arrivalsAt(child), never)
		}
		e.forgetAll(e.k.Phis(child.block))
	}
	if n.next != nil {
		e.forgetAll(e.k.Phis(n.next.block))
	}
	e.forgetAll(e.keepers[n])
}

func (e *emitter) forgetAll(values []ir.Value) {
	for _, v := range values {
		e.forget(e.variableOf(v))
	}
}

// inHaste reports whether the current block should be short rather than fast.
func (e *emitter) inHaste() bool {
	return e.quick || e.cold != nil && e.k.cfg.Dominates(e.cold.block, e.region.at.block)
}

// block emits all of n but its branch.
func (e *emitter) block(n *node) {
	k := e.k
	e.region.at = n
	if k.isCold(n.block) {
		if !e.inHaste() {
			e.cold = n
		}
		e.F.Blocks[e.Block].Cold = true
	}
	insts := k.Blocks[n.block].Insts
	for i := 0; i < len(insts)-1; i++ {
		v := insts[i]
		e.Pos = k.Inst(v).Pos
		switch op := k.Op(v); {
		case e.recomputed[v] || op == ir.OpBarrier:
		case op == ir.OpPhi:
			e.values[v] = computed{e.read(e.variableOf(v)), e.Block}
		case op == ir.OpFreeze:
			e.assign(e.variableOf(v), e.value(k.Arg(v, 0)), between(k.target(k.keepers[v].Header), n))
			e.values[v] = computed{}
		case op.IsPure():
			e.define(v, e.compute(v))
		case op.IsConvergent():
			i += e.cooperate(insts[i:]) - 1
		default:
			if k.Inst(v).HasEffect() {
				e.noteEffect()
			}
			e.access(v, insts[i+1:])
		}
	}
	e.Pos = 0
}

// leave emits the edges from the block n.
func (e *emitter) leave(n *node) {
	k := e.k
	e.Pos = k.Inst(k.Terminator(n.block)).Pos
	defer func() { e.Pos = 0 }()
	succs := slices.Compact(slices.Clone(k.Blocks[n.block].Succs))
	// Read everything first: one phi may be the operand of another.
	var operands []bundle
	for _, s := range succs {
		for _, phi := range k.Phis(s) {
			operands = append(operands, e.value(k.PhiArg(phi, n.block)))
		}
	}
	for i, s := range succs {
		to := k.target(s)
		if k.isBackEdge(n.block, s) {
			to = to.body
		} else if !to.isGuarded() || e.isArm(to) {
			continue
		}
		takes := e.always
		if len(succs) == 2 {
			if takes = e.condition(n); i == 1 {
				takes = e.not(takes)
			}
		}
		e.arrive(to, takes)
	}
	// The work-items that do not take an edge get its operands too. They will
	// come by a later edge, or not at all.
	for _, s := range succs {
		var d dims
		if !k.isBackEdge(n.block, s) {
			d = between(k.target(s).parent, n)
		}
		for _, phi := range k.Phis(s) {
			if !k.IsUndef(k.PhiArg(phi, n.block)) {
				e.assign(e.variableOf(phi), operands[0], d)
			}
			operands = operands[1:]
		}
	}
}

func (e *emitter) arrive(to *node, takes bundle) {
	x := e.arrivalsAt(to)
	if e.diverges(x.dims) {
		takes = e.and(e.mask, takes)
		if to.parent.body != to {
			takes = e.logic(ir.OpOr, e.read(x), takes)
		}
	}
	e.write(x, takes)
}

// guard emits n for the work-items that reach it.
func (e *emitter) guard(n *node) {
	if !e.isArm(n) {
		x := e.arrivalsAt(n)
		m := e.read(x)
		if e.diverges(n.reach) && x.lasting {
			m = e.and(e.mask, m)
		}
		e.runFor(n, m)
		return
	}
	parent := n.parent
	cond, want := e.k.Arg(e.k.Terminator(parent.block), 0), e.k.Blocks[parent.block].Succs[0] == n.block
	m := e.value(cond)
	if !want {
		m = e.not(m)
	}
	e.noteFirstOnly(n, cond, want)
	if e.diverges(n.reach) {
		m = e.and(e.mask, m)
	}
	e.runFor(n, m)
}

// maxUnguarded is how many instructions cost less to run for no work-item than to branch round.
const maxUnguarded = 8

// runFor emits n with the mask m, or under the scalar m if the tile agrees on reaching it.
func (e *emitter) runFor(n *node, m bundle) {
	if !e.diverges(n.reach) {
		e.when(m.parts[0], func() { e.sequence(n) })
		return
	}
	mask, occupied := e.mask, e.occupied
	w := e.k.weigh(n)
	e.mask, e.occupied = m, w.insts > maxUnguarded || w.slow
	if e.occupied {
		e.when(e.some(m.parts), func() { e.sequence(n) })
	} else {
		e.sequence(n)
	}
	e.mask, e.occupied = mask, occupied
}

// loop emits a loop that each tile runs by itself.
func (e *emitter) loop(n *node) {
	var active *variable
	mask := e.mask
	if e.diverges(n.fork) {
		active = e.newMask(n.body.mask, false)
		e.write(active, mask)
	}
	e.repeat(func() ir.Value {
		if active != nil {
			e.mask = e.read(active)
		}
		if !e.k.isBrief(n.loop) {
			e.poll()
		}
		e.sequence(n.body)
		again := e.read(e.arrivalsAt(n.body))
		if active != nil {
			e.write(active, again)
		}
		return e.some(again.parts)
	})
	e.mask = mask
}

// A weight sums up a node, its guarded children and what follows it.
type weight struct {
	insts int
	slow  bool // it loops, writes, or reads in a way that costs much even for no lane
}

func (k *kernel) weigh(n *node) weight {
	if n == nil {
		return weight{}
	}
	if n.weight.insts > 0 {
		return n.weight
	}
	w := weight{slow: n.loop != nil || k.isCold(n.block)}
	if n.loop == nil {
		for _, v := range k.Blocks[n.block].Insts {
			w.insts++
			if op := k.Op(v); op.Reads() || op.Writes() || op == ir.OpFault || op.IsConvergent() {
				w.slow = w.slow || op != ir.OpLoad || !k.isContiguous(v)
			}
		}
	}
	for _, below := range append([]*node{n.body, n.next}, n.guarded...) {
		b := k.weigh(below)
		w = weight{w.insts + b.insts, w.slow || b.slow}
	}
	n.weight = w
	return w
}
