package regalloc

// A transfer is one of the copies that an edge makes all at once.
type transfer struct {
	source, dest Value
	from, to     Loc
}

// joinEdges adds moves to the end of each block that leads to where paths meet.
func (a *Allocator) joinEdges() {
	a.readers = sized(a.readers, int(away(Value(len(a.values)))))
	for i := range a.f.Blocks {
		b, blk := int32(i), &a.f.Blocks[i]
		if len(blk.Succs) != 1 || len(a.f.Blocks[blk.Succs[0]].Preds) == 1 {
			continue
		}
		to := blk.Succs[0]
		exit, entry := &a.blocks[b].exit, &a.blocks[to].entry
		a.pos, a.copies = blk.End-1, a.copies[:0]
		busy := entry.used
		add := func(source, dest Value, to Loc) {
			if to.IsReg() && exit.holds[to] == source {
				return
			}
			r := exit.find(source, a.regsFor(source))
			from := Loc(r)
			if r == NoReg || a.f.Values[source].Const && to.IsReg() {
				from = a.readAway(source, b)
			}
			busy |= r.set()
			a.copies = append(a.copies, transfer{source, dest, from, to})
			a.readers[from]++
		}
		for r := range entry.used.all {
			if v := entry.holds[r]; !a.values[v].param || a.values[v].block != to {
				add(v, v, Loc(r))
			}
		}
		for k, p := range a.f.Blocks[to].Params {
			if r := entry.find(p, a.regsFor(p)); r != NoReg {
				add(blk.Args[k], p, Loc(r))
			} else if a.values[p].inMemory && a.values[blk.Args[k]].owner != p {
				add(blk.Args[k], p, away(p))
			}
		}
		a.sequence(busy)
	}
}

// sequence orders a.copies so that none overwrites what another has yet to read.
// Registers that are not busy are its to use.
func (a *Allocator) sequence(busy Set) {
	var held Set
	for pending := a.copies; len(pending) > 0; {
		blocked := pending[:0]
		for _, t := range pending {
			if a.readers[t.to] > 0 {
				blocked = append(blocked, t)
				continue
			}
			a.copy(t.dest, t.from, t.to, busy|held)
			a.readers[t.from]--
		}
		if len(blocked) == len(pending) {
			// Only cycles are left. Setting one value aside opens its cycle.
			t := &blocked[0]
			var aside Loc
			if free := a.regsFor(t.source) &^ busy; free != 0 {
				aside, held = Loc(free.first()), free.first().set()
			} else {
				aside = a.scratchSlot(a.f.Values[t.dest])
			}
			a.copy(t.dest, t.from, aside, busy)
			a.readers[t.from]--
			a.readers[aside]++
			t.from = aside
		}
		pending = blocked
	}
}

// copy moves v between any two places, through a register if neither is one.
func (a *Allocator) copy(v Value, from, to Loc, busy Set) {
	if from.IsReg() || to.IsReg() {
		a.move(v, from, to)
		return
	}
	regs := a.regsFor(v)
	if free := regs &^ busy; free != 0 {
		a.move(v, from, Loc(free.first()))
		a.move(v, Loc(free.first()), to)
		return
	}
	class := a.f.Values[v].Class
	r, saved := Loc(regs.first()), a.scratchSlot(ValueInfo{Class: class, Size: a.f.Sizes[class]})
	a.move(saved.Value(), r, saved)
	a.move(v, from, r)
	a.move(v, r, to)
	a.move(saved.Value(), saved, r)
}

// scratchSlot returns a slot that lasts for the moves before one instruction.
func (a *Allocator) scratchSlot(info ValueInfo) Loc {
	v := Value(len(a.values))
	a.f.Values = append(a.f.Values, ValueInfo{Class: info.Class, Size: info.Size})
	a.values = append(a.values, value{owner: v, def: a.pos, end: a.pos, inMemory: true})
	a.readers, a.spilled = append(a.readers, 0), append(a.spilled, v)
	return away(v)
}
