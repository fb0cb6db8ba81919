package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// maxTangles is how deeply cycles with several entries may nest.
const maxTangles = 200

// makeReducible gives each cycle with several entries a single header, which
// sends control on to the entry that a variable names. No code is copied.
func makeReducible(e *editor) {
	f, rounds := e.f, 0
	for ; ; rounds++ {
		tangles := analysis.FindTangles(f, e.flow())
		if len(tangles) == 0 {
			break
		}
		if rounds == maxTangles {
			e.refuse("loops with several entries are nested more than %d deep", maxTangles)
		}
		for _, entries := range tangles {
			e.dispatch(entries)
		}
		e.reshaped()
	}
	if rounds > 0 {
		cfg := e.flow()
		e.demote(func(def, use ir.Block) bool { return !cfg.Dominates(def, use) })
		promote(e)
	}
}

// dispatch routes every edge to one of the entries through one new block.
func (e *editor) dispatch(entries []ir.Block) {
	f := e.f
	e.Reset(f)
	header, choice := f.NewBlock(), e.alloca(ir.I32, 0)
	allocas := []ir.Value{choice}
	for i, entry := range entries {
		// The entry's phis stay behind in a block that comes before the header.
		rest, phis := f.NewBlock(), len(f.Phis(entry))
		for _, v := range f.Blocks[entry].Insts[phis:] {
			f.Append(rest, v)
		}
		e.setSuccs(rest, entry, slices.Clone(f.Blocks[entry].Succs))
		f.Blocks[entry].Insts, e.Block = f.Blocks[entry].Insts[:phis], entry
		e.Store(choice, f.Int(ir.I32, int64(i)), 0)
		e.Br(header)
		entries[i] = rest
	}
	e.Block = header
	cases := make([]caseRange, len(entries)-1)
	for i := range cases {
		cases[i] = caseRange{uint64(i), uint64(i), entries[i]}
	}
	e.search(e.Load(ir.I32, choice, 0), cases, entries[len(cases)])
	e.newAllocas(allocas)
}
