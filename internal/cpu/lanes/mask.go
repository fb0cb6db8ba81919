package lanes

import "github.com/weftcompute/weft/internal/ir"

// A mask is a bundle of i1.

// isTrue reports whether v is an i1, or a vector of them, that is known to be true.
func (e *emitter) isTrue(v ir.Value) bool {
	bits, ok := e.F.ConstBits(v)
	return ok && bits == 1
}

// isFull reports whether m is known to hold every work-item of the tile.
func (e *emitter) isFull(m bundle) bool {
	for _, part := range m.parts {
		if !e.isTrue(part) {
			return false
		}
	}
	return true
}

func (e *emitter) logic(op ir.Op, x, y bundle) bundle {
	return e.apply(ir.Inst{Op: op, Type: ir.I1}, varying(x.dims|y.dims), x, y)
}

func (e *emitter) and(x, y bundle) bundle {
	switch {
	case e.isFull(x):
		return y
	case e.isFull(y):
		return x
	}
	return e.logic(ir.OpAnd, x, y)
}

func (e *emitter) not(x bundle) bundle { return e.logic(ir.OpXor, x, e.always) }

// combine joins masks of one type with op, in a balanced tree.
func (e *emitter) combine(op ir.Op, parts []ir.Value) ir.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return e.Binary(op, e.combine(op, parts[:len(parts)/2]), e.combine(op, parts[len(parts)/2:]))
}

// some returns whether any of the masks has a lane set.
func (e *emitter) some(parts []ir.Value) ir.Value {
	return e.test(ir.OpAny, e.combine(ir.OpOr, parts))
}

// all returns whether m holds every active work-item.
func (e *emitter) all(m bundle) ir.Value { return e.Not(e.some(e.and(e.mask, e.not(m)).parts)) }

func (e *emitter) test(op ir.Op, m ir.Value) ir.Value {
	if bits, ok := e.F.ConstBits(m); ok {
		return e.F.Const(ir.I1, bits)
	}
	if !e.F.Type(m).IsVector() {
		return m
	}
	return e.Op(op, ir.I1, m)
}

// activeIn returns a mask with no more parts than a value of shape s has. It
// holds each part or lane that stands for at least one active work-item.
func (e *emitter) activeIn(s shape) bundle {
	m := e.mask
	if e.occupied && e.parts(s, ir.I1) == 1 && !e.isVector(s) {
		return e.always
	}
	if e.rows(s) < e.rows(m.shape) {
		merged := e.newBundle(varying(m.dims&^dimY), ir.I1)
		column := make([]ir.Value, e.Rows)
		for col := range merged.parts {
			for row := range column {
				column[row] = e.at(m, cell{row, col})[0]
			}
			merged.parts[col] = e.combine(ir.OpOr, column)
		}
		m = merged
	}
	if e.isVector(m.shape) && !e.isVector(s) {
		if e.occupied && e.rows(m.shape) == 1 {
			return e.always
		}
		merged := e.newBundle(varying(m.dims&^dimX), ir.I1)
		for row := range merged.parts {
			merged.parts[row] = e.some(m.parts[row*e.Cols:][:e.Cols])
		}
		m = merged
	}
	return m
}

// isEdgeTest reports whether cond only compares work-items' positions, as a test
// for the edge of the data does. Such a test has one answer for most tiles.
func (k *kernel) isEdgeTest(cond ir.Value, depth int) bool {
	if k.shape(cond).dims == 0 {
		return true
	}
	switch args := k.Args(cond); k.Op(cond) {
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return depth > 0 && k.isEdgeTest(args[0], depth-1) && k.isEdgeTest(args[1], depth-1)
	case ir.OpICmp:
		x, y := k.shape(args[0]), k.shape(args[1])
		return k.Inst(cond).Pred() > ir.NE && x.fit != irregular && y.fit != irregular
	}
	return false
}
