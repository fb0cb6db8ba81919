package weft_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/testenv"
)

func onEachDevice(t *testing.T, test func(*testing.T, *weft.Device)) {
	for _, d := range weft.Devices() {
		t.Run(d.String(), func(t *testing.T) { test(t, d) })
	}
}

// build returns the first kernel of source.
func build(t testing.TB, d *weft.Device, source string, options ...weft.Option) *weft.Kernel {
	t.Helper()
	prog, err := weft.Compile(source, append(options, weft.On(d))...)
	if err != nil {
		t.Fatal(err)
	}
	k, err := prog.Kernel(prog.Kernels()[0].Name)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestOpen(t *testing.T) {
	if d, err := weft.Open(""); err != nil || d != weft.Devices()[0] {
		t.Errorf("the default device is %v, %v", d, err)
	}
	for name, want := range map[string]string{"abacus": "this machine has", "interp:1": "unknown device", "cpu:z80": "z80"} {
		_, err := weft.Open(name)
		wantError(t, err, want)
	}
}

func TestCompileErrors(t *testing.T) {
	_, err := weft.Compile("kernel void k(void) {\n  x = 1;\n}")
	wantError(t, err, "source:2:3:")
	_, err = weft.CompileFiles(nil)
	wantError(t, err, "no files")
	_, err = weft.Compile("", weft.Std("CL9"))
	wantError(t, err, "CL9")

	prog, err := weft.Compile("int missing(void); kernel void a(global int *x) { *x = missing(); } kernel void b(void) {}")
	if err == nil {
		_, err = prog.Kernel("c")
		wantError(t, err, `no kernel named "c"; the program has a, b`)
		_, err = prog.Kernel("a")
	}
	wantError(t, err, "missing")
}

func TestWarnings(t *testing.T) {
	var got []string
	_, err := weft.Compile("#warning take care\nkernel void k() {}", weft.Warnings(func(message string) { got = append(got, message) }))
	if err != nil || len(got) != 1 || !strings.Contains(got[0], "take care") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestIncludesComeOnlyFromTheFS(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(dir+"/in", 0o777), os.WriteFile(dir+"/secret.h", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, name := range []string{"secret.h", "../secret.h", dir + "/secret.h"} {
		for _, options := range [][]weft.Option{nil, {weft.Includes(os.DirFS("in"))}} {
			_, err := weft.Compile(`#include "`+name+`"`, options...)
			wantError(t, err, "secret.h")
		}
	}
	fsys := fstest.MapFS{"lib/a.h": {Data: []byte(`#include "../b.h"`)}, "b.h": {Data: []byte("kernel void b(void) {}")}}
	if k := build(t, nil, "#include <a.h>", weft.Includes(fsys, "lib")); k.Signature().Name != "b" {
		t.Errorf("got %v", k.Signature())
	}
}

func TestKernelsShareVariables(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		for range 2 { // each program starts afresh
			prog, err := weft.Compile(`global int count = 40; global int *global where = &count;
				kernel void add(global int *out) { count++; }
				kernel void get(global int *out) { *out = *where; }`, weft.On(d))
			if err != nil {
				t.Fatal(err)
			}
			out := make([]int32, 1)
			for _, name := range []string{"add", "add", "get"} {
				k, err := prog.Kernel(name)
				if err == nil {
					err = k.Run(t.Context(), weft.Grid(1), out)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			if out[0] != 42 {
				t.Errorf("got %d", out[0])
			}
		}
	})
}

func TestSlicesMayOverlap(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		k := build(t, d, "kernel void k(global int *a, global int *b) { a[1] = 1; b[0] += 2; a[0] = a[1]; }")
		data := make([]int32, 4)
		if err := errors.Join(k.Run(t.Context(), weft.Grid(1), data[:2], data[2:]), k.Run(t.Context(), weft.Grid(1), data[:2], data[1:])); err != nil {
			t.Fatal(err)
		}
		if want := []int32{3, 3, 2, 0}; !slices.Equal(data, want) {
			t.Errorf("got %v, want %v", data, want)
		}
	})
}

func TestBoundsChecks(t *testing.T) {
	const source = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		buffer, err := weft.NewBuffer[int32](d, 4)
		if err != nil {
			t.Fatal(err)
		}
		for _, on := range []bool{true, false} {
			got, checked := make([]int32, 4), on || d.String() == "interp"
			err := build(t, d, source, weft.BoundsChecks(on)).Run(t.Context(), weft.Grid(3), buffer.Slice(1, 3))
			if fault, ok := errors.AsType[*weft.Fault](err); ok != checked || ok && fault.Item[0] != 2 {
				t.Errorf("with checks %v, got %v", on, err)
			}
			if err := buffer.Read(got); err != nil || (got[3] == 0) != checked {
				t.Errorf("with checks %v, got %v, %v", on, got, err)
			}
		}
	})
}

func TestBuffers(t *testing.T) {
	_, err := weft.NewBuffer[[]int](nil, 1)
	wantError(t, err, "Go pointers")
	_, err = weft.NewBuffer[int](nil, -1)
	wantError(t, err, "-1 elements")
	_, err = weft.NewBuffer[[1 << 20]byte](nil, 1<<30)
	wantError(t, err, "cannot")

	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		b, err := weft.NewBuffer[int16](d, 4)
		if err != nil {
			t.Fatal(err)
		}
		k := build(t, d, "kernel void k(global short *x) { x[1] = x[0] + 1; }")
		middle, got := b.Slice(1, 4).Slice(0, 2), make([]int16, 4)
		err = errors.Join(middle.Write([]int16{7}), k.Run(t.Context(), weft.Grid(1), middle), b.Read(got))
		if err != nil || !slices.Equal(got, []int16{0, 7, 8, 0}) {
			t.Errorf("got %v, %v", got, err)
		}
		wantError(t, middle.Read(got), "the buffer has 2")
		if other := weft.Devices()[0]; other != d {
			wantError(t, build(t, other, "kernel void k(global short *x) {}").Run(t.Context(), weft.Grid(1), b), "the buffer is on "+d.String())
		}
		if err := errors.Join(b.Close(), b.Close()); err != nil {
			t.Error(err)
		}
		for _, err := range []error{b.Read(got), middle.Write(nil), k.Run(t.Context(), weft.Grid(1), middle)} {
			if !errors.Is(err, weft.ErrClosed) {
				t.Errorf("after Close, got %v", err)
			}
		}
	})
}

func TestCloseWaitsForLaunches(t *testing.T) {
	b, err := weft.NewBuffer[int32](nil, 4)
	if err != nil {
		t.Fatal(err)
	}
	k := build(t, nil, "kernel void k(global int *x) {}")
	var memory device.Memory
	k.Intercept(func(l *device.Launch) {
		if memory = l.Args[0].Memory; b.Close() != nil || memory.Size() != 16 {
			t.Error("the memory was freed under the launch")
		}
	})
	if err := k.Run(t.Context(), weft.Grid(1), b); err != nil || memory.Size() != 0 {
		t.Errorf("the memory was not freed after the launch: %v", err)
	}
}

func TestLaunchDoesNotAllocate(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes pools drop their items")
	}
	k := build(t, nil, "kernel void k(int n, float a, float2 v, global float *x, global int *y, local int *z) {}")
	k.Intercept(func(*device.Launch) {})
	x := make([]float32, 1000)
	y, err := weft.NewBuffer[int32](nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	allocs := testing.AllocsPerRun(100, func() {
		x[0]++
		err = k.Run(t.Context(), weft.Grid(len(x)).Group(8), len(x), x[0], [2]float32{x[0]}, x, y, weft.Local[int32](len(x)))
	})
	if allocs != 0 || err != nil {
		t.Errorf("got %v allocations, %v", allocs, err)
	}
}

func TestConcurrentUse(t *testing.T) {
	const source = "kernel void k(global int *x, int add) { x[get_global_id(0)] += add; }"
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		shared, err := weft.Compile(source, weft.On(d))
		if err != nil {
			t.Fatal(err)
		}
		use := func(prog *weft.Program, add int32) {
			x := make([]int32, 256)
			k, err := prog.Kernel("k")
			for i := 0; i < 8 && err == nil; i++ {
				err = k.Run(t.Context(), weft.Grid(len(x)).Group(16<<(i%3)), x, add)
			}
			if err != nil || slices.Min(x) != 8*add || slices.Max(x) != 8*add {
				t.Errorf("adding %d: got %v, %v", add, x, err)
			}
		}
		var all sync.WaitGroup
		for i := range int32(16) {
			all.Go(func() { use(shared, i) })
			all.Go(func() {
				if own, err := weft.Compile(source, weft.On(d)); err != nil {
					t.Error(err)
				} else {
					use(own, i)
				}
			})
		}
		all.Wait()
	})
}

// The kernel ends only when it is cancelled, which happens only once collections have finished beside it.
func TestEndlessKernel(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		if d.Info().GPU {
			t.Skip("a GPU cannot stop a kernel")
		}
		k := build(t, d, `kernel void k(volatile global int *x, int forever) {
			do x[get_global_id(0)]++; while (forever);
		}`)
		x, grid := make([]int32, 256), weft.Grid(256).Group(32)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for range 5 {
				time.Sleep(10 * time.Millisecond)
				runtime.GC()
			}
			cancel()
		}()
		for range 2 {
			if err := k.Run(ctx, grid, x, 1); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		}
		clear(x)
		if err := k.Run(t.Context(), grid, x, 0); err != nil || slices.Min(x) != 1 || slices.Max(x) != 1 {
			t.Errorf("afterwards, got %v, %v", x, err)
		}
	})
}

// Only cgo and purego make a Go program link dynamically.
func TestLinksStatically(t *testing.T) {
	tool := testenv.Tool(t, "go")
	for _, cgo := range []string{"0", "1"} {
		list := exec.CommandContext(t.Context(), tool, "list", "-deps", "-f", "{{.ImportPath}} {{if .CgoFiles}}cgo{{end}} {{.Error}}", ".")
		list.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
		out, err := list.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		for line := range strings.Lines(string(out)) {
			if strings.Contains(line, "purego") || strings.Contains(line, " cgo") {
				t.Errorf("with CGO_ENABLED=%s the package imports %s", cgo, line)
			}
		}
	}
}

func BenchmarkSmallLaunch(b *testing.B) {
	k := build(b, nil, "kernel void k(float a, global const float *x, global float *y) { size_t i = get_global_id(0); y[i] += a * x[i]; }")
	x, y := make([]float32, 64), make([]float32, 64)
	b.ReportAllocs()
	for b.Loop() {
		if err := k.Run(b.Context(), weft.Grid(len(x)), 2.0, x, y); err != nil {
			b.Fatal(err)
		}
	}
}
