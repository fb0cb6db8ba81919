package lanes

import (
	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// access emits the memory operation v, which rest follows in its block.
func (e *emitter) access(v ir.Value, rest []ir.Value) {
	switch in := e.k.Inst(v); {
	case in.Op == ir.OpFence:
		// One thread runs the whole group, in order.
		if in.Access().Scope() < ir.ScopeGroup {
			e.Emit(ir.Inst{Op: in.Op, Aux: in.Aux})
		}
	case in.Op == ir.OpPrefetch:
	case in.Op == ir.OpFault:
		e.fault(v)
	case in.Op == ir.OpAtomicRMW || in.Op == ir.OpCAS || in.Access().Order() != ir.NotAtomic:
		e.atomic(v)
	case e.accessRecords(v, rest):
	case in.Op == ir.OpLoad:
		e.define(v, e.load(v))
	default:
		e.store(v)
	}
}

// ifActive returns p if active is true, and otherwise an address that does no harm.
func (e *emitter) ifActive(active, p ir.Value) ir.Value {
	if e.isTrue(active) {
		return p
	}
	return e.Select(active, p, e.slot(slotSink))
}

// scalarAccess returns v's instruction as one work-item runs it.
func (e *emitter) scalarAccess(v ir.Value) ir.Inst {
	in := e.k.Inst(v)
	return ir.Inst{Op: in.Op, Sub: in.Sub, Flags: in.Flags, Type: machineType(in.Type), Aux: in.Aux}
}

func (e *emitter) load(v ir.Value) bundle {
	p := e.k.Arg(v, 0)
	s := varying(e.k.shape(p).dims)
	x := e.newBundle(s, e.k.Type(v))
	active, table := e.activeIn(s), e.k.lookupOf(v, e.Lanes)
	for _, c := range e.cells(s) {
		parts := e.at(x, c)
		if !e.isVector(s) {
			at := e.at(e.value(p), c)[0]
			parts[0] = e.Emit(e.scalarAccess(v), e.ifActive(e.at(active, c)[0], at))
			e.prefetchRow(v, at)
			continue
		}
		if table.vectors > 0 && !e.inHaste() {
			e.lookUp(v, table, c, e.vector(active, c, 0), parts)
			continue
		}
		e.loadEitherWay(v, e.addressOf(p, c), e.vector(active, c, 0), parts)
	}
	// A volatile load counts as varying, whatever its address.
	return e.reshape(x, e.k.shape(v))
}

// eitherWay emits the access v of a cell; twice, if its lanes are likely but not
// sure to be side by side.
func (e *emitter) eitherWay(v ir.Value, a address, m ir.Value, parts []ir.Value, emit func(address)) {
	size := int64(e.k.AccessType(v).Bytes())
	if s := e.k.shape(e.k.Arg(v, 0)); e.inHaste() || s.fit != likely || s.stride != size || a.stride > size {
		emit(a)
		return
	}
	contiguous, ok := e.tryContiguous(a, size, m)
	e.branch(ok, parts, func() { emit(contiguous) }, func() { emit(a) })
}

func (e *emitter) loadEitherWay(v ir.Value, a address, m ir.Value, parts []ir.Value) {
	e.eitherWay(v, a, m, parts, func(a address) { e.loadCell(v, a, m, parts) })
}

func (e *emitter) storeEitherWay(v ir.Value, a address, x bundle, c cell, m ir.Value) {
	e.eitherWay(v, a, m, nil, func(a address) { e.storeCell(v, a, x, c, m) })
}

// maskFor returns the lanes of m that go with part h of n.
func (e *emitter) maskFor(m ir.Value, h, n int) ir.Value {
	if n == 2 {
		return e.halve(m, h)
	}
	return m
}

// canMove reports whether the target can load or store, as op says, the lanes m of a vector of type t.
func (e *emitter) canMove(op ir.Op, t ir.Type, m ir.Value) bool {
	if op == ir.OpMaskedLoad {
		return e.isTrue(m) || e.target.Supports(op, t, anyPtr)
	}
	return e.isTrue(m) || e.target.Supports(op, ir.Void, t)
}

func (e *emitter) loadVector(t ir.Type, p, m ir.Value) ir.Value {
	if e.isTrue(m) {
		return e.Load(t, p, ir.Aligned(1))
	}
	return e.Emit(ir.Inst{Op: ir.OpMaskedLoad, Type: t, Aux: uint32(ir.Aligned(1))}, p, m)
}

func (e *emitter) storeVector(p, x, m ir.Value) {
	if e.isTrue(m) {
		e.Store(p, x, ir.Aligned(1))
		return
	}
	e.Emit(ir.Inst{Op: ir.OpMaskedStore, Aux: uint32(ir.Aligned(1))}, p, x, m)
}

// How many work-items ahead a stream is fetched: a single one, and each of the many that a loop visits.
const (
	streamDistance = 512
	columnDistance = 128
)

// prefetch follows v's access of a vector at p, if later groups will go on from there.
// The processor's own guesses stop at each page, and lose track of several streams.
func (e *emitter) prefetch(v, p ir.Value, t ir.Type) {
	k, distance := e.k, streamDistance
	if e.inHaste() || k.Type(k.Arg(v, 0)).Space() != ir.Global {
		return
	}
	if l := k.loops.Of(k.Inst(v).Block); l != nil && !k.isGridStride(l) {
		if distance = columnDistance; !k.walksColumn(v, l, e.dims) {
			return
		}
	}
	p = e.Offset(p, int64(distance*t.Elem().Bytes()))
	if base, offset := e.F.SplitOffset(p); !e.prefetched[line{base, offset / cacheLine}] {
		e.prefetched[line{base, offset / cacheLine}] = true
		e.Emit(ir.Inst{Op: ir.OpPrefetch}, p)
	}
}

// walksColumn reports whether v, in the loop l, goes down columns that no other group of the grid touches.
func (k *kernel) walksColumn(v ir.Value, l *analysis.Loop, dims int) bool {
	for d := range dims {
		if !k.isMadeFrom(k.Arg(v, 0), 10, func(in *ir.Inst) bool { return ir.Query(in.Sub) == ir.GroupID && int(in.Aux) == d }) {
			return false
		}
	}
	return !k.loadsInOrder(v, l, k.counter(l))
}

// prefetchRow follows v's load at p, if a work-item by itself reads a row of some length
// that differs from its neighbours'. Each wrong guess at a row's end stalls the loads ahead.
func (e *emitter) prefetchRow(v, p ir.Value) {
	const distance = 1024 // bytes
	k := e.k
	l := k.loops.Of(k.Inst(v).Block)
	if e.Lanes == 1 && !e.inHaste() && l != nil && k.target(l.Header).fork&dimX != 0 && k.shape(v).dims&dimX != 0 &&
		k.Type(k.Arg(v, 0)).Space() == ir.Global && k.loadsInOrder(v, l, k.counter(l)) {
		e.Emit(ir.Inst{Op: ir.OpPrefetch}, e.Offset(p, distance))
	}
}

const cacheLine = 64

// A line is a cache line at a constant distance from a pointer.
type line struct {
	base  ir.Value
	index int64
}

func (e *emitter) loadCell(v ir.Value, a address, m ir.Value, parts []ir.Value) {
	elem := machineType(e.k.Type(v))
	t, size, n := e.vectorType(elem), int64(elem.Bytes()), len(parts)
	sideBySide := a.index == nil && e.canMove(ir.OpMaskedLoad, t, m)
	switch {
	case sideBySide && a.stride == size:
		for h := range parts {
			parts[h] = e.loadVector(t, e.advance(a.base, int64(h*t.Bytes())), e.maskFor(m, h, n))
			e.prefetch(v, e.advance(a.base, int64(h*t.Bytes())), t)
		}
	case sideBySide && a.stride == -size && elem != ir.F16:
		for h := range parts {
			p := e.advance(a.base, size-int64((h+1)*t.Bytes()))
			parts[h] = e.reverse(e.loadVector(t, p, e.reverse(e.maskFor(m, h, n))))
		}
	case !isNarrow(elem):
		e.gather(a, m, t, parts)
	case elem.IsInt() && len(e.withIndex(a).index) == 1:
		parts[0] = e.gatherNarrow(e.withIndex(a), m, t)
	default:
		e.loadSerially(v, a, m, parts)
	}
}

func (e *emitter) loadSerially(v ir.Value, a address, m ir.Value, parts []ir.Value) {
	in, pointer := e.scalarAccess(v), e.addressReader(a)
	e.eachLane(m, in.Type, parts, func(lane ir.Value) ir.Value { return e.Emit(in, pointer(lane)) })
}

// reverse turns a vector or a mask back to front.
func (e *emitter) reverse(x ir.Value) ir.Value {
	last := e.F.Type(x).Lanes() - 1
	return e.permute(x, func(i int) int { return last - i })
}

// permute returns the vector or mask whose lane i is lane from(i) of x, or zero where that is negative.
func (e *emitter) permute(x ir.Value, from func(i int) int) ir.Value {
	t := e.F.Type(x)
	words := t.WithElem(ir.Int(32 * e.Lanes / t.Lanes()))
	switch {
	case t.IsBool() && e.isTrue(x):
		return e.table(t, func(i int) int { return min(from(i)+1, 1) })
	case t.IsBool():
		return e.Cmp(ir.SLT, e.permute(e.Op(ir.OpSExt, words, x), from), e.F.Zero(words))
	case isNarrow(t):
		return e.fromWords(t, e.permute(e.asWords(x), from))
	}
	return e.shuffle(x, e.F.Zero(t), func(i int) int {
		if from(i) < 0 {
			return t.Lanes() + i
		}
		return from(i)
	})
}

func (e *emitter) store(v ir.Value) {
	p, x := e.k.Arg(v, 0), e.value(e.k.Arg(v, 1))
	s := varying(e.k.shape(p).dims | x.dims)
	active := e.activeIn(s)
	for _, c := range e.cells(s) {
		if !e.isVector(s) {
			e.Emit(e.scalarAccess(v), e.ifActive(e.at(active, c)[0], e.at(e.value(p), c)[0]), e.at(x, c)[0])
			continue
		}
		e.storeEitherWay(v, e.addressOf(p, c), x, c, e.vector(active, c, 0))
	}
}

func (e *emitter) storeCell(v ir.Value, a address, x bundle, c cell, m ir.Value) {
	t, size, n := e.vectorType(x.typ), int64(x.typ.Bytes()), halves(x.typ)
	sideBySide := a.index == nil && e.canMove(ir.OpMaskedStore, t, m)
	switch {
	case sideBySide && a.stride == size:
		for h := range n {
			e.storeVector(e.advance(a.base, int64(h*t.Bytes())), e.storable(x, c, h), e.maskFor(m, h, n))
			e.prefetch(v, e.advance(a.base, int64(h*t.Bytes())), t)
		}
	case sideBySide && a.stride == -size && !isNarrow(x.typ):
		for h := range n {
			p := e.advance(a.base, size-int64((h+1)*t.Bytes()))
			e.storeVector(p, e.reverse(e.vector(x, c, h)), e.reverse(e.maskFor(m, h, n)))
		}
	default:
		// A loop over the active lanes is no slower than a scatter when all are
		// active, and much faster when few are.
		in, pointer := e.scalarAccess(v), e.addressReader(a)
		value := e.reader(x, c, slotOperands+1)
		e.eachLane(m, ir.Void, nil, func(lane ir.Value) ir.Value { return e.Emit(in, pointer(lane), value(lane)) })
	}
}

// storable is vector, but makes a narrow vector the one way that targets know: by truncating.
func (e *emitter) storable(x bundle, c cell, h int) ir.Value {
	if !isNarrow(x.typ) || e.isVector(x.shape) {
		return e.vector(x, c, h)
	}
	scalar := e.at(x, c)[0]
	if x.typ == ir.F16 {
		scalar = e.Op(ir.OpBitcast, ir.I16, scalar)
	}
	words := e.splat(e.Op(ir.OpZExt, ir.I32, scalar), e.vectorType(ir.I32))
	return e.Op(ir.OpTrunc, e.vectorType(e.F.Type(scalar)), words)
}
