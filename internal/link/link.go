// Package link makes one module of several.
//
// Each module is first brought to weft's one target (target.go). Then every
// visible name is bound to its strongest definition (symbols.go), and what the
// result exports is copied with all that it uses (merge.go). Last, the kernels
// are checked to be whole (check.go).
package link

import (
	"errors"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// Link returns a module whose kernels lack nothing but builtins, and whose symbols
// have names that differ. It takes ownership of modules, which must pass [ir.Verify].
func Link(modules ...*ir.Module) (*ir.Module, error) {
	m, origins, err := combine(modules)
	if err == nil {
		err = checkKernels(m, origins)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Partial is [Link] for a module that will be written out or linked again, and so may lack symbols.
func Partial(modules ...*ir.Module) (*ir.Module, error) {
	m, _, err := combine(modules)
	return m, err
}

// origins names the module that each symbol came from, where there were several.
type origins map[*ir.Symbol]string

func combine(modules []*ir.Module) (*ir.Module, origins, error) {
	if len(modules) == 0 {
		return nil, nil, errors.New("there is nothing to link")
	}
	for _, m := range modules {
		if err := normalise(m); err != nil {
			return nil, nil, err
		}
	}
	m, from := modules[0], origins(nil)
	if len(modules) > 1 {
		var err error
		if m, from, err = merge(modules); err != nil {
			return nil, nil, err
		}
	}
	makeNamesUnique(m)
	return m, from, nil
}

// makeNamesUnique renames local and unnamed symbols. Visible ones and kernels choose first.
func makeNamesUnique(m *ir.Module) {
	taken := make(map[string]bool, len(m.Funcs)+len(m.Globals))
	var clashing []symbol
	for _, first := range [...]bool{true, false} {
		for s := range symbolsOf(m) {
			switch {
			case first != (s.isVisible() || s.isKernel()):
			case s.Name == "" || taken[s.Name]:
				clashing = append(clashing, s)
			default:
				taken[s.Name] = true
			}
		}
	}
	suffix := 0
	for _, s := range clashing {
		base := s.Name
		if base == "" {
			base = "unnamed"
		}
		for s.Name == "" || taken[s.Name] {
			suffix++
			s.Name = base + "." + strconv.Itoa(suffix)
		}
		taken[s.Name] = true
	}
}
