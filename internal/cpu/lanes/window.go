package lanes

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Records whose addresses have a pattern often lie in a few stretches of memory.
// While all lanes are active, those move as vectors and are shuffled.

// A place is a number of elements from where a lane's record starts.
type place struct {
	lane int
	at   int64
}

// A window is a vector of memory.
type window struct {
	place
	lanes uint32 // those to move
}

// place returns where a field lies, from the first record of the lane's run.
func (r *record) place(lane, field int) place {
	first := lane & -r.pattern.run
	return place{first, (r.pattern.offsets[lane]-r.pattern.offsets[first])/r.size + int64(field)}
}

// findWindows sets r.windows, if few are enough for the accesses, whose kind and type v has.
func (k *kernel) findWindows(r *record, v ir.Value, target Target) {
	elem := k.AccessType(v)
	n := target.Lanes() / halves(elem)
	r.pattern = k.pattern(k.Arg(v, 0), target.Lanes())
	r.pattern.run = r.pattern.within(ir.MaxIndexStep)
	if r.pattern.run == 1 || slices.ContainsFunc(r.pattern.offsets[:], func(offset int64) bool { return offset%r.size != 0 }) {
		return
	}
	t, isLoad := ir.Vector(laneType(elem), n), k.Op(v) == ir.OpLoad
	masks := isLoad && target.Supports(ir.OpMaskedLoad, t, anyPtr) || !isLoad && target.Supports(ir.OpMaskedStore, ir.Void, t)
	for h := range halves(elem) {
		var places []place
		for lane := h * n; lane < (h+1)*n; lane++ {
			for i, field := range r.fields {
				if field != ir.None {
					places = append(places, r.place(lane, i))
				}
			}
		}
		windows := cover(places, int64(n), isLoad)
		if len(windows) > n/2 || !isLoad && 4*len(windows) > len(places) ||
			!masks && slices.ContainsFunc(windows, func(w window) bool { return w.lanes != 1<<n-1 }) {
			r.windows = nil
			return
		}
		r.windows = append(r.windows, windows)
	}
}

// cover returns windows of n elements that hold all the places. Those for loads
// take in what lies between places, which belongs to the same object, to need no mask.
func cover(places []place, n int64, isLoad bool) (windows []window) {
	slices.SortFunc(places, func(p, q place) int { return cmp.Or(cmp.Compare(p.lane, q.lane), cmp.Compare(p.at, q.at)) })
	for len(places) > 0 {
		run := places
		if end := slices.IndexFunc(run, func(p place) bool { return p.lane != run[0].lane }); end >= 0 {
			run = run[:end]
		}
		places = places[len(run):]
		least, last := run[0].at, run[len(run)-1].at
		for len(run) > 0 {
			w := window{place: run[0]}
			for ; len(run) > 0 && run[0].at < w.at+n; run = run[1:] {
				w.lanes |= 1 << (run[0].at - w.at)
			}
			if isLoad && w.lanes != 1 && last-least >= n-1 {
				w.at, w.lanes = min(w.at, last-n+1), 1<<n-1
			}
			windows = append(windows, w)
		}
	}
	return windows
}

// slot returns the lane of w that holds p, or -1.
func (w window) slot(p place) int {
	if i := p.at - w.at; p.lane == w.lane && uint64(i) < maxLanes && w.lanes>>i&1 != 0 {
		return int(i)
	}
	return -1
}

// locate returns the pointer and the mask of w, for vectors of type t and records at a.
func (e *emitter) locate(w window, a address, t ir.Type) (p, m ir.Value) {
	at := e.F.Int(ir.I64, int64(w.lane))
	if a.index != nil {
		indices := e.F.Type(a.index[0])
		at = e.Op(ir.OpExtractElement, indices.Elem(), a.index[w.lane/indices.Lanes()], e.F.Int(ir.I32, int64(w.lane%indices.Lanes())))
	}
	p = e.advance(e.index(a.base, e.Resize(at, ir.I64, true), a.stride), w.at*int64(t.Elem().Bytes()))
	return p, e.table(t.WithElem(ir.I1), func(i int) int { return int(w.lanes >> i & 1) })
}

// loadWindows returns what the windows hold, as words if t is narrow, for the records at a.
func (e *emitter) loadWindows(windows []window, a address, t ir.Type) []ir.Value {
	rows := make([]ir.Value, len(windows))
	for j, w := range windows {
		if p, m := e.locate(w, a, t); w.lanes == 1 && !isNarrow(t) {
			rows[j] = e.splat(e.Load(t.Elem(), p, ir.Aligned(1)), t)
		} else {
			rows[j] = e.asWords(e.loadVector(t, p, m))
		}
	}
	return rows
}

// windowColumn returns part h of a field, from what loadWindows gave.
func (e *emitter) windowColumn(r record, rows []ir.Value, t ir.Type, h, field int) ir.Value {
	return e.fromWords(t, e.pick(rows, func(lane int) (int, int) {
		p := r.place(h*t.Lanes()+lane, field)
		j := slices.IndexFunc(r.windows[h], func(w window) bool { return w.slot(p) >= 0 })
		if r.windows[h][j].lanes == 1 && !isNarrow(t) {
			return j, lane // a blend will do
		}
		return j, r.windows[h][j].slot(p)
	}))
}

// storeWindows writes part h of the columns, which are words if t is narrow, to the records at a.
func (e *emitter) storeWindows(r record, a address, t ir.Type, h int, columns []ir.Value) {
	for _, w := range r.windows[h] {
		var from [maxLanes]struct{ column, lane int }
		for lane := range t.Lanes() {
			for i, field := range r.fields {
				if slot := w.slot(r.place(h*t.Lanes()+lane, i)); slot >= 0 && field != ir.None {
					from[slot].column, from[slot].lane = i, lane
				}
			}
		}
		x := e.pick(columns, func(slot int) (int, int) {
			if w.lanes>>slot&1 == 0 {
				return -1, 0
			}
			return from[slot].column, from[slot].lane
		})
		p, m := e.locate(w, a, t)
		e.storeVector(p, e.fromWords(t, x), m)
	}
}

// pick returns the vector whose lanes come from those of the sources. Where from
// gives a negative source, any value will do.
func (e *emitter) pick(sources []ir.Value, from func(lane int) (source, at int)) ir.Value {
	var used []int
	n := e.F.Type(sources[0]).Lanes()
	for lane := range n {
		if source, _ := from(lane); source >= 0 && !slices.Contains(used, source) {
			used = append(used, source)
		}
	}
	x := sources[used[0]]
	for j := min(1, len(used)-1); j < len(used); j++ {
		x = e.shuffle(x, sources[used[j]], func(lane int) int {
			switch source, at := from(lane); {
			case source == used[0] && j <= 1:
				return at
			case source == used[j]:
				return n + at
			}
			return lane
		})
	}
	return x
}
