// Package exact computes elementary functions to far more bits than a double has,
// slowly and plainly. The library's polynomials are fitted to it and tested against it.
package exact

import (
	"math"
	"math/big"
	"sync"
)

const (
	precision = 192
	// longPrecision is enough to reduce any double by pi.
	longPrecision = 1024 + 2*precision
)

// A Real is a finite number. Operations keep the greater precision of their operands.
type Real struct{ v *big.Float }

// N returns x.
func N(x float64) Real { return Real{new(big.Float).SetPrec(precision).SetFloat64(x)} }

// Add returns x+y.
func (x Real) Add(y Real) Real { return Real{new(big.Float).Add(x.v, y.v)} }

// Sub returns x-y.
func (x Real) Sub(y Real) Real { return Real{new(big.Float).Sub(x.v, y.v)} }

// Mul returns x*y.
func (x Real) Mul(y Real) Real { return Real{new(big.Float).Mul(x.v, y.v)} }

// Div returns x/y.
func (x Real) Div(y Real) Real { return Real{new(big.Float).Quo(x.v, y.v)} }

// Neg returns -x.
func (x Real) Neg() Real { return Real{new(big.Float).Neg(x.v)} }

// Abs returns the magnitude of x.
func (x Real) Abs() Real { return Real{new(big.Float).Abs(x.v)} }

// Scale returns x times two to the n.
func (x Real) Scale(n int) Real { return Real{new(big.Float).SetMantExp(x.v, n)} }

// Sign returns -1, 0 or 1.
func (x Real) Sign() int { return x.v.Sign() }

// Float returns the nearest double.
func (x Real) Float() float64 {
	f, _ := x.v.Float64()
	return f
}

// Round returns x rounded to so many bits.
func (x Real) Round(bits uint, mode big.RoundingMode) Real {
	return Real{new(big.Float).SetMode(mode).SetPrec(bits).Set(x.v)}.withPrecision(precision)
}

func (x Real) withPrecision(bits uint) Real { return Real{new(big.Float).SetPrec(bits).Set(x.v)} }

// nearest splits x into the nearest integer, of which it tells whether it is odd, and the rest.
func (x Real) nearest() (odd bool, rest Real) {
	n, _ := x.Add(N(float64(x.Sign()) / 2)).v.Int(nil)
	return n.Bit(0) == 1, x.Sub(Real{new(big.Float).SetInt(n)}).withPrecision(precision)
}

// series sums terms from the first until they no longer count. next makes term k from the one before.
func series(first Real, next func(term Real, k float64) Real) Real {
	sum, term := first, first
	for k := 1.0; term.Sign() != 0 && term.v.MantExp(nil) > sum.v.MantExp(nil)-int(sum.v.Prec()); k++ {
		term = next(term, k)
		sum = sum.Add(term)
	}
	return sum
}

// arcSeries is atan for sign -1 and atanh for sign 1.
func arcSeries(x Real, sign float64) Real {
	square := x.Mul(x)
	return series(x, func(t Real, k float64) Real { return t.Mul(square).Mul(N(sign * (2*k - 1))).Div(N(2*k + 1)) })
}

var (
	longPi = sync.OnceValue(func() Real { // Machin's formula
		one := N(1).withPrecision(longPrecision)
		return arcSeries(one.Div(N(5)), -1).Scale(4).Sub(arcSeries(one.Div(N(239)), -1).Scale(2))
	})
	ln2 = sync.OnceValue(func() Real { return arcSeries(N(1).Div(N(3)), 1).Scale(1) })
)

// Pi returns pi.
func Pi() Real { return longPi().withPrecision(precision) }

// OverPi returns x/pi, with some hundreds of bits after the point for any double.
func OverPi(x Real) Real { return x.Div(longPi()) }

// Sqrt returns the square root of x.
func Sqrt(x Real) Real { return Real{new(big.Float).Sqrt(x.v)} }

// Expm1 returns Exp(x)-1.
func Expm1(x Real) Real {
	if math.Abs(x.Float()) > 0.5 {
		return Exp(x).Sub(N(1))
	}
	return series(x, func(t Real, k float64) Real { return t.Mul(x).Div(N(k + 1)) })
}

// Exp returns e to the x. It levels off far beyond the range of a double.
func Exp(x Real) Real {
	if limit := 1e4; math.Abs(x.Float()) > limit {
		x = N(limit * float64(x.Sign()))
	}
	n := math.Round(x.Float() / math.Ln2)
	return Expm1(x.Sub(ln2().Mul(N(n)))).Add(N(1)).Scale(int(n))
}

// Log1p returns Log(1+x).
func Log1p(x Real) Real {
	if math.Abs(x.Float()) > 0.5 {
		return Log(x.Add(N(1)))
	}
	return arcSeries(x.Div(x.Add(N(2))), 1).Scale(1)
}

// Log returns the natural logarithm of x.
func Log(x Real) Real {
	n := x.Mul(N(math.Sqrt2)).v.MantExp(nil) - 1
	return Log1p(x.Scale(-n).Sub(N(1))).Add(ln2().Mul(N(float64(n))))
}

// Pow returns the positive x to the y.
func Pow(x, y Real) Real { return Exp(Log(x).Mul(y)) }

// SinPi returns the sine of pi times x.
func SinPi(x Real) Real {
	odd, rest := x.nearest()
	r := rest.Mul(Pi())
	square := r.Mul(r)
	if odd {
		r = r.Neg()
	}
	return series(r, func(t Real, k float64) Real { return t.Mul(square).Div(N(-2 * k * (2*k + 1))) })
}

// CosPi returns the cosine of pi times x.
func CosPi(x Real) Real { return SinPi(x.withPrecision(longPrecision).Add(N(0.5))) }

// Sin returns the sine of x.
func Sin(x Real) Real { return SinPi(OverPi(x)) }

// Cos returns the cosine of x.
func Cos(x Real) Real { return CosPi(OverPi(x)) }

// Atan2 returns the angle of the point (x, y), which is not on the negative axis or the origin.
func Atan2(y, x Real) Real {
	if x.Sign() < 0 {
		return Pi().Mul(N(float64(y.Sign()))).Sub(Atan2(y, x.Neg()))
	}
	const halvings = 3
	for range halvings {
		x = x.Add(Sqrt(x.Mul(x).Add(y.Mul(y))))
	}
	return arcSeries(y.Div(x), -1).Scale(halvings)
}

// Asin returns the inverse sine of x.
func Asin(x Real) Real { return Atan2(x, Sqrt(N(1).Sub(x.Mul(x)))) }

// erfSplit is where Erfc changes from a series to a continued fraction.
const erfSplit = 5

// Erf returns the error function of x.
func Erf(x Real) Real {
	if math.Abs(x.Float()) >= erfSplit {
		return N(1).Sub(Erfc(x.Abs())).Mul(N(float64(x.Sign())))
	}
	square := x.Mul(x)
	sum := series(x, func(t Real, k float64) Real { return t.Mul(square).Div(N(k + 0.5)) })
	return sum.Mul(Exp(square.Neg())).Div(Sqrt(Pi())).Scale(1)
}

// Erfc returns 1-Erf(x).
func Erfc(x Real) Real {
	switch {
	case x.Float() < erfSplit:
		return N(1).Sub(Erf(x))
	case x.Float() > 1000:
		return N(0)
	}
	tail := x
	for k := 100.0; k > 0; k-- {
		tail = x.Add(N(k / 2).Div(tail))
	}
	return Exp(x.Mul(x).Neg()).Div(Sqrt(Pi()).Mul(tail))
}

// Gamma returns the gamma function of x, of at most some hundreds, to about 120 bits.
func Gamma(x Real) Real {
	factor := N(1)
	for x.Float() > 2 {
		x = x.Sub(N(1))
		factor = factor.Mul(x)
	}
	for ; x.Float() < 1; x = x.Add(N(1)) {
		factor = factor.Div(x)
	}
	// The integral that defines it, up to end.
	end := N(90)
	sum := series(N(1).Div(x), func(t Real, k float64) Real { return t.Mul(end).Div(x.Add(N(k))) })
	return factor.Mul(sum).Mul(Pow(end, x)).Mul(Exp(end.Neg()))
}
