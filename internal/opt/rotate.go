package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// maxRotated is the most instructions in a loop's test that rotate copies.
const maxRotated = 24

// rotate turns "while (c) body" into "if (c) do body while (c)". The body is
// then sure to run once the loop is entered, and each trip has one branch.
func rotate(e *editor) {
	f, loops := e.f, e.forest()
	var headers, bodies []ir.Block
	for _, l := range loops.All {
		if body, ok := e.testsFirst(l); ok {
			headers, bodies = append(headers, l.Header), append(bodies, body)
		}
	}
	if headers == nil {
		return
	}
	for i, h := range headers {
		for _, latch := range e.cfg.Preds(h) {
			if e.cfg.Dominates(h, latch) {
				e.passNote(f.Terminator(latch), f.Terminator(h))
			}
		}
		if len(e.cfg.Preds(bodies[i])) > 1 { // an inner loop must keep a header of its own
			e.funnel([]ir.Block{h}, bodies[i])
			e.changed = true
		}
	}
	if e.changed {
		e.reshaped()
	}
	e.addPreheaders()
	cfg := e.flow()
	e.demoteFrom(headers)
	for _, h := range headers {
		e.duplicate(h, cfg.Preds(h)[:1])
	}
	e.reshaped()
	promote(e)
	e.changed = true
}

// testsFirst reports whether l is worth rotating, and returns the block after its test.
func (e *editor) testsFirst(l *analysis.Loop) (body ir.Block, ok bool) {
	succs, exits := e.f.Blocks[l.Header].Succs, 0
	if len(succs) != 2 || !e.exits(l, l.Header) {
		return 0, false
	}
	for _, b := range l.Blocks {
		if e.exits(l, b) {
			if exits++; slices.Contains(e.f.Blocks[b].Succs, l.Header) {
				return 0, false
			}
		}
	}
	if body = succs[0]; !e.loops.Contains(l, body) {
		body = succs[1]
	}
	// A search that may end anywhere gains nothing from a second copy of its load.
	return body, e.canCopy(l.Header, maxRotated, exits == 1)
}

// exits reports whether an edge from b leaves l.
func (e *editor) exits(l *analysis.Loop, b ir.Block) bool {
	return slices.ContainsFunc(e.f.Blocks[b].Succs, func(s ir.Block) bool { return !e.loops.Contains(l, s) })
}
