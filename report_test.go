package weft_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/report"
)

func reportOn(t *testing.T, file weft.File, opts report.Options, options ...weft.Option) *report.Report {
	t.Helper()
	p, err := weft.CompileFiles([]weft.File{file}, options...)
	if err != nil {
		t.Fatal(err)
	}
	r, err := p.Report(opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNotesGiveLineAndReason(t *testing.T) {
	// The sum makes vectors worth their gathers.
	const frame = `kernel void k(global float *out, global const float *in, global const int *index, int n) {
	int i = get_global_id(0); float x = in[i]; local float tile[4096];
	%s
	for (int j = 0; j < 500; j++) x = x * x + 0.25f;
	out[i] = x;
}`
	for _, tc := range []struct{ device, line, kind, reason string }{
		{"cpu:avx512", "x = in[index[i]];", "gather", "the load from `in`: the address depends on the load from `index`"},
		{"cpu:avx2", "x = in[i * n];", "gather", "the load from `in`: the index is scaled by a number that is not known until the launch"},
		{"cpu:avx512", "x = in[i / 3];", "gather", "the index is divided or shifted"},
		{"cpu:avx512", "x = in[i * 100];", "gather", "neighbouring work-items are 400 bytes apart, and each takes 4"},
		{"cpu:avx512", "x = in[2 * i] + in[2 * i + 1];", "permute", "8 bytes apart"},
		{"cpu:avx512", "out[index[i]] = x;", "scatter", "the store to `out`"},
		{"cpu:avx512", "x = in[index[i]];", "check", "not proved to be in bounds"},
		{"cpu:avx512", "if (x > 1) out[i + n] = x;", "branch", "the condition depends on the load from `in` (line 2)"},
		{"cpu:avx512", "for (int j = 0; j < i % 7; j++) x = sqrt(x);", "loop", "depends on the work-item's id"},
		{"cpu:avx512", "atomic_max((global int *)out + n + i, i);", "serial", "the atomic operation on `out`"},
		{"cpu:avx512", "float a[8] = {x}; a[n & 7] = 2; x = a[i & 7];", "private", "`a` of 32 bytes stays in memory, interleaved by lane"},
		{"cpu:avx512", "int a[8] = {i}; a[n & 7] = 2; x = ((char *)a)[i & 31];", "private", "as bytes"},
		{"cuda", "x = in[i * 100];", "gather", "400 bytes apart"},
		{"cuda", "if (x > 1) out[i + n] = x;", "branch", "the load from `in`"},
		{"cuda", "tile[get_local_id(0) * 8] = x; barrier(CLK_LOCAL_MEM_FENCE); x = tile[0];", "conflict", "8 work-items share each bank"},
		{"cpu:avx512", "if (n > 3) x += in[i + 1] + in[n];", "", ""},
		{"cuda", "if (n > 3) x += in[i + 1] + in[n];", "", ""},
	} {
		r := reportOn(t, weft.File{Name: "k.cl", Source: fmt.Sprintf(frame, tc.line)}, report.Options{Device: tc.device})
		notes := slices.DeleteFunc(r.Kernels[0].Notes, func(n report.Note) bool { return n.Kind == "check" && tc.kind != "check" })
		found := slices.ContainsFunc(notes, func(n report.Note) bool {
			return n.Place == report.Place{File: "k.cl", Line: 3} && n.Kind == tc.kind && strings.Contains(n.Reason, tc.reason)
		})
		if tc.kind == "" && len(notes) > 0 || tc.kind != "" && !found {
			t.Errorf("%s on %s: want %q %q, got %v", tc.line, tc.device, tc.kind, tc.reason, notes)
		}
	}
}

func TestReportFigures(t *testing.T) {
	file := weft.File{Name: "k.cl", Source: `void say(int x) { if (x < 0) printf("%d", x); }
kernel void k(global int *out, uint n) {
	local int shared[64];
	int own[10] = {0};
	own[n % 10] = shared[get_local_id(0)] = out[0];
	barrier(CLK_LOCAL_MEM_FENCE);
	say(out[get_global_id(0)] = shared[63] + own[out[1] & 7]);
}`}
	for _, device := range []string{"cpu:avx512", "cpu:avx2", "cuda"} {
		r := reportOn(t, file, report.Options{Device: device, Local: []int{64}})
		k := r.Kernels[0]
		got := fmt.Sprint(k.Params, k.Implicit, k.LocalBytes, k.PrivateBytes, k.Barriers, k.Group, k.Spills == nil)
		if want := fmt.Sprint("[{out global int*} {n uint}] [global_id local_id print] 256 40 1 [64 1 1] ", device == "cuda"); got != want {
			t.Errorf("%s: got %s, want %s", device, got, want)
		}
		if k.Instructions == 0 || k.Pressure == 0 || k.Tile[0] == 0 {
			t.Errorf("%s: a figure is missing in %+v", device, k)
		}
		var back report.Report
		if data, err := json.Marshal(r); err != nil || json.Unmarshal(data, &back) != nil || !reflect.DeepEqual(&back, r) {
			t.Errorf("%s: JSON gives %+v, %v; want %+v", device, back, err, r)
		}
	}
}

func TestListingsFollowTheSource(t *testing.T) {
	includes := weft.Includes(fstest.MapFS{"root.h": {Data: []byte("// Roots.\r\nfloat root(float x) { return native_sqrt(x); }\r\n")}})
	file := weft.File{Name: "k.cl", Source: "#include \"root.h\"\nkernel void k(global float *x) {\n\tx[get_global_id(0)] = root(x[get_global_id(0)]);\n}"}
	for _, device := range []string{"cpu:avx2", "cuda"} {
		k := reportOn(t, file, report.Options{Device: device, Listings: true}, includes).Kernels[0]
		if len(k.Sources) != 2 || k.Sources[1].Lines[0].Text != "// Roots." || len(k.Passes) < 3 {
			t.Fatalf("%s: got the sources %v and %d passes", device, k.Sources, len(k.Passes))
		}
		for _, listing := range append(k.Passes, report.Listing{Name: "code", Lines: k.Code}) {
			i := slices.IndexFunc(listing.Lines, func(l report.Line) bool { return strings.Contains(l.Text, "sqrt") })
			if i < 0 || listing.Lines[i].Place != k.Sources[1].Lines[1].Place {
				t.Errorf("%s, %s: the root is not from its line: %v", device, listing.Name, listing.Lines)
			}
		}
	}
}

func TestNamesInAReportStayText(t *testing.T) {
	r := reportOn(t, weft.File{Name: `"><i>.ll`, Source: `; </template></script><i>
define spir_kernel void @"<i>\1B[2J\0A"(ptr addrspace(1) %"'><i>\09") {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr [99 x i32], ptr addrspace(1) %"'><i>\09", i64 %id
  store i32 1, ptr addrspace(1) %at
  ret void
}
declare i64 @_Z13get_global_idj(i32)`}, report.Options{Device: "cuda", Listings: true})
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if s := page.String(); strings.Contains(s, "<i>") || !strings.Contains(s, `&lt;i&gt;\x1b[2J\n`) || strings.Count(s, "</script>") != 1 {
		t.Errorf("the page has markup from the kernel:\n%s", s)
	}
	if s := r.String(); strings.ContainsAny(s, "\x1b\t") || !strings.HasPrefix(s, `<i>\x1b[2J\n(`) || !strings.Contains(s, "`'><i>\\t`") {
		t.Errorf("the text has control characters from the kernel:\n%q", s)
	}
}
