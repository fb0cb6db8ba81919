package link

import (
	"strings"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// adoptBuiltins has m call builtins as a spir64 module does. Their names and types
// change only if it is foreign, and built-in variables only if asked.
func adoptBuiltins(m *ir.Module, fam family, isForeign, variables bool) error {
	r := respeller{m: m}
	if r.intrinsics(); variables {
		if err := r.variables(); err != nil {
			return err
		}
	}
	if !isForeign {
		return nil
	}
	pinCalls(m)
	taken := make(map[string]bool, len(m.Funcs))
	for _, f := range m.Funcs {
		taken[f.Name] = true
	}
	for i, f := range m.Funcs {
		name := underSPIRMap(f.Name, fam)
		if f.IsDecl() {
			if symbol, sig, ok := builtin.Standard(f); ok {
				name, m.Funcs[i] = symbol, redeclare(f, sig)
			}
		}
		if !seen(taken, name) {
			m.Funcs[i].Name = name
		}
	}
	adaptCalls(m)
	return nil
}

// redeclare returns what is to take f's place, with the type sig if its calls can be given that.
func redeclare(f *ir.Func, sig ir.Type) *ir.Func {
	g := f.Module.Detached(f.Name, sig)
	if _, ok := matcherFor(g).match(conventionOfFunc(f), conventionOfFunc(g)); !ok || sig == f.Sig {
		return f
	}
	g.Index, g.CallConv = f.Index, f.CallConv
	for _, a := range f.Attrs {
		if a.Key == "convergent" || a.Key == "nounwind" { // what the rest say of memory may not hold of other parameters
			g.Attrs = append(g.Attrs, a)
		}
	}
	return g
}

// underSPIRMap respells the address spaces in a mangled name. A target with no map has them by name.
func underSPIRMap(symbol string, fam family) string {
	if fam == nvptx && strings.HasPrefix(symbol, "_Z") {
		symbol = strings.ReplaceAll(symbol, "PU3AS4", "PU3AS2")
	}
	if !strings.Contains(symbol, "CL") || strings.HasPrefix(symbol, "_ZL") {
		return symbol
	}
	name, params, ok := signature.Demangle(symbol)
	for _, t := range params {
		ok = ok && (t.Scalar != signature.Other || t.Name != "")
	}
	if !ok || strings.Contains(name, "CL") && strings.Count(symbol, "CL") == strings.Count(name, "CL") {
		return symbol
	}
	return signature.Mangle(name, params)
}
