// Package implicit finds what kernels need of a launch besides their own
// arguments, so that a target can pass just that.
package implicit

import (
	"iter"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A Set is a set of needs. The lowest bits stand for the queries; see [Query].
type Set uint32

// The buffers that a kernel may need.
const (
	Print  Set = 1 << (Set(ir.NumQueries) + iota) // the log of printf
	Assert                                        // where it tells of a fault
	Sync                                          // for work-groups to wait for each other

	// Spare and the bits above it are for a convention's own use.
	Spare
)

// Query returns the need for the answer to q, in any dimension.
func Query(q ir.Query) Set { return 1 << q }

// Names returns the names of what s holds.
func (s Set) Names() []string {
	var names []string
	for q := range ir.NumQueries {
		if s&Query(q) != 0 {
			names = append(names, q.String())
		}
	}
	for i, name := range [...]string{"print", "assert", "sync"} {
		if s&(Print<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Of returns what the instructions of f ask for, leaving its calls aside.
func Of(f *ir.Func) (s Set) {
	for _, block := range f.Blocks {
		for _, v := range block.Insts {
			switch in := f.Inst(v); in.Op {
			case ir.OpQuery:
				s |= Query(ir.Query(in.Sub))
			case ir.OpFault:
				s |= Assert
			}
		}
	}
	return s
}

// A Convention says what a function needs in order to call another, given what that
// needs. The callee is nil in an indirect call. More needs must not give fewer.
type Convention func(callee *ir.Func, needs Set) Set

// Find returns the needs of each of m.Funcs: its own, and those of its calls.
func Find(m *ir.Module, toCall Convention) []Set {
	needs, callers := make([]Set, len(m.Funcs)), make([][]uint32, len(m.Funcs))
	work := make([]uint32, 0, len(m.Funcs))
	for i, f := range m.Funcs {
		needs[i], work = Of(f), append(work, f.Index)
		for _, callee := range Calls(f) {
			if callee == nil {
				needs[i] |= toCall(nil, 0)
			} else if callee != f {
				callers[callee.Index] = append(callers[callee.Index], f.Index)
			}
		}
	}
	for len(work) > 0 {
		callee := work[len(work)-1]
		work = work[:len(work)-1]
		passed := toCall(m.Funcs[callee], needs[callee])
		for _, caller := range callers[callee] {
			if passed&^needs[caller] != 0 {
				needs[caller] |= passed
				work = append(work, caller)
			}
		}
	}
	return needs
}

// Calls yields each call in f with its callee, which is nil if it is indirect.
// Inline assembly is no call.
func Calls(f *ir.Func) iter.Seq2[ir.Value, *ir.Func] {
	return func(yield func(ir.Value, *ir.Func) bool) {
		for _, block := range f.Blocks {
			for _, v := range block.Insts {
				if f.Op(v) == ir.OpCall && f.Op(f.Arg(v, 0)) != ir.OpAsm && !yield(v, f.Callee(v)) {
					return
				}
			}
		}
	}
}

// A Param is a parameter to add.
type Param struct {
	Name  string
	Type  ir.Type
	Attrs ir.Attrs
}

// AddParams appends parameters to those of f. Its callers are left as they are.
func AddParams(f *ir.Func, params ...Param) {
	sig := *f.Module.Types.Info(f.Sig)
	sig.Fields = slices.Clip(sig.Fields)
	for _, p := range params {
		v := f.New(ir.Inst{Op: ir.OpParam, Type: p.Type, Aux: uint32(len(f.Params))})
		f.SetValueName(v, p.Name)
		sig.Fields, f.Params = append(sig.Fields, p.Type), append(f.Params, ir.Param{Value: v, Attrs: p.Attrs})
	}
	f.Sig = f.Module.Types.Intern(sig)
}
