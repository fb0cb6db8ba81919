package cpu

import (
	"slices"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/device"
)

// A kernel is compiled up to three times for a situation, each time once running
// has cost more than compiling would: quickly; with the best tile; and for the
// values of its integer arguments. All three give the same bits.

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
	hotFactor = 8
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

	mu                 sync.Mutex
	general            *code
	quick              bool // general was compiled in haste
	special            []*code
	specials, declined int // how many there have been

	compiling time.Duration // what the last compilation took
	spent     time.Duration // by all threads since then, with values if general is not quick
	perItem   float64       // nanoseconds of one thread, in the last launch; 0 before it
	values    []uint64      // of the last launch
}

// choose returns the code for a launch, and how long one thread would take over it.
func (v *variant) choose(k *kernel, j *job, items float64) (c *code, expected time.Duration, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	expected = unknown
	if v.perItem > 0 {
		expected = time.Duration(min(v.perItem*items, float64(time.Hour)))
	}
	if v.general == nil || v.quick && v.spent+expected > 2*v.compiling {
		quick := v.general == nil && items < largeLaunch && (v.quick || v.declined == 0)
		if c, err = v.compile(k, recipe{sample: j, quick: quick}); err != nil {
			return nil, 0, err
		}
		v.general, v.quick = c, quick
		return c, expected, nil
	}
	if v.quick || !v.noteValues(k.params, j.args) {
		return v.general, expected, nil
	}
	for _, c := range v.special {
		if slices.Equal(c.values, v.values) {
			return c, expected, nil
		}
	}
	if v.spent < hotFactor*v.compiling || v.specials == maxSpecial {
		return v.general, expected, nil
	}
	if c, err = v.compile(k, recipe{sample: j, values: slices.Clone(v.values)}); err != nil {
		return nil, 0, err
	}
	v.special, v.specials = append(v.special, c), v.specials+1
	return c, expected, nil
}

// noteValues sets v.values, and reports whether any parameter is worth knowing.
func (v *variant) noteValues(params []param, args []device.Arg) (found bool) {
	if v.values == nil {
		v.values = make([]uint64, len(params))
	}
	for i, p := range params {
		if !p.worthKnowing {
			continue
		}
		found = true
		if bits := word(args[i].Bytes); bits != v.values[i] {
			v.values[i], v.spent = bits, 0
		}
	}
	return found
}

func (v *variant) compile(k *kernel, r recipe) (*code, error) {
	start := time.Now()
	r.situation, r.exact = v.situation, v.declined >= maxDeclined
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
	v.special = slices.DeleteFunc(v.special, func(other *code) bool { return other == c })
	v.declined++
}

// record notes what a launch took, summed over its threads.
func (v *variant) record(took time.Duration, items float64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.spent += took
	v.perItem = float64(max(took, 1)) / items
}
