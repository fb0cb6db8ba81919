package coarsen

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/testenv"
)

var seeds = flag.Uint64("seeds", 40, "how many random kernels to try")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func flatten(t *testing.T, text, options, kernel string) *ir.Func {
	t.Helper()
	opts, err := clc.ParseOptions(options)
	check(t, err)
	m, err := source.Build(opts, source.File{Name: "test.cl", Data: []byte(text)})
	check(t, err)
	f, err := device.Flat(m.Func(kernel), builtin.Generic)
	check(t, err)
	return f
}

// coarsened returns f for the groups of l, which may stick out of its grid.
func coarsened(t *testing.T, f *ir.Func, l *device.Launch, layout Layout) *ir.Func {
	t.Helper()
	f = f.Clone()
	facts := opt.Facts{Local: l.Local, Dims: l.Dims, Narrow: true, NoAlias: true}
	for d, n := range l.Local {
		facts.Ragged[d] = l.Global[d]%n != 0
	}
	opt.Specialise(f, facts)
	opt.Restructure(f)
	f = Kernel(f, layout, SampleOf(f, l))
	check(t, f.Verify())
	check(t, opt.Check(f))
	return f
}

// run runs l on the interpreter, with a work-item for each thread.
func run(t *testing.T, f *ir.Func, l device.Launch, layout Layout) {
	t.Helper()
	sample := SampleOf(f, &l)
	f = coarsened(t, f, &l, layout)
	for v := range ir.Value(f.NumValues()) {
		if in := *f.Inst(v); in.Op == ir.OpQuery && ir.Query(in.Sub) == ir.GlobalSize {
			size := f.Int(in.Type, int64(l.Global[in.Aux]))
			f.Set(v, ir.Inst{Op: ir.OpOr, Type: in.Type}, size, size)
		}
	}
	l.Local = f.ReqdGroupSize
	for d, n := range l.Local {
		l.Global[d] = n * int(sample.Query(ir.NumGroups, d))
	}
	if err := interp.Run(t.Context(), f, &l); err != nil {
		t.Fatalf("%+v: %v", layout, err)
	}
}

// anyLayout returns one for groups of the given size.
func anyLayout(r *rand.Rand, local [3]int) Layout {
	l := Layout{Items: [3]int{1, 1, 1}, Spread: r.IntN(2) == 0}
	for range 12 {
		if d := r.IntN(3); l.Threads(local)[d]%2 == 0 && l.Count() < 8 {
			l.Items[d] *= 2
		}
	}
	return l
}

func TestRandomKernels(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			k := randkernel.Generate(seed)
			f := flatten(t, k.Source, "", "test")
			l, got := k.Launch()
			if l.Local == [3]int{} {
				l.Local = [3]int{8, 1, 1}
				copy(l.Local[1:l.Dims], []int{4, 2})
			}
			layout := anyLayout(rand.New(rand.NewPCG(seed, 0)), l.Local)
			if !Possible(f) || layout.Count() == 1 {
				return
			}
			run(t, f, *l, layout)
			want, err := randkernel.Run(t.Context(), interp.New(), seed)
			check(t, err)
			check(t, randkernel.Compare(got, want))
		})
	}
}

func TestBenchCases(t *testing.T) {
	cases, err := benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", "cases"), nil, benchcase.Small)
	check(t, err)
	for n, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			f, size := flatten(t, c.Source, c.Options, c.Kernel), c.Sizes[benchcase.Small]
			launch := func() *device.Launch {
				l := &device.Launch{Grid: device.Grid{Dims: len(size.Global), Global: [3]int{1, 1, 1}, Local: [3]int{32, 1, 1}}}
				copy(l.Global[:], size.Global)
				copy(l.Local[:], size.Local)
				for _, a := range size.Args {
					arg := device.Arg{Size: a.Local * a.Type.Size()}
					if a.Count > 0 {
						arg.Bytes = a.InitialData()
					} else if a.Local == 0 {
						arg.Bytes, _ = a.Scalar()
					}
					l.Args = append(l.Args, arg)
				}
				return l
			}
			got, want := launch(), launch()
			run(t, f, *got, anyLayout(rand.New(rand.NewPCG(uint64(n), 0)), got.Local))
			check(t, interp.Run(t.Context(), f, want))
			for i, a := range size.Args {
				if a.Check != nil && a.Check.Unordered {
					check(t, a.Check.Compare(a.Type, got.Args[i].Bytes, want.Args[i].Bytes))
				} else if !bytes.Equal(got.Args[i].Bytes, want.Args[i].Bytes) {
					t.Errorf("%s differs", a.Name)
				}
			}
		})
	}
}

func TestItemsShareLoads(t *testing.T) {
	f := flatten(t, `kernel void test(global const float *a, global const float *b, global float *c, int n) {
		int x = get_global_id(0), y = get_global_id(1);
		float sum = 0;
		for (int i = 0; i < n; i++) sum += a[y * n + i] * b[i * n + x];
		c[y * n + x] = sum; }`, "", "test")
	l := &device.Launch{Grid: device.Grid{Dims: 2, Global: [3]int{64, 64, 1}, Local: [3]int{8, 8, 1}}, Args: make([]device.Arg, 4)}
	text := llvm.FuncString(coarsened(t, f, l, Layout{Items: [3]int{4, 2, 1}}))
	if loads, stores := strings.Count(text, " load "), strings.Count(text, " store "); loads != 4+2 || stores != 4*2 {
		t.Errorf("%d loads and %d stores in\n%s", loads, stores, text)
	}
}

func TestPossible(t *testing.T) {
	for body, want := range map[string]bool{
		"p[atomic_inc(p)] = 1;":                              true,
		"for (int i = 0; i < p[1]; i++) atomic_inc(p + 2);":  true,
		"while (atomic_cmpxchg(p, 0, 1)) {} p[1]++; *p = 0;": false,
		"while (*(volatile global int *)p) {}":               false,
		"p[get_sub_group_local_id()] = 1;":                   false,
	} {
		if got := Possible(flatten(t, "kernel void test(global int *p) {"+body+"}", "", "test")); got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}
