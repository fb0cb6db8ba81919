package guard

import (
	"math"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A bound is the integer v + c, where v is an i64 of the test, or None for zero.
// Keeping the constant apart lets neighbouring accesses share their conditions.
type bound struct {
	v   ir.Value
	c   int64
	mag float64 // at least the magnitude of v
}

func constant(c int64) bound { return bound{c: c} }

func (b bound) magnitude() float64 { return b.mag + math.Abs(float64(b.c)) }

func (b bound) plus(c int64) bound { return bound{b.v, b.c + c, b.mag} }

func (b bound) equals(o bound) bool { return b.v == o.v && b.c == o.c }

// Arithmetic on bounds never overflows: what would pass maxMagnitude is unknown.
const (
	maxMagnitude = 1 << 60
	maxProduct   = 1 << 44
)

// A condition says that low ≤ high + slack, of two values of the test.
type condition struct {
	low, high ir.Value
	slack     int64
}

// A tester builds a test, and knows what each of its values is in the sample.
type tester struct {
	ir.Builder
	sample  Sample
	values  []uint64
	pending []condition // that the proof under way rests on
	needed  []condition // by the proofs that succeeded
}

func newTester(f *ir.Func, sample Sample) tester {
	test := f.Module.Detached(f.Name, f.Sig)
	return tester{Builder: ir.Builder{F: test, Block: test.NewBlock(), Fold: true}, sample: sample, values: []uint64{0}}
}

// evaluate catches up with the values that have been added to the test.
func (t *tester) evaluate() {
	for v := ir.Value(len(t.values)); int(v) < t.F.NumValues(); v++ {
		var bits uint64
		switch in, args := t.F.Inst(v), t.F.Args(v); {
		case in.Op == ir.OpConst:
			bits = in.Bits()
		case in.Op == ir.OpParam && !in.Type.IsPtr():
			bits = t.sample.Param(int(in.Aux))
		case in.Op == ir.OpQuery:
			bits = t.sample.Query(ir.Query(in.Sub), int(in.Aux))
		case in.Op == ir.OpBound:
			bits = t.sample.Bound(ir.Bound(in.Sub), int(in.Aux))
		case in.Op == ir.OpLoad:
			param, offset := t.F.SplitOffset(args[0])
			for i, b := range t.sample.Bytes(int(t.F.Inst(param).Aux))[offset:][:in.Type.Bytes()] {
				bits |= uint64(b) << (8 * i)
			}
		case len(args) > 0:
			var x [3]uint64
			for i, arg := range args {
				x[i] = t.values[arg]
			}
			bits = ir.Eval(in, t.F.Type(args[0]), x[0], x[1], x[2])
		}
		t.values = append(t.values, ir.Truncate(bits, t.F.Type(v).Bits()))
	}
}

// at returns what b is in the sample.
func (t *tester) at(b bound) int64 {
	t.evaluate()
	return int64(t.values[b.v]) + b.c
}

// require reports whether a ≤ b in the sample, and if so makes that a condition.
func (t *tester) require(a, b bound) bool {
	if t.at(a) > t.at(b) {
		return false
	}
	if a.v != b.v && float64(a.c)+a.mag > float64(b.c)-b.mag {
		t.pending = append(t.pending, condition{a.v, b.v, b.c - a.c})
	}
	return true
}

// confine returns b with the knowledge that its magnitude is at most limit, if it is.
func (t *tester) confine(b bound, limit int64) (bound, bool) {
	if b.magnitude() <= float64(limit) {
		return b, true
	}
	ok := t.require(constant(-limit), b) && t.require(b, constant(limit))
	b.mag = min(b.mag, float64(limit)+math.Abs(float64(b.c)))
	return b, ok
}

// value returns b as one value of the test.
func (t *tester) value(b bound) ir.Value {
	if b.v == ir.None {
		return t.F.Int(ir.I64, b.c)
	}
	return t.Imm(ir.OpAdd, b.v, b.c)
}

// of returns the bound for an i64 of the test whose magnitude is at most mag.
func (t *tester) of(v ir.Value, mag float64) bound {
	if c, ok := t.F.ConstInt(v); ok {
		return constant(c)
	}
	return bound{v: v, mag: mag}
}

func (t *tester) add(a, b bound) bound {
	sum := bound{max(a.v, b.v), a.c + b.c, a.mag + b.mag}
	if a.v != ir.None && b.v != ir.None {
		sum = t.of(t.Binary(ir.OpAdd, a.v, b.v), sum.mag).plus(sum.c)
	}
	return sum
}

func (t *tester) scale(b bound, n int64) bound {
	if b.v == ir.None || n == 0 {
		return constant(b.c * n)
	}
	return bound{t.Imm(ir.OpMul, b.v, n), b.c * n, b.mag * math.Abs(float64(n))}
}

func (t *tester) multiply(a, b bound) (bound, bool) {
	if a.v == ir.None {
		a, b = b, a
	}
	if b.v == ir.None && a.magnitude()*b.magnitude() <= maxMagnitude/16 {
		return t.scale(a, b.c), true
	}
	const half = 1<<31 + 1<<20 // of 64 bits, with room for an int and a constant
	a, aFits := t.confine(a, half)
	b, bFits := t.confine(b, half)
	product, ok := t.confine(t.of(t.Binary(ir.OpMul, t.value(a), t.value(b)), a.magnitude()*b.magnitude()), maxProduct)
	return product, ok && aFits && bFits
}

// shrink applies an operation that brings a bound no further from zero.
func (t *tester) shrink(op ir.Op, b bound, n int64) bound {
	return t.of(t.Imm(op, t.value(b), n), b.magnitude())
}

// extreme returns the least (OpSMin) or greatest (OpSMax) of a and b in any launch.
func (t *tester) extreme(op ir.Op, a, b bound) bound {
	switch {
	case a.v == b.v && (a.c < b.c) == (op == ir.OpSMin):
		return a
	case a.v == b.v:
		return b
	}
	return t.of(t.Binary(op, t.value(a), t.value(b)), max(a.magnitude(), b.magnitude()))
}

// lesser and greater choose between two bounds that both hold: the tighter in
// the sample, or b.

func (t *tester) lesser(a, b bound) bound {
	if t.at(a) < t.at(b) {
		return a
	}
	return b
}

func (t *tester) greater(a, b bound) bound {
	if t.at(a) > t.at(b) {
		return a
	}
	return b
}

// prove runs a proof, and keeps its conditions if it succeeds.
func (t *tester) prove(proof func() bool) bool {
	t.pending = t.pending[:0]
	if !proof() {
		return false
	}
	t.needed = append(t.needed, t.pending...)
	return true
}

// finish returns the test for all the proofs, or nil if they need none.
func (t *tester) finish() *Test {
	slices.SortFunc(t.needed, func(a, b condition) int {
		return slices.Compare([]int64{int64(a.low), int64(a.high), a.slack}, []int64{int64(b.low), int64(b.high), b.slack})
	})
	tightest := slices.CompactFunc(t.needed, func(a, b condition) bool { return a.low == b.low && a.high == b.high })
	holds := t.F.Bool(true)
	for _, c := range tightest {
		low, high := bound{v: c.low}, bound{v: c.high, c: c.slack}
		if c.low == ir.None {
			low.c, high.c = -c.slack, 0
		}
		holds = t.Binary(ir.OpAnd, holds, t.Cmp(ir.SLE, t.value(low), t.value(high)))
	}
	if holds == t.F.Bool(true) {
		return nil
	}
	block := &t.F.Blocks[ir.Entry]
	live := make([]bool, t.F.NumValues())
	live[holds] = true
	for _, v := range slices.Backward(block.Insts) {
		for _, arg := range t.F.Args(v) {
			live[arg] = live[arg] || live[v]
		}
	}
	block.Insts = slices.DeleteFunc(block.Insts, func(v ir.Value) bool { return !live[v] })
	return &Test{t.F, holds}
}
