package ptx

import "github.com/weftcompute/weft/internal/ir"

// A bundle is loads or stores of neighbouring elements that one instruction
// makes, at the place of its leader: the first load or the last store.
type bundle struct {
	leader ir.Value
	lanes  []ir.Value // None for an element that is loaded only to fill the vector
	offset int64      // of the first lane, from the base that all share
}

// bundleReach bounds the search for neighbours, in memory operations.
const bundleReach = 64

// findBundles joins the accesses of b whose alignment allows it.
func (e *emitter) findBundles(b ir.Block) {
	f := e.f
	var ops []ir.Value
	for _, v := range f.Blocks[b].Insts {
		if op := f.Op(v); e.live[v] && (op.Reads() || op.Writes()) {
			ops = append(ops, v)
		}
	}
	for _, width := range [...]int{4, 2} {
		for i := range ops {
			if e.canBundle(ops[i]) {
				e.bundleFrom(ops, i, width)
			}
		}
	}
}

func (e *emitter) canBundle(v ir.Value) bool {
	in := e.f.Inst(v)
	return (in.Op == ir.OpLoad || in.Op == ir.OpStore) && in.IsPlain() && e.bundles[v].leader == ir.None && !isShortPointer(e.f.AccessType(v))
}

// bundleFrom tries to make ops[i] the first lane of a vector.
func (e *emitter) bundleFrom(ops []ir.Value, i, width int) {
	f, head := e.f, ops[i]
	size := f.AccessType(head).Bytes()
	if e.alignment(head) < size*width {
		return
	}
	base, offset := splitAddress(f, f.Arg(head, 0))
	lanes := [4]ir.Value{head}
	first, last, found := i, i, 1
	for _, step := range [...]int{1, -1} {
		for j := i + step; j >= 0 && j < len(ops) && (j-i)*step < bundleReach && found < width; j += step {
			v := ops[j]
			if f.Op(v) == f.Op(head) && e.canBundle(v) && f.AccessType(v).Bytes() == size {
				b, at := splitAddress(f, f.Arg(v, 0))
				if lane := (at - offset) / int64(size); b == base && lane > 0 && lane < int64(width) && (at-offset)%int64(size) == 0 && lanes[lane] == ir.None {
					lanes[lane], first, last, found = v, min(first, j), max(last, j), found+1
					continue
				}
			}
			if e.conflicts(v, head, size*width) {
				break
			}
		}
	}
	// An aligned vector lies within one page and one allocation, so a load may have a spare lane.
	leader, least := ops[first], max(width-1, 2)
	if f.Op(head) == ir.OpStore {
		leader, least = ops[last], width
	}
	if found < least || found < width && e.inParams(f.Arg(head, 0)) {
		return
	}
	made := bundle{leader, append([]ir.Value(nil), lanes[:width]...), offset}
	for _, v := range made.lanes {
		if v != ir.None {
			e.bundles[v] = made
		}
	}
}

// conflicts reports whether v must keep its order with an access like head's, but
// of size bytes. That v may move too does no harm: of two aligned vectors that
// overlap one holds the other, and so conflicts with each of its members.
func (e *emitter) conflicts(v, head ir.Value, size int) bool {
	f := e.f
	in := f.Inst(v)
	if in.Op != ir.OpLoad && in.Op != ir.OpStore || !in.IsPlain() {
		return true
	}
	if in.Op == ir.OpLoad && f.Op(head) == ir.OpLoad || !e.origins.MayOverlap(f.Arg(v, 0), f.Arg(head, 0)) {
		return false
	}
	base, at := splitAddress(f, f.Arg(v, 0))
	headBase, offset := splitAddress(f, f.Arg(head, 0))
	return base != headBase || at < offset+int64(size) && offset < at+int64(e.f.AccessType(v).Bytes())
}
