package guard

import "github.com/weftcompute/weft/internal/ir"

// A fact is a comparison that a branch has found true.
type fact struct {
	pred  ir.Pred
	x, y  ir.Value
	inUse bool
	rest  factList
}

// A factList is one more than an index into prover.facts, or zero if it is empty.
type factList int32

// Limits on how many facts are drawn from a condition, and tried on a value.
const (
	maxConditionDepth = 6
	maxFacts          = 24
)

func (p *prover) findFacts() {
	p.inBlock = make([]factList, len(p.f.Blocks))
	for _, b := range p.cfg.Order[1:] {
		// A loop's header can rely on the one edge that enters the loop.
		from, entries := ir.NoBlock, 0
		for _, pred := range p.cfg.Preds(b) {
			if !p.cfg.Dominates(b, pred) {
				from, entries = pred, entries+1
			}
		}
		if p.inBlock[b] = p.inBlock[p.cfg.Idom(b)]; entries == 1 {
			p.inBlock[b] = p.onEdge(from, b)
		}
	}
}

// onEdge returns what is known on the way from one block to another.
func (p *prover) onEdge(from, to ir.Block) factList {
	succs := p.f.Blocks[from].Succs
	if len(succs) != 2 || succs[0] == succs[1] {
		return p.inBlock[from]
	}
	return p.learn(p.inBlock[from], p.f.Arg(p.f.Terminator(from), 0), succs[0] == to, maxConditionDepth)
}

func (p *prover) learn(list factList, cond ir.Value, holds bool, depth int) factList {
	switch op, args := p.f.Op(cond), p.f.Args(cond); {
	case depth == 0:
	case op == ir.OpAnd && holds, op == ir.OpOr && !holds:
		return p.learn(p.learn(list, args[0], holds, depth-1), args[1], holds, depth-1)
	case op == ir.OpXor && p.f.Op(args[1]) == ir.OpConst && p.f.Inst(args[1]).Bits() == 1:
		return p.learn(list, args[0], !holds, depth-1)
	case op == ir.OpICmp && p.f.Type(args[0]).IsInt():
		pred := p.f.Inst(cond).Pred()
		if !holds {
			pred = pred.Inverse()
		}
		p.facts = append(p.facts, fact{pred: pred, x: args[0], y: args[1], rest: list})
		return factList(len(p.facts))
	}
	return list
}

// refine narrows s, a span of v, by the known facts about v or v plus a constant.
func (p *prover) refine(v ir.Value, s span) span {
	t := p.f.Type(v)
	for list, n := p.known, 0; list != 0 && n < maxFacts; list, n = p.facts[list-1].rest, n+1 {
		known := p.facts[list-1]
		if y, _ := stripConstant(p.f, known.y); known.y == v || y == v {
			known.pred, known.x, known.y = known.pred.Swapped(), known.y, known.x
		}
		x, c := stripConstant(p.f, known.x)
		if known.x == v {
			x, c = v, 0
		}
		if x != v || known.inUse || max(c, -c) > maxProduct {
			continue
		}
		p.facts[list-1].inUse = true
		limit := p.signed(known.y)
		p.facts[list-1].inUse = false
		if c == 0 {
			s = p.clamp(p.unwrapped(s, t), known.pred, limit)
		} else if moved := p.sum(s, between(c, c), t); s.isTame() && p.within(moved, whole(t)) {
			s = p.sum(p.clamp(moved, known.pred, limit), between(-c, -c), t)
		}
	}
	return s
}

// clamp returns the part of x for which "x pred y" can hold.
func (p *prover) clamp(x span, pred ir.Pred, y span) span {
	if !y.isTame() {
		return x
	}
	switch pred {
	case ir.ULT, ir.ULE:
		if !p.isNatural(y) {
			return x
		}
		x.lo = p.greater(x.lo, constant(0))
	case ir.UGT, ir.UGE:
		if !p.isNatural(x) || !p.isNatural(y) {
			return x
		}
	case ir.NE:
		switch {
		case !y.isSingle():
		case p.guess > 0 || p.guess == 0 && p.require(x.hi, y.lo):
			pred = ir.SLT
		case p.guess < 0 || p.require(y.lo, x.lo):
			pred = ir.SGT
		}
	}
	switch pred {
	case ir.SLT, ir.ULT:
		x.hi = p.lesser(x.hi, y.hi.plus(-1))
	case ir.SLE, ir.ULE:
		x.hi = p.lesser(x.hi, y.hi)
	case ir.SGT, ir.UGT:
		x.lo = p.greater(x.lo, y.lo.plus(1))
	case ir.SGE, ir.UGE:
		x.lo = p.greater(x.lo, y.lo)
	case ir.EQ:
		x = span{p.greater(x.lo, y.lo), p.lesser(x.hi, y.hi)}
	}
	return x
}
