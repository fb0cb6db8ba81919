package ir

import "slices"

const maxAlign = 1 << 32

// constant checks a constant or a constant expression, once.
func (c *verifier) constant(v Value) {
	c.require(v != None && int(v) < len(c.place), "a constant does not exist")
	if c.place[v] == checked {
		return
	}
	in := c.f.Inst(v)
	c.require(c.place[v] != checking, "a constant contains itself")
	if !c.f.IsConst(v) || !in.Op.IsConst() && (!in.Op.IsPure() || in.Op == OpQuery) {
		c.fail("a %v (value %d) is used as a constant, or stands in no block", in.Op, v)
	}
	c.place[v] = checking
	for _, a := range c.f.Args(v) {
		c.constant(a)
	}
	if in.Op.IsConst() {
		c.literal(in, c.f.Args(v))
	} else {
		c.instruction(v)
	}
	c.place[v] = checked
}

func (c *verifier) literal(in *Inst, args []Value) {
	t := in.Type
	if !c.isValue(t) || (t == Metadata) != (in.Op == OpMetadata) {
		c.fail("a constant cannot have type %v", t)
	}
	switch in.Op {
	case OpConst:
		numeric := t.IsInt() || t.IsPtr() || t.IsFloat() && t.Bits() <= 64 || t.Kind() == KindHandle
		if in.Bits() != 0 && (!numeric || in.Bits() != Truncate(in.Bits(), t.Bits())) {
			c.fail("%#x is no constant of type %v", in.Bits(), t)
		}
	case OpAggregate:
		if !t.IsAggregate() && !t.IsVector() || c.types.Len(t) != int64(len(args)) {
			c.fail("%d members make no constant of type %v", len(args), t)
		}
		for i, a := range args {
			member, _ := c.types.Member(t, int64(i))
			c.same("a member", c.f.Type(a), member)
		}
	case OpBytes:
		c.require(int(in.Aux) < len(c.f.texts), "a constant has no data")
		elem, size := t, int64(t.Bytes())
		if t.Kind() == KindArray {
			elem, size = c.types.Info(t).Elem, c.types.Size(t)
		}
		numeric := (elem.IsInt() || elem.IsFloat()) && !elem.IsVector() && (elem.Bits() > 64) == (elem == t)
		if n := len(c.f.texts[in.Aux]); !numeric || int64(n) != size {
			c.fail("%d bytes make no constant of type %v", n, t)
		}
	case OpGlobalAddr:
		c.require(int(in.Aux) < len(c.m.Globals), "the variable does not exist")
		c.same("a variable's address", t, Ptr(c.m.Globals[in.Aux].Space))
	case OpFuncAddr:
		c.require(int(in.Aux) < len(c.m.Funcs), "the function does not exist")
		c.same("a function's address", t, Ptr(c.m.Funcs[in.Aux].Space))
	case OpMetadata:
		c.node(MD(in.Aux))
	case OpBlockAddr:
		c.require(int(in.Aux) < len(c.f.texts) && c.f.Op(args[0]) == OpFuncAddr, "a block's address needs a function and a label")
	case OpAsm:
		c.require(int(in.Aux)+3 <= len(c.f.texts), "inline assembly has no text")
	}
}

// instruction checks the types and modifiers of v, whose operands exist.
func (c *verifier) instruction(v Value) {
	in, args := c.f.Inst(v), c.f.Args(v)
	c.require(in.Type == Void || c.isValue(in.Type) && in.Type != Metadata, "the result cannot have that type")
	c.require(in.Pos == 0 || in.Pos.File() < len(c.m.Files), "its source file does not exist")
	c.require(in.Flags&Index == 0 || in.Op == OpSExt, "only a sext can be an index")
	c.require(len(args) > 0 || in.Op.Arity() == 0 || in.Op == OpPhi || in.Op == OpRet, "it has no operands")
	// The types of the first operands, and Void past the last.
	var t [4]Type
	for i, a := range args[:min(len(args), len(t))] {
		t[i] = c.f.Type(a)
		c.require(c.exists(t[i]), "an operand's type does not exist")
	}
	var result Type
	switch op := in.Op; {
	case op.IsIntArith() || op.IsFloatArith():
		result = c.arithmetic(op, t[:len(args)])
	case op.IsCast():
		result = c.conversion(op, t[0], in.Type)
	case op >= OpICmp && op <= OpFreeze:
		result = c.choice(in, t)
	case op >= OpExtractElement && op <= OpInsertValue:
		result = c.member(op, args, t)
	case op >= OpAlloca && op <= OpPtrAdd:
		result = c.address(in, args, t)
	case op >= OpLoad && op <= OpMemSet:
		result = c.memory(in, t)
	case op >= OpQuery && op <= OpBarrier:
		result = c.workItem(in, t[0])
	case op >= OpArrive && op <= OpSubGroupBarrier:
		result = c.cooperation(in, args)
	case op == OpPermute || op == OpDot:
		result = c.acrossWords(in, t)
	case op >= OpSplat && op <= OpAll:
		result = c.lanes(in, t)
	case op >= OpMaskedLoad && op <= OpPrefetch:
		result = c.maskedMemory(in, t)
	case op == OpCall:
		result = c.call(v, args)
	default:
		result = c.control(in, args)
	}
	c.same("the result", in.Type, result)
}

// need requires a property of an operand's type.
func (c *verifier) need(ok bool, op Op, what string, t Type) {
	if !ok {
		c.fail("%v needs %s, not %v", op, what, t)
	}
}

func scalarInt(t Type) bool { return t.IsInt() && !t.IsVector() }
func scalarPtr(t Type) bool { return t.IsPtr() && !t.IsVector() }

func (c *verifier) arithmetic(op Op, t []Type) Type {
	switch {
	case op.IsIntArith():
		c.need(t[0].IsInt(), op, "integers", t[0])
	case op.IsEstimate():
		c.need(t[0].Elem() == F32, op, "float", t[0])
	default:
		c.need(t[0].IsFloat(), op, "floating-point numbers", t[0])
	}
	for _, u := range t[1:] {
		c.same("an operand", u, t[0])
	}
	return t[0]
}

func (c *verifier) conversion(op Op, source, result Type) Type {
	from, to := c.types.AsPointer(source), c.types.AsPointer(result)
	ints, floats, ptrs := from.IsInt() && to.IsInt(), from.IsFloat() && to.IsFloat(), from.IsPtr() && to.IsPtr()
	ok := from.WithElem(I1) == to.WithElem(I1)
	switch op {
	case OpTrunc:
		ok = ok && ints && from.Bits() > to.Bits()
	case OpZExt, OpSExt:
		ok = ok && ints && from.Bits() < to.Bits()
	case OpFPTrunc:
		ok = ok && floats && from.Bits() > to.Bits()
	case OpFPExt:
		ok = ok && floats && from.Bits() < to.Bits()
	case OpFPToUI, OpFPToSI:
		ok = ok && from.IsFloat() && to.IsInt()
	case OpUIToFP, OpSIToFP:
		ok = ok && from.IsInt() && to.IsFloat()
	case OpPtrToInt:
		ok = ok && from.IsPtr() && to.IsInt()
	case OpIntToPtr:
		ok = ok && from.IsInt() && to.IsPtr()
	case OpAddrSpaceCast:
		ok = ok && ptrs && from.Space() != to.Space()
	case OpBitcast:
		numbers := (from.IsInt() || from.IsFloat()) && (to.IsInt() || to.IsFloat())
		sameBits := from.Bits()*from.Lanes() == to.Bits()*to.Lanes()
		ok = sameBits && (numbers || ptrs && from.Space() == to.Space()) || from == to && from.Kind() == KindHandle
	}
	if !ok {
		c.fail("%v cannot convert %v to %v", op, source, result)
	}
	return result
}

func (c *verifier) choice(in *Inst, t [4]Type) Type {
	switch in.Op {
	case OpICmp:
		c.need(t[0].IsInt() || c.types.AsPointer(t[0]).IsPtr(), in.Op, "integers or pointers", t[0])
		c.require(in.Pred() >= EQ && in.Pred() <= SLE, "unknown condition for integers")
	case OpFCmp:
		c.need(t[0].IsFloat(), in.Op, "floating-point numbers", t[0])
		c.require(in.Pred() <= FTrue, "unknown condition for floats")
	case OpSelect:
		c.need(t[0] == I1 || t[0] == t[1].WithElem(I1), in.Op, "a condition of one i1, or one for each lane", t[0])
		c.same("an operand", t[2], t[1])
		return t[1]
	case OpFreeze:
		return t[0]
	}
	c.same("an operand", t[1], t[0])
	return t[0].WithElem(I1)
}

func (c *verifier) member(op Op, args []Value, t [4]Type) Type {
	switch op {
	case OpExtractValue:
		return c.memberAt(t[0], args[1:])
	case OpInsertValue:
		c.same("the member", t[1], c.memberAt(t[0], args[min(2, len(args)):]))
		return t[0]
	}
	c.need(t[0].IsVector(), op, "a vector", t[0])
	switch op {
	case OpExtractElement:
		c.need(scalarInt(t[1]), op, "an integer index", t[1])
		return t[0].Elem()
	case OpInsertElement:
		c.same("the element", t[1], t[0].Elem())
		c.need(scalarInt(t[2]), op, "an integer index", t[2])
		return t[0]
	}
	c.same("an operand", t[1], t[0])
	c.need(t[2].IsVector() && t[2].Elem() == I32, op, "a mask of i32", t[2])
	lanes := args[2:]
	if c.f.Op(args[2]) == OpAggregate {
		lanes = c.f.Args(args[2])
	}
	for _, lane := range lanes {
		i, ok := c.f.ConstBits(lane)
		c.require(c.f.IsUndef(lane) || ok && i < uint64(2*t[0].Lanes()), "the mask must be constant, and name lanes of the operands")
	}
	return t[2].WithElem(t[0].Elem())
}

func (c *verifier) memberAt(t Type, indices []Value) Type {
	c.require(len(indices) > 0, "it needs an index")
	for _, index := range indices {
		c.same("an index", c.f.Type(index), I32)
		t = c.constantMember(t, index)
	}
	return t
}

func (c *verifier) constantMember(t Type, index Value) Type {
	i, ok := c.f.ConstBits(index)
	c.require(ok && c.f.Type(index).Elem() == I32, "a member's index must be a constant i32")
	if !t.IsAggregate() || int64(i) >= c.types.Len(t) {
		c.fail("%v has no member %d", t, i)
	}
	t, _ = c.types.Member(t, int64(i))
	return t
}

func (c *verifier) address(in *Inst, args []Value, t [4]Type) Type {
	if in.Op == OpAlloca {
		c.needSize(Type(in.Aux))
		c.need(scalarInt(t[0]), in.Op, "an integer count", t[0])
		c.need(scalarPtr(in.Type), in.Op, "to give a pointer", in.Type)
		c.alignment(Access(in.Sub))
		return in.Type
	}
	c.need(t[0].IsPtr(), in.Op, "a pointer", t[0])
	if in.Op == OpPtrAdd {
		c.same("the offset", t[1], t[0].WithElem(I64))
		return t[0]
	}
	result, elem := t[0], Type(in.Aux)
	c.require(c.exists(elem), "its element type does not exist")
	for i, index := range args[1:] {
		u := c.f.Type(index)
		c.need(u.IsInt(), in.Op, "integer indices", u)
		c.require(!u.IsVector() || !result.IsVector() || u.Lanes() == result.Lanes(), "its vectors differ in length")
		if u.IsVector() {
			result = u.WithElem(result.Elem())
		}
		switch {
		case i == 0:
			c.needSize(elem)
		case elem.Kind() == KindArray || elem.IsVector():
			elem, _ = c.types.Member(elem, 0)
		default:
			elem = c.constantMember(elem, index)
		}
	}
	return result
}

func (c *verifier) alignment(a Access) {
	c.require(uint8(a) <= uint8(Aligned(maxAlign)), "the alignment is over 2^32")
}

func (c *verifier) order(o Ordering, allowed ...Ordering) {
	c.require(slices.Contains(allowed, o), "it cannot have that memory order")
}

// access checks the pointer and the Access of a memory operation.
func (c *verifier) access(in *Inst, pointer Type) {
	c.need(scalarPtr(pointer), in.Op, "a pointer", pointer)
	c.alignment(in.Access())
	c.require(in.Access().Scope() <= ScopeItem && in.Access().Order() <= SeqCst, "unknown memory scope or order")
}

func (c *verifier) memory(in *Inst, t [4]Type) Type {
	c.access(in, t[0])
	a, data, result := in.Access(), t[1], Void
	switch in.Op {
	case OpMemCopy:
		c.need(scalarPtr(t[1]), in.Op, "a pointer", t[1])
		c.same("the size", t[2], I64)
		return Void
	case OpMemSet:
		c.same("the value", t[1], I8)
		c.same("the size", t[2], I64)
		return Void
	case OpLoad:
		c.order(a.Order(), NotAtomic, Unordered, Relaxed, Acquire, SeqCst)
		data, result = in.Type, in.Type
	case OpStore:
		c.order(a.Order(), NotAtomic, Unordered, Relaxed, Release, SeqCst)
	case OpAtomicRMW:
		c.order(a.Order(), Relaxed, Acquire, Release, AcqRel, SeqCst)
		switch rmw := RMW(in.Sub); {
		case rmw >= RMWFAdd && rmw <= RMWFMin:
			c.need(data.IsFloat(), in.Op, "a floating-point number", data)
		case rmw != RMWXchg:
			c.require(rmw <= RMWUDecWrap, "unknown atomic operation")
			c.need(scalarInt(data), in.Op, "an integer", data)
		}
		result = data
	default:
		result = c.compareAndSwap(in, t)
	}
	c.needSize(data)
	if a.Order() != NotAtomic {
		bits := data.Bits() * data.Lanes()
		c.need(!data.IsAggregate() && bits >= 8 && bits&(bits-1) == 0, in.Op, "a power of two of bytes to be atomic", data)
	}
	return result
}

func (c *verifier) compareAndSwap(in *Inst, t [4]Type) Type {
	c.order(in.Access().Order(), Relaxed, Acquire, Release, AcqRel, SeqCst)
	c.order(in.Access().FailureOrder(), Relaxed, Acquire, SeqCst)
	c.need(scalarInt(t[1]) || scalarPtr(t[1]), in.Op, "an integer or a pointer", t[1])
	c.same("the new value", t[2], t[1])
	if in.Op == OpCAS {
		return t[1]
	}
	pair := in.Type.Kind() == KindStruct && slices.Equal(c.types.Info(in.Type).Fields, []Type{t[1], I1})
	c.need(pair, in.Op, "to give the old value and an i1", in.Type)
	return in.Type
}

func (c *verifier) workItem(in *Inst, detail Type) Type {
	switch in.Op {
	case OpQuery:
		c.require(Query(in.Sub) < NumQueries && in.Aux < 3, "unknown query or dimension")
		c.need(in.Type == I32 || in.Type == I64, in.Op, "to give i32 or i64", in.Type)
		return in.Type
	case OpBound:
		c.require(Bound(in.Sub) <= BoundGuess, "unknown bound")
		c.need(in.Type == I32 || in.Type == I64, in.Op, "to give i32 or i64", in.Type)
		return in.Type
	case OpSpaceOf:
		c.same("the pointer", detail, Ptr(Generic))
		return I32
	case OpUnanimous:
		c.same("the condition", detail, I1)
		return I1
	case OpFault:
		c.same("the detail", detail, I64)
	case OpFence:
		c.order(in.Access().Order(), Acquire, Release, AcqRel, SeqCst)
		c.require(in.Access().Scope() <= ScopeItem, "unknown memory scope")
	}
	return Void
}

func (c *verifier) lanes(in *Inst, t [4]Type) Type {
	switch in.Op {
	case OpSplat:
		c.need(in.Type.IsVector(), in.Op, "to give a vector", in.Type)
		c.same("the operand", t[0], in.Type.Elem())
		return in.Type
	case OpHalf:
		c.need(t[0].Lanes()%2 == 0, in.Op, "a vector of even length", t[0])
		c.require(in.Sub <= 1, "there are two halves")
		return Vector(t[0].Elem(), t[0].Lanes()/2)
	case OpConcat:
		c.need(t[0].IsVector() && t[0].Lanes() <= MaxLanes/2, in.Op, "vectors", t[0])
		c.same("an operand", t[1], t[0])
		return Vector(t[0].Elem(), 2*t[0].Lanes())
	}
	c.need(t[0].IsBool(), in.Op, "a mask", t[0])
	if in.Op == OpMaskBits {
		c.need(t[0].Lanes() <= 32, in.Op, "at most 32 lanes", t[0])
		return I32
	}
	return I1
}

func (c *verifier) maskedMemory(in *Inst, t [4]Type) Type {
	c.access(in, t[0])
	if in.Op == OpPrefetch {
		return Void
	}
	data, result, n := in.Type, in.Type, in.Op.Arity()
	if in.Op.Writes() {
		data, result = t[1], Void
	}
	c.need(data.IsInt() || data.IsFloat() || data.IsPtr(), in.Op, "numbers or pointers", data)
	c.same("the mask", t[n-1], data.WithElem(I1))
	if in.Op == OpGather || in.Op == OpScatter {
		c.need(t[n-2] == data.WithElem(I32) || t[n-2] == data.WithElem(I64), in.Op, "an i32 or i64 index for each lane", t[n-2])
		c.require(slices.Contains([]uint8{1, 2, 4, 8}, in.Sub), "the scale must be 1, 2, 4 or 8")
	}
	return result
}

// call checks a call. A direct one has its callee's type; a reader makes any
// other indirect, with [Func.CalleeAs].
func (c *verifier) call(v Value, args []Value) Type {
	t := Type(c.f.Inst(v).Aux)
	c.require(t.Kind() == KindFunc && c.exists(t), "it needs a function type")
	c.need(scalarPtr(c.f.Type(args[0])), OpCall, "a pointer to a function", c.f.Type(args[0]))
	if g := c.f.Callee(v); g != nil && g.Sig != t {
		c.fail("@%s has type %v, but is called as %v", g.Name, g.Sig, t)
	}
	sig, args := c.types.Info(t), args[1:]
	if len(args) < len(sig.Fields) || len(args) > len(sig.Fields) && !sig.Variadic {
		c.fail("it passes %d arguments to a function that takes %d", len(args), len(sig.Fields))
	}
	for i, param := range sig.Fields {
		if param != Metadata { // any value can be passed as metadata
			c.same("an argument", c.f.Type(args[i]), param)
		}
	}
	return sig.Elem
}

func (c *verifier) control(in *Inst, args []Value) Type {
	switch in.Op {
	case OpPhi:
		c.require(in.Type != Void, "a phi needs a type")
		for _, a := range args {
			c.same("an operand", c.f.Type(a), in.Type)
		}
		return in.Type
	case OpCondBr:
		c.same("the condition", c.f.Type(args[0]), I1)
	case OpIndirectBr:
		c.need(scalarPtr(c.f.Type(args[0])), in.Op, "a pointer", c.f.Type(args[0]))
	case OpSwitch:
		c.cases(c.f.Type(args[0]), args[1:])
	case OpRet:
		c.require(len(args) <= 1, "it returns several values")
		t := Void
		if len(args) == 1 {
			t = c.f.Type(args[0])
		}
		c.same("the returned value", t, c.f.Result())
	}
	return Void
}

func (c *verifier) cases(t Type, cases []Value) {
	c.need(scalarInt(t), OpSwitch, "an integer", t)
	for _, v := range cases {
		c.require(c.f.Op(v) == OpConst, "a case must be a constant that fits in 64 bits")
		c.same("a case", c.f.Type(v), t)
	}
	// Equal constants are one value.
	sorted := slices.Sorted(slices.Values(cases))
	c.require(len(slices.Compact(sorted)) == len(cases), "two cases have the same value")
}
