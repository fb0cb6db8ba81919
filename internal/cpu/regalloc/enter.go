package regalloc

import (
	"cmp"
	"slices"
)

// enter chooses what the registers hold at the start of block b.
func (a *Allocator) enter(b int32) {
	blk, info := &a.f.Blocks[b], &a.blocks[b]
	a.block, a.pos = b, blk.Start
	from := a.mainPred(b)
	if from == none {
		return
	}
	if from != b-1 {
		for r := range a.used.all {
			a.release(r)
		}
		for r := range a.blocks[from].exit.used.all {
			a.bind(a.blocks[from].exit.holds[r], r)
		}
	}
	for r := range a.used.all {
		if v := a.holds[r]; !a.isLiveIn(v, b) && !a.f.Values[v].Const {
			a.release(r)
		}
	}
	switch {
	case info.loop == b:
		a.enterLoop(b, from)
	case len(blk.Preds) > 1:
		a.enterJoin(b, from)
	}
	info.entry = a.state
}

// mainPred returns the earlier predecessor whose registers b should start from:
// the one that has lost fewest values, of those that are not cold if there are any.
func (a *Allocator) mainPred(b int32) int32 {
	preds := a.f.Blocks[b].Preds
	if len(preds) == 1 {
		return preds[0]
	}
	best, most := int32(none), -1
	for _, p := range preds {
		if p >= b {
			continue
		}
		n, exit := 0, &a.blocks[p].exit
		for r := range exit.used.all {
			if a.isLiveIn(exit.holds[r], b) {
				n++
			}
		}
		if !a.f.Blocks[p].Cold {
			n += NumRegs
		}
		if n > most {
			best, most = p, n
		}
	}
	return best
}

func (a *Allocator) enterJoin(b, from int32) {
	blk := &a.f.Blocks[b]
	for r := range a.used.all {
		v := a.holds[r]
		lacks := func(p int32) bool { return a.blocks[p].exit.holds[r] != v && !a.isAside(p, b) }
		if !slices.ContainsFunc(blk.Preds, lacks) {
			continue
		}
		// Other paths would have to fetch it, which only pays if it is needed in this loop.
		if a.distance(v, a.pos) >= far || a.f.Values[v].Const && a.values[v].home != r {
			a.release(r)
		}
	}
	a.placeParams(b, from)
}

// A candidate is a value that could stay in a register all through a loop.
type candidate struct {
	value Value
	worth int64
}

// A budget counts the registers that a loop lacks.
type budget struct {
	excess  [NumClasses]int32
	passage [NumClasses]bool
}

// leaveOut gives up a value that the loop uses. The first frees a register for such values to pass through.
func (b *budget) leaveOut(class Class) {
	if b.passage[class] {
		b.excess[class]--
	}
	b.passage[class] = true
}

// enterLoop leaves in registers only what can stay there, so that nothing is stored or fetched on
// every turn that could be once. Room that is left goes to the constants of an inner loop.
func (a *Allocator) enterLoop(b, from int32) {
	f, info := a.f, &a.blocks[b]
	start, end := a.span(b)
	room := budget{excess: info.pressure}
	for c, regs := range f.Regs {
		room.excess[c] -= int32(regs.len())
	}
	a.candidates = a.candidates[:0]
	a.eachLiveIn(b, func(v Value) {
		switch uses := a.hotUses(v, start, end); {
		case uses > 0:
			a.candidates = append(a.candidates, candidate{v, 2*uses + 1})
		case a.values[v].reg != NoReg:
			a.candidates = append(a.candidates, candidate{v, -a.distance(v, start)})
		default:
			room.excess[f.Values[v].Class]--
		}
	})
	for pos := start; pos < end && !info.nests; pos++ {
		for _, v := range &f.Insts[pos].Uses {
			if f.Values[v].Const && a.values[v].seen != b+1 && !a.cold[pos] {
				a.values[v].seen = b + 1
				a.candidates = append(a.candidates, candidate{v, 2 * a.hotUses(v, start, end)})
				room.excess[f.Values[v].Class]++
			}
		}
	}
	for r := range a.used.all {
		if v := a.holds[r]; f.Values[v].Const && a.values[v].seen != b+1 {
			a.release(r)
		}
	}

	slices.SortFunc(a.candidates, func(x, y candidate) int {
		return cmp.Or(cmp.Compare(x.worth, y.worth), cmp.Compare(y.value, x.value))
	})
	kept := a.candidates[:0]
	for _, c := range a.candidates {
		class := f.Values[c.value].Class
		if room.excess[class] <= 0 {
			kept = append(kept, c)
			continue
		}
		a.release(a.values[c.value].reg)
		if c.worth > 0 {
			room.leaveOut(class)
		} else {
			room.excess[class]--
		}
	}

	if info.outer != none {
		info.carried = a.blocks[info.outer].carried
	}
	a.shedParams(b, &room)
	a.placeParams(b, from)
	for _, p := range f.Blocks[b].Params {
		info.carried |= a.values[p].reg.set()
	}
	for _, c := range slices.Backward(kept) {
		x := &a.values[c.value]
		if free := a.regsFor(c.value) &^ a.used; x.reg == NoReg && free != 0 {
			a.bind(c.value, a.choose(c.value, free))
		}
		x.home = x.reg
	}
}

// shedParams keeps some of a loop's phis in memory, if they would fill most of the registers and it needs more.
func (a *Allocator) shedParams(b int32, room *budget) {
	params := a.f.Blocks[b].Params
	var count [NumClasses]int
	for _, p := range params {
		count[a.f.Values[p].Class]++
	}
	for _, p := range slices.Backward(params) {
		x, class := &a.values[p], a.f.Values[p].Class
		if room.excess[class] > 0 && 4*count[class] > 3*a.f.Regs[class].len() && x.first < x.limit {
			x.inMemory = true
			room.leaveOut(class)
		}
	}
}

// placeParams puts each phi of b where it needs no move if it can, else in any register, else in memory.
func (a *Allocator) placeParams(b, from int32) {
	params, exit := a.f.Blocks[b].Params, &a.blocks[from].exit
	for k, p := range params {
		r := exit.find(a.f.Blocks[from].Args[k], a.regsFor(p)&^a.used)
		if w := a.wanted(p); w != NoReg && !a.used.Has(w) && (r == NoReg || a.carried().Has(w)) {
			r = w
		}
		if x := &a.values[p]; r != NoReg && x.first < x.limit && !x.inMemory {
			a.bind(p, r)
		}
	}
	for _, p := range params {
		x := &a.values[p]
		if x.reg != NoReg || x.first == x.limit || x.inMemory {
			continue
		}
		regs := a.regsFor(p)
		if free := regs &^ a.used; free != 0 {
			a.bind(p, a.choose(p, free))
			continue
		}
		if r, d := a.farthest(regs, a.pos); d > a.distance(p, a.pos) {
			a.release(r)
			a.bind(p, r)
		}
	}
	for _, p := range params {
		x := &a.values[p]
		x.home = x.reg
		if x.reg == NoReg && x.first < x.limit {
			x.inMemory, a.spilled = true, append(a.spilled, p)
		}
	}
}
