package pp

// An evaluator computes the expression of an #if.
type evaluator struct {
	*Preprocessor
	tok  Token
	dead int // how many operators around here have no use for the value
}

// A number is an intmax_t or a uintmax_t.
type number struct {
	bits     uint64
	unsigned bool
}

func truth(b bool) number {
	if b {
		return number{bits: 1}
	}
	return number{}
}

func (p *Preprocessor) evaluate() bool {
	e := evaluator{Preprocessor: p, tok: p.Next()}
	x := e.conditional()
	if e.tok.Kind != EndOfLine {
		p.Fail(e.tok.Pos, "'%s' is not a binary operator of a preprocessor expression", p.Spelling(e.tok))
	}
	return x.bits != 0
}

func (e *evaluator) take() Token {
	t := e.tok
	e.tok = e.Next()
	return t
}

// unless parses an operand whose value is of no use if dead holds.
func (e *evaluator) unless(dead bool, parse func() number) number {
	e.nest(e.tok.Pos)
	e.dead += int(truth(dead).bits)
	x := parse()
	e.dead -= int(truth(dead).bits)
	e.depth--
	return x
}

func (e *evaluator) conditional() number {
	cond := e.binary(1)
	if e.tok.Kind != Question {
		return cond
	}
	e.take()
	x := e.unless(cond.bits == 0, e.conditional)
	e.expect(e.take(), Colon, "in preprocessor expression")
	y := e.unless(cond.bits != 0, e.conditional)
	if cond.bits == 0 {
		x, y = y, x
	}
	return number{x.bits, x.unsigned || y.unsigned}
}

func (e *evaluator) binary(precedence int) number {
	x := e.unary()
	for e.tok.Kind.Precedence() >= precedence {
		op := e.take()
		decided := op.Kind == AndAnd && x.bits == 0 || op.Kind == OrOr && x.bits != 0
		y := e.unless(decided, func() number { return e.binary(op.Kind.Precedence() + 1) })
		if (op.Kind == Slash || op.Kind == Percent) && y.bits == 0 {
			if e.dead == 0 {
				e.Fail(op.Pos, "division by zero in preprocessor expression")
			}
			y.bits = 1
		}
		switch unsigned := x.unsigned || y.unsigned && op.Kind != Shl && op.Kind != Shr; {
		case unsigned:
			x = number{apply(op.Kind, x.bits, y.bits), op.Kind >= Or}
		default:
			x = number{bits: apply(op.Kind, int64(x.bits), int64(y.bits))}
		}
	}
	return x
}

func apply[T int64 | uint64](op Kind, x, y T) uint64 {
	switch op {
	case Or:
		return uint64(x | y)
	case Xor:
		return uint64(x ^ y)
	case And:
		return uint64(x & y)
	case Shl:
		return uint64(x << uint64(y))
	case Shr:
		return uint64(x >> uint64(y))
	case Plus:
		return uint64(x + y)
	case Minus:
		return uint64(x - y)
	case Star:
		return uint64(x * y)
	case Slash:
		return uint64(x / y)
	case Percent:
		return uint64(x % y)
	}
	holds := [...]bool{OrOr: x != 0 || y != 0, AndAnd: x != 0 && y != 0, Eq: x == y, Ne: x != y, Lt: x < y, Gt: x > y, Le: x <= y, Ge: x >= y}
	return truth(holds[op]).bits
}

func (e *evaluator) unary() number {
	if e.Text(e.tok.Name) == "defined" {
		return e.defined()
	}
	switch t := e.take(); t.Kind {
	case Ident:
		if e.tok.Kind == LParen {
			e.Fail(t.Pos, "function-like macro '%s' is not defined", e.Text(t.Name))
		}
		return truth(e.Text(t.Name) == "true")
	case Number:
		if IsFloat(e.Text(t.Name)) {
			e.Fail(t.Pos, "floating point literal in preprocessor expression")
		}
		n := e.Integer(t)
		return number{n.Value, n.Unsigned || int64(n.Value) < 0}
	case Char:
		return number{bits: uint64(e.Character(t))}
	case LParen:
		x := e.unless(false, e.conditional)
		for e.tok.Kind == Comma {
			e.take()
			x = e.unless(false, e.conditional)
		}
		e.expect(e.take(), RParen, "in preprocessor expression")
		return x
	case Plus, Minus, Tilde, Not:
		x := e.unless(false, e.unary)
		switch t.Kind {
		case Minus:
			x.bits = -x.bits
		case Tilde:
			x.bits = ^x.bits
		case Not:
			x = truth(x.bits == 0)
		}
		return x
	default:
		e.Fail(t.Pos, "expected a value in preprocessor expression")
		return number{}
	}
}

func (e *evaluator) defined() number {
	name := e.unexpanded()
	parenthesised := name.Kind == LParen
	if parenthesised {
		name = e.unexpanded()
	}
	e.expect(name, Ident, "after 'defined'")
	if parenthesised {
		e.expect(e.unexpanded(), RParen, "after 'defined'")
	}
	e.take()
	return truth(e.macroNamed(name.Name) != nil)
}
