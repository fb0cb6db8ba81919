// Package testenv finds what tests need from outside their package: tools,
// the repository, and the kernels that every device must pass.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// Missing ends a test that lacks a tool or a library. It skips, unless
// WEFT_REQUIRE_TOOLS=1 makes that a failure.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("WEFT_REQUIRE_TOOLS") == "1" {
		t.Fatalf("%s is not installed, and WEFT_REQUIRE_TOOLS is set", what)
	}
	t.Skipf("%s is not installed", what)
}

// Tool returns the path of a program on PATH, or ends the test as [Missing] does.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Root returns the repository's folder.
func Root() string {
	if _, file, _, _ := runtime.Caller(0); filepath.IsAbs(file) {
		return filepath.Join(filepath.Dir(file), "..", "..")
	}
	// Under -trimpath, start from the folder of the package being tested.
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Shared returns the path of rel in the folder "shared" beside the repository,
// which holds inputs that cannot be distributed with weft. Without it the test skips.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/%s is not beside the repository", rel)
	}
	return path
}

// Clang returns the LLVM text that the given major version of clang makes of
// OpenCL C 3.0 for spir64. The arguments name the file, and any further options.
func Clang(t testing.TB, version int, args ...string) string {
	t.Helper()
	return ClangBitcode(t, version, append([]string{"-S"}, args...)...)
}

// ClangBitcode is [Clang], but gives bitcode.
func ClangBitcode(t testing.TB, version int, args ...string) string {
	t.Helper()
	return clang(t, version, "", append([]string{"-x", "cl", "-cl-std=CL3.0", "-c"}, args...)...)
}

// ClangReads checks that a version of clang reads and verifies bitcode for spir64.
func ClangReads(t testing.TB, version int, bitcode []byte) {
	t.Helper()
	clang(t, version, string(bitcode), "-x", "ir", "-S", "-Werror", "-Wno-override-module", "-Xclang", "-opaque-pointers", "-")
}

func clang(t testing.TB, version int, input string, args ...string) string {
	t.Helper()
	return Filter(t, input, "clang-"+strconv.Itoa(version), append([]string{"-target", "spir64", "-emit-llvm", "-o", "-"}, args...)...)
}

// Filter runs a [Tool] on input, and returns its output. The test fails if the tool does.
func Filter(t testing.TB, input, tool string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Tool(t, tool), args...)
	var messages strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &messages)
	}
	return string(text)
}

// ClangSource is [Clang] for source that is not in a file.
func ClangSource(t testing.TB, version int, source string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kernel.cl")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return Clang(t, version, append([]string{path}, args...)...)
}

// OpenCLCompiler returns the path of a C compiler that finds the headers of
// OpenCL 3.0, or ends the test as [Missing] does.
func OpenCLCompiler(t testing.TB) string {
	t.Helper()
	cc := Tool(t, "gcc")
	cmd := exec.CommandContext(t.Context(), cc, "-fsyntax-only", "-x", "c", "-")
	cmd.Stdin = strings.NewReader("#include <CL/opencl.h>\ncl_name_version v; cl_mem_info_intel i;\n")
	if cmd.Run() != nil {
		Missing(t, "a set of OpenCL 3.0 headers")
	}
	return cc
}
