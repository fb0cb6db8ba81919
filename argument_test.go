package weft_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
)

type pair struct {
	A int8
	B float64
}

const declarations = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char a; double b; } pair;
`

// Each case passes arg as x, and has the kernel work out a number from it.
func TestArguments(t *testing.T) {
	type celsius float32
	cases := []struct {
		param, expression string
		arg               any
		want              float64
	}{
		{"char x", "x", -128, -128},
		{"ushort x", "x", uint8(200), 200},
		{"uint x", "x", int64(math.MaxUint32), math.MaxUint32},
		{"ulong x", "x >> 60", uint64(math.MaxUint64), 15},
		{"long x", "x", int8(-3), -3},
		{"int x", "x", true, 1},
		{"float x", "x", 0.1, float64(float32(0.1))},
		{"float x", "x", -2, -2},
		{"double x", "x", celsius(1.5), 1.5},
		{"half x", "x", 0.5, 0.5},
		{"int3 x", "x.x * 100 + x.z", [3]int32{1, 2, 3}, 103},
		{"float3 x", "x.z", [4]float32{1, 2, 3, 4}, 3},
		{"uchar16 x", "x.sf", [16]byte{15: 9}, 9},
		{"pair x", "x.a + x.b", pair{-1, 2.5}, 1.5},
		{"global pair *x", "x[1].b", []pair{{}, {0, 7}}, 7},
		{"constant float4 *x", "x[1].y", []float32{5: 6, 7: 0}, 6},
		{"global const float3 *x", "x[1].x", [][4]float32{{}, {8}}, 8},
		{"global float2 *x", "x[0].y", []complex64{3i}, 3},
		{"global half *x", "vload_half(0, x)", []uint16{0x4000}, 2},
		{"global int *x", "x[0]", []byte{1, 1, 0, 0}, 257},
		{"global void *x", "*(global short *)x", []int16{-4}, -4},
		{"global int *x", "x == 0", nil, 1},
		{"local long *x", "(x[2] = 5, x[2])", weft.Local[int64](3), 5},
	}
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		for _, c := range cases {
			k := build(t, d, declarations+"kernel void test("+c.param+", global double *out) { *out = "+c.expression+"; }")
			out := make([]float64, 1)
			if err := k.Run(t.Context(), weft.Grid(1), c.arg, out); err != nil || out[0] != c.want {
				t.Errorf("%s = %#v: got %v, %v; want %v", c.param, c.arg, out[0], err, c.want)
			}
		}
	})
}

func TestWrongArguments(t *testing.T) {
	floats, err := weft.NewBuffer[float32](nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	type embeds struct{ *weft.Buffer[float32] }
	for _, c := range []struct {
		param string
		arg   any
		want  string
	}{
		{"char x", 128, "kernel test: parameter x (char): 128 does not fit"},
		{"uint x", -1, "-1 does not fit"},
		{"int x", 2.0, "got float64; pass an integer"},
		{"int x", "2", "got string; pass an integer"},
		{"int x", nil, "got nil"},
		{"int x", []int32{1}, "got []int32"},
		{"float x", 1e39, "1e+39 does not fit"},
		{"float x", 1<<24 + 1, "16777217 does not fit"},
		{"float x", int32(1), "pass a float32 or a float64"},
		{"float4 x", [4]int32{}, "pass [4]float32"},
		{"float4 x", [2]float32{}, "pass [4]float32"},
		{"pair x", struct{ A int64 }{}, "has 8 bytes; pass a struct of 16 bytes"},
		{"pair x", struct{ A, B *int }{}, "holds Go pointers"},
		{"pair x", &pair{}, "pass a struct of 16 bytes"},
		{"global int *x", []int{1}, "parameter x (global int*): got []int; pass []int32 or *weft.Buffer[int32]"},
		{"global int *x", floats, "got *weft.Buffer[float32]"},
		{"global int *x", 1, "got int"},
		{"global int *x", [4]int32{}, "got [4]int32"},
		{"global float *x", (*weft.Buffer[float32])(nil), "not made by NewBuffer"},
		{"global float *x", &weft.Buffer[float32]{}, "not made by NewBuffer"},
		{"global float *x", &embeds{floats}, "got *weft_test.embeds"},
		{"global float3 *x", [][3]float32{}, "[][4]float32"},
		{"global pair *x", []struct{ A int64 }{}, "structs of 16 bytes"},
		{"global long *x", []*int{}, "holds Go pointers"},
		{"global void *x", []string{}, "holds Go pointers"},
		{"global int *x", weft.Local[int32](1), "got weft.LocalMemory"},
		{"local int *x", []int32{}, "pass weft.Local[int32](n)"},
		{"local int *x", weft.Local[int32](-1), "cannot have -1 elements"},
		{"local int *x", weft.Local[int32](1 << 28), "bytes of local memory"},
	} {
		k := build(t, nil, declarations+"kernel void test("+c.param+") {}")
		wantError(t, k.Run(t.Context(), weft.Grid(1), c.arg), c.want)
	}

	k := build(t, nil, "kernel void test(int n, global float *x) {}")
	wantError(t, k.Run(t.Context(), weft.Grid(1), 1), "got 1 of 2 arguments; for parameter x (global float*), pass []float32")
	wantError(t, k.Run(t.Context(), weft.Grid(1), 1, nil, 3), "kernel test(int n, global float* x): got 3 arguments, and it takes 2")
}

func TestRanges(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *weft.Device) {
		k := build(t, d, `kernel void test(global int *out) {
			size_t x = get_global_id(0), y = get_global_id(1);
			out[(y - get_global_offset(1)) * 2 + x - get_global_offset(0)] = get_work_dim() * 1000 + get_group_id(1) * 100 + y * 10 + x;
		}`)
		out := make([]int32, 4)
		err := k.Run(t.Context(), weft.Grid(2, 2).Group(2, 1).Offset(3, 5), out)
		if want := []int32{2053, 2054, 2163, 2164}; err != nil || !slices.Equal(out, want) {
			t.Errorf("got %v, %v; want %v", out, err, want)
		}
		if err := k.Run(t.Context(), weft.Grid(5, 0), nil); err != nil {
			t.Errorf("an empty grid: %v", err)
		}
		for want, r := range map[string]weft.Range{
			"not 0": {}, "not 4": weft.Grid(1, 1, 1, 1), "negative": weft.Grid(-1), "not a multiple": weft.Grid(3).Group(2),
			"2 dimensions, not 1": weft.Grid(2, 2).Group(2), "not positive": weft.Grid(2).Group(0),
		} {
			wantError(t, k.Run(t.Context(), r, out), want)
		}

		k = build(t, d, `__attribute__((reqd_work_group_size(2, 1, 1))) kernel void test(global int *out) { out[get_global_id(0)] = get_local_id(0); }`)
		if err := k.Run(t.Context(), weft.Grid(4), out); err != nil || !slices.Equal(out, []int32{0, 1, 0, 1}) {
			t.Errorf("got %v, %v", out, err)
		}
		wantError(t, k.Run(t.Context(), weft.Grid(4).Group(4), out), "requires work-groups of 2x1x1")
	})
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestDefineKeepsFloats(t *testing.T) {
	for _, tc := range []struct {
		value any
		half  float64
	}{{1, 0}, {"3", 1}, {1.0, 0.5}, {-0.1, -0.05}, {float32(0.1), float64(float32(0.1)) / 2}, {math.Inf(-1), math.Inf(-1)}} {
		p, err := weft.Compile(`kernel void k(global double *out) { *out = X / 2; }`, weft.Define("X", tc.value))
		if err != nil {
			t.Fatal(err)
		}
		k, err := p.Kernel("k")
		if err != nil {
			t.Fatal(err)
		}
		got := []float64{-1}
		if err := k.Run(t.Context(), weft.Grid(1), got); err != nil || got[0] != tc.half {
			t.Errorf("half of the %T %[1]v is %v, %v; want %v", tc.value, got[0], err, tc.half)
		}
	}
}
