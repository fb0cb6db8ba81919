package icd

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// onHostDevices runs test on the devices that check accesses.
func onHostDevices(t *testing.T, test func(r *rig)) {
	for _, name := range []string{"", "interp"} {
		t.Run(name, func(t *testing.T) { test(newRig(t, name, cl.DEVICE_TYPE_DEFAULT)) })
	}
}

func (r *rig) told(want string) {
	r.Helper()
	if len(r.messages) != 1 {
		r.Fatalf("the callback got %d messages, want one with %q", len(r.messages), want)
	}
	if got := <-r.messages; !strings.Contains(got, want) {
		r.Fatalf("the callback got %q, want %q", got, want)
	}
}

func (r *rig) endsAs(k *Kernel, items int, want int32) {
	r.Helper()
	var h Handle
	r.ok(r.q.Launch(k, line(items), Sync{Event: &h}))
	if e, _ := Find[*Event](h); e.await() != want {
		r.Fatalf("the event's status is %d, want %d", e.await(), want)
	}
}

func TestStrayReadGivesZero(t *testing.T) {
	onHostDevices(t, func(r *rig) {
		out := r.buffer(9, 9, 9)
		r.endsAs(r.kernel("kernel void k(global int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)]; }", r.buffer(1, 2), out), 3, cl.COMPLETE)
		r.told("kernel k, work-item 2: read out of bounds: index 2 of buffer in, which has length 2")
		r.holds(r.q, out, 1, 2, 0)
	})
}

func TestUserChoosesChecks(t *testing.T) {
	const source = "kernel void k(global int *in, global int *out) { out[0] = in[2]; }"
	r := defaultRig(t)
	r.q.dev.platform.Checks = device.Checked
	r.endsAs(r.kernel(source, r.buffer(1, 2), r.buffer(9)), 1, int32(cl.OUT_OF_RESOURCES))
	r.told("read out of bounds: index 2 of buffer in")
	r.want(cl.OUT_OF_RESOURCES, r.q.Finish())

	if r.q.dev.info.Name != "interp" { // which always checks
		r.q.dev.platform.Checks = device.Unchecked
		whole, out := r.buffer(1, 2, 3), r.buffer(9)
		r.endsAs(r.kernel(source, must(whole.NewSubBuffer(0, 0, 8)), out), 1, cl.COMPLETE)
		r.holds(r.q, out, 3)
	}
}

func TestStrayWriteFailsItsEvent(t *testing.T) {
	onHostDevices(t, func(r *rig) {
		k := r.kernel("kernel void k(global int *p) { p[get_global_id(0)] = p[7]; }", r.buffer(1, 2))
		r.endsAs(k, 3, int32(cl.OUT_OF_RESOURCES))
		r.told("work-item 2: write out of bounds: index 2 of buffer p")
		r.want(cl.OUT_OF_RESOURCES, r.q.Finish())
	})
}

func TestKernelsReachSharedMemory(t *testing.T) {
	onHostDevices(t, func(r *rig) {
		list, target := must(r.ctx.SVMAlloc(0, 16, 0)), must(r.ctx.USMAlloc(cl.MEM_TYPE_HOST_INTEL, nil, nil, 8, 0))
		binary.NativeEndian.PutUint64(list, uint64(address(target)))
		k := r.kernel("kernel void k(global ulong *p, int i) { ((global int *)p[-1])[i] = 7; }", Handle(0), int32(1))
		r.ok(k.SetArgPointer(0, address(list[8:])))
		if r.endsAs(k, 1, cl.COMPLETE); target[4] != 7 {
			t.Errorf("the allocation holds %v", target)
		}
		r.ok(r.ctx.Free(address(target), true))
		r.endsAs(k, 1, int32(cl.OUT_OF_RESOURCES))
		r.told("write at address")
	})
}
