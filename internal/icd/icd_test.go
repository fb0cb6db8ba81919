package icd

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
)

// A fakeGPU is the interpreter, with memory that the driver must treat as remote.
type fakeGPU struct {
	device.Device
	info device.Info
}

func (g *fakeGPU) Info() *device.Info { return &g.info }

func (g *fakeGPU) CanShare() bool { return g.info.Name == "cuda:0" }

func (g *fakeGPU) AllocShared(size int) (device.Memory, []byte, error) {
	m, err := g.Alloc(size)
	data, _ := device.HostBytes(m)
	return m, data, err
}

// realGPU says that NVIDIA's driver comes before the fake one; see gpu_test.go.
var realGPU bool

// An idleDevice takes every kernel, and runs none.
type idleDevice struct{ device.Device }

func (idleDevice) Info() *device.Info {
	return &device.Info{Name: "idle", MaxGroupSize: 1, GlobalMemory: 1 << 20}
}
func (d idleDevice) Load(*ir.Module) (device.Program, error) { return d, nil }
func (d idleDevice) Kernel(*ir.Func) (device.Kernel, error)  { return d, nil }
func (idleDevice) Run(context.Context, *device.Launch) error { return nil }

var gpuListings atomic.Int32

func TestMain(m *testing.M) {
	registry.Register("cuda", func(name string) (device.Device, error) {
		g := &fakeGPU{Device: interp.New()}
		g.info = *g.Device.Info()
		g.info.Name, g.info.GPU = name, true
		return g, nil
	}, func() []string {
		gpuListings.Add(1)
		return []string{"cuda:0", "cuda:1"}
	})
	registry.Register("idle", func(string) (device.Device, error) { return idleDevice{}, nil }, func() []string { return nil })
	m.Run()
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func errorOf[T any](_ T, err error) error { return err }

var blocking = Sync{Blocking: true}

// A rig is a context of all devices, with a queue on the first.
type rig struct {
	testing.TB
	ctx      *Context
	q        *Queue
	messages chan string
}

func newRig(t testing.TB, first string, types uint64) *rig {
	r := &rig{TB: t, messages: make(chan string, 16)}
	r.ctx = must(must(NewPlatform(Settings{First: first})).NewContext(nil, types, func(m string) { r.messages <- m }))
	r.q = must(r.ctx.NewQueue(r.ctx.devices[0], 0))
	return r
}

func defaultRig(t testing.TB) *rig { return newRig(t, "", cl.DEVICE_TYPE_DEFAULT) }

func (r *rig) want(want, got error) {
	r.Helper()
	if !errors.Is(got, want) {
		r.Fatalf("got %v, want %v", got, want)
	}
}

func (r *rig) ok(err error) {
	r.Helper()
	r.want(nil, err)
}

func (r *rig) buffer(values ...int32) *Buffer {
	data := appendValue(nil, values)
	return must(r.ctx.NewBuffer(nil, cl.MEM_COPY_HOST_PTR, len(data), &data[0]))
}

func (r *rig) holds(q *Queue, b *Buffer, want ...int32) {
	r.Helper()
	data, got := make([]byte, 4*len(want)), make([]int32, len(want))
	r.ok(q.Read(b, 0, data, blocking))
	must(binary.Decode(data, binary.NativeEndian, got))
	if !slices.Equal(got, want) {
		r.Fatalf("the buffer holds %v, want %v", got, want)
	}
}

func (r *rig) log(p *Program) string {
	return must(p.BuildInfo(r.q.dev, cl.PROGRAM_BUILD_LOG)).(string)
}

// kernel builds source, and gives its kernel k the arguments.
func (r *rig) kernel(source string, args ...any) *Kernel {
	r.Helper()
	p := must(r.ctx.NewProgram(source))
	if err := p.Build(nil, "-cl-kernel-arg-info", nil); err != nil {
		r.Fatal(err, r.log(p))
	}
	k := must(p.NewKernel("k"))
	r.ok(p.Release())
	r.set(k, args...)
	return k
}

func (r *rig) set(k *Kernel, args ...any) {
	r.Helper()
	for i, a := range args {
		if b, ok := a.(*Buffer); ok {
			a = b.Handle()
		}
		value := appendValue(nil, a)
		r.ok(k.SetArg(i, len(value), value))
	}
}

func line(n int) device.Grid { return device.Grid{Dims: 1, Global: [3]int{n}} }

// digit appends a decimal digit to each element, which shows the order of launches.
const digit = "kernel void k(global int *p, int d) { p[get_global_id(0)] = p[get_global_id(0)] * 10 + d; }"

func TestGPUsAreListedOnlyWhenAskedFor(t *testing.T) {
	if realGPU {
		t.Skip("it counts the fake GPUs")
	}
	p, before := must(NewPlatform(Settings{})), gpuListings.Load()
	must(p.Devices(cl.DEVICE_TYPE_CPU, math.MaxInt))
	must(p.Devices(cl.DEVICE_TYPE_DEFAULT, math.MaxInt))
	must(p.Devices(cl.DEVICE_TYPE_ALL, 1))
	if gpuListings.Load() != before {
		t.Error("the GPU driver was asked for its devices")
	}
	var names []string
	for _, d := range must(must(NewPlatform(Settings{First: "cuda:1"})).Devices(cl.DEVICE_TYPE_ALL, math.MaxInt)) {
		names = append(names, d.info.Name)
	}
	if want := []string{"cuda:1", registry.List()[0], "cuda:0"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestBadDevices(t *testing.T) {
	r, p := &rig{TB: t}, must(NewPlatform(Settings{}))
	r.want(cl.INVALID_DEVICE_TYPE, errorOf(p.Devices(0, 1)))
	r.want(cl.INVALID_DEVICE_TYPE, errorOf(p.Devices(1<<20, 1)))
	r.want(cl.DEVICE_NOT_FOUND, errorOf(p.Devices(cl.DEVICE_TYPE_ACCELERATOR, 1)))
	r.want(cl.DEVICE_NOT_FOUND, errorOf(must(NewPlatform(Settings{First: "abacus"})).Devices(cl.DEVICE_TYPE_ALL, 1)))
	r.want(cl.INVALID_PLATFORM, errorOf(p.NewContext([]uint64{cl.CONTEXT_PLATFORM, 8, 0}, cl.DEVICE_TYPE_CPU, nil)))
	h := uint64(p.Handle())
	r.want(cl.INVALID_PROPERTY, errorOf(p.NewContext([]uint64{cl.CONTEXT_PLATFORM, h, cl.CONTEXT_PLATFORM, h, 0}, cl.DEVICE_TYPE_CPU, nil)))
}

func TestEveryDeviceQuery(t *testing.T) {
	r := defaultRig(t)
	for param := uint32(cl.DEVICE_TYPE); param <= cl.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; param++ {
		unassigned := param == 0x105F || param >= 0x106A && param <= 0x106E
		if value, err := r.q.dev.Info(param); (err != nil) != unassigned {
			t.Errorf("query %#x: %v, %v", param, value, err)
		}
	}
}

func TestAnswer(t *testing.T) {
	r, to := &rig{TB: t}, []byte("xxxx")
	r.want(cl.INVALID_VALUE, errorOf(Answer(to, "four")))
	if n := must(Answer(to, "ab")); n != 3 || !bytes.Equal(to, []byte("ab\x00x")) {
		t.Errorf("got %d, %q", n, to)
	}
	if n := must(Answer(nil, withVersion("a b", 1))); n != 2*68 {
		t.Errorf("two cl_name_version take %d bytes", n)
	}
}

func TestHandles(t *testing.T) {
	r := defaultRig(t)
	b := r.buffer(1)
	h := b.Handle()
	for _, bad := range []Handle{0, 8, h + 1, h + 8*(maxObjects/2), r.q.Handle()} {
		if _, ok := Find[*Buffer](bad); ok {
			t.Errorf("%#x is taken for a buffer", bad)
		}
	}
	if found, _ := Find[*Buffer](h); found != b {
		t.Error("the buffer is not found")
	}
	r.ok(b.Release())
	r.buffer(2)
	if _, ok := Find[*Buffer](h); ok {
		t.Error("a stale handle is found")
	}
	r.want(cl.INVALID_MEM_OBJECT, b.Release())
	r.want(cl.INVALID_MEM_OBJECT, b.Retain())

	before := objects.used
	for range 3 * quarantine {
		r.ok(must(r.ctx.NewUserEvent()).Release())
	}
	if grown := objects.used - before; grown > quarantine+1 {
		t.Errorf("%d handles were used for one live object", grown)
	}
}

func TestObjectsOutliveTheirLastReference(t *testing.T) {
	r := defaultRig(t)
	var ended []string
	note := func(o *object, name string) { o.OnDestroy(func() { ended = append(ended, name) }) }
	b := r.buffer(1)
	sub, gate := must(b.NewSubBuffer(0, 0, 4)), must(r.ctx.NewUserEvent())
	note(&b.object, "buffer 1")
	note(&b.object, "buffer 2")
	note(&sub.object, "sub")
	got := make([]byte, 4)
	r.ok(r.q.Read(sub, 0, got, Sync{Wait: []*Event{gate}}))
	r.ok(errors.Join(b.Release(), sub.Release(), r.ctx.Release()))
	r.want(cl.INVALID_MEM_OBJECT, sub.Release())
	if ended != nil {
		t.Fatalf("%v ended with a command pending", ended)
	}
	r.ok(errors.Join(gate.SetStatus(cl.COMPLETE), r.q.Finish()))
	if want := []string{"sub", "buffer 2", "buffer 1"}; got[0] != 1 || !slices.Equal(ended, want) {
		t.Errorf("read %v; ended %v, want %v", got, ended, want)
	}
	done := make(chan struct{})
	r.ctx.OnDestroy(func() { close(done) })
	r.ok(errors.Join(gate.Release(), r.q.Release()))
	<-done
}
