package llvm

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

func (p *parser) mismatch(at int32, what string, got, want ir.Type) {
	p.failAt(at, "%s has type %s, but is used as %s", what, p.types.String(got), p.types.String(want))
}

// constant reads a constant of type t into p.f.
func (p *parser) constant(t ir.Type) ir.Value {
	if !hasValues(t) {
		p.fail("a value cannot have type %s here", p.types.String(t))
	}
	at := p.tok.off
	p.nest()
	v := p.anyConstant(t)
	p.nesting--
	if got := p.f.Type(v); got != t {
		p.mismatch(at, "the constant", got, t)
	}
	return v
}

func (p *parser) typedConstant() ir.Value { return p.constant(p.typ()) }

func (p *parser) anyConstant(t ir.Type) ir.Value {
	switch p.tok.kind {
	case tNumber:
		return p.numeral(t)
	case tGlobal:
		return p.address(p.take(tGlobal, ""))
	case '[', '{', '<':
		return p.aggregate(t)
	case tWord:
		return p.wordConstant(t)
	}
	p.expected("a constant")
	return ir.None
}

func (p *parser) address(id token) ir.Value {
	e := p.symbols[id.name()]
	if e == nil {
		p.failAt(id.off, "@%s is not defined", id.text)
	}
	if e.fn != nil {
		return p.f.FuncAddr(e.fn)
	}
	return p.f.GlobalAddr(e.global)
}

func (p *parser) wordConstant(t ir.Type) ir.Value {
	switch word := p.tok.text; {
	case p.acceptWord("undef"):
		return p.f.Undef(t)
	case p.acceptWord("poison"):
		return p.f.Constant(ir.Inst{Op: ir.OpPoison, Type: t})
	case p.acceptWord("true"), p.acceptWord("false"):
		return p.f.Bool(word == "true")
	case p.acceptWord("zeroinitializer"),
		p.types.AsPointer(t).IsPtr() && !t.IsVector() && p.acceptWord("null"),
		t == ir.Token && p.acceptWord("none"):
		return p.f.Zero(t)
	case p.acceptWord("c"):
		data := p.text()
		return p.f.Bytes(p.intern(ir.TypeInfo{Kind: ir.KindArray, Elem: ir.I8, Len: int64(len(data))}), data)
	case t.IsVector() && p.acceptWord("splat"):
		p.expect('(')
		lane := p.memberConstant(t, 0)
		p.expect(')')
		return p.splat(t, lane)
	case p.acceptWord("blockaddress"):
		return p.blockAddress()
	case strings.HasPrefix(word, "u0x"):
		return p.numeral(t)
	case opcode(word).IsPure():
		return p.expression(opcode(word), t)
	}
	p.unsupported("dso_local_equivalent", "no_cfi", "ptrauth")
	p.expected("a value of type " + p.types.String(t))
	return ir.None
}

func (p *parser) blockAddress() ir.Value {
	p.expect('(')
	fn := p.address(p.take(tGlobal, "a function"))
	p.expect(',')
	if p.tok.numbered {
		p.fail("the address of an unnamed block is not supported")
	}
	label := p.take(tLocal, "a label").text
	p.expect(')')
	return p.f.BlockAddr(fn, label)
}

func (p *parser) numeral(t ir.Type) ir.Value {
	var v ir.Value
	switch {
	case t.IsVector():
	case t.IsInt():
		v = p.integer(t, p.tok.text)
	case t.IsFloat():
		v = p.float(t, p.tok.text)
	}
	if v == ir.None {
		p.expected("a value of type " + p.types.String(t))
	}
	p.next()
	return v
}

// integer returns the constant that s spells, cut to t's width, or None.
func (p *parser) integer(t ir.Type, s string) ir.Value {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return p.f.Int(t, n)
	}
	base := 10
	if digits, ok := strings.CutPrefix(s, "u0x"); ok {
		s, base = digits, 16
	}
	n := new(big.Int)
	if len(s) > maxIntWidth/3 {
		return ir.None
	}
	if _, ok := n.SetString(s, base); !ok {
		return ir.None
	}
	return p.bigInt(t, n)
}

// float returns the constant that s spells, or None.
func (p *parser) float(t ir.Type, s string) ir.Value {
	digits, isHex := strings.CutPrefix(s, "0x")
	if !isHex {
		x, err := strconv.ParseFloat(s, 64)
		if err != nil && !math.IsInf(x, 0) || t.Bits() > 64 || !strings.Contains(s, ".") {
			return ir.None
		}
		return p.f.Float(t, x)
	}
	digits, ownFormat := strings.CutPrefix(digits, hexLetter(t))
	if t.Bits() > 64 {
		data, err := hex.DecodeString(digits)
		if err != nil || !ownFormat || len(data) != t.Bytes() {
			return ir.None
		}
		return p.f.Bytes(t, string(reorderWideFloat(data)))
	}
	bits, err := strconv.ParseUint(digits, 16, 64)
	switch x := math.Float64frombits(bits); {
	case err != nil:
		return ir.None
	case t == ir.F64 || t != ir.F32 && ownFormat:
		return p.f.Const(t, bits)
	case t == ir.F32 && math.IsNaN(x) && bits<<12>>41 != 0: // converting would make it quiet
		return p.f.Const(t, bits>>63<<31|0xff<<23|bits<<12>>41)
	default:
		return p.f.Float(t, x)
	}
}

// hexLetter returns what follows 0x in a constant of t's own format. A float is written as a double.
func hexLetter(t ir.Type) string {
	switch t {
	case ir.F16:
		return "H"
	case ir.BF16:
		return "R"
	case ir.Float(80):
		return "K"
	case ir.Float(128):
		return "L"
	}
	return ""
}

// reorderWideFloat converts between the order in memory and that of the text,
// which is big-endian but has the low half of an fp128 first.
func reorderWideFloat(data []byte) []byte {
	if len(data) == 16 {
		slices.Reverse(data[:8])
		slices.Reverse(data[8:])
	} else {
		slices.Reverse(data)
	}
	return data
}

func (p *parser) aggregate(t ir.Type) ir.Value {
	at, base := p.tok.off, len(p.stack)
	opener, closer := brackets(p.types, t)
	if opener == "" {
		p.expected("a value of type " + p.types.String(t))
	}
	for _, mark := range opener {
		p.expect(kind(mark))
	}
	p.list(kind(closer[0]), func() {
		v := p.memberConstant(t, int64(len(p.stack)-base))
		p.stack = append(p.stack, v)
	})
	if len(closer) > 1 {
		p.expect('>')
	}
	members := p.pop(base)
	if int64(len(members)) != p.types.Len(t) {
		p.failAt(at, "%s needs %d members, not %d", p.types.String(t), p.types.Len(t), len(members))
	}
	return p.members(t, members)
}

// brackets returns what encloses the members of a constant of type t, if it has any.
func brackets(types *ir.Types, t ir.Type) (opener, closer string) {
	switch {
	case t.IsVector():
		return "<", ">"
	case t.Kind() == ir.KindArray:
		return "[", "]"
	case t.Kind() != ir.KindStruct:
		return "", ""
	case types.Info(t).Packed:
		return "<{", "}>"
	}
	return "{", "}"
}

func (p *parser) memberConstant(of ir.Type, i int64) ir.Value {
	at := p.tok.off
	if i >= p.types.Len(of) {
		p.fail("%s has only %d members", p.types.String(of), i)
	}
	want, _ := p.types.Member(of, i)
	if t := p.typ(); t != want {
		p.mismatch(at, "the member", t, want)
	}
	return p.constant(want)
}

// pop takes the operands from base on off the stack. They are good until the next push.
func (p *parser) pop(base int) []ir.Value {
	args := p.stack[base:]
	p.stack = p.stack[:base]
	return args
}

// expression reads a constant expression, also of the kinds that LLVM no longer has.
func (p *parser) expression(op ir.Op, t ir.Type) ir.Value {
	at, base := p.tok.off, len(p.stack)
	p.next()
	in := ir.Inst{Op: op, Type: t, Flags: p.flags(op)}
	if op == ir.OpICmp || op == ir.OpFCmp {
		in.Sub = uint8(p.predicate(op))
	}
	p.skipInRange()
	p.expect('(')
	if op == ir.OpGEP {
		in.Aux = uint32(p.typ())
		p.expect(',')
	}
	p.list(')', func() {
		var v ir.Value
		if p.skipInRange(); p.tok.kind == tNumber {
			v = p.memberIndex()
		} else {
			v = p.typedConstant()
		}
		if p.stack = append(p.stack, v); op.IsCast() {
			p.expectWord("to")
			in.Type = p.typ()
		}
	})
	args := p.pop(base)
	if n := op.Arity(); n >= 0 && len(args) != n || len(args) == 0 {
		p.failAt(at, "%v cannot take %d operands", op, len(args))
	}
	if op == ir.OpBitcast && p.f.Type(args[0]) == in.Type {
		return args[0]
	}
	if p.ops {
		return p.raiseConstant(in, args)
	}
	return p.f.Constant(in, args...)
}

// skipInRange passes over a promise about a virtual table, which no code depends on.
func (p *parser) skipInRange() {
	if p.acceptWord("inrange") && p.tok.kind == '(' {
		p.skipGroup()
	}
}

func (p *parser) memberIndex() ir.Value {
	return p.f.Const(ir.I32, p.number("an index", math.MaxUint32))
}
