package spirv

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file writes the builtins of OpenCL C. One whose instruction needs what the
// options do not allow stays an import, which a driver that has the builtin resolves.

// unmangledLowering knows the functions that clang calls by their plain names.
func (w *writer) unmangledLowering(name string) lowering {
	switch name {
	case "printf":
		return func(c *call) val { return c.extendedCall(spec.OpenCL.Named("printf"), c.rest(0)) }
	case "to_global", "to_local", "to_private", "__to_global", "__to_local", "__to_private":
		return func(c *call) val { return c.fromGeneric(true) }
	case "__translate_sampler_initializer":
		return func(c *call) val { return c.sampler(c.arg(0)) }
	}
	if lower := w.pipeLowering(name); lower != nil {
		return lower
	}
	return enqueueLowering(name)
}

func (w *writer) openCLLowering(f *ir.Func, name string, params []signature.Type) lowering {
	var first ir.Type
	if len(f.Params) > 0 {
		first = f.Type(f.Params[0].Value)
	}
	signed := len(params) == 0 || params[0].Scalar.IsSigned()
	for i := range workItemFuncs {
		if q := &workItemFuncs[i]; q.name == name && len(f.Params) == int(bit(q.lanes == 3)) && w.can(spec.BuiltIn.Values().Find(q.builtIn)) {
			return func(c *call) val {
				if q.lanes != 3 {
					return c.loadBuiltIn(q.builtIn, c.result.Type)
				}
				return c.query(q, c.arg(0), c.result.Type)
			}
		}
	}
	for _, s := range spellings().byName[name] {
		if s.accepts(first, signed) && w.can(s.op.Entry()) && len(s.lead)+len(f.Params) >= s.op.Entry().Operands.Inputs().Required() {
			return s.lower
		}
	}
	for _, family := range [...]func(string, *ir.Func, []signature.Type) lowering{
		w.syncLowering, w.atomicLowering, w.imageLowering, w.intelLowering, w.dotLowering, dataLowering,
	} {
		if lower := family(name, f, params); lower != nil {
			return lower
		}
	}
	return extendedLowering(name, f, first, signed)
}

func (s *spelling) lower(c *call) val {
	args := c.rest(0)
	switch {
	case s.op == spec.OpDot && !args[0].IsVector():
		return c.arithmetic(ir.OpFMul, 0, args[:2])
	case s.op == spec.OpGroupBroadcast && len(args) > 2:
		args = []val{args[0], c.op(spec.OpCompositeConstruct, typ{Type: ir.Vector(args[1].Type, len(args)-1)}, mapped(args[1:], val.ID)...)}
	case s.op == spec.OpEnqueueMarker:
		args[2], args[3] = c.eventList(2), c.eventList(3)
	case s.op == spec.OpGroupNonUniformBroadcast && c.MaxVersion > spec.V14:
		if _, isKnown := c.literals[args[1].id]; !isKnown {
			c.version = max(c.version, spec.V14+1)
		}
	}
	x := c.generic(s.op, c.result, append(mapped(s.lead, c.uint), args...))
	if x.IsBool() {
		return c.resize(x, c.result.Type, x.IsVector())
	}
	return x
}

// extendedLowering finds the instruction of OpenCL.std for a builtin, by the type of its first argument.
func extendedLowering(name string, f *ir.Func, first ir.Type, signed bool) lowering {
	candidates := []string{name, "u_" + name}
	switch {
	case first.IsFloat():
		candidates = []string{name, "f" + name + "_common", "f" + name}
	case signed:
		candidates[1] = "s_" + name
	}
	for _, candidate := range candidates {
		if e := spec.OpenCL.Named(candidate); e != nil && len(e.Operands) == len(f.Params) && signature.Overloads(name) != nil {
			return func(c *call) val { return c.extendedCall(e, c.rest(0)) }
		}
	}
	return nil
}

// extendedCall writes an instruction of OpenCL.std, with pointees as it needs them, and scalars spread to vectors.
func (c *call) extendedCall(e *spec.Entry, args []val) val {
	name, t := e.Name(), c.result
	if len(args) < e.Operands.Required() || len(args) > len(e.Operands) && name != "printf" {
		failf("%s has the wrong number of arguments for %s", c.callee.Name, name)
	}
	for i, x := range args {
		switch {
		case name == "printf":
			args[i] = c.printed(x, i == 0)
		case spec.Kind(e.Operands[i]) != spec.ID:
			args[i].id = uint32(c.literal(x, "the last operand of "+name))
		case x.IsPtr() && name == "prefetch":
			args[i] = c.named(x, c.counted(ir.I8), 0)
		case x.IsPtr():
			args[i] = c.repoint(x, extendedPointee(name, t.Type, args[0].Type))
		case name[0] == 'v' || name == "prefetch":
			if i == len(args)-1 || args[i+1].IsPtr() {
				args[i] = c.resize(x, c.size, false)
			}
		default:
			args[i] = c.splat(x, t.Type)
		}
	}
	switch shorts := (typ{Type: t.WithElem(ir.I16)}); {
	case name == "vloadn" && t.Kind() == ir.KindBFloat:
		return c.op(spec.OpBitcast, t, c.extended(name, shorts, args[0], c.repoint(args[1], ir.I16), args[2]).id)
	case name == "vstoren" && args[0].Kind() == ir.KindBFloat:
		data := c.op(spec.OpBitcast, typ{Type: args[0].WithElem(ir.I16)}, args[0].id)
		return c.extended(name, t, data, args[1], c.repoint(args[2], ir.I16))
	case name == "nan" && t.Kind() == ir.KindBFloat:
		return c.op(spec.OpBitcast, t, c.op(spec.OpBitwiseOr, args[0].typ, args[0].id, c.number(args[0].Type, 0x7fc0).id).id)
	case t.Kind() == ir.KindBFloat && args[len(args)-1].pointee.Kind() == ir.KindBFloat:
		wide := c.temporary(t.WithElem(ir.F32))
		x := c.extended(name, t, args[0], wide)
		c.store(args[1], c.resizeFloat(c.load(wide, typ{Type: wide.pointee}), t.Type))
		return x
	}
	return c.extended(name, t, args...)
}

// extendedPointee returns what the pointer that an instruction takes points to.
func extendedPointee(name string, result, first ir.Type) ir.Type {
	switch {
	case strings.Contains(name, "_half"):
		return ir.F16
	case name == "vloadn":
		return result.Elem()
	case name == "vstoren":
		return first.Elem()
	case name == "frexp" || name == "lgamma_r" || name == "remquo":
		return result.WithElem(ir.I32)
	}
	return result
}

// printed returns an argument of printf. A string outside constant memory needs an extension.
func (c *call) printed(x val, isFormat bool) val {
	if !x.IsPtr() {
		return x
	}
	const relaxed = "SPV_EXT_relaxed_printf_string_address_space"
	if isFormat && x.Space() != ir.Constant {
		if p := c.value(c.stripCasts(c.args[0])); p.IsPtr() && p.Space() == ir.Constant {
			x = p
		} else if c.extension(relaxed); !c.Extensions.allows(relaxed) {
			failf("a format outside constant memory needs the extension %s, which is not allowed", relaxed)
		}
	}
	return c.repoint(x, ir.I8)
}

func (w *writer) stripCasts(v ir.Value) ir.Value {
	for w.f.Op(v) == ir.OpAddrSpaceCast || w.f.Op(v) == ir.OpBitcast {
		v = w.f.Arg(v, 0)
	}
	return v
}

// dataLowering knows conversions, vector loads and stores, and tests of signs.
func dataLowering(name string, f *ir.Func, params []signature.Type) lowering {
	n := signature.ParseName(name)
	switch n.Stem {
	case "any", "all":
		if len(params) == 1 && params[0].Scalar.IsInt() {
			return func(c *call) val { return c.testSigns(map[string]spec.Op{"any": spec.OpAny, "all": spec.OpAll}[name]) }
		}
	case "convert":
		if len(params) == 1 && f.Result().Lanes() == int(n.Lanes) {
			return func(c *call) val { return c.conversion(n, params[0].Scalar.IsSigned()) }
		}
	case "vload", "vload_half", "vloada_half", "vstore", "vstore_half", "vstorea_half":
		return func(c *call) val {
			name, args := n.Stem, c.rest(0)
			if n.Lanes == 1 {
				name = strings.Replace(name, "a_half", "_half", 1)
			} else if name += "n"; name[1] == 'l' {
				args = append(args, c.uint(uint32(n.Lanes)))
			}
			if n.Rounding != "" {
				name, args = name+"_r", append(args, c.uint(uint32(slices.Index(roundings[:], n.Rounding))))
			}
			e := spec.OpenCL.Named(name)
			if e == nil {
				failf("%s is not a builtin", c.callee.Name)
			}
			return c.extendedCall(e, args)
		}
	case "get_fence":
		return func(c *call) val {
			semantics := c.op(spec.OpGenericPtrMemSemantics, typ{Type: ir.I32}, c.castSpace(c.arg(0), ir.Generic).id)
			return c.op(spec.OpShiftRightLogical, semantics.typ, semantics.id, c.uint(fenceShift).id)
		}
	case "ndrange_1D", "ndrange_2D", "ndrange_3D":
		return func(c *call) val { return c.ndRange(int64(name[len(name)-2] - '0')) }
	}
	return nil
}

func (c *call) testSigns(op spec.Op) val {
	negative := c.compare(ir.SLT, c.arg(0), c.null(c.arg(0).typ))
	if !negative.IsVector() {
		return negative
	}
	return c.op(op, typ{Type: ir.I1}, negative.id)
}

func (c *call) conversion(n signature.Name, fromSigned bool) val {
	x, t, toSigned := c.arg(0), c.result, n.To.IsSigned()
	var op spec.Op
	switch {
	case x.IsFloat() && t.IsFloat():
		op = spec.OpFConvert
	case x.IsFloat():
		op = spec.OpConvertFToU + spec.Op(bit(toSigned))
	case t.IsFloat():
		op = spec.OpConvertUToF - spec.Op(bit(fromSigned))
	case !n.Saturate || x.IsBool():
		return c.resize(x, t.Type, fromSigned)
	case fromSigned != toSigned:
		op = spec.OpSatConvertSToU + spec.Op(bit(toSigned))
	default:
		op = spec.OpUConvert + spec.Op(bit(toSigned))
	}
	if x.typ == t && op < spec.OpSatConvertSToU {
		return x
	}
	result := c.op(op, t, x.id)
	c.modify(result.id, op, n.Saturate, n.Rounding)
	return result
}

func (w *writer) ifAllowed(capability uint32, lower lowering) lowering {
	if !w.canUse(capability) {
		return nil
	}
	return lower
}

// dotLowering knows cl_khr_integer_dot_product.
func (w *writer) dotLowering(name string, _ *ir.Func, params []signature.Type) lowering {
	rest, ok := strings.CutPrefix(name, "dot")
	rest, accumulates := strings.CutPrefix(rest, "_acc_sat")
	signs, isPacked := strings.CutPrefix(rest, "_4x8packed_")
	if !ok || len(params) != 2+int(bit(accumulates)) || !params[0].Scalar.IsInt() || rest != "" && (!isPacked || len(signs) < 2) {
		return nil
	}
	signedA, signedB := params[0].Scalar.IsSigned(), params[1].Scalar.IsSigned()
	if isPacked {
		signedA, signedB = signs[0] == 's', signs[1] == 's'
	}
	op := spec.OpSUDot
	if signedA == signedB {
		op = spec.OpUDot - spec.Op(bit(signedA))
	}
	if accumulates {
		op += spec.OpSDotAccSat - spec.OpSDot
	}
	return w.ifAllowed(spec.CapabilityDotProduct, func(c *call) val {
		args := c.rest(0)
		if signedB && !signedA {
			args[0], args[1] = args[1], args[0]
		}
		if isPacked {
			args = append(args, c.uint(0))
		}
		return c.generic(op, c.result, args)
	})
}

// intelLowering knows the builtins of Intel's extensions whose names vary with their types.
func (w *writer) intelLowering(name string, f *ir.Func, params []signature.Type) lowering {
	onImage := len(params) > 0 && strings.HasPrefix(params[0].Name, "ocl_image")
	var op spec.Op
	rest, _ := strings.CutPrefix(name, "intel_")
	switch has := func(prefix string) bool { return rest != name && strings.HasPrefix(rest, prefix) }; {
	case has("sub_group_block_read") && onImage:
		op = spec.OpSubgroupImageBlockReadINTEL
	case has("sub_group_block_read"):
		op = spec.OpSubgroupBlockReadINTEL
	case has("sub_group_block_write") && onImage:
		op = spec.OpSubgroupImageBlockWriteINTEL
	case has("sub_group_block_write"):
		op = spec.OpSubgroupBlockWriteINTEL
	case has("sub_group_media_block_read"):
		return w.ifAllowed(spec.CapabilitySubgroupImageMediaBlockIOINTEL, func(c *call) val {
			return c.generic(spec.OpSubgroupImageMediaBlockReadINTEL, c.result, []val{c.arg(3), c.arg(0), c.arg(1), c.arg(2)})
		})
	case has("sub_group_media_block_write"):
		return w.ifAllowed(spec.CapabilitySubgroupImageMediaBlockIOINTEL, func(c *call) val {
			return c.generic(spec.OpSubgroupImageMediaBlockWriteINTEL, c.result, []val{c.arg(4), c.arg(0), c.arg(1), c.arg(2), c.arg(3)})
		})
	case has("convert_bfloat16"):
		op = spec.OpConvertFToBF16INTEL
	case has("convert_as_bfloat16"):
		op = spec.OpConvertBF16ToFINTEL
	}
	if op != 0 && w.can(op.Entry()) {
		return func(c *call) val { return c.generic(op, c.result, c.rest(0)) }
	}
	for _, p := range matrixProducts {
		if rest != name && name == p.name() {
			operands := p.operands | p.resultBits*bit(f.Result().Elem() == ir.I16)
			return w.ifAllowed(spec.CapabilitySubgroupMatrixMultiplyAccumulateINTEL, func(c *call) val {
				return c.generic(spec.OpSubgroupMatrixMultiplyAccumulateINTEL, c.result, []val{c.uint(p.depth), c.arg(0), c.arg(1), c.arg(2), c.uint(operands)})
			})
		}
	}
	return nil
}
