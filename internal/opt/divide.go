package opt

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// divide turns division by a constant into multiplication, as Granlund and
// Montgomery do in "Division by Invariant Integers using Multiplication" (1994).
// It runs late, once narrow has made what it can of the ranges of quotients.
func divide(e *editor) {
	f := e.f
	byConstant := func(v ir.Value, in *ir.Inst) bool {
		if in.Op < ir.OpUDiv || in.Op > ir.OpSRem || in.Type != ir.I32 && in.Type != ir.I64 {
			return false
		}
		d, _ := f.ConstBits(f.Arg(v, 1))
		return d != 0
	}
	if !e.has(byConstant) {
		return
	}
	e.rewrite(func(v ir.Value) ir.Value {
		if !byConstant(v, f.Inst(v)) {
			return keep
		}
		op, x, y := f.Op(v), f.Arg(v, 0), f.Arg(v, 1)
		var q ir.Value
		if d, _ := f.ConstInt(y); op == ir.OpUDiv || op == ir.OpURem || d > 0 && e.Range(x).Min >= 0 {
			q = e.unsignedQuotient(x, ir.Truncate(uint64(d), f.Type(v).Bits()))
		} else if q = e.signedQuotient(x, uint64(max(d, -d))); d < 0 {
			q = e.Binary(ir.OpSub, f.Zero(f.Type(v)), q)
		}
		if op == ir.OpURem || op == ir.OpSRem {
			return e.Binary(ir.OpSub, x, e.Binary(ir.OpMul, q, y))
		}
		return q
	})
}

// scaledInverse divides n times 2 to the width by d, which is more than n.
func scaledInverse(n, d uint64, width int) (quotient, rest uint64) {
	return bits.Div64(n>>(64-width), n<<width, d)
}

// minTeam is the least factor of a divisor that gets a shift of its own, which shows
// the vectoriser that so many neighbouring ids have one quotient.
const minTeam = 16

func (e *editor) unsignedQuotient(x ir.Value, d uint64) ir.Value {
	t := e.f.Type(x)
	width, log := t.Bits(), int64(bits.Len64(d)-1)
	if d&(d-1) == 0 {
		return e.Imm(ir.OpLShr, x, log)
	}
	if twos := int64(bits.TrailingZeros64(d)); d%minTeam == 0 {
		return e.unsignedQuotient(e.Imm(ir.OpLShr, x, twos), d>>twos)
	}
	if int(log) == width-1 {
		return e.Resize(e.Cmp(ir.UGE, x, e.f.Const(t, d)), t, false)
	}
	if m, rest := scaledInverse(1<<log, d, width); d-rest <= 1<<log || e.Range(x).Min >= 0 {
		return e.Imm(ir.OpLShr, e.Imm(ir.OpUMulHi, x, int64(m+1)), log)
	}
	// The multiplier needs one bit more than a word has.
	m, _ := scaledInverse(2<<log-d, d, width)
	high := e.Imm(ir.OpUMulHi, x, int64(m+1))
	return e.Imm(ir.OpLShr, e.Binary(ir.OpAdd, e.Imm(ir.OpLShr, e.Binary(ir.OpSub, x, high), 1), high), log)
}

func (e *editor) signedQuotient(x ir.Value, d uint64) ir.Value {
	if d == 1 {
		return x
	}
	width, log := e.f.Type(x).Bits(), int64(bits.Len64(d)-1)
	sign := e.Imm(ir.OpAShr, x, int64(width-1))
	if d&(d-1) == 0 {
		return e.Imm(ir.OpAShr, e.Binary(ir.OpAdd, x, e.Imm(ir.OpLShr, sign, int64(width)-log)), log)
	}
	m, _ := scaledInverse(1<<log, d, width)
	return e.Binary(ir.OpSub, e.Imm(ir.OpAShr, e.Binary(ir.OpAdd, e.Imm(ir.OpSMulHi, x, int64(m+1)), x), log), sign)
}
