package cpu

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/source"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random kernel")
	seeds     = flag.Uint64("seeds", 200, "how many random kernels to try")
	oneRecipe = flag.Bool("one-recipe", false, "compile each random kernel in one way for each back end, the ways in turn")
)

// eachBackEnd runs test for each back end that this processor has.
func eachBackEnd(t *testing.T, test func(t *testing.T, b backEnd)) {
	for _, b := range backEnds {
		t.Run(b.String(), func(t *testing.T) {
			if !b.usable() {
				t.Skipf("this processor cannot run %s", b)
			}
			test(t, b)
		})
	}
}

func build(t testing.TB, text string, opts clc.Options) *ir.Module {
	t.Helper()
	m, err := source.Build(opts, source.File{Name: "test.cl", Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func load(t testing.TB, b backEnd, f *ir.Func) *kernel {
	t.Helper()
	d, err := Open(b.name())
	if err != nil {
		t.Fatal(err)
	}
	return loadOn(t, d, f).(*kernel)
}

func interpreted(t testing.TB, f *ir.Func) device.Kernel {
	t.Helper()
	return loadOn(t, interp.New(), f)
}

func loadOn(t testing.TB, d device.Device, f *ir.Func) device.Kernel {
	t.Helper()
	p, err := d.Load(f.Module)
	if err != nil {
		t.Fatal(err)
	}
	k, err := p.Kernel(f)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// runRecipe runs l with the code of a recipe, on every thread.
func runRecipe(t *testing.T, k *kernel, r recipe, l *device.Launch) {
	t.Helper()
	if err := tryRecipe(t, k, r, l); err != nil {
		t.Fatal(err)
	}
}

func tryRecipe(t testing.TB, k *kernel, r recipe, l *device.Launch) error {
	t.Helper()
	return runMadeFor(t, k, r, l, l)
}

// runMadeFor runs l with code that is made for a sample launch.
func runMadeFor(t testing.TB, k *kernel, r recipe, sample, l *device.Launch) error {
	t.Helper()
	j := newJob()
	defer j.release()
	j.fill(k, sample, r.local)
	r.sample = j
	c, err := k.compile(r)
	if err != nil {
		t.Fatal(err)
	}
	j.fill(k, l, r.local)
	_, err = k.run(patience(t), j, c, l, unknown)
	return err
}

// patience returns a context that ends a kernel which hangs.
func patience(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// recipes returns ways to compile k that must all give the same results for l:
// those that a launch would come to, and some with tiles picked at random.
func recipes(k *kernel, l *device.Launch, random *rand.Rand) []recipe {
	s := k.situationOf(l)
	var v variant
	v.noteValues(k.params, l.Args)
	wide := s
	wide.narrow, wide.noAlias = false, false
	unchecked := s
	unchecked.checked = false
	tile := func() lanes.Tile {
		return lanes.Tile{Lanes: k.backEnd.Lanes(), Cols: 1 << random.IntN(3), Rows: 1 << random.IntN(3)}
	}
	return []recipe{
		{situation: s, quick: true},
		{situation: s, values: v.values},
		{situation: unchecked, tile: tile()},
		{situation: s, tile: tile(), exact: true},
		{situation: wide, tile: tile()},
		{situation: s, tile: lanes.Tile{Lanes: 1, Cols: 1, Rows: 1}},
	}
}

func TestRandomKernels(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rk := randkernel.Generate(seed)
			m := build(t, rk.Source, clc.Options{})
			want, err := rk.RunModule(t.Context(), interp.New(), m)
			if err != nil {
				t.Fatal(err)
			}
			eachBackEnd(t, func(t *testing.T, b backEnd) {
				k := load(t, b, m.Func("test"))
				l, _ := rk.Launch()
				ways := recipes(k, l, rand.New(rand.NewPCG(seed, 0)))
				if *oneRecipe {
					ways = ways[seed%uint64(len(ways)):][:1]
				}
				for _, r := range ways {
					l, got := rk.Launch()
					runRecipe(t, k, r, l)
					if err := randkernel.Compare(got, want); err != nil {
						t.Fatalf("%+v: %v", r, err)
					}
				}
			})
		})
	}
}
