package ir

// This file and its siblings hold the rules of a folding [Builder].
//
// A rule looks at an instruction and at those that made its operands, and gives
// a value that costs no more, so rules need no fixed point and no count of uses.
// They keep the forms that back ends rely on: no rule brings in arithmetic on a
// type narrower than 32 bits, and on vectors none brings in anything but add,
// sub, the bitwise operations, logical shifts, select and icmp. No rule changes
// the bits of a floating-point result, NaN payloads apart, unless a flag lets it.

// Keep is Emit for an instruction that exists already and has been taken out of
// its block: it goes to the end of the builder's, unless there is a better value.
func (b *Builder) Keep(v Value) Value {
	if in := &b.F.insts[v]; b.Fold && in.Op.IsPure() {
		if in.Op.IsCommutative() && b.comesAfter(in.arg[0], in.arg[1]) {
			in.arg[0], in.arg[1] = in.arg[1], in.arg[0]
		}
		copied := *in
		if w := b.fold(&copied, b.F.Args(v)); w != None {
			return w
		}
	}
	return b.Number(v)
}

// Number is Keep for an instruction that needs no folding: it only looks for an equal one.
func (b *Builder) Number(v Value) Value {
	f := b.F
	if in := &f.insts[v]; b.Fold && in.Op.IsPure() {
		slot := b.seen.find(f, in, f.Args(v))
		if *slot != None && b.reaches(f.insts[*slot].Block) {
			return *slot
		}
		*slot = v
	}
	f.Append(b.Block, v)
	return v
}

// Reset has b forget all values, but keep its memory. It is needed once
// instructions that b has seen are changed or removed, or b.F is another function.
func (b *Builder) Reset() {
	size := int(ceilPow2(2*b.F.NumValues() + 64))
	b.seen = table{slots: append(b.seen.slots[:0], make([]Value, size)...)}
	b.Pos, b.Dominates, b.ranges = 0, nil, b.ranges[:0]
}

// fold returns a simpler value for the pure instruction in, or None.
func (b *Builder) fold(in *Inst, args []Value) Value {
	if in.Op == OpSpaceOf {
		return b.foldSpaceOf(args[0])
	}
	if !in.Op.IsLanewise() {
		return b.foldShape(in, args)
	}
	if in.Op == OpSelect {
		return b.foldSelect(in.Type, args[0], args[1], args[2])
	}
	if !evaluable(in.Type) || !evaluable(b.F.Type(args[0])) || in.Op.IsEstimate() {
		return None
	}
	if b.F.Op(args[0]).IsConst() && !in.Type.IsPtr() {
		if v := b.foldConstants(in, args); v != None {
			return v
		}
	}
	x, y := args[0], args[len(args)-1]
	switch op := in.Op; {
	case op.IsCommutative() && b.comesAfter(x, y):
		return b.Emit(*in, y, x)
	case op.IsIntArith():
		return b.foldInt(in, x, y)
	case op.IsFloatArith():
		return b.foldFloat(in, args)
	case op.IsCast():
		return b.foldCast(in, x)
	case op == OpICmp || op == OpFCmp:
		return b.foldCompare(in, x, y)
	case op == OpPtrAdd:
		return b.foldPtrAdd(in.Type, x, y)
	}
	return None
}

// evaluable reports whether Eval can work on the lanes of t.
func evaluable(t Type) bool { return t.Kind() < KindLabel && t.Bits() <= 64 }

// comesAfter orders operands that may change places: constants last, others by age.
func (b *Builder) comesAfter(x, y Value) bool {
	if cx, cy := b.F.Op(x).IsConst(), b.F.Op(y).IsConst(); cx != cy {
		return cx
	}
	return x > y
}

// match returns the first two operands of v, if op made it.
func (b *Builder) match(v Value, op Op) (x, y Value, ok bool) {
	in := &b.F.insts[v]
	return in.arg[0], in.arg[1], in.Op == op
}

// matchImm is match for a second operand that is an integer constant.
func (b *Builder) matchImm(v Value, op Op) (x Value, c int64, ok bool) {
	if in := &b.F.insts[v]; in.Op == op {
		c, ok = b.F.ConstInt(in.arg[1])
		return in.arg[0], c, ok
	}
	return None, 0, false
}

// is reports whether v is the integer n in every lane. True is -1.
func (b *Builder) is(v Value, n int64) bool {
	in := &b.F.insts[v]
	return in.Op == OpConst && in.Type.IsInt() && SignExtend(in.Bits(), in.Type.Bits()) == n
}

// isWord reports whether t is a scalar on which every target has every integer operation.
func isWord(t Type) bool { return t == I32 || t == I64 }

// foldConstants evaluates a lanewise operation, if its operands are all known.
func (b *Builder) foldConstants(in *Inst, args []Value) Value {
	f, splat := b.F, true
	for _, a := range args {
		if op := f.Op(a); op == OpAggregate {
			splat = false
		} else if op != OpConst {
			return None
		}
	}
	lane := func(i int) Value {
		var x [3]uint64
		for k, a := range args {
			if f.Op(a) == OpAggregate {
				a = f.Arg(a, i)
			}
			var ok bool
			if x[k], ok = f.ConstBits(a); !ok {
				return None
			}
		}
		t := in.Type
		if !splat {
			t = t.Elem()
		}
		return f.Const(t, Eval(in, f.Type(args[0]).Elem(), x[0], x[1], x[2]))
	}
	if splat {
		return lane(0)
	}
	return b.constantVector(in.Type, lane)
}

func (b *Builder) foldSelect(t Type, c, x, y Value) Value {
	f := b.F
	switch {
	case x == y || b.is(c, -1) || f.IsUndef(y):
		return x
	case b.is(c, 0) || f.IsUndef(x) || f.IsUndef(c):
		return y
	}
	if not, k, ok := b.matchImm(c, OpXor); ok && k == -1 {
		return b.Select(not, y, x)
	}
	if inner := f.insts[x]; inner.Op == OpSelect && inner.arg[0] == c {
		return b.Select(c, inner.arg[1], y)
	}
	if inner := f.insts[y]; inner.Op == OpSelect && inner.arg[0] == c {
		return b.Select(c, x, inner.arg[2])
	}
	if t == f.Type(c) {
		switch {
		case x == c || b.is(x, -1):
			return b.Binary(OpOr, c, y)
		case y == c || b.is(y, 0):
			return b.Binary(OpAnd, c, x)
		case b.is(x, 0):
			return b.Binary(OpAnd, b.Not(c), y)
		case b.is(y, -1):
			return b.Binary(OpOr, b.Not(c), x)
		}
	}
	if !isWord(t) {
		return None
	}
	if b.is(y, 0) && (b.is(x, 1) || b.is(x, -1)) {
		return b.Resize(c, t, b.is(x, -1))
	}
	if cmp := f.insts[c]; cmp.Op == OpICmp && f.Type(cmp.arg[0]) == t {
		if v := b.foldChoice(cmp.Pred(), cmp.arg[0], cmp.arg[1], x, y); v != None {
			return v
		}
		return b.foldChoice(cmp.Pred().Inverse(), cmp.arg[0], cmp.arg[1], y, x)
	}
	return None
}

// foldChoice recognises "l p r ? x : y" as a minimum, a maximum or an absolute value.
func (b *Builder) foldChoice(p Pred, l, r, x, y Value) Value {
	if zero, of, ok := b.match(x, OpSub); ok && p == SLT && of == l && y == l && b.is(zero, 0) && b.is(r, 0) {
		return b.Unary(OpAbs, l)
	}
	if x != l {
		return None
	}
	if y != r {
		// A comparison with a constant may have been made strict, which moved it by one.
		bound, ok1 := b.F.ConstInt(r)
		other, ok2 := b.F.ConstInt(y)
		step := [...]int64{ULT: -1, SLT: -1, UGE: -1, SGE: -1, UGT: 1, SGT: 1, ULE: 1, SLE: 1}[p]
		if !ok1 || !ok2 || other != bound+step || (other < 0) != (bound < 0) && (!p.IsSigned() || other^bound != -1 || other*bound != 0) {
			return None
		}
	}
	switch p {
	case EQ:
		return y
	case NE:
		return x
	}
	return b.Binary([...]Op{ULT: OpUMin, ULE: OpUMin, UGT: OpUMax, UGE: OpUMax, SLT: OpSMin, SLE: OpSMin, SGT: OpSMax, SGE: OpSMax}[p], x, y)
}
