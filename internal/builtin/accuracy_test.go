package builtin_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/builtin/exact"
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

var (
	samples    = flag.Int("samples", 512, "random arguments for each double function; half and float get eight times as many")
	exhaustive = flag.Bool("exhaustive", false, "try every argument of the half and float functions that take one")
)

// A format describes half, float or double.
type format struct {
	signature.Scalar
	ir.Type
	precision, maxExponent int
}

func formatOf(s signature.Scalar) format {
	return map[signature.Scalar]format{
		signature.Half: {s, ir.F16, 11, 16}, signature.Float: {s, ir.F32, 24, 128}, signature.Double: {s, ir.F64, 53, 1024},
	}[s]
}

func (f format) encode(x float64) uint64 { return ir.FloatBits(f.Type, x) }
func (f format) decode(b uint64) float64 { return ir.FloatValue(f.Type, b) }

// specials returns the values where functions have edges, with both signs.
func (f format) specials() (values []uint64) {
	for _, x := range []float64{0, 0.5, 1, 1.5, 2, 3, 24, math.Inf(1)} {
		values = append(values, f.encode(x))
	}
	normal := uint64(1) << (f.precision - 1)
	values = append(values, 1, normal-1, normal, f.encode(math.Inf(1))-1, f.encode(0.5)-1, f.encode(1)-1, f.encode(1)+1,
		f.encode(float64(normal+1)), f.encode(math.Pi/2), f.encode(math.Pi))
	for _, b := range values {
		values = append(values, f.encode(-f.decode(b)))
	}
	// The last is the double that lies nearest a multiple of pi/2.
	return append(values, f.encode(math.NaN()), f.encode(0x1.6ac5b262ca1ffp849))
}

// random draws from all encodings, from up to span on a linear or a logarithmic scale, and from near the edges.
func (f format) random(r *rand.Rand, span float64) uint64 {
	if span > 100 {
		span *= float64(f.maxExponent+f.precision) / 1077
	}
	switch unit := 2*r.Float64() - 1; r.IntN(7) {
	case 0:
		return ir.Truncate(r.Uint64(), f.Type.Bits())
	case 1, 2:
		return f.encode(unit * span)
	case 3:
		return f.encode(math.Ldexp(unit, r.IntN(2*f.precision)-f.precision))
	case 4:
		return f.encode(1 + math.Ldexp(unit, -r.IntN(f.precision)))
	case 5:
		return f.encode(math.Pi / 2 * math.Round(math.Ldexp(unit, r.IntN(f.precision))))
	default:
		return f.encode(2 * unit)
	}
}

func (fn mathFunc) arguments(f format) [][]uint64 {
	r, n := rand.New(rand.NewPCG(1, 2)), *samples
	if f.Type != ir.F64 {
		n *= 8
	}
	args := columns(f.specials(), 1+min(int(fn.takes), 1))
	for range n {
		x := f.random(r, fn.span)
		args[0] = append(args[0], x)
		if fn.takes == oneFloat {
			continue
		}
		y := f.random(r, fn.span)
		if fn.span == 1100 && r.IntN(2) == 0 { // a power anywhere in range
			y = f.encode((2*r.Float64() - 1) * float64(f.maxExponent+f.precision) / math.Log2(math.Abs(f.decode(x))))
		}
		args[1] = append(args[1], y)
	}
	if fn.takes == floatAndInt {
		for i, y := range args[1] {
			if args[1][i] = 0; !math.IsNaN(f.decode(y)) {
				args[1][i] = uint64(int64(max(min(f.decode(y), math.MaxInt32), math.MinInt32)))
			}
		}
	}
	return args
}

// An expected is the right result: value, plus rest in units of its last place.
type expected struct {
	value, rest float64
	mustBeExact bool
}

func (f format) lastPlace(x float64) int {
	_, e := math.Frexp(max(math.Abs(x), math.SmallestNonzeroFloat64))
	return min(max(e, 3-f.maxExponent), f.maxExponent) - f.precision
}

func (fn mathFunc) expect(f format, x, y float64) expected {
	want := expected{value: fn.rough(x, y)}
	if !isOrdinary(x) || fn.takes != oneFloat && !isOrdinary(y) {
		want.mustBeExact = f.decode(f.encode(want.value)) == want.value && (f.Type != ir.F64 || want.value == math.Round(4*want.value)/4)
		return want
	}
	// Package math overflows a little early, but is to be trusted about zeros and poles.
	if grows := fn.span > 200; f.Type != ir.F64 || fn.fine == nil || math.IsNaN(want.value) || !isOrdinary(want.value) && !grows {
		return want
	}
	fine := fn.fine(exact.N(x), exact.N(y))
	if want.value = fine.Float(); !math.IsInf(want.value, 0) {
		want.rest = fine.Sub(exact.N(want.value)).Scale(-f.lastPlace(want.value)).Float()
	}
	return want
}

// ulps returns the error of got, which is infinite for a wrong sign or a wrong special value.
func (f format) ulps(got float64, want expected) float64 {
	switch {
	case math.IsNaN(got) && math.IsNaN(want.value):
		return 0
	case math.IsNaN(got) || math.IsNaN(want.value) || math.Signbit(got) != math.Signbit(want.value):
		return math.Inf(1)
	case math.IsInf(got, 0) && got == f.decode(f.encode(want.value)):
		return 0
	case want.mustBeExact && got != want.value:
		return math.Inf(1)
	}
	place := f.lastPlace(want.value)
	units := func(x float64) float64 { // infinity is one step past the largest number
		if math.IsInf(x, 0) {
			return math.Copysign(math.Ldexp(1, f.maxExponent-place), x)
		}
		return math.Ldexp(x, -place)
	}
	return math.Abs(units(got) - units(want.value) - want.rest)
}

// A worstCase keeps the greatest error of a function.
type worstCase struct {
	ulps  float64
	where string
}

func (w *worstCase) check(fn mathFunc, f format, args [][]uint64, got []uint64, wants *[]expected) {
	for i, bits := range got {
		x, y := f.decode(args[0][i]), 0.0
		switch fn.takes {
		case twoFloats:
			y = f.decode(args[1][i])
		case floatAndInt:
			y = float64(int32(args[1][i]))
		}
		if i == len(*wants) {
			*wants = append(*wants, fn.expect(f, x, y))
		}
		if e := f.ulps(f.decode(bits), (*wants)[i]); e > w.ulps {
			*w = worstCase{e, fmt.Sprintf("for %x, %v it gives %x, want %x", x, y, f.decode(bits), (*wants)[i].value)}
		}
	}
}

// With -v this prints the greatest error of each function.
func TestAccuracy(t *testing.T) {
	for _, fn := range mathFuncs() {
		for _, s := range floats {
			t.Run(fn.name+"/"+s.String(), func(t *testing.T) {
				t.Parallel()
				f, kinds, call, limit := formatOf(s), []signature.Scalar{s}, fn.name+"(a)", fn.limit
				if fn.takes != oneFloat {
					kinds, call = append(kinds, map[operands]signature.Scalar{twoFloats: s, floatAndInt: signature.Int}[fn.takes]), fn.name+"(a, b)"
				}
				if s == signature.Half {
					limit = min(limit, 1)
				}
				args := fn.arguments(f)
				var wants []expected // shared by the devices
				withOverrides(t, func(t *testing.T, d device.Device) {
					run := newFormula(t, d, kinds, term{s, cmp.Or(fn.call, call)})
					var worst worstCase
					worst.check(fn, f, args, run(args...)[0], &wants)
					if *exhaustive && fn.takes == oneFloat && s != signature.Double {
						worst.checkAll(fn, f, run)
					}
					if t.Logf("%.2f ulp", worst.ulps); worst.ulps > limit {
						t.Errorf("%s: the limit is %v ulp, and %s", cmp.Or(fn.call, call), limit, worst.where)
					}
				})
			})
		}
	}
}

func (w *worstCase) checkAll(fn mathFunc, f format, run formula) {
	batch, wants := make([]uint64, 1<<16), []expected(nil)
	for first := uint64(0); first < 1<<f.Type.Bits(); first += uint64(len(batch)) {
		for i := range batch {
			batch[i] = first + uint64(i)
		}
		wants = wants[:0]
		w.check(fn, f, [][]uint64{batch}, run(batch)[0], &wants)
	}
}

// OpenCL sets no limit for lgamma. Its error is small beside the result, or beside 1 near the negative zeros.
func TestLgamma(t *testing.T) {
	onDevices(t, func(t *testing.T, d device.Device) {
		for _, s := range floats {
			f := formatOf(s)
			args := mathFunc{span: 60}.arguments(f)
			got := newFormula(t, d, []signature.Scalar{s}, term{s, "lgamma(a)"}, term{s, "lgamma_r(a, &n)"}, term{signature.Int, "n"})(args...)
			for i, bits := range args[0] {
				x, y := f.decode(bits), f.decode(got[0][i])
				want, sign := math.Lgamma(x)
				if x <= 0 && x == math.Floor(x) || math.IsNaN(x) {
					want, sign = math.Abs(want), 0
				}
				if s == signature.Double && math.Abs(x) < 2 && isOrdinary(want) { // math.Lgamma is too rough
					want = exact.Log(exact.Gamma(exact.N(x)).Abs()).Float()
				}
				near := x < 0 && math.Abs(y-want) < math.Ldexp(64, -f.precision)
				if !near && f.ulps(y, expected{value: want}) > 16 || got[1][i] != got[0][i] || int32(got[2][i]) != int32(sign) {
					t.Errorf("%v lgamma(%v) is %v with sign %d, want %v and %d", s, x, y, int32(got[2][i]), want, sign)
				}
			}
		}
	})
}

// The half_ functions are allowed 8192 ulp. The native_ ones have no limit, and are held to that too.
func TestQuickFunctions(t *testing.T) {
	f, r := formatOf(signature.Float), rand.New(rand.NewPCG(3, 4))
	args := make([][]uint64, 2)
	for range 256 {
		args[0], args[1] = append(args[0], f.encode(0.01+0.95*r.Float64())), append(args[1], f.encode(1+9*r.Float64()))
	}
	funcs := append(mathFuncs(), unary("recip", 0, 0, func(x float64) float64 { return 1 / x }, nil),
		binary("divide", 0, 0, twoFloats, func(x, y float64) float64 { return x / y }, nil))
	funcs = slices.DeleteFunc(funcs, func(fn mathFunc) bool { return fn.call != "" || signature.Overloads("half_"+fn.name) == nil })
	withOverrides(t, func(t *testing.T, d device.Device) {
		for _, fn := range funcs {
			call := fn.name + [...]string{"(a)", "(a, b)"}[fn.takes]
			run := newFormula(t, d, []signature.Scalar{f.Scalar, f.Scalar}, term{f.Scalar, "half_" + call}, term{f.Scalar, "native_" + call})
			for _, got := range run(args...) {
				var worst worstCase
				if worst.check(fn, f, args, got, new([]expected)); worst.ulps > 8192 {
					t.Errorf("%s: %s", call, worst.where)
				}
			}
		}
	})
}

// A sine above 1, though within its limit, would make NaN of acos or sqrt(1 - s*s).
func TestSinePeaks(t *testing.T) {
	onDevices(t, func(t *testing.T, d device.Device) {
		for _, s := range floats {
			f := formatOf(s)
			var near []uint64
			for i := range 1 << 13 {
				near = append(near, f.encode(math.Pi/2+float64(i-1<<12)*max(math.Ldexp(1, 1-f.precision), math.Ldexp(1, -11-f.precision/2))))
			}
			for i, bits := range newFormula(t, d, []signature.Scalar{s}, term{s, "sin(a)"})(near)[0] {
				if f.decode(bits) > 1 {
					t.Fatalf("%v sin(%x) is %x", s, f.decode(near[i]), f.decode(bits))
				}
			}
		}
	})
}

// The limits are OpenCL's for -cl-fast-relaxed-math, over the arguments that it gives them for.
func TestRelaxedMath(t *testing.T) {
	const source = `
		#define WITHIN(f, bound, ...) if (!(fabs(f(x __VA_OPT__(, y)) - f((double)x __VA_OPT__(, (double)y))) <= (bound))) failed[0] = __LINE__
		#define ULPS(n, result) (n) * fabs(result) * 0x1p-23
		kernel void k(global ulong *failed) {
			float t = (get_global_id(0) + 0.5f) / get_global_size(0), x = (2 * t - 1) * M_PI_F, y = 20 * x;
			WITHIN(sin, 0x1p-11);
			WITHIN(cos, 0x1p-11);
			x = 175.9f * t - 87.2f;
			WITHIN(exp, ULPS(3 + floor(fabs(2 * x)), exp((double)x)));
			x = 3 * t + 0.3f;
			WITHIN(log, 0x1p-21);
			WITHIN(log2, 0x1p-21);
			WITHIN(powr, ULPS(8192, pow((double)x, (double)y)), y);
			x = -x, y = rint(y);
			WITHIN(pow, ULPS(8192, pow((double)x, (double)y)), y);
		}`
	withOverrides(t, func(t *testing.T, d device.Device) {
		m, err := clc.Compile("test.cl", source, clc.Options{FloatFlags: ir.FastMath})
		if err != nil {
			t.Fatal(err)
		}
		if resolved, err := device.Prepare(m.Func("k"), builtin.CPU); err != nil || resolved.Func("builtin.relaxed_pow.float") == nil {
			t.Errorf("the relaxed functions are not used: %v", err)
		}
		failed := []uint64{0}
		if load(t, d, m)(1024, 0, failed); failed[0] != 0 {
			t.Errorf("line %d does not hold", failed[0])
		}
	})
}

// PyOpenCL's tests hold atan to NumPy's within a unit, which is far inside OpenCL's limit.
func TestSteepArcTangent(t *testing.T) {
	onDevices(t, func(t *testing.T, d device.Device) {
		f, s := formatOf(signature.Float), signature.Float
		var steep []uint64
		for i := range 1 << 11 {
			steep = append(steep, f.encode(1.6+float64(i)/256))
		}
		for i, bits := range newFormula(t, d, []signature.Scalar{s}, term{s, "atan(a)"})(steep)[0] {
			if x := f.decode(steep[i]); math.Abs(f.decode(bits)-math.Atan(x)) > 1.1*0x1p-23 {
				t.Fatalf("atan(%x) is %x", x, f.decode(bits))
			}
		}
	})
}
