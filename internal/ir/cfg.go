package ir

import "slices"

// A CFG holds the edges and dominators of a function as it was when [NewCFG]
// was called. Blocks that the entry does not reach are left out.
type CFG struct {
	Order []Block // reverse postorder
	nodes []cfgNode
	preds []Block
}

type cfgNode struct {
	rank             int32 // index in Order, or -1
	idom             Block
	firstPred, preds int32
	enter, size      int32 // its range in a preorder walk of the dominator tree
}

// NewCFG analyses f, which has a body.
func NewCFG(f *Func) *CFG {
	c := &CFG{nodes: make([]cfgNode, len(f.Blocks))}
	c.order(f)
	c.findPreds(f)
	c.findDominators()
	return c
}

// Reachable reports whether a path leads from the entry to b.
func (c *CFG) Reachable(b Block) bool { return c.nodes[b].rank >= 0 }

// Rank returns b's index in Order.
func (c *CFG) Rank(b Block) int { return int(c.nodes[b].rank) }

// Preds returns the source of each edge to b, in the order of Order.
func (c *CFG) Preds(b Block) []Block {
	n := &c.nodes[b]
	return c.preds[n.firstPred : n.firstPred+n.preds : n.firstPred+n.preds]
}

// Idom returns b's immediate dominator, or NoBlock for the entry.
func (c *CFG) Idom(b Block) Block { return c.nodes[b].idom }

// Dominates reports whether every path to b passes a. A block dominates itself.
func (c *CFG) Dominates(a, b Block) bool {
	return uint32(c.nodes[b].enter-c.nodes[a].enter) < uint32(c.nodes[a].size)
}

// CommonDominator returns the last block that dominates both a and b.
func (c *CFG) CommonDominator(a, b Block) Block {
	for a != b {
		if c.nodes[a].rank < c.nodes[b].rank {
			a, b = b, a
		}
		a = c.nodes[a].idom
	}
	return a
}

// order visits the last successor first, so that Order lists the first first.
func (c *CFG) order(f *Func) {
	for i := range c.nodes {
		c.nodes[i] = cfgNode{rank: -1, idom: NoBlock, enter: -1}
	}
	type frame struct {
		block Block
		left  int
	}
	c.Order = make([]Block, 0, len(f.Blocks))
	stack := append(make([]frame, 0, 32), frame{Entry, len(f.Blocks[Entry].Succs)})
	c.nodes[Entry].rank = 0
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			c.Order = append(c.Order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		if s := f.Blocks[top.block].Succs[top.left]; c.nodes[s].rank < 0 {
			c.nodes[s].rank = 0
			stack = append(stack, frame{s, len(f.Blocks[s].Succs)})
		}
	}
	slices.Reverse(c.Order)
	for i, b := range c.Order {
		c.nodes[b].rank = int32(i)
	}
}

func (c *CFG) findPreds(f *Func) {
	for _, b := range c.Order {
		for _, s := range f.Blocks[b].Succs {
			c.nodes[s].preds++
		}
	}
	var total int32
	for _, b := range c.Order {
		n := &c.nodes[b]
		n.firstPred, n.preds, total = total, 0, total+n.preds
	}
	c.preds = make([]Block, total)
	for _, b := range c.Order {
		for _, s := range f.Blocks[b].Succs {
			n := &c.nodes[s]
			c.preds[n.firstPred+n.preds] = b
			n.preds++
		}
	}
}

// findDominators follows Cooper, Harvey and Kennedy, "A Simple, Fast Dominance
// Algorithm", then numbers the tree so that Dominates takes constant time.
func (c *CFG) findDominators() {
	rest := c.Order[1:]
	for changed := true; changed; {
		changed = false
		for _, b := range rest {
			idom := NoBlock
			// Latest first: along a chain of predecessors each step is then short.
			for _, p := range slices.Backward(c.Preds(b)) {
				switch {
				case p != Entry && c.nodes[p].idom == NoBlock:
				case idom == NoBlock:
					idom = p
				default:
					idom = c.CommonDominator(idom, p)
				}
			}
			changed = changed || idom != c.nodes[b].idom
			c.nodes[b].idom = idom
		}
	}
	for _, b := range slices.Backward(rest) {
		n := &c.nodes[b]
		n.size++
		n.enter = c.nodes[n.idom].size + 1 // relative to its parent, for now
		c.nodes[n.idom].size += n.size
	}
	c.nodes[Entry].enter = 0
	c.nodes[Entry].size++
	for _, b := range rest {
		c.nodes[b].enter += c.nodes[c.nodes[b].idom].enter
	}
}
