package ptx

import (
	"math"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// intOps lists the operations that are one instruction, with the letter of its type.
var intOps = [ir.NumOps]struct{ name, letter string }{
	ir.OpAdd: {"add", "s"}, ir.OpSub: {"sub", "s"}, ir.OpMul: {"mul.lo", "s"},
	ir.OpUDiv: {"div", "u"}, ir.OpSDiv: {"div", "s"}, ir.OpURem: {"rem", "u"}, ir.OpSRem: {"rem", "s"},
	ir.OpShl: {"shl", "b"}, ir.OpLShr: {"shr", "u"}, ir.OpAShr: {"shr", "s"},
	ir.OpAnd: {"and", "b"}, ir.OpOr: {"or", "b"}, ir.OpXor: {"xor", "b"},
	ir.OpSMin: {"min", "s"}, ir.OpSMax: {"max", "s"}, ir.OpUMin: {"min", "u"}, ir.OpUMax: {"max", "u"},
	ir.OpSMulHi: {"mul.hi", "s"}, ir.OpUMulHi: {"mul.hi", "u"}, ir.OpAbs: {"abs", "s"},
}

// floatOps name their rounding, which forbids the assembler to fuse them.
// None has .ftz, so all keep subnormals.
var floatOps = [ir.NumOps]string{
	ir.OpFAdd: "add.rn", ir.OpFSub: "sub.rn", ir.OpFMul: "mul.rn", ir.OpFDiv: "div.rn", ir.OpFMA: "fma.rn",
	ir.OpFMin: "min", ir.OpFMax: "max", ir.OpFNeg: "neg", ir.OpFAbs: "abs", ir.OpSqrt: "sqrt.rn",
	ir.OpFloor: "cvt.rmi", ir.OpCeil: "cvt.rpi", ir.OpFTrunc: "cvt.rzi", ir.OpRint: "cvt.rni",
	ir.OpRcpEst: "rcp.approx", ir.OpRsqrtEst: "rsqrt.approx", ir.OpExp2Est: "ex2.approx",
	ir.OpLog2Est: "lg2.approx", ir.OpSinEst: "sin.approx", ir.OpCosEst: "cos.approx",
}

// arithmetic returns the instruction for op, which must be in one of the tables.
func arithmetic(op ir.Op, t ir.Type) string {
	if t.IsFloat() {
		return floatOps[op] + typeOf(t, "")
	}
	return intOps[op].name + typeOf(t, intOps[op].letter)
}

// apply writes an instruction from the operands of v to its register.
func (e *emitter) apply(name string, v ir.Value) {
	var buf [4]string
	operands := append(buf[:0], e.reg(v))
	for _, a := range e.f.Args(v) {
		operands = append(operands, e.operand(a))
	}
	e.op(name, operands...)
}

func (e *emitter) intOp(v ir.Value) {
	in, args := e.f.Inst(v), e.f.Args(v)
	c := classOf(in.Type)
	if logic := in.Op >= ir.OpAnd && in.Op <= ir.OpXor; in.Type != ir.I32 && in.Type != ir.I64 && (in.Type != ir.I1 || !logic) {
		e.refuse(v, "%v of %v", in.Op, in.Type)
		return
	}
	switch in.Op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		e.op(arithmetic(in.Op, in.Type), e.reg(v), e.operand(args[0]), e.low32(args[1]))
	case ir.OpRotl:
		x, n := e.operand(args[0]), e.low32(args[1])
		if c == b32 {
			e.op("shf.l.wrap.b32", e.reg(v), x, x, n)
			break
		}
		n = e.temp(b32, "and.b32", n, "63")
		e.op("or.b64", e.reg(v), e.temp(b64, "shl.b64", x, n), e.temp(b64, "shr.u64", x, e.temp(b32, "sub.u32", "64", n)))
	case ir.OpCtpop, ir.OpCtlz, ir.OpCttz:
		name, x := "clz.b", e.operand(args[0])
		if in.Op == ir.OpCtpop {
			name = "popc.b"
		} else if in.Op == ir.OpCttz {
			x = e.temp(c, "brev.b"+c.bits(), x)
		}
		e.op("mov.b"+c.bits(), e.reg(v), e.resize(e.temp(b32, name+c.bits(), x), b32, c))
	default:
		e.apply(arithmetic(in.Op, in.Type), v)
	}
}

// low32 returns the low half of an integer.
func (e *emitter) low32(v ir.Value) string {
	if bits, ok := e.f.ConstBits(v); ok {
		return decimal(int64(int32(bits)))
	}
	return e.resize(e.inReg(v), classOf(e.f.Type(v)), b32)
}

func (e *emitter) floatOp(v ir.Value) {
	in, x := e.f.Inst(v), e.f.Arg(v, 0)
	t, c := in.Type, classOf(in.Type)
	if floatOps[in.Op] == "" || t != ir.F32 && (t != ir.F64 || in.Op.IsEstimate()) {
		e.refuse(v, "%v of %v", in.Op, t)
		return
	}
	rough := t == ir.F32 && in.Flags&ir.ApproxFunc != 0
	numerator, _ := e.f.ConstBits(x)
	sign := uint64(1) << (t.Bits() - 1)
	switch op := in.Op; {
	// neg and abs may turn a NaN into another, but cost nothing before arithmetic.
	case op == ir.OpFNeg && e.bitsSeen[v]:
		e.op("xor.b"+c.bits(), e.reg(v), e.inReg(x), decimal(ir.SignExtend(sign, t.Bits())))
	case op == ir.OpFAbs && e.bitsSeen[v]:
		e.op("and.b"+c.bits(), e.reg(v), e.inReg(x), decimal(int64(sign-1)))
	case op == ir.OpFDiv && rough:
		e.apply("div.full.f32", v)
	case op == ir.OpSqrt && rough:
		e.apply("sqrt.approx.f32", v)
	case op == ir.OpFDiv && numerator == ir.FloatBits(t, 1):
		e.op("rcp.rn"+typeOf(t, ""), e.reg(v), e.operand(e.f.Arg(v, 1)))
	case op >= ir.OpFloor && op <= ir.OpRint:
		e.op(arithmetic(op, t)+typeOf(t, ""), e.reg(v), e.inReg(x))
	default:
		e.apply(arithmetic(op, t), v)
	}
}

var conditions = [...]string{
	ir.FOEQ: "eq", ir.FOGT: "gt", ir.FOGE: "ge", ir.FOLT: "lt", ir.FOLE: "le", ir.FONE: "ne", ir.FORD: "num",
	ir.FUEQ: "equ", ir.FUGT: "gtu", ir.FUGE: "geu", ir.FULT: "ltu", ir.FULE: "leu", ir.FUNE: "neu", ir.FUNO: "nan",
	ir.EQ: "eq", ir.NE: "ne", ir.UGT: "gt", ir.UGE: "ge", ir.ULT: "lt", ir.ULE: "le",
	ir.SGT: "gt", ir.SGE: "ge", ir.SLT: "lt", ir.SLE: "le",
}

func (e *emitter) compare(v ir.Value) {
	switch p, t := e.f.Inst(v).Pred(), e.f.Type(e.f.Arg(v, 0)); {
	case t.Bits() < 32:
		e.refuse(v, "a comparison of %v", t)
	case p == ir.FFalse:
		e.op("mov.pred", e.reg(v), "0")
	case p == ir.FTrue:
		e.op("mov.pred", e.reg(v), "1")
	case p.IsSigned():
		e.apply("setp."+conditions[p]+typeOf(t, "s"), v)
	default:
		e.apply("setp."+conditions[p]+typeOf(t, "u"), v)
	}
}

func (e *emitter) choose(v ir.Value) {
	args, t := e.f.Args(v), e.f.Type(v)
	cond, x, y := e.operand(args[0]), e.operand(args[1]), e.operand(args[2])
	if t == ir.I1 {
		e.op("or.pred", e.reg(v), e.temp(pred, "and.pred", cond, x), e.temp(pred, "and.pred", e.temp(pred, "not.pred", cond), y))
		return
	}
	e.op("selp"+typeOf(t, "b"), e.reg(v), x, y, cond)
}

// exactType is the type suffix for a conversion, which alone sees a value's true width.
func exactType(t ir.Type, letter string) string {
	if t.IsFloat() {
		letter = "f"
	}
	return "." + letter + decimal(int64(t.Bits()))
}

func (e *emitter) cast(v ir.Value) {
	op, arg := e.f.Op(v), e.f.Arg(v, 0)
	from, to := e.f.Type(arg), e.f.Type(v)
	if from == ir.BF16 || to == ir.BF16 || from.IsVector() || to.IsVector() {
		e.refuse(v, "%v from %v to %v", op, from, to)
		return
	}
	d, x := e.reg(v), e.inReg(arg)
	convert := func(rounding, letter string) {
		e.op("cvt"+rounding+exactType(to, letter)+exactType(from, letter), d, x)
	}
	switch {
	case op == ir.OpZExt && from == ir.I1:
		e.op("selp"+typeOf(to, "b"), d, "1", "0", x)
	case op == ir.OpSExt && from == ir.I1:
		e.op("selp"+typeOf(to, "b"), d, "-1", "0", x)
	case op == ir.OpTrunc && to == ir.I1:
		e.op("setp.ne.b32", d, e.temp(b32, "and.b32", e.low32(arg), "1"), "0")
	case op == ir.OpZExt:
		convert("", "u")
	case op == ir.OpSExt:
		convert("", "s")
	case op == ir.OpFPExt:
		convert("", "")
	case op == ir.OpFPTrunc, op == ir.OpSIToFP:
		convert(".rn", "s")
	case op == ir.OpUIToFP:
		convert(".rn", "u")
	case op == ir.OpFPToSI, op == ir.OpFPToUI:
		rounding, letter := ".rzi", "u"
		if op == ir.OpFPToSI {
			letter = "s"
		}
		if raw, by := e.unrounded(arg); by != "" {
			x, rounding = raw, by
		}
		convert(rounding, letter)
	case op == ir.OpAddrSpaceCast:
		e.op("mov"+typeOf(to, "b"), d, e.fromGeneric(e.toGeneric(x, from.Space()), to.Space()))
	default: // the same bits, or the low ones
		e.op("mov.b"+classOf(to).bits(), d, e.resize(x, classOf(from), classOf(to)))
	}
}

// unrounded looks for a rounding to a whole number in v, perhaps under clamps
// to whole numbers. It returns v without it, for a conversion to do on the way.
func (e *emitter) unrounded(v ir.Value) (x, rounding string) {
	switch op, args, t := e.f.Op(v), e.f.Args(v), e.f.Type(v); op {
	case ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRint:
		return e.inReg(args[0]), strings.TrimPrefix(floatOps[op], "cvt")
	case ir.OpFMin, ir.OpFMax:
		bits, ok := e.f.ConstBits(args[1])
		if limit := ir.FloatValue(t, bits); ok && limit == math.Trunc(limit) {
			if x, rounding = e.unrounded(args[0]); rounding != "" {
				x = e.temp(classOf(t), arithmetic(op, t), x, e.operand(args[1]))
			}
		}
	}
	return x, rounding
}

func (e *emitter) spaceOf(v ir.Value) {
	p, space := e.inReg(e.f.Arg(v, 0)), decimal(int64(ir.Global))
	for _, other := range [...]ir.Space{ir.Local, ir.Private} {
		space = e.temp(b32, "selp.b32", decimal(int64(other)), space, e.temp(pred, "isspacep"+spaces[other], p))
	}
	e.op("mov.b32", e.reg(v), space)
}

func (e *emitter) toGeneric(p string, from ir.Space) string {
	switch from {
	case ir.Generic:
		return p
	case ir.Global, ir.Constant:
		return e.temp(b64, "cvta.global.u64", p)
	}
	generic := e.temp(b64, "cvta"+spaces[from]+".u64", e.resize(p, b32, b64))
	return e.temp(b64, "selp.b64", generic, "0", e.temp(pred, "setp.ne.u32", p, "0"))
}

// fromGeneric gives null for a pointer that is not in a local or private space, as null is not.
func (e *emitter) fromGeneric(p string, to ir.Space) string {
	switch to {
	case ir.Generic:
		return p
	case ir.Global, ir.Constant:
		return e.temp(b64, "cvta.to.global.u64", p)
	}
	inner := e.resize(e.temp(b64, "cvta.to"+spaces[to]+".u64", p), b64, b32)
	return e.temp(b32, "selp.b32", inner, "0", e.temp(pred, "isspacep"+spaces[to], p))
}
