package weft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/testenv"
	"github.com/weftcompute/weft/internal/wefttest"
)

// inEachForm runs test on a source as it is, and on what each clang makes of it.
func inEachForm(t *testing.T, source string, isC bool, test func(t *testing.T, source string)) {
	t.Run("source", func(t *testing.T) { test(t, source) })
	if !isC || testing.Short() {
		return
	}
	for _, version := range []int{14, 22} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(fmt.Sprint("clang", version, level), func(t *testing.T) {
				// Otherwise an inline function has no definition at -O0.
				test(t, testenv.ClangSource(t, version, source, level, "-fgnu89-inline"))
			})
		}
	}
}

func TestReports(t *testing.T) {
	for _, r := range testenv.Reports(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			inEachForm(t, r.Source, strings.HasSuffix(r.Name, ".cl"), func(t *testing.T, source string) {
				onEachDevice(t, func(t *testing.T, d *weft.Device) {
					out := make([]int32, len(r.Expect))
					err := build(t, d, source).Run(t.Context(), weft.Grid(r.Global).Group(r.Local), out)
					if err != nil || !slices.Equal(out, r.Expect) {
						t.Errorf("got %v, %v\nwant %v", out, err, r.Expect)
					}
				})
			})
		})
	}
}

// Every form of each case, on every device, must match its source on the interpreter.
func TestBenchCases(t *testing.T) {
	interp, err := weft.Open("interp")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range wefttest.BenchCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			l := c.Sizes[benchcase.Small]
			want := wefttest.Run(t, build(t, interp, c.Source), l)
			inEachForm(t, c.Source, true, func(t *testing.T, source string) {
				onEachDevice(t, func(t *testing.T, d *weft.Device) {
					if d == interp && source == c.Source {
						return
					}
					wefttest.Compare(t, l, wefttest.Run(t, build(t, d, source), l), want)
				})
			})
		})
	}
}
