package parse

import (
	"strings"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// splat puts x in every lane of t, if that is a vector.
func (p *parser) splat(x *tree.Expr, t types.Type) *tree.Expr {
	if x.Kind == tree.Const || !t.IsVector() {
		x.Type = t
		return x
	}
	return p.expr(tree.Splat, t, x.Pos, x)
}

// widen converts a number to a vector. True becomes -1, as a vector's truth is.
func (p *parser) widen(x *tree.Expr, t types.Type) *tree.Expr {
	if x.Type.Kind == types.Bool {
		x = p.arith(ir.OpSExt, intType, x.Pos, x)
	}
	return p.splat(p.convert(x, t.Lane()), t)
}

// vectorOf joins scalars and vectors. If they were in braces, zeros make up for any that are missing.
func (p *parser) vectorOf(t types.Type, parts []*tree.Expr, braced bool, pos pp.Pos) *tree.Expr {
	lanes := 0
	for i, x := range parts {
		if x.Type.IsVector() && x.Type.Kind != t.Kind {
			p.Fail(x.Pos, "'%v' cannot be part of a '%v'", x.Type, t)
		} else if !x.Type.IsVector() {
			parts[i] = p.assigned(x, t.Lane(), "initialising")
		}
		lanes += parts[i].Type.Count()
	}
	for ; braced && lanes < t.Count(); lanes++ {
		parts = append(parts, p.constant(t.Lane(), 0, pos))
	}
	if lanes != t.Count() {
		p.Fail(pos, "'%v' needs %d elements, but has %d", t, t.Count(), lanes)
	}
	return p.list(p.expr(tree.Vector, t, pos), parts)
}

// swizzle selects the components of x that name lists.
func (p *parser) swizzle(x *tree.Expr, name pp.Token) *tree.Expr {
	text, n := p.Text(name.Name), x.Type.Count()
	var buf [types.MaxLanes]int
	lanes := buf[:0]
	switch half := (n + 1) / 2; text {
	case "lo", "hi", "even", "odd":
		first, step := pick(text == "hi", half, pick(text == "odd", 1, 0)), pick(len(text) == 2, 1, 2)
		for i := range half {
			lanes = append(lanes, first+i*step)
		}
	default:
		digits := pick(strings.Contains("rgba", text[:1]), "rgba", "xyzw")
		if len(text) > 1 && text[0]|0x20 == 's' {
			digits, text = "0123456789abcdef", strings.ToLower(text[1:])
		}
		for i := range len(text) {
			lane := strings.IndexByte(digits, text[i])
			if lane < 0 || i == types.MaxLanes {
				p.Fail(name.Pos, "illegal vector component name '%s'", p.Text(name.Name))
			}
			if lane >= n {
				p.Fail(name.Pos, "vector component access exceeds type '%v'", x.Type.Plain())
			}
			lanes = append(lanes, lane)
		}
	}
	return p.selectLanes(x, lanes, name.Pos)
}

// selectLanes builds a Swizzle. One of another becomes one of the vector beneath, so that it can be assigned.
func (p *parser) selectLanes(x *tree.Expr, lanes []int, pos pp.Pos) *tree.Expr {
	t := types.Type{Kind: x.Type.Kind, Qual: x.Type.Qual, Space: x.Type.Space}
	if len(lanes) > 1 {
		t.Lanes = uint8(len(lanes))
	}
	var bits uint64
	for i, lane := range lanes {
		if x.Kind == tree.Swizzle {
			lane = pick(lane < x.Type.Count(), x.SwizzleLane(lane), min(x.X.Type.Count(), types.MaxLanes-1))
		}
		bits |= uint64(lane) << (4 * i)
	}
	e := p.expr(tree.Swizzle, t, pos, pick(x.Kind == tree.Swizzle, x.X, x))
	e.Bits, e.Flags = bits, x.Flags&tree.LValue
	return e
}

func hasDuplicateLanes(e *tree.Expr) bool {
	seen := 0
	for i := range e.Type.Count() {
		if seen>>e.SwizzleLane(i)&1 != 0 {
			return true
		}
		seen |= 1 << e.SwizzleLane(i)
	}
	return false
}

// vectorElement builds x[index].
func (p *parser) vectorElement(x, index *tree.Expr, pos pp.Pos) *tree.Expr {
	if index = p.convert(index, longType); index.Kind == tree.Const && index.Bits < uint64(x.Type.Lanes) {
		return p.selectLanes(x, []int{int(index.Bits)}, pos)
	}
	e := p.expr(tree.Lane, x.Type.Lane().Qualified(x.Type.Qual, x.Type.Space), pos, x, index)
	if x.Kind != tree.Swizzle {
		e.Flags = x.Flags & tree.LValue
	}
	return e
}

// vectorChoice chooses lane by lane, by the top bit of cond.
func (p *parser) vectorChoice(cond, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	if !cond.Type.IsInt() || !x.Type.IsNumeric() || !y.Type.IsNumeric() {
		p.Fail(pos, "cannot choose between '%v' and '%v' by a condition of type '%v'", x.Type, y.Type, cond.Type)
	}
	if !x.Type.IsVector() && !y.Type.IsVector() {
		t := cond.Type.WithKind(max(x.Type.Kind, y.Type.Kind, types.Char))
		x, y = p.splat(p.convert(x, t.Lane()), t), p.splat(p.convert(y, t.Lane()), t)
	}
	if x, y = p.balance(x, y, pos); x.Type.Mask() != cond.Type.Mask() {
		p.Fail(pos, "vector condition '%v' and result '%v' differ in the number or the size of their elements", cond.Type, x.Type)
	}
	if cond.Kind == tree.Arith && cond.Op == ir.OpSExt && cond.X.Type.Kind == types.Bool {
		cond = cond.X
	} else {
		cond = p.compare(ir.SLT, cond, p.constant(cond.Type, 0, pos), pos)
	}
	return p.arith(ir.OpSelect, x.Type, pos, cond, x, y)
}
