package amd64

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// Instructions that use rax and rdx without naming them.
const accumulators = 1<<rax | 1<<rdx

// A word builds instructions on general registers that hold one type.
type word struct {
	*selector
	t  ir.Type
	sh shape
}

func (s *selector) word(t ir.Type) word { return word{s, t, shape{wide: t.Bits() == 64}} }

// unary writes a register of its own.
func (w word) unary(o op, x value) *inst { return w.emit(o, w.sh, w.t, operands{inC: x}) }

// update overwrites its one operand.
func (w word) update(o op, x value, imm int64) value {
	in := w.unary(o, x).with(imm)
	in.Tied, in.Memory = 1<<inC, 0
	return in.Def
}

// binary overwrites x, or either if they commute.
func (w word) binary(o op, x, y value) value {
	in := w.emit(o, w.sh, w.t, operands{inA: x, inC: y})
	in.Tied = 1<<inA | bit(o.has(commutes))<<inC
	return in.Def
}

// ternary has three registers, as BMI instructions do.
func (w word) ternary(o op, b, c value) value {
	return w.emit(o, w.sh, w.t, operands{inB: b, inC: c}).Def
}

func (w word) lea(p place) value { return w.unary(lea, 0).at(inC, p).Def }

// cmov follows a test, and gives x if c holds and otherwise y.
func (w word) cmov(c condition, x, y value) value {
	in := w.emit(cmov, w.sh, w.t, operands{inA: y, inC: x}).with(int64(c))
	in.Tied, in.Memory = 1<<inA|1<<inC, 1<<inA|1<<inC
	return in.Def
}

func (s *selector) scalarArith(v ir.Value) value {
	op, w := s.f.Op(v), s.word(s.f.Type(v))
	logical := op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor
	if width := w.t.Bits(); width != 32 && width != 64 && (width != 1 || !logical) {
		return s.refuse(v)
	}
	switch op {
	case ir.OpAbs:
		x := s.arg(v, 0)
		negated := w.update(neg, x, 0)
		w.emit(test, w.sh, ir.Void, operands{inA: x, inC: x})
		return w.cmov(negative, negated, x)
	case ir.OpCtpop:
		return w.unary(popcnt, s.arg(v, 0)).Def
	case ir.OpCtlz:
		return w.unary(lzcnt, s.arg(v, 0)).Def
	case ir.OpCttz:
		return w.unary(tzcnt, s.arg(v, 0)).Def
	}
	a, b := s.sources(v)
	x, y := s.value(a), s.value(b)
	n, isImm := s.immediate(b)
	switch op {
	case ir.OpAdd:
		return w.add(a, b)
	case ir.OpSub:
		switch {
		case isImm && fitsInt32(-n):
			return w.lea(place{base: x, disp: int32(-n)})
		case s.isZero(x):
			return w.update(neg, y, 0)
		}
		return w.binary(sub, x, y)
	case ir.OpMul:
		switch {
		case isImm && (n == 3 || n == 5 || n == 9):
			return w.lea(place{base: x, index: x, shift: uint8(bits.TrailingZeros64(uint64(n - 1)))})
		case isImm && n > 0 && n&(n-1) == 0:
			return w.update(shlImm, x, int64(bits.TrailingZeros64(uint64(n))))
		case isImm:
			return w.unary(imulImm, x).with(n).Def
		}
		return w.binary(imul, x, y)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return w.logic(op, x, b)
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotl:
		return w.shift(op, x, b)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return w.cmov(s.compare(orders[op-ir.OpSMin], a, b), x, y)
	case ir.OpSMulHi, ir.OpUMulHi:
		if !w.sh.wide {
			return s.mulHigh32(op == ir.OpSMulHi, x, y)
		}
		return w.accumulate(mulHigh, op, x, y)
	}
	return w.accumulate(divide, op, x, y)
}

// orders holds the conditions under which OpSMin, OpSMax, OpUMin and OpUMax give their first operand.
var orders = [...]ir.Pred{ir.SLT, ir.SGT, ir.ULT, ir.UGT}

func (w word) accumulate(o op, kind ir.Op, x, y value) value {
	in := w.emit(o, w.sh, w.t, operands{inB: x, inC: y}).with(int64(kind))
	in.Clobbers, in.Memory = accumulators, 1<<inB
	return in.Def
}

func (s *selector) mulHigh32(signed bool, x, y value) value {
	w := s.word(ir.I64)
	if signed {
		x, y = w.extend(ir.I32, true, x), w.extend(ir.I32, true, y)
	}
	return w.update(shrImm, w.binary(imul, x, y), 32)
}

func (w word) add(a, b ir.Value) value {
	if n, ok := w.immediate(b); ok {
		return w.lea(place{base: w.value(a), disp: int32(n)})
	}
	for range 2 {
		if index, shift := w.scaled(b); shift > 0 && w.isNear(b) {
			return w.lea(place{base: w.value(a), index: w.value(index), shift: shift})
		}
		a, b = b, a
	}
	in := w.emit(sum, w.sh, w.t, operands{inB: w.value(a), inC: w.value(b)})
	in.Memory = 1<<inB | 1<<inC
	return in.Def
}

func (w word) logic(kind ir.Op, x value, b ir.Value) value {
	y := w.value(b)
	n, isImm := w.immediate(b)
	switch {
	case kind == ir.OpOr && isImm:
		return w.update(orImm, x, n)
	case kind == ir.OpOr:
		return w.binary(or, x, y)
	case kind == ir.OpXor && isImm:
		return w.update(pick(n == -1, not, xorImm), x, n)
	case kind == ir.OpXor:
		return w.binary(xor, x, y)
	case n == 0xff || n == 0xffff:
		return w.word(ir.I32).unary(pick(n == 0xff, movzx8, movzx16), x).Def
	case n == 0xffffffff:
		return w.word(ir.I32).unary(mov, x).Def
	case isImm:
		return w.update(andImm, x, n)
	case w.isOneLess(y, x):
		return w.unary(blsr, x).Def
	case w.isOneLess(x, y):
		return w.unary(blsr, y).Def
	case w.inverse(x) != 0:
		return w.ternary(andn, w.inverse(x), y)
	case w.inverse(y) != 0:
		return w.ternary(andn, w.inverse(y), x)
	}
	return w.binary(and, x, y)
}

func (w word) isOneLess(v, than value) bool {
	in := w.def(v)
	return in != nil && in.op == lea && in.shape == w.sh && in.place() == place{base: than, disp: -1}
}

func (w word) shift(kind ir.Op, x value, count ir.Value) value {
	last := int64(w.t.Bits() - 1)
	if n, ok := w.f.ConstInt(count); ok {
		if kind == ir.OpRotl {
			return w.unary(rorx, x).with(-n & last).Def
		}
		if kind == ir.OpShl && n == 1 {
			return w.lea(place{base: x, index: x})
		}
		return w.update([...]op{shlImm, shrImm, sarImm}[kind-ir.OpShl], x, n&last)
	}
	// The processor masks the count itself.
	if w.f.Op(count) == ir.OpAnd {
		a, b := w.sources(count)
		if n, ok := w.f.ConstInt(b); ok && n&last == last {
			count = a
		}
	}
	n := w.value(count)
	if kind == ir.OpRotl {
		return w.binary(or, w.ternary(shlx, n, x), w.ternary(shrx, w.update(neg, n, 0), x))
	}
	return w.ternary([...]op{shlx, shrx, sarx}[kind-ir.OpShl], n, x)
}

// condition sets the flags from the i1 v, and tells how to read them. It
// repeats a comparison that is near, so that flags never live long.
func (s *selector) condition(v ir.Value) condition {
	if s.isNear(v) {
		switch s.f.Op(v) {
		case ir.OpICmp, ir.OpFCmp:
			return s.compare(s.f.Inst(v).Pred(), s.f.Arg(v, 0), s.f.Arg(v, 1))
		case ir.OpAny, ir.OpAll:
			return s.testMask(s.f.Arg(v, 0), s.f.Op(v) == ir.OpAll)
		case ir.OpXor:
			if a, b := s.sources(v); s.isRepeating(s.value(b), 1) && s.f.Op(a) != ir.OpXor {
				return s.condition(a) ^ 1
			}
		}
	}
	return s.testBoolean(s.value(v))
}

func (s *selector) testBoolean(x value) condition {
	s.emit(cmpImm, shape{}, ir.Void, operands{inC: x})
	return notEqual
}

// boolean puts the result of the test v in a register.
func (s *selector) boolean(v ir.Value) value {
	c, w := s.condition(v), s.word(ir.I32)
	return w.unary(movzx8, w.unary(set, 0).with(int64(c)).Def).Def
}

func (s *selector) compare(p ir.Pred, a, b ir.Value) condition {
	if p <= ir.FTrue {
		return s.compareFloats(p, a, b)
	}
	if s.f.IsConst(a) {
		p, a, b = p.Swapped(), b, a
	}
	sh := s.shape(s.f.Type(a))
	if n, ok := s.immediate(b); ok {
		s.emit(cmpImm, sh, ir.Void, operands{inC: s.value(a)}).with(n)
	} else {
		s.emit(cmp, sh, ir.Void, operands{inA: s.value(a), inC: s.value(b)}).Memory = 1<<inA | 1<<inC
	}
	return [...]condition{equal, notEqual, above, aboveOrEqual, below, belowOrEqual, greater, greaterOrEqual, less, lessOrEqual}[p-ir.EQ]
}

// unorderedFlags tells what one flag can say after vucomis, which sets them all for a NaN.
var unorderedFlags = [ir.FTrue + 1]condition{
	ir.FOGT: above, ir.FOGE: aboveOrEqual, ir.FULT: below, ir.FULE: belowOrEqual,
	ir.FUEQ: equal, ir.FONE: notEqual, ir.FUNO: parity, ir.FORD: noParity,
}

func (s *selector) compareFloats(p ir.Pred, a, b ir.Value) condition {
	if unorderedFlags[p] == 0 {
		p, a, b = p.Swapped(), b, a
	}
	l, x, y := s.on(s.f.Type(a)), s.value(a), s.value(b)
	if c := unorderedFlags[p]; c != 0 {
		s.emit(vucomis, l.sh, ir.Void, operands{inA: x, inC: y})
		return c
	}
	m := l.compare(p, x, y)
	if s.isa == AVX2 {
		return s.testBoolean(s.emit(vmovOut, shape{length: 16}, ir.I32, operands{inC: m}).Def)
	}
	s.emit(kortest, shape{}, ir.Void, operands{inA: m, inC: m})
	return notEqual
}

// choose selects a select.
func (s *selector) choose(v ir.Value) value {
	f, t := s.f, s.f.Type(v)
	cond, x, y := f.Arg(v, 0), s.arg(v, 1), s.arg(v, 2)
	var m value
	switch {
	case s.info(t).Class == generalClass:
		return s.word(t).cmov(s.condition(cond), x, y)
	case s.picks(v, ir.FOLT):
		return s.on(t).binary(s.on(t).float(vmin), x, y)
	case s.picks(v, ir.FOGT):
		return s.on(t).binary(s.on(t).float(vmax), x, y)
	case f.Type(cond).IsVector():
		m = s.maskFor(t, s.value(cond))
	case t.IsVector():
		m = s.uniformMask(t.WithElem(ir.I1), s.value(cond))
	case f.Op(cond) == ir.OpFCmp && s.isNear(cond) && (s.isa == AVX512 || s.argType(cond, 0) == t):
		m = s.on(s.argType(cond, 0)).compare(f.Inst(cond).Pred(), s.arg(cond, 0), s.arg(cond, 1))
	case s.isa == AVX512:
		m = s.emit(kmovIn, shape{}, s.on(t).maskType(), operands{inC: s.value(cond)}).Def
	default:
		m = s.emit(vmovIn, s.shape(ir.F64), t, operands{inC: s.word(ir.I64).update(neg, s.value(cond), 0)}).Def
	}
	return s.on(t).blend(m, x, y)
}
