package opt

import "github.com/weftcompute/weft/internal/ir"

// Arithmetic on half and bfloat is done in a wider type and rounded again. That
// is exact for the basic operations, since f32 has more than twice their digits.
// Elsewhere the wider result is rounded to odd, which makes a second rounding safe.

// float returns the number v as an f32 or an f64.
func (l *legaliser) float(v ir.Value) ir.Value {
	switch x := l.unsigned(v); l.f.Type(v) {
	case ir.F16:
		return l.Op(ir.OpFPExt, ir.F32, l.fromInt(x, ir.F16))
	case ir.BF16:
		return l.fromInt(l.Imm(ir.OpShl, x, 16), ir.F32)
	}
	return v
}

// round converts the f32 or f64 x to t, as the flat form holds that.
func (l *legaliser) round(x ir.Value, t ir.Type) ir.Value {
	f := l.f
	switch from := f.Type(x); {
	case from == t:
		return x
	case t == ir.F64:
		return l.Op(ir.OpFPExt, t, x)
	case t != ir.F16 && t != ir.BF16:
		l.refuseType(t)
	case from == ir.F64:
		near := l.Op(ir.OpFPTrunc, ir.F32, x)
		back := l.Op(ir.OpFPExt, ir.F64, near)
		x = l.toOdd(near, l.Cmp(ir.FONE, back, x), l.Cmp(ir.FOGT, l.Unary(ir.OpFAbs, back), l.Unary(ir.OpFAbs, x)))
	}
	if t == ir.F16 {
		return l.asWord(l.Op(ir.OpFPTrunc, t, x))
	}
	bits := l.asInt(x)
	high := l.Imm(ir.OpLShr, bits, 16)
	nearest := l.Imm(ir.OpLShr, l.Binary(ir.OpAdd, l.Imm(ir.OpAdd, bits, 0x7fff), l.Imm(ir.OpAnd, high, 1)), 16)
	return l.Select(l.Cmp(ir.FUNO, x, x), l.Imm(ir.OpOr, high, 0x40), nearest)
}

// toOdd turns a result that was rounded to nearest into one rounded to odd.
func (l *legaliser) toOdd(near, inexact, tooLarge ir.Value) ir.Value {
	bits := l.asInt(near)
	odd := l.Imm(ir.OpOr, l.Binary(ir.OpAdd, bits, l.Resize(tooLarge, l.f.Type(bits), true)), 1)
	return l.fromInt(l.Select(inexact, odd, bits), l.f.Type(near))
}

func (l *legaliser) floating(in ir.Inst, args []ir.Value) ir.Value {
	t := in.Type
	switch l.holder(t); in.Op {
	case ir.OpFNeg:
		return l.Imm(ir.OpXor, l.unsigned(args[0]), 0x8000)
	case ir.OpFAbs:
		return l.Imm(ir.OpAnd, l.unsigned(args[0]), 0x7fff)
	}
	var wide [3]ir.Value
	for i, a := range args {
		wide[i] = l.float(a)
	}
	if in.Type = ir.F32; in.Op != ir.OpFMA {
		return l.round(l.Emit(in, wide[:len(args)]...), t)
	}
	x, y := l.Binary(ir.OpFMul, l.round(wide[0], ir.F64), l.round(wide[1], ir.F64)), l.round(wide[2], ir.F64)
	sum := l.Binary(ir.OpFAdd, x, y)
	if t == ir.BF16 { // a half's exponents are too close together for this sum to land on a tie
		part := l.Binary(ir.OpFSub, sum, x)
		lost := l.Binary(ir.OpFAdd, l.Binary(ir.OpFSub, x, l.Binary(ir.OpFSub, sum, part)), l.Binary(ir.OpFSub, y, part))
		zero := l.f.Zero(ir.F64)
		sum = l.toOdd(sum, l.Cmp(ir.FONE, lost, zero), l.Binary(ir.OpXor, l.Cmp(ir.FOLT, lost, zero), l.Cmp(ir.FOLT, sum, zero)))
	}
	return l.round(sum, t)
}

// intToFloat converts the word x.
func (l *legaliser) intToFloat(op ir.Op, t ir.Type, x ir.Value) ir.Value {
	switch {
	case isLegal(t):
		return l.Op(op, t, x)
	case t == ir.F16: // what an f32 cannot hold is infinite anyway
		return l.round(l.Op(op, ir.F32, x), t)
	case l.f.Type(x) == ir.I64:
		// Where an f64 would lose the low bits, one bit stands for them all.
		sticky := l.Imm(ir.OpAnd, l.Binary(ir.OpOr, x, l.Imm(ir.OpAdd, l.Imm(ir.OpAnd, x, 0x7ff), 0x7ff)), ^0x7ff)
		size := x
		if op == ir.OpSIToFP {
			size = l.Unary(ir.OpAbs, x)
		}
		x = l.Select(l.Cmp(ir.ULT, size, l.f.Int(ir.I64, 1<<53)), x, sticky)
	}
	return l.round(l.Op(op, ir.F64, x), t)
}
