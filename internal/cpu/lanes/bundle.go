package lanes

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// A bundle is a value for every work-item of a tile, in as few parts as its shape
// allows. It has one row of parts, or one for each row of the tile. Where the
// stride is exact, a row is one scalar: the value of its first work-item.
// Otherwise it is a vector for each column, or two if the type has 64 bits.
type bundle struct {
	shape
	typ   ir.Type // a scalar
	parts []ir.Value
}

// A cell is one vector's worth of a tile's work-items.
type cell struct{ row, col int }

// anyPtr is the type of all scalar pointers here. In vectors they are integers.
var anyPtr = ir.Ptr(0)

func machineType(t ir.Type) ir.Type {
	if t.IsPtr() {
		return anyPtr
	}
	return t
}

func laneType(t ir.Type) ir.Type {
	if t.IsPtr() {
		return ir.I64
	}
	return t
}

// halves returns how many registers a cell of type t takes.
func halves(t ir.Type) int { return 1 + t.Bits()/64 }

func log2(n int64) int64 { return int64(bits.TrailingZeros64(uint64(n))) }

// vectorType returns the type of a part of a bundle of t.
func (e *emitter) vectorType(t ir.Type) ir.Type {
	return ir.Vector(laneType(t), e.Lanes/halves(t))
}

func (e *emitter) partType(s shape, t ir.Type) ir.Type {
	if e.isVector(s) {
		return e.vectorType(t)
	}
	return t
}

// newBundle returns a bundle whose parts are yet to be filled in.
func (e *emitter) newBundle(s shape, t ir.Type) bundle {
	n := e.parts(s, t)
	if len(e.arena) < n {
		e.arena = make([]ir.Value, n+512)
	}
	x := bundle{s, machineType(t), e.arena[:n:n]}
	e.arena = e.arena[n:]
	return x
}

// single returns the bundle of a scalar that is the same for the whole tile.
func (e *emitter) single(v ir.Value) bundle {
	x := e.newBundle(uniform, e.F.Type(v))
	x.parts[0] = v
	return x
}

// cells lists the cells that differ in a value of shape s.
func (e *emitter) cells(s shape) []cell {
	switch {
	case !e.isVector(s):
		return e.firstCells[:e.rows(s)]
	case e.rows(s) == 1:
		return e.allCells[:e.Cols]
	}
	return e.allCells
}

// at returns the parts of x for c: a scalar, or one or two vectors.
func (e *emitter) at(x bundle, c cell) []ir.Value {
	if e.rows(x.shape) == 1 {
		c.row = 0
	}
	if !e.isVector(x.shape) {
		return x.parts[c.row : c.row+1]
	}
	n := halves(x.typ)
	return x.parts[(c.row*e.Cols+c.col)*n:][:n]
}

// scalar returns the value of x, which is no vector, in a lane of c.
func (e *emitter) scalar(x bundle, c cell, lane int) ir.Value {
	return e.advance(e.at(x, c)[0], x.stride*int64(c.col*e.Lanes+lane))
}

// advance adds n to an integer or a pointer.
func (e *emitter) advance(v ir.Value, n int64) ir.Value {
	switch {
	case n == 0:
		return v
	case e.F.Type(v).IsPtr():
		return e.Offset(v, n)
	}
	return e.Imm(ir.OpAdd, v, n)
}

// vector returns part h of x in c as a vector, whatever its shape.
func (e *emitter) vector(x bundle, c cell, h int) ir.Value {
	if e.isVector(x.shape) {
		return e.at(x, c)[h]
	}
	t := e.vectorType(x.typ)
	v := e.splat(e.at(x, c)[0], t)
	if x.stride == 0 {
		return v
	}
	v = e.Binary(ir.OpAdd, v, e.steps(t, x.stride))
	return e.advance(v, x.stride*int64(c.col*e.Lanes+h*t.Lanes()))
}

// half returns half h of the lanes of x in c, to go with a part of 64-bit lanes.
func (e *emitter) half(x bundle, c cell, h int) ir.Value {
	switch {
	case halves(x.typ) == 2:
		return e.vector(x, c, h)
	case x.typ == ir.I1 && !e.isVector(x.shape):
		return e.splat(e.at(x, c)[0], ir.Vector(ir.I1, e.Lanes/2))
	}
	return e.halve(e.vector(x, c, 0), h)
}

// piece returns the lanes of x in c that go with part h of n.
func (e *emitter) piece(x bundle, c cell, h, n int) ir.Value {
	if n == 2 {
		return e.half(x, c, h)
	}
	return e.vector(x, c, 0)
}

func (e *emitter) halve(v ir.Value, h int) ir.Value {
	t := ir.Vector(e.F.Type(v).Elem(), e.Lanes/2)
	if bits, ok := e.F.ConstBits(v); ok {
		return e.F.Const(t, bits)
	}
	return e.Emit(ir.Inst{Op: ir.OpHalf, Sub: uint8(h), Type: t}, v)
}

func (e *emitter) concat(lo, hi ir.Value) ir.Value {
	return e.Op(ir.OpConcat, ir.Vector(e.F.Type(lo).Elem(), e.Lanes), lo, hi)
}

func (e *emitter) splat(v ir.Value, t ir.Type) ir.Value {
	if bits, ok := e.F.ConstBits(v); ok {
		return e.F.Const(t, bits)
	}
	if e.F.IsUndef(v) {
		return e.F.Undef(t)
	}
	if e.F.Type(v).IsPtr() {
		v = e.Op(ir.OpPtrToInt, ir.I64, v)
	}
	return e.Op(ir.OpSplat, t, v)
}

// table returns the constant vector whose lane i is at(i).
func (e *emitter) table(t ir.Type, at func(i int) int) ir.Value {
	var buf [maxLanes]ir.Value
	members, same := buf[:t.Lanes()], true
	for i := range members {
		members[i] = e.F.Int(t.Elem(), int64(at(i)))
		same = same && members[i] == members[0]
	}
	if same {
		return e.F.Int(t, int64(at(0)))
	}
	return e.F.Aggregate(t, members...)
}

// steps returns the vector 0, stride, 2*stride, ...
func (e *emitter) steps(t ir.Type, stride int64) ir.Value {
	return e.table(t, func(i int) int { return i * int(stride) })
}

// shuffle returns the vector whose lane i is lane from(i) of x followed by y.
func (e *emitter) shuffle(x, y ir.Value, from func(i int) int) ir.Value {
	t := e.F.Type(x)
	return e.Op(ir.OpShuffle, t, x, y, e.table(t.WithElem(ir.I32), from))
}

// reshape returns x in the parts that shape s calls for, which describes x too.
func (e *emitter) reshape(x bundle, s shape) bundle {
	if e.isVector(s) == e.isVector(x.shape) && e.rows(s) == e.rows(x.shape) {
		return bundle{s, x.typ, x.parts}
	}
	y := e.newBundle(s, x.typ)
	for _, c := range e.cells(s) {
		parts := e.at(y, c)
		for h := range parts {
			if e.isVector(s) {
				parts[h] = e.vector(x, c, h)
			} else {
				parts[h] = e.at(x, c)[0]
			}
		}
	}
	return y
}
