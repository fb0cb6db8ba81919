// Package regalloc assigns registers to machine code in SSA form. It knows no
// instruction set.
//
// It walks the blocks once, in order, tracking what each register holds. When
// none is free, the value whose next use is farthest gives way, and leaving a
// loop counts as very far (Braun and Hack, "Register Spilling and Live-Range
// Splitting for SSA-Form Programs"). A block where paths meet chooses its own
// registers, and moves on the edges bring each path into line. Stores come last:
// a value that is ever read from memory is stored once, as far outside loops as
// it can be, as in Go's allocator.
package regalloc

import "math/bits"

// A Value is a virtual register, and indexes [Func.Values]. Zero is none.
type Value uint32

// A Reg is a machine register of any class, below NumRegs.
type Reg uint8

// A Class indexes [Func.Regs].
type Class uint8

// The limits of a target.
const (
	NumRegs    = 64
	NumClasses = 3
	NumUses    = 6
)

// NoReg is where an operand is that is absent or is read from memory.
const NoReg Reg = 0xff

// A Set is a set of registers.
type Set uint64

// Has reports whether r is in s.
func (s Set) Has(r Reg) bool { return s&r.set() != 0 }

func (s Set) len() int   { return bits.OnesCount64(uint64(s)) }
func (s Set) first() Reg { return Reg(bits.TrailingZeros64(uint64(s))) }
func (r Reg) set() Set   { return 1 << r } // empty for NoReg

func (s Set) all(yield func(Reg) bool) {
	for ; s != 0 && yield(s.first()); s &= s - 1 {
	}
}

// A ValueInfo describes a value.
type ValueInfo struct {
	Class Class
	Size  uint8 // in bytes, a power of two
	Const bool  // nothing defines it: the target can make it anywhere, and it is never stored
}

// An Inst is what an instruction asks of its registers.
type Inst struct {
	Def  Value
	Temp Value // a scratch register, apart from all others
	Uses [NumUses]Value

	// Tied and Memory have a bit for each of Uses.
	Tied   uint8 // Def must have the register of one of these
	Memory uint8 // one of these may be read from memory

	Early    bool // Def is written before Uses are read
	Clobbers Set  // overwritten, and given to no operand
}

// A Block is a range of instructions, of which the last is a jump or a return.
type Block struct {
	Start, End   int32
	Preds, Succs []int32
	Params       []Value // its phis, if it has several predecessors
	Args         []Value // for the Params of its only successor
	Cold         bool    // it hardly ever runs
}

// A Func is a function with no critical edges. Each loop's blocks are together,
// and each block follows its predecessors but for the edges back to a loop's header.
type Func struct {
	Regs   [NumClasses]Set
	Sizes  [NumClasses]uint8 // of a whole register, in bytes
	Values []ValueInfo
	Insts  []Inst
	Blocks []Block
}

// An Assignment gives the registers of an instruction's operands.
type Assignment struct {
	Def, Temp Reg
	Uses      [NumUses]Reg
}

// A Loc is a register, or where a value is when it is in none: its slot in the
// frame or, for a constant, wherever the target likes.
type Loc uint32

func away(v Value) Loc { return Loc(v) + NumRegs }

// IsReg reports whether l is the register Reg(l).
func (l Loc) IsReg() bool { return l < NumRegs }

// Value returns the value that l, which is no register, belongs to.
func (l Loc) Value() Value { return Value(l - NumRegs) }

// A Move is a copy to make before an instruction. At least one end is a register.
type Move struct {
	Before   int32
	Value    Value // gives the class and size
	From, To Loc
}

// An Allocator holds the result of its last [Allocator.Run], and reuses its memory for the next.
type Allocator struct {
	Assigned []Assignment // beside Func.Insts
	Moves    []Move       // in order
	Frame    int          // bytes of slots, each aligned to its size

	f      *Func
	values []value
	blocks []block
	uses   []int32 // the positions of each value's uses, in order
	cold   []bool  // beside Func.Insts
	last   []uint8 // beside Func.Insts: the operands that are not needed afterwards

	globals []Value  // the values that live outside their own block
	liveIn  []uint64 // a set of globals for each block

	state
	block int32 // being allocated
	pos   int32

	candidates []candidate
	copies     []transfer
	readers    []int32 // by Loc
	spilled    []Value
	stores     []Move
	merged     []Move
	slots      []slot
}

// Slot returns the offset in the frame of a value that is read from memory.
func (a *Allocator) Slot(v Value) int32 { return a.values[a.values[v].owner].slot }

// IsLoop reports whether b is the header of a loop.
func (a *Allocator) IsLoop(b int32) bool { return a.blocks[b].loop == b }

// IsInnerLoop reports whether b is the header of a loop that holds no other.
func (a *Allocator) IsInnerLoop(b int32) bool { return a.IsLoop(b) && !a.blocks[b].nests }

// Run allocates registers for f. It may add to f.Values.
func (a *Allocator) Run(f *Func) {
	a.f, a.Moves, a.spilled = f, a.Moves[:0], a.spilled[:0]
	a.Assigned = sized(a.Assigned, len(f.Insts))
	a.findLoops()
	a.findUses()
	a.findLiveIn()
	a.findLastUses()

	a.state = state{}
	for b := range f.Blocks {
		a.enter(int32(b))
		for a.pos = f.Blocks[b].Start; a.pos < f.Blocks[b].End; a.pos++ {
			a.assign(&f.Insts[a.pos], &a.Assigned[a.pos])
		}
		a.blocks[b].exit = a.state
	}
	inBlocks := len(a.Moves)
	a.joinEdges()
	a.placeStores(inBlocks)
	a.assignSlots()
}

// sized returns n zeros, in the memory of s if they fit.
func sized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	clear(s[:n])
	return s[:n]
}
