package interp

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// Lanes run by themselves until they come to a meeting. When none of a sub-group
// can go on, those whose meeting is earliest in the code hold it. A loop with a
// meeting has another at its end, so that none of them gets an iteration ahead.

// A meeting is a place where lanes wait for each other.
type meeting struct {
	pc    int                 // after it; for the end of a loop, after all of that loop
	depth int                 // of a loop, since inner and outer ones can end together
	hold  func(lanes []*item) // by lane, with nil for those that are not there
}

func (g *group) linearID(w *item) int { return w.id[0] + g.Local[0]*(w.id[1]+g.Local[1]*w.id[2]) }

// holdMeetings lets each sub-group that waits go on.
func (g *group) holdMeetings() {
	size := g.kernel.subGroup
	for rest := g.live; size > 0 && len(rest) > 0; {
		var lanes [32]*item
		var first *item
		busy, id := false, g.linearID(rest[0])/size
		for ; len(rest) > 0 && g.linearID(rest[0])/size == id; rest = rest[1:] {
			w := rest[0]
			if busy = busy || w.state == running; w.state != gathering {
				continue
			}
			if first == nil || w.compareProgress(first) < 0 {
				first, lanes = w, [32]*item{}
			}
			if w.compareProgress(first) == 0 {
				lanes[g.linearID(w)%size] = w
			}
		}
		if busy || first == nil {
			continue
		}
		first.meeting.hold(lanes[:size])
		eachLane(lanes[:], func(_ int, w *item) { w.state = running })
	}
}

// compareProgress orders two work-items that are at meetings, from the outermost call inwards.
func (w *item) compareProgress(other *item) int {
	at := func(w *item, level int) int {
		if level < len(w.callers) {
			return w.callers[level].pc
		}
		return w.meeting.pc
	}
	for level := range min(len(w.callers), len(other.callers)) + 1 {
		if order := cmp.Compare(at(w, level), at(other, level)); order != 0 {
			return order
		}
	}
	return cmp.Compare(other.meeting.depth, w.meeting.depth)
}

func eachLane(lanes []*item, visit func(lane int, w *item)) {
	for lane, w := range lanes {
		if w != nil {
			visit(lane, w)
		}
	}
}

func (m *meeting) join(w *item, _ []cell) {
	w.meeting = m
	w.stop(gathering)
}

// mayMeet reports whether b has a convergent operation, or a call that leads to one.
func (c *compiler) mayMeet(f *ir.Func, b ir.Block) bool {
	return slices.ContainsFunc(f.Blocks[b].Insts, func(v ir.Value) bool {
		if f.Op(v) != ir.OpCall || f.Callee(v) == nil {
			return f.Op(v).IsConvergent()
		}
		g := f.Callee(v)
		if _, known := c.meets[g]; !known {
			c.meets[g] = false // should it call itself
			for b := range g.Blocks {
				c.meets[g] = c.mayMeet(g, ir.Block(b)) || c.meets[g]
			}
		}
		return c.meets[g]
	})
}

// follow returns the action that takes an edge, and if that closes a loop with meetings, waits at the loop's end.
func (c *compiler) follow(e *edge, from, to ir.Block, starts []int) action {
	l := c.loops.Of(to)
	if l == nil || l.Header != to || !c.loops.Contains(l, from) || !c.hasMeetings(l) {
		return e.take
	}
	last := l.Blocks[len(l.Blocks)-1]
	m := &meeting{starts[last] + len(c.f.Blocks[last].Insts) - len(c.f.Phis(last)), l.Depth, func([]*item) {}}
	return func(w *item, r []cell) {
		e.take(w, r)
		m.join(w, r)
	}
}

func (c *compiler) hasMeetings(l *analysis.Loop) bool {
	return slices.ContainsFunc(l.Blocks, func(b ir.Block) bool { return c.mayMeet(c.f, b) })
}

func (c *compiler) inSubGroup(v ir.Value) action {
	in, to, args := *c.f.Inst(v), c.spans[v].start, c.operands(c.f.Args(v))
	size := in.SubGroupSize()
	switch c.kernel.subGroup = size; in.Op {
	case ir.OpLane:
		return func(w *item, r []cell) { r[to] = cell{bits: uint64(w.group.linearID(w) % size)} }
	case ir.OpSubGroupID:
		return func(w *item, r []cell) { r[to] = cell{bits: uint64(w.group.linearID(w) / size)} }
	}
	m := &meeting{pc: len(c.out.code) + 1, hold: func(lanes []*item) {
		if in.Op == ir.OpSubGroupBarrier {
			passBarrier(lanes)
			return
		}
		var operands [2 + ir.MatrixDepth]laneValues
		if in.Op == ir.OpReduce || in.Op == ir.OpScan {
			for lane := range lanes {
				operands[0][lane] = ir.Reduction(in.Sub).Neutral(in.Type)
			}
		}
		eachLane(lanes, func(lane int, w *item) {
			for i, a := range args {
				operands[i][lane] = w.r[a.start].bits
			}
		})
		results := acrossLanes(&in, operands[:])
		eachLane(lanes, func(lane int, w *item) { w.r[to] = cell{bits: results[lane]} })
	}}
	return m.join
}

// passBarrier tells the checker, if there is one, that lanes have seen what their sub-group has done and seen.
func passBarrier(lanes []*item) {
	var acquired time
	eachLane(lanes, func(_ int, w *item) { acquired = max(acquired, w.order.acquired) })
	eachLane(lanes, func(_ int, w *item) {
		if c := w.group.checker; c != nil {
			c.release(w)
			w.order.met, w.order.acquired = c.now, acquired
		}
	})
}

type laneValues [32]uint64

// acrossLanes says what a convergent operation means.
func acrossLanes(in *ir.Inst, args []laneValues) (results laneValues) {
	size, x := in.SubGroupSize(), args[0]
	for lane := range size {
		switch in.Op {
		case ir.OpReadLane:
			results[lane] = x[args[1][lane]%uint64(size)]
		case ir.OpBallot:
			for i, holds := range x {
				results[lane] |= holds << i
			}
		case ir.OpReduce:
			results[lane] = total(in, x[lane&-in.Cluster():][:in.Cluster()], in.Cluster())
		case ir.OpScan:
			results[lane] = total(in, x[:lane+1], size)
		case ir.OpMatrixMad:
			results[lane] = x[lane]
			for j, column := range args[2:] {
				word := args[1][j]
				if pair := args[1][lane&16+2*j:]; size > ir.MatrixDepth {
					word = pair[0]&0xffff | pair[1]&0xffff<<16
				}
				results[lane] = dot(ir.Factors(in.Sub), results[lane], word, column[lane])
			}
		}
	}
	return results
}

// total combines the leading values of a run of lanes, half by half.
func total(in *ir.Inst, values []uint64, run int) uint64 {
	switch half := run / 2; {
	case len(values) == 1:
		return values[0]
	case len(values) <= half:
		return total(in, values, half)
	default:
		join := ir.Inst{Op: ir.Reduction(in.Sub).Op(), Type: in.Type}
		return ir.Eval(&join, in.Type, total(in, values[:half], half), total(in, values[half:], half), 0)
	}
}

func dot(k ir.Factors, sum, x, y uint64) uint64 {
	if k.Sum() == ir.F32 {
		t := ir.F16
		if k == ir.BFloats {
			t = ir.BF16
		}
		single := func(bits uint64) uint64 { return ir.FloatBits(ir.F32, ir.FloatValue(t, bits&0xffff)) }
		for shift := 0; shift < 32; shift += 16 {
			sum = ir.Eval(&ir.Inst{Op: ir.OpFMA, Type: ir.F32}, ir.F32, single(x>>shift), single(y>>shift), sum)
		}
		return sum
	}
	value := func(bits uint64, signed bool) uint64 {
		if signed {
			return uint64(int8(bits))
		}
		return bits & 0xff
	}
	signedX, signedY := k.Signed()
	for shift := 0; shift < 32; shift += 8 {
		sum += value(x>>shift, signedX) * value(y>>shift, signedY)
	}
	return ir.Truncate(sum, 32)
}
