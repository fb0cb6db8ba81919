package builtin

import (
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

func bitsType(t ir.Type) ir.Type { return t.WithElem(ir.Int(t.Bits())) }

// fractionBits returns the precision of a floating-point type, less its leading one.
func fractionBits(t ir.Type) int {
	switch t.Elem() {
	case ir.BF16:
		return 7
	case ir.F16:
		return 10
	case ir.F32:
		return 23
	}
	return 52
}

// cast reads the bits of x as type t.
func (r *resolver) cast(x ir.Value, t ir.Type) ir.Value {
	if r.F.Type(x) == t {
		return x
	}
	return r.Op(ir.OpBitcast, t, x)
}

func (r *resolver) bits(x ir.Value) ir.Value { return r.cast(x, bitsType(r.F.Type(x))) }

// blendBits takes the bits of y where mask has ones, and of x elsewhere.
func (r *resolver) blendBits(x, y, mask ir.Value) ir.Value {
	kept := r.Binary(ir.OpAnd, r.bits(x), r.Not(mask))
	return r.cast(r.Binary(ir.OpOr, kept, r.Binary(ir.OpAnd, r.bits(y), mask)), r.F.Type(x))
}

// orderedExtreme is OpFMin or OpFMax with -0 below +0, and if asked, NaN for a NaN.
func (r *resolver) orderedExtreme(op ir.Op, x, y ir.Value, keepNaN bool) ir.Value {
	t, merge := r.F.Type(x), ir.OpOr
	if op == ir.OpFMax {
		merge = ir.OpAnd
	}
	v := r.Select(r.Cmp(ir.FOEQ, x, y), r.cast(r.Binary(merge, r.bits(x), r.bits(y)), t), r.Binary(op, x, y))
	if keepNaN {
		return r.Select(r.Cmp(ir.FUNO, x, y), r.F.Float(t, math.NaN()), v)
	}
	return v
}

func (c *call) relation(p ir.Pred) ir.Value { return c.truth(c.Cmp(p, c.args[0], c.args[1])) }

// truth spells a condition as OpenCL C does: 1 in a scalar, -1 in a vector.
func (c *call) truth(cond ir.Value) ir.Value { return c.Resize(cond, c.result, c.result.IsVector()) }

// A class is a set of kinds of floating-point value, as llvm.is.fpclass numbers them.
// After the two NaNs, the bits run from negative to positive infinity.
type class uint16

const (
	classNaN    class = 1<<0 | 1<<1
	classInf    class = 1<<2 | 1<<9
	classNormal class = 1<<3 | 1<<8
	classFinite class = 0x1f8
)

func (r *resolver) inClass(x ir.Value, set class) ir.Value {
	f, t := r.F, r.F.Type(x)
	switch set {
	case classNaN:
		return r.Cmp(ir.FUNO, x, x)
	case classInf:
		return r.Cmp(ir.FOEQ, r.Unary(ir.OpFAbs, x), f.Float(t, math.Inf(1)))
	case classFinite:
		return r.Cmp(ir.FOLT, r.Unary(ir.OpFAbs, x), f.Float(t, math.Inf(1)))
	}
	// Each kind is a range of encodings.
	sign, normal := uint64(1)<<(t.Bits()-1), uint64(1)<<fractionBits(t)
	inf := sign - normal
	kinds := [...]struct {
		negative, positive class
		from, to           uint64
	}{
		{1 << 5, 1 << 6, 0, 1},
		{1 << 4, 1 << 7, 1, normal},
		{1 << 3, 1 << 8, normal, inf},
		{1 << 2, 1 << 9, inf, inf + 1},
		{1 << 0, 1 << 0, inf + 1, inf + normal/2},
		{1 << 1, 1 << 1, inf + normal/2, sign},
	}
	result := f.Zero(t.WithElem(ir.I1))
	for _, k := range kinds {
		bits, start := r.bits(x), k.from
		switch negative, positive := set&k.negative != 0, set&k.positive != 0; {
		case negative && positive:
			bits = r.Imm(ir.OpAnd, bits, int64(sign-1))
		case negative:
			start += sign
		case !positive:
			continue
		}
		within := r.Cmp(ir.ULT, r.Imm(ir.OpSub, bits, int64(start)), f.Const(bitsType(t), k.to-k.from))
		result = r.Binary(ir.OpOr, result, within)
	}
	return result
}
