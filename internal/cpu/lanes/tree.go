package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A node is a block, or a whole loop as seen from outside. With its inner loops
// taken as single nodes, a loop's body has no cycle, and the nodes hang in its
// dominator tree. To run a node: run the block or loop; run each guarded child
// for the work-items that reach it; go on to next, which all of them reach.
type node struct {
	block ir.Block       // a loop's header
	loop  *analysis.Loop // nil for a block
	body  *node          // of a loop: its header as a block

	parent  *node   // its dominator; for a header, its loop
	guarded []*node // in an order that control can take them
	next    *node
	first   *node // of the chain of next that it is in

	post *node // the nearest node that all work-items reach after it, within the same loop
	last bool  // some work-items leave the loop or the kernel from it

	// The dimensions along which work-items may differ in:
	fork  dims // how they leave it; for a loop, also when
	join  dims // which edge they come by
	reach dims // whether they come, given that they were in parent
	mask  dims // whether they come at all

	sync      bool   // it holds a barrier, or is a loop that the group runs in step
	syncBelow bool   // so is something among it, its guarded children and what follows
	region    int32  // that it starts in
	weight    weight // once it is asked for
}

// isGuarded reports whether only some of its parent's work-items may reach n.
func (n *node) isGuarded() bool { return n.first == n && n.parent != nil && n.parent.body != n }

// target returns the node that an edge from outside leads to: b, or the loop that it heads.
func (k *kernel) target(b ir.Block) *node {
	n := &k.nodes[b]
	if n.parent != nil && n.parent.body == n {
		return n.parent
	}
	return n
}

// source returns the node that stands for from, as seen from the block to.
func (k *kernel) source(from, to ir.Block) *node {
	if l := k.left(from, to); l != nil {
		return k.target(l.Header)
	}
	return &k.nodes[from]
}

func (k *kernel) isBackEdge(from, to ir.Block) bool { return k.cfg.Dominates(to, from) }

func (k *kernel) buildTree() {
	k.nodes = make([]node, len(k.Blocks))
	for _, l := range k.loops.All {
		header := &k.nodes[l.Header]
		header.parent = &node{block: l.Header, loop: l, body: header, sync: k.isGridStride(l)}
	}
	for _, b := range k.loops.Order {
		n := &k.nodes[b]
		n.block, n.first, n.sync = b, n, k.Op(k.Blocks[b].Insts[0]) == ir.OpBarrier
	}
	k.findPostDominators()
	k.root = &k.nodes[ir.Entry]
	for _, b := range k.loops.Order[1:] {
		n := k.target(b)
		n.parent = k.source(k.cfg.Idom(b), b)
		if n.parent.post == n {
			n.parent.next, n.first = n, n.parent.first
		} else {
			n.parent.guarded, n.first = append(n.parent.guarded, n), n
		}
	}
	for _, b := range slices.Backward(k.loops.Order) {
		for n := &k.nodes[b]; n != nil && n.block == b; n = n.parent {
			n.sync = n.sync || n.body != nil && n.body.syncBelow
			n.syncBelow = n.syncBelow || n.sync
			if n.parent != nil && n.parent.body != n {
				n.parent.syncBelow = n.parent.syncBelow || n.syncBelow
			}
		}
	}
	k.numberRegions(k.root)
}

// findPostDominators sets post. It meets each edge after all that follow it.
func (k *kernel) findPostDominators() {
	for _, b := range slices.Backward(k.loops.Order) {
		for _, s := range k.Blocks[b].Succs {
			from, to := k.source(b, s), k.target(s)
			for n := &k.nodes[b]; n != from; n = k.target(k.loops.Of(k.outside(n)).Header) {
				n.post, n.last = nil, true
			}
			switch {
			case from.last:
			case k.isBackEdge(b, s):
				from.post, from.last = nil, true
			case from.post == nil:
				from.post = to
			default:
				from.post = k.meet(from.post, to)
				from.last = from.post == nil
			}
		}
	}
}

// outside returns a block whose innermost loop is the one around n.
func (k *kernel) outside(n *node) ir.Block {
	if n.loop != nil {
		return n.loop.Parent.Header
	}
	return n.block
}

func (k *kernel) meet(a, b *node) *node {
	for a != b && a != nil && b != nil {
		if k.loops.Index(a.block) > k.loops.Index(b.block) {
			a, b = b, a
		}
		a = a.post
	}
	if a != b {
		return nil
	}
	return a
}

// numberRegions follows the order of emitter.sequence.
func (k *kernel) numberRegions(n *node) {
	for ; n != nil; n = n.next {
		if n.sync && n.loop == nil {
			k.regions++
		}
		n.region = k.regions
		if n.loop != nil {
			k.numberInside(n.body, n.sync)
		}
		for _, child := range n.guarded {
			k.numberInside(child, child.syncBelow)
		}
	}
}

func (k *kernel) numberInside(n *node, sync bool) {
	if sync {
		k.regions++
	}
	k.numberRegions(n)
	if sync {
		k.regions++
	}
}

// between returns the dimensions along which the work-items of top may differ
// in whether, or when last, they run n, which top dominates.
func between(top, n *node) (d dims) {
	for n.first != top.first {
		n = n.first
		if d |= n.reach; n.parent.body == n {
			d |= n.parent.fork
		}
		n = n.parent
	}
	return d
}

// isGridStride reports whether l steps through memory by a multiple of the number
// of groups. One tile would touch a cache line here and there; the whole group,
// taking each iteration in step, reads memory in order.
func (k *kernel) isGridStride(l *analysis.Loop) bool {
	if !l.Inner || l.Parent != nil || k.spins {
		return false
	}
	for _, phi := range k.Phis(l.Header) {
		for _, next := range k.Args(phi) {
			if op := k.Op(next); (op == ir.OpAdd || op == ir.OpPtrAdd) && slices.Contains(k.Args(next), phi) &&
				slices.ContainsFunc(k.Args(next), func(step ir.Value) bool { return step != phi && k.isMadeFrom(step, 4, isGridSize) }) {
				return true
			}
		}
	}
	return false
}

func isGridSize(in *ir.Inst) bool {
	return ir.Query(in.Sub) == ir.GlobalSize || ir.Query(in.Sub) == ir.NumGroups
}

// isMadeFrom reports whether v, or the value that it starts a loop with, is computed from such a query.
func (k *kernel) isMadeFrom(v ir.Value, depth int, such func(query *ir.Inst) bool) bool {
	switch in := k.Inst(v); {
	case in.Op == ir.OpQuery:
		return such(in)
	case depth == 0:
		return false
	case in.Op == ir.OpPhi:
		return k.isMadeFrom(k.PhiArg(v, k.cfg.Preds(in.Block)[0]), depth-1, such)
	}
	args := k.Args(v)
	args = args[max(len(args)-2, 0):] // not a select's condition
	return k.Op(v).IsPure() && slices.ContainsFunc(args, func(arg ir.Value) bool { return k.isMadeFrom(arg, depth-1, such) })
}
