package weft_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/testenv"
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

func benchCases(t *testing.T) (all []*benchcase.Case) {
	t.Helper()
	for _, dir := range []string{"cases", "unseen"} {
		cases, err := benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", dir), nil, benchcase.Small)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, cases...)
	}
	return all
}

// Every form of each case, on every device, must match its source on the interpreter.
func TestBenchCases(t *testing.T) {
	interp, err := weft.Open("interp")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range benchCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			l := c.Sizes[benchcase.Small]
			for _, option := range strings.Fields(c.Options) {
				name, value, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
				c.Source = fmt.Sprintf("#define %s %s\n%s", name, value, c.Source)
			}
			want := runCase(t, build(t, interp, c.Source), l)
			inEachForm(t, c.Source, true, func(t *testing.T, source string) {
				onEachDevice(t, func(t *testing.T, d *weft.Device) {
					if d == interp && source == c.Source {
						return
					}
					for i, got := range runCase(t, build(t, d, source), l) {
						if a := &l.Args[i]; a.Check != nil {
							if err := a.Check.Compare(a.Type, got, want[i]); err != nil {
								t.Errorf("%s: %v", a.Name, err)
							}
						}
					}
				})
			})
		})
	}
}

// runCase returns the contents of the buffers afterwards, by parameter.
func runCase(t *testing.T, k *weft.Kernel, l *benchcase.Launch) [][]byte {
	t.Helper()
	args, buffers := make([]any, len(l.Args)), make([][]byte, len(l.Args))
	for i := range l.Args {
		var err error
		switch a := &l.Args[i]; {
		case a.Local > 0:
			args[i] = weft.Local[byte](a.Local * a.Type.Size())
		case a.Count > 0:
			buffers[i] = a.InitialData()
			args[i] = buffers[i]
		case a.Type == "float" || a.Type == "double":
			args[i], err = a.Value.Float64()
		default:
			args[i], err = a.Value.Int64()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := k.Run(t.Context(), weft.Grid(l.Global...).Group(l.Local...), args...); err != nil {
		t.Fatal(err)
	}
	for i, got := range buffers {
		if a := &l.Args[i]; a.Check != nil && slices.Equal(got, a.InitialData()) {
			t.Errorf("%s is unchanged", a.Name)
		}
	}
	return buffers
}
