package parse

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// lvalue marks e as naming an object, with the qualifiers of its type.
func lvalue(e *tree.Expr) *tree.Expr {
	if e.Flags = tree.LValue; e.Type.Qual&types.Volatile != 0 {
		e.Flags |= tree.Volatile
	}
	if e.Type.Qual&types.Atomic != 0 {
		e.Flags |= tree.Atomic
	}
	return e
}

func (p *parser) named(s *tree.Symbol, pos pp.Pos) *tree.Expr {
	e := p.expr(tree.Var, s.Type, pos)
	e.Sym = s
	return lvalue(e)
}

// rvalue returns the value of e, which it may change.
func (p *parser) rvalue(e *tree.Expr) *tree.Expr {
	switch t := e.Type; {
	case t.Kind == types.Array:
		if t.Space == types.NoSpace { // in a struct that is no object
			t = t.Qualified(0, types.Private)
		}
		escapes(e)
		return p.expr(tree.Address, t.Decayed(), e.Pos, e)
	case t.Kind == types.Func:
		p.Fail(e.Pos, "'%s' is a function, and can only be called in OpenCL C", p.Text(pp.Name(e.Bits)))
	case t.Kind == types.Struct:
		p.needComplete(t, e.Pos)
	case e.Kind == tree.Var && e.Sym.Known && e.Sym.Value.Base == nil && e.Sym.Value.Lanes == nil:
		e.Kind, e.Bits = tree.Const, e.Sym.Value.Bits
	default:
		readsOnly(e)
	}
	e.Type = e.Type.Plain()
	e.Flags &^= tree.LValue
	return e
}

func escapes(e *tree.Expr) {
	if e.Kind == tree.Var || e.Kind == tree.Literal {
		e.Sym.InMemory = true
		e.Sym.Escapes++
	}
}

// readsOnly notes that no more than a read comes of the lvalue e.
func readsOnly(e *tree.Expr) {
	if e.Flags != tree.LValue {
		return
	}
	if s := indexed(e); s != nil {
		s.Escapes--
	}
}

// indexed returns the array variable that e is part of, through subscripts and members alone, or nil.
func indexed(e *tree.Expr) *tree.Symbol {
	for {
		switch {
		case e.Kind == tree.Member, e.Kind == tree.Swizzle:
			e = e.X
		case e.Kind != tree.Deref || e.X.Kind != tree.Index || e.X.X.Kind != tree.Address:
			return nil
		case e.X.X.X.Kind == tree.Var:
			return e.X.X.X.Sym
		default:
			e = e.X.X.X
		}
	}
}

func (p *parser) deref(x *tree.Expr, pos pp.Pos) *tree.Expr {
	if x.Type.Kind != types.Pointer {
		p.Fail(pos, "indirection requires a pointer, not '%v'", x.Type)
	}
	e := p.expr(tree.Deref, x.Type.Elem, pos, x)
	e.Bits = uint64(e.Type.Align())
	return lvalue(e)
}

func (p *parser) addressOf(x *tree.Expr, pos pp.Pos) *tree.Expr {
	switch {
	case x.Type.Kind == types.Func:
		p.rvalue(x)
	case x.Flags&tree.LValue == 0:
		p.Fail(pos, "cannot take the address of an rvalue of type '%v'", x.Type)
	case x.Kind == tree.Swizzle || x.Kind == tree.Lane:
		p.Fail(pos, "cannot take the address of a vector's element")
	}
	escapes(x)
	t := p.pointerTo(x.Type, pos)
	p.checkType(t, pos)
	return p.expr(tree.Address, t, pos, x)
}

func (p *parser) subscript(x, index *tree.Expr, pos pp.Pos) *tree.Expr {
	if x.Type.IsVector() && index.Type.IsInteger() {
		return p.vectorElement(x, index, pos)
	}
	if x = p.rvalue(x); index.Type.Kind == types.Pointer {
		x, index = index, x
	}
	if x.Type.Kind != types.Pointer && !x.Type.IsVector() {
		p.Fail(pos, "subscripted value of type '%v' is not an array, a pointer or a vector", x.Type)
	}
	if !index.Type.IsInteger() {
		p.Fail(index.Pos, "array subscript of type '%v' is not an integer", index.Type)
	}
	return p.deref(p.offset(x, index, false, pos), pos)
}

func (p *parser) findField(t types.Type, name pp.Token) int {
	p.needComplete(t, name.Pos)
	i := t.Tag.Find(p.Text(name.Name))
	if i < 0 {
		p.Fail(name.Pos, "no member named '%s' in '%v'", p.Text(name.Name), t.Plain())
	}
	return i
}

func (p *parser) member(x *tree.Expr, name pp.Token) *tree.Expr {
	switch t := x.Type; {
	case t.IsVector():
		return p.swizzle(x, name)
	case t.Kind == types.Pointer:
		p.Fail(name.Pos, "member reference type '%v' is a pointer; did you mean to use '->'?", t.Plain())
	case t.Kind != types.Struct:
		p.Fail(name.Pos, "member reference base type '%v' is not a struct, a union or a vector", t.Plain())
	}
	f := &x.Type.Tag.Fields[p.findField(x.Type, name)]
	e := x
	if x.Kind != tree.Member {
		e = p.expr(tree.Member, x.Type, name.Pos, x)
	}
	e.Type, e.Bits = f.Type.Qualified(x.Type.Qual, x.Type.Space), e.Bits+uint64(f.Offset)
	if x.Flags&tree.LValue != 0 {
		lvalue(e)
	}
	if f.Name == "" {
		return p.member(e, name)
	}
	return e
}

// modify checks that x can be assigned, and notes that it is.
func (p *parser) modify(x *tree.Expr, pos pp.Pos) {
	switch t := x.Type; {
	case t.Kind == types.Array:
		p.Fail(pos, "array type '%v' is not assignable", t)
	case x.Flags&tree.LValue == 0:
		p.Fail(pos, "expression is not assignable")
	case t.Qual&types.Const != 0 || t.Space == types.Constant || t.Kind == types.Struct && t.Tag.HasConst:
		p.Fail(pos, "cannot assign to a read-only object of type '%v'", t)
	case t.Qual&types.Atomic != 0:
		p.Fail(pos, "'%v' can only be changed by the atomic functions", t)
	case !t.IsComplete():
		p.Fail(pos, "incomplete type '%v' is not assignable", t)
	case x.Kind == tree.Swizzle && hasDuplicateLanes(x):
		p.Fail(pos, "vector is not assignable (contains duplicate components)")
	}
	if x.Kind == tree.Swizzle || x.Kind == tree.Lane {
		x = x.X
	}
	if x.Kind == tree.Var {
		x.Sym.InMemory = true
	}
}

func (p *parser) assign(x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	p.modify(x, pos)
	t := x.Type.Plain()
	return p.expr(tree.Assign, t, pos, x, p.assigned(y, t, "assigning"))
}

// update builds x op= y. As in clang, y is evaluated before x is read.
func (p *parser) update(op pp.Kind, x, y *tree.Expr, pos pp.Pos) *tree.Expr {
	p.modify(x, pos)
	t := x.Type.Plain()
	if y = p.rvalue(y); y.Type.Kind == types.Pointer || t.IsAggregate() {
		p.badOperands(op, t, y.Type, pos)
	}
	result := p.binary(op, p.expr(tree.Old, t, x.Pos), y, pos)
	result.Flags |= tree.RightFirst
	return p.expr(tree.Update, t, pos, x, p.assigned(result, t, "assigning"))
}

func (p *parser) increment(op pp.Token, x *tree.Expr) *tree.Expr {
	if !x.Type.IsNumeric() && x.Type.Kind != types.Pointer {
		p.Fail(op.Pos, "cannot increment or decrement a value of type '%v'", x.Type)
	}
	return p.update(pp.Plus+op.Kind-pp.Inc, x, p.constant(intType, 1, op.Pos), op.Pos)
}
