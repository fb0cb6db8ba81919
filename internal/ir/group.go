package ir

import "math"

// A sub-group is the work-items of a work-group whose linear local ids are in one
// aligned run of 8, 16 or 32; the last may be partial. Its members are its lanes.
// A convergent operation involves the active ones: those that took the same path
// since they parted, and are in the same iteration of each loop around it.

// SubGroupSizes lists the sizes that a kernel can require.
var SubGroupSizes = [...]int{8, 16, 32}

// Among returns the Aux of an operation of sub-groups of that size, which works
// in aligned clusters of lanes. Only an OpReduce can have clusters that are smaller.
func Among(size, cluster int) uint32 { return uint32(size | cluster<<8) }

// SubGroupSize returns the size that an operation of sub-groups is for.
func (in *Inst) SubGroupSize() int { return int(in.Aux & 0xff) }

// Cluster returns how many lanes an OpReduce combines.
func (in *Inst) Cluster() int { return int(in.Aux >> 8) }

// InSubGroups reports whether op is an operation of sub-groups, whose Aux is from Among.
func (op Op) InSubGroups() bool { return op >= OpLane && op <= OpSubGroupBarrier }

// A Reduction is the way that an OpReduce or an OpScan combines lanes. It joins
// neighbours, then neighbouring pairs, and so on, so floats round alike everywhere.
type Reduction uint8

var reductions = [...]Op{OpAdd, OpMul, OpSMin, OpSMax, OpUMin, OpUMax, OpAnd, OpOr, OpXor, OpFAdd, OpFMul, OpFMin, OpFMax}

// ReductionBy returns the reduction that combines with op, which must be associative.
func ReductionBy(op Op) (r Reduction) {
	for reductions[r] != op {
		r++
	}
	return r
}

// Op returns the operation that combines two values.
func (r Reduction) Op() Op { return reductions[r] }

// Neutral returns the bits of the t that leaves every other as it is.
func (r Reduction) Neutral(t Type) uint64 {
	ones := Truncate(math.MaxUint64, t.Bits())
	switch r.Op() {
	case OpMul:
		return 1
	case OpSMin:
		return ones >> 1
	case OpSMax, OpFAdd:
		return ones ^ ones>>1
	case OpUMin, OpAnd:
		return ones
	case OpFMul:
		return FloatBits(t, 1)
	case OpFMin, OpFMax:
		return FloatBits(t, math.NaN())
	}
	return 0
}

// Factors says what is packed in the words that an OpMatrixMad or an OpDot multiplies.
type Factors uint8

// The factors, of a and of b. Bytes are summed into an i32, which wraps. The
// others are summed into an f32, in an order and to a precision that differ by device.
const (
	S8S8 Factors = iota
	S8U8
	U8S8
	U8U8
	BFloats
	Halves
)

// Sum returns the type of the sum of products.
func (k Factors) Sum() Type {
	if k >= BFloats {
		return F32
	}
	return I32
}

// Signed reports which of the two factors are signed bytes.
func (k Factors) Signed() (a, b bool) { return k == S8S8 || k == S8U8, k == S8S8 || k == U8S8 }

// MatrixDepth is the number of words that an OpMatrixMad sums over.
const MatrixDepth = 8

// SubGroupRange returns the values that an OpLane or an OpSubGroupID of f can have.
func (f *Func) SubGroupRange(in *Inst) Range {
	switch n := f.ReqdGroupSize; {
	case in.Op == OpLane:
		return Range{Max: int64(in.SubGroupSize() - 1)}
	case n != [3]int{}:
		return Range{Max: int64((n[0]*n[1]*n[2] - 1) / in.SubGroupSize())}
	}
	return Range{Max: MaxNarrowObject}
}

// InSubGroup emits an operation of whole sub-groups of the given size.
func (b *Builder) InSubGroup(size int, op Op, t Type, args ...Value) Value {
	return b.Emit(Inst{Op: op, Type: t, Aux: Among(size, size)}, args...)
}

// ReadLane gives the x of another lane, for a number of 32 or 64 bits.
func (b *Builder) ReadLane(size int, x, lane Value) Value {
	t := b.F.Type(x)
	switch {
	case t.IsFloat():
		return b.Op(OpBitcast, t, b.ReadLane(size, b.Op(OpBitcast, Int(t.Bits()), x), lane))
	case t == I64:
		half := func(x Value) Value { return b.Op(OpZExt, I64, b.ReadLane(size, b.Op(OpTrunc, I32, x), lane)) }
		return b.Binary(OpOr, half(x), b.Imm(OpShl, half(b.Imm(OpLShr, x, 32)), 32))
	}
	return b.InSubGroup(size, OpReadLane, I32, x, lane)
}

// ByLanes emits the OpReduce, OpScan or OpMatrixMad in as reads of lanes and
// arithmetic. That takes less if all lanes are known to be active.
func (b *Builder) ByLanes(in Inst, args []Value, allActive bool) Value {
	size := in.SubGroupSize()
	if in.Op == OpMatrixMad {
		return b.madByLanes(size, Factors(in.Sub), args)
	}
	f, x, lane, active := b.F, args[0], b.InSubGroup(size, OpLane, I32), None
	if !allActive {
		active = b.InSubGroup(size, OpBallot, I32, f.Bool(true))
	}
	// After each step a run of lanes twice as long has its total in its last active lane, at least.
	for run := int64(1); run < int64(in.Cluster()); run *= 2 {
		from, takes := b.Imm(OpXor, lane, run), f.Bool(true)
		if in.Op == OpScan {
			from, takes = b.Imm(OpOr, from, run-1), b.Cmp(ULT, from, lane)
		}
		if !allActive {
			others := b.Binary(OpAnd, active, b.Binary(OpShl, f.Int(I32, 1<<run-1), b.Imm(OpAnd, from, -run)))
			from, takes = b.Imm(OpXor, b.Unary(OpCtlz, others), 31), b.Binary(OpAnd, takes, b.Cmp(NE, others, f.Zero(I32)))
		}
		x = b.Select(takes, b.Binary(Reduction(in.Sub).Op(), b.ReadLane(size, x, from), x), x)
	}
	return x
}

func (b *Builder) madByLanes(size int, k Factors, args []Value) Value {
	sum, a, first := args[0], args[1], b.F.Zero(I32)
	if size == 32 {
		first = b.Imm(OpAnd, b.InSubGroup(size, OpLane, I32), 16)
	}
	read := func(lane int) Value { return b.ReadLane(size, a, b.Imm(OpAdd, first, int64(lane))) }
	for j, column := range args[2:] {
		if size == MatrixDepth {
			sum = b.Dot(k, sum, read(j), column)
		} else {
			sum = b.Dot(k, sum, b.Binary(OpOr, b.Imm(OpAnd, read(2*j), 0xffff), b.Imm(OpShl, read(2*j+1), 16)), column)
		}
	}
	return sum
}

// Dot emits what an OpDot does as plain arithmetic, on scalars or vectors.
func (b *Builder) Dot(k Factors, sum, x, y Value) Value {
	t := b.F.Type(sum)
	if k.Sum() == I32 {
		signedX, signedY := k.Signed()
		for i := range int64(4) {
			sum = b.Binary(OpAdd, sum, b.Binary(OpMul, b.byteOf(x, i, signedX), b.byteOf(y, i, signedY)))
		}
		return sum
	}
	for i := range int64(2) {
		sum = b.Op(OpFMA, t, b.floatOf(k, x, i), b.floatOf(k, y, i), sum)
	}
	return sum
}

func (b *Builder) byteOf(word Value, i int64, signed bool) Value {
	if signed {
		return b.Imm(OpAShr, b.Imm(OpShl, word, 24-8*i), 24)
	}
	return b.Imm(OpAnd, b.Imm(OpLShr, word, 8*i), 0xff)
}

func (b *Builder) floatOf(k Factors, word Value, i int64) Value {
	t := b.F.Type(word)
	switch {
	case k == Halves:
		bits := b.Op(OpTrunc, t.WithElem(I16), b.Imm(OpLShr, word, 16*i))
		return b.Op(OpFPExt, t.WithElem(F32), b.Op(OpBitcast, t.WithElem(F16), bits))
	case i == 0:
		return b.Op(OpBitcast, t.WithElem(F32), b.Imm(OpShl, word, 16))
	}
	return b.Op(OpBitcast, t.WithElem(F32), b.Imm(OpAnd, word, -1<<16))
}
