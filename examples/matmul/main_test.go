package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
)

func TestEveryDevice(t *testing.T) {
	for _, d := range weft.Devices() {
		for _, kind := range []string{"int8", "bf16"} {
			var out strings.Builder
			if err := run(&out, d.String(), kind, sizeStep, 0); err != nil || !strings.HasSuffix(out.String(), "a plain loop agrees\n") {
				t.Errorf("%s on %v printed %q, %v", kind, d, &out, err)
			}
		}
	}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// BenchmarkProducts times the example beside the float kernel of bench/cases/gemm_tiled.
func BenchmarkProducts(b *testing.B) {
	for _, d := range weft.Devices() {
		n, s := 1024, cpuShape
		if d.Info().GPU {
			n, s = 4096, gpuShape
		} else if d.String() == "interp" {
			continue
		}
		measure := func(name string, launch func() error) {
			b.Run(fmt.Sprint(d, "/", name), func(b *testing.B) {
				for b.Loop() {
					if err := launch(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(2*float64(n*n*n)*float64(b.N)/float64(b.Elapsed()), "Gop/s")
			})
		}
		for _, kind := range []string{"int8", "bf16"} {
			p := must(newProduct(d, s, kind == "bf16", n))
			measure(kind, func() error { return p.multiply(b.Context()) })
		}
		text := must(os.ReadFile("../../bench/cases/gemm_tiled/kernel.cl"))
		tiled := must(must(weft.Compile(string(text), weft.On(d), weft.Define("TILE", "16"))).Kernel("gemm_tiled"))
		x, y, z := must(weft.NewBuffer[float32](d, n*n)), must(weft.NewBuffer[float32](d, n*n)), must(weft.NewBuffer[float32](d, n*n))
		measure("gemm_tiled", func() error { return tiled.Run(b.Context(), weft.Grid(n, n).Group(16, 16), x, y, z, n, n) })
	}
}
