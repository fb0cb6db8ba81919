package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// maxSpeculated is the most instructions that are run needlessly to save a branch.
const maxSpeculated = 10

// ifConvert turns branches round a little pure code into selects, and chains of
// && and || into one branch. A work-item that runs alone keeps its chains: which
// test ended one helps the processor to predict the branches after it.
func ifConvert(e *editor) {
	f := e.f
	if len(f.Blocks) < 3 {
		return
	}
	c, chains := converter{e, e.countPreds()}, !f.Attrs.Has(aloneAttr)
	e.Reset()
	for _, b := range slices.Backward(e.flow().Order) { // inner branches first
		for len(f.Blocks[b].Succs) == 2 && (c.diamond(b) || chains && (c.chain(b, 0) || c.chain(b, 1))) {
			e.changed = true
			// Longer blocks are left to tidy, which joins a row of them in linear time.
			if succs := f.Blocks[b].Succs; len(succs) == 1 && c.preds[succs[0]] == 1 && len(f.Blocks[succs[0]].Insts) <= 4*maxSpeculated {
				e.absorb(b)
			}
		}
	}
	if e.changed {
		e.reshaped()
		e.prune()
		e.substitute()
	}
}

type converter struct {
	*editor
	preds []int32
}

// isArm reports whether b has one way in, and is cheap and safe to run in any case.
func (c *converter) isArm(b ir.Block) bool {
	return c.preds[b] == 1 && len(c.f.Phis(b)) == 0 && c.canCopy(b, maxSpeculated, false) &&
		!slices.ContainsFunc(c.f.Blocks[b].Insts, func(v ir.Value) bool {
			op := c.f.Op(v)
			return op >= ir.OpUDiv && op <= ir.OpSRem || op == ir.OpFDiv || op == ir.OpSqrt
		})
}

// diamond converts a branch whose two sides meet at once.
func (c *converter) diamond(b ir.Block) bool {
	f := c.f
	var from, to [2]ir.Block // each side's last edge
	for i, s := range f.Blocks[b].Succs {
		if from[i], to[i] = b, s; len(f.Blocks[s].Succs) == 1 && c.isArm(s) {
			from[i], to[i] = s, f.Blocks[s].Succs[0]
		}
	}
	if to[0] != to[1] || from[0] == from[1] {
		return false
	}
	br := f.Terminator(b)
	c.Pos = f.Inst(br).Pos
	c.before(b, func() {
		for _, arm := range from {
			if arm != b {
				c.speculate(arm, br)
			}
		}
		c.mergeEdges(f.Arg(br, 0), from[0], from[1], to[0])
	})
	f.Set(br, ir.Inst{Op: ir.OpBr, Pos: c.Pos})
	f.Blocks[b].Succs = append(f.Blocks[b].Succs[:0], to[0])
	return true
}

// chain merges b's branch with that of successor i, if the two share a target.
func (c *converter) chain(b ir.Block, i int) bool {
	f, succs := c.f, c.f.Blocks[b].Succs
	arm, shared := succs[i], succs[1-i]
	next := f.Blocks[arm].Succs
	k := slices.Index(next, shared)
	if len(next) != 2 || k < 0 || next[0] == next[1] || !c.isArm(arm) {
		return false
	}
	br, second := f.Terminator(b), f.Arg(f.Terminator(arm), 0)
	c.Pos = f.Inst(br).Pos
	c.before(b, func() {
		c.speculate(arm, br)
		cond := f.Arg(br, 0)
		if i == 0 {
			c.mergeEdges(cond, arm, b, shared)
		} else {
			c.mergeEdges(cond, b, arm, shared)
		}
		if k == i {
			second = c.Not(second)
		}
		cond = c.Binary([...]ir.Op{ir.OpAnd, ir.OpOr}[i], cond, second)
		f.Args(br)[0] = cond
	})
	succs[i] = next[1-k]
	c.setSuccs(b, arm, succs)
	return true
}

// speculate moves arm's instructions to the current block, whose branch br takes over from arm's.
func (c *converter) speculate(arm ir.Block, br ir.Value) {
	insts := c.f.Blocks[arm].Insts
	c.passNote(insts[len(insts)-1], br)
	for _, v := range insts[:len(insts)-1] {
		c.f.Append(c.Block, v)
	}
	c.f.Blocks[arm] = ir.BlockData{}
}

// mergeEdges has the phis of to take from the current block what cond would have chosen.
func (c *converter) mergeEdges(cond ir.Value, ifTrue, ifFalse, to ir.Block) {
	f := c.f
	for _, phi := range f.Phis(to) {
		x := c.Select(c.resolve(cond), c.resolve(f.PhiArg(phi, ifTrue)), c.resolve(f.PhiArg(phi, ifFalse)))
		f.RemoveIncoming(phi, slices.Index(f.Incoming(phi), ifTrue))
		i := slices.Index(f.Incoming(phi), ifFalse)
		f.Args(phi)[i], f.Incoming(phi)[i] = x, c.Block
	}
	c.preds[to]--
}
