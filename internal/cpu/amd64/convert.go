package amd64

import "github.com/weftcompute/weft/internal/ir"

func (s *selector) scalarCast(v ir.Value) value {
	kind, to, from, x := s.f.Op(v), s.f.Type(v), s.argType(v, 0), s.arg(v, 0)
	w, xmm := s.word(to), shape{length: 16}
	switch {
	case from.IsVector() || to.Bits() > 64:
	case kind == ir.OpFPExt && from == ir.F16 && to == ir.F32:
		return s.on(to).unary(vcvtph2ps, s.on(to).unary(vmovIn, x))
	case kind == ir.OpFPTrunc && from == ir.F32 && to == ir.F16:
		return s.emit(vmovOut, xmm, to, operands{inC: s.on(from).imm(vcvtps2ph, x, 0)}).Def
	case (from == ir.F16 || to == ir.F16) && kind != ir.OpBitcast:
	case kind == ir.OpFPExt || kind == ir.OpFPTrunc:
		return s.emit(vcvts, s.shape(from), to, operands{inB: x, inC: x}).Def
	case kind == ir.OpSIToFP || kind == ir.OpUIToFP:
		if from.Bits() >= 32 {
			return s.on(to).fromInt(from, kind == ir.OpSIToFP, x)
		}
	case kind == ir.OpFPToSI || kind == ir.OpFPToUI:
		if to.Bits() >= 32 {
			return s.on(from).toInt(to, kind == ir.OpFPToSI, x)
		}
	case s.info(from).Class != s.info(to).Class:
		return s.emit(pick(to.IsFloat(), vmovIn, vmovOut), shape{16, w.sh.wide}, to, operands{inC: x}).Def
	case to == ir.I1 && from != ir.I1:
		return w.update(andImm, x, 1)
	case to == ir.I32 && from.Bits() == 64:
		return w.unary(mov, x).Def
	case to.Bits() <= from.Bits():
		return x
	default:
		return w.extend(from, kind == ir.OpSExt, x)
	}
	return s.refuse(v)
}

func (w word) extend(from ir.Type, signed bool, x value) value {
	zeroExtend := pick(from == ir.I8, movzx8, movzx16)
	switch in := w.def(x); {
	case from == ir.I1 && signed:
		return w.update(neg, x, 0)
	case from == ir.I32 && signed && w.origins[x].kind == repeating:
		return w.constant(w.t, uint64(int32(w.origins[x].bits)))
	case from == ir.I32 && signed:
		return w.unary(movsxd, x).Def
	case signed:
		return w.unary(pick(from == ir.I8, movsx8, movsx16), x).Def
	case from == ir.I1, from == ir.I32, in != nil && in.op == zeroExtend:
		return x
	}
	return w.word(ir.I32).unary(zeroExtend, x).Def
}

// fromInt converts a scalar. The rest of the register comes from a zero, so that it waits for nothing.
func (l lanes) fromInt(from ir.Type, signed bool, x value) value {
	convert := func(single, double op, x value) value {
		sh := shape{16, from == ir.I64 || !signed}
		return l.emit(pick(l.t == ir.F32, single, double), sh, l.t, operands{inB: l.constant(ir.F32, 0), inC: x}).Def
	}
	switch {
	case signed || from == ir.I32:
		return convert(vcvtsi2ss, vcvtsi2sd, x)
	case l.isa == AVX512:
		return convert(vcvtusi2ss, vcvtusi2sd, x)
	}
	// A number with its top bit set is halved, rounding to odd, and doubled afterwards.
	w := l.word(ir.I64)
	halved := w.binary(or, w.update(shrImm, x, 1), w.update(andImm, x, 1))
	isLarge := l.emit(vmovIn, l.shape(ir.F64), l.t, operands{inC: w.update(sarImm, x, 63)}).Def
	l.emit(test, w.sh, ir.Void, operands{inA: x, inC: x})
	r := convert(vcvtsi2ss, vcvtsi2sd, w.cmov(negative, halved, x))
	return l.binary(vadds, r, l.binary(vpand, r, isLarge))
}

func (l lanes) toInt(to ir.Type, signed bool, x value) value {
	w := l.word(to)
	convert := func(single, double op, x value) value {
		return l.emit(pick(l.t == ir.F32, single, double), shape{16, w.sh.wide}, to, operands{inC: x}).Def
	}
	switch {
	case signed:
		return convert(vcvttss2si, vcvttsd2si, x)
	case l.isa == AVX512:
		return convert(vcvttss2usi, vcvttsd2usi, x)
	}
	// A number too large to be signed converts to the top bit alone.
	small := convert(vcvttss2si, vcvttsd2si, x)
	large := convert(vcvttss2si, vcvttsd2si, l.binary(vsubs, x, l.topBit(to)))
	return w.binary(or, small, w.binary(and, large, w.update(sarImm, small, int64(to.Bits()-1))))
}

// topBit returns the worth of the highest bit of an unsigned integer.
func (l lanes) topBit(t ir.Type) value { return l.number(float64(uint64(1) << (t.Bits() - 1))) }

func (s *selector) vectorCast(v ir.Value) value {
	kind, x := s.f.Op(v), s.arg(v, 0)
	to, from := s.on(s.f.Type(v)), s.on(s.argType(v, 0))
	a, b, signed := from.t.Bits(), to.t.Bits(), kind == ir.OpSExt || kind == ir.OpSIToFP || kind == ir.OpFPToSI
	longer := shape{max(from.sh.length, to.sh.length), from.sh.wide}
	convert := func(o op) value { return s.emit(o, longer, to.t, operands{inC: x}).Def }
	switch extends := kind == ir.OpZExt || kind == ir.OpSExt; {
	case kind == ir.OpBitcast && from.t.IsVector() && a > 1 && b > 1:
		return x
	case extends && a == 1 && b >= 32:
		return to.extendMask(x, signed)
	case extends && a == 8 && b == 32:
		return convert(pick(signed, vpmovsxbd, vpmovzxbd))
	case extends && a == 16 && b == 32:
		return convert(pick(signed, vpmovsxwd, vpmovzxwd))
	case extends && a == 32:
		return convert(pick(signed, vpmovsxdq, vpmovzxdq))
	case kind == ir.OpTrunc && a == 64 && b == 32:
		return from.narrow(x)
	case kind == ir.OpTrunc && a == 32 && b > 1 && s.isa == AVX512:
		return convert(pick(b == 8, vpmovdb, vpmovdw))
	case kind == ir.OpTrunc && a == 32 && b > 1:
		return from.pack(b, x)
	case kind == ir.OpFPExt && b == 2*a:
		return convert(pick(a == 16, vcvtph2ps, vcvtps2pd))
	case kind == ir.OpFPTrunc && a == 2*b:
		return convert(pick(b == 16, vcvtps2ph, vcvtpd2ps))
	case a < 32 || b < 32:
	case kind == ir.OpSIToFP || kind == ir.OpUIToFP:
		return to.fromInts(from.t, signed, x)
	case kind == ir.OpFPToSI || kind == ir.OpFPToUI:
		return from.toInts(to.t, signed, x)
	}
	return s.refuse(v)
}

// narrow truncates 64-bit lanes to 32 bits.
func (l lanes) narrow(x value) value {
	result := l.t.WithElem(ir.I32)
	if l.isa == AVX512 {
		return l.emit(vpmovqd, shape{length: 64}, result, operands{inC: x}).Def
	}
	return l.on(result).binaryImm(vshufps, x, l.as(ir.I32).half(x, true), 0b10_00_10_00)
}

// pack truncates 32-bit lanes to 8 or 16 bits under AVX2, within each half and then across them.
func (l lanes) pack(width int, x value) value {
	if width == 8 {
		x = l.binary(vpshufb, x, l.all(0x0c080400))
		return l.binary(vpermd, l.list(func(i int) int { return 4 * (i % 2) }), x)
	}
	q := l.as(ir.I64)
	return q.imm(vpermq, l.binary(vpshufb, x, q.all(0x0d0c090805040100)), 0b10_00)
}

// fromInts converts a vector of integers to l's floats.
func (l lanes) fromInts(from ir.Type, signed bool, x value) value {
	ints := l.on(from)
	convert := func(o op, x value) value {
		return l.emit(o, shape{max(l.sh.length, ints.sh.length), ints.sh.wide}, l.t, operands{inC: x}).Def
	}
	switch native := l.isa == AVX512 || signed && !ints.sh.wide; {
	case native && !l.sh.wide:
		return convert(pick(signed, vcvti2ps, vcvtu2ps), x)
	case native && !ints.sh.wide:
		return convert(pick(signed, vcvtdq2pd, vcvtudq2pd), x)
	case native:
		return convert(pick(signed, vcvtqq2pd, vcvtuqq2pd), x)
	case ints.sh.wide && l.sh.wide:
		return l.fromLongs(signed, x)
	case ints.sh.wide:
		doubles := ints.as(ir.F64)
		return l.emit(vcvtpd2ps, doubles.sh, l.t, operands{inC: doubles.fromLongs(signed, ints.shorten(signed, x))}).Def
	case l.sh.wide:
		return l.binary(vadd, convert(vcvtdq2pd, ints.binary(vpxor, x, ints.signBit())), l.topBit(from))
	}
	high, low := ints.imm(vpsrl, x, 16), ints.binary(vpand, x, ints.all(0xffff))
	return l.fma(convert(vcvti2ps, high), l.number(1<<16), convert(vcvti2ps, low), 0)
}

// fromLongs puts each half of a lane in the low bits of a double that is so large that those count ones, or 2³²s.
func (l lanes) fromLongs(signed bool, x value) value {
	flip := pick[uint64](signed, 1<<31, 0)
	low := l.as(ir.I32).blendBits(0xaa, l.number(0x1p52), x)
	high := l.binary(vpxor, l.upper(x), l.all(ir.FloatBits(ir.F64, 0x1p84)|flip))
	return l.binary(vadd, l.binary(vsub, high, l.number(0x1p84+0x1p52+float64(flip<<32))), low)
}

// shorten rounds a lane of more than 53 bits to odd, so that a double holds it and rounding to a float is right.
func (l lanes) shorten(signed bool, x value) value {
	const spare = 1<<11 - 1
	sticky := l.binary(vpadd, l.binary(vpand, x, l.all(spare)), l.all(spare))
	odd := l.binary(vpandn, l.all(spare), l.binary(vpor, x, sticky))
	excess := l.imm(vpsrl, l.binary(vpadd, x, l.all(pick[uint64](signed, 1<<52, 0))), 53)
	return l.blend(l.compare(ir.EQ, excess, l.all(0)), x, odd)
}

// toInts converts l's floats to a vector of integers.
func (l lanes) toInts(to ir.Type, signed bool, x value) value {
	ints := l.on(to)
	convert := func(o op, x value) value {
		return l.emit(o, shape{max(l.sh.length, ints.sh.length), l.sh.wide}, to, operands{inC: x}).Def
	}
	switch native := l.isa == AVX512 || signed && !ints.sh.wide; {
	case native && !ints.sh.wide:
		return convert(pick(signed, vcvtt2dq, vcvtt2udq), x)
	case native && !l.sh.wide:
		return convert(pick(signed, vcvttps2qq, vcvttps2uqq), x)
	case native:
		return convert(pick(signed, vcvttpd2qq, vcvttpd2uqq), x)
	case !ints.sh.wide: // as in toInt
		small, large := convert(vcvtt2dq, x), convert(vcvtt2dq, l.binary(vsub, x, l.topBit(to)))
		return ints.binary(vpor, small, ints.binary(vpand, large, ints.imm(vpsra, small, 31)))
	case !l.sh.wide:
		x = convert(vcvtps2pd, x)
	}
	// Adding a large number leaves each half of the integer in the low bits of a double.
	d := ints.as(ir.F64)
	x = d.imm(vround, x, roundToZero)
	high := d.imm(vround, d.binary(vmul, x, d.number(0x1p-32)), roundDown)
	low := d.binary(vadd, d.fma(high, d.number(0x1p32), x, negateProduct), d.number(0x1p52))
	high = ints.imm(vpsll, d.binary(vadd, high, d.number(0x1.8p52)), 32)
	return ints.as(ir.I32).blendBits(0xaa, high, low)
}
