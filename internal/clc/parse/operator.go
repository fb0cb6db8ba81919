package parse

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// The operations of each operator, on signed integers, unsigned integers and floats.
var (
	operations = [...][3]ir.Op{
		pp.Plus: {ir.OpAdd, ir.OpAdd, ir.OpFAdd}, pp.Minus: {ir.OpSub, ir.OpSub, ir.OpFSub},
		pp.Star: {ir.OpMul, ir.OpMul, ir.OpFMul}, pp.Slash: {ir.OpSDiv, ir.OpUDiv, ir.OpFDiv},
		pp.Percent: {ir.OpSRem, ir.OpURem}, pp.Shl: {ir.OpShl, ir.OpShl}, pp.Shr: {ir.OpAShr, ir.OpLShr},
		pp.And: {ir.OpAnd, ir.OpAnd}, pp.Or: {ir.OpOr, ir.OpOr}, pp.Xor: {ir.OpXor, ir.OpXor},
	}
	predicates = [...][3]ir.Pred{
		pp.Eq: {ir.EQ, ir.EQ, ir.FOEQ}, pp.Ne: {ir.NE, ir.NE, ir.FUNE},
		pp.Lt: {ir.SLT, ir.ULT, ir.FOLT}, pp.Gt: {ir.SGT, ir.UGT, ir.FOGT},
		pp.Le: {ir.SLE, ir.ULE, ir.FOLE}, pp.Ge: {ir.SGE, ir.UGE, ir.FOGE},
	}
)

// column returns which of an operator's operations is for t.
func column(t types.Type) int {
	if t.IsFloat() {
		return 2
	}
	return pick(t.IsSigned(), 0, 1)
}

func (p *parser) badOperands(op pp.Kind, x, y types.Type, pos pp.Pos) {
	p.Fail(pos, "invalid operands to '%v' ('%v' and '%v')", op, x, y)
}

func (p *parser) binary(op pp.Kind, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	a, b := x.Type, y.Type
	switch {
	case (op == pp.AndAnd || op == pp.OrOr) && a.IsScalar() && b.IsScalar():
		return p.convert(p.logical(op, p.nonZero(x), p.nonZero(y), pos), intType)
	case a.Kind == types.Pointer || b.Kind == types.Pointer:
		return p.onPointers(op, x, y, pos)
	case !a.IsNumeric() || !b.IsNumeric(), op >= pp.Or && operations[op][2] == 0 && (a.IsFloat() || b.IsFloat()):
		p.badOperands(op, a, b, pos)
	case op == pp.Shl || op == pp.Shr:
		return p.shift(op, x, y, pos)
	}
	x, y = p.balance(x, y, pos)
	t := x.Type
	switch {
	case op == pp.AndAnd || op == pp.OrOr:
		both := p.arith(pick(op == pp.AndAnd, ir.OpAnd, ir.OpOr), t.WithKind(types.Bool), pos, p.nonZero(x), p.nonZero(y))
		return p.outcome(both, t)
	case op < pp.Or:
		return p.outcome(p.compare(predicates[op][column(t)], x, y, pos), t)
	}
	e := p.arith(operations[op][column(t)], t, pos, x, y)
	if op >= pp.Plus && op <= pp.Star && t.IsSigned() && !t.IsVector() {
		e.Flags |= tree.NoWrap
	} else if (op == pp.Plus || op == pp.Minus) && t.IsFloat() && p.contract {
		e.Flags |= tree.Contract
	}
	return e
}

// outcome turns the bools from comparing values of type t into an int, or into lanes of all ones.
func (p *parser) outcome(bools *tree.Expr, t types.Type) *tree.Expr {
	if t.IsVector() {
		return p.arith(ir.OpSExt, t.Mask(), bools.Pos, bools)
	}
	return p.convert(bools, intType)
}

func (p *parser) logical(op pp.Kind, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	if x.Kind == tree.Const {
		return pick((x.Bits != 0) == (op == pp.AndAnd), y, x)
	}
	return p.expr(pick(op == pp.AndAnd, tree.And, tree.Or), boolType, pos, x, y)
}

// balance does the usual arithmetic conversions.
func (p *parser) balance(x, y *tree.Expr, pos pp.Pos) (*tree.Expr, *tree.Expr) {
	switch a, b := x.Type, y.Type; {
	case !a.IsVector() && !b.IsVector():
		t := types.Of(max(a.Kind, b.Kind, types.Int))
		return p.convert(x, t), p.convert(y, t)
	case !a.IsVector():
		return p.scalarOperand(x, b, pos), y
	case !b.IsVector():
		return x, p.scalarOperand(y, a, pos)
	case a.Kind != b.Kind || a.Lanes != b.Lanes:
		p.Fail(pos, "vectors of different types ('%v' and '%v') do not convert to each other", a, b)
	}
	return x, y
}

// scalarOperand widens a scalar that meets a vector of type t. It may not outrank the vector's
// elements; but a constant may, as in v * 0.5, unless a float would become an integer.
func (p *parser) scalarOperand(x *tree.Expr, t types.Type, pos pp.Pos) *tree.Expr {
	if s := x.Type; s.Kind > t.Kind && (x.Kind != tree.Const || s.IsFloat() && t.IsInt()) {
		p.Fail(pos, "scalar operand type has greater rank than the type of the vector element ('%v' and '%v')", s, t)
	}
	return p.splat(p.convert(x, t.Lane()), t)
}

// shift takes its count modulo the width.
func (p *parser) shift(op pp.Kind, x, count *tree.Expr, pos pp.Pos) *tree.Expr {
	x = p.promoted(x)
	t := x.Type
	switch {
	case !count.Type.IsVector():
		count = p.splat(p.convert(count, t.Lane()), t)
	case count.Type.Lanes == t.Lanes:
		count = p.convert(count, t)
	default:
		p.badOperands(op, t, count.Type, pos)
	}
	count = p.arith(ir.OpAnd, t, pos, count, p.constant(t, uint64(t.IR().Bits()-1), pos))
	return p.arith(operations[op][column(t)], t, pos, x, count)
}

func (p *parser) onPointers(op pp.Kind, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	switch a, b := x.Type, y.Type; {
	case (op == pp.Plus || op == pp.Minus) && b.IsInteger():
		return p.offset(x, y, op == pp.Minus, pos)
	case op == pp.Plus && a.IsInteger():
		return p.offset(y, x, false, pos)
	case op == pp.Minus && a.Kind == b.Kind && types.Compatible(a.Elem, b.Elem):
		p.needComplete(a.Elem, pos)
		x, y = p.balancePointers(x, y, pos)
		bytes := p.arith(ir.OpSub, longType, pos, p.convert(x, longType), p.convert(y, longType))
		return p.arith(ir.OpSDiv, longType, pos, bytes, p.constant(longType, uint64(max(a.Elem.Size(), 1)), pos))
	case op >= pp.Eq && op <= pp.Ge && (a.Kind == b.Kind || a.IsInteger() || b.IsInteger()):
		x, y = p.balancePointers(x, y, pos)
		return p.convert(p.compare(predicates[op][column(x.Type)], x, y, pos), intType)
	}
	p.badOperands(op, x.Type, y.Type, pos)
	return nil
}

// offset moves a pointer by n elements.
func (p *parser) offset(ptr, n *tree.Expr, back bool, pos pp.Pos) *tree.Expr {
	p.needComplete(ptr.Type.Elem, pos)
	if n = p.convert(n, longType); back {
		n = p.arith(ir.OpSub, longType, pos, p.constant(longType, 0, pos), n)
	}
	return p.expr(tree.Index, ptr.Type, pos, ptr, n)
}

// balancePointers gives a pointer, and another or an integer, one type.
func (p *parser) balancePointers(x, y *tree.Expr, pos pp.Pos) (*tree.Expr, *tree.Expr) {
	switch {
	case y.Type.Kind != types.Pointer || isNull(y) && x.Type.Kind == types.Pointer:
		return x, p.assigned(y, x.Type, "using")
	case x.Type.Kind != types.Pointer || isNull(x):
		return p.assigned(x, y.Type, "using"), y
	}
	a, b := x.Type.Elem, y.Type.Elem
	space := pick(a.Space.Contains(b.Space), a.Space, b.Space)
	if !space.Contains(a.Space) {
		p.Fail(pos, "'%v' and '%v' point into address spaces that do not overlap", x.Type, y.Type)
	}
	elem := pick(types.Compatible(a, b), a, voidType)
	t := types.PointerTo(elem.Qualified((a.Qual|b.Qual)&^types.Atomic, space))
	return p.convert(x, t), p.convert(y, t)
}

func (p *parser) prefix(op pp.Token, x *tree.Expr) *tree.Expr {
	t := x.Type
	switch {
	case op.Kind == pp.Not && (t.IsNumeric() || t.Kind == types.Pointer):
		bools := t.WithKind(types.Bool)
		return p.outcome(p.arith(ir.OpXor, bools, op.Pos, p.nonZero(x), p.constant(bools, 1, op.Pos)), t)
	case !t.IsNumeric() || op.Kind == pp.Tilde && t.IsFloat():
		p.Fail(op.Pos, "invalid operand to '%v' ('%v')", op.Kind, t)
	}
	x, t = p.promoted(x), promotion(t)
	switch {
	case op.Kind == pp.Plus:
		return x
	case op.Kind == pp.Tilde:
		return p.arith(ir.OpXor, t, op.Pos, x, p.constant(t, ^uint64(0), op.Pos))
	case t.IsFloat():
		return p.arith(ir.OpFNeg, t, op.Pos, x)
	}
	return p.binary(pp.Minus, p.constant(t, 0, op.Pos), x, op.Pos)
}

// choice builds cond ? x : y.
func (p *parser) choice(cond, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	if cond.Type.IsVector() {
		return p.vectorChoice(cond, x, y, pos)
	}
	switch a, b := x.Type, y.Type; {
	case a.IsNumeric() && b.IsNumeric():
		x, y = p.balance(x, y, pos)
	case a.Kind == types.Void || b.Kind == types.Void:
		x, y = p.cast(x, voidType, pos), p.cast(y, voidType, pos)
	case a.IsScalar() && b.IsScalar() && !a.IsFloat() && !b.IsFloat():
		x, y = p.balancePointers(x, y, pos)
	case !types.Compatible(a, b):
		p.Fail(pos, "incompatible operand types ('%v' and '%v')", a, b)
	}
	if cond = p.truth(cond); cond.Kind == tree.Const {
		return pick(cond.Bits != 0, x, y)
	}
	return p.expr(tree.Cond, x.Type, pos, cond, x, y)
}
