package interp

import (
	"context"
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A checker watches one launch, whose groups run one after another, for mistakes
// that other devices let pass. All methods that the interpreter calls do nothing
// for a nil checker.
//
// One clock orders accesses. It ticks when a work-item releases: at a fence, a
// barrier or a releasing atomic. An atomic operation hands the time of its
// work-item's last release to those that come later to the same address, and they
// then count as ordered after all that ran before that time. This orders more than
// the memory model does, so it can hide a race but never invents one.
type checker struct {
	now         time
	lastBarrier time            // when the group last passed a barrier; 0 before the first
	released    map[uint64]time // by address
	atomic      bool            // the access at hand is

	global, local shadow
	old           []byte // what the write at hand replaces

	ended         *stamp // the first work-item of the group to end
	uninitialised *uninitialisedRead
}

type time uint64

// An ordering is what one work-item knows of the clock.
type ordering struct {
	released, acquired time
	met                time // when it last passed a barrier of its sub-group
}

// A stamp is who did something, when and where.
type stamp struct {
	time   time // 0 for nobody
	group  int
	pos    ir.Pos
	item   uint16
	atomic bool
}

// An uninitialisedRead is reported when its group ends, since the cause may yet prove to be a race.
type uninitialisedRead struct {
	*device.Fault
	addr    uint64
	written bool
}

type checkedKernel struct{ *kernel }

func (k checkedKernel) Run(ctx context.Context, l *device.Launch) error {
	return k.launch(ctx, l, &checker{now: 1, released: map[uint64]time{}, global: shadow{}, local: shadow{}})
}

func (c *checker) stamp(w *item) stamp {
	size := w.group.Local
	return stamp{c.now, w.group.index, w.position(), uint16(w.id[0] + size[0]*(w.id[1]+size[1]*w.id[2])), c.atomic}
}

// who returns the work-item and the source line of s.
func (l *launch) who(s stamp) (item, where string) {
	return device.WorkItem(l.globalID(position(s.group, l.groups), position(int(s.item), l.Local))), l.kernel.f.Module.Where(s.pos)
}

func (c *checker) startGroup() {
	if c != nil {
		c.lastBarrier, c.ended = 0, nil
		clear(c.local)
	}
}

func (c *checker) endGroup() {
	if c != nil && c.uninitialised != nil {
		panic(c.uninitialised.Fault)
	}
}

// end notes that w is about to end.
func (c *checker) end(w *item) {
	if c != nil && c.ended == nil {
		c.ended = new(c.stamp(w))
	}
}

// barrier is called when all the work-items that have not ended wait at barriers.
func (c *checker) barrier(items []*item) {
	if c == nil {
		return
	}
	first, acquired := items[0], time(0)
	if c.ended != nil {
		item, where := first.group.who(*c.ended)
		first.fail("divergent barrier: it waits here, but %s ended at %s", item, where)
	}
	for _, w := range items {
		if ours, theirs, differ := first.partsFrom(w); differ {
			s := c.stamp(w)
			s.pos = theirs
			item, where := w.group.who(s)
			fault := first.fault(fmt.Sprintf("divergent barrier: it waits here, but %s waits at %s", item, where))
			fault.Where = w.group.kernel.f.Module.Where(ours)
			panic(fault)
		}
		acquired = max(acquired, w.order.acquired)
	}
	c.now++
	c.lastBarrier = c.now
	for _, w := range items {
		w.order = ordering{released: c.now, acquired: acquired}
	}
}

// partsFrom returns the lines of the outermost calls or instructions in which two work-items differ.
func (w *item) partsFrom(other *item) (ours, theirs ir.Pos, differ bool) {
	a, b := append(w.callers, w.frame), append(other.callers, other.frame) // the spare room is free
	for i := 1; i < min(len(a), len(b)); i++ {
		if a[i].pc != b[i].pc {
			return innermost(a[:i+1]), innermost(b[:i+1]), true
		}
	}
	return 0, 0, false
}

func (c *checker) release(w *item) {
	if c != nil {
		c.now++
		w.order.released = c.now
	}
}

// atomically tells the checker that act, which touches what the pointer register points to, is atomic.
func atomically(act action, pointer int, releases bool) action {
	return func(w *item, r []cell) {
		c, addr := w.group.checker, r[pointer].bits
		if c == nil {
			act(w, r)
			return
		}
		w.order.acquired, c.atomic = max(w.order.acquired, c.released[addr]), true
		act(w, r)
		if c.atomic = false; releases {
			c.release(w)
		}
		if w.order.released > c.released[addr] {
			c.released[addr] = w.order.released
		}
	}
}

// precedes reports whether the access s is ordered before now, which is by w.
func (c *checker) precedes(s, now stamp, w *item) bool {
	if size := uint16(w.group.kernel.subGroup); s.time < w.order.met && s.group == now.group && s.item/size == now.item/size {
		return true
	}
	return s.time == 0 || s.time < w.order.acquired || s.group == now.group && (s.item == now.item || s.time < c.lastBarrier)
}

// watched returns the object of an access and its shadow, or nil if no other work-item can write there.
func (c *checker) watched(w *item, p cell, size uint64) (*object, shadow) {
	switch o := w.objectOf(p, size); {
	case o == nil || !o.holds(p.bits, size) || o.readOnly || o.base >= privateBase:
		return nil, nil
	case o.isLocal():
		return o, c.local
	default:
		return o, c.global
	}
}

func (c *checker) read(w *item, p cell, size uint64) {
	if c == nil {
		return
	}
	o, memory := c.watched(w, p, size)
	if o == nil {
		return
	}
	now, written := c.stamp(w), false
	for addr, h := range memory.histories(p.bits, size) {
		if !c.precedes(h.write, now, w) && (!h.write.atomic || !now.atomic) {
			w.race("read", o.describe(addr, size), "write", h.write)
		}
		// An earlier read that is not ordered before this one races with more writes than it.
		if c.precedes(h.read, now, w) || h.read.atomic && !now.atomic {
			h.read = now
		}
		written = written || h.write.time != 0
	}
	if o.isLocal() && !written && c.uninitialised == nil {
		c.uninitialised = &uninitialisedRead{Fault: w.fault("read of uninitialised memory: " + o.describe(p.bits, size)), addr: p.bits}
	}
}

func (c *checker) beforeWrite(data []byte) {
	if c != nil {
		c.old = append(c.old[:0], data...)
	}
}

// write is called once data has been written at p.
func (c *checker) write(w *item, p cell, data []byte) {
	if c == nil {
		return
	}
	size := uint64(len(data))
	o, memory := c.watched(w, p, size)
	if o == nil {
		return
	}
	// Many kernels have all their work-items set one flag, which comes out the same in any order.
	now, same := c.stamp(w), slices.Equal(c.old, data)
	for addr, h := range memory.histories(p.bits, size) {
		ordered, bothAtomic := c.precedes(h.write, now, w), h.write.atomic && now.atomic
		switch {
		case !ordered && !bothAtomic && !same:
			w.race("write", o.describe(addr, size), "write", h.write)
		case !c.precedes(h.read, now, w) && (!h.read.atomic || !now.atomic):
			w.race("write", o.describe(addr, size), "read", h.read)
		case ordered || !bothAtomic:
			h.write = now
		}
	}
	if u := c.uninitialised; u != nil && !u.written && u.addr-p.bits < size {
		item, where := w.group.who(now)
		u.What, u.written = fmt.Sprintf("%s, which %s writes only later, at %s", u.What, item, where), true
	}
}

func (w *item) race(ours, what, theirs string, s stamp) {
	if s.atomic {
		theirs = "atomic " + theirs
	}
	item, where := w.group.who(s)
	w.fail("data race: its %s of %s is not ordered with the %s by %s at %s", ours, what, theirs, item, where)
}
