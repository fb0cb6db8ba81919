package spirv

import (
	"cmp"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/pointee"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// extendedOps names the instruction of OpenCL.std that an operation is.
var extendedOps = [ir.NumOps]string{
	ir.OpSMin: "s_min", ir.OpSMax: "s_max", ir.OpUMin: "u_min", ir.OpUMax: "u_max", ir.OpSMulHi: "s_mul_hi", ir.OpUMulHi: "u_mul_hi",
	ir.OpRotl: "rotate", ir.OpAbs: "s_abs", ir.OpCtpop: "popcount", ir.OpCtlz: "clz", ir.OpCttz: "ctz",
	ir.OpFMA: "fma", ir.OpFMin: "fmin", ir.OpFMax: "fmax", ir.OpFAbs: "fabs", ir.OpSqrt: "sqrt",
	ir.OpFloor: "floor", ir.OpCeil: "ceil", ir.OpFTrunc: "trunc", ir.OpRint: "rint",
	ir.OpRcpEst: "native_recip", ir.OpRsqrtEst: "native_rsqrt", ir.OpExp2Est: "native_exp2", ir.OpLog2Est: "native_log2",
	ir.OpSinEst: "native_sin", ir.OpCosEst: "native_cos",
}

// instruction writes v, which is no phi and no terminator, and returns its result.
func (w *writer) instruction(v ir.Value, in *ir.Inst) val {
	f, args := w.f, w.f.Args(v)
	if in.Op.IsIntArith() || in.Op.IsFloatArith() {
		var room [3]val
		for i, a := range args {
			room[i] = w.value(a)
		}
		if in.Op == ir.OpFAdd || in.Op == ir.OpFSub {
			w.user.unfused = w.user.unfused || w.mustNotFuse(in, args)
		}
		return w.arithmetic(in.Op, in.Flags, room[:len(args)])
	}
	switch in.Op {
	case ir.OpICmp, ir.OpFCmp:
		return w.compare(in.Pred(), w.comparable(args[0]), w.comparable(args[1]))
	case ir.OpSelect:
		t := w.typOf(f, v)
		return w.choose(w.value(args[0]), val{w.use(args[1], t), t}, val{w.use(args[2], t), t})
	case ir.OpFreeze: // only what is undefined can differ between uses
		if f.IsUndef(args[0]) {
			return w.null(w.typOf(f, v))
		}
		return w.value(args[0])
	case ir.OpExtractElement, ir.OpInsertElement:
		return w.element(in, args)
	case ir.OpShuffle:
		words := []uint32{w.id(args[0]), w.id(args[1])}
		for i := range int64(in.Type.Lanes()) {
			words = append(words, w.maskLane(args[2], i))
		}
		return w.op(spec.OpVectorShuffle, w.plain(in.Type), words...)
	case ir.OpExtractValue:
		return w.op(spec.OpCompositeExtract, w.plain(in.Type), append([]uint32{w.id(args[0])}, mapped(args[1:], w.index)...)...)
	case ir.OpInsertValue:
		return w.op(spec.OpCompositeInsert, w.plain(in.Type), append([]uint32{w.id(args[1]), w.id(args[0])}, mapped(args[2:], w.index)...)...)
	case ir.OpGEP:
		return w.accessChain(in, ir.Type(in.Aux), pointee.Target(f, v), args)
	case ir.OpPtrAdd:
		return w.accessChain(in, ir.I8, ir.I8, args)
	case ir.OpQuery:
		return w.query(&workItemFuncs[in.Sub], w.uint(in.Aux), in.Type)
	case ir.OpCall:
		return w.call(v)
	}
	if in.Op.IsCast() {
		return w.cast(in.Op, w.value(args[0]), w.typOf(f, v))
	}
	return w.memory(v, in, args)
}

// mustNotFuse reports whether a sum has a product as an operand, and no leave to contract it.
func (w *writer) mustNotFuse(sum *ir.Inst, args []ir.Value) bool {
	for _, a := range args {
		if in := w.f.Inst(a); in.Op == ir.OpFMul && in.Flags&sum.Flags&ir.AllowContract == 0 {
			return true
		}
	}
	return false
}

func (w *writer) index(v ir.Value) uint32 { return uint32(w.f.Inst(v).Bits()) }

func (w *writer) maskLane(mask ir.Value, i int64) uint32 {
	if w.f.Op(mask) == ir.OpAggregate {
		mask = w.f.Arg(mask, int(i))
	}
	if w.f.IsUndef(mask) {
		return ^uint32(0)
	}
	return w.index(mask)
}

func (w *writer) arithmetic(op ir.Op, flags ir.Flags, args []val) val {
	t, code := args[0].typ, opcodes[op]
	switch {
	case code == 0:
		return w.extended(extendedOps[op], t, args...)
	case t.IsBool():
		code = [...]spec.Op{spec.OpLogicalAnd, spec.OpLogicalOr, spec.OpLogicalNotEqual}[op-ir.OpAnd]
	case t.Kind() == ir.KindBFloat:
		return w.resizeFloat(w.arithmetic(op, flags, mapped(args, w.widen)), t.Type)
	}
	var x val
	if len(args) == 1 {
		x = w.op(code, t, args[0].id)
	} else {
		x = w.op(code, t, args[0].id, args[1].id)
	}
	if flags != 0 && w.out != nil && op != ir.OpFNeg {
		w.qualify(x.id, flags)
	}
	return x
}

// qualify decorates arithmetic with its flags.
func (w *writer) qualify(id uint32, flags ir.Flags) {
	if flags&(ir.NSW|ir.NUW) != 0 && (w.MaxVersion >= spec.V14 || w.Extensions["SPV_KHR_no_integer_wrap_decoration"]) {
		if flags&ir.NSW != 0 {
			w.decorate(id, spec.DecorationNoSignedWrap)
		}
		if flags&ir.NUW != 0 {
			w.decorate(id, spec.DecorationNoUnsignedWrap)
		}
	}
	var mode uint32
	for _, b := range fastMathBits {
		if flags&b.flag == b.flag && (b.bit <= spec.FPFastMathModeFast || w.isAskedFor(spec.CapabilityFPFastMathModeINTEL)) {
			mode |= b.bit
		}
	}
	if mode&spec.FPFastMathModeFast != 0 {
		mode = spec.FPFastMathModeFast // it has all the others in it
	}
	if mode > 2*spec.FPFastMathModeFast {
		w.capability(spec.CapabilityFPFastMathModeINTEL)
	}
	if mode != 0 {
		w.decorate(id, spec.DecorationFPFastMathMode, mode)
	}
}

// widen makes a float of a bfloat, which has no arithmetic of its own.
func (w *writer) widen(x val) val {
	if x.Kind() == ir.KindBFloat {
		return w.resizeFloat(x, x.WithElem(ir.F32))
	}
	return x
}

func (w *writer) resizeFloat(x val, t ir.Type) val {
	if x.Type == t {
		return x
	}
	return w.op(spec.OpFConvert, typ{Type: t}, x.id)
}

// extended writes an instruction of OpenCL.std. Literals are given as vals too.
func (w *writer) extended(name string, t typ, args ...val) val {
	if t.Kind() == ir.KindBFloat {
		return w.resizeFloat(w.extended(name, typ{Type: t.WithElem(ir.F32)}, mapped(args, w.widen)...), t.Type)
	}
	e, ok := w.extendedByName[name]
	if !ok {
		e = spec.OpenCL.Named(name)
		w.extendedByName[name] = e
	}
	var room [8]uint32
	words := append(room[:0], w.openCLSet, e.Code)
	for _, x := range args {
		words = append(words, x.id)
	}
	if w.out == nil {
		failf("an initialiser cannot use %s", name)
	}
	return w.op(spec.OpExtInst, t, words...)
}

// comparable returns v, or the integer of a pointer.
func (w *writer) comparable(v ir.Value) val {
	t := w.types.AsPointer(w.f.Type(v))
	if !t.IsPtr() {
		return w.value(v)
	}
	if x := w.value(v); x.Type == t {
		return w.toInt(x)
	}
	return w.toInt(val{w.use(v, w.plain(t)), w.plain(t)})
}

func (w *writer) compare(p ir.Pred, x, y val) val {
	t, op := x.WithElem(ir.I1), comparisons[p]
	switch {
	case op == 0:
		return w.number(t, uint64(bit(p == ir.FTrue)))
	case x.IsBool() && p == ir.EQ:
		op = spec.OpLogicalEqual
	case x.IsBool():
		op = spec.OpLogicalNotEqual
	}
	return w.op(op, typ{Type: t}, w.widen(x).id, w.widen(y).id)
}

func (w *writer) isSet(x val) val {
	if x.IsBool() {
		return x
	}
	return w.compare(ir.NE, x, w.null(x.typ))
}

func (w *writer) splat(x val, t ir.Type) val {
	if x.IsVector() || !t.IsVector() {
		return x
	}
	return w.op(spec.OpCompositeConstruct, typ{Type: t.WithElem(x.Type)}, repeat(x.id, t.Lanes())...)
}

// choose is a select in the forms that every version has.
func (w *writer) choose(cond, x, y val) val {
	if isLane(x.Type) {
		return w.op(spec.OpSelect, x.typ, w.splat(cond, x.Type).id, x.id, y.id)
	}
	p, q := w.temporary(x.Type), w.temporary(x.Type)
	w.store(p, x)
	w.store(q, y)
	return w.load(w.choose(cond, p, q), x.typ)
}

func (w *writer) extract(x val, i uint32) val {
	if !x.IsVector() && !x.IsAggregate() {
		return x
	}
	member, _ := w.types.Member(x.Type, int64(i))
	return w.op(spec.OpCompositeExtract, w.plain(member), x.id, i)
}

func (w *writer) element(in *ir.Inst, args []ir.Value) val {
	t, index := w.plain(in.Type), args[len(args)-1]
	i, isKnown := w.f.ConstBits(index)
	switch {
	case isKnown && i >= uint64(w.f.Type(args[0]).Lanes()):
		return w.undef(t)
	case isKnown && in.Op == ir.OpExtractElement:
		return w.op(spec.OpCompositeExtract, t, w.id(args[0]), uint32(i))
	case isKnown:
		return w.op(spec.OpCompositeInsert, t, w.id(args[1]), w.id(args[0]), uint32(i))
	case in.Op == ir.OpExtractElement:
		return w.op(spec.OpVectorExtractDynamic, t, w.id(args[0]), w.id(index))
	}
	return w.op(spec.OpVectorInsertDynamic, t, w.id(args[0]), w.id(args[1]), w.id(index))
}

// resize truncates or extends an integer, which may be a bool.
func (w *writer) resize(x val, t ir.Type, signed bool) val {
	switch {
	case x.Type == t:
		return x
	case !x.IsInt() || !t.IsInt() || x.Lanes() != t.Lanes():
		failf("%s is used where %s is needed", w.types.String(x.Type), w.types.String(t))
	case x.IsBool():
		return w.choose(x, w.number(t, 1-2*uint64(bit(signed))), w.number(t, 0))
	case t.IsBool():
		return w.isSet(w.op(spec.OpBitwiseAnd, x.typ, x.id, w.number(x.Type, 1).id))
	case signed && t.Bits() > x.Bits():
		return w.op(spec.OpSConvert, typ{Type: t}, x.id)
	}
	return w.op(spec.OpUConvert, typ{Type: t}, x.id)
}

func (w *writer) cast(op ir.Op, x val, t typ) val {
	switch op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return w.resize(x, t.Type, op == ir.OpSExt)
	case ir.OpFPTrunc, ir.OpFPExt:
		return w.resizeFloat(x, t.Type)
	case ir.OpAddrSpaceCast, ir.OpBitcast:
		switch {
		case x.Kind() == ir.KindHandle || t.Kind() == ir.KindHandle:
			return w.convert(x, t)
		case x.IsPtr() && op == ir.OpBitcast:
			return x
		case x.IsPtr():
			return w.castSpace(x, t.Space())
		case x.Type == t.Type:
			return x
		}
	case ir.OpPtrToInt:
		if !x.IsPtr() {
			x = w.convert(x, w.plain(ir.Ptr(ir.Global)))
		}
	case ir.OpIntToPtr:
		if !t.IsPtr() {
			return w.convert(w.cast(op, x, w.plain(ir.Ptr(ir.Global))), t)
		}
	}
	return w.op(cmp.Or(opcodes[op], spec.OpBitcast), t, x.id)
}

// accessChain steps from a pointer to elem to one to target.
func (w *writer) accessChain(in *ir.Inst, elem, target ir.Type, args []ir.Value) val {
	base := w.pointer(args[0], elem)
	if len(args) == 1 {
		return base
	}
	op := spec.OpPtrAccessChain
	if in.Flags&ir.InBounds != 0 {
		op = spec.OpInBoundsPtrAccessChain
	}
	var room [8]uint32
	words := append(room[:0], base.id)
	for _, index := range args[1:] {
		words = append(words, w.id(index))
	}
	return w.op(op, pointerTo(target, base.Space()), words...)
}

// query reads a built-in variable, or the lane of it that dim names.
func (w *writer) query(f *workItemFunc, dim val, t ir.Type) val {
	if f.lanes != 3 {
		return w.loadBuiltIn(f.builtIn, t)
	}
	d, isKnown := w.literals[dim.id]
	if isKnown && d >= 3 {
		return w.number(t, f.beyond)
	}
	all := w.loadBuiltIn(f.builtIn, ir.Void)
	if isKnown {
		return w.resize(w.extract(all, uint32(d)), t, false)
	}
	within := w.compare(ir.ULT, dim, w.number(dim.Type, 3))
	lane := w.op(spec.OpVectorExtractDynamic, typ{Type: w.size}, all.id, w.choose(within, dim, w.null(dim.typ)).id)
	return w.choose(within, w.resize(lane, t, false), w.number(t, f.beyond))
}
