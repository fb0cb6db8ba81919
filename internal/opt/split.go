package opt

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// splitAllocas cuts each alloca that is only accessed at constant offsets into
// variables that promote can take, at every offset where an access starts or
// ends. It removes an alloca that is never read, however it is written.
func splitAllocas(e *editor) {
	s := splitter{editor: e}
	if !s.classify() {
		return
	}
	e.changed = true
	s.cut()
	e.rewrite(s.visit)
	var allocas []ir.Value
	for _, c := range s.cuts {
		if c.slot != ir.None {
			allocas = append(allocas, c.slot)
		}
	}
	e.newAllocas(allocas)
}

type allocaUse uint8

const (
	isRead allocaUse = 1 << iota
	isIndexed
	isEscaped
)

type splitter struct {
	*editor
	root table[ir.Value] // the alloca that a pointer is in
	use  table[allocaUse]
	cuts []cut
}

// A cut is the start of a piece of an alloca, which ends at the next cut.
type cut struct {
	alloca ir.Value
	offset int64
	typ    ir.Type // of an access that starts here, or Void
	slot   ir.Value
}

func compareCuts(a, b cut) int {
	if a.alloca != b.alloca {
		return cmp.Compare(a.alloca, b.alloca)
	}
	return cmp.Compare(a.offset, b.offset)
}

func isAccess(op ir.Op) bool { return op == ir.OpLoad || op == ir.OpStore }

// classify finds how each alloca is used, and reports whether any can go.
func (s *splitter) classify() bool {
	f := s.f
	var allocas []ir.Value
	for _, v := range f.Blocks[ir.Entry].Insts {
		if f.Op(v) == ir.OpAlloca && !isPinned(f, v) {
			allocas = append(allocas, v)
			s.root.set(v, v)
			s.use.set(v, 0)
		}
	}
	if allocas == nil {
		return false
	}
	for _, b := range s.flow().Order {
		for _, v := range f.Blocks[b].Insts {
			if f.Op(v) == ir.OpPtrAdd && s.root.get(f.Arg(v, 0)) != ir.None {
				s.root.set(v, s.root[f.Arg(v, 0)])
			}
		}
	}
	for v := range s.insts {
		in := f.Inst(v)
		for i, a := range f.Args(v) {
			root := s.root.get(a)
			switch {
			case root == ir.None || in.Op == ir.OpPtrAdd:
			case i != 0 || !isAccess(in.Op):
				s.use[root] |= isEscaped
			default:
				// An access that strays stays as it is, to be caught.
				base, offset := s.f.SplitOffset(a)
				size := f.Module.Types.Size(ir.Type(f.Inst(root).Aux))
				if base != root || offset < 0 || offset > size-int64(s.f.AccessType(v).Bytes()) {
					s.use[root] |= isIndexed
				}
				if in.Op == ir.OpLoad {
					s.use[root] |= isRead
				}
			}
		}
	}
	return slices.ContainsFunc(allocas, s.goes)
}

func (s *splitter) goes(root ir.Value) bool {
	return root != ir.None && s.use[root]&isEscaped == 0 && s.use[root] != isRead|isIndexed
}

func (s *splitter) cut() {
	f := s.f
	for v := range s.insts {
		if !isAccess(f.Op(v)) {
			continue
		}
		if root := s.root.get(f.Arg(v, 0)); root != ir.None && s.use[root] == isRead {
			_, offset := s.f.SplitOffset(f.Arg(v, 0))
			t := s.f.AccessType(v)
			s.cuts = append(s.cuts, cut{alloca: root, offset: offset, typ: t}, cut{alloca: root, offset: offset + int64(t.Bytes())})
		}
	}
	slices.SortFunc(s.cuts, compareCuts)
	merged := s.cuts[:0]
	for _, c := range s.cuts {
		if n := len(merged) - 1; n < 0 || compareCuts(merged[n], c) != 0 {
			merged = append(merged, c)
		} else if was := merged[n].typ; was == ir.Void || was.IsInt() && c.typ != ir.Void {
			merged[n].typ = c.typ // floats and pointers say more than the integers that copy them
		}
	}
	s.cuts = merged
}

// slot returns the variable for piece i, and its width.
func (s *splitter) slot(i int) (slot ir.Value, t ir.Type, width int) {
	c := &s.cuts[i]
	width = 8 * int(s.cuts[i+1].offset-c.offset)
	if c.slot == ir.None {
		if !isLegal(c.typ) || c.typ.Bits() != width {
			c.typ = word(width)
		}
		c.slot = s.alloca(c.typ, 0)
	}
	return c.slot, c.typ, width
}

func (s *splitter) visit(v ir.Value) ir.Value {
	f := s.f
	if s.goes(s.root.get(v)) {
		return v
	}
	op := f.Op(v)
	if !isAccess(op) || !s.goes(s.root.get(f.Arg(v, 0))) {
		return keep
	}
	root, start := s.f.SplitOffset(f.Arg(v, 0))
	if s.use[s.root[f.Arg(v, 0)]] != isRead {
		return v
	}
	t := s.f.AccessType(v)
	w := word(t.Bits())
	i, _ := slices.BinarySearchFunc(s.cuts, cut{alloca: root, offset: start}, compareCuts)
	if slot, held, width := s.slot(i); held == t && width == t.Bits() {
		f.Args(v)[0] = slot
		return keep
	}
	loaded := f.Zero(w)
	for ; s.cuts[i].offset < start+int64(t.Bytes()); i++ {
		slot, held, width := s.slot(i)
		shift := 8 * (s.cuts[i].offset - start)
		if op == ir.OpLoad {
			part := s.Imm(ir.OpAnd, s.asWord(s.Load(held, slot, 0)), int64(ir.Truncate(^uint64(0), width)))
			loaded = s.Binary(ir.OpOr, loaded, s.Imm(ir.OpShl, s.Resize(part, w, false), shift))
		} else {
			s.Store(slot, s.fromInt(s.Imm(ir.OpLShr, s.asWord(f.Arg(v, 1)), shift), held), 0)
		}
	}
	if op == ir.OpLoad {
		return s.fromInt(loaded, t)
	}
	return v
}
