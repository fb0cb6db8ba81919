package param

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Format spells the given bits of n so that Parse reads them back exactly.
func (n Number) Format(bits uint64) string {
	switch n.Class {
	case Unsigned:
		return strconv.FormatUint(bits, 10)
	case Signed, Integer:
		return strconv.FormatInt(ir.SignExtend(bits, n.Bits), 10)
	}
	x := n.Float(bits)
	switch {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(x)), "+")
	case x == math.Trunc(x) && math.Abs(x) < 1e16:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, max(n.Bits, 32))
}

// Parse returns the bits of the n that text spells. Integers are decimal, or
// hexadecimal after 0x. A float may end in f, as in C.
func (n Number) Parse(text string) (uint64, error) {
	if n.Class == Float {
		return n.parseFloat(text)
	}
	digits, negative := strings.CutPrefix(strings.ToLower(text), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	x, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf("%q is not an integer", text)
	}
	bits, ok := n.FromUint(x)
	if negative {
		bits, ok = n.FromInt(-int64(x))
		ok = ok && x <= 1<<63
	}
	if err != nil || !ok {
		return 0, fmt.Errorf("%s is out of range for %v", text, n)
	}
	return bits, nil
}

func (n Number) parseFloat(text string) (uint64, error) {
	size := 64
	if n.Bits == 32 {
		size = 32 // so that it is rounded once
	}
	x, err := strconv.ParseFloat(text, size)
	if errors.Is(err, strconv.ErrSyntax) {
		x, err = strconv.ParseFloat(strings.TrimSuffix(text, "f"), size)
	}
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	bits, ok := n.FromFloat(x)
	if err != nil || !ok {
		return 0, fmt.Errorf("%s is out of range for %v", text, n)
	}
	return bits, nil
}
