package llvm

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Print writes m as text that LLVM 22 and [Parse] read. It does not change m.
func Print(w io.Writer, m *ir.Module) error { return newPrinter(m).module(w) }

func (p *printer) module(w io.Writer) error {
	m := p.m
	p.metadata = true
	for _, g := range m.Globals {
		p.global(g)
	}
	for _, named := range m.Meta.Named {
		for _, id := range named.Nodes {
			p.number(id)
		}
	}
	for _, f := range m.Funcs {
		p.function(f)
	}
	for _, d := range p.declarations {
		p.str("\n", d, "\n")
	}
	p.attributeGroups()
	p.namedMetadata()
	p.metadataNodes()

	// Only now is it known which types are used.
	rest := append(p.full, p.buf)
	p.buf = nil
	p.preamble()
	p.structs()
	for _, chunk := range append([][]byte{p.buf}, rest...) {
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// FuncString returns f as text that [ParseOps] reads: the function, then the
// variables, declarations and types that it needs, without the source's
// metadata. It need not be listed in its module, nor pass the verifier.
func FuncString(f *ir.Func) string { return newPrinter(f.Module).standAlone(f) }

// FuncLines is [FuncString], with the source of each line.
func FuncLines(f *ir.Func) []ir.Line {
	p := newPrinter(f.Module)
	p.marks = []ir.Mark{{}}
	text := p.standAlone(f)
	return ir.Lines(text, p.marks)
}

// mark notes that what is printed next comes from pos, if marks are being kept.
func (p *printer) mark(pos ir.Pos) {
	if p.marks == nil {
		return
	}
	offset := len(p.buf) - len("\n") // with which the text starts, until that is trimmed
	for _, chunk := range p.full {
		offset += len(chunk)
	}
	p.marks = append(p.marks, ir.Mark{Offset: offset, Pos: pos})
}

func (p *printer) standAlone(f *ir.Func) string {
	p.printed = map[*ir.Symbol]bool{&f.Symbol: true}
	if funcs := f.Module.Funcs; int(f.Index) < len(funcs) && funcs[f.Index].Name == f.Name {
		p.printed[&funcs[f.Index].Symbol] = true // f is a clone, and may call its original
	}
	p.function(f)
	for i := 0; i < len(p.needed); i++ {
		p.needed[i]()
	}
	p.metadataNodes()
	p.structs()
	return strings.TrimPrefix(string(slices.Concat(append(p.full, p.buf)...)), "\n")
}

type printer struct {
	overlay
	types *ir.Types
	buf   []byte
	full  [][]byte // what came before buf
	marks []ir.Mark

	typed    bool                // print for LLVM 14; see typed.go
	metadata bool                // print all that the source attached, as Print does
	printed  map[*ir.Symbol]bool // in FuncString: the symbols that have been, or are needed
	needed   []func()

	symbolNames      namer
	globals, funcs   []string // as they are spelled, without the sigil
	declarations     []string // of the functions that stand for operations
	structNames      map[ir.Type]string
	typeNames        namer
	usedStructs      []ir.Type
	groups           []string
	groupIndex       map[string]int
	nodeNumbers      []int32 // by MD, plus one
	nodeQueue        []func()
	functionPrinting // see print_body.go
}

func newPrinter(m *ir.Module) *printer {
	p := &printer{
		overlay: newOverlay(m), types: &m.Types, structNames: map[ir.Type]string{}, groupIndex: map[string]int{},
	}
	p.f = m.Data
	p.symbolNames.reset()
	p.typeNames.reset()
	unnamed := 0
	spell := func(name string) string {
		if name != "" {
			return identifier(p.symbolNames.unique(name))
		}
		unnamed++
		return strconv.Itoa(unnamed - 1)
	}
	for _, g := range m.Globals {
		p.globals = append(p.globals, spell(g.Name))
	}
	for _, f := range m.Funcs {
		p.funcs = append(p.funcs, spell(f.Name))
	}
	return p
}

// A namer makes names differ.
type namer struct {
	taken    map[string]bool
	suffixes int
}

func (n *namer) reset() {
	if n.suffixes = 0; n.taken == nil || len(n.taken) > 1024 {
		n.taken = map[string]bool{}
	}
	clear(n.taken)
}

func (n *namer) unique(base string) string {
	name := base
	for n.taken[name] {
		n.suffixes++
		name = base + "." + strconv.Itoa(n.suffixes)
	}
	n.taken[name] = true
	return name
}

// identifier spells a name, in quotes if it needs them.
func identifier(name string) string {
	for i := range len(name) {
		if !isNameByte(name[i]) || i == 0 && isDigit(name[0]) {
			return string(appendQuoted(nil, name))
		}
	}
	return name
}

func appendQuoted(buf []byte, s string) []byte {
	buf = append(buf, '"')
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			buf = appendEscape(buf, c)
		} else {
			buf = append(buf, c)
		}
	}
	return append(buf, '"')
}

const hexDigits = "0123456789ABCDEF"

func appendEscape(buf []byte, c byte) []byte {
	return append(buf, '\\', hexDigits[c>>4], hexDigits[c&15])
}

func (p *printer) str(parts ...string) {
	for _, s := range parts {
		p.buf = append(p.buf, s...)
	}
}

func (p *printer) int(n int64)     { p.buf = strconv.AppendInt(p.buf, n, 10) }
func (p *printer) quoted(s string) { p.buf = appendQuoted(p.buf, s) }

// word prints s and a space, if there is an s.
func (p *printer) word(s string) {
	if s != "" {
		p.str(s, " ")
	}
}

// property prints a keyword and a string, if there is a string.
func (p *printer) property(keyword, s string) {
	if s != "" {
		p.str(keyword)
		p.quoted(s)
	}
}

func (p *printer) commas(n int, item func(i int)) {
	for i := range n {
		if i > 0 {
			p.str(", ")
		}
		item(i)
	}
}

// capture returns what print prints, and takes it back.
func (p *printer) capture(print func()) string {
	start := len(p.buf)
	print()
	s := string(p.buf[start:])
	p.buf = p.buf[:start]
	return s
}

// setAside starts a new buffer once this one is long, so that text is not copied as it grows.
func (p *printer) setAside() {
	const chunk = 1 << 18
	if len(p.buf) > chunk-chunk/8 {
		p.full, p.buf = append(p.full, p.buf), make([]byte, 0, chunk)
	}
}

func (p *printer) preamble() {
	line := func(keyword, s string) {
		if p.property(keyword, s); s != "" {
			p.str("\n")
		}
	}
	line("source_filename = ", p.m.Meta.SourceFile)
	line("target datalayout = ", p.m.DataLayout)
	line("target triple = ", p.m.Triple)
	for _, asm := range p.m.Meta.Asm {
		line("module asm ", asm)
	}
	for _, c := range p.m.Meta.Comdats {
		p.str("$", identifier(c.Name), " = comdat ", c.Selection, "\n")
	}
}

// attrs prints each attribute after a space.
func (p *printer) attrs(as ir.Attrs, inGroup bool) {
	for _, a := range as {
		p.str(" ")
		switch form := attrFormOf(a.Key); {
		case a.Quoted || form == notAttr:
			p.quoted(a.Key)
			p.property("=", a.Value)
		case form == typeAttr:
			p.str(a.Key, "(")
			p.typ(a.Type)
			p.str(")")
		case form == alignAttr && inGroup:
			p.str(a.Key, "=", a.Value)
		case a.Key == "align":
			p.str("align ", a.Value)
		case a.Value != "":
			p.str(a.Key, "(", a.Value, ")")
		default:
			p.str(a.Key)
		}
	}
}

// groupedAttrs prints the attributes of a symbol or a call.
func (p *printer) groupedAttrs(as ir.Attrs) {
	if len(as) == 0 || !p.metadata {
		p.attrs(as, false)
		return
	}
	text := p.capture(func() { p.attrs(as, true) })
	index, ok := p.groupIndex[text]
	if !ok {
		index, p.groups = len(p.groups), append(p.groups, text)
		p.groupIndex[text] = index
	}
	p.str(" #")
	p.int(int64(index))
}

func (p *printer) attributeGroups() {
	for i, text := range p.groups {
		if i == 0 {
			p.str("\n")
		}
		p.str("attributes #", strconv.Itoa(i), " = {", text, " }\n")
	}
}

func (p *printer) callConv(conv ir.CallConv) {
	for _, c := range callConvs {
		if c.conv == conv {
			if conv != ir.CCall {
				p.str(" ", c.name)
			}
			return
		}
	}
	p.str(" cc ")
	p.int(int64(conv))
}

// properties prints what follows a variable or a function's head, each part after sep.
func (p *printer) properties(s *ir.Symbol, sep string) {
	p.property(sep+"section ", s.Meta.Section)
	p.property(sep+"partition ", s.Meta.Partition)
	if s.Meta.Comdat != "" && p.metadata {
		if p.str(sep, "comdat"); s.Meta.Comdat != s.Name {
			p.str("($", identifier(s.Meta.Comdat), ")")
		}
	}
	if s.Align != 0 {
		p.str(sep, "align ")
		p.int(s.Align)
	}
	p.property(sep+"gc ", s.Meta.GC)
}

func (p *printer) global(g *ir.GlobalVar) {
	if p.f = p.m.Data; g.Index == 0 || !p.metadata {
		p.str("\n")
	}
	p.str("@", p.globals[g.Index], " = ")
	switch {
	case g.Init == ir.None && g.Linkage != ir.ExternWeak:
		p.str("external ")
	case g.Linkage != ir.External:
		p.word(linkages[g.Linkage])
	}
	p.word(g.Meta.Qualifiers)
	if p.word(g.Meta.UnnamedAddr); !g.Alias {
		p.addrSpace("", g.Space, " ")
	}
	if g.Meta.ExternallyInitialized {
		p.str("externally_initialized ")
	}
	switch {
	case g.Alias:
		p.str("alias ")
	case g.ReadOnly:
		p.str("constant ")
	default:
		p.str("global ")
	}
	switch p.typ(g.Type); {
	case g.Alias && p.f.Op(g.Init).IsPure():
		p.str(", ")
		p.value(g.Init)
	case g.Alias:
		p.str(", ")
		p.typedValue(g.Init)
	case g.Init != ir.None:
		p.str(" ")
		p.value(g.Init)
	}
	p.properties(&g.Symbol, ", ")
	p.attachments(g.Meta.Attached, ", ")
	p.groupedAttrs(g.Attrs)
	p.str("\n")
	p.setAside()
}

func (p *printer) function(f *ir.Func) {
	if f.IsDecl() {
		p.declaration(f)
		return
	}
	p.nameLocals(f)
	p.str("\ndefine")
	p.functionHead(f, f.Linkage, true)
	p.attachments(f.Meta.Attached, " ")
	p.facts(f)
	p.str(" {\n")
	p.blocks()
	p.str("}\n")
}

func (p *printer) facts(f *ir.Func) {
	var attached ir.Attachments
	if p.metadata {
		attached = f.Meta.Attached
	}
	for _, a := range p.kernelFacts(f, attached, p.metadata) {
		p.str(" !", a.Kind, " ")
		p.md(a.Node)
	}
	for _, param := range f.Params {
		if p.metadata && param.TypeName != "" && param.Pointee.Kind() == ir.KindStruct {
			p.structName(param.Pointee) // the reader finds it by TypeName
		}
	}
}

func (p *printer) declaration(f *ir.Func) {
	p.str("\ndeclare")
	p.attachments(f.Meta.Attached, " ")
	linkage := ir.External
	if f.Linkage == ir.ExternWeak {
		linkage = f.Linkage
	}
	p.functionHead(f, linkage, false)
	p.str("\n")
}

func (p *printer) functionHead(f *ir.Func, linkage ir.Linkage, named bool) {
	if linkage != ir.External {
		p.str(" ", linkages[linkage])
	}
	if f.Meta.Qualifiers != "" {
		p.str(" ", f.Meta.Qualifiers)
	}
	p.callConv(f.CallConv)
	p.attrs(f.ResultAttrs, false)
	p.str(" ")
	p.typ(f.Result())
	if int(f.Index) < len(p.funcs) && p.m.Funcs[f.Index] == f {
		p.str(" @", p.funcs[f.Index])
	} else if f.Name != "" {
		p.str(" @", identifier(f.Name))
	} else {
		p.str(" @detached")
	}
	sig := p.types.Info(f.Sig)
	p.parameters(sig, func(i int) {
		p.typ(sig.Fields[i])
		if p.attrs(f.Params[i].Attrs, false); named {
			p.str(" ")
			p.value(f.Params[i].Value)
		}
	})
	if f.Meta.UnnamedAddr != "" {
		p.str(" ", f.Meta.UnnamedAddr)
	}
	p.addrSpace(" ", f.Space, "")
	p.groupedAttrs(f.Attrs)
	p.properties(&f.Symbol, " ")
}

// need has FuncString print a symbol that its function refers to.
func (p *printer) need(s *ir.Symbol, print func()) {
	if p.printed != nil && !p.printed[s] {
		p.printed[s], p.needed = true, append(p.needed, print)
	}
}
