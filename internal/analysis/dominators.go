package analysis

import (
	"iter"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// DominatorOrder lists the reachable blocks so that those which a block
// dominates come straight after it. In reducible flow each block also comes
// after its predecessors, but for edges that close a loop.
func DominatorOrder(f *ir.Func, cfg *ir.CFG) []ir.Block {
	size := make([]int32, len(f.Blocks)) // of a subtree; once it is placed, where its next child goes
	for _, b := range slices.Backward(cfg.Order[1:]) {
		size[b]++
		size[cfg.Idom(b)] += size[b]
	}
	order := make([]ir.Block, len(cfg.Order))
	size[ir.Entry] = 1
	for _, b := range cfg.Order[1:] {
		next := &size[cfg.Idom(b)]
		order[*next] = b
		*next, size[b] = *next+size[b], *next+1
	}
	return order
}

// Frontiers holds each block's dominance frontier: the joins that it leads to
// and does not strictly dominate.
type Frontiers struct {
	last  []int32 // by block, in links
	links []frontierLink
}

type frontierLink struct {
	join ir.Block
	prev int32
}

// FindFrontiers finds the dominance frontiers of f.
func FindFrontiers(f *ir.Func, cfg *ir.CFG) *Frontiers {
	fs := &Frontiers{last: make([]int32, len(f.Blocks)), links: make([]frontierLink, 1, 2*len(f.Blocks))}
	for _, join := range cfg.Order {
		for _, b := range cfg.Preds(join) {
			for ; b != cfg.Idom(join) && fs.links[fs.last[b]].join != join; b = cfg.Idom(b) {
				fs.links = append(fs.links, frontierLink{join, fs.last[b]})
				fs.last[b] = int32(len(fs.links) - 1)
			}
		}
	}
	return fs
}

// Of yields the frontier of b.
func (fs *Frontiers) Of(b ir.Block) iter.Seq[ir.Block] {
	return func(yield func(ir.Block) bool) {
		for i := fs.last[b]; i != 0 && yield(fs.links[i].join); {
			i = fs.links[i].prev
		}
	}
}
