package builtin_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

// names returns the builtins that a stem stands for.
func names(stem string) (all []string) {
	stems := []string{stem}
	if stem == "convert" {
		for _, s := range append(integers, floats...) {
			stems = append(stems, "convert_"+s.String())
		}
	}
	for _, s := range stems {
		for _, lanes := range []string{"", "2", "3", "4", "8", "16"} {
			for _, sat := range []string{"", "_sat"} {
				for _, rounding := range []string{"", "_rte", "_rtz", "_rtp", "_rtn"} {
					if name := s + lanes + sat + rounding; signature.ParseName(name).Stem == stem && signature.Overloads(name) != nil {
						all = append(all, name)
					}
				}
			}
		}
	}
	return all
}

func irType(t signature.Type) ir.Type {
	elem := ir.Int(t.Scalar.Bits())
	switch {
	case t.Pointer || t.Scalar == signature.Event:
		return ir.Ptr(t.Space)
	case t.Scalar == signature.Void:
		return ir.Void
	case t.Scalar.IsFloat():
		elem = ir.Float(t.Scalar.Bits())
	}
	if t.Lanes > 1 {
		return ir.Vector(elem, int(t.Lanes))
	}
	return elem
}

// callers returns a module with a function that passes its parameters to each overload of name.
func callers(name string) *ir.Module {
	m := ir.NewModule(name)
	for i, sig := range signature.Overloads(name) {
		var params []ir.Type
		for _, p := range sig.Params {
			params = append(params, irType(p))
		}
		callee := m.NewFunc(signature.Mangle(name, sig.Params), m.Types.Func(irType(sig.Result), params...))
		f := m.NewFunc(fmt.Sprint("caller", i), callee.Sig)
		b := ir.Builder{F: f, Block: f.NewBlock()}
		var args []ir.Value
		for _, p := range f.Params {
			args = append(args, p.Value)
		}
		if result := b.Call(callee, args...); f.Result() == ir.Void {
			b.Ret()
		} else {
			b.Ret(result)
		}
	}
	return m
}

func checkResolved(t *testing.T, m *ir.Module, target builtin.Target) {
	t.Helper()
	if err := builtin.Resolve(m, target); err != nil {
		t.Errorf("%v: %v", target, err)
		return
	}
	if err := ir.Verify(m); err != nil {
		t.Errorf("%v: %v", target, err)
	}
	for _, f := range m.Funcs {
		for _, block := range f.Blocks {
			for _, v := range block.Insts {
				op := f.Op(v)
				noEstimate := target == builtin.Generic || target != builtin.PTX && op != ir.OpRcpEst && op != ir.OpRsqrtEst
				if op == ir.OpCall && f.Callee(v).IsDecl() || op == ir.OpFRem || op.IsEstimate() && noEstimate {
					t.Errorf("%v: %s: %s still has a %v", target, m.Name, f.Name, op)
				}
			}
		}
	}
}

func TestEverySignature(t *testing.T) {
	for _, stem := range signature.Stems() {
		all := names(stem)
		if len(all) == 0 {
			t.Errorf("%s has no overloads", stem)
		}
		for _, name := range all {
			if strings.Contains(name, "matrix_mad") || strings.Contains(name, "clustered_reduce") {
				continue // these ask more of their callers; TestSubGroups and TestMatrixProducts call them
			}
			for _, target := range targets {
				checkResolved(t, callers(name), target)
			}
		}
	}
}

func TestClangOutput(t *testing.T) {
	dir := filepath.Join(testenv.Root(), "bench", "cases")
	cases, err := benchcase.LoadAll(dir, nil, benchcase.Small)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		path := filepath.Join(dir, c.Name, "kernel.cl")
		version, level := []int{14, 22}[i%2], []string{"-O0", "-O3", "-O2"}[i%3]
		m, err := llvm.Parse(path, testenv.Clang(t, version, append(strings.Fields(c.Options), path, level, "-g", "-fgnu89-inline")...))
		if err != nil {
			t.Fatal(err)
		}
		checkResolved(t, ir.Extract(m.Func(c.Kernel)), builtin.CPU)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ result, callee, param, want string }{
		{"float", "helper", "float", "function helper is declared but not defined"},
		{"float", "_Z6helperf", "float", "function helper(float) is declared but not defined"},
		{"i32", "_Z3expi", "i32", "exp(int) is not an overload of the builtin exp"},
		{"double", "_Z3expf", "float", "exp(float) is declared with the wrong type"},
		{"double", "llvm.ctpop.v8i8", "double", "llvm.ctpop.v8i8 is declared with the wrong type"},
		{"fp128", "llvm.exp.f128", "fp128", "llvm.exp.f128 is declared with the wrong type"},
		{"i32", "_Z3absm", "i64", "abs(ulong) is declared with the wrong type"},
		{"<2 x float>", "llvm.convert.from.fp16.v2f32", "i16", "is declared with the wrong type"},
		{"i32", "llvm.x86.rdpid", "i32", "the intrinsic llvm.x86.rdpid is not supported"},
		{"i32", "printf", "i32", "printf is called without a format"},
		{"ptr", "__to_global", "i32", "__to_global is declared with the wrong type"},
		{"i32", "_Z18__spirv_AtomicIAddi", "i32", "__spirv_AtomicIAdd is declared with the wrong type"},
		{"i32", "__spirv_ocl_s_min", "i32", "__spirv_ocl_s_min is declared with the wrong type"},
		{"i32", "__spirv_ReadPipe", "i32", "__spirv_ReadPipe is not supported"},
	} {
		m, err := llvm.Parse("test.ll", fmt.Sprintf(
			"declare %s @%s(%s)\ndefine void @f(%[3]s %%x) {\n%%y = call %[1]s @%[2]s(%[3]s %%x)\nret void\n}", c.result, c.callee, c.param))
		if err == nil {
			err = builtin.Resolve(m, builtin.Generic)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestMemoryOrders(t *testing.T) {
	for call, want := range map[string]string{
		"atomic_inc((global int *)g)":                                                `atomicrmw add .* syncscope\("device"\) monotonic`,
		"atom_max((local ulong *)l, 1ul)":                                            `atomicrmw umax .* syncscope\("workgroup"\) monotonic`,
		"atomic_fetch_min(g, 1)":                                                     `atomicrmw min .* syncscope\("device"\) seq_cst`,
		"atomic_load_explicit(g, order)":                                             `load atomic .* seq_cst`,
		"mem_fence(CLK_GLOBAL_MEM_FENCE)":                                            `fence syncscope\("device"\) acq_rel`,
		"mem_fence(CLK_LOCAL_MEM_FENCE)":                                             `fence syncscope\("workgroup"\) acq_rel`,
		"atomic_fetch_add((global atomic_float *)g, 1.0f)":                           `atomicrmw fadd`,
		"atomic_store_explicit(g, 1, memory_order_acq_rel, memory_scope_work_group)": `store atomic .* syncscope\("workgroup"\) release`,
	} {
		m := compile(t, "kernel void k(global atomic_int *g, local int *l, int o) { memory_order order = (memory_order)o; "+call+"; }")
		checkResolved(t, m, builtin.Generic)
		if got := llvm.FuncString(m.Func("k")); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s gives\n%swant %s", call, got, want)
		}
	}
}

func TestCopyKeepsAlignment(t *testing.T) {
	m, err := llvm.Parse("test.ll", `
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
define void @f(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i32(ptr align 16 %to, ptr align 4 %from, i32 32, i1 false)
  ret void
}`)
	if err != nil {
		t.Fatal(err)
	}
	m = ir.Extract(m.Func("f"))
	checkResolved(t, m, builtin.Generic)
	if got := llvm.FuncString(m.Funcs[0]); !strings.Contains(got, "ptr align 4 %to") {
		t.Errorf("got %s", got)
	}
}

func TestOtherSpellings(t *testing.T) {
	m, err := llvm.Parse("test.ll", `
declare i32 @_Z13get_global_idj(i32)
declare <4 x float> @_Z6vload4jPU8CLglobalKf(i32, ptr addrspace(1))
declare <4 x float> @_Z15__spirv_ocl_expDv4_f(<4 x float>)
declare i64 @_Z15atomic_fetch_orPU3AS1VU7_Atomicml(ptr addrspace(1), i64)
define <4 x float> @f(ptr addrspace(1) %p) {
  %i = call i32 @_Z13get_global_idj(i32 0)
  %x = call <4 x float> @_Z6vload4jPU8CLglobalKf(i32 %i, ptr addrspace(1) %p)
  %y = call <4 x float> @_Z15__spirv_ocl_expDv4_f(<4 x float> %x)
  %z = call i64 @_Z15atomic_fetch_orPU3AS1VU7_Atomicml(ptr addrspace(1) %p, i64 1)
  ret <4 x float> %y
}`)
	if err != nil {
		t.Fatal(err)
	}
	checkResolved(t, m, builtin.Generic)
}
