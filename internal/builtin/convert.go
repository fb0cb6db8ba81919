package builtin

import (
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

// convert is convert_TYPE, with any of its suffixes.
func (c *call) convert() ir.Value {
	x, from, to := c.args[0], c.F.Type(c.args[0]), c.result
	switch {
	case from.IsInt() && to.IsInt():
		if c.Saturate {
			x = c.clampInt(x, c.signed, to, c.To.IsSigned())
		}
		return c.Resize(x, to, c.signed)
	case from.IsInt():
		return c.intToFloat(x, c.signed, to, c.Rounding)
	case to.IsFloat():
		return c.narrow(c.widen(x, to), to, c.Rounding)
	}
	switch x = c.widen(x, from.WithElem(ir.F32)); c.Rounding {
	case "rte":
		x = c.Unary(ir.OpRint, x)
	case "rtp":
		x = c.Unary(ir.OpCeil, x)
	case "rtn":
		x = c.Unary(ir.OpFloor, x)
	}
	if c.Saturate {
		return c.saturateFloat(x, to, c.To.IsSigned())
	}
	return c.floatToInt(x, to, c.To.IsSigned())
}

// valueBits returns the number of bits in the greatest integer of type t.
func valueBits(t ir.Type, signed bool) int {
	if signed {
		return t.Bits() - 1
	}
	return t.Bits()
}

// clampInt brings x into the range of another type.
func (r *resolver) clampInt(x ir.Value, signed bool, to ir.Type, toSigned bool) ir.Value {
	have, room := valueBits(r.F.Type(x), signed), valueBits(to, toSigned)
	switch {
	case signed && !toSigned:
		x = r.Imm(ir.OpSMax, x, 0)
	case signed && have > room:
		x = r.Imm(ir.OpSMax, x, -1<<room)
	}
	switch {
	case have <= room:
		return x
	case signed:
		return r.Imm(ir.OpSMin, x, 1<<room-1)
	}
	return r.Imm(ir.OpUMin, x, 1<<room-1)
}

// floatToInt prefers the conversion to int, which is the one that every processor has.
func (r *resolver) floatToInt(x ir.Value, to ir.Type, signed bool) ir.Value {
	switch {
	case valueBits(to, signed) <= 31:
		return r.Resize(r.Op(ir.OpFPToSI, to.WithElem(ir.I32), x), to, true)
	case signed:
		return r.Op(ir.OpFPToSI, to, x)
	}
	return r.Op(ir.OpFPToUI, to, x)
}

// saturateFloat truncates x to the nearest integer of type to, and NaN to 0.
func (r *resolver) saturateFloat(x ir.Value, to ir.Type, signed bool) ir.Value {
	x = r.widen(x, to.WithElem(ir.F32))
	f, t, room := r.F, r.F.Type(x), valueBits(to, signed)
	end, least := math.Ldexp(1, room), 0.0
	if signed {
		least = -end
	}
	var v ir.Value
	if raised := r.Binary(ir.OpFMax, x, f.Float(t, least)); room <= fractionBits(t)+1 {
		v = r.floatToInt(r.Binary(ir.OpFMin, raised, f.Float(t, end-1)), to, signed)
	} else {
		v = r.Select(r.Cmp(ir.FOGE, x, f.Float(t, end)), r.largest(to, signed), r.floatToInt(raised, to, signed))
	}
	if signed {
		return r.Select(r.Cmp(ir.FORD, x, x), v, f.Zero(to))
	}
	return v
}

func (r *resolver) intToFloat(x ir.Value, signed bool, to ir.Type, rounding string) ir.Value {
	if to.Elem() == ir.F16 { // what float does not hold exactly is beyond half's range
		return r.narrow(r.intToFloat(x, signed, to.WithElem(ir.F32), ""), to, rounding)
	}
	from, op, greater := r.F.Type(x), ir.OpUIToFP, ir.UGT
	if signed {
		op, greater = ir.OpSIToFP, ir.SGT
	}
	if from.Bits() < 32 {
		return r.Op(ir.OpSIToFP, to, r.Resize(x, from.WithElem(ir.I32), signed))
	}
	nearest := r.Op(op, to, x)
	if isNearest(rounding) || from.Bits() <= fractionBits(to) {
		return nearest
	}
	beyond := r.Cmp(ir.FOGE, nearest, r.F.Float(to, math.Ldexp(1, valueBits(from, signed))))
	back := r.Select(beyond, x, r.floatToInt(nearest, from, signed))
	return r.direct(nearest, r.Binary(ir.OpOr, beyond, r.Cmp(greater, back, x)), r.Cmp(greater, x, back), rounding)
}

func isNearest(rounding string) bool { return rounding == "" || rounding == "rte" }

// widen extends the float x to type t, unless it is that wide already.
func (r *resolver) widen(x ir.Value, t ir.Type) ir.Value {
	from := r.F.Type(x)
	if from.Bits() >= t.Bits() {
		return x
	}
	if from.Bits() < 32 && t.Bits() > 32 {
		x = r.Op(ir.OpFPExt, t.WithElem(ir.F32), x)
	}
	return r.Op(ir.OpFPExt, t, x)
}

// narrow rounds the float x to type t, which is no wider.
func (r *resolver) narrow(x ir.Value, t ir.Type, rounding string) ir.Value {
	from := r.F.Type(x)
	if from == t {
		return x
	}
	if from.Bits() > 32 && t.Bits() < 32 {
		// Round to odd first: an inexact float then never looks like a tie, or like a half.
		single := r.narrow(x, t.WithElem(ir.F32), "rtz")
		inexact := r.Resize(r.Cmp(ir.FONE, r.widen(single, from), x), t.WithElem(ir.I32), false)
		x = r.cast(r.Binary(ir.OpOr, r.bits(single), inexact), t.WithElem(ir.F32))
	}
	nearest := r.Op(ir.OpFPTrunc, t, x)
	if isNearest(rounding) {
		return nearest
	}
	back := r.widen(nearest, r.F.Type(x))
	return r.direct(nearest, r.Cmp(ir.FOGT, back, x), r.Cmp(ir.FOLT, back, x), rounding)
}

// direct turns a result rounded to nearest into one rounded in a direction,
// given where it lies above or below the exact value.
func (r *resolver) direct(nearest, above, below ir.Value, rounding string) ir.Value {
	bits := r.bits(nearest)
	var wrong, step ir.Value
	switch t := r.F.Type(bits); rounding {
	case "rtp":
		wrong, step = below, r.Imm(ir.OpOr, r.signs(bits), 1)
	case "rtn":
		wrong, step = above, r.Imm(ir.OpOr, r.Not(r.signs(bits)), 1)
	default:
		wrong, step = r.Select(r.isNegative(bits), below, above), r.F.Int(t, -1)
	}
	return r.cast(r.Select(wrong, r.Binary(ir.OpAdd, bits, step), bits), r.F.Type(nearest))
}
