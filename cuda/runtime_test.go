package cuda

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/libcuda"
)

const addSource = `kernel void test(global int *p, int n) { p[get_global_id(0)] += n; }`

func TestMemory(t *testing.T) {
	g := needGPU(t)
	m, err := g.Alloc(32)
	check(t, err)
	check(t, m.Write(ints([]int32{7, 8}).Bytes, 8))
	k := build(t, g, addSource)
	for range 2 {
		check(t, k.Run(t.Context(), row(4, device.Arg{Memory: m, Offset: 4, Size: 16}, word(10))))
	}
	got := make([]int32, 8)
	check(t, m.Read(ints(got).Bytes, 0))
	if want := []int32{0, 20, 27, 28, 20, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if m.Read(make([]byte, 8), 28) == nil {
		t.Error("read past the end")
	}
	m.Free()
	m.Free()
	if m.Read(make([]byte, 8), 0) == nil || k.Run(t.Context(), row(4, device.Arg{Memory: m, Size: 16}, word(1))) == nil {
		t.Error("used freed memory")
	}
	if _, err := g.Alloc(int(g.info.GlobalMemory)); !errors.Is(err, libcuda.OutOfMemory) {
		t.Errorf("allocating everything: got %v", err)
	}
}

func TestKernelsShareVariables(t *testing.T) {
	m := compile(t, "test.cl", `global int total = 5; kernel void add() { atomic_inc(&total); } kernel void get(global int *p) { *p = total; }`, "")
	p, err := needGPU(t).Load(m)
	check(t, err)
	add, err := p.Kernel(m.Func("add"))
	check(t, err)
	get, err := p.Kernel(m.Func("get"))
	check(t, err)
	out := []int32{0}
	check(t, add.Run(t.Context(), row(1000)))
	check(t, get.Run(t.Context(), row(1, ints(out))))
	if out[0] != 1005 {
		t.Errorf("got %d, want 1005", out[0])
	}
}

func TestConcurrentLaunches(t *testing.T) {
	k := build(t, needGPU(t), addSource)
	var wg sync.WaitGroup
	for i := range 2 * maxVariants {
		wg.Go(func() {
			data := make([]int32, 100*(i+1))
			l := &device.Launch{Grid: gridOf([]int{len(data)}, []int{i + 1}), Args: []device.Arg{ints(data), word(i)}}
			for range 20 {
				if err := k.Run(t.Context(), l); err != nil {
					t.Error(err)
				}
			}
			if slices.Min(data) != int32(20*i) || slices.Max(data) != int32(20*i) {
				t.Errorf("goroutine %d got %v", i, data)
			}
		})
	}
	wg.Wait()
	if n := len(k.(*kernel).variants); n != maxVariants {
		t.Errorf("%d variants are kept, want %d", n, maxVariants)
	}
}

func TestCancel(t *testing.T) {
	g := needGPU(t)
	m, err := g.Alloc(8)
	check(t, err)
	spare, err := g.Alloc(8)
	check(t, err)
	k := build(t, g, `kernel void test(volatile global int *p, int wait) { while (wait && !p[0]) {} p[1] += 1; }`)
	buffer := device.Arg{Memory: m, Size: 8}
	check(t, k.Run(t.Context(), row(1, buffer, word(0))))
	for range 2 { // the second waits for the first, and never starts
		ctx, cancel := context.WithTimeout(t.Context(), 5*spinTime)
		if err := k.Run(ctx, row(1, buffer, word(1))); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	spare.Free() // which must not wait for the kernel
	check(t, k.Run(t.Context(), row(1, ints([]int32{0, 0}), word(0))))

	check(t, g.transfer(func(q *queue) error { return q.stream.Write(m.(*memory).ptr, []byte{1}) }))
	got := make([]int32, 2)
	check(t, m.Read(ints(got).Bytes, 0))
	if got[1] != 2 {
		t.Errorf("the kernel ended %d times before the read, want 2", got[1])
	}
}

func TestNothingLeaks(t *testing.T) {
	g := needGPU(t)
	available := func() (free int64) {
		check(t, g.do(func() (err error) { free, err = libcuda.Available(); return err }))
		return free
	}
	const size = 64 << 20
	before := available()
	for range 20 {
		m, err := g.Alloc(size)
		check(t, err)
		k := build(t, g, `global int big[16 << 20]; kernel void test(global int *p) { *p = big[*p]++; }`)
		check(t, k.Run(t.Context(), row(1, device.Arg{Memory: m, Size: size})))
	}
	for try := 0; before-available() >= size; try++ {
		if try == 100 {
			t.Fatalf("%d bytes were not released", before-available())
		}
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
}

// TestFault runs in a process of its own, which the fault leaves without a GPU.
func TestFault(t *testing.T) {
	g := needGPU(t)
	if os.Getenv("WEFT_TEST_FAULT") == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFault$")
		cmd.Env = append(os.Environ(), "WEFT_TEST_FAULT=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	m, err := g.Alloc(4)
	check(t, err)
	if err := build(t, g, addSource).Run(t.Context(), row(1, device.Arg{}, word(1))); err == nil || !strings.Contains(err.Error(), "kernel test") {
		t.Errorf("a store through null gave %v", err)
	}
	if err := m.Read(make([]byte, 4), 0); err == nil || !strings.Contains(err.Error(), "lost") {
		t.Errorf("a read afterwards gave %v", err)
	}
}

func BenchmarkLaunch(b *testing.B) {
	g := needGPU(b)
	m, err := g.Alloc(256)
	check(b, err)
	for name, buffer := range map[string]device.Arg{"memory": {Memory: m, Size: 256}, "slice": {Bytes: make([]byte, 256)}} {
		b.Run(name, func(b *testing.B) {
			k, l := build(b, g, addSource), row(64, buffer, word(1))
			check(b, k.Run(b.Context(), l))
			b.ReportAllocs()
			for b.Loop() {
				if err := k.Run(b.Context(), l); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
