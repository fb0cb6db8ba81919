package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// maxJoin is the most blocks that may lead to one. Every stage finds a phi's
// operand by searching, which would take quadratic time after a large switch.
const maxJoin = 64

// narrowJoins turns each wider join into a tree of joins. Edges that leave a
// loop stay as they are, since each exit costs the vectoriser a mask throughout it.
func narrowJoins(e *editor) {
	for f := e.f; len(f.Blocks) > maxJoin && slices.Max(e.countPreds()) > maxJoin; {
		cfg, loops, blocks := e.flow(), e.forest(), len(f.Blocks)
		var via []ir.Block
		for _, b := range cfg.Order {
			if len(cfg.Preds(b)) <= maxJoin {
				continue
			}
			preds := slices.Compact(slices.Clone(cfg.Preds(b)))
			preds = slices.DeleteFunc(preds, func(p ir.Block) bool {
				return !loops.Contains(loops.Of(p), b) || !loops.Contains(loops.Of(cfg.Idom(p)), b) // a break has a block of its own
			})
			if len(preds) <= maxJoin {
				continue
			}
			if via == nil {
				via = make([]ir.Block, blocks)
			}
			// Edges into a loop are kept apart from those round it.
			forward, _ := slices.BinarySearchFunc(preds, cfg.Rank(b), func(p ir.Block, rank int) int { return cfg.Rank(p) - rank })
			first := ir.Block(len(f.Blocks))
			for _, side := range [...][]ir.Block{preds[:forward], preds[forward:]} {
				for group := range slices.Chunk(side, maxJoin/2) {
					e.Block = f.NewBlock()
					e.Br(b)
					for _, p := range group {
						via[p] = e.Block
						replace(f.Blocks[p].Succs, b, e.Block)
					}
				}
			}
			e.splitPhis(b, first, via)
		}
		if via == nil {
			return
		}
		e.reshaped()
	}
}

// splitPhis moves the operands of b's phis to phis of the blocks, from first on, that their edges now go via.
func (e *editor) splitPhis(b, first ir.Block, via []ir.Block) {
	f := e.f
	parts := make([]ir.Value, len(f.Blocks)-int(first))
	for _, phi := range f.Phis(b) {
		args, from := f.Args(phi), f.Incoming(phi)
		f.Set(phi, *f.Inst(phi))
		for i := range parts {
			e.Block = first + ir.Block(i)
			parts[i] = e.Phi(f.Type(phi))
			f.AddIncoming(phi, parts[i], e.Block)
		}
		for i, p := range from {
			if via[p] >= first {
				f.AddIncoming(parts[via[p]-first], args[i], p)
			} else {
				f.AddIncoming(phi, args[i], p)
			}
		}
	}
}
