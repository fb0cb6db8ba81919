package legal

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

const (
	limbBits = 64
	// maxProduct is the width of the widest integers that are multiplied, in code that grows with its square.
	maxProduct = 2048
)

func limbCount(t ir.Type) int { return (t.Bits() + limbBits - 1) / limbBits }

// container returns the type in which arithmetic on a t of at most one limb is done.
func container(t ir.Type) ir.Type {
	if t.Bits() <= 32 {
		return ir.I32
	}
	return ir.I64
}

func (l *legaliser) isWide(t ir.Type) bool { return t.IsInt() && l.held(t).IsAggregate() }

// isOdd reports whether t is an integer that has no arithmetic of its own.
func (l *legaliser) isOdd(t ir.Type) bool { return t == ir.I1 || l.held(t) != t }

// widen returns x, of at most one limb, extended to its container.
func (l *legaliser) widen(x operand, signed bool) ir.Value {
	word := container(x.t)
	if l.held(x.t) == x.t {
		return l.Resize(x.v, word, signed)
	}
	return l.extend(x.v, x.t.Bits(), signed)
}

// extend fills the zeros above the low bits of v with their sign, if signed.
func (l *legaliser) extend(v ir.Value, width int, signed bool) ir.Value {
	if spare := int64(l.F.Type(v).Bits() - width); signed && spare > 0 {
		return l.Imm(ir.OpAShr, l.Imm(ir.OpShl, v, spare), spare)
	}
	return v
}

func (l *legaliser) low(v ir.Value, width int) ir.Value {
	t := l.F.Type(v)
	if n, ok := l.F.ConstBits(v); ok {
		return l.F.Const(t, ir.Truncate(n, width))
	}
	if width >= t.Bits() {
		return v
	}
	return l.Binary(ir.OpAnd, v, l.F.Const(t, ir.Truncate(^uint64(0), width)))
}

// cut returns the low bits of v as a t, of at most one limb.
func (l *legaliser) cut(v ir.Value, t ir.Type) operand {
	return operand{l.low(l.Resize(v, l.held(t), false), t.Bits()), t}
}

// limbs returns x extended or cut to n limbs, the lowest first.
func (l *legaliser) limbs(x operand, n int, signed bool) []ir.Value {
	var limbs []ir.Value
	switch count := limbCount(x.t); {
	case l.isWide(x.t):
		for i := range count {
			limbs = append(limbs, l.part(x.v, i, ir.I64, false))
		}
		limbs[count-1] = l.extend(limbs[count-1], x.t.Bits()-(count-1)*limbBits, signed)
	case count > 1: // a width that is kept
		whole := l.Resize(x.v, x.t, signed)
		for i := range count {
			shift := map[bool]ir.Op{false: ir.OpLShr, true: ir.OpAShr}[signed]
			limbs = append(limbs, l.Op(ir.OpTrunc, ir.I64, l.Imm(shift, whole, int64(i*limbBits))))
		}
	default:
		limbs = []ir.Value{l.Resize(l.widen(x, signed), ir.I64, signed)}
	}
	if len(limbs) >= n {
		return limbs[:n]
	}
	above := l.F.Zero(ir.I64)
	if signed {
		above = l.Imm(ir.OpAShr, limbs[len(limbs)-1], limbBits-1)
	}
	return append(limbs, slices.Repeat([]ir.Value{above}, n-len(limbs))...)
}

func (l *legaliser) fromLimbs(t ir.Type, limbs []ir.Value) operand {
	n := limbCount(t)
	switch {
	case n == 1:
		return l.cut(limbs[0], t)
	case !l.isWide(t):
		whole := l.F.Zero(t)
		for i, limb := range limbs[:n] {
			whole = l.Binary(ir.OpOr, whole, l.Imm(ir.OpShl, l.Op(ir.OpZExt, t, limb), int64(i*limbBits)))
		}
		return operand{whole, t}
	}
	members := mapped(limbs[:n], func(v ir.Value) operand { return operand{v, ir.I64} })
	members[n-1].v = l.low(members[n-1].v, t.Bits()-(n-1)*limbBits)
	return l.build(t, members)
}

// fromData returns the constant that an OpBytes stands for.
func (l *legaliser) fromData(t ir.Type, data string) operand {
	if t.IsAggregate() {
		members := make([]operand, l.length(t))
		for i := range members {
			member, offset := l.types.Member(t, int64(i))
			members[i] = l.fromData(member, data[offset:][:member.Bytes()])
		}
		return l.build(t, members)
	}
	limbs, padded := make([]ir.Value, limbCount(t)), append([]byte(data), make([]byte, 8)...)
	for i := range limbs {
		limbs[i] = l.F.Const(ir.I64, binary.LittleEndian.Uint64(padded[8*i:]))
	}
	return l.fromLimbs(t, limbs)
}

func (l *legaliser) resize(x operand, t ir.Type, signed bool) operand {
	switch {
	case x.t == t:
		return x
	case x.t.Bits() > limbBits || t.Bits() > limbBits:
		return l.fromLimbs(t, l.limbs(x, limbCount(t), signed))
	}
	return l.cut(l.Resize(l.widen(x, signed), container(t), signed), t)
}

func (l *legaliser) do(op ir.Op, args ...operand) operand {
	return l.scalar(ir.Inst{Op: op, Type: args[0].t}, args)
}

func (l *legaliser) choose(cond, x, y operand) operand {
	if !l.isWide(x.t) {
		return operand{l.Select(cond.v, x.v, y.v), x.t}
	}
	xs, ys := l.limbs(x, limbCount(x.t), false), l.limbs(y, limbCount(x.t), false)
	for i := range xs {
		xs[i] = l.Select(cond.v, xs[i], ys[i])
	}
	return l.fromLimbs(x.t, xs)
}

func (l *legaliser) compare(p ir.Pred, x, y operand) operand {
	if !l.isOdd(x.t) {
		return operand{l.Cmp(p, x.v, y.v), ir.I1}
	}
	if !l.isWide(x.t) {
		return operand{l.Cmp(p, l.widen(x, p.IsSigned()), l.widen(y, p.IsSigned())), ir.I1}
	}
	// The highest limbs that differ decide, and only the top one has a sign.
	n, unsigned := limbCount(x.t), p.Unsigned()
	xs, ys := l.limbs(x, n, p.IsSigned()), l.limbs(y, n, p.IsSigned())
	result := l.Cmp(unsigned, xs[0], ys[0])
	for i := 1; i < n; i++ {
		if i == n-1 {
			unsigned = p
		}
		result = l.Select(l.Cmp(ir.EQ, xs[i], ys[i]), result, l.Cmp(unsigned, xs[i], ys[i]))
	}
	return operand{result, ir.I1}
}

// scalar emits a lanewise operation on one lane.
func (l *legaliser) scalar(in ir.Inst, args []operand) operand {
	t, x := in.Type, args[0]
	switch in.Op {
	case ir.OpSelect:
		return l.choose(x, args[1], args[2])
	case ir.OpICmp:
		return l.compare(in.Pred(), x, args[1])
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return l.resize(x, t, in.Op == ir.OpSExt)
	}
	switch {
	case in.Op == ir.OpFCmp || !l.isOdd(t) && !l.isOdd(x.t):
		return operand{l.Emit(in, values(args)...), t}
	case in.Op == ir.OpPtrToInt:
		return l.resize(operand{l.Op(in.Op, ir.I64, x.v), ir.I64}, t, false)
	case in.Op == ir.OpIntToPtr:
		return operand{l.Op(in.Op, t, l.resize(x, ir.I64, false).v), t}
	case in.Op.IsCast() && (l.isWide(t) || l.isWide(x.t)):
		l.refuse("converting %v to %v is not supported", x.t, t)
	case in.Op.IsCast() && t.IsInt():
		return l.cut(l.Op(in.Op, container(t), x.v), t)
	case in.Op.IsCast():
		return operand{l.Op(in.Op, t, l.widen(x, in.Op == ir.OpSIToFP)), t}
	}
	if result, ok := l.compound(in.Op, x, args[len(args)-1]); ok {
		return result
	}
	if l.isWide(t) {
		return l.wide(in.Op, x, args[1])
	}
	signed := in.Op == ir.OpSDiv || in.Op == ir.OpSRem
	return l.cut(l.Binary(in.Op, l.widen(x, signed || in.Op == ir.OpAShr), l.widen(args[1], signed)), t)
}

// compound emits an operation on odd integers of any width, if it is one that is made of simpler ones.
func (l *legaliser) compound(op ir.Op, x, y operand) (operand, bool) {
	t, width := x.t, l.number(x.t, uint64(x.t.Bits()))
	switch op {
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return l.choose(l.compare([...]ir.Pred{ir.SLT, ir.SGT, ir.ULT, ir.UGT}[op-ir.OpSMin], x, y), x, y), true
	case ir.OpAbs:
		return l.negateIf(l.isNegative(x), x), true
	case ir.OpSMulHi, ir.OpUMulHi:
		double := ir.Int(2 * t.Bits())
		product := l.do(ir.OpMul, l.resize(x, double, op == ir.OpSMulHi), l.resize(y, double, op == ir.OpSMulHi))
		return l.resize(l.do(ir.OpLShr, product, l.number(double, uint64(t.Bits()))), t, false), true
	case ir.OpRotl:
		if t == ir.I1 {
			return x, true
		}
		left := l.do(ir.OpURem, y, width)
		right := l.do(ir.OpURem, l.do(ir.OpSub, width, left), width)
		return l.do(ir.OpOr, l.do(ir.OpShl, x, left), l.do(ir.OpLShr, x, right)), true
	case ir.OpCtpop, ir.OpCtlz, ir.OpCttz:
		return l.resize(operand{l.count(op, l.limbs(x, limbCount(t), false), t.Bits()), ir.I64}, t, false), true
	}
	return operand{}, false
}

func (l *legaliser) isNegative(x operand) operand { return l.compare(ir.SLT, x, l.number(x.t, 0)) }

func (l *legaliser) negateIf(cond, x operand) operand {
	return l.choose(cond, l.do(ir.OpSub, l.number(x.t, 0), x), x)
}

// count counts bits in the limbs of an integer of that width.
func (l *legaliser) count(op ir.Op, limbs []ir.Value, width int) ir.Value {
	if op == ir.OpCttz {
		slices.Reverse(limbs)
	}
	total := l.Unary(op, limbs[0])
	for _, limb := range limbs[1:] {
		if op != ir.OpCtpop { // the run goes on only through a limb of zeros
			total = l.Select(l.Cmp(ir.EQ, limb, l.F.Zero(ir.I64)), total, l.F.Zero(ir.I64))
		}
		total = l.Binary(ir.OpAdd, total, l.Unary(op, limb))
	}
	if op == ir.OpCtlz {
		return l.Imm(ir.OpSub, total, int64(len(limbs)*limbBits-width))
	}
	return l.Imm(ir.OpUMin, total, int64(width))
}

// wide emits arithmetic on integers of several limbs.
func (l *legaliser) wide(op ir.Op, x, y operand) operand {
	t, n := x.t, limbCount(x.t)
	switch op {
	case ir.OpUDiv, ir.OpURem:
		return l.callHelper(l.divider(op, t), x, y)
	case ir.OpSDiv:
		negative := l.do(ir.OpXor, l.isNegative(x), l.isNegative(y))
		return l.negateIf(negative, l.do(ir.OpUDiv, l.do(ir.OpAbs, x), l.do(ir.OpAbs, y)))
	case ir.OpSRem:
		return l.negateIf(l.isNegative(x), l.do(ir.OpURem, l.do(ir.OpAbs, x), l.do(ir.OpAbs, y)))
	}
	xs, ys := l.limbs(x, n, op == ir.OpAShr), l.limbs(y, n, false)
	switch op {
	case ir.OpAdd, ir.OpSub:
		l.carry(op, xs, ys)
	case ir.OpMul:
		xs = l.product(t, xs, ys)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if by, ok := l.F.ConstBits(ys[0]); ok {
			return l.fromLimbs(t, l.shift(op, xs, int(min(by, uint64(t.Bits())))))
		}
		for step := range bits.Len(uint(t.Bits() - 1)) {
			isSet := l.Cmp(ir.NE, l.Imm(ir.OpAnd, ys[0], 1<<step), l.F.Zero(ir.I64))
			for i, shifted := range l.shift(op, xs, 1<<step) {
				xs[i] = l.Select(isSet, shifted, xs[i])
			}
		}
	default:
		for i := range xs {
			xs[i] = l.Binary(op, xs[i], ys[i])
		}
	}
	return l.fromLimbs(t, xs)
}

// carry adds ys to xs, or subtracts them, in place.
func (l *legaliser) carry(op ir.Op, xs, ys []ir.Value) {
	wrapped := ir.ULT
	if op == ir.OpSub {
		wrapped = ir.UGT
	}
	carry := l.F.Bool(false)
	for i, x := range xs {
		partial := l.Binary(op, x, ys[i])
		xs[i] = l.Binary(op, partial, l.Op(ir.OpZExt, ir.I64, carry))
		carry = l.Binary(ir.OpOr, l.Cmp(wrapped, partial, x), l.Cmp(wrapped, xs[i], partial))
	}
}

func (l *legaliser) product(t ir.Type, xs, ys []ir.Value) []ir.Value {
	if t.Bits() > maxProduct {
		l.refuse("multiplying integers of more than %d bits is not supported", maxProduct)
	}
	n := len(xs)
	sum := slices.Repeat([]ir.Value{l.F.Zero(ir.I64)}, n)
	for i, y := range ys {
		l.carry(ir.OpAdd, sum[i:], mapped(xs[:n-i], func(x ir.Value) ir.Value { return l.Binary(ir.OpMul, x, y) }))
		l.carry(ir.OpAdd, sum[i+1:], mapped(xs[:n-i-1], func(x ir.Value) ir.Value { return l.Binary(ir.OpUMulHi, x, y) }))
	}
	return sum
}

// shift returns limbs shifted by a constant.
func (l *legaliser) shift(op ir.Op, limbs []ir.Value, by int) []ir.Value {
	above := l.F.Zero(ir.I64)
	if op == ir.OpAShr {
		above = l.Imm(ir.OpAShr, limbs[len(limbs)-1], limbBits-1)
	}
	limb := func(i int) ir.Value {
		switch {
		case i < 0:
			return l.F.Zero(ir.I64)
		case i >= len(limbs):
			return above
		}
		return limbs[i]
	}
	if op == ir.OpShl {
		by = -by
	}
	whole, part := by>>6, int64(by&(limbBits-1))
	shifted := make([]ir.Value, len(limbs))
	for i := range shifted {
		if shifted[i] = limb(i + whole); part != 0 {
			shifted[i] = l.Binary(ir.OpOr, l.Imm(ir.OpLShr, shifted[i], part), l.Imm(ir.OpShl, limb(i+whole+1), limbBits-part))
		}
	}
	return shifted
}
