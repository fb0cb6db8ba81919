package builtin

import (
	"slices"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// The library has scalar functions, few of them for half. The other overloads
// are derived here: a call for each lane, and half computed as float.

// keyFor names the library function that serves a first argument of type t.
func (c *call) keyFor(name string, t ir.Type) libraryKey {
	key := libraryKey{name: name, elem: scalarOf(t, c.signed), target: c.target}
	def := lookUp(key)
	if def == nil && t.IsFloat() && t.Bits() == 16 {
		key.elem = signature.Float
		def = lookUp(key)
	}
	if def != nil && def.takesVectors {
		key.lanes = uint8(t.Lanes())
	}
	return key
}

func (c *call) inLibrary(name string) bool { return lookUp(c.keyFor(name, c.F.Type(c.args[0]))) != nil }

// library calls the function of that name with the call's arguments.
func (c *call) library(name string) ir.Value {
	result, _ := c.derive(name, c.args, ir.Void)
	return result
}

// withSecondResult calls a library function whose last parameter points to a second
// result of type t. OpenCL C has a pointer for it too, in any space; LLVM returns both.
func (c *call) withSecondResult(t ir.Type) ir.Value {
	last := len(c.args) - 1
	if !c.F.Type(c.args[last]).IsPtr() {
		return c.pair(c.derive(c.Stem, c.args, t))
	}
	result, second := c.derive(c.Stem, c.args[:last], t)
	c.Store(c.args[last], second, ir.Aligned(int64(t.Elem().Bytes())))
	return result
}

// derive calls a library function, which has a second result unless its type is Void.
func (c *call) derive(name string, args []ir.Value, secondType ir.Type) (result, second ir.Value) {
	f, shape := c.F, c.F.Type(args[0])
	if i := slices.IndexFunc(args, func(a ir.Value) bool { return f.Type(a).IsVector() }); i >= 0 {
		shape = f.Type(args[i]) // step takes a scalar first
	}
	key := c.keyFor(name, shape)
	callee := c.importFunc(key)
	if callee == nil {
		return f.Undef(shape), f.Undef(shape)
	}
	elem := valueType(key.elem, 1)
	inner := func(t ir.Type) ir.Type { // the library's type for t
		if t.IsFloat() {
			return t.WithElem(elem)
		}
		return t
	}
	outer := func(v ir.Value) ir.Value {
		if t := f.Type(v); t.IsFloat() {
			return c.narrow(v, t.WithElem(shape.Elem()), "")
		}
		return v
	}
	args = slices.Clone(args)
	for i, a := range args {
		args[i] = c.widen(a, inner(f.Type(a)))
	}
	if key.lanes != 0 {
		return outer(c.Call(callee, args...)), ir.None
	}

	laneArgs := make([]ir.Value, len(callee.Params))
	slot, slotType := ir.None, inner(secondType).Elem()
	if secondType != ir.Void {
		slot, second = c.temporary(slotType), f.Undef(inner(secondType))
		laneArgs[len(args)] = slot
	}
	result = f.Undef(shape.WithElem(callee.Result()))
	for i := range shape.Lanes() {
		for k, a := range args {
			laneArgs[k] = c.lane(a, i)
		}
		result = c.withLane(result, i, c.Call(callee, laneArgs...))
		if slot != ir.None {
			second = c.withLane(second, i, c.Load(slotType, slot, ir.Aligned(int64(slotType.Bytes()))))
		}
	}
	return outer(result), outer(second)
}

// temporary returns a private variable, which the entry block will hold.
func (r *resolver) temporary(t ir.Type) ir.Value {
	v := r.F.New(ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(ir.Private), Aux: uint32(t), Pos: r.Pos}, r.F.Int(ir.I32, 1))
	r.allocas = append(r.allocas, v)
	return v
}

// callLibrary calls a library function exactly as it is written.
func (r *resolver) callLibrary(key libraryKey, args ...ir.Value) ir.Value {
	key.target = r.target
	callee := r.importFunc(key)
	if callee == nil {
		return r.F.Undef(ir.I64)
	}
	for i, p := range callee.Params {
		if have, want := r.F.Type(args[i]), callee.Type(p.Value); have != want {
			r.failf("a builtin is given a %v where it takes a %v", have, want)
		}
	}
	return r.Call(callee, args...)
}

// importFunc returns the module's copy of a library function, or nil after an error.
func (r *resolver) importFunc(key libraryKey) *ir.Func {
	source, err := compiled(key)
	if err != nil {
		r.failf("%v", err)
		return nil
	}
	if f := r.imported[source.Name]; f != nil {
		return f
	}
	first := len(r.module.Funcs)
	copier := ir.NewCopier(source.Module, r.module)
	copier.BindFunc = func(f *ir.Func) *ir.Func { return r.imported[f.Name] }
	f := copier.Func(source)
	copier.Finish()
	for _, g := range r.module.Funcs[first:] {
		r.imported[g.Name] = g
	}
	return f
}
