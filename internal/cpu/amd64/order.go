package amd64

import "slices"

// An orderer lists the instructions that are left for the allocator. They keep their order, as the
// vectoriser chose it, but for two kinds that wait until later in their block to spare a register:
//
//   - Integers and masks, which have few registers, wait until they are needed. The vectoriser
//     computes the addresses of a whole tile before it uses the first.
//   - The next value of a loop's phi waits until the present one is done with, so that they can share.
type orderer struct {
	*program
	reaches []reach // by value
	links   []link  // by instruction
	spare   []inst
}

// A reach says where the block at hand uses a value. Positions before the block's start are stale.
type reach struct {
	first, last int32
	becomes     value // the phi of a loop
	updated     int32 // of such a phi: where its next value is computed
}

// A link chains the instructions that wait for the same one. It holds positions; 0, where the argument is, is none.
type link struct{ waiting, next int32 }

func (o *orderer) run(p *program) {
	o.program, o.reaches, o.links = p, sized(o.reaches, len(p.Values)), sized(o.links, len(p.insts))
	for i := range p.Blocks {
		if b := &p.Blocks[i]; len(b.Args) > 0 && int(b.Succs[0]) <= i {
			for k, v := range b.Args {
				o.reaches[v].becomes = p.Blocks[b.Succs[0]].Params[k]
			}
		}
	}
	p.Insts, o.spare = slices.Grow(p.Insts[:0], len(p.insts)), slices.Grow(o.spare[:0], len(p.insts))
	for i := range p.Blocks {
		b, start := &p.Blocks[i], int32(len(p.Insts))
		for pos := b.End - 1; pos >= b.Start; pos-- {
			if p.insts[pos].op != nop {
				o.place(pos, b.Start)
			}
		}
		for pos := b.Start; pos < b.End; pos++ {
			for k := o.links[pos].waiting; k != 0; k = o.links[k].next {
				o.list(&p.insts[k])
			}
			if in := &p.insts[pos]; in.op != nop && !in.waits {
				o.list(in)
			}
		}
		b.Start, b.End = start, int32(len(p.Insts))
	}
	p.insts, o.spare = o.spare, p.insts
}

func (o *orderer) list(in *inst) {
	for k, v := range in.Uses[:inMask] {
		if o.origins[v].kind == framed { // its address is nowhere in memory
			in.Memory &^= 1 << k
		}
	}
	o.spare, o.Insts = append(o.spare, *in), append(o.Insts, in.Inst)
}

// place decides where the instruction at pos goes, after all that follow it have been placed.
func (o *orderer) place(pos, start int32) {
	in := &o.insts[pos]
	at := o.destination(pos, start)
	if in.waits = at > pos; in.waits {
		o.links[pos].next, o.links[at].waiting = o.links[at].waiting, pos
	}
	if phi := o.reaches[in.Def].becomes; phi != 0 {
		o.reaches[phi].updated = at
	}
	for _, v := range &in.Uses {
		if r := &o.reaches[v]; v != 0 {
			r.first, r.last = pick(r.first < start, at, min(r.first, at)), max(r.last, at)
		}
	}
}

// destination returns the position of the instruction that the one at pos should go before, or pos.
func (o *orderer) destination(pos, start int32) int32 {
	in := &o.insts[pos]
	if in.Def == 0 || in.op == argument || in.hasEffect() || in.op.has(conditional) || in.memory != 0 && in.op != lea {
		return pos
	}
	r, at := &o.reaches[in.Def], pos
	if done := o.reaches[r.becomes].last + 1; done > pos+1 && (r.first <= pos || r.first >= done) {
		at = done
	} else if r.first > pos && o.Values[in.Def].Class != vectorClass && o.canWait(in, r.first, start) {
		at = r.first
	}
	// Nothing may come between a test and what reads its flags.
	if at > pos && o.insts[at].op.has(conditional) {
		return pos
	}
	return at
}

// canWait reports whether in keeps at most one operand alive by waiting, in return for its result.
func (o *orderer) canWait(in *inst, until, start int32) bool {
	kept := 0
	for _, v := range &in.Uses {
		switch r := &o.reaches[v]; {
		case r.updated >= start && r.updated > 0 && r.updated < until:
			return false
		case o.Values[v].Class == vectorClass && o.Values[in.Def].Class == maskClass: // a good trade
		case o.origins[v].inst >= start && r.last < until:
			kept++
		}
	}
	return kept <= 1
}
