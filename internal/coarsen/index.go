package coarsen

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// maxSumDepth bounds the search for the terms of an index.
const maxSumDepth = 10

type term struct {
	x     ir.Value
	times int32
}

// A sum is a 32-bit index, in wrapping arithmetic.
type sum struct {
	terms    []term
	constant int32
}

// sortIndices spells each index as its terms in one order, with its constant outside.
// However the source grouped them, the accesses of neighbouring items then have the
// same base, by which the optimiser finds those that repeat, and PTX those that it can join.
func sortIndices(f *ir.Func) {
	for block := range f.Blocks {
		b, insts := &ir.Builder{F: f, Block: ir.Block(block)}, f.Blocks[block].Insts
		f.Blocks[block].Insts = nil
		for _, v := range insts {
			if in := *f.Inst(v); in.Op == ir.OpSExt && in.Flags&ir.Index != 0 && in.Type == ir.I64 {
				var s sum
				s.add(f, f.Arg(v, 0), 1, maxSumDepth)
				step := s.constant % ir.MaxIndexStep
				s.constant -= step
				f.Set(v, ir.Inst{Op: ir.OpAdd, Type: ir.I64, Pos: in.Pos}, b.Emit(in, s.emit(b)), f.Int(ir.I64, int64(step)))
			}
			f.Append(b.Block, v)
		}
	}
}

func (s *sum) add(f *ir.Func, x ir.Value, times int32, depth int) {
	op, args := f.Op(x), f.Args(x)
	switch {
	case op == ir.OpConst:
		s.constant += times * int32(f.Inst(x).Bits())
	case depth > 0 && op == ir.OpAdd:
		s.add(f, args[0], times, depth-1)
		s.add(f, args[1], times, depth-1)
	case depth > 0 && op == ir.OpSub:
		s.add(f, args[0], times, depth-1)
		s.add(f, args[1], -times, depth-1)
	case depth > 0 && op == ir.OpMul && f.Op(args[1]) == ir.OpConst:
		s.add(f, args[0], times*int32(f.Inst(args[1]).Bits()), depth-1)
	case depth > 0 && op == ir.OpShl && f.Op(args[1]) == ir.OpConst && f.Inst(args[1]).Bits() < 32:
		s.add(f, args[0], times<<f.Inst(args[1]).Bits(), depth-1)
	default:
		at, found := slices.BinarySearchFunc(s.terms, x, func(t term, x ir.Value) int { return cmp.Compare(t.x, x) })
		if !found {
			s.terms = slices.Insert(s.terms, at, term{x: x})
		}
		s.terms[at].times += times
	}
}

func (s *sum) emit(b *ir.Builder) ir.Value {
	total := b.F.Zero(ir.I32)
	for _, t := range s.terms {
		total = b.Binary(ir.OpAdd, total, b.Imm(ir.OpMul, t.x, int64(t.times)))
	}
	return b.Imm(ir.OpAdd, total, int64(s.constant))
}
