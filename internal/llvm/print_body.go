package llvm

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// functionPrinting is what the printer knows of the function that it is in.
type functionPrinting struct {
	f          *ir.Func
	localNames namer
	values     []spelling // by value; none for a constant that is printed in place
	labels     []spelling
	unnamed    int32
	hoisted    []ir.Value // constant expressions that are printed as instructions
}

// A spelling is the name of a local, or else its number plus one.
type spelling struct {
	name   string
	number int32
}

// inPlace marks a constant expression that LLVM can spell.
const inPlace = -1

func (p *printer) spell(name string) spelling {
	if name != "" {
		return spelling{name: identifier(p.localNames.unique(name))}
	}
	p.unnamed++
	return spelling{number: p.unnamed}
}

func (p *printer) nameLocals(f *ir.Func) {
	p.f, p.unnamed, p.hoisted, p.labels = f, 0, p.hoisted[:0], p.labels[:0]
	p.values = slices.Grow(p.values[:0], f.NumValues())[:f.NumValues()]
	clear(p.values)
	p.localNames.reset()
	for _, param := range f.Params {
		name := f.ValueName(param.Value)
		if f.Meta.UnnamedParams && p.metadata {
			name = ""
		}
		p.values[param.Value] = p.spell(name)
	}
	for b, data := range f.Blocks {
		if p.labels = append(p.labels, p.spell(data.Name)); b == 0 {
			p.hoistAll()
		}
		for _, v := range data.Insts {
			if f.Type(v) != ir.Void {
				p.values[v] = p.spell(f.ValueName(v))
			}
		}
	}
}

func (p *printer) hoistAll() {
	for _, data := range p.f.Blocks {
		for _, v := range data.Insts {
			for _, a := range p.f.Args(v) {
				p.hoist(a)
			}
		}
	}
}

// hoist reports whether v is a constant expression of a kind that LLVM no longer
// has, or holds one. Such are pure, so they can stand first in the function.
func (p *printer) hoist(v ir.Value) bool {
	op := p.f.Op(v)
	if !op.IsPure() || !p.f.IsConst(v) {
		return false
	}
	if p.values[v].number == 0 {
		p.values[v].number = inPlace
		needed := !isExpression(op)
		for _, a := range p.f.Args(v) {
			needed = p.hoist(a) || needed
		}
		if needed {
			p.values[v], p.hoisted = p.spell(""), append(p.hoisted, v)
		}
	}
	return p.values[v].number != inPlace
}

func isExpression(op ir.Op) bool {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpTrunc, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpBitcast, ir.OpAddrSpaceCast,
		ir.OpGEP, ir.OpPtrAdd, ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle:
		return true
	}
	return false
}

func (p *printer) isNamed(v ir.Value) bool {
	return p.f != p.m.Data && (p.values[v].name != "" || p.values[v].number > 0)
}

func (p *printer) local(s spelling) {
	if p.str(s.name); s.name == "" {
		p.int(int64(s.number - 1))
	}
}

func (p *printer) value(v ir.Value) {
	switch op := p.f.Op(v); {
	case p.isNamed(v):
		p.str("%")
		p.local(p.values[v])
	case p.f.IsConst(v) && (op.IsConst() || op.IsPure()):
		p.constant(v)
	default: // the verifier would object
		p.str("%removed.", op.String(), ".")
		p.int(int64(v))
	}
}

func (p *printer) typedValue(v ir.Value) {
	p.typ(p.f.Type(v))
	p.str(" ")
	p.value(v)
}

func (p *printer) label(b ir.Block) {
	if b < 0 || int(b) >= len(p.labels) {
		p.str("%removed")
		return
	}
	p.str("%")
	p.local(p.labels[b])
}

func (p *printer) blocks() {
	for b, data := range p.f.Blocks {
		if b > 0 {
			p.str("\n")
		}
		if b > 0 || data.Name != "" {
			p.local(p.labels[b])
			p.str(":\n")
		}
		if b == 0 {
			for _, v := range p.hoisted {
				p.statement(v, nil)
			}
		}
		for _, v := range data.Insts {
			p.mark(p.f.Inst(v).Pos)
			p.statement(v, data.Succs)
		}
		p.mark(0)
	}
}

func (p *printer) statement(v ir.Value, succs []ir.Block) {
	in, note := p.f.Inst(v), p.f.Note(v)
	if note == nil {
		note = &noNote
	}
	if p.metadata && in.Op != ir.OpPhi {
		for _, r := range note.Records {
			p.debugRecord(r)
		}
	}
	if p.str("  "); in.Type != ir.Void {
		p.value(v)
		p.str(" = ")
	}
	p.instruction(v, note, succs)
	if in.Flags&ir.Index != 0 {
		p.str(", !", indexKind, " !{}")
	}
	p.attachments(note.Attached, ", ")
	if note.Unroll != 0 && (!p.metadata || note.Attached.Find("llvm.loop") == 0) {
		p.str(", !llvm.loop ")
		p.md(p.unrollHint(note.Unroll))
	}
	p.str("\n")
	p.setAside()
}

var noNote ir.Note

func (p *printer) instruction(v ir.Value, note *ir.Note, succs []ir.Block) {
	switch in, args := p.f.Inst(v), p.f.Args(v); {
	case isCalled(in.Op):
		p.opCall(v)
	case in.Op == ir.OpCall:
		p.call(v, note.Call)
	case in.Op.IsTerminator():
		p.terminator(in.Op, args, succs)
	case hasAccess(in.Op) || in.Op == ir.OpFence:
		p.memory(in, args, note.SyncScope)
	case in.Op == ir.OpAlloca:
		p.alloca(in, args[0])
	case in.Op == ir.OpPhi:
		p.phi(v)
	case in.Op.IsIntArith() || in.Op.IsFloatArith() || in.Op == ir.OpICmp || in.Op == ir.OpFCmp:
		p.mnemonic(in)
		p.str(" ")
		if p.typedValue(args[0]); len(args) > 1 {
			p.str(", ")
			p.value(args[1])
		}
	default:
		p.mnemonic(in)
		p.str(" ")
		p.operands(in, args)
	}
}

// mnemonic prints an operation with its flags and condition.
func (p *printer) mnemonic(in *ir.Inst) {
	if in.Op == ir.OpPtrAdd {
		p.str(ir.OpGEP.String())
	} else {
		p.str(in.Op.String())
	}
	if p.flags(in); in.Op == ir.OpICmp || in.Op == ir.OpFCmp {
		p.str(" ", in.Pred().String())
	}
}

// validFlags returns those of in's flags that LLVM allows it.
func validFlags(types *ir.Types, in *ir.Inst) ir.Flags {
	flags := in.Flags & flagsOf(in.Op)
	if flags&ir.FastMath == 0 || in.Op == ir.OpFCmp {
		return flags
	}
	result := in.Type
	for result.Kind() == ir.KindArray || result.Kind() == ir.KindStruct && types.Len(result) > 0 {
		result, _ = types.Member(result, 0)
	}
	if !result.IsFloat() {
		return 0
	}
	return flags
}

func (p *printer) flags(in *ir.Inst) {
	flags := validFlags(p.types, in)
	if flags == 0 {
		return
	}
	if in.Op == ir.OpGEP || in.Op == ir.OpPtrAdd {
		if flags&(ir.NSW|ir.InBounds) == ir.NSW { // inbounds implies it
			p.str(" nusw")
		}
		flags &^= ir.NSW
	}
	for i := range flagWords {
		if w := &flagWords[i]; flags&w.flags == w.flags {
			p.str(" ", w.name)
			flags &^= w.flags
		}
	}
}

// operands prints the operands of a pure operation, each with its type.
func (p *printer) operands(in *ir.Inst, args []ir.Value) {
	typed := len(args)
	switch in.Op {
	case ir.OpGEP:
		p.typ(ir.Type(in.Aux))
		p.str(", ")
	case ir.OpPtrAdd:
		p.str("i8, ")
	case ir.OpExtractValue:
		typed = 1
	case ir.OpInsertValue:
		typed = 2
	}
	p.commas(len(args), func(i int) {
		if i < typed {
			p.typedValue(args[i])
		} else {
			p.int(int64(p.f.Inst(args[i]).Bits()))
		}
	})
	if in.Op.IsCast() {
		p.str(" to ")
		p.typ(in.Type)
	}
}

func (p *printer) phi(v ir.Value) {
	in, args, preds := p.f.Inst(v), p.f.Args(v), p.f.Incoming(v)
	p.mnemonic(in)
	p.str(" ")
	p.typ(in.Type)
	p.str(" ")
	p.commas(len(args), func(i int) {
		p.str("[ ")
		p.value(args[i])
		p.str(", ")
		p.label(preds[i])
		p.str(" ]")
	})
}

func (p *printer) align(align int64) {
	if align != 0 {
		p.str(", align ")
		p.int(align)
	}
}

func (p *printer) alloca(in *ir.Inst, count ir.Value) {
	p.str("alloca ")
	p.typ(ir.Type(in.Aux))
	if n, ok := p.f.ConstBits(count); !ok || n != 1 || p.f.Type(count) != ir.I32 {
		p.str(", ")
		p.typedValue(count)
	}
	p.align(ir.Access(in.Sub).Align())
	p.addrSpace(", ", p.types.AsPointer(in.Type).Space(), "")
}

func (p *printer) memory(in *ir.Inst, args []ir.Value, spelling string) {
	access := in.Access()
	p.str(in.Op.String())
	if access.Order() != ir.NotAtomic && (in.Op == ir.OpLoad || in.Op == ir.OpStore) {
		p.str(" atomic")
	}
	if in.Op == ir.OpCmpXchg && access&ir.Weak != 0 {
		p.str(" weak")
	}
	switch p.flags(in); in.Op {
	case ir.OpLoad:
		p.str(" ")
		p.typ(in.Type)
		p.str(",")
	case ir.OpStore:
		args = []ir.Value{args[1], args[0]}
	case ir.OpAtomicRMW:
		p.str(" ", rmws[in.Sub])
	}
	if len(args) > 0 {
		p.str(" ")
		p.operands(in, args)
	}
	if access.Order() != ir.NotAtomic {
		name := scopeName(access.Scope(), spelling)
		if p.property(" syncscope(", name); name != "" {
			p.str(")")
		}
		if p.str(" ", orderings[access.Order()]); in.Op == ir.OpCmpXchg {
			p.str(" ", orderings[access.FailureOrder()])
		}
	}
	if in.Op != ir.OpFence {
		p.align(statedAlign(p.f, in, args[0]))
	}
}

// statedAlign returns the alignment of an access. LLVM wants it stated for an atomic load, or store of the given value.
func statedAlign(f *ir.Func, in *ir.Inst, stored ir.Value) int64 {
	switch access := in.Access(); {
	case access.Align() != 0 || access.Order() == ir.NotAtomic || in.Op > ir.OpStore:
		return access.Align()
	case in.Op == ir.OpStore:
		return f.Module.Types.Align(f.Type(stored))
	}
	return f.Module.Types.Align(in.Type)
}

func (p *printer) terminator(op ir.Op, args []ir.Value, succs []ir.Block) {
	target := func(i int) {
		p.str("label ")
		if i < len(succs) {
			p.label(succs[i])
		}
	}
	if op == ir.OpCondBr {
		op = ir.OpBr
	}
	if p.str(op.String()); len(args) > 0 {
		p.str(" ")
		if p.typedValue(args[0]); op != ir.OpRet {
			p.str(",")
		}
	}
	switch {
	case op == ir.OpRet && len(args) == 0:
		p.str(" void")
	case op == ir.OpBr:
		p.str(" ")
		p.commas(len(succs), target)
	case op == ir.OpIndirectBr:
		p.str(" [")
		p.commas(len(succs), target)
		p.str("]")
	case op == ir.OpSwitch:
		p.str(" ")
		target(0)
		p.str(" [")
		for i := 1; i < len(args); i++ {
			p.str("\n    ")
			p.typedValue(args[i])
			p.str(", ")
			target(i)
		}
		p.str("\n  ]")
	}
}

// isABI reports whether a call must repeat an attribute of its callee.
func isABI(a ir.Attr) bool {
	return !a.Quoted && (a.Key == "byval" || a.Key == "sret" || a.Key == "byref" || a.Key == "signext" || a.Key == "zeroext")
}

func abiAttrs(as ir.Attrs) ir.Attrs {
	if !slices.ContainsFunc(as, isABI) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(as), func(a ir.Attr) bool { return !isABI(a) && a.Key != "align" })
}

// impliedSite returns what a call to g says if it has no note. An indirect one, to nil, says nothing.
func impliedSite(g *ir.Func) ir.CallSite {
	if g == nil {
		return ir.CallSite{}
	}
	site := ir.CallSite{CallConv: g.CallConv, ResultAttrs: abiAttrs(g.ResultAttrs)}
	for i, param := range g.Params {
		setArgAttrs(&site, i, abiAttrs(param.Attrs))
	}
	return site
}

// setArgAttrs gives attributes, if there are any, to an argument after all that have some.
func setArgAttrs(site *ir.CallSite, i int, as ir.Attrs) {
	if as != nil {
		site.ArgAttrs = append(append(site.ArgAttrs, make([]ir.Attrs, i-len(site.ArgAttrs))...), as)
	}
}

// isImplied reports whether a call to g needs no note to say what site does.
func isImplied(site *ir.CallSite, g *ir.Func) bool {
	if site.Tail != "" || site.Attrs != nil || site.Bundles != nil {
		return false
	}
	implied := impliedSite(g)
	return site.CallConv == implied.CallConv && slices.Equal(site.ResultAttrs, implied.ResultAttrs) &&
		slices.EqualFunc(site.ArgAttrs, implied.ArgAttrs, slices.Equal)
}

func (p *printer) call(v ir.Value, site *ir.CallSite) {
	in, args := p.f.Inst(v), p.f.Args(v)
	if site == nil {
		site = new(impliedSite(p.f.Callee(v)))
	}
	sig := p.types.Info(ir.Type(in.Aux))
	p.word(site.Tail)
	p.mnemonic(in)
	p.callConv(site.CallConv)
	p.attrs(site.ResultAttrs, false)
	p.addrSpace(" ", p.types.AsPointer(p.f.Type(args[0])).Space(), "")
	if p.str(" "); sig.Variadic {
		p.typ(ir.Type(in.Aux))
	} else {
		p.typ(in.Type)
	}
	p.str(" ")
	p.value(args[0])
	p.str("(")
	p.commas(len(args)-1, func(i int) {
		t := p.f.Type(args[i+1])
		if i < len(sig.Fields) && sig.Fields[i] == ir.Metadata && t != ir.Metadata {
			p.str("metadata ")
		}
		if p.typ(t); i < len(site.ArgAttrs) && t != ir.Metadata {
			p.attrs(site.ArgAttrs[i], false)
		}
		p.str(" ")
		p.value(args[i+1])
	})
	p.str(")")
	p.groupedAttrs(site.Attrs)
	if len(site.Bundles) > 0 {
		p.str(" [ ")
		p.commas(len(site.Bundles), func(i int) {
			p.quoted(site.Bundles[i].Tag)
			p.str("(")
			p.mentioned(site.Bundles[i].Args)
			p.str(")")
		})
		p.str(" ]")
	}
}
