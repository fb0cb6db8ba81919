package ir

import "math/bits"

// foldInt folds integer arithmetic. For a unary operation y is x.
func (b *Builder) foldInt(in *Inst, x, y Value) Value {
	var v Value
	if c, ok := b.F.ConstInt(y); ok && in.Op.Arity() == 2 {
		v = b.foldImm(in, x, y, c)
	} else {
		v = b.foldOperands(in, x, y)
	}
	if v == None && isWord(in.Type) {
		return b.foldWord(in, x, y)
	}
	return v
}

// foldImm folds "x op y", where y is the constant c.
func (b *Builder) foldImm(in *Inst, x, y Value, c int64) Value {
	f, op, t := b.F, in.Op, in.Type
	width := int64(t.Bits())
	u := Truncate(uint64(c), t.Bits())
	log, isPow2 := int64(bits.TrailingZeros64(u)), bits.OnesCount64(u) == 1
	switch op {
	case OpSub:
		return b.Imm(OpAdd, x, -c)
	case OpAdd, OpXor, OpShl, OpLShr, OpAShr, OpRotl:
		if c == 0 {
			return x
		}
	case OpOr, OpUMax:
		if c == 0 {
			return x
		} else if c == -1 {
			return y
		}
	case OpAnd, OpUMin:
		if c == 0 {
			return y
		} else if c == -1 {
			return x
		}
	case OpMul:
		switch {
		case c == 0:
			return y
		case isPow2:
			return b.Emit(Inst{Op: OpShl, Type: t, Flags: in.Flags}, x, f.Int(t, log))
		case c == -1:
			return b.Binary(OpSub, f.Zero(t), x)
		}
	case OpUDiv:
		if isPow2 {
			return b.Imm(OpLShr, x, log)
		}
	case OpURem:
		if isPow2 {
			return b.Imm(OpAnd, x, c-1)
		}
	case OpSDiv:
		if c == 1 {
			return x
		}
	case OpSRem:
		if c == 1 || c == -1 {
			return f.Zero(t)
		}
	}

	if z, d, ok := b.matchImm(x, op); ok {
		switch op {
		case OpAdd, OpMul, OpAnd, OpOr, OpXor, OpSMin, OpSMax, OpUMin, OpUMax:
			return b.Binary(op, z, f.Const(t, evalInt(op, t.Bits(), u, Truncate(uint64(d), t.Bits()))))
		case OpShl, OpLShr, OpAShr:
			if c > 0 && d > 0 && c < width && d < width-c {
				return b.Imm(op, z, c+d)
			}
		}
	}
	inner := f.insts[x]
	switch {
	case op == OpXor && c == -1 && (inner.Op == OpICmp || inner.Op == OpFCmp):
		inner.Sub, inner.Flags = uint8(inner.Pred().Inverse()), inner.Flags&FastMath
		return b.Emit(inner, inner.arg[0], inner.arg[1])
	case op == OpAdd && inner.Op == OpSub && f.Op(inner.arg[0]) == OpConst:
		return b.Binary(OpSub, b.Binary(OpAdd, inner.arg[0], y), inner.arg[1])
	case c <= 0 || c >= width:
	case op == OpLShr && inner.Op == OpShl && inner.arg[1] == y:
		return b.Imm(OpAnd, inner.arg[0], 1<<(width-c)-1)
	case op == OpShl && inner.Op == OpMul && f.Op(inner.arg[1]) == OpConst:
		return b.Binary(OpMul, inner.arg[0], b.Binary(OpShl, inner.arg[1], y))
	}
	return None
}

// foldOperands folds "x op y" by how the two are related.
func (b *Builder) foldOperands(in *Inst, x, y Value) Value {
	f, op := b.F, in.Op
	switch op {
	case OpSub, OpXor:
		if x == y {
			return f.Zero(in.Type)
		}
	case OpAnd, OpOr, OpSMin, OpSMax, OpUMin, OpUMax:
		if x == y {
			return x
		}
	case OpShl, OpLShr, OpAShr, OpRotl:
		if b.is(x, 0) {
			return x
		}
	}
	// C's &, | and ^ of conditions stay conditions, which a vector keeps in masks.
	if p, q := f.insts[x], f.insts[y]; op >= OpAnd && op <= OpXor && (p.Op == OpZExt || p.Op == OpSExt) && q.Op == p.Op &&
		f.Type(p.arg[0]) == I1 && f.Type(q.arg[0]) == I1 {
		return b.Op(p.Op, in.Type, b.Binary(op, p.arg[0], q.arg[0]))
	}
	if op == OpSub {
		return b.foldSub(x, y)
	}
	if !op.IsCommutative() {
		return None
	}
	if v := b.absorb(op, x, y); v != None {
		return v
	}
	return b.absorb(op, y, x)
}

func (b *Builder) foldSub(x, y Value) Value {
	p, q, xAdds := b.match(x, OpAdd)
	r, s, yAdds := b.match(y, OpAdd)
	switch {
	case xAdds && p == y:
		return q
	case xAdds && q == y:
		return p
	case xAdds && yAdds && p == r:
		return b.Binary(OpSub, q, s)
	case yAdds && r == x:
		return b.Binary(OpSub, b.F.Zero(b.F.Type(x)), s)
	}
	// Clearing bits shows that the result is not negative. 2*i - (i&mask) is how butterflies pair their indices.
	if r, mask, ok := b.match(y, OpAnd); ok {
		half, n, doubles := b.matchImm(x, OpShl)
		if doubles = doubles && n == 1; mask == x || doubles && mask == half {
			r, mask = mask, r
		}
		if r == x {
			return b.Binary(OpAnd, x, b.Imm(OpXor, mask, -1))
		} else if doubles && r == half {
			return b.Binary(OpAdd, r, b.Binary(OpSub, r, y))
		}
	}
	// LLVM writes a remainder like this if the quotient is needed too, which hides its range.
	if q, n, ok := b.match(y, OpMul); ok && isWord(b.F.Type(x)) {
		if b.F.Op(n) == OpUDiv || b.F.Op(n) == OpSDiv {
			q, n = n, q
		}
		if in := b.F.insts[q]; (in.Op == OpUDiv || in.Op == OpSDiv) && in.arg[0] == x && in.arg[1] == n && b.Range(n).Min > 0 {
			return b.Binary(in.Op-OpUDiv+OpURem, x, n)
		}
	}
	if r, s, ok := b.match(y, OpSub); ok && r == x {
		return s
	} else if ok && b.is(r, 0) {
		return b.Binary(OpAdd, x, s)
	}
	return None
}

// absorb folds a commutative "x op y" where y is made from x, or is a negation.
func (b *Builder) absorb(op Op, x, y Value) Value {
	in := b.F.insts[y]
	p, q := in.arg[0], in.arg[1]
	if op == OpAdd && in.Op == OpSub {
		if q == x {
			return p
		} else if b.is(p, 0) {
			return b.Binary(OpSub, x, q)
		}
	}
	if op != OpAnd && op != OpOr && op != OpXor {
		return None
	}
	if b.areOpposite(x, y) {
		if op == OpAnd {
			return b.F.Zero(in.Type)
		}
		return b.F.Int(in.Type, -1)
	}
	if in.Op != OpAnd && in.Op != OpOr && in.Op != OpXor {
		return None
	}
	if q == x {
		p, q = q, p
	}
	switch {
	case p != x:
		// (m & c) | (m & ~c) is how masks meet again after a branch.
		if r, s, ok := b.match(x, OpAnd); ok && op == OpOr && in.Op == OpAnd {
			if r == p && b.areOpposite(s, q) || r == q && b.areOpposite(s, p) {
				return r
			} else if s == q && b.areOpposite(r, p) {
				return s
			}
		}
	case op == OpXor && in.Op == OpXor:
		return q
	case op == in.Op:
		return y
	case op != OpXor && in.Op != OpXor:
		return x
	}
	return None
}

// areOpposite reports whether y is plainly x with every bit inverted.
func (b *Builder) areOpposite(x, y Value) bool {
	p, q := &b.F.insts[x], &b.F.insts[y]
	return q.Op == OpXor && q.arg[0] == x && b.is(q.arg[1], -1) || p.Op == OpXor && p.arg[0] == y && b.is(p.arg[1], -1) ||
		(p.Op == OpICmp || p.Op == OpFCmp) && q.Op == p.Op && p.arg == q.arg && p.Pred() == q.Pred().Inverse()
}

// foldWord holds the rules for i32 and i64, most of which rest on ranges.
func (b *Builder) foldWord(in *Inst, x, y Value) Value {
	f, op, t := b.F, in.Op, in.Type
	switch op {
	case OpAdd, OpSub, OpMul, OpXor, OpShl, OpRotl, OpSMulHi, OpUMulHi, OpCtpop, OpCtlz, OpCttz:
		return None
	}
	rx, ry := b.Range(x), b.Range(y)
	if op != OpAbs {
		if r := binaryRange(op, t, rx, ry).tighten(t); r.Min == r.Max {
			return f.Int(t, r.Min)
		}
	}
	switch op {
	case OpAbs:
		if rx.Min >= 0 {
			return x
		}
	case OpAnd:
		if mask, ok := f.ConstBits(y); ok {
			if Truncate(^(mask|rx.Zeros), t.Bits()) == 0 {
				return x
			}
			if z := b.demand(x, mask); z != x {
				return b.Binary(OpAnd, z, y)
			}
		}
	case OpOr:
		return b.foldOr(in, x, y, rx, ry)
	case OpAShr:
		if rx.Min >= 0 {
			return b.Binary(OpLShr, x, y)
		}
	case OpSDiv, OpSRem:
		if rx.Min >= 0 && ry.Min >= 0 {
			return b.Binary(op-OpSDiv+OpUDiv, x, y)
		}
	case OpUDiv, OpURem:
		if rx.Always(ULT, ry) {
			return b.Select(f.Bool(op == OpURem), x, f.Zero(t))
		}
	case OpSMin, OpSMax, OpUMin, OpUMax:
		wins := [...]Pred{OpSMin: SLE, OpSMax: SGE, OpUMin: ULE, OpUMax: UGE}[op]
		if rx.Always(wins, ry) {
			return x
		} else if ry.Always(wins, rx) {
			return y
		}
	}
	return None
}

// demand returns a value that agrees with the word x in the bits of mask, and is no dearer.
func (b *Builder) demand(x Value, mask uint64) Value {
	switch in := b.F.insts[x]; in.Op {
	case OpAnd:
		if c, ok := b.F.ConstBits(in.arg[1]); ok && mask&^c == 0 {
			return in.arg[0]
		}
	case OpAdd, OpOr, OpXor:
		if in.Op == OpAdd {
			mask = 1<<bits.Len64(mask) - 1 // carries come from below
		}
		for i, z := range in.arg[:2] {
			if mask&^b.Range(z).Zeros == 0 {
				return in.arg[1-i]
			}
		}
	}
	return x
}

func (b *Builder) foldOr(in *Inst, x, y Value, rx, ry Range) Value {
	width := in.Type.Bits()
	for _, pair := range [...][2]Value{{x, y}, {y, x}} {
		z, left, ok1 := b.matchImm(pair[0], OpShl)
		same, right, ok2 := b.matchImm(pair[1], OpLShr)
		if ok1 && ok2 && z == same && left > 0 && right > 0 && left+right == int64(width) {
			return b.Imm(OpRotl, z, left)
		}
	}
	// Strides show through a sum. Putting in a sign bit is no part of one.
	disjoint := in.Flags&Disjoint != 0 || Truncate(^rx.Zeros&^ry.Zeros, width) == 0
	if disjoint && max(rx.LowZeros(), ry.LowZeros()) < width-1 {
		return b.Emit(Inst{Op: OpAdd, Type: in.Type, Flags: NSW | NUW}, x, y)
	}
	return None
}
