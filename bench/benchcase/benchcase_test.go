package benchcase

import (
	"math"
	"testing"
)

func TestCasesLoad(t *testing.T) {
	for _, size := range []string{"cpu", "gpu"} {
		for _, dir := range []string{"../cases", "../more", "../unseen"} {
			if _, err := LoadAll(dir, nil, size); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestRandomIsSplitmix64(t *testing.T) {
	for i, want := range []uint64{0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4} {
		if got := random(0, i); got != want {
			t.Errorf("random(0, %d) = %#x, want %#x", i, got, want)
		}
	}
}

func TestCompare(t *testing.T) {
	floats := func(values []float64) []byte {
		data := make([]byte, 4*len(values))
		for i, v := range values {
			store(data, 4, i, floatBits(v, 4))
		}
		return data
	}
	for _, tc := range []struct {
		name      string
		check     Check
		got, want []float64
		match     bool
	}{
		{"exact", Check{}, []float64{1.001}, []float64{1}, false},
		{"relative", Check{Rel: 0.01}, []float64{100.5}, []float64{100}, true},
		{"absolute", Check{Abs: 0.01}, []float64{100.5}, []float64{100}, false},
		{"poison", Check{Abs: 1}, []float64{math.NaN()}, []float64{0}, false},
		{"infinity", Check{Rel: 1}, []float64{1}, []float64{math.Inf(1)}, false},
		{"reordered", Check{Unordered: true}, []float64{2, 1}, []float64{1, 2}, true},
		{"duplicated", Check{Unordered: true}, []float64{2, 2}, []float64{1, 2}, false},
		{"few differ", Check{Mismatch: 0.5}, []float64{1, 9}, []float64{1, 2}, true},
		{"many differ", Check{Mismatch: 0.4}, []float64{1, 9}, []float64{1, 2}, false},
	} {
		if err := tc.check.Compare("float", floats(tc.got), floats(tc.want)); (err == nil) != tc.match {
			t.Errorf("%s: got %v, want match = %v", tc.name, err, tc.match)
		}
	}
}
