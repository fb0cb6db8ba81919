package clc_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
)

func TestKernelFacts(t *testing.T) {
	m := compile(t, "k.cl", `typedef struct { int a; float4 b; } pair; typedef unsigned word;
__attribute__((reqd_work_group_size(8, 2, 1)))
kernel void k(global const float4 *in, local word *tmp, pair p) {
	#pragma unroll 4
	for (int i = 0; i < p.a; i++)
#line 70 "other.cl"
		tmp[i] = in[i].x;
}`, clc.Options{})
	f := m.Func("k")
	if !f.IsKernel() || f.ReqdGroupSize != [3]int{8, 2, 1} {
		t.Errorf("kernel: %v, group size %v", f.IsKernel(), f.ReqdGroupSize)
	}
	type facts struct {
		name, typeName string
		pointee        ir.Type
		readOnly       bool
	}
	for i, want := range []facts{{"in", "float4*", ir.Vector(ir.F32, 4), true}, {"tmp", "uint*", ir.I32, false}, {"p", "pair", ir.Void, false}} {
		if p := f.Params[i]; (facts{f.ValueName(p.Value), p.TypeName, p.Pointee, p.ReadOnly}) != want {
			t.Errorf("parameter %d is %+v", i, p)
		}
	}
	if byval, _ := f.Params[2].Attrs.Find("byval"); m.Types.Size(byval.Type) != 32 {
		t.Errorf("the struct has %d bytes", m.Types.Size(byval.Type))
	}
	var unrolls []int
	for _, b := range f.Blocks {
		for _, v := range b.Insts {
			in := f.Inst(v)
			if in.Pos == 0 || in.Op == ir.OpFPToUI && m.Where(in.Pos) != "other.cl:70" {
				t.Errorf("%v is at %s", in.Op, m.Where(in.Pos))
			}
			if n := f.Note(v); n != nil {
				unrolls = append(unrolls, n.Unroll)
			}
		}
	}
	if !slices.Equal(unrolls, []int{4}) {
		t.Errorf("unroll counts are %v", unrolls)
	}
}

// Each source's LLVM text has one thing and lacks another.
func TestEmits(t *testing.T) {
	for _, c := range []struct{ options, source, has, lacks string }{
		{"", "float f(float a, float b) { return a - a * b; }", "@llvm.fma", "fsub"},
		{"", "#pragma OPENCL FP_CONTRACT OFF\nfloat f(float a) { return a + a * a; }", "fadd", "fma"},
		{"-cl-single-precision-constant", "float f(float a) { return a * 0.1; }", "fmul float", "double"},
		{"-cl-fast-relaxed-math", "#if __FAST_RELAXED_MATH__\nfloat f(float a, float b) { return a / b; }\n#endif", "fast", "double"},
		{"-DA -D 'B(x)=x + 1' -UA", "#ifndef A\nint n = B(2);\n#endif", "i32 3", "@A"},
		{"-cl-std=CL1.2", "int n(int *p) { return __OPENCL_C_VERSION__; }", "i32 120", "addrspace"},
		{"", "static void unused(void) {} inline void used(void) {} void f(void) { used(); }", "internal spir_func void @used", "unused"},
		{"", "int f(int i) { int t[] = {1, 2, 3, 4}; return t[i % (sizeof t / sizeof t[0])]; }", "addrspace(2) constant", "alloca"},
		{"", "void f(global int2 *p) { p->y = 1; }", "store i32", "load"},
		{"", "int f(volatile global int *p) { *p; return 0; }", "load volatile", "store"},
		{"", `void f(float a, char2 b) { printf("%f %v2hhd", a, b); }`, "(ptr addrspace(2), ...) @printf(", "<2 x i32>"},
		{"", "global int *f(int *p) { return to_global(p); }", "ptr addrspace(1) @__to_global(ptr addrspace(4)", "addrspacecast"},
		{"", "void f(local int *l, global int *g) { event_t e = async_work_group_copy(l, g, 1, 0); wait_group_events(1, &e); }",
			"@_Z21async_work_group_copyPU3AS3iPU3AS1Kim9ocl_event(", "inttoptr"},
		{"", "float __attribute__((overloadable)) sqrt(float x) { return x; } double f(float a) { return (sqrt)(a) + sqrt(2.0); }",
			"declare spir_func double @_Z4sqrtd", "declare spir_func float"},
		{"", "float4 f(float4 v) { return v * 0.5; }", "fmul <4 x float>", "double"},
	} {
		var text strings.Builder
		if err := llvm.Print(&text, compile(t, "k.cl", c.source, must(clc.ParseOptions(c.options)))); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(text.String(), c.has) || strings.Contains(text.String(), c.lacks) {
			t.Errorf("%s\nshould have %q and not %q:\n%s", c.source, c.has, c.lacks, &text)
		}
	}
}

func TestLibraryOperations(t *testing.T) {
	const source = "ulong f(ulong a) { return __weft_umulhi(a, 3); }"
	f := compile(t, "k.cl", source, clc.Options{Library: true}).Func("f")
	if in := f.Inst(f.Blocks[0].Insts[0]); in.Op != ir.OpUMulHi || in.Pos != 0 {
		t.Errorf("got %v at %d", in.Op, in.Pos)
	}
	if _, err := clc.Compile("k.cl", source, clc.Options{}); err == nil {
		t.Error("a program can use the library's operations")
	}
}

func TestParseOptions(t *testing.T) {
	got := must(clc.ParseOptions("-D A=1\t-DB=\"x y\" -DC='c' -I \"my dir\" -IC:\\inc -cl-std=CL1.2 -cl-mad-enable -w\n"))
	want := clc.Options{Std: "CL1.2", Defines: []string{"A=1", "B=x y", "C='c'"}, IncludeDirs: []string{"my dir", `C:\inc`}, Quiet: true}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	for _, line := range []string{"-D", "-cl-std=CL4.0", "-cl-nonsense", `-I "open`} {
		if _, err := clc.ParseOptions(line); err == nil {
			t.Errorf("%s is accepted", line)
		}
	}
}
