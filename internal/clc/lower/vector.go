package lower

import (
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// vectorValue evaluates the kinds of expression that move lanes about.
func (l *lowerer) vectorValue(e *tree.Expr) ir.Value {
	t := e.Type.IR()
	switch e.Kind {
	case tree.Lane:
		v, i := l.operands(e)
		return l.Op(ir.OpExtractElement, t, v, i)
	case tree.Vector:
		var buf [types.MaxLanes]ir.Value
		lanes := buf[:0]
		for part := e.X; part != nil; part = part.Next {
			v := l.value(part)
			for i := range part.Type.Count() {
				lanes = append(lanes, l.lane(v, i))
			}
		}
		l.at(e.Pos)
		return l.vector(t, lanes)
	}
	x := l.value(e.X)
	switch l.at(e.Pos); e.Kind {
	case tree.Swizzle:
		return l.swizzle(e, x)
	case tree.Reinterpret:
		return l.reinterpret(x, t)
	}
	if bits, ok := l.F.ConstBits(x); ok {
		return l.F.Const(t, bits)
	}
	first := l.Op(ir.OpInsertElement, t, l.F.Undef(t), x, l.F.Zero(ir.I32))
	return l.Op(ir.OpShuffle, t, first, l.F.Undef(t), l.F.Zero(t.WithElem(ir.I32)))
}

// lane returns lane i of v. A scalar is its own only lane.
func (l *lowerer) lane(v ir.Value, i int) ir.Value {
	t := l.F.Type(v)
	if !t.IsVector() {
		return v
	}
	return l.Op(ir.OpExtractElement, t.Elem(), v, l.F.Int(ir.I32, int64(i)))
}

// vector starts from the lanes that are constant, and inserts the others.
func (l *lowerer) vector(t ir.Type, lanes []ir.Value) ir.Value {
	var known [types.MaxLanes]ir.Value
	v, anyKnown := l.F.Undef(t), false
	for i, x := range lanes {
		if known[i] = x; l.F.Op(x) == ir.OpConst {
			anyKnown = true
		} else {
			known[i] = l.F.Undef(t.Elem())
		}
	}
	if anyKnown {
		v = l.F.Aggregate(t, known[:len(lanes)]...)
	}
	for i, x := range lanes {
		if known[i] != x {
			v = l.Op(ir.OpInsertElement, t, v, x, l.F.Int(ir.I32, int64(i)))
		}
	}
	return v
}

func (l *lowerer) swizzle(e *tree.Expr, v ir.Value) ir.Value {
	if !e.Type.IsVector() {
		return l.lane(v, min(e.SwizzleLane(0), l.F.Type(v).Lanes()-1))
	}
	return l.shuffle(v, e.Type.Count(), e.SwizzleLane)
}

// shuffle returns n lanes of v. One that is past its end is zero.
func (l *lowerer) shuffle(v ir.Value, n int, source func(int) int) ir.Value {
	t := l.F.Type(v)
	var mask [types.MaxLanes]ir.Value
	for i := range n {
		mask[i] = l.F.Int(ir.I32, int64(min(source(i), t.Lanes())))
	}
	return l.Op(ir.OpShuffle, ir.Vector(t.Elem(), n), v, l.F.Zero(t), l.F.Aggregate(ir.Vector(ir.I32, n), mask[:n]...))
}

// reinterpret gives the bits of x another type of the same size, where three lanes take the room of four.
func (l *lowerer) reinterpret(x ir.Value, to ir.Type) ir.Value {
	same := func(i int) int { return i }
	padded := func(t ir.Type) ir.Type {
		if !t.IsVector() {
			return t
		}
		return ir.Vector(t.Elem(), int(l.m.Types.Size(t))/t.Elem().Bytes())
	}
	from, wide := l.F.Type(x), to
	if from.Bytes() != to.Bytes() {
		if wide = padded(to); padded(from) != from {
			x = l.shuffle(x, padded(from).Lanes(), same)
		}
	}
	if l.F.Type(x) != wide {
		x = l.Op(ir.OpBitcast, wide, x)
	}
	if wide != to {
		x = l.shuffle(x, to.Lanes(), same)
	}
	return x
}
