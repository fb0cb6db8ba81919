package analysis

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// ProductRows is the most rows that Product returns.
const ProductRows = 8

// Product returns the rows of the matrix product that insts starts with: the
// leading OpMatrixMads that have one right factor, and do not need each other.
func Product(f *ir.Func, insts []ir.Value) []ir.Value {
	first, n := insts[0], 1
	for ; n < min(len(insts), ProductRows); n++ {
		v := insts[n]
		if f.Op(v) != ir.OpMatrixMad || f.Inst(v).Sub != f.Inst(first).Sub || !slices.Equal(f.Args(v)[2:], f.Args(first)[2:]) ||
			slices.Contains(insts[:n], f.Arg(v, 0)) || slices.Contains(insts[:n], f.Arg(v, 1)) {
			break
		}
	}
	return insts[:n]
}
