package llvm

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm/bitstream"
)

// WriteBitcode writes m, which must pass [ir.Verify], as bitcode that LLVM 15 and later and [ReadBitcode] read.
// It leaves out the promises that LLVM 15 cannot state, and does not change m.
func WriteBitcode(out io.Writer, m *ir.Module) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case bitstream.Error:
			err = fmt.Errorf("%s: %s", m.Name, printable(string(fault)))
		default:
			panic(fault)
		}
	}()
	w := &writer{
		overlay: newOverlay(m), types: &m.Types, allocaSpace: allocaSpace(m.DataLayout),
		typeIDs: map[ir.Type]uint64{}, declared: map[string]*callee{}, attached: map[*ir.Func]ir.Attachments{},
		metadataWriting: metadataWriting{strings: map[string]ir.MD{}, loops: map[loop]ir.MD{}},
	}
	w.scopes.index(scopes[ir.ScopeItem])
	w.scopes.index("")
	_, err = out.Write(w.file())
	return err
}

// A writer makes the parts of a module last to first, since each lists what the later ones use.
type writer struct {
	overlay
	types       *ir.Types
	out         *bitstream.Writer
	ops         []uint64 // of the record being made
	allocaSpace ir.Space

	strtab                    []byte
	names                     namer
	sections, gcs, comdats    list
	kinds, bundleTags, scopes list
	groups, attrLists         list // of encoded records
	typeList                  list
	typeIDs                   map[ir.Type]uint64
	recentTypes               [64]struct {
		t  ir.Type
		id uint64
	} // spares most look-ups in typeIDs
	callees  []*callee // the module's functions, then those that stand for operations
	declared map[string]*callee
	attached map[*ir.Func]ir.Attachments // with their facts

	constantWriting // see write_const.go
	metadataWriting // see write_meta.go
	functionWriting // see write_body.go
}

// A callee is a function as it is written.
type callee struct {
	*ir.Func
	id      uint64 // as a value
	sig     uint64
	sized   bool   // it is a lifetime marker of LLVM 22, and is given the size that earlier ones take
	implied uint64 // the attributes of a call with no note, plus one
}

// A list numbers strings from 0, in the order they are first seen.
type list struct {
	items   []string
	numbers map[string]uint64
}

func (l *list) index(item string) uint64 {
	i, ok := l.numbers[item]
	if !ok {
		if l.numbers == nil {
			l.numbers = map[string]uint64{}
		}
		i, l.items = uint64(len(l.items)), append(l.items, item)
		l.numbers[item] = i
	}
	return i
}

// fromOne returns item's index plus one, or 0 if it is empty.
func (l *list) fromOne(item string) uint64 {
	if item == "" {
		return 0
	}
	return l.index(item) + 1
}

func (w *writer) fail(format string, args ...any) {
	panic(bitstream.Error(fmt.Sprintf(format, args...)))
}

func (w *writer) put(ops ...uint64) { w.ops = append(w.ops, ops...) }

// record writes the operands added so far.
func (w *writer) record(code uint64) {
	w.out.Record(code, w.ops...)
	w.ops = w.ops[:0]
}

func (w *writer) file() []byte {
	w.survey()
	const valueBytes = 12 // with its name
	size := 0
	for _, f := range w.m.Funcs {
		size += valueBytes * f.NumValues()
	}
	bodies, symbols := bitstream.Part(size), bitstream.Part(0)
	w.out = bodies
	inits := w.moduleConstants()
	w.metadata()
	for _, f := range w.m.Funcs {
		if !f.IsDecl() {
			w.body(f)
		}
	}
	w.out = symbols
	w.symbols(inits)
	w.tables()

	w.out = new(bitstream.Writer)
	for _, c := range []byte(bitcodeMagic) {
		w.out.Fixed(uint64(c), 8)
	}
	w.out.Enter(identificationBlock)
	w.out.Text(stringEntry, "weft")
	w.out.Record(epochEntry, 0)
	w.out.End()
	w.out.Enter(moduleBlock)
	w.preamble()
	w.out.Append(symbols)
	w.out.Append(bodies)
	w.out.End()
	w.out.BlobBlock(strtabBlock, stringEntry, w.strtab)
	return w.out.Bytes()
}

// survey finds the functions and the metadata that are used, since they are numbered before any body.
func (w *writer) survey() {
	for _, f := range w.m.Funcs {
		sig := *w.types.Info(f.Sig)
		sized := strings.HasPrefix(f.Name, "llvm.lifetime.") && len(sig.Fields) == 1 && f.IsDecl()
		if sized {
			sig.Fields = []ir.Type{ir.I64, sig.Fields[0]}
		}
		w.newCallee(f, &sig).sized = sized
	}
	for _, g := range w.m.Globals {
		w.mentionAll(g.Meta.Attached)
	}
	for _, named := range w.m.Meta.Named {
		for _, id := range named.Nodes {
			w.mention(id)
		}
	}
	for _, f := range w.m.Funcs {
		attached := f.Meta.Attached
		if !f.IsDecl() {
			attached = slices.Concat(attached, w.kernelFacts(f, attached, true))
		}
		if len(attached) > 0 {
			w.attached[f] = attached
			w.mentionAll(attached)
		}
		w.surveyBody(f)
	}
	w.numberMetadata()
}

func (w *writer) newCallee(f *ir.Func, sig *ir.TypeInfo) *callee {
	c := &callee{Func: f, id: uint64(len(w.m.Globals) + len(w.callees)), sig: w.compoundType(sig)}
	if w.callees = append(w.callees, c); f.IsDecl() {
		w.declared[f.Name] = c
	}
	return c
}

// intrinsic returns the declaration of a function that the module need not have.
func (w *writer) intrinsic(name string, result ir.Type, params []ir.Type) *callee {
	sig := &ir.TypeInfo{Kind: ir.KindFunc, Elem: result, Fields: params}
	c := w.declared[name]
	switch {
	case c == nil:
		return w.newCallee(&ir.Func{Symbol: ir.Symbol{Name: name}}, sig)
	case strings.HasPrefix(name, "llvm.dbg."): // nothing else calls it, and it once had other parameters
		c.sig = w.compoundType(sig)
	}
	return c
}

func (w *writer) preamble() {
	w.out.Record(moduleVersion, 2)
	w.optionalText(moduleTriple, w.m.Triple)
	w.optionalText(moduleLayout, w.m.DataLayout)
	w.optionalText(moduleSourceFile, w.m.Meta.SourceFile)
	w.optionalText(moduleAsm, strings.Join(w.m.Meta.Asm, "\n"))
	for _, section := range w.sections.items {
		w.out.Text(moduleSection, section)
	}
	for _, gc := range w.gcs.items {
		w.out.Text(moduleGC, gc)
	}
	w.typeBlock()
	w.attrBlocks()
}

func (w *writer) optionalText(code uint64, text string) {
	if text != "" {
		w.out.Text(code, text)
	}
}

// tables writes the lists of names that bodies refer to.
func (w *writer) tables() {
	w.out.Enter(kindBlock)
	for i, kind := range w.kinds.items {
		w.out.Text(mdKind, kind, uint64(i))
	}
	w.out.End()
	w.textBlock(bundleTagBlock, stringEntry, w.bundleTags.items)
	w.textBlock(scopeBlock, stringEntry, w.scopes.items)
	w.textBlock(weftBlock, weftFile, w.m.Files)
}

func (w *writer) textBlock(id, code uint64, texts []string) {
	w.out.Enter(id)
	for _, text := range texts {
		w.out.Text(code, text)
	}
	w.out.End()
}

// tableString adds s to the string table, and returns its offset and size.
func (w *writer) tableString(s string) (offset, size uint64) {
	w.strtab = append(w.strtab, s...)
	return uint64(len(w.strtab) - len(s)), uint64(len(s))
}

// symbols writes the symbols, given the value number of each variable's initialiser.
func (w *writer) symbols(inits []uint64) {
	for _, c := range w.m.Meta.Comdats {
		if n := len(w.comdats.items); w.comdats.index(c.Name) == uint64(n) {
			offset, size := w.tableString(c.Name)
			w.out.Record(moduleComdat, offset, size, uint64(max(slices.Index(selections[:], c.Selection), 1)))
		}
	}
	w.names.reset()
	for i, g := range w.m.Globals {
		isDecl := g.Init == ir.None
		if g.Alias {
			copy(w.symbol(&g.Symbol, &aliasColumns, isDecl)[2:], []uint64{w.typ(g.Type), uint64(g.Space), inits[i]})
			w.record(moduleAlias)
			continue
		}
		ops := w.symbol(&g.Symbol, &variableColumns, isDecl)
		copy(ops[2:], []uint64{w.typ(g.Type), bit(g.ReadOnly) | 2 | uint64(g.Space)<<2, (inits[i] + 1) * bit(!isDecl)})
		ops[externallyInitializedColumn], ops[variableColumns.attrs] = bit(g.Meta.ExternallyInitialized), w.attrList(&ir.CallSite{Attrs: g.Attrs})
		w.record(moduleVariable)
	}
	for _, c := range w.callees {
		ops := w.symbol(&c.Symbol, &functionColumns, c.IsDecl())
		site := ir.CallSite{Attrs: c.Attrs, ResultAttrs: c.ResultAttrs}
		for i, param := range c.Params {
			setArgAttrs(&site, i+int(bit(c.sized)), param.Attrs)
		}
		copy(ops[2:], []uint64{c.sig, uint64(c.CallConv), bit(c.IsDecl())})
		ops[functionColumns.attrs], ops[gcColumn], ops[funcSpaceColumn] = w.attrList(&site), w.gcs.fromOne(c.Meta.GC), uint64(c.Space)
		w.record(moduleFunction)
	}
}

// symbol starts the record of s with what all symbols have, and returns its operands.
func (w *writer) symbol(s *ir.Symbol, c *columns, isDecl bool) []uint64 {
	w.put(make([]uint64, c.partition+2)...)
	ops := w.ops
	for code, linkage := range linkageCodes {
		if linkage == s.Linkage && linkage != ir.External && (!isDecl || linkage == ir.ExternWeak) {
			ops[c.linkage] = uint64(code)
		}
	}
	ops[c.align], ops[c.section] = uint64(ir.Aligned(s.Align)), w.sections.fromOne(s.Meta.Section)
	ops[c.unnamedAddr] = uint64(max(slices.Index(unnamedAddrs[:], s.Meta.UnnamedAddr), 0))
	if i, ok := w.comdats.numbers[s.Meta.Comdat]; ok && !isDecl {
		ops[c.comdat] = i + 1
	}
	for word := range strings.FieldsSeq(s.Meta.Qualifiers) {
		for i, words := range qualifierWords {
			if n := slices.Index(words, word); n > 0 {
				ops[c.qualifiers[i]] = uint64(n)
			}
		}
	}
	ops[c.partition], ops[c.partition+1] = w.tableString(s.Meta.Partition)
	name := s.Name
	if name != "" {
		name = w.names.unique(name)
	}
	ops[0], ops[1] = w.tableString(name) // last, since a column that is absent is 0
	return ops
}
