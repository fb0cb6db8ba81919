//go:build linux

package safety

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/weftcompute/weft"
)

var (
	rounds = flag.Int("rounds", 2, "how many times each goroutine of TestCrowd compiles, launches and cancels")
	cycles = flag.Int("cycles", 1000, "how many programs TestCyclesLeaveNothing compiles, runs and drops")
)

const counting = `kernel void k(global int *x, int at, int forever) {
	local int t[16];
	int i = get_global_id(0);
	t[i & 15] = N;
	barrier(CLK_LOCAL_MEM_FENCE);
	do atomic_add(&x[i + at], t[15 - (i & 15)]); while (forever);
}`

func compileCounting(d *weft.Device, n int) *weft.Kernel {
	return must(must(weft.Compile(counting, weft.On(d), weft.Define("N", n))).Kernel("k"))
}

func count(ctx context.Context, k *weft.Kernel, n int) error {
	x := make([]int32, 64)
	if err := k.Run(ctx, weft.Grid(64).Group(16), x, 0, 0); err != nil {
		return err
	}
	if int(slices.Min(x)) != n || int(slices.Max(x)) != n {
		return fmt.Errorf("got %v, want %d", x, n)
	}
	return nil
}

// TestCrowd is meant for the race detector.
func TestCrowd(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) == nil { // or go test has started it
		defer pprof.StopCPUProfile()
	}
	var collector, crowd sync.WaitGroup
	ctx, done := context.WithCancel(t.Context())
	collector.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			runtime.GC()
		}
	})
	for _, d := range hostDevices() {
		d := must(weft.Open(d.Info().Name))
		common := compileCounting(d, 1)
		for i := range 64 {
			crowd.Go(func() {
				for range *rounds {
					k, n := common, 1
					if i%2 == 0 {
						k, n = compileCounting(d, i), i
					}
					x, grid := make([]int32, 64), weft.Grid(64).Group(16)
					brief, stop := context.WithTimeout(ctx, time.Duration(i)*100*time.Microsecond)
					if err := k.Run(brief, grid, x, 0, 1); !errors.Is(err, context.DeadlineExceeded) {
						t.Errorf("on %v, an endless kernel gave %v", d, err)
					}
					stop()
					if err := k.Run(ctx, grid, x, 1+i, 0); !errors.As(err, new(*weft.Fault)) {
						t.Errorf("on %v, a stray write gave %v", d, err)
					}
					if err := count(ctx, k, n); err != nil {
						t.Errorf("on %v: %v", d, err)
					}
				}
			})
		}
	}
	crowd.Wait()
	done()
	collector.Wait()
}

// A footprint is what the process holds.
type footprint struct{ heapKiB, codeKiB, mappings, threads, goroutines int }

var mapping = regexp.MustCompile(`(?m)^(\w+)-(\w+) (....) \w+ \S+ (\d+)`)

func measure(t *testing.T) (f footprint) {
	for range 4 { // pools, then cleanups, then what those held
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	maps := must(os.ReadFile("/proc/self/maps"))
	for _, m := range mapping.FindAllStringSubmatch(string(maps), -1) {
		if m[3][1:3] == "wx" {
			t.Errorf("memory is writable and executable: %s", m[0])
		}
		if m[3][2] == 'x' && m[4] == "0" {
			f.codeKiB += int(must(strconv.ParseUint(m[2], 16, 64))-must(strconv.ParseUint(m[1], 16, 64))) >> 10
		}
	}
	f.heapKiB, f.mappings = int(stats.HeapAlloc>>10), bytes.Count(maps, []byte("\n"))
	f.threads, f.goroutines = len(must(os.ReadDir("/proc/self/task"))), runtime.NumGoroutine()
	return f
}

func TestCyclesLeaveNothing(t *testing.T) {
	run := func(n int) {
		for i := range n {
			if err := count(t.Context(), compileCounting(nil, i), i); err != nil {
				t.Fatal(err)
			}
		}
	}
	run(100)
	kept, before := compileCounting(nil, 0), measure(t)
	if err := count(t.Context(), kept, 0); err != nil {
		t.Fatal(err)
	}
	run(*cycles)
	after := measure(t)
	runtime.KeepAlive(kept) // so that there is code to look at
	t.Logf("before %+v, after %+v", before, after)
	if after.heapKiB > before.heapKiB+256 || after.codeKiB > before.codeKiB+64 || after.mappings > before.mappings+32 ||
		after.threads > before.threads+runtime.GOMAXPROCS(0)+2 || after.goroutines > before.goroutines+2 {
		t.Errorf("%d cycles made the process grow", *cycles)
	}
}
