package interp_test

import (
	"fmt"
	"testing"

	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/randkernel"
)

// Each kernel runs as two groups of four. Its body starts on line 2.
func TestChecker(t *testing.T) {
	const prelude = `#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
void sync(void) { SYNC; } kernel void test(global int *out) { int i = get_global_id(0), l = get_local_id(0); local int t[4];
#line 2
`
	const race, barrier = "data race: its ", "divergent barrier: it waits here, but "
	for _, c := range []struct {
		body       string
		line, item int
		want       string
	}{
		{"out[0] = i;", 2, 1, race + "write of index 0 of buffer out is not ordered with the write by work-item 0 at k.cl:2"},
		{"int x = out[i + 1];\nout[i] = x;", 3, 1, race + "write of index 1 of buffer out is not ordered with the read by work-item 0 at k.cl:2"},
		{"t[l] = i;\nout[i] = t[3 - l];", 2, 2, race + "write of index 2 of local variable t is not ordered with the read by work-item 1 at k.cl:3"},
		{"t[l] = i; SYNC;\nout[i] = t[0];\nt[l] = 1;", 3, 1, race + "read of index 0 of local variable t is not ordered with the write by work-item 0 at k.cl:4"},
		{"out[i] = 1; SYNC;\nif (i == 4) out[8] = out[0];", 3, 4, race + "read of index 0 of buffer out is not ordered with the write by work-item 0 at k.cl:2"},
		{"int x = out[0]; SYNC;\nif (i == 4) out[0] = x + 1;", 3, 4, race + "write of index 0 of buffer out is not ordered with the read by work-item 0 at k.cl:2"},
		{"atomic_inc(out);\nout[1 + i] = out[0];", 2, 1, race + "write of index 0 of buffer out is not ordered with the read by work-item 0 at k.cl:3"},
		{"atomic_inc(out);\nif (i == 7) out[1] = out[0];", 3, 7, race + "read of index 0 of buffer out is not ordered with the atomic write by work-item 0 at k.cl:2"},
		{"if (i == 0) out[0] = -1;\nif (i == 1) ((global char *)out)[2] = 1;", 3, 1, race + "write of index 0 of buffer out is not ordered with the write by work-item 0 at k.cl:2"},
		{"if (i == 0) { out[1] = 5; atomic_xchg(out, 1); }\nif (i == 4 && atomic_or(out, 0)) out[2] = out[1];", 3, 4,
			race + "read of index 1 of buffer out is not ordered with the write by work-item 0 at k.cl:2"},
		{"if (l == 2) return;\nSYNC;", 3, 0, barrier + "work-item 2 ended at k.cl:2"},
		{"if (l < 2) SYNC;\nelse SYNC;", 2, 0, barrier + "work-item 2 waits at k.cl:3"},
		{"if (l < 3) sync();\nelse sync();", 2, 0, barrier + "work-item 3 waits at k.cl:3"},
		{"for (int n = 0; n <= l; n++) SYNC;\nreturn;", 2, 1, barrier + "work-item 0 ended at k.cl:3"},
		{"out[i] = t[l];", 2, 0, "read of uninitialised memory: index 0 of local variable t"},
		{"if (i < 4) t[l] = 1;\nout[i] = t[l];", 3, 4, "read of uninitialised memory: index 0 of local variable t"},
		{"out[i] = t[1]; SYNC;\nt[l] = 0;", 2, 0, "read of uninitialised memory: index 1 of local variable t, which work-item 1 writes only later, at k.cl:3"},

		{body: "t[l] = i; sync(); out[i] = t[3 - l];"},
		{body: "t[l] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[i] = work_group_reduce_add(t[3 - l]);"},
		{body: "out[0] = 1;"},
		{body: "((global char *)out)[i] = i;"},
		{body: "if (l == 0) t[0] = 0; SYNC; atomic_inc(t); SYNC; if (l == 0) atomic_add(out, t[0]);"},
		{body: "while (atomic_cmpxchg(out, 0, 1)); mem_fence(CLK_GLOBAL_MEM_FENCE); out[1]++; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(out, 0);"},
		{body: `global atomic_int *flag = (global atomic_int *)out;
			if (i == 0) { out[1] = 5; atomic_store_explicit(flag, 1, memory_order_release); }
			if (i == 4) while (!atomic_load_explicit(flag, memory_order_acquire));
			SYNC; if (i >= 4) out[i] = out[1];`},
		{body: "event_t e = async_work_group_copy(t, out, 4, 0); wait_group_events(1, &e); out[4 + i] = t[3 - l];"},
		{body: "local float3 v[4]; v[l].x = 1; v[l].y = 2; v[l].z = 3; out[i] = length(v[l]);"},
	} {
		want := fmt.Sprintf("k.cl:%d: kernel test, work-item %d: %s", c.line, c.item, c.want)
		if c.want == "" {
			want = "<nil>"
		}
		err := runOn(t, interp.NewChecker(), "k.cl", prelude+c.body+"}", launchOver(make([]int32, 12), 8, 4))
		if fmt.Sprint(err) != want {
			t.Errorf("%s\n got %v\nwant %s", c.body, err, want)
		}
	}
}

func TestCheckerPassesRandomKernels(t *testing.T) {
	for seed := range uint64(20) {
		if _, err := randkernel.Run(t.Context(), interp.NewChecker(), seed); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
