// Package parse reads OpenCL C and checks it, in one pass.
//
// It descends recursively, and types each expression as it is built. It stops
// at the first fault, by panicking with a [pp.Error].
package parse

import (
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// The limits on a program.
const (
	MaxNesting   = 4096     // of brackets, statements and prefix operators
	MaxHeight    = 1 << 16  // of an expression's tree, as in a long sum
	MaxNodes     = 1 << 22  // expressions, statements and symbols, apart from the elements of constant tables
	MaxTypeDepth = 256      // pointers, arrays and structs around each other
	MaxMembers   = 4096     // of a struct, and parameters of a function
	MaxOverloads = 4096     // of one name
	MaxData      = 64 << 20 // bytes of all constant initialisers
)

// Config chooses a dialect.
type Config struct {
	Generic         bool   // the generic address space, and global variables
	SingleConstants bool   // a floating constant with no suffix is a float
	Library         bool   // __weft_NAME is an IR operation
	Extensions      string // those that a pragma may enable, with spaces between
}

type parser struct {
	*pp.Preprocessor
	Config
	tok, ahead pp.Token
	hasAhead   bool
	depth      int

	unit     tree.Unit
	names    []binding // by pp.Name
	decls    []decl    // of all open scopes
	scope    int32     // how many are open inside the file's
	fn       function
	builtins map[*signature.Signature]*tree.Symbol

	contract bool    // FP_CONTRACT
	pack     int64   // #pragma pack, or 0
	packs    []int64 // pushed
	data     int64   // towards MaxData

	exprs   slab[tree.Expr]
	stmts   slab[tree.Stmt]
	symbols slab[tree.Symbol]
	details slab[types.Detail]
	tallest int32 // expression, in this statement expression

	// Stacks and scratch space, kept for their memory.
	derivations []derivation
	params      []parameter
	inits       []tree.Init
	cursors     []cursor
	args        []*tree.Expr
	candidates  []candidate
	ranks       []rank
	pointee     types.Detail

	memoryOrder, memoryScope types.Type // once they are used
}

// A Parser keeps its memory from one translation unit to the next. The zero value is ready to use.
type Parser struct{ state parser }

// Unit reads a translation unit. The tree is good until the next call.
func (reader *Parser) Unit(source *pp.Preprocessor, config Config) *tree.Unit {
	p := &reader.state
	clear(p.builtins)
	*p = parser{
		Preprocessor: source, Config: config, contract: true, builtins: p.builtins,
		exprs: p.exprs.reused(), stmts: p.stmts.reused(), symbols: p.symbols.reused(), details: p.details.reused(),
		names: p.names[:0], decls: p.decls[:0], derivations: p.derivations[:0], params: p.params[:0], inits: p.inits[:0],
		cursors: p.cursors[:0], args: p.args[:0], candidates: p.candidates[:0], ranks: p.ranks[:0],
	}
	for p.next(); p.tok.Kind != pp.EOF; {
		switch p.tok.Kind {
		case pp.Semicolon:
			p.next()
		case pp.Pragma:
			p.pragma()
		default:
			p.declaration(attributes{})
		}
	}
	for _, s := range p.unit.Definitions {
		// C99 lets an inline definition stand in for the external one, and weft always does.
		if s.Inline && !s.Kernel {
			s.Linkage = ir.Internal
		}
	}
	return &p.unit
}

// next moves on, and returns the token that was current.
func (p *parser) next() pp.Token {
	t := p.tok
	if p.hasAhead {
		p.tok, p.hasAhead = p.ahead, false
	} else {
		p.tok = p.read()
	}
	return t
}

func (p *parser) peek() pp.Token {
	if !p.hasAhead {
		p.ahead, p.hasAhead = p.read(), true
	}
	return p.ahead
}

func (p *parser) read() pp.Token {
	t := p.Next()
	if t.Kind == pp.Ident {
		t.Kind = p.classify(t.Name)
	} else if t.Kind == pp.Stray {
		p.stray(t)
	}
	return t
}

func (p *parser) stray(t pp.Token) {
	text := p.Text(t.Name)
	if text[0] == '"' || text[0] == '\'' {
		p.Fail(t.Pos, "missing terminating %c character", text[0])
	}
	p.Fail(t.Pos, "unexpected character %+q", text)
}

func (p *parser) accept(k pp.Kind) bool {
	if p.tok.Kind != k {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(k pp.Kind, where string) pp.Token {
	if p.tok.Kind != k {
		if k >= pp.LParen {
			p.expected("'" + k.String() + "' " + where)
		}
		p.expected(k.String() + " " + where)
	}
	return p.next()
}

func (p *parser) expected(what string) {
	if p.tok.Kind == pp.EOF || p.tok.Kind == pp.EndOfLine {
		p.Fail(p.tok.Pos, "expected %s, found %v", what, p.tok.Kind)
	}
	p.Fail(p.tok.Pos, "expected %s, found '%s'", what, p.Spelling(p.tok))
}

// skipParens passes a list in parentheses, if one starts here.
func (p *parser) skipParens() {
	if p.tok.Kind != pp.LParen {
		return
	}
	for depth := 0; ; {
		switch t := p.next(); t.Kind {
		case pp.LParen:
			depth++
		case pp.RParen:
			if depth--; depth == 0 {
				return
			}
		case pp.EOF:
			p.expected("')'")
		}
	}
}

// nest counts a level of recursion, which the caller then takes off p.depth.
func (p *parser) nest() {
	if p.depth++; p.depth > MaxNesting {
		p.Fail(p.tok.Pos, "nesting is deeper than the limit of %d", MaxNesting)
	}
}

// A slab hands out nodes from arrays that grow with the program.
type slab[T any] struct {
	free []T
	made int
	last []T // the newest array
}

// reused returns an empty slab, with room for as many nodes as s gave out, within reason.
func (s *slab[T]) reused() slab[T] {
	if n := min(s.used(), slabSize); n > len(s.last) {
		s.last = make([]T, n+n/4)
	}
	return slab[T]{free: s.last, made: len(s.last), last: s.last}
}

// slabSize is where a slab's arrays stop growing.
const slabSize = 2048

// take returns a node that the caller must fill.
func (s *slab[T]) take(p *parser, least int) *T {
	if len(s.free) == 0 {
		s.refill(p, least)
	}
	node := &s.free[0]
	s.free = s.free[1:]
	return node
}

func (s *slab[T]) refill(p *parser, least int) {
	if p.exprs.made+p.stmts.made+p.symbols.made > MaxNodes {
		p.Fail(p.tok.Pos, "the program is larger than the limit of %d expressions, statements and names", MaxNodes)
	}
	s.last = make([]T, min(max(s.made/2, least), slabSize))
	s.free, s.made = s.last, s.made+len(s.last)
}

func (s *slab[T]) used() int { return s.made - len(s.free) }

// expr returns a node with up to three operands.
func (p *parser) expr(kind tree.ExprKind, t types.Type, pos pp.Pos, operands ...*tree.Expr) *tree.Expr {
	e := p.exprs.take(p, 64)
	*e = tree.Expr{Kind: kind, Type: t, Pos: pos}
	for i, x := range operands {
		switch p.above(e, x.Height); i {
		case 0:
			e.X = x
		case 1:
			e.Y = x
		default:
			e.Z = x
		}
	}
	return e
}

// above makes e higher than a part of it.
func (p *parser) above(e *tree.Expr, height int32) {
	e.Height = max(e.Height, height+1)
	if p.tallest = max(p.tallest, e.Height); e.Height > MaxHeight {
		p.Fail(e.Pos, "expression is deeper than the limit of %d operators", MaxHeight)
	}
}

// list makes parts the list of e.
func (p *parser) list(e *tree.Expr, parts []*tree.Expr) *tree.Expr {
	link := &e.X
	for _, x := range parts {
		p.above(e, x.Height)
		*link, link = x, &x.Next
	}
	return e
}

func (p *parser) stmt(kind tree.StmtKind, pos pp.Pos) *tree.Stmt {
	s := p.stmts.take(p, 16)
	*s = tree.Stmt{Kind: kind, Pos: pos}
	return s
}

func (p *parser) detail(d types.Detail) *types.Detail {
	room := p.details.take(p, 16)
	*room = d
	return room
}

func (p *parser) symbol(kind tree.SymbolKind, name string, t types.Type, pos pp.Pos) *tree.Symbol {
	s := p.symbols.take(p, 12)
	*s = tree.Symbol{Kind: kind, Name: name, Link: name, Type: t, Pos: pos, ID: int32(p.unit.Symbols)}
	p.unit.Symbols++
	return s
}
