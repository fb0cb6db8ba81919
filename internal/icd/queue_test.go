package icd

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// after enqueues a launch that appends d, and returns its event.
func (r *rig) after(q *Queue, k *Kernel, b *Buffer, d int32, wait ...*Event) *Event {
	r.Helper()
	r.set(k, b, d)
	var h Handle
	r.ok(q.Launch(k, line(1), Sync{Wait: wait, Event: &h}))
	e, _ := Find[*Event](h)
	return e
}

func TestInOrderQueue(t *testing.T) {
	r := defaultRig(t)
	k, b, gate := r.kernel(digit), r.buffer(0), must(r.ctx.NewUserEvent())
	r.ok(Wait([]*Event{r.after(r.q, k, b, 1)}))
	r.after(r.q, k, b, 2, gate)
	last := r.after(r.q, k, b, 3)
	r.holds(must(r.ctx.NewQueue(r.q.dev, 0)), b, 1)
	if status := last.status.Load(); status != cl.QUEUED {
		t.Errorf("a command behind a blocked one has status %d", status)
	}
	r.ok(gate.SetStatus(cl.COMPLETE))
	r.holds(r.q, b, 123)
	r.want(cl.INVALID_OPERATION, gate.SetStatus(cl.COMPLETE))
	r.want(cl.INVALID_EVENT, last.SetStatus(cl.COMPLETE))
}

func TestOutOfOrderQueue(t *testing.T) {
	r := defaultRig(t)
	q := must(r.ctx.NewQueueWithProperties(r.q.dev, []uint64{cl.QUEUE_PROPERTIES, cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0}))
	k, b, gate := r.kernel(digit), r.buffer(0), must(r.ctx.NewUserEvent())
	r.after(q, k, b, 2, gate)
	r.ok(q.Marker(Sync{}))
	r.ok(Wait([]*Event{r.after(q, k, b, 1)}))
	r.ok(q.Barrier(Sync{}))
	r.after(q, k, b, 3)
	r.holds(r.q, b, 1)
	r.ok(gate.SetStatus(cl.COMPLETE))
	r.ok(q.Finish())
	r.holds(r.q, b, 123)
}

func TestFailurePassesAlongWaitLists(t *testing.T) {
	r := defaultRig(t)
	k, b, gate := r.kernel(digit), r.buffer(0), must(r.ctx.NewUserEvent())
	second := r.after(r.q, k, b, 2, r.after(r.q, k, b, 1, gate))
	seen := make(chan int32, 1)
	r.ok(second.OnStatus(cl.COMPLETE, func(status int32) { seen <- status }))
	r.after(r.q, k, b, 3)
	r.ok(gate.SetStatus(-1))
	r.want(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, Wait([]*Event{second}))
	if status := <-seen; status >= 0 {
		t.Errorf("the callback got status %d", status)
	}
	r.holds(r.q, b, 3)
	r.want(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, r.q.Read(b, 0, make([]byte, 4), Sync{Wait: []*Event{gate}, Blocking: true}))
}

func TestKernelFailureIsReported(t *testing.T) {
	r := newRig(t, "interp", cl.DEVICE_TYPE_DEFAULT)
	b := r.buffer(0)
	e := r.after(r.q, r.kernel("kernel void k(global int *p, int i) { p[i] = 1; }"), b, 1<<20)
	r.want(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, Wait([]*Event{e}))
	if message := <-r.messages; !strings.Contains(message, "k") {
		t.Errorf("the message is %q", message)
	}
	r.want(cl.OUT_OF_RESOURCES, r.q.Finish())
	r.holds(r.q, b, 0)
}

func TestCallbacksAndProfiling(t *testing.T) {
	r := defaultRig(t)
	q := must(r.ctx.NewQueue(r.q.dev, cl.QUEUE_PROFILING_ENABLE))
	k, b, gate := r.kernel(digit), r.buffer(0), must(r.ctx.NewUserEvent())
	times := []uint64{r.q.dev.Now()}
	e := r.after(q, k, b, 1, gate)
	seen := make(chan int32, 4)
	for _, when := range []int32{cl.COMPLETE, cl.SUBMITTED, cl.RUNNING} {
		r.ok(e.OnStatus(when, func(status int32) {
			_ = q.Marker(Sync{}) // no lock may be held
			seen <- status
		}))
	}
	r.want(cl.PROFILING_INFO_NOT_AVAILABLE, errorOf(e.ProfilingInfo(cl.PROFILING_COMMAND_END)))
	r.ok(gate.SetStatus(cl.COMPLETE))
	got := []int32{<-seen, <-seen, <-seen}
	r.ok(e.OnStatus(cl.RUNNING, func(status int32) { got = append(got, status) }))
	if want := []int32{cl.SUBMITTED, cl.RUNNING, cl.COMPLETE, cl.RUNNING}; !slices.Equal(got, want) {
		t.Errorf("callbacks got %v, want %v", got, want)
	}
	for param := uint32(cl.PROFILING_COMMAND_QUEUED); param <= cl.PROFILING_COMMAND_COMPLETE; param++ {
		times = append(times, must(e.ProfilingInfo(param)).(uint64))
	}
	if times = append(times, r.q.dev.Now()); !slices.IsSorted(times) {
		t.Errorf("times out of order: %v", times)
	}
	r.want(cl.PROFILING_INFO_NOT_AVAILABLE, errorOf(r.after(r.q, k, b, 1).ProfilingInfo(cl.PROFILING_COMMAND_END)))
}

func TestThreadsShareAQueue(t *testing.T) {
	const threads, rounds = 8, 50
	r := defaultRig(t)
	b := r.buffer(0)
	k := r.kernel("kernel void k(global int *p) { ++*p; }", b)
	var wg sync.WaitGroup
	for range threads {
		wg.Go(func() {
			for i := range rounds {
				gate := must(r.ctx.NewUserEvent())
				for _, err := range []error{r.q.Task(k, Sync{Wait: []*Event{gate}[:i%2]}), gate.SetStatus(cl.COMPLETE), gate.Release(), r.q.Finish()} {
					if err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	wg.Wait()
	r.holds(r.q, b, threads*rounds)
}

func TestBadLaunches(t *testing.T) {
	r := defaultRig(t)
	k, b := r.kernel(digit), r.buffer(0, 0, 0, 0)
	r.want(cl.INVALID_KERNEL_ARGS, r.q.Launch(k, line(4), Sync{}))
	r.set(k, b, int32(1))
	r.want(cl.INVALID_WORK_GROUP_SIZE, r.q.Launch(k, device.Grid{Dims: 1, Global: [3]int{4}, Local: [3]int{3}}, Sync{}))
	r.want(cl.INVALID_GLOBAL_WORK_SIZE, r.q.Launch(k, line(-1), Sync{}))
	other := defaultRig(t)
	r.want(cl.INVALID_CONTEXT, other.q.Launch(k, line(4), Sync{}))
	r.want(cl.INVALID_CONTEXT, r.q.Launch(k, line(4), Sync{Wait: []*Event{must(other.ctx.NewUserEvent())}}))
	r.ok(r.q.Launch(k, line(0), Sync{}))
	r.ok(r.q.Launch(k, device.Grid{Dims: 1, Global: [3]int{2}, Offset: [3]int{1}}, Sync{}))
	r.holds(r.q, b, 0, 1, 1, 0)
	r.ok(b.Release())
	r.want(cl.INVALID_MEM_OBJECT, r.q.Launch(k, line(4), Sync{}))
}

func idleLaunch(t testing.TB) func() {
	r := newRig(t, "idle", cl.DEVICE_TYPE_DEFAULT)
	k := r.kernel(digit, r.buffer(0), int32(1))
	return func() {
		if r.q.Launch(k, line(1), Sync{}) != nil || r.q.Finish() != nil {
			t.Fatal("the launch failed")
		}
	}
}

func TestLaunchAllocatesNothing(t *testing.T) {
	// The race detector empties pools at random, so take the best of some tries.
	launch := idleLaunch(t)
	for range 20 {
		if testing.AllocsPerRun(1, launch) == 0 {
			return
		}
	}
	t.Error("every launch allocated")
}

func BenchmarkLaunch(b *testing.B) {
	launch := idleLaunch(b)
	for b.Loop() {
		launch()
	}
}
