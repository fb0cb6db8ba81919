package opt_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/testenv"
)

// Every kernel of other projects' tests that gets this far comes out flat, or is refused by name.
func TestCorpus(t *testing.T) {
	root := os.DirFS(testenv.Shared(t, "corpus"))
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".ll") {
			t.Run(path, func(t *testing.T) { optimiseAll(t, string(check(fs.ReadFile(root, path))(t))) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func optimiseAll(t *testing.T, text string) {
	m, err := link.Link(check(llvm.Parse("test.ll", text))(t))
	if err != nil {
		t.Skip(err)
	}
	for _, f := range m.Funcs {
		if f.IsDecl() || !f.IsKernel() {
			continue
		}
		kernel, err := device.Prepare(f, builtin.Generic)
		if err != nil {
			continue
		}
		flat, err := opt.Flatten(kernel)
		if err != nil && !strings.Contains(err.Error(), "internal error") {
			t.Log("refused: ", err)
			continue
		}
		opt.Specialise(check(flat, err)(t), opt.Facts{Narrow: true})
		opt.Optimise(flat)
		if err := opt.Check(flat); err != nil {
			t.Error(err)
		}
	}
}
