package ir

// sumDepth is how far into an index the search for its constant part goes.
const sumDepth = 5

// foldPtrAdd moves constants outwards, where they become an access's
// displacement and leave neighbouring accesses with the same base.
func (b *Builder) foldPtrAdd(t Type, p, offset Value) Value {
	if b.is(offset, 0) && b.F.Type(p) == t {
		return p
	}
	if t.IsVector() {
		return None
	}
	n, isConst := b.F.ConstInt(offset)
	if base, c, ok := b.matchImm(p, OpPtrAdd); ok {
		if isConst {
			return b.Offset(base, c+n)
		}
		return b.Offset(b.Binary(OpPtrAdd, base, offset), c)
	}
	if c := b.constantPart(offset, sumDepth); c != 0 && !isConst {
		return b.Offset(b.Binary(OpPtrAdd, p, b.variablePart(offset, sumDepth)), c)
	}
	return None
}

// constantPart returns the constant term of x, seen as a sum of multiples.
func (b *Builder) constantPart(x Value, depth int) int64 {
	in := &b.F.insts[x]
	if in.Op == OpConst {
		return SignExtend(in.Bits(), in.Type.Bits())
	}
	if depth == 0 {
		return 0
	}
	var c int64
	switch in.Op {
	case OpAdd:
		c = b.constantPart(in.arg[0], depth-1) + b.constantPart(in.arg[1], depth-1)
	case OpSub:
		c = b.constantPart(in.arg[0], depth-1) - b.constantPart(in.arg[1], depth-1)
	case OpMul, OpShl:
		if k, ok := b.F.ConstBits(in.arg[1]); ok {
			c = int64(evalInt(in.Op, 64, uint64(b.constantPart(in.arg[0], depth-1)), k))
		}
	}
	return SignExtend(uint64(c), in.Type.Bits())
}

// variablePart returns x less its constantPart.
func (b *Builder) variablePart(x Value, depth int) Value {
	switch in := b.F.insts[x]; {
	case b.constantPart(x, depth) == 0:
		return x
	case in.Op == OpConst:
		return b.F.Zero(in.Type)
	case in.Op == OpAdd || in.Op == OpSub:
		return b.Binary(in.Op, b.variablePart(in.arg[0], depth-1), b.variablePart(in.arg[1], depth-1))
	default:
		return b.Binary(in.Op, b.variablePart(in.arg[0], depth-1), in.arg[1])
	}
}

// foldSpaceOf knows the space of a generic pointer that is cast from another.
func (b *Builder) foldSpaceOf(p Value) Value {
	if b.F.Op(p) != OpAddrSpaceCast {
		return None
	}
	space := b.F.Type(b.F.Arg(p, 0)).Space()
	if space == Constant {
		space = Global
	}
	return b.F.Int(I32, int64(space))
}
