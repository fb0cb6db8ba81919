package vc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// metadata adds to a module's. As in LLVM, equal nodes are one node.
type metadata struct {
	*ir.ModuleMeta
	m     *ir.Module
	nodes map[string]ir.MD // by key
}

func newMetadata(m *ir.Module) metadata {
	md := metadata{&m.Meta, m, map[string]ir.MD{}}
	for id := range ir.MD(md.NumNodes()) {
		if n := md.Node(id); n.Kind == ir.MDTuple && !n.Distinct {
			md.nodes[md.key(n)] = id
		}
	}
	return md
}

func (md metadata) key(n *ir.MDNode) string {
	key := strconv.AppendQuote(nil, n.Text)
	for _, field := range n.Fields {
		id := int64(field.Node)
		if operand := md.Node(field.Node); operand.Kind == ir.MDConstant {
			id = -int64(operand.Value) // equal constants are one value, but not one node
		}
		key = binary.AppendVarint(strconv.AppendQuote(key, field.Text), id)
	}
	return string(key)
}

func (md metadata) intern(n ir.MDNode) ir.MD {
	key := md.key(&n)
	if md.nodes[key] == 0 {
		md.nodes[key] = md.Add(n)
	}
	return md.nodes[key]
}

func (md metadata) tuple(nodes ...ir.MD) ir.MD {
	fields := make([]ir.MDField, len(nodes))
	for i, n := range nodes {
		fields[i].Node = n
	}
	return md.intern(ir.MDNode{Kind: ir.MDTuple, Fields: fields})
}

func (md metadata) special(class string, fields ...ir.MDField) ir.MD {
	return md.intern(ir.MDNode{Kind: ir.MDSpecial, Text: class, Fields: fields})
}

func text(name, s string) ir.MDField        { return ir.MDField{Name: name, Text: s, Quoted: true} }
func word(name string, w any) ir.MDField    { return ir.MDField{Name: name, Text: fmt.Sprint(w)} }
func link(name string, to ir.MD) ir.MDField { return ir.MDField{Name: name, Node: to} }

func (md metadata) number(n int) ir.MD {
	return md.Add(ir.MDNode{Kind: ir.MDConstant, Value: md.m.Data.Int(ir.I32, int64(n))})
}

func (md metadata) find(name string) int {
	return slices.IndexFunc(md.Named, func(n ir.NamedMD) bool { return n.Name == name })
}

// named returns the nodes of that name, if there are any.
func (md metadata) named(name string) []ir.MD {
	if i := md.find(name); i >= 0 {
		return md.Named[i].Nodes
	}
	return nil
}

// list returns the list of that name, which it makes if there is none.
func (md metadata) list(name string) *ir.NamedMD {
	if md.find(name) < 0 {
		md.Named = append(md.Named, ir.NamedMD{Name: name})
	}
	return &md.Named[md.find(name)]
}

// subject returns the function that a tuple starts with, or nil.
func (md metadata) subject(tuple ir.MD) *ir.Func {
	if in := md.m.Data.Inst(md.Operand(tuple, 0).Value); in.Op == ir.OpFuncAddr {
		return md.m.Funcs[in.Aux]
	}
	return nil
}

// describe tells debuggers of g under a name, if the module tells them anything.
func (md metadata) describe(g *ir.GlobalVar, name string) {
	units := md.named("llvm.dbg.cu")
	if len(units) == 0 || md.Node(units[0]).Text != "DICompileUnit" {
		return
	}
	unit := units[0]
	variable := md.special("DIGlobalVariable", text("name", name), text("linkageName", name), link("scope", unit),
		link("file", md.Node(unit).Field("file").Node), link("type", md.debugType(g.Type)), word("isLocal", true), word("isDefinition", true))
	md.Node(variable).Distinct = true
	place := md.special("DIGlobalVariableExpression", link("var", variable), link("expr", md.special("DIExpression")))
	g.Meta.Attached = ir.Attachments{{Kind: "dbg", Node: place}}

	var all []ir.MD
	for _, old := range md.Node(md.Node(unit).Field("globals").Node).Fields {
		all = append(all, old.Node)
	}
	globals, n := link("globals", md.tuple(append(all, place)...)), md.Node(unit)
	n.Fields = slices.DeleteFunc(n.Fields, func(f ir.MDField) bool { return f.Name == globals.Name })
	at := len(n.Fields)
	for at > 0 && !slices.Contains([]string{"emissionKind", "enums", "retainedTypes"}, n.Fields[at-1].Name) {
		at-- // to where LLVM prints it
	}
	n.Fields = slices.Insert(n.Fields, at, globals)
}

func (md metadata) debugType(t ir.Type) ir.MD {
	scalar := md.special("DIBasicType", text("name", fmt.Sprint("ui", t.Bits())), word("size", t.Bits()), word("encoding", "DW_ATE_unsigned"))
	if !t.IsVector() {
		return scalar
	}
	lanes := md.special("DISubrange", word("count", t.Lanes()), word("lowerBound", 0))
	return md.special("DICompositeType", word("tag", "DW_TAG_array_type"), link("baseType", scalar),
		word("size", 8*t.Bytes()), word("flags", "DIFlagVector"), link("elements", md.tuple(lanes)))
}
