package guard

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// An object is one more than an index into Result.Objects, or one of these.
type object int32

const (
	unseen  object = 0
	several object = -1 // one of the objects, and which is known at run time
	unknown object = -2 // the pointer came from memory or from an integer
)

// A place is what a pointer that is chosen at run time carries along.
type place struct {
	base, offset ir.Value // the pointer that the kernel was given, and the distance from it
	before, size ir.Value // as in ir.Bound
	index        ir.Value // into Result.Objects
	among        []int    // the values that index can have, or nil
}

func (p *place) fields() [5]*ir.Value {
	return [5]*ir.Value{&p.base, &p.offset, &p.before, &p.size, &p.index}
}

// chain returns the pointer that p is computed from, and the offsets that are added to it.
func (c *checker) chain(p ir.Value) (root ir.Value, offsets []ir.Value) {
	offsets = c.buffer[:0]
	for op := c.f.Op(p); op == ir.OpPtrAdd || op == ir.OpAddrSpaceCast; op = c.f.Op(p) {
		if op == ir.OpPtrAdd {
			offsets = append(offsets, c.f.Arg(p, 1))
		}
		p = c.f.Arg(p, 0)
	}
	c.buffer = offsets
	return p, offsets
}

// choices returns the pointers that the phi or select v chooses among.
func (c *checker) choices(v ir.Value) []ir.Value {
	switch {
	case !c.f.Type(v).IsPtr():
	case c.f.Op(v) == ir.OpPhi:
		return c.f.Args(v)
	case c.f.Op(v) == ir.OpSelect:
		return c.f.Args(v)[1:]
	}
	return nil
}

// origin returns the object that a root points into.
func (c *checker) origin(root ir.Value) object {
	if int(root) < len(c.objectOf) && c.objectOf[root] != unseen {
		return c.objectOf[root]
	}
	return unknown
}

// followChoices finds the objects of phis and selects, and returns those that have places.
func (c *checker) followChoices() (chosen []ir.Value) {
	for _, b := range c.order {
		for _, v := range c.f.Blocks[b].Insts {
			if c.choices(v) != nil {
				chosen = append(chosen, v)
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, v := range chosen {
			o := c.objectOf[v]
			for _, p := range c.choices(v) {
				root, _ := c.chain(p)
				switch from := c.origin(root); {
				case c.objectOf[root] == unseen && c.choices(root) != nil:
				case o == unseen || from == unknown:
					o = from
				case from != o && o != unknown:
					o = several
				}
			}
			changed, c.objectOf[v] = changed || o != c.objectOf[v], o
		}
	}
	kept := chosen[:0]
	for _, v := range chosen {
		if c.origin(v) != unknown {
			kept = append(kept, v)
		}
	}
	return kept
}

// maxChoices bounds the pointers that are looked at to find the objects of a chosen one.
const maxChoices = 16

// candidates returns the objects that a root may point into, or nil if they are not
// known or many, and whether it may have moved from the pointer that the kernel was given.
func (c *checker) candidates(root ir.Value) (objects []int, moved bool) {
	roots := []ir.Value{root}
	for i := 0; i < len(roots); i++ {
		if len(roots)+len(c.choices(roots[i])) > maxChoices || c.origin(roots[i]) == unknown {
			return nil, true
		}
		if c.choices(roots[i]) == nil {
			objects = append(objects, int(c.origin(roots[i])-1))
		}
		for _, p := range c.choices(roots[i]) {
			from, offsets := c.chain(p)
			if moved = moved || len(offsets) > 0; !slices.Contains(roots, from) {
				roots = append(roots, from)
			}
		}
	}
	return objects, moved
}

// addPlaces gives each chosen pointer phis or selects for its place.
func (c *checker) addPlaces(chosen []ir.Value) {
	f := c.f
	c.places = map[ir.Value]place{}
	for _, v := range chosen {
		var p place
		for i, field := range p.fields() {
			if *field = f.New(ir.Inst{Op: ir.OpPhi, Type: ir.I64}); i == 0 {
				f.Inst(*field).Type = f.Type(v)
			}
		}
		// Buffers that take turns need little more than their sizes.
		var moved bool
		if p.among, moved = c.candidates(v); !moved {
			p.offset = f.Zero(ir.I64)
		}
		if p.among != nil && !slices.ContainsFunc(p.among, c.hasBefore) {
			p.before = f.Zero(ir.I64)
		}
		c.places[v] = p
	}
	for _, b := range c.order {
		c.rebuild(b, func(v ir.Value) {
			if p, ok := c.places[v]; ok {
				c.definePlace(v, p)
			}
			if f.Op(v).IsTerminator() {
				c.feedPlaces(b)
			}
			f.Append(c.Block, v)
		})
	}
}

func (c *checker) definePlace(v ir.Value, p place) {
	f := c.f
	var yes, no place
	if f.Op(v) == ir.OpSelect {
		yes, no = c.placeOf(f.Arg(v, 1)), c.placeOf(f.Arg(v, 2))
	}
	for i, field := range p.fields() {
		if f.Op(*field) == ir.OpConst {
			continue
		}
		if f.Op(v) == ir.OpSelect {
			f.Set(*field, ir.Inst{Op: ir.OpSelect, Type: f.Type(*field)}, f.Arg(v, 0), *yes.fields()[i], *no.fields()[i])
		}
		f.Append(c.Block, *field)
	}
}

func (c *checker) feedPlaces(from ir.Block) {
	for _, s := range c.succs {
		for _, phi := range c.f.Phis(s) {
			c.feedPlace(phi, from)
		}
	}
}

func (c *checker) feedPlace(phi ir.Value, from ir.Block) {
	if to, ok := c.places[phi]; ok {
		p := c.placeOf(c.f.PhiArg(phi, from))
		for i, field := range to.fields() {
			if c.f.Op(*field) != ir.OpConst {
				c.f.AddIncoming(*field, *p.fields()[i], from)
			}
		}
	}
}

// rootPlace returns the place of a root whose object is not unknown. It leaves
// out the base if that is the root, and what is zero.
func (c *checker) rootPlace(root ir.Value) place {
	p, o := c.places[root], c.origin(root)
	if o == several {
		return p
	}
	i := int(o - 1)
	if p.base != ir.None && c.bases[i] != ir.None {
		p.base = c.bases[i]
	}
	p.before, p.size, p.index = ir.None, c.f.Int(ir.I64, c.Objects[i].Size), c.f.Int(ir.I64, int64(i))
	if c.Objects[i].Size < 0 {
		p.size = c.bound(&c.Builder, ir.BoundSize, i)
	}
	if c.hasBefore(i) {
		p.before = c.bound(&c.Builder, ir.BoundBefore, i)
	}
	return p
}

func (c *checker) hasBefore(i int) bool {
	return c.Objects[i].Size < 0 && (c.Inner || i >= len(c.f.Params))
}

// bound emits an OpBound, as an i64.
func (c *checker) bound(b *ir.Builder, which ir.Bound, object int) ir.Value {
	in := ir.Inst{Op: ir.OpBound, Sub: uint8(which), Type: ir.I64, Aux: uint32(object)}
	if !c.Narrow || which == ir.BoundTable || which == ir.BoundGuess {
		return b.Emit(in)
	}
	in.Type = ir.I32
	return b.Op(ir.OpZExt, ir.I64, b.Emit(in))
}

// placeOf emits the whole place of p.
func (c *checker) placeOf(p ir.Value) place {
	root, offsets := c.chain(p)
	at, zero := c.rootPlace(root), c.f.Zero(ir.I64)
	if at.base == ir.None {
		at.base, at.offset = root, zero
	}
	if at.before == ir.None {
		at.before = zero
	}
	at.base, at.offset = c.cast(at.base, c.f.Type(p)), c.total(at.offset, offsets)
	return at
}

func (c *checker) total(sum ir.Value, offsets []ir.Value) ir.Value {
	for i := len(offsets) - 1; i >= 0; i-- {
		sum = c.Binary(ir.OpAdd, sum, offsets[i])
	}
	return sum
}

func (c *checker) cast(p ir.Value, t ir.Type) ir.Value {
	if c.f.Type(p) == t {
		return p
	}
	return c.Op(ir.OpAddrSpaceCast, t, p)
}
