package ptx

import (
	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

const (
	maxStepped   = 8 // pointers in a loop: each holds two registers
	maxStepDepth = 6 // of an index's expression
)

// stepPointers turns an address whose 32-bit index moves evenly through a loop
// into a pointer that is advanced. The assembler must assume that an index can
// wrap, and so would extend it anew in each copy of a loop that it unrolls.
func stepPointers(f *ir.Func) {
	cfg := ir.NewCFG(f)
	loops := analysis.FindLoops(f, cfg)
	for _, l := range loops.All {
		if preds := cfg.Preds(l.Header); l.Inner && len(preds) == 2 {
			s := stepper{f: f, loops: loops, loop: l, before: preds[0], latch: preds[1]}
			s.run(cfg)
			s.widen()
		}
	}
}

type stepper struct {
	f             *ir.Func
	loops         *analysis.Loops
	loop          *analysis.Loop
	before, latch ir.Block
}

func (s *stepper) run(cfg *ir.CFG) {
	f := s.f
	// An index that is used in every iteration is in range in every one, so it never wraps.
	var accesses []ir.Value
	for _, b := range s.loop.Blocks {
		for _, v := range f.Blocks[b].Insts {
			if op := f.Op(v); (op == ir.OpLoad || op == ir.OpStore) && cfg.Dominates(b, s.latch) {
				accesses = append(accesses, v)
			}
		}
	}
	stepped := 0
	for _, v := range accesses {
		if p, _ := splitAddress(f, f.Arg(v, 0)); stepped < maxStepped && s.canStep(p) {
			s.step(p)
			stepped++
		}
	}
}

func (s *stepper) invariant(v ir.Value) bool { return !s.loops.Contains(s.loop, s.f.Inst(v).Block) }

func (s *stepper) canStep(p ir.Value) bool {
	f := s.f
	if f.Op(p) != ir.OpPtrAdd || s.invariant(p) || isShortPointer(f.Type(p)) || !s.invariant(f.Arg(p, 0)) {
		return false
	}
	offset := splitOffset(f, f.Arg(p, 1))
	return offset.inRange && !s.invariant(offset.index) && s.isAffine(offset.index, maxStepDepth)
}

// increment returns what each iteration adds to v, if it is a counter.
func (s *stepper) increment(v ir.Value) ir.Value {
	f := s.f
	if f.Op(v) != ir.OpPhi || f.Inst(v).Block != s.loop.Header {
		return ir.None
	}
	if next := f.PhiArg(v, s.latch); f.Op(next) == ir.OpAdd {
		for i, a := range f.Args(next) {
			if other := f.Arg(next, 1-i); a == v && s.invariant(other) {
				return other
			}
		}
	}
	return ir.None
}

func (s *stepper) isAffine(v ir.Value, depth int) bool {
	if s.invariant(v) || s.increment(v) != ir.None {
		return true
	}
	switch args := s.f.Args(v); s.f.Op(v) {
	case ir.OpAdd, ir.OpSub:
	case ir.OpMul:
		if !s.invariant(args[0]) && !s.invariant(args[1]) {
			return false
		}
	case ir.OpShl:
		if n, ok := s.f.ConstBits(args[1]); !ok || n >= 32 {
			return false
		}
	default:
		return false
	}
	return depth > 0 && s.isAffine(s.f.Arg(v, 0), depth-1) && s.isAffine(s.f.Arg(v, 1), depth-1)
}

// line computes an affine value's start, and what each iteration adds to it.
func (s *stepper) line(b *ir.Builder, v ir.Value) (start, step ir.Value) {
	f := s.f
	if s.invariant(v) {
		return v, f.Zero(ir.I32)
	}
	if step := s.increment(v); step != ir.None {
		return f.PhiArg(v, s.before), step
	}
	op := f.Op(v)
	x, dx := s.line(b, f.Arg(v, 0))
	y, dy := s.line(b, f.Arg(v, 1))
	switch {
	case op == ir.OpAdd, op == ir.OpSub:
		step = b.Binary(op, dx, dy)
	case s.invariant(f.Arg(v, 1)):
		step = b.Binary(op, dx, y)
	default:
		step = b.Binary(op, x, dy)
	}
	return b.Binary(op, x, y), step
}

func (s *stepper) step(p ir.Value) {
	f := s.f
	root, offset := f.Arg(p, 0), splitOffset(f, f.Arg(p, 1))
	advance := func(b *ir.Builder, p, index ir.Value) ir.Value {
		return b.Binary(ir.OpPtrAdd, p, b.Imm(ir.OpMul, b.Op(ir.OpSExt, ir.I64, index), offset.scale))
	}
	phi := (&ir.Builder{F: f, Block: s.loop.Header}).Phi(f.Type(p))
	var start, step ir.Value
	s.atEnd(s.before, func(b *ir.Builder) {
		start, step = s.line(b, offset.index)
		f.AddIncoming(phi, advance(b, root, start), s.before)
	})
	s.atEnd(s.latch, func(b *ir.Builder) { f.AddIncoming(phi, advance(b, phi, step), s.latch) })
	f.Set(p, ir.Inst{Op: ir.OpPtrAdd, Type: f.Type(p)}, phi, f.Zero(ir.I64))
}

// atEnd lets build add instructions before the terminator of b.
func (s *stepper) atEnd(b ir.Block, build func(*ir.Builder)) {
	last, data := s.f.Terminator(b), &s.f.Blocks[b]
	data.Insts = data.Insts[:len(data.Insts)-1]
	build(&ir.Builder{F: s.f, Block: b, Fold: true})
	s.f.Append(b, last)
}
