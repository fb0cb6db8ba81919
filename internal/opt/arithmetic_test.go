package opt_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// An expression is a random kernel of straight-line arithmetic on every type.
// It loads its inputs from one buffer, and stores many of its values there.
type expression struct {
	ir.Builder
	*rand.Rand
	base   ir.Value // of this work-item's slots
	slots  int64
	types  []ir.Type
	values map[ir.Type][]ir.Value
}

const (
	slotBytes = 64
	itemBytes = 128 * slotBytes
	items     = 16
)

var someTypes = []ir.Type{
	ir.I1, ir.Int(4), ir.I8, ir.I16, ir.Int(24), ir.Int(33), ir.Int(48), ir.F16, ir.BF16, ir.F32, ir.F64,
	ir.Vector(ir.I1, 4), ir.Vector(ir.I8, 4), ir.Vector(ir.I8, 3), ir.Vector(ir.I16, 4), ir.Vector(ir.F16, 2), ir.Vector(ir.I32, 2),
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func edgeBits(r *rand.Rand) uint64 {
	near := uint64(r.IntN(3) - 1)
	return pick(r, r.Uint64(), r.Uint64(), near, r.Uint64N(40), -r.Uint64N(40), 1<<r.IntN(64)+near, 1<<31+near, r.Uint64()<<32, 0xff)
}

func (x *expression) slot() ir.Value {
	x.slots++
	return x.Offset(x.base, (x.slots-1)*slotBytes)
}

// value returns an earlier value, most often a recent one, or an input or a constant.
func (x *expression) value(t ir.Type) ir.Value {
	have := x.values[t]
	switch {
	case x.IntN(4) == 0 && t.IsFloat():
		return x.F.Float(t, pick(x.Rand, 0, 1, -1, 2, 0.5, 3))
	case x.IntN(4) == 0:
		return x.F.Const(t, edgeBits(x.Rand))
	case len(have) > 0 && (x.IntN(8) > 0 || x.slots > 40):
		return have[max(len(have)-1-x.IntN(3), 0)]
	case t.Bits()%8 != 0:
		return x.Op(ir.OpTrunc, t, x.Load(t.WithElem(ir.I64), x.slot(), 0))
	}
	x.values[t] = append(have, x.Load(t, x.slot(), ir.Aligned(pick[int64](x.Rand, 1, 8))))
	return x.values[t][len(have)]
}

func (x *expression) integer(t ir.Type) ir.Value {
	op := ir.OpAdd + ir.Op(x.IntN(int(ir.OpCttz-ir.OpAdd+1)))
	if x.IntN(2) == 0 {
		op = pick(x.Rand, ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr)
	}
	a, b := x.value(t), x.value(t)
	switch op {
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		b = x.Imm(ir.OpUMax, b, 1)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		b = x.Imm(ir.OpURem, b, int64(t.Bits()))
	}
	return x.Op(op, t, []ir.Value{a, b}[:op.Arity()]...)
}

func (x *expression) convert(t, from ir.Type) ir.Value {
	if from.Lanes() != t.Lanes() || x.IntN(4) == 0 {
		if from.Bits()*from.Lanes() == t.Bits()*t.Lanes() && from.IsInt() {
			return x.Op(ir.OpBitcast, t, x.value(from))
		}
		from = t.WithElem(from.Elem())
	}
	switch v := x.value(from); {
	case from.IsInt() && t.IsInt():
		return x.Resize(v, t, x.IntN(2) == 0)
	case from.IsInt():
		return x.Op(pick(x.Rand, ir.OpSIToFP, ir.OpUIToFP), t, v)
	case t.IsFloat() && from.Bits() != t.Bits():
		return x.Op(map[bool]ir.Op{true: ir.OpFPExt, false: ir.OpFPTrunc}[from.Bits() < t.Bits()], t, v)
	}
	return x.value(t)
}

func (x *expression) step() {
	t, other := pick(x.Rand, x.types...), pick(x.Rand, x.types...)
	var v ir.Value
	switch n := x.IntN(10); {
	case n < 2:
		v = x.convert(t, other)
	case n < 4 && t.IsInt():
		a, b := x.value(t), x.value(t)
		c := x.Cmp(ir.EQ+ir.Pred(x.IntN(10)), a, b)
		x.values[x.F.Type(c)] = append(x.values[x.F.Type(c)], c)
		v = x.Select(c, pick(x.Rand, a, b, x.value(t)), pick(x.Rand, a, b, x.value(t)))
	case n < 4:
		v = x.Select(x.Cmp(ir.Pred(x.IntN(16)), x.value(t), x.value(t)), x.value(t), x.value(t))
	case n == 4 && t.IsVector():
		lane := func() ir.Value { return x.Imm(ir.OpURem, x.value(ir.I32), int64(t.Lanes())) }
		v = x.Op(ir.OpInsertElement, t, x.value(t), x.Op(ir.OpExtractElement, t.Elem(), x.value(t), lane()), lane())
	case t.IsInt():
		v = x.integer(t)
	default:
		op := pick(x.Rand, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFMA, ir.OpFNeg, ir.OpFAbs, ir.OpSqrt, ir.OpRint)
		v = x.Op(op, t, []ir.Value{x.value(t), x.value(t), x.value(t)}[:op.Arity()]...)
	}
	if x.values[t] = append(x.values[t], v); x.IntN(2) == 0 || x.slots >= itemBytes/slotBytes-16 {
		return
	}
	if t.IsFloat() {
		v = x.Select(x.Cmp(ir.FUNO, v, v), x.F.Float(t, 7), v) // a NaN's bits may differ
	} else if t.Bits()%8 != 0 {
		v = x.Resize(v, t.WithElem(ir.I64), x.IntN(2) == 0)
	}
	x.Store(x.slot(), v, ir.Aligned(pick[int64](x.Rand, 1, 8)))
}

// Folding and legalising keep every bit of arithmetic on every type.
func TestRandomArithmetic(t *testing.T) {
	for seed := range uint64(15 * *seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, m := rand.New(rand.NewPCG(seed, 0)), ir.NewModule("random")
			f := m.NewFunc("test", m.Types.Func(ir.Void, ir.Ptr(ir.Global)))
			f.CallConv = ir.SPIRKernel
			x := expression{Builder: ir.Builder{F: f, Block: f.NewBlock()}, Rand: r, values: map[ir.Type][]ir.Value{}}
			x.types = []ir.Type{ir.I32, ir.I64, pick(r, someTypes...), pick(r, someTypes...)}
			id := x.Query(ir.I64, ir.GlobalID, 0)
			x.base, x.values[ir.I64] = x.Binary(ir.OpPtrAdd, f.Params[0].Value, x.Imm(ir.OpMul, id, itemBytes)), []ir.Value{id}
			for range 100 {
				x.step()
			}
			x.Ret()
			var data []byte
			for len(data) < items*itemBytes {
				data = binary.LittleEndian.AppendUint64(data, edgeBits(r))
			}
			agree(t, m, oneDimension(items, items/2, data))
		})
	}
}

func oneDimension(global, local int, data []byte) *device.Launch {
	grid := device.Grid{Dims: 1, Global: [3]int{global, 1, 1}, Local: [3]int{local, 1, 1}}
	return &device.Launch{Grid: grid, Args: []device.Arg{{Bytes: data}}}
}
