package amd64

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// A lanes builds instructions on vector or mask registers that hold one type, which may be a scalar float.
type lanes struct {
	*selector
	t  ir.Type
	sh shape
}

func (s *selector) on(t ir.Type) lanes { return lanes{s, t, s.shape(t)} }

// as returns a builder for vectors of the same size with other elements.
func (l lanes) as(elem ir.Type) lanes {
	return l.on(ir.Vector(elem, 8*int(l.sh.length)/elem.Bits()))
}

func (l lanes) binary(o op, x, y value) value {
	return l.emit(o, l.sh, l.t, operands{inB: x, inC: y}).Def
}

func (l lanes) binaryImm(o op, x, y value, imm int) value {
	return l.emit(o, l.sh, l.t, operands{inB: x, inC: y}).with(int64(imm)).Def
}

func (l lanes) unary(o op, x value) value { return l.binary(o, 0, x) }

func (l lanes) imm(o op, x value, imm int) value { return l.binaryImm(o, 0, x, imm) }

// all returns the constant with bits in every lane.
func (l lanes) all(bits uint64) value { return l.constant(l.t, bits) }

func (l lanes) ones() value { return l.all(^uint64(0)) }

func (l lanes) signBit() value { return l.all(1 << (l.t.Bits() - 1)) }

// list returns the constant with member(i) in lane i.
func (l lanes) list(member func(i int) int) value {
	var members [16]ir.Value
	for i := range l.t.Lanes() {
		members[i] = l.f.Int(l.t.Elem(), int64(member(i)))
	}
	return l.value(l.f.Aggregate(l.t, members[:l.t.Lanes()]...))
}

// lacksWide reports whether the instructions for 64-bit lanes that came with AVX-512 are wanted and missing.
func (l lanes) lacksWide() bool { return l.sh.wide && l.isa == AVX2 }

func (s *selector) vectorArith(v ir.Value) value {
	kind, l := s.f.Op(v), s.on(s.f.Type(v))
	if l.t.Bits() < 32 {
		return s.refuse(v)
	}
	if kind.Arity() == 1 {
		return l.unaryArith(kind, s.arg(v, 0))
	}
	a, b := s.sources(v)
	x, y := s.value(a), s.value(b)
	switch kind {
	case ir.OpAdd:
		return l.binary(vpadd, x, y)
	case ir.OpSub:
		return l.binary(vpsub, x, y)
	case ir.OpMul:
		return l.multiply(a, b)
	case ir.OpAnd:
		return l.and(x, y)
	case ir.OpOr:
		return l.binary(vpor, x, y)
	case ir.OpXor:
		return l.binary(vpxor, x, y)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return l.shift(kind, x, b)
	case ir.OpRotl:
		return l.rotate(x, b)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		if l.lacksWide() {
			return l.blend(l.compare(orders[kind-ir.OpSMin], x, y), x, y)
		}
		return l.binary([...]op{vpmins, vpmaxs, vpminu, vpmaxu}[kind-ir.OpSMin], x, y)
	case ir.OpSMulHi, ir.OpUMulHi:
		if l.sh.wide {
			return l.mulHigh64(kind == ir.OpSMulHi, x, y)
		}
		return l.mulHigh32(kind == ir.OpSMulHi, x, y)
	}
	q := l.quotient(kind == ir.OpSDiv || kind == ir.OpSRem, x, y)
	if kind == ir.OpSDiv || kind == ir.OpUDiv {
		return q
	}
	return l.binary(vpsub, x, l.binary(vpmull, q, l.nonzero(y)))
}

func (l lanes) unaryArith(kind ir.Op, x value) value {
	switch {
	case kind == ir.OpAbs && l.lacksWide():
		return l.blend(l.compare(ir.SLT, x, l.all(0)), l.binary(vpsub, l.all(0), x), x)
	case kind == ir.OpAbs:
		return l.unary(vpabs, x)
	case kind == ir.OpCtpop:
		return l.countOnes(x)
	case kind == ir.OpCtlz && l.isa == AVX512:
		return l.unary(vplzcnt, x)
	case kind == ir.OpCtlz:
		for n := 1; n < l.t.Bits(); n *= 2 {
			x = l.binary(vpor, x, l.imm(vpsrl, x, n))
		}
		return l.countOnes(l.not(x))
	}
	trailing := l.binary(vpandn, x, l.binary(vpadd, x, l.ones()))
	if l.isa == AVX2 {
		return l.countOnes(trailing)
	}
	return l.binary(vpsub, l.all(uint64(l.t.Bits())), l.unary(vplzcnt, trailing))
}

// countOnes looks up each half of each byte in a table, and sums the bytes of each lane.
func (l lanes) countOnes(x value) value {
	w := l.as(ir.I32)
	counts := w.list(func(i int) int { return [...]int{0x02010100, 0x03020201, 0x03020201, 0x04030302}[i%4] })
	count := func(x value) value { return w.binary(vpshufb, counts, w.binary(vpand, x, w.all(0x0f0f0f0f))) }
	bytes := w.binary(vpaddb, count(x), count(w.imm(vpsrl, x, 4)))
	if l.sh.wide {
		return w.binary(vpsadbw, bytes, w.all(0))
	}
	return l.binary(vpmaddwd, l.binary(vpmaddubsw, bytes, l.all(0x01010101)), l.all(0x00010001))
}

func (l lanes) shift(kind ir.Op, x value, count ir.Value) value {
	if kind == ir.OpAShr && l.lacksWide() {
		sign := l.compare(ir.SLT, x, l.all(0))
		return l.binary(vpxor, l.shift(ir.OpLShr, l.binary(vpxor, x, sign), count), sign)
	}
	if n, ok := l.f.ConstBits(count); ok {
		return l.imm([...]op{vpsll, vpsrl, vpsra}[kind-ir.OpShl], x, int(n)&(l.t.Bits()-1))
	}
	return l.binary([...]op{vpsllv, vpsrlv, vpsrav}[kind-ir.OpShl], x, l.value(count))
}

func (l lanes) rotate(x value, count ir.Value) value {
	width := l.t.Bits()
	by, isConst := l.f.ConstBits(count)
	switch n := int(by) & (width - 1); {
	case isConst && l.isa == AVX512:
		return l.imm(vprol, x, n)
	case isConst:
		return l.binary(vpor, l.imm(vpsll, x, n), l.imm(vpsrl, x, width-n))
	case l.isa == AVX512:
		return l.binary(vprolv, x, l.value(count))
	}
	n := l.binary(vpand, l.value(count), l.all(uint64(width-1)))
	return l.binary(vpor, l.binary(vpsllv, x, n), l.binary(vpsrlv, x, l.binary(vpsub, l.all(uint64(width)), n)))
}

// isExtended reports whether each lane of v is 32 bits, extended by ext.
func (l lanes) isExtended(v ir.Value, ext ir.Op) bool {
	if n, ok := l.f.ConstInt(v); ok {
		return pick(ext == ir.OpSExt, fitsInt32(n), n>>32 == 0)
	}
	return l.f.Op(v) == ext
}

func (l lanes) multiply(a, b ir.Value) value {
	x, y := l.value(a), l.value(b)
	switch n, _ := l.f.ConstBits(b); {
	case bits.OnesCount64(n) == 1:
		return l.imm(vpsll, x, bits.TrailingZeros64(n))
	case l.sh.wide && l.isExtended(a, ir.OpZExt) && l.isExtended(b, ir.OpZExt):
		return l.binary(vpmuludq, x, y)
	case l.sh.wide && l.isExtended(a, ir.OpSExt) && l.isExtended(b, ir.OpSExt):
		return l.binary(vpmuldq, x, y)
	case !l.lacksWide():
		return l.binary(vpmull, x, y)
	}
	cross := l.binary(vpmuludq, l.upper(x), y)
	if !l.isExtended(b, ir.OpZExt) {
		cross = l.binary(vpadd, cross, l.binary(vpmuludq, x, l.upper(y)))
	}
	return l.binary(vpadd, l.binary(vpmuludq, x, y), l.imm(vpsll, cross, 32))
}

// upper shifts down the upper half of each 64-bit lane.
func (l lanes) upper(x value) value {
	if c := l.origins[x]; c.kind == repeating {
		return l.all(c.bits >> 32)
	}
	return l.imm(vpsrl, x, 32)
}

func (l lanes) mulHigh32(signed bool, x, y value) value {
	q, multiply := l.as(ir.I64), pick(signed, vpmuldq, vpmuludq)
	even, odd := q.binary(multiply, x, y), q.binary(multiply, q.upper(x), q.upper(y))
	return l.blendBits(0xaaaa, odd, q.upper(even))
}

func (l lanes) mulHigh64(signed bool, x, y value) value {
	xHigh, yHigh := l.upper(x), l.upper(y)
	first := l.binary(vpadd, l.binary(vpmuludq, xHigh, y), l.upper(l.binary(vpmuludq, x, y)))
	second := l.binary(vpadd, l.binary(vpmuludq, x, yHigh), l.binary(vpand, first, l.all(1<<32-1)))
	high := l.binary(vpadd, l.binary(vpmuludq, xHigh, yHigh), l.binary(vpadd, l.upper(first), l.upper(second)))
	if signed {
		zero := l.all(0)
		high = l.binary(vpsub, high, l.blend(l.compare(ir.SLT, x, zero), y, zero))
		high = l.binary(vpsub, high, l.blend(l.compare(ir.SLT, y, zero), x, zero))
	}
	return high
}

// nonzero turns a divisor of zero into one, as scalar code does.
func (l lanes) nonzero(y value) value { return l.binary(vpmaxu, y, l.all(1)) }

// quotient divides in doubles, which is exact for 32 bits once truncated.
func (l lanes) quotient(signed bool, x, y value) value {
	ints, doubles := ir.Vector(ir.I32, l.isa.Lanes()/2), l.as(ir.F64)
	y = l.nonzero(y)
	half := func(upper bool) value {
		a := doubles.fromInts(ints, signed, l.half(x, upper))
		b := doubles.fromInts(ints, signed, l.half(y, upper))
		return doubles.toInts(ints, signed, doubles.binary(vdiv, a, b))
	}
	return l.concat(half(false), half(true))
}

func (s *selector) splat(t ir.Type, x value) value {
	l := s.on(t)
	if t.IsBool() {
		x = s.word(ir.I64).update(neg, x, 0)
	}
	switch {
	case s.info(t).Class == maskClass:
		return l.unary(kmovIn, x)
	case t.Bits() == 8 || t.Bits() == 16:
		x = s.word(ir.I32).unary(pick(t.Bits() == 8, movzx8, movzx16), x).Def
		x = s.word(ir.I32).unary(imulImm, x).with(pick[int64](t.Bits() == 8, 0x01010101, 0x00010001)).Def
	case t.IsFloat():
		return l.unary(vbroadcast, x)
	}
	in := s.emit(splat, l.sh, t, operands{inC: x})
	in.Memory = 1 << inC
	return in.Def
}
