package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Limits on a kernel with its calls inlined.
const (
	maxInstructions = 1 << 21
	maxCallDepth    = 1000
)

// growth returns how many instructions a kernel may have, given those of its
// functions, before the large ones are shared. Tests change it.
var growth = func(size int) int { return 1<<18 + 2*size }

// inline builds the kernel anew with every call replaced by a copy of its callee,
// or if that is too much, by a jump to a shared copy (share.go).
// Only blocks that are reached get copied, so constant arguments prune branches.
// On the way, constant expressions become instructions, OpGEP becomes OpPtrAdd,
// allocas move to the entry, and every access gets an alignment.
func inline(e *editor) {
	kernel, size := e.f, 0
	for _, g := range kernel.Module.Funcs {
		size += g.NumValues()
	}
	limit := min(growth(size), maxInstructions)
	if n := newInliner(e, kernel, size, limit); n.copyKernel(kernel) {
		return
	}
	n := newInliner(e, kernel, size, maxInstructions)
	if canShare(kernel.Module) {
		n.chooseShared(kernel, limit/2)
		n.startMachine()
		kernel = n.callees[kernel.Index].body
	}
	if !n.copyKernel(kernel) {
		n.refuse("more than %d instructions once its calls are inlined", maxInstructions)
	}
}

type inliner struct {
	*editor
	types   *ir.Types
	callees []callee // by index in the module
	machine *machine // nil if nothing is shared
	allocas []ir.Value
	depth   int
	room    int // for instructions; once it is negative, no more is copied
}

type callee struct {
	body    *ir.Func
	active  bool
	calls   []*ir.Func // one for each call in body, if there is a machine
	routine *routine   // nil unless it is shared
}

func newInliner(e *editor, kernel *ir.Func, size, room int) *inliner {
	n := &inliner{editor: e, types: &kernel.Module.Types, callees: make([]callee, len(kernel.Module.Funcs)), room: room}
	e.open(n.signature(kernel))
	e.f.Grow(2 * size)
	e.Reset()
	e.Block = e.f.NewBlock()
	return n
}

// copyKernel reports whether there was room.
func (n *inliner) copyKernel(kernel *ir.Func) bool {
	args := make([]ir.Value, len(kernel.Params))
	for i, p := range kernel.Params {
		args[i] = n.argument(n.f.Params[i].Value, kernel.Type(p.Value))
	}
	n.body(kernel, args, 0)
	if n.Ret(); n.machine != nil {
		n.finishMachine()
	}
	if n.room < 0 {
		return false
	}
	n.newAllocas(n.allocas)
	if n.prune(); n.machine != nil {
		n.spillAcrossCases()
	}
	return true
}

// A frame is a copy of a function in the making.
type frame struct {
	g       *ir.Func
	values  []ir.Value
	copies  []blockCopy
	allocas []ir.Value
	work    []ir.Block // of g, in the order of discovery, which puts dominators first
}

type blockCopy struct{ first, last ir.Block } // Entry where there is none, but for g's own

// signature returns an empty function with the kernel's parameters as the flat form has them.
func (n *inliner) signature(kernel *ir.Func) *ir.Func {
	params, types := slices.Clone(kernel.Params), make([]ir.Type, len(kernel.Params))
	for i, p := range params {
		t := kernel.Type(p.Value)
		switch {
		case p.Attrs.Has("byval"):
			t = ir.Ptr(ir.Constant)
		case t.IsVector() || t.IsAggregate():
			params[i].Attrs, t = ir.Attrs{{Key: "byval", Type: t}}, ir.Ptr(ir.Constant)
		case !t.IsPtr() && t != ir.F16 && t != ir.F32 && t != ir.F64:
			t = ir.Int(8 * int(n.types.Size(t)))
		}
		types[i] = t
	}
	f := like(kernel, n.types.Func(ir.Void, types...))
	for i, p := range params {
		f.Params[i].Attrs = p.Attrs
	}
	return f
}

// argument returns the value of type t that the flat kernel's parameter stands for.
func (n *inliner) argument(param ir.Value, t ir.Type) ir.Value {
	switch {
	case t.IsVector() || t.IsAggregate():
		return n.Load(t, param, ir.Aligned(n.types.Align(t)))
	case t.IsPtr() || n.typeOf(t) == n.f.Type(param):
		return param
	}
	return n.fromInt(param, t)
}

// body copies g to the end of the current block, and returns its result. The
// builder is left where g has returned to.
func (n *inliner) body(g *ir.Func, args []ir.Value, pos ir.Pos) ir.Value {
	fr := frame{g: g, values: make([]ir.Value, g.NumValues()), copies: make([]blockCopy, len(g.Blocks))}
	firstCase := n.numCases()
	for i, p := range g.Params {
		fr.values[p.Value] = n.byValue(&fr, p, args[i])
	}
	type exit struct {
		block  ir.Block
		result ir.Value
	}
	exits := make([]exit, 0, 4)
	fr.copies[ir.Entry].first, fr.work = n.Block, append(make([]ir.Block, 0, len(g.Blocks)), ir.Entry)
	for i := 0; i < len(fr.work); i++ {
		b := fr.work[i]
		n.Block = fr.copies[b].first
		for _, v := range g.Blocks[b].Insts {
			if n.Pos = g.Inst(v).Pos; n.Pos == 0 {
				n.Pos = pos
			}
			n.room--
			switch op := g.Op(v); {
			case op == ir.OpRet && len(g.Args(v)) > 0:
				result := n.value(&fr, g.Arg(v, 0))
				exits = append(exits, exit{n.Block, result})
			case op == ir.OpRet:
				exits = append(exits, exit{block: n.Block})
			case op.IsTerminator():
				n.branch(&fr, b, v)
			case op == ir.OpBarrier && n.machine != nil:
				n.wait()
			default:
				fr.values[v] = n.copy(&fr, v)
			}
		}
		fr.copies[b].last = n.Block
	}
	n.fillPhis(&fr)
	if n.allocas = append(n.allocas, fr.allocas...); n.numCases() > firstCase {
		n.pin(fr.allocas...)
	}
	if len(exits) == 1 {
		n.Block = exits[0].block
		return exits[0].result
	}
	after, result := n.f.NewBlock(), ir.None
	if n.Block = after; g.Result() != ir.Void {
		result = n.Phi(n.typeOf(g.Result()))
	}
	for _, x := range exits {
		if n.Block = x.block; result != ir.None {
			n.f.AddIncoming(result, x.result, x.block)
		}
		n.Br(after)
	}
	n.Block = after
	return result
}

// byValue gives a callee its own copy of an argument that is passed by pointer.
// A kernel that only reads one does so in place, in the Constant space.
func (n *inliner) byValue(fr *frame, p ir.Param, arg ir.Value) ir.Value {
	g := fr.g
	byval, ok := p.Attrs.Find("byval")
	if !ok || n.depth == 0 && isOnlyRead(g, p.Value) {
		return arg
	}
	own := n.alloca(byval.Type, 0)
	fr.allocas = append(fr.allocas, own)
	n.f.SetValueName(own, g.ValueName(p.Value))
	align := n.types.Align(byval.Type)
	if stated := p.Attrs.Align(); stated > 0 {
		align = stated
		n.f.Inst(own).Sub = uint8(ir.Aligned(max(align, n.types.Align(byval.Type))))
	}
	n.Emit(ir.Inst{Op: ir.OpMemCopy, Aux: uint32(ir.Aligned(align))}, own, arg, n.f.Int(ir.I64, n.types.Size(byval.Type)))
	return n.inSpace(own, g.Type(p.Value))
}

// isOnlyRead reports whether g does nothing with the pointer p but move it and read through it.
func isOnlyRead(g *ir.Func, p ir.Value) bool {
	moves := func(v ir.Value) bool {
		op := g.Op(v)
		return (op == ir.OpGEP || op == ir.OpPtrAdd || op == ir.OpBitcast || op == ir.OpAddrSpaceCast) && isLegal(g.Type(v))
	}
	derived := make([]bool, g.NumValues())
	derived[p] = true
	order := ir.NewCFG(g).Order
	for _, b := range order {
		for _, v := range g.Blocks[b].Insts {
			derived[v] = moves(v) && derived[g.Arg(v, 0)]
		}
	}
	for _, b := range order {
		for _, v := range g.Blocks[b].Insts {
			for i, a := range g.Args(v) {
				if derived[a] && !derived[v] && g.Op(v) != ir.OpLoad && (g.Op(v) != ir.OpMemCopy || i != 1) {
					return false
				}
			}
		}
	}
	return true
}

// branch copies the terminator v of b, without the edges that cannot be taken.
func (n *inliner) branch(fr *frame, b ir.Block, v ir.Value) {
	op, succs := fr.g.Op(v), fr.g.Blocks[b].Succs
	var buf [4]ir.Value
	args := n.values(fr, buf[:0], fr.g.Args(v))
	if len(args) > 0 && n.f.Op(args[0]) == ir.OpConst {
		taken := slices.Index(args[1:], args[0]) + 1
		if op == ir.OpCondBr && args[0] == n.f.Bool(false) {
			taken = 1
		}
		op, args, succs = ir.OpBr, nil, succs[taken:taken+1]
	}
	br := n.Terminate(op, args, succs...)
	n.f.SetNote(br, unrollNote(fr.g.Note(v)))
	for i, s := range succs {
		if fr.copies[s].first == ir.Entry {
			fr.copies[s].first, fr.work = n.f.NewBlock(), append(fr.work, s)
		}
		n.f.Blocks[n.Block].Succs[i] = fr.copies[s].first
	}
}

func unrollNote(note *ir.Note) *ir.Note {
	if note == nil || note.Unroll == 0 {
		return nil
	}
	return &ir.Note{Unroll: note.Unroll}
}

// fillPhis gives the copied phis an operand for each edge that was copied.
func (n *inliner) fillPhis(fr *frame) {
	for _, b := range fr.work {
		from := fr.copies[b].last
		for _, s := range fr.g.Blocks[b].Succs {
			succs := n.f.Blocks[from].Succs
			if len(fr.g.Phis(s)) == 0 || len(succs) == 1 && succs[0] != fr.copies[s].first {
				continue
			}
			n.before(from, func() {
				for _, phi := range fr.g.Phis(s) {
					n.f.AddIncoming(fr.values[phi], n.value(fr, fr.g.PhiArg(phi, b)), from)
				}
			})
			if len(succs) == 1 {
				break
			}
		}
	}
}

func (n *inliner) call(g *ir.Func, sig ir.Type, args []ir.Value) ir.Value {
	switch {
	case g == nil:
		n.refuse("indirect calls are not supported")
	case g.IsDecl():
		n.refuse("call of %s, which is not defined", g.Name)
	case sig != g.Sig || len(args) != len(g.Params):
		n.refuse("call of %s with a type other than its own, or with variable arguments", g.Name)
	case n.room < 0:
		return n.f.Undef(n.typeOf(g.Result()))
	}
	c := n.enter(g)
	defer n.leave(c)
	switch {
	case c.routine != nil:
		return n.callShared(g, c.routine, args)
	case c.body != nil:
	case len(g.Blocks) == 1:
		c.body = g
	default:
		c.body = promoted(g) // so that constant arguments can decide its branches
	}
	return n.body(c.body, args, n.Pos)
}

func (n *inliner) enter(g *ir.Func) *callee {
	c := &n.callees[g.Index]
	switch {
	case c.active:
		n.refuse("recursion is not supported (%s calls itself)", g.Name)
	case n.depth == maxCallDepth:
		n.refuse("calls are nested more than %d deep", maxCallDepth)
	}
	c.active, n.depth = true, n.depth+1
	return c
}

func (n *inliner) leave(c *callee) { c.active, n.depth = false, n.depth-1 }

// promoted returns g with its variables in SSA form, and no wide join.
func promoted(g *ir.Func) *ir.Func {
	if g.Op(g.Blocks[ir.Entry].Insts[0]) != ir.OpAlloca && len(g.Blocks) <= maxJoin {
		return g
	}
	e := newEditor(g.Clone())
	defer e.release()
	e.Fold = false
	e.prune()
	narrowJoins(e)
	promote(e)
	return e.f
}
