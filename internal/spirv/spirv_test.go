package spirv_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/spirv/spec"
	"github.com/weftcompute/weft/internal/testenv"
)

var (
	everything = spirv.WriteOptions{Extensions: spirv.Extensions{"all": true}, Lines: true}
	leastOfAll = spirv.WriteOptions{MaxVersion: spec.V10}
)

func must[T any](x T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
}

func read(t testing.TB, text string) *ir.Module {
	t.Helper()
	return must(source.Read(source.File{Name: "test", Data: []byte(text)}, clc.Options{}))(t)
}

// tool runs a program on input, and returns what it prints.
func tool(t testing.TB, input []byte, name string, args ...string) ([]byte, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, name), args...)
	cmd.Stdin = bytes.NewReader(input)
	return cmd.CombinedOutput()
}

func mustRun(t testing.TB, input []byte, name string, args ...string) []byte {
	t.Helper()
	out, err := tool(t, input, name, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%.2000s", name, err, out)
	}
	return out
}

// write returns the SPIR-V of m, which spirv-val must accept where it is installed.
func write(t *testing.T, m *ir.Module, opts spirv.WriteOptions) []byte {
	t.Helper()
	data := must(spirv.Write(m, opts))(t)
	t.Run("valid", func(t *testing.T) { mustRun(t, data, "spirv-val", "-") })
	return data
}

func readBack(t *testing.T, data []byte, env spirv.Env) *ir.Module {
	t.Helper()
	return must(source.Link(must(spirv.Read("back", data, spirv.ReadOptions{Env: env}))(t)))(t)
}

// run launches the kernel test(global int *out) on the interpreter.
func run(t *testing.T, m *ir.Module, global, local int, out []int32) []int32 {
	t.Helper()
	d, f, data := interp.New(), m.Func("test"), must(binary.Append(nil, binary.LittleEndian, out))(t)
	l := &device.Launch{Grid: device.Grid{Dims: 1, Global: [3]int{global}, Local: [3]int{local}}, Args: []device.Arg{{Bytes: data}}}
	if err := device.NewLimits(d.Info(), f).Check(l); err != nil {
		t.Fatal(err)
	}
	if err := must(must(d.Load(m))(t).Kernel(f))(t).Run(t.Context(), l); err != nil {
		t.Fatal(err)
	}
	got := make([]int32, len(out))
	must(binary.Decode(data, binary.LittleEndian, got))(t)
	return got
}

func expect(t *testing.T, r testenv.Report, m *ir.Module) {
	t.Helper()
	if got := run(t, m, r.Global, r.Local, make([]int32, len(r.Expect))); !slices.Equal(got, r.Expect) {
		t.Errorf("got  %v\nwant %v", got, r.Expect)
	}
}

func TestReportsComeBack(t *testing.T) {
	for _, r := range testenv.Reports(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			m := must(source.Link(read(t, r.Source)))(t)
			expect(t, r, readBack(t, write(t, m, everything), spirv.Devices))
		})
	}
}

func TestAcceptanceComesBack(t *testing.T) {
	for _, c := range testenv.Acceptance(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			var modules []*ir.Module
			for _, path := range c.Paths {
				modules = append(modules, read(t, string(must(os.ReadFile(path))(t))))
			}
			data := write(t, must(source.Link(modules...))(t), everything)
			expect(t, c.Report, readBack(t, data, spirv.Devices))
			expect(t, c.Report, readBack(t, data, spirv.Friendly))
		})
	}
}

func TestRandomKernelsComeBack(t *testing.T) {
	for seed := range uint64(12) {
		k := randkernel.Generate(seed)
		want := must(randkernel.Run(t.Context(), interp.New(), seed))(t)
		t.Run("", func(t *testing.T) {
			text, opts := k.Source, everything
			if seed%3 == 0 {
				text = testenv.ClangSource(t, 22, text, "-O2", "-w")
			}
			if seed%2 == 0 {
				opts = spirv.WriteOptions{MaxVersion: spec.V14 - 1}
			}
			got := must(k.RunModule(t.Context(), interp.New(), readBack(t, write(t, read(t, text), opts), spirv.Devices)))(t)
			if err := randkernel.Compare(got, want); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		})
	}
}

// Each kernel of testdata/run gives, after a trip through SPIR-V, what it gives as it is.
func TestMeaningIsKept(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/run/*"))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text := string(must(os.ReadFile(path))(t))
			sameAfterTrip(t, text, everything)
			sameAfterTrip(t, text, leastOfAll)
		})
	}
}

func sameAfterTrip(t *testing.T, text string, opts spirv.WriteOptions) {
	t.Helper()
	input := make([]int32, 256)
	for i := range input {
		input[i] = int32(uint32(i+1) * 0x9e3779b9)
	}
	m := must(source.Link(read(t, text)))(t)
	before := printed(t, m)
	want, got := run(t, m, 1, 1, input), run(t, readBack(t, write(t, m, opts), spirv.Devices), 1, 1, input)
	if slices.Equal(want, input) {
		t.Error("the kernel writes nothing")
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("out[%d] is %#x, want %#x, for\n%s", i, got[i], want[i], text)
		}
	}
	if printed(t, m) != before {
		t.Error("writing has changed the module")
	}
}

func printed(t testing.TB, m *ir.Module) string {
	t.Helper()
	var text strings.Builder
	if err := llvm.Print(&text, m); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// imports lists the functions that a module imports.
func imports(t *testing.T, data []byte) (names []string) {
	t.Helper()
	for line := range strings.Lines(string(mustRun(t, data, "spirv-dis", "-"))) {
		if _, rest, _ := strings.Cut(line, `"`); strings.HasSuffix(line, " Import\n") && !strings.HasPrefix(rest, "__spirv_BuiltIn") {
			names = append(names, strings.TrimSuffix(rest, "\" Import\n"))
		}
	}
	return names
}

func TestOldAtomicsAreRelaxed(t *testing.T) {
	for _, op := range []string{"add", "and", "or", "xor", "xchg", "min"} {
		data := write(t, read(t, "kernel void test(global int *p) { atomic_"+op+"(p, 3); }"), everything)
		if text := string(mustRun(t, data, "spirv-dis", "-")); !strings.Contains(text, " %uint_1 %uint_0 %uint_3") {
			t.Errorf("atomic_%s has another scope or order:\n%s", op, text)
		}
	}
}

// No device here has images, pipes or queues, so their instructions are checked to be valid, both ways round.
func TestBuiltinsBecomeInstructions(t *testing.T) {
	for _, clang := range []struct {
		version int
		args    []string
	}{{14, []string{"-O2"}}, {15, []string{"-O0"}}, {22, []string{"-O2"}}, {22, []string{"-O0", "-target", "spir"}}} {
		t.Run(strings.Join(clang.args, ""), func(t *testing.T) {
			t.Parallel()
			text := testenv.Clang(t, clang.version, append([]string{"testdata/builtins.cl", "-cl-std=CL2.0", "-w"}, clang.args...)...)
			data := write(t, read(t, text), everything)
			for _, env := range []spirv.Env{spirv.OpenCL20, spirv.Friendly} {
				m := must(spirv.Read("back", data, spirv.ReadOptions{Env: env}))(t)
				mustRun(t, []byte(printed(t, m)), "llvm-as-22", "-o", os.DevNull)
				if left := slices.Concat(imports(t, data), imports(t, write(t, m, everything))); left != nil {
					t.Errorf("environment %d: imports %v", env, left)
				}
			}
		})
	}
}

func TestOptions(t *testing.T) {
	const atomic = `define spir_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %m = add nsw i32 %n, 1
  %x = sitofp i32 %m to float
  %old = atomicrmw fadd ptr addrspace(1) %p, float %x monotonic
  ret void
}`
	for _, c := range []struct {
		opts         spirv.WriteOptions
		text         string
		want, absent string
	}{
		{everything, atomic, "Version: 1.4|SPV_EXT_shader_atomic_float_add|OpAtomicFAddEXT|NoSignedWrap|OpLine", "no_integer_wrap"},
		{leastOfAll, atomic, "Version: 1.0|OpAtomicCompareExchange", "OpExtension|NoSignedWrap|OpLine"},
		{everything, "kernel void k(global float *p) { *p = 1; }", "Version: 1.0|Physical64", "OpExtension|ContractionOff|Int8"},
		{leastOfAll, "kernel void k(global float *p) { float x = p[0] * p[1]; p[2] += x; }", "ContractionOff", "OpBitcast"},
		{leastOfAll, "target triple = \"spir\"\n" + atomic, "Physical32", "Int64"},
		{leastOfAll, "kernel void k(global int *p) { *p = intel_sub_group_shuffle(*p, 0u); }", "intel_sub_group_shuffleij\" Import", "OpExtension"},
		{everything, "kernel void a() {} kernel void b() { a(); }", `"a"|"b"`, "LinkageAttributes"},
	} {
		text := string(mustRun(t, write(t, read(t, c.text), c.opts), "spirv-dis", "-"))
		for _, want := range strings.Split(c.want, "|") {
			if !strings.Contains(text, want) {
				t.Errorf("%s is missing in\n%s", want, text)
			}
		}
		for _, absent := range strings.Split(c.absent, "|") {
			if strings.Contains(text, absent) {
				t.Errorf("%s is in\n%s", absent, text)
			}
		}
	}
}

func TestWriterRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"define void @f(ptr %g) {\ncall void %g()\nret void\n}":                                "needs the extension SPV_INTEL_function_pointers",
		"define void @f(i32 %n) {\n%p = alloca i8, i32 %n\nret void\n}":                        "SPV_INTEL_variable_length_array",
		"declare void @llvm.what()\ndefine void @f() {\ncall void @llvm.what()\nret void\n}":   "in f: the intrinsic llvm.what is not supported",
		"declare void @g(...)\ndefine void @f() {\ncall void (...) @g(i32 1)\nret void\n}":     "variable number of arguments",
		"@a = addrspace(1) global ptr addrspace(1) @a":                                         "leads back to it",
		"define fp128 @f(fp128 %x) {\nret fp128 %x\n}":                                         "128 bits",
		"define void @f(ptr addrspace(77) %p) {\nret void\n}":                                  "address space 77",
		"define spir_kernel void @f(<5 x float> %x) {\nret void\n}":                            "<5 x float>",
		`define spir_kernel void @f() !intel_reqd_sub_group_size !{i32 8} {` + "\nret void\n}": "SPIR-V 1.1",
	} {
		if _, err := spirv.Write(read(t, text), leastOfAll); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}
