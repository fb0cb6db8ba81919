package ir

// A Builder appends instructions to a block.
type Builder struct {
	F     *Func
	Block Block
	Pos   Pos // given to instructions that have none

	// Fold makes the builder simplify what it is asked for, and reuse an equal
	// pure instruction. What it returns may then be any value of the right type.
	Fold bool

	// Dominates, if set, lets a folding builder reuse an instruction of an
	// earlier block a in block b. Without it, reuse stays within a block.
	Dominates func(a, b Block) bool

	seen   table
	ranges []Range // by value; the zero Range where none is worked out
}

// Emit adds an instruction and returns its value.
func (b *Builder) Emit(in Inst, args ...Value) Value {
	if !b.Fold || !in.Op.IsPure() {
		return b.place(in, args)
	}
	if v := b.fold(&in, args); v != None {
		return v
	}
	slot := b.seen.find(b.F, &in, args)
	if *slot == None || !b.reaches(b.F.insts[*slot].Block) {
		*slot = b.place(in, args)
	}
	return *slot
}

func (b *Builder) reaches(from Block) bool {
	return from == b.Block || b.Dominates != nil && b.Dominates(from, b.Block)
}

func (b *Builder) place(in Inst, args []Value) Value {
	if in.Pos == 0 {
		in.Pos = b.Pos
	}
	v := b.F.New(in, args...)
	b.F.Append(b.Block, v)
	return v
}

// Op emits an operation that needs only a type and operands.
func (b *Builder) Op(op Op, t Type, args ...Value) Value {
	return b.Emit(Inst{Op: op, Type: t}, args...)
}

// Unary emits an operation whose result has the type of x.
func (b *Builder) Unary(op Op, x Value) Value { return b.Op(op, b.F.Type(x), x) }

// Binary emits an operation whose result has the type of x.
func (b *Builder) Binary(op Op, x, y Value) Value { return b.Op(op, b.F.Type(x), x, y) }

// Imm is Binary with an integer constant for y.
func (b *Builder) Imm(op Op, x Value, y int64) Value { return b.Binary(op, x, b.F.Int(b.F.Type(x), y)) }

// Not inverts the bits of x.
func (b *Builder) Not(x Value) Value { return b.Imm(OpXor, x, -1) }

// Cmp compares x with y.
func (b *Builder) Cmp(p Pred, x, y Value) Value {
	op := OpICmp
	if p <= FTrue {
		op = OpFCmp
	}
	return b.Emit(Inst{Op: op, Sub: uint8(p), Type: b.F.Type(x).WithElem(I1)}, x, y)
}

// Select gives x where cond holds and y elsewhere.
func (b *Builder) Select(cond, x, y Value) Value { return b.Op(OpSelect, b.F.Type(x), cond, x, y) }

// Resize truncates or extends the integer x to type t.
func (b *Builder) Resize(x Value, t Type, signed bool) Value {
	switch from := b.F.Type(x); {
	case from == t:
		return x
	case from.Bits() > t.Bits():
		return b.Op(OpTrunc, t, x)
	case signed:
		return b.Op(OpSExt, t, x)
	}
	return b.Op(OpZExt, t, x)
}

// Offset moves the pointer p by n bytes.
func (b *Builder) Offset(p Value, n int64) Value { return b.Binary(OpPtrAdd, p, b.F.Int(I64, n)) }

// Query asks about dimension dim of the launch.
func (b *Builder) Query(t Type, q Query, dim int) Value {
	return b.Emit(Inst{Op: OpQuery, Type: t, Sub: uint8(q), Aux: uint32(dim)})
}

// Alloca makes a private variable of type t, here. An align of 0 is the natural one.
func (b *Builder) Alloca(t Type, align int64) Value {
	return b.Emit(Inst{Op: OpAlloca, Type: Ptr(Private), Aux: uint32(t), Sub: uint8(Aligned(align))}, b.F.Int(I32, 1))
}

// Load reads a value of type t at p.
func (b *Builder) Load(t Type, p Value, a Access) Value {
	return b.Emit(Inst{Op: OpLoad, Type: t, Aux: uint32(a)}, p)
}

// Store writes x at p.
func (b *Builder) Store(p, x Value, a Access) Value {
	return b.Emit(Inst{Op: OpStore, Aux: uint32(a)}, p, x)
}

// Call calls g.
func (b *Builder) Call(g *Func, args ...Value) Value {
	var buf [8]Value
	all := append(append(buf[:0], b.F.FuncAddr(g)), args...)
	return b.Emit(Inst{Op: OpCall, Type: g.Result(), Aux: uint32(g.Sig)}, all...)
}

// Phi adds a phi with no operands yet, after the block's other phis.
func (b *Builder) Phi(t Type) Value {
	v := b.F.New(Inst{Op: OpPhi, Type: t, Pos: b.Pos})
	b.F.Insert(b.Block, len(b.F.Phis(b.Block)), v)
	return v
}

// Terminate ends the block with op, which leads to succs. It is never folded.
func (b *Builder) Terminate(op Op, args []Value, succs ...Block) Value {
	data := &b.F.Blocks[b.Block]
	data.Succs = append(data.Succs[:0], succs...)
	return b.place(Inst{Op: op}, args)
}

// Br ends the block with a jump.
func (b *Builder) Br(to Block) Value { return b.Terminate(OpBr, nil, to) }

// CondBr ends the block with a branch.
func (b *Builder) CondBr(cond Value, ifTrue, ifFalse Block) Value {
	return b.Terminate(OpCondBr, []Value{cond}, ifTrue, ifFalse)
}

// Ret ends the block by returning result, if there is one.
func (b *Builder) Ret(result ...Value) Value { return b.Terminate(OpRet, result) }
