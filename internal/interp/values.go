package interp

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

func move(to, from span) action {
	return func(_ *item, r []cell) { copy(to.of(r), from.of(r)) }
}

func (c *compiler) lanewise(v ir.Value) action {
	in, from := *c.f.Inst(v), c.f.Type(c.f.Arg(v, 0)).Elem()
	if words(from) > 1 || words(in.Type) > 1 {
		return c.wide(v)
	}
	last := len(c.f.Args(v)) - 1
	to, x, y, z := c.spans[v].start, c.arg(v, 0).start, c.arg(v, min(1, last)).start, c.arg(v, last).start
	lanes := in.Type.Lanes()
	return func(_ *item, r []cell) {
		for i := range lanes {
			r[to+i] = cell{bits: ir.Eval(&in, from, r[x+i].bits, r[y+i].bits, r[z+i].bits)}
		}
	}
}

// choice is a select, which moves whole cells so that pointers keep their origins.
func (c *compiler) choice(v ir.Value) action {
	to, cond, yes, no := c.spans[v], c.arg(v, 0), c.arg(v, 1), c.arg(v, 2)
	each := (to.end - to.start) / (cond.end - cond.start)
	return func(_ *item, r []cell) {
		for i, lane := range cond.of(r) {
			from := no
			if lane.bits != 0 {
				from = yes
			}
			copy(to.of(r)[i*each:][:each], from.of(r)[i*each:])
		}
	}
}

func (c *compiler) bitcast(v ir.Value) action {
	to, from := c.spans[v], c.arg(v, 0)
	toType, fromType := c.f.Type(v), c.f.Type(c.f.Arg(v, 0))
	if toType.Lanes() == fromType.Lanes() {
		return move(to, from)
	}
	toLayout, fromLayout := c.layout(toType), c.layout(fromType)
	return func(w *item, r []cell) {
		w.bytes = slices.Grow(w.bytes[:0], int(toLayout.size))[:toLayout.size]
		fromLayout.encode(w.bytes, from.of(r))
		toLayout.decode(to.of(r), w.bytes)
	}
}

// element extracts or inserts a lane. One past the end reads as zero and is not written.
func (c *compiler) element(v ir.Value) action {
	t := c.f.Type(c.f.Arg(v, 0))
	to, vector, second := c.spans[v], c.arg(v, 0), c.arg(v, 1)
	each, lanes := uint64(words(t)), uint64(t.Lanes())
	if c.f.Op(v) == ir.OpExtractElement {
		return func(_ *item, r []cell) {
			clear(to.of(r))
			if i := r[second.start].bits; i < lanes {
				copy(to.of(r), vector.of(r)[i*each:])
			}
		}
	}
	index := c.arg(v, 2).start
	return func(_ *item, r []cell) {
		copy(to.of(r), vector.of(r))
		if i := r[index].bits; i < lanes {
			copy(to.of(r)[i*each:], second.of(r))
		}
	}
}

func (c *compiler) shuffle(v ir.Value) action {
	t := c.f.Type(c.f.Arg(v, 0))
	var sources []int
	for _, lane := range c.arg(v, 2).of(c.out.constants) {
		i := int(lane.bits % uint64(2*t.Lanes()))
		for word := range words(t) {
			sources = append(sources, c.arg(v, i/t.Lanes()).start+i%t.Lanes()*words(t)+word)
		}
	}
	to := c.spans[v].start
	return func(_ *item, r []cell) {
		for i, from := range sources {
			r[to+i] = r[from]
		}
	}
}

// member extracts or inserts a member of an aggregate.
func (c *compiler) member(v ir.Value) action {
	to, whole, args := c.spans[v], c.arg(v, 0), c.f.Args(v)
	if c.f.Op(v) == ir.OpExtractValue {
		skip := c.memberStart(c.f.Type(args[0]), args[1:])
		return move(to, span{whole.start + skip, whole.end})
	}
	part, skip := c.arg(v, 1), c.memberStart(c.f.Type(args[0]), args[2:])
	return func(_ *item, r []cell) {
		copy(to.of(r), whole.of(r))
		copy(to.of(r)[skip:], part.of(r))
	}
}

// memberStart returns how many cells of a t come before the member at path.
func (c *compiler) memberStart(t ir.Type, path []ir.Value) (skip int) {
	for _, index := range path {
		i, _ := c.f.ConstInt(index)
		member, _ := c.types.Member(t, i)
		if t.Kind() == ir.KindStruct {
			for _, before := range c.types.Info(t).Fields[:i] {
				skip += c.cells(before)
			}
		} else {
			skip += int(i) * c.cells(member)
		}
		t = member
	}
	return skip
}

// address is a GEP or a PtrAdd. The result keeps the origin of its base.
func (c *compiler) address(v ir.Value) action {
	type term struct {
		start, stride, width int
		scale                int64
	}
	in, args := c.f.Inst(v), c.f.Args(v)
	t := ir.I8
	if in.Op == ir.OpGEP {
		t = ir.Type(in.Aux)
	}
	var terms []term
	var fixed int64
	for i, index := range args[1:] {
		if i > 0 && t.Kind() == ir.KindStruct {
			member, offset := c.types.Member(t, int64(c.out.constants[c.spans[index].start].bits))
			t, fixed = member, fixed+offset
			continue
		}
		if i > 0 {
			t, _ = c.types.Member(t, 0)
		}
		terms = append(terms, term{c.spans[index].start, c.stride(index), c.f.Type(index).Bits(), c.types.Size(t)})
	}
	to, base, stride, lanes := c.spans[v].start, c.spans[args[0]].start, c.stride(args[0]), in.Type.Lanes()
	return func(_ *item, r []cell) {
		for i := range lanes {
			p, offset := r[base+i*stride], fixed
			for _, t := range terms {
				offset += ir.SignExtend(r[t.start+i*t.stride].bits, t.width) * t.scale
			}
			r[to+i] = cell{p.bits + uint64(offset), p.origin}
		}
	}
}

// stride returns the distance between the lanes of v: none for a scalar, which serves them all.
func (c *compiler) stride(v ir.Value) int {
	if t := c.f.Type(v); t.IsVector() {
		return words(t)
	}
	return 0
}

func (c *compiler) query(v ir.Value) action {
	in, to := *c.f.Inst(v), c.spans[v].start
	return func(w *item, r []cell) {
		r[to] = cell{bits: ir.Truncate(uint64(w.query(ir.Query(in.Sub), int(in.Aux))), in.Type.Bits())}
	}
}
