package vc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
)

// The kinds of the parameters that no intrinsic asks for.
const (
	privateBaseKind = 96
	leafKind        = 104
	structKind      = 112
)

// kindsOperand is where a kernel's entry lists the kinds of its parameters.
const kindsOperand = 2

// A listedKernel is a kernel, with its entry in !genx.kernels.
type listedKernel struct {
	*ir.Func
	entry ir.MD
}

func (p *pass) listKernels() (kernels []listedKernel, err error) {
	for _, entry := range p.meta.named("genx.kernels") {
		f := p.meta.subject(entry)
		if f == nil || f.IsDecl() || len(p.meta.Node(entry).Fields) <= kindsOperand {
			return nil, errors.New("an entry of !genx.kernels must give a function with a body, its name and its parameters' kinds")
		}
		if p.roles[f.Index] == kernel {
			return nil, fmt.Errorf("!genx.kernels lists %s twice", f.Name)
		}
		p.roles[f.Index], kernels = kernel, append(kernels, listedKernel{f, entry})
	}
	return kernels, nil
}

// An extension is the parameters that a kernel gains.
type extension struct {
	*pass
	params []implicit.Param
	kinds  []ir.MD // of all its parameters
	first  int     // the index of params[0]
	parts  int     // of structs, seen so far
}

// add returns the index of the new parameter.
func (e *extension) add(name string, t ir.Type, kind int) int {
	e.params, e.kinds = append(e.params, implicit.Param{Name: name, Type: t}), append(e.kinds, e.meta.number(kind))
	return e.first + len(e.params) - 1
}

// extend gives k parameters for its needs and for the members of its structs.
func (p *pass) extend(k listedKernel, needs implicit.Set) error {
	e := extension{pass: p, first: len(k.Params)}
	for _, kind := range p.meta.Operand(k.entry, kindsOperand).Fields {
		e.kinds = append(e.kinds, kind.Node)
	}
	listed := len(e.kinds)
	var variables []*ir.GlobalVar
	for i, value := range p.values {
		if needs&value.need != 0 {
			e.add("impl.arg."+value.intrinsic, value.typ, value.kind)
			variables = append(variables, p.variable(i))
		}
	}
	e.add("impl.arg.private.base", ir.I64, privateBaseKind)

	var structs []ir.MD
	for i, param := range k.Params {
		if k.Meta.UnnamedParams { // the new ones have names, and the old ones must not seem to
			k.SetValueName(param.Value, "")
		}
		if byVal, _ := param.Attrs.Find("byval"); byVal.Type.Kind() == ir.KindStruct {
			leaves := e.addLeaves(nil, k.ValueName(param.Value), byVal.Type, 0)
			if structs = append(structs, p.meta.tuple(p.meta.number(i), p.meta.tuple(leaves...))); i < listed {
				e.kinds[i] = p.meta.number(structKind)
			}
		}
	}
	if e.parts > maxParts {
		return fmt.Errorf("its structs have more than %d members", maxParts)
	}

	k.Meta.UnnamedParams = false
	implicit.AddParams(k.Func, e.params...)
	prologue(k.Func, func(b *ir.Builder) {
		for i, variable := range variables {
			b.Store(k.GlobalAddr(variable), k.Params[e.first+i].Value, 0)
		}
	})
	if needs&needsBuffer != 0 && !k.Attrs.Has("RequiresImplArgsBuffer") {
		addAttr(k.Func, "RequiresImplArgsBuffer", "")
	}
	p.relist(k, p.meta.tuple(e.kinds...), p.meta.tuple(structs...))
	return nil
}

// maxParts bounds the work for a kernel whose structs hold vast arrays.
const maxParts = 1 << 16

// addLeaves adds a parameter for each scalar or vector in the t at an offset of
// the named struct, and appends its index and offset to leaves.
func (e *extension) addLeaves(leaves []ir.MD, name string, t ir.Type, offset int64) []ir.MD {
	types := &e.m.Types
	if e.parts++; !t.IsAggregate() {
		index := e.add(fmt.Sprintf("__arg_lin_%s.%d", name, offset), t, leafKind)
		return append(leaves, e.meta.tuple(e.meta.number(index), e.meta.number(int(offset))))
	}
	for i := int64(0); i < types.Len(t) && e.parts <= maxParts; i++ {
		member, at := types.Member(t, i)
		if t.Kind() == ir.KindArray && !member.IsAggregate() {
			at = i * int64(member.Bytes()) // the convention leaves out the padding of a vector of three
		}
		leaves = e.addLeaves(leaves, name, member, offset+at)
	}
	return leaves
}

// relist brings k's entry up to date, and gives it one in !genx.kernel.internal.
func (p *pass) relist(k listedKernel, kinds, structs ir.MD) {
	entry := p.meta.Node(k.entry)
	entry.Fields = slices.Clone(entry.Fields)
	entry.Fields[kindsOperand].Node = kinds
	internal := p.meta.tuple(entry.Fields[0].Node, 0, 0, structs, 0, p.meta.number(0))

	list := p.meta.list("genx.kernel.internal")
	if old := slices.IndexFunc(list.Nodes, func(n ir.MD) bool { return p.meta.subject(n) == k.Func }); old >= 0 {
		list.Nodes[old] = internal
	} else {
		list.Nodes = append(list.Nodes, internal)
	}
}
