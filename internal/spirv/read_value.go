package spirv

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file reads the instructions that only compute, which constants may use too.

// operationOf inverts opcodes and comparisons.
func operationOf(op spec.Op) ir.Inst {
	switch op {
	case spec.OpIAdd: // the commonest need no search
		return ir.Inst{Op: ir.OpAdd}
	case spec.OpFAdd:
		return ir.Inst{Op: ir.OpFAdd}
	case spec.OpFMul:
		return ir.Inst{Op: ir.OpFMul}
	case spec.OpLogicalAnd:
		return ir.Inst{Op: ir.OpAnd}
	case spec.OpLogicalOr:
		return ir.Inst{Op: ir.OpOr}
	case spec.OpLogicalEqual, spec.OpPtrEqual:
		op = spec.OpIEqual
	case spec.OpLogicalNotEqual, spec.OpPtrNotEqual:
		op = spec.OpINotEqual
	case spec.OpLessOrGreater:
		op = spec.OpFOrdNotEqual
	}
	if op < spec.OpConvertFToU || op > spec.OpBitwiseAnd {
		return ir.Inst{}
	}
	if i := slices.Index(opcodes[:ir.OpBitcast], op); i >= 0 {
		return ir.Inst{Op: ir.Op(i)}
	}
	switch p := slices.Index(comparisons[:], op); {
	case p < 0:
		return ir.Inst{}
	case ir.Pred(p) <= ir.FTrue:
		return ir.Inst{Op: ir.OpFCmp, Sub: uint8(p)}
	default:
		return ir.Inst{Op: ir.OpICmp, Sub: uint8(p)}
	}
}

// pure returns the result of such an instruction, or None if it is another.
func (r *reader) pure(in inst, t ir.Type) ir.Value {
	if t == ir.Void || len(in.args) == 0 && in.op != spec.OpCompositeConstruct {
		return ir.None
	}
	if isConversion(in.op) && (r.isModified(in) || r.float8Name(in) != "") {
		return ir.None
	}
	if isLane(t) {
		if v := r.arithmetic(in, t); v != ir.None {
			return v
		}
	}
	f, a := r.F, in.args
	switch in.op {
	case spec.OpCopyObject, spec.OpExpectKHR:
		return r.value(a[0])
	case spec.OpFreezeKHR:
		return r.op(ir.OpFreeze, t, r.value(a[0]))
	case spec.OpCopyLogical:
		return r.copyLogical(r.value(a[0]), t)
	case spec.OpSelect:
		return r.op(ir.OpSelect, t, r.value(a[0]), r.value(a[1]), r.value(a[2]))
	case spec.OpCompositeConstruct:
		if t.Kind() != ir.KindHandle {
			return r.construct(t, r.values(r.continued(in, spec.OpCompositeConstructContinuedINTEL)))
		}
	case spec.OpCompositeConstructReplicateEXT:
		return r.construct(t, r.repeated(r.value(a[0]), t))
	case spec.OpCompositeExtract:
		if v := r.builtInLane(a, t); v != ir.None {
			return v
		}
		if v := r.value(a[0]); f.Type(v).Kind() != ir.KindHandle {
			for _, i := range a[1:] {
				v = r.extract(v, i)
			}
			return v
		}
	case spec.OpCompositeInsert:
		if t.Kind() != ir.KindHandle {
			return r.insertAt(r.value(a[1]), r.value(a[0]), a[2:])
		}
	case spec.OpIAddCarry, spec.OpISubBorrow, spec.OpUMulExtended, spec.OpSMulExtended:
		if r.Env != Friendly {
			return r.extendedArithmetic(in.op, t, r.integer(a[0]), r.integer(a[1]))
		}
	}
	return ir.None
}

func (r *reader) integer(id uint32) ir.Value {
	v := r.value(id)
	if !r.F.Type(v).IsInt() {
		failf("%%%d is not an integer", id)
	}
	return v
}

// arithmetic is pure for an instruction that gives numbers or pointers.
func (r *reader) arithmetic(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	if op := operationOf(in.op); op.Op != ir.OpInvalid {
		x := r.value(a[0])
		if op.Type = t; op.Op.IsFloatArith() && len(r.fastMath) > 0 {
			op.Flags = r.fastMath[typeIn{f, t.Elem()}]
		}
		switch {
		case op.Op.Arity() == 1:
			return r.emit(op, x)
		case op.Op >= ir.OpShl && op.Op <= ir.OpAShr:
			return r.emit(op, x, r.resize(r.value(a[1]), t, false))
		}
		return r.emit(op, x, r.value(a[1]))
	}
	switch in.op {
	case spec.OpUConvert, spec.OpSConvert:
		return r.resize(r.value(a[0]), t, in.op == spec.OpSConvert)
	case spec.OpFConvert:
		return r.resizeFloat(r.value(a[0]), t)
	case spec.OpBitcast:
		return r.bitcast(r.value(a[0]), t)
	case spec.OpPtrCastToGeneric, spec.OpGenericCastToPtr, spec.OpPtrCastToCrossWorkgroupALTERA, spec.OpCrossWorkgroupCastToPtrALTERA:
		return r.castPointer(r.value(a[0]), t)
	case spec.OpSNegate:
		return r.op(ir.OpSub, t, f.Zero(t), r.value(a[0]))
	case spec.OpNot, spec.OpLogicalNot:
		return r.op(ir.OpXor, t, r.value(a[0]), f.Int(t, -1))
	case spec.OpSMod, spec.OpFMod:
		return r.modulo(r.expect(r.value(a[0]), t), r.expect(r.value(a[1]), t))
	case spec.OpVectorTimesScalar:
		return r.op(ir.OpFMul, t, r.value(a[0]), r.construct(t, r.repeated(r.value(a[1]), t)))
	case spec.OpAny:
		return r.reduce(ir.OpOr, r.value(a[0]))
	case spec.OpAll:
		return r.reduce(ir.OpAnd, r.value(a[0]))
	case spec.OpDot:
		if x := r.value(a[0]); r.Env == Devices && f.Type(x).Lanes() > 4 { // OpenCL C has none so long
			return r.reduce(ir.OpFAdd, r.op(ir.OpFMul, f.Type(x), x, r.value(a[1])))
		}
	case spec.OpVectorExtractDynamic:
		if x := r.value(a[0]); f.Type(x).IsVector() {
			return r.op(ir.OpExtractElement, t, x, r.value(a[1]))
		}
	case spec.OpVectorInsertDynamic:
		return r.op(ir.OpInsertElement, t, r.value(a[0]), r.value(a[1]), r.value(a[2]))
	case spec.OpVectorShuffle:
		return r.shuffle(t, r.value(a[0]), r.value(a[1]), a[2:])
	case spec.OpBitFieldInsert, spec.OpBitFieldSExtract, spec.OpBitFieldUExtract:
		if r.Env == Devices {
			return r.bitField(in, t)
		}
	case spec.OpSizeOf:
		if isType(r.instOf(a[0]).op) { // as llvm-spirv has it
			return r.resize(r.sizeOf(r.typ(a[0])), t, false)
		}
		return r.resize(r.sizeOf(r.pointee(r.typeID(a[0]))), t, false)
	case spec.OpPtrDiff:
		x, y := r.op(ir.OpPtrToInt, r.size, r.value(a[0])), r.op(ir.OpPtrToInt, r.size, r.value(a[1]))
		return r.resize(r.op(ir.OpSDiv, r.size, r.op(ir.OpSub, r.size, x, y), r.sizeOf(r.pointee(r.typeID(a[0])))), t, true)
	case spec.OpAccessChain, spec.OpInBoundsAccessChain, spec.OpPtrAccessChain, spec.OpInBoundsPtrAccessChain:
		return r.accessChain(t, r.pointee(r.typeID(a[0])), a, in.op >= spec.OpPtrAccessChain,
			in.op == spec.OpInBoundsAccessChain || in.op == spec.OpInBoundsPtrAccessChain)
	case spec.OpUntypedAccessChainKHR, spec.OpUntypedInBoundsAccessChainKHR, spec.OpUntypedPtrAccessChainKHR, spec.OpUntypedInBoundsPtrAccessChainKHR:
		return r.accessChain(t, r.typ(a[0]), a[1:], in.op >= spec.OpUntypedPtrAccessChainKHR,
			in.op == spec.OpUntypedInBoundsAccessChainKHR || in.op == spec.OpUntypedInBoundsPtrAccessChainKHR)
	}
	return ir.None
}

func (r *reader) resize(x ir.Value, t ir.Type, signed bool) ir.Value {
	switch from := r.F.Type(x); {
	case from == t:
		return x
	case from.Bits() > t.Bits():
		return r.op(ir.OpTrunc, t, x)
	case signed:
		return r.op(ir.OpSExt, t, x)
	}
	return r.op(ir.OpZExt, t, x)
}

func (r *reader) resizeFloat(x ir.Value, t ir.Type) ir.Value {
	switch from := r.F.Type(x); {
	case from == t:
		return x
	case from.Bits() < t.Bits():
		return r.op(ir.OpFPExt, t, x)
	case from.Bits() == t.Bits(): // half and bfloat
		x = r.op(ir.OpFPExt, t.WithElem(ir.F32), x)
	}
	return r.op(ir.OpFPTrunc, t, x)
}

func (r *reader) castPointer(p ir.Value, t ir.Type) ir.Value {
	if r.F.Type(p) == t {
		return p
	}
	return r.op(ir.OpAddrSpaceCast, t, p)
}

func (r *reader) bitcast(x ir.Value, t ir.Type) ir.Value {
	switch from := r.F.Type(x); {
	case from == t || from.IsPtr() && t.IsPtr():
		return r.castPointer(x, t)
	case from.IsPtr():
		return r.bitcast(r.op(ir.OpPtrToInt, from.WithElem(r.size), x), t)
	case t.IsPtr():
		return r.op(ir.OpIntToPtr, t, r.bitcast(x, t.WithElem(r.size)))
	}
	return r.op(ir.OpBitcast, t, x)
}

func (r *reader) compare(p ir.Pred, x, y ir.Value) ir.Value {
	op := ir.OpICmp
	if p <= ir.FTrue {
		op = ir.OpFCmp
	}
	return r.emit(ir.Inst{Op: op, Sub: uint8(p), Type: r.F.Type(x).WithElem(ir.I1)}, x, y)
}

// modulo returns the remainder that has the sign of y.
func (r *reader) modulo(x, y ir.Value) ir.Value {
	t := r.F.Type(x)
	divide, add, less, differs := ir.OpSRem, ir.OpAdd, ir.SLT, ir.NE
	if t.IsFloat() {
		divide, add, less, differs = ir.OpFRem, ir.OpFAdd, ir.FOLT, ir.FONE
	}
	rem, zero, bools := r.op(divide, t, x, y), r.F.Zero(t), t.WithElem(ir.I1)
	opposed := r.op(ir.OpXor, bools, r.compare(less, rem, zero), r.compare(less, y, zero))
	return r.op(ir.OpSelect, t, r.op(ir.OpAnd, bools, opposed, r.compare(differs, rem, zero)), r.op(add, t, rem, y), rem)
}

func (r *reader) reduce(op ir.Op, x ir.Value) ir.Value {
	t := r.F.Type(x)
	if !t.IsVector() {
		return x
	}
	v := r.extract(x, 0)
	for i := 1; i < t.Lanes(); i++ {
		r.spend(1)
		v = r.op(op, t.Elem(), v, r.extract(x, uint32(i)))
	}
	return v
}

func (r *reader) extendedArithmetic(op spec.Op, pair ir.Type, x, y ir.Value) ir.Value {
	t := r.F.Type(x)
	var low, high ir.Value
	switch op {
	case spec.OpIAddCarry:
		low = r.op(ir.OpAdd, t, x, y)
		high = r.op(ir.OpZExt, t, r.compare(ir.ULT, low, x))
	case spec.OpISubBorrow:
		low, high = r.op(ir.OpSub, t, x, y), r.op(ir.OpZExt, t, r.compare(ir.ULT, x, y))
	default:
		unsigned := op == spec.OpUMulExtended
		low, high = r.op(ir.OpMul, t, x, y), r.callNamed("mul_hi", t, r.plain(x, unsigned), r.plain(y, unsigned))
	}
	return r.construct(pair, []ir.Value{low, high})
}

func (r *reader) bitField(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	amount := func(id uint32) ir.Value {
		v := r.resize(r.value(id), t.Elem(), false)
		if t.IsVector() {
			return r.construct(t, r.repeated(v, t))
		}
		return v
	}
	offset, count, base := amount(a[len(a)-2]), amount(a[len(a)-1]), r.value(a[0])
	rest := r.op(ir.OpSub, t, f.Int(t, int64(t.Bits())), count)
	isEmpty := r.compare(ir.EQ, count, f.Zero(t))
	if in.op == spec.OpBitFieldInsert {
		mask := r.op(ir.OpShl, t, r.op(ir.OpLShr, t, f.Int(t, -1), rest), offset)
		changed := r.op(ir.OpAnd, t, r.op(ir.OpXor, t, base, r.op(ir.OpShl, t, r.value(a[1]), offset)), mask)
		return r.op(ir.OpSelect, t, isEmpty, base, r.op(ir.OpXor, t, base, changed))
	}
	down := ir.OpLShr
	if in.op == spec.OpBitFieldSExtract {
		down = ir.OpAShr
	}
	field := r.op(down, t, r.op(ir.OpShl, t, base, r.op(ir.OpSub, t, rest, offset)), rest)
	return r.op(ir.OpSelect, t, isEmpty, f.Zero(t), field)
}

// sizeOf returns the size of t as a size_t. Where pointers have 32 bits that is left
// as an address past null, since linking may widen them.
func (r *reader) sizeOf(t ir.Type) ir.Value {
	if r.storable(t); r.size == ir.I64 || isLane(t) && !t.IsPtr() {
		return r.F.Int(r.size, r.types.Size(t))
	}
	end := r.emit(ir.Inst{Op: ir.OpGEP, Type: ir.Ptr(0), Aux: uint32(t)}, r.F.Zero(ir.Ptr(0)), r.F.Int(ir.I32, 1))
	return r.op(ir.OpPtrToInt, r.size, end)
}

// accessChain takes a pointer to elem and indices, of which the first steps over whole elements if steps is set.
func (r *reader) accessChain(t, elem ir.Type, ids []uint32, steps, inBounds bool) ir.Value {
	f := r.F
	var room [8]ir.Value
	args := append(room[:0], r.value(ids[0]))
	if ids = ids[1:]; steps {
		args, ids = append(args, r.value(ids[0])), ids[1:]
	} else {
		args = append(args, f.Zero(ir.I32))
	}
	within := r.storable(elem)
	for _, id := range ids {
		index, member := r.value(id), uint64(0)
		switch {
		case within.Kind() == ir.KindHandle:
			return ir.None
		case within.Kind() == ir.KindStruct:
			member = r.literal(id)
			index = f.Const(ir.I32, member)
			r.checkMember(within, member)
		case !within.IsAggregate() && !within.IsVector():
			failf("%s has no members", r.types.String(within))
		}
		within, _ = r.types.Member(within, int64(member))
		args = append(args, index)
	}
	gep := ir.Inst{Op: ir.OpGEP, Type: t, Aux: uint32(elem)}
	if inBounds {
		gep.Flags = ir.InBounds
	}
	return r.emit(gep, args...)
}

func (r *reader) checkMember(t ir.Type, i uint64) {
	if !t.IsAggregate() && !t.IsVector() || i >= uint64(r.types.Len(t)) {
		failf("%s has no member %d", r.types.String(t), i)
	}
}

func (r *reader) extract(x ir.Value, i uint32) ir.Value {
	t, op := r.F.Type(x), ir.OpExtractValue
	if r.checkMember(t, uint64(i)); t.IsVector() {
		op = ir.OpExtractElement
	}
	member, _ := r.types.Member(t, int64(i))
	return r.op(op, member, x, r.F.Const(ir.I32, uint64(i)))
}

func (r *reader) insertAt(whole, part ir.Value, path []uint32) ir.Value {
	switch {
	case len(path) == 0:
		return part
	case len(path) > maxDepth:
		failf("it has more indices than types can nest")
	case len(path) > 1:
		part = r.insertAt(r.extract(whole, path[0]), part, path[1:])
	}
	t, op := r.F.Type(whole), ir.OpInsertValue
	if r.checkMember(t, uint64(path[0])); t.IsVector() {
		op = ir.OpInsertElement
	}
	return r.op(op, t, whole, part, r.F.Const(ir.I32, uint64(path[0])))
}

// construct returns the composite of members. A vector may be made of shorter ones.
func (r *reader) construct(t ir.Type, members []ir.Value) ir.Value {
	f := r.F
	var all []ir.Value
	isConstant := true
	for _, v := range members {
		if part := f.Type(v); t.IsVector() && part.IsVector() {
			for i := range r.length(part) {
				all = append(all, r.extract(v, uint32(i)))
			}
		} else {
			all = append(all, v)
		}
		isConstant = isConstant && f.IsConst(all[len(all)-1])
	}
	if isConstant || r.length(t) != len(all) {
		return r.aggregate(t, all)
	}
	v := f.Undef(t)
	for i, member := range all {
		v = r.insertAt(v, member, []uint32{uint32(i)})
	}
	return v
}

func (r *reader) copyLogical(x ir.Value, t ir.Type) ir.Value {
	if r.F.Type(x) == t {
		return x
	}
	members := make([]ir.Value, r.length(t))
	for i := range members {
		member, _ := r.types.Member(t, int64(i))
		members[i] = r.copyLogical(r.extract(x, uint32(i)), member)
	}
	return r.construct(t, members)
}

func (r *reader) shuffle(t ir.Type, x, y ir.Value, picks []uint32) ir.Value {
	f := r.F
	const unused = ^uint32(0)
	if len(picks) != t.Lanes() || !t.IsVector() {
		failf("%d lanes make no %v", len(picks), t)
	}
	if f.Type(x) == f.Type(y) && r.depth == 0 {
		lanes := mapped(picks, func(i uint32) ir.Value {
			if i == unused {
				return f.Undef(ir.I32)
			}
			return f.Const(ir.I32, uint64(i))
		})
		return r.op(ir.OpShuffle, t, x, y, r.aggregate(t.WithElem(ir.I32), lanes))
	}
	n := uint32(f.Type(x).Lanes())
	return r.construct(t, mapped(picks, func(i uint32) ir.Value {
		switch {
		case i == unused:
			return f.Undef(t.Elem())
		case i >= n:
			return r.extract(y, i-n)
		}
		return r.extract(x, i)
	}))
}
