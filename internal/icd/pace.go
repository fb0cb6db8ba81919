package icd

import (
	"math"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/device"
)

// A pace is how long a kernel took for each work-item when it last ran, which
// is the guess for its next launch. Until it has run, every launch counts as long.
type pace struct {
	nanoseconds atomic.Uint64 // the bits of a float64
}

func items(g *device.Grid) float64 { return float64(g.Global[0] * g.Global[1] * g.Global[2]) }

func (p *pace) isLong(g *device.Grid) bool {
	each := math.Float64frombits(p.nanoseconds.Load())
	return each == 0 || each*items(g) >= float64(longCommand)
}

// note records a launch that ran from start until now, by d's clock.
func (p *pace) note(g *device.Grid, start uint64, d *Device) {
	p.nanoseconds.Store(math.Float64bits(float64(d.Now()-start+1) / items(g)))
}
