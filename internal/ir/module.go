// Package ir is weft's one intermediate representation: SSA, close enough to
// LLVM's that LLVM text is its printed form.
//
// A function's instructions have a fixed size and lie in one slice, addressed by
// 32-bit [Value]s. Constants and parameters are instructions too, which stand in
// no block, so every operand indexes the same side tables. There are no lists of
// uses: a pass walks the blocks in order and maps operands as it goes.
package ir

import "fmt"

// A Module is a set of functions and variables.
type Module struct {
	Name       string // of its source, for messages
	Triple     string
	DataLayout string
	Types      Types
	Funcs      []*Func
	Globals    []*GlobalVar
	Files      []string // see Pos

	// Data is a function with no blocks that holds the constants which belong
	// to no function, such as initialisers.
	Data *Func

	Meta    ModuleMeta
	Account *Account // nil, unless a report is being made
}

// NewModule returns an empty module.
func NewModule(name string) *Module {
	m := &Module{Name: name}
	m.Data = &Func{Module: m, insts: []Inst{{Block: NoBlock}}}
	return m
}

// A Symbol is what functions and variables have in common.
type Symbol struct {
	Name    string
	Index   uint32 // in Module.Funcs or Module.Globals
	Linkage Linkage
	Space   Space
	Align   int64 // 0 if natural
	Attrs   Attrs
	Meta    SymbolMeta
}

// A GlobalVar is a variable outside any function. A kernel's local variables
// are among them, in the Local space, with one copy for each work-group.
type GlobalVar struct {
	Symbol
	Type     Type
	Init     Value // in Module.Data; None for a declaration
	ReadOnly bool
	Alias    bool // it has no storage, and is another name for the address Init; Extract replaces it
}

// A Linkage says how a symbol binds to those of other modules.
type Linkage uint8

// The linkages, as in LLVM.
const (
	External Linkage = iota
	Internal
	PrivateLinkage
	AvailableExternally
	LinkOnce
	LinkOnceODR
	WeakAny
	WeakODR
	Common
	Appending
	ExternWeak
)

// IsLocal reports whether other modules cannot see the symbol.
func (l Linkage) IsLocal() bool { return l == Internal || l == PrivateLinkage }

// A CallConv is a calling convention, numbered as in LLVM.
type CallConv uint16

// The calling conventions that mean something to weft.
const (
	CCall      CallConv = 0
	PTXKernel  CallConv = 71
	SPIRFunc   CallConv = 75
	SPIRKernel CallConv = 76
)

// NewFunc declares a function of type sig.
func (m *Module) NewFunc(name string, sig Type) *Func {
	f := m.Detached(name, sig)
	f.Index = uint32(len(m.Funcs))
	m.Funcs = append(m.Funcs, f)
	return f
}

// Detached returns a function of type sig that belongs to m but is not listed there.
func (m *Module) Detached(name string, sig Type) *Func {
	params := m.Types.Info(sig).Fields
	f := &Func{Symbol: Symbol{Name: name}, Module: m, Sig: sig, Params: make([]Param, len(params))}
	f.insts = append(make([]Inst, 0, len(params)+1), Inst{Block: NoBlock})
	for i, t := range params {
		f.Params[i].Value = f.New(Inst{Op: OpParam, Type: t, Aux: uint32(i)})
	}
	return f
}

// NewGlobal declares a variable.
func (m *Module) NewGlobal(name string, t Type, space Space) *GlobalVar {
	g := &GlobalVar{Symbol: Symbol{Name: name, Index: uint32(len(m.Globals)), Space: space}, Type: t}
	m.Globals = append(m.Globals, g)
	return g
}

// Func returns the function of that name, or nil. It searches them all.
func (m *Module) Func(name string) *Func {
	for _, f := range m.Funcs {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// A Pos is a line of source: its number, above that an index into
// Module.Files. The zero Pos is unknown.
type Pos uint32

const lineBits = 22

// MakePos returns the position of a line, or zero if a Pos cannot hold it.
func MakePos(file, line int) Pos {
	if line <= 0 || line >= 1<<lineBits || file >= 1<<(32-lineBits) {
		return 0
	}
	return Pos(file<<lineBits | line)
}

// File returns p's index into Module.Files.
func (p Pos) File() int { return int(p >> lineBits) }

// Line returns p's line, counted from 1.
func (p Pos) Line() int { return int(p & (1<<lineBits - 1)) }

// Where spells p as file:line, or gives the module's name if p is unknown.
func (m *Module) Where(p Pos) string {
	if p == 0 {
		return m.Name
	}
	return fmt.Sprintf("%s:%d", m.Files[p.File()], p.Line())
}
