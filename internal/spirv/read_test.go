package spirv_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/testenv"
)

func assemble(t testing.TB, text []byte, version string) []byte {
	t.Helper()
	return mustRun(t, text, "spirv-as", "--target-env", version, "-o", "-", "-")
}

func assembleFile(t testing.TB, path string) []byte {
	t.Helper()
	return assemble(t, must(os.ReadFile(path))(t), "spv1.6")
}

// These use instructions that weft never writes.
func TestAssembly(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.spvasm"))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, r := assembleFile(t, path), must(testenv.LoadReport(path))(t)
			expect(t, r, readBack(t, data, spirv.Devices))
			for word := range slices.Chunk(data, 4) {
				slices.Reverse(word)
			}
			expect(t, r, readBack(t, data, spirv.Devices))
		})
	}
}

func TestSpecConstants(t *testing.T) {
	data := assembleFile(t, "testdata/constants.spvasm")
	if got, want := must(spirv.SpecConstants("", data))(t), []spirv.SpecConstant{{ID: 1, Type: ir.I32}, {ID: 2, Type: ir.I1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	m := must(spirv.Read("", data, spirv.ReadOptions{SpecConstants: map[uint32]uint64{1: 5, 2: 0}}))(t)
	if got, want := run(t, must(source.Link(m))(t), 1, 1, make([]int32, 3)), []int32{40, -5, 10}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLinesAndParametersComeBack(t *testing.T) {
	m := readBack(t, write(t, read(t, "kernel void k(global const uint *in,\nglobal void *out) {\n*(global uint *)out = *in;\n}"), everything), spirv.Devices)
	f := m.Func("k")
	if p := f.Params[0]; p.TypeName != "uint*" || !p.ReadOnly || f.ValueName(p.Value) != "in" || f.Params[1].TypeName != "void*" {
		t.Errorf("the parameters are %+v", f.Params)
	}
	if !slices.ContainsFunc(f.Blocks[0].Insts, func(v ir.Value) bool { return m.Where(f.Inst(v).Pos) == "test:3" }) {
		t.Error("no instruction is on line 3")
	}
	text := printed(t, readBack(t, write(t, m, everything), spirv.OpenCL12))
	if out := mustRun(t, []byte(text), "llvm-as-22", "-o", os.DevNull); len(out) > 0 || !strings.Contains(text, "DILocation(line: 3,") {
		t.Errorf("%s\n%s", out, text)
	}
}

func TestReaderRefusals(t *testing.T) {
	const head = "OpCapability Kernel\nOpMemoryModel Physical64 OpenCL\n%int = OpTypeInt 32 0\n%p = OpTypePointer CrossWorkgroup %int\n"
	for text, want := range map[string]string{
		"OpCapability Shader\nOpMemoryModel Logical GLSL450": "weft reads only kernels",
		"OpCapability Kernel":                                "no OpMemoryModel",
		head + "%s = OpTypeStruct %s":                        "contains itself",
		head + "%v = OpTypeVector %int 0":                    "no vector of 0",
		head + "%a = OpTypeArray %int %none":                 "is not defined",
		head + "%c = OpSpecConstantOp %int IAdd %c %c\n%g = OpVariable %p CrossWorkgroup %c": "nest deeper than the limit",
		head + "%one = OpConstant %int 1\n%big = OpConstant %int 2000000000\n%a = OpTypeArray %int %big\n%q = OpTypePointer CrossWorkgroup %a\n" +
			"%c = OpConstantCompositeReplicateEXT %a %one\n%g = OpVariable %q CrossWorkgroup %c": "expand past the limit",
	} {
		if _, err := spirv.Read("f", assemble(t, []byte(text), "spv1.6"), spirv.ReadOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
	vast := []byte("\x03\x02\x23\x07\x00\x00\x01\x00\x00\x00\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00")
	if _, err := spirv.Read("f", vast, spirv.ReadOptions{}); err == nil || !strings.Contains(err.Error(), "id bound") {
		t.Errorf("got %v for a vast bound", err)
	}
}

// FuzzRead checks that no bytes make the reader panic, nor what it accepts the writer.
func FuzzRead(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/run/*"))(f) {
		f.Add(must(spirv.Write(read(f, string(must(os.ReadFile(path))(f))), everything))(f), uint8(0))
	}
	for i, r := range testenv.Reports(f) {
		f.Add(must(spirv.Write(read(f, r.Source), everything))(f), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, env uint8) {
		if m, err := spirv.Read("fuzz", data, spirv.ReadOptions{Env: spirv.Env(env % 4)}); err == nil {
			printed(t, m)
			_, _ = spirv.Write(m, everything) // it may refuse
		}
	})
}
