package ir

import "math"

func (b *Builder) foldCompare(in *Inst, x, y Value) Value {
	f, p, t := b.F, in.Pred(), b.F.Type(x)
	switch {
	case p == FFalse || p == FTrue:
		return f.Const(in.Type, bit(p == FTrue))
	case f.Op(x).IsConst() && !f.Op(y).IsConst():
		return b.Emit(Inst{Op: in.Op, Sub: uint8(p.Swapped()), Flags: in.Flags, Type: in.Type}, y, x)
	case in.Op == OpFCmp:
		return None
	case x == y:
		return f.Const(in.Type, bit(compareInts(p, 1, 0, 0)))
	case !t.IsInt():
		return None
	}
	c, isConst := f.ConstInt(y)
	if isConst {
		if v := b.foldCompareImm(p, x, y, c); v != None {
			return v
		}
	}
	if t.IsVector() {
		return None
	}
	if l, r := f.insts[x], f.insts[y]; (p == EQ || p == NE) && l.Op == OpZExt && r.Op == OpZExt && f.Type(l.arg[0]) == I1 && f.Type(r.arg[0]) == I1 {
		return b.Binary(OpXor, l.arg[0], b.Binary(OpXor, r.arg[0], f.Bool(p == EQ)))
	}
	rx, ry := b.Range(x), b.Range(y)
	if holds := rx.Always(p, ry); holds || rx.Always(p.Inverse(), ry) {
		return f.Bool(holds)
	}
	if isConst && p != EQ && p != NE {
		// One spelling for each test lets equal ones be found. The ranges have
		// dealt with constants that would wrap.
		switch p {
		case SLE, ULE:
			return b.Cmp(p-1, x, f.Int(t, c+1))
		case SGE, UGE:
			return b.Cmp(p-1, x, f.Int(t, c-1))
		}
		if p == UGT && c == 0 {
			return b.Cmp(NE, x, y)
		} else if p == ULT && c == 1 {
			return b.Cmp(EQ, x, f.Zero(t))
		}
	}
	if t == I64 {
		return b.narrowCompare(p, x, y, rx, ry)
	}
	return None
}

// foldCompareImm folds "x p y", where y is the constant c.
func (b *Builder) foldCompareImm(p Pred, x, y Value, c int64) Value {
	f := b.F
	in := f.insts[x]
	// A value that is one of two constants compares as its condition does.
	cond, ifTrue, ifFalse := in.arg[0], None, None
	switch {
	case (in.Op == OpZExt || in.Op == OpSExt) && f.Type(cond).IsBool():
		ifTrue, ifFalse = f.Int(in.Type, 1-2*int64(bit(in.Op == OpSExt))), f.Zero(in.Type)
	case in.Op == OpSelect && f.Op(in.arg[1]) == OpConst && f.Op(in.arg[2]) == OpConst:
		ifTrue, ifFalse = in.arg[1], in.arg[2]
	case in.Type.IsBool():
		cond, ifTrue, ifFalse = x, f.Int(in.Type, 1), f.Zero(in.Type)
	}
	if ifTrue != None {
		return b.Select(cond, b.Cmp(p, ifTrue, y), b.Cmp(p, ifFalse, y))
	}
	if p != EQ && p != NE {
		return None
	}
	if c == 0 && (in.Op == OpSub || in.Op == OpXor) {
		return b.Cmp(p, in.arg[0], in.arg[1])
	}
	return None
}

// narrowCompare compares in 32 bits two i64 that are extensions or constants.
func (b *Builder) narrowCompare(p Pred, x, y Value, rx, ry Range) Value {
	for _, v := range [...]Value{x, y} {
		if op := b.F.Op(v); op != OpConst && (op != OpZExt && op != OpSExt || b.F.Type(b.F.Arg(v, 0)) != I32) {
			return None
		}
	}
	if p, ok := NarrowPred(p, rx, ry); ok {
		return b.Cmp(p, b.Op(OpTrunc, I32, x), b.Op(OpTrunc, I32, y))
	}
	return None
}

// NarrowPred returns the condition on the low 32 bits of two i64 of these
// ranges that is the same as p on the whole, if there is one.
func NarrowPred(p Pred, x, y Range) (Pred, bool) {
	both := x.Union(y)
	if both.Within(math.MinInt32, math.MaxInt32) {
		return p, true
	}
	return p.Unsigned(), both.Within(0, math.MaxUint32)
}
