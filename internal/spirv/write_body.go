package spirv

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// function is what the writer knows of the function that it is in.
type function struct {
	head, variables, prologue, code section

	cfg       *ir.CFG
	blocks    []blockInfo
	edges     []edge
	phiAt     []int32 // by phi, the word of code where its next operand goes
	bodyVals  []val
	label     uint32 // of the block being written
	pos, line ir.Pos // of the instruction, and as last written

	builtinCall call // reused
}

type blockInfo struct {
	label   uint32
	parents int32 // how many blocks lead to it
	edges   int32 // the last of those that leave it, plus one
	seen    ir.Value
	isMerge bool
}

// An edge is an operand of a phi, listed with the block that it comes from.
type edge struct {
	phi, value ir.Value
	previous   int32
	id, label  uint32 // once that block is written
}

func (w *writer) define(f *ir.Func) {
	info := &w.funcs[f.Index]
	w.user = &node{}
	id := w.functionOf(f)
	w.bodyVals = append(w.bodyVals[:0], make([]val, f.NumValues())...)
	w.scope = scope{f: f, vals: w.bodyVals, user: info.node, out: &w.code}
	w.head, w.variables, w.prologue, w.code = w.head[:0], w.variables[:0], w.prologue[:0], w.code[:0]
	w.pos, w.line = 0, 0

	params := w.header(&w.head, f, id)
	for i, p := range f.Params {
		w.vals[p.Value] = params[i]
		if byValue, ok := p.Attrs.Find("byval"); ok && w.copiesArguments(f) {
			w.vals[p.Value] = w.temporary(byValue.Type)
			w.store(w.vals[p.Value], w.load(params[i], w.plain(byValue.Type)))
		}
	}
	w.findEdges()
	w.head.add(spec.OpLabel, w.blocks[ir.Entry].label)
	for _, b := range w.cfg.Order {
		w.block(b)
	}
	for _, e := range w.edges {
		at := w.phiAt[e.phi]
		w.code[at], w.code[at+1], w.phiAt[e.phi] = e.id, e.label, at+2
	}
	w.code.add(spec.OpFunctionEnd)
	w.bodies = append(w.bodies, slices.Concat(w.head, w.variables, w.prologue, w.code))

	switch {
	case !f.IsKernel():
		w.link(id, &f.Symbol, false)
	case info.isCalled || info.isPointedTo:
		info.entry = w.wrapper(f)
	default:
		info.entry = info.node
	}
}

// wrapper writes a function that only calls the kernel f, since nothing may call an entry point.
func (w *writer) wrapper(f *ir.Func) *node {
	var out section
	w.user, w.out = &node{id: w.newID()}, &out
	params := w.header(&out, f, w.user.id)
	out.add(spec.OpLabel, w.newID())
	w.op(spec.OpFunctionCall, typ{}, append([]uint32{w.functionOf(f)}, mapped(params, val.ID)...)...)
	out.add(spec.OpReturn)
	out.add(spec.OpFunctionEnd)
	w.bodies = append(w.bodies, out)
	return w.user
}

// ID returns the id of x.
func (x val) ID() uint32 { return x.id }

// findEdges labels the blocks that can be reached, and lists with each the operands that it gives to phis.
func (w *writer) findEdges() {
	f := w.f
	w.cfg, w.edges = ir.NewCFG(f), w.edges[:0]
	w.blocks = append(w.blocks[:0], make([]blockInfo, len(f.Blocks))...)
	w.phiAt = slices.Grow(w.phiAt[:0], f.NumValues())[:f.NumValues()]
	for _, b := range w.cfg.Order {
		w.blocks[b].label = w.newID()
		for _, phi := range f.Phis(b) {
			w.blocks[b].parents = 0
			for i, pred := range f.Incoming(phi) {
				if from := &w.blocks[pred]; w.cfg.Reachable(pred) && from.seen != phi { // SPIR-V lists a block once
					w.edges = append(w.edges, edge{phi: phi, value: f.Arg(phi, i), previous: from.edges})
					from.edges, from.seen = int32(len(w.edges)), phi
					w.blocks[b].parents++
				}
			}
		}
	}
}

func (w *writer) block(b ir.Block) {
	f := w.f
	if w.label, w.line = w.blocks[b].label, 0; b != ir.Entry {
		w.code.add(spec.OpLabel, w.label)
	}
	insts := f.Blocks[b].Insts
	for _, v := range insts[:len(insts)-1] {
		in := f.Inst(v)
		if w.pos = in.Pos; in.Op == ir.OpPhi {
			var room [8]uint32
			operands := append(room[:0], make([]uint32, 2*w.blocks[b].parents)...)
			w.vals[v] = w.op(spec.OpPhi, w.typOf(f, v), operands...)
			w.phiAt[v] = int32(len(w.code) - len(operands))
			continue
		}
		if w.Lines && in.Pos != w.line && in.Op != ir.OpAlloca {
			w.writeLine()
		}
		first := w.bound
		x := w.instruction(v, in)
		w.vals[v] = x
		w.noteValue(x.Type)
		if note := f.Note(v); note != nil && note.Attached != nil && x.id >= first {
			w.instructionDecorations(x.id, note)
		}
	}
	for i := w.blocks[b].edges; i != 0; i = w.edges[i-1].previous {
		e := &w.edges[i-1]
		e.id, e.label = w.use(e.value, w.typOf(f, e.phi)), w.label
	}
	w.terminator(b, insts[len(insts)-1])
}

// noteValue declares what a value of type t needs, beyond what a pointer to one does.
func (w *writer) noteValue(t ir.Type) {
	if t.Elem() == ir.F16 {
		w.capability(spec.CapabilityFloat16)
	}
}

func (w *writer) writeLine() {
	if w.line = w.pos; w.pos == 0 {
		w.code.add(spec.OpNoLine)
		return
	}
	file := &w.files[w.pos.File()]
	if *file == 0 {
		*file = w.text(w.m.Files[w.pos.File()])
	}
	w.code.add(spec.OpLine, *file, uint32(w.pos.Line()), 0)
}

func (w *writer) terminator(b ir.Block, v ir.Value) {
	f, succs := w.f, w.f.Blocks[b].Succs
	label := func(i int) uint32 { return w.blocks[succs[i]].label }
	switch args := f.Args(v); f.Op(v) {
	case ir.OpBr:
		w.loopHint(b)
		w.code.add(spec.OpBranch, label(0))
	case ir.OpCondBr:
		cond := w.id(args[0])
		if w.loopHint(b); succs[0] == succs[1] {
			w.code.add(spec.OpBranch, label(0))
		} else {
			w.code.add(spec.OpBranchConditional, cond, label(0), label(1))
		}
	case ir.OpSwitch:
		words := []uint32{w.id(args[0]), label(0)}
		for i, c := range args[1:] {
			words = append(append(words, numberWords(f.Type(c), f.Inst(c).Bits())...), label(i+1))
		}
		w.code.add(spec.OpSwitch, words...)
	case ir.OpRet:
		if len(args) == 0 {
			w.code.add(spec.OpReturn)
		} else {
			w.code.add(spec.OpReturnValue, w.use(args[0], w.typOf(f, ir.None)))
		}
	case ir.OpUnreachable:
		w.code.add(spec.OpUnreachable)
	default:
		failf("%v is not supported", f.Op(v))
	}
}

// loopHint says how to unroll the loop that starts at header, if a branch back to it
// says so, and the loop has an exit that can stand as its merge block.
func (w *writer) loopHint(header ir.Block) {
	f := w.f
	for _, latch := range w.cfg.Preds(header) {
		note := f.Note(f.Terminator(latch))
		if note == nil || note.Unroll == 0 || !w.cfg.Dominates(header, latch) {
			continue
		}
		exit := cmp.Or(w.exit(latch, header, latch), w.exit(header, header, latch))
		if exit == ir.Entry {
			return
		}
		control := []uint32{spec.LoopControlUnroll}
		switch {
		case note.Unroll == 1:
			control[0] = spec.LoopControlDontUnroll
		case note.Unroll > 1 && w.MaxVersion < spec.V14:
			return
		case note.Unroll > 1:
			control = []uint32{spec.LoopControlPartialCount, uint32(note.Unroll)}
		}
		w.needEnumerant(spec.LoopControl, control[0])
		w.blocks[exit].isMerge = true
		w.code.add(spec.OpLoopMerge, append([]uint32{w.blocks[exit].label, w.blocks[latch].label}, control...)...)
		return
	}
}

// exit returns a successor of b that lies past the loop, or Entry.
func (w *writer) exit(b, header, latch ir.Block) ir.Block {
	for _, s := range w.f.Blocks[b].Succs {
		if w.cfg.Rank(s) > w.cfg.Rank(header) && !w.cfg.Dominates(s, latch) && !w.blocks[s].isMerge {
			return s
		}
	}
	return ir.Entry
}
