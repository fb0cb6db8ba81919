package interp_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/testenv"
)

// run launches the kernel named test.
func run(t *testing.T, name, text string, l *device.Launch) error {
	t.Helper()
	return runOn(t, interp.New(), name, text, l)
}

func runOn(t *testing.T, d device.Device, name, text string, l *device.Launch) error {
	t.Helper()
	m, err := source.Build(clc.Options{}, source.File{Name: name, Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	program, err := d.Load(m)
	if err != nil {
		t.Fatal(err)
	}
	k, err := program.Kernel(m.Func("test"))
	if err != nil {
		return err
	}
	return k.Run(t.Context(), l)
}

func TestFiles(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r, err := testenv.LoadReport(path)
			if err != nil {
				t.Fatal(err)
			}
			out := make([]int32, len(r.Expect))
			if err := run(t, r.Name, r.Source, launchOver(out, r.Global, r.Local)); err != nil || !slices.Equal(out, r.Expect) {
				t.Errorf("got %v, %v; want %v", out, err, r.Expect)
			}
		})
	}
}

func TestFaults(t *testing.T) {
	const prelude = `constant int table[2] = {1, 2}; typedef struct { int *p; } box; ` +
		`int endless(int n) { return endless(n + 1) + 1; } int *dangling(void) { int x = 1; return &x; }
kernel void test(global int *out) { int i = get_global_id(0);
`
	for body, want := range map[string]string{
		"out[i + 1] = 0;":                                         "k.cl:3: kernel test, work-item 3: write out of bounds: index 4 of buffer out, which has length 4",
		"out[0] = out[i - 1];":                                    "work-item 0: read out of bounds: index -1 of buffer out",
		"out[1L << 40] = 1;":                                      "index 1099511627776 of buffer out",
		"vstore4((int4)0, 0, out + 1);":                           "k.cl:3: kernel test, work-item 0: write out of bounds: index 4 of buffer out",
		"atomic_inc(out + 4);":                                    "write out of bounds: index 4 of buffer out",
		"int a[2], b[2]; a[i * 4] = b[0];":                        "work-item 1: write out of bounds: index 4 of private variable a, which has length 2",
		"int a[2], b[9]; box x = {a}, y = x; y.p[4] = 0;":         "index 4 of private variable a",
		"local int a[2], b[9]; a[i * 4] = b[0];":                  "index 4 of local variable a",
		"out[0] = table[i];":                                      "work-item 2: read out of bounds: index 2 of variable table",
		"*(global int *)(size_t)table = 0;":                       "write to variable table, which is constant",
		"*(global int *)((size_t)out + 16) = 0;":                  "index 4 of buffer out",
		"*(global int *)0x12345678 = 0;":                          "write at address 0x12345678, which is in nothing",
		"out[0] = *(global int *)0;":                              "read through a null pointer",
		"out[0] = *dangling();":                                   "which is in no buffer or variable",
		"out[0] = endless(0);":                                    "k.cl:1: kernel test, work-item 0: calls nest more than",
		"char huge[1 << 30]; huge[i] = 1; out[0] = huge[out[1]];": "MiB of private memory",
	} {
		guarded := make([]int32, 12)
		err := run(t, "k.cl", prelude+body+"}", launchOver(guarded[4:8], 4, 4))
		if fault, ok := errors.AsType[*device.Fault](err); !ok || !strings.Contains(fault.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", body, err, want)
		}
		if slices.Max(guarded[:4])|slices.Max(guarded[8:]) != 0 {
			t.Errorf("%s wrote outside its buffer: %v", body, guarded)
		}
	}
}

func TestMemoryStartsAsZeros(t *testing.T) {
	out := []int32{1, 1, 1, 1, 1, 1, 1, 1}
	err := run(t, "k.cl", `kernel void test(global int *out) {
		local int shared[2]; int own[2], l = get_local_id(0);
		out[get_global_id(0)] = shared[l] + own[l];
		shared[l] = own[0] = own[1] = 5;
	}`, launchOver(out, 8, 2))
	if err != nil || slices.Max(out) != 0 {
		t.Errorf("got %v, %v", out, err)
	}
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		"load fp128, ptr addrspace(1) %out":                "does not support the type fp128",
		"load [100000000000 x i32], ptr addrspace(1) %out": "does not support a value as large as",
	} {
		text := "define spir_kernel void @test(ptr addrspace(1) %out) {\n%x = " + body + "\nret void\n}"
		if err := run(t, "k.ll", text, launchOver(make([]int32, 4), 1, 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}
