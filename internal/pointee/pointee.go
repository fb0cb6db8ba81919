// Package pointee infers from their use what pointers point to, for the formats
// whose pointers have types.
//
// The answer is only the one that needs the fewest casts: a writer must still cast
// wherever a use wants another. A pointer that is itself in memory or in an aggregate
// points to bytes. A pointer to an opaque struct named opencl.* or spirv.* is a
// handle, as it was before LLVM had target extension types.
package pointee

import (
	"cmp"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// Info holds the pointees of a module.
type Info struct {
	// Types has the module's types, and those of the handles that names gave away.
	Types *ir.Types

	// A node is a value of a function; that of None stands for the function's result.
	first   []int32 // by function
	pointee []ir.Type
	parent  []int32 // of a set that should agree, less the node's own number
	links   [][2]int32
}

// Infer analyses m, and leaves it as it is.
func Infer(m *ir.Module) *Info {
	p := &Info{Types: m.Types.Clone(), first: make([]int32, len(m.Funcs))}
	nodes := 0
	for i, f := range m.Funcs {
		p.first[i], nodes = int32(nodes), nodes+f.NumValues()
	}
	p.pointee, p.parent = make([]ir.Type, nodes), make([]int32, nodes)
	for _, f := range m.Funcs {
		p.declared(f)
	}
	for _, f := range m.Funcs {
		p.used(f)
	}
	for _, link := range p.links {
		x, y := p.root(link[0]), p.root(link[1])
		if a, b := p.pointee[x], p.pointee[y]; a == b || a == ir.Void || b == ir.Void {
			p.parent[x], p.pointee[y] = y-x, cmp.Or(a, b)
		}
	}
	p.links = nil
	return p
}

// Of returns what the value v of f points to, or for None what f's result does.
// It is never Void. It also tells whether an i32 is a sampler, as it may be in SPIR 1.2.
func (p *Info) Of(f *ir.Func, v ir.Value) ir.Type {
	return cmp.Or(p.pointee[p.root(p.node(f, v))], ir.I8)
}

func (p *Info) node(f *ir.Func, v ir.Value) int32 { return p.first[f.Index] + int32(v) }

func (p *Info) root(n int32) int32 {
	for p.parent[n] != 0 {
		p.parent[n] += p.parent[n+p.parent[n]]
		n += p.parent[n]
	}
	return n
}

// declared notes what the attributes, the metadata and the name of f say of its parameters.
func (p *Info) declared(f *ir.Func) {
	name, mangled, ok := signature.Demangle(f.Name)
	if len(f.Params) > 0 && f.Params[0].Attrs.Has("sret") {
		mangled = append([]signature.Type{{}}, mangled...)
	}
	for i, param := range f.Params {
		t := f.Type(param.Value)
		pointee := p.kernelHandle(f, i)
		for _, a := range param.Attrs {
			pointee = cmp.Or(pointee, a.Type)
		}
		if ok && len(mangled) == len(f.Params) && (param.Pointee == ir.Void || param.Pointee == ir.I8) {
			pointee = cmp.Or(pointee, p.mangled(mangled[i]))
		}
		if t.IsPtr() || t == ir.I32 && pointee == p.handle("sampler") {
			p.pointee[p.node(f, param.Value)] = cmp.Or(pointee, param.Pointee)
		}
	}
	switch result := &p.pointee[p.node(f, ir.None)]; {
	case !f.Result().IsPtr() || !f.IsDecl():
	case f.Name == "__translate_sampler_initializer":
		*result = p.handle("sampler")
	case strings.HasPrefix(name, "async_work_group") || name == "__spirv_GroupAsyncCopy":
		*result = p.handle("event")
	case name == "get_default_queue":
		*result = p.handle("queue")
	case name == "create_user_event":
		*result = p.handle("clk_event")
	}
}

func (p *Info) opaque(name string) ir.Type {
	return p.Types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: name, Opaque: true})
}

func (p *Info) handle(name string) ir.Type { return p.opaque("opencl." + name + "_t") }

// kernelHandle returns the handle that a kernel's metadata makes of parameter i, or Void.
func (p *Info) kernelHandle(f *ir.Func, i int) ir.Type {
	if f.Params[i].TypeName == "" {
		return ir.Void
	}
	meta := &f.Module.Meta
	access := "_ro"
	switch meta.Operand(f.Meta.Attached.Find("kernel_arg_access_qual"), i).Text {
	case "write_only":
		access = "_wo"
	case "read_write":
		access = "_rw"
	}
	name, isTypedef := strings.CutSuffix(f.Params[i].TypeName, "_t")
	switch {
	case strings.Contains(meta.Operand(f.Meta.Attached.Find("kernel_arg_type_qual"), i).Text, "pipe"):
		return p.handle("pipe" + access)
	case !isTypedef:
	case name == "sampler" || name == "queue":
		return p.handle(name)
	case strings.HasPrefix(name, "image") && len(name) >= len("image2d") && name[6] == 'd':
		return p.handle(strings.TrimSuffix(name, access) + access)
	}
	return ir.Void
}

// mangled returns the pointee that a parameter's mangled type stands for, or Void.
func (p *Info) mangled(t signature.Type) ir.Type {
	if name, ok := strings.CutPrefix(t.Name, "__spirv_"); ok && t.Pointer {
		return p.opaque("spirv." + strings.Replace(name, "__", "._", 1))
	}
	elem := ir.Int(t.Scalar.Bits())
	switch name, isHandle := strings.CutPrefix(t.Name, "ocl_"); {
	case t.Scalar == signature.Event && !t.Pointer:
		return p.handle("event")
	case name == "clkevent" && !t.Pointer:
		return p.handle("clk_event")
	case name == "reserveid" && !t.Pointer:
		return p.handle("reserve_id")
	case isHandle && !t.Pointer:
		return p.handle(name)
	case t.Name == signature.BFloat && t.Pointer:
		elem = ir.BF16
	case t.Scalar.IsFloat() && t.Pointer:
		elem = ir.Float(t.Scalar.Bits())
	case !t.Scalar.IsInt() || !t.Pointer:
		return ir.Void
	}
	if t.Lanes > 1 {
		return ir.Vector(elem, int(t.Lanes))
	}
	return elem
}

// used notes what the instructions of f say. What defines a pointer counts first,
// then its first use, and last the pointers that it flows to and from.
func (p *Info) used(f *ir.Func) {
	pointee := p.pointee[p.node(f, ir.None):][:f.NumValues()]
	use := func(v ir.Value, t ir.Type) {
		if pointee[v] == ir.Void && !f.IsConst(v) {
			pointee[v] = t
		}
	}
	link := func(v ir.Value, other int32) {
		switch {
		case !f.Type(v).IsPtr():
		case f.Op(v) == ir.OpGlobalAddr:
			pointee[v] = f.Module.Globals[f.Inst(v).Aux].Type
			fallthrough
		case !f.IsConst(v):
			p.links = append(p.links, [2]int32{p.node(f, v), other})
		}
	}
	var held []ir.Value // by variable, a pointer that it holds
	access := func(address, data ir.Value) {
		if use(address, f.Type(data)); !f.Type(data).IsPtr() || f.Op(address) != ir.OpAlloca || f.IsConst(data) {
			return
		}
		if held == nil {
			held = make([]ir.Value, f.NumValues())
		}
		held[address] = cmp.Or(held[address], data)
		link(data, p.node(f, held[address]))
	}
	for _, block := range f.Blocks {
		for _, v := range block.Insts {
			switch in := f.Inst(v); in.Op {
			case ir.OpAlloca:
				pointee[v] = ir.Type(in.Aux)
			case ir.OpGEP:
				if pointee[v] = Target(f, v); ir.Type(in.Aux) != ir.I8 { // a step in bytes says nothing
					use(f.Arg(v, 0), ir.Type(in.Aux))
				}
			case ir.OpPtrAdd:
				pointee[v] = ir.I8
			case ir.OpLoad:
				access(f.Arg(v, 0), v)
			case ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpCAS:
				access(f.Arg(v, 0), f.Arg(v, 1))
			case ir.OpPhi, ir.OpSelect, ir.OpFreeze, ir.OpAddrSpaceCast, ir.OpBitcast:
				if in.Type.IsPtr() {
					for _, a := range f.Args(v) {
						link(a, p.node(f, v))
					}
				}
			case ir.OpRet:
				for _, a := range f.Args(v) {
					link(a, p.node(f, ir.None))
				}
			case ir.OpCall:
				p.call(f, v, use, link)
			}
		}
	}
}

func (p *Info) call(f *ir.Func, v ir.Value, use func(ir.Value, ir.Type), link func(ir.Value, int32)) {
	g := f.Callee(v)
	if g == nil {
		use(f.Arg(v, 0), ir.Type(f.Inst(v).Aux))
		return
	}
	// A builtin takes any pointer, so its callers need not agree.
	isBuiltin := g.IsDecl() && (strings.HasPrefix(g.Name, "llvm.") || strings.HasPrefix(g.Name, "__") ||
		strings.HasPrefix(g.Name, "_Z") || g.Name == "printf")
	for i, param := range g.Params {
		if a, node := f.Arg(v, i+1), p.node(g, param.Value); isBuiltin {
			use(a, p.pointee[node])
		} else {
			link(a, node)
		}
	}
	if isBuiltin {
		use(v, p.pointee[p.node(g, ir.None)])
	} else {
		link(v, p.node(g, ir.None))
	}
}

// Target returns the type that the GEP v leads to.
func Target(f *ir.Func, v ir.Value) ir.Type {
	t, args := ir.Type(f.Inst(v).Aux), f.Args(v)
	for _, index := range args[min(2, len(args)):] {
		var member uint64
		if t.Kind() == ir.KindStruct {
			member, _ = f.ConstBits(index)
		}
		t, _ = f.Module.Types.Member(t, int64(member))
	}
	return t
}
