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

	types   map[Type]Type
	funcs   map[*Func]*Func
	globals map[*GlobalVar]*GlobalVar
	files   []int
	data    []Value // From.Data to To.Data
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
	m.Triple, m.DataLayout = f.Module.Triple, f.Module.DataLayout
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
	g.CallConv, g.ReqdGroupSize, g.ResultAttrs = f.CallConv, f.ReqdGroupSize, c.attrs(f.ResultAttrs)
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
		c.symbol(&h.Symbol, &g.Symbol)
		h.ReadOnly = g.ReadOnly
		c.pending = append(c.pending, func() { h.Init = c.value(c.To.Data, c.From.Data, c.data, g.Init) })
	}
	c.globals[g] = h
	return h
}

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
}

func (c *Copier) attrs(from Attrs) Attrs {
	to := slices.Clone(from)
	for i := range to {
		to[i].Type = c.Type(to[i].Type)
	}
	return to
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
		g.Blocks[b] = BlockData{insts, slices.Clone(data.Succs), data.Name}
	}
	var args []Value
	for _, data := range f.Blocks {
		for _, v := range data.Insts {
			w := values[v]
			args = args[:0]
			for _, a := range f.Args(v) {
				args = append(args, c.value(g, f, values, a))
			}
			if f.Op(v) == OpPhi {
				g.Set(w, c.inst(f, v))
				for i, pred := range f.Incoming(v) {
					g.AddIncoming(w, args[i], pred)
				}
			} else {
				g.Set(w, c.inst(f, v), args...)
			}
			g.SetValueName(w, f.ValueName(v))
			g.SetNote(w, c.note(f.Note(v)))
		}
	}
}

func (c *Copier) note(n *Note) *Note { return n }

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
	}
	return in
}

// value maps v from f to g, and copies it if it is a constant not yet seen.
func (c *Copier) value(g, f *Func, values []Value, v Value) Value {
	if v == None || values[v] != None {
		return values[v]
	}
	if in := c.inst(f, v); in.Op == OpBytes {
		values[v] = g.Bytes(in.Type, f.Text(v))
	} else {
		args := slices.Clone(f.Args(v))
		for i, a := range args {
			args[i] = c.value(g, f, values, a)
		}
		values[v] = g.Constant(in, args...)
	}
	return values[v]
}
