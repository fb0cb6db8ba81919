package llvm

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Constants are written as they are first needed, operands first, while a block of them is open.
type constantWriting struct {
	f        *ir.Func
	ids      []uint32 // by value of f: its number plus one
	next     uint64   // the number of the next value
	current  ir.Type  // of the block's constants
	literals map[literal]uint64
	shared   uint64 // how many values the module has
}

// A literal is a constant that is needed but is no value of the function.
type literal struct {
	t    ir.Type
	bits uint64
}

func (w *writer) startConstants(f *ir.Func) {
	w.out.Enter(constantsBlock)
	w.f, w.current, w.literals = f, ir.I32, nil
	w.ids = slices.Grow(w.ids[:0], f.NumValues())[:f.NumValues()]
	clear(w.ids)
}

// moduleConstants writes those of metadata and of initialisers, and returns the numbers of the latter.
func (w *writer) moduleConstants() []uint64 {
	w.next = uint64(len(w.m.Globals) + len(w.callees))
	w.startConstants(w.m.Data)
	inits := make([]uint64, len(w.m.Globals))
	for i, g := range w.m.Globals {
		if g.Init != ir.None {
			inits[i] = w.constant(g.Init)
		}
	}
	for _, id := range w.order[ir.MDConstant] {
		if n, data := w.lookUp(id); data == w.f {
			w.values = append(w.values, w.constant(n.Value))
		} else {
			w.values = append(w.values, w.literal(data.Type(n.Value), data.Inst(n.Value).Bits()))
		}
	}
	w.out.End()
	w.shared = w.next
	return inits
}

// emit writes a constant's record, and returns its number.
func (w *writer) emit(t ir.Type, code uint64, ops ...uint64) uint64 {
	if t != w.current {
		w.current = t
		w.out.Record(constSetType, w.typ(t))
	}
	w.out.Record(code, ops...)
	w.next++
	return w.next - 1
}

func (w *writer) constant(v ir.Value) uint64 {
	if w.ids[v] == 0 {
		w.ids[v] = uint32(w.writeConstant(v) + 1)
	}
	return uint64(w.ids[v] - 1)
}

func (w *writer) writeConstant(v ir.Value) uint64 {
	switch in := w.f.Inst(v); in.Op {
	case ir.OpGlobalAddr:
		return uint64(in.Aux)
	case ir.OpFuncAddr:
		return w.callees[in.Aux].id
	case ir.OpConst:
		return w.bits(in.Type, in.Bits())
	case ir.OpUndef:
		return w.emit(in.Type, constUndef)
	case ir.OpPoison:
		return w.emit(in.Type, constPoison)
	case ir.OpBytes:
		return w.bytes(in.Type, w.f.Text(v))
	case ir.OpAggregate:
		if len(w.f.Args(v)) == 0 {
			return w.emit(in.Type, constNull)
		}
		return w.emit(in.Type, constAggregate, w.constantOperands(nil, v, "")...)
	default:
		return w.expression(v, in)
	}
}

func (w *writer) literal(t ir.Type, bits uint64) uint64 {
	id, ok := w.literals[literal{t, bits}]
	if !ok {
		if id = w.bits(t, bits); w.literals == nil {
			w.literals = map[literal]uint64{}
		}
		w.literals[literal{t, bits}] = id
	}
	return id
}

// bits writes an OpConst.
func (w *writer) bits(t ir.Type, bits uint64) uint64 {
	switch {
	case bits == 0:
		return w.emit(t, constNull)
	case t.IsVector():
		return w.emit(t, constAggregate, slices.Repeat([]uint64{w.literal(t.Elem(), bits)}, t.Lanes())...)
	case t.IsFloat():
		return w.emit(t, constFloat, bits)
	case t.IsInt() && t.Bits() > 64:
		words := slices.Repeat([]uint64{encodeSigned(int64(bits) >> 63)}, (t.Bits()+63)/64)
		words[0] = encodeSigned(int64(bits))
		return w.emit(t, constWideInt, words...)
	case t.IsInt():
		return w.emit(t, constInt, encodeSigned(ir.SignExtend(bits, t.Bits())))
	}
	return w.emit(t, constCast, codeOf(castOps[:], ir.OpIntToPtr), w.typ(ir.I64), w.literal(ir.I64, bits))
}

// bytes writes an OpBytes.
func (w *writer) bytes(t ir.Type, data string) uint64 {
	size, elem := 8, t
	if t.Kind() == ir.KindArray {
		elem = w.types.Info(t).Elem
		size = int(w.types.Size(elem))
	}
	var words []uint64
	for chunk := range slices.Chunk([]byte(data), size) {
		var word [8]byte
		copy(word[:], chunk)
		words = append(words, ir.Truncate(binary.LittleEndian.Uint64(word[:]), elem.Bits()))
	}
	code := uint64(constData)
	switch {
	case len(words) == 0:
		code = constNull
	case t == ir.Float(80):
		code, words = constFloat, []uint64{words[1]<<48 | words[0]>>16, words[0] & 0xffff}
	case t.IsFloat():
		code = constFloat
	case t.IsInt():
		code = constWideInt
		for i, word := range words {
			words[i] = encodeSigned(int64(word))
		}
	case elem == ir.I8:
		code = constString
	case elem.Bits() != 8*size:
		code = constAggregate
		for i, word := range words {
			words[i] = w.literal(elem, word)
		}
	}
	return w.emit(t, code, words...)
}

func codeOf(table []ir.Op, op ir.Op) uint64 { return uint64(slices.Index(table, op)) }

func binaryCode(op ir.Op) uint64 {
	if op.IsFloatArith() {
		return codeOf(floatOps[:], op)
	}
	return codeOf(intOps[:], op)
}

// constantOperands appends v's operands, each after its type where typed has a 't'.
func (w *writer) constantOperands(ops []uint64, v ir.Value, typed string) []uint64 {
	for i, a := range w.f.Args(v) {
		if i < len(typed) && typed[i] == 't' {
			ops = append(ops, w.typ(w.f.Type(a)))
		}
		ops = append(ops, w.constant(a))
	}
	return ops
}

// expression writes a constant expression. LLVM makes instructions of the kinds that it no longer has.
func (w *writer) expression(v ir.Value, in *ir.Inst) uint64 {
	var code uint64
	var before, after []uint64
	var typed string
	switch op, args := in.Op, w.f.Args(v); {
	case op == ir.OpBitcast && w.typ(w.f.Type(args[0])) == w.typ(in.Type):
		return w.constant(args[0])
	case op == ir.OpGEP || op == ir.OpPtrAdd:
		if code = constPlainGEP; in.Flags&ir.InBounds != 0 {
			code = constInBoundsGEP
		}
		before, typed = []uint64{w.typ(stepType(in))}, strings.Repeat("t", len(args))
	case op.IsCast():
		code, before, typed = constCast, []uint64{codeOf(castOps[:], op)}, "t"
	case op == ir.OpFNeg:
		code, before = constUnary, []uint64{0}
	case isInstruction(op) && (op.IsIntArith() || op.IsFloatArith()):
		code, before, after = constBinary, []uint64{binaryCode(op)}, []uint64{encodeFlags(op, in.Flags&flagsOf(op))}
	case op == ir.OpICmp || op == ir.OpFCmp:
		code, typed, after = constCompare, "t", []uint64{uint64(in.Sub)}
	case op == ir.OpSelect:
		code = constSelect
	case op == ir.OpExtractElement:
		code, typed = constExtractElement, "tt"
	case op == ir.OpInsertElement:
		code, typed = constInsertElement, "--t"
	case op == ir.OpShuffle:
		code, typed = constResizeShuffle, "t"
	default:
		w.fail("a constant %v cannot be written as bitcode", op)
	}
	return w.emit(in.Type, code, append(w.constantOperands(before, v, typed), after...)...)
}

// stepType returns the element type of a GEP or a PtrAdd.
func stepType(in *ir.Inst) ir.Type {
	if in.Op == ir.OpPtrAdd {
		return ir.I8
	}
	return ir.Type(in.Aux)
}

// inlineAsm writes assembly that is called as a function of type sig.
func (w *writer) inlineAsm(v ir.Value, sig ir.Type) {
	asm := w.f.Asm(v)
	ops := []uint64{w.typ(sig), 0}
	for i, word := range asmQualifiers {
		ops[1] |= bit(strings.Contains(asm.Qualifiers, word)) << i
	}
	for _, text := range [...]string{asm.Code, asm.Constraints} {
		ops = appendText(append(ops, uint64(len(text))), text)
	}
	w.ids[v] = uint32(w.emit(w.f.Type(v), constAsm, ops...) + 1)
}
