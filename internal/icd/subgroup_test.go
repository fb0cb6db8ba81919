package icd

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/weftcompute/weft/internal/icd/cl"
)

func TestSubGroupInfo(t *testing.T) {
	r := newRig(t, "interp", cl.DEVICE_TYPE_DEFAULT)
	k := r.kernel("__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *p) { *p = get_sub_group_id(); }")
	for _, c := range []struct {
		param uint32
		input []uint64
		want  string
	}{
		{cl.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, []uint64{64}, "8 <nil>"},
		{cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, []uint64{5, 2, 2}, "3 <nil>"},
		{cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, nil, fmt.Sprint(nil, cl.INVALID_VALUE)},
		{cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, []uint64{3}, "[24 1] <nil>"},
		{cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, []uint64{1 << 62}, "[0 0] <nil>"},
		{cl.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, nil, "8 <nil>"},
	} {
		input := must(binary.Append(nil, binary.NativeEndian, c.input))
		if got := fmt.Sprint(k.SubGroupInfo(k.entries[0].dev, c.param, input, 16)); got != c.want {
			t.Errorf("%#x of %v: got %s, want %s", c.param, c.input, got, c.want)
		}
	}
}
