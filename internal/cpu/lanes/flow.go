package lanes

import "github.com/weftcompute/weft/internal/ir"

// This file builds structured control flow, and keeps track of which blocks
// dominate the current one: only their values may be used again.

// start moves on to block b, which all open blocks dominate.
func (e *emitter) start(b ir.Block) {
	e.Block = b
	e.isOpen = append(e.isOpen, make([]bool, len(e.F.Blocks)-len(e.isOpen))...)
	e.isOpen[b], e.open = true, append(e.open, b)
}

// close leaves open only the first depth blocks.
func (e *emitter) close(depth int) {
	for _, b := range e.open[depth:] {
		e.isOpen[b] = false
	}
	e.open = e.open[:depth]
}

// arm emits body from block b, and returns the block from which it goes on to join.
func (e *emitter) arm(b, join ir.Block, body func()) ir.Block {
	depth := len(e.open)
	e.start(b)
	body()
	e.Br(join)
	e.close(depth)
	return e.Block
}

// when emits "if cond { body }".
func (e *emitter) when(cond ir.Value, body func()) {
	if e.isTrue(cond) {
		body()
		return
	}
	then, join := e.F.NewBlock(), e.F.NewBlock()
	e.CondBr(cond, then, join)
	e.arm(then, join, body)
	e.start(join)
}

// branch emits "if cond { yes } else { no }". Each arm leaves its results in
// parts, which afterwards holds those of the arm that ran.
func (e *emitter) branch(cond ir.Value, parts []ir.Value, yes, no func()) {
	first, second, join := e.F.NewBlock(), e.F.NewBlock(), e.F.NewBlock()
	e.CondBr(cond, first, second)
	first = e.arm(first, join, yes)
	ifYes := append([]ir.Value(nil), parts...)
	second = e.arm(second, join, no)
	e.start(join)
	for i, ifNo := range parts {
		parts[i] = e.Phi(e.F.Type(ifNo))
		e.F.AddIncoming(parts[i], ifYes[i], first)
		e.F.AddIncoming(parts[i], ifNo, second)
	}
}

// repeat emits "do { body } while (what body returns)".
func (e *emitter) repeat(body func() ir.Value) {
	header := e.F.NewBlock()
	e.Br(header)
	e.start(header)
	again, exit := body(), e.F.NewBlock()
	e.CondBr(again, header, exit)
	e.start(exit)
}

// iterate is repeat with a value that each round hands to the next.
func (e *emitter) iterate(first ir.Value, body func(ir.Value) (next, again ir.Value)) {
	from := e.Block
	e.repeat(func() ir.Value {
		phi := e.Phi(e.F.Type(first))
		next, again := body(phi)
		e.F.AddIncoming(phi, first, from)
		e.F.AddIncoming(phi, next, e.Block)
		return again
	})
}

// exitIf leaves for a block that ends the function.
func (e *emitter) exitIf(cond ir.Value, exit ir.Block) {
	next := e.F.NewBlock()
	e.CondBr(cond, exit, next)
	e.start(next)
}

// in emits body at the end of another block, which is not yet terminated.
func (e *emitter) in(b ir.Block, body func()) {
	current := e.Builder
	e.Builder = ir.Builder{F: e.F, Block: b}
	body()
	e.Builder = current
}
