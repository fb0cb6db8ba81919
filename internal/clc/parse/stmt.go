package parse

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// function is the state of the function being read.
type function struct {
	sym     *tree.Symbol
	targets tree.Target // the last one given out
	entries int32       // labels so far, and cases of the switches that are open
	labels  []label
	jumps   []jump
	region  *region

	breakTo, continueTo tree.Target
	selector            *tree.Stmt // the innermost switch
}

// A region is a statement expression, which no jump may enter.
type region struct{ outer *region }

type label struct {
	name    pp.Name
	target  tree.Target
	defined bool
	region  *region
}

type jump struct {
	label  int32
	pos    pp.Pos
	region *region
}

// newTargets returns the first of n.
func (f *function) newTargets(n tree.Target) tree.Target {
	f.targets += n
	return f.targets - n + 1
}

type stmtList struct{ first, last *tree.Stmt }

// add appends a list.
func (l *stmtList) add(s *tree.Stmt) {
	if s == nil {
		return
	}
	if l.first == nil {
		l.first = s
	} else {
		l.last.Next = s
	}
	for l.last = s; l.last.Next != nil; {
		l.last = l.last.Next
	}
}

// items reads declarations and statements, up to a closing brace.
func (p *parser) items() *tree.Stmt {
	var out stmtList
	for p.tok.Kind != pp.RBrace {
		if p.tok.Kind == pp.EOF {
			p.expected("'}'")
		}
		out.add(p.statement(true))
	}
	return out.first
}

// block reads a block, and leaves its closing brace.
func (p *parser) block() *tree.Stmt {
	p.next()
	p.openScope()
	contract := p.contract
	body := p.items()
	p.contract = contract
	p.closeScope()
	return body
}

// statement reads a statement with its labels, pragmas and attributes, and returns it as a list.
func (p *parser) statement(mayDeclare bool) *tree.Stmt {
	p.nest()
	var out stmtList
	var attrs attributes
	for more := true; more; {
		switch t := p.tok; {
		case t.Kind == kwCase, t.Kind == kwDefault:
			out.add(p.caseLabel(out.last))
		case t.Kind == pp.Ident && p.peek().Kind == pp.Colon:
			out.add(p.namedLabel())
		case t.Kind == pp.Pragma:
			attrs.unroll = cmp.Or(p.pragma(), attrs.unroll)
		case t.Kind == kwAttribute:
			p.attributes(&attrs)
		case t.Kind == kwExtension:
			p.next()
		default:
			more = false
		}
	}
	switch {
	case p.tok.Kind == pp.RBrace && mayDeclare:
	case p.startsDeclaration(p.tok):
		if !mayDeclare {
			p.expected("a statement")
		}
		out.add(p.declaration(attrs))
	default:
		entries := p.fn.entries
		if s := p.unlabelled(); s != nil {
			s.Entered, s.Unroll = p.fn.entries != entries, attrs.unroll
			out.add(s)
		}
	}
	p.depth--
	return out.first
}

func (p *parser) unlabelled() (s *tree.Stmt) {
	t := p.tok
	switch t.Kind {
	case pp.Semicolon:
		p.next()
		return nil
	case pp.LBrace:
		s = p.stmt(tree.Sequence, t.Pos)
		s.Body = p.block()
		p.next()
		return s
	case kwIf:
		s = p.stmt(tree.If, p.next().Pos)
		s.X = p.truth(p.parenthesised("after 'if'"))
		if s.Body = p.statement(false); p.accept(kwElse) {
			s.Else = p.statement(false)
		}
		return s
	case kwWhile:
		s = p.stmt(tree.Loop, p.next().Pos)
		s.X = p.truth(p.parenthesised("after 'while'"))
		p.loopBody(s)
		return s
	case kwFor:
		return p.forStmt()
	case kwSwitch:
		return p.switchStmt()
	case kwDo:
		s = p.stmt(tree.DoLoop, p.next().Pos)
		if p.loopBody(s); !p.accept(kwWhile) {
			p.expected("'while' after the body of 'do'")
		}
		s.X = p.truth(p.parenthesised("after 'while'"))
	case kwBreak, kwContinue, kwGoto:
		s = p.jump()
	case kwReturn:
		s = p.returnStmt()
	default:
		if t.Kind == kwAsm || p.isSoft(t, "asm") {
			p.refuseAsm()
		}
		s = p.stmt(tree.Evaluate, t.Pos)
		s.X = p.rvalue(p.expression())
	}
	p.expect(pp.Semicolon, "after the statement")
	return s
}

func (p *parser) parenthesised(where string) *tree.Expr {
	p.expect(pp.LParen, where)
	e := p.expression()
	p.expect(pp.RParen, "after the condition")
	return e
}

func (p *parser) loopBody(s *tree.Stmt) {
	f := &p.fn
	breakTo, continueTo := f.breakTo, f.continueTo
	s.Target = f.newTargets(2)
	f.breakTo, f.continueTo = s.Target, s.Target+1
	s.Body = p.statement(false)
	f.breakTo, f.continueTo = breakTo, continueTo
}

func (p *parser) forStmt() *tree.Stmt {
	s := p.stmt(tree.Loop, p.next().Pos)
	p.expect(pp.LParen, "after 'for'")
	p.openScope()
	if p.startsDeclaration(p.tok) {
		s.Init = p.declaration(attributes{})
	} else if !p.accept(pp.Semicolon) {
		s.Init = p.stmt(tree.Evaluate, p.tok.Pos)
		s.Init.X = p.rvalue(p.expression())
		p.expect(pp.Semicolon, "in 'for'")
	}
	if p.tok.Kind != pp.Semicolon {
		s.X = p.truth(p.expression())
	}
	if p.expect(pp.Semicolon, "in 'for'"); p.tok.Kind != pp.RParen {
		s.Step = p.rvalue(p.expression())
	}
	p.expect(pp.RParen, "in 'for'")
	p.loopBody(s)
	p.closeScope()
	return s
}

func (p *parser) switchStmt() *tree.Stmt {
	s, f := p.stmt(tree.Switch, p.next().Pos), &p.fn
	if s.X = p.rvalue(p.parenthesised("after 'switch'")); !s.X.Type.IsInteger() {
		p.Fail(s.X.Pos, "a switch needs an integer, not '%v'", s.X.Type)
	}
	s.X, s.Target = p.promoted(s.X), f.newTargets(1)
	s.Cases = &tree.Cases{Default: s.Target}
	breakTo, selector := f.breakTo, f.selector
	f.breakTo, f.selector = s.Target, s
	s.Body = p.statement(false)
	f.breakTo, f.selector = breakTo, selector

	// From outside, the cases are no way in.
	if f.entries -= int32(len(s.Cases.List)); s.Cases.Default != s.Target {
		f.entries--
	}
	sorted := slices.Clone(s.Cases.List)
	slices.SortStableFunc(sorted, func(a, b tree.Case) int { return cmp.Compare(order(a.Low, s.X.Type), order(b.Low, s.X.Type)) })
	for i := 1; i < len(sorted); i++ {
		if order(sorted[i].Low, s.X.Type) <= order(sorted[i-1].High, s.X.Type) {
			p.Fail(max(sorted[i].Pos, sorted[i-1].Pos), "duplicate case value")
		}
	}
	return s
}

// order maps the integers of type t to numbers in the same order.
func order(bits uint64, t types.Type) uint64 {
	if t.IsSigned() {
		return bits ^ 1<<(8*t.Size()-1)
	}
	return bits
}

// caseLabel reads a case or a default. It shares the label before it, if there is one.
func (p *parser) caseLabel(before *tree.Stmt) (s *tree.Stmt) {
	t, selector := p.next(), p.fn.selector
	if selector == nil {
		p.Fail(t.Pos, "'%s' is not in a switch", p.Spelling(t))
	}
	if before == nil {
		s = p.labelStmt(p.fn.newTargets(1), t.Pos)
		before = s
	}
	if cases, typ := selector.Cases, selector.X.Type; t.Kind == kwCase {
		value := func() uint64 { return p.constant(typ, uint64(p.integerConstant(p.conditional())), t.Pos).Bits }
		c := tree.Case{Low: value(), Target: before.Target, Pos: t.Pos}
		if c.High = c.Low; p.accept(pp.Ellipsis) {
			c.High = value()
		}
		if order(c.Low, typ) > order(c.High, typ) {
			p.Fail(t.Pos, "empty case range")
		}
		cases.List = append(cases.List, c)
	} else {
		if cases.Default != selector.Target {
			p.Fail(t.Pos, "multiple default labels in one switch")
		}
		cases.Default = before.Target
	}
	p.fn.entries++
	p.expect(pp.Colon, "after the label")
	return s
}

func (p *parser) labelStmt(target tree.Target, pos pp.Pos) *tree.Stmt {
	s := p.stmt(tree.Label, pos)
	s.Target, s.Entered = target, true
	return s
}

// labelIndex returns the index of the label called n, which may be new.
func (p *parser) labelIndex(n pp.Name) int32 {
	b := &p.names[n]
	if b.label == 0 {
		p.fn.labels = append(p.fn.labels, label{name: n, target: p.fn.newTargets(1)})
		b.label = int32(len(p.fn.labels))
	}
	return b.label - 1
}

func (p *parser) namedLabel() *tree.Stmt {
	t := p.next()
	p.next()
	i := p.labelIndex(t.Name)
	l := &p.fn.labels[i]
	if l.defined {
		p.Fail(t.Pos, "redefinition of label '%s'", p.Text(t.Name))
	}
	l.defined, l.region = true, p.fn.region
	p.fn.entries++
	return p.labelStmt(l.target, t.Pos)
}

func (p *parser) jump() *tree.Stmt {
	t := p.next()
	s := p.stmt(tree.Goto, t.Pos)
	switch t.Kind {
	case kwBreak:
		s.Target = p.fn.breakTo
	case kwContinue:
		s.Target = p.fn.continueTo
	default:
		name := p.expect(pp.Ident, "after 'goto'")
		i := p.labelIndex(name.Name)
		p.fn.jumps = append(p.fn.jumps, jump{i, name.Pos, p.fn.region})
		s.Target = p.fn.labels[i].target
	}
	if s.Target == 0 {
		p.Fail(t.Pos, "'%s' is not in a loop", p.Spelling(t))
	}
	return s
}

// resolveJumps checks a function's gotos, and forgets its labels.
func (p *parser) resolveJumps() {
	for _, j := range p.fn.jumps {
		l := &p.fn.labels[j.label]
		if !l.defined {
			p.Fail(j.pos, "use of undeclared label '%s'", p.Text(l.name))
		}
		for r := j.region; r != l.region; r = r.outer {
			if r == nil {
				p.Fail(j.pos, "cannot jump into a statement expression")
			}
		}
	}
	for _, l := range p.fn.labels {
		p.names[l.name].label = 0
	}
}

func (p *parser) returnStmt() *tree.Stmt {
	s, fn := p.stmt(tree.Return, p.next().Pos), p.fn.sym
	switch result := fn.Type.Elem; {
	case p.tok.Kind == pp.Semicolon:
		if result.Kind != types.Void {
			p.Fail(s.Pos, "non-void function '%s' should return a value", fn.Name)
		}
	case result.Kind != types.Void:
		s.X = p.assigned(p.expression(), result, "returning")
	default:
		if s.X = p.rvalue(p.expression()); s.X.Type.Kind != types.Void {
			p.Fail(s.Pos, "void function '%s' should not return a value", fn.Name)
		}
	}
	return s
}

// statementExpression reads the block of GNU's ({ ... }).
func (p *parser) statementExpression() *tree.Expr {
	f := &p.fn
	if f.sym == nil {
		p.Fail(p.tok.Pos, "a statement expression is not allowed outside a function")
	}
	e := p.expr(tree.Block, voidType, p.tok.Pos)
	entries, selector, tallest := f.entries, f.selector, p.tallest
	f.region, f.selector, p.tallest = &region{f.region}, nil, 0
	e.Stmt = p.block()
	p.above(e, p.tallest)
	f.region, f.entries, f.selector, p.tallest = f.region.outer, entries, selector, max(tallest, p.tallest)
	p.next()

	last := &e.Stmt
	for *last != nil && (*last).Next != nil {
		last = &(*last).Next
	}
	if s := *last; s != nil && s.Kind == tree.Evaluate {
		e.X, e.Type, *last = s.X, s.X.Type, nil
	}
	return e
}
