package llvm

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/pointee"
)

// PrintTyped writes m as text for LLVM 14, whose pointers have types. It leaves out debug
// information, and the flags and attributes that came later. It takes ownership of m.
func PrintTyped(w io.Writer, m *ir.Module) error {
	if name := changedSince14(m); name != "" {
		return fmt.Errorf("%s: %s has another type in LLVM 14, which is not supported", m.Name, name)
	}
	t := typer{Info: pointee.Infer(m), m: m, handles: map[ir.Type]bool{}}
	for _, h := range m.Types.All() {
		t.handles[h] = h.Kind() == ir.KindHandle
	}
	m.Types = *t.Types
	t.dropLaterMetadata()
	for _, f := range m.Funcs {
		t.signature(f)
	}
	t.start(m.Data)
	for _, g := range m.Globals {
		if g.Attrs = attrsOf14(g.Attrs); g.Alias {
			g.Init = t.use(g.Init, t.pointer(ir.Ptr(g.Space), g.Type))
		} else if g.Init != ir.None {
			g.Init = t.use(g.Init, g.Type)
		}
	}
	for id := range ir.MD(m.Meta.NumNodes()) {
		if n := m.Meta.Node(id); n.Kind == ir.MDConstant {
			n.Value = t.value(n.Value)
		}
	}
	for _, f := range m.Funcs {
		if err := t.body(f); err != nil {
			return err
		}
	}
	p := newPrinter(m)
	p.typed = true
	return p.module(w)
}

// changedSince14 returns the name of a special symbol whose type is not that of LLVM 14, if m has one.
func changedSince14(m *ir.Module) string {
	for _, g := range m.Globals {
		if g.Name == "llvm.global_ctors" || g.Name == "llvm.global_dtors" {
			return g.Name
		}
	}
	for _, f := range m.Funcs {
		switch n := len(f.Params); {
		case strings.HasPrefix(f.Name, "llvm.masked.") && n == 3 && !strings.Contains(f.Name, "expand") && !strings.Contains(f.Name, "compress"),
			strings.HasPrefix(f.Name, "llvm.") && strings.Contains(f.Name, ".annotation") && n > 1 && f.Type(f.Params[1].Value) != ir.Ptr(0):
			return f.Name
		}
	}
	return ""
}

// A typer gives pointers their pointees. It spells a typed pointer as an opaque handle
// (with a Len, a vector of them), and leaves a pointer to bytes as it is. The
// result is only for the printer.
type typer struct {
	*pointee.Info
	m       *ir.Module
	handles map[ir.Type]bool // those that the module had

	f         *ir.Func
	constants map[ir.Value]ir.Value
	casts     []ir.Value // for the instruction at hand
}

func (t *typer) pointer(p, to ir.Type) ir.Type {
	if !p.IsPtr() || to == ir.I8 {
		return p
	}
	info := ir.TypeInfo{Kind: ir.KindHandle, Opaque: true, Fields: []ir.Type{to}, Ints: []uint32{uint32(p.Space())}}
	if p.IsVector() {
		info.Len = int64(p.Lanes())
	}
	return t.m.Types.Intern(info)
}

// untyped undoes pointer.
func (t *typer) untyped(p ir.Type) ir.Type {
	if u := t.m.Types.AsPointer(p); u != p && t.m.Types.Info(p).Len > 0 {
		return ir.Vector(u, int(t.m.Types.Info(p).Len))
	}
	return t.m.Types.AsPointer(p)
}

func (t *typer) signature(f *ir.Func) {
	sig := *t.m.Types.Info(f.Sig)
	sig.Elem, sig.Fields = t.pointer(sig.Elem, t.Of(f, ir.None)), slices.Clone(sig.Fields)
	for i := range f.Params {
		p := &f.Params[i]
		to := t.Of(f, p.Value)
		if data := sig.Elem; strings.HasPrefix(f.Name, "llvm.masked.") {
			if data == ir.Void {
				data = sig.Fields[0]
			}
			if to = data; sig.Fields[i].IsVector() {
				to = data.Elem()
			}
		}
		sig.Fields[i], p.Attrs = t.pointer(sig.Fields[i], to), attrsOf14(p.Attrs)
		f.Inst(p.Value).Type = sig.Fields[i]
	}
	if lacksSize(f) {
		sig.Fields = []ir.Type{ir.I64, sig.Fields[0]}
		f.Params = []ir.Param{{}, f.Params[0]}
	}
	f.Sig, f.Attrs, f.ResultAttrs = t.m.Types.Intern(sig), attrsOf14(f.Attrs), attrsOf14(f.ResultAttrs)
}

// lacksSize reports whether f marks a lifetime as LLVM 22 does.
func lacksSize(f *ir.Func) bool {
	return strings.HasPrefix(f.Name, "llvm.lifetime.") && len(f.Params) == 1
}

func (t *typer) start(f *ir.Func) { t.f, t.constants = f, map[ir.Value]ir.Value{} }

func (t *typer) body(f *ir.Func) error {
	t.start(f)
	for _, b := range f.Blocks {
		for _, v := range b.Insts {
			in := f.Inst(v)
			if in.Op == ir.OpAtomicRMW && (ir.RMW(in.Sub) > ir.RMWFSub || in.Type.IsPtr() || in.Type.IsVector()) {
				return fmt.Errorf("%s: LLVM 14 has no atomicrmw %s on %v", t.m.Where(in.Pos), rmws[in.Sub], in.Type)
			}
			in.Type, in.Flags = t.result(v), flagsOf14(in)
			f.SetNote(v, noteOf14(f.Note(v)))
		}
	}
	leaving := make([][]ir.Value, len(f.Blocks)) // the casts for phis
	for b, data := range f.Blocks {
		var insts []ir.Value
		for _, v := range data.Insts {
			t.casts = nil
			if f.Op(v) != ir.OpPhi {
				t.operands(v)
			}
			for i := 0; f.Op(v) == ir.OpPhi && i < len(f.Args(v)); i++ {
				pred := f.Incoming(v)[i]
				x := f.PhiArg(v, pred) // the edges from one block have one value
				if slices.Index(f.Incoming(v), pred) == i {
					x = t.use(x, f.Type(v))
				}
				f.Args(v)[i], leaving[pred], t.casts = x, append(leaving[pred], t.casts...), nil
			}
			insts = append(append(insts, t.casts...), v)
		}
		f.Blocks[b].Insts = insts
	}
	for b, casts := range leaving {
		insts := f.Blocks[b].Insts
		f.Blocks[b].Insts = slices.Insert(insts, len(insts)-1, casts...)
	}
	return nil
}

// result returns the type of an instruction or a constant expression.
func (t *typer) result(v ir.Value) ir.Type {
	f := t.f
	switch in := *f.Inst(v); in.Op {
	case ir.OpAlloca:
		return t.pointer(in.Type, ir.Type(in.Aux))
	case ir.OpGEP:
		return t.pointer(in.Type, pointee.Target(f, v))
	case ir.OpGlobalAddr:
		return t.pointer(in.Type, t.m.Globals[in.Aux].Type)
	case ir.OpFuncAddr:
		return t.pointer(in.Type, t.m.Funcs[in.Aux].Sig)
	case ir.OpCall:
		if g := f.Callee(v); g != nil {
			return g.Result()
		}
	case ir.OpPhi, ir.OpSelect, ir.OpFreeze, ir.OpIntToPtr, ir.OpAddrSpaceCast, ir.OpBitcast:
		if !f.IsConst(v) {
			return t.pointer(in.Type, t.Of(f, v))
		}
	}
	return f.Type(v)
}

// operands gives those of v the types that it needs.
func (t *typer) operands(v ir.Value) {
	f, in, args := t.f, *t.f.Inst(v), slices.Clone(t.f.Args(v))
	if in.Op == ir.OpCall {
		args = t.call(v, &in, args)
	}
	for i, a := range args {
		want := t.plain(f.Type(a))
		switch op := in.Op; {
		case op == ir.OpCall && i == 0:
			want = t.pointer(want, ir.Type(in.Aux))
		case op == ir.OpCall && i <= len(t.m.Types.Info(ir.Type(in.Aux)).Fields):
			want = t.m.Types.Info(ir.Type(in.Aux)).Fields[i-1]
		case op == ir.OpCall || op.IsCast() || op == ir.OpICmp && i == 0:
			want = f.Type(t.value(a))
		case op == ir.OpICmp:
			want = f.Type(args[0])
		case op == ir.OpGEP && i == 0:
			want = t.pointer(t.untyped(want), ir.Type(in.Aux))
		case op == ir.OpLoad:
			want = t.pointer(t.untyped(want), in.Type)
		case op >= ir.OpStore && op <= ir.OpCmpXchg && i == 0:
			want = t.pointer(t.untyped(want), t.plain(f.Type(args[1])))
		case op == ir.OpSelect && i > 0 || op == ir.OpFreeze:
			want = in.Type
		case op == ir.OpRet:
			want = f.Result()
		}
		args[i] = t.use(a, want)
	}
	f.Set(v, in, args...)
}

// plain undoes pointer, but keeps the handles that the module had.
func (t *typer) plain(p ir.Type) ir.Type {
	if p.Kind() == ir.KindHandle && !t.handles[p] {
		return t.untyped(p)
	}
	return p
}

// call gives in the type of its callee, and returns its operands.
func (t *typer) call(v ir.Value, in *ir.Inst, args []ir.Value) []ir.Value {
	f := t.f
	if g := f.Callee(v); g != nil {
		if in.Aux = uint32(g.Sig); len(args) <= len(g.Params) {
			f.SetNote(v, nil)
			return []ir.Value{args[0], f.Int(ir.I64, -1), args[1]} // see lacksSize
		}
		return args
	}
	sig := *t.m.Types.Info(ir.Type(in.Aux))
	if note := f.Note(v); note != nil && note.Call != nil {
		sig.Fields = slices.Clone(sig.Fields)
		for i, attrs := range note.Call.ArgAttrs[:min(len(sig.Fields), len(note.Call.ArgAttrs))] {
			if k := slices.IndexFunc(attrs, func(a ir.Attr) bool { return a.Type != ir.Void }); k >= 0 {
				sig.Fields[i] = t.pointer(sig.Fields[i], attrs[k].Type)
			}
		}
	}
	in.Aux = uint32(t.m.Types.Intern(sig))
	return args
}

// value returns v, or for a constant its typed form.
func (t *typer) value(v ir.Value) ir.Value {
	f := t.f
	if !f.IsConst(v) || len(f.Args(v)) == 0 && !f.Type(v).IsPtr() || f.Op(v) == ir.OpAsm {
		return v
	}
	typed, ok := t.constants[v]
	if !ok {
		in := *f.Inst(v)
		in.Type, in.Flags = t.result(v), flagsOf14(&in)
		typed = f.New(in, f.Args(v)...)
		t.constants[v], t.constants[typed] = typed, typed
		if in.Op != ir.OpBlockAddr {
			t.operands(typed)
		} else {
			f.Args(typed)[0] = t.value(f.Arg(v, 0))
		}
	}
	return typed
}

// use returns v as a value of type want.
func (t *typer) use(v ir.Value, want ir.Type) ir.Value {
	f := t.f
	v = t.value(v)
	switch in := *f.Inst(v); {
	case in.Type == want || want == ir.Metadata || in.Op == ir.OpAsm:
		return v
	case in.Op == ir.OpConst || f.IsUndef(v):
		in.Type = want
		return f.New(in)
	}
	cast := f.New(ir.Inst{Op: ir.OpBitcast, Type: want}, v)
	if !f.IsConst(v) {
		f.Inst(cast).Block, t.casts = ir.Entry, append(t.casts, cast)
	}
	return cast
}

func flagsOf14(in *ir.Inst) ir.Flags {
	switch {
	case in.Op.IsCast():
		return 0
	case in.Op == ir.OpGEP || in.Op == ir.OpPtrAdd:
		return in.Flags & ir.InBounds
	}
	return in.Flags &^ (ir.Disjoint | ir.SameSign)
}

func attrsOf14(as ir.Attrs) (older ir.Attrs) {
	const lastOfLLVM14 = 78
	for _, a := range as {
		if a.Key == "uwtable" {
			a.Value = ""
		}
		if a.Quoted || attrCodes()[a.Key] <= lastOfLLVM14 {
			older = append(older, a)
			continue
		}
		for _, key := range olderAttrs(a) {
			if key != "" {
				older = append(older, ir.Attr{Key: key})
			}
		}
	}
	return older
}

func noteOf14(n *ir.Note) *ir.Note {
	if n == nil {
		return nil
	}
	older := *n
	older.Records, older.Attached = nil, withoutDebugInfo(n.Attached)
	if n.Call != nil {
		call := *n.Call
		call.Attrs, call.ResultAttrs, call.ArgAttrs = attrsOf14(call.Attrs), attrsOf14(call.ResultAttrs), slices.Clone(call.ArgAttrs)
		for i, attrs := range call.ArgAttrs {
			call.ArgAttrs[i] = attrsOf14(attrs)
		}
		call.Bundles, older.Call = nil, &call
	}
	return &older
}

func withoutDebugInfo(as ir.Attachments) ir.Attachments {
	return slices.DeleteFunc(slices.Clone(as), func(a ir.Attachment) bool { return a.Kind == "dbg" || a.Kind == "DIAssignID" })
}

func (t *typer) dropLaterMetadata() {
	m, meta := t.m, &t.m.Meta
	for _, f := range m.Funcs {
		f.Meta.Attached = withoutDebugInfo(f.Meta.Attached)
	}
	for _, g := range m.Globals {
		g.Meta.Attached = withoutDebugInfo(g.Meta.Attached)
	}
	for id := range ir.MD(meta.NumNodes()) {
		if n := meta.Node(id); n.Kind == ir.MDSpecial {
			*n = ir.MDNode{Kind: ir.MDTuple}
		}
	}
	meta.Named = slices.DeleteFunc(meta.Named, func(list ir.NamedMD) bool { return list.Name == "llvm.dbg.cu" })
	for i, list := range meta.Named {
		const lastBehaviour = 7
		meta.Named[i].Nodes = slices.DeleteFunc(list.Nodes, func(flag ir.MD) bool {
			return list.Name == "llvm.module.flags" && intOf(m, meta.Operand(flag, 0)) > lastBehaviour
		})
	}
}

// typedPointer prints a pointer to elem, or a vector of so many.
func (p *printer) typedPointer(elem ir.Type, space ir.Space, lanes int64) {
	if lanes > 0 {
		p.str("<", strconv.FormatInt(lanes, 10), " x ")
		defer p.str(">")
	}
	p.typ(elem)
	p.addrSpace(" ", space, "")
	p.str("*")
}

// typedHandle prints a target extension type as the pointer that stood for it.
func (p *printer) typedHandle(h ir.TypeInfo) {
	var params string
	for _, t := range h.Fields {
		params += "_" + p.types.String(t)
	}
	for _, n := range h.Ints {
		params += "_" + strconv.FormatUint(uint64(n), 10)
	}
	if params != "" {
		h.Name += "." + params
	}
	p.typedPointer(p.types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: h.Name, Opaque: true}), ir.Global, 0)
}
