package param

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestParse(t *testing.T) {
	i8, u8, either := Number{Signed, 8}, Number{Unsigned, 8}, Number{Integer, 8}
	i64, u64 := Number{Signed, 64}, Number{Unsigned, 64}
	f16, f32 := Number{Float, 16}, Number{Float, 32}
	for n, cases := range map[Number]map[string]uint64{
		i8:     {"127": 127, "-128": 0x80, "+5": 5, "010": 10, "-0": 0},
		u8:     {"255": 255, "0xFf": 255},
		either: {"255": 255, "-1": 255},
		i64:    {"-9223372036854775808": 1 << 63},
		u64:    {"18446744073709551615": math.MaxUint64},
		f16:    {"1": 0x3c00, "65504": 0x7bff, "-inf": 0xfc00},
		f32:    {"2.5f": 0x40200000, "-0": 1 << 31, "1.00000005960464477539062501": 0x3f800001},
	} {
		for text, want := range cases {
			if got, err := n.Parse(text); got != want || err != nil {
				t.Errorf("%s as %v: got %#x, %v; want %#x", text, n, got, err, want)
			}
		}
	}
	for n, cases := range map[Number][]string{
		i8:     {"128", "-129", "1.5", "", "--1", "-+1", "1e2"},
		u8:     {"256", "-1"},
		either: {"256", "-129"},
		i64:    {"9223372036854775808", "-9223372036854775809"},
		u64:    {"18446744073709551616", "-18446744073709551615"},
		f16:    {"65520"},
		f32:    {"1e39", "1,5", "x"},
	} {
		for _, text := range cases {
			if got, err := n.Parse(text); err == nil {
				t.Errorf("%q was taken as the %v %#x", text, n, got)
			}
		}
	}
}

func TestFormatReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []Number{{Signed, 16}, {Unsigned, 64}, {Float, 16}, {Float, 32}, {Float, 64}} {
		for range 20_000 {
			bits := random.Uint64() >> (64 - n.Bits)
			text := n.Format(bits)
			if got, err := n.Parse(text); err != nil || got != bits && text != "nan" {
				t.Fatalf("%v %#x is spelled %s, which reads as %#x, %v", n, bits, text, got, err)
			}
		}
	}
}

func TestIntegerToFloat(t *testing.T) {
	f32 := Number{Float, 32}
	for x, want := range map[int64]bool{-3: true, 1 << 24: true, 1<<24 + 1: false, math.MinInt64: true, math.MaxInt64: false} {
		if bits, ok := f32.FromInt(x); ok != want || ok && f32.Float(bits) != float64(x) {
			t.Errorf("%d: got %v, %v", x, f32.Float(bits), ok)
		}
	}
}
