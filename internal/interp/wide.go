package interp

import (
	"math"
	"math/big"

	"github.com/weftcompute/weft/internal/ir"
)

// wide is a lanewise operation on integers of more than 64 bits, which ir.Eval leaves out.
func (c *compiler) wide(v ir.Value) action {
	in, from := *c.f.Inst(v), c.f.Type(c.f.Arg(v, 0)).Elem()
	to, x, y := c.spans[v], c.arg(v, 0), c.arg(v, len(c.f.Args(v))-1)
	n, m := words(from), words(in.Type)
	return func(w *item, r []cell) {
		w.fuel -= 16 * n * in.Type.Lanes()
		for i := range in.Type.Lanes() {
			z := wrap(evalWide(&in, from, toBig(x.of(r)[i*n:][:n]), toBig(y.of(r)[i*n:][:n])), in.Type.Bits())
			for word := range m {
				to.of(r)[i*m+word] = cell{bits: wrap(z, 64).Uint64()}
				z.Rsh(z, 64)
			}
		}
	}
}

func toBig(cells []cell) *big.Int {
	z := new(big.Int)
	for i, c := range cells {
		word := new(big.Int).SetUint64(c.bits)
		z.Or(z, word.Lsh(word, uint(64*i)))
	}
	return z
}

func power(n int) *big.Int { return new(big.Int).SetBit(new(big.Int), n, 1) }

// wrap returns x modulo 2^width.
func wrap(x *big.Int, width int) *big.Int { return new(big.Int).Mod(x, power(width)) }

func signed(x *big.Int, width int) *big.Int {
	if x.Bit(width-1) == 0 {
		return x
	}
	return new(big.Int).Sub(x, power(width))
}

// evalWide takes unsigned operands, and gives a result that is yet to be wrapped.
func evalWide(in *ir.Inst, from ir.Type, x, y *big.Int) *big.Int {
	width, z := from.Bits(), new(big.Int)
	switch in.Op {
	case ir.OpSDiv, ir.OpSRem, ir.OpSMin, ir.OpSMax, ir.OpSMulHi, ir.OpAbs, ir.OpSExt, ir.OpSIToFP:
		x, y = signed(x, width), signed(y, width)
	case ir.OpAShr:
		x = signed(x, width)
	case ir.OpICmp:
		if in.Pred().IsSigned() {
			x, y = signed(x, width), signed(y, width)
		}
		return z.SetUint64(ir.Eval(in, ir.I8, uint64(x.Cmp(y)+1), 1, 0))
	}
	count := uint(width)
	if y.IsUint64() && y.Uint64() < uint64(width) {
		count = uint(y.Uint64())
	}
	if y.Sign() == 0 && in.Op >= ir.OpUDiv && in.Op <= ir.OpSRem {
		y = big.NewInt(1)
	}
	switch in.Op {
	case ir.OpAdd:
		return z.Add(x, y)
	case ir.OpSub:
		return z.Sub(x, y)
	case ir.OpMul:
		return z.Mul(x, y)
	case ir.OpUDiv, ir.OpSDiv:
		return z.Quo(x, y)
	case ir.OpURem, ir.OpSRem:
		return z.Rem(x, y)
	case ir.OpShl:
		return z.Lsh(x, count)
	case ir.OpLShr, ir.OpAShr:
		return z.Rsh(x, count)
	case ir.OpAnd:
		return z.And(x, y)
	case ir.OpOr:
		return z.Or(x, y)
	case ir.OpXor:
		return z.Xor(x, y)
	case ir.OpSMin, ir.OpUMin, ir.OpSMax, ir.OpUMax:
		if (x.Cmp(y) > 0) == (in.Op == ir.OpSMin || in.Op == ir.OpUMin) {
			return y
		}
	case ir.OpSMulHi, ir.OpUMulHi:
		return z.Rsh(z.Mul(x, y), uint(width))
	case ir.OpRotl:
		count = uint(z.Mod(y, big.NewInt(int64(width))).Uint64())
		return z.Or(z.Lsh(x, count), new(big.Int).Rsh(x, uint(width)-count))
	case ir.OpAbs:
		return z.Abs(x)
	case ir.OpCtpop:
		var ones uint64
		for i := range width {
			ones += uint64(x.Bit(i))
		}
		return z.SetUint64(ones)
	case ir.OpCtlz:
		return z.SetInt64(int64(width - x.BitLen()))
	case ir.OpCttz:
		return z.SetUint64(uint64(z.SetBit(x, width, 1).TrailingZeroBits()))
	case ir.OpUIToFP, ir.OpSIToFP:
		return z.SetUint64(wideToFloat(in.Type.Elem(), x))
	case ir.OpFPToUI, ir.OpFPToSI:
		if f := ir.FloatValue(from, x.Uint64()); !math.IsNaN(f) && !math.IsInf(f, 0) {
			big.NewFloat(f).Int(z)
		}
		return z
	}
	return x
}

// wideToFloat rounds once: a type narrower than a double is reached by way of one rounded to odd.
func wideToFloat(t ir.Type, x *big.Int) uint64 {
	f := new(big.Float).SetPrec(53)
	if t != ir.F64 {
		f.SetMode(big.ToZero)
	}
	inexact := f.SetInt(x).Acc() != big.Exact
	d, _ := f.Float64()
	if t != ir.F64 && inexact && !math.IsInf(d, 0) {
		d = math.Float64frombits(math.Float64bits(d) | 1)
	}
	return ir.FloatBits(t, d)
}
