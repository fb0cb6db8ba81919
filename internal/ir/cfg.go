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
	search := c.order(f)
	c.findPreds(f)
	c.findDominators(search)
	c.numberTree()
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

// CommonDominator returns the last block that dominates both a and b. It climbs
// from a, so folding many blocks into a takes linear time in all.
func (c *CFG) CommonDominator(a, b Block) Block {
	for !c.Dominates(a, b) {
		a = c.nodes[a].idom
	}
	return a
}

// order visits the last successor first, so that Order lists the first first.
// It returns the blocks as it met them, and leaves each one's index there in enter.
func (c *CFG) order(f *Func) []visit {
	for i := range c.nodes {
		c.nodes[i] = cfgNode{rank: -1, idom: NoBlock, enter: -1}
	}
	type frame struct {
		block Block
		left  int
	}
	c.Order = make([]Block, 0, len(f.Blocks))
	stack := append(make([]frame, 0, 32), frame{Entry, len(f.Blocks[Entry].Succs)})
	search := append(make([]visit, 0, len(f.Blocks)), visit{block: Entry})
	c.nodes[Entry].enter = 0
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			c.Order = append(c.Order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		if s := f.Blocks[top.block].Succs[top.left]; c.nodes[s].enter < 0 {
			i, parent := int32(len(search)), c.nodes[top.block].enter
			c.nodes[s].enter = i
			search = append(search, visit{block: s, parent: parent, semi: i, ancestor: parent, best: i})
			stack = append(stack, frame{s, len(f.Blocks[s].Succs)})
		}
	}
	slices.Reverse(c.Order)
	for i, b := range c.Order {
		c.nodes[b].rank = int32(i)
	}
	return search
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

// A visit is a block as a depth-first search met it. Its other fields index the search.
type visit struct {
	block              Block
	parent, semi, idom int32
	ancestor, best     int32 // a shortcut up the tree, and the least semidominator's owner on the way
	waiting, next      int32 // a list of the visits that this is the semidominator of
}

// findDominators follows Lengauer and Tarjan, "A Fast Algorithm for Finding
// Dominators in a Flowgraph". Iterating takes quadratic time on deep loops.
func (c *CFG) findDominators(s []visit) {
	for w := int32(len(s) - 1); w > 0; w-- {
		for _, p := range c.Preds(s[w].block) {
			s[w].semi = min(s[w].semi, s[leastSemi(s, c.nodes[p].enter, w+1)].semi)
		}
		semi, parent := &s[s[w].semi], s[w].parent
		s[w].next, semi.waiting = semi.waiting, w
		for v := s[parent].waiting; v != 0; v = s[v].next {
			if s[v].idom = leastSemi(s, v, w); s[s[v].idom].semi == parent {
				s[v].idom = parent
			}
		}
		s[parent].waiting = 0
	}
	for w := 1; w < len(s); w++ {
		if s[w].idom != s[w].semi {
			s[w].idom = s[s[w].idom].idom
		}
		c.nodes[s[w].block].idom = s[s[w].idom].block
	}
}

// leastSemi returns the visit with the least semidominator among v and its
// ancestors from first on, and shortens the path to them.
func leastSemi(s []visit, v, first int32) int32 {
	least := s[v].best
	for ; v >= first; v = s[v].ancestor {
		if a := s[v].ancestor; a >= first { // skip every other step
			if s[s[a].best].semi < s[s[v].best].semi {
				s[v].best = s[a].best
			}
			s[v].ancestor = s[a].ancestor
		}
		if s[s[v].best].semi < s[least].semi {
			least = s[v].best
		}
	}
	return least
}

// numberTree numbers the dominator tree so that Dominates takes constant time.
func (c *CFG) numberTree() {
	rest := c.Order[1:]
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
