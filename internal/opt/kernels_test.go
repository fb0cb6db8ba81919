package opt_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/testenv"
)

var (
	seeds = flag.Int("seeds", 20, "how many random kernels to try")
	show  = flag.Bool("show", false, "log each kernel as optimised")
)

func TestMain(m *testing.M) {
	opt.VerifyPasses(true)
	os.Exit(m.Run())
}

func check[T any](x T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
}

// A frontEnd is a version of clang and its options, or with version 0 weft's own.
type frontEnd struct {
	clang int
	level string
}

func (fe frontEnd) String() string {
	if fe.clang == 0 {
		return "source"
	}
	return fmt.Sprint("clang", fe.clang, fe.level)
}

var frontEnds = []frontEnd{{}, {22, "-O2"}, {14, "-O0"}, {14, "-O2"}, {22, "-O0"}}

// prepare returns the module of one kernel, with its builtins resolved.
func prepare(t testing.TB, m *ir.Module, kernel string) *ir.Module {
	t.Helper()
	return check(device.Prepare(check(link.Link(m))(t).Func(kernel), builtin.Generic))(t)
}

func (fe frontEnd) compile(t testing.TB, source, options string) *ir.Module {
	t.Helper()
	if fe.clang == 0 {
		return check(clc.Compile("kernel.cl", source, check(clc.ParseOptions(options))(t)))(t)
	}
	text := testenv.ClangSource(t, fe.clang, source, append(strings.Fields(options), fe.level, "-fgnu89-inline")...)
	return check(llvm.Parse("kernel.ll", text))(t)
}

func factsOf(l *device.Launch) opt.Facts {
	return opt.Facts{Local: l.Local, Dims: l.Dims, NoOffset: l.Offset == [3]int{}, Narrow: true, NoAlias: true}
}

// run returns the arguments as a launch of f leaves them.
func run(t *testing.T, f *ir.Func, l device.Launch) []device.Arg {
	t.Helper()
	l.Args = slices.Clone(l.Args)
	for i := range l.Args {
		l.Args[i].Bytes = bytes.Clone(l.Args[i].Bytes)
	}
	if err := interp.Run(t.Context(), f, &l); err != nil {
		t.Fatalf("%v in\n%s", err, llvm.FuncString(f))
	}
	return l.Args
}

// agree checks that the kernel of m gives the same bytes as it stands, flat, and optimised.
func agree(t *testing.T, m *ir.Module, l *device.Launch) {
	t.Helper()
	want := run(t, m.Funcs[0], *l)
	compare := func(stage string, f *ir.Func) {
		t.Helper()
		if err := opt.Check(f); err != nil {
			t.Fatalf("%s: %v in\n%s", stage, err, llvm.FuncString(f))
		}
		for i, got := range run(t, f, *l) {
			for k, b := range got.Bytes {
				if b != want[i].Bytes[k] {
					t.Fatalf("%s: byte %d of argument %d is %#x, want %#x, in\n%s", stage, k, i, b, want[i].Bytes[k], llvm.FuncString(f))
				}
			}
		}
	}
	flat := check(opt.Flatten(m))(t)
	compare("flat", flat)
	general := flat.Clone()
	opt.Optimise(general)
	compare("optimised", general)
	opt.Specialise(flat, factsOf(l))
	opt.Optimise(flat)
	if *show {
		t.Log(llvm.FuncString(flat))
	}
	compare("specialised", flat)
}

func benchCases(t testing.TB) []*benchcase.Case {
	return check(benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", "cases"), nil, benchcase.Small))(t)
}

func launchOf(t testing.TB, c *benchcase.Case) *device.Launch {
	size := c.Sizes[benchcase.Small]
	l := &device.Launch{Grid: device.Grid{Dims: len(size.Global), Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1}}}
	copy(l.Global[:], size.Global)
	if copy(l.Local[:], size.Local) == 0 {
		l.Local = device.ChooseLocal(l.Grid, [3]int{}, 256)
	}
	for _, a := range size.Args {
		switch {
		case a.Local != 0:
			l.Args = append(l.Args, device.Arg{Size: a.Local * a.Type.Size()})
		case a.Count != 0:
			l.Args = append(l.Args, device.Arg{Bytes: a.InitialData()})
		default:
			l.Args = append(l.Args, device.Arg{Bytes: check(a.Scalar())(t)})
		}
	}
	return l
}

func TestBenchCases(t *testing.T) {
	for _, c := range benchCases(t) {
		for _, fe := range frontEnds[:3] {
			t.Run(c.Name+"/"+fe.String(), func(t *testing.T) {
				l := launchOf(t, c)
				l.Global = [3]int{min(l.Global[0], 2*l.Local[0]), l.Local[1], l.Local[2]} // two groups say enough
				if c.Name == "filter" {
					l.Global[0] = l.Local[0] // whose groups race for their places
				}
				agree(t, prepare(t, fe.compile(t, c.Source, c.Options), c.Kernel), l)
			})
		}
	}
}

func TestReports(t *testing.T) {
	for _, r := range testenv.Reports(t) {
		l := oneDimension(r.Global, r.Local, make([]byte, 4*len(r.Expect)))
		if strings.HasSuffix(r.Name, ".ll") {
			t.Run(r.Name, func(t *testing.T) { agree(t, prepare(t, check(llvm.Parse(r.Name, r.Source))(t), "test"), l) })
			continue
		}
		for _, fe := range frontEnds[:3] {
			t.Run(r.Name+"/"+fe.String(), func(t *testing.T) { agree(t, prepare(t, fe.compile(t, r.Source, ""), "test"), l) })
		}
	}
}

func TestRandomKernels(t *testing.T) {
	for seed := range uint64(*seeds) {
		k, fe := randkernel.Generate(seed), frontEnds[int(seed)%len(frontEnds)]
		t.Run(fmt.Sprint(seed, "/", fe), func(t *testing.T) {
			l, _ := k.Launch()
			agree(t, prepare(t, fe.compile(t, k.Source, ""), "test"), l)
		})
	}
}

func BenchmarkMiddleEnd(b *testing.B) {
	opt.VerifyPasses(false)
	defer opt.VerifyPasses(true)
	for _, c := range benchCases(b) {
		b.Run(c.Name, func(b *testing.B) {
			m, facts := prepare(b, frontEnds[0].compile(b, c.Source, c.Options), c.Kernel), factsOf(launchOf(b, c))
			b.ReportAllocs()
			for b.Loop() {
				f := check(opt.Flatten(m))(b)
				opt.Specialise(f, facts)
				opt.Optimise(f)
			}
		})
	}
}
