// Package link makes one module of several.
//
// The modules are first brought to one target (target.go), in their handles,
// pointer width, address spaces and builtins. Then every visible name is bound
// to its strongest definition (symbols.go), and what the result exports is copied
// with all that it uses (merge.go). Calls are made to pass values as their callees
// take them (abi.go). Last, the kernels are checked to be whole (check.go).
package link

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// Link returns a module whose kernels lack nothing but builtins, and whose symbols
// have names that differ. It takes ownership of modules, which must pass [ir.Verify].
func Link(modules ...*ir.Module) (*ir.Module, error) {
	m, origins, err := combine(modules, true)
	if err == nil {
		err = checkKernels(m, origins)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Partial is [Link] for a module that will be written out or linked again, and so may lack symbols.
// It has 32-bit pointers if all the modules do.
func Partial(modules ...*ir.Module) (*ir.Module, error) {
	m, from, err := combine(modules, false)
	if err != nil {
		return nil, err
	}
	for _, f := range m.Funcs {
		if err := refusalOf(f); err != nil {
			return nil, from.locate(m, &f.Symbol, err)
		}
	}
	return m, nil
}

// origins names the module that each symbol came from, where there were several.
type origins map[*ir.Symbol]string

// locate says where a fault in s is.
func (o origins) locate(m *ir.Module, s *ir.Symbol, err error) error {
	return fmt.Errorf("%s: in %s: %w", cmp.Or(o[s], m.Name), s.Name, err)
}

func combine(modules []*ir.Module, toRun bool) (*ir.Module, origins, error) {
	if len(modules) == 0 {
		return nil, nil, errors.New("there is nothing to link")
	}
	if err := normalise(modules, toRun); err != nil {
		return nil, nil, err
	}
	m, from := modules[0], origins(nil)
	if len(modules) > 1 {
		var err error
		if m, from, err = merge(modules); err != nil {
			return nil, nil, err
		}
	}
	adaptCalls(m)
	mendCasts(m)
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
