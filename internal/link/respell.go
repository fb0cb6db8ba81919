package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// A respeller turns the intrinsics of other targets, and reads of SPIR-V's built-in variables, into calls of builtins.
type respeller struct {
	m        *ir.Module
	declared map[string]*ir.Func
}

// callBuiltin calls a builtin, which it declares if the module does not.
func (r *respeller) callBuiltin(e *editor, symbol string, result ir.Type, args ...ir.Value) ir.Value {
	if r.declared == nil {
		r.declared = map[string]*ir.Func{}
		for _, f := range r.m.Funcs {
			r.declared[f.Name] = f
		}
	}
	params := make([]ir.Type, len(args))
	for i, a := range args {
		params[i] = e.F.Type(a)
	}
	sig, g := r.m.Types.Func(result, params...), r.declared[symbol]
	if g == nil {
		g = r.m.NewFunc(symbol, sig)
		g.CallConv, g.Attrs, r.declared[symbol] = ir.SPIRFunc, ir.Attrs{{Key: "convergent"}, {Key: "nounwind"}}, g
	}
	return e.Emit(ir.Inst{Op: ir.OpCall, Type: result, Aux: uint32(sig)}, append([]ir.Value{e.F.CalleeAs(e.F.FuncAddr(g), sig)}, args...)...)
}

// eachLane returns the vector of type t whose lanes a builtin gives, by their number.
func (r *respeller) eachLane(e *editor, symbol string, result, t ir.Type) ir.Value {
	v := e.F.Undef(t)
	for i := range t.Lanes() {
		lane := e.F.Int(ir.I32, int64(i))
		v = e.Op(ir.OpInsertElement, t, v, e.Resize(r.callBuiltin(e, symbol, result, lane), t.Elem(), false), lane)
	}
	return v
}

func (r *respeller) intrinsics() {
	equivalents := map[*ir.Func]builtin.Equivalent{}
	for _, f := range r.m.Funcs {
		if !f.IsDecl() {
			continue
		}
		if equivalent, ok := builtin.EquivalentOf(f); ok {
			equivalents[f] = equivalent
		}
	}
	if len(equivalents) == 0 {
		return
	}
	for f := range bodies(r.m) {
		edit(f, func(v ir.Value) bool {
			if f.Op(v) != ir.OpCall {
				return false
			}
			_, ok := equivalents[f.Callee(v)]
			return ok
		}, func(e *editor, v ir.Value) { e.become(v, r.equivalent(e, v, equivalents[f.Callee(v)])) })
	}
}

func (r *respeller) equivalent(e *editor, call ir.Value, to builtin.Equivalent) ir.Value {
	t := e.F.Type(call)
	switch {
	case to.Symbol == "":
		return e.F.Zero(t)
	case to.PerLane:
		return r.eachLane(e, to.Symbol, to.Result, t)
	case to.SameArgs:
		return r.callBuiltin(e, to.Symbol, to.Result, e.F.Args(call)[1:]...)
	}
	var args []ir.Value
	for _, n := range to.Constants {
		args = append(args, e.F.Int(ir.I32, n))
	}
	return e.Resize(r.callBuiltin(e, to.Symbol, to.Result, args...), t, false)
}

func isBuiltInVariable(g *ir.GlobalVar) bool {
	return g.Init == ir.None && strings.HasPrefix(g.Name, "__spirv_BuiltIn") && g.Type.IsInt()
}

func (r *respeller) variables() (err error) {
	if !slices.ContainsFunc(r.m.Globals, isBuiltInVariable) {
		return nil
	}
	for f := range bodies(r.m) {
		var steps []ir.Value // on the way to an address, which are then unused
		edit(f, func(v ir.Value) bool {
			return slices.ContainsFunc(f.Args(v), func(a ir.Value) bool { return variableAt(f, a) != nil })
		}, func(e *editor, v ir.Value) {
			switch in := *f.Inst(v); {
			case in.Op == ir.OpLoad:
				e.become(v, r.read(e, f.Arg(v, 0), in.Type))
			case variableAt(f, v) != nil:
				steps = append(steps, v)
			default:
				err = fmt.Errorf("in %s: the address of a built-in variable is used for more than a load", f.Name)
			}
		})
		for _, v := range steps {
			f.Set(v, ir.Inst{Op: ir.OpBitcast, Type: f.Type(v)}, f.Zero(f.Type(v)))
		}
	}
	return err
}

// variableAt returns the built-in variable that p points into, or nil.
func variableAt(f *ir.Func, p ir.Value) *ir.GlobalVar {
	for range maxCasts {
		if !isPointer(f.Type(p)) {
			break
		}
		switch in := f.Inst(p); in.Op {
		case ir.OpGEP, ir.OpPtrAdd, ir.OpBitcast, ir.OpAddrSpaceCast:
			p = f.Arg(p, 0)
		case ir.OpGlobalAddr:
			if g := f.Module.Globals[in.Aux]; isBuiltInVariable(g) {
				return g
			}
			return nil
		default:
			return nil
		}
	}
	return nil
}

// read returns what a load of type t finds at p, in a built-in variable.
func (r *respeller) read(e *editor, p ir.Value, t ir.Type) ir.Value {
	f, g := e.F, variableAt(e.F, p)
	var whole ir.Value
	if g.Type.Lanes() == 3 {
		whole = r.eachLane(e, signature.Mangle(g.Name, []signature.Type{{Scalar: signature.Int, Lanes: 1}}), g.Type.Elem(), g.Type)
	} else {
		whole = r.callBuiltin(e, signature.Mangle(g.Name, nil), g.Type)
	}
	var steps []ir.Value
	for ; f.Op(p) != ir.OpGlobalAddr; p = f.Arg(p, 0) {
		if !f.Op(p).IsCast() {
			steps = append(steps, p)
		}
	}
	switch {
	case steps == nil && t == g.Type:
		return whole
	case steps == nil && t == g.Type.Elem():
		return e.Op(ir.OpExtractElement, t, whole, f.Zero(ir.I32))
	}
	own := e.temporary(g.Type, 0)
	e.Store(own, whole, ir.Aligned(r.m.Types.Align(g.Type)))
	for _, step := range slices.Backward(steps) {
		in := *f.Inst(step)
		in.Type = f.Type(own)
		own = e.Emit(in, append([]ir.Value{own}, f.Args(step)[1:]...)...)
	}
	return e.Load(t, own, ir.Aligned(min(r.m.Types.Align(t), r.m.Types.Align(g.Type.Elem()))))
}
