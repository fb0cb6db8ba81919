package llvm_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/llvm/largemodule"
	"github.com/weftcompute/weft/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the files in testdata that hold printed text")

func file(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(filepath.Join("testdata", name), []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sameText(t, name, got, file(t, name))
}

func parsedOps(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := llvm.ParseOps("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestModuleIsVerbatim(t *testing.T) {
	text := file(t, "module.ll")
	golden(t, "module.printed.ll", reprinted(t, text))
	sameToLLVM(t, text)
}

func TestOldSyntax(t *testing.T) {
	text := reprinted(t, file(t, "typed.ll"))
	golden(t, "typed.printed.ll", text)
	llvmTool(t, "llvm-as", strings.ReplaceAll(text, "#dbg", ";"), "--disable-output") // the record describes nothing

	k := parsed(t, file(t, "typed.ll")).Func("k")
	if got := k.Params[0].Pointee; got != ir.Vector(ir.F32, 2) {
		t.Errorf("the pointee is %v, want <2 x float>", got)
	}
	image := k.Type(k.Params[1].Value)
	if image.Kind() != ir.KindHandle || k.Module.Types.AsPointer(image) != ir.Ptr(ir.Global) {
		t.Errorf("the image has type %s, want a handle made from a global pointer", k.Module.Types.String(image))
	}
}

func TestAmbiguousPointeeIsUnknown(t *testing.T) {
	m := parsed(t, `%struct.s = type { i8 }
%struct.s.0 = type { i64 }
define spir_kernel void @k(ptr %p) !kernel_arg_type !{!"s*"} { ret void }`)
	if p := m.Funcs[0].Params[0]; p.Pointee != ir.Void || p.TypeName != "s*" {
		t.Errorf("got %s pointing to %s, want s* and no pointee", p.TypeName, m.Types.String(p.Pointee))
	}
}

func TestHandleMixedWithPointer(t *testing.T) {
	f := parsed(t, "%opencl.event_t = type opaque\ndefine ptr @f(%opencl.event_t* %e) { ret ptr %e }").Funcs[0]
	if got := f.Type(f.Params[0].Value); got != ir.Ptr(0) {
		t.Errorf("the event has type %v, want ptr", got)
	}
}

func TestEveryOpRoundTrips(t *testing.T) {
	text := file(t, "ops.ll")
	m := parsedOps(t, text)
	golden(t, "ops.ll", llvm.FuncString(m.Funcs[0].Clone()))
	whole := printed(t, m)
	sameText(t, "the second printing", printed(t, parsedOps(t, whole)), whole)

	seen := map[ir.Op]bool{}
	for _, v := range m.Funcs[0].Blocks[0].Insts {
		seen[m.Funcs[0].Op(v)] = true
	}
	if seen[ir.OpCall] {
		t.Error("ParseOps left a call")
	}
	for op := ir.OpParam + 1; op < ir.NumOps; op++ {
		if !seen[op] && !llvm.IsInstruction(op) {
			t.Errorf("ops.ll has no %v", op)
		}
	}
	if f := parsed(t, whole).Func("ops"); f.Op(f.Blocks[0].Insts[0]) != ir.OpCall {
		t.Error("Parse must leave calls as they are")
	}
	llvmTool(t, "llvm-as", whole, "--disable-output")
}

// A module built in memory has facts but no metadata, and names that clash.
func TestBuiltModule(t *testing.T) {
	m := ir.NewModule("built")
	point := m.Types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: "struct.point", Fields: []ir.Type{ir.I32, ir.F32}})
	for range 2 {
		g := m.NewGlobal("table", m.Types.Array(ir.I16, 2), ir.Constant)
		g.Init, g.Linkage = m.Data.Bytes(g.Type, "\x01\x00\xff\xff"), ir.Internal
	}
	k := m.NewFunc("k", m.Types.Func(ir.Void, ir.Ptr(ir.Global), ir.Ptr(ir.Constant), ir.I32))
	k.CallConv, k.ReqdGroupSize = ir.SPIRKernel, [3]int{8, 4, 1}
	for i, p := range []ir.Param{
		{TypeName: "struct point*", Pointee: point},
		{TypeName: "uchar4*", Pointee: ir.Vector(ir.I8, 4), ReadOnly: true},
		{TypeName: "uint"},
	} {
		p.Value = k.Params[i].Value
		k.Params[i] = p
		k.SetValueName(p.Value, "p"+strconv.Itoa(i))
	}
	b := ir.Builder{F: k, Block: k.NewBlock()}
	for _, field := range []ir.Type{ir.I8, ir.I16} {
		twin := m.Types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: "struct.twin", Fields: []ir.Type{field}})
		k.SetValueName(b.Alloca(twin, 0), "p0")
	}
	loop := k.NewBlock()
	b.Br(loop)
	b.Block = loop
	k.SetNote(b.Br(loop), &ir.Note{Unroll: 4})

	text := printed(t, m)
	back := parsed(t, text).Func("k")
	for i, p := range back.Params {
		want, pointee := k.Params[i], back.Module.Types.String(p.Pointee)
		if p.TypeName != want.TypeName || p.ReadOnly != want.ReadOnly || back.Module.Types.Size(p.Pointee) != m.Types.Size(want.Pointee) {
			t.Errorf("parameter %d comes back as %+v, pointing to %s", i, p, pointee)
		}
	}
	if back.ReqdGroupSize != k.ReqdGroupSize || back.Note(back.Terminator(loop)).Unroll != 4 {
		t.Errorf("the group size or the unrolling is lost:\n%s", text)
	}
	if !strings.Contains(text, "@table.1 = internal addrspace(2) global [2 x i16] [i16 1, i16 -1]") {
		t.Errorf("the second table is wrong:\n%s", text)
	}
	llvmTool(t, "llvm-as", text, "--disable-output")
}

func TestFuncStringStandsAlone(t *testing.T) {
	for _, f := range parsed(t, file(t, "module.ll")).Funcs {
		text := llvm.FuncString(f.Clone())
		sameText(t, f.Name, llvm.FuncString(parsedOps(t, text).Funcs[0]), text)
	}
}

func TestPositions(t *testing.T) {
	text := file(t, "module.printed.ll")
	m := parsed(t, text)
	f := m.Func("control")
	line := 1 + strings.Count(text[:strings.Index(text, "br label %head")], "\n")
	for b, want := range []string{fmt.Sprint("test.ll:", line), "k.cl:7"} {
		if got := m.Where(f.Inst(f.Terminator(ir.Block(b))).Pos); got != want {
			t.Errorf("block %d ends at %s, want %s", b, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := file(t, "typed.ll")
	saved := "\ufeff; caf\xe9\r\n/* } */" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n")
	sameText(t, "the saved file", printed(t, parsed(t, saved)), printed(t, parsed(t, text)))
}

func TestClang(t *testing.T) {
	for _, version := range []int{14, 22} {
		for _, options := range []string{"-O0", "-O0 -g", "-O1 -g", "-O2 -cl-fast-relaxed-math", "-O3 -g"} {
			t.Run(fmt.Sprint(version, options), func(t *testing.T) {
				text := testenv.Clang(t, version, append(strings.Fields(options), "-cl-kernel-arg-info", "testdata/kernel.cl")...)
				k := parsed(t, text).Func("k")
				var facts []string
				for _, p := range k.Params[:4] {
					facts = append(facts, fmt.Sprint(k.ValueName(p.Value), " ", p.TypeName, " ", p.ReadOnly))
				}
				sameText(t, "the kernel", fmt.Sprint(facts, k.ReqdGroupSize), "[in float4* true out item* false tile uint* false n int false] [8 4 1]")
				// An optimised module with opaque pointers may no longer have the struct.
				if got := k.Module.Types.String(k.Params[1].Pointee); got != "%struct.item" && (version == 14 || options == "-O0") {
					t.Errorf("out points to %s", got)
				}
				if got := k.Params[0].Pointee; got != ir.Vector(ir.F32, 4) {
					t.Errorf("in points to %v", got)
				}
				sameToLLVM(t, strings.ReplaceAll(text, "DW_CC_LLVM_OpenCLKernel", "DW_CC_LLVM_DeviceKernel"))
			})
		}
	}
}

func benchmarkSizes(b *testing.B, run func(b *testing.B, text string)) {
	b.Helper()
	for _, n := range []int{1, 2000, 20000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			text := largemodule.Text(n, 1)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			run(b, text)
		})
	}
}

func BenchmarkParse(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, text string) {
		for b.Loop() {
			parsed(b, text)
		}
	})
}

func BenchmarkPrint(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, text string) {
		m := parsed(b, text)
		for b.Loop() {
			if err := llvm.Print(io.Discard, m); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func TestFirstFaultOfLargeModule(t *testing.T) {
	m := parsed(t, largemodule.Text(300, 1))
	for _, name := range []string{"f290", "f10"} {
		f := m.Func(name)
		f.Blocks[0].Succs = nil
		if err := ir.Verify(m); err == nil || !strings.HasPrefix(err.Error(), "@"+name+":") {
			t.Errorf("got %v, want a fault in %s", err, name)
		}
	}
}

func TestLargeModule(t *testing.T) { sameToLLVM(t, largemodule.Text(12, 1)) }
