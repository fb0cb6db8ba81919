package pp

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A lexer is a place in a text.
type lexer struct {
	text        string
	at          int
	base        Pos
	midLine     bool // a token has been read on this line
	inDirective bool // the end of the line is a token, which is never passed
}

func (l *lexer) pos() Pos { return l.base + Pos(l.at) }

// peek returns the byte n ahead, or zero.
func (l *lexer) peek(n int) byte {
	if l.at+n < len(l.text) {
		return l.text[l.at+n]
	}
	return 0
}

// The classes of bytes.
const (
	blank  = ' '
	letter = 'a'
	digit  = '0'
	wide   = 'u' // part of a character beyond ASCII

	wideRow = "uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu"
	classes = " ........ .  ............. ....." + " ...a...........0000000000......" +
		".aaaaaaaaaaaaaaaaaaaaaaaaaa....a" + ".aaaaaaaaaaaaaaaaaaaaaaaaaa....." +
		wideRow + wideRow + wideRow + wideRow
)

// lex reads a token.
func (p *Preprocessor) lex(l *lexer) Token {
	t := Token{flags: p.skipSpace(l)}
	t.Pos = l.pos()
	if l.at == len(l.text) || l.text[l.at] == '\n' {
		if l.inDirective {
			t.Kind = EndOfLine
		}
		return t
	}
	if !l.midLine {
		t.flags |= startsLine
		l.midLine = true
	}
	start := l.at
	switch c := l.text[start]; {
	case classes[c] == letter || classes[c] == wide:
		t.Kind = l.identifier()
	case classes[c] == digit || c == '.' && classes[l.peek(1)] == digit:
		t.Kind = l.number()
	case c == '"' || c == '\'':
		t.Kind = l.quoted()
	default:
		if t.Kind = l.punctuator(); t.Kind != Stray {
			return t
		}
	}
	t.Name = p.intern(l.text[start:l.at])
	return t
}

// skipSpace passes white space and comments.
func (p *Preprocessor) skipSpace(l *lexer) flags {
	start := l.at
	for l.at < len(l.text) {
		switch c := l.text[l.at]; {
		case classes[c] == blank:
			l.at++
			continue
		case c == '\n' && !l.inDirective:
			l.at++
			l.midLine = false
			continue
		case c == '/' && p.skipComment(l), c >= utf8.RuneSelf && l.skipWideSpace():
			continue
		}
		break
	}
	if l.at > start {
		return afterSpace
	}
	return 0
}

// skipWideSpace passes a no-break space or the like, which text from the web often has.
func (l *lexer) skipWideSpace() bool {
	r, size := utf8.DecodeRuneInString(l.text[l.at:])
	if !unicode.IsSpace(r) && r != '\uFEFF' {
		return false
	}
	l.at += size
	return true
}

func (p *Preprocessor) skipComment(l *lexer) bool {
	switch l.peek(1) {
	case '/':
		l.toEndOfLine()
	case '*':
		n := strings.Index(l.text[l.at+2:], "*/")
		if n < 0 {
			p.Fail(l.pos(), "unterminated /* comment")
		}
		l.at += n + 4
	default:
		return false
	}
	return true
}

// toEndOfLine passes and returns the rest of the line, whatever it holds.
func (l *lexer) toEndOfLine() string {
	rest, _, _ := strings.Cut(l.text[l.at:], "\n")
	l.at += len(rest)
	return rest
}

// skipLine passes the rest of the line without making tokens. A comment may carry it further.
func (p *Preprocessor) skipLine(l *lexer) {
	for l.at < len(l.text) {
		switch c := l.text[l.at]; {
		case c == '\n':
			return
		case c == '"' || c == '\'':
			l.quoted()
		case c != '/' || !p.skipComment(l):
			l.at++
		}
	}
}

func (l *lexer) identifier() Kind {
	text, at := l.text, l.at
	for at < len(text) {
		if class := classes[text[at]]; class == letter || class == digit {
			at++
			continue
		} else if class != wide {
			break
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) {
			if at == l.at {
				l.at += size
				return Stray
			}
			break
		}
		at += size
	}
	l.at = at
	return Ident
}

func (l *lexer) number() Kind {
	for l.at++; l.at < len(l.text); l.at++ {
		c, before := l.text[l.at], l.text[l.at-1]|0x20
		exponentSign := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		if classes[c] != letter && classes[c] != digit && c != '.' && !exponentSign {
			break
		}
	}
	return Number
}

// quoted reads a string or a character. If it never ends, the rest of the line is stray.
func (l *lexer) quoted() Kind {
	quote := l.text[l.at]
	for l.at++; l.at < len(l.text) && l.text[l.at] != '\n'; l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\' && l.at+1 < len(l.text) && l.text[l.at+1] != '\n':
			l.at++
		case c == quote:
			l.at++
			if quote == '"' {
				return String
			}
			return Char
		}
	}
	return Stray
}

// punctuators gives the token that a byte is alone, doubled, and before '='.
var punctuators = [utf8.RuneSelf]struct{ alone, doubled, equals Kind }{
	'(': {alone: LParen}, ')': {alone: RParen}, '[': {alone: LBracket}, ']': {alone: RBracket},
	'{': {alone: LBrace}, '}': {alone: RBrace}, ',': {alone: Comma}, ';': {alone: Semicolon},
	':': {alone: Colon}, '?': {alone: Question}, '.': {alone: Dot}, '~': {alone: Tilde},
	'#': {Hash, HashHash, 0}, '!': {Not, 0, Ne}, '=': {Assign, Eq, Eq}, '<': {Lt, Shl, Le}, '>': {Gt, Shr, Ge},
	'|': {Or, OrOr, OrAssign}, '&': {And, AndAnd, AndAssign}, '^': {Xor, 0, XorAssign},
	'+': {Plus, Inc, PlusAssign}, '-': {Minus, Dec, MinusAssign},
	'*': {Star, 0, StarAssign}, '/': {Slash, 0, SlashAssign}, '%': {Percent, 0, PercentAssign},
}

func (l *lexer) punctuator() Kind {
	c, next := l.text[l.at], l.peek(1)
	forms := punctuators[c]
	kind, length := forms.alone, 1
	switch {
	case kind == 0:
		kind = Stray
	case kind <= Semicolon:
	case next == '=' && forms.equals != 0:
		kind, length = forms.equals, 2
	case next == c && forms.doubled != 0:
		kind, length = forms.doubled, 2
		if (kind == Shl || kind == Shr) && l.peek(2) == '=' {
			kind, length = kind-Or+OrAssign, 3
		}
	case c == '.' && next == '.' && l.peek(2) == '.':
		kind, length = Ellipsis, 3
	case strings.HasPrefix(l.text[l.at:], "%:%:"):
		kind, length = HashHash, 4
	default:
		if pair := digraph(c, next); pair != 0 {
			kind, length = pair, 2
		}
	}
	l.at += length
	return kind
}

// digraph returns the token that two different bytes make, or zero.
func digraph(first, second byte) Kind {
	switch [2]byte{first, second} {
	case [2]byte{'-', '>'}:
		return Arrow
	case [2]byte{'<', ':'}:
		return LBracket
	case [2]byte{':', '>'}:
		return RBracket
	case [2]byte{'<', '%'}:
		return LBrace
	case [2]byte{'%', '>'}:
		return RBrace
	case [2]byte{'%', ':'}:
		return Hash
	}
	return 0
}
