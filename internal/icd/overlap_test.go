package icd

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// A meeting is a kernel that ends only when it has met another, or the test.
type meeting chan struct{}

func (m meeting) Run(context.Context, *device.Launch) error {
	select {
	case m <- struct{}{}:
	case <-m:
	}
	return nil
}

// These tests hang if a launch runs inside its enqueue call.
func TestLongCommandsOverlap(t *testing.T) {
	for _, name := range []string{"", "cuda:0"} {
		r, m := newRig(t, name, cl.DEVICE_TYPE_DEFAULT), make(meeting)
		meet := func() *Kernel {
			k := r.kernel(digit, r.buffer(0), int32(1))
			k.entries[0].kernel = m
			return k
		}
		r.ok(r.q.Task(meet(), Sync{}))
		<-m
		other := must(r.ctx.NewQueue(r.q.dev, 0))
		r.ok(errors.Join(r.q.Task(meet(), Sync{}), other.Task(meet(), Sync{}), r.q.Finish(), other.Finish()))
	}
}

func TestPace(t *testing.T) {
	var p pace
	d, few, many := defaultRig(t).q.dev, device.Grid{Global: [3]int{1, 1, 1}}, device.Grid{Global: [3]int{1 << 20, 1 << 10, 1}}
	if !p.isLong(&few) {
		t.Error("a first launch is short")
	}
	if p.note(&many, d.Now()-uint64(longCommand)*2, d); p.isLong(&few) || !p.isLong(&many) {
		t.Error("the guess does not follow the size of the grid")
	}
}

func TestWaitingCommandsNeedNoGoroutines(t *testing.T) {
	const commands = 2000
	r := defaultRig(t)
	b, gate, before := r.buffer(0), must(r.ctx.NewUserEvent()), runtime.NumGoroutine()
	k := r.kernel("kernel void k(global int *p) { ++*p; }", b)
	r.ok(r.q.Marker(Sync{Wait: []*Event{gate}}))
	for range commands {
		r.ok(r.q.Task(k, Sync{}))
	}
	if more := runtime.NumGoroutine() - before; more > commands/10 {
		t.Errorf("%d goroutines are waiting", more)
	}
	r.ok(gate.SetStatus(cl.COMPLETE))
	r.holds(r.q, b, commands)
}

func TestGPUBuffersKeepNoHostCopy(t *testing.T) {
	for _, types := range []uint64{cl.DEVICE_TYPE_DEFAULT, cl.DEVICE_TYPE_ALL} {
		r := newRig(t, "cuda:0", types)
		const size = 1024 + 8
		small, filled, copied := r.buffer(4), must(r.ctx.NewBuffer(nil, 0, size, nil)), must(r.ctx.NewBuffer(nil, 0, size, nil))
		r.ok(errors.Join(
			r.q.Task(r.kernel(digit, small, int32(2)), Sync{}),
			r.q.Fill(filled, []byte{7, 0, 0, 0}, 0, size, Sync{}),
			r.q.Copy(small, filled, 0, size-4, 4, Sync{}),
			r.q.Copy(filled, copied, 0, 0, size, Sync{})))
		r.ok(r.q.Copy(filled, copied, size-4, 1, 1, Sync{}))
		r.holds(r.q, copied, 42<<8|7, 7)
		r.holds(r.q, must(copied.NewSubBuffer(0, size-8, 8)), 7, 42)
		for i, b := range []*Buffer{small, filled, copied} {
			if b.store.host != nil {
				t.Errorf("buffer %d has a copy on the host", i)
			}
		}
	}
}
