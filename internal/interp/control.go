package interp

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// An edge leads to a block, and gives its phis their values.
type edge struct {
	pc       int
	to, from []span
}

func (c *compiler) edge(from, to ir.Block, starts []int) *edge {
	e := &edge{pc: starts[to]}
	for _, phi := range c.f.Phis(to) {
		e.to, e.from = append(e.to, c.spans[phi]), append(e.from, c.spans[c.f.PhiArg(phi, from)])
	}
	return e
}

func (e *edge) take(w *item, r []cell) {
	w.pc = e.pc
	if e.to == nil {
		return
	}
	values := w.gather(r, e.from) // all first, since one phi may feed another
	for _, to := range e.to {
		values = values[copy(to.of(r), values):]
	}
}

func (c *compiler) terminator(v ir.Value, starts []int) action {
	in, args := c.f.Inst(v), c.operands(c.f.Args(v))
	var edges []action
	for _, to := range c.f.Blocks[in.Block].Succs {
		edges = append(edges, c.follow(c.edge(in.Block, to, starts), in.Block, to, starts))
	}
	switch in.Op {
	case ir.OpBr:
		return edges[0]
	case ir.OpCondBr:
		cond := args[0].start
		return func(w *item, r []cell) { edges[1-r[cond].bits](w, r) }
	case ir.OpSwitch:
		return func(w *item, r []cell) {
			selector := args[0].of(r)
			i := slices.IndexFunc(args[1:], func(s span) bool { return slices.Equal(s.of(r), selector) })
			edges[i+1](w, r)
		}
	case ir.OpRet:
		return func(w *item, r []cell) { w.leave(w.gather(r, args)) }
	}
	return func(w *item, _ []cell) {
		w.group.checker.end(w)
		w.stop(ended)
	}
}

func (c *compiler) operands(values []ir.Value) []span {
	spans := make([]span, len(values))
	for i, v := range values {
		spans[i] = c.spans[v]
	}
	return spans
}

func (c *compiler) call(v ir.Value) action {
	g := c.f.Callee(v)
	switch {
	case g == nil:
		c.refuse("calls through pointers")
	case ir.Type(c.f.Inst(v).Aux) != g.Sig:
		c.refuse("calling %s as %s", g.Name, c.types.String(ir.Type(c.f.Inst(v).Aux)))
	}
	callee, args, result := c.function(g), c.operands(c.f.Args(v)[1:]), c.spans[v]
	return func(w *item, r []cell) { w.enter(callee, w.gather(r, args), result) }
}

func barrier(w *item, _ []cell) { w.stop(waiting) }
