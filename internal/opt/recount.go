package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// recount makes a rotated loop from a to a+n count from zero to n. Its trips are
// then plainly the same for all work-items, whatever a is, and may be a constant.
func recount(e *editor) {
	if len(e.forest().All) == 0 {
		return
	}
	e.Reset()
	for _, l := range e.loops.All {
		if preds := e.cfg.Preds(l.Header); len(preds) == 2 {
			for _, c := range e.counterTests(preds[1], l.Header) {
				e.recountBy(l, c)
			}
		}
	}
	e.substitute()
}

// recountBy changes the counter of l that c, a condition of going round again, sets a limit to.
func (e *editor) recountBy(l *analysis.Loop, c condition) {
	f, preds := e.f, e.cfg.Preds(l.Header)
	phi, step := e.counterOf(l, c)
	if step <= 0 || step > maxCounterStep || e.resolve(phi) != phi {
		return
	}
	p, next, limit, t := c.pred, c.x, c.y, f.Type(phi)
	start := f.PhiArg(phi, preds[0])
	var length sum
	length.add(f, limit, 1, maxSumDepth)
	length.add(f, start, -1, maxSumDepth)
	// A counter that lands on its limit cannot wrap round on the way.
	lands := step == 1 || len(length.terms) == 0 && ir.Truncate(uint64(length.constant), t.Bits())%uint64(step) == 0
	safe := (p == ir.SLT || p == ir.ULT) && lands || (p == ir.SLT || p == ir.SLE) && f.Inst(next).Flags&ir.NSW != 0
	if !length.cancelled || p != ir.NE && (!safe || !e.holdsOnEntry(l, p, start, limit)) {
		return
	}

	e.Pos = f.Inst(c.test).Pos
	n := f.Int(t, length.constant)
	e.before(preds[0], func() {
		for _, x := range length.terms {
			n = e.Binary(ir.OpAdd, e.Imm(ir.OpMul, x.value, x.times), n)
		}
	})
	count, counted := e.newCounter(l, t, step)
	e.to.set(phi, e.insertAfter(count, ir.Inst{Op: ir.OpAdd, Type: t}, start, count))
	if p = p.Unsigned(); !c.holds {
		p = p.Inverse()
	}
	f.Set(c.test, ir.Inst{Op: ir.OpICmp, Sub: uint8(p), Type: ir.I1, Pos: e.Pos}, counted, n)
	e.changed = true
}

// counterTests returns the nearest conditions of an edge, each both ways round.
func (e *editor) counterTests(from, to ir.Block) (all []condition) {
	for _, c := range e.conditions(from, to, 2) {
		all = append(all, c, condition{c.test, c.holds, c.pred.Swapped(), c.y, c.x})
	}
	return all
}

// counterOf returns the phi of l whose next value c compares with a limit, and its constant step; or 0.
func (e *editor) counterOf(l *analysis.Loop, c condition) (phi ir.Value, step int64) {
	f := e.f
	if f.Op(c.x) != ir.OpAdd || e.loops.Contains(l, f.Inst(c.y).Block) {
		return ir.None, 0
	}
	if phi = f.Arg(c.x, 0); f.Op(phi) == ir.OpPhi && f.Inst(phi).Block == l.Header && f.PhiArg(phi, e.cfg.Preds(l.Header)[1]) == c.x {
		step, _ = f.ConstInt(f.Arg(c.x, 1))
	}
	return phi, step
}

// newCounter gives l a phi that starts at zero, and returns it with its next value.
func (e *editor) newCounter(l *analysis.Loop, t ir.Type, step int64) (count, counted ir.Value) {
	f, preds, header := e.f, e.cfg.Preds(l.Header), &e.f.Blocks[l.Header]
	count = f.New(ir.Inst{Op: ir.OpPhi, Type: t})
	f.Inst(count).Block, header.Insts = l.Header, slices.Insert(header.Insts, 0, count)
	counted = e.insertAfter(count, ir.Inst{Op: ir.OpAdd, Type: t}, count, f.Int(t, step))
	f.AddIncoming(count, f.Zero(t), preds[0])
	f.AddIncoming(count, counted, preds[1])
	return count, counted
}

// holdsOnEntry reports whether l is entered only if "x p y".
func (e *editor) holdsOnEntry(l *analysis.Loop, p ir.Pred, x, y ir.Value) bool {
	f := e.f
	from, to := e.cfg.Preds(l.Header)[0], l.Header
	if above := e.cfg.Preds(from); len(f.Blocks[from].Succs) == 1 && len(above) == 1 {
		from, to = above[0], from
	}
	return e.Range(x).Always(p, e.Range(y)) || slices.ContainsFunc(e.counterTests(from, to), func(c condition) bool {
		return c.pred == p && c.x == x && c.y == y
	})
}

// A sum is a constant plus multiples of values, in wrapping arithmetic.
type sum struct {
	constant  int64
	terms     []term
	cancelled bool // a term has dropped out
}

type term struct {
	value ir.Value
	times int64
}

const maxSumDepth = 4

// add takes v apart: through depth sums and products, and one more product.
func (s *sum) add(f *ir.Func, v ir.Value, times int64, depth int) {
	if c, ok := f.ConstInt(v); ok {
		s.constant += times * c
		return
	}
	if op, args := f.Op(v), f.Args(v); depth >= 0 && len(args) == 2 {
		switch c, isConst := f.ConstInt(args[1]); {
		case depth > 0 && (op == ir.OpAdd || op == ir.OpSub):
			s.add(f, args[0], times, depth-1)
			if op == ir.OpSub {
				times = -times
			}
			s.add(f, args[1], times, depth-1)
			return
		case op == ir.OpMul && isConst:
			s.add(f, args[0], times*c, depth-1)
			return
		case op == ir.OpShl && isConst && c >= 0 && c < int64(f.Type(v).Bits()):
			s.add(f, args[0], times<<c, depth-1)
			return
		}
	}
	i := slices.IndexFunc(s.terms, func(x term) bool { return x.value == v })
	if i < 0 {
		s.terms = append(s.terms, term{v, times})
	} else if s.terms[i].times += times; s.terms[i].times == 0 {
		s.terms, s.cancelled = slices.Delete(s.terms, i, i+1), true
	}
}
