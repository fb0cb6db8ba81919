package cuda

import (
	"slices"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
)

const (
	trials    = 3                     // the launches that an entrant gets, unless it is far behind
	coldStart = 50 * time.Microsecond // what its first may take longer
)

// A contest finds the fastest of some variants by giving each a few of the
// program's own launches. All give the same results, so nothing runs twice.
type contest struct {
	values   []opt.Value
	sizes    []opt.Value // of the arguments that take shared memory, if there are tables
	global   [3]int
	entrants []entrant // the first is the variant that was hot
	waiting  []recipe  // not yet compiled
	start    func(recipe) *variant
	newest   *variant
}

type entrant struct {
	*variant
	runs  int
	least time.Duration // of a launch, scaled to the contest's grid
}

func (k *kernel) newContest(base *variant, l *device.Launch, values []opt.Value) *contest {
	r := base.recipe
	r.values, r.effort = values, opt.Hot
	c := &contest{values: values, global: l.Global, entrants: []entrant{{variant: base}}, waiting: k.entrantsFor(base, r, l), start: k.start}
	if tables := k.tablesFor(base, l); tables != nil {
		for i, kind := range k.kinds {
			if kind == device.Local || slices.ContainsFunc(tables, func(t ptx.Table) bool { return t.Param == i }) {
				c.sizes = append(c.sizes, opt.Value{Param: i, Bits: uint64(l.Args[i].Len())})
			}
		}
	}
	return c
}

// isFor reports whether l has the contest's constants, and a grid of about its size.
func (c *contest) isFor(l *device.Launch) bool {
	for d, n := range l.Global {
		if n/2 > c.global[d] || n < c.global[d]/2 {
			return false
		}
	}
	return !slices.ContainsFunc(c.values, func(v opt.Value) bool { return bitsOf(&l.Args[v.Param]) != v.Bits }) &&
		!slices.ContainsFunc(c.sizes, func(v opt.Value) bool { return uint64(l.Args[v.Param].Len()) != v.Bits })
}

// leader returns the fastest so far.
func (c *contest) leader() *entrant {
	best := &c.entrants[0]
	for i := range c.entrants {
		if e := &c.entrants[i]; e.runs > 0 && (best.runs == 0 || e.least < best.least) {
			best = e
		}
	}
	return best
}

// wantsTrial reports whether e may yet turn out faster than the leader.
func (e *entrant) wantsTrial(leader *entrant) bool {
	return e.runs == 0 || e.runs < trials && e.least < leader.least*5/4+coldStart
}

func (c *contest) next() *variant {
	leader := c.leader()
	for i := range c.entrants {
		if e := &c.entrants[i]; e.isReady() && e.err == nil && e.wantsTrial(leader) {
			return e.variant
		}
	}
	return leader.variant
}

// record notes a launch, drops the entrants that have lost, and starts on the next.
func (c *contest) record(v *variant, l *device.Launch, took time.Duration) {
	took = time.Duration(float64(took) * volume(c.global) / volume(l.Global))
	if at := slices.IndexFunc(c.entrants, func(e entrant) bool { return e.variant == v }); at >= 0 {
		e := &c.entrants[at]
		if e.runs++; e.runs == 1 || took < e.least {
			e.least = took
		}
	}
	leader := *c.leader()
	c.entrants = slices.DeleteFunc(c.entrants, func(e entrant) bool {
		return e.variant != leader.variant && e.isReady() && (e.err != nil || !e.wantsTrial(&leader))
	})
	if len(c.waiting) > 0 && c.isQuiet() {
		c.newest, c.waiting = c.start(c.waiting[0]), c.waiting[1:]
		c.entrants = append(c.entrants, entrant{variant: c.newest})
	}
}

// isQuiet reports whether the next entrant can be compiled. The driver may hold up
// launches meanwhile, so trials come first, and the program gets some time to itself.
func (c *contest) isQuiet() bool {
	if slices.ContainsFunc(c.entrants, func(e entrant) bool { return e.runs == 0 }) {
		return false
	}
	return c.newest == nil || time.Since(c.newest.begun) >= c.newest.building*5/4
}
