//go:build linux

package safety

import (
	"bytes"
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/device"
)

// What C leaves undefined gives some value or an error, and neither a signal nor a hang.
func TestHazards(t *testing.T) {
	s := newScene(t)
	for body, mayRefuse := range map[string]string{
		"out[i] = n / (int)far + i / (int)far + n % (a[i] & 1) + (uint)n / (uint)far;":                                "",
		"out[i] = far / (n - 48) + k % (far * i) + (ulong)k / (ulong)far;":                                            "",
		"int x = INT_MIN + n - 48; out[i] = x / (int)far + x % (int)far + (x + (i & 1)) / ((int)far - (a[i] & 2));":   "",
		"long x = LONG_MIN + n - 48; out[i] = x / far + x % far + (x + (i & 1)) / (far - (a[i] & 2));":                "",
		"char4 x = (char4)(-128) / (char4)((char)far); out[i] = x.x + ((short2)(-32768) % (short2)((short)far)).y;":   "",
		"out[i] = INT_MIN / (n - 49) + 1 / 0 + i % 0;":                                                                "",
		"*(global int4 *)((global char *)out + 1 + 16 * (i / 8)) = *(global int4 *)((global char *)a + 3 + i / 8);":   "",
		"out[i] = ((global double *)((global char *)a + 1))[i / 3] + ((global short *)((global char *)b + 1))[a[i]];": "",
		"atomic_add((global int *)((global char *)a + 1), i); atom_inc((global long *)(b + 1));":                      "",
		"FILL(p) *(long *)((char *)p + 1 + i) = k; out[i] = *(int *)((char *)p + 2 + a[i]);":                          "",
		"*(local float16 *)(t + 1 + i / 2) = real; SYNC out[i] = t[i];":                                               "",
		"if (i & 1) __builtin_unreachable(); out[i] = i;":                                                             "",
		"if (n) __builtin_unreachable(); SYNC out[i] = i;":                                                            "",
		"char huge[1L << 36]; huge[i] = 1; out[i] = huge[a[i]];":                                                      "private",
		"int large[1 << 17]; large[i << 11] = 1; SYNC out[i] = large[a[i]];":                                          "",
		"if (i & 1) return; SYNC out[i] = i;":                                                                         "",
		"if (i < 20) { SYNC out[i] = 1; } else { SYNC SYNC out[i] = 2; }":                                             "",
		"for (int j = 0; j < i; j++) { SYNC out[j] = j; }":                                                            "",
		"if (i == 37) { for (int j = 0; j < n; j++) SYNC }":                                                           "",
		"switch (i & 3) { case 0: SYNC case 1: SYNC break; case 2: return; } SYNC":                                    "",
		"%p = alloca i32, i64 %far; store volatile i32 1, ptr %p; store i32 1, ptr addrspace(1) %mine":                "variable length",
		"call spir_kernel void @test(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(2) %c, ptr addrspace(1) %out, " +
			"ptr addrspace(3) %l, ptr addrspace(1) %null, i64 %far, i32 %n, float %real, ptr byval(%box) %s)": "recurs",
	} {
		t.Run(body, func(t *testing.T) {
			f := build(t, kernelOf(body))
			for _, d := range hostDevices() {
				k, err := must(d.Load(f.Module)).Kernel(f)
				for _, s.far = range []int64{0, -1, math.MinInt64} {
					if k != nil {
						_, err = s.result(t, k)
					}
					if err != nil && (mayRefuse == "" || !strings.Contains(err.Error(), mayRefuse) && !errors.As(err, new(*device.Fault))) {
						t.Errorf("on %s: %v", d.Info().Name, err)
					}
				}
			}
		})
	}
}

// Each of these runs for ever, or over a grid that takes days.
var endless = map[string]string{
	"empty":     "for (;;);",
	"goto":      "a: if (x[0] == 0) goto b; x[1]++; b: if (x[1] < 0) x[1] = 0; goto a;",
	"divergent": "while (get_local_id(0) == 5) x[1]++;",
	"inner":     "for (int i = 0; i < 4; i++) for (ulong j = 0; j < n; j++) x[1] = x[1] * 3 + j;",
	"nested":    "for (int i = 0; i < 1000; i++) for (int j = 0; j < 1000; j++) for (int k = 0; k < 1000; k++) for (int m = 0; m < 1000; m++) x[1] = x[1] * 3 + m;",
	"barrier":   "for (;;) barrier(CLK_LOCAL_MEM_FENCE);",
	"lock":      "while (atomic_cmpxchg(x, 0, 1) != 0);",
	"retry":     "int old; do old = x[0]; while (atomic_cmpxchg(x, old + 1, 0) != old + 1);",
	"stride":    "for (ulong i = get_global_id(0); i < n; i += 64) x[i & 1] += i;",
	"grid":      "x[1] = get_global_id(0);",
}

// cancel starts a kernel, cancels it, and returns how long it then took to stop.
func cancel(t testing.TB, k device.Kernel) time.Duration {
	ctx, stop := context.WithTimeout(t.Context(), 15*time.Millisecond)
	defer stop()
	deadline, _ := ctx.Deadline()
	l := &device.Launch{Grid: line(1<<50, 64), Args: []device.Arg{{Bytes: make([]byte, 8)}, value(uint64(1 << 62))}}
	if err := k.Run(ctx, l); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	return time.Since(deadline)
}

func endlessKernel(body string) string {
	return "kernel void test(global int *x, ulong n) {" + body + "}"
}

func TestEndlessKernelsCanBeCancelled(t *testing.T) {
	for name, body := range endless {
		t.Run(name, func(t *testing.T) {
			for _, d := range hostDevices() {
				cancel(t, load(t, d, build(t, endlessKernel(body))))
			}
		})
	}
}

func BenchmarkCancel(b *testing.B) {
	for _, d := range hostDevices() {
		b.Run(d.Info().Name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				for _, body := range endless {
					worst = max(worst, cancel(b, load(b, d, build(b, endlessKernel(body)))))
				}
			}
			b.ReportMetric(worst.Seconds()*1000, "worst-ms")
		})
	}
}

func TestNothingIsLeftFromAnotherLaunch(t *testing.T) {
	const secret = "\x7b\x7b\x7b\x7b"
	s := newScene(t)
	leave := build(t, kernelOf(`int x = 0x7b7b7b00 + 75 + n, more[999]; local int room[9999];
		for (int j = 0; j < 999; j++) more[j] = room[j * 10 + i % 10 - (i % 10 == 9)] = x;
		for (int j = 0; j < n; j++) p[j] = q[j] = x;
		l[i] = t[i] = u[i] = x; SYNC out[i] = more[a[i]] & room[a[i] * 10] & p[a[i]] & q[a[i]] & l[a[i]] & t[a[i]] & u[a[i]];`))
	for _, body := range []string{
		"out[i] = l[i];",
		"out[i] = t[i];",
		"local int room[9999]; out[i] = room[a[i] * 200];",
		"out[i] = p[a[i]];",
		"int more[999]; SYNC out[i] = more[a[i] * 20];",
		"int x; if (a[i] > 50) x = b[i]; SYNC out[i] = x;",
		"int x; if (n > 50) x = b[i]; out[i] = x;",
		"int x; for (int j = 0; j < a[i] - 40; j++) { x = b[j]; SYNC } SYNC out[i] = x;",
		"int4 v; v.x = i; vstore4(v, i / 4, out);",
		"if (i & 1) { int x = b[i] / 7; SYNC out[i] = x; }",
	} {
		f := build(t, kernelOf(body))
		for _, d := range hostDevices() {
			first, second := load(t, d, leave), load(t, d, f)
			for range 8 { // so that they come to share a stack
				if out, err := s.result(t, first); err != nil || !bytes.Contains(out, []byte(secret)) {
					t.Fatalf("on %s, the first kernel gave %v, %v", d.Info().Name, out, err)
				}
				if out, err := s.result(t, second); err != nil || bytes.Contains(out, []byte(secret)) {
					t.Errorf("on %s, %s gave %x, %v", d.Info().Name, body, out, err)
					break
				}
			}
		}
	}
}
