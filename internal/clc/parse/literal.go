package parse

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// constant returns the value of type t that has these bits in every lane, cut to its width.
func (p *parser) constant(t types.Type, bits uint64, pos pp.Pos) *tree.Expr {
	e := p.expr(tree.Const, t, pos)
	if e.Bits = bits; t.IsInt() {
		e.Bits = ir.Truncate(bits, t.IR().Bits())
	}
	return e
}

// constantValue returns the value of an integer, if it is constant.
func (p *parser) constantValue(e *tree.Expr) (n int64, ok bool) {
	if !e.Type.IsInteger() {
		return 0, false
	}
	bits, ok := tree.EvalNumber(e)
	if e.Type.IsSigned() {
		return ir.SignExtend(bits, e.Type.IR().Bits()), ok
	}
	return int64(bits), ok
}

func (p *parser) integerConstant(e *tree.Expr) int64 {
	n, ok := p.constantValue(p.rvalue(e))
	if !ok {
		p.Fail(e.Pos, "expression is not an integer constant expression")
	}
	return n
}

func (p *parser) number(t pp.Token) *tree.Expr {
	if pp.IsFloat(p.Text(t.Name)) {
		return p.floating(t)
	}
	n, kind := p.Integer(t), types.ULong
	switch {
	case !n.Long && !n.Unsigned && n.Value <= math.MaxInt32:
		kind = types.Int
	case !n.Long && (n.Unsigned || !n.Decimal) && n.Value <= math.MaxUint32:
		kind = types.UInt
	case !n.Unsigned && n.Value <= math.MaxInt64:
		kind = types.Long
	}
	return p.constant(types.Of(kind), n.Value, t.Pos)
}

func (p *parser) floating(t pp.Token) *tree.Expr {
	text, kind := p.Text(t.Name), types.Double
	if p.SingleConstants {
		kind = types.Float
	}
	digits := text[:len(text)-1]
	switch last := text[len(text)-1] | 0x20; {
	case last == 'f':
		kind = types.Float
	case last == 'h':
		kind = types.Half
	case strings.HasSuffix(text, "f16"):
		kind, digits = types.Half, text[:len(text)-3]
	case last != 'l':
		digits = text
	}
	precision := 64
	if kind == types.Float {
		precision = 32
	}
	x, err := strconv.ParseFloat(digits, precision)
	if errors.Is(err, strconv.ErrRange) {
		p.Warn(t.Pos, "floating constant is too large for its type")
	} else if err != nil || strings.Contains(digits, "_") {
		p.Fail(t.Pos, "invalid digit or suffix in floating constant '%s'", text)
	}
	return p.floatConstant(kind, x, t.Pos)
}

func (p *parser) floatConstant(k types.Kind, x float64, pos pp.Pos) *tree.Expr {
	return p.constant(types.Of(k), ir.FloatBits(types.Of(k).IR(), x), pos)
}

// stringBytes reads strings that stand together.
func (p *parser) stringBytes() []byte {
	if p.tok.Kind != pp.String {
		p.expected("a string")
	}
	var text []byte
	for p.tok.Kind == pp.String {
		before := len(text)
		text = p.AppendString(text, p.tok)
		p.spendData(int64(len(text)-before), p.next().Pos)
	}
	return text
}

const stringName = ".str"

func (p *parser) stringLiteral(text []byte, pos pp.Pos) *tree.Expr {
	t := types.ArrayOf(types.Type{Kind: types.Char, Space: types.Constant}, int64(len(text)+1))
	s := p.static("", stringName, t, pos)
	s.Linkage, s.Image = ir.PrivateLinkage, &tree.Image{Bytes: text}
	return p.named(s, pos)
}
