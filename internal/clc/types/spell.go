package types

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var kindNames = [...]string{
	Void: "void", Bool: "bool", Char: "char", UChar: "uchar", Short: "short", UShort: "ushort", Int: "int", UInt: "uint",
	Long: "long", ULong: "ulong", Half: "half", Float: "float", Double: "double", Event: "event_t",
}

// Named returns the number or vector type that OpenCL calls name, such as uint or float4.
func Named(name string) (Type, bool) {
	stem := strings.TrimRight(name, "0123456789")
	kind := slices.Index(kindNames[Char:Double+1], stem)
	if kind < 0 {
		return Type{}, false
	}
	i := slices.Index([]string{"", "2", "3", "4", "8", "16"}, name[len(stem):])
	if i < 0 {
		return Type{}, false
	}
	return Type{Kind: Char + Kind(kind), Lanes: [...]uint8{0, 2, 3, 4, 8, 16}[i]}, true
}

func (s Space) String() string {
	return [...]string{"", "__private", "__global", "__constant", "__local", "__generic"}[s]
}

// Name spells t with no qualifiers, as a kernel's parameter is described: "uint", "float4*".
func (t Type) Name() string {
	switch {
	case t.Kind == Pointer:
		return t.Elem.Name() + "*"
	case t.Kind == Array:
		return fmt.Sprintf("%s[%d]", t.Elem.Name(), t.Len)
	case t.Detail != nil && t.Tag != nil:
		if t.Tag.Name != "" {
			return t.Tag.Keyword + " " + t.Tag.Name
		}
		return cmp.Or(t.Tag.Alias, t.Tag.Keyword+" (unnamed)")
	case t.Qual&Atomic != 0:
		return "atomic_" + kindNames[t.Kind]
	case t.IsVector():
		return kindNames[t.Kind] + strconv.Itoa(int(t.Lanes))
	}
	return kindNames[t.Kind]
}

// String spells t as C does, for a message.
func (t Type) String() string { return t.around("") }

// around spells a declaration of type t whose declarator so far is inner.
func (t Type) around(inner string) string {
	var words []string
	if t.Qual&Const != 0 {
		words = append(words, "const")
	}
	if t.Qual&Volatile != 0 {
		words = append(words, "volatile")
	}
	if t.Space > Private {
		words = append(words, t.Space.String())
	}
	switch t.Kind {
	case Pointer:
		inner = "*" + strings.TrimSpace(strings.Join(append(words, inner), " "))
		if t.Elem.Kind == Array || t.Elem.Kind == Func {
			inner = "(" + inner + ")"
		}
		return t.Elem.around(inner)
	case Array:
		if t.Len < 0 {
			return t.Elem.around(inner + "[]")
		}
		return t.Elem.around(fmt.Sprintf("%s[%d]", inner, t.Len))
	case Func:
		return t.Elem.around(inner + "(" + List(t.Params) + ")")
	}
	if inner != "" && inner[0] != '[' {
		inner = " " + inner
	}
	return strings.Join(append(words, t.Name()), " ") + inner
}

// List spells types with commas between.
func List(list []Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}
