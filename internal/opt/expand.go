package opt

import (
	"sort"

	"github.com/weftcompute/weft/internal/ir"
)

// maxStraightCopy is the most accesses that a memcpy or a memset becomes without a loop.
const maxStraightCopy = 64

// expand spells out OpMemCopy, OpMemSet and the atomic operations that the flat form lacks.
func expand(e *editor) {
	if !e.has(func(v ir.Value, in *ir.Inst) bool {
		return in.Op == ir.OpMemCopy || in.Op == ir.OpMemSet || e.isCompoundAtomic(v)
	}) {
		return
	}
	e.rewrite(func(v ir.Value) ir.Value {
		switch in, args := *e.f.Inst(v), e.f.Args(v); {
		case in.Op == ir.OpMemCopy || in.Op == ir.OpMemSet:
			e.expandBytes(in, args[0], args[1], e.Resize(args[2], ir.I64, false))
			return v
		case e.isCompoundAtomic(v):
			return e.expandAtomic(in, args)
		}
		return keep
	})
}

// expandBytes emits a memcpy, or a memset whose byte is from.
func (e *editor) expandBytes(in ir.Inst, to, from, size ir.Value) {
	f := e.f
	align := max(in.Access().Align(), 1)
	toAlign, fromAlign := max(align, e.knownAlign(to)), int64(8)
	if in.Op == ir.OpMemCopy {
		fromAlign = max(align, e.knownAlign(from))
	}
	read := func(t ir.Type, offset ir.Value, within int64) ir.Value {
		if in.Op == ir.OpMemSet {
			wide := word(t.Bits())
			return e.fromInt(e.Imm(ir.OpMul, e.Resize(from, wide, false), 0x0101010101010101), t)
		}
		load := ir.Inst{Op: ir.OpLoad, Type: t, Flags: in.Flags, Aux: uint32(ir.Aligned(alignAt(fromAlign, within)))}
		return e.Emit(load, e.Binary(ir.OpPtrAdd, from, offset))
	}
	write := func(x, offset ir.Value, within int64) {
		store := ir.Inst{Op: ir.OpStore, Flags: in.Flags, Aux: uint32(ir.Aligned(alignAt(toAlign, within)))}
		e.Emit(store, e.Binary(ir.OpPtrAdd, to, offset), x)
	}

	unit := min(toAlign, fromAlign, 4)
	if n, ok := f.ConstInt(size); ok && n >= 0 && n <= maxStraightCopy*unit {
		// Every load comes before any store, since the two may overlap.
		values := make([]ir.Value, 0, maxStraightCopy)
		for at := int64(0); at < n; {
			t := e.pieceType(to, from, at, n-at, alignAt(min(toAlign, fromAlign), at))
			values = append(values, read(t, f.Int(ir.I64, at), at))
			at += int64(t.Bytes())
		}
		at := int64(0)
		for _, x := range values {
			write(x, f.Int(ir.I64, at), at)
			at += int64(f.Type(x).Bytes())
		}
		return
	}

	unit = min(unit, 1<<min(e.Range(size).LowZeros(), 2))
	backwards := f.Bool(false)
	if in.Op == ir.OpMemCopy && !e.areApart(to, from) {
		generic := ir.Ptr(ir.Generic)
		backwards = e.Cmp(ir.UGT, e.asInt(e.inSpace(to, generic)), e.asInt(e.inSpace(from, generic)))
	}
	count := e.Imm(ir.OpUDiv, size, unit)
	last := e.Imm(ir.OpSub, count, 1)
	before, loop, after := e.Block, f.NewBlock(), f.NewBlock()
	e.CondBr(e.Cmp(ir.NE, count, f.Zero(ir.I64)), loop, after)
	e.Block = loop
	i := e.Phi(ir.I64)
	offset := e.Imm(ir.OpMul, e.Select(backwards, e.Binary(ir.OpSub, last, i), i), unit)
	write(read(ir.Int(8*int(unit)), offset, unit), offset, unit)
	next := e.Imm(ir.OpAdd, i, 1)
	e.CondBr(e.Cmp(ir.ULT, next, count), loop, after)
	f.AddIncoming(i, f.Zero(ir.I64), before)
	f.AddIncoming(i, next, loop)
	e.Block = after
}

// object returns the type and alignment of the variable or by-value parameter
// that p points into at a constant offset, or Void.
func (e *editor) object(p ir.Value) (t ir.Type, align, offset int64) {
	f := e.f
	for f.Op(p) == ir.OpAddrSpaceCast || f.Op(p) == ir.OpPtrAdd && f.Op(f.Arg(p, 1)) == ir.OpConst {
		_, n := e.f.SplitOffset(p)
		p, offset = f.Arg(p, 0), offset+n
	}
	switch in := f.Inst(p); in.Op {
	case ir.OpAlloca:
		t, align = ir.Type(in.Aux), ir.Access(in.Sub).Align()
	case ir.OpGlobalAddr:
		t, align = f.Module.Globals[in.Aux].Type, f.Module.Globals[in.Aux].Align
	case ir.OpParam:
		byval, _ := f.Params[in.Aux].Attrs.Find("byval")
		t = byval.Type
	}
	if t != ir.Void && align == 0 {
		align = f.Module.Types.Align(t)
	}
	return t, align, offset
}

func (e *editor) knownAlign(p ir.Value) int64 {
	_, align, offset := e.object(p)
	return alignAt(max(align, 1), offset)
}

// areApart reports whether p and q plainly point into different objects.
func (e *editor) areApart(p, q ir.Value) bool {
	f := e.f
	for _, x := range [...]*ir.Value{&p, &q} {
		for f.Op(*x) == ir.OpAddrSpaceCast || f.Op(*x) == ir.OpPtrAdd {
			*x = f.Arg(*x, 0)
		}
	}
	s, t := f.Type(p).Space(), f.Type(q).Space()
	isVariable := func(v ir.Value) bool { return f.Op(v) == ir.OpAlloca || f.Op(v) == ir.OpGlobalAddr }
	return s != t && s != ir.Generic && t != ir.Generic || p != q && isVariable(p) && isVariable(q)
}

// pieceType chooses how to move the next bytes of a copy. It follows the type
// of either side where that is known, so that a pointer stays a pointer.
func (e *editor) pieceType(to, from ir.Value, at, left, align int64) ir.Type {
	types := &e.f.Module.Types
	for _, p := range [...]ir.Value{to, from} {
		t, _, offset := e.object(p)
		for offset += at; isCompound(t) && offset >= 0 && offset < types.Size(t); {
			var start int64
			t, start = types.Member(t, memberAt(types, t, offset))
			offset -= start
		}
		if size := int64(t.Bytes()); offset == 0 && isLegal(t) && size >= 4 && size <= min(left, align) {
			return t
		}
	}
	size := min(align, 4)
	for size > left {
		size /= 2
	}
	return ir.Int(8 * int(size))
}

// memberAt returns the last member of t that starts at or before offset.
func memberAt(types *ir.Types, t ir.Type, offset int64) int64 {
	return int64(sort.Search(int(types.Len(t)), func(i int) bool {
		_, start := types.Member(t, int64(i))
		return start > offset
	}) - 1)
}
