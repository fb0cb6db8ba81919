package opt

import (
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
		e.Reset()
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
func (e *editor) dispatch(entries []analysis.Entry) {
	f := e.f
	header, choice := f.NewBlock(), e.alloca(ir.I32, 0)
	allocas := []ir.Value{choice}
	var cases []caseRange
	for i, entry := range entries {
		// The entry's phis become variables, which are set on the way to the header.
		stubs := [...]ir.Block{e.funnel(entry.Outside, entry.Block), e.funnel(entry.Inside, entry.Block)}
		for _, phi := range f.Phis(entry.Block) {
			slot := e.alloca(f.Type(phi), 0)
			for _, stub := range stubs {
				e.before(stub, func() { e.Store(slot, f.PhiArg(phi, stub), 0) })
			}
			f.Set(phi, ir.Inst{Op: ir.OpLoad, Type: f.Type(phi)}, slot)
			allocas = append(allocas, slot)
		}
		for _, stub := range stubs {
			e.before(stub, func() { e.Store(choice, f.Int(ir.I32, int64(i)), 0) })
			f.Blocks[stub].Succs[0] = header
		}
		cases = append(cases, caseRange{uint64(i), uint64(i), entry.Block})
	}
	e.Block = header
	e.search(e.Load(ir.I32, choice, 0), cases[1:], cases[0].to)
	e.newAllocas(allocas)
}
