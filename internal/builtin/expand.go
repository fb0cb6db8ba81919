package builtin

import (
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Expand is [Resolve] for a writer that has builtins of its own. It rewrites only the
// calls of intrinsics, and leaves those that keep accepts and those that it does not know.
func Expand(m *ir.Module, keep func(*ir.Func) bool) error {
	r := resolver{module: m, meanings: make([]*meaning, len(m.Funcs)), imported: map[string]*ir.Func{}}
	r.only = func(f *ir.Func) bool {
		return strings.HasPrefix(strings.TrimPrefix(f.Name, "\x01"), "llvm.") && !keep(f) && meaningOf(f).refusal == ""
	}
	for _, f := range m.Funcs {
		if r.function(f); r.err != nil {
			return r.err
		}
	}
	return nil
}
