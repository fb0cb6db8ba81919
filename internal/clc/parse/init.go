package parse

import (
	"slices"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// An initialiser fills one variable: a static one's image, or else a list of parts on parser.inits.
type initialiser struct {
	*parser
	image   *tree.Image
	end     int64 // of what has been filled so far
	covered int64 // bytes filled, as long as each part has come after the one before
	length  int64 // of the outermost array, so far
}

// An object is part of the variable being initialised.
type object struct {
	typ    types.Type
	offset int64
}

// A cursor points at a member of an aggregate.
type cursor struct {
	object
	index int64
}

func (c *cursor) done() bool {
	if c.typ.Kind == types.Array {
		return c.typ.Len >= 0 && c.index >= c.typ.Len
	}
	return c.index >= int64(len(c.typ.Tag.Fields))
}

func (c *cursor) member() object {
	if c.typ.Kind == types.Array {
		return object{c.typ.Elem, c.offset + c.index*c.typ.Elem.Size()}
	}
	f := &c.typ.Tag.Fields[c.index]
	return object{f.Type, c.offset + f.Offset}
}

func (c *cursor) advance() {
	if c.index++; c.typ.Kind == types.Struct && c.typ.Tag.IsUnion() {
		c.index = MaxMembers
	}
}

// The numbers of constants from which a private array may stay in constant memory,
// and from which it is otherwise better copied from there than stored piece by piece.
const (
	smallTable = 4
	largeTable = 32
)

// initialise reads the initialiser of s, unless that has been read as x.
func (p *parser) initialise(s *tree.Symbol, x *tree.Expr) {
	in, base, whole := initialiser{parser: p}, len(p.inits), object{typ: s.Type}
	if s.Static {
		in.image = &tree.Image{}
	}
	if x == nil && p.tok.Kind == pp.LBrace {
		in.length = in.braces(whole)
	} else {
		if x == nil {
			x = p.assignment()
		}
		if s.Type.Kind == types.Array && !isStringFor(x, s.Type) {
			p.Fail(x.Pos, "an array's initialiser must be a list in braces or a string")
		}
		in.length = in.put(whole, x)
	}
	if !s.Type.IsComplete() {
		s.Type = p.arrayOf(s.Type.Elem, in.length, s.Pos)
	}
	if s.Image = in.image; !s.Static {
		in.finishPrivate(s, p.inits[base:])
		p.inits = p.inits[:base]
	}
	if t := s.Type; s.Image != nil && !t.IsAggregate() && t.Qual&types.Volatile == 0 && (t.Qual&types.Const != 0 || t.Space == types.Constant) {
		s.Known, s.Value = true, s.Image.Read(0, t)
	}
	if s.Image != nil && len(s.Image.Bytes) > 0 {
		p.spendData(s.Type.Size()-int64(len(s.Image.Bytes)), s.Pos)
	}
}

func (in *initialiser) finishPrivate(s *tree.Symbol, parts []tree.Init) {
	t := s.Type
	if !t.IsAggregate() {
		if s.First = parts[0].X; t.Qual == types.Const {
			s.Value, s.Known = tree.Eval(s.First)
		}
		return
	}
	if (len(parts) >= smallTable || t.Qual&types.Const != 0) && t.Size() <= 256*int64(len(parts)) {
		in.image = &tree.Image{}
		if !slices.ContainsFunc(parts, func(part tree.Init) bool { return !in.write(part.Offset, part.X) }) {
			if s.Image = in.image; len(parts) >= largeTable {
				return
			}
		}
	}
	s.Init = make([]tree.Init, 0, len(parts)+1)
	if in.covered != t.Size() {
		s.Init = append(s.Init, tree.Init{X: in.constant(t.Plain(), 0, s.Pos)})
	}
	s.Init = append(s.Init, parts...)
}

func (p *parser) spendData(n int64, pos pp.Pos) {
	if p.data += max(n, 0); p.data > MaxData {
		p.Fail(pos, "initialised data is larger than the limit of %d MiB", MaxData>>20)
	}
}

// braces reads a list in braces, and returns the length that it gives an array.
func (in *initialiser) braces(o object) (length int64) {
	in.nest()
	pos := in.next().Pos
	if o.typ.IsAggregate() {
		if o.offset < in.end && o.typ.IsComplete() {
			in.add(o.offset, in.constant(o.typ.Plain(), 0, pos))
		}
		length = in.elements(o)
	} else {
		in.add(o.offset, in.bracedValue(o.typ.Plain(), pos))
	}
	in.expect(pp.RBrace, "after the initialiser")
	in.depth--
	return length
}

// bracedValue reads what stands in the braces of a scalar or a vector.
func (p *parser) bracedValue(t types.Type, pos pp.Pos) *tree.Expr {
	base := len(p.args)
	for more := true; more && p.tok.Kind != pp.RBrace; more = p.accept(pp.Comma) {
		var x *tree.Expr
		if p.tok.Kind == pp.LBrace {
			p.nest()
			inner := t
			if t.IsVector() {
				inner = t.Lane()
			}
			x = p.bracedValue(inner, p.next().Pos)
			p.expect(pp.RBrace, "after the initialiser")
			p.depth--
		} else {
			x = p.rvalue(p.assignment())
		}
		p.args = append(p.args, x)
	}
	parts := p.args[base:]
	p.args = p.args[:base]
	switch {
	case len(parts) == 0:
		return p.constant(t, 0, pos)
	case t.IsVector():
		return p.vectorOf(t, parts, true, pos)
	case len(parts) > 1:
		p.Warn(parts[1].Pos, "excess elements in initialiser")
	}
	return p.assigned(parts[0], t, "initialising")
}

// elements reads the elements of an aggregate. The cursors from base up lead from o to the next one.
func (in *initialiser) elements(o object) (length int64) {
	base := len(in.cursors)
	in.cursors = append(in.cursors, cursor{object: o})
	for more := true; more && in.tok.Kind != pp.RBrace; more = in.accept(pp.Comma) {
		repeats := int64(0)
		if in.tok.Kind == pp.Dot || in.tok.Kind == pp.LBracket || in.tok.Kind == pp.Ident && in.peek().Kind == pp.Colon {
			in.cursors = in.cursors[:base+1]
			repeats = in.designators()
		}
		for in.top().done() && len(in.cursors) > base+1 {
			in.cursors = in.cursors[:len(in.cursors)-1]
			in.top().advance()
		}
		if in.top().done() {
			in.Warn(in.tok.Pos, "excess elements in initialiser")
			in.skipElement()
			continue
		}
		if n, whole := in.element(base, repeats); whole {
			length = n
			in.cursors[base].typ = types.ArrayOf(o.typ.Elem, 0)
		} else {
			length = max(length, in.cursors[base].index+1)
			in.top().advance()
		}
	}
	in.cursors = in.cursors[:base]
	return length
}

func (in *initialiser) top() *cursor { return &in.cursors[len(in.cursors)-1] }

func (in *initialiser) skipElement() {
	for depth := 0; depth > 0 || in.tok.Kind != pp.Comma && in.tok.Kind != pp.RBrace; in.next() {
		switch in.tok.Kind {
		case pp.LBrace, pp.LParen:
			depth++
		case pp.RBrace, pp.RParen:
			depth--
		case pp.EOF:
			in.expected("'}' after the initialiser")
		}
	}
}

// element initialises the member at the top cursor, and repeats more after it. If it is
// instead a string for the whole array at base, it reports that and the length.
func (in *initialiser) element(base int, repeats int64) (length int64, whole bool) {
	first, depth, pos := len(in.inits), len(in.cursors), in.tok.Pos
	if in.top().member().typ.Kind == types.Array && !in.top().member().typ.IsComplete() {
		in.Fail(pos, "a flexible array member cannot be initialised")
	}
	if in.tok.Kind == pp.LBrace {
		in.braces(in.top().member())
	} else {
		// A constant goes into the image at once, so a table needs no more nodes than one of its elements.
		if in.image != nil && len(in.exprs.free) < 16 {
			in.exprs.refill(in.parser, 64)
		}
		nodes := in.exprs
		x := in.assignment()
		if outer := in.cursors[base]; depth == base+1 && outer.index == 0 && isStringFor(x, outer.typ) {
			return in.put(outer.object, x), true
		}
		in.put(in.descend(x), x)
		if in.image != nil {
			in.exprs = nodes
		}
	}
	if repeats > 0 {
		in.repeat(&in.cursors[depth-1], repeats, first, pos)
	}
	return 0, false
}

// descend finds the first member, from the top cursor down, that x can initialise: braces may be left out.
func (in *initialiser) descend(x *tree.Expr) object {
	for {
		o := in.top().member()
		if !o.typ.IsAggregate() || isStringFor(x, o.typ) || o.typ.Kind == types.Struct && types.Compatible(o.typ, x.Type) {
			return o
		}
		if in.cursors = append(in.cursors, cursor{object: o}); in.top().done() || !o.typ.IsComplete() {
			in.Fail(x.Pos, "the initialiser of '%v', which has no elements, needs braces", o.typ)
		}
	}
}

// repeat copies the element at c, whose parts start at first, to the n after it.
func (in *initialiser) repeat(c *cursor, n int64, first int, pos pp.Pos) {
	o, parts := c.member(), in.inits[first:]
	size := o.typ.Size()
	in.spendData(n*max(size, 16*int64(len(parts)), 1), pos)
	for _, part := range parts {
		if _, ok := tree.Eval(part.X); !ok {
			in.Fail(part.X.Pos, "the initialiser of a range of elements must be constant")
		}
	}
	for i := int64(1); i <= n; i++ {
		if in.image != nil {
			in.image.Copy(o.offset+i*size, in.image, o.offset, size)
		}
		for _, part := range parts {
			in.add(part.Offset+i*size, part.X)
		}
	}
	c.index += n
	in.end = max(in.end, o.offset+(n+1)*size)
	for inner := len(in.cursors) - 1; &in.cursors[inner] != c; inner-- {
		in.cursors[inner].offset += n * size
	}
}

// designators moves the cursors to what is designated. It returns how many more elements a range covers.
func (in *initialiser) designators() (repeats int64) {
	if in.tok.Kind == pp.Ident { // GNU's old "name: value"
		in.designateField(in.next())
		in.next()
		return 0
	}
	for {
		if in.accept(pp.Dot) {
			in.designateField(in.expect(pp.Ident, "after '.'"))
		} else {
			repeats = in.designateElement()
		}
		if in.tok.Kind != pp.Dot && in.tok.Kind != pp.LBracket {
			in.accept(pp.Assign)
			return repeats
		}
		o := in.top().member()
		if repeats > 0 || !o.typ.IsAggregate() || !o.typ.IsComplete() {
			in.Fail(in.tok.Pos, "a designator cannot go on into a range of elements, or into '%v'", o.typ)
		}
		in.cursors = append(in.cursors, cursor{object: o})
	}
}

func (in *initialiser) designateField(name pp.Token) {
	for {
		c := in.top()
		if c.typ.Kind != types.Struct {
			in.Fail(name.Pos, "a field designator cannot initialise '%v'", c.typ)
		}
		if c.index = int64(in.findField(c.typ, name)); c.typ.Tag.Fields[c.index].Name != "" {
			return
		}
		in.cursors = append(in.cursors, cursor{object: c.member()})
	}
}

func (in *initialiser) designateElement() (repeats int64) {
	pos := in.next().Pos
	low := in.integerConstant(in.conditional())
	high := low
	if in.accept(pp.Ellipsis) {
		high = in.integerConstant(in.conditional())
	}
	in.expect(pp.RBracket, "after the designator")
	c := in.top()
	if c.typ.Kind != types.Array {
		in.Fail(pos, "an array designator cannot initialise '%v'", c.typ)
	}
	if c.index = high; low < 0 || high < low || c.done() || high >= types.MaxSize/max(c.typ.Elem.Size(), 1) {
		in.Fail(pos, "the designator is outside the array")
	}
	c.index = low
	return high - low
}

func isStringFor(x *tree.Expr, t types.Type) bool {
	isString := x.Kind == tree.Var && x.Sym.Link == stringName && x.Type.Kind == types.Array
	return isString && t.Kind == types.Array && t.Elem.IsInteger() && t.Elem.Size() == 1
}

// put initialises o with x, and returns the length of a string.
func (in *initialiser) put(o object, x *tree.Expr) (length int64) {
	if o.typ.Kind != types.Array {
		in.add(o.offset, in.assigned(x, o.typ.Plain(), "initialising"))
		return 0
	}
	if length = x.Type.Len; o.typ.IsComplete() {
		if length-1 > o.typ.Len {
			in.Warn(x.Pos, "the string is too long for its array")
		}
		if o.offset < in.end {
			in.add(o.offset, in.constant(o.typ.Plain(), 0, x.Pos))
		}
		x.Type = types.ArrayOf(x.Type.Elem, min(length, o.typ.Len))
	}
	in.add(o.offset, x)
	return length
}

func (in *initialiser) add(offset int64, x *tree.Expr) {
	size := x.Type.Size()
	if offset >= in.end {
		in.covered += size
	}
	if in.end = max(in.end, offset+size); in.image == nil {
		in.inits = append(in.inits, tree.Init{Offset: offset, X: x})
	} else if !in.write(offset, x) {
		in.Fail(x.Pos, "initialiser element is not a compile-time constant")
	}
}

// write puts x in the image, if it is constant.
func (in *initialiser) write(offset int64, x *tree.Expr) bool {
	size, have := x.Type.Size(), int64(len(in.image.Bytes))
	if !x.Type.IsAggregate() {
		v, ok := tree.Eval(x)
		if !ok || v.Base != nil && !v.Base.Static {
			return false
		}
		if v != (tree.Value{}) || offset < have {
			in.spendData(offset+size-have, x.Pos)
			in.image.Write(offset, x.Type, v)
		}
		return true
	}
	from, at, ok := tree.EvalBytes(x)
	if x.Kind == tree.Const {
		from, ok = &tree.Image{}, true
	}
	if ok {
		in.spendData(int64(len(in.image.At(offset, size))), x.Pos)
		if n := int64(len(from.At(at, size))); n > 0 {
			in.spendData(offset+n-have, x.Pos)
		}
		in.image.Copy(offset, from, at, size)
	}
	return ok
}

// compoundLiteral reads the braces after a type in parentheses.
func (p *parser) compoundLiteral(t types.Type, pos pp.Pos) *tree.Expr {
	if !t.IsComplete() && t.Kind != types.Array {
		p.Fail(pos, "'%v' is an incomplete type", t)
	}
	var s *tree.Symbol
	switch {
	case t.Space == types.Constant || p.fn.sym == nil && p.Generic:
		s = p.static("", ".literal", p.programType(t, pos), pos)
	case p.fn.sym == nil:
		s = p.static("", ".literal", t.Qualified(0, types.Constant), pos)
	case t.Space > types.Private:
		p.Fail(pos, "a compound literal in a function cannot be in the %v address space", t.Space)
	default:
		s = p.private("", t, pos)
		s.InMemory = true
	}
	outer := p.tallest
	p.tallest = 0
	p.initialise(s, nil)
	if s.First != nil {
		if v, ok := tree.Eval(s.First); ok && v.Base == nil {
			s.Image = &tree.Image{}
			s.Image.Write(0, t, v)
		}
	}
	e := p.named(s, pos)
	e.Kind = tree.Literal
	p.above(e, p.tallest)
	p.tallest = max(p.tallest, outer)
	return e
}
