package builtin

import "github.com/weftcompute/weft/internal/ir"

// lane returns element i of a vector, and a scalar itself.
func (r *resolver) lane(v ir.Value, i int) ir.Value {
	t := r.F.Type(v)
	if !t.IsVector() {
		return v
	}
	return r.Op(ir.OpExtractElement, t.Elem(), v, r.F.Int(ir.I32, int64(i)))
}

// withLane returns the vector v with x as element i; for a scalar, x.
func (r *resolver) withLane(v ir.Value, i int, x ir.Value) ir.Value {
	t := r.F.Type(v)
	if !t.IsVector() {
		return x
	}
	return r.Op(ir.OpInsertElement, t, v, x, r.F.Int(ir.I32, int64(i)))
}

// splat returns v, or if t is a vector and v is not, v in every lane of t.
func (r *resolver) splat(v ir.Value, t ir.Type) ir.Value {
	if r.F.Type(v) == t {
		return v
	}
	if bits, ok := r.F.ConstBits(v); ok {
		return r.F.Const(t, bits)
	}
	none := r.F.Undef(t)
	return r.Op(ir.OpShuffle, t, r.withLane(none, 0, v), none, r.F.Zero(t.WithElem(ir.I32)))
}

// reduce combines start, if there is one, with the lanes of v in order.
func (r *resolver) reduce(op ir.Op, start, v ir.Value) ir.Value {
	for i := range r.F.Type(v).Lanes() {
		if x := r.lane(v, i); start == ir.None {
			start = x
		} else {
			start = r.Binary(op, start, x)
		}
	}
	return start
}

// reduction is llvm.vector.reduce.NAME.
func (c *call) reduction(name string) ir.Value {
	switch v := c.args[0]; name {
	case "fadd", "fmul":
		return c.reduce(ir.OpNamed(name), v, c.args[1])
	case "fminimum", "fmaximum":
		best := c.lane(v, 0)
		for i := 1; i < c.F.Type(v).Lanes(); i++ {
			best = c.orderedExtreme(ir.OpNamed(name[:4]), best, c.lane(v, i), true)
		}
		return best
	default:
		return c.reduce(ir.OpNamed(name), ir.None, v)
	}
}

// firstActive gives the number of the first lane that is not zero, or the number of lanes.
func (c *call) firstActive() ir.Value {
	n := c.F.Type(c.args[0]).Lanes()
	first := c.F.Int(c.result, int64(n))
	for i := n - 1; i >= 0; i-- {
		first = c.Select(c.isSet(c.lane(c.args[0], i)), c.F.Int(c.result, int64(i)), first)
	}
	return first
}

// lastActive gives the last lane of a vector that a mask has, or else the third argument.
func (c *call) lastActive() ir.Value {
	last := c.args[2]
	for i := range c.F.Type(c.args[0]).Lanes() {
		last = c.Select(c.lane(c.args[1], i), c.lane(c.args[0], i), last)
	}
	return last
}

// shuffle picks lanes from one vector or two by the low bits of each lane of the last argument.
func (c *call) shuffle() ir.Value {
	f, from, mask := c.F, c.args[:len(c.args)-1], c.args[len(c.args)-1]
	n := int64(f.Type(from[0]).Lanes())
	result := f.Undef(c.result)
	for i := range c.result.Lanes() {
		index := c.Resize(c.lane(mask, i), ir.I32, false)
		within := c.Imm(ir.OpAnd, index, n-1)
		x := c.Op(ir.OpExtractElement, c.result.Elem(), from[0], within)
		if len(from) == 2 {
			y := c.Op(ir.OpExtractElement, c.result.Elem(), from[1], within)
			x = c.Select(c.isSet(c.Imm(ir.OpAnd, index, n)), y, x)
		}
		result = c.withLane(result, i, x)
	}
	return result
}
