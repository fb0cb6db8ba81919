package ir

import "slices"

// foldShape folds the pure operations that do not work lane by lane.
func (b *Builder) foldShape(in *Inst, args []Value) Value {
	f, t := b.F, in.Type
	if len(args) == 0 {
		return None
	}
	x := args[0]
	inner := f.insts[x]
	switch in.Op {
	case OpBitcast:
		return b.foldBitcast(t, x)
	case OpExtractElement:
		return b.foldExtract(t, x, args[1])
	case OpInsertElement:
		if at, ok := f.ConstBits(args[2]); ok && f.Op(args[1]) == OpConst && inner.Op.IsConst() {
			return b.constantVector(t, func(i int) Value {
				if uint64(i) == at {
					return args[1]
				}
				return f.Member(x, int64(i))
			})
		}
	case OpShuffle:
		if inner.Op.IsConst() && f.Op(args[1]).IsConst() {
			return b.constantVector(t, func(i int) Value {
				from, lane := f.ShuffleSource(args, i)
				if from == None {
					return f.Undef(t.Elem())
				}
				return f.Member(from, int64(lane))
			})
		}
	case OpSplat:
		if inner.Op == OpConst {
			return f.Const(t, inner.Bits())
		} else if f.IsUndef(x) {
			return f.Undef(t)
		}
	case OpHalf:
		switch {
		case inner.Op == OpConcat:
			return inner.arg[in.Sub]
		case !t.IsVector():
		case inner.Op == OpSplat:
			return b.Op(OpSplat, t, inner.arg[0])
		case inner.Op.IsConst():
			return b.constantVector(t, func(i int) Value { return f.Member(x, int64(int(in.Sub)*t.Lanes()+i)) })
		}
	case OpConcat:
		return b.foldConcat(t, x, args[1])
	case OpAny, OpAll, OpMaskBits:
		return b.foldMask(in.Op, x)
	}
	return None
}

// ShuffleSource returns the vector and lane from which an OpShuffle with these
// operands takes lane i, or None if that lane is undefined.
func (f *Func) ShuffleSource(args []Value, i int) (Value, int) {
	lanes := uint64(f.Type(args[0]).Lanes())
	if n, ok := f.ConstBits(f.Member(args[2], int64(i))); ok && n < 2*lanes {
		return args[n/lanes], int(n % lanes)
	}
	return None, 0
}

// constantVector returns the vector of these constants, or None if one is None.
func (b *Builder) constantVector(t Type, lane func(i int) Value) Value {
	var buf [32]Value
	lanes := buf[:0]
	for i := range t.Lanes() {
		if lanes = append(lanes, lane(i)); lanes[i] == None {
			return None
		}
	}
	if !slices.ContainsFunc(lanes, func(v Value) bool { return v != lanes[0] }) {
		if bits, ok := b.F.ConstBits(lanes[0]); ok {
			return b.F.Const(t, bits)
		} else if b.F.IsUndef(lanes[0]) {
			return b.F.Undef(t)
		}
	}
	return b.F.Aggregate(t, lanes...)
}

func (b *Builder) foldExtract(t Type, x, index Value) Value {
	f := b.F
	inner := f.insts[x]
	at, ok := f.ConstBits(index)
	switch {
	case inner.Op == OpSplat:
		return inner.arg[0]
	case inner.Op == OpInsertElement && inner.arg[2] == index:
		return inner.arg[1]
	case inner.Op == OpConst:
		return f.Const(t, inner.Bits())
	case ok && at < uint64(inner.Type.Lanes()):
		return f.Member(x, int64(at))
	}
	return None
}

func (b *Builder) foldConcat(t Type, x, y Value) Value {
	f := b.F
	switch lo, hi := f.insts[x], f.insts[y]; {
	case lo.Op == OpHalf && hi.Op == OpHalf && lo.Sub == 0 && hi.Sub == 1 && lo.arg == hi.arg:
		return lo.arg[0]
	case lo.Op == OpSplat && x == y:
		return b.Op(OpSplat, t, lo.arg[0])
	case lo.Op.IsConst() && hi.Op.IsConst() && lo.Type.IsVector():
		half := t.Lanes() / 2
		return b.constantVector(t, func(i int) Value { return f.Member([...]Value{x, y}[i/half], int64(i%half)) })
	}
	return None
}

// foldMask folds OpAny, OpAll and OpMaskBits.
func (b *Builder) foldMask(op Op, mask Value) Value {
	f := b.F
	in := f.insts[mask]
	all := uint64(1)<<in.Type.Lanes() - 1
	switch {
	case in.Op == OpSplat && op == OpMaskBits:
		return b.Select(in.arg[0], f.Const(I32, all), f.Zero(I32))
	case in.Op == OpSplat:
		return in.arg[0]
	case !in.Op.IsConst() || in.Type.Lanes() > 64:
		return None
	}
	var set uint64
	for i := range in.Type.Lanes() {
		lane := mask
		if in.Op == OpAggregate {
			lane = f.Arg(mask, i)
		}
		if b.is(lane, -1) {
			set |= 1 << i
		} else if !f.Op(lane).IsConst() {
			return None
		}
	}
	if op == OpMaskBits {
		return f.Const(I32, set)
	}
	return f.Bool(set == all || op == OpAny && set != 0)
}
