package spirv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// A lowering writes the instructions that a call to a builtin stands for.
type lowering func(*call) val

// A call is one use of a builtin.
type call struct {
	*writer
	v      ir.Value
	callee *ir.Func
	args   []ir.Value // less an sret pointer
	result typ
}

func (c *call) arg(i int) val {
	if i >= len(c.args) {
		failf("%s has too few arguments", c.callee.Name)
	}
	x := c.value(c.args[i])
	// C++ passes a class by pointer, even one that only wraps a number.
	if i += len(c.f.Args(c.v)) - 1 - len(c.args); i < len(c.callee.Params) {
		if a, ok := c.callee.Params[i].Attrs.Find("byval"); ok {
			return c.load(x, c.plain(c.unwrapped(a.Type)))
		}
	}
	return x
}

// argAs returns argument i as a value of the pointer or handle type t.
func (c *call) argAs(i int, t typ) val {
	c.arg(i)
	return val{c.use(c.args[i], t), t}
}

// rest returns the arguments from i on.
func (c *call) rest(i int) (args []val) {
	for ; i < len(c.args); i++ {
		args = append(args, c.arg(i))
	}
	return args
}

func (w *writer) unwrapped(t ir.Type) ir.Type {
	for t.Kind() == ir.KindStruct && w.types.Len(t) == 1 {
		t, _ = w.types.Member(t, 0)
	}
	return t
}

func (w *writer) call(v ir.Value) val {
	f, args := w.f, w.f.Args(v)
	g := f.Callee(v)
	if g == nil {
		return w.indirectCall(v, args)
	}
	info := &w.funcs[g.Index]
	if !info.isClassified && g.IsDecl() {
		info.lower, info.isClassified = w.lowering(g), true
	}
	if info.lower == nil {
		if g.IsDecl() && len(args)-1 > len(g.Params) { // one with a body has no way to read them
			failf("%s takes a variable number of arguments, which only printf can", g.Name)
		}
		var room [8]uint32
		words := append(room[:0], w.functionOf(g))
		for i, p := range g.Params {
			words = append(words, w.use(args[i+1], w.typOf(g, p.Value)))
		}
		return w.op(spec.OpFunctionCall, w.typOf(g, ir.None), words...)
	}
	c := &w.builtinCall
	*c = call{writer: w, v: v, callee: g, args: args[1:], result: w.typOf(f, v)}
	if len(g.Params) > 0 {
		if a, ok := g.Params[0].Attrs.Find("sret"); ok {
			c.args, c.result = args[2:], w.plain(w.unwrapped(a.Type))
			w.store(w.value(args[1]), info.lower(c))
			return val{}
		}
	}
	x := info.lower(c)
	switch t := c.result; {
	case t.Type == ir.Void:
		return val{}
	case x.id == 0:
		failf("%s has no result", g.Name)
	case x.IsInt() && t.IsInt():
		return w.resize(x, t.Type, false)
	case x.Kind() != ir.KindHandle && x.Type != t.Type:
		return w.convert(x, t)
	}
	return x
}

func (w *writer) indirectCall(v ir.Value, args []ir.Value) val {
	f, sig := w.f, ir.Type(w.f.Inst(v).Aux)
	op, callee := spec.OpFunctionPointerCallINTEL, uint32(0)
	if f.Op(args[0]) == ir.OpAsm {
		op, callee = spec.OpAsmCallINTEL, w.assembly(f.Asm(args[0]), sig)
	} else {
		w.capabilityFor(spec.CapabilityFunctionPointersINTEL, "a call through a pointer")
		callee = w.use(args[0], pointerTo(sig, codeSpace))
	}
	return w.op(op, w.plain(f.Type(v)), append([]uint32{callee}, mapped(args[1:], w.id)...)...)
}

func (w *writer) assembly(asm ir.Asm, sig ir.Type) uint32 {
	w.capabilityFor(spec.CapabilityAsmINTEL, "inline assembly")
	words := []uint32{w.plainID(w.types.Info(sig).Elem), w.plainID(sig), w.declare(spec.OpAsmTargetINTEL, appendString(nil, w.m.Triple)...)}
	id := w.declareAnew(spec.OpAsmINTEL, appendString(appendString(words, asm.Code), asm.Constraints)...)
	if strings.Contains(asm.Qualifiers, "sideeffect") {
		w.decorate(id, spec.DecorationSideEffectsINTEL)
	}
	return id
}

// plainName returns the name in a symbol, if that is mangled and in no namespace.
func plainName(symbol string) (name string, isMangled bool) {
	rest, ok := strings.CutPrefix(symbol, "_Z")
	name = strings.TrimLeft(rest, "0123456789")
	if n, err := strconv.Atoi(rest[:len(rest)-len(name)]); ok && err == nil && n > 0 && n <= len(name) {
		return name[:n], true
	}
	return symbol, false
}

// lowering returns what writes a call of the declaration f, or nil if f is an import like any other.
func (w *writer) lowering(f *ir.Func) lowering {
	symbol := strings.TrimPrefix(f.Name, "\x01")
	if strings.HasPrefix(symbol, "llvm.") {
		lower := w.intrinsic(f)
		forVectorCompute := strings.HasPrefix(symbol, "llvm.genx.") && w.canUse(spec.CapabilityVectorComputeINTEL)
		if lower == nil && !w.isImported(f, 0) && !forVectorCompute {
			failf("the intrinsic %s is not supported", symbol)
		}
		return lower
	}
	symbol, _, _ = strings.Cut(symbol, ".") // LLVM numbers overloads that mangle alike
	name, isMangled := plainName(symbol)
	if rest, ok := strings.CutPrefix(name, openCLPrefix); ok {
		rest, _, _ = strings.Cut(rest, "_R")
		if e := spec.OpenCL.Named(strings.TrimRight(rest, "_")); e != nil {
			return func(c *call) val { return c.extendedCall(e, c.rest(0)) }
		}
		name = rest
	} else if rest, ok := strings.CutPrefix(name, builtInPrefix); ok {
		return builtInLowering(rest)
	} else if rest, ok := strings.CutPrefix(name, callPrefix); ok {
		return instructionLowering(rest)
	} else if rest, ok := strings.CutPrefix(name, float8Prefix); ok {
		return float8Lowering(rest)
	}
	if lower := w.unmangledLowering(name); lower != nil || !isMangled {
		return lower
	}
	_, params, _ := signature.Demangle(symbol)
	return w.openCLLowering(f, name, params)
}

func builtInLowering(name string) lowering {
	e := spec.BuiltIn.Values().Named(name)
	if e == nil {
		return nil
	}
	return func(c *call) val {
		if f := workItemFuncOf(e.Code); f != nil && len(c.args) > 0 {
			return c.query(f, c.arg(0), c.result.Type)
		}
		return c.loadBuiltIn(e.Code, c.result.Type)
	}
}

// instructionLowering takes the name of an instruction, with any suffixes after it.
func instructionLowering(name string) lowering {
	words := strings.Split(name, "_")
	op, ok := spec.OpNamed(words[0])
	switch {
	case !ok || isType(op):
		return nil
	case op == spec.OpSpecConstant:
		return (*call).specConstant
	case op == spec.OpSpecConstantComposite:
		return func(c *call) val { return c.composite(c.result, mapped(c.rest(0), val.ID)) }
	case op == spec.OpAbortKHR:
		return func(c *call) val { return c.abort(c.arg(0)) }
	case op == spec.OpGenericCastToPtr || op == spec.OpGenericCastToPtrExplicit:
		return func(c *call) val { return c.fromGeneric(op == spec.OpGenericCastToPtrExplicit) }
	case op <= spec.OpFunctionCall && op != spec.OpConstantSampler || op >= spec.OpPhi && op <= spec.OpUnreachable ||
		op == spec.OpVariable || op >= spec.OpDecorate && op <= spec.OpGroupMemberDecorate:
		return nil
	}
	return func(c *call) val {
		args := make([]val, len(c.args))
		for i, a := range c.args {
			var isFunction bool
			if args[i], isFunction = c.invoked(a); !isFunction {
				args[i] = c.arg(i)
			}
		}
		x := c.generic(op, c.result, args)
		if isConversion(op) {
			c.modify(x.id, op, slices.Contains(words, "sat"), words[len(words)-1])
		}
		if x.IsBool() && c.result.IsInt() {
			return c.resize(x, c.result.Type, x.IsVector())
		}
		return x
	}
}

// modify decorates a conversion with its saturation, and with its rounding if that names one.
func (w *writer) modify(id uint32, op spec.Op, saturate bool, rounding string) {
	if saturate && op != spec.OpFConvert && op < spec.OpSatConvertSToU {
		w.decorate(id, spec.DecorationSaturatedConversion)
	}
	if mode := slices.Index(roundings[:], rounding); mode >= 0 && (op < spec.OpUConvert || op == spec.OpFConvert) {
		w.decorate(id, spec.DecorationFPRoundingMode, uint32(mode))
	}
}

func (c *call) specConstant() val {
	id, t := uint32(c.literal(c.arg(0), "the id of a specialisation constant")), c.result
	bits, ok := c.f.ConstBits(c.args[len(c.args)-1])
	if !ok || !t.IsInt() && !t.IsFloat() || t.IsVector() {
		failf("the default of specialisation constant %d must be a constant number", id)
	}
	x := val{typ: t}
	if t.Type == ir.I1 {
		x.id = c.declareAnew(spec.OpSpecConstantFalse-spec.Op(bits&1), c.typeID(t))
	} else {
		x.id = c.declareAnew(spec.OpSpecConstant, append([]uint32{c.typeID(t)}, numberWords(t.Type, bits)...)...)
	}
	c.decorate(x.id, spec.DecorationSpecId, id)
	c.isSpec[x.id] = true
	return x
}

// abort ends the block. What follows goes in one that nothing reaches.
func (w *writer) abort(message val) val {
	w.need(spec.OpAbortKHR.Entry())
	w.out.add(spec.OpAbortKHR, w.typeID(message.typ), message.id)
	w.label = w.newID()
	w.out.add(spec.OpLabel, w.label)
	return val{}
}

// fromGeneric casts the first argument to the space of the result; if checked, it gives null for the wrong one.
func (c *call) fromGeneric(checked bool) val {
	if !c.arg(0).IsPtr() || !c.result.IsPtr() {
		failf("%s takes and gives a pointer", c.callee.Name)
	}
	p, space := c.castSpace(c.arg(0), ir.Generic), c.result.Space()
	for _, named := range [...]ir.Space{ir.Private, ir.Global, ir.Local} { // linking may have widened the result
		if strings.Contains(strings.ToLower(c.callee.Name), spaceName(ir.Ptr(named))) && space == ir.Generic {
			space = named
			break
		}
	}
	if !checked {
		return c.castSpace(p, space)
	}
	if p.pointee != ir.I8 { // Intel's GPU compiler has the instruction only for bytes
		p = c.op(spec.OpBitcast, pointerTo(ir.I8, ir.Generic), p.id)
	}
	return c.op(spec.OpGenericCastToPtrExplicit, pointerTo(p.pointee, space), p.id, c.storageClass(space))
}

// generic writes any instruction, given its operands as values. The grammar says which are literals.
func (c *call) generic(op spec.Op, t typ, args []val) val {
	e := op.Entry()
	kinds := e.Operands.Inputs()
	if len(args) < kinds.Required() && op != spec.OpUntypedAccessChainKHR {
		failf("%s has too few arguments for %v", c.callee.Name, op)
	}
	if isAtomic(op) {
		return c.genericAtomic(op, t, args)
	}
	op, t, args = c.adapt(op, t, args)
	e = op.Entry()
	c.need(e)
	kinds = e.Operands.Inputs()
	words := make([]uint32, len(args))
	for i, x := range args {
		kind, ok := kinds.Next()
		switch words[i] = x.id; {
		case !ok || kind == spec.String:
			failf("%s has too many arguments for %v", c.callee.Name, op)
		case kind != spec.ID:
			words[i] = uint32(c.literal(x, "operand "+strconv.Itoa(i+1)+" of "+op.String()))
			if kind.IsEnum() {
				c.needEnumerant(kind, words[i])
				kinds.Expand(kind, words[i])
			}
		}
	}
	switch typed, _ := e.Operands.Result(); {
	case !typed:
		c.out.add(op, words...)
		return val{}
	case strings.HasPrefix(e.Name(), "Constant"):
		return val{c.declare(op, append([]uint32{c.typeID(t)}, words...)...), t}
	}
	return c.op(op, t, words...)
}

func isAtomic(op spec.Op) bool { return strings.HasPrefix(op.Entry().Name(), "Atomic") }

func (c *call) genericAtomic(op spec.Op, t typ, args []val) val {
	how := 3
	switch op {
	case spec.OpAtomicFlagTestAndSet:
		c.genericAtomics = c.genericAtomics || args[0].Type == ir.Ptr(ir.Generic)
		return c.op(op, typ{Type: ir.I1}, c.repoint(args[0], ir.I32).id, args[1].id, args[2].id)
	case spec.OpAtomicFlagClear:
		t = typ{Type: ir.I32}
	case spec.OpAtomicStore:
		t = args[3].typ
	case spec.OpAtomicCompareExchange, spec.OpAtomicCompareExchangeWeak:
		op, how = spec.OpAtomicCompareExchange, 4 // the weak one is the same, and is gone since 1.4
	}
	return c.atomic(op, args[0], t, args[1:how], args[how:]...)
}

// adapt brings the operands and the result of an instruction to the types that it needs,
// where those of the IR say less: bools, pointees and handles.
func (c *call) adapt(op spec.Op, t typ, args []val) (spec.Op, typ, []val) {
	bools := typ{Type: t.WithElem(ir.I1)}
	for _, s := range spellings().byOp[op] {
		if s.takesBool && len(args) > len(s.lead) {
			args[len(s.lead)] = c.isSet(args[len(s.lead)])
		}
		if s.givesBool {
			t = bools
		}
	}
	switch op {
	case spec.OpAny, spec.OpAll:
		t, args[0] = bools, c.isSet(args[0])
	case spec.OpSelect:
		args[0] = c.splat(c.isSet(args[0]), t.Type)
	case spec.OpIsValidEvent, spec.OpIsValidReserveId:
		t = bools
	case spec.OpPtrCastToGeneric:
		t.pointee = args[0].pointee
	case spec.OpSampledImage:
		if args[0].Kind() == ir.KindHandle {
			h := *c.types.Info(args[0].Type)
			h.Name = sampledImageHandle
			t, args[1] = typ{Type: c.types.Intern(h)}, c.convert(args[1], c.handle("Sampler"))
		}
	case spec.OpLoad:
		t, args[0] = c.plain(t.Type), c.repoint(args[0], t.Type)
	case spec.OpStore:
		args[0], args[1] = c.repoint(args[0], args[1].Type), c.convert(args[1], c.plain(args[1].Type))
	case spec.OpGroupAsyncCopy:
		elem := ir.Void
		if args[1].pointee == args[2].pointee && args[1].pointee != ir.I8 {
			elem = args[1].pointee
		}
		elem = c.counted(elem)
		t, args[1], args[2] = c.handle("Event"), c.named(args[1], elem, 0), c.named(args[2], elem, 1)
		args[5] = c.argAs(len(c.args)-1, t)
		args[3], args[4] = c.resize(args[3], c.size, false), c.resize(args[4], c.size, false)
	case spec.OpGroupWaitEvents:
		args[2] = c.repoint(args[2], c.handle("Event").Type)
	case spec.OpCooperativeMatrixLoadKHR:
		args[0] = c.named(args[0], c.counted(c.component(t.Type)), 0)
	case spec.OpCooperativeMatrixStoreKHR:
		args[0] = c.named(args[0], c.counted(c.component(args[1].Type)), 0)
	case spec.OpSubgroupBlockPrefetchINTEL:
		args[0] = c.repoint(args[0], ir.I8)
	case spec.OpCooperativeMatrixLengthKHR:
		args[0].id = c.typeID(args[0].typ)
	case spec.OpAccessChain, spec.OpUntypedAccessChainKHR:
		op, args[0] = spec.OpAccessChain, c.matrixPointer(args[0])
		t = typ{args[0].Type, cmp.Or(c.component(args[0].pointee), t.pointee)}
	case spec.OpSubgroupBlockReadINTEL:
		args[0] = c.repoint(args[0], t.Elem())
	case spec.OpSubgroupBlockWriteINTEL:
		args[0] = c.repoint(args[0], args[1].Elem())
	case spec.OpDot:
		if t.Kind() == ir.KindBFloat {
			c.capability(spec.CapabilityBFloat16DotProductKHR)
		}
	case spec.OpSDot, spec.OpUDot, spec.OpSUDot, spec.OpSDotAccSat, spec.OpUDotAccSat, spec.OpSUDotAccSat:
		c.capability(dotInput(args[0].Type))
	}
	if op >= spec.OpIsNan && op <= spec.OpFUnordGreaterThanEqual && op != spec.OpSelect {
		t, args = bools, mapped(args, c.widen)
	}
	if op == spec.OpLessOrGreater {
		op = spec.OpFOrdNotEqual // the same, and not gone since 1.6
	}
	return op, t, args
}

// component returns the type of the elements of a matrix, or Void for any other type.
func (w *writer) component(t ir.Type) ir.Type {
	if t.Kind() == ir.KindHandle && len(w.types.Info(t).Fields) > 0 {
		return w.types.Info(t).Fields[0]
	}
	return ir.Void
}

// pointerParams returns the pointers to numbers among the parameters in the callee's mangled name.
func (c *call) pointerParams() []signature.Type {
	symbol, _, _ := strings.Cut(c.callee.Name, ".")
	_, params, _ := signature.Demangle(symbol)
	return slices.DeleteFunc(params, func(t signature.Type) bool { return !t.Pointer || !t.Scalar.IsInt() && !t.Scalar.IsFloat() })
}

// counted returns the elements in which a builtin counts from its pointer. Only its name
// tells: by the type of that parameter, or else by the first argument of its template.
func (c *call) counted(otherwise ir.Type) ir.Type {
	params := c.pointerParams()
	name, _ := plainName(c.callee.Name)
	if _, template, ok := strings.Cut(c.callee.Name, name+"I"); ok {
		for n := 1; n <= min(len(template), len("Dv16_DF16_")) && params == nil; n++ {
			_, params, _ = signature.Demangle("_Z1f" + template[:n])
		}
	}
	if len(params) > 0 && (params[0].Scalar.IsInt() || params[0].Scalar.IsFloat()) {
		if params[0].Lanes > 1 {
			return ir.Vector(elemType(params[0].Scalar), int(params[0].Lanes))
		}
		return elemType(params[0].Scalar)
	}
	if otherwise == ir.Void {
		failf("the name of %s does not say what its pointer points to", c.callee.Name)
	}
	return otherwise
}

// named returns p as a pointer to elem. If linking has made it generic, it goes back to
// the space that the callee's name gives to pointer i.
func (c *call) named(p val, elem ir.Type, i int) val {
	if params := c.pointerParams(); i < len(params) && p.IsPtr() && p.Space() == ir.Generic && (params[i].Space == ir.Global || params[i].Space == ir.Local) {
		p = c.castSpace(p, params[i].Space)
	}
	return c.repoint(p, elem)
}

// matrixPointer returns p as a pointer to the handle that starts what it points to, if one does.
func (c *call) matrixPointer(p val) val {
	t := p.pointee
	for t.IsAggregate() && c.types.Len(t) > 0 {
		t, _ = c.types.Member(t, 0)
	}
	if t.Kind() == ir.KindHandle {
		return c.repoint(p, t)
	}
	return p
}

func dotInput(t ir.Type) uint32 {
	switch {
	case !t.IsVector():
		return spec.CapabilityDotProductInput4x8BitPacked
	case t == ir.Vector(ir.I8, 4):
		return spec.CapabilityDotProductInput4x8Bit
	}
	return spec.CapabilityDotProductInputAll
}
