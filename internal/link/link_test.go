package link_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

// modules parses texts as a.ll, b.ll and so on.
func modules(t *testing.T, texts ...string) []*ir.Module {
	t.Helper()
	var all []*ir.Module
	for i, text := range texts {
		m, err := llvm.Parse(fmt.Sprintf("%c.ll", 'a'+i), text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, m)
	}
	return all
}

func linked(t *testing.T, texts ...string) string {
	t.Helper()
	m, err := link.Link(modules(t, texts...)...)
	if err == nil {
		err = ir.Verify(m)
	}
	var text strings.Builder
	if err == nil {
		err = llvm.Print(&text, m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

const callsF = "declare i32 @f()\ndefine spir_kernel void @k() { call i32 @f()\n ret void }\n"

func f(linkage string, result int) string {
	return fmt.Sprintf("define %s i32 @f() { ret i32 %d }\n", linkage, result)
}

func kernel(body string) string {
	return "define spir_kernel void @k(ptr addrspace(1) %p) {\n" + body + "\n ret void }\n"
}

const (
	narrow = "target triple = \"spir-unknown-unknown\"\n%node = type { ptr addrspace(1), i32 }\n"
	nvptx  = "target triple = \"nvptx64-nvidia-cuda\"\n"
)

func TestLink(t *testing.T) {
	for _, c := range []struct {
		name       string
		texts      []string
		has, lacks []string
	}{
		{"definition after use", []string{callsF, f("", 1)}, []string{"ret i32 1"}, []string{"declare"}},
		{"definition before use", []string{f("", 1), callsF}, []string{"ret i32 1"}, []string{"declare"}},
		{"strong over weak", []string{callsF, f("weak", 1), f("", 2), f("linkonce_odr", 3)}, []string{"ret i32 2"}, []string{"i32 1", "i32 3"}},
		{"first weak", []string{callsF, f("linkonce", 1), f("weak_odr", 2), f("weak", 3)}, []string{"ret i32 2"}, []string{"i32 1", "i32 3"}},
		{"available externally", []string{callsF, f("available_externally", 1), f("linkonce", 2)}, []string{"ret i32 2"}, []string{"i32 1"}},
		{"unused is dropped", []string{f("linkonce", 1), f("internal", 2), "declare void @g()"}, nil, []string{"@"}},
		{
			"local gives way",
			[]string{f("internal", 1) + "define i32 @g() { %r = call i32 @f()\n ret i32 %r }", callsF, f("", 2)},
			[]string{"%r = call i32 @f.1()", "define internal i32 @f.1() {\n  ret i32 1", "define i32 @f() {\n  ret i32 2"}, nil,
		},
		{"unnamed", []string{"@0 = private global i8 0\n@unnamed.1 = global ptr @0"}, []string{"@unnamed.1 = global ptr @unnamed.2"}, nil},
		{
			"variables in a cycle",
			[]string{"@b = external global i8\n@a = global ptr @b", "@a = external global ptr\n@b = global ptr @a"},
			[]string{"@a = global ptr @b", "@b = global ptr @a"}, []string{"external"},
		},
		{"largest common", []string{"@c = common global i8 0", "@c = common global i64 0", "@c = common global i16 0"}, []string{"global i64"}, nil},
		{
			"appending",
			[]string{"@l = appending global [2 x i8] c\"ab\"", "@l = appending global [1 x i8] [i8 1]"},
			[]string{"@l = appending global [3 x i8] [i8 97, i8 98, i8 1]"}, nil,
		},
		{
			"missing weak is null",
			[]string{"@w = extern_weak addrspace(1) global i8\n" + kernel("store ptr addrspace(1) @w, ptr addrspace(1) %p")},
			[]string{"store ptr addrspace(1) null"}, nil,
		},
		{"builtins stay", []string{strings.ReplaceAll(callsF, "@f", "@_Z12get_work_dimv"), ""}, []string{"declare i32 @_Z12get_work_dimv"}, nil},
		{"only kernels must be whole", []string{strings.ReplaceAll(callsF, "spir_kernel", ""), ""}, []string{"declare i32 @f"}, nil},
		{"clean SPIR keeps its spaces", []string{kernel("%a = alloca i8\nstore i8 0, ptr %a")}, []string{"store i8 0, ptr %a"}, []string{"addrspace(4)"}},
		{
			"a cast from 0 to 3",
			[]string{"define void @g(ptr %p) { addrspacecast ptr %p to ptr addrspace(3)\n ret void }"},
			[]string{"addrspacecast ptr addrspace(4) %p to ptr addrspace(3)"}, nil,
		},
		{
			"a cast from 1 to 3",
			[]string{kernel("addrspacecast ptr addrspace(1) %p to ptr addrspace(3)")},
			[]string{"%p to ptr addrspace(4)", "addrspacecast ptr addrspace(4) %1 to ptr addrspace(3)"}, nil,
		},
		{
			"a kernel of CUDA",
			[]string{nvptx + `@c = addrspace(4) constant float 1.0
				declare float @__nv_sinf(float)
				define void @k(ptr %p) { %x = load float, ptr addrspace(4) @c
				  call void @llvm.nvvm.membar.gl()
				  %y = call float @__nv_sinf(float %x)
				  call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
				  ret void }
				!nvvm.annotations = !{!{ptr @k, !"kernel", i32 1}}`},
			[]string{"spir_kernel void @k(ptr addrspace(1) %p)", "@c = addrspace(1) constant", "@_Z3sinf(float %x)", "@_Z12get_group_idj(i32 2)", "(i32 3, i32 5, i32 2)", "spir64"},
			nil,
		},
		{
			"a lane of a built-in variable",
			[]string{"@__spirv_BuiltInWorkgroupId = external addrspace(1) constant <3 x i64>\n" +
				kernel("%y = getelementptr i8, ptr addrspace(1) @__spirv_BuiltInWorkgroupId, i64 8\nload i64, ptr addrspace(1) %y")},
			[]string{"@_Z26__spirv_BuiltInWorkgroupIdi(i32 1)", "getelementptr i8, ptr %1, i64 8"}, nil,
		},
		{
			"a whole copy grows with its pointers",
			[]string{narrow + kernel("%a = alloca %node, align 4\ncall void @llvm.memset.p0.i32(ptr %a, i8 0, i32 8, i1 false)")},
			[]string{"alloca %node, align 8", "i32 16, i1 false", "spir64"}, nil,
		},
		{"triple", []string{"", `target triple = "spirv64v1.6-unknown-unknown"`}, []string{"spirv64v1.6"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := linked(t, c.texts...)
			for _, s := range c.has {
				if !strings.Contains(text, s) {
					t.Errorf("no %q in\n%s", s, text)
				}
			}
			for _, s := range c.lacks {
				if strings.Contains(text, s) {
					t.Errorf("%q is in\n%s", s, text)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const fourBytes = "a.ll: in k: it depends on pointers having 4 bytes: "
	for want, texts := range map[string][]string{
		"there is nothing to link":                                      nil,
		"a.ll: in k: the function f is not defined":                     {callsF},
		"b.ll: in k: the function f is not defined":                     {f("internal", 1), callsF},
		"a.ll: in a: the variable b is not defined":                     {"@b = external global i8\n@a = global ptr @b\n" + kernel("load ptr, ptr @a")},
		"the function f is defined in both a.ll and c.ll":               {f("", 1), callsF, f("", 2)},
		"f is a function in a.ll, but a variable in b.ll":               {callsF, "@f = global i8 0"},
		"the function f has type i32 () in a.ll, but void (i8) in b.ll": {callsF, "define void @f(i8) { ret void }"},
		"the variable v is in address space 3 in a.ll, but 1 in b.ll":   {"@v = external addrspace(3) global i8\n@p = global ptr addrspace(3) @v", "@v = addrspace(1) global i8 0"},
		`b.ll: the target "amdgcn" is not supported`:                    {"", `target triple = "amdgcn"`},
		`a.ll: the data layout "p:16:16" is not supported`:              {`target datalayout = "e-p:16:16"`},
		"the function f has type i32 () in a.ll, but float () in b.ll":  {callsF, "define float @f() { ret float 0.0 }"},
		fourBytes + "it makes a pointer":                                {narrow + kernel("%i = ptrtoint ptr addrspace(1) %p to i32\ninttoptr i32 %i to ptr addrspace(1)")},
		fourBytes + "it reaches memory of type %node as i8":             {narrow + kernel("%a = alloca %node\ngetelementptr i8, ptr %a, i32 4")},
		fourBytes + "it reaches memory of type %node as i32":            {narrow + kernel("%a = alloca %node\nload i32, ptr %a")},
		fourBytes + "it copies or fills a part":                         {narrow + kernel("%a = alloca %node\ncall void @llvm.memset.p0.i32(ptr %a, i8 0, i32 4, i1 false)")},
		fourBytes + "the host passes":                                   {narrow + "define spir_kernel void @k(ptr byval(%node) %p) { ret void }"},
		"a.ll: in k: the address of a built-in variable":                {"@__spirv_BuiltInWorkDim = external addrspace(1) constant i32\n" + kernel("store ptr addrspace(1) @__spirv_BuiltInWorkDim, ptr addrspace(1) %p")},
		"a.ll: in k: address space 77 is not supported":                 {kernel("addrspacecast ptr addrspace(1) %p to ptr addrspace(77)")},
		"a.ll: in k: inline assembly is not supported":                  {kernel(`call void asm "nop", ""()`)},
		"a.ll: in k: indirectbr is not supported":                       {kernel("indirectbr ptr addrspace(1) %p, [label %b]\nb:")},
		"b.ll: the list l cannot be joined":                             {"@l = appending global [1 x i8] undef", "@l = appending global [1 x i16] undef"},
	} {
		if _, err := link.Link(modules(t, texts...)...); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPartialKeepsImports(t *testing.T) {
	m, err := link.Partial(modules(t, callsF, "")...)
	if err != nil || !m.Func("f").IsDecl() {
		t.Fatalf("got %v, want a declaration of f", err)
	}
}

func TestPartialIsAsWideAsItsWidestModule(t *testing.T) {
	for want, texts := range map[string][]string{"spir-unknown-unknown": {narrow, narrow}, "spir64-unknown-unknown": {narrow, nvptx}} {
		if m, err := link.Partial(modules(t, texts...)...); err != nil || m.Triple != want {
			t.Errorf("got %v, want a module for %s", err, want)
		}
	}
}

func TestDebugInformationStaysValid(t *testing.T) {
	text := linked(t,
		testenv.ClangSource(t, 14, "static int s(int x) { return x; } int f(int); kernel void k(global int *p) { *p = s(f(*p)); }", "-g", "-O0"),
		testenv.ClangSource(t, 22, "static int s(int x) { return -x; } int f(int x) { return s(x); }", "-g", "-O0"))
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-as-22"), "--disable-output")
	cmd.Stdin = strings.NewReader(text)
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("%v: %s", err, out)
	}
	if n := strings.Count(text, "#dbg_declare"); n != 4 {
		t.Errorf("%d variables are described, want 4", n)
	}
}
