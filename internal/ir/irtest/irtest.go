// Package irtest makes flow graphs for the tests of analyses.
package irtest

import (
	"math/rand/v2"

	"github.com/weftcompute/weft/internal/ir"
)

// RandomFlow returns a function of n blocks, at least two, that holds only
// terminators. It may be irreducible, and have blocks that nothing reaches.
func RandomFlow(rng *rand.Rand, n int) *ir.Func {
	m := ir.NewModule("random")
	f := m.NewFunc("f", m.Types.Func(ir.Void))
	for range n {
		f.NewBlock()
	}
	for b := range ir.Block(n) {
		build := ir.Builder{F: f, Block: b}
		next, anywhere := min(b+1, ir.Block(n-1)), ir.Block(1+rng.IntN(n-1))
		switch rng.IntN(8) {
		case 0:
			build.Ret()
		case 1:
			build.Br(anywhere)
		case 2, 3:
			build.Br(next)
		default:
			build.CondBr(f.Undef(ir.I1), next, anywhere)
		}
	}
	return f
}

// Reach reports, by block, which a path from start reaches without entering avoid.
func Reach(f *ir.Func, start, avoid ir.Block) []bool {
	reached := make([]bool, len(f.Blocks))
	var visit func(ir.Block)
	visit = func(b ir.Block) {
		if b != avoid && !reached[b] {
			reached[b] = true
			for _, s := range f.Blocks[b].Succs {
				visit(s)
			}
		}
	}
	visit(start)
	return reached
}
