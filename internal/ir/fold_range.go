package ir

import (
	"math"
	"math/bits"
)

// A Range is what is known of a scalar integer of up to 64 bits.
type Range struct {
	Min, Max int64  // as a signed number
	Zeros    uint64 // the bits that are never set
}

// Between returns the range from lo to hi of an integer of type t, or all of
// t's values if it does not hold those.
func Between(t Type, lo, hi int64) Range { return Range{Min: lo, Max: hi}.tighten(t) }

func anyOf(t Type) Range {
	top := int64(1)<<(t.Bits()-1) - 1
	return Range{Min: -top - 1, Max: top}
}

// tighten has the bounds and the bits learn from each other. Bounds that t
// cannot hold mean that the value may have wrapped round, and are dropped.
func (r Range) tighten(t Type) Range {
	all, width := anyOf(t), t.Bits()
	if r.Min < all.Min || r.Max > all.Max || r.Min > r.Max {
		r.Min, r.Max = all.Min, all.Max
	}
	if r.Zeros = Truncate(r.Zeros, width); r.Zeros>>(width-1) != 0 {
		r.Min, r.Max = max(r.Min, 0), min(r.Max, int64(Truncate(^r.Zeros, width)))
	}
	if r.Min >= 0 {
		r.Zeros |= Truncate(math.MaxUint64<<bits.Len64(uint64(r.Max)), width)
	}
	return r
}

// Union returns a range that holds both r and s.
func (r Range) Union(s Range) Range {
	return Range{min(r.Min, s.Min), max(r.Max, s.Max), r.Zeros & s.Zeros}
}

// Within reports whether every value of r is from lo to hi.
func (r Range) Within(lo, hi int64) bool { return r.Min >= lo && r.Max <= hi }

// LowZeros returns how many of the lowest bits are zero.
func (r Range) LowZeros() int { return bits.TrailingZeros64(^r.Zeros) }

// Where returns the part of r whose values x have "x p y" for some y of s.
func (r Range) Where(p Pred, s Range) Range {
	if (p == ULT || p == ULE) && s.Min >= 0 {
		r.Min = max(r.Min, 0)
	}
	if r.Min >= 0 && s.Min >= 0 {
		p = p.Signed()
	}
	switch {
	case p == EQ:
		r.Min, r.Max = max(r.Min, s.Min), min(r.Max, s.Max)
	case p == NE && s.Min == s.Max && r.Min == s.Min && r.Min < r.Max:
		r.Min++
	case p == SLE:
		r.Max = min(r.Max, s.Max)
	case p == SGE:
		r.Min = max(r.Min, s.Min)
	case p == SLT && s.Max > math.MinInt64:
		r.Max = min(r.Max, s.Max-1)
	case p == SGT && s.Min < math.MaxInt64:
		r.Min = max(r.Min, s.Min+1)
	}
	return r
}

// Always reports whether "x p y" holds for every x of r and y of s.
func (r Range) Always(p Pred, s Range) bool {
	switch p {
	case EQ:
		return r.Min == r.Max && s.Min == s.Max && r.Min == s.Min
	case NE:
		return r.Max < s.Min || s.Max < r.Min || s.Min == s.Max && uint64(s.Min)&r.Zeros != 0
	case SLT:
		return r.Max < s.Min
	case SLE:
		return r.Max <= s.Min
	case ULT, ULE:
		_, hi := r.unsigned()
		lo, _ := s.unsigned()
		return hi < lo || p == ULE && hi == lo
	}
	return s.Always(p.Swapped(), r)
}

// unsigned returns bounds on r's values, sign-extended to 64 bits and read as unsigned.
func (r Range) unsigned() (lo, hi uint64) {
	if r.Min < 0 && r.Max >= 0 {
		return 0, math.MaxUint64
	}
	return uint64(r.Min), uint64(r.Max)
}

// magnitude returns how many bits r's values need besides their sign.
func (r Range) magnitude() int { return bits.Len64(uint64(max(r.Max, ^r.Min, 0))) }

// Range returns what is known of v, a scalar integer of up to 64 bits. It knows
// nothing of a phi, which may be unfinished, except through Assume.
func (b *Builder) Range(v Value) Range { return b.rangeOf(v, 10) }

// Assume records what the caller knows of v, wherever v is used.
func (b *Builder) Assume(v Value, r Range) {
	if missing := b.F.NumValues() - len(b.ranges); missing > 0 {
		b.ranges = append(b.ranges, make([]Range, missing)...)
	}
	b.ranges[v] = r.tighten(b.F.Type(v))
}

func (b *Builder) rangeOf(v Value, depth int) Range {
	in := &b.F.insts[v]
	switch {
	case in.Op == OpConst:
		n := SignExtend(in.Bits(), in.Type.Bits())
		return Range{n, n, Truncate(^in.Bits(), in.Type.Bits())}
	case int(v) < len(b.ranges) && b.ranges[v] != Range{}:
		return b.ranges[v]
	case depth == 0 || !in.Op.IsPure():
		return anyOf(in.Type)
	}
	b.Assume(v, b.deriveRange(in, depth-1))
	return b.ranges[v]
}

func (b *Builder) deriveRange(in *Inst, depth int) Range {
	switch in.Op {
	case OpQuery:
		return b.queryRange(in)
	case OpLane, OpSubGroupID:
		return b.F.SubGroupRange(in)
	case OpSelect:
		return b.rangeOf(in.arg[1], depth).Union(b.rangeOf(in.arg[2], depth))
	case OpCtpop, OpCtlz, OpCttz:
		return Range{Max: int64(in.Type.Bits())}
	case OpTrunc, OpSExt, OpZExt:
		from := b.F.Type(in.arg[0])
		if from.Bits() > 64 {
			break
		}
		r := b.rangeOf(in.arg[0], depth)
		if in.Op == OpZExt && r.Min < 0 {
			r.Min, r.Max = 0, int64(Truncate(^r.Zeros, from.Bits()))
		}
		return r
	case OpAdd, OpSub, OpMul, OpShl, OpLShr, OpAShr, OpAnd, OpOr, OpXor, OpUDiv, OpSDiv, OpURem, OpSRem, OpSMin, OpSMax, OpUMin, OpUMax:
		x, y := b.rangeOf(in.arg[0], depth), b.rangeOf(in.arg[1], depth)
		r := binaryRange(in.Op, in.Type, x, y)
		// NSW alone proves nothing here: programs that overflow an int expect it to wrap.
		if in.Flags&(NSW|NUW) == NSW|NUW && x.Min >= 0 && y.Min >= 0 {
			r.Min, r.Max = max(r.Min, 0), min(r.Max, anyOf(in.Type).Max)
		}
		return r
	}
	return anyOf(in.Type)
}

func (b *Builder) queryRange(in *Inst) Range {
	r := Range{Max: anyOf(in.Type).Max}
	if in.Type == I32 {
		r.Max = MaxNarrowObject
	}
	group := int64(b.F.ReqdGroupSize[in.Aux])
	switch q := Query(in.Sub); {
	case q == WorkDim:
		r.Min, r.Max = 1, 3
	case q == LocalID && group != 0:
		r.Max = group - 1
	case q == LocalID:
		r.Max = MaxNarrowObject
	case q == LocalSize:
		r.Min, r.Max = 1, MaxNarrowObject
	case q == GroupID && group != 0:
		r.Max /= group
	}
	return r
}

func binaryRange(op Op, t Type, x, y Range) Range {
	r := anyOf(t)
	fixed := y.Min == y.Max && y.Min >= 0
	if op == OpShl && fixed && y.Min < int64(min(t.Bits(), 63)) {
		r = binaryRange(OpMul, t, x, Range{Min: 1 << y.Min, Max: 1 << y.Min})
		r.Zeros = x.Zeros<<y.Min | (1<<y.Min - 1)
		return r
	}
	switch op {
	case OpAdd, OpSub:
		if r.Zeros = 1<<min(x.LowZeros(), y.LowZeros()) - 1; max(x.magnitude(), y.magnitude()) > 62 {
			break
		}
		if op == OpSub {
			r.Min, r.Max = x.Min-y.Max, x.Max-y.Min
			break
		}
		r.Min, r.Max = x.Min+y.Min, x.Max+y.Max
		if Truncate(^x.Zeros&^y.Zeros, t.Bits()) == 0 {
			r.Zeros = x.Zeros & y.Zeros
		}
	case OpMul:
		if r.Zeros = 1<<(x.LowZeros()+y.LowZeros()) - 1; x.magnitude()+y.magnitude() <= 62 {
			a, b, c, d := x.Min*y.Min, x.Min*y.Max, x.Max*y.Min, x.Max*y.Max
			r.Min, r.Max = min(a, b, c, d), max(a, b, c, d)
		}
	case OpLShr, OpAShr:
		switch {
		case !fixed || y.Min >= int64(t.Bits()):
			if x.Min >= 0 {
				r = Range{Max: x.Max}
			}
		case op == OpAShr || x.Min >= 0:
			r = Range{x.Min >> y.Min, x.Max >> y.Min, x.Zeros >> y.Min}
		default:
			r.Zeros = ^(Truncate(^x.Zeros, t.Bits()) >> y.Min)
		}
	case OpAnd:
		r.Zeros = x.Zeros | y.Zeros
		fallthrough
	case OpUMin:
		for _, s := range [...]Range{x, y} {
			if s.Min >= 0 {
				r.Min, r.Max = 0, min(r.Max, s.Max)
			}
		}
	case OpOr, OpXor:
		r.Zeros = x.Zeros & y.Zeros
	case OpUDiv, OpSDiv:
		if y.Min > 0 && (x.Min >= 0 || op == OpSDiv) {
			r.Min, r.Max = min(x.Min/y.Min, 0), max(x.Max/y.Min, 0)
		} else if y.Min > 1 {
			r = Range{Max: int64(Truncate(math.MaxUint64, t.Bits()) / uint64(y.Min))}
		}
	case OpURem, OpSRem:
		if y.Min > 0 {
			r = Range{Max: y.Max - 1}
			if op == OpSRem && x.Min < 0 {
				r.Min = -r.Max
			}
		}
	case OpSMin:
		r = Range{min(x.Min, y.Min), min(x.Max, y.Max), x.Zeros & y.Zeros}
	case OpSMax:
		r = Range{max(x.Min, y.Min), max(x.Max, y.Max), x.Zeros & y.Zeros}
	case OpUMax:
		r = x.Union(y)
	}
	return r
}
