package weft_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/internal/testenv"
)

// withMacros returns a file of testdata/cooperation, and options for macros written as NAME=VALUE.
func withMacros(t *testing.T, file, macros string) (string, []weft.Option) {
	t.Helper()
	source, err := os.ReadFile("testdata/cooperation/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var options []weft.Option
	for macro := range strings.FieldsSeq(macros) {
		name, value, _ := strings.Cut(macro, "=")
		options = append(options, weft.Define(name, value))
	}
	return string(source), options
}

func TestSubGroups(t *testing.T) {
	for _, c := range []struct {
		macros string
		group  [3]int
	}{
		{"T=int GREATEST=INT_MAX WHOLE_GROUP", [3]int{64, 1, 1}},
		{"T=float GREATEST=INFINITY WHOLE_GROUP", [3]int{7, 3, 2}},
		{"T=long GREATEST=LONG_MAX SIZE=8 WHOLE_GROUP", [3]int{16, 2, 2}},
		{"T=double GREATEST=INFINITY SIZE=32 WHOLE_GROUP", [3]int{50, 1, 1}},
		{"T=uint GREATEST=UINT_MAX SIZE=32 WHOLE_GROUP", [3]int{8, 8, 1}},
		{"T=half GREATEST=INFINITY SIZE=16 WHOLE_GROUP", [3]int{3, 1, 1}},
		{"T=char GREATEST=CHAR_MAX SIZE=16", [3]int{24, 2, 1}},
		{"T=ushort GREATEST=USHRT_MAX SIZE=8", [3]int{1, 5, 4}},
	} {
		t.Run(c.macros, func(t *testing.T) {
			t.Parallel()
			source, options := withMacros(t, "subgroups.cl", c.macros)
			onEachDevice(t, func(t *testing.T, d *weft.Device) {
				x, y, z := c.group[0], c.group[1], c.group[2]
				out := make([]int32, 2*x*y*z)
				err := build(t, d, source, options...).Run(t.Context(), weft.Grid(2*x, y, z).Group(x, y, z), out)
				if err != nil || slices.ContainsFunc(out, func(line int32) bool { return line != -1 }) {
					t.Errorf("the lines that failed, by work-item: %v, %v", out, err)
				}
			})
		})
	}
}

func TestMatrixProducts(t *testing.T) {
	for _, c := range []struct {
		factors, a, b     string
		rows, size, group int
		some              bool // the last sub-group stays out
	}{
		{"i8_i8", "short", "int", 8, 16, 64, false},
		{"u8_u8", "ushort", "uint", 2, 16, 32, false},
		{"i8_u8", "int", "uint", 8, 8, 64, false},
		{"u8_i8", "uint", "int", 1, 8, 32, false},
		{"i8_u8", "short", "uint", 4, 16, 64, true},
		{"bf16_bf16", "short", "int", 8, 16, 64, false},
		{"bf16_bf16", "int", "int", 4, 8, 24, false},
		{"f16_f16", "short", "int", 4, 16, 32, false},
		{"f16_f16", "int", "int", 2, 8, 32, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			macros := "_k32 BITS=8 SUM=int HALF=0"
			if strings.Contains(c.factors, "16") {
				macros = fmt.Sprintf("_k16 BITS=16 SUM=float HALF=%t", c.factors[0] == 'f')
			}
			macros = fmt.Sprintf("NAME=intel_sub_group_%s_matrix_mad%s A=%s B=%s SIZE=%d ROWS=%s",
				c.factors, macros, c.a, c.b, c.size, strings.TrimPrefix(fmt.Sprint(c.rows), "1"))
			want := slices.Repeat([]int32{int32(c.rows)}, c.group)
			if c.some {
				macros += " SOME"
				clear(want[c.group-c.size:])
			}
			source, options := withMacros(t, "matrix.cl", macros)
			onEachDevice(t, func(t *testing.T, d *weft.Device) {
				out := make([]int32, c.group)
				err := build(t, d, source, options...).Run(t.Context(), weft.Grid(c.group).Group(c.group), out, 3, c.group/c.size-1)
				if err != nil || !slices.Equal(out, want) {
					t.Errorf("the sums that are right, by work-item: %v, %v", out, err)
				}
			})
		})
	}
}

func TestCooperationFiles(t *testing.T) {
	for _, name := range []string{"spirv.ll", "split.cl", "matrices.ll"} {
		t.Run(name, func(t *testing.T) {
			r, err := testenv.LoadReport("testdata/cooperation/" + name)
			if err != nil {
				t.Fatal(err)
			}
			onEachDevice(t, func(t *testing.T, d *weft.Device) {
				out := make([]int32, len(r.Expect))
				err := build(t, d, r.Source).Run(t.Context(), weft.Grid(r.Global).Group(r.Local), out)
				if err != nil || !slices.Equal(out, r.Expect) {
					t.Errorf("got %v, %v\nwant %v", out, err, r.Expect)
				}
			})
		})
	}
}

func TestCooperationRefused(t *testing.T) {
	const matrix = `target("spirv.CooperativeMatrixKHR", i32, 3, 8, 5, 2)`
	for source, want := range map[string]string{
		"__attribute__((intel_reqd_sub_group_size(4))) kernel void k(global int *p) { *p = get_sub_group_id(); }": "the sizes are 8, 16 and 32",
		"kernel void k(global int *p) { *p = sub_group_clustered_reduce_add(1, *p); }":                            "constant power of two",
		"kernel void k(global int *p) { *p = intel_sub_group_i8_i8_matrix_mad_k32(*p, (int8)1, 0); }":             "intel_reqd_sub_group_size(8)",

		"declare i32 @__spirv_GroupIAdd(i32, i32, i32)\ndefine spir_kernel void @k(ptr addrspace(1) %p) {\n" +
			"call i32 @__spirv_GroupIAdd(i32 1, i32 0, i32 0)\nret void }": "beyond a work-group",
		"declare i32 @__spirv_GroupNonUniformShuffle(i32, i32)\ndefine spir_kernel void @k(ptr addrspace(1) %p) {\n" +
			"call i32 @__spirv_GroupNonUniformShuffle(i32 3, i32 0)\nret void }": "with these operands",
		"declare " + matrix + " @__spirv_CompositeConstruct(i32)\ndefine spir_kernel void @k(ptr addrspace(1) %p) {\n" +
			"call " + matrix + " @__spirv_CompositeConstruct(i32 0)\nret void }": "the cooperative matrix",
	} {
		prog, err := weft.Compile(source)
		if err == nil {
			_, err = prog.Kernel("k")
		}
		wantError(t, err, want)
	}
}

// A lane's id differs within a group, so no test of the launch may stand in for a check that depends on it.
func TestStrayLaneIsCaught(t *testing.T) {
	k := build(t, weft.Devices()[0], "kernel void k(global int *p) { p[get_sub_group_id() * 16 + get_sub_group_local_id()] = 1; }")
	memory := make([]int32, 32)
	wantError(t, k.Run(t.Context(), weft.Grid(32).Group(32), memory[:31:31]), "out of bounds")
	if memory[31] != 0 {
		t.Error("the stray write was made")
	}
}
