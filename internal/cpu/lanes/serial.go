package lanes

import "github.com/weftcompute/weft/internal/ir"

// What has no vector form runs one lane at a time, in a loop that finds its
// operands and leaves its result in scratch memory.

// The slots of scratch memory, each large enough for a cell of any type.
const (
	slotResult   = iota
	slotSink     // for the accesses of inactive work-items
	slotOperands // and the two after it
	slots        = slotOperands + 3
	slotBytes    = maxLanes * 8
)

func (e *emitter) slot(i int) ir.Value { return e.Offset(e.scratch, int64(i*slotBytes)) }

// A laneReader gives a value in the lane that an i64 names.
type laneReader func(lane ir.Value) ir.Value

// spill puts vectors into a slot, one after the other, to be read as scalars of type t.
func (e *emitter) spill(slot int, t ir.Type, parts ...ir.Value) laneReader {
	p := e.slot(slot)
	if t == ir.I1 {
		bits := e.maskBits(parts[0])
		return func(lane ir.Value) ir.Value {
			bit := e.Imm(ir.OpAnd, e.Binary(ir.OpLShr, bits, e.Resize(lane, ir.I32, false)), 1)
			return e.Cmp(ir.NE, bit, e.F.Zero(ir.I32))
		}
	}
	for h, part := range parts {
		e.Store(e.Offset(p, int64(h*e.F.Type(part).Bytes())), part, natural(t))
	}
	return func(lane ir.Value) ir.Value { return e.Load(t, e.index(p, lane, int64(t.Bytes())), natural(t)) }
}

func natural(t ir.Type) ir.Access { return ir.Aligned(int64(t.Elem().Bytes())) }

// index returns p + i*scale.
func (e *emitter) index(p, i ir.Value, scale int64) ir.Value {
	return e.Binary(ir.OpPtrAdd, p, e.times(i, scale))
}

func (e *emitter) times(x ir.Value, n int64) ir.Value {
	if n > 0 && n&(n-1) == 0 {
		return e.Imm(ir.OpShl, x, log2(n))
	}
	return e.Imm(ir.OpMul, x, n)
}

// reader gives access to the lanes of x in c, through slot if need be.
func (e *emitter) reader(x bundle, c cell, slot int) laneReader {
	if e.isVector(x.shape) {
		return e.spill(slot, x.typ, e.at(x, c)...)
	}
	first := e.scalar(x, c, 0)
	return func(lane ir.Value) ir.Value {
		switch {
		case x.stride == 0:
			return first
		case x.typ.IsPtr():
			return e.index(first, lane, x.stride)
		}
		return e.Binary(ir.OpAdd, first, e.times(e.Resize(lane, x.typ, false), x.stride))
	}
}

func (e *emitter) maskBits(m ir.Value) ir.Value {
	if e.isTrue(m) {
		return e.F.Int(ir.I32, 1<<e.Lanes-1)
	}
	return e.Op(ir.OpMaskBits, ir.I32, m)
}

// maxUnrolled bounds the loops over lanes that a kernel has unrolled, for when all are active.
const maxUnrolled = 32

// eachLane runs body for the lanes of mask m, lowest first. If there are parts
// to fill, they get the values of type t that it returns.
func (e *emitter) eachLane(m ir.Value, t ir.Type, parts []ir.Value, body laneReader) {
	stored := t
	if t == ir.I1 {
		stored = ir.I32
	}
	one := func(lane ir.Value) {
		if v := body(lane); parts != nil {
			if t == ir.I1 {
				v = e.Op(ir.OpZExt, stored, v)
			}
			e.Store(e.index(e.slot(slotResult), lane, int64(stored.Bytes())), v, natural(stored))
		}
	}
	all := func() {
		for lane := range e.Lanes {
			one(e.F.Int(ir.I64, int64(lane)))
		}
	}
	some := func() {
		zero, bits := e.F.Zero(ir.I32), e.maskBits(m)
		e.when(e.Cmp(ir.NE, bits, zero), func() {
			e.iterate(bits, func(left ir.Value) (next, again ir.Value) {
				one(e.Resize(e.Unary(ir.OpCttz, left), ir.I64, false))
				next = e.Binary(ir.OpAnd, left, e.Imm(ir.OpAdd, left, -1))
				return next, e.Cmp(ir.NE, next, zero)
			})
		})
	}
	switch e.unrolled++; {
	case e.inHaste() || e.unrolled > maxUnrolled:
		some()
	case e.isTrue(m):
		all()
	default:
		e.branch(e.test(ir.OpAll, m), nil, all, some)
	}
	vt := e.vectorType(stored)
	for h := range parts {
		parts[h] = e.Load(vt, e.Offset(e.slot(slotResult), int64(h*vt.Bytes())), natural(stored))
		if t == ir.I1 {
			parts[h] = e.Cmp(ir.NE, parts[h], e.F.Zero(vt))
		}
	}
}

// applySerially computes the parts of a pure operation for one cell.
func (e *emitter) applySerially(in ir.Inst, args []bundle, c cell, parts []ir.Value) {
	readers := make([]laneReader, len(args))
	for i, x := range args {
		readers[i] = e.reader(x, c, slotOperands+i)
	}
	e.eachLane(e.vector(e.always, c, 0), in.Type, parts, func(lane ir.Value) ir.Value {
		operands := make([]ir.Value, len(readers))
		for i, read := range readers {
			operands[i] = read(lane)
		}
		return e.Emit(in, operands...)
	})
}
