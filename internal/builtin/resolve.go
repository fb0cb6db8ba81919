// Package builtin gives meaning to the functions that kernels call without
// defining them: the builtins of OpenCL C and the intrinsics of LLVM.
//
// Each spelling of a function is first brought to one name (spelling.go,
// intrinsic.go). One table (lower.go) then turns that name into IR operations, or
// into a call to the library, which is written in OpenCL C (lib, library.go).
package builtin

import (
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A Target chooses among the versions of a library function.
type Target uint8

// The targets.
const (
	Generic Target = iota // uses no estimates
	CPU                   // estimates have 12 bits, and take subnormals for zero
	PTX
	AVX512 // a CPU whose estimates have 14 bits, and take subnormals
	numTargets
)

func (t Target) String() string { return [...]string{"generic", "cpu", "ptx", "avx512"}[t] }

// Resolve rewrites m so that every call by name is to a function with a body.
// It also removes what back ends lack: frem, and narrowing from double to half.
// A kernel that prints or asserts gains a last parameter (print.go).
// Different modules can be resolved at the same time.
func Resolve(m *ir.Module, t Target) error {
	passLog(m, t)
	r := resolver{module: m, target: t, meanings: make([]*meaning, len(m.Funcs)), imported: map[string]*ir.Func{}}
	r.retypeMatrices()
	for _, f := range m.Funcs { // those that the library adds are resolved already
		if r.function(f); r.err != nil {
			return r.err
		}
	}
	return nil
}

type resolver struct {
	module   *ir.Module
	target   Target
	meanings []*meaning          // of the module's declarations
	imported map[string]*ir.Func // from the library
	scratch  *ir.GlobalVar       // for work-group collectives
	only     func(*ir.Func) bool // if set, the declarations to resolve, and nothing else is
	err      error

	ir.Builder
	allocas []ir.Value // for the entry block
}

func (r *resolver) function(f *ir.Func) {
	r.Builder, r.allocas = ir.Builder{F: f}, nil
	var replaced []ir.Value
	for b := range f.Blocks {
		old := f.Blocks[b].Insts
		if !slices.ContainsFunc(old, r.isUnresolved) {
			continue
		}
		if replaced == nil {
			replaced = make([]ir.Value, f.NumValues())
		}
		r.Block, f.Blocks[b].Insts = ir.Block(b), make([]ir.Value, 0, 2*len(old))
		for _, v := range old {
			if r.isUnresolved(v) {
				replaced[v] = r.resolve(v)
			} else {
				f.Append(r.Block, v)
			}
			if r.err != nil {
				return
			}
		}
	}
	if replaced == nil {
		return
	}
	for _, v := range r.allocas {
		f.Insert(ir.Entry, 0, v)
	}
	for _, block := range f.Blocks {
		for _, v := range block.Insts {
			args := f.Args(v)
			for i, a := range args {
				if int(a) < len(replaced) && replaced[a] != ir.None {
					args[i] = replaced[a]
				}
			}
		}
	}
}

func (r *resolver) isUnresolved(v ir.Value) bool {
	if f := r.F; r.only != nil {
		return f.Op(v) == ir.OpCall && f.Callee(v) != nil && f.Callee(v).IsDecl() && r.only(f.Callee(v))
	}
	switch f := r.F; f.Op(v) {
	case ir.OpCall:
		return f.Callee(v) != nil && f.Callee(v).IsDecl()
	case ir.OpFPTrunc:
		return f.Type(v).Elem() == ir.F16 && f.Type(f.Arg(v, 0)).Elem() == ir.F64
	case ir.OpFRem:
		return true
	}
	return false
}

// resolve emits what v does, and returns a constant or a new value for its result.
func (r *resolver) resolve(v ir.Value) ir.Value {
	f, first := r.F, ir.Value(r.F.NumValues())
	r.Pos = f.Inst(v).Pos
	c := call{resolver: r, args: slices.Clone(f.Args(v)), result: f.Type(v), note: f.Note(v), relaxed: f.Inst(v).Flags&ir.ApproxFunc != 0}
	switch f.Op(v) {
	case ir.OpFPTrunc:
		return r.narrow(c.args[0], c.result, "")
	case ir.OpFRem:
		return c.library("fmod")
	}
	callee := f.Callee(v)
	if r.meanings[callee.Index] == nil {
		r.meanings[callee.Index] = meaningOf(callee)
	}
	c.meaning, c.callee, c.args = *r.meanings[callee.Index], callee, c.args[1:]
	if c.refusal != "" {
		r.failf("%s", c.refusal)
		return ir.None
	}
	result := c.lower()
	if r.err != nil || c.result == ir.Void {
		return ir.None
	}
	if c.result.IsInt() { // a comparison gives an i1, and size_t may have 32 bits
		result = r.Resize(result, c.result, false)
	}
	if f.Type(result) != c.result {
		r.failf("%s", wrongType(callee, callee.Name).refusal)
	}
	return r.fresh(result, first)
}

// fresh returns v, or a copy if v is an instruction older than first, which may itself be replaced.
func (r *resolver) fresh(v, first ir.Value) ir.Value {
	if v < first && r.F.Inst(v).Block != ir.NoBlock {
		return r.Unary(ir.OpFreeze, v)
	}
	return v
}

func (r *resolver) failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", r.module.Where(r.Pos), fmt.Sprintf(format, args...))
	}
}

// A call is one use of a builtin.
type call struct {
	*resolver
	meaning
	callee *ir.Func
	args   []ir.Value
	result ir.Type
	note   *ir.Note

	relaxed bool // it may be as rough as OpenCL allows under -cl-fast-relaxed-math
}
