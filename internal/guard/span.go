package guard

import (
	"math"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A span is the integers from lo to hi. A value of the kernel has a span if it
// equals one of those, modulo its width, whenever it is computed.
type span struct{ lo, hi bound }

func between(lo, hi int64) span { return span{constant(lo), constant(hi)} }

func only(b bound) span { return span{b, b} }

func (s span) isSingle() bool { return s.lo.equals(s.hi) }

// isTame reports whether arithmetic on s is safe.
func (s span) isTame() bool {
	return s.lo.magnitude() <= maxMagnitude && s.hi.magnitude() <= maxMagnitude
}

// whole returns the span of all signed integers of type t.
func whole(t ir.Type) span {
	top := int64(math.MaxInt64) >> (64 - t.Bits())
	return between(-top-1, top)
}

// A prover finds spans for the integers of a flat, specialised kernel.
type prover struct {
	tester
	f     *ir.Func
	cfg   *ir.CFG
	loops *analysis.Loops

	perGroup bool       // the test is for one group, so its ids are known
	fixed    []bool     // by value: the test can compute it
	copies   []ir.Value // by value: the same in the test

	facts   []fact
	inBlock []factList
	known   factList // where the value in question is used
	steps   int      // left for this question

	induction
}

// maxSteps bounds the work for one span, so that the whole is linear in the kernel.
const maxSteps = 1000

func newProver(f *ir.Func, sample Sample, perGroup bool) *prover {
	p := &prover{tester: newTester(f, sample), f: f, cfg: ir.NewCFG(f), perGroup: perGroup}
	p.loops = analysis.FindLoops(f, p.cfg)
	p.fixed, p.copies = make([]bool, f.NumValues()), make([]ir.Value, f.NumValues())
	for i, param := range f.Params {
		p.fixed[param.Value], p.copies[param.Value] = f.Type(param.Value).IsInt(), p.F.Params[i].Value
	}
	for _, b := range p.cfg.Order {
		for _, v := range f.Blocks[b].Insts {
			p.fixed[v] = p.isFixed(v)
		}
	}
	p.findFacts()
	return p
}

// isFixed reports whether v has one value, which the sample tells exactly.
func (p *prover) isFixed(v ir.Value) bool {
	switch in := p.f.Inst(v); {
	case !in.Type.IsInt():
		return false
	case in.Op == ir.OpQuery:
		return ir.Query(in.Sub) != ir.LocalID && (ir.Query(in.Sub) != ir.GroupID || p.perGroup)
	case in.Op == ir.OpLoad:
		_, _, ok := byValueField(p.f, v)
		return ok
	case !in.Op.IsPure() || in.Op.InSubGroups() || p.mayDifferByDevice(v):
		return false
	}
	for _, arg := range p.f.Args(v) {
		if !p.fixed[arg] && (p.f.Op(arg) != ir.OpConst || !p.f.Type(arg).IsInt()) {
			return false
		}
	}
	return true
}

// mayDifferByDevice reports whether v may be one of the operations that give just
// some value, which the test and the kernel need not agree on.
func (p *prover) mayDifferByDevice(v ir.Value) bool {
	switch op := p.f.Op(v); op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return !p.isShiftCount(p.f.Arg(v, 1))
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		n, ok := p.f.ConstInt(p.f.Arg(v, 1))
		return !ok || n <= 0
	}
	return false
}

func (p *prover) isShiftCount(v ir.Value) bool {
	if p.f.Op(v) == ir.OpAnd {
		v = p.f.Arg(v, 1)
	}
	n, ok := p.f.ConstBits(v)
	return ok && n < uint64(p.f.Type(v).Bits())
}

// copy returns the test's version of a fixed value.
func (p *prover) copy(v ir.Value) ir.Value {
	in := *p.f.Inst(v)
	if in.Op == ir.OpConst {
		return p.F.Const(in.Type, in.Bits())
	}
	if p.copies[v] == ir.None {
		var args [3]ir.Value
		for i, arg := range p.f.Args(v) {
			args[i] = p.copy(arg)
		}
		in.Flags = 0
		p.copies[v] = p.Emit(in, args[:in.Op.Arity()]...)
	}
	return p.copies[v]
}

// leaf returns the span of a signed integer of the test.
func (p *prover) leaf(v ir.Value) span {
	t := p.F.Type(v)
	bits := t.Bits() - 1
	if op := p.F.Op(v); op == ir.OpZExt || op == ir.OpSExt {
		bits = p.F.Type(p.F.Arg(v, 0)).Bits()
	}
	if b, ok := p.confine(p.of(p.Resize(v, ir.I64, true), math.Ldexp(1, bits)), maxProduct); ok {
		return only(b)
	}
	return whole(t)
}

// ask readies p for a question about values as block b sees them.
func (p *prover) ask(b ir.Block) { p.known, p.steps = p.inBlock[b], maxSteps }

// signed returns a span that holds v as a signed integer, with no wrapping.
func (p *prover) signed(v ir.Value) span { return p.unwrapped(p.span(v), p.f.Type(v)) }

func (p *prover) unwrapped(s span, t ir.Type) span {
	if all := whole(t); t != ir.I64 && !p.within(s, all) {
		return all
	}
	return s
}

// within reports whether s lies within outer, and makes that a condition.
func (p *prover) within(s, outer span) bool {
	return p.at(s.hi) <= p.at(outer.hi) && p.require(outer.lo, s.lo) && p.require(s.hi, outer.hi)
}

func (p *prover) isNatural(s span) bool { return p.require(constant(0), s.lo) }

func (p *prover) union(a, b span) span {
	return span{p.extreme(ir.OpSMin, a.lo, b.lo), p.extreme(ir.OpSMax, a.hi, b.hi)}
}

func (p *prover) span(v ir.Value) span {
	t := p.f.Type(v)
	if c, ok := p.f.ConstInt(v); ok {
		return between(c, c)
	}
	if p.steps--; p.steps < 0 || t != ir.I32 && t != ir.I64 {
		return whole(t)
	}
	if _, c := stripConstant(p.f, v); p.isKnown(v) && c == 0 {
		return p.leaf(p.copy(v))
	}
	return p.refine(v, p.derive(v, t))
}

func (p *prover) isKnown(v ir.Value) bool { return int(v) < len(p.fixed) && p.fixed[v] }

// stripConstant returns x and c for v = x + c.
func stripConstant(f *ir.Func, v ir.Value) (ir.Value, int64) {
	if f.Op(v) == ir.OpAdd {
		if c, ok := f.ConstInt(f.Arg(v, 1)); ok {
			return f.Arg(v, 0), c
		}
	}
	return v, 0
}

// derive returns the span that v has by its operation.
func (p *prover) derive(v ir.Value, t ir.Type) span {
	in, args := p.f.Inst(v), p.f.Args(v)
	switch in.Op {
	case ir.OpQuery:
		return p.ids(in)
	case ir.OpLane, ir.OpSubGroupID:
		r := p.f.SubGroupRange(in)
		return between(r.Min, r.Max)
	case ir.OpPhi:
		return p.phi(v)
	case ir.OpSelect:
		return p.union(p.span(args[1]), p.span(args[2]))
	case ir.OpTrunc:
		return p.span(args[0])
	case ir.OpSExt:
		return p.signed(args[0])
	case ir.OpZExt:
		if s := p.signed(args[0]); p.isNatural(s) {
			return s
		}
		return between(0, 1<<p.f.Type(args[0]).Bits()-1)
	case ir.OpAdd:
		return p.sum(p.span(args[0]), p.span(args[1]), t)
	case ir.OpSub:
		return p.sum(p.span(args[0]), p.product(p.span(args[1]), between(-1, -1), t), t)
	case ir.OpMul:
		return p.product(p.span(args[0]), p.span(args[1]), t)
	case ir.OpShl:
		if n, ok := p.f.ConstBits(args[1]); ok && n < 32 {
			return p.product(p.span(args[0]), between(1<<n, 1<<n), t)
		}
	case ir.OpCtpop, ir.OpCtlz, ir.OpCttz:
		return between(0, int64(t.Bits()))
	}
	if in.Op.IsIntArith() && len(args) == 2 {
		return p.narrowing(in.Op, p.signed(args[0]), p.signed(args[1]), t)
	}
	return whole(t)
}

func (p *prover) ids(in *ir.Inst) span {
	if ir.Query(in.Sub) == ir.LocalID && p.f.ReqdGroupSize[in.Aux] > 0 {
		return between(0, int64(p.f.ReqdGroupSize[in.Aux]-1))
	}
	count := ir.NumGroups
	if ir.Query(in.Sub) == ir.LocalID {
		count = ir.LocalSize
	}
	return span{constant(0), p.leaf(p.Query(in.Type, count, int(in.Aux))).hi.plus(-1)}
}

func (p *prover) sum(x, y span, t ir.Type) span {
	if !x.isTame() || !y.isTame() {
		return whole(t)
	}
	return span{p.add(x.lo, y.lo), p.add(x.hi, y.hi)}
}

func (p *prover) product(x, y span, t ir.Type) span {
	if x.isSingle() && (!y.isSingle() || x.lo.v == ir.None) {
		x, y = y, x
	}
	switch {
	case !x.isTame() || !y.isTame():
		return whole(t)
	case y.isSingle() && p.require(y.lo, constant(-1)):
		x.lo, x.hi = x.hi, x.lo
	case !p.isNatural(y) || !y.isSingle() && !p.isNatural(x):
		return whole(t)
	}
	lo, loFits := p.multiply(x.lo, y.lo)
	hi, hiFits := p.multiply(x.hi, y.hi)
	if !loFits || !hiFits {
		return whole(t)
	}
	return span{lo, hi}
}

// narrowing returns the span of an operation whose result is about no greater than its operands.
func (p *prover) narrowing(op ir.Op, x, y span, t ir.Type) span {
	n, isConst := y.lo.c, y.isSingle() && y.lo.v == ir.None
	zero := constant(0)
	switch op {
	case ir.OpUMin, ir.OpAnd:
		if op == ir.OpAnd && isConst && n < 0 && n&-n == -n && n >= -maxProduct && x.isTame() && p.isNatural(x) { // it rounds down
			return span{zero, p.shrink(ir.OpAnd, x.hi, n)}
		}
		// The result is at most either operand that has no sign.
		if p.at(x.lo) >= 0 && (p.at(y.lo) < 0 || p.at(x.hi) < p.at(y.hi)) {
			x, y = y, x
		}
		if p.isNatural(y) {
			return span{zero, y.hi}
		}
	case ir.OpSMin:
		return span{p.extreme(op, x.lo, y.lo), p.lesser(x.hi, y.hi)}
	case ir.OpSMax, ir.OpUMax:
		if op == ir.OpSMax || p.isNatural(x) && p.isNatural(y) {
			return span{p.greater(x.lo, y.lo), p.extreme(ir.OpSMax, x.hi, y.hi)}
		}
	case ir.OpOr, ir.OpXor:
		if x.isTame() && y.isTame() && p.isNatural(x) && p.isNatural(y) {
			return span{zero, p.add(x.hi, y.hi)}
		}
	case ir.OpURem, ir.OpSRem:
		if (op == ir.OpURem || p.isNatural(x)) && p.require(constant(1), y.lo) {
			return span{zero, y.hi.plus(-1)}
		}
	case ir.OpUDiv, ir.OpSDiv:
		if !p.isNatural(x) || !p.require(constant(1), y.lo) {
			break
		}
		divide := func(a, b bound) bound { return p.of(p.Binary(ir.OpSDiv, p.value(a), p.value(b)), a.magnitude()) }
		return span{divide(x.lo, y.hi), divide(x.hi, y.lo)}
	case ir.OpLShr, ir.OpAShr:
		switch {
		case !isConst || n < 0 || n >= int64(t.Bits()):
			if p.within(y, between(0, int64(t.Bits()-1))) && p.isNatural(x) {
				return span{zero, x.hi}
			}
		case op == ir.OpAShr || p.isNatural(x):
			return span{p.shrink(ir.OpAShr, x.lo, n), p.shrink(ir.OpAShr, x.hi, n)}
		case n > 0:
			return between(0, whole(t).hi.c>>(n-1))
		}
	}
	return whole(t)
}
