package coarsen

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// The items of a thread are numbered with the first dimension in the lowest bits.
// A variance is the bits of that number that something depends on: item k uses copy k&variance.
type variance int

// copies yields the numbers of the copies.
func (v variance) copies(yield func(int) bool) {
	for k := range int(v) + 1 {
		if k&^int(v) == 0 && !yield(k) {
			return
		}
	}
}

// A node is a block in the dominator tree of the flow graph in which each loop
// counts as one block to those outside it. The lists of blocks are those whose
// branches decide something for an item that has come to the parent.
type node struct {
	parent   ir.Block
	children []ir.Block // each after those that lead to it
	certain  bool       // every item that comes to the parent comes here

	entry  []ir.Block // whether it comes here
	choice []ir.Block // by which edge
	again  []ir.Block // for a loop's header, whether it goes round again

	active variance // of which items come here
	timing variance // of the branches in again
}

// A plan says how a kernel's values and paths differ among the items of a thread.
type plan struct {
	src   *ir.Func
	cfg   *ir.CFG
	loops *analysis.Loops
	nodes []node

	// By value.
	varies []variance
	leaves []*analysis.Loop // the outermost loop that it is made in and used after
}

func newPlan(f *ir.Func, l Layout) *plan {
	cfg := ir.NewCFG(f)
	p := &plan{
		src: f, cfg: cfg, loops: analysis.FindLoops(f, cfg), nodes: make([]node, len(f.Blocks)),
		varies: make([]variance, f.NumValues()), leaves: make([]*analysis.Loop, f.NumValues()),
	}
	p.buildTree()
	p.findLeavers()
	for p.spread(l) {
	}
	return p
}

// headed returns the loop whose header is b, or nil.
func (p *plan) headed(b ir.Block) *analysis.Loop {
	if l := p.loops.Of(b); l != nil && l.Header == b {
		return l
	}
	return nil
}

// around returns the loop in which b, or the loop that it heads, is one node.
func (p *plan) around(b ir.Block) *analysis.Loop {
	if l := p.headed(b); l != nil {
		return l.Parent
	}
	return p.loops.Of(b)
}

// left returns the outermost loop that holds from and not to, or nil.
func (p *plan) left(from, to ir.Block) (outer *analysis.Loop) {
	for l := p.loops.Of(from); !p.loops.Contains(l, to); l = l.Parent {
		outer = l
	}
	return outer
}

// edgesTo returns the sources of the edges that come to b from before it, and of those that come back.
func (p *plan) edgesTo(b ir.Block) (forward, back []ir.Block) {
	preds := p.cfg.Preds(b)
	n := slices.IndexFunc(preds, func(from ir.Block) bool { return p.cfg.Dominates(b, from) })
	if n < 0 {
		return preds, nil
	}
	return preds[:n], preds[n:]
}

func (p *plan) buildTree() {
	for _, b := range p.loops.Order[1:] {
		n := &p.nodes[b]
		if n.parent = p.cfg.Idom(b); p.left(n.parent, b) != nil {
			n.parent = p.left(n.parent, b).Header
		}
		p.nodes[n.parent].children = append(p.nodes[n.parent].children, b)
		n.certain = p.isCertain(b)
	}
	for _, b := range p.loops.Order[1:] {
		n := &p.nodes[b]
		forward, back := p.edgesTo(b)
		if !n.certain {
			n.entry = p.deciders(forward, n.parent, b)
		}
		n.again = p.deciders(back, b, b)
		// The items that are still in a plain loop have all come by the same edge.
		plain := len(forward) == 1 && len(back) == 1 && p.left(forward[0], b) == nil && p.left(back[0], b) == nil
		if !plain && len(p.src.Phis(b)) > 0 {
			n.choice = p.deciders(p.cfg.Preds(b), n.parent, b)
		}
	}
}

// isCertain looks for a way from b's parent that ends the kernel, or a trip of the loop round b, without b.
func (p *plan) isCertain(b ir.Block) bool {
	loop, seen := p.around(b), make([]bool, len(p.nodes))
	var escapes func(ir.Block) bool
	escapes = func(from ir.Block) bool {
		seen[from] = true
		succs := p.src.Blocks[from].Succs
		return len(succs) == 0 || slices.ContainsFunc(succs, func(s ir.Block) bool {
			return s != b && (loop != nil && s == loop.Header || !p.loops.Contains(loop, s) || !seen[s] && escapes(s))
		})
	}
	return !escapes(p.nodes[b].parent)
}

// deciders returns the blocks whose branches decide whether an item at top takes the edges from sources to b.
func (p *plan) deciders(sources []ir.Block, top, b ir.Block) (found []ir.Block) {
	if len(sources) == 0 {
		return nil
	}
	seen := make([]bool, len(p.nodes))
	var reach func(ir.Block)
	leave := func(sources []ir.Block) {
		for _, from := range sources {
			if len(p.src.Blocks[from].Succs) > 1 && !slices.Contains(found, from) {
				found = append(found, from)
			}
			reach(from)
		}
	}
	var enter func(ir.Block)
	enter = func(at ir.Block) {
		switch n := &p.nodes[at]; {
		case at == top:
		case !n.certain:
			forward, _ := p.edgesTo(at)
			leave(forward)
		case p.left(n.parent, at) != nil: // how that loop ran no longer matters
			enter(n.parent)
		default:
			reach(n.parent)
		}
	}
	reach = func(at ir.Block) {
		if seen[at] {
			return
		}
		seen[at] = true
		if _, back := p.edgesTo(at); at != top || p.left(top, b) != nil {
			leave(back)
		}
		enter(at)
	}
	leave(sources)
	return found
}

// placeOf returns the block in which v uses its operand i.
func (p *plan) placeOf(v ir.Value, i int) ir.Block {
	if p.src.Op(v) == ir.OpPhi {
		return p.src.Incoming(v)[i]
	}
	return p.src.Inst(v).Block
}

func (p *plan) findLeavers() {
	f := p.src
	for _, b := range p.loops.Order {
		for _, v := range f.Blocks[b].Insts {
			for i, a := range f.Args(v) {
				if l := p.left(f.Inst(a).Block, p.placeOf(v, i)); l != nil && (p.leaves[a] == nil || l.Depth < p.leaves[a].Depth) {
					p.leaves[a] = l
				}
			}
		}
	}
}

// decided returns the variance of the branches of some blocks.
func (p *plan) decided(blocks []ir.Block) (v variance) {
	for _, b := range blocks {
		v |= p.seen(p.src.Arg(p.src.Terminator(b), 0), b)
	}
	return v
}

// seen returns the variance of v in block b.
func (p *plan) seen(v ir.Value, b ir.Block) variance {
	if p.left(p.src.Inst(v).Block, b) != nil {
		return p.varies[v] | p.timing(v)
	}
	return p.varies[v]
}

// timing returns the variance of when items leave the loops that v is used after.
func (p *plan) timing(v ir.Value) (when variance) {
	for l := p.loops.Of(p.src.Inst(v).Block); l != p.leaves[v].Parent; l = l.Parent {
		when |= p.nodes[l.Header].timing
	}
	return when
}

// spread passes variance on once, and reports whether any grew.
func (p *plan) spread(l Layout) (grew bool) {
	f := p.src
	grow := func(v *variance, by variance) {
		grew = grew || by&^*v != 0
		*v |= by
	}
	for _, b := range p.loops.Order {
		n := &p.nodes[b]
		grow(&n.timing, p.decided(n.again))
		grow(&n.active, p.decided(n.entry)|p.nodes[n.parent].active)
		if p.left(n.parent, b) == nil {
			grow(&n.active, p.nodes[n.parent].timing)
		}
		for _, v := range f.Blocks[b].Insts {
			switch in := f.Inst(v); {
			case in.Op == ir.OpQuery && ir.Query(in.Sub) == ir.LocalID:
				grow(&p.varies[v], variance((l.Items[in.Aux]-1)*l.step(int(in.Aux))))
			case in.Op == ir.OpAlloca, in.Op == ir.OpAtomicRMW, in.Op == ir.OpCAS:
				grow(&p.varies[v], variance(l.Count()-1))
			case in.Op == ir.OpPhi:
				grow(&p.varies[v], p.decided(n.choice))
			}
			for i, a := range f.Args(v) {
				grow(&p.varies[v], p.seen(a, p.placeOf(v, i)))
			}
		}
	}
	return grew
}

// step returns what the next item along a dimension adds to an item's number.
func (l Layout) step(dim int) int { return [3]int{1, l.Items[0], l.Items[0] * l.Items[1]}[dim] }
