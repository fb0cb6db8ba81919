package opt

import "github.com/weftcompute/weft/internal/ir"

// isCompoundAtomic reports whether v is an atomic operation that the flat form lacks.
func (e *editor) isCompoundAtomic(v ir.Value) bool {
	in := e.f.Inst(v)
	isWord := in.Type == ir.I32 || in.Type == ir.I64
	switch rmw := ir.RMW(in.Sub); in.Op {
	case ir.OpCmpXchg:
		return true
	case ir.OpCAS:
		return !isWord
	case ir.OpAtomicRMW:
		if rmw == ir.RMWXchg {
			return !isWord
		}
		return rmw.Op() == ir.OpInvalid || !isLegal(in.Type)
	}
	return false
}

func (e *editor) expandAtomic(in ir.Inst, args []ir.Value) ir.Value {
	f, p, x, t := e.f, args[0], args[1], e.f.Type(args[1])
	if width := t.Bits(); t.IsVector() || width < 8 || width > 64 || width&(width-1) != 0 {
		e.refuse("atomic operations on %v are not supported", t)
	}
	if in.Op == ir.OpAtomicRMW {
		if rmw := ir.RMW(in.Sub); rmw != ir.RMWXchg || t.Bits() < 32 {
			return e.retry(in, p, t, func(old ir.Value) ir.Value { return e.Combine(rmw, old, x) })
		}
		in.Type = ir.Int(t.Bits())
		return e.fromInt(e.Emit(in, p, e.asInt(x)), t)
	}
	var old ir.Value
	if desired := args[2]; t.Bits() < 32 {
		old = e.retry(in, p, t, func(old ir.Value) ir.Value { return e.Select(e.Cmp(ir.EQ, e.asInt(old), e.asInt(x)), desired, old) })
	} else {
		cas := ir.Inst{Op: ir.OpCAS, Type: ir.Int(t.Bits()), Flags: in.Flags, Aux: uint32(in.Access() &^ ir.Weak)}
		old = e.fromInt(e.Emit(cas, p, e.asInt(x), e.asInt(desired)), t)
	}
	if in.Op == ir.OpCAS {
		return old
	}
	pair := e.Op(ir.OpInsertValue, in.Type, f.Undef(in.Type), old, f.Int(ir.I32, 0))
	return e.Op(ir.OpInsertValue, in.Type, pair, e.Cmp(ir.EQ, e.asInt(old), e.asInt(x)), f.Int(ir.I32, 1))
}

// retry emits a loop that swaps the t at p for next of it, and returns the old
// value. A t of less than 32 bits is changed within the word that holds it.
func (e *editor) retry(in ir.Inst, p ir.Value, t ir.Type, next func(old ir.Value) ir.Value) ir.Value {
	f, w := e.f, word(t.Bits())
	shift := f.Zero(w)
	if t.Bits() < 32 {
		within := e.Imm(ir.OpAnd, e.asInt(p), 3)
		p = e.Binary(ir.OpPtrAdd, p, e.Binary(ir.OpSub, f.Zero(ir.I64), within))
		shift = e.Imm(ir.OpShl, e.Op(ir.OpTrunc, w, within), 3)
	}
	access := ir.Aligned(int64(w.Bytes()))
	first := e.Load(w, p, access.Atomic(ir.Relaxed, ir.NotAtomic, in.Access().Scope()))
	before, loop, after := e.Block, f.NewBlock(), f.NewBlock()
	e.Br(loop)
	e.Block = loop
	expected := e.Phi(w)
	old := e.fromInt(e.Binary(ir.OpLShr, expected, shift), t)
	change := e.Binary(ir.OpShl, e.Binary(ir.OpXor, e.asWord(old), e.asWord(next(old))), shift)
	cas := ir.Inst{Op: ir.OpCAS, Type: w, Flags: in.Flags, Aux: uint32(access.Atomic(in.Access().Order(), ir.Relaxed, in.Access().Scope()))}
	found := e.Emit(cas, p, expected, e.Binary(ir.OpXor, expected, change))
	e.CondBr(e.Cmp(ir.EQ, found, expected), after, loop)
	f.AddIncoming(expected, first, before)
	f.AddIncoming(expected, found, loop)
	e.Block = after
	return old
}
