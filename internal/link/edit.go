package link

import (
	"iter"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// The linker changes modules in place. To give an instruction another type, it
// emits a new one and turns the old into a conversion, so that no use changes.

// bodies yields the functions of m that hold values: the definitions, and its data.
func bodies(m *ir.Module) iter.Seq[*ir.Func] {
	return func(yield func(*ir.Func) bool) {
		for _, f := range m.Funcs {
			if !f.IsDecl() && !yield(f) {
				return
			}
		}
		yield(m.Data)
	}
}

// An editor rebuilds the blocks of a function.
type editor struct {
	ir.Builder
	allocas []ir.Value // for the entry block
}

// edit calls visit for each instruction of f that wanted accepts. What visit emits stands before it.
func edit(f *ir.Func, wanted func(ir.Value) bool, visit func(*editor, ir.Value)) {
	e := &editor{Builder: ir.Builder{F: f}}
	for b := range f.Blocks {
		old := f.Blocks[b].Insts
		if !slices.ContainsFunc(old, wanted) {
			continue
		}
		e.Block, f.Blocks[b].Insts = ir.Block(b), nil
		for _, v := range old {
			if e.Pos = f.Inst(v).Pos; wanted(v) {
				visit(e, v)
			}
			if f.Op(v) != ir.OpInvalid {
				f.Append(e.Block, v)
			}
		}
	}
	if e.allocas != nil {
		f.Blocks[ir.Entry].Insts = append(e.allocas, f.Blocks[ir.Entry].Insts...)
	}
}

// become makes v stand for x, which has its type; or removes it, if it has no result.
func (e *editor) become(v, x ir.Value) {
	f := e.F
	switch t := f.Type(v); {
	case t == ir.Void:
		f.Set(v, ir.Inst{})
	case t.IsAggregate():
		f.Set(v, ir.Inst{Op: ir.OpFreeze, Type: t, Pos: e.Pos}, x)
	default:
		f.Set(v, ir.Inst{Op: ir.OpBitcast, Type: t, Pos: e.Pos}, x)
	}
	f.SetNote(v, nil)
}

// temporary returns a private variable.
func (e *editor) temporary(t ir.Type, align int64) ir.Value {
	f := e.F
	v := f.New(ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(ir.Private), Aux: uint32(t), Sub: uint8(ir.Aligned(align))}, f.Int(ir.I32, 1))
	f.Inst(v).Block, e.allocas = ir.Entry, append(e.allocas, v)
	return v
}

// castTo returns the pointer p as one of type t. Between two named spaces it goes by way of the generic one.
func (e *editor) castTo(p ir.Value, t ir.Type) ir.Value {
	from := e.F.Type(p)
	if from == t {
		return p
	}
	if from.Space() != ir.Generic && t.Space() != ir.Generic {
		p = e.Op(ir.OpAddrSpaceCast, t.WithElem(ir.Ptr(ir.Generic)), p)
	}
	return e.Op(ir.OpAddrSpaceCast, t, p)
}

// A retyper replaces scalar types and handles wherever they occur in a module.
type retyper struct {
	m     *ir.Module
	leaf  func(ir.Type) ir.Type
	known map[ir.Type]ir.Type
}

// retype applies leaf to every type of m. The addresses of symbols may then not have their types: see placeSymbols.
func retype(m *ir.Module, leaf func(ir.Type) ir.Type) {
	r := retyper{m, leaf, map[ir.Type]ir.Type{}}
	for _, g := range m.Globals {
		g.Type = r.typ(g.Type)
	}
	for _, f := range m.Funcs {
		f.Sig, f.ResultAttrs = r.typ(f.Sig), r.attrs(f.ResultAttrs)
		for i := range f.Params {
			p := &f.Params[i]
			p.Attrs, p.Pointee = r.attrs(p.Attrs), r.typ(p.Pointee)
		}
		r.values(f)
	}
	r.values(m.Data)
}

func (r *retyper) typ(t ir.Type) ir.Type {
	if t.Kind() < ir.KindArray {
		return t.WithElem(r.leaf(t.Elem()))
	}
	u, ok := r.known[t]
	if ok {
		return u
	}
	if u = r.leaf(t); t.Kind() != ir.KindHandle {
		info := *r.m.Types.Info(t)
		info.Elem, info.Fields = r.typ(info.Elem), slices.Clone(info.Fields)
		for i, field := range info.Fields {
			info.Fields[i] = r.typ(field)
		}
		u = r.m.Types.Intern(info)
	}
	r.known[t] = u
	return u
}

func (r *retyper) attrs(as ir.Attrs) ir.Attrs {
	for i, a := range as {
		if t := r.typ(a.Type); t != a.Type {
			as = slices.Clone(as)
			as[i].Type = t
		}
	}
	return as
}

func (r *retyper) values(f *ir.Func) {
	for v := range ir.Value(f.NumValues()) {
		in := f.Inst(v)
		if in.Type = r.typ(in.Type); in.Op == ir.OpAlloca || in.Op == ir.OpGEP || in.Op == ir.OpCall {
			in.Aux = uint32(r.typ(ir.Type(in.Aux)))
		}
		if note := f.Note(v); note != nil && note.Call != nil {
			site := *note.Call
			site.ArgAttrs = slices.Clone(site.ArgAttrs)
			for i, as := range site.ArgAttrs {
				site.ArgAttrs[i] = r.attrs(as)
			}
			setSite(f, v, &site)
		}
	}
}

// setSite replaces what a call says of itself.
func setSite(f *ir.Func, call ir.Value, site *ir.CallSite) {
	var note ir.Note
	if old := f.Note(call); old != nil {
		note = *old
	}
	note.Call = site
	f.SetNote(call, &note)
}
