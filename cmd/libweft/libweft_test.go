//go:build linux && cgo && (amd64 || arm64)

package main

import (
	"context"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/testenv"
)

// run returns the output of a command that must succeed, and not hang.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

// TestLibrary builds the driver as a release does, and uses it through the system's loader.
func TestLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the shared library")
	}
	cc, dir := testenv.OpenCLCompiler(t), t.TempDir()
	library := filepath.Join(dir, "libweft.so")
	script := filepath.Join(testenv.Root(), "cmd", "libweft", "exports.map")
	run(t, "go", "build", "-buildmode=c-shared", "-ldflags=-s '-extldflags=-Wl,--version-script="+script+"'", "-o", library, ".")
	if err := os.WriteFile(filepath.Join(dir, "weft.icd"), []byte(library+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OCL_ICD_VENDORS", dir)
	t.Setenv("WEFT_DEVICE", "")

	t.Run("exports", func(t *testing.T) {
		want := []string{"clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"}
		if got := exports(t, library); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	t.Run("C host", func(t *testing.T) {
		host := filepath.Join(dir, "host")
		run(t, cc, "-Wall", "-Werror", "-o", host, "testdata/host.c", "-lOpenCL", "-lm")
		if out := run(t, host); out != "ok\n" {
			t.Error(out)
		}
	})
	t.Run("Go host", func(t *testing.T) {
		if out := run(t, "go", "run", "./testdata/gohost", library); out != "ok\n" {
			t.Error(out)
		}
	})
	t.Run("clinfo", func(t *testing.T) {
		t.Setenv("WEFT_DEVICE", "interp")
		out := run(t, testenv.Tool(t, "clinfo"))
		if !strings.Contains(out, "(interp)") || regexp.MustCompile(`: error -?\d|size mismatch`).MatchString(out) {
			t.Error(out)
		}
	})
}

func exports(t *testing.T, library string) []string {
	f, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	symbols, err := f.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return names
}
