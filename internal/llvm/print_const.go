package llvm

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

func (p *printer) constant(v ir.Value) {
	f := p.f
	switch in, args := f.Inst(v), f.Args(v); in.Op {
	case ir.OpConst:
		p.bits(in.Type, in.Bits())
	case ir.OpUndef, ir.OpPoison:
		p.str(in.Op.String())
	case ir.OpAggregate:
		p.aggregate(in.Type, args)
	case ir.OpBytes:
		p.bytes(in.Type, f.Text(v))
	case ir.OpGlobalAddr:
		g := p.m.Globals[in.Aux]
		p.need(&g.Symbol, func() { p.global(g) })
		p.str("@", p.globals[in.Aux])
	case ir.OpFuncAddr:
		g := p.m.Funcs[in.Aux]
		p.need(&g.Symbol, func() { p.declaration(g) })
		p.str("@", p.funcs[in.Aux])
	case ir.OpMetadata:
		p.md(ir.MD(in.Aux))
	case ir.OpBlockAddr:
		p.str("blockaddress(")
		p.value(args[0])
		p.str(", %", identifier(f.Text(v)), ")")
	case ir.OpAsm:
		asm := f.Asm(v)
		p.str("asm ")
		p.word(asm.Qualifiers)
		p.quoted(asm.Code)
		p.str(", ")
		p.quoted(asm.Constraints)
	default:
		p.expression(in, args)
	}
}

func (p *printer) aggregate(t ir.Type, members []ir.Value) {
	// The reader makes one constant of equal lanes, so they have one spelling.
	if bits, ok := splatBits(p.f, t, members); ok {
		p.bits(t, bits)
		return
	}
	p.members(t, len(members), func(i int) { p.typedValue(members[i]) })
}

func (p *printer) expression(in *ir.Inst, args []ir.Value) {
	if in.Op == ir.OpBitcast && p.f.Type(args[0]) == in.Type {
		p.value(args[0])
		return
	}
	p.mnemonic(in)
	p.str(" (")
	p.operands(in, args)
	p.str(")")
}

// bits prints an OpConst.
func (p *printer) bits(t ir.Type, bits uint64) {
	switch {
	case t.IsVector() && bits != 0 && p.typed:
		p.members(t, t.Lanes(), func(int) {
			p.typ(t.Elem())
			p.str(" ")
			p.scalar(t.Elem(), bits)
		})
	case t.Kind() == ir.KindHandle && p.types.Info(t).Len > 0:
		p.str("zeroinitializer")
	case t.IsVector() && bits != 0:
		p.str("splat (")
		p.typ(t.Elem())
		p.str(" ")
		p.scalar(t.Elem(), bits)
		p.str(")")
	case t.IsVector() || t.IsAggregate() || t.IsFloat() && t.Bits() > 64:
		p.str("zeroinitializer")
	default:
		p.scalar(t, bits)
	}
}

func (p *printer) scalar(t ir.Type, bits uint64) {
	switch {
	case t == ir.I1:
		p.str(strconv.FormatBool(bits != 0))
	case t.IsInt():
		p.int(ir.SignExtend(bits, t.Bits()))
	case t.IsFloat():
		p.float(t, bits)
	case t == ir.Token:
		p.str("none")
	case !p.types.AsPointer(t).IsPtr():
		p.str("zeroinitializer")
	case bits == 0:
		p.str("null")
	default:
		p.str("inttoptr (i64 ")
		p.int(int64(bits))
		p.str(" to ")
		p.typ(t)
		p.str(")")
	}
}

// float prints a decimal if six places are exact, as LLVM does, and otherwise the bits.
func (p *printer) float(t ir.Type, bits uint64) {
	if t.Bits() == 16 {
		p.buf = fmt.Appendf(p.buf, "0x%s%04X", hexLetter(t), bits)
		return
	}
	x := ir.FloatValue(t, bits)
	decimal := strconv.FormatFloat(x, 'e', 6, 64)
	if y, _ := strconv.ParseFloat(decimal, 64); y == x && !math.IsInf(x, 0) {
		p.str(decimal)
		return
	}
	if t == ir.F32 && math.IsNaN(x) { // converting has made it quiet
		bits = bits>>31<<63 | 0x7ff<<52 | bits<<41>>12
	} else if t == ir.F32 {
		bits = math.Float64bits(x)
	}
	p.buf = fmt.Appendf(p.buf, "0x%016X", bits)
}

// bytes prints an OpBytes.
func (p *printer) bytes(t ir.Type, data string) {
	switch {
	case t.IsFloat():
		p.buf = fmt.Appendf(p.buf, "0x%s%X", hexLetter(t), reorderWideFloat([]byte(data)))
	case t.IsInt():
		bigEndian := []byte(data)
		slices.Reverse(bigEndian)
		p.buf = signedIn(new(big.Int).SetBytes(bigEndian), t.Bits()).Append(p.buf, 10)
	case p.types.Info(t).Elem == ir.I8:
		p.str("c")
		p.quoted(data)
	default:
		p.members(t, int(p.types.Len(t)), func(i int) {
			elem, offset := p.types.Member(t, int64(i))
			var bits uint64
			for k, c := range []byte(data[offset:][:elem.Bytes()]) {
				bits |= uint64(c) << (8 * k)
			}
			p.typ(elem)
			p.str(" ")
			p.scalar(elem, ir.Truncate(bits, elem.Bits()))
		})
	}
}
