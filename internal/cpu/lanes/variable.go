package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A variable holds a bundle that is assigned in several places, or outlives its
// region. Most are allocas, which the optimiser turns back into values.
type variable struct {
	shape
	typ   ir.Type
	cells []ir.Value // an alloca for each part

	// What outlives its region and differs within the group is in an array with
	// an element for each tile.
	array ir.Value

	// What outlives its region and is uniform is assigned by every tile. Each
	// must start from the value that the region found, so the new one waits here.
	pending ir.Value

	lasting bool // it outlives its region
	dirty   bool // of a stand-in: it has been written
}

// A standIn is a variable that takes the place of one in an array while a tile
// loops, so that it can be in registers.
type standIn struct{ of, is *variable }

// standIn returns the variable to use for x here.
func (e *emitter) standIn(x *variable) *variable {
	if x.array == ir.None || e.preheader == ir.Entry {
		return x
	}
	if i := slices.IndexFunc(e.standIns, func(s standIn) bool { return s.of == x }); i >= 0 {
		return e.standIns[i].is
	}
	is, preheader := e.newVariable(x.shape, x.typ, false), e.preheader
	e.preheader = ir.Entry
	e.in(preheader, func() { e.write(is, e.read(x)) })
	e.preheader, e.standIns, is.dirty = preheader, append(e.standIns, standIn{x, is}), false
	return is
}

// withStandIns emits a loop of the tile's.
func (e *emitter) withStandIns(loop func()) {
	if e.preheader != ir.Entry || e.tiles == 1 {
		loop()
		return
	}
	preheader, start := e.Block, e.F.NewBlock()
	e.preheader = preheader
	e.start(start)
	loop()
	e.preheader = ir.Entry
	e.in(preheader, func() { e.Br(start) })
	for _, s := range e.standIns {
		if s.is.dirty {
			e.write(s.of, e.read(s.is))
		}
	}
	e.standIns = e.standIns[:0]
}

func (e *emitter) newVariable(s shape, t ir.Type, lasting bool) *variable {
	x := &variable{shape: s, typ: machineType(t), lasting: lasting}
	part, n := e.partType(s, x.typ), e.parts(s, t)
	if lasting && e.tiles > 1 && s.dims != 0 {
		x.array = e.memory(int64(e.tiles*n*storedType(part).Bytes()), vectorAlign)
		return x
	}
	for range n {
		x.cells = append(x.cells, e.alloca(part, 0))
	}
	if lasting && e.tiles > 1 {
		x.pending = e.alloca(part, 0)
	}
	return x
}

// vectorAlign keeps a vector within a cache line.
const vectorAlign = 64

func (e *emitter) alloca(t ir.Type, align int64) (p ir.Value) {
	e.in(ir.Entry, func() { p = e.Alloca(t, align) })
	return p
}

// memory returns size bytes of the thread's own.
func (e *emitter) memory(size, align int64) ir.Value {
	return e.alloca(e.F.Module.Types.Array(ir.I8, size), align)
}

// storedType returns the type that a part of type t has in memory.
func storedType(t ir.Type) ir.Type {
	if t.IsBool() {
		return t.WithElem(ir.I32)
	}
	return t
}

// element returns where part i of n lies in x's array.
func (e *emitter) element(x *variable, t ir.Type, i, n int) ir.Value {
	size := int64(t.Bytes())
	return e.Offset(e.index(x.array, e.tileNumber(), size*int64(n)), size*int64(i))
}

func (e *emitter) read(x *variable) bundle {
	x = e.standIn(x)
	value := e.newBundle(x.shape, x.typ)
	t := e.partType(x.shape, x.typ)
	for i := range value.parts {
		if x.array == ir.None {
			value.parts[i] = e.Load(t, x.cells[i], natural(t))
			continue
		}
		stored := storedType(t)
		v := e.Load(stored, e.element(x, stored, i, len(value.parts)), natural(stored))
		if stored != t {
			v = e.Cmp(ir.SLT, v, e.F.Zero(stored))
		}
		value.parts[i] = v
	}
	return value
}

// write assigns value to x for every work-item of the tile.
func (e *emitter) write(x *variable, value bundle) {
	x = e.standIn(x)
	value, x.dirty = e.reshape(value, x.shape), true
	for i, v := range value.parts {
		t := e.F.Type(v)
		if x.array == ir.None {
			e.Store(x.cells[i], v, natural(t))
			continue
		}
		e.region.spreads = true
		if t.IsBool() {
			t = storedType(t)
			v = e.Op(ir.OpSExt, t, v)
		}
		e.Store(e.element(x, t, i, len(value.parts)), v, natural(t))
	}
	if x.pending != ir.None {
		e.Store(x.pending, value.parts[0], natural(x.typ))
		e.region.assigned = append(e.region.assigned, x)
	}
}

// assign is write, but if work-items that are not active may differ from those
// that are along one of d, it leaves theirs as they were.
func (e *emitter) assign(x *variable, value bundle, d dims) {
	if e.diverges(d) {
		if active := e.activeIn(x.shape); !e.isFull(active) {
			value = e.apply(ir.Inst{Op: ir.OpSelect, Type: x.typ}, x.shape, active, value, e.read(x))
		}
	}
	e.write(x, value)
}

// forget ends the life of x's value, which would otherwise be carried round the enclosing loops.
func (e *emitter) forget(x *variable) {
	t := e.partType(x.shape, x.typ)
	if x.pending == ir.None {
		for _, p := range x.cells {
			e.Store(p, e.F.Undef(t), natural(t))
		}
	}
}

// variableOf returns the variable that holds v.
func (e *emitter) variableOf(v ir.Value) *variable {
	if e.variables[v] == nil {
		e.variables[v] = e.newVariable(e.k.shape(v), e.k.Type(v), e.lasting[v])
	}
	return e.variables[v]
}

// maxRecompute is how many instructions a region repeats rather than load a value.
const maxRecompute = 6

// planValues decides which values are recomputed where they are used, and which
// outlive their region.
func (e *emitter) planValues() {
	k := e.k
	e.recomputed, e.lasting = make([]bool, k.NumValues()), make([]bool, k.NumValues())
	e.variables, e.values = make([]*variable, k.NumValues()), make([]computed, k.NumValues())
	e.leaveToFaults()
	cost := make([]uint8, k.NumValues())
	k.each(func(v ir.Value) {
		in := k.Inst(v)
		e.recomputed[v] = e.recomputed[v] || in.Op == ir.OpQuery || in.Op == ir.OpBound || in.Op == ir.OpAlloca || e.isLazy(v)
		switch {
		case k.shape(v).dims == 0 || in.Op == ir.OpQuery || in.Op == ir.OpAlloca:
		case in.Op == ir.OpUnanimous: // made again under a smaller mask, it would not speak for all its users
			cost[v] = maxRecompute + 1
		case !in.Op.IsPure() || in.Op == ir.OpFreeze || e.tiles == 1 && e.isVector(k.shape(v)) && in.Type != ir.I1:
			cost[v] = maxRecompute + 1
		default:
			cost[v] = 1
			for _, arg := range k.Args(v) {
				cost[v] = min(cost[v]+cost[arg], maxRecompute+1)
			}
		}
	})
	if k.regions == 0 {
		return
	}
	var need func(v ir.Value, region int32)
	need = func(v ir.Value, region int32) {
		switch home := k.Inst(v).Block; {
		case home == ir.NoBlock || k.nodes[home].region == region && !e.recomputed[v]:
		case e.recomputed[v] || cost[v] > 0 && cost[v] <= maxRecompute:
			for _, arg := range k.Args(v) {
				need(arg, region)
			}
		default:
			e.lasting[v] = true
		}
	}
	k.each(func(v ir.Value) {
		b := k.Inst(v).Block
		k.eachUse(v, func(_ int, arg ir.Value, at ir.Block) { need(arg, k.nodes[at].region) })
		switch op := k.Op(v); op {
		case ir.OpLoad:
			if l := k.lookupOf(v, e.Lanes); l.vectors > 0 && l.start != ir.None { // it takes its index apart
				need(l.start, k.nodes[b].region)
				need(l.index, k.nodes[b].region)
			}
		case ir.OpPhi:
			e.lasting[v] = e.lasting[v] || k.target(b).parent.region != k.nodes[b].region
		case ir.OpFreeze:
			e.lasting[v] = e.lasting[v] || k.target(k.keepers[v].Header).sync
		}
	})
	if k.crowded {
		e.keepBases(func(v ir.Value) bool { return e.recomputed[v] || cost[v] <= maxRecompute }, func(v ir.Value) { need(v, -1) })
	}
}

// leaveToFaults marks as recomputed the last few steps of what only faults use.
func (e *emitter) leaveToFaults() {
	k := e.k
	uses := make([]int32, k.NumValues())
	var use func(v ir.Value, depth int)
	use = func(v ir.Value, depth int) {
		if uses[v]++; uses[v] == k.uses[v] && depth > 0 && k.Op(v).IsLanewise() && k.Op(v) != ir.OpFreeze {
			e.recomputed[v] = true
			for _, arg := range k.Args(v) {
				use(arg, depth-1)
			}
		}
	}
	k.each(func(v ir.Value) {
		if k.Op(v) == ir.OpFault {
			use(k.Arg(v, 0), maxRecompute)
		}
	})
}

// isLazy reports whether v is best left to its users: a condition, since mask
// registers are few, or a step of an address
// that a gather takes apart.
func (e *emitter) isLazy(v ir.Value) bool {
	k := e.k
	s := k.shape(v)
	switch in := k.Inst(v); in.Op {
	case ir.OpICmp, ir.OpAnd, ir.OpOr:
		return in.Type == ir.I1 && k.uses[v] == 1 && e.diverges(s.dims) && k.isEdgeTest(v, maxTestDepth)
	case ir.OpSExt, ir.OpShl:
		index, _ := k.unshift(v)
		return e.isVector(s) && k.Inst(index).Flags&ir.Index != 0
	case ir.OpPtrAdd:
		return e.isVector(s) && e.k.indexed(v).index != ir.None
	}
	return false
}

// maxTestDepth bounds the walks over the ands and ors of a condition.
const maxTestDepth = 6

// A computed is a value's bundle, which can be used while its block is open.
type computed struct {
	bundle
	block ir.Block
}

// value returns the bundle of v, an operand of the current block.
func (e *emitter) value(v ir.Value) bundle {
	if x := &e.values[v]; x.parts != nil && e.isOpen[x.block] {
		return x.bundle
	}
	var x bundle
	switch in := e.k.Inst(v); {
	case in.Block == ir.NoBlock:
		x = e.single(e.constant(v))
		e.values[v] = computed{x, ir.Entry}
		return x
	case e.lasting[v] || in.Op == ir.OpFreeze:
		x = e.read(e.variableOf(v))
	case !in.Op.IsPure() && in.Op != ir.OpAlloca:
		panic("a " + in.Op.String() + " is used where its value has not been kept")
	default:
		x = e.compute(v)
	}
	e.values[v] = computed{x, e.Block}
	return x
}

// define records the bundle of v, which has just been emitted.
func (e *emitter) define(v ir.Value, x bundle) {
	e.values[v] = computed{x, e.Block}
	if e.lasting[v] {
		e.write(e.variableOf(v), x)
	}
}
