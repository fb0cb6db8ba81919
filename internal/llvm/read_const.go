package llvm

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Values are numbered: symbols, the module's constants, then a function's parameters, constants and instructions.
type valueTable struct {
	constants []constant // by number; one for each parameter too
	operands  []uint64   // of their records
	stack     []ir.Value // operands being collected, innermost last
}

// A constant is a record, and the value last made of it. Each function has its own copies.
type constant struct {
	typ        ir.Type
	code       uint32
	start, end uint32 // in valueTable.operands
	address    ir.Op  // of a symbol
	value      ir.Value
	owner      *ir.Func
}

func (r *reader) constantsBlock() {
	t := ir.I32
	for r.in.Enter(); r.next(); {
		if r.in.Code == constSetType {
			if t = r.typ(); !hasValues(t) {
				r.fail("a constant cannot have type %s", r.types.String(t))
			}
			continue
		}
		start := uint32(len(r.operands))
		r.expand(len(r.ops))
		r.operands = append(r.operands, r.ops...)
		r.constants = append(r.constants, constant{typ: t, code: uint32(min(r.in.Code, math.MaxUint32)), start: start, end: uint32(len(r.operands))})
	}
}

// constant returns a constant in r.f.
func (r *reader) constant(id uint64) ir.Value {
	if id >= uint64(len(r.constants)) {
		r.fail("constant %d is not defined", id)
	}
	c := &r.constants[id]
	switch {
	case c.owner == r.f:
		return c.value
	case c.address != ir.OpInvalid:
		c.value = r.f.Constant(ir.Inst{Op: c.address, Type: c.typ, Aux: r.symbols[id].Index})
	default:
		ops := r.ops
		r.nest() // which also ends a cycle
		r.ops = r.operands[c.start:c.end]
		r.expand(len(r.ops))
		c.value = r.makeConstant(c.code, c.typ)
		r.nesting--
		r.ops = ops
		if got := r.f.Type(c.value); got != c.typ && r.f.Op(c.value) != ir.OpAsm {
			r.fail("a constant of type %s is used as %s", r.types.String(got), r.types.String(c.typ))
		}
	}
	c.owner = r.f
	return c.value
}

func (r *reader) makeConstant(code uint32, t ir.Type) ir.Value {
	switch code {
	case constNull:
		return r.f.Zero(t)
	case constUndef:
		return r.f.Undef(t)
	case constPoison:
		return r.f.Constant(ir.Inst{Op: ir.OpPoison, Type: t})
	case constInt, constWideInt, constFloat:
		return r.number(code, t)
	case constAggregate:
		return r.aggregate(t, func(ir.Type) ir.Value { return r.constant(r.op()) })
	case constString:
		return r.f.Bytes(t, r.rest())
	case constCString:
		return r.f.Bytes(t, r.rest()+"\x00")
	case constData:
		return r.data(t)
	case constAsm, constAsm7, constAsm13:
		if code == constAsm {
			r.op() // its type, which the call has too
		}
		qualifiers := strings.Join(namesOfBits(asmQualifiers[:], r.op()), " ")
		return r.f.InlineAsm(ir.Asm{Qualifiers: qualifiers, Code: r.text(r.op()), Constraints: r.text(r.op())})
	}
	base := len(r.stack)
	in := r.expression(code, t)
	args := r.stack[base:]
	if r.stack = r.stack[:base]; len(args) == 0 || in.Op == ir.OpInvalid {
		r.fail("a constant expression is malformed")
	}
	if in.Op == ir.OpBitcast && r.f.Type(args[0]) == t {
		return args[0]
	}
	return r.f.Constant(in, args...)
}

var asmQualifiers = [...]string{"sideeffect", "alignstack", "inteldialect", "unwind"}

func (r *reader) number(code uint32, t ir.Type) ir.Value {
	switch {
	case code == constFloat && !t.IsFloat() || code != constFloat && !t.IsInt():
		r.fail("a number cannot have type %s", r.types.String(t))
	case code == constInt:
		return r.f.Int(t, decodeSigned(r.op()))
	case t.Bits() <= 64:
		return r.f.Const(t, r.op())
	case code == constWideInt:
		return r.splat(t, r.bigInt(t.Elem(), r.wideInt(uint64(len(r.ops)), uint64(t.Bits()))))
	}
	low, high := r.op(), r.op()
	if t.Bits() == 80 { // the first operand has the top 64 bits
		low, high = low<<16|high&0xffff, low>>48
	}
	data := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high)
	return r.splat(t, r.f.Bytes(t.Elem(), string(data[:t.Bits()/8])))
}

// aggregate takes the members of a constant of type t, an operand each.
func (r *reader) aggregate(t ir.Type, member func(ir.Type) ir.Value) ir.Value {
	if !t.IsAggregate() && !t.IsVector() || r.types.Len(t) != int64(len(r.ops)) {
		r.fail("%d members make no constant of type %s", len(r.ops), r.types.String(t))
	}
	base := len(r.stack)
	for i := range r.types.Len(t) {
		want, _ := r.types.Member(t, i)
		v := member(want)
		if r.stack = append(r.stack, v); r.f.Type(v) != want {
			r.fail("a member of %s has type %s", r.types.String(t), r.types.String(r.f.Type(v)))
		}
	}
	members := r.stack[base:]
	r.stack = r.stack[:base]
	return r.members(t, members)
}

// data takes an array or a vector of numbers.
func (r *reader) data(t ir.Type) ir.Value {
	if t.Kind() != ir.KindArray {
		return r.aggregate(t, func(elem ir.Type) ir.Value { return r.f.Const(elem, r.op()) })
	}
	size := min(r.types.Size(r.types.Info(t).Elem), 8) // the verifier compares the total
	data := make([]byte, 0, int(size)*len(r.ops)+8)
	for _, op := range r.ops {
		data = binary.LittleEndian.AppendUint64(data, op)[:len(data)+int(size)]
	}
	return r.f.Bytes(t, string(data))
}

// pushConstants pushes constants, each after its type where typed has a 't'.
func (r *reader) pushConstants(typed string) {
	for _, c := range []byte(typed) {
		if c == 't' {
			r.op()
		}
		v := r.constant(r.op())
		r.stack = append(r.stack, v)
	}
}

// expression reads a constant expression, and leaves its operands on the stack.
func (r *reader) expression(code uint32, t ir.Type) ir.Inst {
	in := ir.Inst{Type: t}
	switch code {
	case constBinary:
		in.Op = binaryOp(t, r.op())
		r.pushConstants("--")
		in.Flags = decodeFlags(in.Op, r.optional())
	case constUnary:
		in.Op = at([]ir.Op{ir.OpFNeg}, r.op())
		r.pushConstants("-")
	case constCast:
		in.Op = at(castOps[:], r.op())
		r.pushConstants("t")
	case constSelect:
		in.Op = ir.OpSelect
		r.pushConstants("---")
	case constExtractElement:
		in.Op = ir.OpExtractElement
		r.pushConstants("tt")
	case constInsertElement:
		in.Op = ir.OpInsertElement
		r.pushConstants("--t")
	case constShuffle:
		in.Op = ir.OpShuffle
		r.pushConstants("---")
	case constResizeShuffle:
		in.Op = ir.OpShuffle
		r.pushConstants("t--")
	case constCompare:
		r.pushConstants("t-")
		r.condition(&in)
	case constPlainGEP, constInBoundsGEP, constIndexRangeGEP, constRangeGEP, constGEP:
		r.constantGEP(code, &in)
	default:
		r.unsupported("constant", at(refusedConstants[:], uint64(code)), uint64(code))
	}
	return in
}

func binaryOp(t ir.Type, code uint64) ir.Op {
	if t.IsFloat() {
		return at(floatOps[:], code)
	}
	return at(intOps[:], code)
}

func (r *reader) condition(in *ir.Inst) {
	in.Op, in.Sub = ir.OpICmp, uint8(r.bounded("a condition", uint64(ir.SLE)))
	if in.Pred() <= ir.FTrue {
		in.Op = ir.OpFCmp
	}
}

func (r *reader) constantGEP(code uint32, in *ir.Inst) {
	in.Op, in.Aux = ir.OpGEP, uint32(r.typ())
	switch code {
	case constInBoundsGEP:
		in.Flags = ir.InBounds
	case constIndexRangeGEP:
		in.Flags = decodeFlags(in.Op, r.op()&1)
	case constGEP, constRangeGEP:
		if in.Flags = decodeFlags(in.Op, r.op()); code == constRangeGEP {
			r.bounds(r.bounded("an integer's width", maxIntWidth))
		}
	}
	for len(r.ops) > 0 {
		r.pushConstants("t")
	}
}
