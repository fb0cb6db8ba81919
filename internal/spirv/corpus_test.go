package spirv_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/llvm/largemodule"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
)

var wholeCorpus = flag.Bool("corpus", false, "give every file of the corpus to spirv-val, not one in ten")

func corpus(t *testing.T, dir, extension string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(testenv.Shared(t, "corpus/"+dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, extension) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// A few files hold operands that spirv-val refuses, or need extensions that the grammar lacks.
func TestCorpusToSPIRV(t *testing.T) {
	paths, failed := corpus(t, "to-spirv", ".ll"), 0
	for i, path := range paths {
		m := read(t, string(must(os.ReadFile(path))(t)))
		data, err := spirv.Write(m, everything)
		if err != nil {
			failed++
			t.Logf("%s: %v", path, err)
			continue
		}
		back := must(spirv.Read(path, data, spirv.ReadOptions{Env: spirv.Friendly}))(t)
		if got, want := len(source.Kernels(back)), len(source.Kernels(m)); got != want {
			t.Errorf("%s: %d kernels of %d come back", path, got, want)
		}
		if !*wholeCorpus && i%10 != 0 {
			continue
		}
		if out, err := tool(t, data, "spirv-val", "-"); err != nil || slices.ContainsFunc(imports(t, data), isBuiltin) {
			failed++
			t.Logf("%s: %.200s %v", path, out, imports(t, data))
		}
	}
	if t.Logf("%d of %d fail", failed, len(paths)); failed > len(paths)/20 {
		t.Error("that is more than one in twenty")
	}
}

func isBuiltin(symbol string) bool {
	name, _, _ := signature.Demangle(symbol)
	return strings.Contains(symbol, "__spirv_") || strings.HasPrefix(name, "__builtin_spirv_") ||
		signature.Overloads(name) != nil
}

func TestCorpusFromSPIRV(t *testing.T) {
	version := regexp.MustCompile(`spv1\.\d`)
	for _, path := range corpus(t, "from-spirv", ".spvasm") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text := must(os.ReadFile(path))(t)
			data := assemble(t, text, string(version.Find(append(bytes.Clone(text), " spv1.6"...))))
			for i, env := range []spirv.Env{spirv.OpenCL12, spirv.Friendly} {
				if m := must(spirv.Read(path, data, spirv.ReadOptions{Env: env}))(t); i == 0 || *wholeCorpus {
					mustRun(t, []byte(printed(t, m)), "llvm-as-22", "-o", os.DevNull)
				}
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	m := read(b, largemodule.Text(2000, 1))
	for b.Loop() {
		must(spirv.Write(m, spirv.WriteOptions{}))(b)
	}
}

func BenchmarkRead(b *testing.B) {
	data := must(spirv.Write(read(b, largemodule.Text(2000, 1)), spirv.WriteOptions{}))(b)
	for b.Loop() {
		must(spirv.Read("large", data, spirv.ReadOptions{Env: spirv.OpenCL12}))(b)
	}
}
