package builtin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// A meaning is what a declaration stands for, however it is spelled.
// The IR types of a call say the rest.
type meaning struct {
	signature.Name
	first   signature.Type // the first parameter of an OpenCL C builtin
	signed  bool           // its integers are
	refusal string         // why it cannot be called
}

func refuse(format string, args ...any) *meaning {
	return &meaning{refusal: fmt.Sprintf(format, args...)}
}

func meaningOf(f *ir.Func) *meaning {
	if name, ok := strings.CutPrefix(f.Name, "llvm."); ok {
		return intrinsicMeaning(f, name)
	}
	name, params, mangled := signature.Demangle(f.Name)
	if !mangled {
		name = f.Name
	}
	if isUnsupported(name) {
		return refuse("%s is not supported", name)
	}
	name = strings.TrimPrefix(name, "__spirv_ocl_")
	overloads := signature.Overloads(name)
	if !mangled || overloads == nil {
		return refuse("function %s is declared but not defined", describe(name, params, mangled))
	}
	if strings.HasPrefix(name, "atomic_fetch_") && len(params) > 1 && params[1].Scalar.Bits() == params[0].Scalar.Bits() &&
		params[0].Scalar.IsInt() && params[1].Scalar.IsInt() {
		params[1].Scalar = params[0].Scalar // uintptr_t with ptrdiff_t
	}
	for _, narrow := range [...]bool{false, true} {
		for _, sig := range overloads {
			if !slices.EqualFunc(params, sig.Params, func(a, b signature.Type) bool { return matches(a, b, narrow) }) {
				continue
			}
			if !isDeclaredAs(f, sig.Result, params) {
				return refuse("%s is declared with the wrong type, %s", describe(name, params, true), f.Module.Types.String(f.Sig))
			}
			m := &meaning{Name: signature.ParseName(name)}
			if len(params) > 0 {
				m.first, m.signed = params[0], params[0].Scalar.IsSigned()
			}
			return m
		}
	}
	return refuse("%s is not an overload of the builtin %s", describe(name, params, true), name)
}

// isUnsupported reports whether name is a builtin that has no meaning here.
func isUnsupported(name string) bool {
	switch strings.TrimPrefix(strings.TrimPrefix(name, "__spirv_ocl_"), "__") {
	case "printf", "to_global", "to_local", "to_private", "get_fence":
		return true
	case "work_group_barrier":
		return false
	}
	return strings.Contains(name, "sub_group") || strings.HasPrefix(name, "work_group_") ||
		strings.HasPrefix(name, "__spirv_") && !strings.HasPrefix(name, "__spirv_ocl_")
}

func describe(name string, params []signature.Type, mangled bool) string {
	if !mangled {
		return name
	}
	types := make([]string, len(params))
	for i, t := range params {
		types[i] = t.String()
	}
	return name + "(" + strings.Join(types, ", ") + ")"
}

// matches reports whether a mangled parameter is the one wanted. A pointer's space
// is left to its IR type, since linking renumbers those and not names. With
// narrow, size_t has 32 bits.
func matches(have, want signature.Type, narrow bool) bool {
	if narrow && want == (signature.Type{Scalar: signature.ULong, Lanes: 1}) {
		want.Scalar = signature.UInt
	}
	return have.Scalar == want.Scalar && have.Lanes == want.Lanes && have.Pointer == want.Pointer
}

func isDeclaredAs(f *ir.Func, result signature.Type, params []signature.Type) bool {
	info := f.Module.Types.Info(f.Sig)
	narrowSize := result.Scalar == signature.ULong && result.Lanes == 1 && info.Elem == ir.I32
	return !info.Variadic && (narrowSize || represents(info.Elem, result)) && slices.EqualFunc(info.Fields, params, represents)
}

func represents(t ir.Type, source signature.Type) bool {
	if source.Pointer || source.Scalar == signature.Event {
		return t.IsPtr() && !t.IsVector() || !source.Pointer && t.Kind() == ir.KindHandle
	}
	return t == valueType(source.Scalar, int(source.Lanes))
}

func valueType(s signature.Scalar, lanes int) ir.Type {
	t := ir.Int(s.Bits())
	switch {
	case s == signature.Void:
		return ir.Void
	case s.IsFloat():
		t = ir.Float(s.Bits())
	}
	if lanes > 1 {
		return ir.Vector(t, lanes)
	}
	return t
}

// scalarOf returns OpenCL C's name for the elements of t, or Void if it has none.
func scalarOf(t ir.Type, signed bool) signature.Scalar {
	for s := signature.Char; s <= signature.Double; s++ {
		if valueType(s, 1) == t.Elem() && (s.IsFloat() || s.IsSigned() == signed) {
			return s
		}
	}
	return signature.Void
}
