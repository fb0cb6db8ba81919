package regalloc

import (
	"math/bits"
	"slices"
)

const none = -1

type value struct {
	block, def int32 // where it is defined; a Param, at the start of its block
	end        int32 // it is dead past this position
	global     int32 // its index in globals, or none

	first, next, limit int32 // its range of uses, and the first that is still to come

	hint Value // a value whose register it had best have
	home Reg   // the register that it has, or should have, where paths meet
	reg  Reg

	becomes Value // the Param that an edge back gives it to
	owner   Value // the value whose slot it uses, itself if no other

	param    bool
	lent     bool  // a Param whose slot has found another user
	inMemory bool  // a Param that arrives in its slot
	seen     int32 // a block, plus one, for which it has been counted
	reloads  int32 // the last block that dominates all that read its slot, or none
	slot     int32
}

type block struct {
	idom, depth int32
	loop        int32 // the header of its innermost loop, or none

	// Of a loop's header.
	outer, latch int32 // the header of the loop around it; its last block
	nests        bool
	pressure     [NumClasses]int32 // the most registers that the loop could use at once
	carried      Set               // the registers of its Params, and those of outer loops

	entry, exit state
}

// findLoops finds loops and dominators, which the order of the blocks makes easy.
func (a *Allocator) findLoops() {
	a.blocks = sized(a.blocks, len(a.f.Blocks))
	loop, depth := int32(none), int32(0)
	for i := range a.blocks {
		b, info := int32(i), &a.blocks[i]
		for loop != none && a.blocks[loop].latch < b {
			loop, depth = a.blocks[loop].outer, depth-1
		}
		info.idom, info.latch = none, none
		for _, p := range slices.Backward(a.f.Blocks[b].Preds) {
			if p >= b {
				info.latch = max(info.latch, p)
			} else {
				info.idom = a.commonDominator(info.idom, p)
			}
		}
		if info.latch != none {
			if loop != none {
				a.blocks[loop].nests = true
			}
			info.outer, loop, depth = loop, b, depth+1
		}
		info.loop, info.depth = loop, depth
	}
}

func (a *Allocator) commonDominator(b, c int32) int32 {
	for b != c && b != none {
		if b > c {
			b, c = c, b
		}
		c = a.blocks[c].idom
	}
	return c
}

// span returns the range of positions in the loop with the given header.
func (a *Allocator) span(header int32) (start, end int32) {
	return a.f.Blocks[header].Start, a.f.Blocks[a.blocks[header].latch].End
}

// findUses finds where each value is defined and used. Args are used by their block's jump.
func (a *Allocator) findUses() {
	f := a.f
	a.values, a.globals = sized(a.values, len(f.Values)), a.globals[:0]
	for i := range a.values {
		a.values[i] = value{owner: Value(i), def: none, global: none, reloads: none, home: NoReg, reg: NoReg}
	}
	count := func(v Value, b int32) {
		x := &a.values[v]
		x.limit++
		if x.block != b && x.global == none && !f.Values[v].Const {
			x.global, a.globals = int32(len(a.globals)), append(a.globals, v)
		}
	}
	for i := range f.Blocks {
		b, blk := int32(i), &f.Blocks[i]
		for _, p := range blk.Params {
			a.values[p].block, a.values[p].def, a.values[p].param = b, blk.Start, true
		}
		for pos := blk.Start; pos < blk.End; pos++ {
			in := &f.Insts[pos]
			for _, v := range &in.Uses {
				if v != 0 {
					count(v, b)
				}
			}
			a.values[in.Def].block, a.values[in.Def].def = b, pos
		}
		for k, v := range blk.Args {
			count(v, b)
			// A value that leads to several phis does best to follow the one round a loop.
			x, to := &a.values[v], blk.Succs[0]
			if to <= b {
				x.becomes = f.Blocks[to].Params[k]
			}
			if !f.Values[v].Const && (x.hint == 0 || to <= b) {
				x.hint = f.Blocks[to].Params[k]
			}
		}
	}

	var total int32
	for i := range a.values {
		x := &a.values[i]
		x.first, x.next, x.limit, total = total, total, total, total+x.limit
	}
	a.uses, a.cold = sized(a.uses, int(total)), sized(a.cold, len(f.Insts))
	record := func(v Value, pos int32) {
		x := &a.values[v]
		a.uses[x.limit], x.end = pos, pos
		x.limit++
	}
	for i := range f.Blocks {
		blk := &f.Blocks[i]
		for pos := blk.Start; pos < blk.End; pos++ {
			a.cold[pos] = blk.Cold
			for _, v := range &f.Insts[pos].Uses {
				if v != 0 {
					record(v, pos)
				}
			}
		}
		for _, v := range blk.Args {
			record(v, blk.End-1)
		}
	}
}

func (a *Allocator) liveSet(b int32) []uint64 {
	words := (len(a.globals) + 63) / 64
	return a.liveIn[int(b)*words:][:words]
}

// isLiveIn reports whether v, defined before b, is needed in it or after it.
func (a *Allocator) isLiveIn(v Value, b int32) bool {
	g := a.values[v].global
	return g != none && a.liveSet(b)[g/64]>>(g%64)&1 != 0
}

func (a *Allocator) eachLiveIn(b int32, visit func(Value)) {
	for i, word := range a.liveSet(b) {
		for ; word != 0; word &= word - 1 {
			visit(a.globals[64*i+bits.TrailingZeros64(word)])
		}
	}
}

// findLiveIn needs no fixed point: one pass ignores the edges back, and a second
// makes what enters a loop live all through it (Brandner and others, "Computing
// Liveness Sets for SSA-Form Programs").
func (a *Allocator) findLiveIn() {
	f := a.f
	a.liveIn = sized(a.liveIn, len(f.Blocks)*((len(a.globals)+63)/64))
	include := func(b, from int32) {
		live := a.liveSet(b)
		for i, word := range a.liveSet(from) {
			live[i] |= word
		}
	}
	for b := int32(len(f.Blocks)) - 1; b >= 0; b-- {
		blk, live := &f.Blocks[b], a.liveSet(b)
		mark := func(v Value, bit uint64) {
			if g := a.values[v].global; g != none {
				live[g/64] = live[g/64]&^(1<<(g%64)) | bit<<(g%64)
			}
		}
		for _, s := range blk.Succs {
			if s > b {
				include(b, s)
			}
		}
		for _, v := range blk.Args {
			mark(v, 1)
		}
		for pos := blk.End - 1; pos >= blk.Start; pos-- {
			mark(f.Insts[pos].Def, 0)
			for _, v := range &f.Insts[pos].Uses {
				if v != 0 {
					mark(v, 1)
				}
			}
		}
		for _, p := range blk.Params {
			mark(p, 0)
		}
	}
	for i := range a.blocks {
		loop := a.blocks[i].loop
		if loop == int32(i) {
			loop = a.blocks[i].outer
		}
		if loop != none {
			include(int32(i), loop)
		}
	}
}

// findLastUses finds where values die, and so each loop's pressure. On the way
// it passes hints back through instructions that overwrite an operand.
func (a *Allocator) findLastUses() {
	f := a.f
	a.last = sized(a.last, len(f.Insts))
	for b := int32(len(f.Blocks)) - 1; b >= 0; b-- {
		blk := &f.Blocks[b]
		var live, most [NumClasses]int32
		wake := func(v Value) bool {
			if a.values[v].seen == b+1 || f.Values[v].Const {
				return false
			}
			a.values[v].seen = b + 1
			live[f.Values[v].Class]++
			return true
		}
		for _, s := range blk.Succs {
			a.eachLiveIn(s, func(v Value) {
				wake(v)
				a.values[v].end = max(a.values[v].end, blk.End-1)
			})
		}
		for _, v := range blk.Args {
			wake(v)
		}
		for pos := blk.End - 1; pos >= blk.Start; pos-- {
			in := &f.Insts[pos]
			class := f.Values[in.Def].Class
			if in.Def != 0 {
				wake(in.Def)
				most[class] = max(most[class], live[class])
				live[class]--
			}
			for k, v := range &in.Uses {
				if v == 0 || !wake(v) {
					continue
				}
				a.last[pos] |= 1 << k
				if x := &a.values[v]; in.Tied>>k&1 != 0 && x.hint == 0 && a.last[pos]&in.Tied == 1<<k {
					x.hint = a.values[in.Def].hint
				}
			}
			need := live
			if in.Early {
				need[class]++
			}
			if in.Temp != 0 {
				need[f.Values[in.Temp].Class]++
			}
			for c := range most {
				most[c] = max(most[c], need[c]+int32((in.Clobbers&f.Regs[c]).len()))
			}
		}
		loop := a.blocks[b].loop
		a.raisePressure(loop, b, most)
		if loop == b {
			a.raisePressure(a.blocks[b].outer, b, a.blocks[b].pressure)
		}
	}
	for i := range a.values {
		a.values[i].seen = 0
	}
}

// isAside reports whether block b is cold, and the other is not.
func (a *Allocator) isAside(b, other int32) bool {
	return a.f.Blocks[b].Cold && !a.f.Blocks[other].Cold
}

func (a *Allocator) raisePressure(loop, from int32, to [NumClasses]int32) {
	if loop != none && !a.isAside(from, loop) {
		for c, n := range to {
			a.blocks[loop].pressure[c] = max(a.blocks[loop].pressure[c], n)
		}
	}
}

const (
	far   = 1 << 32 // the distance that leaving a loop adds
	never = 1 << 62
)

// nextUse returns the position of v's first use from pos on, in the order of the blocks.
func (a *Allocator) nextUse(v Value, pos int32) int64 {
	x := &a.values[v]
	for ; x.next < x.limit; x.next++ {
		if a.uses[x.next] >= pos {
			return int64(a.uses[x.next])
		}
	}
	return never
}

// distance tells how long v can do without a register, from pos on.
func (a *Allocator) distance(v Value, pos int32) int64 {
	x, next := &a.values[v], a.nextUse(v, pos)
	var left int64
	for loop := a.blocks[a.block].loop; loop != none; loop = a.blocks[loop].outer {
		start, end := a.span(loop)
		if next < int64(end) {
			break
		}
		// If the header holds it, it is wanted there again.
		if x.def < start && x.home != NoReg && a.blocks[loop].entry.holds[x.home] == v {
			if uses := a.usesIn(v, start, end); len(uses) > 0 {
				return left + int64(end-pos+uses[0]-start)
			}
		}
		left += far
	}
	return left + next - int64(pos)
}

func (a *Allocator) usesIn(v Value, start, end int32) []int32 {
	uses := a.uses[a.values[v].first:a.values[v].limit]
	i, _ := slices.BinarySearch(uses, start)
	n, _ := slices.BinarySearch(uses[i:], end)
	return uses[i : i+n]
}

// hotUses counts the uses of v from start to end that are in no cold block.
func (a *Allocator) hotUses(v Value, start, end int32) (n int64) {
	for _, pos := range a.usesIn(v, start, end) {
		if !a.cold[pos] {
			n++
		}
	}
	return n
}
