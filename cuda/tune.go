package cuda

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
)

// A variant is hot after so many launches and so much time, which grows fourfold with each contest.
const (
	hotLaunches = 2
	hotTime     = 500 * time.Microsecond
)

// tuning watches a variant's launches. Once it is hot, the integer arguments that
// stayed the same are compiled in, in several layouts, and the fastest is kept.
type tuning struct {
	mu      sync.Mutex
	contest *contest
	rounds  int

	// Since it was last hot.
	args     []watched
	launches int
	spent    time.Duration
	missed   time.Duration // in launches that the contest is not for
}

type watched struct {
	bits   uint64
	steady time.Duration // spent since it last changed
}

func bitsOf(a *device.Arg) uint64 {
	var word [8]byte
	copy(word[:], a.Bytes)
	return binary.LittleEndian.Uint64(word[:])
}

// best returns the variant that is to run l in v's place, which may be v.
func (v *variant) best(l *device.Launch) *variant {
	v.mu.Lock()
	defer v.mu.Unlock()
	if c := v.contest; c != nil && c.isFor(l) {
		return c.next()
	}
	return v
}

// warm notes that a launch l of base took so long, when run by v.
func (k *kernel) warm(base, v *variant, l *device.Launch, took time.Duration) {
	t := &base.tuning
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.contest; c != nil && c.isFor(l) {
		c.record(v, l, took)
	} else {
		t.missed += took
	}
	if t.args == nil {
		t.args = make([]watched, len(l.Args))
	}
	t.launches, t.spent = t.launches+1, t.spent+took
	for i, p := range k.flat.Params {
		if w := &t.args[i]; k.flat.Type(p.Value).IsInt() {
			if bits := bitsOf(&l.Args[i]); bits != w.bits {
				*w = watched{bits: bits}
			}
			w.steady += took
		}
	}
	if t.launches < hotLaunches || t.spent>>(2*t.rounds) < hotTime {
		return
	}
	var values []opt.Value
	for i, w := range t.args {
		if w.steady > t.spent*7/8 {
			values = append(values, opt.Value{Param: i, Bits: w.bits})
		}
		t.args[i].steady = 0
	}
	if t.contest == nil || t.missed > t.spent/2 || len(values) > len(t.contest.values) {
		t.contest = k.newContest(base, l, values)
		t.contest.record(v, l, took)
		t.rounds++
	}
	t.launches, t.spent, t.missed = 0, 0, 0
}

const (
	trials   = 3    // the launches that an entrant gets
	hopeless = 1.25 // unless it is this many times slower than the best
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
}

type entrant struct {
	*variant
	runs int
	pace float64 // its least time for a work-item
}

func (k *kernel) newContest(base *variant, l *device.Launch, values []opt.Value) *contest {
	r := base.recipe
	r.values = values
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
		if e := &c.entrants[i]; e.runs > 0 && (best.runs == 0 || e.pace < best.pace) {
			best = e
		}
	}
	return best
}

// wantsTrial reports whether e may yet turn out faster than the leader.
func (e *entrant) wantsTrial(leader *entrant) bool {
	return e.runs == 0 || e.runs < trials && e.pace < hopeless*leader.pace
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
	pace := float64(took) / volume(l.Global)
	building := false
	for i := range c.entrants {
		if e := &c.entrants[i]; e.variant == v {
			if e.runs++; e.runs == 1 || pace < e.pace {
				e.pace = pace
			}
		} else if !e.isReady() {
			building = true
		}
	}
	leader := *c.leader()
	c.entrants = slices.DeleteFunc(c.entrants, func(e entrant) bool {
		return e.variant != leader.variant && e.isReady() && (e.err != nil || !e.wantsTrial(&leader))
	})
	if !building && len(c.waiting) > 0 {
		c.entrants, c.waiting = append(c.entrants, entrant{variant: c.start(c.waiting[0])}), c.waiting[1:]
	}
}
