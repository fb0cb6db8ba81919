package ir

import (
	"math"
	"math/bits"

	"github.com/x448/float16"
)

// FloatValue returns the number that x encodes in the scalar type t.
func FloatValue(t Type, x uint64) float64 {
	switch t {
	case F16:
		return float64(float16.Frombits(uint16(x)).Float32())
	case BF16:
		return float64(math.Float32frombits(uint32(x) << 16))
	case F32:
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// FloatBits rounds x once, to nearest even, and encodes it in the scalar type t.
func FloatBits(t Type, x float64) uint64 {
	switch t {
	case F16:
		return uint64(float16.Fromfloat32(narrowToOdd(x)).Bits())
	case BF16:
		b := math.Float32bits(narrowToOdd(x))
		if math.IsNaN(x) {
			return uint64(b>>16 | 0x40)
		}
		return uint64((b + 0x7fff + b>>16&1) >> 16)
	case F32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// The functions below round to odd: an inexact result gets its last bit set.
// Rounding that again, to at least two bits fewer, is the same as rounding once.

func narrowToOdd(x float64) float32 {
	r := float32(x)
	if float64(r) == x || math.IsNaN(x) {
		return r
	}
	b := math.Float32bits(r)
	if math.Abs(float64(r)) > math.Abs(x) {
		b--
	}
	return math.Float32frombits(b | 1)
}

func sumToOdd(x, y float64) float64 {
	sum := x + y
	part := sum - x
	lost := (x - (sum - part)) + (y - part)
	if lost == 0 || math.IsNaN(lost) {
		return sum
	}
	b := math.Float64bits(sum)
	if (lost < 0) != (sum < 0) {
		b--
	}
	return math.Float64frombits(b | 1)
}

func intToFloat(t Type, x uint64) uint64 {
	if extra := bits.Len64(x) - 53; extra > 0 && t != F64 {
		x = (x>>extra | bit(Truncate(x, extra) != 0)) << extra
	}
	return FloatBits(t, float64(x))
}
