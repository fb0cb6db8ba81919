package link

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Address space 0 is private in SPIR, generic in NVPTX, and everything on x86. Generators
// also use it as generic in modules that claim to be SPIR. Taking it as generic is always
// right, and the optimiser then infers the real spaces from where pointers come from.

// isLoose reports whether a SPIR module has pointers in space 0 that may not be private.
func isLoose(m *ir.Module) bool {
	for _, f := range m.Funcs {
		if f.IsKernel() && slices.ContainsFunc(f.Params, func(p ir.Param) bool { return f.Type(p.Value) == ir.Ptr(0) && isBuffer(f, p) }) {
			return true
		}
	}
	for f := range bodies(m) {
		for v := range ir.Value(f.NumValues()) {
			if in := f.Inst(v); in.Op == ir.OpAddrSpaceCast && leavesPrivate(f, v) || in.Op == ir.OpIntToPtr && in.Type == ir.Ptr(0) && !f.IsConst(v) ||
				in.Op == ir.OpGlobalAddr && in.Type == ir.Ptr(0) && f != m.Data && !strings.HasPrefix(m.Globals[in.Aux].Name, "__spirv_") {
				return true
			}
		}
	}
	return false
}

// isBuffer reports whether a kernel's pointer parameter is not to its own copy of something, nor a sampler or the like.
func isBuffer(f *ir.Func, p ir.Param) bool {
	return f.Type(p.Value).IsPtr() && !p.Attrs.Has("byval") && !p.Attrs.Has("byref") && !p.Attrs.Has("sret") && !strings.HasSuffix(p.TypeName, "_t")
}

// leavesPrivate reports whether the cast v leads between space 0 and a space that is shared.
func leavesPrivate(f *ir.Func, v ir.Value) bool {
	source := f.Arg(v, 0)
	if f.Op(source) == ir.OpAddrSpaceCast && f.Type(source).Space() == ir.Generic {
		source = f.Arg(source, 0)
	}
	from, to := f.Type(source), f.Type(v)
	return from.IsPtr() && to.IsPtr() && min(from.Space(), to.Space()) == ir.Private &&
		max(from.Space(), to.Space()) > ir.Private && max(from.Space(), to.Space()) < ir.Generic
}

// spaceIn returns the space that stands for one of a family's in a pointer's type.
func spaceIn(fam family, s ir.Space) ir.Space {
	const nvptxConstant, nvptxPrivate, nvptxParam = 4, 5, 101
	switch {
	case s == 0, fam == nvptx && s == nvptxParam:
		return ir.Generic
	case fam == nvptx && s == nvptxConstant: // a generic pointer can point there, as in SPIR it cannot
		return ir.Global
	case fam == nvptx && s == nvptxPrivate:
		return ir.Private
	}
	// On x86, space 4 is generic under SPIR's map and constant under that of NVPTX. Generic serves for both.
	return s
}

// makeGeneric renumbers the spaces of m, so that 0 is generic, and gives a real one to all that has storage.
func makeGeneric(m *ir.Module, fam family) {
	retype(m, func(t ir.Type) ir.Type {
		if t.IsPtr() {
			return ir.Ptr(spaceIn(fam, t.Space()))
		}
		return t
	})
	isOpenCL := slices.ContainsFunc(m.Meta.Named, func(n ir.NamedMD) bool { return n.Name == "opencl.ocl.version" })
	for _, g := range m.Globals {
		switch g.Space = spaceIn(fam, g.Space); {
		case g.Space != ir.Generic || g.Alias:
		case g.Linkage == ir.Appending:
			g.Space = 0
		case fam == x86 && isOpenCL && g.Linkage.IsLocal() && !g.ReadOnly && m.Data.IsUndef(g.Init):
			g.Space = ir.Local // OpenCL C leaves no other variable undefined
		default:
			g.Space = ir.Global
		}
	}
	for _, f := range m.Funcs {
		if f.IsKernel() && !f.IsDecl() {
			placeParameters(f)
		}
	}
	for f := range bodies(m) {
		placeSymbols(f)
		placeInstructions(f)
	}
}

// placeParameters gives a kernel's generic parameters the space that its metadata states, or else the global one.
func placeParameters(f *ir.Func) {
	m := f.Module
	sig := *m.Types.Info(f.Sig)
	sig.Fields = slices.Clone(sig.Fields)
	for i := range f.Params {
		p := &f.Params[i]
		if sig.Fields[i] != ir.Ptr(ir.Generic) {
			continue
		}
		stated, _ := m.Data.ConstBits(m.Meta.Operand(f.Meta.Attached.Find("kernel_arg_addr_space"), i).Value)
		switch sig.Fields[i] = ir.Ptr(ir.Global); {
		case !isBuffer(f, *p):
			sig.Fields[i] = ir.Ptr(ir.Private)
		case stated == uint64(ir.Local):
			sig.Fields[i] = ir.Ptr(ir.Local)
		case stated == uint64(ir.Constant):
			p.ReadOnly = true
		}
		old := p.Value
		p.Value = f.New(ir.Inst{Op: ir.OpParam, Type: sig.Fields[i], Aux: uint32(i)})
		f.SetValueName(p.Value, f.ValueName(old))
		f.SetValueName(old, "")
		f.Set(old, ir.Inst{Op: ir.OpAddrSpaceCast, Type: ir.Ptr(ir.Generic)}, p.Value)
		f.Insert(ir.Entry, 0, old)
	}
	f.Sig = m.Types.Intern(sig)
}

// placeSymbols turns each address that has not the type of its symbol into a cast of one that has.
func placeSymbols(f *ir.Func) {
	for v := range ir.Value(f.NumValues()) {
		in := *f.Inst(v)
		var own ir.Type
		switch in.Op {
		case ir.OpGlobalAddr:
			own = ir.Ptr(f.Module.Globals[in.Aux].Space)
		case ir.OpFuncAddr:
			own = ir.Ptr(f.Module.Funcs[in.Aux].Space)
		case ir.OpAsm:
			f.Inst(v).Type = ir.Ptr(0)
		}
		if own != ir.Void && own != in.Type {
			f.Set(v, ir.Inst{Op: ir.OpAddrSpaceCast, Type: in.Type}, f.Constant(ir.Inst{Op: in.Op, Type: own, Aux: in.Aux}))
		}
	}
}

// placeInstructions makes allocas private and calls direct again, and mends the casts.
func placeInstructions(f *ir.Func) {
	types := &f.Module.Types
	for v := range ir.Value(f.NumValues()) {
		switch in := f.Inst(v); in.Op {
		case ir.OpAddrSpaceCast, ir.OpBitcast:
			if from, to := types.AsPointer(f.Type(f.Arg(v, 0))), types.AsPointer(in.Type); from.IsPtr() && from.Space() == to.Space() {
				in.Op = ir.OpBitcast
			} else if from.IsPtr() {
				in.Op = ir.OpAddrSpaceCast
			}
		case ir.OpCall:
			if g := functionAt(f, f.Arg(v, 0)); g != nil {
				callee := f.CalleeAs(f.FuncAddr(g), ir.Type(f.Inst(v).Aux))
				f.Args(v)[0] = callee
			}
		}
	}
	edit(f, func(v ir.Value) bool { // only an alloca itself can be marked
		return f.Op(v) == ir.OpCall && f.Callee(v) != nil && strings.HasPrefix(f.Callee(v).Name, "llvm.lifetime.") && f.Type(v) == ir.Void
	}, func(e *editor, v ir.Value) { e.become(v, ir.None) })
	edit(f, func(v ir.Value) bool { return f.Op(v) == ir.OpAlloca && f.Type(v) == ir.Ptr(ir.Generic) }, func(e *editor, v ir.Value) {
		in := *f.Inst(v)
		in.Type = ir.Ptr(ir.Private)
		own := e.Emit(in, f.Arg(v, 0))
		f.SetValueName(own, f.ValueName(v))
		f.SetValueName(v, "")
		f.Set(v, ir.Inst{Op: ir.OpAddrSpaceCast, Type: ir.Ptr(ir.Generic), Pos: in.Pos}, own)
	})
}

// mendCasts makes each cast between two named spaces go by way of the generic one, which SPIR-V and PTX need.
func mendCasts(m *ir.Module) {
	for f := range bodies(m) {
		isDirect := func(v ir.Value) bool {
			if f.Op(v) != ir.OpAddrSpaceCast {
				return false
			}
			from, to := f.Type(f.Arg(v, 0)), f.Type(v)
			return from.IsPtr() && to.IsPtr() && from.Space() < ir.Generic && to.Space() < ir.Generic
		}
		edit(f, isDirect, func(e *editor, v ir.Value) {
			generic := e.castTo(f.Arg(v, 0), f.Type(v).WithElem(ir.Ptr(ir.Generic)))
			f.Args(v)[0] = generic
		})
	}
}
