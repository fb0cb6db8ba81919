// Package types describes the types of OpenCL C: their layout, their spelling and their mangling.
package types

import (
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// A Kind classifies a type, or the elements of a vector.
type Kind uint8

// The kinds that builtins take too, so that a [signature.Scalar] converts to its Kind.
// Those of numbers are in order of conversion rank. An enum has the kind of its integer.
const (
	Void   = Kind(signature.Void)
	Bool   = Kind(signature.Bool)
	Char   = Kind(signature.Char)
	UChar  = Kind(signature.UChar)
	Short  = Kind(signature.Short)
	UShort = Kind(signature.UShort)
	Int    = Kind(signature.Int)
	UInt   = Kind(signature.UInt)
	Long   = Kind(signature.Long)
	ULong  = Kind(signature.ULong)
	Half   = Kind(signature.Half)
	Float  = Kind(signature.Float)
	Double = Kind(signature.Double)
	Event  = Kind(signature.Event)
)

// The kinds of derived types.
const (
	Pointer = Event + 1 + iota
	Array
	Struct // or union
	Func
)

// Qual is a set of qualifiers.
type Qual uint8

// The qualifiers. Atomic is part of a type's identity, as the others are not.
const (
	Const Qual = 1 << iota
	Volatile
	Atomic
)

// A Space is an address space, or none.
type Space uint8

// The address spaces.
const (
	NoSpace Space = iota
	Private
	Global
	Constant
	Local
	Generic
)

// IR returns the number of s.
func (s Space) IR() ir.Space { return ir.Space(max(s, Private) - Private) }

// Contains reports whether a pointer into inner converts to one into s.
func (s Space) Contains(inner Space) bool { return s == inner || s == Generic && inner != Constant }

// A Type is small enough to copy, so numbers and vectors need no memory and no table.
type Type struct {
	Kind  Kind
	Lanes uint8 // 0 unless it is a vector
	Qual  Qual  // an array has the qualifiers and the space of its elements
	Space Space
	GNU   bool   // a vector made by vector_size, which a cast reinterprets
	align uint16 // that a typedef asked for, or 0
	*Detail
}

// A Detail is the rest of a pointer, array, function, struct, union or enum type.
type Detail struct {
	Elem     Type  // a pointee, an element or a result
	Len      int64 // of an array; negative if unknown
	Params   []Type
	Variadic bool
	Depth    int32 // of derivations
	Tag      *Tag
}

// The limits on types.
const (
	MaxLanes = 16
	MaxAlign = 1 << 15
	MaxSize  = 1 << 40
)

// Of returns the scalar of kind k.
func Of(k Kind) Type { return Type{Kind: k} }

// PointerTo returns the type of pointers to elem, which has an address space.
func PointerTo(elem Type) Type {
	return Type{Kind: Pointer, Detail: &Detail{Elem: elem, Depth: elem.Nesting() + 1}}
}

// ArrayOf returns the type of n elements, or of an unknown number if n is negative.
func ArrayOf(elem Type, n int64) Type {
	return Type{Kind: Array, Qual: elem.Qual, Space: elem.Space, Detail: &Detail{Elem: elem, Len: n, Depth: elem.Nesting() + 1}}
}

// Decayed returns the type of a pointer to the first element of an array.
func (t Type) Decayed() Type { return Type{Kind: Pointer, Detail: t.Detail} }

// Nesting returns how many types deep t is.
func (t Type) Nesting() int32 {
	if t.Detail == nil {
		return 0
	}
	return t.Depth
}

// Qualified returns t with more qualifiers, and in space if that is one.
func (t Type) Qualified(q Qual, space Space) Type {
	if space == NoSpace {
		space = t.Space
	}
	if q |= t.Qual; t.Kind == Array && (q != t.Qual || space != t.Space) {
		t.Detail = ArrayOf(t.Elem.Qualified(q, space), t.Len).Detail
	}
	t.Qual, t.Space = q, space
	return t
}

// Plain returns the type of a value that is read from an object of type t.
func (t Type) Plain() Type {
	return Type{Kind: t.Kind, Lanes: t.Lanes, GNU: t.GNU, Detail: t.Detail}
}

// Aligned returns t with another alignment, a power of two up to MaxAlign.
func (t Type) Aligned(align int64) Type {
	t.align = uint16(align)
	return t
}

// Lane returns the element type of a vector, or a plain scalar.
func (t Type) Lane() Type { return Type{Kind: t.Kind} }

// WithKind returns the scalar of kind k, or a vector of it as long as t.
func (t Type) WithKind(k Kind) Type { return Type{Kind: k, Lanes: t.Lanes} }

// Mask returns the type that comparing two vectors of type t gives.
func (t Type) Mask() Type {
	return t.WithKind([...]Kind{1: Char, 2: Short, 4: Int, 8: Long}[t.Lane().Size()])
}

// Count returns the number of a vector's elements, and 1 for a scalar.
func (t Type) Count() int { return max(int(t.Lanes), 1) }

// IsVector reports whether t is a vector.
func (t Type) IsVector() bool { return t.Lanes != 0 }

// IsInt reports whether t is bool, an integer, an enum or a vector of integers.
func (t Type) IsInt() bool { return t.Kind >= Bool && t.Kind <= ULong }

// IsFloat reports whether t is a floating type or a vector of one.
func (t Type) IsFloat() bool { return t.Kind >= Half && t.Kind <= Double }

// IsNumeric reports whether t is a number or a vector.
func (t Type) IsNumeric() bool { return t.Kind >= Bool && t.Kind <= Double }

// IsNumber reports whether t is numeric and no vector.
func (t Type) IsNumber() bool { return t.IsNumeric() && t.Lanes == 0 }

// IsInteger reports whether t is an integer and no vector.
func (t Type) IsInteger() bool { return t.IsInt() && t.Lanes == 0 }

// IsScalar reports whether t is a number or a pointer.
func (t Type) IsScalar() bool { return t.IsNumber() || t.Kind == Pointer }

// IsSigned reports whether t is a signed integer or a vector of them.
func (t Type) IsSigned() bool { return t.Kind >= Char && t.Kind <= Long && t.Kind&1 == 0 }

// IsAggregate reports whether t is an array, a struct or a union.
func (t Type) IsAggregate() bool { return t.Kind == Array || t.Kind == Struct }

// IsEnum reports whether t is an enum.
func (t Type) IsEnum() bool { return t.IsInt() && t.Detail != nil }

// IsComplete reports whether t has a size.
func (t Type) IsComplete() bool {
	switch t.Kind {
	case Void, Func:
		return false
	case Array:
		return t.Len >= 0
	case Struct:
		return t.Tag.Complete
	}
	return true
}

var leaves = [...]struct {
	size int64
	ir   ir.Type
}{
	Void: {1, ir.Void}, Bool: {1, ir.I1}, Char: {1, ir.I8}, UChar: {1, ir.I8}, Short: {2, ir.I16}, UShort: {2, ir.I16},
	Int: {4, ir.I32}, UInt: {4, ir.I32}, Long: {8, ir.I64}, ULong: {8, ir.I64},
	Half: {2, ir.F16}, Float: {4, ir.F32}, Double: {8, ir.F64}, Event: {size: 8}, Pointer: {size: 8}, Func: {size: 1},
}

// Size returns the size of t in bytes. As in GNU C, void has one.
func (t Type) Size() int64 {
	switch t.Kind {
	case Array:
		return max(t.Len, 0) * t.Elem.Size()
	case Struct:
		return t.Tag.Size
	}
	size := leaves[t.Kind].size
	for n := uint8(1); n < t.Lanes; n *= 2 {
		size *= 2
	}
	return size
}

// Align returns the alignment of t.
func (t Type) Align() int64 {
	switch {
	case t.align != 0:
		return int64(t.align)
	case t.Kind == Array:
		return t.Elem.Align()
	case t.Kind == Struct:
		return max(t.Tag.Align, 1)
	}
	return t.Size()
}

// IR returns the type of a value of t, which is void, numeric or a pointer.
func (t Type) IR() ir.Type {
	switch {
	case t.Kind == Pointer:
		return ir.Ptr(t.Elem.Space.IR())
	case t.Lanes != 0:
		return ir.Vector(leaves[t.Kind].ir, int(t.Lanes))
	}
	return leaves[t.Kind].ir
}

// Compatible reports whether a and b are the same type, as C has it, but for their own qualifiers.
func Compatible(a, b Type) bool {
	if a.Kind != b.Kind || a.Lanes != b.Lanes || (a.Qual^b.Qual)&Atomic != 0 {
		return false
	}
	if a.Detail == b.Detail || a.Detail == nil || b.Detail == nil {
		return true // an enum is compatible with its integer
	}
	switch a.Kind {
	case Pointer:
		return a.Elem.Qual == b.Elem.Qual && a.Elem.Space == b.Elem.Space && Compatible(a.Elem, b.Elem)
	case Array:
		return (a.Len == b.Len || a.Len < 0 || b.Len < 0) && Compatible(a.Elem, b.Elem)
	case Func:
		return Compatible(a.Elem, b.Elem) && SameParams(a, b)
	}
	return false
}

// SameParams reports whether two function types have compatible parameters.
func SameParams(a, b Type) bool {
	if len(a.Params) != len(b.Params) || a.Variadic != b.Variadic {
		return false
	}
	for i, p := range a.Params {
		if !Compatible(p, b.Params[i]) {
			return false
		}
	}
	return true
}
