package ir_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
)

// edgy returns random bits, often near a power of two.
func edgy(rng *rand.Rand, width int) uint64 {
	x := rng.Uint64() >> rng.IntN(64)
	if rng.IntN(2) == 0 {
		x = 1<<rng.IntN(width) + rng.Uint64N(3) - 1
	}
	if rng.IntN(2) == 0 {
		x = -x
	}
	return ir.Truncate(x, width)
}

// exactInt computes op without a width, or gives nil where its result is open.
func exactInt(op ir.Op, width int, x, y uint64) *big.Int {
	ux, uy := new(big.Int).SetUint64(x), new(big.Int).SetUint64(y)
	sx, sy := big.NewInt(ir.SignExtend(x, width)), big.NewInt(ir.SignExtend(y, width))
	if y == 0 && op >= ir.OpUDiv && op <= ir.OpSRem || y >= uint64(width) && op >= ir.OpShl && op <= ir.OpAShr {
		return nil
	}
	r, digits := new(big.Int), strings.Repeat("0", width)+ux.Text(2)
	digits = digits[len(digits)-width:]
	lesser := func(a, b *big.Int, sign int) *big.Int {
		if a.Cmp(b) == sign {
			return a
		}
		return b
	}
	return map[ir.Op]func() *big.Int{
		ir.OpAdd:    func() *big.Int { return r.Add(ux, uy) },
		ir.OpSub:    func() *big.Int { return r.Sub(ux, uy) },
		ir.OpMul:    func() *big.Int { return r.Mul(ux, uy) },
		ir.OpUDiv:   func() *big.Int { return r.Quo(ux, uy) },
		ir.OpSDiv:   func() *big.Int { return r.Quo(sx, sy) },
		ir.OpURem:   func() *big.Int { return r.Rem(ux, uy) },
		ir.OpSRem:   func() *big.Int { return r.Rem(sx, sy) },
		ir.OpShl:    func() *big.Int { return r.Lsh(ux, uint(y)) },
		ir.OpLShr:   func() *big.Int { return r.Rsh(ux, uint(y)) },
		ir.OpAShr:   func() *big.Int { return r.Rsh(sx, uint(y)) },
		ir.OpAnd:    func() *big.Int { return r.And(ux, uy) },
		ir.OpOr:     func() *big.Int { return r.Or(ux, uy) },
		ir.OpXor:    func() *big.Int { return r.Xor(ux, uy) },
		ir.OpSMin:   func() *big.Int { return lesser(sx, sy, -1) },
		ir.OpSMax:   func() *big.Int { return lesser(sx, sy, 1) },
		ir.OpUMin:   func() *big.Int { return lesser(ux, uy, -1) },
		ir.OpUMax:   func() *big.Int { return lesser(ux, uy, 1) },
		ir.OpSMulHi: func() *big.Int { return r.Rsh(r.Mul(sx, sy), uint(width)) },
		ir.OpUMulHi: func() *big.Int { return r.Rsh(r.Mul(ux, uy), uint(width)) },
		ir.OpAbs:    func() *big.Int { return r.Abs(sx) },
		ir.OpCtpop:  func() *big.Int { return r.SetInt64(int64(strings.Count(digits, "1"))) },
		ir.OpCtlz:   func() *big.Int { return r.SetInt64(int64(width - len(strings.TrimLeft(digits, "0")))) },
		ir.OpCttz:   func() *big.Int { return r.SetInt64(int64(width - len(strings.TrimRight(digits, "0")))) },
		ir.OpRotl: func() *big.Int {
			r.SetString((digits + digits)[y%uint64(width):][:width], 2)
			return r
		},
	}[op]()
}

func TestIntegersAgainstBig(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, width := range []int{1, 4, 8, 17, 32, 33, 64} {
		typ, mask := ir.Int(width), new(big.Int).SetUint64(ir.Truncate(math.MaxUint64, width))
		for range 100 {
			x, y := edgy(rng, width), edgy(rng, width)
			for op := ir.OpAdd; op.IsIntArith(); op++ {
				got := ir.Eval(&ir.Inst{Op: op, Type: typ}, typ, x, y, 0)
				if want := exactInt(op, width, x, y); want != nil && want.And(want, mask).Uint64() != got {
					t.Fatalf("%v %v %#x, %#x is %#x, want %#x", op, typ, x, y, got, want)
				}
			}
		}
	}
}

func TestConditions(t *testing.T) {
	holds := func(op ir.Op, p ir.Pred, typ ir.Type, x, y uint64) bool {
		return ir.Eval(&ir.Inst{Op: op, Sub: uint8(p), Type: ir.I1}, typ, x, y, 0) == 1
	}
	const one, two, nan = 0x3c00, 0x4000, 0x7e00
	for _, c := range []struct {
		op   ir.Op
		x, y uint64
		want string
	}{
		{ir.OpICmp, 1, 1, "eq uge ule sge sle"},
		{ir.OpICmp, 1, 2, "ne ult ule slt sle"},
		{ir.OpICmp, 0x8000, 1, "ne ugt uge slt sle"},
		{ir.OpFCmp, 0, 0x8000, "oeq oge ole ord ueq uge ule true"},
		{ir.OpFCmp, one, two, "olt ole one ord ult ule une true"},
		{ir.OpFCmp, nan, one, "uno ueq ugt uge ult ule une true"},
	} {
		typ, first, last := ir.I16, ir.EQ, ir.SLE
		if c.op == ir.OpFCmp {
			typ, first, last = ir.F16, ir.FFalse, ir.FTrue
		}
		var got []string
		for p := first; p <= last; p++ {
			h := holds(c.op, p, typ, c.x, c.y)
			if h {
				got = append(got, p.String())
			}
			if holds(c.op, p.Inverse(), typ, c.x, c.y) == h || holds(c.op, p.Swapped(), typ, c.y, c.x) != h {
				t.Errorf("%v %v has the wrong inverse or swap", c.op, p)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v %#x, %#x: %v hold, want %s", c.op, c.x, c.y, got, c.want)
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	exact := func(x float32) *big.Float { return new(big.Float).SetPrec(1000).SetFloat64(float64(x)) }
	for range 20000 {
		// Short factors make products that lie on ties, which a small addend then breaks.
		x, y := float32(rng.IntN(1<<13)), float32(rng.IntN(1<<13))
		z := float32(math.Ldexp(rng.NormFloat64(), -rng.IntN(90)))
		sum := exact(x)
		want, _ := sum.Add(sum.Mul(sum, exact(y)), exact(z)).Float32()
		bits := func(x float32) uint64 { return uint64(math.Float32bits(x)) }
		if got := ir.Eval(&ir.Inst{Op: ir.OpFMA, Type: ir.F32}, ir.F32, bits(x), bits(y), bits(z)); got != bits(want) {
			t.Fatalf("fma(%v, %v, %v) is %#x, want %#x", x, y, z, got, bits(want))
		}
	}
}

func TestIntegersToFloatsRoundOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 5000 {
		x := edgy(rng, 64) + edgy(rng, 64)
		for op, exact := range map[ir.Op]*big.Float{ir.OpUIToFP: new(big.Float).SetUint64(x), ir.OpSIToFP: new(big.Float).SetInt64(int64(x))} {
			for typ, precision := range map[ir.Type]uint{ir.BF16: 8, ir.F32: 24, ir.F64: 53} {
				want, _ := new(big.Float).SetPrec(precision).Set(exact).Float64()
				if got := ir.FloatValue(typ, ir.Eval(&ir.Inst{Op: op, Type: typ}, ir.I64, x, 0, 0)); got != want {
					t.Fatalf("%v %#x to %v is %v, want %v", op, x, typ, got, want)
				}
			}
		}
	}
}

func TestNarrowFloatsRoundToNearestEven(t *testing.T) {
	for typ, largest := range map[ir.Type]uint64{ir.F16: 0x7bff, ir.BF16: 0x7f7f} {
		for bits := range largest {
			low, high := ir.FloatValue(typ, bits), ir.FloatValue(typ, bits+1)
			tie := (low + high) / 2
			for _, c := range [...]struct {
				x    float64
				want uint64
			}{{low, bits}, {math.Nextafter(tie, low), bits}, {tie, bits + bits&1}, {math.Nextafter(tie, high), bits + 1}} {
				if got := ir.FloatBits(typ, -c.x); got != c.want|0x8000 {
					t.Fatalf("%v as %v is %#x, want %#x", -c.x, typ, got, c.want|0x8000)
				}
			}
		}
		if ir.FloatBits(typ, 1e300) != largest+1 || !math.IsNaN(ir.FloatValue(typ, ir.FloatBits(typ, math.NaN()))) {
			t.Errorf("%v loses an overflow or a NaN", typ)
		}
	}
}
