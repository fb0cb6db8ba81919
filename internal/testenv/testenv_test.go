package testenv

import (
	"slices"
	"strings"
	"testing"
)

func TestReports(t *testing.T) {
	reports := Reports(t)
	i := slices.IndexFunc(reports, func(r Report) bool { return r.Name == "spin_lock.cl" })
	if i < 0 {
		t.Fatal("no spin_lock.cl")
	}
	if r := reports[i]; r.Global != 256 || r.Local != 64 || !slices.Equal(r.Expect, []int32{0, 256, 32640}) {
		t.Errorf("got global %d, local %d, expect %v", r.Global, r.Local, r.Expect)
	}
}

func TestBadHeader(t *testing.T) {
	for _, source := range []string{
		"",
		"// local: 1\n// global: 1\n// expect: 1\n",
		"; global: 1 2\n; local: 1\n; expect: 1\n",
		"; global: 1\n; local: 1\n; expect: one\n",
	} {
		if r := (Report{Source: source}); r.parseHeader() == nil {
			t.Errorf("accepted %q", source)
		}
	}
}

func TestClang(t *testing.T) {
	for _, version := range []int{14, 22} {
		text := ClangSource(t, version, "kernel void k(global int *p) { p[get_global_id(0)] = N; }", "-DN=7")
		if !strings.Contains(text, "spir_kernel") || !strings.Contains(text, "store i32 7") {
			t.Errorf("clang %d wrote:\n%s", version, text)
		}
	}
}
