package opt

import "github.com/weftcompute/weft/internal/ir"

// A condition says that "x pred y" holds when the comparison test has the value holds.
type condition struct {
	test  ir.Value
	holds bool
	pred  ir.Pred
	x, y  ir.Value
}

// conditions returns those that hold on an edge, looking through depth ands and ors.
func (e *editor) conditions(from, to ir.Block, depth int) (all []condition) {
	f, succs := e.f, e.f.Blocks[from].Succs
	if len(succs) != 2 || succs[0] == succs[1] {
		return nil
	}
	holds := succs[0] == to
	var visit func(v ir.Value, depth int)
	visit = func(v ir.Value, depth int) {
		switch in := f.Inst(v); {
		case in.Op == ir.OpICmp:
			c := condition{v, holds, in.Pred(), f.Arg(v, 0), f.Arg(v, 1)}
			if !holds {
				c.pred = c.pred.Inverse()
			}
			all = append(all, c)
		case depth > 0 && (in.Op == ir.OpAnd && holds || in.Op == ir.OpOr && !holds):
			visit(f.Arg(v, 0), depth-1)
			visit(f.Arg(v, 1), depth-1)
		}
	}
	visit(f.Arg(f.Terminator(from), 0), depth)
	return all
}
