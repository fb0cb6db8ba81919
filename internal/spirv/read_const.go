package spirv

import (
	"encoding/binary"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// value returns id as a value of the function being built. A constant is made there when first used.
func (r *reader) value(id uint32) ir.Value {
	if d := r.def(id); d.owner == r.owner && d.typ == ir.Token {
		return d.value
	}
	return r.firstUse(id)
}

func (r *reader) values(ids []uint32) []ir.Value { return mapped(ids, r.value) }

// define binds id to v. A value's def has the type Token, which tells it from a label's.
func (r *reader) define(id uint32, v ir.Value) {
	d := r.def(id)
	d.owner, d.value, d.typ = r.owner, v, ir.Token
}

func (r *reader) firstUse(id uint32) ir.Value {
	if r.depth++; r.depth > maxDepth {
		failf("constants nest deeper than the limit of %d, or contain themselves", maxDepth)
	}
	in := r.instOf(id)
	if in.typ == 0 {
		failf("%%%d is not a value", id)
	}
	r.spend(len(in.args))
	v := r.constant(in, r.typ(in.typ))
	r.depth--
	r.define(id, v)
	return v
}

func (r *reader) constant(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	switch in.op {
	case spec.OpConstantTrue, spec.OpConstantFalse, spec.OpSpecConstantTrue, spec.OpSpecConstantFalse:
		bits, isSet := r.specialised(in)
		return f.Bool(bits != 0 || !isSet && (in.op == spec.OpConstantTrue || in.op == spec.OpSpecConstantTrue))
	case spec.OpConstant, spec.OpSpecConstant:
		return r.numberConstant(in, t)
	case spec.OpConstantNull:
		return f.Zero(r.storable(t))
	case spec.OpUndef:
		return f.Undef(r.storable(t))
	case spec.OpPoisonKHR:
		return f.Constant(ir.Inst{Op: ir.OpPoison, Type: r.storable(t)})
	case spec.OpConstantComposite, spec.OpSpecConstantComposite, spec.OpConstantCompositeReplicateEXT, spec.OpSpecConstantCompositeReplicateEXT:
		return r.compositeConstant(in, t)
	case spec.OpSpecConstantOp:
		inner := inst{op: spec.Op(a[0]), typ: in.typ, id: in.id, args: a[1:]}
		if s := r.shape(inner.op); !s.typed || len(inner.args)+2 < int(s.required) {
			failf("OpSpecConstantOp cannot do %v with %d operands", inner.op, len(inner.args))
		}
		if v := r.pure(inner, t); v != ir.None {
			return v
		}
		failf("%v is not supported in a constant", inner.op)
	case spec.OpFunction:
		return f.FuncAddr(r.funcOf(in.id))
	case spec.OpConstantFunctionPointerINTEL:
		return r.castPointer(f.FuncAddr(r.funcOf(a[0])), t)
	case spec.OpVariable, spec.OpUntypedVariableKHR:
		if g := r.globals[in.id]; g != nil {
			return f.GlobalAddr(g)
		}
		if r.isBuiltIn(in.id) {
			return r.atEntry(func() ir.Value { return r.builtInCopy(in) })
		}
	case spec.OpLoad:
		if r.isBuiltIn(a[0]) {
			return r.atEntry(func() ir.Value { return r.builtIn(a[0], t) })
		}
	case spec.OpSampledImage: // for a use that OpenCL C has no builtin for, which is in the same block
		if r.depth == 1 && !f.IsDecl() && r.Block != ir.NoBlock {
			args := r.arguments(a[:2], "s")
			r.depth--
			defer func() { r.depth++ }()
			return r.callNamed(callPrefix+"SampledImage", t, args...)
		}
	case spec.OpAsmINTEL:
		asm, rest := ir.Asm{}, a[2:]
		asm.Code, rest = r.str(rest)
		if asm.Constraints, _ = r.str(rest); r.has(in.id, spec.DecorationSideEffectsINTEL) {
			asm.Qualifiers = "sideeffect"
		}
		return f.InlineAsm(asm)
	case spec.OpConstantSampler, spec.OpConstantPipeStorage:
		if r.owner == dataOwner && r.Env == Devices { // none of which can use it
			return f.Zero(t)
		}
		return r.atEntry(func() ir.Value { return r.call(in, t) })
	}
	failf("%%%d, an %v, is used where it is not defined", in.id, in.op)
	return ir.None
}

func (r *reader) storable(t ir.Type) ir.Type {
	if t == ir.Void || t.Kind() == ir.KindFunc {
		failf("no value has the type %s", r.types.String(t))
	}
	return t
}

// specialised returns what the options set a specialisation constant to.
func (r *reader) specialised(in inst) (bits uint64, ok bool) {
	if id := r.decoration(in.id, spec.DecorationSpecId); id != nil && in.op >= spec.OpSpecConstantTrue {
		bits, ok = r.SpecConstants[id[0]]
	}
	return bits, ok
}

func (r *reader) numberConstant(in inst, t ir.Type) ir.Value {
	if !t.IsInt() && !t.IsFloat() || t.IsVector() || len(in.args) != (t.Bits()+31)/32 {
		failf("%%%d is no number of type %s", in.id, r.types.String(t))
	}
	if bits, ok := r.specialised(in); ok {
		return r.F.Const(t, bits)
	}
	bits := uint64(in.args[0])
	if len(in.args) > 1 {
		bits |= uint64(in.args[1]) << 32
	}
	if t.Bits() <= 64 {
		return r.F.Const(t, bits)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, in.args)
	data = data[:t.Bytes()]
	data[len(data)-1] &= 0xff >> (-t.Bits() & 7)
	return r.F.Bytes(t, string(data))
}

func (r *reader) compositeConstant(in inst, t ir.Type) ir.Value {
	if t.Kind() == ir.KindHandle {
		in.op = spec.OpCompositeConstruct
		return r.atEntry(func() ir.Value { return r.call(in, t) })
	}
	more := spec.OpConstantCompositeContinuedINTEL
	if in.op == spec.OpSpecConstantComposite {
		more = spec.OpSpecConstantCompositeContinuedINTEL
	}
	members := r.values(r.continued(in, more))
	if in.op != spec.OpConstantComposite && in.op != spec.OpSpecConstantComposite {
		members = r.repeated(members[0], t)
	}
	for _, v := range members {
		if !r.F.IsConst(v) {
			return r.atEntry(func() ir.Value { return r.construct(t, members) })
		}
	}
	return r.aggregate(t, members)
}

// length returns the number of members of the composite type t, and pays for a walk over them.
func (r *reader) length(t ir.Type) int {
	if !t.IsAggregate() && !t.IsVector() {
		failf("%s is not a composite", r.types.String(t))
	}
	n := int(r.types.Len(t))
	r.spend(n)
	return n
}

func (r *reader) repeated(v ir.Value, t ir.Type) []ir.Value {
	members := make([]ir.Value, r.length(t))
	for i := range members {
		members[i] = v
	}
	return members
}

// aggregate returns the constant with those members, in the form that the IR prefers.
func (r *reader) aggregate(t ir.Type, members []ir.Value) ir.Value {
	f := r.F
	if r.length(t) != len(members) {
		failf("%d members make no %s", len(members), r.types.String(t))
	}
	isSplat, isNumbers := t.IsVector(), t.Kind() == ir.KindArray && len(members) > 0
	for i, v := range members {
		member, _ := r.types.Member(t, int64(i))
		r.expect(v, member)
		isSplat = isSplat && v == members[0] && f.Op(v) == ir.OpConst
		isNumbers = isNumbers && f.Op(v) == ir.OpConst && member == ir.I8
	}
	switch {
	case isSplat:
		return f.Const(t, f.Inst(members[0]).Bits())
	case isNumbers:
		return f.Bytes(t, string(mapped(members, func(v ir.Value) byte { return byte(f.Inst(v).Bits()) })))
	}
	return f.Aggregate(t, members...)
}

func (r *reader) expect(v ir.Value, t ir.Type) ir.Value {
	if have := r.F.Type(v); have != t {
		failf("a value has the type %s, where %s is needed", r.types.String(have), r.types.String(t))
	}
	return v
}

// known returns the bits of id, if it is an integer that is known by now.
func (r *reader) known(id uint32) (uint64, bool) {
	v := r.value(id)
	bits, ok := r.F.ConstBits(v)
	return bits, ok && r.F.Type(v).IsInt() && !r.F.Type(v).IsVector()
}

// literal returns the bits of id, which must be such an integer.
func (r *reader) literal(id uint32) uint64 {
	bits, ok := r.known(id)
	if !ok {
		failf("%%%d is not a constant integer", id)
	}
	return bits
}

// emit adds an instruction, or within a constant works out its value.
func (r *reader) emit(in ir.Inst, args ...ir.Value) ir.Value {
	if r.depth == 0 {
		return r.Emit(in, args...)
	}
	for _, a := range args {
		if !r.F.IsConst(a) {
			return r.atEntry(func() ir.Value { return r.Emit(in, args...) })
		}
	}
	if v := r.fold(in, args); v != ir.None {
		return v
	}
	return r.F.Constant(in, args...)
}

func (r *reader) op(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	return r.emit(ir.Inst{Op: op, Type: t}, args...)
}

// fold returns the value of an operation on constants, or None if it depends on an address.
func (r *reader) fold(in ir.Inst, args []ir.Value) ir.Value {
	f := r.F
	last, lastKnown := f.ConstBits(args[len(args)-1])
	switch in.Op {
	case ir.OpSelect:
		if cond, ok := f.ConstBits(args[0]); ok {
			return args[2-cond&1]
		}
	case ir.OpExtractValue, ir.OpExtractElement:
		if members := r.members(args[0]); lastKnown && len(args) == 2 && last < uint64(len(members)) {
			return members[last]
		}
	case ir.OpInsertValue, ir.OpInsertElement:
		if members := r.members(args[0]); lastKnown && len(args) == 3 && last < uint64(len(members)) {
			members[last] = args[1]
			return r.aggregate(in.Type, members)
		}
	case ir.OpBitcast:
		if from := f.Type(args[0]); lastKnown && !from.IsVector() && !in.Type.IsVector() && from.Bits() == in.Type.Bits() {
			return f.Const(in.Type, last)
		}
	}
	if !in.Op.IsLanewise() {
		return ir.None
	}
	if !in.Type.IsVector() {
		return r.evaluate(in, args)
	}
	lanes := make([]ir.Value, r.length(in.Type))
	for i := range lanes {
		lane, operands := in, make([]ir.Value, len(args))
		for k, a := range args {
			if f.Type(a).Lanes() != len(lanes) || !f.Type(a).IsVector() || f.Member(a, int64(i)) == ir.None {
				return ir.None
			}
			operands[k] = f.Member(a, int64(i))
		}
		lane.Type = in.Type.Elem()
		lanes[i] = r.emit(lane, operands...)
	}
	return r.aggregate(in.Type, lanes)
}

func (r *reader) evaluate(in ir.Inst, args []ir.Value) ir.Value {
	isNumber := func(t ir.Type) bool { return (t.IsInt() || t.IsFloat()) && t.Bits() <= 64 && !t.IsVector() }
	var bits [3]uint64
	for i, a := range args {
		var ok bool
		if bits[i], ok = r.F.ConstBits(a); !ok || !isNumber(r.F.Type(a)) || !isNumber(in.Type) {
			return ir.None
		}
	}
	return r.F.Const(in.Type, ir.Eval(&in, r.F.Type(args[0]), bits[0], bits[1], bits[2]))
}

// members takes a constant composite apart, or returns nil if it is an expression.
func (r *reader) members(v ir.Value) []ir.Value {
	members := make([]ir.Value, r.length(r.F.Type(v)))
	for i := range members {
		if members[i] = r.F.Member(v, int64(i)); members[i] == ir.None {
			return nil
		}
	}
	return members
}
