package opt

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// narrowAddresses has each access in a kernel with Facts.Narrow compute its
// offset in 32 bits: root + (sext(index) << scale) + constant. No object is so
// large that the bits above could matter. narrow then takes the truncations
// that this leaves through the arithmetic of the index.
func narrowAddresses(e *editor) {
	f := e.f
	if !f.Attrs.Has(narrowAttr) {
		return
	}
	var narrowed table[ir.Value]
	e.rewrite(func(v ir.Value) ir.Value {
		if op := f.Op(v); !op.Reads() && !op.Writes() || len(f.Args(v)) == 0 {
			return keep
		}
		base, offset := e.f.SplitOffset(f.Arg(v, 0))
		if offset < -maxDisplacement || offset > maxDisplacement {
			base, offset = f.Arg(v, 0), 0
		}
		p := narrowed.get(base)
		if p == ir.None || f.Inst(p).Block != ir.NoBlock && !e.Dominates(f.Inst(p).Block, e.Block) {
			p = e.narrowAddress(base)
			narrowed.set(base, p)
		}
		p = e.Offset(p, offset)
		f.Args(v)[0] = p
		return keep
	})
}

const (
	maxDisplacement = 8 * ir.MaxIndexStep
	maxOffsets      = 16 // in one address; a longer chain is taken to start at an inner pointer
	scaleDepth      = 4
)

func (e *editor) narrowAddress(p ir.Value) ir.Value {
	f := e.f
	offsets := make([]ir.Value, 0, maxOffsets)
	root, scale, varies := p, 30, false
	for ; f.Op(root) == ir.OpPtrAdd && len(offsets) < maxOffsets; root = f.Arg(root, 0) {
		offset := f.Arg(root, 1)
		offsets, scale, varies = append(offsets, offset), min(scale, e.scaleOf(offset, scaleDepth)), varies || !f.IsConst(offset)
	}
	// An offset from null, or from an integer, may be a whole address.
	if op := f.Op(root); !varies || op == ir.OpConst || op == ir.OpIntToPtr {
		return p
	}
	index := f.Zero(ir.I32)
	for i := len(offsets) - 1; i >= 0; i-- {
		index = e.Binary(ir.OpAdd, index, e.unscaled(offsets[i], scale))
	}
	wide := e.Emit(ir.Inst{Op: ir.OpSExt, Type: ir.I64, Flags: ir.Index}, index)
	return e.Binary(ir.OpPtrAdd, root, e.Imm(ir.OpShl, wide, int64(scale)))
}

// scaleOf returns how many factors of two the arithmetic of the i64 x shows it to have.
func (e *editor) scaleOf(x ir.Value, depth int) int {
	f := e.f
	if c, ok := f.ConstBits(x); ok {
		return bits.TrailingZeros64(c)
	}
	if depth == 0 {
		return 0
	}
	switch args := f.Args(x); f.Op(x) {
	case ir.OpAdd, ir.OpSub:
		return min(e.scaleOf(args[0], depth-1), e.scaleOf(args[1], depth-1))
	case ir.OpMul:
		if f.Op(args[1]) == ir.OpConst {
			return e.scaleOf(args[1], 0)
		}
	case ir.OpShl:
		if n, ok := f.ConstBits(args[1]); ok && n < 64 {
			return int(n)
		}
	case ir.OpAShr: // how LLVM extends an int and scales it at once
		if n, ok := f.ConstBits(args[1]); ok && n < 32 && e.Range(args[0]).LowZeros() >= 32 {
			return 32 - int(n)
		}
	case ir.OpAnd: // and an unsigned one
		if mask, ok := f.ConstBits(args[1]); ok {
			return min(bits.TrailingZeros64(mask), e.scaleOf(args[0], depth-1))
		}
	}
	return 0
}

// unscaled returns the low 32 bits of x>>scale, where scale is at most scaleOf(x).
func (e *editor) unscaled(x ir.Value, scale int) ir.Value {
	f := e.f
	if c, ok := f.ConstInt(x); ok {
		return f.Int(ir.I32, c>>scale)
	}
	if scale == 0 {
		return e.Op(ir.OpTrunc, ir.I32, x)
	}
	op, y, z := f.Op(x), f.Arg(x, 0), f.Arg(x, 1)
	n, _ := f.ConstInt(z)
	switch op {
	case ir.OpMul:
		return e.Imm(op, e.Op(ir.OpTrunc, ir.I32, y), n>>scale)
	case ir.OpShl:
		return e.Imm(ir.OpMul, e.Op(ir.OpTrunc, ir.I32, y), 1<<(int(n)-scale))
	case ir.OpAShr:
		return e.Imm(ir.OpShl, e.Op(ir.OpTrunc, ir.I32, e.Imm(op, y, 32)), 32-n-int64(scale))
	}
	return e.Binary(op, e.unscaled(y, scale), e.unscaled(z, scale))
}
