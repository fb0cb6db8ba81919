package spirv

import (
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// symbols is what the reader knows of functions and variables.
type symbols struct {
	funcs         map[uint32]*ir.Func
	globals       map[uint32]*ir.GlobalVar
	initialisers  [][2]uint32 // a variable, and its initialiser or 0
	bodies        []span
	entryPoints   []int // the words of instructions that wait until all functions are known
	modes         []int
	kernelStrings map[string]string
	fastMath      map[typeIn]ir.Flags // the default of a kernel
	byName        map[string]*ir.Func // nil for a variable
	renamed       int
	files         map[uint32]int
	aliases       [][2]*ir.Func // a further entry point, and the kernel that it names
}

type typeIn struct {
	kernel *ir.Func
	typ    ir.Type
}

// A span is where a function stands.
type span struct {
	id            uint32
	start, end    int // its OpFunction and its OpFunctionEnd
	blocks, insts int
}

func (s *symbols) init() {
	s.funcs, s.globals, s.byName = map[uint32]*ir.Func{}, map[uint32]*ir.GlobalVar{}, map[string]*ir.Func{}
	s.kernelStrings, s.fastMath, s.files = map[string]string{}, map[typeIn]ir.Flags{}, map[uint32]int{}
}

func (r *reader) funcOf(id uint32) *ir.Func {
	f := r.funcs[id]
	if f == nil {
		failf("%%%d is not a function", id)
	}
	return f
}

// link gives s the name, linkage and alignment of id, and reports whether it is imported.
func (r *reader) link(s *ir.Symbol, id uint32) (imported bool) {
	s.Name, s.Linkage, s.Align = r.name(id), ir.Internal, r.alignment(id)
	attach(&s.Meta.Attached, "spirv.Decorations", r.otherDecorations(id))
	words := r.decoration(id, spec.DecorationLinkageAttributes)
	if words == nil {
		return false
	}
	if s.Name, words = r.str(words); len(words) != 1 {
		failf("%s has no linkage type", s.Name)
	}
	if s.Linkage = ir.External; words[0] == spec.LinkageTypeLinkOnceODR {
		s.Linkage = ir.LinkOnceODR
	}
	return words[0] == spec.LinkageTypeImport
}

func (r *reader) declareFunction(in inst) {
	sig := r.typ(in.args[1])
	if sig.Kind() != ir.KindFunc {
		failf("%%%d is not a function type", in.args[1])
	}
	r.spend(len(r.types.Info(sig).Fields))
	f := r.m.NewFunc("", sig)
	r.link(&f.Symbol, in.id)
	f.CallConv, f.Attrs = ir.SPIRFunc, ir.Attrs{{Key: "nounwind"}}
	switch control := in.args[0]; {
	case control&spec.FunctionControlOptNoneEXT != 0:
		f.Attrs = append(f.Attrs, ir.Attr{Key: "noinline"}, ir.Attr{Key: "optnone"})
	case control&spec.FunctionControlDontInline != 0:
		f.Attrs = append(f.Attrs, ir.Attr{Key: "noinline"})
	case control&spec.FunctionControlInline != 0:
		f.Attrs = append(f.Attrs, ir.Attr{Key: "alwaysinline"})
	}
	f.ResultAttrs = r.attributes(in.id, in.typ)
	r.funcs[in.id], r.bodies = f, append(r.bodies, span{id: in.id, start: r.at})
}

// attributes returns those of a parameter or a function's result, whose type is typ.
func (r *reader) attributes(id, typ uint32) (attrs ir.Attrs) {
	t, isParam := r.typ(typ), r.instOf(id).op != spec.OpFunction
	isPointer := t.IsPtr() && !t.IsVector()
	for words := range r.decorationsOf(id) {
		if words[0] != spec.DecorationFuncParamAttr || int(words[1]) >= len(parameterAttributes) {
			continue
		}
		a := ir.Attr{Key: parameterAttributes[words[1]]}
		fits := isPointer && isParam
		switch words[1] {
		case spec.FunctionParameterAttributeZext, spec.FunctionParameterAttributeSext:
			fits = t.IsInt() && !t.IsVector()
		case spec.FunctionParameterAttributeByVal, spec.FunctionParameterAttributeSret:
			if fits {
				a.Type = r.pointee(typ)
			}
			if a.Key == "byval" && r.instOf(typ).op == spec.OpTypeUntypedPointerKHR {
				failf("an untyped pointer cannot pass a value, whose size is then unknown")
			}
		}
		if fits && !attrs.Has(a.Key) {
			attrs = append(attrs, a)
		}
	}
	if align := r.alignment(id); isPointer && isParam && align != 0 {
		attrs = append(attrs, ir.Attr{Key: "align", Value: strconv.FormatInt(align, 10)})
	}
	return attrs
}

// variableOf returns the type of a variable, and its initialiser or 0.
func (r *reader) variableOf(in inst) (t ir.Type, init uint32) {
	t, rest := r.pointee(in.typ), in.args[1:]
	if in.op == spec.OpUntypedVariableKHR && len(rest) > 0 {
		t, rest = r.typ(rest[0]), rest[1:]
	}
	if len(rest) > 0 {
		init = rest[0]
	}
	return r.storable(t), init
}

func (r *reader) isBuiltIn(id uint32) bool {
	if r.def(id).decorations == 0 || !r.has(id, spec.DecorationBuiltIn) {
		return false
	}
	op := r.instOf(id).op
	return op == spec.OpVariable || op == spec.OpUntypedVariableKHR
}

func (r *reader) declareVariable(in inst) {
	if r.isBuiltIn(in.id) {
		return
	}
	t, init := r.variableOf(in)
	g := r.m.NewGlobal("", t, r.space(in.args[0]))
	g.ReadOnly = g.Space == ir.Constant || r.has(in.id, spec.DecorationConstant)
	r.globals[in.id] = g
	switch imported := r.link(&g.Symbol, in.id); {
	case imported && init != 0:
		g.Linkage = ir.AvailableExternally
	case imported:
		return
	case g.Name == "llvm.global_ctors" || g.Name == "llvm.global_dtors":
		g.Linkage = ir.Appending
	}
	r.initialisers = append(r.initialisers, [2]uint32{in.id, init})
}

// finishSymbols reads what may refer to any function or variable.
func (r *reader) finishSymbols() {
	for _, r.at = range r.entryPoints {
		r.entryPoint(r.inst(r.at))
	}
	for _, b := range r.bodies {
		switch f := r.funcs[b.id]; {
		case b.blocks == 0 && (f.IsKernel() || f.Linkage != ir.External):
			r.at = b.start
			failf("the function has no body, and is not imported")
		case b.blocks == 0:
			f.Attrs = append(f.Attrs, ir.Attr{Key: "convergent"})
		}
	}
	r.nameSymbols()
	for _, r.at = range r.modes {
		r.executionMode(r.inst(r.at))
	}
	for _, pair := range r.initialisers {
		g := r.globals[pair[0]]
		switch r.at = int(r.def(pair[0]).at); {
		case pair[1] != 0:
			g.Init = r.expect(r.value(pair[1]), g.Type)
		case g.Space == ir.Local:
			g.Init = r.F.Undef(g.Type)
		default:
			g.Init = r.F.Zero(g.Type)
		}
	}
}

func (r *reader) entryPoint(in inst) {
	if in.args[0] != kernelModel {
		failf("an entry point is a shader; weft reads only kernels")
	}
	f := r.funcOf(in.args[1])
	name, _ := r.str(in.args[2:])
	if f.IsKernel() { // under a second name
		r.spend(len(f.Params))
		target := f
		f = r.m.NewFunc(name, f.Sig)
		r.aliases = append(r.aliases, [2]*ir.Func{f, target})
	}
	f.Name, f.Linkage, f.CallConv = name, ir.External, ir.SPIRKernel
}

// nameSymbols makes names differ. Kernels choose first, and then what other modules can see.
func (r *reader) nameSymbols() {
	claim := func(s *ir.Symbol, f *ir.Func) {
		if s.Linkage.IsLocal() && strings.HasPrefix(s.Name, "llvm.") {
			s.Name = "spirv." + s.Name
		}
		if other, taken := r.byName[s.Name]; taken && other != nil && other.IsKernel() && f != nil && !f.IsKernel() {
			s.Linkage = ir.Internal // llvm-spirv's kernel calls a function of its own name
		}
		s.Name = r.freeName(s.Name)
		r.byName[s.Name] = f
	}
	for _, f := range r.m.Funcs {
		if f.IsKernel() {
			claim(&f.Symbol, f)
		}
	}
	var locals []func()
	visit := func(s *ir.Symbol, f *ir.Func) {
		if s.Linkage.IsLocal() {
			locals = append(locals, func() { claim(s, f) })
		} else {
			claim(s, f)
		}
	}
	for _, f := range r.m.Funcs {
		if !f.IsKernel() {
			visit(&f.Symbol, f)
		}
	}
	for _, g := range r.m.Globals {
		visit(&g.Symbol, nil)
	}
	for _, claim := range locals {
		claim()
	}
}

func (r *reader) freeName(name string) string {
	if name == "" {
		name = "unnamed"
	}
	for free := name; ; free = name + "." + strconv.Itoa(r.renamed) {
		if _, taken := r.byName[free]; !taken {
			return free
		}
		r.renamed++
	}
}

// defineAlias makes the kernel f call target.
func defineAlias(f, target *ir.Func) {
	b := ir.Builder{F: f, Block: f.NewBlock()}
	f.ReqdGroupSize, f.ReqdSubGroup, f.Meta = target.ReqdGroupSize, target.ReqdSubGroup, target.Meta
	copy(f.Params, target.Params)
	for _, p := range f.Params {
		f.SetValueName(p.Value, target.ValueName(p.Value))
	}
	b.Call(target, mapped(f.Params, func(p ir.Param) ir.Value { return p.Value })...)
	b.Ret()
}
