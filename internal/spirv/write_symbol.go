package spirv

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// A node is a function or a variable, with those that it refers to.
type node struct {
	id         uint32
	uses       []*node
	isVariable bool
	isInput    bool
	unfused    bool // it has a multiply and an add that must not be fused
	visited    int
}

type funcInfo struct {
	*node
	entry        *node // of a kernel
	lower        lowering
	isClassified bool // lower is known
	isCalled     bool
	isPointedTo  bool
}

func (w *writer) refer(n *node) {
	if uses := &w.user.uses; len(*uses) == 0 || (*uses)[len(*uses)-1] != n {
		*uses = append(*uses, n)
	}
}

func (w *writer) module() {
	w.openCLSet = w.newID()
	w.findUses()
	w.scope = scope{f: w.m.Data, vals: w.data, user: &node{}}
	for _, g := range w.m.Globals {
		if g.Init != ir.None && !g.Alias && !isMetadata(g) {
			w.variable(g)
		}
	}
	for _, f := range w.m.Funcs {
		if !f.IsDecl() {
			w.define(f)
		}
	}
	w.f = nil
}

func isMetadata(g *ir.GlobalVar) bool {
	return g.Meta.Section == "llvm.metadata" || g.Name == "llvm.used" || g.Name == "llvm.compiler.used"
}

// findUses finds the functions that are called, and those whose address is taken.
func (w *writer) findUses() {
	for _, f := range append(slices.Clip(w.m.Funcs), w.m.Data) {
		refers := false
		for v := range ir.Value(f.NumValues()) {
			if in := f.Inst(v); in.Op == ir.OpFuncAddr && f != w.m.Data {
				w.funcs[in.Aux].isCalled = true
			}
			refers = refers || f.Op(v) == ir.OpFuncAddr
		}
		for v := ir.Value(0); refers && int(v) < f.NumValues(); v++ {
			for i, a := range f.Args(v) {
				if in := f.Inst(a); in.Op == ir.OpFuncAddr && (i > 0 || f.Op(v) != ir.OpCall) {
					w.funcs[in.Aux].isPointedTo = true
				}
			}
		}
	}
	for _, g := range w.m.Globals {
		if in := w.m.Data.Inst(g.Init); in.Op == ir.OpFuncAddr {
			w.funcs[in.Aux].isPointedTo, w.funcs[in.Aux].isCalled = true, true
		}
	}
}

// link says how other modules see id.
func (w *writer) link(id uint32, s *ir.Symbol, isDecl bool) {
	name := strings.TrimPrefix(s.Name, "\x01")
	linkage := uint32(spec.LinkageTypeExport)
	switch s.Linkage {
	case ir.Internal, ir.PrivateLinkage, ir.AvailableExternally:
		return
	case ir.LinkOnce, ir.LinkOnceODR, ir.WeakAny, ir.WeakODR:
		if w.can(spec.LinkageType.Values().Find(spec.LinkageTypeLinkOnceODR)) {
			linkage = spec.LinkageTypeLinkOnceODR
		}
	}
	if isDecl {
		linkage = spec.LinkageTypeImport
	} else if name == "" {
		return
	}
	w.needEnumerant(spec.LinkageType, linkage)
	w.decorate(id, spec.DecorationLinkageAttributes, append(appendString(nil, name), linkage)...)
}

// address returns the address of g.
func (w *writer) address(g *ir.GlobalVar) val {
	if g.Alias {
		return w.inData(w.user, func() val { return w.value(g.Init) })
	}
	if number, ok := builtInOf(g); ok && w.out != nil {
		// Only a load may use an Input variable, so anything else gets a copy.
		p := w.temporary(g.Type)
		w.store(p, w.loadBuiltIn(number, g.Type))
		return p
	}
	p := w.variable(g)
	w.refer(w.nodes[p.id])
	return p
}

// inData runs build among the module's constants.
func (w *writer) inData(user *node, build func() val) val {
	outer := w.scope
	w.scope = scope{f: w.m.Data, vals: w.data, user: user}
	x := build()
	w.scope = outer
	return x
}

func (w *writer) variable(g *ir.GlobalVar) val {
	p := &w.vars[g.Index]
	switch {
	case p.id != 0:
		return *p
	case p.IsPtr():
		failf("the initialiser of %s leads back to it, which SPIR-V cannot express", g.Name)
	}
	space := g.Space
	if space == ir.Private || space == ir.Generic { // no variable of a module is there
		space = ir.Global
	}
	p.typ = pointerTo(g.Type, space)
	n := &node{isVariable: true}
	operands := []uint32{w.storageClass(space)}
	if g.Init != ir.None && !w.m.Data.IsUndef(g.Init) && space != ir.Local {
		operands = append(operands, w.inData(n, func() val { return val{id: w.id(g.Init)} }).id)
		n.uses = append(n.uses, w.usesOf(g.Init)...)
	} else if g.Init != ir.None && space == ir.Constant {
		operands = append(operands, w.null(w.plain(g.Type)).id)
	}
	typeID := w.typeID(p.typ)
	p.id = w.newID()
	w.globals.addResult(spec.OpVariable, typeID, p.id, operands...)
	n.id, w.nodes[p.id], w.isSpec[p.id] = p.id, n, true

	w.name(p.id, g.Name)
	if w.link(p.id, &g.Symbol, g.Init == ir.None); g.ReadOnly {
		w.decorate(p.id, spec.DecorationConstant)
	}
	w.align(p.id, g.Align)
	w.symbolDecorations(p.id, &g.Symbol)
	return *p
}

// usesOf returns the variables in a constant of m.Data that has been written, perhaps for another.
func (w *writer) usesOf(v ir.Value) (uses []*node) {
	data, seen := w.m.Data, map[ir.Value]bool{}
	for work := []ir.Value{v}; len(work) > 0; {
		v, work = work[len(work)-1], work[:len(work)-1]
		switch in := data.Inst(v); {
		case in.Op == ir.OpConst || seen[v]:
		case in.Op == ir.OpGlobalAddr && w.m.Globals[in.Aux].Alias:
			work = append(work, w.m.Globals[in.Aux].Init)
		case in.Op == ir.OpGlobalAddr:
			uses = append(uses, w.nodes[w.vars[in.Aux].id])
		default:
			seen[v], work = true, append(work, data.Args(v)...)
		}
	}
	return uses
}

func (w *writer) align(id uint32, align int64) {
	if align != 0 {
		w.decorate(id, spec.DecorationAlignment, uint32(min(align, 1<<31)))
	}
}

// builtInOf returns the built-in variable that g declares, if it does.
func builtInOf(g *ir.GlobalVar) (uint32, bool) {
	if name, ok := strings.CutPrefix(g.Name, builtInPrefix); ok && g.Init == ir.None {
		if e := spec.BuiltIn.Values().Named(name); e != nil {
			return e.Code, true
		}
	}
	return 0, false
}

// loadBuiltIn reads a built-in variable as type t, which may be narrower, or only its first lane.
func (w *writer) loadBuiltIn(number uint32, t ir.Type) val {
	p, ok := w.builtIns[number]
	if !ok {
		own := t
		if f := workItemFuncOf(number); f != nil {
			own = f.variableType(w.size)
		}
		w.needEnumerant(spec.BuiltIn, number)
		p.typ = pointerTo(own, inputSpace)
		p.id = w.declareAnew(spec.OpVariable, w.typeID(p.typ), spec.StorageClassInput)
		w.builtIns[number], w.nodes[p.id] = p, &node{id: p.id, isVariable: true, isInput: true}
		symbol := ir.Symbol{Name: builtInPrefix + spec.BuiltIn.Values().Find(number).Name()}
		w.name(p.id, symbol.Name)
		w.link(p.id, &symbol, true)
		w.decorate(p.id, spec.DecorationConstant)
		w.decorate(p.id, spec.DecorationBuiltIn, number)
	}
	w.refer(w.nodes[p.id])
	x := w.op(spec.OpLoad, typ{Type: p.pointee}, p.id, spec.MemoryAccessAligned, uint32(w.types.Align(p.pointee)))
	switch {
	case t == ir.Void || t == x.Type:
		return x
	case t.IsInt() && t.Lanes() == x.Lanes():
		return w.resize(x, t, false)
	case t.IsInt() && !t.IsVector():
		return w.resize(w.extract(x, 0), t, false)
	}
	lanes := make([]uint32, min(w.types.Len(t), 16))
	for i := range lanes {
		member, _ := w.types.Member(t, int64(i))
		if lanes[i] = w.null(w.plain(member)).id; i < x.Lanes() {
			lanes[i] = w.resize(w.extract(x, uint32(i)), member, false).id
		}
	}
	return w.op(spec.OpCompositeConstruct, typ{Type: t}, lanes...)
}

// functionOf returns the id of f, and imports it if it has no body.
func (w *writer) functionOf(f *ir.Func) uint32 {
	info := &w.funcs[f.Index]
	if info.node == nil {
		if info.node = (&node{id: w.newID()}); f.IsDecl() {
			w.header(&w.imports, f, info.id)
			w.imports.add(spec.OpFunctionEnd)
			w.link(info.id, &f.Symbol, true)
		}
	}
	w.refer(info.node)
	return info.id
}

func (w *writer) signatureOf(f *ir.Func) uint32 {
	ids := []uint32{w.typeID(w.typOf(f, ir.None))}
	for _, p := range f.Params {
		ids = append(ids, w.typeID(w.typOf(f, p.Value)))
	}
	return w.declare(spec.OpTypeFunction, ids...)
}

func (w *writer) functionPointer(f *ir.Func) val {
	w.capabilityFor(spec.CapabilityFunctionPointersINTEL, "the address of "+f.Name)
	own := w.declare(spec.OpTypePointer, spec.StorageClassCodeSectionINTEL, w.signatureOf(f))
	p := val{w.declare(spec.OpConstantFunctionPointerINTEL, own, w.functionOf(f)), pointerTo(f.Sig, codeSpace)}
	if w.isSpec[p.id] = true; own != w.typeID(p.typ) {
		return w.op(spec.OpBitcast, p.typ, p.id)
	}
	return p
}

// header writes the start of a function that is like f, and returns its parameters.
func (w *writer) header(out *section, f *ir.Func, id uint32) []val {
	var control uint32
	for _, a := range f.Attrs {
		switch {
		case a.Key == "alwaysinline":
			control |= spec.FunctionControlInline
		case a.Key == "noinline":
			control |= spec.FunctionControlDontInline
		case a.Key == "optnone" && w.isAskedFor(spec.CapabilityOptNoneEXT):
			control |= spec.FunctionControlOptNoneEXT
		case f.Attrs.Has("convergent"):
		case a.Key == "readnone" || a.Key == "memory" && a.Value == "none":
			control |= spec.FunctionControlConst
		case a.Key == "readonly" || a.Key == "memory" && a.Value == "read":
			control |= spec.FunctionControlPure
		}
	}
	w.needEnumerant(spec.FunctionControl, control)
	out.addResult(spec.OpFunction, w.typeID(w.typOf(f, ir.None)), id, control, w.signatureOf(f))
	w.name(id, strings.TrimPrefix(f.Name, "\x01"))
	w.attributes(id, f.ResultAttrs, w.typOf(f, ir.None), false)
	w.symbolDecorations(id, &f.Symbol)

	params, decorations := make([]val, len(f.Params)), f.Meta.Attached.Find("spirv.ParameterDecorations")
	for i, p := range f.Params {
		x := val{w.newID(), w.typOf(f, p.Value)}
		out.addResult(spec.OpFunctionParameter, w.typeID(x.typ), x.id)
		w.name(x.id, f.ValueName(p.Value))
		w.attributes(x.id, p.Attrs, x.typ, w.copiesArguments(f))
		w.listedDecorations(x.id, w.m.Meta.Operand(decorations, i))
		w.noteValue(x.Type)
		params[i] = x
	}
	return params
}

// copiesArguments reports whether f must itself copy what it takes by value, since a call through a pointer cannot say so.
func (w *writer) copiesArguments(f *ir.Func) bool {
	return w.funcs[f.Index].isPointedTo && !f.IsDecl() && !f.IsKernel()
}

func (w *writer) attributes(id uint32, attrs ir.Attrs, t typ, isIndirect bool) {
	for _, a := range attrs {
		if a.Key == "captures" && a.Value == "none" {
			a.Key = "nocapture"
		}
		switch number := slices.Index(parameterAttributes[:], a.Key); {
		case a.Quoted || t.Kind() == ir.KindHandle || isIndirect && a.Type != ir.Void:
		case number >= 0:
			w.decorate(id, spec.DecorationFuncParamAttr, uint32(number))
		case a.Key == "align" && t.IsPtr():
			w.align(id, ir.Attrs{a}.Align())
		}
	}
}

// entryPoints lists each kernel with the variables that it can reach, and adds its execution modes.
func (w *writer) entryPoints() (s section) {
	modes := w.listedModes()
	for _, f := range w.m.Funcs {
		if entry := w.funcs[f.Index].entry; entry != nil {
			w.kernelModes(f, entry.id, modes[f])
			w.kernelStrings(f)
		}
	}
	for _, f := range w.m.Funcs {
		entry := w.funcs[f.Index].entry
		if entry == nil {
			continue
		}
		words, unfused := appendString([]uint32{kernelModel, entry.id}, f.Name), w.Contraction == ContractNever
		for work := []*node{entry}; len(work) > 0; work = work[1:] {
			n := work[0]
			if unfused = unfused || n.unfused; n.isInput || n.isVariable && w.version >= spec.V14 {
				words = append(words, n.id)
			}
			for _, used := range n.uses {
				if used.visited != int(entry.id) {
					used.visited, work = int(entry.id), append(work, used)
				}
			}
		}
		s.add(spec.OpEntryPoint, words...)
		if unfused && w.Contraction != ContractAlways && !slices.ContainsFunc(modes[f], func(mode []uint32) bool { return mode[0] == spec.ExecutionModeContractionOff }) {
			w.modes.add(spec.OpExecutionMode, entry.id, spec.ExecutionModeContractionOff)
		}
	}
	return s
}
