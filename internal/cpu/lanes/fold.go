package lanes

import "github.com/weftcompute/weft/internal/ir"

// A group whose rows would leave much of a vector empty can run as one long row.

// foldGroup has f find its local ids in one row, and returns the size of that.
func foldGroup(f *ir.Func, local [3]int) [3]int {
	below := [3]int{1, local[0], local[0] * local[1]}
	redefine(f, func(b *ir.Builder, v ir.Value) {
		if in := *f.Inst(v); isLocalID(&in) {
			rest := divideSmall(b, b.Query(in.Type, ir.LocalID, 0), below[in.Aux])
			if n := local[in.Aux]; n&(n-1) == 0 {
				f.Set(v, ir.Inst{Op: ir.OpAnd, Type: in.Type}, rest, f.Int(in.Type, int64(n-1)))
			} else {
				f.Set(v, ir.Inst{Op: ir.OpSub, Type: in.Type}, rest, b.Imm(ir.OpMul, divideSmall(b, rest, n), int64(n)))
			}
		}
	})
	return [3]int{local[0] * local[1] * local[2], 1, 1}
}

// MaxGroupSize is the most work-items that a group may have.
const MaxGroupSize = 1 << 12

// divideSmall divides x by n, both at most MaxGroupSize.
func divideSmall(b *ir.Builder, x ir.Value, n int) ir.Value {
	if n&(n-1) == 0 {
		return b.Imm(ir.OpLShr, x, log2(int64(n)))
	}
	shift := 0
	for 1<<shift < n*MaxGroupSize {
		shift++
	}
	return b.Imm(ir.OpLShr, b.Imm(ir.OpMul, x, int64((1<<shift+n-1)/n)), int64(shift))
}
