package opt

import "github.com/weftcompute/weft/internal/ir"

// A phiSplitter serves a rewrite that stands other phis, of other types, in the
// place of one. It gives them their operands: at once where the walk has been,
// and otherwise when the walk reaches the end of the block that they come from.
type phiSplitter struct {
	waiting [][]splitPhi // by the block that operands are to come from
}

type splitPhi struct {
	operand ir.Value // of the old phi
	phis    []ir.Value
}

// A partsFunc returns the operands that phis get in place of the old one.
type partsFunc func(operand ir.Value, phis []ir.Value) []ir.Value

// add says that phis stand for old.
func (s *phiSplitter) add(e *editor, old ir.Value, phis []ir.Value, parts partsFunc) {
	f, here := e.f, e.Block
	phis = append([]ir.Value(nil), phis...)
	for i, from := range f.Incoming(old) {
		x := splitPhi{f.Arg(old, i), phis}
		switch e.state[from] {
		case dead:
		case visited:
			dominates := e.Dominates
			e.Dominates = e.cfg.Dominates
			e.before(from, func() { x.fill(e, parts) })
			e.Block, e.Dominates = here, dominates
		default:
			if s.waiting == nil {
				s.waiting = make([][]splitPhi, len(f.Blocks))
			}
			s.waiting[from] = append(s.waiting[from], x)
		}
	}
}

// feed is to be called at each terminator.
func (s *phiSplitter) feed(e *editor, parts partsFunc) {
	if s.waiting != nil {
		for _, x := range s.waiting[e.Block] {
			x.fill(e, parts)
		}
	}
}

func (x splitPhi) fill(e *editor, parts partsFunc) {
	for i, part := range parts(e.resolve(x.operand), x.phis) {
		e.f.AddIncoming(x.phis[i], part, e.Block)
	}
}
