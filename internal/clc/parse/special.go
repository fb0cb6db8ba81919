package parse

import (
	"fmt"
	"math"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// This file has the builtins that no signature can describe.

// A form reads the arguments of such a builtin, whose name stands at pos.
type form func(p *parser, name string, pos pp.Pos) *tree.Expr

// HasBuiltin reports whether name is one of clang's builtins that weft has too.
func HasBuiltin(name string) bool { return formOf(name) != nil }

// special reads the use of an undeclared name. It returns nil if that is none of these builtins.
func (p *parser) special(name string, pos pp.Pos) *tree.Expr {
	switch name {
	case "__func__", "__FUNCTION__", "__PRETTY_FUNCTION__":
		if p.fn.sym != nil {
			return p.stringLiteral([]byte(p.fn.sym.Name), pos)
		}
	}
	if op, ok := strings.CutPrefix(name, "__weft_"); ok && p.Library {
		if op := ir.OpNamed(op); op.IsIntArith() || op.IsFloatArith() {
			return p.irOperation(op, name, pos)
		}
	}
	if rest, ok := strings.CutPrefix(name, "as_"); ok {
		if t, ok := p.predeclaredType(rest); ok {
			return p.reinterpret(p.exactly(1, name, pos)[0], t.Plain(), pos)
		}
	}
	if f := formOf(name); f != nil {
		return f(p, strings.TrimPrefix(name, "__builtin_"), pos)
	}
	return nil
}

func formOf(name string) form {
	switch name {
	case "printf", "__builtin_printf":
		return (*parser).printf
	case "assert":
		return (*parser).assert
	case "to_global", "to_local", "to_private":
		return (*parser).toSpace
	}
	name, ok := strings.CutPrefix(name, "__builtin_")
	if !ok {
		return nil
	}
	switch name {
	case "astype", "convertvector", "bit_cast":
		return (*parser).retype
	case "offsetof":
		return (*parser).offsetof
	case "types_compatible_p":
		return (*parser).typesCompatible
	case "choose_expr":
		return (*parser).chooseExpr
	case "shufflevector":
		return (*parser).shuffleVector
	case "expect", "expect_with_probability", "unpredictable", "assume_aligned", "assume", "prefetch", "constant_p":
		return (*parser).hint
	case "unreachable", "trap", "debugtrap":
		return (*parser).stop
	case "memcpy", "memmove", "memset":
		return (*parser).memory
	case "inf", "inff", "inff16", "huge_val", "huge_valf", "huge_valf16", "nan", "nanf", "nanf16":
		return (*parser).nonFinite
	case "add_overflow", "sub_overflow", "mul_overflow":
		return (*parser).overflow
	}
	if _, _, ok := bitBuiltin(name); ok {
		return (*parser).onBits
	}
	if stem, _ := libraryBuiltin(name); stem != "" {
		return (*parser).fromLibrary
	}
	return nil
}

// exactly reads n arguments.
func (p *parser) exactly(n int, name string, pos pp.Pos) []*tree.Expr {
	args := p.arguments()
	if len(args) != n {
		p.Fail(pos, "too %s arguments to '%s': expected %d, have %d", pick(len(args) < n, "few", "many"), name, n, len(args))
	}
	return args
}

// irOperation reads __weft_NAME.
func (p *parser) irOperation(op ir.Op, name string, pos pp.Pos) *tree.Expr {
	args := p.exactly(op.Arity(), name, pos)
	t := args[0].Type
	if !t.IsNumeric() || t.IsFloat() != op.IsFloatArith() {
		p.Fail(pos, "invalid operand to '%s' ('%v')", name, t)
	}
	for i, x := range args {
		args[i] = p.assigned(x, t, "passing")
	}
	return p.arith(op, t, pos, args...)
}

func (p *parser) printf(name string, pos pp.Pos) *tree.Expr {
	s := p.external(name, intType, types.PointerTo(types.Type{Kind: types.Char, Qual: types.Const, Space: types.Constant}))
	s.Type.Variadic = true
	return p.callOf(s, p.arguments(), pos)
}

// assert stands in for C's macro, in a program that has none of its own.
func (p *parser) assert(name string, pos pp.Pos) *tree.Expr {
	holds, nothing := p.truth(p.exactly(1, name, pos)[0]), p.cast(p.constant(intType, 0, pos), voidType, pos)
	if p.IsMacro("NDEBUG") {
		return nothing
	}
	return p.choice(holds, nothing, p.callOf(p.external("__weft_assert_fail", voidType), nil, pos), pos)
}

// toSpace reads to_global, to_local or to_private.
func (p *parser) toSpace(name string, pos pp.Pos) *tree.Expr {
	x := p.exactly(1, name, pos)[0]
	if x.Type.Kind != types.Pointer || x.Type.Elem.Space == types.Constant {
		p.Fail(x.Pos, "'%s' needs a pointer that converts to a generic one, not '%v'", name, x.Type)
	}
	in := func(space types.Space) types.Type { return types.PointerTo(x.Type.Elem.Qualified(0, space)) }
	space := types.Private + types.Space(keyword(name[len("to_"):])-kwPrivate)
	return p.callOf(p.external("__"+name, in(space), in(types.Generic)), []*tree.Expr{x}, pos)
}

// retype reads a builtin that takes a value and a type.
func (p *parser) retype(name string, pos pp.Pos) *tree.Expr {
	p.expect(pp.LParen, "before the arguments")
	if name == "bit_cast" {
		t := p.typeName().Plain()
		p.expect(pp.Comma, "after the type")
		return p.reinterpret(p.rvalue(p.afterParen()), t, pos)
	}
	x := p.rvalue(p.assignment())
	p.expect(pp.Comma, "before the type")
	t := p.closedType().Plain()
	if name == "astype" {
		return p.reinterpret(x, t, pos)
	}
	if !t.IsVector() || t.Lanes != x.Type.Lanes {
		p.Fail(pos, "__builtin_convertvector needs two vectors of one length, not '%v' and '%v'", x.Type, t)
	}
	return p.convert(x, t)
}

func (p *parser) offsetof(_ string, pos pp.Pos) *tree.Expr {
	p.expect(pp.LParen, "before the arguments")
	object := p.deref(p.constant(p.pointerTo(p.typeName(), pos), 0, pos), pos)
	p.expect(pp.Comma, "after the type")
	object = p.postfix(p.member(object, p.expect(pp.Ident, "after the type")))
	p.expect(pp.RParen, "after the member")
	e := p.convert(p.addressOf(object, pos), sizeType)
	if bits, ok := tree.EvalNumber(e); ok {
		return p.constant(sizeType, bits, pos)
	}
	return e
}

func (p *parser) typesCompatible(_ string, pos pp.Pos) *tree.Expr {
	p.expect(pp.LParen, "before the arguments")
	t := p.typeName()
	p.expect(pp.Comma, "after the type")
	return p.constant(intType, pick[uint64](types.Compatible(t, p.closedType()), 1, 0), pos)
}

func (p *parser) chooseExpr(string, pp.Pos) *tree.Expr {
	p.expect(pp.LParen, "before the arguments")
	cond := p.integerConstant(p.assignment())
	p.expect(pp.Comma, "after the condition")
	x := p.assignment()
	p.expect(pp.Comma, "between the choices")
	return pick(cond != 0, x, p.afterParen())
}

func (p *parser) shuffleVector(_ string, pos pp.Pos) *tree.Expr {
	args := p.arguments()
	if len(args) < 3 || len(args) > 2+types.MaxLanes || !args[0].Type.IsVector() || !types.Compatible(args[0].Type, args[1].Type) {
		p.Fail(pos, "__builtin_shufflevector needs two vectors of one type, and from 1 to %d indices", types.MaxLanes)
	}
	t, indices := args[0].Type, args[2:]
	x, y := p.private("", t, pos), p.private("", t, pos)
	for i, index := range indices {
		n := int(max(p.integerConstant(index), 0))
		if n >= 2*t.Count() {
			p.Fail(index.Pos, "index is past the end of both vectors")
		}
		indices[i] = p.rvalue(p.selectLanes(p.named(pick(n < t.Count(), x, y), pos), []int{n % t.Count()}, pos))
	}
	result := p.vectorOf(types.Type{Kind: t.Kind, Lanes: uint8(len(indices)), GNU: t.GNU}, indices, false, pos)
	return p.let(x, args[0], p.let(y, args[1], result))
}

// let gives the variable s the value x, and then evaluates body.
func (p *parser) let(s *tree.Symbol, x, body *tree.Expr) *tree.Expr {
	return p.expr(tree.Comma, body.Type, body.Pos, p.assign(p.named(s, x.Pos), x, x.Pos), body)
}

// hint reads a builtin that only advises the optimiser.
func (p *parser) hint(name string, pos pp.Pos) *tree.Expr {
	args := p.arguments()
	if len(args) == 0 {
		p.Fail(pos, "too few arguments to '__builtin_%s'", name)
	}
	switch name {
	case "assume":
		return p.constant(voidType, 0, pos)
	case "prefetch":
		return p.cast(args[0], voidType, pos)
	case "assume_aligned":
		return args[0]
	case "constant_p":
		_, ok := tree.EvalNumber(args[0])
		return p.constant(intType, pick[uint64](ok, 1, 0), pos)
	}
	return p.assigned(args[0], longType, "passing")
}

func (p *parser) stop(name string, pos pp.Pos) *tree.Expr {
	if p.exactly(0, name, pos); name == "unreachable" {
		return p.expr(tree.Unreachable, voidType, pos)
	}
	return p.callOf(p.external("llvm.trap", voidType), nil, pos)
}

// memory reads memcpy, memmove or memset, on pointers into any spaces.
func (p *parser) memory(name string, pos pp.Pos) *tree.Expr {
	args := p.exactly(3, name, pos)
	to, from, kind := args[0], args[1], tree.Copy
	if name == "memset" {
		from, kind = p.assigned(from, types.Of(types.UChar), "passing"), tree.Fill
	}
	if to.Type.Kind != types.Pointer || to.Type.Elem.Space == types.Constant || kind == tree.Copy && from.Type.Kind != types.Pointer {
		p.Fail(pos, "no matching function for call to '__builtin_%s' with arguments (%s)", name, typesOf(args))
	}
	return p.expr(kind, types.PointerTo(voidType.Qualified(0, to.Type.Elem.Space)), pos, to, from, p.assigned(args[2], sizeType, "passing"))
}

func (p *parser) nonFinite(name string, pos pp.Pos) *tree.Expr {
	kind := types.Double
	if strings.HasSuffix(name, "f16") {
		kind = types.Half
	} else if strings.HasSuffix(name, "f") && name != "inf" {
		kind = types.Float
	}
	if !strings.HasPrefix(name, "nan") {
		p.exactly(0, name, pos)
		return p.floatConstant(kind, math.Inf(1), pos)
	}
	p.exactly(1, name, pos)
	return p.floatConstant(kind, math.Float64frombits(0x7ff8<<48), pos)
}

// overflow reads checked arithmetic on operands that have the type of the result.
func (p *parser) overflow(name string, pos pp.Pos) *tree.Expr {
	args := p.exactly(3, name, pos)
	if args[2].Type.Kind != types.Pointer || !args[2].Type.Elem.IsInteger() || args[2].Type.Elem.Kind == types.Bool {
		p.Fail(pos, "the third argument of '__builtin_%s' must point to an integer", name)
	}
	t := args[2].Type.Elem.Lane()
	if args[0].Type.Kind != t.Kind || args[1].Type.Kind != t.Kind || args[0].Type.IsVector() || args[1].Type.IsVector() {
		p.Fail(pos, "'__builtin_%s' is not supported on integers of different types (%s)", name, typesOf(args))
	}
	a, b, r := p.private("", t, pos), p.private("", t, pos), p.private("", t, pos)
	get := func(s *tree.Symbol) *tree.Expr { return p.rvalue(p.named(s, pos)) }
	op := func(op ir.Op, x, y *tree.Expr) *tree.Expr { return p.arith(op, t, pos, x, y) }
	zero := func() *tree.Expr { return p.constant(t, 0, pos) }
	var wrapped, overflowed *tree.Expr
	switch adds := name == "add_overflow"; {
	case name == "mul_overflow":
		wrapped = op(ir.OpMul, get(a), get(b))
		extension := pick(t.IsSigned(), op(ir.OpAShr, get(r), p.constant(t, uint64(t.IR().Bits()-1), pos)), zero())
		overflowed = p.compare(ir.NE, op(pick(t.IsSigned(), ir.OpSMulHi, ir.OpUMulHi), get(a), get(b)), extension, pos)
	case t.IsSigned():
		wrapped = op(pick(adds, ir.OpAdd, ir.OpSub), get(a), get(b))
		signs := op(ir.OpAnd, op(ir.OpXor, get(a), get(r)), op(ir.OpXor, get(b), get(pick(adds, r, a))))
		overflowed = p.compare(ir.SLT, signs, zero(), pos)
	default:
		wrapped = op(pick(adds, ir.OpAdd, ir.OpSub), get(a), get(b))
		overflowed = p.compare(pick(adds, ir.ULT, ir.UGT), get(r), get(a), pos)
	}
	stored := p.assign(p.deref(args[2], pos), wrapped, pos)
	return p.let(a, args[0], p.let(b, args[1], p.let(r, stored, overflowed)))
}

// bitBuiltin takes apart the name of a builtin such as clzl or bswap32.
func bitBuiltin(name string) (stem string, operand types.Kind, ok bool) {
	switch stem = strings.TrimRight(name, "l"); stem {
	case "clz", "ctz", "popcount", "parity", "ffs":
		return stem, pick(stem == name, types.UInt, types.ULong), len(name)-len(stem) <= 2
	case "abs":
		return stem, types.Int, stem == name
	case "labs", "llabs":
		return "abs", types.Long, stem == name
	}
	switch stem = strings.TrimRight(name, "0123456789"); stem {
	case "bswap", "bitreverse", "rotateleft", "rotateright":
		for k := pick(stem == "bswap", types.UShort, types.UChar); k <= types.ULong; k += 2 {
			if name[len(stem):] == fmt.Sprint(8*types.Of(k).Size()) {
				return stem, k, true
			}
		}
	}
	return "", 0, false
}

func (p *parser) onBits(name string, pos pp.Pos) *tree.Expr {
	stem, kind, _ := bitBuiltin(name)
	t := types.Of(kind)
	args := p.exactly(pick(strings.HasPrefix(stem, "rotate"), 2, 1), name, pos)
	x := p.assigned(args[0], t, "passing")
	switch stem {
	case "abs":
		return p.arith(ir.OpAbs, t, pos, x)
	case "bswap", "bitreverse":
		return p.callOf(p.external(fmt.Sprintf("llvm.%s.%v", stem, t.IR()), t, t), []*tree.Expr{x}, pos)
	case "rotateleft":
		return p.arith(ir.OpRotl, t, pos, x, p.assigned(args[1], t, "passing"))
	case "rotateright":
		return p.arith(ir.OpRotl, t, pos, x, p.arith(ir.OpSub, t, pos, p.constant(t, 0, pos), p.assigned(args[1], t, "passing")))
	case "ffs":
		first, again := p.twice(x)
		x = p.choice(first, p.binary(pp.Plus, p.arith(ir.OpCttz, t, pos, again), p.constant(t, 1, pos), pos), p.constant(t, 0, pos), pos)
	case "parity":
		x = p.arith(ir.OpAnd, t, pos, p.arith(ir.OpCtpop, t, pos, x), p.constant(t, 1, pos))
	case "popcount":
		x = p.arith(ir.OpCtpop, t, pos, x)
	default:
		x = p.arith(pick(stem == "clz", ir.OpCtlz, ir.OpCttz), t, pos, x)
	}
	return p.convert(x, intType)
}

// libraryBuiltin returns the OpenCL builtin that does the work of one of C's, such as sqrtf,
// and the type that the name gives its floats, or Void if it takes any.
func libraryBuiltin(name string) (stem string, kind types.Kind) {
	if stem, ok := strings.CutPrefix(name, "elementwise_"); ok && stem != "abs" && signature.Overloads(stem) != nil {
		return stem, types.Void
	}
	for i, suffix := range [...]string{"", "f", "f16"} {
		stem, ok := strings.CutSuffix(name, suffix)
		if stem == "nearbyint" {
			stem = "rint"
		}
		if overloads := signature.Overloads(stem); ok && overloads != nil && len(overloads[0].Params) > 0 && overloads[0].Params[0].Scalar.IsFloat() {
			if strings.HasPrefix(stem, "is") || stem == "signbit" {
				return stem, types.Void
			}
			return stem, types.Double - types.Kind(i)
		}
	}
	return "", types.Void
}

func (p *parser) fromLibrary(name string, pos pp.Pos) *tree.Expr {
	stem, kind := libraryBuiltin(name)
	args, builtins := p.arguments(), signature.Overloads(stem)
	params := builtins[0].Params
	for i, x := range args {
		if kind != types.Void && i < len(params) && params[i].Scalar.IsFloat() && !params[i].Pointer {
			args[i] = p.assigned(x, types.Of(kind), "passing")
		}
	}
	return p.callOf(p.resolve(stem, nil, builtins, args, pos), args, pos)
}
