package cuda

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/coarsen"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
	"github.com/weftcompute/weft/internal/randkernel"
)

// The contest needs no GPU: here a variant's time is in its group size.
func TestContestKeepsTheFastest(t *testing.T) {
	ready := make(chan struct{})
	close(ready)
	start := func(r recipe) *variant {
		v := &variant{recipe: r, ready: ready}
		if r.local[0] == 0 {
			v.err = errors.New("it does not assemble")
		}
		return v
	}
	taking := func(time int) recipe { return recipe{shape: shape{local: [3]int{time}}} }
	l := row(1000, word(7))
	c := &contest{
		values: []opt.Value{{Param: 0, Bits: 7}}, global: l.Global, start: start,
		entrants: []entrant{{variant: start(taking(100))}}, waiting: []recipe{taking(300), taking(0), taking(50), taking(55)},
	}
	runs := map[int]int{}
	for range 30 {
		v := c.next()
		runs[v.local[0]]++
		c.record(v, l, time.Duration(v.local[0])*time.Millisecond)
	}
	if len(c.entrants) != 1 || c.next().local[0] != 50 || runs[300] != 1 || runs[0] != 0 || runs[55] != trials {
		t.Errorf("%d are left, led by %d, after the runs %v", len(c.entrants), c.next().local[0], runs)
	}
	if !c.isFor(row(1500, word(7))) || c.isFor(row(1000, word(8))) || c.isFor(row(100, word(7))) || c.isFor(row(9000, word(7))) {
		t.Error("the contest is for the wrong launches")
	}
}

// TestTuning goes through a whole contest, and then changes each thing that it relies on.
func TestTuning(t *testing.T) {
	const n = 1<<20 + 77
	k := build(t, needGPU(t), `kernel void test(global int *p, global const int *table, int step, int mask) {
		int i = get_global_id(0); p[i] += step + table[(p[i] + i) & mask]; }`).(*kernel)
	got, want, table := make([]int32, n), make([]int32, n), make([]int32, 512)
	for i := range table {
		table[i] = int32(i * i)
	}
	run := func(items, step, entries int) {
		t.Helper()
		check(t, k.Run(t.Context(), row(items, ints(got), ints(table[:entries]), word(step), word(entries-1))))
		for i := range items {
			want[i] += int32(step) + table[(int(want[i])+i)&(entries-1)]
		}
		if !slices.Equal(got, want) {
			t.Fatalf("wrong after %d work-items with step %d and %d entries", items, step, entries)
		}
	}
	var sawTable, sawLayout bool
	for run(n, 3, 256); ; run(n, 3, 256) {
		c := k.variants[0].contest
		if c == nil {
			continue
		}
		for _, e := range c.entrants {
			<-e.ready
			check(t, e.err)
			sawTable, sawLayout = sawTable || e.tables != nil, sawLayout || e.layout.Count() > 1
		}
		if len(c.waiting) == 0 && len(c.entrants) == 1 {
			break
		}
	}
	if !sawTable || !sawLayout {
		t.Errorf("tried a table: %v; a layout: %v", sawTable, sawLayout)
	}
	run(n-1000, 3, 256)
	run(n, 4, 256)
	run(n, 3, 512)
	run(5, 3, 256)
}

func TestRandomTunedKernels(t *testing.T) {
	g := needGPU(t)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			source := randkernel.Generate(seed)
			k := build(t, g, source.Source).(*kernel)
			l, got := source.Launch()
			check(t, device.NewLimits(g.Info(), k.flat).Check(l))
			q := &queue{}
			q.plan.LayOut(l.Args, k.kinds)
			base, err := k.variantFor(t.Context(), l, q)
			check(t, err)

			r := base.recipe
			r.effort = opt.Hot
			for i, p := range k.flat.Params {
				if k.flat.Type(p.Value).IsInt() {
					r.values = append(r.values, opt.Value{Param: i, Bits: bitsOf(&l.Args[i])})
				}
			}
			for _, i := range base.code.Lookups {
				r.tables = append(r.tables, ptx.Table{Param: i, Bytes: l.Args[i].Len()})
			}
			layouts := layoutsFor(seed&1 == 0, l.Global[1] == 1)
			layout := layouts[int(seed/2)%len(layouts)]
			if k.isFree() {
				r = r.regrouped(l.Global, layout.Group([3]int{4, min(l.Dims, 2), 1}))
			}
			for d := range layout.Items {
				for r.local[d]%layout.Items[d] != 0 || layout.Count() > 4 && layout.Items[d] > 1 {
					layout.Items[d] /= 2
				}
			}
			if coarsen.Possible(k.flat) {
				r.layout, r.sample = layout, coarsen.SampleOf(k.flat, l)
				r.sample.Local = r.local
			}
			tuned := k.start(r)
			<-tuned.ready
			check(t, tuned.err)
			base.contest = &contest{global: l.Global, entrants: []entrant{{variant: tuned}}}

			check(t, k.Run(t.Context(), l))
			want, err := randkernel.Run(t.Context(), interp.New(), seed)
			check(t, err)
			check(t, randkernel.Compare(got, want))
		})
	}
}
