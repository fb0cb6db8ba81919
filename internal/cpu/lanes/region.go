package lanes

import "github.com/weftcompute/weft/internal/ir"

// A region is the loop over tiles that is being written. It begins when there is
// something to put in it, and ends at a barrier or at the group's own control flow.
type region struct {
	begun          bool
	before, header ir.Block // both unfinished until it ends
	body           ir.Block
	skip           ir.Block // where a tile with no active work-item goes, or NoBlock
	depth, inside  int      // of the open blocks, outside it and outside its guard
	tile           ir.Value // the counter, an i32

	// tiled says that something in it differs by tile. Otherwise it runs once.
	tiled    bool
	assigned []*variable // uniform variables, some more than once

	// If all its effects are under a guard that only the first work-items pass, it
	// can end after the last of those.
	at      *node    // the block that is being emitted
	first   *node    // that guard
	more    ir.Value // whether the next tile may pass it
	spreads bool     // there are other effects
}

// noteEffect says that the current block does something for its tile.
func (e *emitter) noteEffect() {
	r := &e.region
	r.spreads = r.spreads || r.first == nil || !e.k.cfg.Dominates(r.first.block, r.at.block)
}

// noteFirstOnly looks at the guard n, which work-items pass where cond equals want.
func (e *emitter) noteFirstOnly(n *node, cond ir.Value, want bool) {
	k, r := e.k, &e.region
	if r.first != nil || r.spreads || e.tiles == 1 || k.local[1]*k.local[2] > 1 || k.Op(cond) != ir.OpICmp ||
		e.groupMask != nil || e.open[len(e.open)-1] != r.body {
		return
	}
	pred, id, limit := k.Inst(cond).Pred(), k.Arg(cond, 0), k.Arg(cond, 1)
	if k.shape(id).dims == 0 {
		pred, id, limit = pred.Swapped(), limit, id
	}
	if !want {
		pred = pred.Inverse()
	}
	if in := k.Inst(id); in.Op != ir.OpQuery || ir.Query(in.Sub) != ir.LocalID || k.shape(limit).dims != 0 {
		return
	}
	if pred == ir.EQ && limit == k.Zero(k.Type(limit)) {
		pred = ir.ULE
	}
	if pred == ir.ULT || pred == ir.ULE || pred == ir.SLT || pred == ir.SLE {
		r.first, r.more = n, e.Cmp(pred, e.advance(e.value(id).parts[0], int64(e.width())), e.value(limit).parts[0])
	}
}

func (e *emitter) beginRegion() {
	if e.region.begun {
		return
	}
	r := &e.region
	*r = region{begun: true, before: e.Block, header: e.F.NewBlock(), body: e.F.NewBlock(), skip: ir.NoBlock, depth: len(e.open)}
	e.start(r.header)
	if r.tile = e.F.Zero(ir.I32); e.tiles > 1 {
		r.tile = e.Phi(ir.I32)
	}
	e.start(r.body)
	e.mask, e.occupied = e.groupActive(), true
	if e.groupMask != nil && e.tiles > 1 {
		next := e.F.NewBlock()
		r.skip, r.inside = e.F.NewBlock(), len(e.open)
		e.CondBr(e.some(e.mask.parts), next, r.skip)
		e.start(next)
	}
}

// groupActive returns the work-items of this tile that are active in the group's control flow.
func (e *emitter) groupActive() bundle {
	if e.groupMask != nil {
		return e.read(e.groupMask)
	}
	if e.k.local[0]%e.width() == 0 {
		return e.always
	}
	size := e.single(e.F.Int(ir.I32, int64(e.k.local[0])))
	return e.apply(ir.Inst{Op: ir.OpICmp, Sub: uint8(ir.SLT), Type: ir.I1}, varying(dimX), e.localID(ir.I32, 0), size)
}

// rimDims returns the dimensions along which a tile may stick out of the group.
func (e *emitter) rimDims() dims {
	if e.k.local[0]%e.width() == 0 {
		return 0
	}
	return dimX
}

// endRegion ends the region, if one has begun. If last is not nil, every tile
// runs it, active or not, and endRegion returns whether it gave true for any.
func (e *emitter) endRegion(last func() ir.Value) (found ir.Value) {
	if !e.region.begun && last == nil {
		return ir.None
	}
	e.beginRegion()
	r := &e.region
	if r.skip != ir.NoBlock {
		e.Br(r.skip)
		e.close(r.inside)
		e.start(r.skip)
	}
	if last != nil {
		found = last()
	}
	exit := e.F.NewBlock()
	if e.tiles > 1 {
		found = e.closeTileLoop(found, exit)
	} else {
		e.Br(exit)
	}
	e.in(r.header, func() { e.Br(r.body) })
	e.in(r.before, func() { e.Br(r.header) })
	e.close(r.depth)
	e.start(exit)
	r.begun = false
	return found
}

func (e *emitter) closeTileLoop(found ir.Value, exit ir.Block) ir.Value {
	r := &e.region
	e.F.AddIncoming(r.tile, e.F.Zero(ir.I32), r.before)
	if !r.tiled {
		e.Br(exit)
		return found
	}
	if found != ir.None {
		var earlier ir.Value
		e.in(r.header, func() { earlier = e.Phi(ir.I1) })
		found = e.Binary(ir.OpOr, earlier, found)
		e.F.AddIncoming(earlier, e.F.Bool(false), r.before)
		e.F.AddIncoming(earlier, found, e.Block)
	}
	next := e.Imm(ir.OpAdd, r.tile, 1)
	e.F.AddIncoming(r.tile, next, e.Block)
	again := e.Cmp(ir.NE, next, e.F.Int(ir.I32, int64(e.tiles)))
	if r.first != nil && !r.spreads && found == ir.None {
		again = e.Binary(ir.OpAnd, again, r.more)
	}
	e.CondBr(again, r.header, exit)

	done := map[*variable]bool{}
	for _, x := range r.assigned {
		if done[x] {
			continue
		}
		done[x] = true
		var old ir.Value
		access := natural(x.typ)
		e.in(r.before, func() {
			old = e.Load(x.typ, x.cells[0], access)
			e.Store(x.pending, old, access)
		})
		e.in(r.header, func() { e.Store(x.cells[0], old, access) })
		e.in(exit, func() { e.Store(x.cells[0], e.Load(x.typ, x.pending, access), access) })
	}
	return found
}

// tileNumber returns the index of the current tile in the group, as an i64.
func (e *emitter) tileNumber() ir.Value {
	e.region.tiled = true
	return e.Resize(e.region.tile, ir.I64, false)
}

func (e *emitter) localID(t ir.Type, dim int) bundle {
	e.region.tiled = true
	counts := e.counts(e.k.local)
	n := e.region.tile
	for _, count := range counts[:dim] {
		n = divideSmall(&e.Builder, n, count)
	}
	if above := counts[dim+1:]; counts[dim] == 1 {
		n = e.F.Zero(ir.I32)
	} else if len(above) > 0 && above[0]*above[len(above)-1] > 1 {
		n = e.Binary(ir.OpSub, n, e.times(divideSmall(&e.Builder, n, counts[dim]), int64(counts[dim])))
	}
	first := e.Resize(e.times(n, int64([3]int{e.width(), e.Rows, 1}[dim])), t, false)
	x := e.newBundle([3]shape{{dimX, exact, 1}, varying(dimY), varying(dimZ)}[dim], t)
	for row := range x.parts {
		x.parts[row] = e.advance(first, int64(row))
	}
	return x
}

// groupGuard emits a guarded node that holds a barrier. The group enters it if
// any of its work-items does.
func (e *emitter) groupGuard(n *node) {
	outer := e.groupMask
	arrivals := e.arrivalsAt(n)
	var enter ir.Value
	if n.reach == 0 {
		e.endRegion(nil)
		enter = e.read(arrivals).parts[0]
	} else {
		inner := e.newMask(n.mask, true)
		enter = e.endRegion(func() ir.Value { return e.narrow(inner, e.read(arrivals)) })
		e.groupMask = inner
	}
	e.when(enter, func() {
		e.sequence(n)
		e.endRegion(nil)
	})
	e.groupMask = outer
}

// groupLoop emits a loop that the whole group runs in step, until its last work-item leaves.
func (e *emitter) groupLoop(n *node) {
	outer := e.groupMask
	if n.fork == 0 {
		e.endRegion(nil)
	} else {
		inner := e.newMask(n.body.mask, true)
		e.endRegion(func() ir.Value {
			e.write(inner, e.groupActive())
			return ir.None
		})
		e.groupMask = inner
	}
	e.repeat(func() (again ir.Value) {
		e.sequence(n.body)
		arrivals := e.arrivalsAt(n.body)
		if n.fork == 0 {
			e.endRegion(nil)
			again = e.read(arrivals).parts[0]
		} else {
			again = e.endRegion(func() ir.Value { return e.narrow(e.groupMask, e.read(arrivals)) })
		}
		e.poll()
		return again
	})
	e.groupMask = outer
}

// narrow sets to to the active work-items of m, and returns whether there are any.
func (e *emitter) narrow(to *variable, m bundle) ir.Value {
	m = e.and(e.groupActive(), m)
	e.write(to, m)
	return e.some(m.parts)
}

func (e *emitter) newMask(d dims, lasting bool) *variable {
	return e.newVariable(varying(d|e.rimDims()), ir.I1, lasting)
}
