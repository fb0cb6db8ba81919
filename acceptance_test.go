package weft_test

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
)

func filesOf(t *testing.T, c testenv.Case) (files []weft.File) {
	t.Helper()
	for _, path := range c.Paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, weft.File{Name: path, Source: string(text)})
	}
	return files
}

// linkedAs links files, and returns the result in a format.
func linkedAs(t *testing.T, write func(io.Writer, *ir.Module) error, files ...weft.File) weft.File {
	t.Helper()
	var sources []source.File
	for _, f := range files {
		sources = append(sources, source.File{Name: f.Name, Data: []byte(f.Source)})
	}
	var out strings.Builder
	m, err := source.Build(clc.Options{}, sources...)
	if err == nil {
		err = write(&out, m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return weft.File{Name: "linked", Source: out.String()}
}

func writeSPIRV(w io.Writer, m *ir.Module) error {
	data, err := spirv.Write(m, spirv.WriteOptions{Extensions: spirv.Extensions{"all": true}})
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// inSPIRVForm returns a SPIR-V module as LLVM IR that calls __spirv_ functions, as SYCL compilers write it.
func inSPIRVForm(t *testing.T, module weft.File) weft.File {
	t.Helper()
	var text strings.Builder
	m, err := spirv.Read(module.Name, []byte(module.Source), spirv.ReadOptions{Env: spirv.Friendly})
	if err == nil {
		err = llvm.Print(&text, m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return weft.File{Name: "friendly.ll", Source: text.String()}
}

func expectEverywhere(t *testing.T, r testenv.Report, files ...weft.File) {
	t.Helper()
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		prog, err := weft.CompileFiles(files, weft.On(d))
		if err != nil {
			t.Fatal(err)
		}
		k, err := prog.Kernel("test")
		out := make([]int32, len(r.Expect))
		if err == nil {
			err = k.Run(t.Context(), weft.Grid(r.Global).Group(r.Local), out)
		}
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range r.Expect {
			if out[i] != want {
				t.Errorf("out[%d] is %d, want %d", i, out[i], want)
			}
		}
	})
}

func TestAcceptance(t *testing.T) {
	for _, c := range testenv.Acceptance(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			files := filesOf(t, c)
			t.Run("source", func(t *testing.T) { expectEverywhere(t, c.Report, files...) })
			t.Run("reversed", func(t *testing.T) {
				if reversed := slices.Clone(files); len(files) > 1 {
					slices.Reverse(reversed)
					expectEverywhere(t, c.Report, reversed...)
				}
			})
			t.Run("bitcode", func(t *testing.T) {
				bitcode := linkedAs(t, llvm.WriteBitcode, files...)
				expectEverywhere(t, c.Report, bitcode)
				testenv.Filter(t, bitcode.Source, "opt-22", "-passes=verify", "-disable-output")
			})
			t.Run("spirv", func(t *testing.T) {
				module := linkedAs(t, writeSPIRV, files...)
				expectEverywhere(t, c.Report, module)
				t.Run("friendly", func(t *testing.T) { expectEverywhere(t, c.Report, inSPIRVForm(t, module)) })
				testenv.Filter(t, module.Source, "spirv-val", "-")
			})
		})
	}
}
