package opt

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A caseRange sends the selectors from lo to hi, read as unsigned, to a block.
type caseRange struct {
	lo, hi uint64
	to     ir.Block
}

// lowerSwitches turns each OpSwitch into a binary search that ends in short chains of tests.
func lowerSwitches(e *editor) {
	f := e.f
	for b := range ir.Block(len(f.Blocks)) {
		br := f.Terminator(b)
		if f.Op(br) != ir.OpSwitch {
			continue
		}
		if !e.changed {
			e.Reset()
			e.changed = true
		}
		selector, succs := f.Arg(br, 0), slices.Clone(f.Blocks[b].Succs)
		if e.Pos = f.Inst(br).Pos; f.Type(selector).Bits() > 64 {
			e.refuseType(f.Type(selector))
		}
		cases := caseRanges(f, br, succs)
		first := ir.Block(len(f.Blocks))
		insts := f.Blocks[b].Insts
		f.Blocks[b].Insts, e.Block = insts[:len(insts)-1], b
		e.Br(first)
		e.Block = f.NewBlock()
		e.search(selector, cases, succs[0])
		for from := first; int(from) < len(f.Blocks); from++ {
			for _, s := range f.Blocks[from].Succs {
				e.copyEdge(from, b, s)
			}
		}
		for _, s := range succs {
			e.dropEdge(b, s)
		}
		e.reshaped()
	}
}

// caseRanges returns the cases of a switch in order, with neighbours joined.
func caseRanges(f *ir.Func, br ir.Value, succs []ir.Block) []caseRange {
	var cases []caseRange
	for i, c := range f.Args(br) {
		if bits, _ := f.ConstBits(c); succs[i] != succs[0] {
			cases = append(cases, caseRange{bits, bits, succs[i]})
		}
	}
	slices.SortFunc(cases, func(a, b caseRange) int { return cmp.Compare(a.lo, b.lo) })
	joined := cases[:0]
	for _, c := range cases {
		if n := len(joined) - 1; n >= 0 && joined[n].to == c.to && joined[n].hi+1 == c.lo {
			joined[n].hi = c.hi
		} else {
			joined = append(joined, c)
		}
	}
	return joined
}

func (e *editor) search(x ir.Value, cases []caseRange, otherwise ir.Block) {
	f, t := e.f, e.f.Type(x)
	if len(cases) > 4 {
		below, above, middle := f.NewBlock(), f.NewBlock(), len(cases)/2
		e.CondBr(e.Cmp(ir.ULT, x, f.Const(t, cases[middle].lo)), below, above)
		e.Block = below
		e.search(x, cases[:middle], otherwise)
		e.Block = above
		e.search(x, cases[middle:], otherwise)
		return
	}
	for _, c := range cases {
		next, lo := f.NewBlock(), f.Const(t, c.lo)
		if c.lo == c.hi {
			e.CondBr(e.Cmp(ir.EQ, x, lo), c.to, next)
		} else {
			e.CondBr(e.Cmp(ir.ULE, e.Binary(ir.OpSub, x, lo), f.Const(t, c.hi-c.lo)), c.to, next)
		}
		e.Block = next
	}
	e.Br(otherwise)
}
