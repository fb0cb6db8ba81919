package opt

import "github.com/weftcompute/weft/internal/ir"

// inferSpaces gives a named address space to each generic pointer that can only be in one.
func inferSpaces(e *editor) {
	f, generic := e.f, ir.Ptr(ir.Generic)
	if !e.has(func(_ ir.Value, in *ir.Inst) bool { return in.Op == ir.OpAddrSpaceCast }) {
		return
	}
	inferred := e.findSpaces()
	var named table[ir.Value] // the same address as a generic pointer, in its own space
	in := func(t ir.Type, p ir.Value) ir.Value {
		if f.IsUndef(p) {
			return f.Undef(t)
		} else if isNull(f, p) {
			return f.Zero(t)
		} else if q := named.get(p); q != ir.None {
			return q
		}
		return e.inSpace(p, t)
	}
	var phis phiSplitter
	var pending []ir.Value // casts of the block's new phis
	operands := func(p ir.Value, phis []ir.Value) []ir.Value { return []ir.Value{in(f.Type(phis[0]), p)} }
	// Each pointer is followed by a cast back to generic, for the uses that need one.
	e.rewrite(func(v ir.Value) ir.Value {
		inst, args := *f.Inst(v), f.Args(v)
		if inst.Op != ir.OpPhi {
			for _, cast := range pending {
				f.Append(e.Block, cast)
			}
			pending = pending[:0]
		}
		if inst.Op.IsTerminator() {
			phis.feed(e, operands)
		}
		if (inst.Op.Reads() || inst.Op.Writes()) && len(args) > 0 && named.get(args[0]) != ir.None {
			args[0] = named[args[0]]
		}
		if inst.Op == ir.OpLoad {
			if p := e.inOwnSpace(args[0], maxOffsets); p != ir.None {
				f.Args(v)[0] = p
			}
			args = f.Args(v)
		}
		t := inferred.get(v)
		if t == ir.Void || t == generic {
			return keep
		}
		var p ir.Value
		switch inst.Op {
		case ir.OpAddrSpaceCast:
			p = args[0]
		case ir.OpPtrAdd:
			p = e.Binary(ir.OpPtrAdd, in(t, args[0]), args[1])
		case ir.OpLoad: // memory still holds a generic pointer
			p = e.inSpace(e.Emit(inst, args...), t)
		case ir.OpSelect:
			p = e.Select(args[0], in(t, args[1]), in(t, args[2]))
		default:
			p = e.Emit(ir.Inst{Op: ir.OpPhi, Type: t})
			cast := f.New(ir.Inst{Op: ir.OpAddrSpaceCast, Type: generic}, p)
			f.Inst(cast).Block, pending = e.Block, append(pending, cast)
			named.set(cast, p)
			phis.add(e, v, []ir.Value{p}, operands)
			return cast
		}
		cast := f.New(ir.Inst{Op: ir.OpAddrSpaceCast, Type: generic, Pos: inst.Pos}, p)
		f.Append(e.Block, cast)
		named.set(cast, p)
		return cast
	})
}

// inOwnSpace returns p as a private pointer if it leads into a private variable by
// way of another space, or else None. SPIR-V's built-in variables are read so: each
// work-item has a copy of its own, although their pointers claim to be global.
func (e *editor) inOwnSpace(p ir.Value, depth int) ir.Value {
	f := e.f
	if f.Type(p) == ir.Ptr(ir.Private) || depth == 0 || f.Op(p) != ir.OpAddrSpaceCast && f.Op(p) != ir.OpPtrAdd {
		return ir.None
	}
	own := f.Arg(p, 0)
	if f.Op(own) != ir.OpAlloca {
		own = e.inOwnSpace(own, depth-1)
	}
	if own != ir.None && f.Op(p) == ir.OpPtrAdd {
		return e.Binary(ir.OpPtrAdd, own, f.Arg(p, 1))
	}
	return own
}

func isNull(f *ir.Func, p ir.Value) bool { return f.Op(p) == ir.OpConst && f.Inst(p).Bits() == 0 }

// findSpaces returns the type that each generic pointer could have. Null fits any.
func (e *editor) findSpaces() table[ir.Type] {
	f, generic := e.f, ir.Ptr(ir.Generic)
	inferred := make(table[ir.Type], f.NumValues()) // Void until something is known; of a list, that of its elements
	lists := e.pointerLists()
	meet := func(t ir.Type, a ir.Value, nullFits bool) ir.Type {
		from := inferred[a]
		if f.Type(a) == generic && f.Inst(a).Block == ir.NoBlock && (!nullFits || !f.IsUndef(a) && !isNull(f, a)) {
			from = generic
		}
		switch {
		case t == ir.Void:
			return from
		case from != ir.Void && from != t:
			return generic
		}
		return t
	}
	for again := true; again; {
		again = false
		for _, b := range e.flow().Order {
			for _, v := range f.Blocks[b].Insts {
				t := ir.Void
				switch op := f.Op(v); {
				case op == ir.OpStore && lists.get(f.Arg(v, 0)) != ir.None:
					list := lists[f.Arg(v, 0)]
					t = meet(inferred[list], f.Arg(v, 1), true)
					again, inferred[list] = again || t != inferred[list], t
					continue
				case f.Type(v) != generic:
					continue
				case op == ir.OpAddrSpaceCast:
					t = f.Type(f.Arg(v, 0))
				case op == ir.OpLoad && lists.get(f.Arg(v, 0)) != ir.None:
					t = inferred[lists[f.Arg(v, 0)]]
				case op == ir.OpPtrAdd || op == ir.OpSelect || op == ir.OpPhi:
					for _, a := range f.Args(v) {
						t = meet(t, a, op != ir.OpPtrAdd)
					}
				default:
					t = generic
				}
				again = again || t != inferred[v]
				inferred[v] = t
			}
		}
	}
	for v, list := range lists {
		if list == ir.Value(v) {
			inferred[v] = ir.Void
		}
	}
	return inferred
}

// pointerLists finds the private variables that are only indexed, and that nothing but
// generic pointers is stored in or loaded from. It maps each pointer into one to the variable.
func (e *editor) pointerLists() table[ir.Value] {
	f, generic := e.f, ir.Ptr(ir.Generic)
	if !e.has(func(_ ir.Value, in *ir.Inst) bool { return in.Op == ir.OpLoad && in.Type == generic }) {
		return nil
	}
	lists, spoilt := make(table[ir.Value], f.NumValues()), make([]bool, f.NumValues())
	for _, b := range e.flow().Order {
		for _, v := range f.Blocks[b].Insts {
			if f.Op(v) == ir.OpAlloca {
				lists[v] = v
			} else if f.Op(v) == ir.OpPtrAdd {
				lists[v] = lists[f.Arg(v, 0)]
			}
		}
	}
	for _, b := range e.flow().Order {
		for _, v := range f.Blocks[b].Insts {
			op, args := f.Op(v), f.Args(v)
			fits := op == ir.OpPtrAdd || op == ir.OpLoad && f.Type(v) == generic || op == ir.OpStore && f.Type(args[1]) == generic
			for i, a := range args {
				spoilt[lists[a]] = spoilt[lists[a]] || i > 0 || !fits
			}
		}
	}
	for v, list := range lists {
		if spoilt[list] {
			lists[v] = ir.None
		}
	}
	return lists
}
