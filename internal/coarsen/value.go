package coarsen

import "github.com/weftcompute/weft/internal/ir"

// inst writes the copies of v. Only what touches memory needs to mind the mask.
func (w *writer) inst(v ir.Value, m mask) {
	in, varies := *w.src.Inst(v), w.varies[v]
	w.Pos, w.values[v] = in.Pos, make([]ir.Value, varies+1)
	for k := range varies.copies {
		var args []ir.Value
		if in.Op != ir.OpPhi {
			for _, a := range w.src.Args(v) {
				args = append(args, w.operand(a, in.Block, k))
			}
		}
		switch x := &w.values[v][k]; {
		case in.Op == ir.OpPhi:
			*x = w.get(w.arrival[v], k)
		case in.Op == ir.OpAlloca:
			*x = w.atEntry(in, args...)
		case in.Op == ir.OpQuery && ir.Query(in.Sub) == ir.LocalID:
			*x = w.localID(in.Type, int(in.Aux), k)
		case in.Op.IsPure(), m.varies&varies == 0:
			*x = w.Emit(in, args...)
		case in.Type == ir.Void:
			w.when(w.anyOf(m, varies, k), func() { w.Emit(in, args...) })
		default:
			result := w.newVariable(in.Type, 0, ir.None)
			w.when(w.anyOf(m, varies, k), func() { w.set(result, 0, w.Emit(in, args...)) })
			*x = w.get(result, 0)
		}
	}
	if w.leaves[v] != nil {
		w.keep(v, m)
	}
}

// keep saves v for after its loops, without disturbing the items that have left them.
func (w *writer) keep(v ir.Value, m mask) {
	after := w.after[v]
	for k := range after.varies.copies {
		if x := w.values[v][k&int(w.varies[v])]; w.timing(v) == 0 {
			w.set(after, k, x)
		} else {
			w.setIf(w.anyOf(m, after.varies, k), after, k, x)
		}
	}
}

func (w *writer) localID(t ir.Type, dim, k int) ir.Value {
	exact := func(op ir.Op, x, y ir.Value) ir.Value {
		return w.Emit(ir.Inst{Op: op, Type: t, Flags: ir.NSW | ir.NUW}, x, y)
	}
	thread, items := w.Query(t, ir.LocalID, dim), int64(w.layout.Items[dim])
	item := w.Imm(ir.OpUDiv, w.Imm(ir.OpAdd, w.turn, int64(k)), int64(w.layout.step(dim)))
	item = w.Resize(w.Imm(ir.OpAnd, item, items-1), t, false)
	if dim == 0 && w.layout.Spread {
		return exact(ir.OpAdd, thread, exact(ir.OpMul, item, w.F.Int(t, int64(w.F.ReqdGroupSize[0]))))
	}
	return exact(ir.OpAdd, exact(ir.OpMul, thread, w.F.Int(t, items)), item)
}

// operand returns what item k has for v in block b.
func (w *writer) operand(v ir.Value, b ir.Block, k int) ir.Value {
	switch in := w.src.Inst(v); {
	case in.Block == ir.NoBlock:
		return given(w.F, in)
	case w.left(in.Block, b) != nil:
		return w.get(w.after[v], k)
	}
	return w.values[v][k&int(w.varies[v])]
}

// A variable has a private slot for each copy. Types that the flat form has only for memory are held in a word.
type variable struct {
	typ    ir.Type
	varies variance
	slots  []ir.Value
}

func (x variable) held() ir.Type {
	if x.typ == ir.I8 || x.typ == ir.I16 || x.typ == ir.F16 {
		return ir.I32
	}
	return x.typ
}

// newVariable returns one that has the value start, or none, from here on.
func (w *writer) newVariable(t ir.Type, varies variance, start ir.Value) variable {
	x := variable{t, varies, make([]ir.Value, varies+1)}
	if start == ir.None {
		start = w.F.Undef(x.held())
	}
	for k := range varies.copies {
		x.slots[k] = w.atEntry(ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(ir.Private), Aux: uint32(x.held())}, w.F.Int(ir.I32, 1))
		w.Store(x.slots[k], start, 0)
	}
	return x
}

func (w *writer) atEntry(in ir.Inst, args ...ir.Value) ir.Value {
	v := w.F.New(in, args...)
	w.F.Insert(ir.Entry, 0, v)
	return v
}

func (w *writer) get(x variable, k int) ir.Value {
	v := w.Load(x.held(), x.slots[k&int(x.varies)], 0)
	if x.held() != x.typ {
		return w.Op(ir.OpBitcast, x.typ, w.Op(ir.OpTrunc, ir.Int(x.typ.Bits()), v))
	}
	return v
}

func (w *writer) getAll(x variable) []ir.Value {
	all := make([]ir.Value, x.varies+1)
	for k := range x.varies.copies {
		all[k] = w.get(x, k)
	}
	return all
}

func (w *writer) set(x variable, k int, v ir.Value) { w.setIf(w.F.Bool(true), x, k, v) }

func (w *writer) setIf(cond ir.Value, x variable, k int, v ir.Value) {
	if x.held() != x.typ {
		v = w.Op(ir.OpZExt, ir.I32, w.Op(ir.OpBitcast, ir.Int(x.typ.Bits()), v))
	}
	if cond != w.F.Bool(true) {
		v = w.Select(cond, v, w.Load(x.held(), x.slots[k], 0))
	}
	w.Store(x.slots[k], v, 0)
}
