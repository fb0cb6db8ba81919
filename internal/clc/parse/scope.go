package parse

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
)

// A binding is what a name means now.
type binding struct {
	kind       pp.Kind      // a keyword or Ident; zero until the name is first read
	isOwn      bool         // it is known to be no builtin's name
	name, tag  int32        // its innermost declarations, as indices into parser.decls plus one
	label      int32        // likewise into function.labels
	predefined *tree.Symbol // what it means if nothing declares it
	linked     *tree.Symbol // the variable or the overloads with linkage
}

// A decl binds a name or a tag in a scope.
type decl struct {
	sym     *tree.Symbol // a tag's is a Typedef
	name    pp.Name
	isTag   bool
	scope   int32
	hidden  int32 // the declaration that it hides
	entries int32 // function.entries, when it was made
}

// classify returns the kind of an identifier's token. OpenCL C's own names are
// looked up here, once each, so that a program pays only for those it uses.
func (p *parser) classify(n pp.Name) pp.Kind {
	if missing := int(n) + 1 - len(p.names); missing > 0 {
		p.names = append(p.names, make([]binding, missing)...)
	}
	b := &p.names[n]
	if b.kind == 0 {
		if b.kind = keyword(p.Text(n)); b.kind == pp.Ident {
			b.predefined = p.predeclared(p.Text(n))
		}
	}
	return b.kind
}

// lookup returns what an identifier stands for, or nil.
func (p *parser) lookup(n pp.Name) *tree.Symbol {
	b := &p.names[n]
	if b.name != 0 {
		return p.decls[b.name-1].sym
	}
	return b.predefined
}

func (p *parser) isTypedef(t pp.Token) bool {
	if t.Kind != pp.Ident {
		return false
	}
	s := p.lookup(t.Name)
	return s != nil && s.Kind == tree.Typedef
}

// inThisScope returns the symbol of a declaration, if the innermost scope made it.
func (p *parser) inThisScope(index int32) *tree.Symbol {
	if index != 0 && p.decls[index-1].scope == p.scope {
		return p.decls[index-1].sym
	}
	return nil
}

func (p *parser) innermost(n pp.Name, isTag bool) *int32 {
	if isTag {
		return &p.names[n].tag
	}
	return &p.names[n].name
}

func (p *parser) bind(n pp.Name, isTag bool, s *tree.Symbol) {
	index := p.innermost(n, isTag)
	p.decls = append(p.decls, decl{s, n, isTag, p.scope, *index, p.fn.entries})
	*index = int32(len(p.decls))
}

// declare binds a name that this scope must not have yet.
func (p *parser) declare(n pp.Name, s *tree.Symbol) {
	if p.inThisScope(p.names[n].name) != nil {
		p.Fail(s.Pos, "redefinition of '%s'", s.Name)
	}
	p.bind(n, false, s)
}

func (p *parser) openScope() { p.scope++ }

func (p *parser) closeScope() {
	top := len(p.decls)
	for ; top > 0 && p.decls[top-1].scope == p.scope; top-- {
		d := &p.decls[top-1]
		*p.innermost(d.name, d.isTag) = d.hidden
		if d.entries != p.fn.entries {
			d.sym.InMemory = true // a jump may pass its initialiser
		}
	}
	p.decls = p.decls[:top]
	p.scope--
}
