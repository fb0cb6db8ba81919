package tree

import (
	"encoding/binary"

	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// A Value is a constant scalar, vector or address.
type Value struct {
	Bits  uint64                  // of a scalar, or of every lane
	Base  *Symbol                 // the object that an address is Bits bytes into
	Lanes *[types.MaxLanes]uint64 // if the lanes may differ; never changed
}

// Lane returns the bits of lane i.
func (v Value) Lane(i int) uint64 {
	if v.Lanes != nil {
		return v.Lanes[i]
	}
	return v.Bits
}

// Eval computes an expression that is no aggregate, if it is constant.
// Like clang, it reads const variables too.
func Eval(e *Expr) (v Value, ok bool) {
	switch e.Kind {
	case Const:
		return Value{Bits: e.Bits}, true
	case Var, Literal, Deref, Member:
		return evalRead(e)
	case Address:
		return EvalAddress(e.X)
	case Index:
		v, ok = Eval(e.X)
		n, isNumber := EvalNumber(e.Y)
		v.Bits += n * uint64(e.X.Type.Elem.Size())
		return v, ok && isNumber
	case Arith:
		return evalArith(e)
	case And, Or, Cond:
		return evalChoice(e)
	case Comma:
		if _, ok = Eval(e.X); ok && e.Y != nil {
			return Eval(e.Y)
		}
	case Splat:
		v.Bits, ok = EvalNumber(e.X)
		return v, ok
	case Vector, Swizzle, Lane, Reinterpret:
		return evalLanes(e)
	}
	return v, false
}

// EvalNumber is Eval for a scalar that is no address.
func EvalNumber(e *Expr) (bits uint64, ok bool) {
	v, ok := Eval(e)
	return v.Lane(0), ok && v.Base == nil
}

// EvalAddress computes the address of an object, if it is constant.
func EvalAddress(e *Expr) (v Value, ok bool) {
	switch e.Kind {
	case Var, Literal:
		return Value{Base: e.Sym}, true
	case Deref:
		return Eval(e.X)
	case Member:
		v, ok = EvalAddress(e.X)
		v.Bits += e.Bits
	}
	return v, ok
}

// EvalBytes finds the constant bytes that an aggregate is read from.
func EvalBytes(e *Expr) (image *Image, offset int64, ok bool) {
	at, ok := EvalAddress(e)
	if !ok || at.Base == nil || at.Base.Image == nil || e.Flags&Volatile != 0 {
		return nil, 0, false
	}
	t := at.Base.Type
	isConstant := t.Qual&types.Const != 0 || t.Space == types.Constant || e.Kind == Literal
	inside := at.Bits <= uint64(t.Size()) && int64(at.Bits)+e.Type.Size() <= t.Size()
	return at.Base.Image, int64(at.Bits), isConstant && inside
}

func evalRead(e *Expr) (Value, bool) {
	if e.Kind == Var && e.Sym.Known {
		return e.Sym.Value, true
	}
	image, offset, ok := EvalBytes(e)
	if !ok || e.Type.IsAggregate() || e.Type.Kind == types.Void {
		return Value{}, false
	}
	return image.Read(offset, e.Type), true
}

func evalChoice(e *Expr) (Value, bool) {
	cond, ok := EvalNumber(e.X)
	switch {
	case !ok:
		return Value{}, false
	case e.Kind == Cond && cond == 0:
		return Eval(e.Z)
	case e.Kind == Cond, (e.Kind == And) == (cond != 0):
		return Eval(e.Y)
	}
	return Value{Bits: cond}, true
}

func evalArith(e *Expr) (v Value, ok bool) {
	var args [3]Value
	for i, x := range [...]*Expr{e.X, e.Y, e.Z} {
		if x == nil {
			break
		}
		if args[i], ok = Eval(x); !ok {
			return v, false
		}
	}
	x, y, z := args[0], args[1], args[2]
	if x.Base != nil || y.Base != nil || z.Base != nil {
		return evalOnAddress(e, x, y)
	}
	in, from := ir.Inst{Op: e.Op, Sub: uint8(e.Pred), Type: e.Type.IR()}, e.X.Type.IR().Elem()
	if x.Lanes != nil || y.Lanes != nil || z.Lanes != nil {
		v.Lanes = new([types.MaxLanes]uint64)
	}
	for i := range e.Type.Count() {
		if e.Op >= ir.OpUDiv && e.Op <= ir.OpSRem && y.Lane(i) == 0 || e.Op.IsEstimate() {
			return v, false
		}
		if v.Bits = ir.Eval(&in, from, x.Lane(i), y.Lane(i), z.Lane(i)); v.Lanes == nil {
			break
		}
		v.Lanes[i] = v.Bits
	}
	return v, true
}

// evalOnAddress does what can be done without knowing where an object lies.
func evalOnAddress(e *Expr, x, y Value) (Value, bool) {
	switch {
	case e.Op == ir.OpAddrSpaceCast, e.Op == ir.OpIntToPtr, e.Op == ir.OpPtrToInt && e.Type.Size() == 8:
		return x, true
	case e.Op == ir.OpAdd && y.Base == nil:
		return Value{Bits: x.Bits + y.Bits, Base: x.Base}, true
	case e.Op == ir.OpSub && y.Base == nil:
		return Value{Bits: x.Bits - y.Bits, Base: x.Base}, true
	case e.Op == ir.OpSub && x.Base == y.Base:
		return Value{Bits: x.Bits - y.Bits}, true
	}
	return Value{}, false
}

func evalLanes(e *Expr) (Value, bool) {
	x, ok := Eval(e.X)
	if !ok || x.Base != nil {
		return Value{}, false
	}
	var lanes [types.MaxLanes]uint64
	switch e.Kind {
	case Reinterpret:
		var image Image
		image.Write(0, e.X.Type, x)
		return image.Read(0, e.Type), true
	case Lane:
		i, ok := EvalNumber(e.Y)
		return Value{Bits: x.Lane(int(i % types.MaxLanes))}, ok && i < uint64(e.X.Type.Lanes)
	case Swizzle:
		for i := range e.Type.Count() {
			lanes[i] = x.Lane(e.SwizzleLane(i))
		}
	case Vector:
		for part, n := e.X, 0; part != nil; part = part.Next {
			if part != e.X {
				if x, ok = Eval(part); !ok || x.Base != nil {
					return Value{}, false
				}
			}
			for i := range part.Type.Count() {
				lanes[n] = x.Lane(i)
				n++
			}
		}
	}
	if !e.Type.IsVector() {
		return Value{Bits: lanes[0]}, true
	}
	return Value{Lanes: new(lanes)}, true
}

// An Image is the first contents of a variable.
type Image struct {
	Bytes []byte            // zeros follow
	Bases map[int64]*Symbol // by offset: the eight bytes there are to be added to that object's address
}

// At returns the bytes from offset on, up to size of them; the rest are zero.
func (m *Image) At(offset, size int64) []byte {
	n := int64(len(m.Bytes))
	return m.Bytes[min(offset, n):min(offset+size, n)]
}

// Read returns the scalar or vector at offset.
func (m *Image) Read(offset int64, t types.Type) Value {
	size := t.Lane().Size()
	lane := func(i int) uint64 {
		var buf [8]byte
		copy(buf[:], m.At(offset+int64(i)*size, size))
		return binary.LittleEndian.Uint64(buf[:])
	}
	if !t.IsVector() {
		return Value{Bits: lane(0), Base: m.Bases[offset]}
	}
	v := Value{Lanes: new([types.MaxLanes]uint64)}
	for i := range t.Count() {
		v.Lanes[i] = lane(i)
	}
	return v
}

// Write stores a scalar or vector at offset.
func (m *Image) Write(offset int64, t types.Type, v Value) {
	size := t.Lane().Size()
	for i := range t.Count() {
		var buf [8]byte
		binary.LittleEndian.PutUint64(buf[:], v.Lane(i))
		m.put(offset+int64(i)*size, buf[:size])
	}
	m.setBase(offset, v.Base)
}

// Copy stores size bytes of src, from its offset from, at offset.
func (m *Image) Copy(offset int64, src *Image, from, size int64) {
	clear(m.At(offset, size))
	m.put(offset, src.At(from, size))
	if m.Bases != nil || src.Bases != nil {
		for i := range int64(len(m.At(offset, size))) {
			m.setBase(offset+i, src.Bases[from+i])
		}
	}
}

func (m *Image) put(offset int64, data []byte) {
	if len(data) == 0 {
		return
	}
	if missing := int(offset) + len(data) - len(m.Bytes); missing > 0 {
		m.Bytes = append(m.Bytes, make([]byte, missing)...)
	}
	copy(m.Bytes[offset:], data)
}

func (m *Image) setBase(offset int64, base *Symbol) {
	switch {
	case base == nil:
		delete(m.Bases, offset)
	case m.Bases == nil:
		m.Bases = map[int64]*Symbol{offset: base}
	default:
		m.Bases[offset] = base
	}
}
