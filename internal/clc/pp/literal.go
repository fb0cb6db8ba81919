package pp

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// IsFloat reports whether the spelling of a Number is that of a floating constant.
func IsFloat(text string) bool {
	exponent := byte('e')
	if len(text) > 1 && text[1]|0x20 == 'x' {
		exponent = 'p'
	}
	for i := range len(text) {
		if text[i] == '.' || text[i]|0x20 == exponent {
			return true
		}
	}
	return false
}

// An Integer is an integer constant.
type Integer struct {
	Value                   uint64
	Decimal, Unsigned, Long bool
}

// Integer decodes an integer constant.
func (p *Preprocessor) Integer(t Token) Integer {
	text := p.Text(t.Name)
	var n Integer
	digits, longs := text, 0
	for {
		if c := digits[len(digits)-1] | 0x20; c == 'u' && !n.Unsigned {
			n.Unsigned = true
		} else if c == 'l' && longs < 2 {
			longs++
		} else {
			break
		}
		digits = digits[:len(digits)-1]
	}
	base := 10
	if len(digits) > 1 && digits[0] == '0' {
		switch digits[1] | 0x20 {
		case 'x':
			base, digits = 16, digits[2:]
		case 'b':
			base, digits = 2, digits[2:]
		default:
			base = 8
		}
	}
	var err error
	if n.Value, err = strconv.ParseUint(digits, base, 64); errors.Is(err, strconv.ErrRange) {
		p.Fail(t.Pos, "integer literal is too large to be represented in any integer type")
	} else if err != nil {
		p.Fail(t.Pos, "invalid digit or suffix in integer constant '%s'", text)
	}
	n.Decimal, n.Long = base == 10, longs > 0
	return n
}

// Character decodes a character constant, which is an int.
func (p *Preprocessor) Character(t Token) int64 {
	var buf [8]byte
	chars := p.AppendString(buf[:0], t)
	switch len(chars) {
	case 0:
		p.Fail(t.Pos, "empty character constant")
	case 1:
		return int64(int8(chars[0]))
	}
	var n int32
	for _, c := range chars {
		n = n<<8 | int32(c)
	}
	return int64(n)
}

// AppendString appends the bytes that a string or a character constant stands for.
func (p *Preprocessor) AppendString(dst []byte, t Token) []byte {
	text := p.Text(t.Name)
	p.spend(t.Pos, len(text)/8)
	for text = text[1 : len(text)-1]; ; {
		plain, rest, _ := strings.Cut(text, `\`)
		if dst = append(dst, plain...); rest == "" {
			return dst
		}
		dst, text = p.appendEscape(dst, rest, t.Pos)
	}
}

// appendEscape decodes what follows a backslash, and returns the text after it.
func (p *Preprocessor) appendEscape(dst []byte, text string, pos Pos) ([]byte, string) {
	const octal, hex = "01234567", "0123456789abcdefABCDEF"
	c, rest := text[0], text[1:]
	digits, base, most := hex, 16, len(rest)
	switch {
	case c >= '0' && c <= '7':
		rest, digits, base, most = text, octal, 8, 3
	case c == 'u':
		most = 4
	case c == 'U':
		most = 8
	case c != 'x':
		if i := strings.IndexByte("abefnrtv", c); i >= 0 {
			c = "\a\b\x1b\f\n\r\t\v"[i]
		}
		return append(dst, c), rest
	}
	run := rest[:min(most, len(rest))]
	length := len(run) - len(strings.TrimLeft(run, digits))
	n, err := strconv.ParseUint(run[:length], base, 31)
	if c|0x20 == 'u' {
		if err != nil || length != most || !utf8.ValidRune(rune(n)) {
			p.Fail(pos, "invalid universal character name")
		}
		return utf8.AppendRune(dst, rune(n)), rest[length:]
	}
	if err != nil || n > 0xff {
		p.Fail(pos, "escape sequence is empty or out of range")
	}
	return append(dst, byte(n)), rest[length:]
}
