package regalloc

import "math/bits"

// A state says what the registers hold. A value is in at most one.
type state struct {
	holds [NumRegs]Value
	used  Set
}

func (s *state) find(v Value, among Set) Reg {
	for r := range (s.used & among).all {
		if s.holds[r] == v {
			return r
		}
	}
	return NoReg
}

func (a *Allocator) regsFor(v Value) Set { return a.f.Regs[a.f.Values[v].Class] }

func (a *Allocator) bind(v Value, r Reg) {
	a.holds[r], a.values[v].reg = v, r
	a.used |= r.set()
}

func (a *Allocator) release(r Reg) {
	if a.used.Has(r) {
		a.values[a.holds[r]].reg, a.holds[r] = NoReg, 0
		a.used &^= r.set()
	}
}

func (a *Allocator) move(v Value, from, to Loc) {
	a.Moves = append(a.Moves, Move{a.pos, v, from, to})
}

// readAway notes that block b reads v from memory.
func (a *Allocator) readAway(v Value, b int32) Loc {
	if x := &a.values[v]; !a.f.Values[v].Const {
		if x.reloads == none && !x.inMemory && x.owner == v {
			a.spilled = append(a.spilled, v)
		}
		x.reloads = a.commonDominator(x.reloads, b)
	}
	return away(a.values[v].owner)
}

// wanted returns the register that would save v a move on some edge, or NoReg.
func (a *Allocator) wanted(v Value) Reg {
	for range 4 {
		if x := &a.values[v]; x.home != NoReg || x.hint == 0 {
			return x.home
		}
		v = a.values[v].hint
	}
	return NoReg
}

// carried returns the registers that the next turn of a loop expects its phis in.
func (a *Allocator) carried() Set {
	if loop := a.blocks[a.block].loop; loop != none {
		return a.blocks[loop].carried
	}
	return 0
}

// choose returns the best for v of some free registers.
func (a *Allocator) choose(v Value, free Set) Reg {
	if r := a.wanted(v); free.Has(r) {
		return r
	}
	if spare := free &^ a.carried(); spare != 0 {
		return spare.first()
	}
	return free.first()
}

// farthest returns the register, among some in use, that will be missed least from pos on.
func (a *Allocator) farthest(among Set, pos int32) (Reg, int64) {
	best, most := NoReg, int64(-1)
	for r := range among.all {
		v := a.holds[r]
		d := a.distance(v, pos)
		if a.f.Values[v].Const || a.values[v].reloads != none || a.values[v].owner != v {
			d += min(d, far) // it costs no store
		}
		if d > most {
			best, most = r, d
		}
	}
	return best, most
}

// take frees a register for v, other than the pinned ones.
func (a *Allocator) take(v Value, pinned Set) Reg {
	regs := a.regsFor(v) &^ pinned
	if free := regs &^ a.used; free != 0 {
		return a.choose(v, free)
	}
	r, _ := a.farthest(regs, a.pos+1)
	a.release(r)
	return r
}

// assign gives registers to the instruction at a.pos.
func (a *Allocator) assign(in *Inst, out *Assignment) {
	for r := range (in.Clobbers & a.used).all {
		v := a.holds[r]
		a.release(r)
		if free := a.regsFor(v) &^ a.used &^ in.Clobbers; free != 0 {
			a.bind(v, a.choose(v, free))
			a.move(v, Loc(r), Loc(a.values[v].reg))
		}
	}
	pinned, dying := a.assignUses(in, out)
	out.Def, out.Temp = NoReg, NoReg
	apart := in.Clobbers
	if in.Temp != 0 {
		out.Temp = a.take(in.Temp, pinned)
		apart |= out.Temp.set()
	}
	switch {
	case in.Def == 0:
	case in.Tied != 0:
		out.Def = a.assignTied(in, out, pinned|apart, dying)
	case in.Early:
		out.Def = a.take(in.Def, pinned|apart)
	default:
		out.Def = a.assignFree(in.Def, apart, dying)
	}
	for r := range dying.all {
		a.release(r)
	}
	if x := &a.values[in.Def]; x.first < x.limit {
		a.bind(in.Def, out.Def)
		if x.hint != 0 && a.wanted(x.hint) == NoReg {
			a.values[x.hint].home = out.Def
		}
		a.updateInPlace(in.Def)
	}
}

// updateInPlace stores v at once if it is the next value of a phi that lives in
// memory and is done with. The edge back then has nothing to copy.
func (a *Allocator) updateInPlace(v Value) {
	x := &a.values[v]
	phi := &a.values[x.becomes]
	if !phi.inMemory || phi.lent || phi.end > a.pos || a.f.Values[v] != a.f.Values[x.becomes] {
		return
	}
	x.owner, phi.lent, phi.end = x.becomes, true, x.end
	a.Moves = append(a.Moves, Move{a.pos + 1, v, Loc(x.reg), away(x.owner)})
	if a.nextUse(v, a.pos+1) >= int64(a.f.Blocks[a.block].End-1) {
		a.release(x.reg)
	}
}

// assignUses brings operands into registers. It returns those, and the ones that are free afterwards.
func (a *Allocator) assignUses(in *Inst, out *Assignment) (pinned, dying Set) {
	pinned = in.Clobbers
	for _, v := range &in.Uses {
		pinned |= a.values[v].reg.set()
	}
	memory := in.Memory
	for k := NumUses - 1; k >= 0; k-- {
		v := in.Uses[k]
		out.Uses[k] = NoReg
		if v == 0 {
			continue
		}
		x := &a.values[v]
		if x.reg == NoReg {
			from := a.readAway(v, a.block)
			if memory>>k&1 != 0 && in.Tied != 1<<k && !a.worthLoading(v) {
				memory = 0
				continue
			}
			a.bind(v, a.take(v, pinned))
			a.move(v, from, Loc(x.reg))
		}
		out.Uses[k] = x.reg
		pinned |= x.reg.set()
		if a.last[a.pos]>>k&1 != 0 || a.f.Values[v].Const && a.distance(v, a.pos+1) >= far {
			dying |= x.reg.set()
		}
	}
	return pinned, dying
}

// worthLoading reports whether an operand that could stay in memory is better in a register.
func (a *Allocator) worthLoading(v Value) bool {
	const soon, spare = 32, 2
	x := &a.values[v]
	a.nextUse(v, a.pos)
	again := x.next+1 < x.limit && a.uses[x.next+1] < min(a.pos+soon, a.f.Blocks[a.block].End)
	return again && (a.regsFor(v)&^a.used&^a.carried()).len() > spare
}

// assignFree finds a register for a result that may overwrite any operand.
func (a *Allocator) assignFree(v Value, apart, dying Set) Reg {
	regs := a.regsFor(v) &^ apart
	free := regs & (^a.used | dying)
	if free == 0 {
		return a.take(v, apart)
	}
	if reused := free & dying &^ a.carried(); reused != 0 && !free.Has(a.wanted(v)) {
		return reused.first()
	}
	return a.choose(v, free)
}

// assignTied finds a register for a result that overwrites an operand, which it copies if it must.
func (a *Allocator) assignTied(in *Inst, out *Assignment, pinned, dying Set) Reg {
	var tied Set
	source, first := none, NoReg
	for rest := in.Tied; rest != 0; rest &= rest - 1 {
		k := bits.TrailingZeros8(rest)
		r := out.Uses[k]
		tied |= r.set()
		if source == none && r != NoReg {
			source = k
		}
		if first == NoReg && dying.Has(r) {
			first = r
		}
	}
	if first != NoReg {
		if r := a.wanted(in.Def); (tied & dying).Has(r) {
			return r
		}
		if carried := tied & dying & a.carried(); carried != 0 && !carried.Has(first) {
			return carried.first()
		}
		return first
	}
	r := a.take(in.Def, pinned&^tied)
	if !tied.Has(r) {
		a.move(in.Def, Loc(out.Uses[source]), Loc(r))
		out.Uses[source] = r
	}
	return r
}
