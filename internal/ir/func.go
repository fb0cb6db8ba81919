package ir

import (
	"slices"
	"strings"
)

// A Value names an instruction of a function, and its result.
// Values are dense, so a slice of length [Func.NumValues] is a side table.
type Value uint32

// None is no value.
const None Value = 0

// A Block indexes [Func.Blocks].
type Block int32

const (
	// Entry is the block where a function starts. No branch leads to it.
	Entry Block = 0
	// NoBlock is where constants and parameters stand.
	NoBlock Block = -1
)

// An Inst is an instruction, a constant or a parameter. It holds no pointer,
// so the collector never looks inside a function's body.
type Inst struct {
	Op    Op
	Sub   uint8 // see Op
	Flags Flags
	Type  Type
	Aux   uint32 // see Op
	Block Block
	Pos   Pos

	// arg holds up to three operands; or the start, length and capacity of a
	// longer list in Func.operands; or the bits of an OpConst.
	arg [3]Value
}

// Pred returns the condition of a comparison.
func (in *Inst) Pred() Pred { return Pred(in.Sub) }

// Access returns how a memory operation or a fence touches memory.
func (in *Inst) Access() Access { return Access(in.Aux) }

// IsPlain reports whether a memory operation is neither volatile nor atomic.
func (in *Inst) IsPlain() bool { return in.Flags&Volatile == 0 && in.Access().Order() == NotAtomic }

// HasEffect reports whether the instruction must run even if nothing uses it.
func (in *Inst) HasEffect() bool {
	return in.Op.has(writes|reports|terminator|convergent) || in.Op.Reads() && !in.IsPlain()
}

// Bits returns the bits of an OpConst, zero-extended to 64. An integer wider
// than that is their sign extension.
func (in *Inst) Bits() uint64 { return uint64(in.arg[0]) | uint64(in.arg[1])<<32 }

func (in *Inst) pooled() bool { return ops[in.Op].arity > 3 }

// A BlockData is a basic block: phis, other instructions, then one terminator.
type BlockData struct {
	Insts []Value
	Succs []Block
	Name  string
	Cold  bool // it and the blocks that it dominates hardly ever run
}

// A Param is a parameter of a function.
type Param struct {
	Value Value
	Attrs Attrs

	// What the source says of a kernel's parameter, where it says so.
	TypeName string // in OpenCL C, with typedefs resolved and no qualifiers: "uint", "float4*"
	Pointee  Type   // Void if unknown
	ReadOnly bool   // it points to const

	// These only answer queries, and promise nothing.
	Typedef            string // TypeName as it was declared, if that differs
	Restrict, Volatile bool
}

// Qualifiers spells those of a kernel's parameter, as kernel_arg_type_qual does.
func (p Param) Qualifiers() string {
	var words []string
	if p.Restrict || p.Attrs.Has("noalias") {
		words = append(words, "restrict")
	}
	if p.ReadOnly {
		words = append(words, "const")
	}
	if p.Volatile {
		words = append(words, "volatile")
	}
	return strings.Join(words, " ")
}

// SetQualifiers is the inverse of Qualifiers.
func (p *Param) SetQualifiers(text string) {
	p.Restrict, p.ReadOnly, p.Volatile = strings.Contains(text, "restrict"), strings.Contains(text, "const"), strings.Contains(text, "volatile")
}

// A Func is a function, or with no blocks the declaration of one.
type Func struct {
	Symbol
	Module *Module
	Sig    Type
	Params []Param
	Blocks []BlockData

	CallConv      CallConv
	ResultAttrs   Attrs
	ReqdGroupSize [3]int // zeros if the kernel takes any
	ReqdSubGroup  int    // the size of its sub-groups; 0 if the kernel takes the device's

	insts    []Inst
	operands []Value
	incoming []Block // beside operands, for phis
	texts    []string
	names    []string
	notes    []*Note
	consts   table
}

// IsKernel reports whether f can be launched.
func (f *Func) IsKernel() bool { return f.CallConv == SPIRKernel || f.CallConv == PTXKernel }

// IsDecl reports whether f has no body.
func (f *Func) IsDecl() bool { return len(f.Blocks) == 0 }

// Result returns the type that f returns.
func (f *Func) Result() Type { return f.Module.Types.Info(f.Sig).Elem }

// NumValues returns a bound on f's values, dead ones included.
func (f *Func) NumValues() int { return len(f.insts) }

// Inst returns v's instruction. The pointer is good until f gains a value.
func (f *Func) Inst(v Value) *Inst { return &f.insts[v] }

// Op returns v's operation.
func (f *Func) Op(v Value) Op { return f.insts[v].Op }

// Type returns v's type.
func (f *Func) Type(v Value) Type { return f.insts[v].Type }

// Args returns v's operands. They can be changed in place until f gains a
// value, and read after that.
func (f *Func) Args(v Value) []Value {
	in := &f.insts[v]
	if in.pooled() {
		end := in.arg[0] + in.arg[1]
		return f.operands[in.arg[0]:end:end]
	}
	n := ops[in.Op].arity
	return in.arg[:n:n]
}

// Arg returns operand i of v.
func (f *Func) Arg(v Value, i int) Value {
	in := &f.insts[v]
	if in.pooled() {
		return f.operands[int(in.arg[0])+i]
	}
	return in.arg[i]
}

// AccessType returns the type that the load or store v moves.
func (f *Func) AccessType(v Value) Type {
	if f.Op(v) == OpStore {
		return f.Type(f.Arg(v, 1))
	}
	return f.Type(v)
}

// New adds an instruction to f and puts it in no block.
func (f *Func) New(in Inst, args ...Value) Value {
	f.insts = append(f.insts, Inst{Block: NoBlock})
	v := Value(len(f.insts) - 1)
	f.Set(v, in, args...)
	return v
}

// Grow makes room for n more values.
func (f *Func) Grow(n int) { f.insts = slices.Grow(f.insts, n) }

// Set turns v into another instruction, in the same place.
func (f *Func) Set(v Value, in Inst, args ...Value) {
	in.Block = f.insts[v].Block
	if in.pooled() {
		in.arg = [3]Value{Value(len(f.operands)), Value(len(args)), Value(len(args))}
		f.operands = append(f.operands, args...)
	} else if in.Op != OpConst {
		in.arg = [3]Value{}
		copy(in.arg[:], args)
	}
	f.insts[v] = in
}

// NewBlock adds an empty block.
func (f *Func) NewBlock() Block {
	f.Blocks = append(f.Blocks, BlockData{})
	return Block(len(f.Blocks) - 1)
}

// Append puts v at the end of b.
func (f *Func) Append(b Block, v Value) {
	f.insts[v].Block = b
	f.Blocks[b].Insts = append(f.Blocks[b].Insts, v)
}

// Insert puts v at index i of b.
func (f *Func) Insert(b Block, i int, v Value) {
	f.insts[v].Block = b
	f.Blocks[b].Insts = slices.Insert(f.Blocks[b].Insts, i, v)
}

// Terminator returns the instruction that ends b, or None if it has none yet.
func (f *Func) Terminator(b Block) Value {
	if insts := f.Blocks[b].Insts; len(insts) > 0 && f.Op(insts[len(insts)-1]).IsTerminator() {
		return insts[len(insts)-1]
	}
	return None
}

// Phis returns the phis that b starts with.
func (f *Func) Phis(b Block) []Value {
	insts, n := f.Blocks[b].Insts, 0
	for n < len(insts) && f.Op(insts[n]) == OpPhi {
		n++
	}
	return insts[:n:n]
}

// Incoming returns the block that each operand of phi comes from, to read or
// change in place. A block is listed once for each edge from it.
func (f *Func) Incoming(phi Value) []Block {
	in := &f.insts[phi]
	if in.arg[1] == 0 {
		return nil
	}
	return f.incoming[in.arg[0] : in.arg[0]+in.arg[1]]
}

// PhiArg returns the operand of phi that comes from pred.
func (f *Func) PhiArg(phi Value, pred Block) Value {
	return f.Arg(phi, slices.Index(f.Incoming(phi), pred))
}

// AddIncoming gives phi the operand v, coming from pred.
func (f *Func) AddIncoming(phi, v Value, pred Block) {
	in := &f.insts[phi]
	n := in.arg[1]
	if n == in.arg[2] {
		args, preds := f.Args(phi), f.Incoming(phi)
		start, room := len(f.operands), max(2*n, 2)
		f.operands = append(f.operands, make([]Value, room)...)
		f.incoming = append(f.incoming, make([]Block, len(f.operands)-len(f.incoming))...)
		copy(f.operands[start:], args)
		copy(f.incoming[start:], preds)
		in.arg[0], in.arg[2] = Value(start), room
	}
	f.operands[in.arg[0]+n], f.incoming[in.arg[0]+n] = v, pred
	in.arg[1]++
}

// RemoveIncoming removes operand i of phi, and moves the last to its place.
func (f *Func) RemoveIncoming(phi Value, i int) {
	args, preds := f.Args(phi), f.Incoming(phi)
	last := len(args) - 1
	args[i], preds[i] = args[last], preds[last]
	f.insts[phi].arg[1]--
}

// Callee returns the function that call names, or nil if it is indirect.
func (f *Func) Callee(call Value) *Func {
	if in := f.Inst(f.Arg(call, 0)); in.Op == OpFuncAddr {
		return f.Module.Funcs[in.Aux]
	}
	return nil
}

// CalleeAs returns the operand with which to call callee as a function of type
// sig. If it names a function of another type, that is a constant bitcast, so
// that a direct call always matches its callee.
func (f *Func) CalleeAs(callee Value, sig Type) Value {
	if in := f.Inst(callee); in.Op == OpFuncAddr && f.Module.Funcs[in.Aux].Sig != sig {
		return f.Constant(Inst{Op: OpBitcast, Type: in.Type}, callee)
	}
	return callee
}

// ValueName returns the name that the source gave v, if any.
func (f *Func) ValueName(v Value) string { return at(f.names, v) }

// SetValueName names v. Names need not differ.
func (f *Func) SetValueName(v Value, name string) { put(&f.names, v, name, cap(f.insts)) }

// Note returns what the source attached to v, or nil. Notes are shared between
// copies of an instruction, so replace one rather than change it.
func (f *Func) Note(v Value) *Note { return at(f.notes, v) }

// SetNote attaches n to v.
func (f *Func) SetNote(v Value, n *Note) { put(&f.notes, v, n, cap(f.insts)) }

// at and put read and write a side table that is only as long as it needs to be.
// It grows to the given room at once.
func at[T any](table []T, v Value) (x T) {
	if int(v) < len(table) {
		return table[v]
	}
	return x
}

func put[T comparable](table *[]T, v Value, x T, room int) {
	if missing := int(v) + 1 - len(*table); missing > 0 {
		if x == *new(T) {
			return
		}
		*table = append(slices.Grow(*table, room-len(*table)), make([]T, missing)...)
	}
	(*table)[v] = x
}

// Clone returns a copy of f, with the same values and blocks, that belongs to
// f's module but is not listed there. Many goroutines can each work on a clone
// as long as none adds a compound type or a symbol.
func (f *Func) Clone() *Func {
	g := *f
	g.Params = slices.Clone(f.Params)
	g.Blocks = slices.Clone(f.Blocks)
	for i := range g.Blocks {
		b := &g.Blocks[i]
		b.Insts, b.Succs = slices.Clone(b.Insts), slices.Clone(b.Succs)
	}
	g.insts, g.operands, g.incoming = slices.Clone(f.insts), slices.Clone(f.operands), slices.Clone(f.incoming)
	g.texts, g.names, g.notes = slices.Clone(f.texts), slices.Clone(f.names), slices.Clone(f.notes)
	g.consts.slots = slices.Clone(f.consts.slots)
	return &g
}
