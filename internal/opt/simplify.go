package opt

import "github.com/weftcompute/weft/internal/ir"

// simplify is the plain rewrite, with two more sources of constants: conditions
// that a dominating branch has decided, and variables that never change.
func simplify(e *editor) {
	s := simplifier{editor: e, facts: make([]fact, 1, 32), entered: ir.NoBlock}
	e.refold = true
	e.rewrite(s.visit)
	e.refold = false
}

type simplifier struct {
	*editor
	entered ir.Block
	about   table[int32] // the last fact about a value
	facts   []fact
}

// A fact says that "subject pred other" holds in the blocks that block
// dominates. For an i1 it is that the subject equals a constant.
type fact struct {
	pred  ir.Pred
	other ir.Value
	block ir.Block
	prev  int32
}

// maxFacts is how many of the facts about a value are looked at.
const maxFacts = 6

func (s *simplifier) visit(v ir.Value) ir.Value {
	f := s.f
	if s.entered != s.Block {
		s.entered = s.Block
		s.enter(s.Block)
	}
	in, args := f.Inst(v), f.Args(v)
	switch in.Op {
	case ir.OpLoad:
		if !in.IsPlain() {
			break
		}
		if base, _ := s.f.SplitOffset(args[0]); f.Op(base) == ir.OpSelect {
			return s.chosenLoad(*in, args[0])
		}
		return s.constantLoad(in.Type, args[0])
	case ir.OpMaskedLoad, ir.OpMaskedStore:
		return s.unmask(v)
	case ir.OpICmp:
		if t := f.Type(args[0]); t == ir.I32 || t == ir.I64 {
			if holds, known := s.decide(in.Pred(), args[0], args[1]); known {
				return f.Bool(holds)
			}
		}
	case ir.OpCondBr, ir.OpSelect, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpZExt, ir.OpSExt:
		for i, a := range args {
			if n := s.latest(a); n != 0 && f.Type(a) == ir.I1 {
				args[i] = s.facts[n].other
			}
		}
	}
	return keep
}

// unmask makes plain an access whose mask is all true, and removes one whose mask is all false.
func (s *simplifier) unmask(v ir.Value) ir.Value {
	in, args := *s.f.Inst(v), s.f.Args(v)
	last := len(args) - 1
	switch bits, known := s.f.ConstBits(args[last]); {
	case !known:
		return keep
	case bits != 0:
		if in.Op = ir.OpLoad; last == 2 {
			in.Op = ir.OpStore
		}
		return s.Emit(in, args[:last]...)
	case in.Op == ir.OpMaskedLoad:
		return s.f.Zero(in.Type)
	}
	return v
}

// chosenLoad turns a load from one of two private variables into a choice
// between loads from both, which lets them be promoted. C++ has it in std::min.
func (s *simplifier) chosenLoad(load ir.Inst, p ir.Value) ir.Value {
	choice, offset := s.f.SplitOffset(p)
	if !isLegal(load.Type) {
		return keep
	}
	args := s.f.Args(choice)
	for _, q := range args[1:] {
		t, align, at := s.object(q)
		if at += offset; s.f.Type(q).Space() != ir.Private || at < 0 || at > s.f.Module.Types.Size(t)-int64(load.Type.Bytes()) {
			return keep
		}
		load.Aux = uint32(ir.Aligned(min(load.Access().Align(), alignAt(align, at))))
	}
	return s.Select(args[0], s.Emit(load, s.Offset(args[1], offset)), s.Emit(load, s.Offset(args[2], offset)))
}

// enter learns from the branch that is the only way into b.
func (s *simplifier) enter(b ir.Block) {
	preds := s.cfg.Preds(b)
	if len(preds) == 0 || len(preds) > 1 && !s.cfg.Dominates(b, preds[1]) {
		return
	}
	if br := s.f.Terminator(preds[0]); s.f.Op(br) == ir.OpCondBr {
		s.learn(s.f.Arg(br, 0), s.f.Blocks[preds[0]].Succs[0] == b, 4)
	}
}

func (s *simplifier) learn(cond ir.Value, holds bool, depth int) {
	s.record(cond, ir.EQ, s.f.Bool(holds))
	switch in, args := s.f.Inst(cond), s.f.Args(cond); {
	case in.Op == ir.OpICmp && s.f.Type(args[0]) != ir.I1:
		p := in.Pred()
		if !holds {
			p = p.Inverse()
		}
		s.record(args[0], p, args[1])
		s.record(args[1], p.Swapped(), args[0])
	case depth > 0 && (in.Op == ir.OpAnd && holds || in.Op == ir.OpOr && !holds):
		s.learn(args[0], holds, depth-1)
		s.learn(args[1], holds, depth-1)
	}
}

func (s *simplifier) record(subject ir.Value, p ir.Pred, other ir.Value) {
	if !s.f.IsConst(subject) {
		s.facts = append(s.facts, fact{p, other, s.Block, s.latest(subject)})
		s.about.set(subject, int32(len(s.facts)-1))
	}
}

// latest returns the last fact about v that holds here. Those before it hold too.
func (s *simplifier) latest(v ir.Value) int32 {
	n := s.about.get(v)
	for n != 0 && !s.cfg.Dominates(s.facts[n].block, s.Block) {
		n = s.facts[n].prev
		s.about[v] = n
	}
	return n
}

// decide reports whether "x p y" holds, if the facts say.
func (s *simplifier) decide(p ir.Pred, x, y ir.Value) (holds, known bool) {
	if s.latest(x) == 0 && s.latest(y) == 0 {
		return false, false
	}
	for n, left := s.latest(x), maxFacts; n != 0 && left > 0; n, left = s.facts[n].prev, left-1 {
		if fact := s.facts[n]; fact.other == y && (implies(fact.pred, p) || implies(fact.pred, p.Inverse())) {
			return implies(fact.pred, p), true
		}
	}
	rx, ry := s.rangeHere(x), s.rangeHere(y)
	holds = rx.Always(p, ry)
	return holds, holds || rx.Always(p.Inverse(), ry)
}

func (s *simplifier) rangeHere(v ir.Value) ir.Range {
	r := s.Range(v)
	for n, left := s.latest(v), maxFacts; n != 0 && left > 0; n, left = s.facts[n].prev, left-1 {
		r = r.Where(s.facts[n].pred, s.Range(s.facts[n].other))
	}
	return r
}

// implies reports whether integers that have p between them have q.
func implies(p, q ir.Pred) bool {
	switch p {
	case ir.EQ:
		return q == p || q == ir.ULE || q == ir.UGE || q == ir.SLE || q == ir.SGE
	case ir.ULT, ir.UGT, ir.SLT, ir.SGT:
		return q == p || q == p.Inverse().Swapped() || q == ir.NE
	}
	return q == p
}

// constantLoad returns the number that a load from a read-only variable gives, or keep.
func (e *editor) constantLoad(t ir.Type, p ir.Value) ir.Value {
	f := e.f
	base, offset := e.f.SplitOffset(p)
	if f.Op(base) != ir.OpGlobalAddr || t.IsVector() || t.IsPtr() || t.Kind() >= ir.KindLabel || t.Bits() > 64 {
		return keep
	}
	g := f.Module.Globals[f.Inst(base).Aux]
	if !g.ReadOnly && g.Space != ir.Constant || g.Space == ir.Local || g.Init == ir.None ||
		offset < 0 || offset > f.Module.Types.Size(g.Type)-int64(t.Bytes()) {
		return keep
	}
	var bits uint64
	for i := range int64(t.Bytes()) {
		b, ok := byteOf(f.Module, g.Init, offset+i)
		if !ok {
			return keep
		}
		bits |= uint64(b) << (8 * i)
	}
	return f.Const(t, bits)
}

// byteOf returns a byte of the initialiser v, unless it is part of an address.
func byteOf(m *ir.Module, v ir.Value, offset int64) (byte, bool) {
	switch in := m.Data.Inst(v); {
	case in.Op == ir.OpUndef || in.Op == ir.OpPoison || in.Op == ir.OpConst && in.Bits() == 0:
		return 0, true
	case in.Op == ir.OpBytes && offset < int64(len(m.Data.Text(v))):
		return m.Data.Text(v)[offset], true
	case !in.Type.IsAggregate() && (offset >= int64(in.Type.Bytes()) || in.Type.Bits()%8 != 0 || in.Type.Bits() > 64):
		return 0, false
	case in.Op == ir.OpConst:
		return byte(in.Bits() >> (8 * (offset % int64(in.Type.Bits()/8)))), true
	case in.Op == ir.OpAggregate && len(m.Data.Args(v)) > 0:
		i := memberAt(&m.Types, in.Type, offset)
		_, start := m.Types.Member(in.Type, i)
		return byteOf(m, m.Data.Arg(v, int(i)), offset-start)
	}
	return 0, false
}
