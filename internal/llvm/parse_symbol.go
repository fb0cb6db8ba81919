package llvm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// declare enters e's symbol under a name, and returns that name; none for a number.
func (p *parser) declare(e *entity, id token) string {
	if p.symbols[id.name()] != nil {
		p.failAt(id.off, "@%s is defined twice", id.text)
	}
	p.symbols[id.name()] = e
	if id.numbered {
		return ""
	}
	return id.text
}

// linkage reads a symbol's linkage and the qualifiers after it.
func (p *parser) linkage(s *ir.Symbol) (stated bool) {
	linkage, stated := p.keyword(linkages[:])
	s.Linkage = ir.Linkage(linkage)
	for {
		switch word := p.word(); word {
		case "dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport", "thread_local":
			if p.next(); word == "thread_local" && p.tok.kind == '(' {
				word += "(" + p.parenthesised() + ")"
			}
			if strings.Count(s.Meta.Qualifiers, " ") > 3 {
				p.fail("the symbol has too many qualifiers")
			}
			s.Meta.Qualifiers = strings.TrimSpace(s.Meta.Qualifiers + " " + word)
		default:
			return stated
		}
	}
}

func (p *parser) placement(s *ir.Symbol) {
	if p.is("unnamed_addr") || p.is("local_unnamed_addr") {
		s.Meta.UnnamedAddr = p.take(tWord, "").text
	}
	s.Space = p.addrSpace()
}

// property reads one of the things that may follow a variable or a function's head.
func (p *parser) property(s *ir.Symbol) bool {
	p.unsupported("prefix", "prologue", "personality", "code_model")
	switch {
	case p.acceptWord("section"):
		s.Meta.Section = p.text()
	case p.acceptWord("partition"):
		s.Meta.Partition = p.text()
	case p.acceptWord("gc"):
		s.Meta.GC = p.text()
	case p.acceptWord("align"):
		s.Align = p.alignment()
	case p.is("comdat"):
		at := p.tok.off
		p.next()
		if s.Meta.Comdat = s.Name; p.accept('(') {
			s.Meta.Comdat = p.take(tComdat, "a comdat").text
			p.expect(')')
		}
		if !p.comdats[s.Meta.Comdat] {
			p.failAt(at, "the comdat $%s is not defined", s.Meta.Comdat)
		}
	default:
		return false
	}
	return true
}

func (p *parser) alignment() int64 {
	at := p.tok.off
	n := p.number("an alignment", 1<<32)
	if n == 0 || n&(n-1) != 0 {
		p.failAt(at, "an alignment must be a power of two")
	}
	return int64(n)
}

func (p *parser) globalHead(e *entity) {
	g := p.m.NewGlobal(p.declare(e, e.first), ir.Void, 0)
	e.global = g
	stated := p.linkage(&g.Symbol)
	p.placement(&g.Symbol)
	g.Meta.ExternallyInitialized = p.acceptWord("externally_initialized")
	p.unsupported("ifunc")
	g.ReadOnly, g.Alias = p.is("constant"), p.is("alias")
	if !g.ReadOnly && !g.Alias && !p.is("global") {
		p.expected("'global', 'constant' or 'alias'")
	}
	p.next()
	g.Type = p.typ()
	if g.Alias {
		p.expect(',')
		g.Space = p.aliaseeSpace()
	}
	e.rest = p.tok.off
	if g.Alias || !stated || g.Linkage != ir.External && g.Linkage != ir.ExternWeak {
		g.Init = p.f.Undef(ir.I8) // until globalRest
	}
}

// aliaseeSpace looks ahead for the address space of what an alias names. LLVM
// writes no type before a constant expression there.
func (p *parser) aliaseeSpace() ir.Space {
	defer p.seek(p.tok.off)
	op := opcode(p.word())
	if op != ir.OpInvalid {
		p.next()
		p.flags(op)
		p.skipInRange()
		p.expect('(')
	}
	if op == ir.OpGEP {
		p.typ()
		p.expect(',')
	} else if op != ir.OpInvalid {
		for p.tok.kind != tEOF && !p.acceptWord("to") {
			if p.tok.kind == '(' {
				p.skipGroup()
			} else {
				p.next()
			}
		}
	}
	t := p.typ()
	if !t.IsPtr() {
		p.fail("an alias must name a pointer")
	}
	return t.Space()
}

func (p *parser) globalRest(g *ir.GlobalVar) {
	switch {
	case g.Alias && opcode(p.word()) != ir.OpInvalid:
		g.Init = p.constant(ir.Ptr(g.Space))
	case g.Alias:
		g.Init = p.constant(p.typ())
	case g.Init != ir.None:
		g.Init = p.constant(g.Type)
	}
	for p.accept(',') {
		if p.tok.kind == tMetadata {
			g.Meta.Attached = append(g.Meta.Attached, p.attachment())
		} else if !p.property(&g.Symbol) {
			p.expected("a property of the variable")
		}
	}
	g.Attrs = p.attrs(ir.Void)
}

func (p *parser) callConv() ir.CallConv {
	word := p.word()
	for _, c := range callConvs {
		if c.name == word {
			p.next()
			return c.conv
		}
	}
	if digits, ok := strings.CutPrefix(word, "cc"); ok {
		p.seek(int32(p.pos - len(digits)))
		return ir.CallConv(p.number("a calling convention", 1023))
	}
	return ir.CCall
}

func (p *parser) functionHead(e *entity) {
	var s ir.Symbol
	isDecl := e.first.text == "declare"
	for isDecl && p.tok.kind == tMetadata {
		s.Meta.Attached = append(s.Meta.Attached, p.attachment())
	}
	p.linkage(&s)
	conv, resultAttrs := p.callConv(), p.attrs(ir.Void)
	sig := ir.TypeInfo{Kind: ir.KindFunc, Elem: p.typ()}
	id := p.take(tGlobal, "the function's name")
	if isDecl && p.ops && mayBeOp(id.text) {
		return // a call that stays one declares it again
	}
	s.Name = p.declare(e, id)

	var params []ir.Param
	p.expect('(')
	p.list(')', func() {
		if p.ellipsis(&sig) {
			return
		}
		t, pointee := p.typeAndPointee()
		sig.Fields, params = append(sig.Fields, t), append(params, ir.Param{Attrs: p.attrs(pointee), Pointee: pointee})
		id := token{off: p.tok.off}
		if p.tok.kind == tLocal {
			id = p.take(tLocal, "")
		}
		e.params = append(e.params, id)
	})
	p.placement(&s)
	s.Attrs = p.attrs(ir.Void)
	if i := slices.IndexFunc(s.Attrs, func(a ir.Attr) bool { return a.Key == "align" && !a.Quoted }); i >= 0 {
		s.Align, _ = strconv.ParseInt(s.Attrs[i].Value, 10, 64) // attr has checked it
		s.Attrs = slices.Concat(s.Attrs[:i], s.Attrs[i+1:])
	}
	for p.property(&s) {
	}

	f := p.m.NewFunc(s.Name, p.intern(sig))
	s.Index = f.Index
	f.Symbol, f.CallConv, f.ResultAttrs = s, conv, resultAttrs
	for i, param := range params {
		setParam(f, i, param.Attrs, param.Pointee)
	}
	if e.fn, e.rest = f, p.tok.off; isDecl {
		p.leave(e)
	}
}

// attrs reads attributes, and expands the groups among them. Pointee is that of
// the typed pointer that they are on, if any.
func (p *parser) attrs(pointee ir.Type) ir.Attrs {
	var as ir.Attrs
	for groups := 0; ; {
		switch {
		case p.tok.kind == tHash && p.tok.numbered:
			if groups++; groups > maxGroups {
				p.fail("the number of attribute groups here is over the limit of %d", maxGroups)
			}
			if group := p.groups[p.take(tHash, "").text]; as == nil {
				as = group
			} else {
				as = append(as, group...)
			}
		case p.tok.kind == tString:
			a := ir.Attr{Key: p.text(), Quoted: true}
			if p.accept('=') {
				a.Value = p.text()
			}
			as = append(as, a)
		case attrFormOf(p.word()) != notAttr:
			as = append(as, p.attr(pointee))
		default:
			return slices.Clip(as)
		}
		if len(as) > maxAttrs {
			p.fail("the number of attributes here is over the limit of %d", maxAttrs)
		}
	}
}

func (p *parser) attr(pointee ir.Type) ir.Attr {
	key := p.take(tWord, "")
	a := ir.Attr{Key: key.text}
	switch form := attrFormOf(a.Key); {
	case form == alignAttr:
		inParens := !p.accept('=') && p.accept('(')
		a.Value = p.tok.text
		if p.alignment(); inParens {
			p.expect(')')
		}
	case form == typeAttr && p.accept('('):
		a.Type = p.typ()
		p.expect(')')
	case form == typeAttr:
		if a.Type = pointee; pointee == ir.Void {
			p.failAt(key.off, "'%s' needs a type", a.Key)
		}
	case p.tok.kind == '(':
		a.Value = p.parenthesised()
	}
	return a
}

// parenthesised returns the text in the parentheses that start here.
func (p *parser) parenthesised() string {
	start := p.pos
	p.skipGroup()
	return p.src[start : p.last-1]
}
