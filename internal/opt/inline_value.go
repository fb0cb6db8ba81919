package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// This file copies a callee's operands and instructions for the inliner.

func (n *inliner) values(fr *frame, to, from []ir.Value) []ir.Value {
	for _, a := range from {
		to = append(to, n.value(fr, a))
	}
	return to
}

// value returns the copy of the operand v.
func (n *inliner) value(fr *frame, v ir.Value) ir.Value {
	if w := fr.values[v]; w != ir.None {
		return w
	}
	g, f := fr.g, n.f
	switch in := *g.Inst(v); {
	case in.Op == ir.OpFuncAddr:
		n.refuse("function pointers are not supported (@%s)", g.Module.Funcs[in.Aux].Name)
	case in.Op == ir.OpBytes:
		fr.values[v] = f.Bytes(in.Type, g.Text(v))
	case in.Op == ir.OpAggregate:
		return n.aggregate(fr, v)
	case in.Op.IsConst():
		in.Type = n.typeOf(in.Type)
		fr.values[v] = f.Constant(in)
	default:
		return n.copy(fr, v) // a constant expression, computed wherever it is used
	}
	return fr.values[v]
}

// aggregate copies a constant whose members may be constant expressions.
func (n *inliner) aggregate(fr *frame, v ir.Value) ir.Value {
	f, t := n.f, fr.g.Type(v)
	members := n.values(fr, nil, fr.g.Args(v))
	constants := slices.Clone(members)
	for i, m := range members {
		if !f.IsConst(m) {
			constants[i] = f.Undef(f.Type(m))
		}
	}
	w := f.Aggregate(t, constants...)
	for i, m := range members {
		if index := f.Int(ir.I32, int64(i)); m != constants[i] && t.IsVector() {
			w = n.Op(ir.OpInsertElement, t, w, m, index)
		} else if m != constants[i] {
			w = n.Op(ir.OpInsertValue, t, w, m, index)
		}
	}
	if f.IsConst(w) {
		fr.values[v] = w
	}
	return w
}

// typeOf makes a handle, such as an event, the integer that it is.
func (n *inliner) typeOf(t ir.Type) ir.Type {
	if t.Kind() == ir.KindHandle {
		return ir.I64
	}
	return t
}

// copy emits the instruction v, which is no terminator.
func (n *inliner) copy(fr *frame, v ir.Value) ir.Value {
	f, in := n.f, *fr.g.Inst(v)
	in.Pos, in.Type = 0, n.typeOf(in.Type)
	if in.Op == ir.OpPhi {
		return n.Emit(in)
	}
	var buf [8]ir.Value
	if in.Op == ir.OpCall {
		return n.call(fr.g.Callee(v), ir.Type(in.Aux), n.values(fr, buf[:0], fr.g.Args(v)[1:]))
	}
	args := n.values(fr, buf[:0], fr.g.Args(v))
	switch in.Op {
	case ir.OpFreeze:
		if f.IsUndef(args[0]) {
			return f.Zero(in.Type)
		}
		return args[0]
	case ir.OpBitcast, ir.OpPtrAdd:
		if in.Type.IsPtr() && !in.Type.IsVector() && !f.Type(args[0]).IsVector() {
			in.Type = f.Type(args[0]) // whose space byValue may have changed
		}
	case ir.OpAddrSpaceCast:
		return n.inSpace(args[0], in.Type)
	case ir.OpFRem:
		n.refuse("frem has not been resolved")
	case ir.OpGEP:
		return n.elementPointer(in, args)
	case ir.OpAlloca:
		count, ok := f.ConstBits(args[0])
		if !ok {
			n.refuse("private arrays of variable length are not supported")
		}
		t := n.typeOf(ir.Type(in.Aux))
		if count != 1 {
			t = n.types.Array(t, int64(min(count, ir.MaxSize)))
		}
		w := n.alloca(t, ir.Access(in.Sub).Align())
		f.SetValueName(w, fr.g.ValueName(v))
		f.Inst(w).Pos, fr.allocas = n.Pos, append(fr.allocas, w)
		return n.inSpace(w, in.Type)
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpCAS:
		if t := in.Type; in.Access().Align() == 0 {
			if in.Op != ir.OpLoad {
				t = f.Type(args[1])
			}
			in.Aux = uint32(in.Access().WithAlign(n.types.Align(t)))
		}
	}
	return n.Emit(in, args...)
}

// elementPointer lowers an OpGEP.
func (n *inliner) elementPointer(in ir.Inst, args []ir.Value) ir.Value {
	f, t := n.f, ir.Type(in.Aux)
	offsets := in.Type.WithElem(ir.I64)
	p := n.spread(args[0], in.Type)
	for i, index := range args[1:] {
		if i > 0 && t.Kind() == ir.KindStruct {
			if f.Type(index).IsVector() {
				index = f.Member(index, 0)
			}
			field, _ := f.ConstInt(index)
			var offset int64
			t, offset = n.types.Member(t, field)
			p = n.Binary(ir.OpPtrAdd, p, f.Int(offsets, offset))
			continue
		}
		if i > 0 {
			t, _ = n.types.Member(t, 0)
		}
		index = n.spread(n.Resize(index, f.Type(index).WithElem(ir.I64), true), offsets)
		p = n.Binary(ir.OpPtrAdd, p, n.Imm(ir.OpMul, index, n.types.Size(t)))
	}
	return p
}

// spread returns x in every lane of t, unless it has those lanes.
func (n *inliner) spread(x ir.Value, t ir.Type) ir.Value {
	if n.f.Type(x).IsVector() == t.IsVector() {
		return x
	}
	return n.Op(ir.OpSplat, t, x)
}
