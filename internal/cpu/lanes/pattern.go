package lanes

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// A pattern describes the lanes of a value that has no one stride, such as id/4,
// id^1, or the index of a group whose rows are shorter than a vector. In a vector
// whose lanes are all active, each is its offset plus a base. The lanes of a run
// share their base, so with runs of one lane a pattern says nothing.
type pattern struct {
	offsets [maxLanes]int64
	run     int // a power of two
	zeros   int // low bits that are zero in each base; if all are, the offsets are the values
}

// patterns finds them on demand.
type patterns struct {
	*kernel
	lanes int
	known map[ir.Value]pattern
}

// maxPatternDepth is how many operations back a pattern is traced.
const maxPatternDepth = 24

func (k *kernel) pattern(v ir.Value, lanes int) pattern {
	return patterns{k, lanes, k.patterns}.of(v, maxPatternDepth)
}

func (f patterns) of(v ir.Value, depth int) pattern {
	if p, ok := f.known[v]; ok {
		return p
	}
	p := pattern{run: 1}
	if c, ok := f.ConstInt(v); ok {
		return f.line(c, 0, 64)
	} else if depth > 0 {
		p = f.derive(v, depth-1)
	}
	if s := f.shape(v); s.fit == exact && p.run < f.lanes {
		p = f.line(0, s.stride, 0)
	}
	if f.Type(v) == ir.I32 {
		p = p.with(func(i int) int64 { return int64(int32(p.offsets[i])) })
	}
	f.known[v] = p
	return p
}

func (f patterns) line(first, stride int64, zeros int) pattern {
	return pattern{run: f.lanes, zeros: zeros}.with(func(i int) int64 { return first + int64(i%f.lanes)*stride })
}

func (p pattern) with(offset func(lane int) int64) pattern {
	for i := range p.offsets {
		p.offsets[i] = offset(i)
	}
	return p
}

// within returns the longest runs, up to p's, in which no offset is further than limit from the first.
func (p pattern) within(limit int64) int {
	for i, offset := range p.offsets {
		for uint64(offset-p.offsets[i&-p.run]+limit) > uint64(2*limit) {
			p.run /= 2
		}
	}
	return p.run
}

// split returns p with the high bits of its offsets moved to the bases, so that no sum carries.
func (p pattern) split(zeros int) pattern {
	low := int64(1)<<zeros - 1
	p.run, p.zeros = p.with(func(i int) int64 { return p.offsets[i] &^ low }).within(0), zeros
	return p.with(func(i int) int64 { return p.offsets[i] & low })
}

// alignment returns how many low bits of each lane are zero.
func (p pattern) alignment() int {
	for _, offset := range p.offsets {
		p.zeros = min(p.zeros, bits.TrailingZeros64(uint64(offset)))
	}
	return p.zeros
}

func (f patterns) derive(v ir.Value, depth int) pattern {
	in, args := f.Inst(v), f.Args(v)
	switch {
	case isLocalID(in) && in.Aux == 0:
		return f.line(0, 1, int(log2(int64(f.lanes))))
	case in.Op == ir.OpPhi:
		return f.counter(v, depth)
	case !in.Op.IsLanewise() || in.Op == ir.OpFreeze:
		return pattern{run: 1}
	}
	var x [3]pattern
	steady := pattern{run: f.lanes} // equal operands give equal results
	for i, arg := range args {
		x[i] = f.of(arg, depth)
		steady.run = min(steady.run, x[i].within(0))
	}
	if in.Type.IsFloat() || f.Type(args[0]).IsFloat() || min(in.Type.Bits(), f.Type(args[0]).Bits()) < 32 {
		return steady
	}
	if p := f.arithmetic(v, x[0], x[1]); p.run >= steady.run {
		return p
	}
	if in.Op == ir.OpMul {
		steady.zeros = min(x[0].alignment()+x[1].alignment(), 64)
	}
	return steady
}

// arithmetic returns the pattern of v from those of its operands, with no runs if it has no rule.
func (f patterns) arithmetic(v ir.Value, x, y pattern) pattern {
	in, args := f.Inst(v), f.Args(v)
	from := f.Type(args[0])
	c, isConst := f.ConstInt(args[len(args)-1])
	isCount := isConst && uint64(c) < uint64(from.Bits())
	eval := func(i int) int64 {
		return int64(ir.Eval(in, from, ir.Truncate(uint64(x.offsets[i]), from.Bits()), ir.Truncate(uint64(y.offsets[i]), from.Bits()), 0))
	}
	both := pattern{run: min(x.run, y.run), zeros: min(x.zeros, y.zeros)}
	switch op := in.Op; {
	case op == ir.OpAddrSpaceCast, op == ir.OpTrunc:
		return x
	case op == ir.OpAdd, op == ir.OpPtrAdd:
		return both.with(func(i int) int64 { return x.offsets[i] + y.offsets[i] })
	case op == ir.OpSub:
		return both.with(eval)
	case op == ir.OpMul && isConst:
		return pattern{run: x.run, zeros: min(x.zeros+y.alignment(), 64)}.with(eval)
	case op == ir.OpShl && isCount:
		return pattern{run: x.run, zeros: min(x.zeros+int(c), 64)}.with(eval)
	case op == ir.OpSExt && in.Flags&ir.Index != 0:
		p := pattern{run: x.within(ir.MaxIndexStep)}
		return p.with(func(i int) int64 { return x.offsets[i] - x.offsets[i&-p.run] })
	case op == ir.OpAnd, op == ir.OpOr, op == ir.OpXor:
		masks := op == ir.OpAnd && isConst && c>>both.zeros == 0
		x, y = x.split(both.zeros), y.split(both.zeros)
		if both.run = min(x.run, y.run); masks {
			both.run, both.zeros = f.lanes, 64
		}
		return both.with(eval)
	case op == ir.OpSExt, op == ir.OpZExt, (op == ir.OpLShr || op == ir.OpAShr) && isCount:
		if x.zeros >= from.Bits() {
			return pattern{run: f.lanes, zeros: 64}.with(eval)
		}
		x = x.split(x.zeros)
		return pattern{run: x.run, zeros: max(x.zeros-int(c), 0)}.with(eval)
	}
	return pattern{}
}

// counter returns the pattern of a phi that its loop adds the same to in all lanes.
func (f patterns) counter(phi ir.Value, depth int) pattern {
	args := f.Args(phi)
	for i, next := range args {
		if len(args) != 2 || f.Op(next) != ir.OpAdd || !f.isBackEdge(f.Incoming(phi)[i], f.Inst(phi).Block) {
			continue
		}
		for j, step := range f.Args(next) {
			if f.Arg(next, 1-j) == phi && f.shape(step).dims&dimX == 0 {
				p := f.of(args[1-i], depth)
				p.zeros = min(p.zeros, f.of(step, depth).alignment())
				return p
			}
		}
	}
	return pattern{run: 1}
}
