// Package param describes a kernel's parameters as a caller sees them, and
// converts numbers to their types.
package param

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A Param is a parameter of a kernel.
type Param struct {
	Name string
	Type string // in OpenCL C: "uint", "global const float4*"
	Kind device.Kind

	// The rest describes the value, or what the pointer points to.
	Size   int    // 0 if it is unknown
	Number Number // of a scalar, or of a vector's lanes
	Lanes  int    // 1 for a scalar; 0 for what is not made of numbers
}

// Of describes the parameters of the kernel f.
func Of(f *ir.Func) []Param {
	params := make([]Param, len(f.Params))
	for i := range params {
		params[i] = describe(f, i)
	}
	return params
}

func describe(f *ir.Func, i int) Param {
	types, source := &f.Module.Types, &f.Params[i]
	p := Param{Name: device.ParamName(f, i), Kind: device.KindOf(f, i)}
	name, t := strings.TrimSpace(strings.TrimSuffix(source.TypeName, "*")), device.ValueType(f, i)
	if p.Kind != device.Value {
		t = source.Pointee
		// Typed pointers have i8* for void*.
		if name == "void" || name == "" && t == ir.I8 {
			t = ir.Void
		}
	}
	p.Size = int(types.Size(t))
	if (t.IsInt() || t.Kind() == ir.KindFloat) && t.Bits() <= 64 && (!t.IsVector() || t.Bits()%8 == 0) {
		p.Number, p.Lanes = Number{classOf(t, name), t.Bits()}, t.Lanes()
	}
	if p.Type = name; name == "" {
		p.Type = spell(types, t)
	}
	if p.Kind != device.Value {
		if source.ReadOnly {
			p.Type = "const " + p.Type
		}
		p.Type = spaceName(f.Type(source.Value).Space()) + p.Type + "*"
	}
	return p
}

func classOf(t ir.Type, name string) Class {
	if t.IsFloat() {
		return Float
	}
	switch strings.TrimRight(name, "0123456789") {
	case "char", "short", "int", "long":
		return Signed
	case "uchar", "ushort", "uint", "ulong":
		return Unsigned
	}
	return Integer
}

// spell names t as OpenCL C does, where it can.
func spell(types *ir.Types, t ir.Type) string {
	var name string
	switch t.Elem() {
	case ir.I8:
		name = "char"
	case ir.I16:
		name = "short"
	case ir.I32:
		name = "int"
	case ir.I64:
		name = "long"
	case ir.F16, ir.F32, ir.F64:
		name = t.Elem().String()
	default:
		return types.String(t)
	}
	if t.IsVector() {
		return fmt.Sprint(name, t.Lanes())
	}
	return name
}

func spaceName(s ir.Space) string {
	switch s {
	case ir.Global:
		return "global "
	case ir.Constant:
		return "constant "
	case ir.Local:
		return "local "
	}
	return ""
}

// String names p for a message.
func (p *Param) String() string { return fmt.Sprintf("parameter %s (%s)", p.Name, p.Type) }

// List spells a list of parameters as in a declaration.
func List(params []Param) string {
	parts := make([]string, len(params))
	for i, p := range params {
		parts[i] = p.Type + " " + p.Name
	}
	return strings.Join(parts, ", ")
}
