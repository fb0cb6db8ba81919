package wefttest

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/testenv"
)

// Offloaded checks a device whose driver takes SPIR-V. It skips the cases in
// lacks, which says for each what the driver does not have.
func Offloaded(t *testing.T, d *weft.Device, lacks map[string]string) {
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			if why := lacks[name]; why != "" {
				t.Skip(why)
			}
			test(t)
		})
	}
	interp, err := weft.Open("interp")
	ok(t, err)
	for _, c := range BenchCases(t) {
		run(c.Name, func(t *testing.T) {
			l := c.Sizes[benchcase.Small]
			Compare(t, l, Run(t, kernel(t, d, c.Source, c.Kernel), l), Run(t, kernel(t, interp, c.Source, c.Kernel), l))
		})
	}
	for _, c := range testenv.Acceptance(t) {
		run(c.Name, func(t *testing.T) {
			prog, err := weft.CompileFiles(Files(t, c), weft.On(d))
			ok(t, err)
			k, err := prog.Kernel("test")
			ok(t, err)
			out := make([]int32, len(c.Expect))
			ok(t, k.Run(t.Context(), weft.Grid(c.Global).Group(c.Local), out))
			equal(t, out, c.Expect...)
		})
	}
	run("arguments", func(t *testing.T) { arguments(t, d) })
	run("buffers", func(t *testing.T) { buffers(t, d) })
	run("variables", func(t *testing.T) { variables(t, d) })
	run("locals", func(t *testing.T) { locals(t, d) })
	run("refusals", func(t *testing.T) { refusals(t, d) })
	run("cancelling", func(t *testing.T) { cancelling(t, d) })
}

// Files reads those of a case.
func Files(t *testing.T, c testenv.Case) (files []weft.File) {
	t.Helper()
	for _, path := range c.Paths {
		text, err := os.ReadFile(path)
		ok(t, err)
		files = append(files, weft.File{Name: path, Source: string(text)})
	}
	return files
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got []int32, want ...int32) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func kernel(t *testing.T, d *weft.Device, source, name string, options ...weft.Option) *weft.Kernel {
	t.Helper()
	prog, err := weft.Compile(source, append(options, weft.On(d))...)
	ok(t, err)
	k, err := prog.Kernel(name)
	ok(t, err)
	return k
}

func arguments(t *testing.T, d *weft.Device) {
	k := kernel(t, d, `typedef struct { int a; long b; } pair;
		kernel void k(global int *out, global const int *in, global int *none, pair p, int4 v, local int *table) {
			size_t i = get_local_id(0);
			table[i] = in[i];
			barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
			out[i] = table[3 - i] + p.b + v.z + 1000 * get_global_id(0) + (none != 0);
		}`, "k")
	type pair struct {
		a int32
		b int64
	}
	data := []int32{1, 2, 3, 4, 5, 6}
	ok(t, k.Run(t.Context(), weft.Grid(4).Group(4).Offset(5), data[1:], data, nil, pair{1, 10}, [4]int32{2: 100}, weft.Local[int32](4)))
	equal(t, data, 1, 5114, 6113, 7112, 8111, 6)
}

const increment = "kernel void k(global int *p) { atomic_inc(&p[get_global_id(0)]); }"

func buffers(t *testing.T, d *weft.Device) {
	k, got := kernel(t, d, increment, "k"), make([]int32, 5)
	b, err := weft.NewBuffer[int32](d, len(got))
	ok(t, err)
	ok(t, b.Slice(3, 5).Write([]int32{30, 40}))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if err := k.Run(context.Background(), weft.Grid(3), b.Slice(1, 4)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	ok(t, errors.Join(b.Read(got), b.Close()))
	equal(t, got, 0, 8, 8, 38, 40)
}

func variables(t *testing.T, d *weft.Device) {
	prog, err := weft.Compile(`global int total = 2;
		kernel void add(int n) { total += n; }
		kernel void get(global int *out) { *out = total; }`, weft.On(d))
	ok(t, err)
	add, addErr := prog.Kernel("add")
	get, getErr := prog.Kernel("get")
	ok(t, errors.Join(addErr, getErr))
	out := []int32{0}
	ok(t, errors.Join(add.Run(t.Context(), weft.Grid(1), 40), get.Run(t.Context(), weft.Grid(1), out)))
	equal(t, out, 42)
}

// locals checks that each group has its own copy of a local variable that no kernel declares.
func locals(t *testing.T, d *weft.Device) {
	k := kernel(t, d, `@count = internal addrspace(3) global i32 undef
		declare i64 @_Z12get_group_idj(i32)
		define spir_kernel void @test(ptr addrspace(1) %out) {
		entry:
			%group = call i64 @_Z12get_group_idj(i32 0)
			%mine = getelementptr i32, ptr addrspace(1) %out, i64 %group
			store volatile i32 0, ptr addrspace(3) @count
			br label %loop
		loop:
			%i = phi i32 [ 0, %entry ], [ %next, %loop ]
			%odd = trunc i32 %i to i1
			%own = addrspacecast ptr addrspace(3) @count to ptr addrspace(4)
			%far = addrspacecast ptr addrspace(1) %mine to ptr addrspace(4)
			%p = select i1 %odd, ptr addrspace(4) %own, ptr addrspace(4) %far
			atomicrmw add ptr addrspace(4) %p, i32 1 monotonic
			%next = add i32 %i, 1
			%more = icmp ult i32 %next, 20000
			br i1 %more, label %loop, label %done
		done:
			%total = load volatile i32, ptr addrspace(3) @count
			store i32 %total, ptr addrspace(1) %mine
			ret void
		}`, "test")
	out := make([]int32, 256)
	ok(t, k.Run(t.Context(), weft.Grid(len(out)).Group(1), out))
	equal(t, slices.Compact(out), 10000)
}

func refusals(t *testing.T, d *weft.Device) {
	_, tooLarge := weft.NewBuffer[byte](d, 1<<50)
	for want, err := range map[string]error{
		"cannot allocate":         tooLarge,
		"does not check accesses": kernel(t, d, increment, "k", weft.BoundsChecks(true)).Run(t.Context(), weft.Grid(1), []int32{0}),
		"only to standard output": kernel(t, d, `kernel void k() { printf("a"); }`, "k", weft.Output(io.Discard)).Run(t.Context(), weft.Grid(1)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// A cancelled launch runs on, but its results never reach the caller's slices.
func cancelling(t *testing.T, d *weft.Device) {
	slow := kernel(t, d, `kernel void k(global uint *p, int n) { uint x = 1; while (n--) x = x * x + n; *p = x | 1; }`, "k")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	abandoned, next := []int32{0}, []int32{6}
	if err := slow.Run(ctx, weft.Grid(1), abandoned, 200_000_000); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the context's error", err)
	}
	ok(t, kernel(t, d, increment, "k").Run(t.Context(), weft.Grid(1), next))
	equal(t, append(abandoned, next...), 0, 7)
}
