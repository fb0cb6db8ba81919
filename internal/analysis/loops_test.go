package analysis_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/ir/irtest"
)

// inNaturalLoop reports whether b leads back to header, which dominates it, without passing it.
func inNaturalLoop(f *ir.Func, cfg *ir.CFG, header, b ir.Block) bool {
	reached := irtest.Reach(f, b, header)
	return cfg.Dominates(header, b) && slices.ContainsFunc(cfg.Preds(header), func(latch ir.Block) bool {
		return cfg.Dominates(header, latch) && (b == header || reached[latch])
	})
}

func TestLoopsAgainstDefinitions(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		f := irtest.RandomFlow(rng, 2+rng.IntN(12))
		cfg := ir.NewCFG(f)
		loops := analysis.FindLoops(f, cfg)
		check := func(ok bool, what string, b ir.Block) {
			if !ok {
				t.Fatalf("block %d: wrong %s in %v", b, what, f.Blocks)
			}
		}
		for _, b := range cfg.Order {
			depth := 0
			for _, header := range cfg.Order {
				if inNaturalLoop(f, cfg, header, b) {
					depth++
				}
			}
			check(loops.Depth(b) == depth, "depth", b)
			check(loops.Order[loops.Index(b)] == b, "index", b)
			for _, p := range cfg.Preds(b) {
				closesCycle := irtest.Reach(f, b, ir.NoBlock)[p]
				check(loops.Index(p) < loops.Index(b) || closesCycle, "order", b)
			}
		}
		for i, l := range loops.All {
			check(l.Blocks[0] == l.Header && loops.Of(l.Header) == l, "header", l.Header)
			check(l.Parent == nil || slices.Contains(loops.All[:i], l.Parent) && loops.Contains(l.Parent, l.Header), "parent", l.Header)
			check(l.Inner != slices.ContainsFunc(loops.All, func(k *analysis.Loop) bool { return k.Parent == l }), "Inner", l.Header)
			for _, b := range cfg.Order {
				want := inNaturalLoop(f, cfg, l.Header, b)
				check(loops.Contains(l, b) == want && slices.Contains(l.Blocks, b) == want, "membership", b)
			}
		}
	}
}
