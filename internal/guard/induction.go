package guard

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// The span of a loop's phi is guessed, then proved by induction: if the phi lies
// in the span, so does what comes back round the loop.
type induction struct {
	assumed []assumption
	guess   int // which way the phi that is being guessed at moves, if one is
	solved  map[ir.Value]solution
}

type assumption struct {
	phi  ir.Value
	span span
}

type solution struct {
	span       span
	conditions []condition
}

func (p *prover) phi(v ir.Value) span {
	if i := slices.IndexFunc(p.assumed, func(a assumption) bool { return a.phi == v }); i >= 0 {
		return p.assumed[i].span
	}
	if s, ok := p.solved[v]; ok {
		// Each loop of a chain repeats those of the loops before it, so they count as steps.
		if p.steps -= len(s.conditions); p.steps < 0 {
			return whole(p.f.Type(v))
		}
		p.pending = append(p.pending, s.conditions...)
		return s.span
	}
	b := p.f.Inst(v).Block
	if l := p.loops.Of(b); l == nil || l.Header != b {
		return p.incoming(v, false)
	}
	first, guess := len(p.pending), p.guess
	p.guess = 0
	s := p.solve(v)
	if p.guess = guess; len(p.assumed) == 0 {
		if p.solved == nil {
			p.solved = map[ir.Value]solution{}
		}
		p.solved[v] = solution{s, slices.Clone(p.pending[first:])}
	}
	return s
}

// incoming returns the span of the operands of phi that come back round a loop, or of the others.
func (p *prover) incoming(phi ir.Value, back bool) (s span) {
	b, known, found := p.f.Inst(phi).Block, p.known, false
	for i, from := range p.f.Incoming(phi) {
		if p.steps < 0 {
			s = whole(p.f.Type(phi))
			break
		}
		if !p.cfg.Reachable(from) || p.cfg.Dominates(b, from) != back {
			continue
		}
		p.steps--
		p.known = p.onEdge(from, b)
		if next := p.signed(p.f.Arg(phi, i)); found {
			s = p.union(s, next)
		} else {
			s, found = next, true
		}
	}
	p.known = known
	return s
}

// next returns the span of phi's next value, if the phi lies in s.
func (p *prover) next(phi ir.Value, s span) span {
	p.assumed = append(p.assumed, assumption{phi, s})
	s = p.incoming(phi, true)
	p.assumed = p.assumed[:len(p.assumed)-1]
	return s
}

func (p *prover) solve(phi ir.Value) span {
	t := p.f.Type(phi)
	start := p.incoming(phi, false)
	if !start.isTame() {
		return whole(t)
	}
	// Let the phi run far in the direction of its first step, and see what stops it.
	const far = 1 << 30
	step := p.step(phi)
	second, open := p.next(phi, start), start
	falls := p.at(second.lo) < p.at(start.lo)
	if c, ok := p.f.ConstInt(step); ok {
		falls = c < 0
	}
	if falls {
		open.lo, p.guess = constant(-far), -1
	} else {
		open.hi, p.guess = constant(far), 1
	}
	stopped := p.next(phi, open)
	p.guess = 0
	for _, reach := range []span{stopped, second} {
		if !reach.isTame() || p.at(reach.lo) <= -far/2 || p.at(reach.hi) >= far {
			continue
		}
		guess := span{p.lesser(reach.lo, start.lo), p.greater(start.hi, reach.hi)}
		if p.within(start, guess) && p.within(p.next(phi, guess), guess) {
			return p.onStep(guess, start, step)
		}
	}
	if trips, ok := p.trips(phi); ok && step != ir.None {
		known := p.known
		p.known, p.assumed = 0, append(p.assumed, assumption{phi, whole(t)})
		moved := p.product(trips, p.span(step), t)
		p.known, p.assumed = known, p.assumed[:len(p.assumed)-1]
		return p.sum(start, moved, t)
	}
	return whole(t)
}

// step returns what the loop adds to phi each time round, or None.
func (p *prover) step(phi ir.Value) (step ir.Value) {
	for i, from := range p.f.Incoming(phi) {
		next := p.f.Arg(phi, i)
		switch {
		case !p.cfg.Dominates(p.f.Inst(phi).Block, from):
		case step != ir.None || p.f.Op(next) != ir.OpAdd:
			return ir.None
		case p.f.Arg(next, 0) == phi:
			step = p.f.Arg(next, 1)
		case p.f.Arg(next, 1) == phi:
			step = p.f.Arg(next, 0)
		default:
			return ir.None
		}
	}
	return step
}

// onStep lowers the end of a counter's span to a value that the counter takes.
func (p *prover) onStep(s, start span, step ir.Value) span {
	n, ok := p.f.ConstInt(step)
	if !ok || n <= 1 || n > ir.MaxIndexStep || !start.isSingle() || !p.require(s.hi, constant(1<<31-1-n)) {
		return s
	}
	length := p.add(s.hi, p.scale(start.lo, -1))
	return span{s.lo, p.add(start.lo, p.scale(p.shrink(ir.OpSDiv, length, n), n))}
}

// trips returns the span of the number of iterations before the current one,
// from another counter of phi's loop.
func (p *prover) trips(phi ir.Value) (span, bool) {
	t := p.f.Type(phi)
	p.assumed = append(p.assumed, assumption{phi, whole(t)})
	defer func() { p.assumed = p.assumed[:len(p.assumed)-1] }()
	for _, other := range p.f.Phis(p.f.Inst(phi).Block) {
		n, ok := p.f.ConstInt(p.step(other))
		if p.steps--; !ok || n == 0 || max(n, -n) > ir.MaxIndexStep || p.steps < 0 ||
			slices.ContainsFunc(p.assumed, func(a assumption) bool { return a.phi == other }) {
			continue
		}
		// It cannot have wrapped round if it keeps a step away from the ends.
		if s := p.phi(other); p.within(s, between(-1<<30, 1<<30)) {
			length := p.add(s.hi, p.scale(s.lo, -1))
			return span{constant(0), p.shrink(ir.OpSDiv, length, max(n, -n))}, true
		}
	}
	return span{}, false
}
