package llvm

import "github.com/weftcompute/weft/internal/ir"

func (p *printer) structs() {
	for i := 0; i < len(p.usedStructs); i++ {
		t := p.usedStructs[i]
		if i == 0 {
			p.str("\n")
		}
		p.str("%", p.structNames[t], " = type ")
		if p.types.Info(t).Opaque {
			p.str("opaque")
		} else {
			p.structBody(t)
		}
		p.str("\n")
	}
}

func (p *printer) structName(t ir.Type) string {
	name, ok := p.structNames[t]
	if !ok && p.types.Info(t).Name != "" {
		if name = p.typeNames.unique(p.types.Info(t).Name); !isNumeral(name) {
			name = identifier(name)
		}
		p.structNames[t], p.usedStructs = name, append(p.usedStructs, t)
	}
	return name
}

func (p *printer) structBody(t ir.Type) {
	fields := p.types.Info(t).Fields
	p.members(t, len(fields), func(i int) { p.typ(fields[i]) })
}

// members prints n things in the brackets of t.
func (p *printer) members(t ir.Type, n int, member func(i int)) {
	opener, closer := brackets(p.types, t)
	pad := ""
	if t.Kind() == ir.KindStruct && n > 0 {
		pad = " "
	}
	p.str(opener, pad)
	p.commas(n, member)
	p.str(pad, closer)
}

func (p *printer) addrSpace(before string, s ir.Space, after string) {
	if s != 0 {
		p.str(before, "addrspace(")
		p.int(int64(s))
		p.str(")", after)
	}
}

func (p *printer) typ(t ir.Type) {
	switch {
	case t.IsVector():
		p.str("<")
		p.int(int64(t.Lanes()))
		p.str(" x ")
		p.typ(t.Elem())
		p.str(">")
	case t.IsInt():
		p.str("i")
		p.int(int64(t.Bits()))
	case t.IsPtr() && p.typed:
		p.typedPointer(ir.I8, t.Space(), 0)
	case t.IsPtr():
		p.str("ptr")
		p.addrSpace(" ", t.Space(), "")
	case t.Kind() < ir.KindArray:
		p.str(t.String())
	default:
		p.compoundType(t, p.types.Info(t))
	}
}

func (p *printer) compoundType(t ir.Type, info *ir.TypeInfo) {
	switch {
	case info.Kind == ir.KindArray:
		p.str("[")
		p.int(info.Len)
		p.str(" x ")
		p.typ(info.Elem)
		p.str("]")
	case info.Kind == ir.KindFunc:
		p.typ(info.Elem)
		p.str(" ")
		p.parameters(info, func(i int) { p.typ(info.Fields[i]) })
	case info.Kind == ir.KindStruct && info.Name == "":
		p.structBody(t)
	case info.Kind == ir.KindStruct:
		p.str("%", p.structName(t))
	case info.Opaque: // a handle stays the typed pointer that it was, which LLVM reads as ptr
		p.typedPointer(info.Fields[0], ir.Space(info.Ints[0]), info.Len)
	case p.typed:
		p.typedHandle(*info)
	default:
		p.str("target(")
		p.quoted(info.Name)
		for _, field := range info.Fields {
			p.str(", ")
			p.typ(field)
		}
		for _, n := range info.Ints {
			p.str(", ")
			p.int(int64(n))
		}
		p.str(")")
	}
}

func (p *printer) parameters(sig *ir.TypeInfo, param func(i int)) {
	p.str("(")
	p.commas(len(sig.Fields), param)
	if sig.Variadic && len(sig.Fields) > 0 {
		p.str(", ")
	}
	if sig.Variadic {
		p.str("...")
	}
	p.str(")")
}
