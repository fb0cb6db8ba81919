package legal

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// This file has the operations that need blocks of their own. Each is a function,
// written in the types that it had, and made legal in its turn.

// helper returns the function of that name, and has body build it if it is new.
func (l *legaliser) helper(name string, result ir.Type, params []ir.Type, body func(b *ir.Builder, params []ir.Value)) *ir.Func {
	sig := l.types.Func(result, params...)
	name = "weft." + name + "." + strings.Join(mapped(params, l.types.String), ".")
	f := l.helpers[name]
	if f == nil {
		f = l.m.NewFunc(name, sig)
		f.Linkage, f.CallConv, l.helpers[name] = ir.Internal, ir.SPIRFunc, f
		if body == nil {
			f.Linkage = ir.External
		} else {
			body(&ir.Builder{F: f, Block: f.NewBlock()}, mapped(f.Params, func(p ir.Param) ir.Value { return p.Value }))
		}
		l.results[f] = result
	}
	return f
}

func typesOf(args []operand) []ir.Type { return mapped(args, func(x operand) ir.Type { return x.t }) }

func (l *legaliser) callHelper(f *ir.Func, args ...operand) operand {
	call := ir.Inst{Op: ir.OpCall, Type: l.held(l.results[f]), Aux: uint32(l.held(f.Sig))}
	return operand{l.Emit(call, append([]ir.Value{l.F.FuncAddr(f)}, values(args)...)...), l.results[f]}
}

// loop emits a loop that starts with the given values. The body gives the next, and
// whether to go round again. It returns those that the last round gave.
func loop(b *ir.Builder, first []ir.Value, body func(now []ir.Value) (next []ir.Value, again ir.Value)) []ir.Value {
	f, before, head := b.F, b.Block, b.F.NewBlock()
	b.Br(head)
	b.Block = head
	phis := mapped(first, func(v ir.Value) ir.Value { return b.Phi(f.Type(v)) })
	next, again := body(phis)
	for i, phi := range phis {
		f.AddIncoming(phi, first[i], before)
		f.AddIncoming(phi, next[i], b.Block)
	}
	after := f.NewBlock()
	b.CondBr(again, head, after)
	b.Block = after
	return next
}

// returnUnless ends the function with result if cond is false.
func returnUnless(b *ir.Builder, cond ir.Value, result ...ir.Value) {
	leave, stay := b.F.NewBlock(), b.F.NewBlock()
	b.CondBr(cond, stay, leave)
	b.Block = leave
	b.Ret(result...)
	b.Block = stay
}

// divider returns the function for an unsigned quotient or remainder, a bit at a time.
func (l *legaliser) divider(op ir.Op, t ir.Type) *ir.Func {
	return l.helper(op.String(), t, []ir.Type{t, t}, func(b *ir.Builder, params []ir.Value) {
		f, top := b.F, int64(t.Bits()-1)
		// The dividend moves left into the remainder, and the quotient follows it in.
		last := loop(b, []ir.Value{params[0], f.Zero(t), f.Int(ir.I32, top)}, func(now []ir.Value) ([]ir.Value, ir.Value) {
			rest := b.Binary(ir.OpOr, b.Imm(ir.OpShl, now[1], 1), b.Imm(ir.OpLShr, now[0], top))
			fits := b.Binary(ir.OpOr, b.Cmp(ir.SLT, now[1], f.Zero(t)), b.Cmp(ir.UGE, rest, params[1]))
			return []ir.Value{
				b.Binary(ir.OpOr, b.Imm(ir.OpShl, now[0], 1), b.Op(ir.OpZExt, t, fits)),
				b.Select(fits, b.Binary(ir.OpSub, rest, params[1]), rest), b.Imm(ir.OpSub, now[2], 1),
			}, b.Cmp(ir.NE, now[2], f.Zero(ir.I32))
		})
		b.Ret(last[(op-ir.OpUDiv)/(ir.OpURem-ir.OpUDiv)])
	})
}

// blockOp returns the operation of an intrinsic that moves or sets memory, or OpInvalid.
func blockOp(f *ir.Func) ir.Op {
	switch {
	case len(f.Params) < 4:
	case strings.HasPrefix(f.Name, "llvm.memmove."):
		return ir.OpMemCopy
	case strings.HasPrefix(f.Name, "llvm.memset."):
		return ir.OpMemSet
	}
	return ir.OpInvalid
}

// needsLoop reports whether a move or a fill is more than the writer does with a variable of its size.
func needsLoop(f *ir.Func, op ir.Op, args []ir.Value) bool {
	const most = 4096
	size, isKnown := f.ConstBits(args[2])
	return !isKnown || size > most || op == ir.OpMemSet && f.Op(args[1]) != ir.OpConst
}

// blockLoop moves or sets a byte at a time or, where it can, a word.
func (l *legaliser) blockLoop(op ir.Op, flags ir.Flags, align int64, args []operand) ir.Value {
	size, unit := ir.Int(l.PointerBits), ir.I8
	args = []operand{args[0], args[1], l.resize(args[2], size, false)}
	if align >= 4 && l.Range(args[2].v).LowZeros() >= 2 {
		unit = ir.I32
	}
	width := int64(unit.Bytes())
	name := fmt.Sprint(op, ".", flags&ir.Volatile, ".", width)
	return l.callHelper(l.helper(name, ir.Void, typesOf(args), func(b *ir.Builder, params []ir.Value) {
		f, to, x, n := b.F, params[0], params[1], params[2]
		returnUnless(b, b.Cmp(ir.NE, n, f.Zero(size)))
		first, step := f.Zero(size), f.Int(size, width)
		if op == ir.OpMemSet && unit != ir.I8 {
			x = b.Imm(ir.OpMul, b.Op(ir.OpZExt, unit, x), 0x01010101)
		}
		if op == ir.OpMemCopy { // backwards, if the target starts within the source
			from, target := x, to
			if f.Type(from) != f.Type(target) && (f.Type(from).Space() == ir.Generic || f.Type(target).Space() == ir.Generic) {
				from, target = toGeneric(b, from), toGeneric(b, target)
			}
			ahead := b.Cmp(ir.ULT, b.Binary(ir.OpSub, b.Op(ir.OpPtrToInt, size, target), b.Op(ir.OpPtrToInt, size, from)), n)
			first, step = b.Select(ahead, b.Imm(ir.OpSub, n, width), first), b.Select(ahead, f.Int(size, -width), step)
		}
		loop(b, []ir.Value{first, n}, func(now []ir.Value) ([]ir.Value, ir.Value) {
			at := func(p ir.Value) ir.Value {
				return b.Emit(ir.Inst{Op: ir.OpGEP, Type: f.Type(p), Aux: uint32(ir.I8)}, p, now[0])
			}
			data := x
			if op == ir.OpMemCopy {
				data = b.Emit(ir.Inst{Op: ir.OpLoad, Type: unit, Flags: flags, Aux: uint32(ir.Aligned(width))}, at(x))
			}
			b.Emit(ir.Inst{Op: ir.OpStore, Flags: flags, Aux: uint32(ir.Aligned(width))}, at(to), data)
			left := b.Imm(ir.OpSub, now[1], width)
			return []ir.Value{b.Binary(ir.OpAdd, now[0], step), left}, b.Cmp(ir.NE, left, f.Zero(size))
		})
		b.Ret()
	}), args...).v
}

func toGeneric(b *ir.Builder, p ir.Value) ir.Value {
	if space := b.F.Type(p).Space(); space == ir.Generic || space == ir.Constant {
		return p
	}
	return b.Op(ir.OpAddrSpaceCast, ir.Ptr(ir.Generic), p)
}

// atomic emits a loop of compare-and-swaps on the word that holds the data.
func (l *legaliser) atomic(in ir.Inst, args []operand) ir.Value {
	t := args[1].t
	if t.Bytes() > 8 || l.held(t) != t {
		l.refuse("atomic operations on %v are not supported", t)
	}
	name := fmt.Sprint("atomic.", in.Sub, ".", in.Aux)
	old := l.callHelper(l.helper(name, t, typesOf(args), func(b *ir.Builder, params []ir.Value) {
		f, p, whole := b.F, params[0], ir.Int(8*t.Bytes())
		word := container(whole)
		shift := f.Zero(word)
		cast := func(v ir.Value, t ir.Type) ir.Value { return b.Op(ir.OpBitcast, t, v) }
		if whole != word {
			within := b.Imm(ir.OpAnd, b.Op(ir.OpPtrToInt, ir.I32, p), 3)
			p = b.Emit(ir.Inst{Op: ir.OpGEP, Type: f.Type(p), Aux: uint32(ir.I8)}, p, b.Binary(ir.OpSub, f.Zero(ir.I32), within))
			shift = b.Imm(ir.OpShl, within, 3)
		}
		how, aligned := in.Access(), ir.Aligned(int64(word.Bytes()))
		first := b.Load(word, p, aligned.Atomic(ir.Relaxed, ir.NotAtomic, how.Scope()))
		var old ir.Value
		loop(b, []ir.Value{first}, func(now []ir.Value) ([]ir.Value, ir.Value) {
			bits := b.Resize(b.Binary(ir.OpLShr, now[0], shift), whole, false)
			var next ir.Value
			if old = cast(bits, t); in.Op == ir.OpAtomicRMW {
				next = b.Combine(ir.RMW(in.Sub), old, params[1])
			} else {
				next = b.Select(b.Cmp(ir.EQ, old, params[1]), params[2], old)
			}
			change := b.Binary(ir.OpShl, b.Resize(b.Binary(ir.OpXor, bits, cast(next, whole)), word, false), shift)
			swap := ir.Inst{Op: ir.OpCAS, Type: word, Aux: uint32(aligned.Atomic(how.Order(), ir.Relaxed, how.Scope()))}
			found := b.Emit(swap, p, now[0], b.Binary(ir.OpXor, now[0], change))
			return []ir.Value{found}, b.Cmp(ir.NE, found, now[0])
		})
		b.Ret(old)
	}), args...)
	if in.Op == ir.OpCmpXchg {
		return l.build(in.Type, []operand{old, l.compare(ir.EQ, old, args[1])}).v
	}
	return old.v
}

// floatAtomic returns what f does, if it stands for one of the atomic instructions on floats.
func floatAtomic(f *ir.Func) (ir.RMW, bool) {
	if f != nil && f.IsDecl() && len(f.Params) == 4 && f.Result().IsFloat() && f.Type(f.Params[3].Value) == f.Result() {
		for rmw, name := range [...]string{ir.RMWFAdd: "FAdd", ir.RMWFMax: "FMax", ir.RMWFMin: "FMin"} {
			if name != "" && strings.Contains(f.Name, "__spirv_Atomic"+name+"EXT") {
				return ir.RMW(rmw), true
			}
		}
	}
	return 0, false
}

// maskedAccess returns "load", "store", "gather" or "scatter" for the intrinsic llvm.masked of that name.
func maskedAccess(f *ir.Func) string {
	for _, name := range [...]string{"load", "gather", "store", "scatter"} {
		if strings.HasPrefix(f.Name, "llvm.masked."+name+".") && len(f.Params) >= 3 {
			return name
		}
	}
	return ""
}

// intrinsic emits a call of one that the writer cannot take as it is. For one that it does not know it returns None.
func (l *legaliser) intrinsic(v ir.Value, in ir.Inst, args []operand) ir.Value {
	g := l.was.Callee(v)
	switch {
	case !isIntrinsic(g):
		rmw, _ := floatAtomic(g)
		in.Op, in.Sub, in.Aux = ir.OpAtomicRMW, uint8(rmw), uint32(ir.Access(0).Atomic(ir.SeqCst, ir.NotAtomic, ir.ScopeSystem))
		return l.atomic(in, []operand{args[0], args[3]})
	case blockOp(g) != ir.OpInvalid:
		if bits, _ := l.F.ConstBits(args[3].v); bits != 0 {
			in.Flags |= ir.Volatile
		}
		return l.blockLoop(blockOp(g), in.Flags, l.was.Note(v).BlockAlign(blockOp(g)), args)
	case maskedAccess(g) != "":
		return l.masked(in.Type, args)
	case !l.isNative(g) || !in.Type.IsVector():
		return ir.None
	}
	return l.eachLane(in.Type, args, func(lane []operand) operand {
		scalar := l.helper(g.Name, in.Type.Elem(), typesOf(lane), nil)
		scalar.Name = g.Name // the writer goes by the types
		return l.callHelper(scalar, lane...)
	}).v
}

// masked loads or stores the lanes that a mask has. Before LLVM 22 an alignment follows the pointer.
func (l *legaliser) masked(result ir.Type, args []operand) ir.Value {
	last := len(args) - 1
	pointers, mask, data := args[0], args[last-1], args[last]
	if result == ir.Void {
		pointers, mask, data = args[1], args[last], args[0]
	}
	elem, lane := data.t.Elem(), int64(0)
	return l.eachLane(data.t, []operand{mask, pointers, data}, func(args []operand) operand {
		if !pointers.t.IsVector() {
			args[1].v = l.offset(args[1].v, lane*l.size(elem))
		}
		lane++
		name := map[bool]string{false: "load_if", true: "store_if"}[result == ir.Void]
		return l.callHelper(l.helper(name, elem, typesOf(args), func(b *ir.Builder, params []ir.Value) {
			returnUnless(b, params[0], params[2])
			if result == ir.Void {
				b.Store(params[1], params[2], ir.Aligned(1))
				b.Ret(params[2])
			} else {
				b.Ret(b.Load(elem, params[1], ir.Aligned(1)))
			}
		}), args...)
	}).v
}
