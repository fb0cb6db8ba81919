package guard

import (
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A pointer that came from memory or from an integer may point into any object
// whose address the kernel could know. It is compared with the kernel's own
// variables, and with the global object that the same access found last. Only if
// it is in none of those is it looked up in the table of all global objects.

// search returns whether the access v, at the sum of root and offsets, lies within an object.
func (c *checker) search(v, root ir.Value, offsets []ir.Value) ir.Value {
	f := c.f
	p, size := f.Arg(v, 0), accessSize(f, v)
	space := f.Type(p).Space()
	offset, near := c.total(f.Zero(ir.I64), offsets), f.Bool(true)
	if op := f.Op(root); c.Narrow && !f.IsConst(offset) && op != ir.OpConst && op != ir.OpIntToPtr {
		// The offset will be cut to 32 bits.
		near = c.Cmp(ir.ULE, c.Imm(ir.OpAdd, offset, ir.MaxNarrowObject), f.Int(ir.I64, 2*ir.MaxNarrowObject))
		p = c.Binary(ir.OpPtrAdd, c.cast(root, f.Type(p)), offset)
		f.Args(v)[0] = p
	}
	found := f.Bool(false)
	for _, i := range c.exposedObjects() {
		home := f.Type(c.bases[i]).Space()
		if reaches := space == ir.Generic || home == space || isGlobal(home) && isGlobal(space); reaches && !c.isForbidden(v, i) {
			found = c.Binary(ir.OpOr, found, c.holds(i, p, size))
		}
	}
	if (space == ir.Generic || isGlobal(space)) && !c.NoTable {
		found = c.searchTable(found, v, p, size)
	}
	return c.Binary(ir.OpAnd, near, found)
}

// holds returns whether an object has size bytes at p.
func (c *checker) holds(object int, p ir.Value, size int64) ir.Value {
	base := c.bases[object]
	at, start := c.rootPlace(base), c.Op(ir.OpPtrToInt, ir.I64, c.cast(base, c.f.Type(p)))
	from := []ir.Value{c.Binary(ir.OpSub, c.Op(ir.OpPtrToInt, ir.I64, p), start)}
	if at.before != ir.None {
		from = append(from, at.before)
	}
	return c.inRange(from, at.size, size, false)
}

func isGlobal(s ir.Space) bool { return s == ir.Global || s == ir.Constant }

// exposedObjects returns the local and private objects whose addresses go somewhere
// that is not followed and, if there is no table, the global ones.
func (c *checker) exposedObjects() []int {
	if c.exposed != nil {
		return c.exposed
	}
	f := c.f
	c.exposed = []int{}
	for i, base := range c.bases {
		switch {
		case base == ir.None || !f.Type(base).IsPtr():
		case isGlobal(f.Type(base).Space()):
			if c.NoTable && (i >= len(f.Params) || device.KindOf(f, i) == device.Buffer) {
				c.exposed = append(c.exposed, i)
			}
		case c.escapes[i]:
			c.exposed = append(c.exposed, i)
		}
	}
	return c.exposed
}

// findEscapes marks the objects whose addresses are stored, become integers, or
// meet a pointer of unknown origin.
func (c *checker) findEscapes() {
	f := c.f
	c.escapes = make([]bool, len(c.Objects))
	var work, seen []ir.Value
	for _, b := range c.order {
		for _, v := range f.Blocks[b].Insts {
			switch op := f.Op(v); {
			case op == ir.OpPtrToInt, op == ir.OpCAS, op == ir.OpStore, op == ir.OpAtomicRMW:
				work = append(work, f.Args(v)[len(f.Args(v))-1])
			case c.choices(v) != nil && c.origin(v) == unknown:
				work = append(work, c.choices(v)...)
			}
		}
	}
	for len(work) > 0 {
		root, _ := c.chain(work[len(work)-1])
		work = work[:len(work)-1]
		switch o := c.origin(root); {
		case o > 0:
			c.escapes[o-1] = true
		case o == several && !slices.Contains(seen, root):
			seen, work = append(seen, root), append(work, c.choices(root)...)
		}
	}
}

// searchTable returns whether found holds, or else the table has an object for size bytes at p, which v touches.
func (c *checker) searchTable(found, v, p ir.Value, size int64) ir.Value {
	f := c.f
	c.Searches = true
	addr, zero := c.Op(ir.OpPtrToInt, ir.I64, p), f.Zero(ir.I64)
	table := c.Op(ir.OpIntToPtr, ir.Ptr(ir.Constant), c.bound(&c.Builder, ir.BoundTable, 0))
	guess := c.Op(ir.OpIntToPtr, ir.Ptr(ir.Private), c.bound(&c.Builder, ir.BoundGuess, c.guesses))
	c.guesses++
	word := func(entry ir.Value, i int64) ir.Value {
		return c.Load(ir.I64, c.Offset(c.Binary(ir.OpPtrAdd, table, c.Imm(ir.OpShl, entry, 4)), 8*i), ir.Aligned(8))
	}
	holds := func(entry ir.Value) ir.Value {
		start := word(entry, 0)
		inside := c.inRange([]ir.Value{c.Binary(ir.OpSub, addr, start)}, c.Binary(ir.OpSub, word(entry, 1), start), size, false)
		for _, i := range c.constants {
			if c.isForbidden(v, i) {
				inside = c.Binary(ir.OpAnd, inside, c.Not(c.holds(i, p, 1)))
			}
		}
		return inside
	}
	from, enter, loop, last, join := c.Block, f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	c.CondBr(c.Binary(ir.OpOr, found, holds(c.Load(ir.I64, guess, ir.Aligned(8)))), join, enter)
	for _, b := range [...]ir.Block{enter, loop, last} {
		f.Blocks[b].Cold = true
	}

	c.Block = enter
	count := c.bound(&c.Builder, ir.BoundCount, 0)
	c.Br(loop)

	// Find the last entry that starts at or before addr. The first starts at zero.
	c.Block = loop
	entry, left := c.Phi(ir.I64), c.Phi(ir.I64)
	half := c.Imm(ir.OpLShr, left, 1)
	middle := c.Binary(ir.OpAdd, entry, half)
	next, rest := c.Select(c.Cmp(ir.ULE, word(middle, 0), addr), middle, entry), c.Binary(ir.OpSub, left, half)
	f.AddIncoming(entry, zero, enter)
	f.AddIncoming(entry, next, loop)
	f.AddIncoming(left, count, enter)
	f.AddIncoming(left, rest, loop)
	c.CondBr(c.Cmp(ir.UGT, rest, f.Int(ir.I64, 1)), loop, last)

	c.Block = last
	inside := holds(next)
	c.Store(guess, next, ir.Aligned(8))
	c.Br(join)

	c.Block = join
	result := c.Phi(ir.I1)
	f.AddIncoming(result, f.Bool(true), from)
	f.AddIncoming(result, inside, last)
	return result
}
