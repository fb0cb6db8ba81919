package cpu

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// accountOf compiles a kernel for AVX-512 with one vector to a tile, in groups of 64.
func accountOf(t *testing.T, text string) *ir.Account {
	t.Helper()
	m := ir.Extract(build(t, text, clc.Options{}).Func("test"))
	m.Account = &ir.Account{AfterPass: func(string, *ir.Func) {}}
	k, err := newKernel(m.Funcs[0], backEnds[0])
	if err != nil {
		t.Fatal(err)
	}
	r, release := k.typical(device.Grid{Dims: 1, Global: [3]int{1 << 16, 1, 1}, Local: [3]int{64, 1, 1}})
	defer release()
	r.checked, r.tile = false, lanes.Tile{Lanes: 16, Cols: 1, Rows: 1}
	if _, err := k.translate(r); err != nil {
		t.Fatal(err)
	}
	return m.Account
}

func TestValuesWaitUntilTheyAreNeeded(t *testing.T) {
	for name, between := range map[string]string{
		"in a block":    "",
		"past a branch": "if (x & 1) out[i + n] = x;",
		"past a loop":   "for (int j = 0; j < n; j++) x += out[i + j];",
	} {
		a := accountOf(t, `kernel void test(global uint *out, int n) {
			int i = get_global_id(0);
			uint x = out[i], w[64] = {x, x + 1};
			#pragma unroll
			for (int j = 2; j < 64; j++) w[j] = rotate(w[j - 1], 7u) ^ w[j - 2] * 3;
			`+between+`
			#pragma unroll
			for (int j = 0; j < 64; j++) x = x * x ^ w[j];
			out[i] = x;
		}`)
		if a.Pressure > 12 || a.Spills > 12 {
			t.Errorf("%s: the pressure is %d, with %d spills", name, a.Pressure, a.Spills)
		}
	}
}

func TestAddressesAreRecomputedAfterABarrier(t *testing.T) {
	const family = 48
	var before, after strings.Builder
	for j, offset := range rand.New(rand.NewPCG(1, 2)).Perm(family) {
		fmt.Fprintf(&before, "uint at%d = odd ? base + %d : base ^ %d; out[i + %d * n] = at%[1]d;\n", j, offset, j+1, j+1)
		fmt.Fprintf(&after, "out[i + %d * n] = at%d;\n", family+j+1, j)
	}
	a := accountOf(t, "kernel void test(global uint *out, int n) { int i = get_global_id(0); uint base = out[i]; bool odd = base & 1;\n"+
		before.String()+"barrier(CLK_GLOBAL_MEM_FENCE);\n"+after.String()+"}")
	stores := 0
	for _, line := range a.Code {
		if strings.Contains(line.Text, "vmovups zmmword ptr") {
			stores++
		}
	}
	if stores < 2*family || stores > 2*family+8 {
		t.Errorf("%d vectors are stored, of which the kernel asks for %d", stores, 2*family)
	}
}
