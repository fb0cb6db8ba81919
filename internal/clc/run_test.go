package clc_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readFile(path string) (string, error) {
	text, err := os.ReadFile(path)
	return string(text), err
}

// check runs one work-item of the kernel "test" on the interpreter. As check.h has
// it, out[1] counts the checks and out[2] is the line of the first that failed.
func check(t *testing.T, m *ir.Module) {
	t.Helper()
	m = must(link.Link(m))
	kernel := must(must(interp.New().Load(m)).Kernel(m.Func("test")))
	out := make([]byte, 256)
	grid := device.Grid{Dims: 1, Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1}}
	if err := kernel.Run(t.Context(), &device.Launch{Grid: grid, Args: []device.Arg{{Bytes: out}}}); err != nil {
		t.Fatal(err)
	}
	if line := binary.LittleEndian.Uint32(out[8:]); line != 0 {
		t.Errorf("the check on line %d failed", line)
	}
	if binary.LittleEndian.Uint32(out[4:]) == 0 {
		t.Error("no check ran")
	}
}

// mangledNames lists the overloads that m defines.
func mangledNames(m *ir.Module) (names []string) {
	for _, f := range m.Funcs {
		if !f.IsDecl() && strings.HasPrefix(f.Name, "_Z") {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Each file checks itself. That it passes when clang compiles it shows that the checks are right.
func TestRun(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/run/*.cl")) {
		source, opts := must(readFile(path)), clc.Options{ReadFile: readFile}
		t.Run(filepath.Base(path), func(t *testing.T) {
			m := compile(t, path, source, opts)
			ours := mangledNames(m)
			var text strings.Builder
			if err := llvm.Print(&text, m); err != nil {
				t.Fatal(err)
			}
			check(t, m)
			t.Run("printed", func(t *testing.T) { check(t, must(llvm.ParseOps(path, text.String()))) })
			t.Run("clang", func(t *testing.T) {
				m := must(llvm.Parse(path, testenv.Clang(t, 22, path, "-O0", "-w")))
				if theirs := mangledNames(m); !slices.Equal(ours, theirs) {
					t.Errorf("overloads are called\n%v, but by clang\n%v", ours, theirs)
				}
				check(t, m)
			})
		})
	}
}
