package cuda

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/opt"
)

// A variant is hot after so many launches and so much time, which doubles with each tuning.
const (
	hotLaunches = 4
	hotTime     = 5 * time.Millisecond
)

// tuning watches a variant's integer arguments. Once it is hot, those that
// stayed the same are compiled in, so that loops get known counts and strides.
type tuning struct {
	tuned atomic.Pointer[variant]

	mu       sync.Mutex
	args     []watched
	launches int
	spent    time.Duration
	rounds   int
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

// best returns the tuned variant if it is ready and fits l, and otherwise v.
func (v *variant) best(l *device.Launch) *variant {
	t := v.tuned.Load()
	if t == nil || !t.isReady() || t.err != nil {
		return v
	}
	for _, value := range t.values {
		if bitsOf(&l.Args[value.Param]) != value.Bits {
			return v
		}
	}
	return t
}

// warm notes that v ran l in the given time.
func (k *kernel) warm(v *variant, l *device.Launch, took time.Duration) {
	if t := v.tuned.Load(); t != nil && !t.isReady() {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.args == nil {
		v.args = make([]watched, len(l.Args))
	}
	v.launches, v.spent = v.launches+1, v.spent+took
	hot := v.launches >= hotLaunches && v.spent>>v.rounds >= hotTime
	var values []opt.Value
	for i, p := range k.flat.Params {
		if !k.flat.Type(p.Value).IsInt() {
			continue
		}
		w := &v.args[i]
		if bits := bitsOf(&l.Args[i]); bits != w.bits {
			*w = watched{bits: bits}
		}
		if w.steady += took; hot && w.steady > v.spent*7/8 {
			values = append(values, opt.Value{Param: i, Bits: w.bits})
		}
	}
	if hot {
		v.launches, v.spent = 0, 0
	}
	if values != nil {
		v.rounds++
		v.tuned.Store(k.start(v.shape, v.align, values))
	}
}
