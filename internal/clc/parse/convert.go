package parse

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// arith returns an operation, or its value if the operands are constants.
func (p *parser) arith(op ir.Op, t types.Type, pos pp.Pos, operands ...*tree.Expr) *tree.Expr {
	return p.operation(op, 0, t, pos, operands...)
}

func (p *parser) operation(op ir.Op, pred ir.Pred, t types.Type, pos pp.Pos, operands ...*tree.Expr) *tree.Expr {
	e := p.expr(tree.Arith, t, pos, operands...)
	e.Op, e.Pred = op, pred
	for _, x := range operands {
		if x.Kind != tree.Const {
			return e
		}
	}
	if v, ok := tree.Eval(e); ok {
		*e = tree.Expr{Kind: tree.Const, Type: t, Pos: operands[0].Pos, Bits: v.Bits}
	}
	return e
}

// compare returns a bool, or a vector of them. Both operands have one type.
func (p *parser) compare(pred ir.Pred, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	op := ir.OpICmp
	if x.Type.IsFloat() {
		op = ir.OpFCmp
	}
	return p.operation(op, pred, x.Type.WithKind(types.Bool), pos, x, y)
}

// nonZero compares each lane of x with zero.
func (p *parser) nonZero(x *tree.Expr) *tree.Expr {
	switch {
	case x.Type.Kind == types.Bool:
		return x
	case x.Kind == tree.Arith && (x.Op == ir.OpZExt || x.Op == ir.OpSExt) && x.X.Type.Kind == types.Bool:
		return x.X
	case x.Type.IsFloat():
		return p.compare(ir.FUNE, x, p.constant(x.Type, 0, x.Pos), x.Pos)
	}
	return p.compare(ir.NE, x, p.constant(x.Type, 0, x.Pos), x.Pos)
}

// truth returns a condition as a bool.
func (p *parser) truth(x *tree.Expr) *tree.Expr {
	if x = p.rvalue(x); !x.Type.IsScalar() {
		p.Fail(x.Pos, "a condition must be a number or a pointer, not '%v'", x.Type)
	}
	return p.nonZero(x)
}

// convert converts a scalar to a scalar, or a vector to one as long. It may change x.
func (p *parser) convert(x *tree.Expr, to types.Type) *tree.Expr {
	from := x.Type
	if to.Kind == types.Bool {
		return p.nonZero(x)
	}
	if from.IR() == to.IR() {
		x.Type = to
		return x
	}
	var op ir.Op
	switch narrows := to.IR().Bits() < from.IR().Bits(); {
	case from.Kind == types.Pointer:
		op = pick(to.Kind == types.Pointer, ir.OpAddrSpaceCast, ir.OpPtrToInt)
	case to.Kind == types.Pointer:
		x, op = p.convert(x, longType), ir.OpIntToPtr
	case from.IsFloat() && to.IsFloat():
		op = pick(narrows, ir.OpFPTrunc, ir.OpFPExt)
	case from.IsFloat():
		op = pick(to.IsSigned(), ir.OpFPToSI, ir.OpFPToUI)
	case to.IsFloat():
		op = pick(from.IsSigned(), ir.OpSIToFP, ir.OpUIToFP)
	case narrows:
		op = ir.OpTrunc
	default:
		op = pick(from.IsSigned(), ir.OpSExt, ir.OpZExt)
	}
	return p.arith(op, to, x.Pos, x)
}

func pick[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

// promotion returns the type that a number has in arithmetic.
func promotion(t types.Type) types.Type {
	if t.IsNumber() {
		return types.Of(max(t.Kind, types.Int))
	}
	return t
}

func (p *parser) promoted(x *tree.Expr) *tree.Expr { return p.convert(x, promotion(x.Type)) }

// isNull reports whether x is a null pointer constant.
func isNull(x *tree.Expr) bool {
	return x.Kind == tree.Const && x.Bits == 0 && (x.Type.IsInteger() || x.Type.Kind == types.Pointer && x.Type.Elem.Kind == types.Void)
}

// assigned converts x as an assignment does. The verb says what is being done, for a message.
func (p *parser) assigned(x *tree.Expr, to types.Type, verb string) *tree.Expr {
	x = p.rvalue(x)
	switch from := x.Type; {
	case from.IsNumber() && to.IsNumber(), from.Kind == types.Pointer && to.Kind == types.Bool:
		return p.convert(x, to)
	case from.IsNumber() && to.IsVector():
		return p.widen(x, to)
	case isNull(x) && (to.Kind == types.Pointer || to.Kind == types.Event):
		return p.constant(to, 0, x.Pos)
	case from.Kind == types.Pointer && to.Kind == types.Pointer:
		switch a, b := from.Elem, to.Elem; {
		case !b.Space.Contains(a.Space):
			p.Fail(x.Pos, "%s '%v' as '%v' changes the address space of the pointer", verb, from, to)
		case a.Kind != types.Void && b.Kind != types.Void && !types.Compatible(a, b):
			p.Warn(x.Pos, "%s '%v' as '%v' mixes incompatible pointer types", verb, from, to)
		case a.Qual&^b.Qual&(types.Const|types.Volatile) != 0:
			p.Warn(x.Pos, "%s '%v' as '%v' discards qualifiers", verb, from, to)
		}
		return p.convert(x, to)
	case from.Kind == types.Pointer && to.IsInteger(), from.IsInteger() && to.Kind == types.Pointer:
		p.Warn(x.Pos, "%s '%v' as '%v' converts between a pointer and an integer", verb, from, to)
		return p.convert(x, to)
	case from.Kind != types.Void && types.Compatible(from, to):
		x.Type = to
		return x
	}
	p.Fail(x.Pos, "%s '%v' as incompatible type '%v'", verb, x.Type, to)
	return nil
}

func (p *parser) cast(x *tree.Expr, to types.Type, pos pp.Pos) *tree.Expr {
	switch from := x.Type; {
	case to.Kind == types.Void:
		return p.expr(tree.Comma, to, pos, x)
	case isNull(x) && (to.Kind == types.Pointer || to.Kind == types.Event):
		return p.constant(to, 0, pos)
	case from.Kind == types.Pointer && to.Kind == types.Pointer:
		if a, b := from.Elem.Space, to.Elem.Space; !a.Contains(b) && !b.Contains(a) {
			p.Fail(pos, "casting '%v' to '%v' changes the address space of the pointer", from, to)
		}
		return p.convert(x, to)
	case from.IsNumber() && to.IsNumber(), from.Kind == types.Pointer && to.IsInteger(), from.IsInteger() && to.Kind == types.Pointer:
		return p.convert(x, to)
	case to.Kind != types.Array && types.Compatible(from, to):
		x.Type = to
		return x
	case (from.GNU || to.GNU || from.IsVector() && to.IsInteger()) && from.IsNumeric() && to.IsNumeric() && from.Size() == to.Size():
		return p.reinterpret(x, to, pos)
	case from.IsNumber() && to.IsVector():
		return p.widen(x, to)
	case from.IsVector() && to.IsVector() && from.Lanes == to.Lanes:
		p.Fail(pos, "cannot cast '%v' to '%v'; use convert_%[2]v or as_%[2]v", from, to)
	}
	p.Fail(pos, "cannot cast '%v' to '%v'", x.Type, to)
	return nil
}

// reinterpret is as_type.
func (p *parser) reinterpret(x *tree.Expr, to types.Type, pos pp.Pos) *tree.Expr {
	from := x.Type
	hasBits := func(t types.Type) bool { return t.IsNumeric() && t.Kind != types.Bool || t.Kind == types.Pointer }
	switch {
	case !hasBits(from) || !hasBits(to):
		p.Fail(pos, "cannot reinterpret '%v' as '%v'", from, to)
	case from.Size() != to.Size():
		p.Fail(pos, "cannot reinterpret '%v' as '%v', which has another size", from, to)
	case from.Kind == types.Pointer:
		return p.reinterpret(p.convert(x, longType), to, pos)
	case to.Kind == types.Pointer:
		return p.convert(p.reinterpret(x, longType, pos), to)
	case from.IR() == to.IR(), x.Kind == tree.Const && from.Lanes == to.Lanes:
		x.Type = to
		return x
	}
	return p.expr(tree.Reinterpret, to, pos, x)
}
