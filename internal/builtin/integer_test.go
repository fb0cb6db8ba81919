package builtin_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// An intType is an integer of up to 64 bits. References work on unbounded integers.
type intType struct {
	width  int
	signed bool
}

func intTypeOf(s signature.Scalar) intType { return intType{s.Bits(), s.IsSigned()} }

func (t intType) decode(bits uint64) *big.Int {
	if t.signed {
		return big.NewInt(ir.SignExtend(bits, t.width))
	}
	return new(big.Int).SetUint64(ir.Truncate(bits, t.width))
}

func (t intType) wrap(x *big.Int) uint64 {
	return new(big.Int).Mod(x, shl(big.NewInt(1), t.width)).Uint64()
}

func (t intType) saturate(x *big.Int) *big.Int {
	least, greatest := t.decode(0), t.decode(math.MaxUint64)
	if t.signed {
		least, greatest = t.decode(1<<(t.width-1)), t.decode(1<<(t.width-1)-1)
	}
	return smaller(larger(x, least), greatest)
}

func (t intType) edges() []uint64 {
	top := uint64(1) << (t.width - 1)
	values := []uint64{0, 1, 2, 3, top - 1, top, top + 1, math.MaxUint64 - 1, math.MaxUint64, 1 << (t.width / 2), 0x9e3779b97f4a7c15}
	for i, v := range values {
		values[i] = ir.Truncate(v, t.width)
	}
	return values
}

func add(x, y *big.Int) *big.Int     { return new(big.Int).Add(x, y) }
func sub(x, y *big.Int) *big.Int     { return new(big.Int).Sub(x, y) }
func mul(x, y *big.Int) *big.Int     { return new(big.Int).Mul(x, y) }
func shl(x *big.Int, n int) *big.Int { return new(big.Int).Lsh(x, uint(n)) }
func shr(x *big.Int, n int) *big.Int { return new(big.Int).Rsh(x, uint(n)) }
func smaller(x, y *big.Int) *big.Int { return slices.MinFunc([]*big.Int{x, y}, (*big.Int).Cmp) }
func larger(x, y *big.Int) *big.Int  { return slices.MaxFunc([]*big.Int{x, y}, (*big.Int).Cmp) }

func integerReferences(t intType, a, b, c *big.Int) map[string]*big.Int {
	return map[string]*big.Int{
		"abs(a)":           new(big.Int).Abs(a),
		"abs_diff(a, b)":   new(big.Int).Abs(sub(a, b)),
		"add_sat(a, b)":    t.saturate(add(a, b)),
		"sub_sat(a, b)":    t.saturate(sub(a, b)),
		"hadd(a, b)":       shr(add(a, b), 1),
		"rhadd(a, b)":      shr(add(add(a, b), big.NewInt(1)), 1),
		"mul_hi(a, b)":     shr(mul(a, b), t.width),
		"mad_hi(a, b, c)":  add(shr(mul(a, b), t.width), c),
		"mad_sat(a, b, c)": t.saturate(add(mul(a, b), c)),
		"clamp(a, b, c)":   smaller(larger(a, b), c),
		"min(a, b)":        smaller(a, b),
		"max(a, b)":        larger(a, b),
		"clz(a)":           big.NewInt(int64(t.width - new(big.Int).SetUint64(t.wrap(a)).BitLen())),
		"rotate(a, b)":     shr(shl(t.concat(a, a), int(t.wrap(b)%uint64(t.width))), t.width),
	}
}

func (t intType) concat(high, low *big.Int) *big.Int {
	return add(shl(high, t.width), new(big.Int).SetUint64(t.wrap(low)))
}

func TestIntegers(t *testing.T) {
	onDevices(t, func(t *testing.T, d device.Device) {
		for _, s := range integers {
			kind, zero := intTypeOf(s), new(big.Int)
			var terms []term
			for call := range integerReferences(kind, zero, zero, zero) {
				terms = append(terms, term{s, call})
			}
			args := columns(kind.edges(), 3)
			got := newFormula(t, d, []signature.Scalar{s, s, s}, terms...)(args...)
			for i := range args[0] {
				a, b, c := kind.decode(args[0][i]), kind.decode(args[1][i]), kind.decode(args[2][i])
				want := integerReferences(kind, a, b, c)
				for k, x := range terms {
					if got[k][i] != kind.wrap(want[x.text]) {
						t.Fatalf("%v %s of %v, %v, %v is %v, want %v", s, x.text, a, b, c, kind.decode(got[k][i]), want[x.text])
					}
				}
			}
		}
	})
}
