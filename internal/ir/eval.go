package ir

import (
	"math"
	"math/bits"
)

// Truncate keeps the low width bits of x.
func Truncate(x uint64, width int) uint64 {
	if width >= 64 {
		return x
	}
	return x & (1<<width - 1)
}

// SignExtend reads the low width bits of x as a signed integer.
func SignExtend(x uint64, width int) int64 {
	spare := max(64-width, 0)
	return int64(x<<spare) >> spare
}

// Eval defines the lanewise operations, for the interpreter and for folding. It
// computes one lane of in from the bits of its operands, of which the first has
// the scalar type from. No type may be wider than 64 bits.
func Eval(in *Inst, from Type, x, y, z uint64) uint64 {
	to := in.Type.Elem()
	switch op := in.Op; {
	case op.IsIntArith():
		return Truncate(evalInt(op, to.Bits(), x, y), to.Bits())
	case op.IsFloatArith():
		return evalFloat(op, to, x, y, z)
	case op.IsCast():
		return Truncate(evalCast(op, from, to, x), to.Bits())
	case op == OpICmp:
		return bit(compareInts(in.Pred(), from.Bits(), x, y))
	case op == OpFCmp:
		return bit(compareFloats(in.Pred(), FloatValue(from, x), FloatValue(from, y)))
	case op == OpPtrAdd:
		return x + y
	case op == OpSelect && x != 0:
		return y
	case op == OpSelect:
		return z
	}
	return x // OpFreeze
}

func evalInt(op Op, width int, x, y uint64) uint64 {
	sx, sy := SignExtend(x, width), SignExtend(y, width)
	if y == 0 && op >= OpUDiv && op <= OpSRem {
		y, sy = 1, 1
	}
	switch op {
	case OpAdd:
		return x + y
	case OpSub:
		return x - y
	case OpMul:
		return x * y
	case OpUDiv:
		return x / y
	case OpSDiv:
		return uint64(sx / sy)
	case OpURem:
		return x % y
	case OpSRem:
		return uint64(sx % sy)
	case OpShl:
		return x << y
	case OpLShr:
		return x >> y
	case OpAShr:
		return uint64(sx >> y)
	case OpAnd:
		return x & y
	case OpOr:
		return x | y
	case OpXor:
		return x ^ y
	case OpSMin:
		return uint64(min(sx, sy))
	case OpSMax:
		return uint64(max(sx, sy))
	case OpUMin:
		return min(x, y)
	case OpUMax:
		return max(x, y)
	case OpUMulHi:
		hi, lo := bits.Mul64(x, y)
		return hi<<(64-width) | lo>>width
	case OpSMulHi:
		hi, lo := bits.Mul64(uint64(sx), uint64(sy))
		hi -= uint64(sx>>63&sy) + uint64(sy>>63&sx)
		return hi<<(64-width) | lo>>width
	case OpRotl:
		y %= uint64(width)
		return x<<y | x>>(uint64(width)-y)
	case OpAbs:
		return uint64(max(sx, -sx))
	case OpCtpop:
		return uint64(bits.OnesCount64(x))
	case OpCtlz:
		return uint64(width - bits.Len64(x))
	}
	return uint64(min(bits.TrailingZeros64(x), width)) // OpCttz
}

// evalFloat works in float64, which has enough bits that rounding its result
// again to a narrower type is exact for every operation but the fused one.
func evalFloat(op Op, t Type, xbits, ybits, zbits uint64) uint64 {
	sign := uint64(1) << (t.Bits() - 1)
	x, y := FloatValue(t, xbits), FloatValue(t, ybits)
	var r float64
	switch op {
	case OpFNeg:
		return xbits ^ sign
	case OpFAbs:
		return xbits &^ sign
	case OpFAdd:
		r = x + y
	case OpFSub:
		r = x - y
	case OpFMul:
		r = x * y
	case OpFDiv:
		r = x / y
	case OpFRem:
		r = math.Mod(x, y)
	case OpFMA:
		if z := FloatValue(t, zbits); t == F64 {
			r = math.FMA(x, y, z)
		} else {
			r = sumToOdd(float64(x*y), z) // the product is exact
		}
	case OpScale:
		r = scale(x, y)
	case OpEighth:
		r = Eighths[xbits%8]
	case OpFMin, OpFMax:
		if math.IsNaN(x) || op == OpFMin && y < x || op == OpFMax && y > x {
			return ybits
		}
		return xbits
	default:
		r = unaryFloat[op](x)
	}
	return FloatBits(t, r)
}

var unaryFloat = [NumOps]func(float64) float64{
	OpSqrt: math.Sqrt, OpFloor: math.Floor, OpCeil: math.Ceil, OpFTrunc: math.Trunc, OpRint: math.RoundToEven,
	OpExp2Est: math.Exp2, OpLog2Est: math.Log2, OpSinEst: math.Sin, OpCosEst: math.Cos,
	OpRcpEst:   func(x float64) float64 { return 1 / x },
	OpRsqrtEst: func(x float64) float64 { return 1 / math.Sqrt(x) },
	OpExponent: math.Logb, OpSignificand: significand,
}

// Eighths holds two to the k/8.
var Eighths = [8]float64{
	1, 0x1.172b83c7d517bp0, 0x1.306fe0a31b715p0, 0x1.4bfdad5362a27p0,
	0x1.6a09e667f3bcdp0, 0x1.8ace5422aa0dbp0, 0x1.ae89f995ad3adp0, 0x1.d5818dcfba487p0,
}

// scale follows vscalef, where an infinite y decides the result even for a NaN x.
func scale(x, y float64) float64 {
	switch {
	case y-y == 0:
		return math.Ldexp(x, int(max(min(math.Floor(y), 4096), -4096)))
	case math.IsNaN(x):
		return math.Exp2(y)
	}
	return x * math.Exp2(y)
}

func significand(x float64) float64 {
	switch {
	case x < 0:
		return math.NaN()
	case x == 0 || x > math.MaxFloat64:
		return 1
	}
	fraction, _ := math.Frexp(x)
	return 2 * fraction
}

func evalCast(op Op, from, to Type, x uint64) uint64 {
	switch op {
	case OpSExt:
		return uint64(SignExtend(x, from.Bits()))
	case OpFPTrunc, OpFPExt:
		return FloatBits(to, FloatValue(from, x))
	case OpUIToFP:
		return intToFloat(to, x)
	case OpSIToFP:
		n := SignExtend(x, from.Bits())
		return intToFloat(to, uint64(max(n, -n))) | bit(n < 0)<<(to.Bits()-1)
	case OpFPToSI, OpFPToUI:
		// Go leaves conversions out of range to the processor.
		switch r := FloatValue(from, x); {
		case r >= -(1<<63) && r < 1<<63:
			return uint64(int64(r))
		case r > 0 && r < 1<<64:
			return uint64(r)
		}
		return 1 << 63
	}
	return x
}

func compareInts(p Pred, width int, x, y uint64) bool {
	if p.IsSigned() {
		sign := uint64(1) << (width - 1)
		p, x, y = p-SGT+UGT, x^sign, y^sign
	}
	switch p {
	case EQ:
		return x == y
	case NE:
		return x != y
	case UGT:
		return x > y
	case UGE:
		return x >= y
	case ULT:
		return x < y
	}
	return x <= y
}

func compareFloats(p Pred, x, y float64) bool {
	switch {
	case x == y:
		return p&FOEQ != 0
	case x > y:
		return p&FOGT != 0
	case x < y:
		return p&FOLT != 0
	}
	return p&FUNO != 0
}
