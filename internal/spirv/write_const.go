package spirv

import (
	"encoding/binary"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// A scope is a function whose values are being written: one with a body, or m.Data.
type scope struct {
	f    *ir.Func
	vals []val
	user *node    // what uses the variables and functions that are met
	out  *section // for instructions; nil in an initialiser, where they become constants
}

type number struct {
	typ  ir.Type
	bits uint64
}

// number returns the integer or floating-point constant with those bits in each lane.
func (w *writer) number(t ir.Type, bits uint64) val {
	bits = ir.Truncate(bits, t.Bits())
	id, ok := w.numbers[number{t, bits}]
	if !ok {
		id = w.declareNumber(t, bits)
		w.numbers[number{t, bits}] = id
	}
	return val{id, typ{Type: t}}
}

func (w *writer) uint(n uint32) val { return w.number(ir.I32, uint64(n)) }

func (w *writer) declareNumber(t ir.Type, bits uint64) (id uint32) {
	typeID := w.plainID(t)
	w.noteValue(t)
	switch {
	case t.IsVector() && bits == 0:
		return w.declare(spec.OpConstantNull, typeID)
	case t.IsVector():
		return w.declare(spec.OpConstantComposite, append([]uint32{typeID}, repeat(w.number(t.Elem(), bits).id, t.Lanes())...)...)
	case t == ir.I1:
		id = w.declareAnew(spec.OpConstantFalse-spec.Op(bits), typeID)
	default:
		id = w.declareAnew(spec.OpConstant, append([]uint32{typeID}, numberWords(t, bits)...)...)
	}
	if t.IsInt() {
		w.literals[id] = bits
	}
	return id
}

func repeat(id uint32, n int) []uint32 {
	ids := make([]uint32, n)
	for i := range ids {
		ids[i] = id
	}
	return ids
}

// numberWords returns the literal of an OpConst.
func numberWords(t ir.Type, bits uint64) []uint32 {
	words := repeat(uint32(int64(bits)>>63), (t.Bits()+31)/32)
	if words[0] = uint32(bits); len(words) > 1 {
		words[1] = uint32(bits >> 32)
	}
	words[len(words)-1] &= ^uint32(0) >> (-t.Bits() & 31)
	return words
}

// literal returns the bits of x, which must be an integer constant.
func (w *writer) literal(x val, what string) uint64 {
	bits, ok := w.literals[x.id]
	if !ok {
		failf("%s must be a constant", what)
	}
	return bits
}

func (w *writer) null(t typ) val {
	switch {
	case t.IsInt() || t.IsFloat():
		return w.number(t.Type, 0)
	case !w.hasNull(t.Type):
		return w.undef(t)
	}
	return val{w.declare(spec.OpConstantNull, w.typeID(t)), t}
}

func (w *writer) hasNull(t ir.Type) bool {
	if t.Kind() == ir.KindHandle {
		name := w.types.Info(t).Name
		return name != imageHandle && name != sampledImageHandle && name != handlePrefix+"Sampler" &&
			name != handlePrefix+"Pipe" && name != handlePrefix+"PipeStorage"
	}
	return true
}

func (w *writer) undef(t typ) val { return val{w.declare(spec.OpUndef, w.typeID(t)), t} }

// value returns v as it was written, which for a pointer may be with any pointee, and in another space.
func (w *writer) value(v ir.Value) val {
	if x := w.vals[v]; x.id != 0 {
		return x
	}
	return w.firstUse(v)
}

func (w *writer) firstUse(v ir.Value) val {
	if !w.f.IsConst(v) {
		failf("a %v is used before it is defined", w.f.Op(v))
	}
	// What is no constant of SPIR-V is worked out once, at the start of the function.
	out := w.out
	if out != nil {
		w.out = &w.prologue
	}
	x := w.constant(v)
	w.out, w.vals[v] = out, x
	return x
}

// use returns the id of v as a value of type t.
func (w *writer) use(v ir.Value, t typ) uint32 {
	if x := w.vals[v]; x.id != 0 && x.typ == t {
		return x.id
	}
	if in := w.f.Inst(v); !in.Type.IsInt() { // these come in any type
		switch {
		case in.Op == ir.OpConst && in.Bits() == 0:
			return w.null(t).id
		case w.f.IsUndef(v):
			return w.undef(t).id
		}
	}
	return w.convert(w.value(v), t).id
}

// id returns the id of v, in the typ that it would have in memory.
func (w *writer) id(v ir.Value) uint32 { return w.use(v, w.plain(w.f.Type(v))) }

func (w *writer) constant(v ir.Value) val {
	f, in := w.f, w.f.Inst(v)
	t := w.plain(in.Type)
	switch in.Op {
	case ir.OpConst:
		switch {
		case t.IsInt() || t.IsFloat():
			return w.number(t.Type, in.Bits())
		case in.Bits() == 0:
			return w.null(t)
		}
		return w.op(spec.OpConvertUToPtr, t, w.number(t.WithElem(w.size), in.Bits()).id)
	case ir.OpUndef, ir.OpPoison:
		return w.undef(t)
	case ir.OpAggregate:
		return w.composite(t, mapped(f.Args(v), w.id))
	case ir.OpBytes:
		return w.bytes(t, f.Text(v))
	case ir.OpGlobalAddr:
		return w.address(w.m.Globals[in.Aux])
	case ir.OpFuncAddr:
		return w.functionPointer(w.m.Funcs[in.Aux])
	}
	return w.instruction(v, in)
}

// composite returns the constant of members, or builds it if they are not all constants.
func (w *writer) composite(t typ, members []uint32) val {
	op := spec.OpConstantComposite
	for _, id := range members {
		isSpec, isKnown := w.isSpec[id]
		switch {
		case isKnown && !isSpec && w.out != nil:
			return w.op(spec.OpCompositeConstruct, t, members...)
		case isKnown:
			op = spec.OpSpecConstantComposite
		}
	}
	id := w.declare(op, append([]uint32{w.typeID(t)}, members...)...)
	if op == spec.OpSpecConstantComposite {
		w.isSpec[id] = true
	}
	return val{id, t}
}

func (w *writer) bytes(t typ, data string) val {
	if t.Kind() != ir.KindArray {
		words := make([]uint32, (t.Bits()+31)/32)
		_, _ = binary.Decode(append([]byte(data), 0, 0, 0), binary.LittleEndian, words) // it is long enough
		return val{w.declare(spec.OpConstant, append([]uint32{w.typeID(t)}, words...)...), t}
	}
	elem := w.types.Info(t.Type).Elem
	members := make([]uint32, w.types.Len(t.Type))
	for i := range members {
		var bits [8]byte
		copy(bits[:], data[int64(i)*w.types.Size(elem):][:elem.Bytes()])
		members[i] = w.number(elem, binary.LittleEndian.Uint64(bits[:])).id
	}
	return w.composite(t, members)
}

// op writes an instruction that has a result.
func (w *writer) op(op spec.Op, t typ, operands ...uint32) val {
	return val{w.raw(op, w.typeID(t), operands...), t}
}

func (w *writer) raw(op spec.Op, typeID uint32, operands ...uint32) uint32 {
	if w.out == nil {
		id := w.declare(spec.OpSpecConstantOp, append([]uint32{typeID, uint32(op)}, operands...)...)
		w.isSpec[id] = true
		return id
	}
	id := w.newID()
	if w.out.addResult(op, typeID, id, operands...); w.out == &w.prologue {
		w.isSpec[id] = false
	}
	return id
}

// convert returns x as a value of t, which differs only in how a pointer or a handle is typed.
func (w *writer) convert(x val, t typ) val {
	switch {
	case x.typ == t:
		return x
	case x.IsPtr() && t.IsPtr():
		if x = w.castSpace(x, t.Space()); w.typeID(x.typ) == w.typeID(t) {
			return val{x.id, t}
		}
		return w.op(spec.OpBitcast, t, x.id)
	case w.typeID(x.typ) == w.typeID(t):
		return val{x.id, t}
	case x.Type == ir.I32 && t == w.handle("Sampler"):
		return w.sampler(x)
	case x.Kind() != ir.KindHandle && t.Kind() != ir.KindHandle:
		failf("a value of type %s is used as %s", w.types.String(x.Type), w.types.String(t.Type))
	}
	// No instruction converts a handle, but memory does.
	p := w.temporary(x.Type)
	w.store(p, x)
	return w.load(p, t)
}

// castSpace moves a pointer to another address space, and keeps its pointee.
func (w *writer) castSpace(p val, to ir.Space) val {
	from, t := p.Space(), typ{p.WithElem(ir.Ptr(to)), p.pointee}
	inGeneric := func(s ir.Space) bool { return s == ir.Private || s == ir.Global || s == ir.Local || s == ir.Generic }
	inGlobal := func(s ir.Space) bool { return s == deviceOnly || s == hostOnly }
	switch {
	case w.storageClass(from) == w.storageClass(to):
		return val{p.id, t}
	case inGlobal(from) && to == ir.Global:
		return w.op(spec.OpPtrCastToCrossWorkgroupALTERA, t, p.id)
	case inGlobal(to) && from == ir.Global:
		return w.op(spec.OpCrossWorkgroupCastToPtrALTERA, t, p.id)
	case inGlobal(from) || inGlobal(to):
		return w.castSpace(w.castSpace(p, ir.Global), to)
	case !inGeneric(from) || !inGeneric(to):
		return w.op(spec.OpConvertUToPtr, t, w.toInt(p).id)
	case to == ir.Generic:
		return w.op(spec.OpPtrCastToGeneric, t, p.id)
	}
	return w.op(spec.OpGenericCastToPtr, t, w.castSpace(p, ir.Generic).id)
}

func (w *writer) toInt(p val) val {
	return w.op(spec.OpConvertPtrToU, typ{Type: p.WithElem(w.size)}, p.id)
}

// sampler returns the sampler that OpenCL C spells as an integer.
func (w *writer) sampler(x val) val {
	bits, t := uint32(w.literal(x, "a sampler that is an integer")), w.handle("Sampler")
	return val{w.declare(spec.OpConstantSampler, w.typeID(t), min(bits>>1&7, 4), bits&1, bit(bits&(2*samplerFilter) != 0)), t}
}
