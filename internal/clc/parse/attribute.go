package parse

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/types"
)

// attributes are those of a declaration that mean something here.
type attributes struct {
	overloadable, packed, weak bool
	space                      types.Space
	unroll                     int32
	align                      int64
	lanes, vectorBytes         int64
	groupSize                  [3]int
	subGroup                   int
	groupHint                  [3]int
	typeHint                   types.Type
	label                      string // from asm
}

// HasAttribute reports whether the attribute is obeyed, or is a hint that is safe to ignore.
func HasAttribute(name string) bool {
	switch attributeName(name) {
	case "aligned", "packed", "overloadable", "weak", "ext_vector_type", "vector_size", "reqd_work_group_size",
		"opencl_unroll_hint", "address_space", "opencl_private", "opencl_global", "opencl_constant", "opencl_local", "opencl_generic",
		"always_inline", "noinline", "flatten", "const", "pure", "convergent", "noduplicate", "nothrow", "noreturn", "cold", "hot",
		"unused", "maybe_unused", "used", "deprecated", "fallthrough", "may_alias", "nonnull", "nodebug", "format", "visibility", "optnone",
		"warn_unused_result", "vec_type_hint", "work_group_size_hint", "nosvm", "endian", "intel_reqd_sub_group_size":
		return true
	}
	return false
}

func attributeName(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(text, "__"), "__")
}

// attributes reads any __attribute__((...)) that stand here.
func (p *parser) attributes(a *attributes) {
	for p.accept(kwAttribute) {
		p.expect(pp.LParen, "after __attribute__")
		p.expect(pp.LParen, "after __attribute__")
		for more := true; more; more = p.accept(pp.Comma) {
			if p.tok.Kind == pp.Ident || p.tok.Kind >= kwVoid {
				p.attribute(a, p.next())
			}
		}
		p.expect(pp.RParen, "after the attributes")
		p.expect(pp.RParen, "after the attributes")
	}
}

func (p *parser) attribute(a *attributes, t pp.Token) {
	switch name := attributeName(p.Text(t.Name)); name {
	case "overloadable":
		a.overloadable = true
	case "packed":
		a.packed = true
	case "weak":
		a.weak = true
	case "aligned":
		align := int64(16)
		if p.accept(pp.LParen) {
			align = p.alignment()
			p.expect(pp.RParen, "after the alignment")
		}
		a.align = max(a.align, align)
	case "ext_vector_type":
		a.lanes = p.attributeArguments(1, 1)[0]
	case "vector_size":
		a.vectorBytes = p.attributeArguments(1, 1)[0]
	case "reqd_work_group_size":
		for i, n := range p.attributeArguments(3, 1) {
			a.groupSize[i] = int(n)
		}
	case "intel_reqd_sub_group_size":
		a.subGroup = int(p.attributeArguments(1, 1)[0])
	case "work_group_size_hint":
		for i, n := range p.attributeArguments(3, 1) {
			a.groupHint[i] = int(n)
		}
	case "vec_type_hint":
		p.expect(pp.LParen, "after the attribute")
		if a.typeHint = p.typeName(); !a.typeHint.IsNumber() && !a.typeHint.IsVector() || a.typeHint.Kind == types.Bool {
			p.Fail(t.Pos, "'%v' is not a type that vec_type_hint takes", a.typeHint)
		}
		p.expect(pp.RParen, "after the attribute's argument")
	case "opencl_unroll_hint":
		if a.unroll = unrollFully; p.tok.Kind == pp.LParen {
			a.unroll = int32(p.attributeArguments(1, 1)[0])
		}
	case "address_space":
		n := p.attributeArguments(1, 0)[0]
		if n > int64(types.Generic.IR()) {
			p.Fail(t.Pos, "address space %d is not supported", n)
		}
		a.space = types.Private + types.Space(n)
	case "opencl_private", "opencl_global", "opencl_constant", "opencl_local", "opencl_generic":
		a.space = types.Private + types.Space(keyword(name[len("opencl_"):])-kwPrivate)
	default:
		if slices.Contains([]string{"alias", "cleanup", "constructor", "destructor", "mode", "transparent_union", "enable_if", "matrix_type"}, name) {
			p.Fail(t.Pos, "the attribute '%s' is not supported", name)
		}
		if !HasAttribute(name) {
			p.Warn(t.Pos, "unknown attribute '%s' ignored", name)
		}
		p.skipParens()
	}
}

// attributeArguments reads n integers, none below least.
func (p *parser) attributeArguments(n int, least int64) (args [3]int64) {
	p.expect(pp.LParen, "after the attribute")
	for i := range n {
		if i > 0 {
			p.expect(pp.Comma, "between the attribute's arguments")
		}
		pos := p.tok.Pos
		if args[i] = p.integerConstant(p.conditional()); args[i] < least || args[i] >= 1<<31 {
			p.Fail(pos, "the attribute's argument %d is out of range", args[i])
		}
	}
	p.expect(pp.RParen, "after the attribute's arguments")
	return args
}

// alignment reads a power of two, or zero.
func (p *parser) alignment() int64 {
	pos := p.tok.Pos
	n := p.integerConstant(p.conditional())
	if n < 0 || n&(n-1) != 0 {
		p.Fail(pos, "requested alignment is not a power of 2")
	}
	if n > types.MaxAlign {
		p.Fail(pos, "requested alignment is greater than the limit of %d", types.MaxAlign)
	}
	return n
}

// vectorised returns t as the vector that a asks for, if it asks for one, and takes the request out.
func (p *parser) vectorised(t types.Type, a *attributes) types.Type {
	if a.lanes == 0 && a.vectorBytes == 0 {
		return t
	}
	if !t.IsNumber() || t.Kind == types.Bool || t.Qual&types.Atomic != 0 {
		p.Fail(p.tok.Pos, "invalid vector element type '%v'", t)
	}
	lanes := a.lanes
	if a.vectorBytes != 0 {
		if lanes = a.vectorBytes / t.Size(); a.vectorBytes%t.Size() != 0 {
			p.Fail(p.tok.Pos, "vector size is not a multiple of the size of '%v'", t)
		}
	}
	if lanes > types.MaxLanes {
		p.Fail(p.tok.Pos, "vector has more elements than the limit of %d", types.MaxLanes)
	}
	v := types.Type{Kind: t.Kind, Lanes: uint8(lanes), Qual: t.Qual, Space: t.Space, GNU: a.vectorBytes != 0}
	a.lanes, a.vectorBytes = 0, 0
	return v
}
