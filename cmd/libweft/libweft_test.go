//go:build linux && cgo && (amd64 || arm64)

package main

import (
	"context"
	"debug/elf"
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
	cc, dir := testenv.OpenCLCompiler(t), t.TempDir()
	library := testenv.Driver(t, dir)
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
	t.Run("PyOpenCL", func(t *testing.T) {
		const python = "/usr/bin/python3" // the one that the system's packages are for
		if exec.CommandContext(t.Context(), python, "-c", "import pyopencl, mako").Run() != nil {
			testenv.Missing(t, "PyOpenCL")
		}
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		for range 2 { // the second run builds from the binaries that the first has cached
			out := run(t, python, filepath.Join(testenv.Root(), "examples", "pyopencl", "distances.py"))
			if !strings.HasPrefix(out, "mean distance") {
				t.Error(out)
			}
		}
	})
	t.Run("SYCL", func(t *testing.T) { testSYCL(t) })
	t.Run("clinfo", func(t *testing.T) {
		t.Setenv("WEFT_DEVICE", "interp")
		out := run(t, testenv.Tool(t, "clinfo"))
		if !strings.Contains(out, "(interp)") || regexp.MustCompile(`: error -?\d|size mismatch`).MatchString(out) {
			t.Error(out)
		}
	})
}

func testSYCL(t *testing.T) {
	prefix := testenv.OptionalPrefix(t, "dpcpp") // it takes 3.4 GB, so CI goes without
	sources, _ := filepath.Glob("testdata/sycl/*.cpp")
	for _, source := range sources {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(filepath.Base(source)+level, func(t *testing.T) {
				program := filepath.Join(t.TempDir(), "program")
				run(t, "micromamba", "run", "-p", prefix, "icpx", "-fsycl", level, source, "-o", program)
				t.Setenv("LD_LIBRARY_PATH", filepath.Join(prefix, "lib"))
				t.Setenv("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl")
				if out := run(t, program); !strings.Contains(out, "PASS") {
					t.Error(out)
				}
			})
		}
	}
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
