package opt_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
	"github.com/weftcompute/weft/internal/randkernel"
)

// agreeOnDevices checks that the kernel named test leaves the same bytes in every
// form on the interpreter, and on each CPU; and that it has PTX.
func agreeOnDevices(t *testing.T, m *ir.Module, launch func() *device.Launch) {
	t.Helper()
	m = check(link.Link(m))(t)
	agree(t, prepare(t, m, "test"), launch())
	on := func(d device.Device) []device.Arg {
		l := launch()
		if err := check(check(d.Load(m))(t).Kernel(m.Func("test")))(t).Run(t.Context(), l); err != nil {
			t.Fatal(err)
		}
		return l.Args
	}
	want := on(interp.New())
	for _, name := range cpu.Names() {
		for i, got := range on(check(cpu.Open(name))(t)) {
			if !bytes.Equal(got.Bytes, want[i].Bytes) {
				t.Errorf("%s: argument %d is % x, want % x", name, i, got.Bytes, want[i].Bytes)
			}
		}
	}
	check(ptx.Listing(m))(t)
}

func twoGroups() *device.Launch { return oneDimension(40, 20, make([]byte, 4*40)) }

// Inlined, this would have 2^40 copies of f0.
func TestDeepCallGraph(t *testing.T) {
	source := "uint f0(uint x, uint fuel) { return x * 3 + 1; }\n"
	for i := range 40 {
		source += fmt.Sprintf("uint f%d(uint x, uint fuel) { if (x & 4 || !fuel) return f%d(x + 1, fuel); return f%[2]d(f%[2]d(x, fuel - 1), 0) ^ x; }\n", i+1, i)
	}
	source += "kernel void test(global uint *p) { p[get_global_id(0)] = f40(get_global_id(0), 2); }"
	agreeOnDevices(t, frontEnd{}.compile(t, source, ""), twoGroups)
}

func TestSharedFunctions(t *testing.T) {
	opt.AlwaysShare(t)
	source := string(check(os.ReadFile("testdata/shared.cl"))(t))
	for _, fe := range frontEnds[:3] {
		t.Run(fe.String(), func(t *testing.T) { agreeOnDevices(t, fe.compile(t, source, ""), twoGroups) })
	}
}

func TestSharedRandomKernels(t *testing.T) {
	opt.AlwaysShare(t)
	for seed := range uint64(*seeds) {
		k := randkernel.Generate(seed)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			agreeOnDevices(t, check(k.Module())(t), func() *device.Launch {
				l, _ := k.Launch()
				return l
			})
		})
	}
}

func TestSharedRecursionIsRefused(t *testing.T) {
	opt.AlwaysShare(t)
	source := "int f(int x) { return x ? f(x - 1) + f(x / 2) : 1; } kernel void test(global int *p) { *p = f(*p); }"
	_, err := opt.Flatten(prepare(t, frontEnd{}.compile(t, source, ""), "test"))
	if err == nil || !strings.Contains(err.Error(), "recursion is not supported") {
		t.Errorf("got %v", err)
	}
}

func TestWideJoins(t *testing.T) {
	var cases, exits strings.Builder
	for i := range 150 {
		fmt.Fprintf(&cases, "case %d: x += p[id] + %d; y ^= x; break;\n", 2*i, i*i)
		fmt.Fprintf(&exits, "if (x %% 331 == %d) { p[id] = y; break; } if (x %% 337 == %[1]d) { p[id]++; continue; } x += %[1]d;\n", i)
	}
	source := fmt.Sprintf(`
		__attribute__((noinline)) uint f(global uint *p, uint id) {
			uint x = id * 7, y = 1;
			for (int n = 0; n++ < 4;) { switch (x %% 320) { %s } %s }
			return x + y;
		}
		kernel void test(global uint *p) { uint x = f(p, get_global_id(0)); p[get_global_id(0)] += x; }`, &cases, &exits)
	for _, fe := range frontEnds[:2] {
		t.Run(fe.String(), func(t *testing.T) {
			agreeOnDevices(t, fe.compile(t, source, ""), twoGroups)
		})
	}
}

// What is known of each loop's hash rests on the loop before. The bounds checks must not pay for that twice over at each.
func TestChainOfLoops(t *testing.T) {
	stage := "for (int i = 0; i < n; i++) { h = rotate(h * 0x9e3779b1u, 5u) + i; if (h & 8) sum += p[40 + h % 64]; } h ^= 3;\n"
	m := frontEnd{}.compile(t, "kernel void test(global uint *p) { uint h = get_global_id(0), sum = 0; int n = get_num_groups(0);\n"+
		strings.Repeat(stage, 40)+"p[get_global_id(0)] = sum + h; }", "")
	agreeOnDevices(t, m, func() *device.Launch { return oneDimension(40, 20, make([]byte, 4*104)) })
}
