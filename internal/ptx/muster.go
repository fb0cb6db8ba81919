package ptx

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A warp's instructions must be told which threads take part, and the hardware
// promises nothing about who arrives together. So before a block with a convergent
// operation that only some may reach, all threads call at a muster and vote on
// whether they are going there. Each carries the block that it is heading for in a
// register. A loop around a muster has two more: to enter it, and to go round again.

// A muster is a place where the threads of one loop vote.
type muster struct {
	level  *analysis.Loop // whose threads call here; nil for all
	at     int            // it stands before this index of the blocks' order
	target ir.Block       // of those that vote yes
	label  string
	mask   string // gets the result
}

func (m *muster) closesLoop() bool { return m.level != nil && m.target == m.level.Header }

// musters is the state of the emitter for them.
type musters struct {
	all      []muster // in order
	passed   int      // how many have been emitted
	masks    []string // by block, if it has a muster; a header's holds the threads of its loop
	awaited  []bool   // by block: threads head for it by way of musters
	heading  string
	existing string // the mask of the whole warp
	active   string // that of the current block
}

func (e *emitter) planMusters() {
	if e.warps == nil {
		return
	}
	f, loops := e.f, e.loops
	e.masks, e.awaited = make([]string, len(f.Blocks)), make([]bool, len(f.Blocks))
	e.existing, e.heading = e.existingThreads(), e.newReg(b32)
	for _, b := range loops.Order {
		if e.warps.parted[b] && hasOp(f, b, ir.Op.IsConvergent) {
			e.masks[b] = e.newReg(b32)
			for l := loops.Of(b); l != nil; l = l.Parent {
				e.masks[l.Header] = e.newReg(b32)
			}
		}
	}
	for i, b := range loops.Order {
		l := loops.Of(b)
		if e.masks[b] != "" {
			level := l
			if l != nil && l.Header == b {
				level = l.Parent
			}
			e.all = append(e.all, muster{level, i, b, e.newLabel(), e.masks[b]})
		}
		for ; l != nil && l.Blocks[len(l.Blocks)-1] == b; l = l.Parent {
			if e.masks[l.Header] != "" {
				e.all = append(e.all, muster{l, i + 1, l.Header, e.newLabel(), e.masks[l.Header]})
			}
		}
	}
}

// nextMuster returns the first of a level that has yet to be emitted, or nil.
func (e *emitter) nextMuster(level *analysis.Loop) *muster {
	if i := slices.IndexFunc(e.all[e.passed:], func(m muster) bool { return m.level == level }); i >= 0 {
		return &e.all[e.passed+i]
	}
	return nil
}

// arriveAt emits the musters that stand before index i of the order, and finds who is active there.
func (e *emitter) arriveAt(i int) {
	for e.passed < len(e.all) && e.all[e.passed].at == i {
		m := &e.all[e.passed]
		e.passed++
		voters, level := e.existing, m.level
		if level != nil {
			voters = e.masks[level.Header]
		}
		if m.closesLoop() {
			level = level.Parent
		}
		e.place(m.label)
		goes := e.isHeadingFor(m.target)
		e.op("vote.sync.ballot.b32", m.mask, goes, voters)
		e.op("@"+goes+" bra", label(m.target))
		e.dispatch(i, e.nextMuster(level))
	}
	if e.active = e.existing; i < len(e.loops.Order) && e.warps != nil && e.warps.parted[e.loops.Order[i]] {
		e.active = e.masks[e.loops.Order[i]]
	}
}

func (e *emitter) isHeadingFor(b ir.Block) string {
	return e.temp(pred, "setp.eq.u32", e.heading, decimal(int64(b)))
}

// dispatch sends on the threads that voted no: to their block if that comes before the next muster.
func (e *emitter) dispatch(from int, next *muster) {
	end := len(e.loops.Order)
	if next != nil {
		end = next.at
	}
	for _, b := range e.loops.Order[from:end] {
		if e.awaited[b] && e.masks[b] == "" {
			e.op("@"+e.isHeadingFor(b)+" bra", label(b))
		}
	}
	if next == nil {
		e.op("ret")
	} else {
		e.op("bra", next.label)
	}
}

// route returns the label to jump to for an edge.
func (e *emitter) route(from, to ir.Block) string {
	level := e.loops.Of(from)
	for level != nil && e.masks[level.Header] == "" {
		level = level.Parent
	}
	m := e.nextMuster(level)
	// A thread that returns holds up no vote, but one that waits to vote would hold up a barrier.
	returns := len(e.f.Blocks[to].Insts) == 1 && len(e.f.Blocks[to].Succs) == 0
	if m == nil || returns || e.masks[to] == "" && e.loops.Index(to) < m.at && e.loops.Contains(level, to) {
		return label(to)
	}
	e.awaited[to] = true
	return m.label
}

// leaveByMusters ends b in a kernel that has any.
func (e *emitter) leaveByMusters(b ir.Block) {
	succs := e.f.Blocks[b].Succs
	for i, s := range succs {
		guard := ""
		if i < len(succs)-1 {
			guard = "@" + e.operand(e.f.Arg(e.f.Terminator(b), 0)) + " "
		}
		to := e.route(b, s)
		if to != label(s) {
			e.op("mov.u32", e.heading, decimal(int64(s)))
		}
		e.op(guard+"bra", to)
	}
}
