// Package lower turns a checked program into IR, in one walk.
//
// It starts from what other modules can see, so a static or inline function that
// nothing calls costs nothing here. A variable that is never assigned and whose
// address is never taken is just its value; the others are allocas.
package lower

import (
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// Config says how to lower.
type Config struct {
	Sources     *pp.Sources
	NoPositions bool
	FloatFlags  ir.Flags // for all floating-point arithmetic
}

type lowerer struct {
	Config
	function
	m       *ir.Module
	slots   []slot            // by Symbol.ID
	linked  map[string]uint32 // the index of each function, by name
	taken   map[string]int    // the names of variables, and how often each was wanted
	structs map[*types.Tag]ir.Type
	files   map[string]int
	queue   []*tree.Symbol // referred to, and still to be defined

	line    pp.Line // the last one asked for
	linePos ir.Pos

	// Blocks take their lists from the front of these, one after another.
	instRoom []ir.Value
	succRoom []ir.Block
}

// A slot is what a symbol became.
type slot struct {
	value ir.Value // a private variable, or its address if it is in memory
	index uint32   // in Module.Funcs or Module.Globals, plus one
}

// Unit lowers u.
func Unit(name string, u *tree.Unit, config Config) *ir.Module {
	l := &lowerer{Config: config, m: ir.NewModule(name), slots: make([]slot, u.Symbols), linked: map[string]uint32{}}
	l.m.Triple = "spir64-unknown-unknown"
	l.m.DataLayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
	for _, s := range u.Definitions {
		switch {
		case s.Linkage.IsLocal():
		case s.Kind == tree.Function:
			l.funcOf(s)
		default:
			l.globalOf(s)
		}
	}
	for i := 0; i < len(l.queue); i++ {
		if s := l.queue[i]; s.Kind == tree.Function {
			l.defineFunc(s)
		} else {
			l.defineGlobal(s)
		}
	}
	return l.m
}

// at gives the instructions that follow the line of pos.
func (l *lowerer) at(pos pp.Pos) {
	if (pos < l.line.Start || pos >= l.line.End) && !l.NoPositions {
		l.findLine(pos)
	}
	l.Pos = l.linePos
}

func (l *lowerer) findLine(pos pp.Pos) {
	file, last := l.linePos.File(), l.line.File
	if l.line = l.Sources.Line(pos); l.line.File != last || l.linePos == 0 {
		file = l.fileIndex(l.line.File)
	}
	l.linePos = ir.MakePos(file, l.line.Number)
}

func (l *lowerer) fileIndex(name string) int {
	if len(l.m.Files) == 0 {
		l.m.Files = append(l.m.Files, name)
	}
	i, ok := l.files[name]
	if !ok && name != l.m.Files[0] {
		if l.files == nil {
			l.files = map[string]int{}
		}
		i, l.m.Files = len(l.m.Files), append(l.m.Files, name)
		l.files[name] = i
	}
	return i
}

// funcOf returns the function of s. Symbols may share one: a builtin and its definition, or those with one asm label.
func (l *lowerer) funcOf(s *tree.Symbol) *ir.Func {
	slot := &l.slots[s.ID]
	if slot.index != 0 {
		return l.m.Funcs[slot.index-1]
	}
	sig := l.signature(s.Type)
	if slot.index = l.linked[s.Link]; slot.index == 0 {
		f := l.m.NewFunc(s.Link, sig)
		l.describe(f, s)
		slot.index = f.Index + 1
		l.linked[s.Link] = slot.index
	}
	f := l.m.Funcs[slot.index-1]
	if f.Sig != sig || l.taken[s.Link] != 0 {
		l.Sources.Fail(s.Pos, "conflicting types for the symbol '%s'", s.Link)
	}
	if s.Defined {
		l.queue = append(l.queue, s)
	}
	return f
}

// signature returns the type of a function: aggregates come and go through pointers.
func (l *lowerer) signature(fn types.Type) ir.Type {
	info := ir.TypeInfo{Kind: ir.KindFunc, Variadic: fn.Variadic, Fields: make([]ir.Type, 0, len(fn.Params)+1)}
	if fn.Elem.IsAggregate() {
		info.Fields = append(info.Fields, ir.Ptr(ir.Private))
	} else {
		info.Elem = l.valueType(fn.Elem)
	}
	for _, p := range fn.Params {
		info.Fields = append(info.Fields, l.valueType(p))
	}
	return l.m.Types.Intern(info)
}

func (l *lowerer) describe(f *ir.Func, s *tree.Symbol) {
	if f.CallConv = ir.SPIRFunc; s.Kernel {
		f.CallConv = ir.SPIRKernel
	}
	params := f.Params
	if result := s.Type.Elem; result.IsAggregate() {
		params[0].Attrs, params = l.indirect("sret", result), params[1:]
	}
	for i, t := range s.Type.Params {
		p := &params[i]
		if t.IsAggregate() {
			p.Attrs = l.indirect("byval", t)
		}
		if !s.Kernel {
			continue
		}
		if p.TypeName = t.Name(); t.Kind == types.Pointer {
			p.ReadOnly = t.Elem.Qual&types.Const != 0 || t.Elem.Space == types.Constant
			if t.Elem.IsComplete() {
				p.Pointee = l.memoryType(t.Elem)
			}
		}
	}
}

func (l *lowerer) indirect(key string, t types.Type) ir.Attrs {
	return ir.Attrs{{Key: key, Type: l.memoryType(t)}, {Key: "align", Value: strconv.FormatInt(t.Align(), 10)}}
}

func (l *lowerer) defineFunc(s *tree.Symbol) {
	f, body := l.funcOf(s), s.Body
	if !f.IsDecl() {
		l.Sources.Fail(s.Pos, "the symbol '%s' is defined twice", s.Link)
	}
	f.Linkage, f.ReqdGroupSize, f.ReqdSubGroup = s.Linkage, body.ReqdGroupSize, body.ReqdSubGroup
	params := f.Params[len(f.Params)-len(body.Params):]
	for i, p := range slices.Backward(body.Params) { // last first, so that the table of names is made once
		f.SetValueName(params[i].Value, p.Name)
	}
	l.report(f, body)
	f.Grow(body.Size + 2*len(body.Params) + 8)
	f.Blocks = make([]ir.BlockData, 0, 1+body.Size/10)
	l.function = function{Builder: ir.Builder{F: f, Fold: true}, result: s.Type.Elem, allocas: l.allocas[:0], targets: l.targets[:0]}
	l.at(s.Pos)
	l.start(f.NewBlock())

	for i, p := range body.Params {
		if v := params[i].Value; p.InMemory && !p.Type.IsAggregate() {
			l.store(l.variable(p), v)
		} else {
			l.slots[p.ID].value = v
		}
	}
	if l.stmt(body.Stmt); l.live() {
		l.at(body.End)
		l.ret(nil)
	}
	entry := &f.Blocks[ir.Entry]
	entry.Insts = slices.Concat(l.allocas, entry.Insts)
}
