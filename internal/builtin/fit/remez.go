package main

import (
	"math"
	"math/big"
	"slices"

	"github.com/weftcompute/weft/internal/builtin/exact"
)

// A sample is a point that a polynomial should pass, and how much missing it matters.
type sample struct {
	x, y   exact.Real
	weight float64
}

const gridSize = 1000

// grid samples a function at Chebyshev points.
func grid(from, to float64, f func(x exact.Real) (y, weight exact.Real)) []sample {
	samples := make([]sample, gridSize)
	for i := range samples {
		// Rounded to float, so that the last bit of math.Cos does not reach the output.
		t := float64(float32(math.Cos(math.Pi * (float64(i) + 0.5) / gridSize)))
		x := exact.N(from).Mul(exact.N(1 + t)).Add(exact.N(to).Mul(exact.N(1 - t))).Scale(-1)
		y, weight := f(x)
		samples[i] = sample{x, y, math.Abs(weight.Float())}
	}
	return samples
}

// roundedFit returns the coefficients of a polynomial, lowest first, and its greatest
// weighted error. Each is rounded in turn, and those after it are fitted again to make up for that.
func roundedFit(samples []sample, degree int, bits uint) (coefficients []exact.Real, worst float64) {
	rest := slices.Clone(samples)
	for n := degree; n >= 0; n-- {
		c := minimax(rest, n)[0].Round(bits, big.ToNearestEven)
		coefficients = append(coefficients, c)
		for i, s := range rest {
			rest[i] = sample{s.x, s.y.Sub(c).Div(s.x), s.weight * math.Abs(s.x.Float())}
		}
	}
	for _, s := range samples {
		worst = max(worst, math.Abs(s.miss(coefficients)))
	}
	return coefficients, worst
}

func (s sample) miss(coefficients []exact.Real) float64 {
	p := exact.N(0)
	for _, c := range slices.Backward(coefficients) {
		p = p.Mul(s.x).Add(c)
	}
	return p.Sub(s.y).Float() * s.weight
}

// minimax is Remez's exchange algorithm, over the samples.
func minimax(samples []sample, degree int) (coefficients []exact.Real) {
	reference := make([]int, degree+2)
	for i := range reference {
		reference[i] = (2*i + 1) * len(samples) / (2 * len(reference))
	}
	for range 50 {
		coefficients = level(samples, reference)
		next := extremes(samples, coefficients, len(reference))
		if len(next) < len(reference) || slices.Equal(next, reference) {
			break
		}
		reference = next
	}
	return coefficients
}

// level returns the polynomial whose errors at the reference points are equal and alternate.
func level(samples []sample, reference []int) []exact.Real {
	n := len(reference)
	rows := make([][]exact.Real, n)
	for i, at := range reference {
		s, power := samples[at], exact.N(1)
		for range n - 1 {
			rows[i], power = append(rows[i], power), power.Mul(s.x)
		}
		rows[i] = append(rows[i], exact.N(float64(1-i%2*2)/s.weight), s.y)
	}
	// Gauss-Jordan elimination. The leading minors are Vandermonde's, so no pivot is zero.
	for i, pivot := range rows {
		for j, row := range rows {
			if j == i {
				continue
			}
			factor := row[i].Div(pivot[i])
			for k := range row {
				row[k] = row[k].Sub(factor.Mul(pivot[k]))
			}
		}
	}
	coefficients := make([]exact.Real, n-1)
	for i := range coefficients {
		coefficients[i] = rows[i][n].Div(rows[i][i])
	}
	return coefficients
}

// extremes returns at most n samples where the error peaks with alternating signs, the greatest among them.
func extremes(samples []sample, coefficients []exact.Real, n int) []int {
	var peaks []int
	misses := make([]float64, len(samples))
	for i, s := range samples {
		misses[i] = s.miss(coefficients)
		switch last := len(peaks) - 1; {
		case last < 0 || (misses[i] < 0) != (misses[peaks[last]] < 0):
			peaks = append(peaks, i)
		case math.Abs(misses[i]) > math.Abs(misses[peaks[last]]):
			peaks[last] = i
		}
	}
	for len(peaks) > n {
		if last := len(peaks) - 1; math.Abs(misses[peaks[0]]) < math.Abs(misses[peaks[last]]) {
			peaks = peaks[1:]
		} else {
			peaks = peaks[:last]
		}
	}
	return peaks
}
