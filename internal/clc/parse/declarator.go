package parse

import (
	"slices"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/types"
)

// A declarator is a name with its whole type.
type declarator struct {
	name     pp.Name // or zero
	pos      pp.Pos
	typ      types.Type
	attrs    attributes
	restrict bool        // it is a pointer so qualified
	params   []parameter // if it declares a function; good until the next declarator
}

// naming says whether a declarator has a name.
type naming uint8

const (
	named naming = iota
	abstract
	either // a parameter
)

// A derivation is one step from a type to a pointer, an array or a function.
type derivation struct {
	kind       types.Kind
	pos        pp.Pos
	qualifiers       // of a pointer
	length     int64 // of an array
	from, to   int   // a function's range of parser.params
	variadic   bool
}

type parameter struct {
	name pp.Name
	pos  pp.Pos
	typ  types.Type

	// How it was spelled, which a kernel reports.
	typedef  pp.Name
	stars    int
	restrict bool
}

func (p *parser) declarator(spec *specifiers, how naming) declarator {
	d := declarator{pos: p.tok.Pos, typ: spec.typ, attrs: spec.attrs}
	base, firstParam := len(p.derivations), len(p.params)
	p.derive(&d, how)
	for p.attributes(&d.attrs); how == named && (p.tok.Kind == kwAsm || p.isSoft(p.tok, "asm")); p.attributes(&d.attrs) {
		p.next()
		p.expect(pp.LParen, "after asm")
		d.attrs.label = string(p.stringBytes())
		p.expect(pp.RParen, "after the asm label")
	}
	d.typ = p.vectorised(d.typ, &d.attrs)
	for _, step := range slices.Backward(p.derivations[base:]) {
		d.typ, d.params = p.derived(d.typ, step), p.params[step.from:step.to]
		d.restrict = step.restrict
		p.checkType(d.typ, step.pos)
	}
	p.derivations, p.params = p.derivations[:base], p.params[:firstParam]
	return d
}

// derive reads a declarator, and lists its derivations from the name outwards.
func (p *parser) derive(d *declarator, how naming) {
	p.nest()
	defer func() { p.depth-- }()
	p.attributes(&d.attrs)
	switch t := p.tok; {
	case p.accept(pp.Star):
		step := derivation{kind: types.Pointer, pos: t.Pos}
		for p.qualifier(&step.qualifiers, &d.attrs) {
		}
		p.derive(d, how)
		p.derivations = append(p.derivations, step)
		return
	case t.Kind == pp.Xor:
		p.refuseBlock(t.Pos)
	case t.Kind == pp.Ident && how != abstract:
		d.name, d.pos = t.Name, t.Pos
		p.next()
	case t.Kind == pp.LParen && (how == named || p.peek().Kind != pp.RParen && !p.startsType(p.peek())):
		p.next()
		p.derive(d, how)
		p.expect(pp.RParen, "in the declarator")
	case how == named && t.Kind != pp.Colon:
		p.expected("a name")
	}
	for {
		step := derivation{pos: p.tok.Pos}
		switch {
		case p.accept(pp.LBracket):
			p.arraySuffix(&step, how)
		case p.accept(pp.LParen):
			p.parameters(&step)
		default:
			return
		}
		if p.derivations = append(p.derivations, step); len(p.derivations) > 2*MaxNesting {
			p.Fail(step.pos, "type is deeper than the limit of %d", MaxTypeDepth)
		}
	}
}

func (p *parser) arraySuffix(step *derivation, how naming) {
	step.kind, step.length = types.Array, -1
	for how == either && (p.qualifier(&step.qualifiers, &attributes{}) || p.accept(kwStatic)) {
	}
	if p.tok.Kind != pp.RBracket {
		size := p.rvalue(p.assignment())
		n, ok := p.constantValue(size)
		switch {
		case !size.Type.IsInteger():
			p.Fail(size.Pos, "size of array has non-integer type '%v'", size.Type)
		case !ok:
			p.Fail(size.Pos, "variable length arrays are not supported in OpenCL C")
		case n < 0:
			p.Fail(size.Pos, "array has a negative size")
		}
		step.length = n
	}
	p.expect(pp.RBracket, "after the array's size")
}

func (p *parser) parameters(step *derivation) {
	step.kind, step.from = types.Func, len(p.params)
	p.openScope()
	for more := p.tok.Kind != pp.RParen; more; more = p.accept(pp.Comma) {
		if step.variadic = p.accept(pp.Ellipsis); step.variadic {
			break
		}
		var spec specifiers
		p.typeSpecifiers(&spec)
		d := p.declarator(&spec, either)
		switch t := d.typ; {
		case t.Kind == types.Void && d.name == 0 && len(p.params) == step.from && p.tok.Kind == pp.RParen:
			continue
		case t.Kind == types.Void:
			p.Fail(d.pos, "a parameter may not have type 'void'")
		case t.Kind == types.Array:
			d.typ = p.pointerTo(t.Elem, d.pos)
		case t.Kind == types.Func:
			p.pointerTo(t, d.pos)
		case t.Space > types.Private:
			p.Fail(d.pos, "a parameter may not be qualified with an address space")
		case len(p.params)-step.from == MaxMembers:
			p.Fail(d.pos, "function has more parameters than the limit of %d", MaxMembers)
		}
		p.params = append(p.params, parameter{d.name, d.pos, d.typ, spec.typedef, int(d.typ.Nesting() - spec.typ.Nesting()), d.restrict})
	}
	p.closeScope()
	step.to = len(p.params)
	p.expect(pp.RParen, "after the parameters")
}

func (p *parser) derived(t types.Type, step derivation) types.Type {
	switch step.kind {
	case types.Pointer:
		return p.pointerTo(t, step.pos).Qualified(step.qual, step.space)
	case types.Array:
		return p.arrayOf(t, step.length, step.pos)
	}
	if t.Kind == types.Array || t.Kind == types.Func {
		p.Fail(step.pos, "function cannot return '%v'", t)
	}
	if t.Space > types.Private {
		p.Fail(step.pos, "a function's result may not be qualified with an address space")
	}
	fn := p.detail(types.Detail{Elem: t.Plain(), Variadic: step.variadic, Params: make([]types.Type, step.to-step.from)})
	for i, param := range p.params[step.from:step.to] {
		fn.Params[i] = param.typ.Plain()
	}
	return types.Type{Kind: types.Func, Detail: fn}
}

// pointerTo returns a pointer type. A pointee with no address space gets the default one.
func (p *parser) pointerTo(t types.Type, pos pp.Pos) types.Type {
	switch {
	case t.Kind == types.Func:
		p.Fail(pos, "pointers to functions are not allowed in OpenCL C")
	case t.Space != types.NoSpace:
	case p.Generic:
		t = t.Qualified(0, types.Generic)
	default:
		t = t.Qualified(0, types.Private)
	}
	return types.Type{Kind: types.Pointer, Detail: p.detail(types.Detail{Elem: t, Depth: t.Nesting() + 1})}
}

func (p *parser) arrayOf(t types.Type, n int64, pos pp.Pos) types.Type {
	if !t.IsComplete() {
		p.Fail(pos, "array has incomplete element type '%v'", t)
	}
	if n > types.MaxSize/max(t.Size(), 1) {
		p.tooLarge(pos)
	}
	return types.ArrayOf(t, n)
}

func (p *parser) checkType(t types.Type, pos pp.Pos) {
	if t.Nesting() > MaxTypeDepth {
		p.Fail(pos, "type is deeper than the limit of %d", MaxTypeDepth)
	}
	if t.Size() > types.MaxSize {
		p.tooLarge(pos)
	}
}

func (p *parser) tooLarge(pos pp.Pos) {
	p.Fail(pos, "type is larger than the limit of %d GiB", types.MaxSize>>30)
}
