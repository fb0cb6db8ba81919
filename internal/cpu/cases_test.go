package cpu

import (
	"path/filepath"
	"testing"

	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/testenv"
)

func benchCases(t testing.TB) []*benchcase.Case {
	t.Helper()
	cases, err := benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", "cases"), nil, "cpu")
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func buildCase(t testing.TB, c *benchcase.Case) *ir.Func {
	t.Helper()
	opts, err := clc.ParseOptions(c.Options)
	if err != nil {
		t.Fatal(err)
	}
	return build(t, c.Source, opts).Func(c.Kernel)
}

func launchOf(t testing.TB, from *benchcase.Launch) *device.Launch {
	t.Helper()
	l := &device.Launch{Grid: device.Grid{Dims: len(from.Global), Global: [3]int{1, 1, 1}}}
	if copy(l.Global[:], from.Global); from.Local != nil {
		l.Local = [3]int{1, 1, 1}
		copy(l.Local[:], from.Local)
	}
	for _, a := range from.Args {
		arg := device.Arg{Size: a.Local * a.Type.Size()}
		if a.Count > 0 {
			arg.Bytes = a.InitialData()
		} else if a.Local == 0 {
			var err error
			if arg.Bytes, err = a.Scalar(); err != nil {
				t.Fatal(err)
			}
		}
		l.Args = append(l.Args, arg)
	}
	return l
}

// benchEach runs bench for each case on each back end that this processor has.
func benchEach(b *testing.B, bench func(*testing.B, backEnd, *benchcase.Case)) {
	for _, be := range backEnds {
		for _, c := range benchCases(b) {
			if be.usable() {
				b.Run(be.String()+"/"+c.Name, func(b *testing.B) { bench(b, be, c) })
			}
		}
	}
}

// BenchmarkBuild times the way from source to a first, small result.
func BenchmarkBuild(b *testing.B) {
	benchEach(b, func(b *testing.B, be backEnd, c *benchcase.Case) {
		b.ReportAllocs()
		for b.Loop() {
			b.StopTimer()
			l := launchOf(b, c.Sizes[benchcase.Small])
			b.StartTimer()
			if err := load(b, be, buildCase(b, c)).Run(b.Context(), l); err != nil {
				b.Fatal(err)
			}
		}
	})
}
