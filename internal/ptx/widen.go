package ptx

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

const (
	widenBy      = 4
	maxWidenSize = 64 // instructions in the loop's body
)

// widen repeats the body of a loop that reads consecutive elements, if its count
// is a multiple of widenBy, so that the loads can be bundled. The assembler
// unrolls too, but it does not know how buffers are aligned.
func (s *stepper) widen() {
	f, block := s.f, s.latch
	phis := f.Phis(block)
	body := slices.Clone(f.Blocks[block].Insts[len(phis) : len(f.Blocks[block].Insts)-1])
	if len(s.loop.Blocks) != 1 || len(body) > maxWidenSize || !s.countIsMultiple() || !slices.ContainsFunc(body, s.readsOn) {
		return
	}
	branch := f.Terminator(block)
	if note := f.Note(branch); note != nil && note.Unroll == 1 {
		return
	}
	latest := make([]ir.Value, f.NumValues()) // each value's copy in the iteration being written
	for v := range latest {
		latest[v] = ir.Value(v)
	}
	mapped := func(values []ir.Value) []ir.Value {
		copies := make([]ir.Value, len(values))
		for i, v := range values {
			copies[i] = latest[v]
		}
		return copies
	}
	next := make([]ir.Value, len(phis))
	for i, phi := range phis {
		next[i] = f.PhiArg(phi, block)
	}
	s.atEnd(block, func(b *ir.Builder) {
		for range widenBy - 1 {
			for i, x := range mapped(next) {
				latest[phis[i]] = x
			}
			for _, v := range body {
				latest[v] = b.Emit(*f.Inst(v), mapped(f.Args(v))...)
			}
		}
	})
	// The next trip, the test and all that follows the loop see the last copy.
	see := func(v ir.Value) { copy(f.Args(v), mapped(f.Args(v))) }
	for b := range f.Blocks {
		users := f.Blocks[b].Insts
		if ir.Block(b) == block {
			users = append(phis, branch)
		}
		for _, v := range users {
			see(v)
		}
	}
}

// readsOn reports whether v is a load that each iteration moves to the next element.
func (s *stepper) readsOn(v ir.Value) bool {
	f := s.f
	if f.Op(v) != ir.OpLoad || !f.Inst(v).IsPlain() {
		return false
	}
	p, _ := splitAddress(f, f.Arg(v, 0))
	if f.Op(p) != ir.OpPhi || f.Inst(p).Block != s.loop.Header {
		return false
	}
	base, step := splitAddress(f, f.PhiArg(p, s.latch))
	return base == p && step == int64(f.Type(v).Bytes())
}

// countIsMultiple looks for a counter that is tested at the bottom, just after it steps.
func (s *stepper) countIsMultiple() bool {
	f := s.f
	branch := f.Terminator(s.latch)
	if f.Op(branch) != ir.OpCondBr || f.Op(f.Arg(branch, 0)) != ir.OpICmp {
		return false
	}
	test := f.Arg(branch, 0)
	stay := f.Inst(test).Pred()
	if f.Blocks[s.latch].Succs[0] != s.latch {
		stay = stay.Inverse()
	}
	end, knownEnd := f.ConstInt(f.Arg(test, 1))
	return knownEnd && (stay == ir.SLT || stay == ir.ULT || stay == ir.NE) && slices.ContainsFunc(f.Phis(s.latch), func(counter ir.Value) bool {
		first, knownFirst := f.ConstInt(f.PhiArg(counter, s.before))
		step, knownStep := f.ConstInt(s.increment(counter))
		return f.PhiArg(counter, s.latch) == f.Arg(test, 0) && knownFirst && knownStep && 0 <= first && first < end && step > 0 &&
			(end-first)%step == 0 && (end-first)/step%widenBy == 0
	})
}
