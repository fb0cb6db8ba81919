package llvm

import (
	"math"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

type typeState struct {
	resolving int  // named types whose definitions are being read
	pointedTo bool // the type being read there is only a pointer's pointee
}

// A namedType is read when it is first needed, since a type's members come before it.
type namedType struct {
	start, end   int32 // of its definition, after the '='
	opaque, busy bool
	t            ir.Type // Void until it is read
}

// markOpaque notes that the entity being found is an opaque struct.
func (p *parser) markOpaque() {
	if n := len(p.entities); n > 0 && p.entities[n-1].first.kind == tLocal {
		p.named[p.entities[n-1].first.name()].opaque = true
	}
}

func (p *parser) namedType(id token) ir.Type {
	n := p.named[id.name()]
	switch {
	case n == nil:
		p.failAt(id.off, "the type %%%s is not defined", id.text)
	case n.t != ir.Void:
		return n.t
	case p.pointedTo && !n.opaque:
		return ir.I8
	case n.busy:
		p.failAt(id.off, "the type %%%s contains itself", id.text)
	}
	resume := p.lexer
	n.busy = true
	p.resolving++
	p.seek(n.start)
	p.expectWord("type")
	switch {
	case p.acceptWord("opaque"):
		n.t = p.intern(ir.TypeInfo{Kind: ir.KindStruct, Name: id.text, Opaque: true})
	case p.atStruct():
		n.t = p.structType(id.text)
	default:
		n.t = p.typ()
	}
	p.resolving--
	n.end, p.lexer = p.tok.off, resume
	return n.t
}

func (p *parser) typ() ir.Type {
	t, _ := p.typeAndPointee()
	return t
}

// typeAndPointee reads a type. If it is a typed pointer, it also returns what that points to.
func (p *parser) typeAndPointee() (t, pointee ir.Type) {
	p.nest()
	for t = p.baseType(); ; {
		switch {
		case p.tok.kind == '*' || p.is("addrspace"):
			space := p.addrSpace()
			p.expect('*')
			if pointee, t = t, p.pointerTo(t, space); !t.IsPtr() {
				pointee = ir.Void
			}
		case p.accept('('):
			sig := ir.TypeInfo{Kind: ir.KindFunc, Elem: t}
			p.list(')', func() {
				if !p.ellipsis(&sig) {
					sig.Fields = append(sig.Fields, p.member())
				}
			})
			t, pointee = p.intern(sig), ir.Void
		default:
			p.nesting--
			return t, pointee
		}
	}
}

// ellipsis reads the "..." that ends the parameters of a variadic function.
func (p *parser) ellipsis(sig *ir.TypeInfo) bool {
	if sig.Variadic = p.acceptWord("..."); sig.Variadic && p.tok.kind != ')' {
		p.expected("')'")
	}
	return sig.Variadic
}

func (p *parser) addrSpace() ir.Space {
	if !p.acceptWord("addrspace") {
		return 0
	}
	p.expect('(')
	n := p.number("an address space", maxSpace)
	p.expect(')')
	return ir.Space(n)
}

// simpleType returns the type that a word names alone.
func simpleType(word string) (ir.Type, bool) {
	switch word {
	case "i32":
		return ir.I32, true
	case "void":
		return ir.Void, true
	case "half":
		return ir.F16, true
	case "bfloat":
		return ir.BF16, true
	case "float":
		return ir.F32, true
	case "double":
		return ir.F64, true
	case "x86_fp80":
		return ir.Float(80), true
	case "fp128":
		return ir.Float(128), true
	case "label":
		return ir.Label, true
	case "metadata":
		return ir.Metadata, true
	case "token":
		return ir.Token, true
	}
	if isIntType(word) {
		width, err := strconv.Atoi(word[1:])
		return ir.Int(width), err == nil && width > 0 && width <= maxIntWidth
	}
	return ir.Void, false
}

func isIntType(word string) bool { return len(word) > 1 && word[0] == 'i' && isNumeral(word[1:]) }

// atType reports whether a type starts here.
func (p *parser) atType() bool {
	_, simple := simpleType(p.word())
	k := p.tok.kind
	return simple || p.is("ptr") || p.is("target") || k == tLocal || k == '[' || k == '<' || k == '{'
}

func (p *parser) atStruct() bool {
	if p.tok.kind != '<' {
		return p.tok.kind == '{'
	}
	ahead := p.lexer
	ahead.next()
	return ahead.tok.kind == '{'
}

func (p *parser) baseType() ir.Type {
	if t, ok := simpleType(p.word()); ok {
		p.next()
		return t
	}
	switch {
	case p.acceptWord("ptr"):
		return ir.Ptr(p.addrSpace())
	case p.tok.kind == tLocal:
		return p.namedType(p.take(tLocal, ""))
	case p.atStruct():
		return p.structType("")
	case p.accept('['):
		n := p.number("an array's length", math.MaxInt64)
		p.expectWord("x")
		elem := p.element()
		p.expect(']')
		return p.intern(ir.TypeInfo{Kind: ir.KindArray, Elem: elem, Len: int64(n)})
	case p.accept('<'):
		return p.vectorType()
	case p.acceptWord("target"):
		return p.handleType()
	case isIntType(p.word()):
		p.fail("an integer's width must be from 1 to the limit of %d", maxIntWidth)
	}
	p.unsupported("ppc_fp128", "x86_mmx", "x86_amx")
	p.expected("a type")
	return ir.Void
}

func (p *parser) vectorType() ir.Type {
	p.unsupported("vscale")
	at := p.tok.off
	n := p.number("a vector's length", ir.MaxLanes)
	p.expectWord("x")
	t := p.vectorOf(at, p.types.AsPointer(p.member()), int(n))
	p.expect('>')
	return t
}

func (p *parser) vectorOf(at int32, elem ir.Type, n int) ir.Type {
	if fault := p.vectorFault(elem, uint64(n)); fault != "" {
		p.failAt(at, "%s", fault)
	}
	return ir.Vector(elem, n)
}

func (p *parser) structType(name string) ir.Type {
	info := ir.TypeInfo{Kind: ir.KindStruct, Name: name, Packed: p.accept('<')}
	p.expect('{')
	p.list('}', func() { info.Fields = append(info.Fields, p.element()) })
	if info.Packed {
		p.expect('>')
	}
	return p.intern(info)
}

func (p *parser) handleType() ir.Type {
	p.expect('(')
	info := ir.TypeInfo{Kind: ir.KindHandle, Name: p.text()}
	for p.accept(',') {
		if p.tok.kind == tNumber || len(info.Ints) > 0 {
			info.Ints = append(info.Ints, uint32(p.number("a type's parameter", math.MaxUint32)))
		} else {
			info.Fields = append(info.Fields, p.member())
		}
	}
	p.expect(')')
	return p.intern(info)
}

// element reads the type of a member of an array or a struct.
func (p *parser) element() ir.Type {
	at := p.tok.off
	t := p.member()
	if !hasValues(t) || t == ir.Token {
		p.failAt(at, "a member cannot have type %s", p.types.String(t))
	}
	return t
}

// member reads a type within another. A named struct may point to itself, so
// within one the pointee of a typed pointer is passed over, not resolved.
func (p *parser) member() ir.Type {
	if p.resolving == 0 || p.pointedTo || !p.atTypedPointer() {
		return p.typ()
	}
	p.pointedTo = true
	t := p.typ()
	p.pointedTo = false
	return t
}

// atTypedPointer looks ahead to see whether the member that starts here ends with '*'.
func (p *parser) atTypedPointer() bool {
	ahead, last := p.lexer, tEOF
	for depth := 0; ; ahead.next() {
		switch k := ahead.tok.kind; k {
		case '(', '[', '<', '{':
			depth++
		case ')', ']', '>', '}':
			depth--
		case tEOF, '=':
			return false
		}
		if depth < 0 || depth == 0 && ahead.tok.kind == ',' {
			return last == '*'
		}
		last = ahead.tok.kind
	}
}
