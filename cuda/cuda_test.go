package cuda

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
)

// needGPU skips, in CI too, where there is none.
func needGPU(t testing.TB) *gpu {
	t.Helper()
	d, err := registry.Open("cuda")
	if err != nil {
		t.Skip(err)
	}
	return d.(*gpu)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile(t testing.TB, name, source, options string) *ir.Module {
	t.Helper()
	opts, err := clc.ParseOptions(options)
	check(t, err)
	var m *ir.Module
	if strings.HasSuffix(name, ".ll") {
		m, err = llvm.Parse(name, source)
	} else {
		m, err = clc.Compile(name, source, opts)
	}
	check(t, err)
	m, err = link.Link(m)
	check(t, err)
	return m
}

func load(t testing.TB, d device.Device, m *ir.Module, name string) device.Kernel {
	t.Helper()
	p, err := d.Load(m)
	check(t, err)
	k, err := p.Kernel(m.Func(name))
	check(t, err)
	return k
}

// build returns the kernel test of an OpenCL C source.
func build(t testing.TB, d device.Device, source string) device.Kernel {
	t.Helper()
	return load(t, d, compile(t, "test.cl", source, ""), "test")
}

func gridOf(global, local []int) device.Grid {
	g := device.Grid{Dims: len(global), Global: [3]int{1, 1, 1}}
	if copy(g.Global[:], global); len(local) > 0 {
		g.Local = [3]int{1, 1, 1}
		copy(g.Local[:], local)
	}
	return g
}

func row(n int, args ...device.Arg) *device.Launch {
	return &device.Launch{Grid: gridOf([]int{n}, nil), Args: args}
}

func ints(s []int32) device.Arg {
	return device.Arg{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), 4*len(s))}
}

func word(n int) device.Arg {
	return device.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(n))}
}

func TestOpen(t *testing.T) {
	for _, name := range []string{"cuda:", "cuda:x", "cuda:-1", "cuda:9999"} {
		if _, err := registry.Open(name); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want an error that names it", name, err)
		}
	}
	d, err := registry.Open("cuda")
	if listed := slices.Contains(registry.List(), "cuda:0"); listed != (err == nil) {
		t.Errorf("listed is %v, but opening gives %v", listed, err)
	}
	if err != nil && libcuda.Init() != nil && !strings.Contains(err.Error(), "NVIDIA driver") {
		t.Errorf("the error does not name the driver: %v", err)
	}
	if err == nil && d.Info().Name != "cuda:0" {
		t.Errorf("cuda is %s", d.Info().Name)
	}
}

func TestFreeLocal(t *testing.T) {
	for global, want := range map[[3]int][3]int{
		{1, 1, 1}: {256, 1, 1}, {1000003, 1, 1}: {256, 1, 1}, {1000, 1000, 1}: {64, 4, 1}, {3, 1000, 1}: {4, 64, 1}, {1, 1, 1000}: {1, 1, 256},
	} {
		if got := freeLocal(global, plainThreads); got != want {
			t.Errorf("%v: got %v, want %v", global, got, want)
		}
	}
}
