package opt

import "github.com/weftcompute/weft/internal/ir"

// sweep removes the instructions that no effect depends on, cycles of phis
// among them. Every branch counts as an effect, so an endless loop stays one.
func sweep(e *editor) {
	f := e.f
	live, work := make([]bool, f.NumValues()), e.scratch[:0]
	for v := range e.insts {
		if f.Inst(v).HasEffect() && (f.Op(v) != ir.OpStore || !f.IsUndef(f.Arg(v, 1))) {
			live[v], work = true, append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, a := range f.Args(v) {
			if !live[a] {
				live[a], work = true, append(work, a)
			}
		}
	}
	e.scratch = work
	e.filter(func(v ir.Value) bool { return live[v] })
}
