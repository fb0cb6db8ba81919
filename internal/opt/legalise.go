package opt

import "github.com/weftcompute/weft/internal/ir"

// legalise leaves arithmetic only on the flat form's types. An integer of
// another width, a half or a bfloat is held in the low bits of a word, with
// zeros above. It also keeps i1 to logic, and out of memory.
func legalise(e *editor) {
	l := legaliser{editor: e}
	if e.has(l.isIllegal) {
		e.rewrite(l.visit)
	}
}

type legaliser struct {
	*editor
	words table[ir.Value]
	phis  phiSplitter
}

func isLegal(t ir.Type) bool {
	return t == ir.I32 || t == ir.F32 || t == ir.I64 || t.IsPtr() && !t.IsVector() || t == ir.Void || t == ir.I1 || t == ir.F64
}

func (l *legaliser) isIllegal(v ir.Value, in *ir.Inst) bool {
	usesBool := in.Type == ir.I1 && in.Op != ir.OpICmp && in.Op != ir.OpFCmp
	for _, a := range l.f.Args(v) {
		t := l.f.Type(a)
		if !isLegal(t) {
			return true
		}
		usesBool = usesBool || t == ir.I1
	}
	return usesBool && !isLogic(in.Op) || !isLegal(in.Type)
}

// isLogic reports whether op may have an i1 for an operand in the flat form.
func isLogic(op ir.Op) bool {
	switch op {
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect, ir.OpPhi, ir.OpZExt, ir.OpSExt, ir.OpCondBr, ir.OpBallot, ir.OpUnanimous:
		return true
	}
	return false
}

func (e *editor) refuseType(t ir.Type) {
	e.refuse("arithmetic on %s is not supported", e.f.Module.Types.String(t))
}

// holder returns the word that holds a t.
func (l *legaliser) holder(t ir.Type) ir.Type {
	if t.Kind() >= ir.KindLabel || t.Bits() > 64 {
		l.refuseType(t)
	}
	return word(t.Bits())
}

// unsigned returns v as the flat form holds it, but an i1 as a word.
func (l *legaliser) unsigned(v ir.Value) ir.Value {
	f, t := l.f, l.f.Type(v)
	switch in := f.Inst(v); {
	case t == ir.I1:
		return l.Op(ir.OpZExt, ir.I32, v)
	case isLegal(t):
		return v
	case l.words.get(v) != ir.None:
		return l.words[v]
	case in.Op == ir.OpParam:
		return l.asWord(v)
	case in.Op == ir.OpConst:
		return f.Const(l.holder(t), in.Bits())
	}
	return f.Zero(l.holder(t))
}

// signed returns the integer v sign-extended to a word.
func (l *legaliser) signed(v ir.Value) ir.Value {
	t := l.f.Type(v)
	if t == ir.I1 {
		return l.Op(ir.OpSExt, ir.I32, v)
	}
	x := l.unsigned(v)
	if isSmall(t) {
		return l.Op(ir.OpSExt, ir.I32, l.Op(ir.OpTrunc, t, x))
	}
	spare := int64(l.f.Type(x).Bits() - t.Bits())
	return l.Imm(ir.OpAShr, l.Imm(ir.OpShl, x, spare), spare)
}

// cut returns the low bits of the word x as the flat form holds an integer of type t.
func (l *legaliser) cut(x ir.Value, t ir.Type) ir.Value {
	x = l.Imm(ir.OpAnd, l.Resize(x, l.holder(t), false), int64(ir.Truncate(^uint64(0), t.Bits())))
	if t == ir.I1 {
		return l.Cmp(ir.NE, x, l.f.Zero(ir.I32))
	}
	return x
}

func (l *legaliser) parts(v ir.Value, _ []ir.Value) []ir.Value { return []ir.Value{l.unsigned(v)} }

func (l *legaliser) visit(v ir.Value) ir.Value {
	in := *l.f.Inst(v)
	if in.Op.IsTerminator() {
		l.phis.feed(l.editor, l.parts)
	}
	if !l.isIllegal(v, &in) {
		return keep
	}
	if in.Op == ir.OpPhi {
		phi := l.Emit(ir.Inst{Op: ir.OpPhi, Type: l.holder(in.Type)})
		l.Assume(phi, ir.Between(l.f.Type(phi), 0, 1<<in.Type.Bits()-1))
		l.words.set(v, phi)
		l.phis.add(l.editor, v, []ir.Value{phi}, l.parts)
		return v
	}
	x := l.lower(in, l.f.Args(v))
	if isLegal(in.Type) {
		return x
	}
	l.words.set(v, x)
	return v
}

func (l *legaliser) lower(in ir.Inst, args []ir.Value) ir.Value {
	t, x, y := in.Type, args[0], args[len(args)-1]
	switch op := in.Op; {
	case op == ir.OpLoad:
		return l.load(in, x)
	case op == ir.OpStore:
		return l.store(in, x, y)
	case op == ir.OpSelect:
		return l.Select(x, l.unsigned(args[1]), l.unsigned(y))
	case op == ir.OpICmp && in.Pred().IsSigned():
		return l.Cmp(in.Pred(), l.signed(x), l.signed(y))
	case op == ir.OpICmp:
		return l.Cmp(in.Pred(), l.unsigned(x), l.unsigned(y))
	case op == ir.OpFCmp:
		return l.Cmp(in.Pred(), l.float(x), l.float(y))
	case op.IsIntArith():
		return l.cut(l.integer(op, t, x, y), t)
	case op.IsFloatArith():
		return l.floating(in, args)
	case op.IsCast():
		return l.cast(op, t, x)
	}
	l.refuse("%v on %v is not supported", in.Op, t)
	return ir.None
}

// integer returns a word whose low bits are "x op y" in type t.
func (l *legaliser) integer(op ir.Op, t ir.Type, x, y ir.Value) ir.Value {
	width, w := int64(t.Bits()), l.holder(t)
	spare := int64(w.Bits()) - width
	switch op {
	case ir.OpSDiv, ir.OpSRem, ir.OpSMin, ir.OpSMax:
		return l.Binary(op, l.signed(x), l.signed(y))
	case ir.OpAShr:
		return l.Binary(op, l.signed(x), l.unsigned(y))
	case ir.OpAbs:
		return l.Unary(op, l.signed(x))
	case ir.OpCtpop:
		return l.Unary(op, l.unsigned(x))
	case ir.OpCtlz:
		return l.Imm(ir.OpSub, l.Unary(op, l.unsigned(x)), spare)
	case ir.OpCttz:
		return l.Unary(op, l.Imm(ir.OpOr, l.unsigned(x), 1<<width))
	case ir.OpRotl:
		n := l.Imm(ir.OpURem, l.unsigned(y), width)
		return l.Binary(ir.OpOr, l.Binary(ir.OpShl, l.unsigned(x), n), l.Binary(ir.OpLShr, l.unsigned(x), l.Binary(ir.OpSub, l.f.Int(w, width), n)))
	case ir.OpSMulHi, ir.OpUMulHi:
		if op == ir.OpSMulHi {
			x, y = l.signed(x), l.signed(y)
		} else {
			x, y = l.unsigned(x), l.unsigned(y)
		}
		if width <= spare {
			return l.Imm(ir.OpLShr, l.Binary(ir.OpMul, x, y), width)
		}
		return l.Binary(op, l.Imm(ir.OpShl, x, spare), y)
	}
	return l.Binary(op, l.unsigned(x), l.unsigned(y))
}

func (l *legaliser) cast(op ir.Op, t ir.Type, x ir.Value) ir.Value {
	switch op {
	case ir.OpTrunc, ir.OpZExt:
		return l.cut(l.unsigned(x), t)
	case ir.OpSExt:
		return l.cut(l.Resize(l.signed(x), l.holder(t), true), t)
	case ir.OpBitcast:
		return l.unsigned(x)
	case ir.OpPtrToInt:
		return l.cut(l.asInt(x), t)
	case ir.OpIntToPtr:
		return l.fromInt(l.unsigned(x), t)
	case ir.OpFPTrunc, ir.OpFPExt:
		return l.round(l.float(x), t)
	case ir.OpFPToSI, ir.OpFPToUI:
		if !isLegal(t) || t == ir.I1 {
			op = ir.OpFPToSI // the word has room for a sign
		}
		return l.cut(l.Op(op, l.holder(t), l.float(x)), t)
	case ir.OpSIToFP:
		return l.intToFloat(op, t, l.signed(x))
	}
	return l.intToFloat(op, t, l.unsigned(x))
}

// pieces visits the loads or stores of a power of two of bytes that cover a t.
func pieces(t ir.Type, visit func(t ir.Type, offset int64)) {
	for offset, size := 0, 8; offset < t.Bytes(); size /= 2 {
		if offset+size <= t.Bytes() {
			visit(ir.Int(8*size), int64(offset))
			offset += size
		}
	}
}

func (l *legaliser) load(in ir.Inst, p ir.Value) ir.Value {
	x := l.f.Zero(l.holder(in.Type))
	pieces(in.Type, func(t ir.Type, offset int64) {
		part := l.Resize(l.asWord(l.Emit(piece(in, t, offset), l.Offset(p, offset))), l.f.Type(x), false)
		x = l.Binary(ir.OpOr, x, l.Imm(ir.OpShl, part, 8*offset))
	})
	return l.cut(x, in.Type)
}

func (l *legaliser) store(in ir.Inst, p, v ir.Value) (last ir.Value) {
	x := l.unsigned(v)
	pieces(l.f.Type(v), func(t ir.Type, offset int64) {
		last = l.Emit(piece(in, ir.Void, offset), l.Offset(p, offset), l.fromInt(l.Imm(ir.OpLShr, x, 8*offset), t))
	})
	return last
}
