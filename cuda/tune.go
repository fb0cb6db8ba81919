package cuda

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/opt"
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
