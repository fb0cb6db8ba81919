package ir

// Without drops from an order the half, Acquire or Release, that an access cannot have.
func (o Ordering) Without(half Ordering) Ordering {
	switch o {
	case half:
		return Relaxed
	case AcqRel:
		return Acquire + Release - half
	}
	return o
}

// Combine returns what an atomic operation stores, given what it finds.
func (b *Builder) Combine(rmw RMW, old, x Value) Value {
	zero := b.F.Zero(b.F.Type(x))
	switch rmw {
	case RMWXchg:
		return x
	case RMWNand:
		return b.Not(b.Binary(OpAnd, old, x))
	case RMWUIncWrap:
		return b.Select(b.Cmp(UGE, old, x), zero, b.Imm(OpAdd, old, 1))
	case RMWUDecWrap:
		return b.Select(b.Binary(OpOr, b.Cmp(EQ, old, zero), b.Cmp(UGT, old, x)), x, b.Imm(OpSub, old, 1))
	}
	return b.Binary(rmw.Op(), old, x)
}
