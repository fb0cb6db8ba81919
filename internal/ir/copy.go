package ir

import "slices"

// A Copier copies functions and variables from one module to another, and with
// them everything that they refer to. It leaves the source as it is.
type Copier struct {
	From, To *Module

	// BindFunc and BindGlobal, if set, are asked once for each symbol that copied
	// code refers to. They return the symbol of To that stands for it, or nil to
	// have it copied.
	BindFunc   func(*Func) *Func
	BindGlobal func(*GlobalVar) *GlobalVar

	// MapSpace, if set, renumbers address spaces.
	MapSpace func(Space) Space

	// KeepMeta keeps aliases, and all that the source attached to symbols and
	// instructions. Otherwise an alias gives way to its address, and of metadata
	// only operands and Note.Unroll remain.
	KeepMeta bool

	types   map[Type]Type
	funcs   map[*Func]*Func
	globals map[*GlobalVar]*GlobalVar
	files   []int
	data    []Value // From.Data to To.Data
	nodes   []MD
	pending []func()
}

// NewCopier returns a copier between two modules.
func NewCopier(from, to *Module) *Copier {
	c := &Copier{
		From: from, To: to,
		types: map[Type]Type{}, funcs: map[*Func]*Func{}, globals: map[*GlobalVar]*GlobalVar{},
		data: make([]Value, from.Data.NumValues()),
	}
	for _, name := range from.Files {
		i := slices.Index(to.Files, name)
		if i < 0 {
			i, to.Files = len(to.Files), append(to.Files, name)
		}
		c.files = append(c.files, i)
	}
	return c
}

// Extract returns a new module that holds f, as its first function, and all that f needs.
func Extract(f *Func) *Module {
	m := NewModule(f.Module.Name)
	m.Triple, m.DataLayout, m.Account = f.Module.Triple, f.Module.DataLayout, f.Module.Account
	c := NewCopier(f.Module, m)
	c.Func(f)
	c.Finish()
	return m
}

// Finish copies the bodies and initialisers of the symbols asked for so far.
func (c *Copier) Finish() {
	for i := 0; i < len(c.pending); i++ {
		c.pending[i]()
	}
	c.pending = nil
}

// Func returns the function that stands for f. Its body comes with Finish.
func (c *Copier) Func(f *Func) *Func {
	g := c.funcs[f]
	if g == nil && c.BindFunc != nil {
		g = c.BindFunc(f)
	}
	if g == nil {
		g = c.To.NewFunc(f.Name, c.Type(f.Sig))
		c.Define(g, f)
	}
	c.funcs[f] = g
	return g
}

// Define makes g, a declaration in To with f's type, a copy of f under its own
// name. Its body comes with Finish.
func (c *Copier) Define(g, f *Func) {
	c.funcs[f] = g
	c.symbol(&g.Symbol, &f.Symbol)
	g.CallConv, g.ReqdGroupSize, g.ReqdSubGroup, g.ResultAttrs = f.CallConv, f.ReqdGroupSize, f.ReqdSubGroup, c.attrs(f.ResultAttrs)
	for i, p := range f.Params {
		g.SetValueName(g.Params[i].Value, f.ValueName(p.Value))
		p.Value, p.Attrs, p.Pointee = g.Params[i].Value, c.attrs(p.Attrs), c.Type(p.Pointee)
		g.Params[i] = p
	}
	c.pending = append(c.pending, func() { c.body(g, f) })
}

// Global returns the variable that stands for g. Its initialiser comes with Finish.
func (c *Copier) Global(g *GlobalVar) *GlobalVar {
	h := c.globals[g]
	if h == nil && c.BindGlobal != nil {
		h = c.BindGlobal(g)
	}
	if h == nil {
		h = c.To.NewGlobal(g.Name, c.Type(g.Type), g.Space)
		c.DefineGlobal(h, g)
	}
	c.globals[g] = h
	return h
}

// DefineGlobal is Define for a variable.
func (c *Copier) DefineGlobal(h, g *GlobalVar) {
	c.globals[g] = h
	c.symbol(&h.Symbol, &g.Symbol)
	h.ReadOnly, h.Alias = g.ReadOnly, g.Alias
	c.pending = append(c.pending, func() { h.Init = c.Constant(g.Init) })
}

// Constant returns the constant of To.Data that stands for v of From.Data.
func (c *Copier) Constant(v Value) Value { return c.value(c.To.Data, c.From.Data, c.data, v) }

// Type returns t as a type of To.
func (c *Copier) Type(t Type) Type {
	if t.IsPtr() {
		return t.WithElem(Ptr(c.space(t.Space())))
	}
	if t.Kind() < KindArray {
		return t
	}
	u, ok := c.types[t]
	if !ok {
		info := *c.From.Types.Info(t)
		info.Elem, info.Fields = c.Type(info.Elem), slices.Clone(info.Fields)
		for i, field := range info.Fields {
			info.Fields[i] = c.Type(field)
		}
		u = c.To.Types.Intern(info)
		c.types[t] = u
	}
	return u
}

func (c *Copier) space(s Space) Space {
	if c.MapSpace != nil {
		return c.MapSpace(s)
	}
	return s
}

func (c *Copier) symbol(to, from *Symbol) {
	to.Linkage, to.Space, to.Align, to.Attrs = from.Linkage, c.space(from.Space), from.Align, c.attrs(from.Attrs)
	if c.KeepMeta {
		to.Meta = from.Meta
		to.Meta.Attached = c.attachments(from.Meta.Attached)
	}
}

func (c *Copier) attrs(from Attrs) Attrs {
	if !slices.ContainsFunc(from, func(a Attr) bool { return a.Type != Void }) {
		return slices.Clip(from)
	}
	return mapped(from, func(a Attr) Attr {
		a.Type = c.Type(a.Type)
		return a
	})
}

func (c *Copier) body(g, f *Func) {
	values := make([]Value, f.NumValues())
	for i, p := range f.Params {
		values[p.Value] = g.Params[i].Value
	}
	g.insts = slices.Grow(g.insts, f.NumValues())
	g.Blocks = make([]BlockData, len(f.Blocks))
	// Number the instructions first, since an operand may come later than its use.
	for b, data := range f.Blocks {
		insts := make([]Value, len(data.Insts))
		for i, v := range data.Insts {
			insts[i] = Value(len(g.insts))
			values[v], g.insts = insts[i], append(g.insts, Inst{Block: Block(b)})
		}
		g.Blocks[b] = BlockData{insts, slices.Clone(data.Succs), data.Name, data.Cold}
	}
	mentioned := func(v Value) Value {
		if values[v] == None && !f.IsConst(v) {
			return g.Undef(c.Type(f.Type(v))) // it has left the function
		}
		return c.value(g, f, values, v)
	}
	var args []Value
	for _, data := range f.Blocks {
		for _, v := range data.Insts {
			w := values[v]
			args = args[:0]
			for _, a := range f.Args(v) {
				args = append(args, c.value(g, f, values, a))
			}
			switch in := c.inst(f, v); in.Op {
			case OpPhi:
				g.Set(w, in)
				for i, pred := range f.Incoming(v) {
					g.AddIncoming(w, args[i], pred)
				}
			case OpCall:
				args[0] = g.CalleeAs(args[0], Type(in.Aux))
				fallthrough
			default:
				g.Set(w, in, args...)
			}
			g.SetValueName(w, f.ValueName(v))
			g.SetNote(w, c.note(f.Note(v), mentioned))
		}
	}
}

func (c *Copier) inst(f *Func, v Value) Inst {
	in := f.insts[v]
	in.Type = c.Type(in.Type)
	if in.Pos != 0 {
		in.Pos = MakePos(c.files[in.Pos.File()], in.Pos.Line())
	}
	switch in.Op {
	case OpAlloca, OpGEP, OpCall:
		in.Aux = uint32(c.Type(Type(in.Aux)))
	case OpGlobalAddr:
		in.Aux = c.Global(c.From.Globals[in.Aux]).Index
	case OpFuncAddr:
		in.Aux = c.Func(c.From.Funcs[in.Aux]).Index
	case OpMetadata:
		in.Aux = uint32(c.Metadata(MD(in.Aux)))
	}
	return in
}

// value maps v from f to g, and copies it if it is a constant not yet seen.
func (c *Copier) value(g, f *Func, values []Value, v Value) Value {
	if v != None && values[v] == None {
		values[v] = c.constant(g, f, v, func(a Value) Value { return c.value(g, f, values, a) })
	}
	return values[v]
}

func (c *Copier) constant(g, f *Func, v Value, operand func(Value) Value) Value {
	switch in := f.Inst(v); {
	case in.Op == OpBytes:
		return g.Bytes(c.Type(in.Type), f.Text(v))
	case in.Op == OpBlockAddr:
		return g.BlockAddr(operand(f.Arg(v, 0)), f.Text(v))
	case in.Op == OpAsm:
		return g.InlineAsm(f.Asm(v))
	case in.Op == OpGlobalAddr && c.From.Globals[in.Aux].Alias && !c.KeepMeta:
		return c.aliasee(g, c.From.Globals[in.Aux].Init)
	}
	return g.Constant(c.inst(f, v), mapped(f.Args(v), operand)...)
}

// aliasee copies a constant of From.Data into g.
func (c *Copier) aliasee(g *Func, v Value) Value {
	return c.constant(g, c.From.Data, v, func(a Value) Value { return c.aliasee(g, a) })
}
