package link

import (
	"fmt"
	"iter"

	"github.com/weftcompute/weft/internal/ir"
)

// A symbol is a function or a variable of a module.
type symbol struct {
	*ir.Symbol
	module *ir.Module
	fn     *ir.Func
	global *ir.GlobalVar
}

func funcSymbol(f *ir.Func) symbol { return symbol{&f.Symbol, f.Module, f, nil} }

func globalSymbol(m *ir.Module, g *ir.GlobalVar) symbol { return symbol{&g.Symbol, m, nil, g} }

func symbolsOf(m *ir.Module) iter.Seq[symbol] {
	return func(yield func(symbol) bool) {
		for _, g := range m.Globals {
			if !yield(globalSymbol(m, g)) {
				return
			}
		}
		for _, f := range m.Funcs {
			if !yield(funcSymbol(f)) {
				return
			}
		}
	}
}

func (s symbol) isVisible() bool { return s.Name != "" && !s.Linkage.IsLocal() }

func (s symbol) isKernel() bool { return s.fn != nil && s.fn.IsKernel() && !s.fn.IsDecl() }

func (s symbol) isDecl() bool {
	if s.fn != nil {
		return s.fn.IsDecl()
	}
	return s.global.Init == ir.None
}

func (s symbol) kind() string {
	if s.fn != nil {
		return "function"
	}
	return "variable"
}

// A strength ranks the symbols of one name. The strongest stands for them all.
type strength uint8

const (
	weakReference strength = iota
	reference
	copyOfDefinition
	discardable
	weak
	common
	strong
)

func (s symbol) strength() strength {
	switch {
	case s.Linkage == ir.ExternWeak:
		return weakReference
	case s.isDecl():
		return reference
	}
	switch s.Linkage {
	case ir.AvailableExternally:
		return copyOfDefinition
	case ir.LinkOnce, ir.LinkOnceODR:
		return discardable
	case ir.WeakAny, ir.WeakODR:
		return weak
	case ir.Common:
		return common
	}
	return strong
}

func (s symbol) size() int64 { return s.module.Types.Size(s.global.Type) }

// resolve returns the symbol that stands for each visible name.
func resolve(modules []*ir.Module) (map[string]symbol, error) {
	chosen := map[string]symbol{}
	for _, m := range modules {
		for s := range symbolsOf(m) {
			if !s.isVisible() {
				continue
			}
			old, seen := chosen[s.Name]
			switch {
			case !seen:
			case s.kind() != old.kind():
				return nil, fmt.Errorf("%s is a %s in %s, but a %s in %s", s.Name, old.kind(), old.module.Name, s.kind(), m.Name)
			case s.isList() != old.isList():
				return nil, fmt.Errorf("%s has appending linkage in only one of %s and %s", s.Name, old.module.Name, m.Name)
			case s.strength() == strong && old.strength() == strong && !s.isList():
				return nil, fmt.Errorf("the %s %s is defined in both %s and %s", s.kind(), s.Name, old.module.Name, m.Name)
			case s.strength() == common && old.strength() == common && s.global != nil && s.size() > old.size():
			case s.strength() <= old.strength():
				continue
			}
			chosen[s.Name] = s
		}
	}
	return chosen, nil
}

// isList reports whether s is an array that is joined with the others of its name.
func (s symbol) isList() bool {
	return s.Linkage == ir.Appending && s.global != nil && !s.isDecl() && !s.global.Alias && s.global.Type.Kind() == ir.KindArray
}
