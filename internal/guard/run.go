package guard

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Loads, or stores, at constant distances from one pointer, such as the fields of a
// struct, share a check. They then stay in one block, where back ends can merge them.

const (
	runReach = 600 // instructions in which a run is looked for
	maxRun   = 256 // bytes
)

// An element is the address base + extend(index)*size, to which constants may be added.
type element struct {
	base, index ir.Value
	extend      ir.Op
	size        int64
}

// elementOf takes p apart.
func (c *checker) elementOf(p ir.Value) (at element, offset int64) {
	f := c.f
	if at.base, offset = f.SplitOffset(p); f.Op(at.base) != ir.OpPtrAdd || !c.Narrow {
		return at, offset
	}
	if at.index, at.size = c.factor(f.Arg(at.base, 1)); at.index == ir.None || uint64(at.size) > maxRun {
		return element{base: at.base}, offset
	}
	if op := f.Op(at.index); (op == ir.OpSExt || op == ir.OpZExt) && f.Type(f.Arg(at.index, 0)) == ir.I32 {
		// An index that wraps round is told by its range only if it counts whole elements from a root.
		if _, before := c.chain(f.Arg(at.base, 0)); len(before) > 0 || offset < 0 || offset >= at.size {
			return element{base: at.base}, offset
		}
		at.index, at.extend = f.Arg(at.index, 0), op
	}
	var n int64
	at.base = f.Arg(at.base, 0)
	at.index, n = stripConstant(f, at.index)
	return at, offset + n*at.size
}

// findRun returns v and the accesses like it in rest that lie just after it, how many
// bytes they span, and how many of rest reach to the last of them.
func (c *checker) findRun(v ir.Value, rest []ir.Value, verdicts []verdict) (run []ir.Value, size int64, reach int) {
	f, op := c.f, c.f.Op(v)
	joins := func(v ir.Value) bool {
		return f.Op(v) == op && f.Inst(v).IsPlain() && (op == ir.OpStore || f.Type(v).Bits() >= 32) && (verdicts[v] == unproved || verdicts[v] == nearby)
	}
	if op != ir.OpLoad && op != ir.OpStore || !joins(v) {
		return nil, 0, 0
	}
	first, start := c.elementOf(f.Arg(v, 0))
	run, size = []ir.Value{v}, accessSize(f, v)
	for i, next := range rest[:min(len(rest), runReach)] {
		if joins(next) {
			if at, offset := c.elementOf(f.Arg(next, 0)); at == first && uint64(offset-start) < maxRun {
				run, size, reach = append(run, next), max(size, offset-start+accessSize(f, next)), i+1
				continue
			}
		}
		if f.Inst(next).HasEffect() || op == ir.OpStore && !f.Op(next).IsPure() {
			break
		}
	}
	return run, size, reach
}

// accessRun emits the run that v starts, if there is one.
func (c *checker) accessRun(v ir.Value, rest []ir.Value, verdicts []verdict) bool {
	f := c.f
	run, size, reach := c.findRun(v, rest, verdicts)
	if len(run) < 2 {
		return false
	}
	root, offsets := c.chain(f.Arg(v, 0))
	if _, chosen := c.places[root]; c.origin(root) < 0 || c.isForbidden(v, int(c.origin(root)-1)) || chosen || len(offsets) >= maxChain {
		return false
	}
	at := c.rootPlace(root)
	if at.before != ir.None {
		offsets = append(offsets, at.before)
	}
	ok := c.inRange(offsets, at.size, size, verdicts[v] == nearby)
	loads := f.Op(v) == ir.OpLoad
	for _, next := range rest[:reach] {
		if isMember := slices.Contains(run, next); isMember || !loads {
			if verdicts[next] = emitted; !isMember { // a store may need it
				f.Append(c.Block, next)
			}
		}
	}
	good, bad, join := f.NewBlock(), f.NewBlock(), f.NewBlock()
	c.CondBr(ok, good, bad)
	f.Blocks[bad].Cold = true

	c.Block = join
	var phis []ir.Value
	for i := 0; loads && i < len(run); i++ {
		phis = append(phis, c.Phi(f.Type(run[i])))
	}
	_, start := c.elementOf(f.Arg(v, 0))
	for _, arm := range [...]ir.Block{good, bad} {
		c.Block = arm
		made := make([]ir.Value, len(run))
		for i, access := range run {
			args := slices.Clone(f.Args(access))
			_, offset := c.elementOf(args[0])
			if c.Pos = f.Inst(access).Pos; arm == good {
				args[0] = c.Offset(f.Arg(v, 0), offset-start)
				made[i] = c.Emit(*f.Inst(access), args...)
				continue
			}
			if loads {
				args[0] = c.computeEarly(args[0], rest[:reach])
			}
			made[i] = f.New(*f.Inst(access), args...)
			c.access(made[i], unproved)
		}
		for i, phi := range phis {
			f.AddIncoming(phi, made[i], c.Block)
		}
		c.Br(join)
	}
	c.Block = join
	for i, phi := range phis {
		c.alias(run[i], phi)
		f.Append(join, run[i])
	}
	return true
}

// computeEarly returns x, or a copy of it if it is among the pure instructions that are still to come.
func (c *checker) computeEarly(x ir.Value, toCome []ir.Value) ir.Value {
	if !slices.Contains(toCome, x) {
		return x
	}
	args := slices.Clone(c.f.Args(x))
	for i, arg := range args {
		args[i] = c.computeEarly(arg, toCome)
	}
	return c.Emit(*c.f.Inst(x), args...)
}
