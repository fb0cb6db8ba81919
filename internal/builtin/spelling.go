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

	emit func(*call) ir.Value // if the Stem does not say all
}

func refuse(format string, args ...any) *meaning {
	return &meaning{refusal: fmt.Sprintf(format, args...)}
}

func wrongType(f *ir.Func, name string) *meaning {
	return refuse("%s is declared with the wrong type, %s", name, f.Module.Types.String(f.Sig))
}

func meaningOf(f *ir.Func) *meaning {
	if m := reportMeaning(f); m != nil {
		return m
	}
	if name, ok := strings.CutPrefix(f.Name, "llvm."); ok {
		return intrinsicMeaning(f, name)
	}
	if m := spirvGroupMeaning(f); m != nil {
		return m
	}
	name, _ := signature.BaseName(f.Name)
	if m := spaceMeaning(f, name); m != nil {
		return m
	}
	if strings.HasPrefix(name, spirvPrefix) {
		return spirvMeaning(f, name)
	}
	symbol, _, _ := strings.Cut(f.Name, ".") // LLVM numbers overloads that mangle alike
	name, params, mangled := signature.Demangle(symbol)
	if !mangled {
		name = f.Name
	}
	overloads := signature.Overloads(name)
	if !mangled || overloads == nil {
		return refuse("function %s is declared but not defined", describe(name, params, mangled))
	}
	sig, ok := overloadFor(name, params, overloads)
	if !ok {
		return refuse("%s is not an overload of the builtin %s", describe(name, params, true), name)
	}
	if sig.Result.Scalar == signature.ULong && strings.HasPrefix(name, "get_") && f.Result() == ir.I32 {
		sig.Result.Scalar = signature.UInt
	}
	info := f.Module.Types.Info(f.Sig)
	if info.Variadic || !represents(info.Elem, sig.Result) || !slices.EqualFunc(info.Fields, params, represents) {
		return wrongType(f, describe(name, params, true))
	}
	m := &meaning{Name: signature.ParseName(name)}
	if len(params) > 0 {
		m.first, m.signed = params[0], params[0].Scalar.IsSigned()
	}
	return m
}

// overloadFor returns the overload that has the parameters of a mangled name. A pointer's
// space is left to its IR type, since linking renumbers those and not names.
func overloadFor(name string, params []signature.Type, overloads []signature.Signature) (signature.Signature, bool) {
	same := func(a, b signature.Type) bool {
		return a.Scalar == b.Scalar && a.Lanes == b.Lanes && a.Pointer == b.Pointer
	}
	alike := func(have, want signature.Type) bool {
		switch {
		case have.Pointer || want.Lanes > 1 || !have.Scalar.IsInt():
		case strings.HasPrefix(name, "atom"): // uintptr_t goes with ptrdiff_t
			if want.Scalar.IsInt() && have.Scalar.Bits() == want.Scalar.Bits() {
				have.Scalar = want.Scalar
			}
		case have.Scalar == signature.UInt && want.Scalar == signature.ULong && slices.ContainsFunc(params, isPointer):
			have.Scalar = signature.ULong // a size_t of 32 bits
		}
		return same(have, want)
	}
	for _, matches := range [...]func(have, want signature.Type) bool{same, alike} {
		for _, sig := range overloads {
			if slices.EqualFunc(params, sig.Params, matches) {
				return sig, true
			}
		}
	}
	return signature.Signature{}, false
}

func isPointer(t signature.Type) bool { return t.Pointer }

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
