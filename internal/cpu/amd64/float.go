package amd64

import (
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

// The immediates of vround, which also keep it from noting an inexact result.
const (
	roundNearest = iota + 8
	roundDown
	roundUp
	roundToZero
)

// positiveOrNaN has vgetmant give a number from 1 up to 2, or NaN for a negative one.
const positiveOrNaN = 0b11_00

// The bits of a fused multiply-add's opcode that negate its terms.
const (
	negateAddend  = 2
	negateProduct = 4
)

// float returns the packed operation o, or its scalar form.
func (l lanes) float(o op) op { return pick(l.t.IsVector(), o, o+1) }

func (l lanes) number(x float64) value { return l.all(ir.FloatBits(l.t.Elem(), x)) }

// unaryFloat takes the rest of a scalar's register from x, and so waits for nothing else.
func (l lanes) unaryFloat(o op, x value, imm int) value {
	return l.binaryImm(l.float(o), pick(l.t.IsVector(), 0, x), x, imm)
}

func (s *selector) floatArith(v ir.Value) value {
	kind, l, x := s.f.Op(v), s.on(s.f.Type(v)), s.arg(v, 0)
	if elem := l.t.Elem(); elem != ir.F32 && (elem != ir.F64 || kind.IsEstimate()) {
		return s.refuse(v)
	}
	switch kind {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		return l.binary(l.float([...]op{vadd, vsub, vmul, vdiv}[kind-ir.OpFAdd]), x, s.arg(v, 1))
	case ir.OpFMA:
		var signs int64
		var terms [3]value
		for i, a := range s.f.Args(v) {
			if s.f.Op(a) == ir.OpFNeg {
				a, signs = s.f.Arg(a, 0), signs^pick[int64](i == 2, negateAddend, negateProduct)
			}
			terms[i] = s.value(a)
		}
		return l.fma(terms[0], terms[1], terms[2], signs)
	case ir.OpFMin, ir.OpFMax:
		return l.extreme(pick(kind == ir.OpFMin, vmin, vmax), s.f.Arg(v, 0), s.f.Arg(v, 1))
	case ir.OpFNeg:
		return l.binary(vpxor, x, l.signBit())
	case ir.OpFAbs:
		return l.binary(vpand, x, l.all(1<<(l.t.Bits()-1)-1))
	case ir.OpSqrt:
		return l.unaryFloat(vsqrt, x, 0)
	case ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRint:
		return l.unaryFloat(vround, x, [...]int{roundDown, roundUp, roundToZero, roundNearest}[kind-ir.OpFloor])
	case ir.OpRcpEst:
		return l.unaryFloat(pick(s.isa == AVX2, vrcp, vrcp14), x, 0)
	case ir.OpRsqrtEst:
		return l.unaryFloat(pick(s.isa == AVX2, vrsqrt, vrsqrt14), x, 0)
	}
	switch {
	case s.isa != AVX512:
	case kind == ir.OpExponent:
		return l.unaryFloat(vgetexp, x, 0)
	case kind == ir.OpSignificand:
		return l.unaryFloat(vgetmant, x, positiveOrNaN)
	case kind == ir.OpScale:
		return l.binary(l.float(vscalef), x, s.arg(v, 1))
	case kind == ir.OpEighth && l.sh.wide: // a scalar is the first lane
		whole := s.on(ir.Vector(ir.I64, len(ir.Eighths)))
		return whole.binary(vpermpd, x, whole.list(func(i int) int { return int(math.Float64bits(ir.Eighths[i])) }))
	}
	return s.refuse(v)
}

// fma has the addend in A and the factors in B and C. Some form of it overwrites any of them, or reads any from memory.
func (l lanes) fma(x, y, addend value, signs int64) value {
	in := l.emit(l.float(vfma), l.sh, l.t, operands{inA: addend, inB: x, inC: y}).with(signs)
	in.Tied, in.Memory = anySource, anySource
	return in.Def
}

// extreme gives a minimum or maximum in which a NaN loses. The instruction gives its second operand if either is one.
func (l lanes) extreme(o op, a, b ir.Value) value {
	if !l.isNumber(b, 3) && l.isNumber(a, 3) {
		a, b = b, a
	}
	x, y := l.value(a), l.value(b)
	r := l.binary(l.float(o), x, y)
	if l.isNumber(b, 3) {
		return r
	}
	return l.blend(l.compare(ir.FORD, y, y), r, x)
}

// picks reports whether the select v is "x p y ? x : y", which is just what vmin and vmax compute.
func (s *selector) picks(v ir.Value, p ir.Pred) bool {
	cond, x, y := s.f.Arg(v, 0), s.f.Arg(v, 1), s.f.Arg(v, 2)
	if s.f.Op(cond) != ir.OpFCmp {
		return false
	}
	pred, a, b := s.f.Inst(cond).Pred(), s.f.Arg(cond, 0), s.f.Arg(cond, 1)
	return pred == p && a == x && b == y || pred.Swapped() == p && a == y && b == x
}

// isNumber reports whether v is plainly no NaN, looking through so many instructions.
func (s *selector) isNumber(v ir.Value, depth int) bool {
	switch s.f.Op(v) {
	case ir.OpConst:
		return !math.IsNaN(ir.FloatValue(s.f.Type(v).Elem(), s.f.Inst(v).Bits()))
	case ir.OpSIToFP, ir.OpUIToFP:
		return true
	case ir.OpFMin, ir.OpFMax:
		return depth > 0 && (s.isNumber(s.f.Arg(v, 0), depth-1) || s.isNumber(s.f.Arg(v, 1), depth-1))
	}
	return false
}
