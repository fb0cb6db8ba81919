//go:build linux

package safety

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/weftcompute/weft/cuda"
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/testenv"
)

// eachGPUStray runs test for the cases that need no pointer to the host's memory.
func eachGPUStray(t *testing.T, test func(t *testing.T, c stray, f *ir.Func)) {
	for _, c := range strays {
		if !strings.Contains(c.body, "s.p") && !strings.Contains(c.body, "s.q") {
			t.Run(c.body, func(t *testing.T) { test(t, c, build(t, kernelOf(c.body))) })
		}
	}
}

func portable(f *ir.Func) *guard.Portable {
	return must(guard.MakePortable(must(device.Flat(f, builtin.PTX))))
}

// A standIn is the interpreter in a GPU's place. What it catches itself has got past the checks.
type standIn struct{ f *ir.Func }

func (s standIn) Run(ctx context.Context, l *device.Launch) error {
	if err := interp.Run(ctx, s.f, l); err != nil {
		return fmt.Errorf("not caught: %s", err.Error())
	}
	return nil
}

func TestChecksForGPUs(t *testing.T) {
	s := newScene(t)
	eachGPUStray(t, func(t *testing.T, c stray, f *ir.Func) {
		p := portable(f)
		if err := p.Func.Verify(); err != nil {
			t.Fatal(err)
		}
		for _, s.far = range c.fars() {
			c.expect(t, "a stand-in", s.far, p.Run(t.Context(), standIn{p.Func}, s.launch()))
		}
	})
}

func TestChecksForGPUsAssemble(t *testing.T) {
	ptxas := testenv.Tool(t, "ptxas")
	var header, entries string
	eachGPUStray(t, func(t *testing.T, _ stray, f *ir.Func) {
		f = portable(f).Func
		f.Name = fmt.Sprint("test", len(entries))
		opt.Specialise(f, opt.Facts{Local: [3]int{items, 1, 1}, Dims: 1})
		opt.Optimise(f)
		if err := f.Verify(); err != nil {
			t.Fatal(err)
		}
		k := must(ptx.Compile(f, ptx.Config{Local: [3]int{items, 1, 1}, Statics: make([]uint64, len(f.Module.Globals))}))
		at := strings.Index(k.Text, ".visible .entry")
		header, entries = k.Text[:at], entries+k.Text[at:]
	})
	path := filepath.Join(t.TempDir(), "kernels.ptx")
	if err := os.WriteFile(path, []byte(header+entries), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), ptxas, "-arch=sm_90", "-O0", "-o", path+".cubin", path).CombinedOutput(); err != nil {
		t.Errorf("ptxas: %v\n%s", err, out)
	}
}

func TestStrayAccessesOnGPU(t *testing.T) {
	gpu, err := registry.Open("cuda")
	if err != nil {
		t.Skip(err)
	}
	s := newScene(t)
	s.checks = device.Checked
	eachGPUStray(t, func(t *testing.T, c stray, f *ir.Func) {
		k := load(t, gpu, f)
		for _, s.far = range c.fars() {
			_, err := s.result(t, k)
			c.expect(t, "the GPU", s.far, err)
		}
	})
}

// Checks change nothing for a kernel that stays in bounds: on a GPU, if there is one.
func TestChecksForGPUsPassRandomKernels(t *testing.T) {
	gpu, _ := registry.Open("cuda")
	for seed := range uint64(12) {
		rk := randkernel.Generate(seed)
		m := must(rk.Module())
		want := must(rk.RunModule(t.Context(), interp.New(), m))
		l, got := rk.Launch()
		var err error
		if l.Checks = device.Checked; gpu != nil {
			err = load(t, gpu, m.Func("test")).Run(t.Context(), l)
		} else {
			p := portable(m.Func("test"))
			err = p.Run(t.Context(), standIn{p.Func}, l)
		}
		if err = cmp.Or(err, randkernel.Compare(got, want)); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
