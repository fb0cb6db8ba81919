package opt

import "github.com/weftcompute/weft/internal/ir"

// demote is how passes that copy blocks or move edges keep SSA form. It puts a
// value in a variable, stored where it is made and loaded at each use for which
// crosses holds. The pass then does as it likes, and calls promote.
//
// A phi uses its operand in the block that the operand comes from.
func (e *editor) demote(crosses func(def, use ir.Block) bool) (allocas []ir.Value) {
	f := e.f
	var slots table[ir.Value]
	demoted := func(a ir.Value, use ir.Block) bool {
		def := f.Inst(a).Block
		return def != ir.NoBlock && def != use && crosses(def, use)
	}
	dirty := make([]bool, len(f.Blocks))
	for v := range e.insts {
		for i, a := range f.Args(v) {
			use := f.Inst(v).Block
			if f.Op(v) == ir.OpPhi {
				use = f.Incoming(v)[i]
			}
			if !demoted(a, use) {
				continue
			}
			if dirty[use], dirty[f.Inst(a).Block] = true, true; slots.get(a) == ir.None {
				allocas = append(allocas, e.slotFor(f.Type(a)))
				slots.set(a, allocas[len(allocas)-1])
			}
		}
	}

	e.Reset()
	reload := func(user ir.Value, i int) {
		if a := f.Arg(user, i); slots.get(a) != ir.None && demoted(a, e.Block) {
			loaded := e.loadSlot(slots[a], f.Type(a))
			f.Args(user)[i] = loaded
		}
	}
	for b, isDirty := range dirty {
		if !isDirty {
			continue
		}
		e.Block = ir.Block(b)
		phis := len(f.Phis(e.Block))
		insts := append(e.scratch[:0], f.Blocks[b].Insts...)
		e.scratch, f.Blocks[b].Insts = insts, f.Blocks[b].Insts[:phis]
		for i, v := range insts {
			if i >= phis {
				for k := range f.Args(v) {
					reload(v, k)
				}
				if i == len(insts)-1 {
					e.eachPhiUse(e.Block, reload)
				}
				f.Append(e.Block, v)
			}
			if slot := slots.get(v); slot != ir.None {
				e.storeSlot(slot, v)
			}
		}
	}
	e.newAllocas(allocas)
	return allocas
}

// eachPhiUse visits the operands of phis that come from b.
func (e *editor) eachPhiUse(b ir.Block, visit func(phi ir.Value, i int)) {
	for _, s := range e.f.Blocks[b].Succs {
		for _, phi := range e.f.Phis(s) {
			for i, from := range e.f.Incoming(phi) {
				if from == b {
					visit(phi, i)
				}
			}
		}
	}
}

// slotFor returns a variable for values of type t. Small ones are held in a word, to keep them out of phis.
func (e *editor) slotFor(t ir.Type) ir.Value {
	if isSmall(t) {
		t = ir.I32
	}
	return e.alloca(t, 0)
}

func (e *editor) loadSlot(slot ir.Value, t ir.Type) ir.Value {
	if isSmall(t) {
		return e.fromInt(e.Load(ir.I32, slot, ir.Aligned(4)), t)
	}
	return e.Load(t, slot, ir.Aligned(e.f.Module.Types.Align(t)))
}

func (e *editor) storeSlot(slot, x ir.Value) {
	if isSmall(e.f.Type(x)) {
		x = e.asWord(x)
	}
	e.Store(slot, x, ir.Aligned(e.f.Module.Types.Align(e.f.Type(x))))
}
