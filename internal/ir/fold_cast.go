package ir

func (b *Builder) foldCast(in *Inst, x Value) Value {
	f, op, t := b.F, in.Op, in.Type
	inner := f.insts[x]
	if f.IsUndef(x) {
		if op == OpTrunc || op == OpBitcast || t.IsPtr() {
			return f.Undef(t)
		}
		return f.Zero(t)
	}
	if op == OpSExt && in.Flags&Index != 0 && t == I64 {
		if c := b.constantPart(x, sumDepth); c != 0 && c >= -MaxIndexStep && c <= MaxIndexStep {
			return b.Imm(OpAdd, b.Emit(*in, b.variablePart(x, sumDepth)), c)
		}
	}
	if op == OpTrunc && isWord(inner.Type) && t.Bits() < 32 {
		if z := b.demand(x, 1<<t.Bits()-1); z != x {
			return b.Op(op, t, z)
		}
	}
	if op == OpUIToFP && isWord(inner.Type) && b.Range(x).Min >= 0 {
		return b.Op(OpSIToFP, t, x) // which more processors have
	}
	if !inner.Op.IsCast() {
		return None
	}

	z := inner.arg[0]
	from := f.Type(z)
	extends := inner.Op == OpZExt || inner.Op == OpSExt
	// DPC++ makes the pointers in a kernel's arguments generic by way of integers.
	if op == OpIntToPtr && inner.Op == OpPtrToInt && inner.Type == I64 && from == Ptr(Global) && t == Ptr(Generic) {
		return b.Op(OpAddrSpaceCast, t, z)
	}
	if from == t {
		switch {
		case op == OpTrunc && extends, op == OpFPTrunc && inner.Op == OpFPExt,
			op == OpIntToPtr && inner.Op == OpPtrToInt && inner.Type.Bits() == 64,
			op == OpPtrToInt && inner.Op == OpIntToPtr,
			op == OpAddrSpaceCast && inner.Op == op && inner.Type.Space() == Generic:
			return z
		}
	}
	if op == OpZExt && inner.Op == OpTrunc && from == t && t.Elem() == I32 && (!t.IsVector() || !inner.Type.IsBool()) {
		return b.Imm(OpAnd, z, 1<<inner.Type.Bits()-1)
	}
	if !isWord(t) || !from.IsInt() || from.IsVector() || from.Bits() > 64 {
		if op == OpSIToFP && extends && from == I32 && (inner.Op == OpSExt || b.Range(z).Min >= 0) {
			return b.Op(op, t, z)
		}
		return None
	}
	switch {
	case op == OpTrunc && extends && from.Bits() < t.Bits():
		return b.Op(inner.Op, t, z)
	case inner.Op != OpTrunc || from != t || in.Flags&Index != 0:
	case op == OpSExt && t == I32 && b.Range(z).magnitude() < inner.Type.Bits():
		return z
	}
	return None
}

func (b *Builder) foldBitcast(t Type, x Value) Value {
	f := b.F
	switch inner := f.insts[x]; {
	case inner.Type == t:
		return x
	case f.IsUndef(x):
		return f.Undef(t)
	case inner.Op == OpBitcast:
		return b.Op(OpBitcast, t, inner.arg[0])
	case !evaluable(t) || !evaluable(inner.Type):
	case inner.Op == OpConst && (inner.Bits() == 0 || inner.Type.Bits() == t.Bits()):
		return f.Const(t, inner.Bits())
	case inner.Op == OpAggregate && inner.Type.Bits() == t.Bits() && t.IsVector():
		return b.constantVector(t, func(i int) Value {
			if bits, ok := f.ConstBits(f.Arg(x, i)); ok {
				return f.Const(t.Elem(), bits)
			}
			return None
		})
	}
	return None
}
