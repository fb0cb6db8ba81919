package interp

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/weftcompute/weft/internal/ir"
)

// An item is a work-item that is under way. Its stacks are reused for the next.
type item struct {
	frame
	group *group
	id    [3]int // within the group
	state state
	fuel  int // what is left of its turn
	order ordering

	meeting *meeting // the last that it came to

	callers   []frame
	registers []cell
	private   []object // its variables, in the order of their addresses
	stack     []byte   // their contents
	pointers  []cell   // for each word of stack, the last pointer stored there
	charged   int      // its share of group.bytes

	cells, moved []cell // scratch
	bytes        []byte // scratch
}

// A frame is a call that has not returned.
type frame struct {
	fn      *function
	pc      int
	r       []cell
	base    int  // where r starts in item.registers
	private int  // how many variables its callers have
	result  span // in its caller's registers
}

type state uint8

const (
	running   state = iota
	waiting         // at a barrier
	gathering       // at a meeting of its sub-group
	ended
)

// A turn is measured in instructions. It is short, so that a cancelled launch
// ends soon; and a synchronising access uses up much of it, so that a work-item
// which waits for another soon lets that one run.
const (
	turn     = 1 << 16
	syncCost = turn / 64
)

// start makes w the work-item with the given id, at the start of the kernel.
func (w *item) start(id [3]int) {
	w.id, w.state, w.frame = id, running, frame{}
	w.callers, w.private, w.stack = w.callers[:0], w.private[:0], w.stack[:0]
	w.order = ordering{}
	w.enter(w.group.kernel.entry, w.group.args, span{})
	for _, f := range w.group.fields {
		w.remember(w.r[w.fn.params[f.param].start].bits+f.offset, f.cell)
	}
}

// takeTurn runs w until it ends, waits or has had its turn.
func (w *item) takeTurn() {
	for w.fuel = turn; w.fuel > 0; w.fuel-- {
		w.pc++
		w.fn.code[w.pc-1](w, w.r)
	}
}

func (w *item) stop(s state) { w.state, w.fuel = s, 0 }

// gather returns a copy of the given registers, which is good until the next.
func (w *item) gather(r []cell, spans []span) []cell {
	w.cells = w.cells[:0]
	for _, s := range spans {
		w.cells = append(w.cells, s.of(r)...)
	}
	return w.cells
}

func (w *item) enter(fn *function, args []cell, result span) {
	if len(w.callers) >= maxCallDepth {
		w.fail("calls nest more than %d deep", maxCallDepth)
	}
	base := w.base + len(w.r)
	if end := base + fn.registers; end > len(w.registers) {
		w.charge(end, len(w.stack))
		w.registers = slices.Grow(w.registers, end-len(w.registers))[:end]
	}
	w.callers = append(w.callers, w.frame)
	w.frame = frame{fn: fn, r: w.registers[base:][:fn.registers], base: base, private: len(w.private), result: result}
	w.fuel -= copy(w.r, fn.constants) / 16
	for _, p := range fn.params {
		args = args[copy(p.of(w.r), args):]
		if p.byval != nil {
			own := w.allocate(p.byval, 1)
			w.copyMemory(own, w.r[p.start], p.byval.size)
			w.r[p.start] = own
		}
	}
}

func (w *item) leave(values []cell) {
	if len(w.callers) == 1 {
		w.group.checker.end(w)
	}
	callee := w.frame
	w.frame, w.callers = w.callers[len(w.callers)-1], w.callers[:len(w.callers)-1]
	if len(w.callers) == 0 {
		w.stop(ended)
		return
	}
	w.r = w.registers[w.base:][:len(w.r)] // they may have moved
	copy(callee.result.of(w.r), values)
	w.release(callee.private)
}

// charge fails unless w may have so many registers and bytes of stack.
func (w *item) charge(registers, stack int) {
	total := registers*int(unsafe.Sizeof(cell{})) + stack
	if total > maxItemBytes {
		w.fail("it needs more than %d MiB of private memory", maxItemBytes>>20)
	}
	if total > w.charged {
		w.group.bytes, w.charged = w.group.bytes+total-w.charged, total
	}
	if w.group.bytes > maxGroupBytes {
		w.fail("its group needs more than %d MiB of private memory", maxGroupBytes>>20)
	}
}

func (w *item) query(q ir.Query, dim int) int {
	g := w.group
	switch q {
	case ir.GlobalID:
		return g.Offset[dim] + g.id[dim]*g.Local[dim] + w.id[dim]
	case ir.LocalID:
		return w.id[dim]
	case ir.GroupID:
		return g.id[dim]
	case ir.GlobalSize:
		return g.Global[dim]
	case ir.LocalSize:
		return g.Local[dim]
	case ir.NumGroups:
		return g.groups[dim]
	case ir.GlobalOffset:
		return g.Offset[dim]
	}
	return g.Dims
}

// position returns the innermost source line that w is at. Builtins have none.
func (w *item) position() ir.Pos { return cmp.Or(innermost([]frame{w.frame}), innermost(w.callers)) }

func innermost(frames []frame) ir.Pos {
	for _, f := range slices.Backward(frames) {
		if f.pc > 0 && f.fn.pos[f.pc-1] != 0 {
			return f.fn.pos[f.pc-1]
		}
	}
	return 0
}
