package spirv

import (
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// pointer returns v as a pointer to pointee, in the space that it is really in.
func (w *writer) pointer(v ir.Value, pointee ir.Type) val { return w.repoint(w.value(v), pointee) }

func (w *writer) repoint(p val, pointee ir.Type) val {
	if !p.IsPtr() {
		return w.convert(p, pointerTo(pointee, ir.Global))
	}
	return w.convert(p, typ{p.Type, pointee})
}

// temporary returns a new variable of the function.
func (w *writer) temporary(t ir.Type) val {
	if w.out == nil {
		failf("an initialiser is not a constant of SPIR-V")
	}
	p := val{typ: pointerTo(t, ir.Private)}
	typeID := w.typeID(p.typ)
	p.id = w.newID()
	w.variables.addResult(spec.OpVariable, typeID, p.id, spec.StorageClassFunction)
	w.isSpec[p.id] = false
	return p
}

func (w *writer) load(p val, t typ, operands ...uint32) val {
	var room [4]uint32
	return w.convert(w.op(spec.OpLoad, w.plain(t.Type), append(append(room[:0], w.repoint(p, t.Type).id), operands...)...), t)
}

func (w *writer) store(p, x val, operands ...uint32) {
	var room [4]uint32
	w.out.add(spec.OpStore, append(append(room[:0], w.repoint(p, x.Type).id, w.convert(x, w.plain(x.Type)).id), operands...)...)
}

// appendAccess adds memory operands.
func appendAccess(words []uint32, flags ir.Flags, align int64) []uint32 {
	mask := bit(flags&ir.Volatile != 0) * spec.MemoryAccessVolatile
	switch {
	case align != 0:
		return append(words, mask|spec.MemoryAccessAligned, uint32(min(align, 1<<31)))
	case mask != 0:
		return append(words, mask)
	}
	return words
}

// memory writes an instruction that makes or touches memory.
func (w *writer) memory(v ir.Value, in *ir.Inst, args []ir.Value) val {
	f, a := w.f, in.Access()
	var room [2]uint32
	switch in.Op {
	case ir.OpAlloca:
		p := w.allocate(ir.Type(in.Aux), args[0])
		w.name(p.id, f.ValueName(v))
		w.align(p.id, ir.Access(in.Sub).Align())
		return p
	case ir.OpLoad:
		if a.Order() != ir.NotAtomic {
			return w.atomic(spec.OpAtomicLoad, w.value(args[0]), w.typOf(f, v), w.ordering(a))
		}
		if x := w.loadKnown(args[0], in.Type); x.id != 0 {
			return x
		}
		return w.load(w.value(args[0]), w.typOf(f, v), appendAccess(room[:0], in.Flags, a.Align())...)
	case ir.OpStore:
		x := w.value(args[1])
		if x.Kind() != ir.KindHandle && x.Type != f.Type(args[1]) { // a variable that has moved
			x = w.convert(x, w.plain(f.Type(args[1])))
		}
		if a.Order() != ir.NotAtomic {
			return w.atomic(spec.OpAtomicStore, w.value(args[0]), x.typ, w.ordering(a), x)
		}
		w.store(w.value(args[0]), x, appendAccess(room[:0], in.Flags, a.Align())...)
	case ir.OpAtomicRMW:
		rmw, x := ir.RMW(in.Sub), val{w.id(args[1]), w.plain(in.Type)}
		if rmw == ir.RMWFSub {
			rmw, x = ir.RMWFAdd, w.arithmetic(ir.OpFNeg, 0, []val{x})
		}
		return w.atomic(atomics[rmw], w.value(args[0]), x.typ, w.ordering(a), x)
	case ir.OpCmpXchg, ir.OpCAS:
		t := w.plain(f.Type(args[1]))
		expected, how := val{w.id(args[1]), t}, w.ordering(a)
		how = append(how, w.semantics(a.FailureOrder()))
		old := w.atomic(spec.OpAtomicCompareExchange, w.value(args[0]), t, how, val{w.id(args[2]), t}, expected)
		if in.Op == ir.OpCAS {
			return old
		}
		return w.op(spec.OpCompositeConstruct, w.plain(in.Type), old.id, w.compare(ir.EQ, w.asInt(old), w.asInt(expected)).id)
	case ir.OpMemCopy:
		w.move(w.value(args[0]), w.value(args[1]), w.value(args[2]), in.Flags, a.Align())
	case ir.OpMemSet:
		w.fill(w.value(args[0]), w.value(args[1]), w.value(args[2]), in.Flags, a.Align())
	case ir.OpFence:
		w.out.add(spec.OpMemoryBarrier, mapped(w.ordering(a), val.ID)...)
	case ir.OpBarrier:
		group := w.uint(spec.ScopeWorkgroup).id
		w.out.add(spec.OpControlBarrier, group, group, w.semantics(ir.SeqCst).id)
	default:
		failf("%v is not supported", in.Op)
	}
	return val{}
}

func (w *writer) allocate(t ir.Type, count ir.Value) val {
	n, isKnown := w.f.ConstBits(count)
	switch {
	case isKnown && n <= 1:
		return w.temporary(t)
	case isKnown:
		return w.temporary(w.types.Array(t, int64(min(n, ir.MaxSize))))
	}
	p, length := pointerTo(t, ir.Private), w.value(count)
	if !w.isSpec[length.id] {
		w.need(spec.OpVariableLengthArrayINTEL.Entry())
		return w.op(spec.OpVariableLengthArrayINTEL, p, length.id)
	}
	array := w.declare(spec.OpTypePointer, spec.StorageClassFunction, w.declare(spec.OpTypeArray, w.plainID(t), length.id))
	id := w.newID()
	w.variables.addResult(spec.OpVariable, array, id, spec.StorageClassFunction)
	return w.op(spec.OpBitcast, p, id)
}

// loadKnown returns what is at an address in a built-in variable, or in a constant
// integer, which may be a sampler. At any other address it returns nothing.
func (w *writer) loadKnown(p ir.Value, t ir.Type) val {
	f, offset := w.f, int64(0)
	for f.Op(p) == ir.OpAddrSpaceCast || f.Op(p) == ir.OpBitcast || f.Op(p) == ir.OpGEP && len(f.Args(p)) == 2 && f.IsConst(f.Arg(p, 1)) {
		if f.Op(p) == ir.OpGEP {
			n, ok := f.ConstInt(f.Arg(p, 1))
			if !ok {
				return val{}
			}
			offset += n * w.types.Size(ir.Type(f.Inst(p).Aux))
		}
		p = f.Arg(p, 0)
	}
	if f.Op(p) != ir.OpGlobalAddr {
		return val{}
	}
	g := w.m.Globals[f.Inst(p).Aux]
	if bits, ok := w.m.Data.ConstBits(g.Init); ok && g.ReadOnly && g.Type == ir.I32 && t == ir.I32 && offset == 0 && g.Linkage <= ir.PrivateLinkage {
		return w.number(t, bits)
	}
	number, ok := builtInOf(g)
	switch size := w.types.Size(t); {
	case ok && t == g.Type && offset == 0:
		return w.loadBuiltIn(number, t)
	case ok && t == g.Type.Elem() && offset >= 0 && offset%size == 0 && offset/size < int64(g.Type.Lanes()):
		return w.extract(w.loadBuiltIn(number, g.Type), uint32(offset/size))
	}
	return val{}
}

// copyMemory copies between ranges that are the same or apart.
func (w *writer) copyMemory(to, from, size val, flags ir.Flags, align int64) {
	if n, ok := w.literals[size.id]; ok && n == 0 {
		return
	}
	to, from = w.repoint(to, ir.I8), w.repoint(from, ir.I8)
	w.out.add(spec.OpCopyMemorySized, appendAccess([]uint32{to.id, from.id, size.id}, flags, align)...)
}

// move copies a constant number of bytes between ranges that may overlap.
func (w *writer) move(to, from, size val, flags ir.Flags, align int64) {
	if to.Space() == from.Space() || to.Space() == ir.Generic || from.Space() == ir.Generic {
		between := w.temporary(w.types.Array(ir.I8, int64(w.literal(size, "the size of a move"))))
		w.align(between.id, align)
		w.copyMemory(between, from, size, flags, align)
		from = between
	}
	w.copyMemory(to, from, size, flags, align)
}

// fill sets a constant number of bytes to a constant, by copying them from a variable.
func (w *writer) fill(to, x, size val, flags ir.Flags, align int64) {
	n, bits := w.literal(size, "the size of a fill"), w.literal(x, "the value of a fill")
	if n == 0 {
		return
	}
	array := w.types.Array(ir.I8, int64(n))
	data := w.null(typ{Type: array})
	if bits != 0 {
		data = w.composite(data.typ, repeat(x.id, int(n)))
	}
	// Equal fills share it. Its alignment is one that any of them may state.
	const mostAlign = 16
	from := val{typ: pointerTo(array, ir.Constant)}
	from.id = w.declare(spec.OpVariable, w.typeID(from.typ), spec.StorageClassUniformConstant, data.id)
	if w.nodes[from.id] == nil {
		w.nodes[from.id] = &node{id: from.id, isVariable: true}
		w.decorate(from.id, spec.DecorationConstant)
		w.align(from.id, mostAlign)
	}
	w.refer(w.nodes[from.id])
	w.copyMemory(to, from, size, flags, min(align, mostAlign))
}

// semantics returns the memory semantics of an order, for all memory.
func (w *writer) semantics(order ir.Ordering) val {
	if order <= ir.Relaxed {
		return w.uint(0)
	}
	return w.uint(semantics[order] | spec.MemorySemanticsWorkgroupMemory | spec.MemorySemanticsCrossWorkgroupMemory)
}

// ordering returns the scope and the semantics of an atomic access.
func (w *writer) ordering(a ir.Access) []val {
	return []val{w.uint(uint32(a.Scope())), w.semantics(a.Order())}
}

func (w *writer) asInt(x val) val {
	switch {
	case x.IsPtr():
		return w.toInt(x)
	case x.IsFloat() || x.IsVector():
		return w.op(spec.OpBitcast, typ{Type: ir.Int(x.Bits() * x.Lanes())}, x.id)
	}
	return x
}

// atomic writes an atomic instruction on a t at p. What SPIR-V cannot exchange as it is goes as an integer.
func (w *writer) atomic(op spec.Op, p val, t typ, how []val, data ...val) val {
	word := t
	w.genericAtomics = w.genericAtomics || p.Type == ir.Ptr(ir.Generic)
	isMove := op >= spec.OpAtomicLoad && op <= spec.OpAtomicCompareExchangeWeak
	if isMove && (t.IsPtr() || t.IsVector() || t.IsFloat() && op >= spec.OpAtomicCompareExchange) {
		word, data = typ{Type: ir.Int(t.Bits() * t.Lanes())}, mapped(data, w.asInt)
		if t.IsPtr() {
			word.Type = w.size
		}
	}
	if c := floatAtomicCapability(op, word.Type); c != 0 {
		w.capability(c)
	}
	if word.Type == ir.I64 {
		w.capability(spec.CapabilityInt64Atomics)
	}
	words := mapped(append(append([]val{w.repoint(p, word.Type)}, how...), data...), val.ID)
	if w.need(op.Entry()); op == spec.OpAtomicStore || op == spec.OpAtomicFlagClear {
		w.out.add(op, words...)
		return val{}
	}
	switch old := w.op(op, word, words...); {
	case word == t:
		return old
	case t.IsPtr():
		return w.op(spec.OpConvertUToPtr, t, old.id)
	default:
		return w.op(spec.OpBitcast, t, old.id)
	}
}

// floatAtomicCapability returns the capability that op needs on floats of type t, or 0 if it is no such operation.
func floatAtomicCapability(op spec.Op, t ir.Type) uint32 {
	byWidth := func(half, float, double uint32) uint32 {
		return map[int]uint32{16: half, 32: float, 64: double}[t.Bits()]
	}
	switch {
	case op < spec.OpAtomicFMinEXT:
		return 0
	case t.IsVector():
		return spec.CapabilityAtomicFloat16VectorNV
	case op == spec.OpAtomicFAddEXT:
		return byWidth(spec.CapabilityAtomicFloat16AddEXT, spec.CapabilityAtomicFloat32AddEXT, spec.CapabilityAtomicFloat64AddEXT)
	}
	return byWidth(spec.CapabilityAtomicFloat16MinMaxEXT, spec.CapabilityAtomicFloat32MinMaxEXT, spec.CapabilityAtomicFloat64MinMaxEXT)
}

// hasAtomic reports whether an instruction does rmw on a t.
func (w *writer) hasAtomic(rmw ir.RMW, t ir.Type) bool {
	if rmw == ir.RMWFSub {
		rmw = ir.RMWFAdd
	}
	if c := floatAtomicCapability(atomics[rmw], t); c != 0 {
		return t.Kind() == ir.KindFloat && w.canUse(c) && (!t.IsVector() || t.Bits() == 16 && w.isAskedFor(c))
	}
	return atomics[rmw] != 0 && t.Bytes() >= 4
}
