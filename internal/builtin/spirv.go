package builtin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// SYCL compilers and readers of SPIR-V call its instructions as __spirv_NAME, and those of
// OpenCL.std as __spirv_ocl_NAME. The name says whether integers are signed, and the
// mangled parameters nothing that can be relied on. Each becomes a builtin of OpenCL C.

const (
	spirvPrefix  = "__spirv_"
	openCLPrefix = "__spirv_ocl_"
)

// spirvMeaning returns the meaning of an instruction, given its name with any suffixes.
func spirvMeaning(f *ir.Func, full string) *meaning {
	name, suffixes, _ := strings.Cut(strings.TrimPrefix(full, spirvPrefix), "_")
	if name == "ocl" {
		return extendedMeaning(f, suffixes)
	}
	m, shape := &meaning{}, ""
	switch variable, isVariable := strings.CutPrefix(name, "BuiltIn"); {
	case isVariable:
		m.Stem, shape = variableName(variable)
	case strings.HasPrefix(name, "Atomic"):
		shape = m.spirvAtomic(f, strings.TrimSuffix(name[len("Atomic"):], "EXT"))
	case strings.Contains(name, "Convert") && !strings.HasSuffix(name, "INTEL"):
		shape = m.spirvConversion(f, name, suffixes)
	default:
		shape = m.spirvInstruction(f, name)
	}
	switch {
	case shape == "":
		return refuse("%s is not supported", full)
	case !hasShape(f, shape):
		return wrongType(f, full)
	}
	return m
}

// variableName returns the function that reads a built-in variable, and its shape (see intrinsic).
func variableName(variable string) (name, shape string) {
	switch variable {
	case "WorkDim":
		return "get_work_dim", "k"
	case "GlobalLinearId":
		return "get_global_linear_id", "k"
	case "LocalInvocationIndex":
		return "get_local_linear_id", "k"
	}
	if name = workItemName(variable); name != "" {
		shape = "kn"
	}
	return name, shape
}

// spirvInstruction sets m to the meaning of one of the remaining instructions, and returns its shape.
func (m *meaning) spirvInstruction(f *ir.Func, name string) (shape string) {
	if pred, ok := spirvPredicate(name); ok {
		m.emit = func(c *call) ir.Value { return c.relation(pred) }
		return "iFF"
	}
	switch name {
	case "IsNan", "IsInf", "IsFinite", "IsNormal":
		m.Stem, shape = strings.ToLower(name), "iF"
	case "SignBitSet":
		m.Stem, shape = "signbit", "iF"
	case "Any", "All":
		op := map[string]ir.Op{"Any": ir.OpOr, "All": ir.OpAnd}[name]
		m.emit, shape = func(c *call) ir.Value { return c.reduce(op, ir.None, c.isSet(c.args[0])) }, "kI"
	case "Dot":
		m.Stem, shape = "dot", "eFF"
	case "BitCount":
		m.emit, shape = func(c *call) ir.Value { return c.Unary(ir.OpCtpop, c.args[0]) }, "iI"
	case "BitReverse":
		m.Stem, shape = "bitreverse", "II"
	case "FMod":
		m.emit, shape = (*call).floorMod, "FFF"
	case "ConvertFToBF16INTEL":
		m.emit, shape = (*call).toBFloat, "iF"
	case "ConvertBF16ToFINTEL":
		m.emit, shape = (*call).fromBFloat, "Fi"
	case "ControlBarrier":
		m.emit, shape = (*call).controlBarrier, "-kkk"
	case "MemoryBarrier":
		m.Stem, shape = "atomic_work_item_fence", "-kk"
		m.emit = func(c *call) ir.Value {
			return c.as(c.fenceFlags(c.args[1]), c.openCLOrder(c.args[1]), c.openCLScope(c.args[0]))
		}
	case "GroupAsyncCopy":
		if _, params, _ := signature.Demangle(f.Name); len(params) > 1 {
			m.first = params[1]
		}
		m.emit, shape = (*call).groupAsyncCopy, "AkppkkA"
	case "GroupWaitEvents":
		m.Stem, shape = "wait_group_events", "-kkp"
	case "PtrCastToGeneric":
		m.emit, shape = func(c *call) ir.Value { return c.inSpace(c.args[0], c.result.Space()) }, "pp"
	case "GenericPtrMemSemantics":
		m.emit, shape = func(c *call) ir.Value { return c.Imm(ir.OpShl, c.fenceFor(c.args[0]), semanticsShift) }, "kp"
	case "SpecConstant": // nothing has specialised it
		m.emit, shape = func(c *call) ir.Value { return c.args[1] }, "AkA"
	case "IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended":
		m.emit, shape = func(c *call) ir.Value { return c.extended(name) }, "?II"
		if f.Result() == ir.Void {
			shape = "-pII"
		}
	}
	return shape
}

// as lowers the call as the builtin c.Stem with other arguments.
func (c *call) as(args ...ir.Value) ir.Value {
	c.args, c.emit = args, nil
	return c.lower()
}

func spirvPredicate(name string) (ir.Pred, bool) {
	i := slices.Index([]string{
		ir.FOEQ: "FOrdEqual", "FOrdGreaterThan", "FOrdGreaterThanEqual", "FOrdLessThan", "FOrdLessThanEqual", "FOrdNotEqual", "Ordered",
		"Unordered", "FUnordEqual", "FUnordGreaterThan", "FUnordGreaterThanEqual", "FUnordLessThan", "FUnordLessThanEqual", "FUnordNotEqual",
	}, strings.Replace(name, "LessOrGreater", "FOrdNotEqual", 1))
	return ir.Pred(i), i > 0
}

func (m *meaning) spirvConversion(f *ir.Func, name, suffixes string) (shape string) {
	var fromSigned, toSigned bool
	switch name, m.Saturate = strings.CutPrefix(name, "Sat"); name {
	case "ConvertFToS", "ConvertFToU":
		shape, toSigned = "iF", name == "ConvertFToS"
	case "ConvertSToF", "ConvertUToF":
		shape, fromSigned = "Fi", name == "ConvertSToF"
	case "SConvert", "UConvert":
		shape, fromSigned, toSigned = "iI", name[0] == 'S', name[0] == 'S'
	case "ConvertSToU", "ConvertUToS":
		shape, fromSigned, toSigned = "iI", name == "ConvertSToU", name == "ConvertUToS"
	case "FConvert":
		shape = "fF"
	}
	for word := range strings.SplitSeq(suffixes, "_") {
		if m.Saturate = m.Saturate || word == "sat"; slices.Contains(roundings[:], word) {
			m.Rounding = word
		}
	}
	m.Stem, m.signed, m.To = "convert", fromSigned, scalarOf(f.Result(), toSigned)
	if m.To == signature.Void || len(f.Params) == 0 || scalarOf(f.Type(f.Params[0].Value), false) == signature.Void {
		return ""
	}
	return shape
}

// roundings is indexed by SPIR-V's numbers.
var roundings = [...]string{"rte", "rtz", "rtp", "rtn"}

// extendedMeaning returns the meaning of an instruction of OpenCL.std.
func extendedMeaning(f *ir.Func, full string) *meaning {
	name, _, _ := strings.Cut(full, "_R")
	name, unsigned := strings.CutPrefix(strings.TrimRight(name, "_"), "u_")
	name, signed := strings.CutPrefix(name, "s_")
	if name == "fclamp" || strings.HasSuffix(name, "_common") {
		name = strings.TrimSuffix(name[1:], "_common")
	}
	params := slices.Clone(f.Module.Types.Info(f.Sig).Fields)
	name, rounds := strings.CutSuffix(name, "_r")
	if (strings.HasPrefix(name, "vload") || strings.HasPrefix(name, "vstore")) && len(params) > 1 {
		name, params = vectorAccess(name, f.Result(), params, rounds)
	}
	if name == "prefetch" {
		return &meaning{Name: signature.Name{Stem: name}}
	}
	sig, ok := overloadOfType(name, f.Result(), params)
	switch {
	case signature.Overloads(name) == nil:
		return refuse("%s is not supported", openCLPrefix+full)
	case !ok:
		return wrongType(f, openCLPrefix+full)
	}
	m := &meaning{Name: signature.ParseName(name), signed: !unsigned}
	if _, mangled, _ := signature.Demangle(f.Name); !signed && !unsigned && len(mangled) > 0 && mangled[0].Scalar.IsInt() {
		m.signed = mangled[0].Scalar.IsSigned()
	}
	if len(params) > 0 {
		m.first = sig.Params[0]
	}
	m.emit = func(c *call) ir.Value {
		if rounds {
			c.Rounding = roundings[c.constant(len(c.args)-1)&3]
		}
		return c.as(c.args[:len(params)]...)
	}
	return m
}

// vectorAccess returns OpenCL C's name for a vload or a vstore, and its parameters without the literal that ends some.
func vectorAccess(name string, result ir.Type, params []ir.Type, rounds bool) (string, []ir.Type) {
	stem, counted := strings.CutSuffix(name, "n")
	data, offset := result, 0
	if result == ir.Void {
		data, offset = params[0], 1
	}
	if rounds || counted && result != ir.Void {
		params = params[:len(params)-1]
	}
	if offset < len(params) && params[offset] == ir.I32 {
		params[offset] = ir.I64
	}
	switch {
	case !counted:
		return name, params
	case data.IsVector():
		return stem + strconv.Itoa(data.Lanes()), params
	}
	return strings.Replace(stem, "a_half", "_half", 1), params
}

// floorMod gives the remainder that has the sign of the divisor.
func (c *call) floorMod() ir.Value {
	y, rest := c.args[1], c.library("fmod")
	differs := c.isNegative(c.Binary(ir.OpXor, c.bits(rest), c.bits(y)))
	wraps := c.Binary(ir.OpAnd, differs, c.Cmp(ir.FONE, rest, c.F.Zero(c.result)))
	return c.Select(wraps, c.Binary(ir.OpFAdd, rest, y), rest)
}

// toBFloat rounds a float to its top 16 bits, to nearest even.
func (c *call) toBFloat() ir.Value {
	single := c.F.Type(c.args[0]).WithElem(ir.F32)
	x := c.narrow(c.widen(c.args[0], single), single, "")
	bits := c.bits(x)
	top := c.Imm(ir.OpLShr, bits, 16)
	rounded := c.Imm(ir.OpLShr, c.Binary(ir.OpAdd, c.Imm(ir.OpAdd, bits, 0x7fff), c.Imm(ir.OpAnd, top, 1)), 16)
	return c.Select(c.Cmp(ir.FUNO, x, x), c.Imm(ir.OpOr, top, 0x40), rounded)
}

func (c *call) fromBFloat() ir.Value {
	return c.cast(c.Imm(ir.OpShl, c.Resize(c.args[0], c.result.WithElem(ir.I32), false), 16), c.result.WithElem(ir.F32))
}

// extended gives the low half of a sum, difference or product and what lies beyond it, in a struct or through a pointer to one.
func (c *call) extended(name string) ir.Value {
	to := c.args[0]
	c.args = c.args[len(c.args)-2:]
	t := c.F.Type(c.args[0])
	var low, high ir.Value
	if op, ok := map[string]ir.Op{"UMulExtended": ir.OpUMulHi, "SMulExtended": ir.OpSMulHi}[name]; ok {
		low, high = c.Op(ir.OpMul, t, c.args...), c.Op(op, t, c.args...)
	} else {
		low, high = c.checked(ir.OpNamed(strings.ToLower(name[1:4])))
		high = c.Resize(high, t, false)
	}
	types := &c.module.Types
	if c.result == ir.Void {
		c.Store(to, low, 0)
		return c.Store(c.Offset(to, types.Size(t)), high, 0)
	}
	if c.result.Kind() != ir.KindStruct || !slices.Equal(types.Info(c.result).Fields, []ir.Type{t, t}) {
		c.failf("__spirv_%s must give a struct of two of its operands' type", name)
		return ir.None
	}
	return c.pair(low, high)
}

func (c *call) groupAsyncCopy() ir.Value {
	c.takeConstant("GroupAsyncCopy", spirvWorkgroup+1)
	if c.err != nil || !c.first.Scalar.IsInt() && !c.first.Scalar.IsFloat() {
		c.failf("__spirv_GroupAsyncCopy needs pointers to numbers")
		return ir.None
	}
	to, from := ir.Global, ir.Local
	if c.first.Space == ir.Local || c.F.Type(c.args[0]).Space() == ir.Local {
		to, from = from, to
	}
	c.args[0], c.args[1] = c.inSpace(c.args[0], to), c.inSpace(c.args[1], from)
	return c.groupCopy()
}
