package device

import (
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// Prepare returns a module of its own for the kernel f, which is its first
// function, with the builtins resolved for a target.
func Prepare(f *ir.Func, t builtin.Target) (m *ir.Module, err error) {
	defer Recover(&err, "resolving the builtins of "+f.Name)
	m = ir.Extract(f)
	if err := builtin.Resolve(m, t); err != nil {
		return nil, err
	}
	return m, nil
}

// Flat returns the flat form of the kernel f, in a module of its own.
func Flat(f *ir.Func, t builtin.Target) (flat *ir.Func, err error) {
	defer Recover(&err, "flattening "+f.Name)
	m, err := Prepare(f, t)
	if err != nil {
		return nil, err
	}
	return opt.Flatten(m)
}
