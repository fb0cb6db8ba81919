package ir

// IsConst reports whether v is a constant. That includes a constant
// expression: a pure operation on constants that stands in no block.
func (f *Func) IsConst(v Value) bool {
	return f.insts[v].Block == NoBlock && f.insts[v].Op != OpParam
}

// Constant returns the one value in f for a constant or a constant expression.
func (f *Func) Constant(in Inst, args ...Value) Value {
	in.Pos = 0
	slot := f.consts.find(f, &in, args)
	if *slot == None {
		*slot = f.New(in, args...)
	}
	return *slot
}

// Const returns the constant of type t with the given bits, cut to its width.
func (f *Func) Const(t Type, bits uint64) Value {
	if t.Kind() < KindArray {
		bits = Truncate(bits, t.Bits())
	}
	return f.Constant(Inst{Op: OpConst, Type: t, arg: [3]Value{Value(bits), Value(bits >> 32)}})
}

// Int returns the integer n in type t.
func (f *Func) Int(t Type, n int64) Value { return f.Const(t, uint64(n)) }

// Bool returns an i1.
func (f *Func) Bool(b bool) Value { return f.Const(I1, bit(b)) }

// Float returns x rounded to type t.
func (f *Func) Float(t Type, x float64) Value { return f.Const(t, FloatBits(t.Elem(), x)) }

// Zero returns the value of type t whose bits are all zero.
func (f *Func) Zero(t Type) Value { return f.Const(t, 0) }

// Undef returns a value of type t that may be anything.
func (f *Func) Undef(t Type) Value { return f.Constant(Inst{Op: OpUndef, Type: t}) }

// Aggregate returns the vector, array or struct of the given constants.
func (f *Func) Aggregate(t Type, members ...Value) Value {
	return f.Constant(Inst{Op: OpAggregate, Type: t}, members...)
}

// Bytes returns the constant of type t that is stored as data.
func (f *Func) Bytes(t Type, data string) Value {
	f.texts = append(f.texts, data)
	return f.New(Inst{Op: OpBytes, Type: t, Aux: uint32(len(f.texts) - 1)})
}

// BlockAddr returns the address of the block with that name in the function at fn.
func (f *Func) BlockAddr(fn Value, block string) Value {
	f.texts = append(f.texts, block)
	return f.New(Inst{Op: OpBlockAddr, Type: f.Type(fn), Aux: uint32(len(f.texts) - 1)}, fn)
}

// Text returns the data of an OpBytes, or the label of an OpBlockAddr.
func (f *Func) Text(v Value) string { return f.texts[f.insts[v].Aux] }

// GlobalAddr returns the address of g.
func (f *Func) GlobalAddr(g *GlobalVar) Value {
	return f.Constant(Inst{Op: OpGlobalAddr, Type: Ptr(g.Space), Aux: g.Index})
}

// FuncAddr returns the address of g.
func (f *Func) FuncAddr(g *Func) Value {
	return f.Constant(Inst{Op: OpFuncAddr, Type: Ptr(g.Space), Aux: g.Index})
}

// ConstBits returns the bits of v, or of each of its lanes, if it is an OpConst.
func (f *Func) ConstBits(v Value) (bits uint64, ok bool) {
	if in := &f.insts[v]; in.Op == OpConst {
		return in.Bits(), true
	}
	return 0, false
}

// ConstInt is ConstBits for a signed integer.
func (f *Func) ConstInt(v Value) (n int64, ok bool) {
	bits, ok := f.ConstBits(v)
	return SignExtend(bits, f.Type(v).Bits()), ok
}

// IsUndef reports whether v is undef or poison.
func (f *Func) IsUndef(v Value) bool { return f.Op(v) == OpUndef || f.Op(v) == OpPoison }

// Member returns member i of a constant vector, array or struct,
// or None if v is not one that can be taken apart.
func (f *Func) Member(v Value, i int64) Value {
	in := f.insts[v]
	t, offset := f.Module.Types.Member(in.Type, i)
	switch in.Op {
	case OpConst:
		return f.Const(t, in.Bits())
	case OpUndef, OpPoison:
		return f.Constant(Inst{Op: in.Op, Type: t})
	case OpAggregate:
		return f.Arg(v, int(i))
	case OpBytes:
		var bits uint64
		for k, c := range []byte(f.Text(v)[offset:][:t.Bytes()]) {
			bits |= uint64(c) << (8 * k)
		}
		return f.Const(t, bits)
	}
	return None
}

// SplitOffset returns the pointer p without the constant that was last added to it.
func (f *Func) SplitOffset(p Value) (Value, int64) {
	if f.Op(p) == OpPtrAdd {
		if c, ok := f.ConstInt(f.Arg(p, 1)); ok {
			return f.Arg(p, 0), c
		}
	}
	return p, 0
}
