package llvm_test

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

func printed(t testing.TB, m *ir.Module) string {
	t.Helper()
	var text strings.Builder
	if err := llvm.Print(&text, m); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func parsed(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := llvm.Parse("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// sameText reports the first line that differs.
func sameText(t testing.TB, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	g, w := strings.Split(got+"\n(the end)", "\n"), strings.Split(want+"\n(the end)", "\n")
	i := 0
	for g[i] == w[i] {
		i++
	}
	t.Fatalf("%s differs at line %d:\n got: %s\nwant: %s", what, i+1, g[i], w[i])
}

// reprinted reads and prints text, and checks that doing so again changes nothing.
func reprinted(t testing.TB, text string) string {
	t.Helper()
	once := printed(t, parsed(t, text))
	sameText(t, "the second printing", printed(t, parsed(t, once)), once)
	return once
}

func eachSharedModule(t *testing.T, dir string, test func(t *testing.T, text string)) {
	t.Helper()
	root := os.DirFS(testenv.Shared(t, dir))
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".ll" {
			return err
		}
		text, err := fs.ReadFile(root, path)
		t.Run(path, func(t *testing.T) { test(t, string(text)) })
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSharedModulesAreRead(t *testing.T) {
	for _, dir := range []string{"corpus/parse", "corpus/to-spirv", "corpus/implicit-args", "acceptance"} {
		eachSharedModule(t, dir, func(t *testing.T, text string) { reprinted(t, text) })
	}
}

// llvmTool runs a tool of LLVM 22 as a filter.
func llvmTool(t *testing.T, tool, input string, args ...string) string {
	t.Helper()
	return versionedTool(t, tool, 22, input, args...)
}

// accepts reports whether a version of LLVM reads text.
func accepts(t *testing.T, version int, text string) bool {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-as-"+strconv.Itoa(version)), "--disable-output")
	cmd.Stdin = strings.NewReader(text)
	return cmd.Run() == nil
}

func versionedTool(t *testing.T, tool string, version int, input string, args ...string) string {
	t.Helper()
	return testenv.Filter(t, input, tool+"-"+strconv.Itoa(version), args...)
}

// The order of the predecessors in a block's comment is that of its uses, which is not part of the module.
var predecessors = regexp.MustCompile(`(?m) +; preds = .*$`)

// canonical returns text as LLVM 22 writes it after a trip through bitcode.
func canonical(t *testing.T, text string) string {
	t.Helper()
	return predecessors.ReplaceAllString(llvmTool(t, "llvm-dis", llvmTool(t, "llvm-as", text)), "")
}

// sameToLLVM checks that LLVM cannot tell text from what weft makes of it.
func sameToLLVM(t *testing.T, text string) {
	t.Helper()
	sameText(t, "LLVM's reading", canonical(t, reprinted(t, text)), canonical(t, text))
}

// Each file costs four runs of LLVM's tools, so only a sample is compared unless the flag is given.
var wholeCorpus = flag.Bool("corpus", false, "compare every file of ../shared/corpus/parse with LLVM's reading, not one in ten")

func TestCorpusIsTheSameToLLVM(t *testing.T) {
	n := 0
	eachSharedModule(t, "corpus/parse", func(t *testing.T, text string) {
		if n++; n%10 != 0 && !*wholeCorpus {
			t.Skip("not in the sample; use -corpus")
		}
		sameToLLVM(t, text)
	})
}
