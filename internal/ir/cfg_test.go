package ir_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/ir/irtest"
)

func TestCFGAgainstDefinitions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		f := irtest.RandomFlow(rng, 2+rng.IntN(30))
		cfg := ir.NewCFG(f)
		reached := irtest.Reach(f, ir.Entry, ir.NoBlock)
		for b := range ir.Block(len(f.Blocks)) {
			if cfg.Reachable(b) != reached[b] {
				t.Fatalf("block %d: Reachable is %v in %v", b, !reached[b], f.Blocks)
			}
		}
		for rank, a := range cfg.Order {
			without := irtest.Reach(f, ir.Entry, a)
			var preds []ir.Block
			for _, b := range cfg.Order {
				if cfg.Dominates(a, b) == without[b] {
					t.Fatalf("Dominates(%d, %d) is %v in %v", a, b, without[b], f.Blocks)
				}
				common := b
				for !cfg.Dominates(common, a) {
					common = cfg.Idom(common)
				}
				if got := cfg.CommonDominator(a, b); got != common {
					t.Fatalf("CommonDominator(%d, %d) is %d, want %d in %v", a, b, got, common, f.Blocks)
				}
				for _, s := range f.Blocks[b].Succs {
					if s == a {
						preds = append(preds, b)
					}
				}
			}
			if cfg.Rank(a) != rank || !slices.Equal(cfg.Preds(a), preds) || rank > 0 && cfg.Rank(preds[0]) >= rank {
				t.Fatalf("block %d has rank %d and predecessors %v in %v", a, cfg.Rank(a), cfg.Preds(a), f.Blocks)
			}
		}
	}
}

// BenchmarkCFG times a chain that is entered at both ends and walked both ways,
// on which iterative algorithms for dominators take quadratic time.
func BenchmarkCFG(b *testing.B) {
	for _, n := range []ir.Block{10, 5000, 50000} {
		m := ir.NewModule("m")
		f := m.NewFunc("f", m.Types.Func(ir.Void))
		f.Blocks = append(f.Blocks, ir.BlockData{Succs: []ir.Block{1, n}})
		for i := range n {
			f.Blocks = append(f.Blocks, ir.BlockData{Succs: []ir.Block{min(i+2, n), max(i, 1)}})
		}
		b.Run(strconv.Itoa(int(n)), func(b *testing.B) {
			for b.Loop() {
				ir.NewCFG(f)
			}
		})
	}
}
