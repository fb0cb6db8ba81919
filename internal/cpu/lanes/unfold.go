package lanes

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// A kernel often cuts one long row of work-items into teams, by id/32 and id%32. With
// a row for each team, the quotient is a scalar and the remainder has a stride. Such a
// shift or mask is a cut. The smallest team of any cut sets the width of the rows,
// which may be that of the whole group.

// unfoldGroup lays out f's group, which is one row, in teams of at least a vector, and returns its size.
// Every local id is that along the row: opt.Specialise has made the others zero.
func unfoldGroup(f *ir.Func, size, lanes int) [3]int {
	cuts, width := findCuts(f, lanes), size&-size
	for _, team := range cuts {
		width = min(width, team)
	}
	if len(cuts) == 0 || width < lanes {
		return [3]int{size, 1, 1}
	}
	redefine(f, func(b *ir.Builder, v ir.Value) {
		switch in := *f.Inst(v); {
		case isLocalID(&in) && width < size:
			row := b.Imm(ir.OpShl, b.Query(in.Type, ir.LocalID, 1), log2(int64(width)))
			f.Set(v, ir.Inst{Op: ir.OpAdd, Type: in.Type}, row, b.Query(in.Type, ir.LocalID, 0))
		case cuts[v] != 0:
			// Take the result of the team's first work-item, and add the place in the team if the cut keeps it.
			x, by := b.Query(in.Type, ir.LocalID, 0), f.Arg(v, 1)
			first := b.Binary(in.Op, b.Binary(ir.OpSub, f.Arg(v, 0), x), by)
			if n, _ := f.ConstBits(by); in.Op != ir.OpAnd || n&1 == 0 {
				x = f.Zero(in.Type)
			}
			f.Set(v, ir.Inst{Op: ir.OpAdd, Type: in.Type, Pos: in.Pos}, first, x)
		}
	})
	f.ReqdGroupSize = [3]int{width, size / width, 1}
	opt.Clean(f)
	return f.ReqdGroupSize
}

// findCuts returns the shifts and masks that keep or drop all of a work-item's place in a team, with the largest such team.
func findCuts(f *ir.Func, lanes int) map[ir.Value]int {
	cuts, ranges := map[ir.Value]int{}, ir.Builder{F: f}
	for _, block := range f.Blocks {
		for _, v := range block.Insts {
			op := f.Op(v)
			if op != ir.OpLShr && op != ir.OpAShr && op != ir.OpAnd || f.Type(v).Bits() < 32 {
				continue
			}
			by, ok := f.ConstBits(f.Arg(v, 1))
			low := by // how many low bits it treats alike
			if op == ir.OpAnd {
				low = uint64(max(bits.TrailingZeros64(by), bits.TrailingZeros64(^by)))
			}
			if !ok || low >= uint64(f.Type(v).Bits()) {
				continue
			}
			if team := 1 << min(int(low), sharedBits(&ranges, f.Arg(v, 0), maxSharedDepth)); team >= lanes {
				cuts[v] = team
			}
		}
	}
	return cuts
}

const maxSharedDepth = 4

// sharedBits returns how many low bits v has in common with the local id.
func sharedBits(b *ir.Builder, v ir.Value, depth int) int {
	f := b.F
	switch in, args := f.Inst(v), f.Args(v); {
	case isLocalID(in):
		return int(log2(MaxGroupSize))
	case depth == 0 || len(args) != 2:
	case in.Op == ir.OpAdd:
		return max(min(sharedBits(b, args[0], depth-1), b.Range(args[1]).LowZeros()), min(sharedBits(b, args[1], depth-1), b.Range(args[0]).LowZeros()))
	case in.Op == ir.OpPhi:
		for i, next := range args {
			if f.Op(next) == ir.OpAdd && f.Arg(next, 0) == v {
				return min(sharedBits(b, args[1-i], depth-1), b.Range(f.Arg(next, 1)).LowZeros())
			}
		}
	}
	return 0
}
