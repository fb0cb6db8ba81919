package cpu

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// loadBest loads the kernel called test on the best back end.
func loadBest(t *testing.T, text string) *kernel {
	t.Helper()
	b, _ := findBackEnd("cpu")
	if !b.usable() {
		t.Skip("this processor has no back end")
	}
	return load(t, b, build(t, text, clc.Options{}).Func("test"))
}

const strided = `kernel void test(global int *out, int step) { out[get_global_id(0) * step] += 1; }`

func stridedLaunch(items, step, length int) *device.Launch {
	return &device.Launch{
		Grid: device.Grid{Dims: 1, Global: [3]int{items, 1, 1}},
		Args: []device.Arg{{Bytes: make([]byte, 4*length)}, {Bytes: bytesOf(step)}},
	}
}

// runStrided checks that each work-item of a launch runs once.
func runStrided(t *testing.T, k *kernel, items, step int) {
	t.Helper()
	l := stridedLaunch(items, step, items*step)
	if err := k.Run(t.Context(), l); err != nil {
		t.Error(err)
	}
	for i := range items * step {
		if got := binary.LittleEndian.Uint32(l.Args[0].Bytes[4*i:]); got > 1 || (got == 1) != (i%step == 0) {
			t.Errorf("%d work-items, step %d: element %d is %d", items, step, i, got)
			return
		}
	}
}

// A rehearsal takes a variant through launches whose times are made up.
type rehearsal struct {
	*variant
	t *testing.T
	k *kernel
}

const madeUpCompiling = time.Second

func rehearse(t *testing.T) rehearsal {
	t.Helper()
	k := loadBest(t, strided)
	return rehearsal{k.variants.get(k.situationOf(stridedLaunch(64, 1, 64))), t, k}
}

// launch returns the code that is chosen.
func (r rehearsal) launch(items, step int, took time.Duration) *code {
	r.t.Helper()
	j := newJob()
	defer j.release()
	j.fill(r.k, stridedLaunch(items, step, items*step), r.local)
	c, _, err := r.choose(r.k, j, float64(items))
	if err != nil {
		r.t.Fatal(err)
	}
	r.compiling = madeUpCompiling
	r.record(c, took, 1, float64(items))
	return c
}

// heat launches until there is code for step.
func (r rehearsal) heat(step int) *contest {
	r.t.Helper()
	for range 4 {
		if c := r.launch(64, step, hotFactor*madeUpCompiling); c != r.general {
			return r.special[len(r.special)-1]
		}
	}
	return nil
}

func TestCodeImprovesAsItPays(t *testing.T) {
	r := rehearse(t)
	quick := r.launch(64, 2, time.Millisecond)
	if r.launch(64, 2, 2*madeUpCompiling) != quick || !r.quick {
		t.Fatal("short launches did not keep to the quick code")
	}
	tuned := r.launch(64, 2, time.Millisecond)
	if tuned == quick || r.quick {
		t.Fatal("the quick code stayed after it had cost more than compiling")
	}
	for step := range 4 {
		if r.launch(64, 1+step%2, time.Hour) != tuned {
			t.Fatal("there is code for values that keep changing")
		}
	}
	special := r.launch(64, 2, time.Millisecond)
	if special == tuned {
		t.Fatal("there is no code for values that are hot")
	}
	if r.launch(64, 3, time.Millisecond) != tuned || r.launch(64, 2, time.Millisecond) != special {
		t.Error("code for one value must serve it, and no other")
	}
}

func TestLargeLaunchSkipsQuickCode(t *testing.T) {
	r := rehearse(t)
	if r.launch(largeLaunch, 1, time.Millisecond); r.quick {
		t.Error("the code is quick")
	}
}

func TestContestKeepsTheFaster(t *testing.T) {
	const unit = 2 * madeUpCompiling
	for _, tc := range []struct {
		name  string
		items int
		times []time.Duration // the rival's; the first code takes 10 units
		wins  bool
	}{
		{"faster once warm", 64, []time.Duration{15 * unit, 8 * unit}, true},
		{"a little faster", 64, []time.Duration{11 * unit, 11 * unit, 9 * unit}, true},
		{"slower", 64, []time.Duration{12 * unit, 12 * unit}, false},
		{"far slower", 64, []time.Duration{21 * unit}, false},
		{"on another grid", 128, []time.Duration{unit}, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := rehearse(t)
			c := r.heat(1)
			first := c.best.code
			c.untried = []lanes.Tile{{Lanes: 1, Cols: 1, Rows: 1}}
			for _, took := range tc.times {
				if r.launch(tc.items, 1, took) == first || r.launch(tc.items, 1, 10*unit) != first {
					t.Fatal("the two did not take turns")
				}
			}
			if won := r.launch(64, 1, unit) != first; won != tc.wins || c.rival.code != nil {
				t.Errorf("the rival won: %v; the contest goes on: %v", won, c.rival.code != nil)
			}
		})
	}
}

func TestCodeIsBounded(t *testing.T) {
	r := rehearse(t)
	for step := 1; step <= maxSpecial+1; step++ {
		if got := r.heat(step) != nil; got != (step <= maxSpecial) {
			t.Errorf("list of values %d has code: %v", step, got)
		}
	}
	for n := range 2 * maxVariants {
		r.k.variants.get(situation{local: [3]int{n}})
		if r.k.variants.get(r.situation) != r.variant || len(r.k.variants.list) > maxVariants {
			t.Fatalf("after %d more situations there are %d variants, or the busy one is gone", n+1, len(r.k.variants.list))
		}
	}
}

// Code that was proved safe for one launch must turn down another before it has any effect.
func TestDeclinedLaunches(t *testing.T) {
	k := loadBest(t, strided)
	v := k.variants.get(k.situationOf(stridedLaunch(256, 1, 256)))
	for round := range maxDeclined + 2 {
		v.general = nil
		runStrided(t, k, 256, 1)
		v.compiling = time.Hour // or a slow launch would have the code replaced anyway
		l := stridedLaunch(256, 1, 255)
		if fault, ok := errors.AsType[*device.Fault](k.Run(t.Context(), l)); !ok || !slices.Equal(fault.Item, []int{255}) {
			t.Fatalf("got %v, want a fault in the last work-item", fault)
		}
		if slices.Max(l.Args[0].Bytes) > 1 {
			t.Fatal("a work-item ran twice")
		}
		if want := min(round+1, maxDeclined); v.declined != want {
			t.Fatalf("%d launches were declined, want %d", v.declined, want)
		}
	}
}

func TestConcurrentLaunches(t *testing.T) {
	k := loadBest(t, strided)
	var wg sync.WaitGroup
	for g := range 8 {
		wg.Go(func() {
			for i := range 50 {
				runStrided(t, k, 1+(g*50+i)*7%1500, 1+g%3)
			}
		})
	}
	wg.Wait()
}

// The first group cannot end until the second has run, on a thread that the launch did not expect to need.
func TestLongLaunchGetsHelp(t *testing.T) {
	if len(seats().all) < 2 {
		t.Skip("there is one processor")
	}
	k := loadBest(t, `kernel void test(global int *done, int wait) {
		if (get_group_id(0) == 1) atomic_xchg(done, 1);
		while (wait && !atomic_or(done, 0)) {}
	}`)
	l := stridedLaunch(2, 1, 1)
	l.Local = [3]int{1, 1, 1}
	k.variants.get(k.situationOf(l)).perItem = 1
	if err := k.Run(patience(t), l); err != nil {
		t.Error(err)
	}
}

func TestCancelledLaunchesGiveBackTheirSeats(t *testing.T) {
	k := loadBest(t, `kernel void test(global int *out, int step) { for (;;) out[get_global_id(0)] += step; }`)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	var wg sync.WaitGroup
	for range len(seats().all) + 1 {
		wg.Go(func() {
			if err := k.Run(ctx, stridedLaunch(1000, 1, 1000)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the context's error", err)
			}
		})
	}
	wg.Wait()
	for range seats().all {
		s, err := takeSeat(patience(t), 0)
		if err != nil {
			t.Fatal(err)
		}
		defer s.leave()
	}
}

func TestFailingToImproveKeepsTheCode(t *testing.T) {
	r := rehearse(t)
	first := r.launch(64, 1, 4*madeUpCompiling)
	r.k.backEnd.isa = refusing{r.k.backEnd.isa}
	for range 2 {
		if r.launch(64, 1, 4*madeUpCompiling) != first {
			t.Error("the code that worked was dropped")
		}
	}
}

type refusing struct{ isa }

func (refusing) Compile(*ir.Func) ([]byte, int, error) { return nil, 0, errors.New("too large") }

// A first launch with few work-items may still be long, so it is timed in two parts.
func TestFirstLaunchRunsInParts(t *testing.T) {
	const (
		items = largeLaunch / 2
		text  = `kernel void test(global int *out, int rounds) { for (int i = 0; i < rounds; i++) out[get_global_id(0)] += 1; }`
	)
	ran := func(l *device.Launch) int { return bytes.Count(l.Args[0].Bytes, bytesOf(3)) }
	k, l := loadBest(t, text), stridedLaunch(items, 3, items)
	v := k.variants.get(k.situationOf(l))
	if next, err := k.runFrom(t.Context(), v, l, 0, items); err != nil || ran(l) != next*v.local[0] && runtime.GOMAXPROCS(0) <= 256 {
		t.Errorf("the first part ran %d work-items, and gave group %d and %v", ran(l), next, err)
	}
	// A stray read in the first part is reported after the second has run.
	k, l = loadBest(t, strings.Replace(text, "+= 1", "+= 1 + out[get_global_id(0) ? get_global_id(0) : -1] / 8", 1)), stridedLaunch(items, 3, items)
	l.Checks = device.Lenient
	if fault, ok := errors.AsType[*device.Fault](k.Run(t.Context(), l)); !ok || !fault.Read || ran(l) != items {
		t.Errorf("%d work-items ran once, with the fault %v", ran(l), fault)
	}
}

// A kernel that cannot see its groups also tries another shape of them, on any grid.
func TestContestTriesOtherGroups(t *testing.T) {
	k := loadBest(t, `kernel void test(global int *out, int width) { out[get_global_id(1) * width + get_global_id(0)] += 1; }`)
	const width = 320
	sizes := map[[3]int]bool{}
	for i := range 16 {
		height := 16 + i%2*i/12*3
		l := stridedLaunch(width, width, width*height)
		l.Dims, l.Global[1] = 2, height
		if err := k.Run(t.Context(), l); err != nil || bytes.Count(l.Args[0].Bytes, bytesOf(1)) != width*height {
			t.Fatalf("launch %d did not run each work-item once: %v", i, err)
		}
		v := k.variants.list[0]
		v.spent = time.Hour
		for _, c := range v.special {
			if sizes[c.best.local] = true; c.rival.code != nil {
				sizes[c.rival.local], c.rival.time = true, 1 // so that it wins
			}
		}
	}
	if len(sizes) != 2 {
		t.Errorf("the groups that ran were %v", sizes)
	}
}
