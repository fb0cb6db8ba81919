package icd

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// TestCommandsAgainstModel moves a buffer and its sub-buffer between the
// processor and two GPUs with random commands, and mirrors each on a slice.
func TestCommandsAgainstModel(t *testing.T) {
	const size, subStart = 512, device.MemoryAlign
	r, random := newRig(t, "", cl.DEVICE_TYPE_ALL), rand.New(rand.NewPCG(1, 2))
	var queues []*Queue
	for _, d := range r.ctx.devices {
		queues = append(queues, must(r.ctx.NewQueue(d, 0)))
	}
	whole, mirror := must(r.ctx.NewBuffer(nil, 0, size, nil)), make([]byte, size)
	sub := must(whole.NewSubBuffer(0, subStart, size-subStart))
	k := r.kernel("kernel void k(global uchar *p) { p[get_global_id(0)] += 1; }")

	for step := range 600 {
		q, b, model := queues[random.IntN(len(queues))], whole, mirror
		if random.IntN(2) == 0 {
			b, model = sub, mirror[subStart:]
		}
		at, n := 4*random.IntN(32), 4+4*random.IntN(16)
		data := make([]byte, 256)
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		op := random.IntN(8)
		switch op {
		case 0:
			r.ok(q.Write(b, at, data[:n], Sync{}))
			copy(model[at:], data[:n])
		case 1:
			r.ok(q.Fill(b, data[:4], at, n, Sync{}))
			copy(model[at:], bytes.Repeat(data[:4], n/4))
		case 2:
			r.ok(q.Copy(b, whole, at, 400, n, Sync{}))
			copy(mirror[400:], model[at:at+n])
		case 3:
			mapped := must(q.Map(b, cl.MAP_READ|cl.MAP_WRITE, at, n, blocking))
			mapped[0]++
			model[at]++
			r.ok(q.Unmap(b, address(mapped), Sync{}))
		case 4:
			r.ok(q.WriteRect(b, Rect{[3]int{at % 8, 1, 1}, 16, 64}, &data[0], Rect{Origin: [3]int{1, 0, 0}}, [3]int{5, 3, 2}, Sync{}))
			for i := range 30 {
				model[at%8+i%5+16*(1+i/5%3)+64*(1+i/15)] = data[1+i]
			}
		case 5:
			r.ok(q.Migrate([]*Buffer{b}, uint64(random.IntN(2)), Sync{}))
		default:
			r.set(k, b)
			r.ok(q.Launch(k, line(n), Sync{}))
			for i := range n {
				model[i]++
			}
		}
		got := make([]byte, size)
		if step%2 == 0 {
			r.ok(q.Read(whole, 0, got, blocking))
		} else {
			r.ok(q.ReadRect(whole, Rect{}, &got[0], Rect{}, [3]int{size / 8, 4, 2}, blocking))
		}
		if !bytes.Equal(got, mirror) {
			t.Fatalf("step %d, command %d on %s:\ngot  %x\nwant %x", step, op, q.dev.info.Name, got, mirror)
		}
	}
}

func TestHostPointer(t *testing.T) {
	r, host := newRig(t, "cuda:0", cl.DEVICE_TYPE_DEFAULT), make([]byte, 4)
	b := must(r.ctx.NewBuffer(nil, cl.MEM_USE_HOST_PTR, 4, &host[0]))
	r.ok(r.q.Task(r.kernel(digit, b, int32(7)), Sync{}))
	if mapped := must(r.q.Map(b, cl.MAP_READ, 0, 4, blocking)); &mapped[0] != &host[0] || host[0] != 7 {
		t.Errorf("mapped %p, and the host has %v at %p", mapped, host, host)
	}
	r.ok(r.q.Unmap(b, address(host), Sync{}))
	r.want(cl.INVALID_VALUE, r.q.Unmap(b, address(host), Sync{}))
}

func TestBadBufferCalls(t *testing.T) {
	r, data := defaultRig(t), make([]byte, 512)
	create := func(flags uint64, size int, host *byte) error {
		return errorOf(r.ctx.NewBuffer(nil, flags, size, host))
	}
	r.want(cl.INVALID_VALUE, create(cl.MEM_READ_ONLY|cl.MEM_WRITE_ONLY, 4, nil))
	r.want(cl.INVALID_VALUE, create(cl.MEM_USE_HOST_PTR|cl.MEM_COPY_HOST_PTR, 4, &data[0]))
	r.want(cl.INVALID_HOST_PTR, create(cl.MEM_USE_HOST_PTR, 4, nil))
	r.want(cl.INVALID_HOST_PTR, create(0, 4, &data[0]))
	r.want(cl.INVALID_BUFFER_SIZE, create(0, 0, nil))
	r.want(cl.INVALID_BUFFER_SIZE, create(0, math.MaxInt, nil))

	b := must(r.ctx.NewBuffer(nil, cl.MEM_READ_ONLY|cl.MEM_HOST_WRITE_ONLY, 256, nil))
	sub := must(b.NewSubBuffer(0, 128, 128))
	r.want(cl.INVALID_VALUE, errorOf(b.NewSubBuffer(cl.MEM_READ_WRITE, 0, 4)))
	r.want(cl.INVALID_VALUE, errorOf(b.NewSubBuffer(cl.MEM_HOST_READ_ONLY, 0, 4)))
	r.want(cl.INVALID_VALUE, errorOf(b.NewSubBuffer(0, 128, 129)))
	r.want(cl.MISALIGNED_SUB_BUFFER_OFFSET, errorOf(b.NewSubBuffer(0, 4, 4)))
	r.want(cl.INVALID_MEM_OBJECT, errorOf(sub.NewSubBuffer(0, 0, 4)))
	r.want(cl.INVALID_OPERATION, r.q.Read(sub, 0, data[:4], blocking))
	r.want(cl.INVALID_OPERATION, errorOf(r.q.Map(b, cl.MAP_READ, 0, 4, blocking)))
	r.want(cl.INVALID_VALUE, r.q.Write(b, 1, data[:256], blocking))
	r.want(cl.INVALID_VALUE, r.q.Write(b, math.MaxInt, data[:4], blocking))
	r.want(cl.INVALID_VALUE, r.q.Fill(b, data[:3], 0, 6, Sync{}))
	r.want(cl.INVALID_VALUE, r.q.Fill(b, data[:4], 2, 4, Sync{}))
	r.want(cl.MEM_COPY_OVERLAP, r.q.Copy(b, sub, 126, 0, 4, Sync{}))
	r.want(cl.INVALID_CONTEXT, defaultRig(t).q.Write(b, 0, data[:4], blocking))

	columns := func(x int) error {
		return r.q.CopyRect(b, Rect{RowPitch: 16}, b, Rect{Origin: [3]int{x}, RowPitch: 16}, [3]int{4, 8, 1}, Sync{})
	}
	r.ok(columns(4))
	r.want(cl.MEM_COPY_OVERLAP, columns(3))
	r.want(cl.MEM_COPY_OVERLAP, columns(13))
	for _, region := range [][3]int{{0, 1, 1}, {16, 17, 1}, {1 << 32, 1 << 32, 1}, {-1, 1, 1}} {
		r.want(cl.INVALID_VALUE, r.q.WriteRect(b, Rect{}, &data[0], Rect{}, region, blocking))
	}
}

func TestSharedMemory(t *testing.T) {
	testSharedMemory(t, defaultRig(t))
	testSharedMemory(t, newRig(t, "cuda:0", cl.DEVICE_TYPE_DEFAULT))
	if !realGPU {
		r := newRig(t, "cuda:1", cl.DEVICE_TYPE_DEFAULT)
		r.want(cl.INVALID_OPERATION, errorOf(r.ctx.SVMAlloc(0, 16, 0)))
	}
}

func testSharedMemory(t *testing.T, r *rig) {
	svm := must(r.ctx.SVMAlloc(cl.MEM_SVM_FINE_GRAIN_BUFFER, 16, 4096))
	usm := must(r.ctx.USMAlloc(cl.MEM_TYPE_DEVICE_INTEL, r.q.dev, nil, 16, 0))
	if address(svm)%4096 != 0 {
		t.Errorf("%p is not aligned", svm)
	}
	k := r.kernel(digit, Handle(0), int32(5))
	r.ok(errors.Join(
		r.q.MemFill(cl.COMMAND_MEMFILL_INTEL, usm, []byte{2, 0, 0, 0}, Sync{}),
		k.SetArgPointer(0, address(usm[8:])),
		r.q.Launch(k, line(2), Sync{}),
		r.q.Memcpy(cl.COMMAND_SVM_MEMCPY, svm, usm, blocking)))
	if want := appendValue(nil, []int32{2, 2, 25, 25}); !bytes.Equal(svm, want) {
		t.Errorf("got %v, want %v", svm, want)
	}
	if base := must(r.ctx.AllocInfo(address(usm[15:]), cl.MEM_ALLOC_BASE_PTR_INTEL)); base != uint64(address(usm)) {
		t.Errorf("the base of %p is %#x", usm, base)
	}
	r.want(cl.MEM_COPY_OVERLAP, r.q.Memcpy(cl.COMMAND_SVM_MEMCPY, svm[:8], svm[4:12], blocking))
	r.want(cl.INVALID_VALUE, r.q.SVMMap(cl.MAP_READ, address(svm), 17, blocking))
	r.want(cl.INVALID_VALUE, r.ctx.Free(address(usm[1:]), false))
	r.want(cl.INVALID_VALUE, errorOf(r.ctx.SVMAlloc(0, 16, 3)))
	r.ok(errors.Join(r.ctx.Free(address(usm), true), r.q.SVMFree([]uintptr{address(svm)}, nil, Sync{})))
	r.want(cl.INVALID_ARG_VALUE, k.SetArgPointer(0, address(usm)))
	r.want(cl.INVALID_ARG_VALUE, k.SetArgPointer(0, address(svm)))
}
