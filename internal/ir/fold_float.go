package ir

import "math"

func (b *Builder) foldFloat(in *Inst, args []Value) Value {
	f, t, x := b.F, in.Type, args[0]
	inner := f.insts[x]
	emit := func(op Op, args ...Value) Value { return b.Emit(Inst{Op: op, Type: t, Flags: in.Flags}, args...) }
	switch in.Op {
	case OpFNeg:
		if inner.Op == OpFNeg {
			return inner.arg[0]
		}
	case OpFAbs:
		if inner.Op == OpFNeg || inner.Op == OpFAbs {
			return emit(OpFAbs, inner.arg[0])
		}
	case OpFAdd, OpFSub:
		// Adding -0 changes nothing; adding +0 changes only -0.
		if c, ok := b.constFloat(args[1]); ok && c == 0 &&
			(math.Signbit(c) == (in.Op == OpFAdd) || in.Flags&NoSignedZeros != 0 || b.isPositive(x, 4)) {
			return x
		}
		if y, _, ok := b.match(args[1], OpFNeg); ok && !t.IsVector() {
			return emit(OpFAdd+OpFSub-in.Op, x, y)
		}
	case OpFMul, OpFDiv:
		c, ok := b.constFloat(args[1])
		if ok && c == 1 {
			return x
		}
		if fraction, _ := math.Frexp(c); ok && in.Op == OpFDiv && math.Abs(fraction) == 0.5 && !t.IsVector() && isExact(t, 1/c) {
			return emit(OpFMul, x, f.Float(t, 1/c))
		}
	case OpFMA:
		c, xConst := b.constFloat(x)
		d, yConst := b.constFloat(args[1])
		switch {
		case xConst && !yConst:
			return emit(OpFMA, args[1], x, args[2])
		case t.IsVector():
		case yConst && d == 1:
			return emit(OpFAdd, x, args[2])
		case xConst && (c == 0 || d == 0 || t != F64) && isExact(t, c*d):
			return emit(OpFAdd, args[2], f.Float(t, c*d))
		}
	}
	return None
}

func (b *Builder) constFloat(v Value) (float64, bool) {
	if bits, ok := b.F.ConstBits(v); ok {
		return FloatValue(b.F.Type(v).Elem(), bits), true
	}
	return 0, false
}

// isExact reports whether x is a finite number of the scalar type t.
func isExact(t Type, x float64) bool { return !math.IsInf(x, 0) && FloatValue(t, FloatBits(t, x)) == x }

// isPositive reports whether v is a NaN or has no sign, as a sum of squares is.
func (b *Builder) isPositive(v Value, depth int) bool {
	switch in := &b.F.insts[v]; {
	case depth == 0:
		return false
	case in.Op == OpFMul:
		return in.arg[0] == in.arg[1]
	case in.Op == OpFMA:
		return in.arg[0] == in.arg[1] && b.isPositive(in.arg[2], depth-1)
	case in.Op == OpFAdd:
		return b.isPositive(in.arg[0], depth-1) && b.isPositive(in.arg[1], depth-1)
	default:
		return in.Op == OpFAbs
	}
}
