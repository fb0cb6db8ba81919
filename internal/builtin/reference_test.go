package builtin_test

import (
	"math"

	"github.com/weftcompute/weft/internal/builtin/exact"
)

// A mathFunc is a builtin with what it should give.
type mathFunc struct {
	name  string
	call  string  // if it is not name(a) or name(a, b)
	limit float64 // in ulp, for float and double; 0 is exact, and 0.5 rounded correctly
	span  float64 // where its interesting arguments end
	takes operands

	// rough is the reference for special values, and for half and float.
	// For double, fine is, if there is one.
	rough func(x, y float64) float64
	fine  func(x, y exact.Real) exact.Real
}

type operands int

const (
	oneFloat operands = iota
	twoFloats
	floatAndInt
)

func unary(name string, limit, span float64, rough func(float64) float64, fine func(exact.Real) exact.Real) mathFunc {
	f := mathFunc{name: name, limit: limit, span: span, rough: func(x, _ float64) float64 { return rough(x) }}
	if fine != nil {
		f.fine = func(x, _ exact.Real) exact.Real { return fine(x) }
	}
	return f
}

func binary(name string, limit, span float64, takes operands, rough func(x, y float64) float64, fine func(x, y exact.Real) exact.Real) mathFunc {
	return mathFunc{name: name, limit: limit, span: span, takes: takes, rough: rough, fine: fine}
}

func (f mathFunc) as(call string) mathFunc {
	f.call = call
	return f
}

// overPi gives f's results in half turns.
func (f mathFunc) overPi(limit float64) mathFunc {
	rough, fine := f.rough, f.fine
	f.name, f.limit = f.name+"pi", limit
	f.rough = func(x, y float64) float64 { return rough(x, y) / math.Pi }
	f.fine = func(x, y exact.Real) exact.Real { return fine(x, y).Div(exact.Pi()) }
	return f
}

func mathFuncs() []mathFunc {
	type real = exact.Real
	one, two, ten := exact.N(1), exact.N(2), exact.N(10)
	signed := func(x, magnitude real) real { return magnitude.Mul(exact.N(float64(x.Sign()))) }
	power := func(x, y real) real {
		if x.Sign() < 0 && isOdd(y.Float()) {
			return exact.Pow(x.Abs(), y).Neg()
		}
		return exact.Pow(x.Abs(), y)
	}
	root := func(x, n real) real { return signed(x, exact.Pow(x.Abs(), one.Div(n))) }
	asin := unary("asin", 4, 1, math.Asin, exact.Asin)
	acos := unary("acos", 4, 1, func(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) },
		func(x real) real { return exact.Pi().Scale(-1).Sub(exact.Asin(x)) })
	atan := unary("atan", 5, 4, math.Atan, func(x real) real { return exact.Atan2(x, one) })
	atan2 := binary("atan2", 6, 4, twoFloats, math.Atan2, exact.Atan2)
	sin, cos := unary("sin", 4, 20, math.Sin, exact.Sin), unary("cos", 4, 20, math.Cos, exact.Cos)

	return []mathFunc{
		unary("exp", 3, 750, math.Exp, exact.Exp),
		unary("exp2", 3, 1100, math.Exp2, func(x real) real { return exact.Pow(two, x) }),
		unary("exp10", 3, 330, func(x float64) float64 { return math.Exp(x * math.Ln10) }, func(x real) real { return exact.Pow(ten, x) }),
		unary("expm1", 3, 750, math.Expm1, exact.Expm1),
		unary("sinh", 4, 750, math.Sinh, func(x real) real { return exact.Expm1(x).Sub(exact.Expm1(x.Neg())).Scale(-1) }),
		unary("cosh", 4, 750, math.Cosh, func(x real) real { return exact.Exp(x).Add(exact.Exp(x.Neg())).Scale(-1) }),
		unary("tanh", 5, 20, math.Tanh, func(x real) real { return exact.Expm1(x.Scale(1)).Div(exact.Exp(x.Scale(1)).Add(one)) }),

		unary("log", 3, 4, math.Log, exact.Log),
		unary("log2", 3, 4, func(x float64) float64 { return math.Log(x) / math.Ln2 }, func(x real) real { return exact.Log(x).Div(exact.Log(two)) }),
		unary("log10", 3, 4, func(x float64) float64 { return math.Log(x) / math.Ln10 }, func(x real) real { return exact.Log(x).Div(exact.Log(ten)) }),
		unary("log1p", 2, 4, math.Log1p, exact.Log1p),
		unary("asinh", 4, 4, math.Asinh, func(x real) real {
			return signed(x, exact.Log1p(x.Abs().Add(x.Mul(x).Div(one.Add(exact.Sqrt(one.Add(x.Mul(x))))))))
		}),
		unary("acosh", 4, 4, math.Acosh, func(x real) real { return exact.Log(x.Add(exact.Sqrt(x.Mul(x).Sub(one)))) }),
		unary("atanh", 5, 1, math.Atanh, func(x real) real { return exact.Log1p(x).Sub(exact.Log1p(x.Neg())).Scale(-1) }),

		binary("pow", 16, 1100, twoFloats, pow, power),
		binary("powr", 16, 1100, twoFloats, powr, exact.Pow),
		binary("pown", 16, 1100, floatAndInt, pow, power),
		binary("rootn", 16, 40, floatAndInt, rootn, root),
		unary("cbrt", 2, 10, math.Cbrt, func(x real) real { return root(x, exact.N(3)) }),
		unary("sqrt", 0.5, 4, math.Sqrt, exact.Sqrt),
		unary("rsqrt", 2, 4, func(x float64) float64 { return 1 / math.Sqrt(x) }, func(x real) real { return one.Div(exact.Sqrt(x)) }),
		binary("hypot", 4, 4, twoFloats, math.Hypot, func(x, y real) real { return exact.Sqrt(x.Mul(x).Add(y.Mul(y))) }),

		sin, cos, sin.as("sincos(a, &whole)"), cos.as("(sincos(a, &whole), whole)"),
		unary("tan", 5, 20, math.Tan, func(x real) real { return exact.Sin(x).Div(exact.Cos(x)) }),
		unary("sinpi", 4, 4, sinPi, exact.SinPi),
		unary("cospi", 4, 4, cosPi, exact.CosPi),
		unary("tanpi", 6, 4, func(x float64) float64 { return sinPi(x) / cosPi(x) }, func(x real) real { return exact.SinPi(x).Div(exact.CosPi(x)) }),
		asin, acos, atan, atan2, asin.overPi(5), acos.overPi(5), atan.overPi(5), atan2.overPi(6),

		unary("erf", 16, 7, math.Erf, exact.Erf),
		unary("erfc", 16, 28, math.Erfc, exact.Erfc),
		unary("tgamma", 16, 190, math.Gamma, exact.Gamma),

		unary("degrees", 2, 4, func(x float64) float64 { return x * (180 / math.Pi) }, nil),
		unary("radians", 2, 400, func(x float64) float64 { return x * (math.Pi / 180) }, nil),
		unary("round", 0, 10, math.Round, nil),
		unary("rint", 0, 10, math.RoundToEven, nil),
		unary("floor", 0, 10, math.Floor, nil),
		unary("ceil", 0, 10, math.Ceil, nil),
		unary("trunc", 0, 10, math.Trunc, nil),
		unary("trunc", 0, 10, math.Trunc, nil).as("(modf(a, &whole), whole)"),
		unary("floor", 0, 10, math.Floor, nil).as("(fract(a, &whole), whole)"),
		unary("modf", 0, 10, modf, nil).as("modf(a, &whole)"),
		unary("logb", 0, 10, math.Logb, nil),
		unary("frexp", 0, 10, func(x float64) float64 { x, _ = math.Frexp(x); return x }, nil).as("frexp(a, &n)"),
		unary("frexp", 0, 10, func(x float64) float64 { _, n := math.Frexp(x); return float64(n) }, nil).as("(frexp(a, &n), n)"),
		binary("ldexp", 0.5, 2200, floatAndInt, func(x, n float64) float64 { return math.Ldexp(x, int(max(min(n, 1e4), -1e4))) }, nil),
		binary("fmod", 0, 100, twoFloats, math.Mod, nil),
		binary("remainder", 0, 100, twoFloats, math.Remainder, nil),
		binary("copysign", 0, 4, twoFloats, math.Copysign, nil),
		binary("fdim", 0.5, 4, twoFloats, fdim, nil),
	}
}

func isOdd(y float64) bool { return math.Abs(math.Mod(y, 2)) == 1 }

func isOrdinary(x float64) bool { return x != 0 && math.Abs(x) <= math.MaxFloat64 }

// pow takes only its special cases from math.Pow, whose error grows with y.
func pow(x, y float64) float64 {
	r := math.Pow(x, y)
	if !isOrdinary(x) || !isOrdinary(y) || math.IsNaN(r) {
		return r
	}
	if r = math.Exp(y * math.Log(math.Abs(x))); isOdd(y) {
		return math.Copysign(r, x)
	}
	return r
}

func powr(x, y float64) float64 {
	if math.IsNaN(y * math.Log(x)) {
		return math.NaN()
	}
	return pow(math.Abs(x), y)
}

func rootn(x, n float64) float64 {
	switch r := pow(math.Abs(x), 1/n); {
	case isOdd(n):
		return math.Copysign(r, x)
	case n != 0 && !(x < 0):
		return r
	}
	return math.NaN()
}

func sinPi(x float64) float64 {
	t := math.Remainder(x, 2)
	if t == math.Trunc(t) {
		return math.Copysign(0, x)
	}
	return math.Copysign(math.Sin(math.Pi*min(math.Abs(t), 1-math.Abs(t))), t)
}

func cosPi(x float64) float64 { return math.Sin(math.Pi * (0.5 - math.Abs(math.Remainder(x, 2)))) }

func modf(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	return math.Copysign(x-math.Trunc(x), x)
}

func fdim(x, y float64) float64 {
	if x <= y {
		return 0
	}
	return x - y
}
