package opt

import (
	"slices"
	"sync"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// An editor holds a function while passes change it: a folding builder, the
// analyses of its control flow, and the values that have been replaced.
type editor struct {
	ir.Builder
	f *ir.Func

	pass    string
	changed bool // the pass found work of its own to do
	refold  bool // a rewrite is to fold even the instructions whose operands it leaves alone

	// Made on demand, and dropped by reshaped.
	cfg   *ir.CFG
	loops *analysis.Loops
	order []ir.Block

	to      table[ir.Value] // a value's replacement, which has its type
	scratch []ir.Value      // in a rewrite, the block that has been taken apart
	succs   []ir.Block      // and its successors
	state   []blockState
}

var editors = sync.Pool{New: func() any { return new(editor) }}

func newEditor(f *ir.Func) *editor {
	e := editors.Get().(*editor)
	e.open(f)
	return e
}

// open turns e to another function.
func (e *editor) open(f *ir.Func) {
	e.f, e.F, e.Fold, e.refold, e.to = f, f, true, false, e.to[:0]
	e.reshaped()
}

func (e *editor) release() {
	e.open(nil)
	editors.Put(e)
}

// like returns a function of type sig with no body, and otherwise like g.
func like(g *ir.Func, sig ir.Type) *ir.Func {
	f := g.Module.Detached(g.Name, sig)
	f.Symbol, f.CallConv, f.ReqdGroupSize, f.ReqdSubGroup = g.Symbol, g.CallConv, g.ReqdGroupSize, g.ReqdSubGroup
	for i, p := range g.Params {
		f.SetValueName(f.Params[i].Value, g.ValueName(p.Value))
		p.Value = f.Params[i].Value
		f.Params[i] = p
	}
	return f
}

// A table is a side table of values that grows with the function.
type table[T any] []T

func (t table[T]) get(v ir.Value) (x T) {
	if int(v) < len(t) {
		return t[v]
	}
	return x
}

func (t *table[T]) set(v ir.Value, x T) {
	if int(v) >= len(*t) {
		*t = append(*t, make([]T, 2*int(v)+64-len(*t))...)
	}
	(*t)[v] = x
}

// reshaped says that edges or blocks have changed.
func (e *editor) reshaped() { e.cfg, e.loops, e.order = nil, nil, nil }

func (e *editor) flow() *ir.CFG {
	if e.cfg == nil {
		e.cfg = ir.NewCFG(e.f)
	}
	return e.cfg
}

func (e *editor) forest() *analysis.Loops {
	if e.loops == nil {
		e.loops = analysis.FindLoops(e.f, e.flow())
	}
	return e.loops
}

func (e *editor) dominatorOrder() []ir.Block {
	if e.order == nil {
		e.order = analysis.DominatorOrder(e.f, e.flow())
	}
	return e.order
}

// resolve returns what now stands for v.
func (e *editor) resolve(v ir.Value) ir.Value {
	for w := e.to.get(v); w != ir.None; w = e.to.get(v) {
		v = w
	}
	return v
}

// resolveArgs reports whether any of v's operands has been replaced.
func (e *editor) resolveArgs(v ir.Value) (changed bool) {
	args := e.f.Args(v)
	for i, a := range args {
		if e.to.get(a) != ir.None {
			args[i], changed = e.resolve(a), true
		}
	}
	return changed
}

// substitute makes every operand its replacement.
func (e *editor) substitute() {
	if len(e.to) == 0 {
		return
	}
	for v := range e.insts {
		e.resolveArgs(v)
	}
	e.to = e.to[:0]
}

// insts yields every instruction, in no useful order.
func (e *editor) insts(yield func(ir.Value) bool) {
	for b := range e.f.Blocks {
		for _, v := range e.f.Blocks[b].Insts {
			if !yield(v) {
				return
			}
		}
	}
}

// has reports whether any instruction passes the test.
func (e *editor) has(test func(v ir.Value, in *ir.Inst) bool) bool {
	for v := range e.insts {
		if test(v, e.f.Inst(v)) {
			return true
		}
	}
	return false
}

// filter removes from their blocks the instructions that fail the test.
func (e *editor) filter(stays func(ir.Value) bool) {
	for b := range e.f.Blocks {
		data := &e.f.Blocks[b]
		data.Insts = slices.DeleteFunc(data.Insts, func(v ir.Value) bool { return !stays(v) })
	}
}

// before has emit add instructions just before the terminator of b.
func (e *editor) before(b ir.Block, emit func()) {
	data := &e.f.Blocks[b]
	last := len(data.Insts) - 1
	br := data.Insts[last]
	e.Block, data.Insts = b, data.Insts[:last]
	emit()
	e.f.Append(b, br)
}

// insertAfter puts a new instruction as soon after v as it can stand, without folding.
func (e *editor) insertAfter(v ir.Value, in ir.Inst, args ...ir.Value) ir.Value {
	b := e.f.Inst(v).Block
	in.Pos = e.Pos
	w, data := e.f.New(in, args...), &e.f.Blocks[b]
	e.f.Inst(w).Block = b
	data.Insts = slices.Insert(data.Insts, max(slices.Index(data.Insts, v)+1, len(e.f.Phis(b))), w)
	return w
}

// newAllocas puts variables made by alloca in the entry block. No rewrite may be under way.
func (e *editor) newAllocas(allocas []ir.Value) {
	entry := &e.f.Blocks[ir.Entry]
	entry.Insts = slices.Insert(entry.Insts, 0, allocas...)
}

// alloca returns a variable that is yet to be placed by newAllocas.
func (e *editor) alloca(t ir.Type, align int64) ir.Value {
	v := e.f.New(ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(ir.Private), Aux: uint32(t), Sub: uint8(ir.Aligned(align))}, e.f.Int(ir.I32, 1))
	e.f.Inst(v).Block = ir.Entry
	return v
}

// isSmall reports whether t is one of the types that the flat form has only for memory.
func isSmall(t ir.Type) bool { return t == ir.I8 || t == ir.I16 || t == ir.F16 }

// word returns the narrowest of i32 and i64 that has the given number of bits.
func word(bits int) ir.Type {
	if bits <= 32 {
		return ir.I32
	}
	return ir.I64
}

// asInt returns the bits of the scalar x as an integer of its width.
func (e *editor) asInt(x ir.Value) ir.Value {
	t := e.f.Type(x)
	if t.IsPtr() {
		return e.Op(ir.OpPtrToInt, ir.I64, x)
	}
	return e.Op(ir.OpBitcast, ir.Int(t.Bits()), x)
}

// fromInt returns the scalar of type t that has the low bits of the integer x.
func (e *editor) fromInt(x ir.Value, t ir.Type) ir.Value {
	if e.f.Type(x) == ir.I64 && t.Bits() < 32 {
		x = e.Op(ir.OpTrunc, ir.I32, x)
	}
	if x = e.Resize(x, ir.Int(t.Bits()), false); t.IsPtr() {
		return e.Op(ir.OpIntToPtr, t, x)
	}
	return e.Op(ir.OpBitcast, t, x)
}

// asWord returns the bits of the scalar x, zero-extended to a word.
func (e *editor) asWord(x ir.Value) ir.Value {
	return e.Resize(e.asInt(x), word(e.f.Type(x).Bits()), false)
}

// inSpace returns the pointer p with the type t.
func (e *editor) inSpace(p ir.Value, t ir.Type) ir.Value {
	if e.f.Type(p) == t {
		return p
	}
	return e.Op(ir.OpAddrSpaceCast, t, p)
}

// alignAt returns the alignment at an offset from an address with the given one.
func alignAt(align, offset int64) int64 {
	both := align | offset
	return both & -both
}
