package llvm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// This file spells the operations that LLVM has no instruction for as calls,
// and reads those calls back. docs/llvm.md lists the forms.

// intrinsics names the LLVM intrinsics that mean what an operation does.
// The others are called weft.NAME.
var intrinsics = [ir.NumOps]string{
	ir.OpSMin: "smin", ir.OpSMax: "smax", ir.OpUMin: "umin", ir.OpUMax: "umax", ir.OpRotl: "fshl", ir.OpAbs: "abs",
	ir.OpCtpop: "ctpop", ir.OpCtlz: "ctlz", ir.OpCttz: "cttz", ir.OpFMA: "fma", ir.OpFMin: "minnum", ir.OpFMax: "maxnum",
	ir.OpFAbs: "fabs", ir.OpSqrt: "sqrt", ir.OpFloor: "floor", ir.OpCeil: "ceil", ir.OpFTrunc: "trunc", ir.OpRint: "rint",
	ir.OpMemCopy: "memmove", ir.OpMemSet: "memset",
}

// The attachments that stand for flags which LLVM cannot spell.
const (
	indexKind    = "weft.index"
	volatileKind = "weft.volatile"
)

// hasAccess reports whether op's Aux is an Access and its first operand a pointer.
func hasAccess(op ir.Op) bool {
	return op >= ir.OpLoad && op <= ir.OpMemSet || op >= ir.OpMaskedLoad && op <= ir.OpPrefetch
}

// immediates returns the type of the constants that follow the operands in the call for in, and their values.
func immediates(in *ir.Inst) (ir.Type, []uint64) {
	if in.Op.InSubGroups() {
		return ir.I32, []uint64{uint64(in.SubGroupSize()), uint64(in.Cluster()), uint64(in.Sub)}
	}
	switch in.Op {
	case ir.OpAbs, ir.OpCtlz, ir.OpCttz: // never poison
		return ir.I1, []uint64{0}
	case ir.OpMemCopy, ir.OpMemSet:
		return ir.I1, []uint64{uint64(min(in.Flags&ir.Volatile, 1))}
	case ir.OpHalf, ir.OpGather, ir.OpScatter, ir.OpDot:
		return ir.I32, []uint64{uint64(in.Sub)}
	case ir.OpQuery:
		return ir.I32, []uint64{uint64(in.Aux)}
	case ir.OpBound, ir.OpFault:
		return ir.I32, []uint64{uint64(in.Sub), uint64(in.Aux)}
	case ir.OpCAS:
		a := in.Access()
		return ir.I32, []uint64{uint64(a.Order()), uint64(a.FailureOrder()), uint64(a.Scope())}
	}
	return ir.Void, nil
}

// setImmediates is the inverse of immediates. Those that a call leaves out are zero.
func setImmediates(in *ir.Inst, values [3]uint64) {
	if in.Op.InSubGroups() {
		in.Aux, in.Sub = ir.Among(int(min(values[0], 255)), int(min(values[1], 255))), uint8(min(values[2], 255))
	}
	switch in.Op {
	case ir.OpMemCopy, ir.OpMemSet:
		if values[0] != 0 {
			in.Flags |= ir.Volatile
		}
	case ir.OpHalf, ir.OpGather, ir.OpScatter, ir.OpDot:
		in.Sub = uint8(min(values[0], 255))
	case ir.OpQuery:
		in.Aux = uint32(values[0])
	case ir.OpBound, ir.OpFault:
		in.Sub, in.Aux = uint8(min(values[0], 255)), uint32(values[1])
	case ir.OpCAS:
		in.Aux = uint32(in.Access().Atomic(ir.Ordering(values[0]&15), ir.Ordering(values[1]&15), ir.Scope(values[2]&15)))
	}
}

// mangled spells a scalar or a vector as the names of intrinsics do.
func mangled(t ir.Type) string {
	switch {
	case t.IsVector():
		return "v" + strconv.Itoa(t.Lanes()) + mangled(t.Elem())
	case t.IsPtr():
		return "p" + strconv.Itoa(int(t.Space()))
	case t == ir.BF16:
		return "bf16"
	case t.IsFloat():
		return "f" + strconv.Itoa(t.Bits())
	}
	return t.String()
}

// opCallee returns the name of the function for in, which tells its types apart.
func opCallee(f *ir.Func, in *ir.Inst, args []ir.Value) string {
	name := "weft." + in.Op.String()
	if intrinsics[in.Op] != "" {
		name = "llvm." + intrinsics[in.Op]
	} else if in.Op == ir.OpQuery {
		name = "weft." + ir.Query(in.Sub).String()
	}
	if in.Type != ir.Void {
		name += "." + mangled(in.Type)
	}
	for i, a := range args {
		if !in.Op.IsLanewise() && (in.Op != ir.OpMemSet || i != 1) {
			name += "." + mangled(f.Type(a))
		}
	}
	return name
}

// opArgs returns the arguments of the call for in, up to its immediates.
func opArgs(in *ir.Inst, args []ir.Value) []ir.Value {
	if in.Op == ir.OpRotl {
		return []ir.Value{args[0], args[0], args[1]}
	}
	return args
}

// isAligned reports whether argument i of the call for in states in's alignment.
func isAligned(in *ir.Inst, i int) bool {
	return hasAccess(in.Op) && in.Access().Align() != 0 && (i == 0 || i == 1 && in.Op == ir.OpMemCopy)
}

// isCalled reports whether op is written as a call.
func isCalled(op ir.Op) bool { return !isInstruction(op) && op != ir.OpPtrAdd }

// opCall prints the call that stands for v, and notes the declaration that it needs.
func (p *printer) opCall(v ir.Value) {
	f := p.f
	in, args := f.Inst(v), f.Args(v)
	name, args := opCallee(f, in, args), opArgs(in, args)
	var params []string
	spell := func(t ir.Type) string { return p.capture(func() { p.typ(t) }) }
	p.str("call")
	p.flags(in)
	p.str(" ", spell(in.Type), " @", name, "(")
	t, values := immediates(in)
	p.commas(len(args)+len(values), func(i int) {
		if i >= len(args) {
			params = append(params, t.String())
			p.str(t.String(), " ")
			p.scalar(t, values[i-len(args)])
			return
		}
		params = append(params, spell(f.Type(args[i])))
		p.str(params[i], " ")
		if isAligned(in, i) {
			p.str("align ")
			p.int(in.Access().Align())
			p.str(" ")
		}
		p.value(args[i])
	})
	p.str(")")
	if in.Flags&ir.Volatile != 0 && intrinsics[in.Op] == "" {
		p.str(", !", volatileKind, " !{}")
	}
	if p.metadata && !p.symbolNames.taken[name] {
		p.symbolNames.taken[name] = true
		p.declarations = append(p.declarations, "declare "+spell(in.Type)+" @"+name+"("+strings.Join(params, ", ")+")")
	}
}

// opNamed returns the operation that a function of that name may stand for.
func opNamed(callee string) (op ir.Op, sub uint8) {
	family, rest, _ := strings.Cut(callee, ".")
	word, _, _ := strings.Cut(rest, ".")
	switch {
	case word == "":
	case family == "llvm":
		return ir.Op(max(slices.Index(intrinsics[:], word), 0)), 0
	case family == "weft":
		for q := range ir.NumQueries {
			if q.String() == word {
				return ir.OpQuery, uint8(q)
			}
		}
		if op := ir.OpNamed(word); op > ir.OpParam && op != ir.OpQuery && !isInstruction(op) {
			return op, 0
		}
	}
	return ir.OpInvalid, 0
}

func mayBeOp(callee string) bool {
	op, _ := opNamed(callee)
	return op != ir.OpInvalid
}

// raiseCall turns the call whose arguments are on the stack into the operation that it stands for, if any.
func (p *parser) raiseCall(in *ir.Inst, callee token, site *ir.CallSite) bool {
	op, sub := opNamed(callee.text)
	args := p.stack[1:]
	switch {
	case op == ir.OpInvalid || p.symbols[callee.name()] != nil && p.symbols[callee.name()].first.text == "define":
		return false
	case op == ir.OpRotl && strings.HasPrefix(callee.text, "llvm."):
		if len(args) != 3 || args[0] != args[1] {
			return false
		}
		args = args[1:]
	case len(args) < op.Arity():
		p.failAt(callee.off, "%v needs %d operands", op, op.Arity())
	case (op == ir.OpMemCopy || op == ir.OpMemSet) && p.f.Type(args[2]) != ir.I64:
		return false
	}
	*in = ir.Inst{Op: op, Sub: sub, Type: in.Type, Flags: in.Flags}
	if hasAccess(op) && len(site.ArgAttrs) > 0 {
		in.Aux = uint32(ir.Aligned(site.ArgAttrs[0].Align()))
	}
	var values [3]uint64
	_, most := immediates(in)
	for i, a := range args[op.Arity():] {
		bits, ok := p.f.ConstBits(a)
		if !ok || i >= len(most) {
			p.failAt(callee.off, "%v takes %d operands and %d constants", op, op.Arity(), len(most))
		}
		values[i] = bits
	}
	setImmediates(in, values)
	p.stack = append(p.stack[:0], args[:op.Arity()]...)
	return true
}

// raiseGEP turns an address in bytes into a PtrAdd.
func (p *parser) raiseGEP(in *ir.Inst, args []ir.Value) {
	if ir.Type(in.Aux) == ir.I8 && len(args) == 2 && p.f.Type(args[1]) == p.f.Type(args[0]).WithElem(ir.I64) {
		in.Op, in.Aux = ir.OpPtrAdd, 0
	}
}

// raiseConstant makes a constant expression, or the simpler constant that is printed as it.
func (p *parser) raiseConstant(in ir.Inst, args []ir.Value) ir.Value {
	if bits, ok := p.f.ConstBits(args[0]); ok && in.Op == ir.OpIntToPtr && p.f.Type(args[0]) == ir.I64 && in.Type.IsPtr() {
		return p.f.Const(in.Type, bits)
	}
	if in.Op == ir.OpGEP {
		p.raiseGEP(&in, args)
	}
	return p.f.Constant(in, args...)
}

// raiseFlags moves the attachments that stand for flags to in.
func (p *parser) raiseFlags(in *ir.Inst) {
	var rest ir.Attachments
	for _, a := range p.note.Attached {
		switch a.Kind {
		case indexKind:
			in.Flags |= ir.Index
		case volatileKind:
			in.Flags |= ir.Volatile
		default:
			rest = append(rest, a)
		}
	}
	p.note.Attached = rest
}
