package ir

import "math/bits"

// Flags qualify an instruction. All but Index mean what they do in LLVM.
type Flags uint16

// The flags.
const (
	NUW Flags = 1 << iota
	NSW       // on a GEP, nusw
	Exact
	Disjoint
	NonNeg
	SameSign
	InBounds
	Volatile

	// Index marks an OpSExt of an i32 that only indexes an object of at most
	// MaxNarrowObject bytes. Wherever the access is made the index is far from
	// overflowing, so adding up to MaxIndexStep to it commutes with extending it.
	Index

	NoNaNs
	NoInfs
	NoSignedZeros
	AllowReciprocal
	AllowContract
	ApproxFunc
	AllowReassoc

	FastMath = NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal | AllowContract | ApproxFunc | AllowReassoc
)

// The limits behind the Index flag.
const (
	MaxIndexStep    = 1 << 20
	MaxNarrowObject = 1<<31 - 64*MaxIndexStep
)

// A Pred is the condition of a comparison, numbered as in LLVM.
type Pred uint8

// Conditions on floats. Their bits accept, from the lowest: equal, greater, less, unordered.
const (
	FFalse Pred = iota
	FOEQ
	FOGT
	FOGE
	FOLT
	FOLE
	FONE
	FORD
	FUNO
	FUEQ
	FUGT
	FUGE
	FULT
	FULE
	FUNE
	FTrue
)

// Conditions on integers and pointers.
const (
	EQ Pred = iota + 32
	NE
	UGT
	UGE
	ULT
	ULE
	SGT
	SGE
	SLT
	SLE
)

var preds = [...]struct {
	name             string
	inverse, swapped Pred
}{
	FFalse: {"false", FTrue, FFalse}, FTrue: {"true", FFalse, FTrue},
	FORD: {"ord", FUNO, FORD}, FUNO: {"uno", FORD, FUNO},
	FOEQ: {"oeq", FUNE, FOEQ}, FUNE: {"une", FOEQ, FUNE}, FONE: {"one", FUEQ, FONE}, FUEQ: {"ueq", FONE, FUEQ},
	FOGT: {"ogt", FULE, FOLT}, FOGE: {"oge", FULT, FOLE}, FOLT: {"olt", FUGE, FOGT}, FOLE: {"ole", FUGT, FOGE},
	FUGT: {"ugt", FOLE, FULT}, FUGE: {"uge", FOLT, FULE}, FULT: {"ult", FOGE, FUGT}, FULE: {"ule", FOGT, FUGE},
	EQ: {"eq", NE, EQ}, NE: {"ne", EQ, NE},
	UGT: {"ugt", ULE, ULT}, UGE: {"uge", ULT, ULE}, ULT: {"ult", UGE, UGT}, ULE: {"ule", UGT, UGE},
	SGT: {"sgt", SLE, SLT}, SGE: {"sge", SLT, SLE}, SLT: {"slt", SGE, SGT}, SLE: {"sle", SGT, SGE},
}

func (p Pred) String() string { return preds[p].name }

// Inverse returns the condition that holds when p does not.
func (p Pred) Inverse() Pred { return preds[p].inverse }

// Swapped returns p for operands that have changed places.
func (p Pred) Swapped() Pred { return preds[p].swapped }

// IsSigned reports whether p orders signed integers.
func (p Pred) IsSigned() bool { return p >= SGT }

// Signed returns the condition p on integers as signed.
func (p Pred) Signed() Pred {
	if p >= UGT && p <= ULE {
		return p + SGT - UGT
	}
	return p
}

// Unsigned returns the condition p on integers as unsigned.
func (p Pred) Unsigned() Pred {
	if p.IsSigned() {
		return p - SGT + UGT
	}
	return p
}

// An RMW is the operation of an OpAtomicRMW, numbered as in LLVM's bitcode.
type RMW uint8

// The atomic operations.
const (
	RMWXchg RMW = iota
	RMWAdd
	RMWSub
	RMWAnd
	RMWNand
	RMWOr
	RMWXor
	RMWMax
	RMWMin
	RMWUMax
	RMWUMin
	RMWFAdd
	RMWFSub
	RMWFMax
	RMWFMin
	RMWUIncWrap
	RMWUDecWrap
)

// Op returns the operation that combines the old value with the operand,
// or OpInvalid if no single one does.
func (r RMW) Op() Op {
	return [256]Op{
		RMWAdd: OpAdd, RMWSub: OpSub, RMWAnd: OpAnd, RMWOr: OpOr, RMWXor: OpXor,
		RMWMax: OpSMax, RMWMin: OpSMin, RMWUMax: OpUMax, RMWUMin: OpUMin,
		RMWFAdd: OpFAdd, RMWFSub: OpFSub, RMWFMax: OpFMax, RMWFMin: OpFMin,
	}[r]
}

// An Ordering is a memory order.
type Ordering uint8

// The memory orders, numbered as in LLVM's bitcode.
const (
	NotAtomic Ordering = iota
	Unordered
	Relaxed
	Acquire
	Release
	AcqRel
	SeqCst
)

// A Scope is the set of work-items that an atomic operation synchronises with.
type Scope uint8

// The scopes, widest first.
const (
	ScopeSystem Scope = iota
	ScopeDevice
	ScopeGroup
	ScopeSubGroup
	ScopeItem
)

// An Access says how an instruction touches memory. Its low byte is the
// alignment: zero if none is stated, otherwise its logarithm plus one.
type Access uint32

// Weak lets an OpCmpXchg fail although the values are equal.
const Weak Access = 1 << 20

// Aligned returns a plain access with the given alignment, a power of two or 0.
func Aligned(align int64) Access { return Access(bits.Len64(uint64(align))) }

// Align returns the alignment, or 0 if none is stated.
func (a Access) Align() int64 { return int64(uint64(1) << uint8(a) >> 1) }

// WithAlign returns a with another alignment.
func (a Access) WithAlign(align int64) Access { return a&^0xff | Aligned(align) }

// Atomic returns a made atomic. Only a compare-and-swap uses failure.
func (a Access) Atomic(order, failure Ordering, scope Scope) Access {
	return a&^0xfff00 | Access(order)<<8 | Access(failure)<<12 | Access(scope)<<16
}

// Order returns the memory order.
func (a Access) Order() Ordering { return Ordering(a >> 8 & 15) }

// FailureOrder returns the memory order of a compare-and-swap that fails.
func (a Access) FailureOrder() Ordering { return Ordering(a >> 12 & 15) }

// Scope returns the memory scope.
func (a Access) Scope() Scope { return Scope(a >> 16 & 15) }

// A Query is something that a work-item can ask about its launch.
type Query uint8

// The queries. All but WorkDim take a dimension, from 0 to 2.
const (
	GlobalID Query = iota
	LocalID
	GroupID
	GlobalSize
	LocalSize
	NumGroups
	GlobalOffset
	WorkDim
	NumQueries
)

func (q Query) String() string {
	return [...]string{"global_id", "local_id", "group_id", "global_size", "local_size", "num_groups", "global_offset", "work_dim"}[q]
}

// A Bound is something that a bounds check asks about the launch's memory.
type Bound uint8

// The bounds.
const (
	BoundBefore Bound = iota // how many bytes of an object lie before the pointer that the kernel was given
	BoundSize                // of the whole object
	BoundTable               // the address of the start and end of all global objects, sorted and disjoint
	BoundCount               // how many those are
	BoundGuess               // the address of a word of the thread's own, at first zero; Aux says which
)

// A Fault is the kind of an OpFault.
type Fault uint8

// The faults. All but a stray read end the launch soon after.
const (
	StrayRead  Fault = iota // see package guard for Aux and the detail
	StrayWrite              // likewise
	Trap
)
