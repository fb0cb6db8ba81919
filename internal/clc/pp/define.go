package pp

// A macro is a definition.
type macro struct {
	body     span // of Preprocessor.bodies
	params   int32
	function bool
	variadic bool
	special  bool // it has no body, and is known by its name
}

// A span is a range of a slice of tokens that may move.
type span struct{ start, end int32 }

func (s span) of(tokens []Token) []Token { return tokens[s.start:s.end] }

// macroNamed returns the macro called n, or nil. The pointer is good until another is defined.
func (p *Preprocessor) macroNamed(n Name) *macro {
	if p.names[n].macro == unasked {
		p.predefine(n)
	}
	if i := p.names[n].macro; i != undefined {
		return &p.macros[i]
	}
	return nil
}

func (p *Preprocessor) predefine(n Name) {
	p.names[n].macro = undefined
	if name := p.Text(n); isSpecial(name) {
		p.bind(n, macro{special: true})
	} else if text := p.config.Predefined(name); text != "" {
		p.bind(n, p.definition(&lexer{text: text, midLine: true, inDirective: true}))
	}
}

func (p *Preprocessor) bind(n Name, m macro) {
	p.names[n].macro = int32(len(p.macros))
	p.macros = append(p.macros, m)
}

// macroName reads the name after a directive.
func (p *Preprocessor) macroName() Token {
	t := p.lex(&p.lexer)
	if t.Kind == EndOfLine {
		p.Fail(t.Pos, "macro name missing")
	}
	if t.Kind != Ident {
		p.Fail(t.Pos, "macro name must be an identifier")
	}
	return t
}

func (p *Preprocessor) define() {
	name := p.macroName()
	if p.Text(name.Name) == "defined" {
		p.Fail(name.Pos, "'defined' cannot be used as a macro name")
	}
	m := p.definition(&p.lexer)
	if old := p.names[name.Name].macro; old > 0 && !p.sameMacro(p.macros[old], m) {
		p.Warn(name.Pos, "'%s' macro redefined", p.Text(name.Name))
	}
	p.bind(name.Name, m)
}

func (p *Preprocessor) sameMacro(a, b macro) bool {
	x, y := a.body.of(p.bodies), b.body.of(p.bodies)
	if a.body = b.body; a != b || len(x) != len(y) {
		return false
	}
	for i := range x {
		if x[i].Kind != y[i].Kind || x[i].Name != y[i].Name {
			return false
		}
	}
	return true
}

// definition reads what follows a macro's name.
func (p *Preprocessor) definition(l *lexer) macro {
	var m macro
	base := len(p.scratch)
	if l.peek(0) == '(' {
		l.at++
		m.function = true
		m.variadic = p.parameters(l)
		m.params = int32(len(p.scratch) - base)
	}
	m.body.start = int32(len(p.bodies))
	for t := p.lex(l); t.Kind != EndOfLine; t = p.lex(l) {
		p.bodyToken(l, t, &m)
	}
	m.body.end = int32(len(p.bodies))
	p.markPastes(m.body.of(p.bodies))
	for _, t := range p.scratch[base:] {
		p.names[t.Name].param = 0
	}
	p.scratch = p.scratch[:base]
	return m
}

// parameters numbers a macro's parameters, and leaves them on the scratch stack.
func (p *Preprocessor) parameters(l *lexer) (variadic bool) {
	for n := 1; ; n++ {
		t := p.lex(l)
		switch {
		case t.Kind == RParen && n == 1:
			return false
		case t.Kind == Ellipsis:
			t.Name, variadic = p.intern("__VA_ARGS__"), true
		default:
			p.expect(t, Ident, "in macro parameter list")
		}
		if p.names[t.Name].param != 0 {
			p.Fail(t.Pos, "duplicate macro parameter name '%s'", p.Text(t.Name))
		}
		if n > MaxParameters {
			p.Fail(t.Pos, "macro has more parameters than the limit of %d", MaxParameters)
		}
		p.names[t.Name].param = uint16(n)
		p.scratch = append(p.scratch, t)

		if t = p.lex(l); t.Kind == Ellipsis && !variadic {
			t, variadic = p.lex(l), true
		}
		if t.Kind != Comma || variadic {
			p.expect(t, RParen, "in macro parameter list")
			return variadic
		}
	}
}

// bodyToken adds t to the body of m.
func (p *Preprocessor) bodyToken(l *lexer, t Token, m *macro) {
	switch {
	case t.Kind == HashHash:
		t.Kind = pasteOp
	case !m.function:
	case t.Kind == Hash:
		operand := p.lex(l)
		if p.names[operand.Name].param == 0 {
			p.Fail(operand.Pos, "'#' is not followed by a macro parameter")
		}
		t.Kind, t.Name = quotedParam, Name(p.names[operand.Name].param-1)
	case p.names[t.Name].param != 0:
		t.Kind, t.Name = param, Name(p.names[t.Name].param-1)
	case m.variadic && p.Text(t.Name) == "__VA_OPT__":
		p.optionalTokens(l, t, m)
		return
	}
	p.bodies = append(p.bodies, t)
}

func (p *Preprocessor) optionalTokens(l *lexer, keyword Token, m *macro) {
	p.expect(p.lex(l), LParen, "after __VA_OPT__")
	start := len(p.bodies)
	p.bodies = append(p.bodies, Token{Kind: optional, Pos: keyword.Pos})
	for depth := 1; ; {
		t := p.lex(l)
		switch {
		case t.Kind == LParen:
			depth++
		case t.Kind == RParen:
			depth--
		case t.Kind == EndOfLine || p.Text(t.Name) == "__VA_OPT__":
			p.expect(t, RParen, "to end __VA_OPT__")
		}
		if depth == 0 {
			break
		}
		p.bodyToken(l, t, m)
	}
	p.bodies[start].Name = Name(len(p.bodies) - start - 1)
}

// markPastes notes the parameters that are operands of ##, whose arguments are not expanded.
func (p *Preprocessor) markPastes(body []Token) {
	for i, t := range body {
		if t.Kind != pasteOp {
			continue
		}
		if i == 0 || i == len(body)-1 {
			p.Fail(t.Pos, "'##' cannot appear at either end of a macro's expansion")
		}
		for _, operand := range [...]*Token{&body[i-1], &body[i+1]} {
			if operand.Kind == param {
				operand.Kind = rawParam
			}
		}
	}
}

// IsMacro reports whether name is defined.
func (p *Preprocessor) IsMacro(name string) bool { return p.macroNamed(p.intern(name)) != nil }
