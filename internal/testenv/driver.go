package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Driver builds weft's OpenCL driver in dir as a release does, with a file beside
// it that makes dir a folder for OCL_ICD_VENDORS. It returns the library's path.
func Driver(t testing.TB, dir string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds the shared library")
	}
	Tool(t, "gcc")
	library := filepath.Join(dir, "libweft.so")
	cmd := exec.CommandContext(t.Context(), "go", "build", "-buildmode=c-shared", "-o", library,
		"-ldflags=-s '-extldflags=-Wl,--version-script="+filepath.Join(Root(), "cmd", "libweft", "exports.map")+"'", "./cmd/libweft")
	cmd.Dir, cmd.Env = Root(), append(os.Environ(), "CGO_ENABLED=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	if err := os.WriteFile(filepath.Join(dir, "weft.icd"), []byte(library+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return library
}

// Prefix returns where a conda package is installed: the folder of that name in
// the one that WEFT_TOOLS names. Otherwise it ends the test as [Missing] does.
func Prefix(t testing.TB, name string) string {
	t.Helper()
	path := prefix(name)
	if path == "" {
		Missing(t, "$WEFT_TOOLS/"+name)
	}
	return path
}

// OptionalPrefix is [Prefix] for a package that even CI may lack.
func OptionalPrefix(t testing.TB, name string) string {
	t.Helper()
	path := prefix(name)
	if path == "" {
		t.Skipf("$WEFT_TOOLS/%s is not installed", name)
	}
	return path
}

func prefix(name string) string {
	tools := os.Getenv("WEFT_TOOLS")
	if _, err := os.Stat(filepath.Join(tools, name)); err != nil || tools == "" {
		return ""
	}
	return filepath.Join(tools, name)
}
