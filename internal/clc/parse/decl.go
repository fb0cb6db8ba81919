package parse

import (
	"cmp"
	"strings"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// declaration reads a declaration or a function's definition, after any attrs.
// It returns the list of statements that initialise private variables.
func (p *parser) declaration(attrs attributes) *tree.Stmt {
	if p.tok.Kind == kwStaticAssert {
		p.staticAssert()
		return nil
	}
	if p.tok.Kind == kwAsm {
		p.refuseAsm()
	}
	spec := specifiers{attrs: attrs}
	if p.specifiers(&spec); p.accept(pp.Semicolon) {
		return nil
	}
	var out stmtList
	for more := true; more; more = p.accept(pp.Comma) {
		switch d := p.declarator(&spec, named); {
		case d.name == 0:
			p.expected("a name")
		case spec.storage == kwTypedef:
			p.typedef(&d)
		case d.typ.Kind == types.Func:
			if s := p.function(&spec, &d); p.tok.Kind == pp.LBrace && p.scope == 0 {
				p.functionBody(s, &d)
				return nil
			}
		case spec.kernel || spec.inline:
			p.Fail(d.pos, "'kernel' and 'inline' can only appear on functions")
		default:
			out.add(p.variable(&spec, &d))
		}
	}
	p.expect(pp.Semicolon, "after the declaration")
	return out.first
}

func (p *parser) refuseAsm() { p.Fail(p.tok.Pos, "inline assembly is not supported") }

func (p *parser) staticAssert() {
	pos := p.next().Pos
	p.expect(pp.LParen, "after _Static_assert")
	holds := p.integerConstant(p.conditional()) != 0
	message := "static assertion failed"
	if p.accept(pp.Comma) {
		message += ": " + string(p.stringBytes())
	}
	p.expect(pp.RParen, "after the assertion")
	p.expect(pp.Semicolon, "after the assertion")
	if !holds {
		p.Fail(pos, "%s", message)
	}
}

func (p *parser) typedef(d *declarator) {
	t, name := d.typ, p.Text(d.name)
	if d.attrs.align != 0 {
		t = t.Aligned(d.attrs.align)
	}
	if (t.Kind == types.Struct || t.IsEnum()) && t.Tag.Alias == "" {
		t.Tag.Alias = name
	}
	if old := p.inThisScope(p.names[d.name].name); old != nil && old.Kind == tree.Typedef {
		if !types.Compatible(old.Type, t) {
			p.Fail(d.pos, "typedef redefinition with different types ('%v' vs '%v')", t, old.Type)
		}
		return
	}
	p.declare(d.name, p.symbol(tree.Typedef, name, t, d.pos))
}

// linked returns the symbol with linkage that d declares, which may be an old one, and puts it in scope.
func (p *parser) linked(kind tree.SymbolKind, spec *specifiers, d *declarator) (s *tree.Symbol, isNew bool) {
	name, overloads := p.Text(d.name), 0
	here := p.inThisScope(p.names[d.name].name)
	for s = p.names[d.name].linked; s != nil; s = s.Next {
		if s.Kind != kind || kind == tree.Variable || !s.Overload && !d.attrs.overloadable || types.SameParams(s.Type, d.typ) {
			break
		}
		if overloads++; overloads == MaxOverloads {
			p.Fail(d.pos, "'%s' has more overloads than the limit of %d", name, MaxOverloads)
		}
	}
	switch isNew = s == nil; {
	case !isNew && s.Kind != kind, here != nil && here != s && (here.Kind != kind || kind == tree.Variable):
		p.Fail(d.pos, "redefinition of '%s' as a different kind of symbol", name)
	case isNew:
		s = p.symbol(kind, name, d.typ, d.pos)
		s.Next, p.names[d.name].linked = p.names[d.name].linked, s
		if spec.storage == kwStatic {
			s.Linkage = ir.Internal
		}
	case !types.Compatible(s.Type, d.typ) || s.Type.Space != d.typ.Space:
		p.Fail(d.pos, "conflicting types for '%s': '%v', and before '%v'", name, d.typ, s.Type)
	case spec.storage == kwStatic && s.Linkage != ir.Internal:
		p.Fail(d.pos, "static declaration of '%s' follows non-static declaration", name)
	}
	if here == nil {
		p.bind(d.name, false, s)
	}
	if d.attrs.label != "" {
		s.Link, s.Labelled = d.attrs.label, true
	}
	if d.attrs.weak && s.Linkage == ir.External {
		s.Linkage = ir.WeakAny
	}
	return s, isNew
}

func (p *parser) function(spec *specifiers, d *declarator) *tree.Symbol {
	s, isNew := p.linked(tree.Function, spec, d)
	if d.typ.Variadic && s.Name != "printf" {
		p.Fail(d.pos, "variadic functions are not allowed in OpenCL C")
	}
	if isNew {
		s.Overload, s.Inline, s.Body = d.attrs.overloadable, true, &tree.Body{}
		if s.Overload && !s.Labelled {
			s.Link = types.Mangle(s.Name, s.Type, s.Linkage == ir.Internal)
		}
	}
	s.Inline = s.Inline && spec.inline && spec.storage != kwExtern
	s.Body.ReqdGroupSize = cmp.Or(d.attrs.groupSize, s.Body.ReqdGroupSize)
	s.Body.ReqdSubGroup = cmp.Or(d.attrs.subGroup, s.Body.ReqdSubGroup)
	s.Body.GroupHint, s.Body.TypeHint = cmp.Or(d.attrs.groupHint, s.Body.GroupHint), cmp.Or(d.attrs.typeHint, s.Body.TypeHint)
	if s.Kernel = s.Kernel || spec.kernel; s.Kernel {
		p.checkKernel(s, d)
	}
	return s
}

func (p *parser) checkKernel(s *tree.Symbol, d *declarator) {
	if s.Type.Elem.Kind != types.Void {
		p.Fail(d.pos, "a kernel must have void return type")
	}
	if s.Linkage == ir.Internal {
		p.Fail(d.pos, "a kernel cannot be declared static")
	}
	for _, param := range d.params {
		switch t := param.typ; {
		case t.Kind == types.Bool, t.Kind == types.Event:
			p.Fail(param.pos, "'%v' cannot be the type of a kernel's parameter", t)
		case t.Kind == types.Pointer && (t.Elem.Space == types.Private || t.Elem.Space == types.Generic):
			p.Fail(param.pos, "a kernel's pointer parameter must point into the __global, __constant or __local address space")
		}
	}
}

func (p *parser) functionBody(s *tree.Symbol, d *declarator) {
	if s.Defined {
		p.Fail(d.pos, "redefinition of '%s'", s.Name)
	}
	if len(d.params) != len(s.Type.Params) {
		p.Fail(d.pos, "a function's definition must list its parameters")
	}
	s.Defined, s.Pos = true, d.pos
	p.unit.Definitions = append(p.unit.Definitions, s)
	p.needComplete(s.Type.Elem, d.pos)
	p.fn = function{sym: s, labels: p.fn.labels[:0], jumps: p.fn.jumps[:0]}
	p.openScope()
	body, start := s.Body, p.exprs.used()
	body.Params = make([]*tree.Symbol, len(d.params))
	for i, param := range d.params {
		body.Params[i] = p.private(p.Text(param.name), param.typ, param.pos)
		if s.Kernel {
			body.Spellings = append(body.Spellings, p.spellingOf(param))
		}
		if p.needComplete(param.typ, param.pos); param.name != 0 {
			p.declare(param.name, body.Params[i])
		}
	}
	p.next()
	contract := p.contract
	body.Stmt = p.items()
	body.End, body.Size, p.contract = p.tok.Pos, p.exprs.used()-start, contract
	p.resolveJumps()
	p.closeScope()
	p.fn.sym = nil
	p.next()
}

func (p *parser) spellingOf(param parameter) tree.Spelling {
	s := tree.Spelling{Restrict: param.restrict}
	if param.typedef != 0 {
		s.Typedef = p.Text(param.typedef) + strings.Repeat("*", param.stars)
	}
	return s
}

// needComplete fails if t is neither void nor complete.
func (p *parser) needComplete(t types.Type, pos pp.Pos) {
	if t.Kind != types.Void && !t.IsComplete() {
		p.Fail(pos, "'%v' is an incomplete type", t)
	}
}

// private returns a private variable.
func (p *parser) private(name string, t types.Type, pos pp.Pos) *tree.Symbol {
	s := p.symbol(tree.Variable, name, t.Qualified(0, types.Private), pos)
	s.Align, s.InMemory = t.Align(), t.IsAggregate() || t.Qual&(types.Volatile|types.Atomic) != 0
	return s
}

// static returns a variable that no other module sees, and that lasts as long as the program or the work-group.
func (p *parser) static(name, link string, t types.Type, pos pp.Pos) *tree.Symbol {
	s := p.symbol(tree.Variable, name, t, pos)
	s.Link, s.Linkage, s.Static, s.Defined, s.Align = link, ir.Internal, true, true, t.Align()
	return s
}

// variable declares a variable, and reads its initialiser.
func (p *parser) variable(spec *specifiers, d *declarator) *tree.Stmt {
	var deduced *tree.Expr
	if spec.deduced {
		p.expect(pp.Assign, "after a variable of __auto_type")
		deduced = p.rvalue(p.assignment())
		d.typ = deduced.Type.Qualified(spec.typ.Qual, spec.typ.Space)
	}
	hasInit := deduced != nil || p.accept(pp.Assign)
	s := p.variableSymbol(spec, d, hasInit)
	if t := s.Type; t.Kind == types.Void || !t.IsComplete() && s.Defined && (t.Kind != types.Array || !hasInit) {
		p.Fail(d.pos, "variable has incomplete type '%v'", t)
	}
	s.Align = max(s.Align, s.Type.Align(), d.attrs.align)
	switch space := s.Type.Space; {
	case hasInit && space == types.Local:
		p.Fail(d.pos, "a __local variable cannot have an initialiser")
	case hasInit:
		p.initialise(s, deduced)
	case space == types.Constant && spec.storage != kwExtern && s.Image == nil:
		p.Fail(d.pos, "a variable in the __constant address space must be initialised")
	}
	if !hasInit || s.Static {
		return nil
	}
	stmt := p.stmt(tree.Declare, d.pos)
	stmt.Sym = s
	return stmt
}

func (p *parser) variableSymbol(spec *specifiers, d *declarator, hasInit bool) (s *tree.Symbol) {
	name, space := p.Text(d.name), d.typ.Space
	switch {
	case p.scope == 0 || spec.storage == kwExtern:
		return p.programVariable(spec, d, hasInit)
	case space == types.Local:
		if !p.fn.sym.Kernel {
			p.Fail(d.pos, "a __local variable can only be declared in a kernel")
		}
		s = p.static(name, p.fn.sym.Name+"."+name, d.typ, d.pos)
	case space == types.Constant || spec.storage == kwStatic:
		s = p.static(name, p.fn.sym.Name+"."+name, p.programType(d.typ, d.pos), d.pos)
	case space > types.Private:
		p.Fail(d.pos, "a function's variable cannot be in the %v address space", space)
	default:
		s = p.private(name, d.typ, d.pos)
		s.Defined = true
	}
	p.declare(d.name, s)
	return s
}

func (p *parser) programVariable(spec *specifiers, d *declarator, hasInit bool) *tree.Symbol {
	d.typ = p.programType(d.typ, d.pos)
	s, _ := p.linked(tree.Variable, spec, d)
	if s.Static = true; !s.Type.IsComplete() {
		s.Type = d.typ
	}
	switch {
	case hasInit && p.scope > 0:
		p.Fail(d.pos, "an extern variable in a function cannot have an initialiser")
	case hasInit && s.Image != nil:
		p.Fail(d.pos, "redefinition of '%s'", s.Name)
	case !s.Defined && (hasInit || spec.storage != kwExtern):
		s.Defined = true
		p.unit.Definitions = append(p.unit.Definitions, s)
	}
	return s
}

// programType puts t in the address space of a variable that lasts as long as the program.
func (p *parser) programType(t types.Type, pos pp.Pos) types.Type {
	switch {
	case t.Space == types.Constant:
		return t
	case !p.Generic:
		p.Fail(pos, "before OpenCL C 2.0, a program scope or static variable must be in the __constant address space")
	case t.Space != types.NoSpace && t.Space != types.Global:
		p.Fail(pos, "a program scope or static variable must be in the __global or __constant address space")
	}
	return t.Qualified(0, types.Global)
}
