package builtin_test

import (
	"fmt"
	"testing"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// Vector code is fast only if a function branches for nothing but its rare cases,
// keeps its variables in registers, and leaves a float a float.
func TestBranches(t *testing.T) {
	for call, want := range map[string]int{
		"exp(x)": 0, "expm1(x)": 0, "tanh(x)": 0, "sinh(x)": 0, "erf(x)": 0, "erfc(x)": 0, "rsqrt(x)": 0, "hypot(x, y)": 0,
		"asin(x)": 0, "acos(x)": 0, "atan2(x, y)": 0, "sinpi(x)": 0, "tanpi(x)": 0, "ldexp(x, (int)y)": 0, "logb(x)": 0,
		"log(x)": 1, "log1p(x)": 1, "asinh(x)": 1, "cbrt(x)": 1, "pow(x, y)": 2, "sin(x)": 2, "cos(x)": 2, "tan(x)": 2,
		"normalize((V)(x, y)).x": 1, "length((V)(x, y))": 1,
	} {
		for _, elem := range []string{"float", "double"} {
			m := compile(t, fmt.Sprintf("typedef %s2 V; kernel void k(global %[1]s *out, %[1]s x, %[1]s y) { *out = %s; }", elem, call))
			f, err := device.Flat(m.Func("k"), builtin.CPU)
			if err != nil {
				t.Fatal(err)
			}
			opt.Optimise(f)
			count := map[ir.Op]int{}
			for _, block := range f.Blocks {
				for _, v := range block.Insts {
					if count[f.Op(v)]++; elem == "float" && f.Type(v) == ir.F64 {
						t.Errorf("float %s computes with doubles", call)
					}
				}
			}
			if count[ir.OpCondBr] != want || count[ir.OpAlloca] > 0 {
				t.Errorf("%s %s has %d branches and %d allocas, want %d and none", elem, call, count[ir.OpCondBr], count[ir.OpAlloca], want)
			}
		}
	}
}
