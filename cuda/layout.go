package cuda

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/coarsen"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/ptx"
)

const (
	warpSize = 32

	// The threads in a group of a kernel that cannot see it: with one work-item each, and with several.
	plainThreads  = 256
	coarseThreads = 128

	maxCoarseLines = 2400     // of PTX for a work-item, times those in a thread
	maxTable       = 4 << 10  // bytes
	maxWithTables  = 32 << 10 // bytes of shared memory in all
)

// freeLocal returns the shape of so many threads for a kernel that cannot see it, so
// that it need not divide the grid. It takes few values, which makes for few variants.
func freeLocal(global [3]int, threads int) [3]int {
	fit := func(n, limit int) int {
		if n >= limit {
			return limit
		}
		return 1 << bits.Len(uint(n-1))
	}
	x := fit(global[0], max(threads/4, warpSize))
	y := fit(global[1], threads/x)
	z := fit(global[2], threads/(x*y))
	return [3]int{threads / (y * z), y, z}
}

// layoutsFor lists the layouts to try, the most promising first. Neighbours make for
// wide accesses. In a kernel that knows its group, a row apart suits local memory's
// banks, and trees that keep fewer and fewer work-items busy.
func layoutsFor(free, flat bool) []coarsen.Layout {
	tile := func(x, y int) coarsen.Layout { return coarsen.Layout{Items: [3]int{x, y, 1}} }
	spread := func(x int) coarsen.Layout { return coarsen.Layout{Items: [3]int{x, 1, 1}, Spread: true} }
	switch {
	case free && flat:
		return []coarsen.Layout{tile(4, 1), tile(2, 1), spread(4)}
	case free:
		return []coarsen.Layout{tile(2, 4), tile(4, 4), tile(4, 1), tile(1, 2)}
	case flat:
		return []coarsen.Layout{spread(4), spread(2), spread(8), tile(4, 1)}
	}
	return []coarsen.Layout{tile(1, 4), tile(1, 8), tile(2, 2), tile(1, 2)}
}

// entrantsFor returns the ways of compiling r that are worth timing against base on launches like l.
// The driver assembles one at a time, so the order decides how soon the gain comes.
func (k *kernel) entrantsFor(base *variant, r recipe, l *device.Launch) []recipe {
	var plain, coarse []recipe
	hasLoops := len(analysis.FindLoops(k.flat, ir.NewCFG(k.flat)).All) > 0
	if tables := k.tablesFor(base, l); tables != nil {
		plain = append(plain, r)
		plain[0].tables = tables
	}
	if k.isFree() && hasLoops && l.Dims == 1 { // fewer threads at once leave each more of the cache
		plain = append(plain, r.regrouped(l.Global, freeLocal(l.Global, warpSize)))
	}
	if k.isFree() {
		r = r.regrouped(l.Global, freeLocal(l.Global, plainThreads))
	}
	if r.values != nil || r.local != base.local || hasLoops && k.use.Groups {
		plain = append(plain, r)
	}
	if coarsen.Possible(k.flat) {
		for _, layout := range layoutsFor(k.isFree(), l.Global[1] == 1) {
			if c, ok := k.laidOut(r, l, layout); ok && layout.Count()*strings.Count(base.code.Text, "\n") <= maxCoarseLines {
				coarse = append(coarse, c)
			}
		}
	}
	if hasLoops && len(plain) > 0 { // constants alone do much for loops, and are quick to assemble
		return slices.Concat(plain[:1], coarse, plain[1:])
	}
	return slices.Concat(coarse, plain)
}

// regrouped returns r with another group size, for grids up to twice as large as global.
func (r recipe) regrouped(global, local [3]int) recipe {
	r.local, r.split = local, false
	for d, n := range local {
		r.ragged[d] = d < r.dims
		r.split = r.split || global[d]/n+1 >= ptx.MaxGrid(d)/2
	}
	return r
}

// laidOut returns r with several work-items in each thread, if that leaves enough threads to fill the GPU.
func (k *kernel) laidOut(r recipe, l *device.Launch, layout coarsen.Layout) (_ recipe, ok bool) {
	grid := layout.Threads(l.Global)
	if slices.Contains(grid[:], 0) || volume(grid) < float64(coarseThreads*k.gpu.info.Units) {
		return r, false
	}
	if k.isFree() {
		r = r.regrouped(l.Global, layout.Group(freeLocal(grid, coarseThreads)))
	}
	r.layout, r.sample = layout, coarsen.SampleOf(k.flat, l)
	r.sample.Local = r.local
	threads := layout.Threads(r.local)
	return r, layout.Group(threads) == r.local && volume(threads) >= warpSize
}

func volume(size [3]int) float64 { return float64(size[0]) * float64(size[1]) * float64(size[2]) }

// tablesFor returns the small buffers in which the kernel looks things up.
func (k *kernel) tablesFor(base *variant, l *device.Launch) (tables []ptx.Table) {
	shared := base.code.Shared + base.code.StaticShared
	for i, kind := range k.kinds {
		if kind == device.Local {
			shared += l.Args[i].Size
		}
	}
	for _, i := range base.code.Lookups {
		if n := l.Args[i].Len(); n > 0 && n <= maxTable && shared+n <= maxWithTables && base.align[i] >= 4 {
			tables, shared = append(tables, ptx.Table{Param: i, Bytes: n}), shared+n
		}
	}
	return tables
}
