package interp

import (
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/ir"
)

func (c *compiler) alloca(v ir.Value) action {
	in, to, count := c.f.Inst(v), c.spans[v].start, c.arg(v, 0).start
	name := strings.TrimSuffix(c.f.ValueName(v), ".addr")
	variable := newVariable(c.types, "private variable", name, ir.Type(in.Aux), ir.Access(in.Sub).Align())
	return func(w *item, r []cell) { r[to] = w.allocate(variable, r[count].bits) }
}

// locks make atomic operations indivisible and sequentially consistent, whatever
// their size and alignment. An address picks one.
var locks [64]sync.Mutex

func fence(w *item, _ []cell) {
	locks[0].Lock()
	defer locks[0].Unlock()
	w.group.checker.release(w)
}

// access is an operation on one value in memory.
func (c *compiler) access(v ir.Value) action {
	in, pointer := c.f.Inst(v), c.arg(v, 0).start
	act := c.plainAccess(v)
	if in.IsPlain() && (in.Op == ir.OpLoad || in.Op == ir.OpStore) {
		return act
	}
	if order := in.Access().Order(); order != ir.NotAtomic || in.Op != ir.OpLoad && in.Op != ir.OpStore {
		act = atomically(act, pointer, order >= ir.Release && in.Op != ir.OpLoad)
	}
	return func(w *item, r []cell) {
		w.fuel -= syncCost
		lock := &locks[r[pointer].bits/8%uint64(len(locks))]
		lock.Lock()
		defer lock.Unlock()
		act(w, r)
	}
}

func (c *compiler) plainAccess(v ir.Value) action {
	in, to, pointer := c.f.Inst(v), c.spans[v], c.arg(v, 0).start
	if in.Op == ir.OpLoad {
		l := c.layout(in.Type)
		return func(w *item, r []cell) { w.load(to.of(r), r[pointer], l, false) }
	}
	t, value := c.f.Type(c.f.Arg(v, 1)), c.arg(v, 1)
	l := c.layout(t)
	switch in.Op {
	case ir.OpStore:
		return func(w *item, r []cell) { w.store(r[pointer], value.of(r), l) }
	case ir.OpAtomicRMW:
		combine := c.combiner(ir.RMW(in.Sub), t.Elem())
		return func(w *item, r []cell) {
			w.load(to.of(r), r[pointer], l, true)
			w.cells = w.cells[:0]
			for i, x := range value.of(r) {
				w.cells = append(w.cells, cell{bits: combine(r[to.start+i].bits, x.bits)})
			}
			w.store(r[pointer], w.cells, l)
		}
	}
	replacement, tellsSuccess := c.arg(v, 2), in.Op == ir.OpCmpXchg
	return func(w *item, r []cell) {
		w.load(to.of(r), r[pointer], l, true)
		success := cell{bits: 1}
		for i, expected := range value.of(r) {
			if r[to.start+i].bits != expected.bits {
				success.bits = 0
			}
		}
		if success.bits != 0 {
			w.store(r[pointer], replacement.of(r), l)
		}
		if tellsSuccess {
			r[to.end-1] = success
		}
	}
}

// combiner returns the function that gives the new value of an atomic operation.
func (c *compiler) combiner(rmw ir.RMW, t ir.Type) func(old, x uint64) uint64 {
	in := ir.Inst{Op: rmw.Op(), Type: t}
	if words(t) > 1 && rmw != ir.RMWXchg {
		c.refuse("atomic arithmetic on %v", t)
	}
	return func(old, x uint64) uint64 {
		switch {
		case in.Op != ir.OpInvalid:
			return ir.Eval(&in, t, old, x, 0)
		case rmw == ir.RMWNand:
			return ir.Truncate(^(old & x), t.Bits())
		case rmw == ir.RMWUIncWrap && old < x:
			return old + 1
		case rmw == ir.RMWUIncWrap:
			return 0
		case rmw == ir.RMWUDecWrap && old != 0 && old <= x:
			return old - 1
		}
		return x
	}
}

// load reads a value. If it is about to be written, write makes a fault say so.
func (w *item) load(to []cell, p cell, l *layout, write bool) {
	data := w.memory(p, l.size, l.unit(), write)
	if data == nil {
		data = w.salvage(p, l.size, l.unit())
	}
	w.group.checker.read(w, p, l.size)
	w.fuel -= len(to)
	for i := range l.fields {
		f := &l.fields[i]
		to[i] = cell{bits: f.get(data)}
		if f.pointer {
			to[i].origin = w.recall(p.bits+uint64(f.at/8), to[i].bits)
		}
	}
}

func (w *item) store(p cell, from []cell, l *layout) {
	data := w.memory(p, l.size, l.unit(), true)
	w.fuel -= len(from)
	w.group.checker.beforeWrite(data)
	for i := range l.fields {
		f := &l.fields[i]
		f.put(data, from[i].bits)
		if f.pointer {
			w.remember(p.bits+uint64(f.at/8), from[i])
		}
	}
	w.group.checker.write(w, p, data)
}

// block is a MemCopy or a MemSet. With a size of zero the pointers may be anything.
func (c *compiler) block(v ir.Value) action {
	to, from, size := c.arg(v, 0).start, c.arg(v, 1).start, c.arg(v, 2).start
	if c.f.Op(v) == ir.OpMemCopy {
		return func(w *item, r []cell) { w.copyMemory(r[to], r[from], r[size].bits) }
	}
	return func(w *item, r []cell) {
		if r[size].bits == 0 {
			return
		}
		data := w.memory(r[to], r[size].bits, 1, true)
		w.group.checker.beforeWrite(data)
		data[0] = byte(r[from].bits)
		for done := 1; done < len(data); done *= 2 {
			copy(data[done:], data[:done])
		}
		w.group.checker.write(w, r[to], data)
		w.fuel -= len(data) / 64
	}
}

func (w *item) copyMemory(to, from cell, size uint64) {
	if size == 0 {
		return
	}
	source, target := w.memory(from, size, 1, false), w.memory(to, size, 1, true)
	if source == nil {
		source = w.salvage(from, size, 1)
	}
	w.group.checker.read(w, from, size)
	w.group.checker.beforeWrite(target)
	w.fuel -= copy(target, source) / 64
	w.group.checker.write(w, to, target)
	pointers := append(w.moved[:0], w.pointersIn(from.bits, size)...)
	clear(w.pointersIn(to.bits, size))
	for i, p := range pointers {
		if p.origin != unknown {
			w.remember(to.bits+8*uint64(i), p)
		}
	}
	w.moved = pointers
}
