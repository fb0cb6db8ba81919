package cuda

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/testenv"
)

var seeds = flag.Uint64("seeds", 50, "how many random kernels to run")

func TestReports(t *testing.T) {
	g := needGPU(t)
	for _, r := range testenv.Reports(t) {
		t.Run(r.Name, func(t *testing.T) { expect(t, g, r, compile(t, r.Name, r.Source, "")) })
	}
}

func TestAcceptance(t *testing.T) {
	g := needGPU(t)
	for _, c := range testenv.Acceptance(t) {
		t.Run(c.Name, func(t *testing.T) {
			var files []source.File
			for _, path := range c.Paths {
				data, err := os.ReadFile(path)
				check(t, err)
				files = append(files, source.File{Name: path, Data: data})
			}
			m, err := source.Build(clc.Options{}, files...)
			check(t, err)
			expect(t, g, c.Report, m)
		})
	}
}

func expect(t *testing.T, d device.Device, r testenv.Report, m *ir.Module) {
	t.Helper()
	out := make([]int32, len(r.Expect))
	l := &device.Launch{Grid: gridOf([]int{r.Global}, []int{r.Local}), Args: []device.Arg{ints(out)}}
	check(t, load(t, d, m, "test").Run(t.Context(), l))
	if !slices.Equal(out, r.Expect) {
		t.Errorf("got %v, want %v", out, r.Expect)
	}
}

func TestRandomKernels(t *testing.T) {
	g := needGPU(t)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			got, err := randkernel.Run(t.Context(), g, seed)
			check(t, err)
			want, err := randkernel.Run(t.Context(), interp.New(), seed)
			check(t, err)
			check(t, randkernel.Compare(got, want))
		})
	}
}

func TestBenchCases(t *testing.T) {
	g := needGPU(t)
	cases, err := benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", "cases"), nil, benchcase.Small)
	check(t, err)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			m, size := compile(t, c.Name+".cl", c.Source, c.Options), c.Sizes[benchcase.Small]
			run := func(d device.Device) []device.Arg {
				l := &device.Launch{Grid: gridOf(size.Global, size.Local)}
				for _, a := range size.Args {
					arg := device.Arg{Size: a.Local * a.Type.Size()}
					if a.Count > 0 {
						arg.Bytes = a.InitialData()
					} else if a.Local == 0 {
						arg.Bytes, _ = a.Scalar()
					}
					l.Args = append(l.Args, arg)
				}
				check(t, load(t, d, m, c.Kernel).Run(t.Context(), l))
				return l.Args
			}
			got, want := run(g), run(interp.New())
			for i, a := range size.Args {
				if a.Check != nil {
					check(t, a.Check.Compare(a.Type, got[i].Bytes, want[i].Bytes))
				}
			}
		})
	}
}

// Each kernel gets random memory, and must leave it as the interpreter does.
var likeTheInterpreter = []struct {
	name, source  string
	global, local []int
	args          func(memory []byte) []device.Arg // nil: all of it, as one buffer
}{
	{name: "ragged", global: []int{67, 5, 3}, source: `kernel void test(global int *p) { p[get_global_linear_id()] = get_global_size(0) + get_global_id(1); }`},
	{name: "tall", global: []int{1, 70000, 2}, local: []int{1, 1, 1}, source: `kernel void test(global int *p) {
		atomic_add(p + get_group_id(1) % 999, get_group_id(1) * get_num_groups(1) + get_global_id(2)); }`},
	{name: "deep", global: []int{4, 3, 200}, local: []int{2, 3, 100}, source: `kernel void test(global int *p) {
		p[get_global_linear_id()] = get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2) + get_local_size(2); }`},
	{name: "registers", global: []int{1024}, local: []int{1024}, source: `kernel void test(global uint *p) {
		uint a[128], id = get_global_id(0);
		#pragma unroll
		for (int i = 0; i < 128; i++) a[i] = p[(id + i * i) % 4096];
		barrier(CLK_GLOBAL_MEM_FENCE);
		#pragma unroll
		for (int i = 0; i < 128; i++) p[id] = p[id] * a[i] + a[127 - i]; }`},
	{name: "early return", global: []int{128}, local: []int{128}, source: `kernel void test(global int *p) {
		local int t[128]; int id = get_local_id(0);
		if (id >= 45) return;
		t[id] = p[id]; barrier(CLK_LOCAL_MEM_FENCE); p[id] = t[44 - id]; }`},
	{name: "null", global: []int{1}, args: func(m []byte) []device.Arg { return []device.Arg{{Bytes: m}, {}, {Size: 4}} },
		source: `kernel void test(global int *p, global int *none, local int *arg) {
		local int l; int own; local int *volatile ln = 0; private int *volatile pn = 0;
		int *volatile g[] = {ln, pn, none, &l, &own, arg, p};
		for (int i = 0; i < 7; i++) p[i] = !g[i];
		p[7] = (local int *)g[0] == 0; p[8] = (local int *)g[3] == &l; ln = &l; p[9] = ln != 0; ln = arg; p[10] = ln != 0; }`},
	{name: "much local memory", global: []int{64}, local: []int{64},
		args: func(m []byte) []device.Arg { return []device.Arg{{Bytes: m}, {Size: 3}, {Size: 8000}} },
		source: `kernel void test(global int *p, local char *c, local int4 *d) {
		local int t[13000]; int id = get_local_id(0);
		t[12999 - id] = p[id]; d[499 - id] = p[id + 64]; if (id < 3) c[id] = id;
		barrier(CLK_LOCAL_MEM_FENCE); p[id] = t[12936 + id] + d[436 + id].z + c[id % 3]; }`},
	{name: "by value", global: []int{16},
		args: func(m []byte) []device.Arg {
			return []device.Arg{{Bytes: m[:4096]}, {Bytes: m[4096:][:1]}, {Bytes: m[4200:][:36]}, {Bytes: m[4300:][:36]}, {Bytes: m[4400:][:64]}, {Bytes: m[5000:][:8000]}}
		},
		source: `typedef struct { char c; int a[8]; } small; typedef struct { int a[2000]; } big;
		kernel void test(global int *p, char c, small s, small u, long8 v, big b) {
		int id = get_global_id(0); small *either = id & 1 ? &s : &u;
		p[id] = c ^ s.a[id & 7] ^ either->a[id / 2] ^ v.s7 ^ b.a[id * 100]; }`},
	{name: "overlap", global: []int{1},
		args: func(m []byte) []device.Arg {
			return []device.Arg{{Bytes: m[:400]}, {Bytes: m[20:500]}, {Bytes: m[8:40]}}
		},
		source: `kernel void test(global uint4 *a, global uint4 *b, global const uint *c) { for (int i = 0; i < 20; i++) b[i] = a[i] + a[i + 1] + c[i & 7]; }`},
	{name: "packed", global: []int{50}, source: `typedef struct __attribute__((packed)) { char c; long l; short s; } odd;
		kernel void test(global odd *p) { int i = get_global_id(0); p[i].l ^= p[i].s; p[i].s = p[i].c; }`},
	{name: "half", global: []int{500}, source: `kernel void test(global half *p) {
		int i = get_global_id(0); float x = vload_half(i, p); vstore_half(isnan(x) ? 0 : x * 0.37f, i, p); }`},
	{name: "rounding", global: []int{500}, source: `kernel void test(global int4 *p) {
		int i = get_global_id(0); float x = p[i].x % 1200 * 0.25f;
		p[i] = (int4)(convert_uchar_sat_rte(x), convert_char_sat_rtn(x), convert_int_rtp(x), (int)fmin(rint(x), 7.5f)); }`},
	{name: "wide loop", global: []int{8}, source: `kernel void test(global uint *p) {
		int row = get_global_id(0); uint last = 0, sum = 0;
		for (int i = 0; i < 400; i++) { last = sum; sum = sum * 3 + p[16 + row * 400 + i]; }
		p[row] = sum; p[row + 8] = last; }`},
	{name: "sign of NaN", global: []int{500}, source: `kernel void test(global uint *p) {
		int i = get_global_id(0); float x = as_float(p[i] | 0x7fc00000); p[i] = as_uint(i & 1 ? -x : fabs(x)); }`},
	{name: "variables", global: []int{4}, source: `constant int a[] = {1, 2, 3, 4}; constant int *constant at[] = {a + 3, a + 1}; global int g[4] = {5, 6};
		kernel void test(global int *p) { int i = get_global_id(0); g[i] += *at[i & 1]; p[i] = g[i]; }`},
}

func TestLikeTheInterpreter(t *testing.T) {
	g := needGPU(t)
	for _, c := range likeTheInterpreter {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			run := func(d device.Device) []byte {
				memory := make([]byte, 1<<14)
				_, _ = rand.NewChaCha8([32]byte{}).Read(memory)
				l := &device.Launch{Grid: gridOf(c.global, c.local), Args: []device.Arg{{Bytes: memory}}}
				if c.args != nil {
					l.Args = c.args(memory)
				}
				check(t, build(t, d, c.source).Run(t.Context(), l))
				return memory
			}
			if got, want := run(g), run(interp.New()); !bytes.Equal(got, want) {
				check(t, randkernel.Compare(randkernel.Outputs{{Data: got}}, randkernel.Outputs{{Name: "memory", Elem: 4, Data: want}}))
			}
		})
	}
}

func TestFloatAtomics(t *testing.T) {
	m := compile(t, "test.ll", `define spir_kernel void @test(ptr addrspace(1) %p) {
		%a = atomicrmw fadd ptr addrspace(1) %p, float 0x36A0000000000000 monotonic
		%q = getelementptr float, ptr addrspace(1) %p, i64 1
		%b = atomicrmw fsub ptr addrspace(1) %q, float 1.0 monotonic
		%r = getelementptr float, ptr addrspace(1) %p, i64 2
		%c = atomicrmw fmin ptr addrspace(1) %r, float %b seq_cst
		ret void
	}`, "")
	out := make([]int32, 3)
	check(t, load(t, needGPU(t), m, "test").Run(t.Context(), row(1024, ints(out))))
	// 1024 times the least subnormal; -1024.0; -1023.0.
	if want := []int32{1024, 0xc4800000 - 1<<32, 0xc47fc000 - 1<<32}; !slices.Equal(out, want) {
		t.Errorf("got %x, want %x", out, want)
	}
}
