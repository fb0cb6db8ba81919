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

const gridSize = 256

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

// fit returns the coefficients of a polynomial, lowest first and rounded to so many
// bits, and its greatest weighted error.
//
// Lawson's algorithm stresses each sample by how far least squares misses it, which
// leads to the least greatest error. Then each coefficient is rounded in turn,
// and those after it are fitted again to make up for that.
func fit(samples []sample, degree int, bits uint) (coefficients []exact.Real, worst float64) {
	stressed := slices.Clone(samples)
	for range 30 {
		coefficients = leastSquares(stressed, nil, degree)
		worst = greatestMiss(samples, coefficients)
		for i, s := range samples {
			stressed[i].weight *= math.Sqrt(s.miss(coefficients) / worst)
		}
	}
	for i := range coefficients {
		coefficients[i] = coefficients[i].Round(bits, big.ToNearestEven)
		coefficients = leastSquares(stressed, coefficients[:i+1], degree)
	}
	return coefficients, greatestMiss(samples, coefficients)
}

func (s sample) miss(coefficients []exact.Real) float64 {
	p := exact.N(0)
	for _, c := range slices.Backward(coefficients) {
		p = p.Mul(s.x).Add(c)
	}
	return math.Abs(p.Sub(s.y).Float()) * s.weight
}

func greatestMiss(samples []sample, coefficients []exact.Real) (worst float64) {
	for _, s := range samples {
		worst = max(worst, s.miss(coefficients))
	}
	return worst
}

// leastSquares returns the polynomial that starts with the given coefficients and has the least sum of squared misses.
func leastSquares(samples []sample, given []exact.Real, degree int) []exact.Real {
	n, zero := degree+1, exact.N(0)
	moments, targets := slices.Repeat([]exact.Real{zero}, 2*n), slices.Repeat([]exact.Real{zero}, n)
	for _, s := range samples {
		power := exact.N(s.weight).Mul(exact.N(s.weight))
		for k := range moments {
			if moments[k] = moments[k].Add(power); k < n {
				targets[k] = targets[k].Add(power.Mul(s.y))
			}
			power = power.Mul(s.x)
		}
	}
	rows := make([][]exact.Real, n)
	for i := range rows {
		if i < len(given) {
			rows[i] = append(slices.Repeat([]exact.Real{zero}, n), given[i])
			rows[i][i] = exact.N(1)
		} else {
			rows[i] = append(slices.Clone(moments[i:i+n]), targets[i])
		}
	}
	return solve(rows)
}

// solve is Gauss-Jordan elimination. Normal equations need no pivoting.
func solve(rows [][]exact.Real) []exact.Real {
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
	solution := make([]exact.Real, len(rows))
	for i, row := range rows {
		solution[i] = row[len(rows)].Div(row[i])
	}
	return solution
}
