package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// maxWrites is how many writes a load is checked against before it is taken to be clobbered.
const maxWrites = 64

// A memory answers whether writes can change what loads read.
type memory struct {
	*editor
	origins *analysis.Origins
	writes  [][]ir.Value // in a loop, by its header; cut short after maxWrites
}

func (e *editor) newMemory() *memory {
	f, loops := e.f, e.forest()
	m := &memory{e, analysis.FindOrigins(f, e.cfg), make([][]ir.Value, len(f.Blocks))}
	for _, b := range loops.Order {
		if loops.Of(b) == nil {
			continue
		}
		for _, v := range f.Blocks[b].Insts {
			if !isWrite(f.Inst(v)) {
				continue
			}
			for l := loops.Of(b); l != nil; l = l.Parent {
				if len(m.writes[l.Header]) <= maxWrites {
					m.writes[l.Header] = append(m.writes[l.Header], v)
				}
			}
		}
	}
	return m
}

// isWrite reports whether in changes memory, or may let the changes of other work-items be seen.
func isWrite(in *ir.Inst) bool { return in.HasEffect() && (in.Op.Reads() || in.Op.Writes()) }

// clobbered reports whether any of writes can change what a load of type t reads at p.
func (m *memory) clobbered(writes []ir.Value, t ir.Type, p ir.Value) bool {
	return len(writes) > maxWrites || slices.ContainsFunc(writes, func(w ir.Value) bool {
		in := m.f.Inst(w)
		if in.Op == ir.OpStore && in.IsPlain() {
			return m.overlaps(w, t, p)
		}
		return in.Op == ir.OpBarrier || m.f.Type(p).Space() != ir.Constant
	})
}

// overlaps reports whether a load or store can touch the t at p.
func (m *memory) overlaps(access ir.Value, t ir.Type, p ir.Value) bool {
	q := m.f.Arg(access, 0)
	base, at := m.f.SplitOffset(p)
	if other, from := m.f.SplitOffset(q); other == base {
		return from-at < int64(t.Bytes()) && at-from < int64(m.f.AccessType(access).Bytes())
	}
	return m.origins.MayOverlap(p, q)
}

// forward replaces a load by the value that a dominating load or store of the same address has.
//
// Blocks are walked in an order that follows every edge but those back to a
// loop's header, and each write is logged; on entering a loop, all of its writes
// are. So whatever can run between two accesses is in the log between them.
func forward(e *editor) {
	type known struct {
		value ir.Value
		block ir.Block
		since int32 // in the log
	}
	f, m := e.f, e.newMemory()
	at := make([]known, f.NumValues()) // by address
	var log []ir.Value
	for _, b := range e.loops.Order {
		log = append(log, m.writes[b]...)
		for _, v := range f.Blocks[b].Insts {
			in := f.Inst(v)
			if isWrite(in) {
				log = append(log, v)
			}
			if !isAccess(in.Op) || !in.IsPlain() {
				continue
			}
			p, value := f.Arg(v, 0), v
			if old := at[p]; in.Op == ir.OpStore {
				value = f.Arg(v, 1)
			} else if old.value != ir.None && f.Type(old.value) == in.Type && e.cfg.Dominates(old.block, b) && !m.clobbered(log[old.since:], in.Type, p) {
				e.to.set(v, old.value)
				e.changed = true
				continue
			}
			at[p] = known{value, b, int32(len(log))}
		}
	}
	if e.changed {
		e.filter(func(v ir.Value) bool { return e.to.get(v) == ir.None })
		simplify(e) // which puts the values in, and folds what they feed
	}
}
