// Package llvm reads and writes LLVM IR, as text (parse*.go, print*.go) and as
// bitcode (read*.go, write*.go). The readers take LLVM 7 to 22, with typed or
// opaque pointers.
//
// The text reader first finds where each top-level entity starts, skipping what
// is in brackets, and then parses the entities in an order in which none needs
// one that comes later. Only values and labels within a function are ever used
// before they are known.
package llvm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Parse reads a module verbatim, and verifies it. Its error is an [*Error].
func Parse(name, text string) (*ir.Module, error) { return parse(name, text, false) }

// ParseOps is [Parse], but reads what [Print] writes for the operations that
// LLVM lacks back as those operations. They need no declarations.
func ParseOps(name, text string) (*ir.Module, error) { return parse(name, text, true) }

func parse(name, text string, ops bool) (*ir.Module, error) {
	if len(text) > maxSource {
		return nil, &Error{File: name, Line: 1, Col: 1, Msg: fmt.Sprintf("the text is over the limit of %d bytes", maxSource)}
	}
	return withHandles(name, len(text), func(k *maker) error { return newParser(k, text, ops).run() })
}

type parser struct {
	lexer
	*maker
	ops bool // see ParseOps

	entities []entity
	symbols  map[name]*entity
	named    map[name]*namedType
	groups   map[string]ir.Attrs
	comdats  map[string]bool
	typeState
	metadataState
	bodyState

	stack []ir.Value // operands being collected, innermost last
}

// A name tells %"1" from %1.
type name struct {
	text     string
	numbered bool
}

func (t token) name() name { return name{t.text, t.numbered} }

// An entity is something at the top level.
type entity struct {
	first  token
	end    int32 // where the next starts
	rest   int32 // of a symbol: where its initialiser or body is, once its head is read
	line   int
	fn     *ir.Func
	global *ir.GlobalVar
	params []token // the names of a definition's parameters
	starts []int32 // of a definition's instructions, by value
}

func newParser(k *maker, text string, ops bool) *parser {
	p := &parser{
		lexer: lexer{name: k.m.Name, src: strings.TrimPrefix(text, "\ufeff")}, maker: k, ops: ops,
		symbols: map[name]*entity{}, named: map[name]*namedType{}, groups: map[string]ir.Attrs{}, comdats: map[string]bool{},
		metadataState: metadataState{nodes: map[string]ir.MD{}, strings: map[string]ir.MD{}},
	}
	k.refuse = p.fail
	return p
}

func (p *parser) run() (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	p.findEntities()
	for _, phase := range [...]func(*entity){p.preamble, p.head, p.contents, p.body} {
		for i := range p.entities {
			phase(&p.entities[i])
		}
	}
	if fault, ok := errors.AsType[*ir.VerifyError](ir.Verify(p.m)); ok {
		return p.errorAt(p.locate(fault), fault.Rule)
	}
	return nil
}

func (p *parser) locate(fault *ir.VerifyError) int32 {
	for _, e := range p.entities {
		if e.fn != nil && &e.fn.Symbol == fault.Symbol || e.global != nil && &e.global.Symbol == fault.Symbol {
			if fault.Value != ir.None {
				return e.starts[fault.Value]
			}
			return e.first.off
		}
	}
	return 0
}

func (p *parser) findEntities() {
	p.next()
	start := p.tok.off
	for prev := (token{}); p.tok.kind != tEOF; {
		tok := p.tok
		switch {
		case tok.kind == '{' || tok.kind == '(':
			p.skipGroup()
			prev = tok
			continue
		case tok.kind == '=' && prev.kind >= tLocal && prev.kind <= tSummary && prev.kind != tHash:
			p.addEntity(prev)
		case tok.kind == tWord:
			switch tok.text {
			case "define", "declare", "attributes", "source_filename", "module", "uselistorder", "uselistorder_bb", "deplibs":
				p.addEntity(tok)
			case "triple", "datalayout":
				if prev.kind == tWord && prev.text == "target" {
					p.addEntity(prev)
				}
			case "opaque":
				p.markOpaque()
			}
		}
		if len(p.entities) == 0 && prev.kind != tEOF && tok.off > start {
			break
		}
		prev = tok
		p.next()
	}
	if p.seek(start); p.tok.kind != tEOF && (len(p.entities) == 0 || p.entities[0].first.off != start) {
		p.expected("a top-level entity")
	}
}

func (p *parser) addEntity(first token) {
	e := entity{first: first, end: int32(len(p.src)), line: 1}
	var from int32
	if n := len(p.entities); n > 0 {
		prev := &p.entities[n-1]
		prev.end, from, e.line = first.off, prev.first.off, prev.line
	}
	e.line += strings.Count(p.src[from:first.off], "\n")
	p.entities = append(p.entities, e)
	switch {
	case first.kind == tLocal:
		if p.named[first.name()] != nil {
			p.failAt(first.off, "the type %%%s is defined twice", first.text)
		}
		p.named[first.name()] = &namedType{start: int32(p.pos)}
		p.noteTypeName(first.text)
	case first.kind == tMetadata && first.numbered:
		if p.nodes[first.text] != 0 {
			p.failAt(first.off, "!%s is defined twice", first.text)
		}
		p.nodes[first.text] = p.m.Meta.Add(ir.MDNode{})
	}
}

// enter moves past the name and '=', or the keyword, that e starts with.
func (p *parser) enter(e *entity) {
	p.seek(e.first.off)
	p.next()
	if e.first.kind != tWord {
		p.expect('=')
	}
}

// leave checks that all of e has been read.
func (p *parser) leave(e *entity) {
	if p.tok.off != e.end {
		p.expected("a top-level entity")
	}
}

// preamble reads the entities that name no symbol.
func (p *parser) preamble(e *entity) {
	switch keyword := e.first.text; {
	case e.first.kind == tLocal:
		p.namedType(e.first)
		p.seek(p.named[e.first.name()].end)
	case e.first.kind == tComdat:
		p.enter(e)
		p.expectWord("comdat")
		p.comdats[e.first.text] = true
		p.m.Meta.Comdats = append(p.m.Meta.Comdats, ir.Comdat{Name: e.first.text, Selection: p.take(tWord, "a selection kind").text})
	case e.first.kind != tWord:
		return
	case keyword == "target":
		p.enter(e)
		field := &p.m.DataLayout
		if p.is("triple") {
			field = &p.m.Triple
		}
		p.next()
		p.expect('=')
		*field = p.text()
	case keyword == "source_filename":
		p.enter(e)
		p.expect('=')
		p.m.Meta.SourceFile = p.text()
	case keyword == "module":
		p.enter(e)
		p.expectWord("asm")
		p.m.Meta.Asm = append(p.m.Meta.Asm, p.text())
	case keyword == "attributes":
		p.enter(e)
		id := p.take(tHash, "the number of an attribute group").text
		p.expect('=')
		p.expect('{')
		p.groups[id] = slices.Clip(append(p.groups[id], p.attrs(ir.Void)...))
		p.expect('}')
	default:
		return // a function, or an order of uses, which means nothing here
	}
	p.leave(e)
}

// head declares a symbol.
func (p *parser) head(e *entity) {
	switch {
	case e.first.kind == tGlobal:
		p.enter(e)
		p.globalHead(e)
	case e.first.kind == tWord && (e.first.text == "define" || e.first.text == "declare"):
		p.enter(e)
		p.functionHead(e)
	}
}

// contents reads initialisers and metadata.
func (p *parser) contents(e *entity) {
	switch {
	case e.global != nil:
		p.seek(e.rest)
		p.globalRest(e.global)
	case e.first.kind == tMetadata:
		p.enter(e)
		p.metadataDefinition(e.first)
	default:
		return
	}
	p.leave(e)
}

// number reads a whole number of at most limit.
func (p *parser) number(what string, limit uint64) uint64 {
	n, err := strconv.ParseUint(p.tok.text, 10, 64)
	switch {
	case p.tok.kind != tNumber || !isNumeral(p.tok.text):
		p.expected(what)
	case err != nil || n > limit:
		p.fail("%s is over the limit of %d", what, limit)
	}
	p.next()
	return n
}

// keyword consumes a word that table lists, and returns its index.
func (p *parser) keyword(table []string) (int, bool) {
	if p.tok.kind != tWord {
		return 0, false
	}
	i := slices.Index(table, p.tok.text)
	return max(i, 0), i >= 0 && p.accept(tWord)
}

// unsupported refuses the current word if it is one of those given.
func (p *parser) unsupported(words ...string) {
	if slices.Contains(words, p.word()) {
		p.fail("'%s' is not supported", p.tok.text)
	}
}
