package parse

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// specifiers are what comes before a declarator.
type specifiers struct {
	typ            types.Type
	storage        pp.Kind // or zero
	inline, kernel bool
	deduced        bool    // __auto_type
	typedef        pp.Name // that gave the type, or zero
	attrs          attributes
}

type qualifiers struct {
	qual     types.Qual
	space    types.Space
	restrict bool
}

// words collects the keywords of an arithmetic type, which come in any order.
type words struct {
	named         bool // there is a base type
	sign          pp.Kind
	shorts, longs int
}

func (w *words) any() bool { return w.named || w.sign != 0 || w.shorts+w.longs > 0 }

func (p *parser) startsType(t pp.Token) bool {
	return t.Kind >= kwVoid && t.Kind <= kwAlignas || p.isTypedef(t) || p.isSoft(t, "typeof")
}

func (p *parser) startsDeclaration(t pp.Token) bool {
	return t.Kind >= kwTypedef && t.Kind <= kwAuto || p.startsType(t)
}

func (p *parser) specifiers(s *specifiers) {
	p.nest()
	pos := p.tok.Pos
	var w words
	var q qualifiers
	for p.qualifier(&q, &s.attrs) || p.storageWord(s) || p.typeWord(s, &w) {
	}
	if !w.any() {
		p.missingType(pos)
	}
	s.typ = p.qualify(p.vectorised(p.combine(s.typ, w, pos), &s.attrs), q, pos)
	p.depth--
}

// missingType lets a declaration that started at pos be of an int, as old C does, unless it looks like a mistake.
func (p *parser) missingType(pos pp.Pos) {
	if t := p.tok; t.Kind == pp.Ident {
		if next := p.peek().Kind; next == pp.Ident || next == pp.Star || next >= kwVoid && next != kwAttribute || t.Pos == pos && next != pp.LParen {
			p.refuseFeature(t)
			p.Fail(t.Pos, "unknown type name '%s'", p.Text(t.Name))
		}
	} else if t.Pos == pos {
		p.expected("a type")
	}
	p.Warn(pos, "type specifier missing, defaults to 'int'")
}

func (p *parser) qualifier(q *qualifiers, attrs *attributes) bool {
	switch k := p.tok.Kind; {
	case k == kwAttribute:
		p.attributes(attrs)
		if attrs.space != types.NoSpace {
			q.space, attrs.space = attrs.space, types.NoSpace
		}
		return true
	case k == kwConst:
		q.qual |= types.Const
	case k == kwVolatile:
		q.qual |= types.Volatile
	case k == kwRestrict:
		q.restrict = true
	case k == kwAtomic && p.peek().Kind != pp.LParen:
		q.qual |= types.Atomic
	case k >= kwPrivate && k <= kwGeneric:
		space := types.Private + types.Space(k-kwPrivate)
		if space == types.Generic && !p.Generic {
			p.Fail(p.tok.Pos, "the generic address space needs OpenCL C 2.0 or later")
		}
		p.sameSpace(q.space, space, p.tok.Pos)
		q.space = space
	case k != kwIgnored && k != kwExtension:
		return false
	}
	p.next()
	return true
}

func (p *parser) sameSpace(a, b types.Space, pos pp.Pos) {
	if a != b && a != types.NoSpace && b != types.NoSpace {
		p.Fail(pos, "multiple address spaces specified for type")
	}
}

func (p *parser) qualify(t types.Type, q qualifiers, pos pp.Pos) types.Type {
	p.sameSpace(t.Space, q.space, pos)
	if q.qual&types.Atomic != 0 && !t.IsScalar() {
		p.Fail(pos, "_Atomic cannot be applied to '%v'", t)
	}
	return t.Qualified(q.qual, q.space)
}

func (p *parser) storageWord(s *specifiers) bool {
	switch k := p.tok.Kind; k {
	case kwTypedef, kwExtern, kwStatic, kwAuto:
		if s.storage != 0 && s.storage != k {
			p.Fail(p.tok.Pos, "'%s' cannot be combined with another storage class", p.Spelling(p.tok))
		}
		s.storage = k
	case kwInline:
		s.inline = true
	case kwKernel:
		s.kernel = true
	case kwNoreturn:
	case kwAlignas:
		p.next()
		p.expect(pp.LParen, "after _Alignas")
		if p.startsType(p.tok) {
			s.attrs.align = max(s.attrs.align, p.typeName().Align())
		} else {
			s.attrs.align = max(s.attrs.align, p.alignment())
		}
		p.expect(pp.RParen, "after the alignment")
		return true
	default:
		return false
	}
	p.next()
	return true
}

func (p *parser) typeWord(s *specifiers, w *words) bool {
	t := p.tok
	switch {
	case t.Kind == kwShort:
		w.shorts++
	case t.Kind == kwLong:
		w.longs++
	case t.Kind == kwSigned || t.Kind == kwUnsigned:
		if w.sign != 0 && w.sign != t.Kind {
			p.Fail(t.Pos, "a type cannot be both signed and unsigned")
		}
		w.sign = t.Kind
	case t.Kind >= kwVoid && t.Kind <= kwUnsupported || t.Kind == kwAutoType || !w.any() && p.startsType(t) && t.Kind == pp.Ident:
		if w.named && t.Kind != kwUnsupported {
			p.Fail(t.Pos, "'%s' cannot be combined with the type before it", p.Spelling(t))
		}
		if p.isTypedef(t) {
			s.typedef = t.Name
		}
		s.typ, w.named, s.deduced = p.baseType(), true, t.Kind == kwAutoType
		return true
	default:
		return false
	}
	p.next()
	return true
}

func (p *parser) baseType() types.Type {
	switch t := p.next(); {
	case t.Kind <= kwDouble && t.Kind >= kwVoid:
		return types.Of([...]types.Kind{
			types.Void, types.Bool, types.Char, types.Short, types.Int, types.Long, types.Half, types.Float, types.Double,
		}[t.Kind-kwVoid])
	case t.Kind == kwStruct, t.Kind == kwUnion, t.Kind == kwEnum:
		return p.tagged(t)
	case t.Kind == kwUnsupported:
		p.Fail(t.Pos, "'%s' is not supported in OpenCL C", p.Spelling(t))
	case t.Kind == kwAtomic:
		return p.qualify(p.typeOperand(), qualifiers{qual: types.Atomic}, t.Pos)
	case p.isTypedef(t):
		return p.lookup(t.Name).Type
	case t.Kind != kwAutoType:
		return p.typeOperand()
	}
	return intType
}

// typeOperand reads the operand of typeof. A private object's type can declare one anywhere.
func (p *parser) typeOperand() (t types.Type) {
	p.expect(pp.LParen, "before the type")
	if p.startsType(p.tok) {
		t = p.typeName()
	} else if t = p.expression().Type; t.Space == types.Private && t.Kind != types.Array {
		t.Space = types.NoSpace
	}
	p.expect(pp.RParen, "after the type")
	return t
}

// combine applies short, long, signed and unsigned to t.
func (p *parser) combine(t types.Type, w words, pos pp.Pos) types.Type {
	if !w.named {
		t = intType
	}
	sized := w.shorts+w.longs > 0
	switch {
	case !sized && w.sign == 0:
		return t
	case t.Kind == types.Double && w.longs == 1:
		p.Fail(pos, "'long double' is not supported in OpenCL C")
	case t == types.Of(types.Char) && !sized:
	case t != intType || w.shorts > 1 || w.longs > 2 || w.shorts > 0 && w.longs > 0:
		p.Fail(pos, "'%v' cannot be made short, long, signed or unsigned in this way", t)
	case w.shorts > 0:
		t.Kind = types.Short
	case w.longs > 0:
		t.Kind = types.Long
	}
	if w.sign == kwUnsigned {
		t.Kind++
	}
	return t
}

// tagged reads what follows struct, union or enum.
func (p *parser) tagged(keyword pp.Token) types.Type {
	var attrs attributes
	p.attributes(&attrs)
	name, word := p.tok, p.Spelling(keyword)
	var s *tree.Symbol
	if p.accept(pp.Ident) {
		index := p.names[name.Name].tag
		if p.tok.Kind == pp.LBrace || p.tok.Kind == pp.Semicolon {
			s = p.inThisScope(index)
		} else if index != 0 {
			s = p.decls[index-1].sym
		}
		if s == nil {
			s = p.symbol(tree.Typedef, "", types.Tagged(word, p.Text(name.Name)), name.Pos)
			p.bind(name.Name, true, s)
		} else if s.Type.Tag.Keyword != word {
			p.Fail(name.Pos, "'%s' was declared as '%v'", p.Text(name.Name), s.Type)
		}
	} else {
		s = p.symbol(tree.Typedef, "", types.Tagged(word, ""), name.Pos)
		if p.tok.Kind != pp.LBrace && p.tok.Kind != pp.Colon {
			p.expected("a name or '{' after " + word)
		}
	}
	fixed := keyword.Kind == kwEnum && p.tok.Kind == pp.Colon && p.startsType(p.peek())
	if fixed {
		p.next()
		base := p.typeName()
		if !base.IsInteger() {
			p.Fail(name.Pos, "'%v' is not an integer type", base)
		}
		s.Type.Kind = base.Kind
	}
	if p.accept(pp.LBrace) {
		if s.Defined {
			p.Fail(name.Pos, "redefinition of '%v'", s.Type)
		}
		if s.Defined = true; keyword.Kind == kwEnum {
			p.enumerators(&s.Type, fixed, &attrs)
		} else {
			p.members(s.Type, &attrs)
		}
	}
	return s.Type
}

func (p *parser) members(t types.Type, attrs *attributes) {
	pos, pack := p.tok.Pos, p.pack
	var fields []types.Field
	for !p.accept(pp.RBrace) {
		switch p.tok.Kind {
		case pp.Semicolon:
			p.next()
		case pp.Pragma:
			p.pragma()
		case kwStaticAssert:
			p.staticAssert()
		default:
			fields = p.memberDeclaration(fields)
		}
	}
	p.attributes(attrs)
	t.Define(fields, types.Packing{Packed: attrs.packed, Align: attrs.align, MemberCap: pack})
	p.checkType(t, pos)
}

func (p *parser) memberDeclaration(fields []types.Field) []types.Field {
	var spec specifiers
	pos := p.tok.Pos
	p.typeSpecifiers(&spec)
	if p.accept(pp.Semicolon) {
		if t := spec.typ; t.Kind == types.Struct && t.Tag.Name == "" && t.Tag.Alias == "" {
			return p.addField(fields, types.Field{Type: t}, pos)
		}
		return fields
	}
	for more := true; more; more = p.accept(pp.Comma) {
		d := p.declarator(&spec, named)
		switch t := d.typ; {
		case p.tok.Kind == pp.Colon:
			p.Fail(p.tok.Pos, "bit-fields are not supported in OpenCL C")
		case t.Space != types.NoSpace:
			p.Fail(d.pos, "a field may not be qualified with an address space")
		case !t.IsComplete() && t.Kind != types.Array:
			p.Fail(d.pos, "field has incomplete type '%v'", t)
		}
		fields = p.addField(fields, types.Field{Name: p.Text(d.name), Type: d.typ, Align: d.attrs.align, Packed: d.attrs.packed}, d.pos)
	}
	if p.tok.Kind != pp.RBrace {
		p.expect(pp.Semicolon, "after the member")
	}
	return fields
}

func (p *parser) addField(fields []types.Field, f types.Field, pos pp.Pos) []types.Field {
	switch n, sofar := len(fields), (types.Tag{Fields: fields}); {
	case n == MaxMembers:
		p.Fail(pos, "struct has more members than the limit of %d", MaxMembers)
	case n > 0 && !fields[n-1].Type.IsComplete():
		p.Fail(pos, "flexible array member '%s' is not at the end of the struct", fields[n-1].Name)
	case f.Name != "" && sofar.Find(f.Name) >= 0:
		p.Fail(pos, "duplicate member '%s'", f.Name)
	}
	return append(fields, f)
}

// enumerators reads the body of an enum, and gives it an integer type that holds them all.
func (p *parser) enumerators(t *types.Type, fixed bool, attrs *attributes) {
	var value, lowest, highest int64
	for more := true; more && p.tok.Kind != pp.RBrace; more = p.accept(pp.Comma) {
		name := p.expect(pp.Ident, "in enum")
		p.attributes(&attributes{})
		if p.accept(pp.Assign) {
			value = p.integerConstant(p.conditional())
		}
		s := p.symbol(tree.Enumerator, p.Text(name.Name), intType, name.Pos)
		if fixed {
			s.Type = *t
		} else if value != int64(int32(value)) {
			s.Type.Kind = holding(types.Int, value, value)
		}
		s.Known, s.Value.Bits = true, uint64(value)
		p.declare(name.Name, s)
		lowest, highest = min(lowest, value), max(highest, value)
		value++
	}
	p.expect(pp.RBrace, "after the enumerators")
	switch p.attributes(attrs); {
	case fixed:
	case attrs.packed:
		t.Kind = holding(types.Char, lowest, highest)
	default:
		t.Kind = holding(types.Int, lowest, highest)
	}
	t.Tag.Complete = true
}

// holding returns the first integer, from the signed one k on, that holds a range. It is unsigned if it can be.
func holding(k types.Kind, lowest, highest int64) types.Kind {
	for ; ; k += 2 {
		bits := 8 * types.Of(k).Size()
		if lowest >= 0 && highest>>bits == 0 {
			return k + 1
		}
		if lowest>>(bits-1) == -1 && highest>>(bits-1) <= 0 {
			return k
		}
	}
}

// typeSpecifiers reads specifiers where no storage class may stand.
func (p *parser) typeSpecifiers(s *specifiers) {
	pos := p.tok.Pos
	if p.specifiers(s); s.storage != 0 && s.storage != kwAuto || s.inline || s.kernel || s.deduced {
		p.Fail(pos, "only a type and its qualifiers may stand here")
	}
}

func (p *parser) typeName() types.Type {
	var spec specifiers
	p.typeSpecifiers(&spec)
	return p.declarator(&spec, abstract).typ
}
