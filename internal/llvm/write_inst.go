package llvm

import (
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// relative counts back to a value from the next result.
func (w *writer) relative(id uint64) uint64 { return uint64(uint32(w.next - id)) }

func (w *writer) value(v ir.Value) { w.put(w.relative(w.id(v))) }

// typedValues adds operands, and the types of those that come later.
func (w *writer) typedValues(values ...ir.Value) {
	for _, v := range values {
		if w.value(v); w.id(v) >= w.next {
			w.put(w.typ(w.f.Type(v)))
		}
	}
}

func (w *writer) metadataArg() {
	w.put(w.relative(w.localMDs[0]))
	w.localMDs = w.localMDs[1:]
}

// flags returns the bits of in's flags.
func (w *writer) flags(in *ir.Inst) uint64 {
	if in.Flags == 0 {
		return 0
	}
	return encodeFlags(in.Op, validFlags(w.types, in))
}

// flagged writes the record, with in's flags if they go last. LLVM 15 allows none on casts and on icmp.
func (w *writer) flagged(code uint64, in *ir.Inst) {
	if bits := w.flags(in); bits != 0 && code != instCast && code != instGEP && in.Op != ir.OpICmp {
		w.put(bits)
	}
	w.record(code)
}

func (w *writer) instruction(v ir.Value, note *ir.Note, succs []ir.Block) {
	switch in, args := w.f.Inst(v), w.f.Args(v); {
	case isCalled(in.Op):
		w.opCall(v)
	case in.Op == ir.OpFNeg:
		w.typedValues(args[0])
		w.put(0)
		w.flagged(instUnary, in)
	case in.Op.IsIntArith() || in.Op.IsFloatArith():
		w.twoValues(args[0], args[1])
		w.put(binaryCode(in.Op))
		w.flagged(instBinary, in)
	case in.Op.IsCast():
		w.typedValues(args[0])
		w.put(w.typ(in.Type), codeOf(castOps[:], in.Op))
		w.flagged(instCast, in)
	case in.Op == ir.OpCall:
		w.call(v, note.Call)
	case in.Op.IsTerminator():
		w.terminator(in.Op, args, succs)
	case hasAccess(in.Op) || in.Op == ir.OpFence:
		w.memory(in, args, note.SyncScope)
	default:
		w.flagged(w.operands(v, in, args), in)
	}
}

// twoValues adds two operands, of which the first gives the type of the second.
func (w *writer) twoValues(x, y ir.Value) {
	w.typedValues(x)
	w.value(y)
}

// operands adds the operands of one of the remaining instructions, and returns its code.
func (w *writer) operands(v ir.Value, in *ir.Inst, args []ir.Value) uint64 {
	switch in.Op {
	case ir.OpICmp, ir.OpFCmp:
		w.twoValues(args[0], args[1])
		w.put(uint64(in.Sub))
		return instCompare
	case ir.OpSelect:
		w.twoValues(args[1], args[2])
		w.typedValues(args[0])
		return instSelect
	case ir.OpGEP, ir.OpPtrAdd:
		// LLVM 15 takes any flag for inbounds.
		w.put(w.flags(in)*bit(in.Flags&ir.InBounds != 0), w.typ(stepType(in)))
		w.typedValues(args...)
		return instGEP
	case ir.OpPhi:
		w.put(w.typ(in.Type))
		for i, pred := range w.f.Incoming(v) {
			w.put(encodeSigned(int64(w.next-w.id(args[i]))), uint64(pred))
		}
		return instPhi
	case ir.OpAlloca:
		align := uint64(in.Sub)
		w.put(w.typ(ir.Type(in.Aux)), w.typ(w.f.Type(args[0])), w.id(args[0]), align&31|align>>5<<8|allocaHasType)
		if in.Type.Space() != w.allocaSpace {
			w.put(uint64(in.Type.Space()))
		}
		return instAlloca
	case ir.OpFreeze:
		w.typedValues(args...)
		return instFreeze
	case ir.OpExtractElement:
		w.typedValues(args...)
		return instExtractElement
	case ir.OpInsertElement, ir.OpShuffle:
		w.twoValues(args[0], args[1])
		w.typedValues(args[2])
		return instInsertElement + bit(in.Op == ir.OpShuffle)
	}
	inserts := bit(in.Op == ir.OpInsertValue)
	w.typedValues(args[:1+inserts]...)
	for _, index := range args[1+inserts:] {
		w.put(w.f.Inst(index).Bits())
	}
	return instExtractValue + inserts
}

func (w *writer) memory(in *ir.Inst, args []ir.Value, spelling string) {
	access := in.Access()
	isAtomic := access.Order() != ir.NotAtomic
	atomic := func() {
		if isAtomic {
			w.put(uint64(access.Order()), w.scopes.index(scopeName(access.Scope(), spelling)))
		}
	}
	if in.Op == ir.OpFence {
		atomic()
		w.record(instFence)
		return
	}
	align, volatile := uint64(ir.Aligned(statedAlign(w.f, in, args[len(args)-1]))), w.flags(in)
	switch w.typedValues(args[:min(len(args), 2)]...); in.Op {
	case ir.OpLoad:
		w.put(w.typ(in.Type), align, volatile)
		atomic()
		w.record([...]uint64{instLoad, instAtomicLoad}[bit(isAtomic)])
	case ir.OpStore:
		w.put(align, volatile)
		atomic()
		w.record([...]uint64{instStore, instAtomicStore}[bit(isAtomic)])
	case ir.OpAtomicRMW:
		w.put(uint64(in.Sub), volatile)
		atomic()
		w.put(align)
		w.record(instRMW)
	default:
		w.value(args[2])
		w.put(volatile)
		atomic()
		w.put(uint64(access.FailureOrder()), bit(access&ir.Weak != 0), align)
		w.record(instCmpXchg)
	}
}

func (w *writer) terminator(op ir.Op, args []ir.Value, succs []ir.Block) {
	if op == ir.OpSwitch || op == ir.OpIndirectBr {
		w.put(w.typ(w.f.Type(args[0])))
		w.value(args[0])
	}
	for i, s := range succs {
		if op == ir.OpSwitch && i > 0 {
			w.put(w.id(args[i]))
		}
		w.put(uint64(s))
	}
	switch op {
	case ir.OpRet:
		w.typedValues(args...)
		w.record(instRet)
	case ir.OpCondBr:
		w.value(args[0])
		fallthrough
	case ir.OpBr:
		w.record(instBr)
	case ir.OpSwitch:
		w.record(instSwitch)
	case ir.OpIndirectBr:
		w.record(instIndirectBr)
	default:
		w.record(instUnreachable)
	}
}

// callHead adds what comes before a call's type.
func (w *writer) callHead(in *ir.Inst, attrs uint64, conv ir.CallConv, tail string) {
	bits, flags := uint64(conv)<<1|callHasType, w.flags(in)
	switch tail {
	case "tail":
		bits |= callTail
	case "musttail":
		bits |= callTail | callMustTail
	case "notail":
		bits |= callNoTail
	}
	if flags != 0 && flagsOf(in.Op) == ir.FastMath {
		w.put(attrs, bits|callHasFlags, flags)
	} else {
		w.put(attrs, bits)
	}
}

func (w *writer) call(v ir.Value, site *ir.CallSite) {
	in, args := w.f.Inst(v), w.f.Args(v)
	c := &callee{}
	if g := w.f.Callee(v); g != nil {
		c = w.callees[g.Index]
	} else {
		c.sig = w.typ(ir.Type(in.Aux))
	}
	if site == nil {
		if c.implied == 0 {
			c.implied = 1 + w.attrList(new(impliedSite(c.Func)))
		}
		var conv ir.CallConv
		if c.Func != nil {
			conv = c.CallConv
		}
		w.callHead(in, c.implied-1, conv, "")
	} else {
		for _, b := range site.Bundles {
			w.put(w.bundleTags.index(b.Tag))
			w.typedValues(b.Args...)
			w.record(instBundle)
		}
		attrs := *site
		if c.sized {
			attrs.ArgAttrs = slices.Concat([]ir.Attrs{nil}, attrs.ArgAttrs)
		}
		w.callHead(in, w.attrList(&attrs), site.CallConv, site.Tail)
	}
	w.put(c.sig)
	if w.typedValues(args[0]); c.sized {
		w.put(w.relative(w.literal(ir.I64, 1<<64-1)))
	}
	params := w.types.Info(ir.Type(in.Aux)).Fields
	for i, param := range params {
		if param == ir.Metadata {
			w.metadataArg()
		} else {
			w.value(args[i+1])
		}
	}
	w.typedValues(args[1+len(params):]...)
	w.record(instCall)
}

// opCall writes the call that stands for v.
func (w *writer) opCall(v ir.Value) {
	in, c := w.f.Inst(v), w.opCallee(w.f, v)
	var site ir.CallSite
	for i := 0; isAligned(in, i); i++ {
		setArgAttrs(&site, i, ir.Attrs{{Key: "align", Value: strconv.FormatInt(in.Access().Align(), 10)}})
	}
	w.callHead(in, w.attrList(&site), c.CallConv, "")
	w.put(c.sig, w.relative(c.id))
	for _, a := range opArgs(in, w.f.Args(v)) {
		w.value(a)
	}
	t, values := immediates(in)
	for _, bits := range values {
		w.put(w.relative(w.literal(t, bits)))
	}
	w.record(instCall)
}
