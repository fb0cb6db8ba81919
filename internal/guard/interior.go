package guard

import "github.com/weftcompute/weft/internal/ir"

// Interior returns a copy of f without the comparisons and clamps of work-items'
// positions that have one outcome in the whole of the sample's group, and a test
// for the groups that the copy is right for. It returns nil if there are none.
// The test is nil if that is all groups.
func Interior(f *ir.Func, sample Sample) (*ir.Func, *Test) {
	p := newProver(f, sample, true)
	var inside *ir.Func
	position := make([]bool, f.NumValues()) // it is computed from a local id
	for _, b := range p.cfg.Order {
		for _, v := range f.Blocks[b].Insts {
			in := f.Inst(v)
			position[v] = in.Op == ir.OpQuery && ir.Query(in.Sub) == ir.LocalID
			for _, arg := range f.Args(v) {
				position[v] = position[v] || position[arg] && (in.Op.IsPure() || in.Op == ir.OpPhi)
			}
			var same ir.Value
			if !position[v] || !p.prove(func() bool { same = p.settle(v); return same != ir.None }) && !p.prove(func() bool { return p.wrapsOnce(v) }) {
				continue
			}
			if inside == nil {
				inside = f.Clone()
			}
			if same == ir.None {
				inside.Set(v, ir.Inst{Op: ir.OpSub, Type: f.Type(v)}, f.Args(v)...)
				continue
			}
			if f.IsConst(same) {
				same = inside.Const(f.Type(same), f.Inst(same).Bits())
			}
			inside.Set(v, ir.Inst{Op: ir.OpOr, Type: f.Type(v)}, same, same) // which folds away
		}
	}
	if inside == nil {
		return nil, nil
	}
	return inside, p.finish()
}

// settle returns the operand or constant that v always equals, or None.
func (p *prover) settle(v ir.Value) ir.Value {
	in := *p.f.Inst(v)
	switch in.Op {
	case ir.OpICmp, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpURem, ir.OpSRem:
	default:
		return ir.None
	}
	a, b := p.f.Arg(v, 0), p.f.Arg(v, 1)
	if !p.f.Type(a).IsInt() {
		return ir.None
	}
	p.ask(in.Block)
	x, y := p.signed(a), p.signed(b)
	signed := in.Op == ir.OpSMin || in.Op == ir.OpSMax || in.Op == ir.OpICmp && (in.Pred().IsSigned() || in.Pred() <= ir.NE)
	if !x.isTame() || !y.isTame() || !signed && (!p.isNatural(x) || !p.isNatural(y)) {
		return ir.None
	}
	switch in.Op {
	case ir.OpSMin, ir.OpUMin:
		return p.choose(x, y, 0, a, 0, b)
	case ir.OpSMax, ir.OpUMax:
		return p.choose(x, y, 0, b, 0, a)
	case ir.OpURem, ir.OpSRem:
		if p.require(x.hi.plus(1), y.lo) {
			return a
		}
		return ir.None
	}
	yes, no := p.f.Bool(true), p.f.Bool(false)
	switch in.Pred() {
	case ir.EQ:
		return p.choose(x, y, 1, no, 1, no)
	case ir.NE:
		return p.choose(x, y, 1, yes, 1, yes)
	case ir.SLT, ir.ULT:
		return p.choose(x, y, 1, yes, 0, no)
	case ir.SLE, ir.ULE:
		return p.choose(x, y, 0, yes, 1, no)
	case ir.SGT, ir.UGT:
		return p.choose(x, y, 0, no, 1, yes)
	}
	return p.choose(x, y, 1, no, 0, yes)
}

// wrapsOnce reports whether v is a remainder whose quotient is always one, as in (x+1+width) % width.
func (p *prover) wrapsOnce(v ir.Value) bool {
	if op := p.f.Op(v); op != ir.OpURem && op != ir.OpSRem {
		return false
	}
	p.ask(p.f.Inst(v).Block)
	x, y := p.signed(p.f.Arg(v, 0)), p.signed(p.f.Arg(v, 1))
	return x.isTame() && y.isTame() && p.isNatural(y) && p.require(y.hi, x.lo) && p.require(x.hi.plus(1), p.scale(y.lo, 2))
}

// choose returns below if all of x is at least under below y, above if it is at
// least over above y, and otherwise None.
func (p *prover) choose(x, y span, under int64, below ir.Value, over int64, above ir.Value) ir.Value {
	switch {
	case p.require(x.hi.plus(under), y.lo):
		return below
	case p.require(y.hi.plus(over), x.lo):
		return above
	}
	return ir.None
}
