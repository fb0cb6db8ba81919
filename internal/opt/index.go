package opt

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// index turns pointers that walk through an array into its elements at a counter, and
// comparisons of pointers into one array into those of indices, which later passes know about.
func index(e *editor) {
	if !e.has(func(_ ir.Value, in *ir.Inst) bool { return in.Op == ir.OpPhi && in.Type.IsPtr() }) {
		return
	}
	var counters table[bool]
	for _, l := range e.forest().All {
		if len(e.cfg.Preds(l.Header)) == 2 && len(e.f.Phis(l.Header)) <= maxIndexedPhis {
			e.indexWalks(l, &counters)
		}
	}
	if e.changed {
		e.substitute()
		e.rewrite(func(v ir.Value) ir.Value { return e.compareIndices(v, counters) })
		e.changed = true
	}
}

// maxIndexedPhis keeps the work linear: each pointer shifts the whole header.
const maxIndexedPhis = 256

func (e *editor) indexWalks(l *analysis.Loop, counters *table[bool]) {
	f, preds := e.f, e.cfg.Preds(l.Header)
	var count, counted ir.Value
	for _, phi := range slices.Clone(f.Phis(l.Header)) {
		next := f.PhiArg(phi, preds[1])
		if f.Op(next) != ir.OpPtrAdd || f.Arg(next, 0) != phi || f.Op(f.Arg(next, 1)) != ir.OpConst {
			continue
		}
		if e.Pos = f.Inst(next).Pos; count == ir.None {
			count, counted = e.tripCounter(l)
			counters.set(count, true)
			counters.set(counted, true)
		}
		start, step := f.PhiArg(phi, preds[0]), f.Arg(next, 1)
		for _, pair := range [...][2]ir.Value{{phi, count}, {next, counted}} {
			offset := e.insertAfter(pair[1], ir.Inst{Op: ir.OpMul, Type: ir.I64}, pair[1], step)
			e.to.set(pair[0], e.insertAfter(offset, ir.Inst{Op: ir.OpPtrAdd, Type: f.Type(phi)}, start, offset))
		}
		e.changed = true
	}
}

// tripCounter returns, as i64 in l's header, the number of trips before this one and with it.
func (e *editor) tripCounter(l *analysis.Loop) (count, counted ir.Value) {
	f, preds := e.f, e.cfg.Preds(l.Header)
	for _, c := range e.counterTests(preds[1], l.Header) {
		phi, step := e.counterOf(l, c)
		if step == 1 && f.PhiArg(phi, preds[0]) == f.Zero(f.Type(phi)) && (c.pred == ir.SLT || c.pred == ir.ULT || c.pred == ir.NE) {
			if count = phi; f.Type(phi) != ir.I64 {
				count = e.insertAfter(phi, ir.Inst{Op: ir.OpZExt, Type: ir.I64}, phi)
			}
			return count, e.insertAfter(count, ir.Inst{Op: ir.OpAdd, Type: ir.I64}, count, f.Int(ir.I64, 1))
		}
	}
	return e.newCounter(l, ir.I64, 1)
}

// compareIndices is the rewrite of a comparison of two pointers from one root. It
// leaves counters on the left, and on the right the distance that they are to cover.
func (e *editor) compareIndices(v ir.Value, counters table[bool]) ir.Value {
	f, in := e.f, *e.f.Inst(v)
	if in.Op != ir.OpICmp || !f.Type(f.Arg(v, 0)).IsPtr() || e.rootOf(f.Arg(v, 0)) != e.rootOf(f.Arg(v, 1)) {
		return keep
	}
	var distance sum
	for i, p := range f.Args(v) {
		for root := e.rootOf(p); p != root; p = f.Arg(p, 0) {
			distance.add(f, f.Arg(p, 1), 1-2*int64(i), 0)
		}
	}
	// The left side is not wrapped below, so it takes only what cannot overflow.
	isLeft := func(x term) bool { return counters.get(x.value) && x.times == int64(int32(x.times)) }
	p, sign := in.Pred().Signed(), int64(1)
	if slices.ContainsFunc(distance.terms, func(x term) bool { return isLeft(x) && x.times < 0 }) {
		p, sign = p.Swapped(), -1
	}
	factors := distance.constant | maxCounterStep // which bounds the scale
	for _, x := range distance.terms {
		factors |= x.times
	}
	scale := int64(bits.TrailingZeros64(uint64(factors)))
	left, right := f.Zero(ir.I64), f.Int(ir.I64, -sign*distance.constant>>scale)
	for _, x := range distance.terms {
		if isLeft(x) {
			left = e.Binary(ir.OpAdd, left, e.Imm(ir.OpMul, x.value, sign*x.times>>scale))
		} else {
			right = e.Binary(ir.OpAdd, right, e.Imm(ir.OpMul, x.value, -sign*x.times>>scale))
		}
	}
	if !e.Range(right).Within(math.MinInt64>>scale, math.MaxInt64>>scale) { // an address drops the high bits
		right = e.Imm(ir.OpAShr, e.Imm(ir.OpShl, right, scale), scale)
	}
	return e.Cmp(p, left, right)
}
