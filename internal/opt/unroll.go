package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// The most instructions that unrolling a loop may make.
const (
	plainBudget   = 512
	barrierBudget = 320     // each copy of a barrier is another region for the CPU
	stagesBudget  = 1 << 12 // in a hot kernel, where each copy of a butterfly or a tree then has constant distances
	arrayBudget   = 1 << 13 // where a private array can then live in registers
	askedBudget   = 1 << 15 // where the source asks
	quickBudget   = 128     // in any case, where compiling is to be quick
	passBudget    = 1 << 16 // for all loops together

	maxPlainTrips    = 32
	maxPromotedArray = 1024 // bytes
)

// unroll replaces loops that have a constant limit on their trips with that many copies.
// Where the source asks for some other number of copies, it makes those inside the loop.
// It takes the innermost that it can; the loops round them wait for its next run.
func unroll(e *editor) {
	if len(e.forest().All) == 0 {
		return
	}
	e.addPreheaders()
	e.addLatches()
	loops, arrays := e.forest(), e.countedArrays()
	trips := make([]int, len(e.f.Blocks)) // by header; -1 if a loop inside is unrolled
	partly := make([]bool, len(e.f.Blocks))
	left, most := passBudget, passBudget
	if e.f.Attrs.Has(quickAttr) {
		most = quickBudget
	}
	for _, l := range slices.Backward(loops.All) {
		if trips[l.Header] == 0 {
			limit, size := e.tripLimit(l, arrays)
			limit = min(limit, min(left, most)/size)
			if trips[l.Header] = e.countTrips(l, limit); trips[l.Header] == 0 && min(e.hint(l), limit) > 1 {
				trips[l.Header], partly[l.Header] = min(e.hint(l), limit), true
			}
			left -= trips[l.Header] * size
		}
		if trips[l.Header] != 0 && l.Parent != nil {
			trips[l.Parent.Header] = -1
		}
	}
	if left == passBudget {
		return
	}
	e.demote(func(def, use ir.Block) bool {
		for l := loops.Of(def); l != nil && !loops.Contains(l, use); l = l.Parent {
			if trips[l.Header] > 0 {
				return true
			}
		}
		return false
	})
	e.f.Grow(passBudget - left)
	u := unroller{editor: e, blocks: make([]ir.Block, len(e.f.Blocks))}
	for _, l := range loops.All {
		if trips[l.Header] > 0 {
			u.Block = e.cfg.Preds(l.Header)[0]
			start := &e.f.Blocks[u.Block]
			start.Insts, start.Succs = start.Insts[:len(start.Insts)-1], nil
			u.unroll(l, u.Block, trips[l.Header], partly[l.Header])
		}
	}
	e.reshaped()
	e.prune()
	promote(e)
	e.changed = true
}

// tripLimit returns the most trips for which l is worth unrolling, and its size.
func (e *editor) tripLimit(l *analysis.Loop, arrays table[bool]) (trips, size int) {
	f, preds := e.f, e.cfg.Preds(l.Header)
	if len(preds) != 2 || e.loops.Of(preds[1]) != l || len(l.Blocks) > askedBudget/16 {
		return 0, 1
	}
	var barrier, array bool
	for _, b := range l.Blocks {
		size += len(f.Blocks[b].Insts) - len(f.Phis(b))
		for _, v := range f.Blocks[b].Insts {
			barrier = barrier || f.Op(v) == ir.OpBarrier
			if isAccess(f.Op(v)) && !array {
				base, _ := e.f.SplitOffset(f.Arg(v, 0))
				array = f.Op(base) == ir.OpPtrAdd && arrays.get(e.rootOf(base))
			}
		}
	}
	switch {
	case array && !barrier:
		trips = arrayBudget / size
	case barrier && f.Attrs.Has(hotAttr) && slices.ContainsFunc(f.Phis(l.Header), func(phi ir.Value) bool { return e.shifts(phi, preds[1]) }):
		trips = min(stagesBudget/size, maxPlainTrips)
	case l.Inner && barrier:
		trips = min(barrierBudget/size, maxPlainTrips)
	case l.Inner:
		trips = min(plainBudget/size, maxPlainTrips)
	}
	switch hint := e.hint(l); {
	case hint == 1:
		return 1, size
	case hint < 0:
		return askedBudget / size, size
	default:
		return max(trips, min(hint, askedBudget/size), 1), size
	}
}

// shifts reports whether phi comes back from the latch doubled or halved, one or more times.
func (e *editor) shifts(phi ir.Value, latch ir.Block) bool {
	next := e.f.PhiArg(phi, latch)
	op := e.f.Op(next)
	return (op == ir.OpShl || op == ir.OpLShr || op == ir.OpAShr) && e.f.Arg(next, 0) == phi
}

// hint returns what the source says of unrolling l, as in ir.Note.
func (e *editor) hint(l *analysis.Loop) int {
	if note := e.f.Note(e.f.Terminator(e.cfg.Preds(l.Header)[1])); note != nil {
		return note.Unroll
	}
	return 0
}

// rootOf returns the first pointer on the way back from p that is not an OpPtrAdd.
func (e *editor) rootOf(p ir.Value) ir.Value {
	for range maxOffsets {
		if e.f.Op(p) != ir.OpPtrAdd {
			break
		}
		p = e.f.Arg(p, 0)
	}
	return p
}

// countedArrays marks the small allocas that are only indexed by loop counters.
func (e *editor) countedArrays() (arrays table[bool]) {
	f := e.f
	for _, v := range f.Blocks[ir.Entry].Insts {
		if in := f.Inst(v); in.Op == ir.OpAlloca {
			arrays.set(v, f.Module.Types.Size(ir.Type(in.Aux)) <= maxPromotedArray)
		}
	}
	if arrays == nil {
		return nil
	}
	for v := range e.insts {
		if root := e.rootOf(v); root != v && arrays.get(root) && !e.isCounted(f.Arg(v, 1), 8) {
			arrays[root] = false
		}
	}
	return arrays
}

// isCounted reports whether v is made of constants and of counters that start from such values.
func (e *editor) isCounted(v ir.Value, depth int) bool {
	switch in := e.f.Inst(v); {
	case in.Op == ir.OpConst:
		return true
	case depth == 0:
		return false
	case in.Op == ir.OpPhi && e.isHeader(in.Block):
		return e.isCounted(e.f.PhiArg(v, e.cfg.Preds(in.Block)[0]), depth-1)
	default:
		return (in.Op.IsLanewise() || in.Op == ir.OpPhi && len(e.f.Args(v)) == 2) && !slices.ContainsFunc(e.f.Args(v), func(a ir.Value) bool { return !e.isCounted(a, depth-1) })
	}
}

// countTrips returns the most times that l's header can run, or 0 if that may be more
// than limit. It finds out from the tests that each trip comes to, the last first.
func (e *editor) countTrips(l *analysis.Loop, limit int) int {
	for test := e.cfg.Preds(l.Header)[1]; limit > 0 && e.loops.Contains(l, test); test = e.cfg.Idom(test) {
		if !e.exits(l, test) || e.loops.Of(test) != l {
			continue
		}
		if trips := e.tripsUntil(l, test, limit); trips > 0 {
			return trips
		}
	}
	return 0
}

// tripsUntil is countTrips for one test, whose arithmetic it runs.
func (e *editor) tripsUntil(l *analysis.Loop, test ir.Block, limit int) int {
	f, preds := e.f, e.cfg.Preds(l.Header)
	cond, leaves := f.Arg(f.Terminator(test), 0), uint64(1)
	if e.loops.Contains(l, f.Blocks[test].Succs[0]) {
		leaves = 0
	}

	type counter struct {
		phi, next ir.Value
		bits      uint64
		known     bool
	}
	var counters, later []counter
	for _, phi := range f.Phis(l.Header) {
		if bits, ok := f.ConstBits(f.PhiArg(phi, preds[0])); ok && f.Type(phi).IsInt() && len(counters) < 16 {
			counters = append(counters, counter{phi, f.PhiArg(phi, preds[1]), bits, true})
		}
	}
	var value func(v ir.Value, depth int) (uint64, bool)
	value = func(v ir.Value, depth int) (uint64, bool) {
		if i := slices.IndexFunc(counters, func(c counter) bool { return c.phi == v }); i >= 0 {
			return counters[i].bits, true
		}
		if depth == 0 || !e.loops.Contains(l, f.Inst(v).Block) {
			return f.ConstBits(v)
		}
		return e.evaluate(v, func(a ir.Value) (uint64, bool) { return value(a, depth-1) })
	}
	const depth = 5
	for trips := 1; trips <= limit; trips++ {
		if bits, known := value(cond, depth); known && bits == leaves {
			return trips
		} else if !known && (f.Op(cond) == ir.OpICmp || len(counters) == 0) {
			return 0
		}
		later = later[:0]
		for _, c := range counters {
			if c.bits, c.known = value(c.next, depth); c.known {
				later = append(later, c)
			}
		}
		counters, later = later, counters
	}
	return 0
}

type unroller struct {
	*editor
	values table[ir.Value] // the copies in this trip
	blocks []ir.Block
	taken  []ir.Value // branches that are known to go their first way
}

func (u *unroller) value(v ir.Value) ir.Value {
	if w := u.values.get(v); w != ir.None {
		return w
	}
	return v
}

// unroll puts copies of l, as it is entered from preheader, at the end of the current
// block. If they are only part of its trips, the last leads back to the first.
func (u *unroller) unroll(l *analysis.Loop, preheader ir.Block, trips int, partly bool) {
	f, phis, start, latch := u.f, u.f.Phis(l.Header), u.Block, u.cfg.Preds(l.Header)[1]
	entering := make([]ir.Value, len(phis))
	for i, phi := range phis {
		entering[i] = f.PhiArg(phi, preheader)
	}
	var header ir.Block
	if partly {
		header = f.NewBlock()
		u.Br(header)
		u.Block = header
		for i, first := range entering {
			entering[i] = u.Phi(f.Type(first))
			f.AddIncoming(entering[i], first, start)
		}
	}
	for range trips {
		for i, phi := range phis {
			u.values.set(phi, entering[i])
		}
		u.trip(l, latch)
		for i, phi := range phis {
			entering[i] = u.value(f.PhiArg(phi, latch))
		}
	}
	if !partly {
		u.Terminate(ir.OpUnreachable, nil)
		return
	}
	f.SetNote(u.Br(header), &ir.Note{Unroll: 1})
	for i, phi := range f.Phis(header) {
		f.AddIncoming(phi, entering[i], u.Block)
	}
}

// trip copies l once, from the current block on, and leaves the builder where the next trip starts.
func (u *unroller) trip(l *analysis.Loop, latch ir.Block) {
	f := u.f
	u.blocks[l.Header] = u.Block
	for _, b := range l.Blocks[1:] {
		u.blocks[b] = f.NewBlock()
		f.Blocks[u.blocks[b]].Cold = f.Blocks[b].Cold
	}
	for _, b := range l.Blocks {
		u.Block = u.blocks[b]
		insts := f.Blocks[b].Insts
		for _, v := range insts[:len(insts)-1] {
			var args [2 + ir.MatrixDepth]ir.Value
			if in := *f.Inst(v); in.Op != ir.OpPhi {
				for i, a := range f.Args(v) {
					args[i] = u.value(a)
				}
				u.values.set(v, u.Emit(in, args[:len(f.Args(v))]...))
			} else if b != l.Header {
				u.values.set(v, u.Emit(in))
			}
		}
	}
	// The latch comes last, since every other block leads to it.
	for _, b := range l.Blocks {
		u.Block = u.blocks[b]
		br, succs := f.Terminator(b), f.Blocks[b].Succs
		op, args := f.Op(br), f.Args(br)
		if op == ir.OpCondBr {
			if args = []ir.Value{u.value(args[0])}; slices.Contains(u.taken, br) {
				args[0] = f.Bool(true)
			}
			if bits, ok := f.ConstBits(args[0]); ok {
				op, args, succs = ir.OpBr, nil, succs[1-bits:2-bits]
			}
		}
		if b == latch && op == ir.OpBr && succs[0] == l.Header {
			return
		}
		u.Pos = f.Inst(br).Pos
		if copied := u.Terminate(op, args, succs...); b != latch {
			f.SetNote(copied, f.Note(br))
		} else {
			u.blocks[l.Header] = f.NewBlock()
		}
		for i, s := range succs {
			if u.loops.Contains(l, s) {
				f.Blocks[u.Block].Succs[i] = u.blocks[s]
			}
			if s == l.Header {
				continue
			}
			for _, phi := range f.Phis(s) {
				target := phi
				if u.loops.Contains(l, s) {
					target = u.values[phi]
				}
				f.AddIncoming(target, u.value(f.PhiArg(phi, b)), u.Block)
			}
		}
	}
	u.Block = u.blocks[l.Header]
}
