package builtin_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

func ready(t testing.TB, d device.Device, m *ir.Module) device.Kernel {
	t.Helper()
	program, err := d.Load(m)
	if err != nil {
		t.Fatal(err)
	}
	kernel, err := program.Kernel(m.Func("k"))
	if err != nil {
		t.Fatal(err)
	}
	return kernel
}

// printed runs a kernel whose one parameter points to an int for each work-item.
func printed(t *testing.T, k device.Kernel, ints []int32) (string, error) {
	t.Helper()
	var out strings.Builder
	err := k.Run(t.Context(), &device.Launch{
		Grid:   device.Grid{Dims: 1, Global: [3]int{len(ints), 1, 1}},
		Args:   []device.Arg{{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&ints[0])), 4*len(ints))}},
		Output: &out,
	})
	return out.String(), err
}

// The scalar results are those of C's printf.
var conversions = [][2]string{
	{`"plain 100%%"`, "plain 100%"},
	{`"%d %i %u %x %X %o", -5, INT_MIN, -1, 255, 255, 8`, "-5 -2147483648 4294967295 ff FF 10"},
	{`"%5d|%-5d|%05d|%+d|% d|%.3d|%08.3d|%.0d|", 42, 42, -42, 42, 42, -7, 7, 0`, "   42|42   |-0042|+42| 42|-007|     007||"},
	{`"%#x %#X %#o %#x %#o %#06x %+u", 255, 255, 8, 0, 0, 1, 1`, "0xff 0XFF 010 0 0 0x0001 1"},
	{`"%hhd %hhu %hd %hx %ld %lu %d", 200, -1, 70000, -1, LONG_MIN, -1L, (size_t)3`, "-56 255 4464 ffff -9223372036854775808 18446744073709551615 3"},
	{`"%f %.2f %8.3f|%-8.1f|%+08.2f %#.0f %.0f", 1.5f, 2.675, -1.0f, 1.25, 3.14159, 2.0, 2.5`, "1.500000 2.67   -1.000|1.2     |+0003.14 2. 2"},
	{`"%e %.1E %.0e", 12345.678, 1e-100, 0.0`, "1.234568e+04 1.0E-100 0e+00"},
	{`"%g %g %g %g %G %#g %.0g %g %g", 100000.0, 1e6, 0.0001, 0.00001, 1e-10, 1.0, 25.0, 999999.5, -0.0`, "100000 1e+06 0.0001 1e-05 1E-10 1.00000 2e+01 1e+06 -0"},
	{`"%a %A %.2a %a %a %010a", 1.0, 0.1f, 3.0, 0.0, 0x1p100, -2.0`, "0x1p+0 0X1.99999AP-4 0x1.80p+1 0x0p+0 0x1p+100 -0x0001p+1"},
	{`"%f %F %05f %+e %G", INFINITY, -INFINITY, INFINITY, fabs(NAN), fabs(NAN)`, "inf -INF   inf +nan NAN"},
	{`"%c%3c|%s|%6s|%-6s|%.2s|%s|", 'a', 'b', "héllo", "ab", "ab", "abc", ""`, "a  b|héllo|    ab|ab    |ab||"},
	{`"%*d|%*d|%.*s|%%%s", 4, 1, -4, 1, 2, "abc", "d"`, "   1|1   |ab|%d"},
	{`"%p %s %p", (global int *)16, "s", (global int *)0`, "0x10 s 0x0"},
	{`"%2.2v4hlf", (float4)(1, 2, 3, 4)`, "1.00,2.00,3.00,4.00"},
	{`"%#v4hhx %v3hd %v2ld", (uchar4)(0xfa, 0xfb, 0xfc, 0xfd), (short3)(-1, 2, -3), (long2)(-1, 1L << 40)`, "0xfa,0xfb,0xfc,0xfd -1,2,-3 -1,1099511627776"},
	{`"%v2hf %v8lg %v16hld", (half2)(0.5h, 2), (double8)1.5, (int16)7`, "0.500000,2.000000 1.5" + strings.Repeat(",1.5", 7) + " 7" + strings.Repeat(",7", 15)},
	{`"%d %f %v2hld %y %d %", 1.5, 1, 2, 3`, "%d %f %v2hld %y %d %"},
	{`p[0] ? "yes %s" : "no %s", p[0] ? "a" : "b"`, "no b"},
}

func TestPrintfConversions(t *testing.T) {
	source := "kernel void k(global int *p) {\n"
	for _, c := range conversions {
		source += fmt.Sprintf("printf(%s); printf(\"\\n\");\n", c[0])
	}
	source += "}"
	check := func(t *testing.T, d device.Device, m *ir.Module) {
		got, err := printed(t, ready(t, d, m), []int32{0})
		lines := strings.Split(got, "\n")
		if err != nil || len(lines) != len(conversions)+1 {
			t.Fatalf("got %q, %v", got, err)
		}
		for i, c := range conversions {
			if lines[i] != c[1] {
				t.Errorf("printf(%s) gives %q, want %q", c[0], lines[i], c[1])
			}
		}
	}
	onDevices(t, func(t *testing.T, d device.Device) {
		check(t, d, compile(t, source))
		t.Run("clang", func(t *testing.T) {
			check(t, d, throughClang(t, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"+source))
		})
	})
}

func throughClang(t *testing.T, source string) *ir.Module {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.cl")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	m, err := llvm.Parse("test.ll", testenv.Clang(t, 14, path, "-O1", "-w"))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestPrintfFromManyItems(t *testing.T) {
	m := compile(t, `
		int report(int i) {
			char name[] = {'a' + i % 26, i & 1 ? '!' : 0, 0};
			return printf("%03d %s\n", i, name);
		}
		int twice(int i) { return report(i) + report(i); }
		kernel void k(global int *p) {
			int i = get_global_id(0);
			p[i] = i % 3 ? twice(i) : 1;
		}`)
	var want []string
	for i := range 200 {
		if line := fmt.Sprintf("%03d %c%s\n", i, 'a'+i%26, "!"[:i&1]); i%3 != 0 {
			want = append(want, line, line)
		}
	}
	onDevices(t, func(t *testing.T, d device.Device) {
		k := ready(t, d, m)
		for range 2 { // nothing is left of the first launch
			results := make([]int32, 200)
			got, err := printed(t, k, results)
			if err != nil || !slices.Equal(slices.Sorted(strings.Lines(got)), want) || results[0] != 1 || results[1] != 0 {
				t.Fatalf("got %q, %v and %v", got, results, err)
			}
		}
	})
}

func TestPrintfOverflow(t *testing.T) {
	const items = 4096
	m := compile(t, `kernel void k(global int *p) { long16 v = 0; p[get_global_id(0)] = printf("~"`+strings.Repeat(", v", 32)+`, 0, 0, 0); }`)
	onDevices(t, func(t *testing.T, d device.Device) {
		results := make([]int32, items)
		got, err := printed(t, ready(t, d, m), results)
		failed := 0
		for _, r := range results {
			failed -= int(r)
		}
		want := strings.Repeat("~", items-failed) + fmt.Sprintf("\nweft: kernel k: %d calls of printf printed nothing", failed)
		if err != nil || failed == 0 || failed > items/10 || !strings.HasPrefix(got, want) {
			t.Errorf("%d calls failed, and the output ends in %q: %v", failed, strings.TrimLeft(got, "~"), err)
		}
	})
}

type brokenWriter struct{ err error }

func (w brokenWriter) Write([]byte) (int, error) { return 0, w.err }

func TestPrintfReportsItsWriter(t *testing.T) {
	onDevices(t, func(t *testing.T, d device.Device) {
		w := brokenWriter{errors.New("disk full")}
		l := &device.Launch{Grid: device.Grid{Dims: 1, Global: [3]int{1, 1, 1}}, Output: w}
		if err := ready(t, d, compile(t, `kernel void k() { printf("x"); }`)).Run(t.Context(), l); !errors.Is(err, w.err) {
			t.Errorf("got %v", err)
		}
	})
}

func TestPrintfSpellings(t *testing.T) {
	m, err := llvm.Parse("test.ll", `
@format = addrspace(1) constant [6 x i8] c"%d %g\00"
declare i32 @_Z18__spirv_ocl_printfPU3AS4Kcz(ptr addrspace(4), ...)
declare i32 @_Z18__spirv_ocl_printfPU3AS1cif(ptr addrspace(1), i8, float)
define spir_kernel void @k(ptr addrspace(1) %p) {
  call i32 (ptr addrspace(4), ...) @_Z18__spirv_ocl_printfPU3AS4Kcz(ptr addrspace(4) addrspacecast (ptr addrspace(1) @format to ptr addrspace(4)), i1 true, double 2.0)
  call i32 @_Z18__spirv_ocl_printfPU3AS1cif(ptr addrspace(1) @format, i8 -3, float 0.5)
  ret void
}`)
	if err != nil {
		t.Fatal(err)
	}
	onDevices(t, func(t *testing.T, d device.Device) {
		if got, err := printed(t, ready(t, d, m), []int32{0}); got != "1 2-3 0.5" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestFailures(t *testing.T) {
	const prelude = "void __assert_fail(constant char *, constant char *, uint, constant char *);\n" +
		"void __devicelib_assert_fail(char *, char *, int, char *, ulong, ulong, ulong, ulong, ulong, ulong);\n"
	for failure, want := range map[string]string{
		`__builtin_trap()`:                        "test.cl:6: kernel k, work-item 37: trap",
		`assert(i < 0)`:                           "test.cl:6: kernel k, work-item 37: assertion failed",
		`__assert_fail("a < b", "lib.h", 9, "f")`: "lib.h:9: kernel k, work-item 37: assertion failed: a < b",
		`char s[] = "x", file[] = "x.cpp"; __devicelib_assert_fail(s, file, 3, s, 0, 0, 0, 0, 0, 0)`: "x.cpp:3: kernel k, work-item 37: assertion failed: x",
	} {
		source := prelude + `void check(global int *p, int i) {
			if (p[i] == 0) return;
			printf("item %d", i); ` + failure + `;
			p[i] = 2;
		}
		kernel void k(global int *p) { check(p, get_global_id(0)); barrier(CLK_GLOBAL_MEM_FENCE); }`
		withOverrides(t, func(t *testing.T, d device.Device) {
			k, ints := ready(t, d, compile(t, source)), make([]int32, 64)
			ints[37] = 1
			got, err := printed(t, k, ints)
			if _, ok := errors.AsType[*device.Fault](err); !ok || err.Error() != want || got != "item 37" || ints[37] != 1 {
				t.Errorf("%s prints %q, leaves %d and returns %v; want %s", failure, got, ints[37], err, want)
			}
			if got, err := printed(t, k, make([]int32, 64)); got != "" || err != nil {
				t.Errorf("after %s, a good launch gives %q, %v", failure, got, err)
			}
		})
	}
}

func TestEveryItemFails(t *testing.T) {
	onDevices(t, func(t *testing.T, d device.Device) {
		_, err := printed(t, ready(t, d, compile(t, "kernel void k(global int *p) { assert(p[get_global_id(0)]); }")), make([]int32, 1<<16))
		if fault, ok := errors.AsType[*device.Fault](err); !ok || fault.Where != "test.cl:2" || fault.What != "assertion failed" {
			t.Errorf("got %v", err)
		}
		if _, err := printed(t, ready(t, d, compile(t, "#define NDEBUG\nkernel void k(global int *p) { assert(*p); }")), []int32{0}); err != nil {
			t.Errorf("with NDEBUG, got %v", err)
		}
	})
}
