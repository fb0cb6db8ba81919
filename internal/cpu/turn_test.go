package cpu

import (
	"errors"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
)

func TestTurning(t *testing.T) {
	const prelude = `kernel void test(global const uint *in, global uint *out, int n) {
		int row = get_global_id(0) - get_global_offset(0), col = get_global_id(1) - get_global_offset(1), width = get_global_size(1);
		int at = (get_global_id(2) * get_global_size(0) + row) * width + col;`
	grid := device.Grid{Dims: 3, Global: [3]int{21, 37, 17}, Offset: [3]int{3, 5}}
	for body, turns := range map[string]bool{
		"out[at] = in[at + 1] + get_global_linear_id() * get_work_dim();": true,
		"out[get_global_linear_id()] = in[at];":                           false,
		"out[(row * width + col) * 17 + get_global_id(2)] = at;":          true,
		"out[at] = get_local_id(0);":                                      false,
		"out[at] = in[at]; atomic_inc(out + n);":                          false,
	} {
		k, reference := loadBest(t, prelude+body+"}"), interpreted(t, build(t, prelude+body+"}", clc.Options{}).Func("test"))
		got, want := directedLaunch(grid), directedLaunch(grid)
		if err := errors.Join(k.Run(t.Context(), got), reference.Run(t.Context(), want)); err != nil {
			t.Fatal(err)
		}
		turned, _ := k.turnedFor(&grid)
		if wrong := wrongWords(got.Args[1].Bytes, want.Args[1].Bytes); wrong != nil || turns != (turned != nil) {
			t.Errorf("%s is turned: %v; these words are wrong: %v", body, turned != nil, wrong)
		}
	}
	k := loadBest(t, prelude+"out[at] = in[at]; if (at == n - 2) out[-1] = 0; }")
	err := k.Run(t.Context(), directedLaunch(grid))
	turned, _ := k.turnedFor(&grid)
	if fault, ok := errors.AsType[*device.Fault](err); !ok || turned == nil || !slices.Equal(fault.Item, []int{23, 40, 16}) {
		t.Errorf("a turned kernel gave %v", err)
	}
}
