package icd

import (
	"reflect"
	"testing"

	"github.com/weftcompute/weft/internal/icd/cl"
)

func TestDeclarationsAreReported(t *testing.T) {
	r := defaultRig(t)
	fromSource := r.kernel(`typedef float real;
		__attribute__((work_group_size_hint(8, 2, 1), vec_type_hint(uint4), intel_reqd_sub_group_size(8)))
		kernel void k(global const real *restrict a, local volatile unsigned int b[], real c) {}`)
	stored := must(r.built(must(r.fromBinary(r.binaryOf(fromSource.program))), "").NewKernel("k"))
	for _, k := range []*Kernel{fromSource, stored} {
		got := []any{must(k.Info(cl.KERNEL_ATTRIBUTES))}
		for i := range 3 {
			got = append(got, must(k.ArgInfo(i, cl.KERNEL_ARG_TYPE_NAME)), must(k.ArgInfo(i, cl.KERNEL_ARG_TYPE_QUALIFIER)))
		}
		want := []any{
			"work_group_size_hint(8,2,1) vec_type_hint(uint4) intel_reqd_sub_group_size(8)",
			"real*", uint64(cl.KERNEL_ARG_TYPE_CONST | cl.KERNEL_ARG_TYPE_RESTRICT), "uint*", uint64(cl.KERNEL_ARG_TYPE_VOLATILE), "real", uint64(0),
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
