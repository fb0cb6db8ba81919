package icd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/testenv"
)

func TestReports(t *testing.T) {
	for _, report := range testenv.Reports(t) {
		t.Run(report.Name, func(t *testing.T) {
			r := defaultRig(t)
			p, out := must(r.ctx.NewProgram(report.Source)), r.buffer(make([]int32, len(report.Expect))...)
			if err := p.Build(nil, "", nil); err != nil {
				t.Fatal(err, r.log(p))
			}
			k := must(p.NewKernel("test"))
			r.set(k, out)
			r.ok(r.q.Launch(k, device.Grid{Dims: 1, Global: [3]int{report.Global}, Local: [3]int{report.Local}}, Sync{}))
			r.holds(r.q, out, report.Expect...)
		})
	}
}

func TestFailedBuilds(t *testing.T) {
	r := defaultRig(t)
	for _, tc := range []struct {
		source, options, log string
		want                 cl.Status
	}{
		{"kernel void k() {\n  x = 1; }", "", "<source>:2:3", cl.BUILD_PROGRAM_FAILURE},
		{"int nowhere(void); kernel void k(global int *p) { *p = nowhere(); }", "", "nowhere", cl.BUILD_PROGRAM_FAILURE},
		{digit, "-frobnicate", "-frobnicate", cl.INVALID_BUILD_OPTIONS},
	} {
		p, calls := must(r.ctx.NewProgram(tc.source)), 0
		r.want(tc.want, p.Build(nil, tc.options, func(*Program) { calls++ }))
		r.want(cl.INVALID_PROGRAM_EXECUTABLE, errorOf(p.NewKernel("k")))
		if status := must(p.BuildInfo(r.q.dev, cl.PROGRAM_BUILD_STATUS)); status != int32(cl.BUILD_ERROR) || calls != 1 || !strings.Contains(r.log(p), tc.log) {
			t.Errorf("%s: status %v, %d callbacks, log %q", tc.source, status, calls, r.log(p))
		}
	}
}

func TestRebuild(t *testing.T) {
	r := defaultRig(t)
	p, b := must(r.ctx.NewProgram("kernel void k(global int *p) { p[0] = N; p[1] = __OPENCL_C_VERSION__; }")), r.buffer(0, 0)
	for options, want := range map[string][]int32{"-DN=1": {1, 120}, "-D N=2 -cl-std=CL3.0": {2, 300}} {
		r.ok(p.Build(nil, options, nil))
		k := must(p.NewKernel("k"))
		r.set(k, b)
		r.ok(r.q.Task(k, Sync{}))
		r.holds(r.q, b, want...)
		r.want(cl.INVALID_OPERATION, p.Build(nil, options, nil))
		r.want(cl.KERNEL_ARG_INFO_NOT_AVAILABLE, errorOf(k.ArgInfo(0, cl.KERNEL_ARG_NAME)))
		r.ok(k.Release())
	}
	r.want(cl.INVALID_KERNEL_NAME, errorOf(p.NewKernel("absent")))
}

func TestCompileAndLink(t *testing.T) {
	r := defaultRig(t)
	headers := []Header{{"lib/scale.h", must(r.ctx.NewProgram("int scale(int);"))}}
	compile := func(source string) *Program {
		p := must(r.ctx.NewProgram("#include \"lib/scale.h\"\n" + source))
		if err := p.Compile(nil, "", headers, nil); err != nil {
			t.Fatal(err, r.log(p))
		}
		return p
	}
	user, b := compile("kernel void k(global int *p) { *p = scale(*p); }"), r.buffer(1)
	for _, factor := range []int{3, 5} { // an object can be linked again
		object := compile(fmt.Sprintf("constant int by = %d; int scale(int x) { return x * by; }", factor))
		library := must(r.ctx.Link(nil, "-create-library", []*Program{object}, nil))
		k := must(must(r.ctx.Link(nil, "", []*Program{user, library}, nil)).NewKernel("k"))
		r.set(k, b)
		r.ok(r.q.Task(k, Sync{}))
	}
	r.holds(r.q, b, 15)

	p, err := r.ctx.Link(nil, "", []*Program{user}, nil)
	r.want(cl.LINK_PROGRAM_FAILURE, err)
	if !strings.Contains(r.log(p), "scale") {
		t.Errorf("the log is %q", r.log(p))
	}
	r.want(cl.INVALID_PROGRAM_EXECUTABLE, errorOf(user.NewKernel("k")))
	r.want(cl.INVALID_LINKER_OPTIONS, errorOf(r.ctx.Link(nil, "-enable-link-options", []*Program{user}, nil)))
	r.want(cl.INVALID_OPERATION, errorOf(r.ctx.Link(nil, "", []*Program{user, headers[0].Program}, nil)))
}

func TestKernelArguments(t *testing.T) {
	r := defaultRig(t)
	k := r.kernel(`kernel void k(global const float4 *in, local int *scratch, uchar3 v) {
		local int own[10];
		own[v.x] = scratch[0] = in->x;
	}`)
	for i, want := range [][4]any{
		{"in", "float4*", uint32(cl.KERNEL_ARG_ADDRESS_GLOBAL), uint64(cl.KERNEL_ARG_TYPE_CONST)},
		{"scratch", "int*", uint32(cl.KERNEL_ARG_ADDRESS_LOCAL), uint64(0)},
		{"v", "uchar3", uint32(cl.KERNEL_ARG_ADDRESS_PRIVATE), uint64(0)},
	} {
		for j, param := range []uint32{cl.KERNEL_ARG_NAME, cl.KERNEL_ARG_TYPE_NAME, cl.KERNEL_ARG_ADDRESS_QUALIFIER, cl.KERNEL_ARG_TYPE_QUALIFIER} {
			if got := must(k.ArgInfo(i, param)); got != want[j] {
				t.Errorf("parameter %d, query %#x: got %v, want %v", i, param, got, want[j])
			}
		}
	}
	r.want(cl.INVALID_ARG_INDEX, k.SetArg(3, 8, nil))
	r.want(cl.INVALID_ARG_SIZE, k.SetArg(0, 4, make([]byte, 4)))
	r.want(cl.INVALID_MEM_OBJECT, k.SetArg(0, 8, appendValue(nil, r.q.Handle())))
	r.want(cl.INVALID_ARG_VALUE, k.SetArg(1, 4, make([]byte, 4)))
	r.want(cl.INVALID_ARG_SIZE, k.SetArg(1, 0, nil))
	r.want(cl.INVALID_ARG_SIZE, k.SetArg(2, 3, make([]byte, 3)))
	r.ok(k.SetArg(0, 8, nil))
	r.ok(k.SetArg(1, 100, nil))
	r.ok(k.SetArg(2, 4, make([]byte, 4)))

	clone := must(k.Clone())
	r.ok(k.SetArg(1, 1<<40, nil))
	r.want(cl.OUT_OF_RESOURCES, r.q.Task(k, Sync{}))
	if got := must(clone.GroupInfo(nil, cl.KERNEL_LOCAL_MEM_SIZE)); got != uint64(140) {
		t.Errorf("the clone uses %v bytes of local memory", got)
	}
}
