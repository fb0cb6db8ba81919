package regalloc

import (
	"cmp"
	"slices"
)

// placeStores stores each spilled value once, and puts all moves in order.
// The first inBlocks of a.Moves are in order, and so are the rest.
func (a *Allocator) placeStores(inBlocks int) {
	a.stores = a.stores[:0]
	for _, v := range a.spilled {
		if !a.values[v].inMemory {
			pos, r := a.storePoint(v)
			a.stores = append(a.stores, Move{pos, v, Loc(r), away(v)})
		}
	}
	slices.SortFunc(a.stores, func(x, y Move) int {
		return cmp.Or(cmp.Compare(x.Before, y.Before), cmp.Compare(x.Value, y.Value))
	})
	a.merged = merge(a.merged[:0], a.Moves[:inBlocks], a.Moves[inBlocks:])
	a.Moves = merge(a.Moves[:0], a.stores, a.merged)
}

// merge appends two ordered lists to out; x goes first where they tie.
func merge(out, x, y []Move) []Move {
	for len(x) > 0 && len(y) > 0 {
		if x[0].Before <= y[0].Before {
			out, x = append(out, x[0]), x[1:]
		} else {
			out, y = append(out, y[0]), y[1:]
		}
	}
	return append(append(out, x...), y...)
}

// storePoint finds the place in fewest loops, and then the latest, that
// dominates every read of v's slot and still has v in a register.
func (a *Allocator) storePoint(v Value) (pos int32, r Reg) {
	x := &a.values[v]
	if x.param {
		pos, r = x.def, a.blocks[x.block].entry.find(v, a.regsFor(v))
	} else {
		pos, r = x.def+1, a.Assigned[x.def].Def
	}
	depth := a.blocks[x.block].depth + 1
	for b := x.reloads; b != x.block && depth > 0; b = a.blocks[b].idom {
		if info := &a.blocks[b]; info.depth < depth {
			if held := info.entry.find(v, a.regsFor(v)); held != NoReg {
				pos, r, depth = a.f.Blocks[b].Start, held, info.depth
			}
		}
	}
	return pos, r
}

// A slot is a place in the frame, which is taken up to some position.
type slot struct {
	offset, end int32
}

// assignSlots lets values share a slot if their ranges of positions are apart,
// which keeps the frame within the cache and within short displacements.
func (a *Allocator) assignSlots() {
	for _, v := range a.spilled {
		if x := &a.values[v]; x.param {
			for _, p := range a.f.Blocks[x.block].Preds {
				jump := a.f.Blocks[p].End - 1
				x.def, x.end = min(x.def, jump), max(x.end, jump)
			}
		}
	}
	// Small slots come first, where a displacement that is not scaled reaches them.
	slices.SortFunc(a.spilled, func(v, w Value) int {
		return cmp.Or(cmp.Compare(a.f.Values[v].Size, a.f.Values[w].Size), cmp.Compare(a.values[v].def, a.values[w].def), cmp.Compare(v, w))
	})
	var frame int32
	var size uint8
	for _, v := range a.spilled {
		if s := a.f.Values[v].Size; s != size {
			size, a.slots = s, a.slots[:0]
			frame = (frame + int32(s) - 1) &^ (int32(s) - 1)
		}
		x := &a.values[v]
		if len(a.slots) == 0 || a.slots[0].end >= x.def {
			a.slots = append(a.slots, slot{offset: frame, end: none})
			frame += int32(size)
			// It is free, so it rises to the top.
			for i := len(a.slots) - 1; i > 0; i = (i - 1) / 2 {
				a.slots[i], a.slots[(i-1)/2] = a.slots[(i-1)/2], a.slots[i]
			}
		}
		x.slot, a.slots[0].end = a.slots[0].offset, x.end
		sink(a.slots)
	}
	a.Frame = int(frame)
}

// sink restores a heap, with the earliest end on top, whose top has changed.
func sink(heap []slot) {
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].end < heap[child].end {
			child++
		}
		if heap[i].end <= heap[child].end {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
