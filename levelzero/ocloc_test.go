package levelzero

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
	"github.com/weftcompute/weft/internal/wefttest"
)

// TestIntelsCompiler gives every case to the compiler inside Intel's GPU driver,
// as SPIR-V for a driver that reports what that one does.
func TestIntelsCompiler(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs ocloc a hundred times")
	}
	testenv.Tool(t, "ocloc")
	cases := map[string][]source.File{}
	for _, c := range wefttest.BenchCases(t) {
		cases[c.Name] = []source.File{{Name: c.Name, Data: []byte(c.Source)}}
	}
	for _, c := range testenv.Acceptance(t) {
		for _, f := range wefttest.Files(t, c) {
			cases[c.Name] = append(cases[c.Name], source.File{Name: f.Name, Data: []byte(f.Source)})
		}
	}
	// Each GPU has matrix instructions for one size of sub-group, and only pvc has doubles.
	// The compiler has no cooperative matrices, and crashes on generic-casts, from llvm-spirv too.
	only := map[string][]string{
		"dpas-int8": {"acm-g10"}, "dpas-bf16": {"pvc"}, "cooperative-matrix": {}, "generic-casts": {},
		"x86-coerced-intrinsic": {"pvc"}, "x86-coerced-popcount": {"pvc"}, "montecarlo": {"pvc"}, "tridiagonal": {"pvc"},
	}
	for name, files := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gpus, limited := only[name]
			if !limited {
				gpus = []string{"acm-g10", "pvc"}
			}
			for _, gpu := range gpus {
				compile(t, files, gpu, strings.HasPrefix(name, "dpas"))
			}
		})
	}
}

func compile(t *testing.T, files []source.File, gpu string, wantDPAS bool) {
	m, err := source.Build(clc.Options{}, files...)
	if err != nil {
		t.Fatal(err)
	}
	code, err := spirv.Write(m, accepts(1<<16|2, []string{"ZE_extension_float_atomics", "ZE_extension_linkonce_odr"}))
	dir := t.TempDir()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "k.spv"), code, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "ocloc", "compile", "-spirv_input", "-file", "k.spv", "-device", gpu)
	if cmd.Dir = dir; wantDPAS {
		cmd.Env = append(os.Environ(), "IGC_ShaderDumpEnable=1", "IGC_DumpToCustomDir="+dir)
	}
	if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("error")) {
		t.Fatalf("%s: %v\n%s", gpu, err, out)
	}
	// The compiler can succeed without the instruction.
	listings, _ := filepath.Glob(filepath.Join(dir, "*.asm"))
	if wantDPAS && !slices.ContainsFunc(listings, func(path string) bool {
		text, _ := os.ReadFile(path)
		return bytes.Contains(text, []byte(" dpas."))
	}) {
		t.Errorf("%s: there is no dpas in %v", gpu, listings)
	}
}
