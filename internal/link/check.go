package link

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// A checker walks what the kernels use. The rest may lack symbols, as libraries do.
type checker struct {
	m      *ir.Module
	work   []symbol
	queued map[*ir.Symbol]bool
	data   []bool // the constants of m.Data that have been seen
}

// checkKernels refuses missing symbols and what no device has, and makes a missing weak symbol null.
func checkKernels(m *ir.Module, from origins) error {
	c := checker{m: m, queued: map[*ir.Symbol]bool{}, data: make([]bool, m.Data.NumValues())}
	for _, f := range m.Funcs {
		if s := funcSymbol(f); s.isKernel() {
			c.queue(s)
		}
	}
	for i := 0; i < len(c.work); i++ {
		if err := c.symbol(c.work[i]); err != nil {
			return from.locate(m, c.work[i].Symbol, err)
		}
	}
	return nil
}

func (c *checker) queue(s symbol) {
	if !c.queued[s.Symbol] {
		c.queued[s.Symbol], c.work = true, append(c.work, s)
	}
}

func (c *checker) symbol(s symbol) error {
	if s.fn == nil {
		return c.value(c.m.Data, c.data, s.global.Init)
	}
	if err := refusalOf(s.fn); err != nil {
		return err
	}
	seen := make([]bool, s.fn.NumValues())
	for _, p := range s.fn.Params {
		if err := c.value(s.fn, seen, p.Value); err != nil {
			return err
		}
	}
	for _, b := range s.fn.Blocks {
		for _, v := range b.Insts {
			if err := c.value(s.fn, seen, v); err != nil {
				return err
			}
		}
	}
	return nil
}

// value checks v and the constants that it uses.
func (c *checker) value(f *ir.Func, seen []bool, v ir.Value) error {
	seen[v] = true
	in := f.Inst(v)
	if in.Type.IsPtr() && in.Type.Space() > ir.Generic {
		return fmt.Errorf("address space %d is not supported", in.Type.Space())
	}
	switch in.Op {
	case ir.OpIndirectBr, ir.OpBlockAddr:
		return fmt.Errorf("%v is not supported", in.Op)
	case ir.OpAsm:
		return errors.New("inline assembly is not supported")
	case ir.OpFuncAddr:
		return c.use(f, v, funcSymbol(c.m.Funcs[in.Aux]))
	case ir.OpGlobalAddr:
		return c.use(f, v, globalSymbol(c.m, c.m.Globals[in.Aux]))
	}
	for _, a := range f.Args(v) {
		if !seen[a] && f.IsConst(a) {
			if err := c.value(f, seen, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// use checks v, the address of s.
func (c *checker) use(f *ir.Func, v ir.Value, s symbol) error {
	switch {
	case !s.isDecl():
		c.queue(s)
	case mayBeBuiltin(s):
	case s.Linkage == ir.ExternWeak:
		f.Set(v, ir.Inst{Op: ir.OpConst, Type: f.Type(v)})
	default:
		return fmt.Errorf("the %s %s is not defined", s.kind(), s.Name)
	}
	return nil
}

// mayBeBuiltin reports whether s has a name that is left for the builtin library to judge.
func mayBeBuiltin(s symbol) bool {
	name := strings.TrimPrefix(s.Name, "\x01") // marks a name given by an asm label
	for _, prefix := range [...]string{"_Z", "__", "llvm."} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	switch name {
	case "printf", "to_global", "to_local", "to_private": // these have no fixed signature
		return s.fn != nil
	}
	return s.fn != nil && signature.Overloads(name) != nil
}
