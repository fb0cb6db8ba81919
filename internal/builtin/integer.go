package builtin

import "github.com/weftcompute/weft/internal/ir"

// These take integers of any width, as optimisers make them.

func (r *resolver) isSet(x ir.Value) ir.Value { return r.Cmp(ir.NE, x, r.F.Zero(r.F.Type(x))) }

// isNegative tests the top bit of an integer or a float.
func (r *resolver) isNegative(x ir.Value) ir.Value {
	x = r.bits(x)
	return r.Cmp(ir.SLT, x, r.F.Zero(r.F.Type(x)))
}

// largest returns the greatest integer of type t.
func (r *resolver) largest(t ir.Type, signed bool) ir.Value {
	switch ones := r.F.Int(t, -1); {
	case !signed:
		return ones
	case t.Bits() > 64:
		return r.Imm(ir.OpLShr, ones, 1)
	}
	return r.F.Const(t, 1<<(t.Bits()-1)-1)
}

// signs returns the top bit of x in every bit.
func (r *resolver) signs(x ir.Value) ir.Value {
	return r.Imm(ir.OpAShr, x, int64(r.F.Type(x).Bits()-1))
}

// checked returns the sum, difference, product or left shift of the arguments, and whether it overflowed.
func (c *call) checked(op ir.Op) (result, overflow ir.Value) {
	x, y := c.args[0], c.args[1]
	result = c.Binary(op, x, y)
	switch {
	case op == ir.OpShl:
		overflow = c.Cmp(ir.NE, x, c.Binary(c.pick(ir.OpAShr, ir.OpLShr, ir.OpInvalid), result, y))
	case op == ir.OpMul && c.signed:
		overflow = c.Cmp(ir.NE, c.Binary(ir.OpSMulHi, x, y), c.signs(result))
	case op == ir.OpMul:
		overflow = c.isSet(c.Binary(ir.OpUMulHi, x, y))
	case op == ir.OpAdd && c.signed:
		overflow = c.isNegative(c.Binary(ir.OpAnd, c.Binary(ir.OpXor, x, result), c.Binary(ir.OpXor, y, result)))
	case op == ir.OpAdd:
		overflow = c.Cmp(ir.ULT, result, x)
	case c.signed:
		overflow = c.isNegative(c.Binary(ir.OpAnd, c.Binary(ir.OpXor, x, result), c.Binary(ir.OpXor, x, y)))
	default:
		overflow = c.Cmp(ir.ULT, x, y)
	}
	return result, overflow
}

func (c *call) saturating(op ir.Op) ir.Value {
	x, y := c.args[0], c.args[1]
	switch {
	case op == ir.OpAdd && !c.signed:
		return c.Binary(op, c.Binary(ir.OpUMin, x, c.Not(y)), y)
	case op == ir.OpSub && !c.signed:
		return c.Binary(op, c.Binary(ir.OpUMax, x, y), y)
	}
	result, overflow := c.checked(op)
	limit := c.largest(c.result, c.signed)
	if c.signed { // the true result has the sign of x
		limit = c.Binary(ir.OpXor, c.signs(x), limit)
	}
	return c.Select(overflow, limit, result)
}

// threeWay gives -1, 0 or 1.
func (c *call) threeWay() ir.Value {
	greater := ir.UGT
	if c.signed {
		greater = ir.SGT
	}
	above := c.Resize(c.Cmp(greater, c.args[0], c.args[1]), c.result, false)
	below := c.Resize(c.Cmp(greater, c.args[1], c.args[0]), c.result, false)
	return c.Binary(ir.OpSub, above, below)
}

// funnelShift shifts the concatenation of two integers, and keeps the half that it shifts toward.
func (c *call) funnelShift(left bool) ir.Value {
	f, t, high, low, n := c.F, c.result, c.args[0], c.args[1], c.args[2]
	width := int64(t.Bits())
	if width == 1 { // every count is 0
		return c.Select(f.Bool(left), high, low)
	}
	if count, ok := f.ConstBits(n); ok && width <= 64 {
		n = f.Const(t, count%uint64(width))
	} else if width&(width-1) == 0 {
		n = c.Imm(ir.OpAnd, n, width-1)
	} else {
		n = c.Imm(ir.OpURem, n, width)
	}
	switch {
	case high == low && left:
		return c.Binary(ir.OpRotl, high, n)
	case high == low:
		return c.Binary(ir.OpRotl, high, c.Binary(ir.OpSub, f.Int(t, width), n))
	}
	// The other half moves by width-n, in two steps since n may be 0.
	rest := c.Binary(ir.OpSub, f.Int(t, width-1), n)
	if left {
		return c.Binary(ir.OpOr, c.Binary(ir.OpShl, high, n), c.Binary(ir.OpLShr, c.Imm(ir.OpLShr, low, 1), rest))
	}
	return c.Binary(ir.OpOr, c.Binary(ir.OpLShr, low, n), c.Binary(ir.OpShl, c.Imm(ir.OpShl, high, 1), rest))
}

// reverse reverses the order of x's groups of unit bits.
func (r *resolver) reverse(x ir.Value, unit int) ir.Value {
	t := r.F.Type(x)
	width := t.Bits()
	switch {
	case width <= unit:
		return x
	case width > 64:
		low := r.reverse(r.Resize(x, t.WithElem(ir.I64), false), unit)
		high := r.reverse(r.Resize(r.Imm(ir.OpLShr, x, 64), t.WithElem(ir.Int(width-64)), false), unit)
		return r.Binary(ir.OpOr, r.Imm(ir.OpShl, r.Resize(low, t, false), int64(width-64)), r.Resize(high, t, false))
	case width&(width-1) != 0:
		wide := r.reverse(r.Resize(x, t.WithElem(ir.I64), false), unit)
		return r.Resize(r.Imm(ir.OpLShr, wide, int64(64-width)), t, false)
	}
	for n := unit; n < width/2; n *= 2 {
		lower := int64(^uint64(0) / (1<<n + 1)) // n ones, n zeros, and so on
		up := r.Imm(ir.OpShl, r.Imm(ir.OpAnd, x, lower), int64(n))
		x = r.Binary(ir.OpOr, up, r.Imm(ir.OpAnd, r.Imm(ir.OpLShr, x, int64(n)), lower))
	}
	return r.Imm(ir.OpRotl, x, int64(width/2))
}
