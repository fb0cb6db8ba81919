package lanes

import "github.com/weftcompute/weft/internal/ir"

// signBits has the top bit of each byte of a word.
const signBits = 0x80808080

// matrixRow emits an OpMatrixMad for one sub-group. The row goes through memory,
// from where a word is broadcast at no cost to the arithmetic units.
func (e *emitter) matrixRow(k ir.Factors, args []bundle, row int) []ir.Value {
	words, sums := e.vectorType(ir.I32), e.vectorType(k.Sum())
	native := k != ir.Halves && e.target.Supports(ir.OpDot, sums, words)
	signedA, signedB := k.Signed()
	dot := func(sum, a, b ir.Value) ir.Value {
		switch {
		case !native:
			return e.Dot(k, sum, a, b)
		case k == ir.BFloats:
			return e.Emit(ir.Inst{Op: ir.OpDot, Sub: uint8(k), Type: sums}, sum, b, a)
		case !signedB:
			a, b = b, a
		}
		return e.Emit(ir.Inst{Op: ir.OpDot, Sub: uint8(ir.U8S8), Type: sums}, sum, a, b)
	}
	// Processors multiply unsigned bytes by signed ones. Flipping the signs of a makes
	// it the other kind; what that adds depends on b alone, so rows share it.
	flip, signs := native && k.Sum() == ir.I32 && signedA == signedB, e.F.Const(words, signBits)

	a := e.vectors(args[1], row)
	for i := range a {
		if flip {
			a[i] = e.Binary(ir.OpXor, a[i], signs)
		}
		if e.k.local[0] > ir.MatrixDepth {
			a[i] = e.Op(ir.OpTrunc, e.vectorType(ir.I16), a[i])
		}
	}
	word := e.spill(slotOperands, ir.I32, a...)
	parts := e.vectors(args[0], row)
	for col := range parts {
		first, excess := col*e.Lanes/16*ir.MatrixDepth, e.F.Zero(sums)
		for j, column := range args[2:] {
			b := e.vector(column, cell{row, col}, 0)
			parts[col] = dot(parts[col], e.splat(word(e.F.Int(ir.I64, int64(first+j))), words), b)
			if flip {
				excess = dot(excess, signs, b)
			}
		}
		if flip {
			parts[col] = e.Binary(ir.OpSub, parts[col], excess)
		}
	}
	return parts
}
