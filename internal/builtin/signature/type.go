// Package signature lists the builtin functions of OpenCL C with their types,
// and spells and reads their mangled names.
package signature

import (
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// A Scalar is a type that is neither a vector nor a pointer.
type Scalar uint8

// The scalars. Each unsigned integer follows its signed one; size_t is ULong.
const (
	Void Scalar = iota
	Bool
	Char
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	Half
	Float
	Double
	Event
	MemoryOrder // an enum, passed as an int
	MemoryScope // likewise
	Other       // a named type that no builtin here takes; only Demangle gives it
)

var scalars = [...]struct {
	name, mangled string
	bits          int
}{
	Void: {"void", "v", 0}, Bool: {"bool", "b", 1},
	Char: {"char", "c", 8}, UChar: {"uchar", "h", 8}, Short: {"short", "s", 16}, UShort: {"ushort", "t", 16},
	Int: {"int", "i", 32}, UInt: {"uint", "j", 32}, Long: {"long", "l", 64}, ULong: {"ulong", "m", 64},
	Half: {"half", "Dh", 16}, Float: {"float", "f", 32}, Double: {"double", "d", 64},
	Event:       {"event_t", "9ocl_event", 64},
	MemoryOrder: {"memory_order", "12memory_order", 32},
	MemoryScope: {"memory_scope", "12memory_scope", 32},
	Other:       {"other", "5other", 0},
}

func scalarNamed(name string) (Scalar, bool) {
	for s := range Other {
		if scalars[s].name == name {
			return s, true
		}
	}
	return Void, false
}

// String returns the name of s in OpenCL C.
func (s Scalar) String() string { return scalars[s].name }

// Mangled returns the code for s in a mangled name.
func (s Scalar) Mangled() string { return scalars[s].mangled }

// Bits returns the width of s.
func (s Scalar) Bits() int { return scalars[s].bits }

// IsInt reports whether s is one of the eight integer types.
func (s Scalar) IsInt() bool { return s >= Char && s <= ULong }

// IsFloat reports whether s is half, float or double.
func (s Scalar) IsFloat() bool { return s >= Half && s <= Double }

// IsSigned reports whether s is a signed integer.
func (s Scalar) IsSigned() bool { return s.IsInt() && (s-Char)%2 == 0 }

// Signed returns the signed integer as wide as the number s.
func (s Scalar) Signed() Scalar {
	if s.IsFloat() {
		return Short + 2*(s-Half)
	}
	return s - (s-Char)%2
}

// Unsigned returns the unsigned integer as wide as the number s.
func (s Scalar) Unsigned() Scalar { return s.Signed() + 1 }

// BFloat is the Name of the type that clang calls __bf16.
const BFloat = "__bf16"

// A Type is a scalar, a vector, or a pointer to either.
type Type struct {
	Scalar Scalar
	Lanes  uint8  // 1 for a scalar
	Name   string // of an Other, as it is mangled: "ocl_image2d_ro", or BFloat

	Pointer                 bool
	Space                   ir.Space
	Const, Volatile, Atomic bool // of the pointee
}

// String spells t in OpenCL C.
func (t Type) String() string {
	s := t.Scalar.String()
	if t.Lanes > 1 {
		s += strconv.Itoa(int(t.Lanes))
	}
	if !t.Pointer {
		return s
	}
	if t.Atomic {
		s = "atomic_" + s
	}
	if t.Volatile {
		s = "volatile " + s
	}
	if t.Const {
		s = "const " + s
	}
	if int(t.Space) < len(spaceNames) {
		s = spaceNames[t.Space] + " " + s
	}
	return s + "*"
}

var spaceNames = [...]string{
	ir.Private: "private", ir.Global: "global", ir.Constant: "constant", ir.Local: "local", ir.Generic: "generic",
}

// A Signature is the type of one overload.
type Signature struct {
	Result Type
	Params []Type
}
