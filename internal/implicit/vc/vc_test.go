package vc_test

import (
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weftcompute/weft/internal/implicit/vc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func must[T any](x T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
}

func apply(t *testing.T, text []byte, write func(io.Writer, *ir.Module) error) string {
	t.Helper()
	m := must(llvm.Parse("in.ll", string(text)))(t)
	var out strings.Builder
	for _, step := range []func() error{
		func() error { return vc.Apply(m, "Xe2") }, func() error { return ir.Verify(m) }, func() error { return write(&out, m) },
	} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func feed(t *testing.T, input, tool string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %v\n%s", cmd, err, out)
	}
}

// Each file of testdata holds a module and what becomes of it.
func TestFiles(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.txtar"))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive := must(txtar.ParseFile(path))(t)
			got, want := apply(t, archive.Files[0].Data, llvm.Print), &archive.Files[1].Data
			if *update {
				*want = []byte(got)
				must(0, os.WriteFile(path, txtar.Format(archive), 0o666))(t)
			}
			if got != string(*want) {
				t.Errorf("%s", diff.Diff("want", *want, "got", []byte(got)))
			}
			feed(t, got, "llvm-as-22", "--disable-output")
		})
	}
}

func TestIntelsChecks(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(testenv.Shared(t, "corpus/implicit-args"), "*.ll")))(t)
	for _, path := range append(paths, testenv.Shared(t, "acceptance/implicit-args.ll")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text := must(os.ReadFile(path))(t)
			check := []string{path, "--allow-unused-prefixes", "--check-prefix=CHECK"}
			feed(t, apply(t, text, llvm.Print), "FileCheck-22", append(check, "--check-prefix=CHECK-OPAQUE-PTRS")...)
			if !strings.Contains(string(text), "!dbg") { // which typed text leaves out
				feed(t, apply(t, text, llvm.PrintTyped), "FileCheck-22", append(check, "--check-prefix=CHECK-TYPED-PTRS")...)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const listed = "\n!genx.kernels = !{!0}\n!0 = !{ptr @k, !\"k\", !{}}\n"
	for _, tc := range []struct{ module, want string }{
		{"declare i8 @llvm.genx.get.scoreboard.depcnt.i8()", "scoreboarding intrinsics are not supported"},
		{"declare i32 @llvm.genx.local.size.i32()", "llvm.genx.local.size.i32 must take nothing and return <3 x i32>"},
		{"declare void @k()" + listed, "must give a function with a body"},
		{"define void @k() { ret void }\n!genx.kernels = !{!0, !0}\n!0 = !{ptr @k, null, null}", "lists k twice"},
		{"define void @k() { ret void }\ndefine void @f() { call void @k() ret void }" + listed, "kernel k is called"},
		{"define void @k(ptr byval({ [1000000000 x {}] }) %s) { ret void }" + listed, "kernel k: its structs have more than 65536 members"},
		{
			"declare i64 @llvm.vc.internal.sync.buffer()\ndefine void @f() { call i64 @llvm.vc.internal.sync.buffer() ret void }",
			"function f: only a kernel and its subroutines can use llvm.vc.internal.sync.buffer",
		},
	} {
		if err := vc.Apply(must(llvm.Parse("in.ll", tc.module))(t), ""); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s:\ngot %v, want %q", tc.module, err, tc.want)
		}
	}
}
