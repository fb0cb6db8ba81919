package clc_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/testenv"
)

// samples returns the benchmark kernels and the reported ones, by name.
func samples(tb testing.TB) map[string]string {
	tb.Helper()
	sources := map[string]string{}
	for _, pattern := range []string{"bench/cases/*/kernel.cl", "testdata/reports/*.cl"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		if len(paths) == 0 {
			tb.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				tb.Fatal(err)
			}
			if filepath.Base(path) == "kernel.cl" {
				path = filepath.Dir(path)
			}
			sources[filepath.Base(path)] = string(text)
		}
	}
	return sources
}

// compile returns a verified module.
func compile(tb testing.TB, name, source string, opts clc.Options) *ir.Module {
	tb.Helper()
	m, err := clc.Compile(name, source, opts)
	if err == nil {
		err = ir.Verify(m)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func TestSamplesCompile(t *testing.T) {
	for name, source := range samples(t) {
		t.Run(name, func(t *testing.T) {
			for _, std := range []string{"", "CL1.2"} {
				compile(t, name, source, clc.Options{Std: std, Defines: []string{"TILE=16"}})
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	sources := samples(b)
	for _, name := range []string{"saxpy", "groupby", "gemm_tiled", "sha256", "raytrace"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(sources[name])))
			for b.Loop() {
				if _, err := clc.Compile(name, sources[name], clc.Options{Defines: []string{"TILE=16"}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
