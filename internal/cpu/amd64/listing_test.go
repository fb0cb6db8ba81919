package amd64

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/llvm"
)

var update = flag.Bool("update", false, "rewrite the listings in testdata")

// TestListings compiles each function of testdata/ISA.ll, and compares the code with testdata/ISA.txt.
func TestListings(t *testing.T) {
	for _, isa := range []ISA{AVX2, AVX512} {
		path := filepath.Join("testdata", isa.String())
		source, err := os.ReadFile(path + ".ll")
		if err != nil {
			t.Fatal(err)
		}
		m, err := llvm.ParseOps(path+".ll", string(source))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, f := range m.Funcs {
			if f.IsDecl() {
				continue
			}
			code, _, err := isa.Compile(f)
			if err != nil {
				t.Fatal(err)
			}
			got.WriteString(f.Name + ":\n" + isa.Disassemble(code))
		}
		if *update {
			if err := os.WriteFile(path+".txt", []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path + ".txt"); err != nil || string(want) != got.String() {
			t.Errorf("%s.txt differs, and -update would make it:\n%s", path, got.String())
		}
	}
}
