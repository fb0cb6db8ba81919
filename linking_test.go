package weft_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/internal/testenv"
)

func linkingSource(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "linking", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// reference returns what the interpreter makes of OpenCL C, with 64 results for each of 4 work-items.
func reference(t *testing.T, source string) testenv.Report {
	t.Helper()
	r := testenv.Report{Global: 4, Local: 4, Expect: make([]int32, 4*64)}
	interp, err := weft.Open("interp")
	if err == nil {
		err = build(t, interp, source).Run(t.Context(), weft.Grid(r.Global).Group(r.Local), r.Expect)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A compiler is a way to make LLVM IR of OpenCL C.
type compiler struct {
	version       int
	target, level string
}

func (c compiler) String() string { return fmt.Sprint("clang", c.version, "-", c.target, c.level) }

func (c compiler) compile(t *testing.T, source string) weft.File {
	t.Helper()
	return weft.File{Name: c.String(), Source: testenv.ClangSource(t, c.version, source, "-target", c.target, c.level, "-cl-std=CL1.2", "-w", "-Xclang", "-cl-ext=+cl_khr_fp16")}
}

func TestBuiltinsOfOtherTargets(t *testing.T) {
	source := linkingSource(t, "builtins.cl")
	want := reference(t, source)
	for _, c := range []compiler{
		{14, "x86_64-linux", "-O0"}, {22, "x86_64-linux", "-O2"}, {14, "nvptx64", "-O2"}, {22, "nvptx64", "-O0"},
		{14, "spir", "-O0"}, {22, "spir", "-O2"},
	} {
		t.Run(c.String(), func(t *testing.T) { expectEverywhere(t, want, c.compile(t, source)) })
	}
}

func TestBuiltinsInSPIRVForm(t *testing.T) {
	source := linkingSource(t, "builtins.cl")
	want := reference(t, source)
	t.Run("weft", func(t *testing.T) {
		expectEverywhere(t, want, inSPIRVForm(t, linkedAs(t, writeSPIRV, weft.File{Name: "builtins.cl", Source: source})))
	})
	for _, target := range []string{"spir64", "spir"} {
		bitcode := testenv.ClangBitcode(t, 15, "-target", target, "-O0", "-cl-std=CL1.2", filepath.Join("testdata", "linking", "builtins.cl"))
		module := filepath.Join(t.TempDir(), "builtins.spv")
		testenv.Filter(t, bitcode, "llvm-spirv-19", "-o", module)
		for _, format := range []string{"function", "global"} {
			t.Run(target+"-"+format, func(t *testing.T) {
				friendly := testenv.Filter(t, "", "llvm-spirv-19", module, "-r", "--spirv-target-env=SPV-IR", "--spirv-builtin-format="+format, "-o", "-")
				expectEverywhere(t, want, weft.File{Name: "friendly.bc", Source: friendly})
			})
		}
	}
}

func TestCallsAcrossTargets(t *testing.T) {
	callee := linkingSource(t, "callee.cl")
	caller := "#define DECLARE\n" + callee + linkingSource(t, "caller.cl")
	want := reference(t, callee+linkingSource(t, "caller.cl"))
	for _, c := range []compiler{{14, "x86_64-linux", "-O2"}, {22, "x86_64-linux", "-O0"}, {22, "nvptx64", "-O2"}} {
		t.Run(c.String()+"-callee", func(t *testing.T) {
			expectEverywhere(t, want, weft.File{Name: "caller.cl", Source: caller}, c.compile(t, callee))
		})
		t.Run(c.String()+"-caller", func(t *testing.T) {
			expectEverywhere(t, want, c.compile(t, caller), weft.File{Name: "callee.cl", Source: callee})
		})
	}
}

func TestInstructionsOfSPIRV(t *testing.T) {
	r, err := testenv.LoadReport(filepath.Join("testdata", "linking", "instructions.ll"))
	if err != nil {
		t.Fatal(err)
	}
	expectEverywhere(t, r, weft.File{Name: r.Name, Source: r.Source})
}

// The pointers have been through memory, so nothing but their addresses tells their spaces.
func TestCheckedCastsOfStoredPointers(t *testing.T) {
	const source = `kernel void test(global int *out, local int *given) {
		local int own[32];
		int i = get_global_id(0), mine[3] = {0};
		int *volatile list[] = {out + i, given + i, own + i, mine + i % 3, 0};
		int *p = list[i % 5];
		out[i] = (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0) + 8 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
	}`
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		out := make([]int32, 32)
		if err := build(t, d, source).Run(t.Context(), weft.Grid(32).Group(32), out, weft.Local[int32](32)); err != nil {
			t.Fatal(err)
		}
		for i, got := range out {
			if want := []int32{1, 10, 10, 4, 0}[i%5]; got != want {
				t.Errorf("out[%d] is %d, want %d", i, got, want)
			}
		}
	})
}
