package lanes

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// When each work-item walks along a row of its own, every step is a gather. A
// vector's worth of steps, unrolled, reads one record for each work-item instead.

// A counter is a phi that goes up by one until the loop's branch back finds that
// next < limit no longer holds.
type counter struct{ phi, next, limit ir.Value }

// counter returns l's counter, if it has one.
func (k *kernel) counter(l *analysis.Loop) counter {
	latch := l.Blocks[len(l.Blocks)-1]
	end := k.Terminator(latch)
	if k.Op(end) != ir.OpCondBr || k.Op(k.Arg(end, 0)) != ir.OpICmp {
		return counter{}
	}
	cond := k.Arg(end, 0)
	pred, next, limit := k.Inst(cond).Pred(), k.Arg(cond, 0), k.Arg(cond, 1)
	if k.Blocks[latch].Succs[0] != l.Header {
		pred = pred.Inverse()
	}
	if !k.loops.Contains(l, k.Inst(next).Block) {
		pred, next, limit = pred.Swapped(), limit, next
	}
	if pred != ir.SLT && pred != ir.ULT && pred != ir.NE || k.Op(next) != ir.OpAdd || k.loops.Contains(l, k.Inst(limit).Block) {
		return counter{}
	}
	phi := k.Arg(next, 0)
	if k.Op(phi) != ir.OpPhi || k.Inst(phi).Block != l.Header || k.Arg(next, 1) != k.Int(k.Type(next), 1) || k.PhiArg(phi, latch) != next {
		return counter{}
	}
	return counter{phi, next, limit}
}

// isBrief reports whether l is sure to end too soon for anyone to want it stopped.
func (k *kernel) isBrief(l *analysis.Loop) bool {
	const maxTrips = 1 << 12
	c := k.counter(l)
	limit, ok := k.ConstInt(c.limit)
	return ok && l.Inner && limit <= maxTrips && !slices.ContainsFunc(k.Args(c.phi), func(v ir.Value) bool {
		first, ok := k.ConstInt(v)
		return v != c.next && (!ok || first < 0 || first >= limit)
	})
}

// maxRowWalk is the longest loop body that is unrolled for its rows.
const maxRowWalk = 40

// unrollRowWalks reports whether it changed the function, which must then be prepared again.
func (k *kernel) unrollRowWalks(lanes int) bool {
	type walk struct {
		*analysis.Loop
		steps int
	}
	var walks []walk
	for _, l := range k.loops.All {
		insts, c := k.Blocks[l.Header].Insts, k.counter(l)
		if len(l.Blocks) > 1 || len(insts) > maxRowWalk || len(k.cfg.Preds(l.Header)) != 2 || k.target(l.Header).fork&dimX != 0 || k.spins {
			continue
		}
		// Narrow loads pay only once they are merged into words, which an effect between them prevents.
		merges := !slices.ContainsFunc(insts[:len(insts)-1], func(v ir.Value) bool { return k.Inst(v).HasEffect() })
		i := slices.IndexFunc(insts, func(v ir.Value) bool {
			return k.loadsInOrder(v, l, c) && k.isFarApart(v) && (!isNarrow(k.Type(v)) || merges && k.Type(v) != ir.F16)
		})
		switch {
		case i < 0:
		case isNarrow(k.Type(insts[i])):
			walks = append(walks, walk{l, 2 * lanes})
		default:
			walks = append(walks, walk{l, lanes})
		}
	}
	if walks == nil {
		return false
	}
	k.dropKeepers()
	for _, w := range walks {
		k.unroll(w.Loop, k.counter(w.Loop), w.steps)
	}
	opt.Clean(k.Func)
	return true
}

// isFarApart reports whether neighbouring work-items' loads v are more than a vector's worth of elements apart.
func (k *kernel) isFarApart(v ir.Value) bool {
	s := k.shape(k.Arg(v, 0))
	return s.fit == irregular || max(s.stride, -s.stride) > maxLanes*int64(k.Type(v).Bytes())
}

// loadsInOrder reports whether v loads the element after that of the last iteration.
func (k *kernel) loadsInOrder(v ir.Value, l *analysis.Loop, c counter) bool {
	if k.Op(v) != ir.OpLoad || !k.Inst(v).IsPlain() || c.phi == ir.None {
		return false
	}
	p, _ := k.SplitOffset(k.Arg(v, 0))
	if k.Op(p) != ir.OpPtrAdd {
		return false
	}
	wide, shift := k.unshift(k.Arg(p, 1))
	if 1<<shift != k.Type(v).Bytes() || k.Inst(wide).Flags&ir.Index == 0 {
		return false
	}
	index := k.Arg(wide, 0)
	if k.Op(index) != ir.OpAdd {
		return index == c.phi
	}
	i := slices.Index(k.Args(index), c.phi)
	return i >= 0 && !k.loops.Contains(l, k.Inst(k.Arg(index, 1-i)).Block)
}

func (k *kernel) dropKeepers() {
	k.each(func(v ir.Value) {
		for i, arg := range k.Args(v) {
			if k.Op(arg) == ir.OpFreeze {
				k.Args(v)[i] = k.Arg(arg, 0)
			}
		}
	})
	for b := range k.Blocks {
		k.Blocks[b].Insts = slices.DeleteFunc(k.Blocks[b].Insts, func(v ir.Value) bool { return k.Op(v) == ir.OpFreeze })
	}
}

// unroll puts before the one-block loop l another that takes n iterations at a
// time, for as long as that leaves some to l.
func (k *kernel) unroll(l *analysis.Loop, c counter, n int) {
	from, header, body := k.cfg.Preds(l.Header)[0], k.NewBlock(), k.NewBlock()
	replace(k.Blocks[from].Succs, l.Header, header)
	b := ir.Builder{F: k.Func, Block: header, Fold: true}
	phis := k.Phis(l.Header)
	copies := map[ir.Value]ir.Value{}
	copyOf := func(v ir.Value) ir.Value { return cmp.Or(copies[v], v) }
	outer := make([]ir.Value, len(phis))
	for i, phi := range phis {
		outer[i] = b.Phi(k.Type(phi))
		entering := slices.Index(k.Incoming(phi), from)
		k.AddIncoming(outer[i], k.Arg(phi, entering), from)
		k.Args(phi)[entering], k.Incoming(phi)[entering], copies[phi] = outer[i], header, outer[i]
	}
	// With both ends positive, it does not matter how the loop compares them.
	i, zero := copies[c.phi], k.Zero(k.Type(c.phi))
	room := b.Cmp(ir.SLT, i, b.Imm(ir.OpAdd, b.Binary(ir.OpSMax, c.limit, zero), int64(-n)))
	b.CondBr(b.Binary(ir.OpAnd, b.Cmp(ir.SGE, i, zero), room), body, l.Header)

	b.Block = body
	insts := k.Blocks[l.Header].Insts
	next := make([]ir.Value, len(phis))
	for range n {
		for _, v := range insts[len(phis) : len(insts)-1] {
			args := slices.Clone(k.Args(v))
			for j, arg := range args {
				args[j] = copyOf(arg)
			}
			copies[v] = b.Emit(*k.Inst(v), args...)
		}
		for j, phi := range phis {
			next[j] = copyOf(k.PhiArg(phi, l.Header))
		}
		for j, phi := range phis {
			copies[phi] = next[j]
		}
	}
	for j, phi := range outer {
		k.AddIncoming(phi, next[j], body)
	}
	b.Br(header)
}
