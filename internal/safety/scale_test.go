//go:build linux

package safety

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/ptx"
)

var usualSize = flag.Int("size", 100, "how many statements the smaller kernels of BenchmarkScale have")

// A shape is a kernel that can be made at any size: # is a statement's number.
var shapes = []struct{ name, before, open, close, after string }{
	{name: "straight", open: "x = x * p[i + #] + (x >> 3);"},
	{name: "checked", open: "x += p[x];"},
	{name: "stores", open: "p[i * 3 + #] = x + #;"},
	{name: "branches", open: "if (x & #) p[i + #] = x; else x += p[i];"},
	{name: "returns", open: "if (p[i + #] == x) return;"},
	{name: "loops", open: "for (int j = 0; j < n + #; j++) x += p[i + j];"},
	{name: "deep-loops", open: "for (int j# = 0; j# < n; j#++) { x += p[j#];", close: "}"},
	{name: "deep-branches", open: "if (x > #) { x -= p[i];", close: "x ^= #; }"},
	{name: "barriers", open: "if (x < #) p[i] += 1; barrier(CLK_GLOBAL_MEM_FENCE); x += p[i ^ 1];"},
	{name: "cases", before: "switch (x) {", open: "case #: x = p[i + #]; break;", after: "}"},
	{name: "live-values", open: "int v# = p[i + #];", close: "p[i] = x = x * 3 + v#;"},
	{name: "arrays", open: "int a#[4] = {x}; a#[x & 3] = i; x += a#[i & 3];"},
	{name: "pointers", open: "p = x > # ? p + 1 : p; x += *p;"},
	{name: "unknown-pointers", open: "x += **(global int *global *)(p + 2 * (i + #));"},
}

// BenchmarkScale takes kernels of two sizes from source to machine code. Time and
// memory for a statement should stay about the same.
func BenchmarkScale(b *testing.B) {
	for _, s := range shapes {
		sizes := []int{*usualSize, 10 * *usualSize}
		if s.name == "deep-loops" {
			sizes = []int{12, 120} // which is near the limit
		}
		for _, n := range sizes {
			var open, closing strings.Builder
			for i := range n {
				fmt.Fprintln(&open, strings.ReplaceAll(s.open, "#", fmt.Sprint(i)))
				fmt.Fprintln(&closing, strings.ReplaceAll(s.close, "#", fmt.Sprint(n-1-i)))
			}
			text := "kernel void test(global int *p, int n) { int i = get_global_id(0), x = p[i];" + s.before + open.String() + closing.String() + s.after + "p[i] = x; }"
			run := func(target string, compile func(b *testing.B) error) {
				b.Run(fmt.Sprintf("%s/%s/%d", target, s.name, n), func(b *testing.B) {
					b.ReportAllocs()
					start := cpuTime()
					for b.Loop() {
						if err := compile(b); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(cpuTime()-start)/1e6/float64(b.N), "cpu-ms/op")
				})
			}
			run("cpu", func(b *testing.B) error {
				_, err := cpu.Listing(build(b, text), "cpu:avx512", line(1<<16, 64))
				return err
			})
			run("ptx", func(b *testing.B) error {
				_, err := ptx.Listing(build(b, text).Module)
				return err
			})
		}
	}
}

// cpuTime is what the process has used, which other work on the machine does not add to.
func cpuTime() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // every kernel has that clock
	return now.Nano()
}

func TestLoopDepthIsLimited(t *testing.T) {
	for depth, refused := range map[int]bool{128: false, 129: true} {
		f := build(t, "kernel void test(global int *p) {"+strings.Repeat("while (p[0]++) {", depth)+strings.Repeat("}", depth+1))
		_, err := cpu.Listing(f, "cpu:avx2", line(64, 64))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "k:1: kernel test: loops nest deeper than the limit of 128") {
			t.Errorf("%d loops gave %v", depth, err)
		}
	}
}
