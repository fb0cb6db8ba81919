package ir

import "slices"

// A table is a hash set of instructions, which finds one that is equal to another.
type table struct {
	slots []Value // open addressing; the length is a power of two
	used  int
}

// find returns the slot that holds an instruction equal to in with these
// operands, or else the empty slot that the caller must then fill.
func (t *table) find(f *Func, in *Inst, args []Value) *Value {
	if 2*t.used >= len(t.slots) {
		t.grow(f)
	}
	mask := uint32(len(t.slots) - 1)
	for i := hash(in, args); ; i++ {
		slot := &t.slots[i&mask]
		if *slot == None {
			t.used++
			return slot
		}
		old := &f.insts[*slot]
		if old.Op == in.Op && old.Type == in.Type && old.Sub == in.Sub && old.Aux == in.Aux && old.Flags == in.Flags &&
			slices.Equal(f.Args(*slot), args) && (in.Op != OpConst || old.arg == in.arg) {
			return slot
		}
	}
}

func (t *table) grow(f *Func) {
	old := t.slots
	t.slots = make([]Value, max(4*len(old), 64))
	mask := uint32(len(t.slots) - 1)
	for _, v := range old {
		if v == None {
			continue
		}
		i := hash(&f.insts[v], f.Args(v))
		for t.slots[i&mask] != None {
			i++
		}
		t.slots[i&mask] = v
	}
}

func hash(in *Inst, args []Value) uint32 {
	const golden = 0x9e3779b97f4a7c15
	h := (uint64(in.Op) | uint64(in.Sub)<<8 | uint64(in.Type)<<16 ^ uint64(in.Aux)<<40) * golden
	if in.Op == OpConst {
		args = in.arg[:2]
	}
	for _, a := range args {
		h = (h>>29 ^ h ^ uint64(a)) * golden
	}
	return uint32(h >> 32)
}
