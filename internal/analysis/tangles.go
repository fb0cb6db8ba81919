package analysis

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// IsReducible reports whether every cycle is a natural loop.
func IsReducible(cfg *ir.CFG) bool {
	for _, b := range cfg.Order {
		for _, p := range cfg.Preds(b) {
			if cfg.Rank(p) >= cfg.Rank(b) && !cfg.Dominates(b, p) {
				return false
			}
		}
	}
	return true
}

// An Entry is a way into a cycle: a block, and its predecessors outside and inside the cycle.
type Entry struct {
	Block           ir.Block
	Outside, Inside []ir.Block
}

// FindTangles returns the entries of each outermost cycle that has several.
//
// It finds strongly connected components as Kosaraju does, by walking edges
// backwards from each block in reverse postorder. A component with one entry
// is a loop: its header is set aside and the rest is searched in the same way.
func FindTangles(f *ir.Func, cfg *ir.CFG) (tangles [][]Entry) {
	if IsReducible(cfg) {
		return nil
	}
	region := make([]int, len(f.Blocks)) // a number for the component that a block was last put in
	regions := 0
	for work := [][]ir.Block{cfg.Order}; len(work) > 0; {
		blocks := work[len(work)-1]
		work = work[:len(work)-1]
		outer := region[blocks[0]]
		for _, root := range blocks {
			if region[root] != outer {
				continue
			}
			regions++
			region[root] = regions
			members := []ir.Block{root}
			var entries []Entry
			for i := 0; i < len(members); i++ {
				entry := Entry{Block: members[i]}
				for _, p := range cfg.Preds(entry.Block) {
					if region[p] == outer {
						region[p], members = regions, append(members, p)
					}
					if region[p] == regions {
						entry.Inside = append(entry.Inside, p)
					} else {
						entry.Outside = append(entry.Outside, p)
					}
				}
				if entry.Outside != nil {
					entries = append(entries, entry)
				}
			}
			if len(entries) > 1 {
				tangles = append(tangles, entries)
			} else if body := members[1:]; len(body) > 1 {
				region[root] = -1
				slices.SortFunc(body, func(a, b ir.Block) int { return cfg.Rank(a) - cfg.Rank(b) })
				work = append(work, body)
			}
		}
	}
	return tangles
}
