package lower

import (
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// A place is an object in memory.
type place struct {
	ptr   ir.Value
	flags tree.Flags
	align int64
}

func (p place) inst(op ir.Op, t ir.Type) ir.Inst {
	in := ir.Inst{Op: op, Type: t, Aux: uint32(ir.Aligned(p.align))}
	if p.flags&tree.Volatile != 0 {
		in.Flags = ir.Volatile
	}
	if p.flags&tree.Atomic != 0 && (op == ir.OpLoad || op == ir.OpStore) {
		in.Aux = uint32(in.Access().Atomic(ir.SeqCst, ir.NotAtomic, ir.ScopeSystem))
	}
	return in
}

// inside returns the place offset bytes into p.
func (l *lowerer) inside(p place, offset int64) place {
	if offset != 0 {
		p.ptr, p.align = l.Offset(p.ptr, offset), min(p.align, offset&-offset)
	}
	return p
}

func (l *lowerer) load(p place, t types.Type) ir.Value {
	v := l.Emit(p.inst(ir.OpLoad, l.memoryType(t)), p.ptr)
	if t.Kind == types.Bool {
		return l.Op(ir.OpTrunc, ir.I1, v)
	}
	return v
}

func (l *lowerer) store(p place, v ir.Value) {
	if l.F.Type(v) == ir.I1 {
		v = l.Op(ir.OpZExt, ir.I8, v)
	}
	l.Emit(p.inst(ir.OpStore, ir.Void), p.ptr, v)
}

func (l *lowerer) copy(to, from place, size int64) {
	to.flags, to.align = to.flags|from.flags, min(to.align, from.align)
	l.Emit(to.inst(ir.OpMemCopy, ir.Void), to.ptr, from.ptr, l.F.Int(ir.I64, size))
}

func (l *lowerer) clear(p place, size int64) {
	l.Emit(p.inst(ir.OpMemSet, ir.Void), p.ptr, l.F.Zero(ir.I8), l.F.Int(ir.I64, size))
}

func (l *lowerer) alloca(t types.Type, align int64) place {
	in := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(ir.Private), Aux: uint32(l.memoryType(t)), Sub: uint8(ir.Aligned(align)), Pos: l.Pos}
	v := l.F.New(in, l.F.Int(ir.I32, 1))
	l.F.Inst(v).Block = ir.Entry
	l.allocas = append(l.allocas, v)
	return place{ptr: v, align: align}
}

func (l *lowerer) temporary(t types.Type) place { return l.alloca(t, t.Align()) }

// private returns a private copy of the object at p.
func (l *lowerer) private(p place, t types.Type) place {
	to := l.temporary(t)
	l.copy(to, p, t.Size())
	return to
}

// variable returns the place of s, which is static or in memory.
func (l *lowerer) variable(s *tree.Symbol) place {
	if s.Static {
		return place{ptr: l.F.GlobalAddr(l.globalOf(s)), align: s.Align}
	}
	slot := &l.slots[s.ID]
	if slot.value == ir.None && s.IsTable() {
		slot.value = l.table(s)
	} else if slot.value == ir.None {
		// Only what is indexed can be overrun, and named in the report.
		if slot.value = l.alloca(s.Type, s.Align).ptr; s.Type.IsAggregate() {
			l.F.SetValueName(slot.value, s.Name)
		}
	}
	return place{ptr: slot.value, align: s.Align}
}

// place returns the object that e names. An aggregate that is no object is put in one.
func (l *lowerer) place(e *tree.Expr) (p place) {
	switch e.Kind {
	case tree.Var:
		p = l.variable(e.Sym)
	case tree.Literal:
		l.initialise(e.Sym)
		p = l.variable(e.Sym)
	case tree.Deref:
		p = place{ptr: l.value(e.X), align: int64(e.Bits)}
	case tree.Member:
		p = l.place(e.X)
		l.at(e.Pos)
		p = l.inside(p, int64(e.Bits))
	case tree.Assign:
		from := l.place(e.Y)
		p = l.place(e.X)
		l.at(e.Pos)
		l.copy(p, from, e.Type.Size())
		return p
	case tree.Comma:
		l.discard(e.X)
		return l.place(e.Y)
	default:
		p = l.temporary(e.Type)
		l.into(e, p)
	}
	p.flags = e.Flags
	return p
}

// into evaluates e into p, a private object that e does not read.
func (l *lowerer) into(e *tree.Expr, p place) {
	switch {
	case !e.Type.IsAggregate():
		l.store(p, l.value(e))
	case e.Kind == tree.Const:
		l.clear(p, e.Type.Size())
	case e.Kind == tree.Call:
		l.call(e, p.ptr)
	case e.Kind == tree.Cond:
		l.choose(e, func(arm *tree.Expr) ir.Value { l.into(arm, p); return ir.None })
	case e.Kind == tree.Block:
		l.stmt(e.Stmt)
		l.revive()
		l.into(e.X, p)
	default:
		l.copy(p, l.place(e), e.Type.Size())
	}
}

// initialise gives a private variable its first value.
func (l *lowerer) initialise(s *tree.Symbol) {
	switch {
	case s.Static || s.IsTable():
		return
	case !s.InMemory:
		l.slots[s.ID].value = l.value(s.First)
		return
	}
	p := l.variable(s)
	if s.Type.Qual&types.Volatile != 0 {
		p.flags = tree.Volatile
	}
	if s.First != nil {
		l.into(s.First, p)
	} else if s.Init == nil {
		l.copy(p, place{ptr: l.table(s), align: s.Align}, s.Type.Size())
	}
	for _, part := range s.Init {
		l.into(part.X, l.inside(p, part.Offset))
	}
}

// table puts the image of a private variable in constant memory, and returns its address.
func (l *lowerer) table(s *tree.Symbol) ir.Value {
	g := l.newGlobal(l.F.Name+"."+s.Name, s.Type, types.Constant, s.Align)
	g.Linkage = ir.PrivateLinkage
	l.fill(g, s)
	return l.F.GlobalAddr(g)
}

// A target is what an assignment writes: an object, or some lanes of a vector.
type target struct {
	place
	t     types.Type // of the object
	lanes *tree.Expr // a Swizzle or a Lane of it, or nil
	index ir.Value   // of a Lane
}

// An update is a compound assignment under way.
type update struct {
	target
	old ir.Value
}

func (l *lowerer) targetOf(e *tree.Expr) target {
	if e.Kind != tree.Swizzle && e.Kind != tree.Lane {
		return target{place: l.place(e), t: e.Type}
	}
	t := target{place: l.place(e.X), t: e.X.Type, lanes: e}
	if e.Kind == tree.Lane {
		t.index = l.value(e.Y)
	}
	return t
}

func (l *lowerer) read(t target) ir.Value {
	v := l.load(t.place, t.t)
	switch {
	case t.lanes == nil:
		return v
	case t.index != ir.None:
		return l.Op(ir.OpExtractElement, t.lanes.Type.IR(), v, t.index)
	}
	return l.swizzle(t.lanes, v)
}

// write stores v. Outside private memory it touches only the lanes that are named,
// since other work-items may be writing the rest.
func (l *lowerer) write(t target, v ir.Value) {
	if t.lanes == nil {
		l.store(t.place, v)
		return
	}
	whole, lane := t.t.IR(), t.t.Lane()
	private := l.F.Type(t.ptr).Space() == ir.Private
	var vector ir.Value
	if private {
		vector = l.load(t.place, t.t)
	}
	for i := range t.lanes.Type.Count() {
		index, x := t.index, l.lane(v, i)
		if index == ir.None {
			n := t.lanes.SwizzleLane(i)
			if n >= t.t.Count() {
				continue // the fourth lane of three
			}
			index = l.F.Int(ir.I64, int64(n))
		}
		if private {
			vector = l.Op(ir.OpInsertElement, whole, vector, x, index)
		} else {
			l.store(place{l.index(t.ptr, lane, index), t.flags, min(t.align, lane.Size())}, x)
		}
	}
	if private {
		l.store(t.place, vector)
	}
}

// index returns the address of element i of those at p.
func (l *lowerer) index(p ir.Value, elem types.Type, i ir.Value) ir.Value {
	if bits, ok := l.F.ConstBits(i); ok && bits == 0 {
		return p
	}
	return l.Emit(ir.Inst{Op: ir.OpGEP, Flags: ir.InBounds, Type: l.F.Type(p), Aux: uint32(l.memoryType(elem))}, p, i)
}

func (l *lowerer) assign(e *tree.Expr) ir.Value {
	if e.Kind == tree.Assign {
		v := l.value(e.Y)
		t := l.targetOf(e.X)
		l.at(e.Pos)
		l.write(t, v)
		return v
	}
	t, outer := l.targetOf(e.X), l.update
	l.update = update{target: t}
	v := l.value(e.Y)
	l.at(e.Pos)
	if l.write(t, v); e.Flags&tree.Postfix != 0 {
		v = l.update.old
	}
	l.update = outer
	return v
}
