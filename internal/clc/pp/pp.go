// Package pp is the C preprocessor. It hands out tokens one at a time, and makes no text.
//
// A macro's expansion is pushed on a stack of pending tokens, above a marker. The macro
// is busy until that marker is popped, and its name is painted if it is read meanwhile.
// That gives the standard's rules for rescanning with no set of names on each token.
package pp

import "strings"

// The limits on what is read.
const (
	MaxSource       = 64 << 20 // bytes, counting a file each time it is included
	MaxIncludeDepth = 200
	MaxIncludes     = 1 << 16
	MaxExpansion    = 1 << 25 // tokens copied and bytes pasted by all macros
	MaxNesting      = 1000    // of macro calls in arguments, and of an #if expression
	MaxParameters   = 4096
	MaxWarnings     = 100 // later ones are dropped
)

// Config says where macros and files come from.
type Config struct {
	Defines      []string // NAME, or NAME=VALUE
	Undefines    []string
	Includes     []string // files to read first
	IncludeDirs  []string
	ReadFile     func(path string) (string, error) // nil: no file can be included
	Warn         func(string)
	WarningsFail bool

	// Predefined returns what follows the name in the #define of a predefined macro, or "".
	// It is asked once for each identifier.
	Predefined func(name string) string
	// Has answers __has_builtin(name) and its like.
	Has func(query, name string) bool
}

// A Preprocessor reads one translation unit at a time.
type Preprocessor struct {
	Sources
	nameTable
	config Config

	input      // the file being read
	outer      []input
	conditions []condition
	headers    map[string]*header

	macros  []macro // the first is unused
	bodies  []Token
	saved   map[Name][]int32 // by push_macro
	counter int

	pending []Token // the last comes first
	scratch []Token // a stack of arguments and results, one run for each expansion under way
	args    []argument
	depth   int
	spent   int // towards MaxExpansion
}

// Start begins to read a source, in the memory that p used for the last one.
// Like every method, it panics with an [Error] at a fault.
func (p *Preprocessor) Start(name, source string, config Config) {
	*p = Preprocessor{
		Sources:   Sources{files: p.files[:0], warn: config.Warn, warningsFail: config.WarningsFail},
		nameTable: p.nameTable, config: config, macros: append(p.macros[:0], macro{}),
		bodies: p.bodies[:0], pending: p.pending[:0], scratch: p.scratch[:0], args: p.args[:0], outer: p.outer[:0],
	}
	p.nameTable.reset()
	main := p.add(name, source, 0)
	p.input = input{lexer: lexer{text: main.text, base: main.base}, file: main, dir: -1}
	if text := commandLine(&config); text != "" {
		p.enter(p.add("<command line>", text, 0), -1)
	}
}

// commandLine spells the options as directives.
func commandLine(c *Config) string {
	var text strings.Builder
	directive := func(parts ...string) {
		for _, part := range parts {
			line, _, _ := strings.Cut(part, "\n")
			text.WriteString(line)
		}
		text.WriteString("\n\n") // twice, in case it ends with a backslash
	}
	for _, d := range c.Defines {
		name, value, ok := strings.Cut(d, "=")
		if !ok {
			value = "1"
		}
		directive("#define ", name, " ", value)
	}
	for _, name := range c.Undefines {
		directive("#undef ", name)
	}
	for _, name := range c.Includes {
		directive(`#include "`, name, `"`)
	}
	return text.String()
}

// Next returns the next token, with macros expanded.
func (p *Preprocessor) Next() Token {
	for {
		t := p.unexpanded()
		if t.Kind != Ident || t.flags&painted != 0 {
			return t
		}
		if m := p.macroNamed(t.Name); m == nil || !p.expand(t, *m) {
			return t
		}
	}
}

// unexpanded returns the next token, after obeying any directives before it.
func (p *Preprocessor) unexpanded() Token {
	for {
		if n := len(p.pending) - 1; n >= 0 {
			t := p.pending[n]
			p.pending = p.pending[:n]
			if t.Kind == endOfMacro {
				p.names[t.Name].busy = false
				continue
			}
			if t.Kind == Ident && p.names[t.Name].busy {
				t.flags |= painted
			}
			return t
		}
		switch t := p.lex(&p.lexer); {
		case t.Kind == Hash && t.flags&startsLine != 0:
			p.directive()
		case t.Kind != EOF || !p.leave():
			return t
		}
	}
}

// push makes tokens the next to be read.
func (p *Preprocessor) push(tokens ...Token) {
	for i := len(tokens) - 1; i >= 0; i-- {
		p.pending = append(p.pending, tokens[i])
	}
}

func (p *Preprocessor) expect(t Token, k Kind, where string) {
	if t.Kind == k {
		return
	}
	if k >= LParen {
		p.Fail(t.Pos, "expected '%v' %s", k, where)
	}
	p.Fail(t.Pos, "expected %v %s", k, where)
}

// nest counts a level of recursion, which the caller then takes off p.depth.
func (p *Preprocessor) nest(pos Pos) {
	if p.depth++; p.depth > MaxNesting {
		p.Fail(pos, "nesting in the preprocessor is deeper than the limit of %d", MaxNesting)
	}
}

// spend counts work towards MaxExpansion.
func (p *Preprocessor) spend(pos Pos, n int) {
	if p.spent += n; p.spent > MaxExpansion {
		p.Fail(pos, "macro expansion is larger than the limit of %d tokens", MaxExpansion)
	}
}
