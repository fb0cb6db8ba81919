//go:build linux

package safety

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weftcompute/weft/internal/device"
)

// A scene is the memory of a launch of 48 work-items. Buffers a, b, c and l, and
// the shared allocation svm, have 48 ints each.
type scene struct {
	a, b, c, svm, out *fenced
	far               int64
	real              float32
	checks            device.Checks
}

const items = 48

func newScene(t *testing.T) *scene {
	s := &scene{}
	for _, f := range s.buffers() {
		*f = newFenced(t, 4*items)
	}
	return s
}

func (s *scene) buffers() []**fenced { return []**fenced{&s.a, &s.b, &s.c, &s.svm, &s.out} }

func (s *scene) launch() *device.Launch {
	for i, f := range s.buffers() {
		(*f).reset(100 * i)
	}
	box := struct {
		List      [4]int32
		P, Q, End uint64
	}{[4]int32{1, 2, 3, 4}, s.b.addr(), s.svm.addr() + 16, s.out.span().End}
	return &device.Launch{Grid: line(items, items), Checks: s.checks, Shared: []device.Span{s.svm.span()}, Args: []device.Arg{
		s.a.arg(), s.b.arg(), s.c.arg(), s.out.arg(), {Size: 4 * items}, {}, value(s.far), value(int32(items)), value(s.real), value(box),
	}}
}

// In each kernel only work-item 37 strays: there k is far, and elsewhere its id.
const (
	prelude = `typedef struct { int list[4]; global int *p, *q, *end; } box; typedef struct { int x[12]; } big;
constant int table[48] = {1, 2, 3}; global int state[48];
kernel void test(global int *a, global int *b, constant int *c, global int *out, local int *l, global int *null, long far, int n, float real, box s) {
int i = get_global_id(0), it = i == 37; long k = it ? far : i; local int t[48], u[48]; int p[48], q[48];
#define FILL(x) for (int j = 0; j < n; j++) x[j] = j + i;
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#line 1
`
	preludeIR = `%box = type { [4 x i32], ptr addrspace(1), ptr addrspace(1), ptr addrspace(1) }
@table = addrspace(2) constant [2 x i32] [i32 1, i32 2]
declare i64 @_Z13get_global_idj(i32)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
define spir_kernel void @test(ptr addrspace(1) noalias align 4096 dereferenceable(100000) %a, ptr addrspace(1) %b, ptr addrspace(2) %c, ptr addrspace(1) %out,
  ptr addrspace(3) %l, ptr addrspace(1) nonnull %null, i64 %far, i32 %n, float %real, ptr byval(%box) %s) {
entry:
  %i = call i64 @_Z13get_global_idj(i32 0)
  %it = icmp eq i64 %i, 37
  %k = select i1 %it, i64 %far, i64 %i
  %k32 = trunc i64 %k to i32
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %i
`
)

func isIR(body string) bool { return strings.Contains(body, "addrspace") }

func kernelOf(body string) string {
	if isIR(body) {
		return preludeIR + strings.ReplaceAll(body, "; ", "\n") + "\nret void\n}"
	}
	return prelude + body + "}"
}

// wildIndices are the values of far for a case that says #, which stands for it.
var wildIndices = []int64{items, -1, 1 << 20, math.MinInt32, 1<<30 + 1, 1 << 32, 1<<32 + 5, -1 << 32, 1<<40 + 2}

type stray struct {
	body string
	far  int64
	want string // the end of the message, after "work-item 37: "
}

func (c stray) fars() []int64 {
	if strings.Contains(c.want, "#") {
		return append([]int64{37}, wildIndices...) // the first is in bounds, and the code is made for it
	}
	return []int64{c.far}
}

// expect fails unless err is the right outcome of c, and reports whether that is a stray read.
func (c stray) expect(t *testing.T, on string, far int64, err error) bool {
	t.Helper()
	if far == 37 && err == nil {
		return false
	}
	want := strings.ReplaceAll(c.want, "#", fmt.Sprint(far))
	fault, ok := errors.AsType[*device.Fault](err)
	if !ok || fault.Kernel != "test" || fault.Item[0] != 37 || !strings.HasSuffix(fault.What, want) ||
		fault.Where != "k:1" && !isIR(c.body) || fault.Read != strings.HasPrefix(fault.What, "read") {
		t.Fatalf("on %s:\n got %v\nwant %s", on, err, want)
	}
	return fault.Read
}

var strays = []stray{
	// Each kind of object.
	{body: "a[k] = 1;", want: "write out of bounds: index # of buffer a, which has length 48"},
	{body: "out[i] = a[k];", want: "read out of bounds: index # of buffer a, which has length 48"},
	{body: "out[i] = c[k];", want: "read out of bounds: index # of buffer c, which has length 48"},
	{body: "out[i] = table[k];", want: "read out of bounds: index # of variable table, which has length 48"},
	{body: "state[k] = 1;", want: "write out of bounds: index # of variable state, which has length 48"},
	{body: "l[k] = i; SYNC out[i] = l[47 - i];", want: "write out of bounds: index # of local buffer l, which has length 48"},
	{body: "t[k] = u[i] = i; SYNC out[i] = t[47 - i] + u[47 - i];", want: "write out of bounds: index # of local variable t, which has length 48"},
	{body: "t[i] = u[i] = i; SYNC out[i] = t[k] + u[47 - i];", want: "read out of bounds: index # of local variable t, which has length 48"},
	{body: "FILL(p) FILL(q) p[k] = 1; out[i] = p[a[i]] + q[a[i]];", want: "write out of bounds: index # of private variable p, which has length 48"},
	{body: "FILL(p) FILL(q) out[i] = p[k] + q[a[i]];", want: "read out of bounds: index # of private variable p, which has length 48"},
	{body: "if (it) s.p[k] = 1;", want: "write out of bounds: index # of the memory that argument s points to, which has length 48"},
	{body: "out[i] = s.q[k - 4];", want: "read out of bounds: index # of the memory that argument s points to, which has length 48"},
	{"out[i] = s.list[it ? far : i & 3];", 10, "read out of bounds: index 10 of parameter s, which has length 10"},
	{"s.list[it ? far : i & 3] = 1; out[i] = s.list[a[i] & 3];", 10, " s, which has length 10"},
	{"int two[2] = {i, n}; if (it) two[2] = 5; out[i] = two[0] + two[1];", 0, "write out of bounds: index 2 of private variable two, which has length 2"},
	{"int one = i; out[i] = (&one)[it];", 0, "read out of bounds: index 1 of a private variable, which has length 1"},
	{"if (it) *null = 1;", 0, "write out of bounds: index 0 of buffer null, which has length 0"},
	{"out[i] = it ? null[2] : 0;", 0, "read out of bounds: index 2 of buffer null, which has length 0"},
	{"if (it) *(global int *)0 = 1;", 0, "write through a null pointer"},

	// Each kind of access.
	{body: "atomic_inc(&a[k]);", want: "write out of bounds: index # of buffer a, which has length 48"},
	{body: "out[i] = atomic_cmpxchg(&t[k], 0, 1);", want: "write out of bounds: index # of local variable t, which has length 48"},
	{body: "out[i] = ((volatile global int *)a)[k];", want: "read out of bounds: index # of buffer a, which has length 48"},
	{"int4 v = vload4(0, a + (it ? far : i / 2)); out[i] = v.x + v.y + v.z + v.w;", 46, "read out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) ((global int4 *)a)[far] = n;", 12, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"out[i] = ((global char *)a)[it ? far : 3 * i];", 192, "read out of bounds: index 48 of buffer a, which has length 48"},
	{"out[i] = vload_half(it ? far : i, (global half *)a) != 0;", 96, "read out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) *(global long *)(a + far) = 1;", 47, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) *(global big *)(a + far) = *(global big *)b;", 40, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) a[(int)far] = a[(int)far + 1] = a[(int)far + 2] = i;", 46, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) { a[(int)far] = i; a[(int)far + 1] = n; }", 47, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) *(global big *)out = *(global big *)(a + far);", 40, "read out of bounds: index 48 of buffer a, which has length 48"},
	{"event_t e = async_work_group_copy(t, a + far, 38, 0); wait_group_events(1, &e); out[i] = t[i];", 11, "read out of bounds: index 48 of buffer a, which has length 48"},
	{"event_t e = async_work_group_copy(a + far, t, 38, 0); wait_group_events(1, &e);", 11, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"float x = fract(1.5f, (global float *)a + k); out[i] = x;", 50, "write out of bounds: index 50 of buffer a, which has length 48"},

	// Indices that the compiler could think it knows.
	{"if (i < 38) a[i + far] = 1;", 11, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (i < 38) a[36 - i] = 1;", 0, "write out of bounds: index -1 of buffer a, which has length 48"},
	{"if (it) a[far] = 1;", 48, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) for (int j = 0; j <= n; j++) a[j] = j;", 0, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) for (int j = n - 1; j != far; j -= 2) a[j] = j;", 0, "write out of bounds: index -1 of buffer a, which has length 48"},
	{"if (it) for (global int *x = a; x != a + far; x++) *x = 1;", 49, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"int j = (int)k + 5; if (j < 5 || j < n) a[j] = 1;", math.MaxInt32, "write out of bounds: index -2147483644 of buffer a, which has length 48"},
	{"uint j = k; if (j + 1 < n) a[j] = 1;", math.MaxUint32, "write out of bounds: index 4294967295 of buffer a, which has length 48"},
	{"if (it) a[(int)far * n] = 1;", 1 << 27, "write out of bounds: index -2147483648 of buffer a, which has length 48"},
	{"a[(int)k % n] = 1;", -5, "write out of bounds: index -5 of buffer a, which has length 48"},
	{"if (it || i < 9) a[get_sub_group_local_id() + 43 * it] = 1;", 0, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (it) a[get_sub_group_id() * get_max_sub_group_size() + 16] = 1;", 0, "write out of bounds: index 48 of buffer a, which has length 48"},
	{"if (i < 38) { SYNC a[i + far] = 1; SYNC }", 11, "write out of bounds: index 48 of buffer a, which has length 48"},

	// Pointers that are chosen, stored or made from integers.
	{body: "(i & 1 ? a : b)[k] = 1;", want: "write out of bounds: index # of buffer a, which has length 48"},
	{body: "FILL(p) int *x = i & 2 ? (int *)a : i & 4 ? (int *)t : (int *)p; x[k] = 1; SYNC out[i] = t[i] + p[b[i] & 15];", want: "write out of bounds: index # of local variable t, which has length 48"},
	{"global int *x = a, *y = b; for (int j = 0; j < n / 16; j++) { global int *z = x; x = y; y = z; } x[k] = 1;", 48, "write out of bounds: index 48 of buffer b, which has length 48"},
	{"local int few[37], *x = t, *y = few; for (int j = 0; j < n / 16; j++) { local int *z = x; x = y; y = z; } x[min(i, 37) % (38 - (i > 37))] = 1; SYNC out[i] = t[i] + few[i / 2];", 0,
		"write out of bounds: index 37 of local variable few, which has length 37"},
	{body: "(i & 1 ? a + 1 : b)[k - (i & 1)] = 1;", want: "write out of bounds: index # of buffer a, which has length 48"},
	{"*(global int *)((size_t)a + 4 * k) = 1;", 1000, "which is in nothing that this launch may write"},
	{"global int *local slot[1]; if (i == 0) slot[0] = a; SYNC slot[0][k] = 1;", 1 << 32, "which is in nothing that this launch may write"},
	{"global int *local slot[48]; slot[i] = s.q; SYNC out[i] = slot[47 - i][k - 4];", -1, "which is in no buffer or variable of this launch"},
	{"if (it) *(global int *)far = 1;", 0x12345678, "write at address 0x12345678, which is in nothing that this launch may write"},
	{"if (it) *(local int *)far = 1;", 0x12345678, "write at address 0x12345678, which is in nothing that this launch may write"},
	{"if (it) *(private int *)far = 1;", 0x12345678, "write at address 0x12345678, which is in nothing that this launch may write"},
	{"out[i] = it ? *(int *)far : 0;", -2, "read at address 0xfffffffffffffffe, which is in no buffer or variable of this launch"},

	// Constant variables.
	{"if (it) ((global int *)(size_t)table)[far] = 1;", 2, ""},
	{"global int *local slot[1]; if (i == 0) slot[0] = (global int *)(size_t)table; SYNC if (it) atomic_inc(slot[0]);", 0, ""},
	{"%c0 = addrspacecast ptr addrspace(2) @table to ptr addrspace(1); %p = getelementptr i32, ptr addrspace(1) %c0, i64 %far; br i1 %it, label %yes, label %no; yes:; store i32 1, ptr addrspace(1) %p; ret void; no:",
		1, "write to variable table, which is constant"},
	{"%c0 = addrspacecast ptr addrspace(2) @table to ptr addrspace(1); %p = select i1 %it, ptr addrspace(1) %c0, ptr addrspace(1) %mine; store i32 1, ptr addrspace(1) %p",
		0, "write to variable table, which is constant"},

	// LLVM IR that claims what is not so.
	{body: "%p = getelementptr inbounds nuw i32, ptr addrspace(1) %a, i64 %k; store i32 1, ptr addrspace(1) %p, align 64",
		want: "write out of bounds: index # of buffer a, which has length 48"},
	{body: "%ok = icmp ult i64 %k, 48; call void @llvm.assume(i1 %ok); %p = getelementptr i32, ptr addrspace(1) %a, i64 %k; store i32 1, ptr addrspace(1) %p",
		want: "write out of bounds: index # of buffer a, which has length 48"},
	{"%j = add nuw nsw i32 %k32, 0; %w = zext nneg i32 %j to i64; %p = getelementptr i32, ptr addrspace(1) %a, i64 %w; store i32 1, ptr addrspace(1) %p",
		math.MaxInt32, "write out of bounds: index 2147483647 of buffer a, which has length 48"},
	{"%h = lshr i32 %k32, 1; %j = mul nuw nsw i32 %h, 3; %m = call i32 @llvm.smin.i32(i32 %j, i32 47); %p = getelementptr i32, ptr addrspace(1) %a, i32 %m; %x = load i32, ptr addrspace(1) %p; store i32 %x, ptr addrspace(1) %mine",
		0x60000000, "read out of bounds: index -1879048192 of buffer a, which has length 48"},
	{"%q = getelementptr i32, ptr addrspace(1) %b, i64 %i; %j = load i32, ptr addrspace(1) %q, !range !{i32 0, i32 1}; %m = select i1 %it, i32 %j, i32 0; %p = getelementptr i32, ptr addrspace(1) %a, i32 %m; store i32 1, ptr addrspace(1) %p",
		0, "write out of bounds: index 137 of buffer a, which has length 48"},
	{"%size = select i1 %it, i64 %far, i64 0; call void @llvm.memset.p1.i64(ptr addrspace(1) %a, i8 1, i64 %size, i1 false)",
		193, "write out of bounds: index 192 of buffer a, which has length 192"},
	{"%size = select i1 %it, i64 %far, i64 0; %p = getelementptr i8, ptr addrspace(1) %a, i64 4; call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %p, ptr addrspace(1) %b, i64 %size, i1 false)",
		189, "write out of bounds: index 192 of buffer a, which has length 192"},
}

// result runs a scene, and returns the error and what the buffer out then holds.
func (s *scene) result(t *testing.T, k device.Kernel) (out []byte, err error) {
	t.Helper()
	err = k.Run(t.Context(), s.launch())
	for _, f := range s.buffers() {
		if !(*f).marginIsWhole() {
			t.Errorf("it wrote outside its buffers, and returned %v", err)
		}
	}
	return bytes.Clone(s.out.data), err
}

func TestStrayAccesses(t *testing.T) {
	s := newScene(t)
	for _, c := range strays {
		t.Run(c.body, func(t *testing.T) {
			f, reference := build(t, kernelOf(c.body)), map[int64][]byte{}
			for _, d := range hostDevices() {
				k := load(t, d, f)
				for _, s.far = range c.fars() {
					for _, s.checks = range []device.Checks{device.DefaultChecks, device.Lenient} {
						out, err := s.result(t, k)
						switch read := c.expect(t, d.Info().Name, s.far, err); {
						case !read || s.checks != device.Lenient:
						case reference[s.far] == nil:
							reference[s.far] = out
						case !bytes.Equal(out, reference[s.far]):
							t.Fatalf("on %s, after %v:\n got %v\nwant %v", d.Info().Name, err, out, reference[s.far])
						}
					}
				}
			}
		})
	}
}

// These compute an index that may differ by device, so only harm is ruled out.
func TestUndefinedIndices(t *testing.T) {
	s := newScene(t)
	const store = "; %p = getelementptr i32, ptr addrspace(1) %a, i32 %j; store i32 1, ptr addrspace(1) %p"
	for _, body := range []string{
		"a[(int)real] = 1;",
		"a[(uint)real] = 1;",
		"a[(long)real / 1024 + i] = 1;",
		"a[i / (int)far] = 1;",
		"a[(uint)(i * 1000) % (uint)(far & 15)] = 1;",
		"a[n / far] = 1;",
		"int j; if (n > 50) j = 1; a[j] = 1;",
		"global int *x; if (n > 50) x = a; x[i] = 1;",
		"a[sub_group_broadcast(i, far + 99)] = 1;",
		"a[((int4)(i))[far + 1000]] = 1;",
		"%j = shl i32 %k32, %n" + store,
		"%j = lshr i32 1000000, %n" + store,
		"%j = add i32 undef, 0" + store,
		"%j = freeze i32 poison" + store,
		"%j = select i1 undef, i32 1000, i32 0" + store,
		"%j = udiv exact i32 1001, %n" + store,
		"store i32 1, ptr addrspace(1) undef",
		"%p = addrspacecast ptr addrspace(3) %l to ptr addrspace(4); %g = addrspacecast ptr addrspace(4) %p to ptr addrspace(1); store i32 1, ptr addrspace(1) %g",
	} {
		t.Run(body, func(t *testing.T) {
			f := build(t, kernelOf(body))
			for _, d := range hostDevices() {
				k := load(t, d, f)
				for _, s.real = range []float32{0, nan, 1e30, -1e30, 1 << 32} {
					if _, err := s.result(t, k); err != nil && !errors.As(err, new(*device.Fault)) {
						t.Errorf("on %s: %v", d.Info().Name, err)
					}
				}
			}
		})
	}
}

// An address is in bounds if the whole sum is, however far its parts lead.
func TestFarJourneysThatEndInBounds(t *testing.T) {
	s := newScene(t)
	for _, body := range []string{
		"(out + far)[i - far] = i;",
		"((int *)(out + far))[i - far] = i;",
		"((int *)((n > 50 ? a : out) + far))[i - far] = i;",
		"s.end[i - 48] = i;",
		"((int *)(global int *)(n - 48L))[(size_t)out / 4 + i] = i;",
		"((global int *)0)[(size_t)out / 4 + i] = i;",
		"global int *x = out + far; for (int j = 0; j < n / 16 - 2; j++) x -= far; x[i] = i;",
	} {
		t.Run(body, func(t *testing.T) {
			f := build(t, kernelOf(body))
			for _, d := range hostDevices() {
				for _, s.far = range []int64{1000, 1 << 29, 1<<32 + 7, -1 << 40} {
					out, err := s.result(t, load(t, d, f))
					if s.out.reset(0); err != nil || !bytes.Equal(out, s.out.data) {
						t.Fatalf("on %s, by way of %d: got %v, %v", d.Info().Name, s.far, out, err)
					}
				}
			}
		})
	}
}

// A small table is loaded whole, which must not reach past the page that a short one ends on.
func TestShortTables(t *testing.T) {
	s := newScene(t)
	f := build(t, kernelOf(`out[i] = a[b[i] - 100 & 255] + ((global uchar *)a)[4 * (b[i] - 100) + 1 & 255];
		if (b[i] < 0) out[i] = null[b[i] & 15];`))
	for _, d := range hostDevices() {
		l := s.launch()
		l.Global[1], l.Dims = 2000, 2 // a small launch would get hasty code, which gathers
		if err := load(t, d, f).Run(t.Context(), l); err != nil || !bytes.Equal(s.out.data, s.a.data) {
			t.Fatalf("on %s: got %v, %v", d.Info().Name, s.out.data, err)
		}
	}
}

// Code that was made, and made again once hot, for launches that stay in bounds must not trust the next.
func TestLaunchesAfterValidOnes(t *testing.T) {
	f := build(t, `kernel void test(global int *in, global int *out, int width, int n) {
		int i = get_global_id(0), sum = 0;
		for (int j = 0; j < n; j++) sum += in[i * width + j];
		out[i] = sum;
	}`)
	in, out := newFenced(t, 4096), newFenced(t, 4*32)
	for _, d := range hostDevices() {
		k := load(t, d, f)
		for _, warm := range []time.Duration{0, 60 * time.Millisecond} {
			for want, change := range map[string]func(*device.Launch){
				"index 1023 of buffer in, which has length 1023": func(l *device.Launch) { l.Args[0].Bytes = in.data[4:] },
				"index 31 of buffer out, which has length 31":    func(l *device.Launch) { l.Args[1].Bytes = out.data[4:] },
				"index 1024 of buffer in, which has length 1024": func(l *device.Launch) { l.Args[3] = value(int32(33)) },
				"index -32 of buffer in":                         func(l *device.Launch) { l.Args[2], l.Global[0], l.Local[0] = value(int32(-32)), 2, 2 },
				"work-item 32: read":                             func(l *device.Launch) { l.Offset[0] = 1 },
				"work-item 32: read out of bounds":               func(l *device.Launch) { l.Global[0], l.Local[0] = 33, 33 },
			} {
				l := &device.Launch{Grid: line(32, 32), Args: []device.Arg{in.arg(), out.arg(), value(int32(32)), value(int32(32))}}
				for start, again := time.Now(), true; again; again = time.Since(start) < warm {
					if err := k.Run(t.Context(), l); err != nil {
						t.Fatal(err)
					}
				}
				change(l)
				if err := k.Run(t.Context(), l); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("on %s: got %v, want %s", d.Info().Name, err, want)
				}
			}
		}
	}
}

// The optimiser marks a kernel whose offsets fit 32 bits, and a source can bear that mark too.
func TestSourceCannotClaimSmallBuffers(t *testing.T) {
	f := build(t, `define spir_kernel void @test(ptr addrspace(1) %p, i64 %at) "weft-narrow" {
		%q = getelementptr i8, ptr addrspace(1) %p, i64 %at
		store i8 1, ptr addrspace(1) %q
		ret void
	}`)
	const at = 3 << 30
	large, err := unix.Mmap(-1, 0, at+1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = unix.Munmap(large) }()
	for _, d := range hostDevices() {
		large[at] = 0
		err := load(t, d, f).Run(t.Context(), &device.Launch{Grid: line(1, 1), Args: []device.Arg{{Bytes: large}, value(int64(at))}})
		if err != nil || large[at] != 1 {
			t.Errorf("on %s: got %d, %v", d.Info().Name, large[at], err)
		}
	}
}
