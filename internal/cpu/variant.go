package cpu

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
)

// A kernel is compiled again each time that running it has cost more than
// compiling would: first quickly; then with care; then for the values of its
// integer arguments, with each tile and size of group that may be the best. All give the same bits.

const (
	// maxVariants bounds the situations that a kernel has code for; the least recently used goes.
	maxVariants = 16
	// maxSpecial bounds the lists of argument values that a variant ever has code for.
	maxSpecial = 8
	// maxDeclined is how often a launch may turn out not to fit code that was made for
	// another, before code is made to take any.
	maxDeclined = 3
	// largeLaunch is how many work-items make a first launch worth the best code.
	largeLaunch = 1 << 16
	// hotFactor is how many times the cost of compiling must be spent on one list of values.
	hotFactor = 4
	// unknown stands for the time of a launch that there is no estimate for.
	unknown time.Duration = -1
)

type variants struct {
	mu   sync.Mutex
	list []*variant // the latest first
}

func (vs *variants) get(s situation) *variant {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	i := slices.IndexFunc(vs.list, func(v *variant) bool { return v.situation == s })
	if i < 0 {
		vs.list = append(vs.list[:min(len(vs.list), maxVariants-1)], &variant{situation: s})
		i = len(vs.list) - 1
	}
	v := vs.list[i]
	copy(vs.list[1:], vs.list[:i])
	vs.list[0] = v
	return v
}

// A variant is the code of a kernel for one situation.
type variant struct {
	situation

	mu      sync.Mutex
	general *code
	quick   bool // general was compiled in haste
	settled bool // compiling it again has failed
	special []*contest

	specials, declined int // how many there have been

	compiling time.Duration // what the last compilation took
	spent     time.Duration // by all threads since then, with values if general is not quick
	perItem   float64       // nanoseconds of one thread, in the last launch; 0 before it
	values    []uint64      // of the last launch
}

// A contest finds the fastest code for one list of values, by timing the
// launches that are made anyway.
type contest struct {
	values      []uint64
	items       float64 // of the launches that count
	best, rival entrant
	otherSize   [3]int       // of groups, if that is yet to be tried
	untried     []lanes.Tile // with the best's size
}

type entrant struct {
	*code
	runs int
	time time.Duration // the least
}

// The entrants take turns, so that a busy spell of the machine slows both. The first time, caches are cold.
// margins[n] is the factor between their times that settles a contest after n+1 turns each.
var margins = [...]float64{2, 1.15, 1}

// choose returns the code for a launch, and how long one thread would take over it.
func (v *variant) choose(k *kernel, j *job, items float64) (c *code, expected time.Duration, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	expected = unknown
	if v.perItem > 0 {
		expected = time.Duration(min(v.perItem*items, float64(time.Hour)))
	}
	if v.general == nil {
		quick := items < largeLaunch && (v.quick || v.declined == 0)
		if c, err = v.compile(k, j, recipe{quick: quick}); err == nil {
			v.general, v.quick = c, quick
		}
		return c, expected, err
	}
	if !v.settled {
		// Better code can pass a limit that the first did not.
		if c, err = v.improve(k, j, items, expected); err == nil {
			return c, expected, nil
		}
		v.settled = true
	}
	return v.general, expected, nil
}

// improve returns the best code for a launch, and compiles more if that is due.
func (v *variant) improve(k *kernel, j *job, items float64, expected time.Duration) (*code, error) {
	if v.quick && v.spent+expected > 2*v.compiling {
		c, err := v.compile(k, j, recipe{})
		if err == nil {
			v.general, v.quick = c, false
		}
		return c, err
	}
	if v.quick || j.frame[lanes.FrameNext] > 0 { // a launch that has begun must keep its groups
		return v.general, nil
	}
	v.noteValues(k.params, j.args)
	if i := slices.IndexFunc(v.special, func(c *contest) bool { return slices.Equal(c.values, v.values) }); i >= 0 {
		return v.enter(v.special[i], k, j)
	}
	if v.spent < hotFactor*v.compiling || v.specials == maxSpecial {
		return v.general, nil
	}
	values := slices.Clone(v.values)
	c, err := v.compile(k, j, recipe{values: values})
	if err == nil {
		v.special = append(v.special, &contest{values: values, items: items, best: entrant{code: c}, otherSize: k.otherSize(&j.grid), untried: c.tiles[1:]})
		v.specials++
	}
	return c, err
}

// enter returns the code that is to run next in a contest.
func (v *variant) enter(c *contest, k *kernel, j *job) (*code, error) {
	regroups := c.otherSize != [3]int{} && c.otherSize != c.best.local
	if c.rival.code == nil && c.best.runs > 0 && (regroups || len(c.untried) > 0) && v.spent > v.compiling {
		r := recipe{values: c.values}
		if regroups {
			r.local, c.otherSize = c.otherSize, [3]int{}
		} else {
			r.local, r.tile, c.untried = c.best.local, c.untried[0], c.untried[1:]
		}
		rival, err := v.compile(k, j, r)
		if err != nil {
			return nil, err
		}
		c.best, c.rival = entrant{code: c.best.code}, entrant{code: rival}
	}
	if c.rival.code != nil && c.rival.runs <= c.best.runs {
		return c.rival.code, nil
	}
	return c.best.code, nil
}

func (c *contest) record(ran *code, took time.Duration) {
	for _, e := range [...]*entrant{&c.best, &c.rival} {
		if e.code == ran {
			e.runs, e.time = e.runs+1, min(cmp.Or(e.time, took), took)
		}
	}
	turns := min(c.best.runs, c.rival.runs, len(margins))
	if turns == 0 || float64(max(c.best.time, c.rival.time)) < margins[turns-1]*float64(min(c.best.time, c.rival.time)) {
		return
	}
	if c.rival.time < c.best.time {
		if c.rival.local != c.best.local {
			c.untried = c.rival.tiles[1:]
		}
		c.best = c.rival
	}
	c.rival = entrant{}
}

// noteValues sets v.values.
func (v *variant) noteValues(params []param, args []device.Arg) {
	if v.values == nil {
		v.values = make([]uint64, len(params))
	}
	for i, p := range params {
		if !p.worthKnowing {
			continue
		}
		if bits := word(args[i].Bytes); bits != v.values[i] {
			v.values[i], v.spent = bits, 0
		}
	}
}

// compile completes r, which may name another size of group, and makes code for launches like j.
func (v *variant) compile(k *kernel, j *job, r recipe) (*code, error) {
	start, local := time.Now(), cmp.Or(r.local, v.local)
	r.situation, r.exact, r.sample = v.situation, v.declined >= maxDeclined, j
	if local != v.local {
		r.local, r.ragged = local, [3]bool{local[0] > 1, local[1] > 1, local[2] > 1}
	}
	j.layOut(local)
	c, err := k.compile(r)
	v.compiling, v.spent = time.Since(start), 0
	return c, err
}

// discard drops code that has declined a launch.
func (v *variant) discard(c *code) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.general == c {
		v.general = nil
	}
	v.special = slices.DeleteFunc(v.special, func(s *contest) bool { return s.best.code == c || s.rival.code == c })
	v.declined++
}

// record notes how long a launch took, and on how many threads.
func (v *variant) record(ran *code, took time.Duration, threads int, items float64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	took = max(took, 1)
	v.spent += took * time.Duration(threads)
	v.perItem = float64(took) * float64(threads) / items
	for _, c := range v.special {
		if c.items == items {
			c.record(ran, took)
		} else if c.rival.code == ran { // it cannot be judged
			c.rival, c.otherSize, c.untried = entrant{}, [3]int{}, nil
		}
	}
}
