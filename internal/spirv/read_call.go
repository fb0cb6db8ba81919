package spirv

import (
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file reads any instruction as a call.

// An argument is a value, with its type as a mangled name has it.
type argument struct {
	value ir.Value
	typ   signature.Type
}

func (r *reader) mangledType(t ir.Type, unsigned bool) signature.Type {
	m := signature.Type{Scalar: signature.Void, Lanes: 1}
	switch {
	case t.IsPtr():
		m.Pointer, m.Space = true, t.Space()
	case t.Kind() == ir.KindBFloat:
		m.Scalar, m.Name, m.Lanes = signature.Other, signature.BFloat, uint8(t.Lanes())
	case t.IsInt() || t.IsFloat():
		if m.Scalar, m.Lanes = scalarOf(t, !unsigned), uint8(t.Lanes()); m.Scalar == signature.Other {
			m.Name = overload(t.Elem())
		}
	case t.Kind() == ir.KindHandle:
		h := r.types.Info(t)
		if _, m.Name = openCLName(h); m.Name == "" || r.Env == Friendly {
			m.Name, m.Pointer, m.Space = friendlyName(h), true, ir.Global
		}
		m.Scalar = signature.Other
	case t.Kind() == ir.KindStruct:
		m.Scalar, m.Name = signature.Other, "structtype"
	}
	return m
}

func (r *reader) plain(v ir.Value, unsigned bool) argument {
	return argument{v, r.mangledType(r.F.Type(v), unsigned)}
}

func (r *reader) uint(n uint32) argument { return r.plain(r.F.Const(ir.I32, uint64(n)), true) }

// arguments returns the values of ids. A letter of signs says of each whether it is
// signed, unsigned, or a pointer to const signed or unsigned numbers (S, U); the last goes for the rest.
func (r *reader) arguments(ids []uint32, signs string) []argument {
	args := make([]argument, len(ids))
	for i, id := range ids {
		sign := signs[min(i, len(signs)-1)]
		unsigned := sign == 'u' || sign == 'U'
		args[i] = r.plain(r.value(id), unsigned)
		if t := r.F.Type(args[i].value); t.IsPtr() && r.instOf(r.typeID(id)).op == spec.OpTypePointer {
			if m := r.mangledType(r.pointee(r.typeID(id)), unsigned); !m.Pointer {
				args[i].typ = m
			}
			args[i].typ.Pointer, args[i].typ.Space, args[i].typ.Const = true, t.Space(), sign < 'a'
		}
	}
	return args
}

// declare returns the declaration of a builtin. Overloads whose names mangle alike are numbered, as LLVM would.
func (r *reader) declare(symbol string, sig ir.Type, convention ir.CallConv) *ir.Func {
	for name, n := symbol, 1; ; name, n = symbol+"."+strconv.Itoa(n), n+1 {
		r.spend(1)
		f, taken := r.byName[name]
		if !taken {
			f = r.m.NewFunc(name, sig)
			if f.CallConv, r.byName[name] = convention, f; convention == ir.SPIRFunc {
				f.Attrs = ir.Attrs{{Key: "convergent"}, {Key: "nounwind"}}
			}
		}
		if f != nil && f.Sig == sig && !f.Linkage.IsLocal() && f != r.F {
			return f
		}
	}
}

func (r *reader) callSymbol(symbol string, convention ir.CallConv, t ir.Type, args []ir.Value) ir.Value {
	if r.depth > 0 {
		failf("a constant cannot call %s", symbol)
	}
	return r.Call(r.declare(symbol, r.types.Func(t, mapped(args, r.F.Type)...), convention), args...)
}

func (r *reader) intrinsic(name string, t ir.Type, args ...ir.Value) ir.Value {
	return r.callSymbol(name, ir.CCall, t, args)
}

func (r *reader) callNamed(name string, t ir.Type, args ...argument) ir.Value {
	symbol := signature.Mangle(name, mapped(args, func(a argument) signature.Type { return a.typ }))
	return r.callSymbol(symbol, ir.SPIRFunc, t, mapped(args, func(a argument) ir.Value { return a.value }))
}

// call reads an instruction as a builtin of OpenCL C, or else as a __spirv_ function.
func (r *reader) call(in inst, t ir.Type) ir.Value {
	e := in.op.Entry()
	if isType(in.op) || in.op <= spec.OpFunctionEnd && in.op != spec.OpConstantSampler {
		failf("it cannot stand in a function")
	}
	if name := r.float8Name(in); name != "" {
		return r.callNamed(name, t, r.arguments(in.args, "s")...)
	}
	if r.Env != Friendly {
		if v := r.openCL(in, t); v != ir.None {
			return v
		}
	}
	name, unsigned := e.Name(), isUnsigned(e.Name())
	switch {
	case isConversion(in.op) && t.Kind() != ir.KindHandle:
		name += "_R" + sourceName(t, !givesUnsigned(in.op)) + r.modifiers(in)
	case in.op == spec.OpGenericCastToPtrExplicit:
		name += "_To" + camelCase(spaceName(t))
	case in.op >= spec.OpSDot && in.op <= spec.OpSUDotAccSat:
		name += "KHR_R" + sourceName(t, !unsigned)
	case t != ir.Void && (strings.HasPrefix(name, "Image") || strings.Contains(name, "BlockRead")) && t.Kind() != ir.KindHandle:
		name += "_R" + sourceName(t, true)
	}
	return r.callNamed(callPrefix+name, t, r.operands(e.Operands.Inputs(), in.args, unsigned)...)
}

// operands returns the operands of an instruction as arguments; a literal becomes an i32.
func (r *reader) operands(kinds spec.Operands, words []uint32, unsigned bool) []argument {
	signs := "s"
	if unsigned {
		signs = "u"
	}
	var args []argument
	for i, word := range words {
		switch kind, ok := kinds.Next(); {
		case !ok:
			failf("it has too many operands")
		case kind == spec.String || !kinds.Expand(kind, word) && kind != spec.MatrixMultiplyAccumulateOperands:
			failf("operand %d is not supported", i+1)
		case kind != spec.ID:
			args = append(args, r.plain(r.F.Const(ir.I32, uint64(word)), false))
		case r.instOf(word).op == spec.OpAliasScopeListDeclINTEL:
			failf("alias scopes are not supported here")
		case isType(r.instOf(word).op): // a value stands for its type
			args = append(args, r.plain(r.F.Undef(r.storable(r.typ(word))), false))
		default:
			args = append(args, r.arguments(words[i:i+1], signs)...)
		}
	}
	return args
}

// isUnsigned reports whether an instruction's name says that it takes unsigned integers.
func isUnsigned(name string) bool {
	return strings.HasSuffix(name, "UMin") || strings.HasSuffix(name, "UMax") || strings.Contains(name, "ConvertUTo") ||
		name[0] == 'U' && name[1] < 'a'
}

func isConversion(op spec.Op) bool {
	return op >= spec.OpConvertFToU && op <= spec.OpFConvert || op == spec.OpSatConvertSToU || op == spec.OpSatConvertUToS
}

func givesUnsigned(op spec.Op) bool {
	return op == spec.OpConvertFToU || op == spec.OpUConvert || op == spec.OpSatConvertSToU
}

// isModified reports whether a conversion differs from the IR's.
func (r *reader) isModified(in inst) bool {
	return r.def(in.id).decorations != 0 && r.modifiers(in) != ""
}

// modifiers spells the saturation and the rounding of a conversion.
func (r *reader) modifiers(in inst) (suffix string) {
	if r.has(in.id, spec.DecorationSaturatedConversion) || in.op > spec.OpFConvert {
		suffix = "_sat"
	}
	if mode := r.decoration(in.id, spec.DecorationFPRoundingMode); mode != nil {
		suffix += "_" + rounding(mode[0])
	}
	return suffix
}

func rounding(mode uint32) string {
	if int(mode) >= len(roundings) {
		failf("there is no rounding mode %d", mode)
	}
	return roundings[mode]
}

func spaceName(t ir.Type) string {
	switch t {
	case ir.Ptr(ir.Global):
		return "global"
	case ir.Ptr(ir.Local):
		return "local"
	}
	return "private"
}

// float8Name returns the function that converts to or from floats of 8 bits, which
// the IR holds as integers; or nothing if in is no such conversion.
func (r *reader) float8Name(in inst) string {
	if !isConversion(in.op) {
		return ""
	}
	from, to := r.formatOf(r.typeID(in.args[0])), r.formatOf(in.typ)
	switch {
	case from.encoding <= spec.FPEncodingBFloat16KHR && to.encoding <= spec.FPEncodingBFloat16KHR:
		return ""
	case from.name == "" || to.name == "":
		failf("floats of 8 bits convert only to and from those of 16")
	case r.has(in.id, spec.DecorationSaturatedToLargestFloat8NormalConversionEXT):
		return float8Prefix + "ClampConvert" + from.name + "To" + to.name + "INTEL"
	}
	return float8Prefix + "Convert" + from.name + "To" + to.name + "EXT"
}

const float8Prefix = "__builtin_spirv_"

// A format is a small floating-point type, named as in those functions.
type format struct {
	name           string
	bits, encoding uint32
}

var formats = [...]format{
	{"FP16", 16, 0}, {"BF16", 16, spec.FPEncodingBFloat16KHR},
	{"E4M3", 8, spec.FPEncodingFloat8E4M3EXT}, {"E5M2", 8, spec.FPEncodingFloat8E5M2EXT},
}

func (r *reader) formatOf(typ uint32) format {
	in := r.instOf(typ)
	if in.op == spec.OpTypeVector || in.op == spec.OpTypeCooperativeMatrixKHR {
		in = r.instOf(in.args[0])
	}
	for i, f := range formats {
		if in.op == spec.OpTypeFloat && in.args[0] == f.bits && (i == 0) == (len(in.args) == 1) && (i == 0 || in.args[1] == f.encoding) {
			return f
		}
	}
	return format{}
}

// builtIn returns the value of a built-in variable, as type t.
func (r *reader) builtIn(id uint32, t ir.Type) ir.Value {
	number := r.decoration(id, spec.DecorationBuiltIn)[0]
	if own, _ := r.variableOf(r.instOf(id)); own != t { // through an untyped pointer
		return r.Load(t, r.value(id), 0)
	}
	if w := workItemFuncOf(number); w == nil || w.lanes != 3 {
		return r.readBuiltIn(number, t)
	}
	lanes := make([]ir.Value, r.length(t))
	for i := range lanes {
		elem, _ := r.types.Member(t, int64(i))
		lanes[i] = r.readBuiltIn(number, elem, uint32(i))
	}
	return r.construct(t, lanes)
}

func (r *reader) readBuiltIn(number uint32, t ir.Type, dim ...uint32) ir.Value {
	w, e := workItemFuncOf(number), spec.BuiltIn.Values().Find(number)
	switch {
	case e == nil:
		failf("built-in variable %d is not supported", number)
	case w == nil || r.Env == Friendly:
		return r.callNamed(builtInPrefix+e.Name(), t, mapped(dim, func(d uint32) argument { return r.plain(r.uint(d).value, false) })...)
	}
	own := w.variableType(r.size)
	if w.lanes == 3 {
		own = own.Elem()
	}
	return r.resize(r.callNamed(w.name, own, mapped(dim, r.uint)...), t, false)
}

// builtInLane reads only the lane that an OpCompositeExtract takes from a built-in vector. For any other it returns None.
func (r *reader) builtInLane(operands []uint32, t ir.Type) ir.Value {
	load := r.instOf(operands[0])
	if load.op != spec.OpLoad || len(operands) != 2 || operands[1] > 2 || r.depth > 0 || !r.isBuiltIn(load.args[0]) {
		return ir.None
	}
	number := r.decoration(load.args[0], spec.DecorationBuiltIn)[0]
	if w := workItemFuncOf(number); w == nil || w.lanes != 3 {
		return ir.None
	}
	return r.readBuiltIn(number, t, operands[1])
}

// builtInCopy returns a private copy of a built-in variable, which stands for it
// wherever its address is used for more than a load.
func (r *reader) builtInCopy(in inst) ir.Value {
	t, _ := r.variableOf(in)
	p := r.Alloca(t, 0)
	r.Store(p, r.builtIn(in.id, t), 0)
	return r.castPointer(p, r.typ(in.typ))
}
