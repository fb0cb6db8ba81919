package amd64

import "slices"

// A combiner drops what is unused, and merges instructions into their only users in the same block.
type combiner struct {
	*program
	uses   []int32 // by value
	epochs []epoch // by instruction
	start  int32   // of the block
}

// An epoch counts what has touched memory so far.
type epoch struct{ effects, accesses int32 }

func (c *combiner) run(p *program) {
	c.program = p
	c.sweep()
	c.eachInst(func(in *inst) {
		switch in.op {
		case cmpImm:
			c.testBits(in)
		case kortest, vtest:
			c.mergeTest(in)
		case kand, kandn:
			c.maskCompare(in)
		case vpblendm, vmov:
			c.maskSource(in)
		case vpand, vpandn, vpor, vpxor:
			for p.isa == AVX512 && c.mergeLogic(in) {
			}
		}
	})
	c.foldLoads()
}

func (c *combiner) eachInst(visit func(*inst)) {
	for i := range c.Blocks {
		c.start = c.Blocks[i].Start
		for k := c.start; k < c.Blocks[i].End; k++ {
			visit(&c.insts[k])
		}
	}
}

// sweep counts uses, from the end, where all but a phi's come before their definitions.
func (c *combiner) sweep() {
	c.uses = sized(c.uses, len(c.Values))
	for i := range c.Blocks {
		for _, v := range c.Blocks[i].Args {
			c.uses[v]++
		}
	}
	flagsNeeded := false
	for i := len(c.insts) - 1; i >= 0; i-- {
		in := &c.insts[i]
		needed := in.hasEffect() || in.Def != 0 && c.uses[in.Def] > 0
		if in.op.has(tests) {
			needed, flagsNeeded = flagsNeeded, false
		}
		if !needed {
			in.op = nop
			continue
		}
		flagsNeeded = flagsNeeded || in.op.has(conditional)
		c.count(in, 1)
	}
}

func (c *combiner) count(in *inst, n int32) {
	for _, v := range &in.Uses {
		if v != 0 {
			c.uses[v] += n
		}
	}
}

// sole returns the instruction of this block that defines v, if v has one use.
func (c *combiner) sole(v value) *inst {
	if i := c.origins[v].inst; i >= c.start && c.uses[v] == 1 {
		return &c.insts[i]
	}
	return nil
}

// replace puts merged in the place of user, and drops the instruction that it has taken in.
func (c *combiner) replace(user, taken, merged *inst) {
	c.count(user, -1)
	c.count(taken, -1)
	c.count(merged, 1)
	merged.Def = user.Def
	*user, taken.op = *merged, nop
}

// testBits turns a comparison of an and with zero into a test, which sets the flags alike.
func (c *combiner) testBits(in *inst) {
	def := c.sole(in.Uses[inC])
	if def == nil || in.imm != 0 || def.op != and && def.op != andImm || def.shape != in.shape {
		return
	}
	merged := *def
	merged.op, merged.Tied, merged.Memory = pick(def.op == and, test, testImm), 0, 1<<inC|bit(def.op == and)<<inA
	c.replace(in, def, &merged)
}

// mergeTest lets a test of a mask against itself do the or, or the and, that gives the mask.
func (c *combiner) mergeTest(in *inst) {
	m := in.Uses[inA]
	if m != in.Uses[inC] || c.uses[m] != 2 || c.origins[m].inst < c.start {
		return
	}
	if def := c.def(m); def.op == pick(in.op == kortest, kor, vpand) {
		merged := *in
		merged.Uses[inA], merged.Uses[inC] = def.Uses[inB], def.Uses[inC]
		c.replace(in, def, &merged)
	}
}

// maskCompare turns an and with a comparison into a comparison under a mask.
func (c *combiner) maskCompare(in *inst) {
	for _, k := range [...]int{inC, inB} {
		def := c.sole(in.Uses[k])
		if def == nil || def.Uses[inMask] != 0 || !def.op.has(compares) && def.op != vptestm && def.op != vptestnm {
			continue
		}
		merged := *def
		merged.Uses[inMask] = in.Uses[inB+inC-k]
		if in.op == kandn {
			if k == inC {
				continue
			}
			merged.invert()
		}
		c.replace(in, def, &merged)
		return
	}
}

// maskSource turns a select of a result into the mask of the instruction that gives it.
func (c *combiner) maskSource(in *inst) {
	def, otherwise := c.sole(in.Uses[inC]), in.Uses[inB]
	if def == nil || !def.op.has(maskable) || def.shape != in.shape || def.Uses[inMask] != 0 {
		return
	}
	merged := *def
	merged.Uses[inMask], merged.zeroing = in.Uses[inMask], in.zeroing
	if !in.zeroing {
		k := inA
		if def.Tied != 0 {
			if k = slices.Index(def.Uses[:inMask], otherwise); k < 0 {
				return
			}
		}
		merged.Uses[k], merged.Tied, merged.Memory = otherwise, 1<<k, def.Memory&^(1<<k)
	}
	c.replace(in, def, &merged)
}

// The truth tables of the three sources of vpternlog.
var sourceTruths = [3]uint8{0xf0, 0xcc, 0xaa}

// truth applies the bitwise function with the given table to three others.
func truth(table uint8, of [3]uint8) (result uint8) {
	for row := range 8 {
		if table>>row&1 != 0 {
			result |= pick(row&4 != 0, of[0], ^of[0]) & pick(row&2 != 0, of[1], ^of[1]) & pick(row&1 != 0, of[2], ^of[2])
		}
	}
	return result
}

// logic returns the truth table of an unmasked bitwise instruction.
func (in *inst) logic() (table uint8, ok bool) {
	b, c := sourceTruths[inB], sourceTruths[inC]
	switch in.op {
	case vpand:
		table = b & c
	case vpandn:
		table = ^b & c
	case vpor:
		table = b | c
	case vpxor:
		table = b ^ c
	case vpternlog:
		table = uint8(in.imm)
	default:
		return 0, false
	}
	return table, in.Uses[inMask] == 0
}

// mergeLogic takes in a bitwise operand, if the two have at most three sources between them.
func (c *combiner) mergeLogic(in *inst) bool {
	outer, _ := in.logic()
	for _, v := range in.Uses[:inMask] {
		def := c.sole(v)
		if def == nil || def.length != in.length {
			continue
		}
		inner, ok := def.logic()
		if !ok {
			continue
		}
		var sources [3]value
		truthOf := func(v value) uint8 {
			if v == 0 || c.isOnes(v) {
				return 0xff
			}
			for i, s := range sources {
				if s == v || s == 0 {
					sources[i] = v
					return sourceTruths[i]
				}
			}
			ok = false
			return 0
		}
		var of [3]uint8
		for k, w := range in.Uses[:inMask] {
			if w == v {
				of[k] = truth(inner, [3]uint8{truthOf(def.Uses[inA]), truthOf(def.Uses[inB]), truthOf(def.Uses[inC])})
			} else {
				of[k] = truthOf(w)
			}
		}
		if !ok || sources[0] == 0 {
			continue
		}
		merged := inst{op: vpternlog, shape: in.shape, imm: int32(truth(outer, of))}
		merged.Tied, merged.Memory = anySource, anySource
		for k, s := range sources {
			merged.Uses[k] = pick(s == 0, sources[0], s)
		}
		c.replace(in, def, &merged)
		return true
	}
	return false
}

// foldLoads turns loads into memory operands, where they move past nothing that they must not.
func (c *combiner) foldLoads() {
	c.epochs = slices.Grow(c.epochs[:0], len(c.insts))
	var now epoch
	c.eachInst(func(in *inst) {
		for k := inC; k >= inA && in.op != nop; k-- {
			if load := c.sole(in.Uses[k]); load != nil && in.Memory>>k&1 != 0 && in.Tied != 1<<k {
				then := c.epochs[c.origins[load.Def].inst]
				if then.effects == now.effects && (then == now || !load.ordered) {
					c.foldLoad(in, k, load)
				}
			}
		}
		if in.op != nop && in.op != prefetch {
			now.effects += int32(bit(in.ordered || in.op.has(effect)))
			now.accesses += int32(bit(in.memory != 0 && in.op != lea))
		}
		c.epochs = append(c.epochs, now)
	})
}

func (c *combiner) foldLoad(in *inst, k int, load *inst) {
	if load.memory == 0 || load.Uses[inMask] != 0 {
		return
	}
	switch {
	case load.op == vbroadcast || load.op == splat:
		if c.isa != AVX512 || !in.op.has(broadcasts) || in.wide != load.wide {
			return
		}
		in.broadcast = true
	case !load.op.has(loads) || load.op.memoryBytes(load.shape) != in.op.memoryBytes(in.shape):
		return
	case in.Uses[inMask] != 0 && load.ordered: // lanes that are left out would not be read
		return
	}
	in.at(k, load.place())
	in.ordered, load.op = load.ordered, nop
}
