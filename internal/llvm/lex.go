package llvm

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A kind classifies a token. That of a punctuation mark is its character.
type kind uint8

const (
	tEOF kind = iota
	tWord
	tLabel  // name: or "name":
	tNumber // anything that starts like one
	tString
	tLocal    // %name
	tGlobal   // @name
	tMetadata // !name
	tComdat   // $name
	tHash     // #0 or #dbg_value
	tSummary  // ^0
)

// A token's text is a part of the source, without its sigil, quotes or colon.
// Only a string with an escape in it is copied.
type token struct {
	kind     kind
	numbered bool // the name is a bare number
	off      int32
	text     string
}

type lexer struct {
	name, src string
	tok       token
	pos       int // where tok ends
	last      int // where the token before it ends
}

// An Error is a fault at a place in the text.
type Error struct {
	File      string
	Line, Col int
	Msg       string
	Excerpt   string // the line, and a caret under the place
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s\n%s", e.File, e.Line, e.Col, e.Msg, e.Excerpt)
}

func (l *lexer) errorAt(off int32, msg string) *Error {
	before, after := l.src[:off], l.src[off:]
	line := 1 + strings.Count(before, "\n")
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	col := 1 + utf8.RuneCountInString(before)

	const context = 120 // bytes shown on each side
	before, after = printable(before[max(len(before)-context, 0):]), printable(after[:min(len(after), context)])
	excerpt := strings.TrimRight(before+after, " ") + "\n" + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
	return &Error{l.name, line, col, printable(msg), excerpt}
}

// printable keeps the source's control characters out of a message.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, s)
}

// failAt ends the parse.
func (l *lexer) failAt(off int32, format string, args ...any) {
	panic(l.errorAt(off, fmt.Sprintf(format, args...)))
}

func (l *lexer) fail(format string, args ...any) { l.failAt(l.tok.off, format, args...) }

func (l *lexer) expected(what string) {
	if l.tok.kind == tEOF {
		l.fail("expected %s, but the file ends", what)
	}
	l.fail("expected %s, not '%.40s'", what, l.src[l.tok.off:l.pos])
}

func isDigit(c byte) bool { return c-'0' < 10 }

// isNameByte reports whether c is a letter, a digit or one of $ - . _
func isNameByte(c byte) bool {
	const low, high uint64 = 1<<'$' | 1<<'-' | 1<<'.' | 0x3ff<<'0', (1<<26-1)<<('A'-64) | 1<<('_'-64) | (1<<26-1)<<('a'-64)
	return (low>>c|high>>(c-64))&1 != 0
}

func isNumeral(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

// peek returns the byte at i, or zero past the end.
func (l *lexer) peek(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) nameEnd(i int) int {
	for src := l.src; i < len(src) && isNameByte(src[i]); {
		i++
	}
	return i
}

// commentEnd returns the end of the comment at i, or i if there is none.
func (l *lexer) commentEnd(i int) int {
	switch rest := l.src[i:]; {
	case rest[0] == ';':
		if n := strings.IndexAny(rest, "\r\n"); n >= 0 {
			return i + n
		}
		return len(l.src)
	case strings.HasPrefix(rest, "/*"):
		n := strings.Index(rest[2:], "*/")
		if n < 0 {
			l.failAt(int32(i), "this comment does not end")
		}
		return i + n + 4
	}
	return i
}

func (l *lexer) stringEnd(i int) int {
	n := strings.IndexByte(l.src[i+1:], '"')
	if n < 0 {
		l.failAt(int32(i), "this string does not end")
	}
	return i + n + 2
}

// seek makes the token at off the current one.
func (l *lexer) seek(off int32) {
	l.pos = int(off)
	l.next()
}

func (l *lexer) next() {
	src, i := l.src, l.pos
	l.last = i
	for i < len(src) {
		switch c := src[i]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			i++
		case c == ';' || c == '/' && l.peek(i+1) == '*':
			i = l.commentEnd(i)
		default:
			l.tok.off, l.tok.numbered = int32(i), false
			l.scan(c, i)
			return
		}
	}
	l.tok, l.pos = token{off: int32(i)}, i
}

func (l *lexer) scan(c byte, i int) {
	switch c {
	case ',', '=', '(', ')', '[', ']', '{', '}', '<', '>', '*', '|', ':':
		l.tok.kind, l.pos = kind(c), i+1
	case '%':
		l.scanName(tLocal, i+1)
	case '@':
		l.scanName(tGlobal, i+1)
	case '#':
		l.scanName(tHash, i+1)
	case '^':
		l.scanName(tSummary, i+1)
	case '!':
		l.scanMetadata(i + 1)
	case '"':
		l.scanString(tString, i)
		if l.peek(l.pos) == ':' {
			l.tok.kind = tLabel
			l.pos++
		}
	default:
		l.scanWord(c, i)
	}
}

func (l *lexer) scanWord(c byte, i int) {
	if c != '+' && !isNameByte(c) {
		l.fail("unexpected character %q", l.src[i:i+1])
	}
	end := l.nameEnd(i + 1)
	switch {
	case l.peek(end) == ':':
		l.tok.kind, l.tok.text, l.pos = tLabel, l.src[i:end], end+1
		l.tok.numbered = isNumeral(l.tok.text)
		return
	case c == '$':
		l.scanName(tComdat, i+1)
		return
	case isDigit(c) || c == '-' || c == '+':
		l.tok.kind = tNumber
		if l.peek(end) == '+' { // in an exponent
			end = l.nameEnd(end + 1)
		} else if c != '0' && l.src[end-1] == 'x' { // <2x i8>
			end--
		}
	default:
		l.tok.kind = tWord
	}
	l.tok.text, l.pos = l.src[i:end], end
}

func (l *lexer) scanName(k kind, i int) {
	if l.peek(i) == '"' {
		l.scanString(k, i)
	} else {
		l.pos = l.nameEnd(i)
		l.tok.kind, l.tok.text = k, l.src[i:l.pos]
		l.tok.numbered = isNumeral(l.tok.text)
	}
	if l.tok.text == "" {
		l.fail("expected a name after '%c'", l.src[i-1])
	}
}

// scanMetadata scans a name that has escapes but no quotes, or else a lone '!'.
func (l *lexer) scanMetadata(i int) {
	end := l.nameEnd(i)
	for l.peek(end) == '\\' {
		end = l.nameEnd(end + 1)
	}
	l.tok.kind, l.tok.text, l.pos = tMetadata, unescape(l.src[i:end]), end
	l.tok.numbered = isNumeral(l.src[i:end])
	if end == i {
		l.tok.kind = '!'
	}
}

func (l *lexer) scanString(k kind, i int) {
	l.pos = l.stringEnd(i)
	l.tok.kind, l.tok.text = k, unescape(l.src[i+1:l.pos-1])
}

// unescape replaces \\ and \XX. Any other backslash stands for itself.
func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := [1]byte{s[i]}
		if strings.HasPrefix(s[i:], `\\`) {
			i++
		} else if s[i] == '\\' && i+2 < len(s) {
			if n, _ := hex.Decode(c[:], []byte(s[i+1:i+3])); n == 1 {
				i += 2
			}
		}
		out = append(out, c[0])
	}
	return string(out)
}

// matters marks the bytes that skipGroup looks at.
var matters = [256]bool{'"': true, ';': true, '/': true, '(': true, ')': true, '{': true, '}': true}

// skipGroup moves past the bracket that closes the current one, without making tokens.
func (l *lexer) skipGroup() {
	opener, closer := byte(l.tok.kind), byte('}')
	if opener == '(' {
		closer = ')'
	}
	for src, i, depth := l.src, l.pos, 1; i < len(src); i++ {
		if !matters[src[i]] {
			continue
		}
		switch c := src[i]; c {
		case '"':
			i = l.stringEnd(i) - 1
		case ';', '/':
			i = max(l.commentEnd(i)-1, i)
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				l.seek(int32(i + 1))
				return
			}
		}
	}
	l.fail("this '%c' is never closed", opener)
}

func (l *lexer) is(word string) bool { return l.tok.kind == tWord && l.tok.text == word }

// word returns the current token if it is a word.
func (l *lexer) word() string {
	if l.tok.kind == tWord {
		return l.tok.text
	}
	return ""
}

func (l *lexer) accept(k kind) bool {
	ok := l.tok.kind == k
	if ok {
		l.next()
	}
	return ok
}

func (l *lexer) acceptWord(word string) bool { return l.is(word) && l.accept(tWord) }

func (l *lexer) expect(mark kind) {
	if !l.accept(mark) {
		l.expected(fmt.Sprintf("'%c'", mark))
	}
}

func (l *lexer) expectWord(word string) {
	if !l.acceptWord(word) {
		l.expected("'" + word + "'")
	}
}

// take consumes a token of kind k.
func (l *lexer) take(k kind, what string) token {
	tok := l.tok
	if !l.accept(k) {
		l.expected(what)
	}
	return tok
}

func (l *lexer) text() string { return l.take(tString, "a string").text }

// list calls item for each element of a list with commas, and consumes its closing mark.
func (l *lexer) list(closer kind, item func()) {
	if l.accept(closer) {
		return
	}
	for item(); l.accept(','); {
		item()
	}
	l.expect(closer)
}
