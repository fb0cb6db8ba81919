package opt

import (
	"math"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

const (
	maxVersioned = 600 // instructions in a loop that is copied
	maxTestDepth = 3   // of the ands and ors in its test
)

// liftChecks makes one test, before an inner loop, for the bounds checks whose
// indices move by a constant each trip. If it holds, a copy of the loop without them
// runs. Otherwise the loop itself does, and finds which access strays, if any.
func liftChecks(e *editor) {
	f := e.f
	if !slices.ContainsFunc(e.forest().All, func(l *analysis.Loop) bool { return e.checksOf(l) != nil }) {
		return
	}
	e.addPreheaders()
	loops := e.forest()
	tests, lifted := make([]ir.Value, len(f.Blocks)), make([][]ir.Value, len(f.Blocks)) // by header
	for _, l := range loops.All {
		if checks := e.checksOf(l); checks != nil {
			w := walk{editor: e, loop: l, lines: map[ir.Value]line{}}
			e.Reset()
			e.before(e.cfg.Preds(l.Header)[0], func() { tests[l.Header], lifted[l.Header] = w.test(checks) })
			e.changed = e.changed || lifted[l.Header] != nil
		}
	}
	if !e.changed {
		sweep(e)
		return
	}
	e.demote(func(def, use ir.Block) bool {
		l := loops.Of(def)
		return l != nil && lifted[l.Header] != nil && !loops.Contains(l, use)
	})
	u := unroller{editor: e, blocks: make([]ir.Block, len(f.Blocks))}
	for _, l := range loops.All {
		if u.taken = lifted[l.Header]; u.taken == nil {
			continue
		}
		preheader := e.cfg.Preds(l.Header)[0]
		fast, slow := f.NewBlock(), e.funnel([]ir.Block{preheader}, l.Header)
		f.Set(f.Terminator(preheader), ir.Inst{Op: ir.OpCondBr}, tests[l.Header])
		f.Blocks[preheader].Succs, f.Blocks[slow].Cold = []ir.Block{fast, slow}, true
		e.Block = fast
		u.unroll(l, slow, 1, true)
	}
	e.reshaped()
	e.prune()
	promote(e)
	e.changed = true
}

// checksOf returns the branches to cold code that each trip of l comes to, if l can be copied.
func (e *editor) checksOf(l *analysis.Loop) (checks []ir.Value) {
	f, preds, size := e.f, e.cfg.Preds(l.Header), 0
	if !l.Inner || e.loops.Contains(l, preds[len(preds)-2]) {
		return nil
	}
	for _, b := range l.Blocks {
		insts, succs := f.Blocks[b].Insts, f.Blocks[b].Succs
		if size += len(insts); size > maxVersioned || slices.ContainsFunc(insts, func(v ir.Value) bool { return f.Op(v) == ir.OpBarrier }) {
			return nil
		}
		if len(succs) == 2 && f.Blocks[succs[1]].Cold && e.cfg.Dominates(b, preds[len(preds)-1]) {
			checks = append(checks, f.Terminator(b))
		}
	}
	return checks
}

// A line is a value that is first + trip*step, modulo its width, for as long as its conditions hold.
type line struct {
	first  ir.Value // None if the value is no line
	step   int64
	widens []line // narrower ones that it extends, which must not wrap round as unsigned values
}

// maxLineStep keeps the products of steps far from overflow.
const maxLineStep = 1 << 20

// A walk works out, before a loop, what its values will be.
type walk struct {
	*editor
	loop  *analysis.Loop
	lines map[ir.Value]line
	last  ir.Value // the number of the last trip, at most
}

// test returns some of the checks, and a condition under which they pass in all trips.
func (w *walk) test(checks []ir.Value) (holds ir.Value, covered []ir.Value) {
	f := w.f
	if holds = w.findLast(); holds == ir.None {
		return ir.None, nil
	}
	for _, br := range checks {
		if p, x, count := w.comparison(f.Arg(br, 0), true); p == ir.ULT && x.first != ir.None {
			holds, covered = w.and(holds, w.staysBelow(x, count), w.isExact(x)), append(covered, br)
		}
	}
	return w.Op(ir.OpUnanimous, ir.I1, holds), covered
}

func (w *walk) and(all ...ir.Value) ir.Value {
	for _, x := range all[1:] {
		all[0] = w.Binary(ir.OpAnd, all[0], x)
	}
	return all[0]
}

// comparison returns "x p limit" for where cond is as wanted, if only x changes in the loop.
func (w *walk) comparison(cond ir.Value, want bool) (p ir.Pred, x line, limit ir.Value) {
	f := w.f
	if f.Op(cond) != ir.OpICmp || !f.Type(f.Arg(cond, 0)).IsInt() {
		return 0, line{}, ir.None
	}
	p, x, y := f.Inst(cond).Pred(), w.line(f.Arg(cond, 0)), w.line(f.Arg(cond, 1))
	if !want {
		p = p.Inverse()
	}
	if y.step != 0 || x.step == 0 && p == ir.UGT {
		p, x, y = p.Swapped(), y, x
	}
	if y.first == ir.None || y.step != 0 {
		return 0, line{}, ir.None
	}
	return p, x, y.first
}

// findLast sets w.last from a test that each trip comes to, and returns the condition
// for the loop to end by then, or None.
func (w *walk) findLast() ir.Value {
	f := w.f
	for _, b := range slices.Backward(w.loop.Blocks) {
		if !w.exits(w.loop, b) || !w.cfg.Dominates(b, w.cfg.Preds(w.loop.Header)[1]) {
			continue
		}
		onward := f.Blocks[b].Succs[0]
		if !w.loops.Contains(w.loop, onward) {
			onward = f.Blocks[b].Succs[1]
		}
		for _, c := range w.conditions(b, onward, maxTestDepth) {
			if ends := w.endsBy(c.test, c.holds); ends != ir.None {
				return ends
			}
		}
	}
	return ir.None
}

// endsBy is findLast for a loop that goes on only while cond is as wanted.
func (w *walk) endsBy(cond ir.Value, want bool) ir.Value {
	f := w.f
	p, x, limit := w.comparison(cond, want)
	if x.step == 0 || p == ir.EQ {
		return ir.None
	}
	t, step := f.Type(limit), max(x.step, -x.step)
	distance := w.Binary(ir.OpSub, limit, x.first)
	if x.step < 0 {
		distance = w.Binary(ir.OpSub, x.first, limit)
	}
	reaches := p == ir.SLE || p == ir.ULE || p == ir.SGE || p == ir.UGE
	if distance = w.Imm(ir.OpAdd, distance, step-1); reaches {
		distance = w.Imm(ir.OpAdd, distance, 1)
	}
	w.last = w.Select(w.Cmp(p, x.first, limit), w.Imm(ir.OpUDiv, distance, step), f.Zero(t))
	if step == 1 && !reaches { // it then equals the limit
		return w.isExact(x)
	}
	return w.and(w.isExact(x), w.Cmp(p.Inverse(), w.Binary(ir.OpAdd, x.first, w.Imm(ir.OpMul, w.last, x.step)), limit))
}

// staysBelow returns whether x is less than count, without sign, up to the last trip.
func (w *walk) staysBelow(x line, count ir.Value) ir.Value {
	if x.step == 0 {
		return w.Cmp(ir.ULT, x.first, count)
	}
	// This is how many values lie between x and the end that it moves to. Overflow only makes it less.
	room := w.Binary(ir.OpSub, w.Binary(ir.OpUMax, count, x.first), x.first)
	if x.step < 0 {
		room = w.Select(w.Cmp(ir.ULT, x.first, count), w.Imm(ir.OpAdd, x.first, 1), w.f.Zero(w.f.Type(count)))
	}
	t, step := word(max(w.f.Type(room).Bits(), w.f.Type(w.last).Bits())), max(x.step, -x.step)
	trips := w.Imm(ir.OpUDiv, w.Imm(ir.OpAdd, room, step-1), step)
	return w.Cmp(ir.ULT, w.Resize(w.last, t, false), w.Resize(trips, t, false))
}

// isExact returns whether none of the lines that x extends wraps round. Their limit leaves room for a step.
func (w *walk) isExact(x line) ir.Value {
	exact := w.f.Bool(true)
	for _, narrow := range x.widens {
		exact = w.and(exact, w.staysBelow(narrow, w.f.Int(ir.I32, -maxLineStep)))
	}
	return exact
}

func (w *walk) line(v ir.Value) line {
	if !w.loops.Contains(w.loop, w.f.Inst(v).Block) {
		return line{first: v}
	}
	x, ok := w.lines[v]
	if !ok {
		if x = w.follow(v); max(x.step, -x.step) > maxLineStep || len(x.widens) > maxOffsets {
			x = line{}
		}
		w.lines[v] = x
	}
	return x
}

func (w *walk) follow(v ir.Value) line {
	f, in, args := w.f, *w.f.Inst(v), slices.Clone(w.f.Args(v))
	if in.Op == ir.OpPhi && in.Block == w.loop.Header {
		preds := w.cfg.Preds(in.Block)
		if next := f.PhiArg(v, preds[1]); f.Op(next) == ir.OpAdd && f.Arg(next, 0) == v {
			if step, ok := f.ConstInt(f.Arg(next, 1)); ok && step != math.MinInt64 {
				return line{first: f.PhiArg(v, preds[0]), step: step}
			}
		}
	}
	if !in.Op.IsLanewise() {
		return line{}
	}
	var result line
	var steps [3]int64
	for i, arg := range args {
		x := w.line(arg)
		if x.first == ir.None {
			return line{}
		}
		args[i], steps[i], result.widens = x.first, x.step, append(result.widens, x.widens...)
	}
	switch c, isConst := f.ConstInt(args[len(args)-1]); {
	case steps == [3]int64{}:
	case in.Type != ir.I32 && in.Type != ir.I64:
		return line{}
	case in.Op == ir.OpAdd, in.Op == ir.OpTrunc:
		result.step = steps[0] + steps[1]
	case in.Op == ir.OpSub:
		result.step = steps[0] - steps[1]
	case in.Op == ir.OpMul && steps[1] == 0 && isConst && c >= -maxLineStep && c <= maxLineStep:
		result.step = steps[0] * c
	case in.Op == ir.OpShl && steps[1] == 0 && isConst && uint64(c) < 32:
		result.step = steps[0] << c
	case in.Op == ir.OpZExt, in.Op == ir.OpSExt:
		narrow := line{first: args[0], step: steps[0]}
		if in.Op == ir.OpSExt {
			narrow.first = w.Imm(ir.OpXor, narrow.first, math.MinInt32)
		}
		result.step, result.widens = steps[0], append(result.widens, narrow)
	default:
		return line{}
	}
	if result.step == 0 && result.widens != nil { // only a line's own conditions are looked at
		return line{}
	}
	in.Flags &= ir.FastMath
	result.first = w.Emit(in, args...)
	return result
}
