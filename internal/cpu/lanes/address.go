package lanes

import "github.com/weftcompute/weft/internal/ir"

// An indexing is a pointer of the kernel, taken apart as root + index<<shift + offset,
// where index is an i32 and root has an exact stride. index is None if the
// pointer has no such form.
type indexing struct {
	root, index   ir.Value
	shift, offset int64
}

func (k *kernel) indexed(p ir.Value) indexing {
	p, offset := k.SplitOffset(p)
	if k.Op(p) != ir.OpPtrAdd {
		return indexing{}
	}
	root := k.Arg(p, 0)
	index, shift := k.unshift(k.Arg(p, 1))
	if s := k.shape(root); k.Inst(index).Flags&ir.Index == 0 || s.fit != exact || max(s.stride, -s.stride) > maxIndexStride {
		return indexing{}
	}
	return indexing{root, k.Arg(index, 0), shift, offset}
}

// An address says where the lanes of a cell point: at base + lane*stride, or
// with an index, at base + index[lane]*stride.
type address struct {
	base   ir.Value
	stride int64
	index  []ir.Value // a vector of i32, or two of i64
}

// addressOf returns the address that the pointer p of the kernel gives in c.
func (e *emitter) addressOf(p ir.Value, c cell) address {
	if !e.isVector(e.k.shape(p)) {
		x := e.value(p)
		return address{base: e.scalar(x, c, 0), stride: x.stride}
	}
	form := e.k.indexed(p)
	if form.index == ir.None {
		return address{e.F.Zero(anyPtr), 1, e.at(e.value(p), c)}
	}
	// The object is small, so an offset into it fits 32 bits at any scale.
	root := e.value(form.root)
	shift := min(form.shift, 3, log2(root.stride))
	index := e.Imm(ir.OpShl, e.vector(e.value(form.index), c, 0), form.shift-shift)
	if root.stride != 0 {
		index = e.Binary(ir.OpAdd, index, e.steps(e.F.Type(index), root.stride>>shift))
	}
	return address{e.advance(e.scalar(root, c, 0), form.offset), 1 << shift, []ir.Value{index}}
}

// indexFor returns the indices of a that go with part h of n.
func (e *emitter) indexFor(a address, h, n int) ir.Value {
	switch {
	case len(a.index) == 2:
		return a.index[h]
	case n == 2:
		return e.halve(a.index[0], h)
	}
	return a.index[0]
}

// withIndex returns a in the form that has an index.
func (e *emitter) withIndex(a address) address {
	switch {
	case a.index != nil:
		return a
	case max(a.stride, -a.stride) <= ir.MaxNarrowObject/maxLanes:
		return address{a.base, 1, []ir.Value{e.steps(e.vectorType(ir.I32), a.stride)}}
	}
	t := e.vectorType(ir.I64)
	low := e.steps(t, a.stride)
	return address{a.base, 1, []ir.Value{low, e.advance(low, a.stride*int64(t.Lanes()))}}
}

// addressReader gives the pointer of each lane of a.
func (e *emitter) addressReader(a address) laneReader {
	if a.index == nil {
		return func(lane ir.Value) ir.Value { return e.index(a.base, lane, a.stride) }
	}
	index := e.spill(slotOperands, e.F.Type(a.index[0]).Elem(), a.index...)
	return func(lane ir.Value) ir.Value { return e.index(a.base, e.Resize(index(lane), ir.I64, true), a.stride) }
}

// tryContiguous returns the address of elements of the given size that lie side
// by side from a's first, and whether a is that in all lanes of the mask m.
func (e *emitter) tryContiguous(a address, size int64, m ir.Value) (address, ir.Value) {
	t := e.F.Type(a.index[0])
	first := e.Op(ir.OpExtractElement, t.Elem(), a.index[0], e.F.Zero(ir.I32))
	step := size / a.stride
	want := e.Binary(ir.OpAdd, e.splat(first, t), e.steps(t, step))
	differs := e.Cmp(ir.NE, a.index[0], want)
	if len(a.index) == 2 {
		differs = e.concat(differs, e.Cmp(ir.NE, a.index[1], e.advance(want, step*int64(t.Lanes()))))
	}
	ok := e.Not(e.test(ir.OpAny, e.Binary(ir.OpAnd, m, differs)))
	return address{base: e.index(a.base, e.Resize(first, ir.I64, true), a.stride), stride: size}, ok
}

// isContiguous reports whether the memory operation v touches neighbouring elements in neighbouring lanes.
func (k *kernel) isContiguous(v ir.Value) bool {
	s := k.shape(k.Arg(v, 0))
	return s.fit == exact && s.stride == int64(k.AccessType(v).Bytes())
}
