package ir

import (
	"fmt"
	"math/bits"
)

// A Type is a value's type. Scalars and vectors describe themselves, so they
// mean the same in every module; other types index their module's [Types].
// Within a module, equal types are equal numbers.
//
// The low four bits are the kind. A scalar's other bits hold its width, its
// address space or its index; a vector keeps 12 bits for those and sets the
// top bit, with its length in between.
type Type uint32

// A Kind classifies a type, or the elements of a vector.
type Kind uint8

// The kinds. Those from KindArray on are described by [Types].
const (
	KindVoid Kind = iota
	KindInt
	KindFloat
	KindBFloat
	KindPtr
	KindLabel
	KindMetadata
	KindToken
	KindArray
	KindStruct
	KindFunc
	KindHandle // an image, event or the like: LLVM's target extension type
)

const (
	kindBits   = 4
	lanesShift = 16
	vectorBit  = 1 << 31

	// MaxLanes is the length of the longest vector.
	MaxLanes = 1<<15 - 1
	// MaxElem is the greatest width or address space of a vector's elements.
	MaxElem = 1<<(lanesShift-kindBits) - 1
)

// The common types.
const (
	Void     = Type(KindVoid)
	I1       = Type(KindInt) | 1<<kindBits
	I8       = Type(KindInt) | 8<<kindBits
	I16      = Type(KindInt) | 16<<kindBits
	I32      = Type(KindInt) | 32<<kindBits
	I64      = Type(KindInt) | 64<<kindBits
	F16      = Type(KindFloat) | 16<<kindBits
	F32      = Type(KindFloat) | 32<<kindBits
	F64      = Type(KindFloat) | 64<<kindBits
	BF16     = Type(KindBFloat) | 16<<kindBits
	Label    = Type(KindLabel)
	Metadata = Type(KindMetadata)
	Token    = Type(KindToken)
)

// A Space is an address space number.
type Space uint32

// The address spaces of a linked module, numbered as in SPIR.
const (
	Private Space = iota
	Global
	Constant
	Local
	Generic
)

// Int returns the integer type of the given width.
func Int(width int) Type { return Type(KindInt) | Type(width)<<kindBits }

// Float returns the IEEE floating-point type of the given width.
func Float(width int) Type { return Type(KindFloat) | Type(width)<<kindBits }

// Ptr returns the type of pointers into s.
func Ptr(s Space) Type { return Type(KindPtr) | Type(s)<<kindBits }

// Vector returns the type of n elements of the scalar type elem.
func Vector(elem Type, n int) Type { return vectorBit | Type(n)<<lanesShift | elem }

// Kind returns the kind of t, or of its elements if it is a vector.
func (t Type) Kind() Kind { return Kind(t & (1<<kindBits - 1)) }

// IsVector reports whether t is a vector.
func (t Type) IsVector() bool { return t&vectorBit != 0 }

// IsInt reports whether t is an integer or a vector of them.
func (t Type) IsInt() bool { return t.Kind() == KindInt }

// IsBool reports whether t is i1 or a vector of it.
func (t Type) IsBool() bool { return t.Elem() == I1 }

// IsFloat reports whether t is a floating-point type or a vector of one.
func (t Type) IsFloat() bool { return t.Kind() == KindFloat || t.Kind() == KindBFloat }

// IsPtr reports whether t is a pointer or a vector of them.
func (t Type) IsPtr() bool { return t.Kind() == KindPtr }

// IsAggregate reports whether t is an array or a struct.
func (t Type) IsAggregate() bool { return t.Kind() == KindArray || t.Kind() == KindStruct }

// Elem returns the element type of a vector, and any other type itself.
func (t Type) Elem() Type {
	if t.IsVector() {
		return t & (1<<lanesShift - 1)
	}
	return t
}

// Lanes returns the length of a vector, and 1 for any other type.
func (t Type) Lanes() int {
	if t.IsVector() {
		return int(t &^ vectorBit >> lanesShift)
	}
	return 1
}

// WithElem returns elem, or if t is a vector, one as long of elem.
func (t Type) WithElem(elem Type) Type {
	if t.IsVector() {
		return Vector(elem, t.Lanes())
	}
	return elem
}

// Bits returns the width of a scalar, or of a vector's elements.
// Pointers and handles have 64 bits.
func (t Type) Bits() int {
	if t.IsPtr() || t.Kind() == KindHandle {
		return 64
	}
	return t.payload()
}

// Bytes returns how many bytes a load or store of a scalar or vector touches.
func (t Type) Bytes() int { return (t.Bits()*t.Lanes() + 7) / 8 }

// Space returns the address space of a pointer or a vector of them.
func (t Type) Space() Space { return Space(t.payload()) }

func (t Type) payload() int { return int(t.Elem() >> kindBits) }

// String spells a scalar or vector as LLVM does. [Types.String] spells any type.
func (t Type) String() string {
	switch {
	case t.IsVector():
		return fmt.Sprintf("<%d x %v>", t.Lanes(), t.Elem())
	case t.IsInt():
		return fmt.Sprint("i", t.Bits())
	case t == Ptr(0):
		return "ptr"
	case t.IsPtr():
		return fmt.Sprintf("ptr addrspace(%d)", t.Space())
	}
	if name, ok := typeNames[t]; ok {
		return name
	}
	return fmt.Sprint("type", t.payload())
}

var typeNames = map[Type]string{
	Void: "void", F16: "half", BF16: "bfloat", F32: "float", F64: "double",
	Float(80): "x86_fp80", Float(128): "fp128", Label: "label", Metadata: "metadata", Token: "token",
}

// AlignUp rounds n up to a multiple of align, a power of two.
func AlignUp[T ~int | ~int64](n, align T) T { return (n + align - 1) &^ (align - 1) }

func ceilPow2(n int) int64 { return 1 << bits.Len(uint(max(n, 1)-1)) }
