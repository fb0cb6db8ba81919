package pp_test

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/testenv"
)

// tokens spells what a source gives, with a space between tokens.
func tokens(name, source string, files map[string]string) string {
	var p pp.Preprocessor
	p.Start(name, source, pp.Config{
		IncludeDirs: []string{"sub"},
		Predefined:  func(string) string { return "" },
		ReadFile: func(path string) (string, error) {
			if text, ok := files[path]; ok {
				return text, nil
			}
			return "", fs.ErrNotExist
		},
	})
	var words []string
	for t := p.Next(); t.Kind != pp.EOF; t = p.Next() {
		words = append(words, p.Spelling(t))
	}
	return strings.Join(words, " ")
}

func TestMacros(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/macros.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir, files := t.TempDir(), map[string]string{}
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	for name, source := range files {
		stem, ok := strings.CutSuffix(name, ".c")
		if !ok {
			continue
		}
		same := func(t *testing.T, source string) {
			if got, want := tokens(name, source, files), strings.TrimSpace(files[stem+".want"]); got != want {
				t.Errorf("\n got: %s\nwant: %s", got, want)
			}
		}
		t.Run(stem, func(t *testing.T) {
			same(t, source)
			same(t, "\uFEFF"+strings.ReplaceAll(strings.TrimSuffix(source, "\n"), "\n", "\r\n"))
		})
		t.Run(stem+"/clang", func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "clang-22"), "-x", "cl", "-cl-no-stdinc", "-E", "-P", "-w", "-Isub", name)
			cmd.Dir, cmd.Stderr = dir, os.Stderr
			text, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			same(t, string(text))
		})
	}
}

// Only the pragmas that the parser obeys reach it, from either spelling.
func TestPragmas(t *testing.T) {
	const source = `#define N 4
#define OFF 0
#define id(x) x
#define DO(x) _Pragma(#x)
#pragma OPENCL EXTENSION all : enable
#pragma OPENCL FP_CONTRACT OFF
id(DO(unroll N) a) _Pragma("other") b`
	const want = "#pragma OPENCL EXTENSION all : enable end of line #pragma OPENCL FP_CONTRACT OFF end of line #pragma unroll 4 end of line a b"
	if got := tokens("k.cl", source, nil); got != want {
		t.Errorf("got %s", got)
	}
}
