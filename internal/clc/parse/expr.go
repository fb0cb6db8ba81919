package parse

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// This file has the grammar of expressions. Each function returns an lvalue
// where there is one; whoever wants its value calls rvalue.

func (p *parser) expression() *tree.Expr {
	x := p.assignment()
	for p.tok.Kind == pp.Comma {
		pos := p.next().Pos
		x = p.rvalue(x)
		y := p.rvalue(p.assignment())
		x = p.expr(tree.Comma, y.Type, pos, x, y)
	}
	return x
}

func (p *parser) assignment() *tree.Expr {
	x := p.conditional()
	op, compound := p.tok.Kind.Operator()
	if !compound && p.tok.Kind != pp.Assign {
		return x
	}
	pos := p.next().Pos
	p.nest()
	y := p.assignment()
	if p.depth--; compound {
		return p.update(op, x, y, pos)
	}
	return p.assign(x, y, pos)
}

func (p *parser) conditional() *tree.Expr {
	cond := p.binaries(1)
	if p.tok.Kind != pp.Question {
		return cond
	}
	pos := p.next().Pos
	p.nest()
	var x *tree.Expr
	if p.tok.Kind == pp.Colon {
		cond, x = p.twice(p.rvalue(cond))
	} else {
		x = p.expression()
	}
	p.expect(pp.Colon, "in the conditional expression")
	y := p.conditional()
	p.depth--
	return p.choice(p.rvalue(cond), p.rvalue(x), p.rvalue(y), pos)
}

// twice returns an expression that evaluates x, and one that gives the same value later.
func (p *parser) twice(x *tree.Expr) (first, again *tree.Expr) {
	if x.Kind == tree.Const {
		return x, p.constant(x.Type, x.Bits, x.Pos)
	}
	s := p.private("", x.Type, x.Pos)
	return p.assign(p.named(s, x.Pos), x, x.Pos), p.rvalue(p.named(s, x.Pos))
}

// binaries reads operators that bind at least as tightly as precedence.
func (p *parser) binaries(precedence int) *tree.Expr {
	x := p.unary()
	for p.tok.Kind.Precedence() >= precedence {
		op := p.next()
		x = p.rvalue(x)
		x = p.binary(op.Kind, x, p.rvalue(p.binaries(op.Kind.Precedence()+1)), op.Pos)
	}
	return x
}

// unary reads a cast or a unary expression.
func (p *parser) unary() (e *tree.Expr) {
	p.nest()
	switch t := p.tok; t.Kind {
	case pp.LParen:
		if p.next(); p.startsType(p.tok) {
			e = p.afterType(p.closedType(), t.Pos)
		} else {
			e = p.postfix(p.afterParen())
		}
	case pp.Inc, pp.Dec:
		p.next()
		e = p.increment(t, p.unary())
	case pp.Plus, pp.Minus, pp.Tilde, pp.Not:
		p.next()
		e = p.prefix(t, p.rvalue(p.unary()))
	case pp.Star:
		p.next()
		e = p.deref(p.rvalue(p.unary()), t.Pos)
	case pp.And:
		p.next()
		e = p.addressOf(p.unary(), t.Pos)
	case kwSizeof, kwAlignof, kwVecStep:
		e = p.measure()
	case kwExtension:
		p.next()
		e = p.unary()
	default:
		e = p.postfix(p.primary())
	}
	p.depth--
	return e
}

// closedType reads a type and the parenthesis after it.
func (p *parser) closedType() types.Type {
	t := p.typeName()
	p.expect(pp.RParen, "after the type")
	return t
}

// afterParen reads an expression and the parenthesis after it.
func (p *parser) afterParen() (e *tree.Expr) {
	if p.tok.Kind == pp.LBrace {
		e = p.statementExpression()
	} else {
		e = p.expression()
	}
	p.expect(pp.RParen, "after the expression")
	return e
}

// afterType reads the rest of a cast, a compound literal or a vector literal.
func (p *parser) afterType(t types.Type, pos pp.Pos) *tree.Expr {
	switch {
	case p.tok.Kind == pp.LBrace:
		return p.postfix(p.compoundLiteral(t, pos))
	case t.IsVector() && !t.GNU && p.tok.Kind == pp.LParen && p.peek().Kind != pp.LBrace && !p.startsType(p.peek()):
		parts := p.arguments()
		if len(parts) == 1 {
			return p.postfix(p.cast(parts[0], t.Plain(), pos))
		}
		return p.postfix(p.vectorOf(t.Plain(), parts, false, pos))
	}
	return p.cast(p.rvalue(p.unary()), t.Plain(), pos)
}

// arguments reads values in parentheses. The list is good until the next expression is read.
func (p *parser) arguments() []*tree.Expr {
	p.expect(pp.LParen, "before the arguments")
	base := len(p.args)
	for more := p.tok.Kind != pp.RParen; more; more = p.accept(pp.Comma) {
		x := p.rvalue(p.assignment())
		p.args = append(p.args, x)
	}
	p.expect(pp.RParen, "after the arguments")
	args := p.args[base:]
	p.args = p.args[:base]
	return args
}

// measure reads sizeof, _Alignof or vec_step.
func (p *parser) measure() *tree.Expr {
	op := p.next()
	var t types.Type
	var x *tree.Expr
	if p.tok.Kind == pp.LParen && p.startsType(p.peek()) {
		p.next()
		if t = p.closedType(); p.tok.Kind == pp.LBrace {
			x = p.afterType(t, op.Pos)
		}
	} else {
		x = p.unary()
	}
	if x != nil {
		t = x.Type
		readsOnly(x)
	}
	switch p.needComplete(t, op.Pos); {
	case op.Kind == kwSizeof:
		return p.constant(sizeType, uint64(t.Size()), op.Pos)
	case op.Kind == kwAlignof && x != nil && x.Kind == tree.Var:
		return p.constant(sizeType, uint64(x.Sym.Align), op.Pos)
	case op.Kind == kwAlignof:
		return p.constant(sizeType, uint64(t.Align()), op.Pos)
	case !t.IsNumeric():
		p.Fail(op.Pos, "vec_step needs a number or a vector, not '%v'", t)
	}
	return p.constant(intType, uint64(t.Size()/t.Lane().Size()), op.Pos)
}

func (p *parser) postfix(e *tree.Expr) *tree.Expr {
	for {
		switch t := p.tok; t.Kind {
		case pp.LBracket:
			p.next()
			e = p.subscript(e, p.rvalue(p.expression()), t.Pos)
			p.expect(pp.RBracket, "after the index")
		case pp.Dot:
			p.next()
			e = p.member(e, p.expect(pp.Ident, "after '.'"))
		case pp.Arrow:
			if p.next(); e.Type.Kind != types.Pointer && e.Type.Kind != types.Array {
				p.Fail(t.Pos, "member reference type '%v' is not a pointer; did you mean to use '.'?", e.Type)
			}
			e = p.member(p.deref(p.rvalue(e), t.Pos), p.expect(pp.Ident, "after '->'"))
		case pp.Inc, pp.Dec:
			e = p.increment(p.next(), e)
			e.Flags |= tree.Postfix
		case pp.LParen:
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) primary() *tree.Expr {
	switch t := p.tok; t.Kind {
	case pp.Ident:
		return p.identifier(p.next())
	case pp.Number:
		return p.number(p.next())
	case pp.Char:
		return p.constant(intType, uint64(p.Character(p.next())), t.Pos)
	case pp.String:
		return p.stringLiteral(p.stringBytes(), t.Pos)
	case kwTrue, kwFalse:
		return p.constant(boolType, uint64(kwFalse-p.next().Kind), t.Pos)
	case kwSelection:
		return p.genericSelection()
	case pp.Xor:
		p.refuseBlock(t.Pos)
	}
	p.expected("an expression")
	return nil
}

func (p *parser) identifier(t pp.Token) *tree.Expr {
	s := p.lookup(t.Name)
	switch {
	case s == nil || s.Kind == tree.Function:
		return p.functionName(t, s != nil)
	case s.Kind == tree.Enumerator:
		return p.constant(s.Type, s.Value.Bits, t.Pos)
	case s.Kind == tree.Typedef:
		p.Fail(t.Pos, "unexpected type name '%s': expected an expression", s.Name)
	}
	return p.named(s, t.Pos)
}

func (p *parser) genericSelection() *tree.Expr {
	pos := p.next().Pos
	p.expect(pp.LParen, "after _Generic")
	t := p.rvalue(p.assignment()).Type
	var match, fallback *tree.Expr
	for p.accept(pp.Comma) {
		var choose **tree.Expr
		if p.accept(kwDefault) {
			choose = &fallback
		} else if u := p.typeName(); u.Qual == 0 && types.Compatible(t, u) {
			choose = &match
		}
		p.expect(pp.Colon, "in _Generic")
		x := p.assignment()
		if choose != nil && *choose != nil {
			p.Fail(x.Pos, "_Generic has two associations for '%v'", t)
		} else if choose != nil {
			*choose = x
		}
	}
	p.expect(pp.RParen, "after _Generic")
	if match == nil && fallback == nil {
		p.Fail(pos, "_Generic has no association for '%v'", t)
	} else if match == nil {
		return fallback
	}
	return match
}
