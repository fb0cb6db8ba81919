package ptx

import (
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

// uses says how a function's values are used.
type uses struct {
	live     []bool // it needs a register: it is not just folded into addresses
	bitsSeen []bool // something other than arithmetic takes it
	needed   []bool // something takes its result
	escapes  []bool // by parameter: more is done with the pointer than to move it and load
}

func findUses(f *ir.Func, order []ir.Block) uses {
	n := f.NumValues()
	u := uses{make([]bool, n), make([]bool, n), make([]bool, n), make([]bool, len(f.Params))}
	var work []ir.Value
	for _, b := range order {
		for _, v := range f.Blocks[b].Insts {
			if f.Inst(v).HasEffect() {
				u.live[v], work = true, append(work, v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		in := f.Inst(v)
		for i, a := range f.Args(v) {
			switch {
			case i == 0 && in.Op.Reads(), i == 0 && in.Op == ir.OpStore:
				a, _ = splitAddress(f, a)
			case i == 1 && in.Op == ir.OpPtrAdd:
				a = splitOffset(f, a).index
			}
			if root := rootOf(f, a); f.Op(root) == ir.OpParam && in.Op != ir.OpPtrAdd && (in.Op != ir.OpLoad || !in.IsPlain()) {
				u.escapes[f.Inst(root).Aux] = true
			}
			u.needed[a] = true
			u.bitsSeen[a] = u.bitsSeen[a] || !isNumeric(in.Op)
			if !u.live[a] {
				u.live[a], work = true, append(work, a)
			}
		}
	}
	return u
}

// isNumeric reports whether op treats all NaNs alike.
func isNumeric(op ir.Op) bool {
	return op.IsFloatArith() && op != ir.OpFNeg && op != ir.OpFAbs || op == ir.OpFCmp || op >= ir.OpFPTrunc && op <= ir.OpFPToSI
}

func rootOf(f *ir.Func, p ir.Value) ir.Value {
	for f.Op(p) == ir.OpPtrAdd {
		p = f.Arg(p, 0)
	}
	return p
}

// splitAddress takes from p the constant that an instruction can add to it.
func splitAddress(f *ir.Func, p ir.Value) (base ir.Value, offset int64) {
	for f.Op(p) == ir.OpPtrAdd {
		n, ok := f.ConstInt(f.Arg(p, 1))
		if !ok || n != int64(int32(n)) || max(offset+n, -offset-n) > math.MaxInt32-MaxAccess {
			break
		}
		p, offset = f.Arg(p, 0), offset+n
	}
	return p, offset
}

// A scaled is a count of bytes: an index, extended to 64 bits, times a scale.
type scaled struct {
	index  ir.Value
	extend ir.Op // invalid if the index has 64 bits; the scale is then 1
	scale  int64

	inRange bool // the extension has the Index flag
}

func splitOffset(f *ir.Func, offset ir.Value) scaled {
	x, scale := offset, int64(1)
	if op := f.Op(x); op == ir.OpShl || op == ir.OpMul {
		switch n, ok := f.ConstBits(f.Arg(x, 1)); {
		case ok && op == ir.OpShl && n < 31:
			x, scale = f.Arg(x, 0), 1<<n
		case ok && op == ir.OpMul && n <= math.MaxInt32:
			x, scale = f.Arg(x, 0), int64(n)
		}
	}
	if op := f.Op(x); (op == ir.OpSExt || op == ir.OpZExt) && f.Type(f.Arg(x, 0)) == ir.I32 {
		return scaled{f.Arg(x, 0), op, scale, f.Inst(x).Flags&ir.Index != 0}
	}
	return scaled{index: offset, scale: 1}
}
