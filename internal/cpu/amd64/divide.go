package amd64

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// A rewriter spells an operation as other operations of the IR, and selects those as it goes.
type rewriter struct {
	*selector
	t ir.Type
}

func (r rewriter) op(op ir.Op, x, y ir.Value) ir.Value {
	v := r.f.New(ir.Inst{Op: op, Type: r.t}, x, y)
	r.f.Inst(v).Block = r.block
	r.define(v, r.selectInst(v))
	return v
}

func (r rewriter) imm(op ir.Op, x ir.Value, n uint64) ir.Value {
	if n == 0 {
		return x // only shifts are by zero
	}
	return r.op(op, x, r.f.Const(r.t, n))
}

// dividesByConstant reports whether v is a division or remainder that a multiplication can do.
func (s *selector) dividesByConstant(v ir.Value) bool {
	if op := s.f.Op(v); op < ir.OpUDiv || op > ir.OpSRem || s.f.Type(v).Bits() < 32 {
		return false
	}
	d, ok := s.f.ConstBits(s.f.Arg(v, 1))
	return ok && d != 0
}

// divideByConstant follows Granlund and Montgomery, "Division by Invariant Integers using Multiplication".
func (s *selector) divideByConstant(v ir.Value) value {
	kind, r, x, y := s.f.Op(v), rewriter{s, s.f.Type(v)}, s.f.Arg(v, 0), s.f.Arg(v, 1)
	var q ir.Value
	switch d, _ := s.f.ConstInt(y); {
	case kind == ir.OpUDiv || kind == ir.OpURem:
		q = r.unsignedQuotient(x, ir.Truncate(uint64(d), r.t.Bits()))
	case d < 0:
		q = r.op(ir.OpSub, s.f.Zero(r.t), r.signedQuotient(x, uint64(-d)))
	default:
		q = r.signedQuotient(x, uint64(d))
	}
	if kind == ir.OpURem || kind == ir.OpSRem {
		return s.value(r.op(ir.OpSub, x, r.op(ir.OpMul, q, y)))
	}
	return s.value(q)
}

// reciprocal returns n/d, which is below one, as a fraction of the type's width, rounded up; and d times the error.
func (r rewriter) reciprocal(n, d uint64) (m, excess uint64) {
	width := r.t.Bits()
	m, rest := bits.Div64(n>>(64-width), n<<width, d)
	return m + 1, d - rest
}

func (r rewriter) unsignedQuotient(x ir.Value, d uint64) ir.Value {
	log := uint64(bits.Len64(d) - 1)
	if d == 1<<log {
		return r.imm(ir.OpLShr, x, log)
	}
	if m, excess := r.reciprocal(1<<log, d); excess <= 1<<log {
		return r.imm(ir.OpLShr, r.imm(ir.OpUMulHi, x, m), log)
	}
	// The multiplier needs one more bit than there is, and adding x stands in for that.
	m, _ := r.reciprocal(2<<log-d, d)
	high := r.imm(ir.OpUMulHi, x, m)
	return r.imm(ir.OpLShr, r.op(ir.OpAdd, high, r.imm(ir.OpLShr, r.op(ir.OpSub, x, high), 1)), log)
}

func (r rewriter) signedQuotient(x ir.Value, d uint64) ir.Value {
	if d == 1 {
		return x
	}
	log, width := uint64(bits.Len64(d)-1), uint64(r.t.Bits())
	sign := r.imm(ir.OpAShr, x, width-1)
	if d == 1<<log {
		return r.imm(ir.OpAShr, r.op(ir.OpAdd, x, r.imm(ir.OpLShr, sign, width-log)), log)
	}
	m, _ := r.reciprocal(1<<log, d)
	return r.op(ir.OpSub, r.imm(ir.OpAShr, r.op(ir.OpAdd, r.imm(ir.OpSMulHi, x, m), x), log), sign)
}
