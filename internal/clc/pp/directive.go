package pp

import (
	"strconv"
	"strings"
)

// A condition is an #if that has not ended.
type condition struct {
	pos            Pos
	taken, sawElse bool
}

// directive obeys the line after a '#'.
func (p *Preprocessor) directive() {
	p.inDirective = true
	t := p.lex(&p.lexer)
	switch name := p.Text(t.Name); name {
	case "define":
		p.define()
	case "undef":
		n := p.macroName().Name
		p.names[n].macro = undefined
	case "if", "ifdef", "ifndef":
		taken := p.test(name)
		p.conditions = append(p.conditions, condition{pos: t.Pos, taken: taken})
		if !taken {
			p.skipGroups()
		}
	case "elif", "elifdef", "elifndef", "else", "endif":
		if !p.nextGroup(t) {
			p.skipGroups()
		}
	case "include", "include_next":
		p.include(t, name == "include_next")
		return
	case "line":
		p.line(p.Next())
	case "pragma":
		tokens := p.pragma(&p.lexer, t.Pos)
		p.endDirective()
		p.push(tokens...)
		return
	case "error":
		p.Fail(t.Pos, "#error %s", strings.TrimSpace(p.toEndOfLine()))
	case "warning":
		p.Warn(t.Pos, "%s", strings.TrimSpace(p.toEndOfLine()))
	case "ident", "sccs":
	default:
		if t.Kind == Number {
			p.line(t)
		} else if t.Kind != EndOfLine {
			p.Fail(t.Pos, "invalid preprocessing directive #%s", p.Spelling(t))
		}
	}
	p.endDirective()
}

// endDirective drops what is left of the line.
func (p *Preprocessor) endDirective() {
	for len(p.pending) > 0 {
		p.unexpanded()
	}
	p.skipLine(&p.lexer)
	p.inDirective = false
}

// test evaluates the condition of the directive called if, ifdef or ifndef.
func (p *Preprocessor) test(name string) bool {
	if name == "if" {
		return p.evaluate()
	}
	return (p.macroNamed(p.macroName().Name) != nil) == (name == "ifdef")
}

// nextGroup obeys an #elif, #else or #endif, and reports whether what follows is to be read.
func (p *Preprocessor) nextGroup(t Token) bool {
	name, top := p.Text(t.Name), len(p.conditions)-1
	if top < p.outerConditions {
		p.Fail(t.Pos, "#%s without #if", name)
	}
	c := &p.conditions[top]
	switch {
	case name == "endif":
		p.conditions = p.conditions[:top]
		return true
	case c.sawElse:
		p.Fail(t.Pos, "#%s after #else", name)
	}
	if c.sawElse = name == "else"; c.taken {
		return false
	}
	c.taken = c.sawElse || p.test(name[len("el"):])
	return c.taken
}

// skipGroups passes lines up to the directive that starts a group which is to be read.
func (p *Preprocessor) skipGroups() {
	for depth := 0; ; {
		p.endDirective()
		p.skipSpace(&p.lexer)
		if p.at == len(p.text) {
			return
		}
		p.inDirective, p.midLine = true, true
		if c := p.peek(0); c != '#' && c != '%' || p.punctuator() != Hash {
			continue
		}
		switch t := p.lex(&p.lexer); p.Text(t.Name) {
		case "if", "ifdef", "ifndef":
			depth++
		case "elif", "elifdef", "elifndef", "else", "endif":
			if depth == 0 && p.nextGroup(t) {
				return
			}
			if p.Text(t.Name) == "endif" {
				depth--
			}
		}
	}
}

// line obeys #line, or the marker that another preprocessor left.
func (p *Preprocessor) line(t Token) {
	number, err := strconv.ParseInt(p.Text(t.Name), 10, 32)
	if t.Kind != Number || err != nil {
		p.Fail(t.Pos, "#line needs a line number")
	}
	mark := lineMark{number: int(number), name: p.Line(t.Pos).File}
	if name := p.Next(); name.Kind != EndOfLine {
		p.expect(name, String, "after the line number")
		mark.name = string(p.AppendString(nil, name))
	}
	p.endDirective()
	mark.index = p.file.lineAt(p.pos()) + 1
	p.file.marks = append(p.file.marks, mark)
}

// pragma obeys the pragma that l stands at. If it is for the parser, it returns its tokens.
func (p *Preprocessor) pragma(l *lexer, pos Pos) []Token {
	tokens := append(make([]Token, 0, 8), Token{Kind: Pragma, Pos: pos})
	for tokens[len(tokens)-1].Kind != EndOfLine {
		tokens = append(tokens, p.lex(l))
	}
	word := func(i int) string { return p.Text(tokens[min(i, len(tokens)-1)].Name) }
	keywords := 1
	switch word(1) {
	case "once":
		if h := p.headers[p.file.name]; h != nil {
			h.once = true
		}
		return nil
	case "push_macro", "pop_macro":
		p.saveMacro(p.intern(strings.Trim(word(3), `"`)), word(1) == "push_macro")
		return nil
	case "unroll", "nounroll", "pack":
	case "OPENCL", "STDC", "clang", "GCC":
		switch word(2) {
		case "FP_CONTRACT", "EXTENSION", "fp":
			keywords = len(tokens) - 2
		case "loop", "unroll", "nounroll":
			keywords = 2
		default:
			return nil
		}
	default:
		return nil
	}
	for i := range keywords {
		tokens[1+i].flags |= painted
	}
	return tokens
}

func (p *Preprocessor) saveMacro(n Name, save bool) {
	if p.saved == nil {
		p.saved = map[Name][]int32{}
	}
	if stack := p.saved[n]; save {
		p.saved[n] = append(stack, p.names[n].macro)
	} else if top := len(stack) - 1; top >= 0 {
		p.names[n].macro, p.saved[n] = stack[top], stack[:top]
	}
}

// pragmaOperator obeys _Pragma. In a macro's argument, it waits for the rescan.
func (p *Preprocessor) pragmaOperator(name Token) bool {
	if p.depth > 0 || p.inDirective {
		return false
	}
	p.depth++
	p.expect(p.Next(), LParen, "after _Pragma")
	operand := p.Next()
	p.expect(operand, String, "in _Pragma")
	p.expect(p.Next(), RParen, "after the operand of _Pragma")
	p.depth--

	text := p.Text(operand.Name)
	text = strings.ReplaceAll(strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`), `\\`, `\`)
	p.spend(name.Pos, len(text))
	if strings.Count(text, "/*") > 0 && strings.LastIndex(text, "*/") < strings.LastIndex(text, "/*")+2 {
		p.Fail(operand.Pos, "unterminated /* comment")
	}
	tokens := p.pragma(&lexer{text: text, midLine: true, inDirective: true}, name.Pos)
	for i := range tokens {
		tokens[i].Pos = name.Pos
	}
	p.push(tokens...)
	return true
}
