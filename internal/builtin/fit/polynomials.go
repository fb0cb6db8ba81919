package main

import (
	"math"

	"github.com/weftcompute/weft/internal/builtin/exact"
)

// A polynomial is one to be fitted.
type polynomial struct {
	name, about string
	degree      int
	from, to    float64

	// at returns the ideal value at x, and the factor that turns an error in
	// it into a relative error of the function that the polynomial is a part of.
	at func(x exact.Real) (y, weight exact.Real)
}

// part is [polynomial.at] for whole = head + factor*P.
func part(whole, head, factor exact.Real) (y, weight exact.Real) {
	return whole.Sub(head).Div(factor), factor.Div(whole)
}

// odd is [polynomial.at] for f(r) = r + r^3 P(r^2).
func odd(f func(exact.Real) exact.Real) func(exact.Real) (y, weight exact.Real) {
	return func(x exact.Real) (y, weight exact.Real) {
		r := exact.Sqrt(x)
		return part(f(r), r, r.Mul(x))
	}
}

func pick[T any](f format, float, double T) T {
	if f.name == "float" {
		return float
	}
	return double
}

func polynomials(f format) []polynomial {
	one, three := exact.N(1), exact.N(3)
	atanh := func(s exact.Real) exact.Real { return exact.Log(one.Add(s).Div(one.Sub(s))).Scale(-1) }
	exp2 := func(x exact.Real) (y, weight exact.Real) { return part(exact.Pow(exact.N(2), x), one, x) }
	const atanhEnd = 0.02944 // the square of (sqrt 2 - 1)/(sqrt 2 + 1)
	// How far past its ideal range an angle may be left, since 1/pi is rounded.
	slack := pick(f, 0.006, 0.0001)
	square := func(x float64) float64 { return x * x }

	return append([]polynomial{
		{"exp_poly", "exp(x) = 1 + x + x^2 P(x)", pick(f, 4, 9), -0.3467, 0.3467,
			func(x exact.Real) (y, weight exact.Real) { return part(exact.Expm1(x), x, x.Mul(x)) }},
		{"exp2_poly", "exp2(x) = 1 + x P(x)", pick(f, 5, 10), -0.5001, 0.5001, exp2},
		{"pow_poly", "3 atanh(s) = 3s + s^3 + s^5 P(x), with x = s^2", pick(f, 2, 6), 0, atanhEnd,
			func(x exact.Real) (y, weight exact.Real) {
				s := exact.Sqrt(x)
				return part(atanh(s).Mul(three), s.Mul(three.Add(x)), s.Mul(x).Mul(x))
			}},
		{"sin_poly", "sin(r) = r + r^3 P(x), with x = r^2", pick(f, 3, 7), 0, square(math.Pi/2 + slack), odd(exact.Sin)},
		{"tan_poly", "tan(r) = r + r^3 P(x), with x = r^2", pick(f, 5, 13), 0, square(math.Pi/4 + slack),
			odd(func(r exact.Real) exact.Real { return exact.Sin(r).Div(exact.Cos(r)) })},
		{"asin_poly", "asin(r) = r + r^3 P(x), with x = r^2", pick(f, 4, 11), 0, 0.25, odd(exact.Asin)},
		{"atan_poly", "atan(r) = r + r^3 P(x), with x = r^2", pick(f, 7, 18), 0, 1,
			odd(func(r exact.Real) exact.Real { return exact.Atan2(r, one) })},
		{"erf_poly", "erf(x) = -expm1(x P(x))", pick(f, 7, 20), 0, pick(f, 4.0, 6.0),
			func(x exact.Real) (y, weight exact.Real) {
				// The weight has a floor, so that erf does reach 1.
				rest := exact.Erfc(x)
				return exact.Log(rest).Div(x), x.Mul(rest.Add(one.Scale(-int(f.bits)))).Div(one.Sub(rest))
			}},
		{"erfc_poly", "erfc(a) = exp(-a^2) P(x) / (a + 3), with x = (a - 3)/(a + 3)", pick(f, 9, 22), -1, pick(f, 0.55, 0.81),
			func(x exact.Real) (y, weight exact.Real) {
				a := three.Mul(one.Add(x)).Div(one.Sub(x))
				return part(exact.Erfc(a), exact.N(0), exact.Exp(a.Mul(a).Neg()).Div(a.Add(three)))
			}},
	}, pick(f, []polynomial{
		{"log_poly", "log1p(x) = x + x^2 P(x)", 7, math.Sqrt2/2 - 1, math.Sqrt2 - 1,
			func(x exact.Real) (y, weight exact.Real) { return part(exact.Log1p(x), x, x.Mul(x)) }},
	}, []polynomial{
		{"eighth_poly", "exp2(x) = 1 + x P(x)", 6, -0.0626, 0.0626, exp2},
		{"log_poly", "2 atanh(s) = 2s + s^3 P(x), with x = s^2", 6, 0, atanhEnd,
			func(x exact.Real) (y, weight exact.Real) {
				s := exact.Sqrt(x)
				return part(atanh(s).Scale(1), s.Scale(1), s.Mul(x))
			}},
		{"gamma_poly", "1/tgamma(1 + x) = 1 + x P(x)", 15, -0.5, 0.5,
			func(x exact.Real) (y, weight exact.Real) {
				y, _ = part(one.Div(exact.Gamma(one.Add(x))), one, x)
				return y, one.Div(y) // lgamma needs the error to be small beside x
			}},
	})...)
}
