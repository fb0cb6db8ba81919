package amd64

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/weftcompute/weft/internal/ir"
)

// The memory of a test: inputs, a part that recipes read and write, and outputs.
const (
	scratchAt = 1024
	outputAt  = 2048
)

// A maker builds a function in machine form whose every result is specified.
type maker struct {
	ir.Builder
	*rand.Rand
	isa ISA
}

func newMaker(isa ISA, seed uint64) *maker {
	m := ir.NewModule("test")
	f := m.NewFunc("test", m.Types.Func(ir.I32, ir.Ptr(ir.Global)))
	return &maker{ir.Builder{F: f, Block: f.NewBlock()}, rand.New(rand.NewPCG(seed, 1)), isa}
}

func oneOf[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

// edgy returns the bits of a lane, often a troublesome one.
func edgy(r *rand.Rand, t ir.Type) uint64 {
	power := uint64(1) << r.IntN(t.Bits())
	n := oneOf(r, 0, 1, 2, 3, 5, 0xff, 0xffff, 1<<32-1, 1<<(t.Bits()-1), 1<<(t.Bits()-1)-1, power, power-1, power+1,
		power|power>>24|1, r.Uint64(), r.Uint64(), r.Uint64()>>r.IntN(64))
	sign := oneOf(r, 1, 1, -1)
	if !t.IsFloat() || r.IntN(8) == 0 {
		return ir.Truncate(n*uint64(sign), t.Bits())
	}
	x := oneOf(r, 0, 0.5, 1.5, 2.5, math.Inf(1), math.NaN(), 1e-40, 65520, 0x1p31, 0x1p32-0.5, 0x1p63, 0x1.fffffep63, float64(n), float64(n), r.NormFloat64()*100)
	return ir.FloatBits(t.Elem(), x*float64(sign))
}

func (m *maker) at(offset int) ir.Value { return m.Offset(m.F.Params[0].Value, int64(offset)) }

func (m *maker) list(t ir.Type, member func(i int) uint64) ir.Value {
	members := make([]ir.Value, t.Lanes())
	for i := range members {
		members[i] = m.F.Const(t.Elem(), member(i))
	}
	return m.F.Aggregate(t, members...)
}

func (m *maker) constant(t ir.Type) ir.Value {
	if t.IsVector() && m.IntN(3) == 0 {
		return m.list(t, func(int) uint64 { return edgy(m.Rand, t) })
	}
	return m.F.Const(t, edgy(m.Rand, t))
}

// stored returns the type that stands for t in memory.
func (m *maker) stored(t ir.Type) ir.Type {
	if t.IsBool() {
		return t.WithElem(pick(t.Lanes() == m.isa.Lanes()/2, ir.I64, ir.I32))
	}
	return t
}

func (m *maker) input(t ir.Type, offset int) ir.Value {
	x := m.Load(m.stored(t), m.at(offset), 0)
	if t.IsBool() {
		return m.Cmp(ir.SGT, x, m.F.Zero(m.stored(t)))
	}
	return x
}

// tame replaces a NaN, whose bits are not specified.
func (m *maker) tame(x ir.Value) ir.Value {
	t := m.F.Type(x)
	if !t.IsFloat() {
		return x
	}
	if t.IsVector() && t.Bytes() < 4*m.isa.Lanes() {
		return m.Emit(ir.Inst{Op: ir.OpHalf, Type: t}, m.tame(m.Op(ir.OpConcat, ir.Vector(t.Elem(), m.isa.Lanes()), x, x)))
	}
	return m.Select(m.Cmp(ir.FORD, x, x), x, m.F.Float(t, 7))
}

func (m *maker) output(x ir.Value, offset int) {
	m.Store(m.at(offset), m.Resize(m.tame(x), m.stored(m.F.Type(x)), true), 0)
}

// scratch returns an address that depends on the i32 i, in one of the shapes that selection folds.
func (m *maker) scratch(i ir.Value) ir.Value {
	index := m.Resize(m.Imm(ir.OpAnd, i, 15), ir.I64, m.IntN(2) == 0)
	if m.IntN(4) == 0 {
		index = m.Imm(ir.OpAdd, index, 2)
	}
	return m.Offset(m.Binary(ir.OpPtrAdd, m.at(scratchAt), m.Imm(ir.OpShl, index, int64(m.IntN(5)))), int64(m.IntN(5)*64))
}

// A recipe makes a value, or None, from operands of certain types.
type recipe struct {
	name     string
	operands []ir.Type
	make     func(m *maker, x []ir.Value) ir.Value
}

type cookbook struct {
	isa     ISA
	recipes []recipe
}

func (c *cookbook) add(name any, build func(m *maker, x []ir.Value) ir.Value, operands ...ir.Type) {
	c.recipes = append(c.recipes, recipe{fmt.Sprint(name, " ", operands), operands, build})
}

func (c *cookbook) op(op ir.Op, result ir.Type, operands ...ir.Type) {
	if c.isa.Supports(op, result, operands[0]) || !result.IsVector() {
		c.add(fmt.Sprint(op, " ", result), func(m *maker, x []ir.Value) ir.Value { return m.Op(op, result, x...) }, operands...)
	}
}

// recipes covers the machine form.
func recipes(isa ISA) []recipe {
	c, n := &cookbook{isa: isa}, isa.Lanes()
	for _, t := range []ir.Type{ir.I32, ir.I64, ir.Vector(ir.I32, n), ir.Vector(ir.I64, n/2)} {
		f := t.WithElem(ir.Float(t.Bits()))
		c.ints(t)
		c.floats(f)
		c.bools(t.WithElem(ir.I1), t)
		c.op(ir.OpBitcast, f, t)
		c.add("bitcast", func(m *maker, x []ir.Value) ir.Value { return m.Op(ir.OpBitcast, t, m.tame(x[0])) }, f)
		for _, t := range []ir.Type{t, f} {
			c.choices(t)
			c.memory(t)
			if t.IsVector() {
				c.lanes(t)
			} else {
				c.atomics(t)
			}
		}
		if t.Bits() == 32 {
			c.narrow(t)
			c.conversions(t, f)
			continue
		}
		i32, f32 := t.WithElem(ir.I32), t.WithElem(ir.F32)
		c.conversions(t, f)
		c.conversions(i32, f)
		c.conversions(t, f32)
		c.op(ir.OpTrunc, i32, t)
		c.op(ir.OpZExt, t, i32)
		c.op(ir.OpSExt, t, i32)
		c.op(ir.OpFPExt, f, f32)
		c.op(ir.OpFPTrunc, f32, f)
	}
	for _, elem := range []ir.Type{ir.I1, ir.I32, ir.F32} {
		whole, half := ir.Vector(elem, n), ir.Vector(elem, n/2)
		c.op(ir.OpConcat, whole, half, half)
		for upper := range uint8(2) {
			c.add("half", func(m *maker, x []ir.Value) ir.Value {
				return m.Emit(ir.Inst{Op: ir.OpHalf, Sub: upper, Type: half}, x[0])
			}, whole)
		}
	}
	c.op(ir.OpBitcast, ir.Vector(ir.I64, n/2), ir.Vector(ir.I32, n))
	c.op(ir.OpZExt, ir.Vector(ir.I32, n/2), ir.Vector(ir.I1, n/2))
	c.indexed()
	c.add("pointers", func(m *maker, x []ir.Value) ir.Value {
		p, q := m.Op(ir.OpIntToPtr, ir.Ptr(0), x[0]), m.Binary(ir.OpPtrAdd, m.F.Const(ir.Ptr(0), edgy(m.Rand, ir.I64)), x[1])
		return m.Op(ir.OpPtrToInt, ir.I64, m.Select(m.Cmp(ir.ULT, p, q), m.Offset(p, int64(edgy(m.Rand, ir.I64))), q))
	}, ir.I64, ir.I64)
	c.add("prefetch and fence", func(m *maker, x []ir.Value) ir.Value {
		m.Op(ir.OpPrefetch, ir.Void, m.Op(ir.OpIntToPtr, ir.Ptr(0), x[0]))
		m.Emit(ir.Inst{Op: ir.OpFence, Aux: uint32(ir.Access(0).Atomic(oneOf(m.Rand, ir.AcqRel, ir.SeqCst), 0, 0))})
		return x[0]
	}, ir.I64)
	return c.recipes
}

func (c *cookbook) ints(t ir.Type) {
	for op := ir.OpAdd; op <= ir.OpCttz; op++ {
		switch {
		case op >= ir.OpShl && op <= ir.OpAShr:
			c.add(op, func(m *maker, x []ir.Value) ir.Value {
				if n, ok := m.F.ConstBits(x[1]); ok {
					return m.Imm(op, x[0], int64(n%uint64(t.Bits())))
				}
				return m.Binary(op, x[0], m.Imm(ir.OpAnd, x[1], oneOf(m.Rand, 7, int64(t.Bits()-1))))
			}, t, t)
		default:
			c.op(op, t, []ir.Type{t, t}[:op.Arity()]...)
		}
	}
	for p := ir.EQ; p <= ir.SLE; p++ {
		c.add(p, func(m *maker, x []ir.Value) ir.Value { return m.Cmp(p, x[0], x[1]) }, t, t)
	}
	c.add("test", func(m *maker, x []ir.Value) ir.Value {
		return m.Cmp(oneOf(m.Rand, ir.EQ, ir.NE, ir.SLT, ir.SGT, ir.UGT), m.Binary(ir.OpAnd, x[0], x[1]), m.F.Zero(t))
	}, t, t)
	c.add("shift and add", func(m *maker, x []ir.Value) ir.Value {
		return m.Binary(ir.OpAdd, m.Imm(ir.OpShl, x[0], int64(m.IntN(5))), x[1])
	}, t, t)
	c.add("logic", logic, t, t, t)
	c.add("clear lowest bit", func(m *maker, x []ir.Value) ir.Value { return m.Binary(ir.OpAnd, m.Imm(ir.OpAdd, x[0], -1), x[0]) }, t)
	if t.Bits() == 64 {
		c.add("widening mul", func(m *maker, x []ir.Value) ir.Value {
			return m.Binary(ir.OpMul, m.Resize(x[0], t, m.IntN(2) == 0), m.Resize(x[1], t, m.IntN(2) == 0))
		}, t.WithElem(ir.I32), t.WithElem(ir.I32))
	}
}

func logic(m *maker, x []ir.Value) ir.Value {
	var tree func(depth int) ir.Value
	tree = func(depth int) ir.Value {
		switch {
		case depth == 0 || m.IntN(5) == 0:
			return oneOf(m.Rand, x...)
		case m.IntN(4) == 0:
			return m.Not(tree(depth - 1))
		}
		return m.Binary(oneOf(m.Rand, ir.OpAnd, ir.OpOr, ir.OpXor), tree(depth-1), tree(depth-1))
	}
	return tree(3)
}

func (c *cookbook) floats(t ir.Type) {
	for op := ir.OpFAdd; op <= ir.OpRint; op++ {
		switch op {
		case ir.OpFRem:
		case ir.OpFMin, ir.OpFMax: // adding zero settles the sign of one
			c.add(op, func(m *maker, x []ir.Value) ir.Value { return m.Binary(ir.OpFAdd, m.Op(op, t, x...), m.F.Zero(t)) }, t, t)
		default:
			c.op(op, t, []ir.Type{t, t, t}[:op.Arity()]...)
		}
	}
	for op := ir.OpExponent; op <= ir.OpEighth && c.isa == AVX512; op++ {
		switch {
		case op == ir.OpScale: // a signalling NaN would give a result of its own
			c.add(op, func(m *maker, x []ir.Value) ir.Value { return m.Op(op, t, m.Binary(ir.OpFAdd, x[0], x[0]), x[1]) }, t, t)
		case op == ir.OpEighth && t.Elem() == ir.F64: // the bits of a NaN are not settled
			c.add(op, func(m *maker, x []ir.Value) ir.Value {
				return m.Unary(op, m.Binary(ir.OpFMin, x[0], m.F.Float(t, 1e300)))
			}, t)
		case op != ir.OpEighth:
			c.op(op, t, t)
		}
	}
	for p := ir.FFalse; p <= ir.FTrue; p++ {
		c.add(p, func(m *maker, x []ir.Value) ir.Value { return m.Cmp(p, x[0], x[1]) }, t, t)
	}
	c.add("compared choice", func(m *maker, x []ir.Value) ir.Value {
		cond := m.Cmp(oneOf(m.Rand, ir.FOLT, ir.FOGT, ir.FOLE, ir.FUGT), x[0], x[1])
		return oneOf(m.Rand, m.Select(cond, x[0], x[1]), m.Select(cond, x[1], x[0]))
	}, t, t)
	c.add("negated fma", func(m *maker, x []ir.Value) ir.Value {
		sign := func(x ir.Value) ir.Value { return oneOf(m.Rand, x, m.Unary(ir.OpFNeg, x)) }
		return m.Op(ir.OpFMA, t, sign(x[0]), sign(x[1]), sign(x[2]))
	}, t, t, t)
}

func (m *maker) compare(x, y ir.Value) ir.Value {
	if m.F.Type(x).IsFloat() {
		return m.Cmp(ir.Pred(m.IntN(16)), x, y)
	}
	return m.Cmp(ir.EQ+ir.Pred(m.IntN(10)), x, y)
}

func (c *cookbook) bools(b, t ir.Type) {
	c.add("logic", logic, b, b, b)
	c.op(ir.OpZExt, t, b)
	c.op(ir.OpSExt, t, b)
	c.op(ir.OpSelect, b, b, b, b)
	if !b.IsVector() {
		return
	}
	c.op(ir.OpSelect, b, ir.I1, b, b)
	c.op(ir.OpSplat, b, ir.I1)
	c.op(ir.OpMaskBits, ir.I32, b)
	c.add("extract", func(m *maker, x []ir.Value) ir.Value {
		return m.Op(ir.OpExtractElement, ir.I1, x[0], m.F.Int(ir.I32, int64(m.IntN(b.Lanes()))))
	}, b)
	for _, op := range []ir.Op{ir.OpAny, ir.OpAll} {
		c.add(op, func(m *maker, x []ir.Value) ir.Value {
			mask := m.Binary(oneOf(m.Rand, ir.OpAnd, ir.OpOr), x[0], m.Op(ir.OpSplat, b, x[1]))
			return m.Op(op, ir.I1, oneOf(m.Rand, mask, m.Not(mask)))
		}, b, ir.I1)
	}
}

func (c *cookbook) choices(t ir.Type) {
	b := t.WithElem(ir.I1)
	c.op(ir.OpSelect, t, b, t, t)
	c.op(ir.OpSelect, t, ir.I1, t, t)
	c.add("select by comparing", func(m *maker, x []ir.Value) ir.Value { return m.Select(m.compare(x[0], x[1]), x[2], x[0]) }, t, t, t)
	c.add("masked compare", func(m *maker, x []ir.Value) ir.Value {
		test := m.compare(x[1], x[2])
		return m.Binary(ir.OpAnd, x[0], oneOf(m.Rand, test, m.Not(test)))
	}, b, t, t)
	c.add("masked arithmetic", func(m *maker, x []ir.Value) ir.Value {
		op := oneOf(m.Rand, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpXor, ir.OpRotl, ir.OpAbs)
		if t.IsFloat() {
			op = oneOf(m.Rand, ir.OpFSub, ir.OpFMul, ir.OpFMA, ir.OpFMA, ir.OpSqrt, ir.OpFNeg)
		}
		r := m.Op(op, t, x[1:1+op.Arity()]...)
		return m.Select(oneOf(m.Rand, x[0], m.Not(x[0])), r, oneOf(m.Rand, x[1], x[2], x[3], m.F.Zero(t)))
	}, b, t, t, t)
}

func (c *cookbook) conversions(i, f ir.Type) {
	c.op(ir.OpSIToFP, f, i)
	c.op(ir.OpUIToFP, f, i)
	for _, op := range []ir.Op{ir.OpFPToSI, ir.OpFPToUI} {
		c.add(fmt.Sprint(op, " ", i), func(m *maker, x []ir.Value) ir.Value {
			v, t := x[0], f
			if f.IsVector() && f.Bits() < i.Bits() {
				t = f.WithElem(ir.F64)
				v = m.Op(ir.OpFPExt, t, v)
			}
			limit := math.Ldexp(1, i.Bits()-int(bit(op == ir.OpFPToSI)))
			inRange := m.Binary(ir.OpAnd, m.Cmp(ir.FOLT, v, m.F.Float(t, limit)), m.Cmp(ir.FOGE, v, m.F.Float(t, pick(op == ir.OpFPToSI, -limit, -0.75))))
			if v = m.Select(inRange, v, m.F.Zero(t)); t != f {
				v = m.Op(ir.OpFPTrunc, f, v)
			}
			return m.Op(op, i, v)
		}, f)
	}
}

// narrow covers bytes, shorts and halves, which t's lanes become on their way to memory.
func (c *cookbook) narrow(t ir.Type) {
	for _, elem := range []ir.Type{ir.I8, ir.I16, ir.F16} {
		small, whole := t.WithElem(elem), t.WithElem(pick(elem == ir.F16, ir.F32, ir.I32))
		shrink := func(m *maker, x ir.Value) ir.Value {
			return m.Op(pick(elem == ir.F16, ir.OpFPTrunc, ir.OpTrunc), small, m.tame(x))
		}
		grow := func(m *maker, x ir.Value) ir.Value {
			return m.Op(pick(elem == ir.F16, ir.OpFPExt, oneOf(m.Rand, ir.OpZExt, ir.OpSExt)), whole, x)
		}
		c.add(small, func(m *maker, x []ir.Value) ir.Value { return grow(m, shrink(m, x[0])) }, whole)
		c.add(small, func(m *maker, x []ir.Value) ir.Value {
			m.Store(m.scratch(x[1]), oneOf(m.Rand, shrink(m, x[0]), m.F.Const(small, edgy(m.Rand, small))), 0)
			return grow(m, m.Load(small, m.scratch(x[1]), 0))
		}, whole, ir.I32)
		if t.IsVector() && c.isa.Supports(ir.OpMaskedLoad, small, ir.Ptr(0)) {
			c.add(small, func(m *maker, x []ir.Value) ir.Value {
				m.Op(ir.OpMaskedStore, ir.Void, m.scratch(x[1]), shrink(m, x[0]), x[2])
				return grow(m, m.Op(ir.OpMaskedLoad, small, m.scratch(x[1]), x[2]))
			}, whole, ir.I32, t.WithElem(ir.I1))
		}
	}
}

func (c *cookbook) memory(t ir.Type) {
	c.add("load and store", func(m *maker, x []ir.Value) ir.Value {
		p := m.scratch(x[1])
		old := m.Emit(ir.Inst{Op: ir.OpLoad, Type: t, Flags: oneOf(m.Rand, 0, ir.Volatile)}, p)
		m.Store(p, pick(m.F.Op(x[0]) == ir.OpConst, x[0], m.tame(x[0])), 0)
		return m.Binary(pick(t.IsFloat(), ir.OpFAdd, ir.OpAdd), x[0], old)
	}, t, ir.I32)
	c.add("load", func(m *maker, x []ir.Value) ir.Value { return m.Load(t, m.scratch(x[0]), 0) }, ir.I32)
	if t.IsVector() {
		c.add("masked load and store", func(m *maker, x []ir.Value) ir.Value {
			m.Op(ir.OpMaskedStore, ir.Void, m.scratch(x[1]), m.tame(x[0]), x[2])
			return m.Op(ir.OpMaskedLoad, t, m.scratch(x[1]), x[2])
		}, t, ir.I32, t.WithElem(ir.I1))
	}
}

func (c *cookbook) atomics(t ir.Type) {
	access := func(m *maker) ir.Access {
		return ir.Aligned(int64(t.Bytes())).Atomic(oneOf(m.Rand, ir.Relaxed, ir.SeqCst), ir.NotAtomic, ir.ScopeDevice)
	}
	for kind := range ir.RMWUIncWrap {
		if op := kind.Op(); kind != ir.RMWXchg && (op == ir.OpInvalid || op.IsFloatArith() != t.IsFloat()) {
			continue
		}
		c.add(fmt.Sprint("atomic ", kind.Op()), func(m *maker, x []ir.Value) ir.Value {
			p, operand := m.at(scratchAt+8*m.IntN(8)), m.tame(x[1])
			if t.IsFloat() {
				operand = m.Binary(ir.OpFAdd, operand, m.F.Zero(t))
			}
			m.Store(p, pick(t.IsFloat(), m.F.Float(t, 1.5), x[0]), access(m))
			old := m.Emit(ir.Inst{Op: ir.OpAtomicRMW, Type: t, Sub: uint8(kind), Aux: uint32(access(m))}, p, operand)
			return oneOf(m.Rand, old, m.Load(t, p, access(m)))
		}, t, t)
	}
	if t.IsInt() {
		c.add("cas", func(m *maker, x []ir.Value) ir.Value {
			p := m.at(scratchAt + 8*m.IntN(8))
			m.Store(p, oneOf(m.Rand, x...), 0)
			return m.Emit(ir.Inst{Op: ir.OpCAS, Type: t, Aux: uint32(access(m).Atomic(ir.SeqCst, ir.Relaxed, 0))}, p, x[0], x[1])
		}, t, t)
	}
}

func (c *cookbook) lanes(t ir.Type) {
	n := t.Lanes()
	c.op(ir.OpSplat, t, t.Elem())
	c.add("extract", func(m *maker, x []ir.Value) ir.Value {
		return m.Op(ir.OpExtractElement, t.Elem(), x[0], m.F.Int(ir.I32, int64(m.IntN(n))))
	}, t)
	patterns := []func(i, k, r int) int{
		func(_, _, r int) int { return r },
		func(_, _, r int) int { return r % n },
		func(_, k, _ int) int { return k % 2 * n },
		func(i, k, _ int) int { return i ^ k },
		func(i, k, _ int) int { return (i + k) % (2 * n) },
		func(i, k, _ int) int { return pick(i < k%n, n, i-k%n) },
		func(i, k, _ int) int { return 2*i + k%2 },
		func(i, _, r int) int { return i + r%2*n },
		func(i, k, _ int) int { return i ^ k%4 + i&2*n/2 },
	}
	for i, pattern := range patterns {
		c.add(fmt.Sprint("shuffle ", i), func(m *maker, x []ir.Value) ir.Value {
			k := m.IntN(2 * n)
			mask := m.list(t.WithElem(ir.I32), func(i int) uint64 { return uint64(pattern(i, k, m.IntN(2*n))) })
			return m.Op(ir.OpShuffle, t, x[0], oneOf(m.Rand, x[1], x[1], m.F.Zero(t)), mask)
		}, t, t)
	}
}

func (c *cookbook) indexed() {
	n := c.isa.Lanes()
	for _, t := range []ir.Type{ir.Vector(ir.F32, n), ir.Vector(ir.I32, n/2), ir.Vector(ir.I64, n/2)} {
		for _, index := range []ir.Type{t.WithElem(ir.I32), t.WithElem(ir.I64)} {
			if index.Bytes() > 4*n {
				continue
			}
			whole := t.WithElem(pick(t.Lanes() == n, ir.I32, ir.I64))
			c.add(fmt.Sprint("gather and scatter by ", index), func(m *maker, x []ir.Value) ir.Value {
				base, scale := m.at(scratchAt+512), oneOf[uint8](m.Rand, 1, 2, 4, 8)
				indices := m.Resize(m.Imm(ir.OpAShr, x[1], int64(whole.Bits()-6)), index, true)
				if index.Bits() == 64 && scale == 1 {
					indices = m.Binary(ir.OpAdd, indices, m.Op(ir.OpSplat, index, m.Op(ir.OpPtrToInt, ir.I64, base)))
					base = m.F.Zero(ir.Ptr(0))
				}
				if c.isa.Supports(ir.OpScatter, ir.Void, t) && m.IntN(2) == 0 {
					m.Emit(ir.Inst{Op: ir.OpScatter, Sub: scale}, base, m.tame(x[0]), indices, x[2])
				}
				return m.Emit(ir.Inst{Op: ir.OpGather, Type: t, Sub: scale}, base, indices, x[2])
			}, t, whole, t.WithElem(ir.I1))
		}
	}
}
