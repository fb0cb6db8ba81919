package builtin_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

var roundings = map[string]big.RoundingMode{
	"_rte": big.ToNearestEven, "_rtz": big.ToZero, "_rtp": big.ToPositiveInf, "_rtn": big.ToNegativeInf,
}

// conversionInputs returns values of type s at and beside the powers of two where some type ends, and ties.
func conversionInputs(s signature.Scalar) (values []uint64) {
	for _, e := range []int{-150, -149, -25, -24, -14, -1, 0, 1, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64, 127, 128} {
		for _, m := range []float64{1, -1, 1.25, -1.5, 1 + 0x1p-11, -1 - 0x3p-11, 1 - 0x1p-12, 1 + 0x1p-24} {
			bits := uint64(0)
			if x := math.Ldexp(m, e); s.IsFloat() {
				bits = formatOf(s).encode(x)
			} else {
				n, _ := big.NewFloat(x).Int(nil)
				bits = intTypeOf(s).wrap(n)
			}
			values = append(values, ir.Truncate(bits-1, s.Bits()), bits, ir.Truncate(bits+1, s.Bits()))
		}
	}
	if s.IsFloat() {
		values = append(values, formatOf(s).specials()...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// roundToInt rounds by adding a number that leaves no room for a fraction.
func roundToInt(x *big.Float, mode big.RoundingMode) *big.Int {
	const room = 1100
	shift := new(big.Float).SetMantExp(big.NewFloat(float64(x.Sign())), room)
	n, _ := new(big.Float).SetPrec(room+1).SetMode(mode).Add(x, shift).Int(nil)
	return sub(n, shl(big.NewInt(int64(x.Sign())), room))
}

func (f format) round(x *big.Float, mode big.RoundingMode) uint64 {
	place := max(x.MantExp(nil), 3-f.maxExponent) - f.precision
	steps, _ := roundToInt(new(big.Float).SetMantExp(x, -place), mode).Float64()
	bits := f.encode(math.Copysign(math.Ldexp(steps, place), float64(x.Sign())))
	inward := mode == big.ToZero || mode == big.ToPositiveInf && x.Sign() < 0 || mode == big.ToNegativeInf && x.Sign() > 0
	if inward && math.IsInf(f.decode(bits), 0) {
		bits--
	}
	return bits
}

// converted returns what a conversion gives, unless that is up to the device.
func converted(bits uint64, from, to signature.Scalar, saturate bool, mode big.RoundingMode) (want uint64, defined bool) {
	x := new(big.Float)
	if from.IsInt() {
		x.SetInt(intTypeOf(from).decode(bits))
	} else if v := formatOf(from).decode(bits); math.IsNaN(v) {
		return 0, saturate
	} else if to.IsFloat() && !isOrdinary(v) {
		return formatOf(to).encode(v), true
	} else {
		x.SetFloat64(max(min(v, math.MaxFloat64), -math.MaxFloat64))
	}
	if to.IsFloat() {
		return formatOf(to).round(x, mode), true
	}
	kind, n := intTypeOf(to), roundToInt(x, mode)
	if saturate {
		n = kind.saturate(n)
	}
	return kind.wrap(n), from.IsInt() || kind.saturate(n).Cmp(n) == 0
}

// A conversion is one spelling, and what it should give for each input.
type conversion struct {
	term
	want    []uint64
	defined []bool
}

func conversionsFrom(from signature.Scalar, inputs []uint64) (all []conversion) {
	add := func(to signature.Scalar, text string, saturate bool, mode big.RoundingMode) {
		c := conversion{term{to, text}, make([]uint64, len(inputs)), make([]bool, len(inputs))}
		for i, x := range inputs {
			c.want[i], c.defined[i] = converted(x, from, to, saturate, mode)
		}
		all = append(all, c)
	}
	for suffix, mode := range roundings {
		for _, to := range floats {
			add(to, fmt.Sprintf("convert_%v%s(a)", to, suffix), false, mode)
			if mode == big.ToNearestEven {
				add(to, "a", false, mode) // a cast
			}
		}
		for _, to := range integers {
			if from.IsFloat() || mode == big.ToZero {
				add(to, fmt.Sprintf("convert_%v%s(a)", to, suffix), false, mode)
				add(to, fmt.Sprintf("convert_%v_sat%s(a)", to, suffix), true, mode)
			}
		}
	}
	return all
}

func TestConversions(t *testing.T) {
	for _, from := range slices.Concat(integers, floats) {
		inputs := conversionInputs(from)
		conversions := conversionsFrom(from, inputs)
		var terms []term
		for _, c := range conversions {
			terms = append(terms, c.term)
		}
		onDevices(t, func(t *testing.T, d device.Device) {
			for k, row := range newFormula(t, d, []signature.Scalar{from}, terms...)(inputs) {
				for i, got := range row {
					if c := conversions[k]; c.defined[i] && got != c.want[i] {
						t.Errorf("(%v)%s of the %v %#x is %#x, want %#x", c.kind, c.text, from, inputs[i], got, c.want[i])
						break
					}
				}
			}
		})
	}
}
