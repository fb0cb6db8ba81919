package opt_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/opt"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// apply runs a pass of the table, or one of the package's pipelines, on the first function of m.
func apply(t *testing.T, m *ir.Module, step string) error {
	switch f := m.Funcs[0]; step {
	case "Flatten":
		flat, err := opt.Flatten(m)
		if err != nil {
			return err
		}
		*f = *flat
		return opt.Check(f)
	case "Specialise":
		opt.Specialise(f, opt.Facts{Local: [3]int{64, 1, 1}, Dims: 1, NoOffset: true, Narrow: true, NoAlias: true})
	case "Ragged":
		opt.Specialise(f, opt.Facts{Local: [3]int{64, 1, 1}, Dims: 1, Ragged: [3]bool{true}, Values: []opt.Value{{Param: 1, Bits: 7}}})
	case "Optimise":
		opt.Optimise(f)
		return opt.Check(f)
	case "Clean":
		opt.Clean(f)
	default:
		i := slices.IndexFunc(opt.Passes(), func(p opt.Pass) bool { return p.Name == step })
		if i < 0 {
			t.Fatalf("no pass is named %s", step)
		}
		return opt.Passes()[i].Run(f)
	}
	return nil
}

// Each archive in testdata holds pairs of files. The first of a pair is named by
// the steps to take, and the second is the function or the error that they give.
func TestFiles(t *testing.T) {
	for _, path := range check(filepath.Glob("testdata/*.txtar"))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive := check(txtar.ParseFile(path))(t)
			for pair := range slices.Chunk(archive.Files, 2) {
				m, got := check(llvm.ParseOps("test.ll", string(pair[0].Data)))(t), ""
				for step := range strings.FieldsSeq(pair[0].Name) {
					if err := apply(t, m, step); err != nil {
						got = err.Error() + "\n"
						break
					}
					got = llvm.FuncString(m.Funcs[0])
				}
				if got = strings.TrimSpace(got) + "\n"; *update {
					pair[1].Data = []byte(got)
				} else if got != string(pair[1].Data) {
					t.Errorf("%s of\n%s\ngives\n%s\nwant\n%s", pair[0].Name, pair[0].Data, got, pair[1].Data)
				}
			}
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
