package guard

import (
	"math/bits"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Options describe the launches that a kernel is checked for.
type Options struct {
	Fields  []Field
	Narrow  bool // as in opt.Facts
	Inner   bool // a buffer's pointer may be past the start of its object
	Sample  Sample
	NoTable bool // there is no ir.BoundTable: the only global objects are the buffers and variables
	Exact   bool // check every access that some launch could make stray, so that there is no Test
}

// A Result says what a checked kernel needs from its launches.
type Result struct {
	Objects  []Object
	Test     *Test // that a launch must pass, or nil
	Searches bool  // it uses ir.BoundTable
	Checks   int   // how many accesses have a check
}

type checker struct {
	ir.Builder
	Options
	Result
	f     *ir.Func
	order []ir.Block
	succs []ir.Block // of the block that is being rebuilt

	objectOf  []object   // by root
	bases     []ir.Value // by object; None for a field
	places    map[ir.Value]place
	buffer    []ir.Value
	escapes   []bool // by object
	constants []int  // the objects that are read-only
	exposed   []int  // the objects that a pointer of unknown origin may be made from, once needed
	guesses   int    // how many ir.BoundGuess words are in use
}

// A verdict is what the prover found of an access.
type verdict uint8

const (
	notAccess verdict = iota
	unproved
	nearby // its index fits 32 bits
	safe
	emitted // with an earlier one
)

// Check makes sure that no access of f, which opt.Restructure has been through,
// leaves its object. A stray access is skipped and reported by an ir.OpFault; a
// read gives zero. f needs opt.Finish afterwards.
func Check(f *ir.Func, opts Options) Result {
	c := &checker{Builder: ir.Builder{F: f, Fold: true}, Options: opts, f: f, order: ir.NewCFG(f).Order}
	c.distrust()
	for _, g := range f.Module.Globals {
		f.GlobalAddr(g) // one variable may point to another that the code does not name
	}
	c.objectOf = make([]object, f.NumValues())
	c.findObjects()
	chosen := c.followChoices()
	if c.findEscapes(); len(chosen) > 0 {
		c.addPlaces(chosen)
	}
	verdicts := c.judge()
	for _, b := range c.order {
		rest := f.Blocks[b].Insts
		c.rebuild(b, func(v ir.Value) {
			switch rest = rest[1:]; {
			case verdicts[v] == notAccess:
				f.Append(c.Block, v)
			case verdicts[v] != emitted && !c.accessRun(v, rest, verdicts):
				c.access(v, verdicts[v])
			}
		})
	}
	return c.Result
}

// distrust removes the source's promises. If one were broken, later passes could
// make an address disagree with its check.
func (c *checker) distrust() {
	f := c.f
	for _, b := range c.order {
		for _, v := range f.Blocks[b].Insts {
			f.Inst(v).Flags &^= ir.NUW | ir.NSW | ir.Exact | ir.Disjoint | ir.NonNeg | ir.SameSign | ir.InBounds | ir.Index
			for i, arg := range f.Args(v) {
				if f.IsUndef(arg) {
					zero := f.Zero(f.Type(arg))
					f.Args(v)[i] = zero
				}
			}
		}
	}
}

// rebuild empties block b and has each put its instructions back. It may go on in other blocks.
func (c *checker) rebuild(b ir.Block, each func(v ir.Value)) {
	f := c.f
	insts := f.Blocks[b].Insts
	c.Reset()
	c.Block, c.succs, f.Blocks[b].Insts = b, slices.Clone(f.Blocks[b].Succs), make([]ir.Value, 0, len(insts))
	for _, v := range insts {
		c.Pos = f.Inst(v).Pos
		each(v)
	}
	if c.Block == b {
		return
	}
	f.Blocks[c.Block].Succs = c.succs
	for _, s := range c.succs {
		for _, phi := range f.Phis(s) {
			for i, from := range f.Incoming(phi) {
				if from == b {
					f.Incoming(phi)[i] = c.Block
				}
			}
		}
	}
}

// accessSize returns how many bytes v touches at its first operand, or 0.
func accessSize(f *ir.Func, v ir.Value) int64 {
	switch f.Op(v) {
	case ir.OpLoad, ir.OpAtomicRMW, ir.OpCAS:
		return int64(f.Type(v).Bytes())
	case ir.OpStore:
		return int64(f.Type(f.Arg(v, 1)).Bytes())
	}
	return 0
}

// judge returns a verdict for each value.
func (c *checker) judge() []verdict {
	f := c.f
	verdicts := make([]verdict, f.NumValues())
	p := newProver(f, c.Sample, false)
	for _, b := range c.order {
		for _, v := range f.Blocks[b].Insts {
			size := accessSize(f, v)
			if size == 0 {
				continue
			}
			verdicts[v] = unproved
			root, offsets := c.chain(f.Arg(v, 0))
			at, chosen := c.places[root]
			if chosen {
				offsets = append(offsets, at.offset)
			}
			objects := at.among
			if o := c.origin(root); o > 0 {
				objects = []int{int(o - 1)}
			}
			if objects != nil && !slices.ContainsFunc(objects, func(o int) bool { return c.isForbidden(v, o) }) {
				p.ask(b)
				p.prove(func() bool {
					verdicts[v] = safe
					for _, o := range objects {
						verdicts[v] = min(verdicts[v], c.verdict(p, o, offsets, size))
					}
					// The check adds what lies before the pointer, which may be anything.
					if verdicts[v] == nearby && slices.ContainsFunc(objects, c.hasBefore) {
						verdicts[v] = unproved
					}
					if c.Exact && len(p.pending) > 0 {
						verdicts[v] = unproved
					}
					return verdicts[v] != unproved
				})
			}
		}
	}
	c.Test = p.finish()
	return verdicts
}

// isForbidden reports whether the access v may touch no part of an object.
func (c *checker) isForbidden(v ir.Value, object int) bool {
	return c.f.Op(v) != ir.OpLoad && c.Objects[object].ReadOnly
}

func (c *checker) verdict(p *prover, object int, offsets []ir.Value, size int64) verdict {
	offset, room := between(0, 0), between(c.Objects[object].Size, c.Objects[object].Size)
	for _, x := range offsets {
		offset = p.sum(offset, p.span(x), ir.I64)
	}
	if c.Objects[object].Size < 0 {
		room = p.leaf(c.bound(&p.Builder, ir.BoundSize, object))
	}
	if c.hasBefore(object) {
		offset = p.sum(offset, p.leaf(c.bound(&p.Builder, ir.BoundBefore, object)), ir.I64)
	}
	if room.isTame() && p.within(offset, span{constant(0), room.lo.plus(-size)}) {
		return safe
	}
	// Cut to 32 bits, an index in this range is within a narrow object only if it was before.
	scale := c.commonScale(offsets)
	if c.Narrow && p.within(offset, between((ir.MaxNarrowObject-1<<32)<<scale, (1<<32-1)<<scale)) {
		return nearby
	}
	return unproved
}

// maxScale bounds the factors of two that are taken out of an offset.
const maxScale = 12

// commonScale returns how many factors of two all the offsets plainly have.
func (c *checker) commonScale(offsets []ir.Value) int {
	scale := maxScale
	for _, x := range offsets {
		_, factor := c.factor(x)
		scale = min(scale, bits.TrailingZeros64(uint64(factor)))
	}
	return scale
}

// factor returns x as a value, None for one, times a constant.
func (c *checker) factor(x ir.Value) (ir.Value, int64) {
	if n, ok := c.f.ConstInt(x); ok {
		return ir.None, n
	}
	if op := c.f.Op(x); op == ir.OpMul || op == ir.OpShl {
		if n, ok := c.f.ConstInt(c.f.Arg(x, 1)); ok && op == ir.OpMul {
			return c.f.Arg(x, 0), n
		} else if ok && uint64(n) < 63 {
			return c.f.Arg(x, 0), 1 << n
		}
	}
	return x, 1
}

// maxChain is the longest chain of offsets that is sure to be narrowed as a whole.
const maxChain = 8

// access emits v with the check that it needs.
func (c *checker) access(v ir.Value, found verdict) {
	f := c.f
	p, size := f.Arg(v, 0), accessSize(f, v)
	root, offsets := c.chain(p)
	o := c.origin(root)
	if o == unknown {
		c.guarded(v, c.search(v, root, offsets), noObject, func() ir.Value { return c.Op(ir.OpPtrToInt, ir.I64, p) })
		return
	}
	if _, chosen := c.places[root]; chosen || len(offsets) > maxChain {
		// Narrowing is exact only for offsets from a pointer that is in the object.
		at := c.placeOf(p)
		p = c.Binary(ir.OpPtrAdd, at.base, at.offset)
		f.Args(v)[0] = p
		if chosen {
			offsets = append(offsets, c.places[root].offset)
		}
	}
	if found == safe {
		f.Append(c.Block, v)
		return
	}
	at := c.rootPlace(root)
	if at.before != ir.None {
		offsets = append(offsets, at.before)
	}
	ok := c.inRange(offsets, at.size, size, found == nearby)
	for _, i := range c.constants {
		if c.isForbidden(v, i) {
			ok = c.Binary(ir.OpAnd, ok, c.Cmp(ir.NE, at.index, f.Int(ir.I64, int64(i))))
		}
	}
	if o != several {
		c.guarded(v, ok, uint32(o-1), func() ir.Value { return c.total(f.Zero(ir.I64), offsets) })
		return
	}
	c.guarded(v, ok, inDetail, func() ir.Value {
		const limit = 1<<(offsetBits-1) - 1
		offset := c.Imm(ir.OpSMax, c.Imm(ir.OpSMin, c.total(f.Zero(ir.I64), offsets), limit), -limit)
		return c.Binary(ir.OpOr, c.Imm(ir.OpShl, at.index, offsetBits), c.Imm(ir.OpAnd, offset, 1<<offsetBits-1))
	})
}

// inRange returns whether size bytes at the sum of the offsets lie within room bytes.
func (c *checker) inRange(offsets []ir.Value, room ir.Value, size int64, short bool) ir.Value {
	scale := int64(c.commonScale(offsets))
	index := c.f.Zero(ir.I64)
	for _, x := range slices.Backward(offsets) {
		x, factor := c.factor(x)
		term := c.f.Int(ir.I64, factor>>scale)
		if x != ir.None {
			term = c.Binary(ir.OpMul, x, term)
		}
		index = c.Binary(ir.OpAdd, index, term)
	}
	count := c.Imm(ir.OpLShr, c.Imm(ir.OpSMax, c.Imm(ir.OpAdd, room, 1<<scale-size), 0), scale)
	if short {
		index, count = c.Resize(index, ir.I32, false), c.Resize(count, ir.I32, false)
	}
	return c.Cmp(ir.ULT, index, count)
}

// guarded emits the access v if ok holds, and a fault otherwise.
func (c *checker) guarded(v, ok ir.Value, object uint32, detail func() ir.Value) {
	f := c.f
	if ok == f.Bool(true) {
		f.Append(c.Block, v)
		return
	}
	c.Checks++
	in, fault := *f.Inst(v), ir.StrayWrite
	if in.Op == ir.OpLoad {
		fault = ir.StrayRead
	}
	good, bad, join := f.NewBlock(), f.NewBlock(), f.NewBlock()
	c.CondBr(ok, good, bad)
	c.Block, f.Blocks[bad].Cold = bad, true
	c.Emit(ir.Inst{Op: ir.OpFault, Sub: uint8(fault), Aux: object<<sizeBits | uint32(accessSize(f, v))}, detail())
	c.Br(join)
	c.Block = good
	made := c.Emit(in, f.Args(v)...)
	if in.Type == ir.Void {
		c.Br(join)
		c.Block = join
		return
	}
	// A phi cannot have the types that exist only for memory.
	t := in.Type
	if t == ir.F16 {
		made = c.Op(ir.OpBitcast, ir.I16, made)
	}
	if t.Bits() < 32 {
		made = c.Op(ir.OpZExt, ir.I32, made)
	}
	c.Br(join)
	c.Block = join
	phi := c.Phi(f.Type(made))
	f.AddIncoming(phi, made, good)
	f.AddIncoming(phi, f.Zero(f.Type(made)), bad)
	// v becomes the result, so that its users need not change.
	switch {
	case t == ir.F16:
		f.Set(v, ir.Inst{Op: ir.OpBitcast, Type: t}, c.Op(ir.OpTrunc, ir.I16, phi))
	case t.Bits() < 32:
		f.Set(v, ir.Inst{Op: ir.OpTrunc, Type: t}, phi)
	default:
		c.alias(v, phi)
	}
	f.Append(join, v)
}

// alias makes v an instruction that folds to x.
func (c *checker) alias(v, x ir.Value) {
	c.f.Set(v, ir.Inst{Op: ir.OpSelect, Type: c.f.Type(x)}, c.f.Bool(true), x, x)
}
