package param

import (
	"fmt"
	"math"

	"github.com/weftcompute/weft/internal/ir"
)

// A Class is a sort of number.
type Class uint8

// The classes.
const (
	NotNumber Class = iota
	Signed
	Unsigned
	Integer // of either sign, as all are in LLVM IR
	Float
)

// A Number is a scalar type.
type Number struct {
	Class Class
	Bits  int
}

// Size returns the number of bytes that n takes in memory.
func (n Number) Size() int { return int(new(ir.Types).Size(ir.Int(n.Bits))) }

// Holds reports whether an array of m may be passed for one of n. As in C, their
// signs may differ; and halves may come as their bits, since Go has no such type.
func (n Number) Holds(m Number) bool {
	if n == (Number{Float, 16}) && m == (Number{Unsigned, 16}) {
		return true
	}
	return m.Class != NotNumber && n.Size() == m.Size() && (n.Class == Float) == (m.Class == Float)
}

// String spells n as i32, u8 or f64.
func (n Number) String() string {
	return fmt.Sprint([...]string{Signed: "i", Unsigned: "u", Integer: "i", Float: "f"}[n.Class], n.Bits)
}

// FromInt returns the bits of x as an n, and whether n holds it exactly.
func (n Number) FromInt(x int64) (bits uint64, ok bool) {
	switch {
	case x >= 0:
		return n.FromUint(uint64(x))
	case n.Class == Float:
		bits, ok = n.FromUint(-uint64(x))
		return bits | 1<<(n.Bits-1), ok
	}
	return ir.Truncate(uint64(x), n.Bits), n.Class != Unsigned && ir.SignExtend(uint64(x), n.Bits) == x
}

// FromUint is FromInt for an unsigned x.
func (n Number) FromUint(x uint64) (bits uint64, ok bool) {
	switch n.Class {
	case Float:
		bits, _ = n.FromFloat(float64(x))
		back := n.Float(bits)
		return bits, back < 1<<64 && uint64(back) == x
	case Signed:
		return x, x>>(n.Bits-1) == 0
	}
	return x, ir.Truncate(x, n.Bits) == x
}

// FromFloat returns the bits of x rounded to n, a Float, and whether it is within n's range.
func (n Number) FromFloat(x float64) (bits uint64, ok bool) {
	bits = ir.FloatBits(ir.Float(n.Bits), x)
	return bits, math.IsInf(x, 0) || !math.IsInf(n.Float(bits), 0)
}

// Float returns the value of the given bits of n, a Float.
func (n Number) Float(bits uint64) float64 { return ir.FloatValue(ir.Float(n.Bits), bits) }

// Put stores bits at the start of data.
func (n Number) Put(data []byte, bits uint64) {
	for i := range (n.Bits + 7) / 8 {
		data[i] = byte(bits >> (8 * i))
	}
}

// Get returns the bits at the start of data.
func (n Number) Get(data []byte) (bits uint64) {
	for i := range (n.Bits + 7) / 8 {
		bits |= uint64(data[i]) << (8 * i)
	}
	return bits
}
