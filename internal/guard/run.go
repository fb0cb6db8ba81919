package guard

import "github.com/weftcompute/weft/internal/ir"

// Loads at constant distances from one pointer, such as the fields of a struct,
// share a check. They then stay in one block, where back ends can merge them.

const (
	runWindow = 200 // instructions in which a run is looked for
	maxRun    = 128 // bytes
)

// loadRun emits v with the loads in rest that lie just after it, if there are any.
func (c *checker) loadRun(v ir.Value, rest []ir.Value, verdicts []verdict) bool {
	f := c.f
	joins := func(v ir.Value) bool {
		return f.Op(v) == ir.OpLoad && f.Inst(v).IsPlain() && f.Type(v).Bits() >= 32 && (verdicts[v] == unproved || verdicts[v] == nearby)
	}
	if !joins(v) {
		return false
	}
	base, start := f.SplitOffset(f.Arg(v, 0))
	run, size := []ir.Value{v}, accessSize(f, v)
	for _, next := range rest[:min(len(rest), runWindow)] {
		if f.Inst(next).HasEffect() {
			break
		}
		if !joins(next) {
			continue
		}
		if p, offset := f.SplitOffset(f.Arg(next, 0)); p == base && uint64(offset-start) < maxRun {
			run, size = append(run, next), max(size, offset-start+accessSize(f, next))
		}
	}
	root, offsets := c.chain(f.Arg(v, 0))
	if _, chosen := c.places[root]; len(run) == 1 || c.origin(root) < 0 || chosen || len(offsets) >= maxChain {
		return false
	}
	at := c.rootPlace(root)
	if at.before != ir.None {
		offsets = append(offsets, at.before)
	}
	good, bad, join := f.NewBlock(), f.NewBlock(), f.NewBlock()
	c.CondBr(c.inRange(offsets, at.size, size, verdicts[v] == nearby), good, bad)
	f.Blocks[bad].Cold = true

	c.Block = join
	phis := make([]ir.Value, len(run))
	for i, load := range run {
		phis[i] = c.Phi(f.Type(load))
	}
	for _, arm := range [...]ir.Block{good, bad} {
		c.Block = arm
		loads := make([]ir.Value, len(run))
		for i, load := range run {
			_, offset := f.SplitOffset(f.Arg(load, 0))
			c.Pos = f.Inst(load).Pos
			if loads[i] = f.New(*f.Inst(load), c.Offset(base, offset)); arm == good {
				f.Append(arm, loads[i])
			} else {
				c.access(loads[i], unproved)
			}
		}
		for i, phi := range phis {
			f.AddIncoming(phi, loads[i], c.Block)
		}
		c.Br(join)
	}
	c.Block = join
	for i, load := range run {
		c.alias(load, phis[i])
		f.Append(join, load)
		verdicts[load] = emitted
	}
	return true
}
