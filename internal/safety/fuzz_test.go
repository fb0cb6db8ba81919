//go:build linux

package safety

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/ptx"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
)

// Each target gives bytes to a reader. What that accepts is compiled for every
// back end and run on fenced buffers. Any error will do but an internal one.

func FuzzOpenCLC(f *testing.F) { fuzz(f, nil) }

func FuzzLLVM(f *testing.F) { fuzz(f, llvm.Print) }

func FuzzBitcode(f *testing.F) { fuzz(f, llvm.WriteBitcode) }

func FuzzSPIRV(f *testing.F) {
	fuzz(f, func(w io.Writer, m *ir.Module) error {
		data, err := spirv.Write(m, spirv.WriteOptions{})
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	})
}

// fuzz starts from small programs, which write turns into its format.
func fuzz(f *testing.F, write func(io.Writer, *ir.Module) error) {
	for _, pattern := range []string{"testdata/reports/*.cl", "testdata/reports/*.ll", "bench/cases/[r-t]*/kernel.cl"} {
		for _, path := range must(filepath.Glob(filepath.Join(testenv.Root(), pattern))) {
			data := must(os.ReadFile(path))
			if write != nil {
				m, err := source.Build(clc.Options{}, source.File{Name: "k", Data: data})
				var out bytes.Buffer
				if err != nil || write(&out, m) != nil {
					continue // it needs a macro, or the format lacks something
				}
				data = out.Bytes()
			} else if filepath.Ext(path) != ".cl" {
				continue
			}
			f.Add(data)
		}
	}
	f.Fuzz(survive)
}

func survive(t *testing.T, data []byte) {
	failed := func(err error) bool {
		if err != nil && strings.Contains(err.Error(), "internal error") && !bytes.Contains(data, []byte("internal error")) {
			t.Fatal(err)
		}
		return err != nil
	}
	m, err := source.Build(clc.Options{}, source.File{Name: "k", Data: data})
	if failed(err) {
		return
	}
	_, err = ptx.Listing(m)
	failed(err)
	buffer := newFenced(t, 1024)
	for _, f := range source.Kernels(m) {
		for _, d := range hostDevices() {
			k, err := must(d.Load(m)).Kernel(f)
			l := anyLaunch(f, buffer)
			if failed(err) || l == nil || device.NewLimits(d.Info(), f).Check(l) != nil {
				continue
			}
			run := func(patience time.Duration) {
				ctx, stop := context.WithTimeout(t.Context(), patience)
				defer stop()
				failed(k.Run(ctx, l))
			}
			// A small launch is compiled in haste and a large one with care, whatever the time-out.
			if run(20 * time.Millisecond); d.Info().Name != "interp" {
				l.Global[0], l.Offset[0] = l.Global[0]<<16, 1 // the offset makes it another variant
				run(time.Millisecond)
			}
			if !buffer.marginIsWhole() {
				t.Fatalf("kernel %s wrote outside its buffers on %s", f.Name, d.Info().Name)
			}
		}
	}
}

// anyLaunch passes one buffer for all of f's, and small numbers.
func anyLaunch(f *ir.Func, buffer *fenced) *device.Launch {
	buffer.reset(0)
	l := &device.Launch{Grid: line(32, 16), Checks: device.Lenient, Output: io.Discard}
	if size := f.ReqdGroupSize; size != [3]int{} {
		l.Grid = device.Grid{Dims: 3, Global: size}
	}
	for i := range f.Params {
		switch device.KindOf(f, i) {
		case device.Buffer:
			l.Args = append(l.Args, buffer.arg())
		case device.Local:
			l.Args = append(l.Args, device.Arg{Size: 256})
		case device.Value:
			size, _ := device.ByValue(f, i)
			if size > 1<<20 {
				return nil
			}
			l.Args = append(l.Args, device.Arg{Bytes: append([]byte{9}, make([]byte, size)...)[:size]})
		}
	}
	return l
}
