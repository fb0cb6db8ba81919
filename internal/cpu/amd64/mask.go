package amd64

import "github.com/weftcompute/weft/internal/ir"

// maskType returns the type of the masks that compare and blend work with.
func (l lanes) maskType() ir.Type {
	if l.isa == AVX2 {
		return l.t
	}
	return ir.Vector(ir.I1, l.isa.Lanes())
}

// maskFor fits m, a mask of as many lanes as t, to the width of t's lanes.
func (s *selector) maskFor(t ir.Type, m value) value {
	if s.isa == AVX2 && t.Lanes() == 4 && t.Bits() == 32 {
		return s.on(ir.Vector(ir.I64, 4)).narrow(m)
	}
	return m
}

func (l lanes) inMaskRegs() bool { return l.sh.length == 0 }

func (l lanes) not(x value) value {
	switch {
	case l.inverse(x) != 0:
		return l.inverse(x)
	case l.inMaskRegs():
		return l.unary(knot, x)
	}
	return l.binary(vpxor, x, l.ones())
}

func (l lanes) and(x, y value) value {
	andNot := pick(l.inMaskRegs(), kandn, vpandn)
	switch {
	case l.inverse(x) != 0:
		return l.binary(andNot, l.inverse(x), y)
	case l.inverse(y) != 0:
		return l.binary(andNot, l.inverse(y), x)
	}
	return l.binary(pick(l.inMaskRegs(), kand, vpand), x, y)
}

func (l lanes) or(x, y value) value { return l.binary(pick(l.inMaskRegs(), kor, vpor), x, y) }

func (s *selector) maskLogic(v ir.Value) value {
	kind, l := s.f.Op(v), s.on(s.f.Type(v))
	if kind != ir.OpAnd && kind != ir.OpOr && kind != ir.OpXor {
		return s.refuse(v)
	}
	a, b := s.sources(v)
	x, y := s.value(a), s.value(b)
	switch {
	case kind == ir.OpAnd:
		return l.and(x, y)
	case kind == ir.OpOr:
		return l.or(x, y)
	case s.isFull(b):
		return l.not(x)
	}
	return l.binary(pick(l.inMaskRegs(), kxor, vpxor), x, y)
}

// isFull reports whether the mask m is a constant with every lane set.
func (s *selector) isFull(m ir.Value) bool {
	bits, ok := s.f.ConstBits(m)
	return ok && bits == 1
}

func (s *selector) vectorCompare(v ir.Value) value {
	p, a, b := s.f.Inst(v).Pred(), s.f.Arg(v, 0), s.f.Arg(v, 1)
	l := s.on(s.f.Type(a))
	if l.t.Bytes() != 4*s.isa.Lanes() {
		return s.refuse(v)
	}
	if s.isa == AVX512 && (p == ir.EQ || p == ir.NE) && s.f.Op(a) == ir.OpAnd && s.isNear(a) && s.isZero(s.value(b)) {
		return s.emit(pick(p == ir.EQ, vptestnm, vptestm), l.sh, l.maskType(), operands{inB: s.arg(a, 0), inC: s.arg(a, 1)}).Def
	}
	return l.compare(p, s.value(a), s.value(b))
}

func (l lanes) compare(p ir.Pred, x, y value) value {
	var o op
	switch {
	case l.isa == AVX2 && p > ir.FTrue:
		return l.compareInts(p, x, y)
	case p > ir.FTrue:
		o = pick(p.IsSigned(), vpcmp, vpcmpu)
	default:
		o = l.float(pick(l.isa == AVX2, vcmp, vcmpMask))
	}
	return l.emit(o, l.sh, l.maskType(), operands{inB: x, inC: y}).with(int64(p)).Def
}

// compareInts makes do with AVX2's two comparisons, equal and signed greater.
func (l lanes) compareInts(p ir.Pred, x, y value) value {
	switch p {
	case ir.EQ:
		return l.binary(vpcmpeq, x, y)
	case ir.SGT:
		return l.binary(vpcmpgt, x, y)
	case ir.SLT, ir.UGE:
		return l.compareInts(p.Swapped(), y, x)
	case ir.ULE:
		if !l.sh.wide {
			return l.binary(vpcmpeq, l.binary(vpminu, x, y), x)
		}
		return l.not(l.binary(vpcmpgt, l.binary(vpxor, x, l.signBit()), l.binary(vpxor, y, l.signBit())))
	}
	return l.not(l.compareInts(p.Inverse(), x, y))
}

// predicates holds the immediate of a comparison for each condition.
var predicates = [...]uint8{
	ir.FFalse: 0x0b, ir.FOEQ: 0x00, ir.FOGT: 0x1e, ir.FOGE: 0x1d, ir.FOLT: 0x11, ir.FOLE: 0x12, ir.FONE: 0x0c, ir.FORD: 0x07,
	ir.FUNO: 0x03, ir.FUEQ: 0x08, ir.FUGT: 0x16, ir.FUGE: 0x15, ir.FULT: 0x19, ir.FULE: 0x1a, ir.FUNE: 0x04, ir.FTrue: 0x0f,
	ir.EQ: 0, ir.ULT: 1, ir.SLT: 1, ir.ULE: 2, ir.SLE: 2, ir.NE: 4, ir.UGE: 5, ir.SGE: 5, ir.UGT: 6, ir.SGT: 6,
}

// blend gives x in the lanes of m, and y in the others.
func (l lanes) blend(m, x, y value) value {
	if l.inverse(m) != 0 {
		m, x, y = l.inverse(m), y, x
	}
	bitwise := l.isa == AVX2 || l.inMaskRegs()
	andNot := pick(l.inMaskRegs(), kandn, vpandn)
	switch {
	case bitwise && l.isZero(y):
		return l.and(m, x)
	case bitwise && l.isZero(x):
		return l.binary(andNot, m, y)
	case l.inMaskRegs():
		return l.or(l.and(m, x), l.binary(andNot, m, y))
	case l.isZero(y):
		in := l.emit(vmov, l.sh, l.t, operands{inC: x, inMask: m})
		in.zeroing = true
		return in.Def
	}
	return l.emit(pick(l.isa == AVX2, vblendv, vpblendm), l.sh, l.t, operands{inB: y, inC: x, inMask: m}).Def
}

// blendBits is blend for 32-bit lanes and a constant mask.
func (l lanes) blendBits(bits int, x, y value) value {
	if l.isa == AVX2 {
		return l.binaryImm(vpblendd, y, x, bits&0xff)
	}
	return l.blend(l.on(l.t.WithElem(ir.I1)).list(func(i int) int { return bits >> i & 1 }), x, y)
}

// testMask sets the flags from whether any, or all, lanes of m are set.
func (s *selector) testMask(mask ir.Value, all bool) condition {
	l, m := s.on(s.f.Type(mask)), s.value(mask)
	var invert condition
	if s.inverse(m) != 0 {
		m, all, invert = s.inverse(m), !all, 1
	}
	other := m
	if all && s.isa == AVX2 {
		other = l.ones()
	}
	s.emit(pick(s.isa == AVX2, vtest, kortest), l.sh, ir.Void, operands{inA: m, inC: other})
	return pick(all, below, notEqual) ^ invert
}

func (s *selector) maskBits(m ir.Value) value {
	if s.isa == AVX512 {
		return s.emit(kmovOut, shape{}, ir.I32, operands{inC: s.value(m)}).Def
	}
	return s.emit(vmovmsk, s.shape(s.f.Type(m)), ir.I32, operands{inC: s.value(m)}).Def
}

// extendMask gives 1, or if signed -1, in the lanes of m, and 0 in the others.
func (l lanes) extendMask(m value, signed bool) value {
	switch m = l.maskFor(l.t, m); {
	case l.isa == AVX2 && signed:
		return m
	case l.isa == AVX2:
		return l.imm(vpsrl, m, l.t.Bits()-1)
	case signed:
		return l.unary(vpmovm2, m)
	}
	return l.blend(m, l.all(1), l.all(0))
}

// invert makes a comparison give the opposite mask.
func (in *inst) invert() {
	if in.op.has(compares) {
		in.imm = int32(ir.Pred(in.imm).Inverse())
	} else {
		in.op = pick(in.op == vptestm, vptestnm, vptestm)
	}
}

// A uniform is a mask that was made from a scalar.
type uniform struct {
	block        ir.Block
	t            ir.Type
	scalar, mask value
}

// uniformMask splats the i1 x, once for a row of selects.
func (s *selector) uniformMask(t ir.Type, x value) value {
	if u := &s.lastUniform; *u != (uniform{s.block, t, x, u.mask}) {
		*u = uniform{s.block, t, x, s.splat(t, x)}
	}
	return s.lastUniform.mask
}
