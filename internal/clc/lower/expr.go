package lower

import (
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// discard evaluates e for its effects.
func (l *lowerer) discard(e *tree.Expr) {
	switch {
	case e.Type.IsAggregate():
		l.place(e)
	case e.Kind == tree.Deref && e.Flags&tree.Volatile == 0:
		l.value(e.X)
	default:
		l.value(e)
	}
}

// value evaluates e, which is no aggregate. There is a current block before and after.
func (l *lowerer) value(e *tree.Expr) ir.Value {
	switch e.Kind {
	case tree.Const:
		if e.Type.Kind == types.Void {
			return ir.None
		}
		return l.F.Const(l.valueType(e.Type), e.Bits)
	case tree.Var:
		return l.named(e)
	case tree.Literal, tree.Deref, tree.Member:
		p := l.place(e)
		if l.at(e.Pos); e.Type.Kind == types.Void {
			return ir.None
		}
		return l.load(p, e.Type)
	case tree.Address:
		return l.address(e)
	case tree.Index:
		p, i := l.operands(e)
		return l.index(p, e.X.Type.Elem, i)
	case tree.Arith:
		return l.arith(e)
	case tree.Swizzle, tree.Lane, tree.Splat, tree.Vector, tree.Reinterpret:
		return l.vectorValue(e)
	case tree.And, tree.Or:
		return l.logical(e)
	case tree.Cond:
		return l.choose(e, l.value)
	case tree.Assign, tree.Update:
		return l.assign(e)
	case tree.Old:
		l.at(e.Pos)
		l.update.old = l.read(l.update.target)
		return l.update.old
	case tree.Call:
		return l.call(e, ir.None)
	}
	return l.effect(e)
}

// effect evaluates the kinds of expression that are more like statements.
func (l *lowerer) effect(e *tree.Expr) ir.Value {
	var last *tree.Expr
	switch e.Kind {
	case tree.Comma:
		l.discard(e.X)
		last = e.Y
	case tree.Block:
		l.stmt(e.Stmt)
		last = e.X
	case tree.Unreachable:
		l.at(e.Pos)
		l.end(ir.OpUnreachable, nil)
	case tree.Copy, tree.Fill:
		op, to := ir.OpMemCopy, l.value(e.X)
		if e.Kind == tree.Fill {
			op = ir.OpMemSet
		}
		from, size := l.value(e.Y), l.value(e.Z)
		l.at(e.Pos)
		l.Emit(place{align: 1}.inst(op, ir.Void), to, from, size)
		return to
	}
	if l.revive(); last == nil {
		return ir.None
	}
	return l.value(last)
}

// named reads a variable.
func (l *lowerer) named(e *tree.Expr) ir.Value {
	switch s := e.Sym; {
	case s.Static || s.InMemory:
		l.at(e.Pos)
		return l.load(l.place(e), e.Type)
	case l.slots[s.ID].value == ir.None: // it is never given a value
		return l.F.Zero(l.valueType(e.Type))
	default:
		return l.slots[s.ID].value
	}
}

func (l *lowerer) address(e *tree.Expr) ir.Value {
	p := l.place(e.X)
	if e.X.Flags&tree.LValue == 0 && l.F.Type(p.ptr) != e.Type.IR() { // an array in a struct value counts as private
		p = l.private(p, e.X.Type)
	}
	return p.ptr
}

// operands evaluates X and Y, and comes back to the line of e.
func (l *lowerer) operands(e *tree.Expr) (x, y ir.Value) {
	if e.Flags&tree.RightFirst != 0 {
		y = l.value(e.Y)
		x = l.value(e.X)
	} else {
		x = l.value(e.X)
		y = l.value(e.Y)
	}
	l.at(e.Pos)
	return x, y
}

func (l *lowerer) arith(e *tree.Expr) ir.Value {
	in := ir.Inst{Op: e.Op, Sub: uint8(e.Pred), Type: e.Type.IR()}
	if e.Flags&tree.NoWrap != 0 {
		in.Flags = ir.NSW
	} else if e.Op.IsFloatArith() || e.Op == ir.OpFCmp {
		in.Flags = l.FloatFlags
	}
	switch {
	case e.Y == nil:
		x := l.value(e.X)
		l.at(e.Pos)
		return l.Emit(in, x)
	case e.Z != nil:
		x, y := l.operands(e)
		z := l.value(e.Z)
		l.at(e.Pos)
		return l.Emit(in, x, y, z)
	case e.Flags&tree.Contract != 0 && (isProduct(e.X) || isProduct(e.Y)):
		return l.fused(e, in)
	}
	x, y := l.operands(e)
	return l.Emit(in, x, y)
}

// isProduct reports whether e is a product, or the negative of one.
func isProduct(e *tree.Expr) bool {
	if e.Kind == tree.Arith && e.Op == ir.OpFNeg {
		e = e.X
	}
	return e.Kind == tree.Arith && e.Op == ir.OpFMul
}

// fused evaluates a sum with a product in it as one operation. Of two products, clang fuses the left.
func (l *lowerer) fused(e *tree.Expr, in ir.Inst) ir.Value {
	product, addend := e.X, e.Y
	negProduct, negAddend := false, e.Op == ir.OpFSub
	if !isProduct(e.X) {
		product, addend, negProduct, negAddend = e.Y, e.X, negAddend, false
	}
	addendFirst := (addend == e.X) == (e.Flags&tree.RightFirst == 0)
	if product.Op == ir.OpFNeg {
		product, negProduct = product.X, !negProduct
	}
	var z ir.Value
	if addendFirst {
		z = l.value(addend)
	}
	x, y := l.operands(product)
	if !addendFirst {
		z = l.value(addend)
	}
	if l.at(e.Pos); negProduct {
		x = l.Unary(ir.OpFNeg, x)
	}
	if negAddend {
		z = l.Unary(ir.OpFNeg, z)
	}
	in.Op = ir.OpFMA
	return l.Emit(in, x, y, z)
}

// isCheap reports whether e is small, and safe to evaluate when its value is not wanted.
func isCheap(e *tree.Expr) bool {
	switch {
	case e == nil || e.Kind == tree.Const:
		return true
	case e.Height > 4:
		return false
	case e.Kind == tree.Var:
		return !e.Sym.Static && e.Flags&(tree.Volatile|tree.Atomic) == 0
	case e.Kind == tree.Arith && (e.Op >= ir.OpUDiv && e.Op <= ir.OpSRem || e.Op == ir.OpFDiv || e.Op == ir.OpFRem):
		return false
	case e.Kind == tree.Arith, e.Kind == tree.Swizzle, e.Kind == tree.Splat:
		return isCheap(e.X) && isCheap(e.Y) && isCheap(e.Z)
	}
	return false
}

// logical evaluates && or || as a value.
func (l *lowerer) logical(e *tree.Expr) ir.Value {
	decided := tree.Expr{Kind: tree.Const, Type: e.Type}
	choice := tree.Expr{Type: e.Type, Pos: e.Pos, X: e.X, Y: e.Y, Z: &decided}
	if e.Kind == tree.Or {
		decided.Bits, choice.Y, choice.Z = 1, &decided, e.Y
	}
	return l.choose(&choice, l.value)
}

// choose evaluates one arm of a conditional expression.
func (l *lowerer) choose(e *tree.Expr, evaluate func(*tree.Expr) ir.Value) ir.Value {
	hasValue := e.Type.Kind != types.Void && !e.Type.IsAggregate()
	if hasValue && isCheap(e.Y) && isCheap(e.Z) {
		cond, x := l.operands(e)
		return l.Select(cond, x, l.value(e.Z))
	}
	var yes, no, done label
	l.branch(e.X, &yes, &no)
	if yes.block == 0 || no.block == 0 {
		l.start(max(yes.block, no.block))
		if no.block == 0 {
			return evaluate(e.Y)
		}
		return evaluate(e.Z)
	}
	arm := func(at label, x *tree.Expr) (ir.Value, ir.Block) {
		l.start(at.block)
		v := evaluate(x)
		from := l.Block
		l.jump(&done)
		return v, from
	}
	x, fromYes := arm(yes, e.Y)
	y, fromNo := arm(no, e.Z)
	if l.join(&done); !hasValue {
		return ir.None
	}
	l.at(e.Pos)
	phi := l.Phi(l.F.Type(x))
	l.F.AddIncoming(phi, x, fromYes)
	l.F.AddIncoming(phi, y, fromNo)
	return phi
}

// call makes a call. An aggregate result goes to the private object at result.
func (l *lowerer) call(e *tree.Expr, result ir.Value) ir.Value {
	var buf [8]ir.Value
	args := buf[:0]
	if result != ir.None {
		args = append(args, result)
	}
	for x := e.X; x != nil; x = x.Next {
		if !x.Type.IsAggregate() {
			args = append(args, l.value(x))
			continue
		}
		// A byval parameter is the callee's own copy.
		p := l.place(x)
		if l.F.Type(p.ptr).Space() != ir.Private || p.align < x.Type.Align() || p.flags&tree.Volatile != 0 {
			p = l.private(p, x.Type)
		}
		args = append(args, p.ptr)
	}
	l.at(e.Pos)
	v := l.Call(l.funcOf(e.Sym), args...)
	if in := l.F.Inst(v); in.Type.IsFloat() {
		in.Flags = l.FloatFlags // a builtin may have a quicker version
	}
	return v
}
