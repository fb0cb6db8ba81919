package regalloc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A where is a register, or a slot by its offset.
type where struct {
	slot bool
	n    int32
}

// A knowledge lists the values that each place surely holds.
type knowledge map[where][]Value

// A checker runs an allocation on symbols in place of numbers, along all paths at once.
type checker struct {
	*Allocator
	known knowledge
	err   error
}

// check proves that every instruction finds its operands where it is told that they are.
func check(a *Allocator) error {
	c := checker{Allocator: a}
	entries := make([]knowledge, len(a.f.Blocks))
	entries[0] = knowledge{}
	// Knowledge only shrinks, so what fails on the way to a fixed point fails there too.
	for changed := true; changed && c.err == nil; {
		changed = false
		moves := a.Moves
		for b, blk := range a.f.Blocks {
			c.known = maps.Clone(entries[b])
			for pos := blk.Start; pos < blk.End; pos++ {
				for ; len(moves) > 0 && moves[0].Before == pos; moves = moves[1:] {
					c.move(moves[0])
				}
				if err := c.run(&a.f.Insts[pos], &a.Assigned[pos]); err != nil && c.err == nil {
					c.err = fmt.Errorf("block %d, instruction %d: %w", b, pos, err)
				}
			}
			for _, s := range blk.Succs {
				c.pass(blk.Args, a.f.Blocks[s].Params)
				changed = meet(&entries[s], c.known) || changed
			}
		}
		if len(moves) > 0 {
			return errors.New("moves are out of order")
		}
	}
	return c.err
}

func meet(into *knowledge, k knowledge) (changed bool) {
	if *into == nil {
		*into = maps.Clone(k)
		return true
	}
	for w, values := range *into {
		both := slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return !slices.Contains(k[w], v) })
		(*into)[w], changed = both, changed || len(both) < len(values)
	}
	return changed
}

func (c *checker) where(l Loc) where {
	if l.IsReg() {
		return where{n: int32(l)}
	}
	return where{true, c.Slot(l.Value())}
}

func (c *checker) read(l Loc) []Value {
	if !l.IsReg() && c.f.Values[l.Value()].Const {
		return []Value{l.Value()}
	}
	return c.known[c.where(l)]
}

func (c *checker) move(m Move) {
	values, to := c.read(m.From), c.where(m.To)
	if !m.From.IsReg() && !m.To.IsReg() || m.To.IsReg() && !c.regsFor(m.Value).Has(Reg(m.To)) {
		c.err = fmt.Errorf("no target can make %+v", m)
	}
	if size := int32(c.f.Values[m.Value].Size); to.slot {
		if to.n%size != 0 || int(to.n+size) > c.Frame {
			c.err = fmt.Errorf("%+v is to a bad slot", m)
		}
		maps.DeleteFunc(c.known, func(w where, _ []Value) bool { return w.slot && w.n >= to.n && w.n < to.n+size })
	}
	c.known[to] = values
}

// pass renames arguments to parameters, all at once.
func (c *checker) pass(args, params []Value) {
	for w, values := range c.known {
		next := slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return slices.Contains(params, v) })
		for k, p := range params {
			if slices.Contains(values, args[k]) {
				next = append(next, p)
			}
		}
		c.known[w] = next
	}
}

func (c *checker) run(in *Inst, at *Assignment) error {
	var read, tied Set
	memory := in.Memory
	for k, v := range in.Uses {
		r, l := at.Uses[k], Loc(at.Uses[k])
		switch {
		case v == 0:
			continue
		case r == NoReg && memory>>k&1 == 0:
			return fmt.Errorf("operand %d cannot be in memory", k)
		case r == NoReg:
			l, memory = away(v), 0
		case in.Tied>>k&1 != 0:
			tied |= r.set()
		}
		if read |= r.set(); !slices.Contains(c.read(l), v) {
			return fmt.Errorf("operand %d is value %d, but its place holds %v", k, v, c.read(l))
		}
	}
	switch {
	case in.Def != 0 && !c.regsFor(in.Def).Has(at.Def), in.Temp != 0 && !c.regsFor(in.Temp).Has(at.Temp):
		return errors.New("a register is of the wrong class")
	case in.Tied != 0 && !tied.Has(at.Def):
		return errors.New("the result is not tied")
	case in.Early && read.Has(at.Def), (read | at.Def.set()).Has(at.Temp), (read|at.Def.set()|at.Temp.set())&in.Clobbers != 0:
		return errors.New("registers that must differ do not")
	}
	for r := range (in.Clobbers | at.Temp.set()).all {
		delete(c.known, c.where(Loc(r)))
	}
	if in.Def != 0 {
		c.pass([]Value{0}, []Value{in.Def}) // what an earlier turn of a loop gave is stale
		c.known[c.where(Loc(at.Def))] = []Value{in.Def}
	}
	return nil
}
