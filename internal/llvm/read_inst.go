package llvm

import (
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

// value takes an operand that is known to have type t.
func (r *reader) value(t ir.Type) ir.Value { return r.valueAt(r.nextValue()-uint32(r.op()), t) }

// typedValue takes an operand, whose type follows it if it comes later.
func (r *reader) typedValue() ir.Value {
	id, t := r.nextValue()-uint32(r.op()), ir.Void
	if id >= r.nextValue() {
		t = r.typ()
	}
	return r.valueAt(id, t)
}

func (r *reader) valueType() ir.Type {
	t := r.typ()
	if !hasValues(t) {
		r.fail("a value cannot have type %s", r.types.String(t))
	}
	return t
}

func (r *reader) push(v ir.Value) { r.stack = append(r.stack, v) }

// operand pushes a typed value, and returns its type.
func (r *reader) operand() ir.Type {
	v := r.typedValue()
	r.push(v)
	return r.f.Type(v)
}

// twoOperands pushes two values of one type, and returns it.
func (r *reader) twoOperands() ir.Type {
	t := r.operand()
	r.push(r.value(t))
	return t
}

// instruction reads an instruction, and leaves its operands on the stack. As for
// the text, the verifier does most checks, and a debug record gives OpInvalid.
func (r *reader) instruction() (in ir.Inst) {
	switch code := r.in.Code; code {
	case instBinary:
		in.Type = r.twoOperands()
		in.Op = binaryOp(in.Type, r.op())
	case instUnary:
		in.Type, in.Op = r.operand(), at([]ir.Op{ir.OpFNeg}, r.op())
	case instCast:
		r.operand()
		in.Type, in.Op = r.valueType(), at(castOps[:], r.op())
	case instCompare:
		in.Type = r.twoOperands().WithElem(ir.I1)
		r.condition(&in)
	case instSelect:
		in.Op, in.Type = ir.OpSelect, r.twoOperands()
		r.operand()
		r.stack[0], r.stack[1], r.stack[2] = r.stack[2], r.stack[0], r.stack[1]
	case instFreeze:
		in.Op, in.Type = ir.OpFreeze, r.operand()
	case instGEP:
		return r.gep()
	case instCall:
		return r.call()
	case instPhi: // statement takes its operands
		in.Op, in.Type = ir.OpPhi, r.valueType()
		if n := len(r.ops); n%2 == 1 {
			in.Flags, r.ops = decodeFlags(in.Op, r.ops[n-1]), r.ops[:n-1]
		}
		return in
	case instAlloca:
		return r.alloca()
	case instExtractElement, instInsertElement, instShuffle, instExtractValue, instInsertValue:
		return r.selection(code)
	case instLoad, instAtomicLoad, instStore, instAtomicStore, instRMW, instUntypedRMW, instCmpXchg, instFence:
		return r.memory(code)
	case instRet, instBr, instSwitch, instIndirectBr, instUnreachable:
		return ir.Inst{Op: r.terminator(code)}
	default:
		r.unsupported("instruction", at(refusedInsts[:], code), code)
	}
	if in.Op == ir.OpInvalid {
		r.fail("an instruction has an unknown operation")
	}
	if len(r.ops) > 0 {
		in.Flags = decodeFlags(in.Op, r.op())
	}
	return in
}

func (r *reader) incoming(phi ir.Value) {
	for self := r.nextValue() - 1; len(r.ops) > 0; {
		v := r.valueAt(self-uint32(decodeSigned(r.op())), r.f.Type(phi))
		r.f.AddIncoming(phi, v, r.label())
	}
}

func (r *reader) label() ir.Block {
	return ir.Block(r.bounded("the number of a block", uint64(len(r.f.Blocks)-1)))
}

func (r *reader) gep() ir.Inst {
	in := ir.Inst{Op: ir.OpGEP, Flags: decodeFlags(ir.OpGEP, r.op()), Aux: uint32(r.typ()), Type: r.operand()}
	for len(r.ops) > 0 {
		if t := r.operand(); t.IsVector() && !in.Type.IsVector() {
			in.Type = r.vectorOf(in.Type, uint64(t.Lanes()))
		}
	}
	return in
}

func (r *reader) alloca() ir.Inst {
	in := ir.Inst{Op: ir.OpAlloca, Aux: uint32(r.typ()), Type: ir.Ptr(r.allocaSpace)}
	t := r.typ()
	r.push(r.valueAt(uint32(r.op()), t))
	bits := r.op()
	if bits&allocaRefused != 0 || bits&allocaHasType == 0 {
		r.fail("'inalloca' and 'swifterror' are not supported")
	}
	if in.Sub = uint8(ir.Aligned(r.alignment(bits&31 | bits>>8&7<<5))); len(r.ops) > 0 {
		in.Type = ir.Ptr(r.space())
	}
	return in
}

func (r *reader) selection(code uint64) ir.Inst {
	t := r.operand()
	if code <= instShuffle && !t.IsVector() {
		r.fail("%s is used as a vector", r.types.String(t))
	}
	switch code {
	case instExtractElement:
		r.operand()
		return ir.Inst{Op: ir.OpExtractElement, Type: t.Elem()}
	case instInsertElement:
		r.push(r.value(t.Elem()))
		r.operand()
		return ir.Inst{Op: ir.OpInsertElement, Type: t}
	case instShuffle:
		r.push(r.value(t))
		return ir.Inst{Op: ir.OpShuffle, Type: r.operand().WithElem(t.Elem())}
	case instInsertValue:
		r.operand()
		r.memberPath(t)
		return ir.Inst{Op: ir.OpInsertValue, Type: t}
	}
	return ir.Inst{Op: ir.OpExtractValue, Type: r.memberPath(t)}
}

func (r *reader) memberPath(t ir.Type) ir.Type {
	for len(r.ops) > 0 {
		i := int64(r.bounded("an index", math.MaxUint32))
		if !t.IsAggregate() || i >= r.types.Len(t) {
			r.fail("%s has no member %d", r.types.String(t), i)
		}
		r.push(r.f.Int(ir.I32, i))
		t, _ = r.types.Member(t, i)
	}
	return t
}

func (r *reader) memory(code uint64) ir.Inst {
	if code == instFence {
		return ir.Inst{Op: ir.OpFence, Aux: uint32(r.atomic())}
	}
	var in ir.Inst
	var access ir.Access
	var align, volatile uint64
	switch r.operand(); code {
	case instLoad, instAtomicLoad:
		in.Op, in.Type, align, volatile = ir.OpLoad, r.valueType(), r.op(), r.op()
	case instStore, instAtomicStore:
		r.operand()
		in.Op, align, volatile = ir.OpStore, r.op(), r.op()
	case instRMW, instUntypedRMW:
		if code == instUntypedRMW { // before LLVM 13; only the pointer has the type of an operand that comes later
			r.push(r.value(ir.Void))
		} else {
			r.operand()
		}
		in.Op, in.Type, in.Sub = ir.OpAtomicRMW, r.f.Type(r.stack[1]), uint8(r.bounded("an atomic operation", math.MaxUint8))
		if in.Sub > uint8(ir.RMWUDecWrap) {
			r.unsupported("atomic operation", at(refusedRMWs[:], uint64(in.Sub)-uint64(len(rmws))), uint64(in.Sub))
		}
		volatile, access, align = r.op(), r.atomic(), r.optional()
	case instCmpXchg:
		in.Op, in.Type = ir.OpCmpXchg, r.intern(ir.TypeInfo{Kind: ir.KindStruct, Fields: []ir.Type{r.twoOperands(), ir.I1}})
		volatile, access = r.op(), r.atomic()
		access = access.Atomic(access.Order(), r.ordering(), access.Scope())
		access, align = access|ir.Weak*ir.Access(r.op()&1), r.optional()
	}
	if code == instAtomicLoad || code == instAtomicStore {
		access = r.atomic()
	}
	in.Aux, in.Flags = uint32(access.WithAlign(r.alignment(align))), decodeFlags(in.Op, volatile)
	return in
}

func (r *reader) ordering() ir.Ordering {
	return ir.Ordering(r.bounded("a memory order", uint64(ir.SeqCst)))
}

// atomic takes an order and a scope.
func (r *reader) atomic() ir.Access {
	order := r.ordering()
	scope, spelling := scopeAndSpelling(listed(r, "scope", r.scopes, r.op()))
	r.note.SyncScope = spelling
	return ir.Access(0).Atomic(order, ir.NotAtomic, scope)
}

func (r *reader) terminator(code uint64) ir.Op {
	data := &r.f.Blocks[r.block]
	switch code {
	case instRet:
		if len(r.ops) > 0 {
			r.operand()
		}
		return ir.OpRet
	case instBr:
		if len(r.ops) == 1 {
			data.Succs = []ir.Block{r.label()}
			return ir.OpBr
		}
		data.Succs = []ir.Block{r.label(), r.label()}
		r.push(r.value(ir.I1))
		return ir.OpCondBr
	case instSwitch:
		r.push(r.value(r.typ()))
		for data.Succs = []ir.Block{r.label()}; len(r.ops) > 0; data.Succs = append(data.Succs, r.label()) {
			r.push(r.constant(r.op()))
		}
		return ir.OpSwitch
	case instIndirectBr:
		for r.push(r.value(r.typ())); len(r.ops) > 0; {
			data.Succs = append(data.Succs, r.label())
		}
		return ir.OpIndirectBr
	}
	return ir.OpUnreachable
}

func (r *reader) call() ir.Inst {
	in := ir.Inst{Op: ir.OpCall}
	list, conv := r.op(), r.op()
	if conv&callHasFlags != 0 {
		in.Flags = decodeFlags(in.Op, r.op())
	}
	if conv&callHasType == 0 {
		r.fail("a call does not state its type")
	}
	t, params := r.signature()
	sig := *r.types.Info(t)
	in.Type, in.Aux = sig.Elem, uint32(t)
	callee := r.typedValue()
	var target *ir.Func
	if address := r.f.Inst(callee); address.Op == ir.OpFuncAddr {
		target = r.m.Funcs[address.Aux]
		if kind, ok := debugCallKind(target.Name); ok && sig.Elem == ir.Void {
			r.debugCall(kind, sig.Fields)
			return ir.Inst{}
		}
	}
	r.push(r.f.CalleeAs(callee, t))
	for _, param := range sig.Fields {
		if param != ir.Metadata {
			r.push(r.value(param))
		} else if arg := r.metadataArg(); arg.Node == 0 && len(arg.Values) == 1 {
			r.push(arg.Values[0])
		} else {
			r.push(r.f.MetadataValue(arg.Node))
		}
	}
	for len(r.ops) > 0 {
		r.operand()
	}

	site := r.site(list, params, len(r.stack)-1)
	if site.CallConv = ir.CallConv(conv >> 1 & 1023); r.note.Call != nil {
		site.Bundles = r.note.Call.Bundles
	}
	switch {
	case conv&callMustTail != 0:
		site.Tail = "musttail"
	case conv&callNoTail != 0:
		site.Tail = "notail"
	case conv&callTail != 0:
		site.Tail = "tail"
	}
	if r.stack[0] != callee || target == nil || !isImplied(&site, target) {
		r.note.Call = new(site)
	}
	return in
}

// metadataArg takes an argument of type metadata, which counts back as a value does.
func (r *reader) metadataArg() ir.DebugArg { return r.debugArg(uint64(r.nextValue() - uint32(r.op()))) }

// debugCall takes the arguments of a call to llvm.dbg.KIND as a debug record, and leaves room for its location.
func (r *reader) debugCall(kind string, params []ir.Type) {
	record := ir.DebugRecord{Kind: kind}
	for _, param := range params {
		if param == ir.Metadata {
			record.Args = append(record.Args, r.metadataArg())
		} else {
			r.op() // an offset that LLVM once had, and ignores
		}
	}
	record.Args = append(record.Args, ir.DebugArg{})
	r.note.Records = append(r.note.Records, record)
}
