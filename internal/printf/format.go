package printf

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// MaxField is where a field's width and precision stop growing.
const MaxField = 4096

// Append appends the text of an Output record, as OpenCL C defines it. A conversion
// that is unknown, or whose argument is missing or unfit, appears as it is written.
func Append(out []byte, r Record) []byte {
	p := printer{format: string(r.Values[0].Text), args: r.Values[1:]}
	for {
		at := strings.IndexByte(p.format, '%')
		if at < 0 {
			return append(out, p.format...)
		}
		written := p.format[at:]
		out, p.format = append(out, p.format[:at]...), written[1:]
		c := p.conversion()
		if c.verb == '%' {
			out = append(out, '%')
			continue
		}
		v, ok := p.next()
		if !ok || !c.takes(v.Type) {
			out = append(out, written[:len(written)-len(p.format)]...)
			continue
		}
		for i, x := range v.Lanes {
			if i > 0 {
				out = append(out, ',')
			}
			out = c.append(out, v, x)
		}
	}
}

type printer struct {
	format string
	args   []Value
}

type conversion struct {
	flags     string
	width     int
	precision int // negative if none is given
	lanes     int
	length    string
	verb      byte // 0 if the format ends first
}

func (p *printer) next() (v Value, ok bool) {
	if ok = len(p.args) > 0; ok {
		v, p.args = p.args[0], p.args[1:]
	}
	return v, ok
}

// span takes from the format the characters that are among the given ones.
func (p *printer) span(among string) string {
	rest := strings.TrimLeft(p.format, among)
	taken := p.format[:len(p.format)-len(rest)]
	p.format = rest
	return taken
}

func (p *printer) accept(prefix string) (found bool) {
	p.format, found = strings.CutPrefix(p.format, prefix)
	return found
}

func (p *printer) number() int {
	n, _ := strconv.Atoi(p.span("0123456789")) // the greatest int if it is out of range
	if p.accept("*") {
		if v, ok := p.next(); ok {
			n = int(int32(v.Lanes[0]))
		}
	}
	return max(min(n, MaxField), -MaxField)
}

// conversion reads what follows a percent sign.
func (p *printer) conversion() conversion {
	c := conversion{flags: p.span("-+ #0"), precision: -1, lanes: 1}
	if c.width = p.number(); c.width < 0 {
		c.flags, c.width = c.flags+"-", -c.width
	}
	if p.accept(".") {
		c.precision = p.number()
	}
	if p.accept("v") {
		c.lanes = p.number()
	}
	if c.length = p.span("hlzjtL"); p.format != "" {
		c.verb, p.format = p.format[0], p.format[1:]
	}
	return c
}

func (c *conversion) has(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

func (c *conversion) takes(t ir.Type) bool {
	switch c.verb {
	case 'd', 'i', 'o', 'u', 'x', 'X', 'c':
		return t.IsInt() && t.Bits() <= 64 && t.Lanes() == c.lanes
	case 'f', 'F', 'e', 'E', 'g', 'G', 'a', 'A':
		return t.IsFloat() && t.Lanes() == c.lanes
	case 'p':
		return !t.IsFloat() && !t.IsVector()
	}
	return c.verb == 's' && t.IsPtr()
}

// append appends the lane x of v.
func (c *conversion) append(out []byte, v Value, x uint64) []byte {
	var prefix, body string
	zeros := false // may pad it
	switch c.verb {
	case 's':
		if body = string(v.Text); x == 0 {
			body = "(null)"
		}
		if c.precision >= 0 {
			body = body[:min(len(body), c.precision)]
		}
	case 'c':
		body = string([]byte{byte(x)})
	case 'p':
		prefix, body = "0x", strconv.FormatUint(x, 16)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		prefix, body = c.integer(x, v.Type)
		zeros = c.precision < 0
	default:
		f := math.Float64frombits(x)
		prefix, body = c.float(f)
		zeros = f-f == 0
	}
	if c.verb < 'a' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	switch room := max(c.width-len(prefix)-len(body), 0); {
	case c.has('-'):
		body += strings.Repeat(" ", room)
	case c.has('0') && zeros:
		prefix += strings.Repeat("0", room)
	default:
		out = append(out, bytes.Repeat([]byte{' '}, room)...)
	}
	return append(append(out, prefix...), body...)
}

func (c *conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

// bits returns how much of an integer of type t the conversion reads.
func (c *conversion) bits(t ir.Type) int {
	switch {
	case c.length == "hh":
		return 8
	case c.length == "h":
		return 16
	case c.length == "hl", c.length == "" && !t.IsVector():
		return min(t.Bits(), 32)
	}
	return t.Bits()
}

func (c *conversion) integer(x uint64, t ir.Type) (prefix, digits string) {
	base, bits := 10, c.bits(t)
	switch x = ir.Truncate(x, bits); c.verb {
	case 'd', 'i':
		n := ir.SignExtend(x, max(bits, 8)) // a bool is not negative
		if prefix = c.sign(n < 0); n < 0 {
			x = -uint64(n)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has('#') && x != 0 {
			prefix = "0x"
		}
	}
	if x != 0 || c.precision != 0 {
		digits = strconv.FormatUint(x, base)
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return prefix, digits
}

func (c *conversion) float(x float64) (prefix, body string) {
	prefix, x = c.sign(math.Signbit(x)), math.Abs(x)
	verb, precision := c.verb|0x20, c.precision
	if precision < 0 && verb != 'a' {
		precision = 6
	}
	var exponent string
	switch {
	case math.IsNaN(x):
		return prefix, "nan"
	case math.IsInf(x, 0):
		return prefix, "inf"
	case verb == 'f':
		body = strconv.FormatFloat(x, 'f', precision, 64)
	case verb == 'e':
		body, exponent = cutExponent(strconv.FormatFloat(x, 'e', precision, 64), 'e')
	case verb == 'a':
		body, exponent = cutExponent(strconv.FormatFloat(x, 'x', precision, 64), 'p')
		prefix, body = prefix+"0x", body[len("0x"):]
		exponent = exponent[:2] + strings.TrimPrefix(exponent[2:], "0") // Go writes two digits at least
	default:
		body, exponent = c.general(x, max(precision, 1))
	}
	if c.has('#') && !strings.Contains(body, ".") {
		body += "."
	}
	return prefix, body + exponent
}

// general spells x with the given number of significant digits, as %g does.
func (c *conversion) general(x float64, digits int) (body, exponent string) {
	body, exponent = cutExponent(strconv.FormatFloat(x, 'e', digits-1, 64), 'e')
	if n, _ := strconv.Atoi(exponent[1:]); n >= -4 && n < digits {
		body, exponent = strconv.FormatFloat(x, 'f', digits-1-n, 64), ""
	}
	if !c.has('#') && strings.Contains(body, ".") {
		body = strings.TrimSuffix(strings.TrimRight(body, "0"), ".")
	}
	return body, exponent
}

func cutExponent(s string, letter byte) (body, exponent string) {
	at := strings.LastIndexByte(s, letter)
	return s[:at], s[at:]
}
