package llvm

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// instruction reads an instruction up to its attachments, and leaves its operands
// on the stack. It checks no more than it needs to find the type of the result;
// the verifier does the rest. A call that is a debug record gives OpInvalid.
func (p *parser) instruction() ir.Inst {
	var tail string
	op := opcode(p.word())
	if op == ir.OpInvalid {
		p.unsupported("invoke", "callbr", "resume", "landingpad", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret", "va_arg")
		if tail = p.word(); tail != "tail" && tail != "musttail" && tail != "notail" {
			p.expected("an instruction")
		}
		if p.next(); !p.is("call") {
			p.expected("'call'")
		}
		op = ir.OpCall
	}
	p.next()
	in := ir.Inst{Op: op}
	if op >= ir.OpLoad && op <= ir.OpCmpXchg || op == ir.OpFence {
		p.memory(&in)
		return in
	}
	in.Flags = p.flags(op)
	switch {
	case op.IsIntArith() || op.IsFloatArith() || op == ir.OpFreeze:
		in.Type = p.sameOperands(op.Arity())
	case op == ir.OpICmp || op == ir.OpFCmp:
		in.Sub = uint8(p.predicate(op))
		in.Type = p.sameOperands(2).WithElem(ir.I1)
	case op.IsCast():
		p.operand()
		p.expectWord("to")
		in.Type = p.typ()
	case op == ir.OpCall:
		p.call(&in, tail)
	case op == ir.OpPhi:
		p.phi(&in)
	case op == ir.OpAlloca:
		p.alloca(&in)
	case op == ir.OpGEP:
		p.gep(&in)
	case op.IsTerminator():
		p.terminator(&in)
	default:
		p.selection(&in)
	}
	return in
}

func (p *parser) push(v ir.Value) { p.stack = append(p.stack, v) }

// operand pushes a value that has its type before it, and returns that type.
func (p *parser) operand() ir.Type {
	t := p.typ()
	p.push(p.value(t))
	return t
}

func (p *parser) nextOperand() ir.Type {
	p.expect(',')
	return p.operand()
}

// sameOperands pushes one or two values that follow one type.
func (p *parser) sameOperands(n int) ir.Type {
	t := p.operand()
	if n == 2 {
		p.expect(',')
		p.push(p.value(t))
	}
	return t
}

// more consumes a comma, unless attachments follow it.
func (p *parser) more() bool {
	if p.tok.kind != ',' {
		return false
	}
	comma := p.tok.off
	if p.next(); p.tok.kind == tMetadata {
		p.seek(comma)
		return false
	}
	return true
}

func (p *parser) flags(op ir.Op) ir.Flags {
	var flags ir.Flags
	for allowed := flagsOf(op); allowed != 0 && p.tok.kind == tWord; p.next() {
		flag := flagNamed(p.tok.text, op)
		if flag == 0 || flag&^allowed != 0 {
			break
		}
		flags |= flag
	}
	return flags
}

func flagNamed(word string, op ir.Op) ir.Flags {
	if op == ir.OpGEP && word == "nusw" {
		return ir.NSW
	}
	for i := range flagWords {
		if w := &flagWords[i]; w.name[0] == word[0] && w.name == word {
			return w.flags
		}
	}
	return 0
}

func (p *parser) predicate(op ir.Op) ir.Pred {
	first, last := ir.EQ, ir.SLE
	if op == ir.OpFCmp {
		first, last = ir.FFalse, ir.FTrue
	}
	for pred := first; pred <= last; pred++ {
		if p.acceptWord(pred.String()) {
			return pred
		}
	}
	p.expected("a condition")
	return 0
}

// selection reads a select, or an operation on the members of a vector or an aggregate.
func (p *parser) selection(in *ir.Inst) {
	at := p.tok.off
	t := p.operand()
	if in.Type = t; in.Op >= ir.OpExtractElement && in.Op <= ir.OpShuffle && !t.IsVector() {
		p.failAt(at, "%v needs a vector, not %s", in.Op, p.types.String(t))
	}
	switch in.Op {
	case ir.OpSelect:
		in.Type = p.nextOperand()
		p.nextOperand()
	case ir.OpExtractElement:
		in.Type = t.Elem()
		p.nextOperand()
	case ir.OpInsertElement:
		p.nextOperand()
		p.nextOperand()
	case ir.OpShuffle:
		p.nextOperand()
		in.Type = p.nextOperand().WithElem(t.Elem())
	case ir.OpExtractValue:
		in.Type = p.memberPath(t)
	case ir.OpInsertValue:
		p.nextOperand()
		p.memberPath(t)
	}
}

func (p *parser) memberPath(t ir.Type) ir.Type {
	for p.more() {
		at := p.tok.off
		index := p.memberIndex()
		i, _ := p.f.ConstBits(index)
		if !t.IsAggregate() || int64(i) >= p.types.Len(t) {
			p.failAt(at, "%s has no member %d", p.types.String(t), i)
		}
		p.push(index)
		t, _ = p.types.Member(t, int64(i))
	}
	return t
}

func (p *parser) phi(in *ir.Inst) {
	in.Type, p.preds = p.typ(), p.preds[:0]
	for ok := p.tok.kind == '['; ok; ok = p.more() {
		p.expect('[')
		p.push(p.value(in.Type))
		p.expect(',')
		p.preds = append(p.preds, p.labelRef())
		p.expect(']')
	}
}

func (p *parser) alloca(in *ir.Inst) {
	p.unsupported("inalloca", "swifterror")
	in.Aux, in.Type = uint32(p.typ()), ir.Ptr(0)
	count := ir.None
	for p.more() {
		switch {
		case p.acceptWord("align"):
			in.Sub = uint8(ir.Aligned(p.alignment()))
		case p.is("addrspace"):
			in.Type = ir.Ptr(p.addrSpace())
		case count == ir.None:
			count = p.typedValue()
		default:
			p.expected("'align' or 'addrspace'")
		}
	}
	if count == ir.None {
		count = p.f.Int(ir.I32, 1)
	}
	p.push(count)
}

func (p *parser) gep(in *ir.Inst) {
	in.Aux = uint32(p.typ())
	in.Type = p.nextOperand()
	for p.more() {
		at := p.tok.off
		if t := p.operand(); t.IsVector() && !in.Type.IsVector() {
			in.Type = p.vectorOf(at, in.Type, t.Lanes())
		}
	}
	if p.ops {
		p.raiseGEP(in, p.stack)
	}
}

func (p *parser) memory(in *ir.Inst) {
	op := in.Op
	atomic := op != ir.OpLoad && op != ir.OpStore || p.acceptWord("atomic")
	var access ir.Access
	if op == ir.OpCmpXchg && p.acceptWord("weak") {
		access = ir.Weak
	}
	in.Flags = p.flags(op)
	switch op {
	case ir.OpLoad:
		in.Type = p.typ()
		p.nextOperand()
	case ir.OpStore:
		p.operand()
		p.nextOperand()
		slices.Reverse(p.stack)
	case ir.OpAtomicRMW:
		p.unsupported(refusedRMWs[:]...)
		rmw, ok := p.keyword(rmws[:])
		if !ok {
			p.expected("an atomic operation")
		}
		p.operand()
		in.Sub, in.Type = uint8(rmw), p.nextOperand()
	case ir.OpCmpXchg:
		p.operand()
		in.Type = p.intern(ir.TypeInfo{Kind: ir.KindStruct, Fields: []ir.Type{p.nextOperand(), ir.I1}})
		p.nextOperand()
	}
	if atomic {
		scope := p.syncScope()
		order, failure := p.ordering(), ir.NotAtomic
		if op == ir.OpCmpXchg {
			failure = p.ordering()
		}
		access = access.Atomic(order, failure, scope)
	}
	if op != ir.OpFence && p.more() {
		p.expectWord("align")
		access = access.WithAlign(p.alignment())
	}
	in.Aux = uint32(access)
}

func (p *parser) syncScope() ir.Scope {
	if !p.acceptWord("syncscope") {
		return ir.ScopeSystem
	}
	p.expect('(')
	name := p.text()
	p.expect(')')
	scope, spelling := scopeAndSpelling(name)
	p.note.SyncScope = spelling
	return scope
}

func (p *parser) ordering() ir.Ordering {
	order, ok := p.keyword(orderings[:])
	if !ok {
		p.expected("a memory order")
	}
	return ir.Ordering(order)
}

func (p *parser) terminator(in *ir.Inst) {
	switch in.Op {
	case ir.OpRet:
		if t := p.typ(); t != ir.Void {
			p.push(p.value(t))
		}
	case ir.OpBr:
		if !p.is("label") {
			in.Op = ir.OpCondBr
			p.operand()
			p.expect(',')
			p.successor()
			p.expect(',')
		}
		p.successor()
	case ir.OpSwitch:
		p.operand()
		p.expect(',')
		p.successor()
		for p.expect('['); !p.accept(']'); p.successor() {
			p.push(p.typedConstant())
			p.expect(',')
		}
	case ir.OpIndirectBr:
		p.operand()
		p.expect(',')
		p.expect('[')
		p.list(']', p.successor)
	}
}

func (p *parser) call(in *ir.Inst, tail string) {
	site := ir.CallSite{Tail: tail, CallConv: p.callConv(), ResultAttrs: p.attrs(ir.Void)}
	space := p.addrSpace()
	sig := p.typ()

	// A symbol is looked up later: an intrinsic takes its type from the arguments.
	callee := p.tok
	switch {
	case p.accept(tGlobal):
		if kind, ok := debugCallKind(callee.text); ok {
			p.debugCall(kind)
			*in = ir.Inst{}
			return
		}
		p.push(ir.None)
	case p.acceptWord("asm"):
		p.push(p.inlineAsm())
	default:
		p.push(p.value(ir.Ptr(space)))
	}
	params := p.arguments(&site)
	site.Attrs = p.attrs(ir.Void)
	if p.accept('[') {
		p.list(']', func() { site.Bundles = append(site.Bundles, p.bundle()) })
	}

	if sig.Kind() != ir.KindFunc {
		sig = p.signature(callee, sig, params)
	}
	in.Type, in.Aux = p.types.Info(sig).Elem, uint32(sig)
	if callee.kind == tGlobal {
		if p.ops && p.raiseCall(in, callee, &site) {
			return
		}
		if p.symbols[callee.name()] == nil && strings.HasPrefix(callee.text, "llvm.") {
			p.symbols[callee.name()] = &entity{fn: p.m.NewFunc(callee.text, sig)}
		}
		p.stack[0] = p.address(callee)
	}
	p.stack[0] = p.f.CalleeAs(p.stack[0], sig)
	if target := p.f.Inst(p.stack[0]); target.Op != ir.OpFuncAddr || !isImplied(&site, p.m.Funcs[target.Aux]) {
		p.note.Call = new(site)
	}
}

// signature returns the type of a call that states only its result.
func (p *parser) signature(callee token, result ir.Type, params []ir.Type) ir.Type {
	if e := p.symbols[callee.name()]; callee.kind == tGlobal && e != nil && e.fn != nil {
		if sig := p.types.Info(e.fn.Sig); sig.Elem == result && !sig.Variadic && slices.Equal(sig.Fields, params) {
			return e.fn.Sig
		}
	}
	return p.intern(ir.TypeInfo{Kind: ir.KindFunc, Elem: result, Fields: slices.Clone(params)})
}

// arguments pushes a call's arguments. The types that it returns are good until the next call.
func (p *parser) arguments(site *ir.CallSite) []ir.Type {
	p.argTypes = p.argTypes[:0]
	p.expect('(')
	p.list(')', func() {
		t, pointee := p.typeAndPointee()
		setArgAttrs(site, len(p.argTypes), p.attrs(pointee))
		switch p.argTypes = append(p.argTypes, t); {
		case t != ir.Metadata:
			p.push(p.value(t))
		case p.atType():
			p.operand()
		default:
			p.push(p.f.MetadataValue(p.metadata()))
		}
	})
	return p.argTypes
}

func (p *parser) inlineAsm() ir.Value {
	start := p.tok.off
	for p.acceptWord("sideeffect") || p.acceptWord("alignstack") || p.acceptWord("inteldialect") || p.acceptWord("unwind") {
	}
	asm := ir.Asm{Qualifiers: p.src[start:max(int(start), p.last)], Code: p.text()}
	p.expect(',')
	asm.Constraints = p.text()
	return p.f.InlineAsm(asm)
}

func (p *parser) bundle() ir.Bundle {
	b := ir.Bundle{Tag: p.text()}
	p.expect('(')
	p.list(')', func() { b.Args = append(b.Args, p.typedValue()) })
	return b
}
