package device

import (
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// A Kind says what a kernel's parameter takes.
type Kind uint8

// The kinds of parameter.
const (
	Value  Kind = iota // Arg.Bytes, of the size that ByValue gives
	Buffer             // Arg.Bytes or Arg.Memory
	Local              // Arg.Size
)

// KindOf returns the kind of a parameter of the kernel f, flat or not.
func KindOf(f *ir.Func, param int) Kind {
	p := &f.Params[param]
	switch t := f.Type(p.Value); {
	case !t.IsPtr() || t.IsVector() || p.Attrs.Has("byval"):
		return Value
	case t.Space() == ir.Local:
		return Local
	}
	return Buffer
}

// ValueType returns the type of what the caller passes for a parameter: for one
// that points to a copy of its argument, the type of the copy.
func ValueType(f *ir.Func, param int) ir.Type {
	p := &f.Params[param]
	if a, ok := p.Attrs.Find("byval"); ok {
		return a.Type
	}
	return f.Type(p.Value)
}

// ByValue returns the size and alignment of the bytes of a Value parameter.
func ByValue(f *ir.Func, param int) (size, align int64) {
	types, t, attrs := &f.Module.Types, ValueType(f, param), f.Params[param].Attrs
	align = types.Align(t)
	if attrs.Has("byval") {
		align = max(align, attrs.Align())
	}
	return types.Size(t), align
}

// ParamName returns a parameter's name, or its index if the source gave it none.
func ParamName(f *ir.Func, param int) string {
	if name := f.ValueName(f.Params[param].Value); name != "" {
		return name
	}
	return strconv.Itoa(param)
}

// LocalBytes returns the size of the local variables of the kernel f and of the
// functions that it calls.
func LocalBytes(f *ir.Func) int64 {
	m := f.Module
	seenFunc, seenGlobal := make([]bool, len(m.Funcs)), make([]bool, len(m.Globals))
	var total int64
	for work := []*ir.Func{f}; len(work) > 0; work = work[1:] {
		for v := range ir.Value(work[0].NumValues()) {
			switch in := work[0].Inst(v); {
			case in.Op == ir.OpFuncAddr && !seenFunc[in.Aux]:
				seenFunc[in.Aux] = true
				work = append(work, m.Funcs[in.Aux])
			case in.Op == ir.OpGlobalAddr && !seenGlobal[in.Aux] && m.Globals[in.Aux].Space == ir.Local:
				seenGlobal[in.Aux] = true
				total = min(total+m.Types.Size(m.Globals[in.Aux].Type), ir.MaxSize)
			}
		}
	}
	return total
}
