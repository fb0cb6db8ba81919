package spirv

import (
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// memory reads an instruction that makes or touches memory, and leaves any other to call.
func (r *reader) memory(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	switch in.op {
	case spec.OpVariable, spec.OpUntypedVariableKHR:
		elem, init := r.variableOf(in)
		v := r.Alloca(elem, r.alignment(in.id))
		if init != 0 {
			r.Store(v, r.expect(r.value(init), elem), 0)
		}
		return v
	case spec.OpVariableLengthArrayINTEL:
		return r.Emit(ir.Inst{Op: ir.OpAlloca, Type: t, Aux: uint32(r.pointee(in.typ)), Sub: uint8(ir.Aligned(r.alignment(in.id)))}, r.value(a[0]))
	case spec.OpUntypedVariableLengthArrayINTEL:
		return r.Emit(ir.Inst{Op: ir.OpAlloca, Type: t, Aux: uint32(r.typ(a[0])), Sub: uint8(ir.Aligned(r.alignment(in.id)))}, r.value(a[1]))
	case spec.OpSaveMemoryINTEL:
		return r.intrinsic("llvm.stacksave.p0", t)
	case spec.OpRestoreMemoryINTEL:
		return r.intrinsic("llvm.stackrestore.p0", t, r.value(a[0]))
	case spec.OpLoad:
		if r.isBuiltIn(a[0]) {
			return ir.None // it is read where it is used
		}
		load, _ := memoryOperands(a[1:])
		load.Op, load.Type = ir.OpLoad, t
		return r.Emit(load, r.value(a[0]))
	case spec.OpStore:
		store, _ := memoryOperands(a[2:])
		store.Op = ir.OpStore
		return r.Emit(store, r.value(a[0]), r.value(a[1]))
	case spec.OpCopyMemory:
		typed := a[0]
		if r.instOf(r.typeID(typed)).op != spec.OpTypePointer {
			typed = a[1]
		}
		return r.copyMemory(a[0], a[1], r.sizeOf(r.pointee(r.typeID(typed))), a[2:])
	case spec.OpCopyMemorySized:
		return r.copyMemory(a[0], a[1], r.integer(a[2]), a[3:])
	case spec.OpSampledImage:
		if r.Env != Friendly {
			return ir.None // a builtin takes its operands
		}
	case spec.OpBitCount:
		if x := r.integer(a[0]); r.Env != Friendly {
			return r.resize(r.intrinsic("llvm.ctpop."+overload(f.Type(x)), f.Type(x), x), t, false)
		}
	case spec.OpBitReverse:
		return r.intrinsic("llvm.bitreverse."+overload(t), t, r.expect(r.integer(a[0]), t))
	case spec.OpFmaKHR:
		return r.intrinsic("llvm.fma."+overload(t), t, r.values(a[:3])...)
	case spec.OpArithmeticFenceEXT:
		return r.intrinsic("llvm.arithmetic.fence."+overload(t), t, r.value(a[0]))
	}
	if r.Env != Friendly {
		if v := r.atomic(in, t); v != ir.None {
			return v
		}
	}
	return r.call(in, t)
}

// overload spells t as in the name of an intrinsic.
func overload(t ir.Type) string {
	name := strconv.Itoa(t.Bits())
	switch t.Kind() {
	case ir.KindPtr:
		name = "p" + strconv.Itoa(int(t.Space()))
	case ir.KindFloat:
		name = "f" + name
	case ir.KindBFloat:
		name = "bf" + name
	default:
		name = "i" + name
	}
	if t.IsVector() {
		return "v" + strconv.Itoa(t.Lanes()) + name
	}
	return name
}

// memoryOperands returns an instruction with their flags and alignment, and the words after them.
func memoryOperands(words []uint32) (in ir.Inst, rest []uint32) {
	if len(words) == 0 {
		return in, nil
	}
	mask, n := words[0], 0
	if mask&spec.MemoryAccessVolatile != 0 {
		in.Flags = ir.Volatile
	}
	if mask&^(spec.MemoryAccessVolatile|spec.MemoryAccessAligned) == 0 {
		n = int(mask / spec.MemoryAccessAligned)
	} else if operands := spec.Operands(""); operands.Expand(spec.MemoryAccess, mask) {
		n = len(operands)
	} else {
		failf("the memory operands %#x are not supported", mask)
	}
	if len(words) <= n {
		failf("it has too few memory operands")
	}
	if mask&spec.MemoryAccessAligned != 0 {
		in.Aux = uint32(ir.Aligned(checkedAlignment(uint64(words[1]))))
	}
	return in, words[1+n:]
}

func (r *reader) copyMemory(to, from uint32, size ir.Value, operands []uint32) ir.Value {
	f := r.F
	target, rest := memoryOperands(operands)
	source := target
	if len(rest) > 0 {
		source, _ = memoryOperands(rest)
	}
	aligned := func(in ir.Inst) ir.Attrs {
		if align := in.Access().Align(); align != 0 {
			return ir.Attrs{{Key: "align", Value: strconv.FormatInt(align, 10)}}
		}
		return nil
	}
	p, q, volatile := r.value(to), r.value(from), f.Bool((target.Flags|source.Flags)&ir.Volatile != 0)
	if !f.Type(p).IsPtr() || !f.Type(q).IsPtr() {
		failf("it copies from or to what is not a pointer")
	}
	name, site := "llvm.memcpy."+overload(f.Type(p))+"."+overload(f.Type(q)), &ir.CallSite{ArgAttrs: []ir.Attrs{aligned(target), aligned(source)}}
	if r.isZeros(q) { // as writers spell a memset
		name, q, site.ArgAttrs = "llvm.memset."+overload(f.Type(p)), f.Zero(ir.I8), site.ArgAttrs[:1]
	}
	v := r.intrinsic(name+"."+overload(f.Type(size)), ir.Void, p, q, size, volatile)
	f.SetNote(v, &ir.Note{Call: site})
	return v
}

func (r *reader) isZeros(p ir.Value) bool {
	if in := r.F.Inst(p); in.Op == ir.OpGlobalAddr {
		g := r.m.Globals[in.Aux]
		bits, ok := r.m.Data.ConstBits(g.Init)
		return g.ReadOnly && g.Linkage.IsLocal() && ok && bits == 0
	}
	return false
}

// scope returns a memory scope: the widest, if it is not constant.
func (r *reader) scope(id uint32) ir.Scope {
	if n, ok := r.known(id); ok && n <= uint64(ir.ScopeItem) {
		return ir.Scope(n)
	}
	return ir.ScopeSystem
}

// order returns the order in memory semantics: the strongest, if they are not constant.
func (r *reader) order(id uint32) ir.Ordering {
	bits, ok := r.known(id)
	const both = spec.MemorySemanticsAcquire | spec.MemorySemanticsRelease
	if bits&both == both {
		bits |= spec.MemorySemanticsAcquireRelease
	}
	for order := ir.SeqCst; order > ir.Relaxed; order-- {
		if !ok || uint32(bits)&semantics[order] != 0 {
			return order
		}
	}
	return ir.Relaxed
}

// atomic returns the IR's instruction for an atomic one, or None for any other.
func (r *reader) atomic(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	access := func(data ir.Type, order, failure ir.Ordering) ir.Access {
		scope := r.scope(a[1])
		if r.narrowAtomics && scope == ir.ScopeGroup && f.Type(r.value(a[0])) != ir.Ptr(ir.Local) {
			scope = ir.ScopeDevice
		}
		return ir.Aligned(r.types.Align(r.storable(data))).Atomic(order, failure, scope)
	}
	update := func(rmw ir.RMW, x ir.Value) ir.Value {
		how := access(f.Type(x), r.order(a[2]), ir.NotAtomic)
		return r.Emit(ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(rmw), Type: f.Type(x), Aux: uint32(how)}, r.value(a[0]), x)
	}
	store := func(x ir.Value) ir.Value {
		return r.Store(r.value(a[0]), x, access(f.Type(x), r.order(a[2]).Without(ir.Acquire), ir.NotAtomic))
	}
	switch in.op {
	case spec.OpAtomicLoad:
		return r.Load(t, r.value(a[0]), access(t, r.order(a[2]).Without(ir.Release), ir.NotAtomic))
	case spec.OpAtomicStore:
		return store(r.value(a[3]))
	case spec.OpAtomicFlagClear:
		return store(f.Zero(ir.I32))
	case spec.OpAtomicFlagTestAndSet:
		return r.compare(ir.NE, update(ir.RMWXchg, f.Int(ir.I32, 1)), f.Zero(ir.I32))
	case spec.OpAtomicIIncrement:
		return update(ir.RMWAdd, f.Int(r.storable(t), 1))
	case spec.OpAtomicIDecrement:
		return update(ir.RMWSub, f.Int(r.storable(t), 1))
	case spec.OpAtomicCompareExchange, spec.OpAtomicCompareExchangeWeak:
		word := t
		if t.IsFloat() {
			word = ir.Int(t.Bits())
		}
		how := access(word, r.order(a[2]), r.order(a[3]).Without(ir.Release))
		swap := ir.Inst{Op: ir.OpCmpXchg, Type: r.types.Struct(word, ir.I1), Aux: uint32(how)}
		return r.bitcast(r.extract(r.Emit(swap, r.value(a[0]), r.bitcast(r.value(a[5]), word), r.bitcast(r.value(a[4]), word)), 0), t)
	}
	if rmw := slices.Index(atomics[:], in.op); rmw >= 0 {
		return update(ir.RMW(rmw), r.value(a[3]))
	}
	return ir.None
}
