package pp

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// An input is a file that is being read.
type input struct {
	lexer
	file            *file
	dir             int // the include directory that it was found in, or -1
	outerConditions int
}

// A header is what came of reading a path.
type header struct {
	path, text string
	err        error
	once       bool
}

// A headerName is the operand of an #include.
type headerName struct {
	name   string
	angled bool
	pos    Pos
}

func (p *Preprocessor) enter(f *file, dir int) {
	p.outer = append(p.outer, p.input)
	p.input = input{lexer{text: f.text, base: f.base}, f, dir, len(p.conditions)}
}

// leave ends a file, and reports whether another goes on.
func (p *Preprocessor) leave() bool {
	if n := len(p.conditions); n > p.outerConditions {
		p.Fail(p.conditions[n-1].pos, "unterminated conditional directive")
	}
	top := len(p.outer) - 1
	if top < 0 {
		return false
	}
	p.input, p.outer = p.outer[top], p.outer[:top]
	return true
}

func (p *Preprocessor) include(directive Token, next bool) {
	name := p.headerName()
	p.endDirective()
	h, dir, err := p.findHeader(name, next)
	switch {
	case p.config.ReadFile == nil:
		p.Fail(name.pos, "'%s' file not found: this compilation was given no files to include", name.name)
	case err != nil:
		p.Fail(name.pos, "cannot include '%s': %v", name.name, err)
	case h == nil:
		p.Fail(name.pos, "'%s' file not found", name.name)
	case len(p.outer) >= MaxIncludeDepth:
		p.Fail(directive.Pos, "#include is nested deeper than the limit of %d", MaxIncludeDepth)
	case len(p.files) > MaxIncludes:
		p.Fail(directive.Pos, "more files are included than the limit of %d", MaxIncludes)
	case !h.once:
		p.enter(p.add(h.path, h.text, name.pos), dir)
	}
}

func (p *Preprocessor) headerName() headerName {
	if len(p.pending) == 0 {
		p.skipSpace(&p.lexer)
		if l := p.lexer; l.peek(0) == '<' {
			if name, _, ok := strings.Cut(l.toEndOfLine()[1:], ">"); ok {
				pos := p.pos()
				p.at += len(name) + 2
				return headerName{name, true, pos}
			}
		}
	}
	t := p.Next()
	if t.Kind == String {
		text := p.Text(t.Name)
		return headerName{text[1 : len(text)-1], false, t.Pos}
	}
	var parts []Token
	for part := p.Next(); t.Kind != Lt || part.Kind != Gt; part = p.Next() {
		if t.Kind != Lt || part.Kind == EndOfLine || part.Kind == EOF || part.Kind == endOfArgument {
			p.Fail(t.Pos, `expected "FILENAME" or <FILENAME>`)
		}
		parts = append(parts, part)
	}
	return headerName{p.spell(t.Pos, parts, false), true, t.Pos}
}

// findHeader looks beside the including file, in the include directories, and then in the current one.
// If it finds nothing, err is the first reason other than that there is no such file.
func (p *Preprocessor) findHeader(h headerName, next bool) (found *header, dir int, err error) {
	if p.config.ReadFile == nil {
		return nil, 0, nil
	}
	name, dirs := strings.ReplaceAll(h.name, `\`, "/"), p.config.IncludeDirs
	first := -1
	if next {
		first = p.dir + 1
	} else if h.angled {
		first = 0
	}
	for dir = first; dir <= len(dirs); dir++ {
		base := "."
		switch {
		case path.IsAbs(name):
			base = ""
		case dir < 0:
			base = path.Dir(p.file.name)
		case dir < len(dirs):
			base = dirs[dir]
		}
		if found = p.read(path.Join(base, name)); found.err == nil {
			return found, dir, nil
		}
		if err == nil && !errors.Is(found.err, fs.ErrNotExist) {
			err = found.err
		}
	}
	return nil, 0, err
}

func (p *Preprocessor) read(path string) *header {
	h := p.headers[path]
	if h == nil {
		if p.headers == nil {
			p.headers = map[string]*header{}
		}
		h = &header{path: path}
		h.text, h.err = p.config.ReadFile(path)
		p.headers[path] = h
	}
	return h
}
