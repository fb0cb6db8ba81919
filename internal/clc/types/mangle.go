package types

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
)

// Mangle returns the symbol that clang gives an overloadable function for spir64,
// by the Itanium C++ ABI. Its parameters may have any type, as a builtin's may not.
func Mangle(name string, fn Type, static bool) string {
	m := mangler{out: append(make([]byte, 0, 64), "_Z"...)}
	if static {
		m.out = append(m.out, 'L')
	}
	m.name(name)
	for _, p := range fn.Params {
		m.unqualified(p.Plain())
	}
	if fn.Variadic {
		m.out = append(m.out, 'z')
	} else if len(fn.Params) == 0 {
		m.out = append(m.out, 'v')
	}
	return string(m.out)
}

type mangler struct {
	out  []byte
	seen []Type // what later parts may refer back to
}

func (m *mangler) name(s string) {
	m.out = append(strconv.AppendInt(m.out, int64(len(s)), 10), s...)
}

// substitute writes a reference to t, if t has been written before.
func (m *mangler) substitute(t Type) bool {
	i := slices.IndexFunc(m.seen, func(s Type) bool {
		return s.Qual == t.Qual && s.Space == t.Space && s.IsEnum() == t.IsEnum() && Compatible(s, t)
	})
	if i < 0 {
		return false
	}
	m.out = append(m.out, 'S')
	if i > 0 {
		m.out = append(m.out, strings.ToUpper(strconv.FormatInt(int64(i-1), 36))...)
	}
	m.out = append(m.out, '_')
	return true
}

// pointee writes a type with its qualifiers. The private space is not spelled, yet counts as one.
func (m *mangler) pointee(t Type) {
	if t.Kind == Array {
		m.unqualified(t)
		return
	}
	if m.substitute(t) {
		return
	}
	if t.Space > Private {
		m.out = append(m.out, 'U', '3', 'A', 'S', '0'+byte(t.Space.IR()))
	}
	if t.Qual&Volatile != 0 {
		m.out = append(m.out, 'V')
	}
	if t.Qual&Const != 0 {
		m.out = append(m.out, 'K')
	}
	m.unqualified(t.Plain().Qualified(t.Qual&Atomic, NoSpace))
	m.seen = append(m.seen, t)
}

func (m *mangler) unqualified(t Type) {
	if t.Detail == nil && t.Lanes == 0 && t.Qual == 0 && t.Kind != Event {
		m.out = append(m.out, signature.Scalar(t.Kind).Mangled()...)
		return
	}
	if m.substitute(t) {
		return
	}
	switch {
	case t.Kind == Array:
		if m.out = append(m.out, 'A'); t.Len >= 0 {
			m.out = strconv.AppendInt(m.out, t.Len, 10)
		}
		m.out = append(m.out, '_')
		m.pointee(t.Elem)
	case t.Qual&Atomic != 0:
		m.out = append(m.out, "U7_Atomic"...)
		m.unqualified(t.Plain())
	case t.Kind == Pointer:
		m.out = append(m.out, 'P')
		m.pointee(t.Elem)
	case t.Detail != nil:
		m.name(cmp.Or(t.Tag.Name, t.Tag.Alias, "$_0"))
	case t.IsVector():
		m.out = append(strconv.AppendInt(append(m.out, "Dv"...), int64(t.Lanes), 10), '_')
		fallthrough
	default:
		m.out = append(m.out, signature.Scalar(t.Kind).Mangled()...)
	}
	m.seen = append(m.seen, t)
}
