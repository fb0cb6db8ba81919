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

// findSpaces returns the type that each generic pointer could have.
func (e *editor) findSpaces() table[ir.Type] {
	f, generic := e.f, ir.Ptr(ir.Generic)
	inferred := make(table[ir.Type], f.NumValues()) // Void until something is known
	for again := true; again; {
		again = false
		for _, b := range e.flow().Order {
			for _, v := range f.Blocks[b].Insts {
				if f.Type(v) != generic {
					continue
				}
				t := ir.Void
				switch op := f.Op(v); op {
				case ir.OpAddrSpaceCast:
					t = f.Type(f.Arg(v, 0))
				case ir.OpPtrAdd, ir.OpSelect, ir.OpPhi:
					for _, a := range f.Args(v) {
						from := inferred[a]
						if f.Type(a) == generic && f.Inst(a).Block == ir.NoBlock && (op == ir.OpPtrAdd || !f.IsUndef(a)) {
							from = generic
						}
						if t == ir.Void {
							t = from
						} else if from != ir.Void && from != t {
							t = generic
						}
					}
				default:
					t = generic
				}
				again = again || t != inferred[v] && (inferred[v] != ir.Void || f.Op(v) == ir.OpPhi)
				inferred[v] = t
			}
		}
	}
	return inferred
}
