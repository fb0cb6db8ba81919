package pp

import (
	"slices"
	"strconv"
	"strings"
)

// An argument of a macro call lies on the scratch stack.
type argument struct {
	raw, expanded span
	isExpanded    bool
}

// expand replaces name, which has just been read. It reports false if that is no use of m.
func (p *Preprocessor) expand(name Token, m macro) bool {
	if m.special {
		return p.expandSpecial(name)
	}
	base, firstArg := len(p.scratch), len(p.args)
	if m.function {
		if t := p.unexpanded(); t.Kind != LParen {
			p.push(t)
			return false
		}
		p.collectArguments(name, &m)
		for _, t := range m.body.of(p.bodies) {
			if t.Kind == param {
				p.expandArgument(name, firstArg+int(t.Name))
			} else if t.Kind == optional {
				p.expandArgument(name, len(p.args)-1)
			}
		}
	}
	result := p.substitute(name, &m, p.args[firstArg:])
	if len(result) > 0 {
		result[0].flags = result[0].flags&^afterSpace | name.flags&afterSpace
	}
	p.names[name.Name].busy = true
	p.pending = append(p.pending, Token{Kind: endOfMacro, Name: name.Name})
	p.push(result...)
	p.scratch, p.args = p.scratch[:base], p.args[:firstArg]
	return true
}

// collectArguments reads up to the closing parenthesis, and adds one argument for each parameter.
func (p *Preprocessor) collectArguments(name Token, m *macro) {
	base, first := len(p.scratch), len(p.args)
	start, wanted := int32(base), int(m.params)
	for depth := 1; depth > 0; {
		t := p.unexpanded()
		switch t.Kind {
		case LParen:
			depth++
		case RParen:
			depth--
		case EOF, endOfArgument, EndOfLine:
			if t.Kind != EndOfLine || p.inDirective {
				p.Fail(name.Pos, "unterminated call of macro '%s'", p.Text(name.Name))
			}
		}
		inRest := m.variadic && len(p.args)-first == wanted-1
		if depth == 0 || depth == 1 && t.Kind == Comma && !inRest {
			end := int32(len(p.scratch))
			p.args = append(p.args, argument{raw: span{start, end}})
			start = end
		} else {
			p.scratch = append(p.scratch, t)
		}
	}
	p.spend(name.Pos, len(p.scratch)-base)
	switch given := len(p.args) - first; {
	case m.variadic && given == wanted-1:
		p.args = append(p.args, argument{})
	case given == wanted, given == 1 && wanted == 0 && len(p.scratch) == base:
	case given < wanted:
		p.Fail(name.Pos, "too few arguments to macro '%s': expected %d, have %d", p.Text(name.Name), wanted, given)
	default:
		p.Fail(name.Pos, "too many arguments to macro '%s': expected %d, have %d", p.Text(name.Name), wanted, given)
	}
}

// expandArgument expands p.args[i] as if it were the rest of the file.
func (p *Preprocessor) expandArgument(name Token, i int) {
	if p.args[i].isExpanded {
		return
	}
	result := p.args[i].raw
	isMacro := func(t Token) bool { return t.Kind == Ident && p.macroNamed(t.Name) != nil }
	if slices.ContainsFunc(result.of(p.scratch), isMacro) {
		p.nest(name.Pos)
		p.pending = append(p.pending, Token{Kind: endOfArgument, Pos: name.Pos})
		p.push(result.of(p.scratch)...)
		result.start = int32(len(p.scratch))
		for t := p.Next(); t.Kind != endOfArgument; t = p.Next() {
			p.scratch = append(p.scratch, t)
		}
		result.end = int32(len(p.scratch))
		p.depth--
	}
	p.args[i].expanded, p.args[i].isExpanded = result, true
}

// substitute returns m's body with args in place, built on the scratch stack.
func (p *Preprocessor) substitute(name Token, m *macro, args []argument) []Token {
	base, body := len(p.scratch), m.body.of(p.bodies)
	p.spend(name.Pos, len(body)+1)
	pasting, leftEmpty := false, true
	for i := 0; i < len(body); i++ {
		t := body[i]
		t.Pos = name.Pos
		operand := []Token{t}
		switch t.Kind {
		case pasteOp:
			pasting = true
			continue
		case optional:
			if rest := args[len(args)-1].expanded; rest.start != rest.end && t.Name > 0 {
				continue
			}
			i += int(t.Name)
			operand = nil
		case quotedParam:
			operand[0] = p.stringify(t, args[t.Name].raw.of(p.scratch))
		case param:
			operand = args[t.Name].expanded.of(p.scratch)
			p.spend(name.Pos, len(operand))
		case rawParam:
			operand = args[t.Name].raw.of(p.scratch)
			p.spend(name.Pos, len(operand))
			// GNU's ", ## __VA_ARGS__" pastes nothing, and drops the comma if there is nothing to follow.
			if pasting && !leftEmpty && m.variadic && int(t.Name) == len(args)-1 && body[i-2].Kind == Comma {
				if pasting = false; len(operand) == 0 {
					p.scratch = p.scratch[:len(p.scratch)-1]
				}
			}
		}
		switch end := len(p.scratch); {
		case len(operand) == 0:
			leftEmpty = leftEmpty || !pasting
		case pasting && !leftEmpty:
			p.scratch[end-1] = p.paste(p.scratch[end-1], operand[0])
			p.scratch = append(p.scratch, operand[1:]...)
		default:
			p.scratch = append(p.scratch, operand...)
			p.scratch[end].flags = p.scratch[end].flags&^afterSpace | t.flags&afterSpace
			leftEmpty = false
		}
		pasting = false
	}
	return p.scratch[base:]
}

func (p *Preprocessor) paste(left, right Token) Token {
	l := lexer{text: p.Spelling(left) + p.Spelling(right), midLine: true}
	p.spend(left.Pos, len(l.text))
	var t Token
	if !strings.HasPrefix(l.text, "/*") {
		t = p.lex(&l)
	}
	if t.Kind == EOF || l.at < len(l.text) {
		p.Fail(left.Pos, "pasting formed '%s', an invalid preprocessing token", l.text)
	}
	t.Pos, t.flags = left.Pos, left.flags&afterSpace
	return t
}

// spell writes tokens out, with a space where there was any.
func (p *Preprocessor) spell(pos Pos, tokens []Token, escape bool) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.flags&afterSpace != 0 {
			text.WriteByte(' ')
		}
		s := p.Spelling(t)
		if escape && (t.Kind == String || t.Kind == Char) {
			s = escaped(s)
		}
		p.spend(pos, len(s))
		text.WriteString(s)
	}
	return text.String()
}

func escaped(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), `"`, `\"`)
}

func (p *Preprocessor) stringify(at Token, tokens []Token) Token {
	return p.made(at, String, `"`+p.spell(at.Pos, tokens, true)+`"`)
}

// made returns a token that takes the place of at.
func (p *Preprocessor) made(at Token, kind Kind, text string) Token {
	return Token{Kind: kind, flags: at.flags & afterSpace, Name: p.intern(text), Pos: at.Pos}
}

func isSpecial(name string) bool {
	switch name {
	case "__LINE__", "__FILE__", "__COUNTER__", "__INCLUDE_LEVEL__", "_Pragma", "__has_include", "__has_include_next",
		"__has_builtin", "__has_attribute", "__has_feature", "__has_extension", "__has_c_attribute", "__has_warning":
		return true
	}
	return false
}

func (p *Preprocessor) expandSpecial(name Token) bool {
	var n int
	switch text := p.Text(name.Name); text {
	case "_Pragma":
		return p.pragmaOperator(name)
	case "__FILE__":
		file := p.Line(name.Pos).File
		p.spend(name.Pos, len(file))
		p.push(p.made(name, String, `"`+escaped(file)+`"`))
		return true
	case "__LINE__":
		n = p.Line(name.Pos).Number
	case "__INCLUDE_LEVEL__":
		n = len(p.outer)
	case "__COUNTER__":
		n = p.counter
		p.counter++
	default:
		if p.query(name, text) {
			n = 1
		}
	}
	p.push(p.made(name, Number, strconv.Itoa(n)))
	return true
}

// query reads the operand of __has_include or its like, and answers.
func (p *Preprocessor) query(name Token, text string) (has bool) {
	p.nest(name.Pos)
	p.expect(p.unexpanded(), LParen, "after "+text)
	if strings.HasPrefix(text, "__has_include") {
		header, _, _ := p.findHeader(p.headerName(), text == "__has_include_next")
		has = header != nil
	} else {
		operand := p.unexpanded()
		if operand.Kind != String {
			p.expect(operand, Ident, "after "+text)
		}
		has = p.config.Has(text, p.Text(operand.Name))
	}
	p.expect(p.unexpanded(), RParen, "after the operand of "+text)
	p.depth--
	return has
}
