package llvm

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

type metadataState struct {
	nodes   map[string]ir.MD // by number
	strings map[string]ir.MD
	fields  []ir.MDField // being collected, innermost last
}

func (p *parser) metadataDefinition(id token) {
	if id.numbered {
		n := p.node()
		*p.m.Meta.Node(p.nodes[id.text]) = n
		return
	}
	named := ir.NamedMD{Name: id.text}
	p.expect('!')
	p.expect('{')
	p.list('}', func() { named.Nodes = append(named.Nodes, p.nodeRef()) })
	p.m.Meta.Named = append(p.m.Meta.Named, named)
}

func (p *parser) attachment() ir.Attachment {
	if p.tok.numbered {
		p.expected("a kind of metadata")
	}
	return ir.Attachment{Kind: p.take(tMetadata, "a kind of metadata").text, Node: p.nodeRef()}
}

// nodeRef reads a node's number, or a node written in place.
func (p *parser) nodeRef() ir.MD {
	if p.tok.kind != tMetadata || !p.tok.numbered {
		return p.m.Meta.Add(p.node())
	}
	id := p.nodes[p.tok.text]
	if id == 0 {
		p.fail("!%s is not defined", p.tok.text)
	}
	p.next()
	return id
}

// metadata reads a node, a string, a constant or null.
func (p *parser) metadata() ir.MD {
	switch {
	case p.acceptWord("null"):
		return 0
	case p.tok.kind == '!' && p.peek(p.pos) == '"':
		p.next()
		s := p.text()
		if p.strings[s] == 0 {
			p.strings[s] = p.m.Meta.Add(ir.MDNode{Kind: ir.MDString, Text: s})
		}
		return p.strings[s]
	case p.atType():
		f := p.f
		p.f = p.m.Data
		v := p.typedConstant()
		p.f = f
		return p.m.Meta.Add(ir.MDNode{Kind: ir.MDConstant, Value: v})
	}
	return p.nodeRef()
}

func (p *parser) node() ir.MDNode {
	p.nest()
	n, base := ir.MDNode{Kind: ir.MDTuple, Distinct: p.acceptWord("distinct")}, len(p.fields)
	switch {
	case p.accept('!'):
		p.expect('{')
		p.list('}', func() {
			id := p.metadata()
			p.fields = append(p.fields, ir.MDField{Node: id})
		})
	case p.tok.kind == tMetadata && !p.tok.numbered:
		n.Kind, n.Text = ir.MDSpecial, p.take(tMetadata, "").text
		p.expect('(')
		p.list(')', func() {
			field := p.field()
			if p.fields = append(p.fields, field); field.Name != "" && len(p.fields)-base > maxFields {
				p.fail("the number of a node's fields is over the limit of %d", maxFields)
			}
		})
	default:
		p.expected("metadata")
	}
	n.Fields, p.fields = slices.Clone(p.fields[base:]), p.fields[:base]
	p.nesting--
	return n
}

// field reads a field of a specialised node. All classes have one syntax, so none needs to be known.
func (p *parser) field() ir.MDField {
	var f ir.MDField
	if p.tok.kind == tLabel {
		f.Name = p.take(tLabel, "").text
	}
	switch k := p.tok.kind; {
	case k == tString:
		f.Text, f.Quoted = p.text(), true
	case k == tNumber || k == tWord && !p.atType() && !p.is("null") && !p.is("distinct"):
		start := p.tok.off
		for p.next(); p.accept('|'); p.next() {
			if p.tok.kind != tWord && p.tok.kind != tNumber {
				p.expected("a flag")
			}
		}
		if f.Text = p.src[start:p.last]; f.Text == "DW_CC_LLVM_OpenCLKernel" {
			f.Text = "DW_CC_LLVM_DeviceKernel" // LLVM 22 knows it by this name alone
		}
	default:
		f.Node = p.metadata()
	}
	return f
}

// debugArg reads an operand of a debug record, or of a call that stands for one.
func (p *parser) debugArg() ir.DebugArg {
	switch {
	case p.atType():
		return ir.DebugArg{Values: []ir.Value{p.typedValue()}}
	case p.tok.kind == tMetadata && p.tok.text == "DIArgList":
		arg := ir.DebugArg{List: true}
		p.next()
		p.expect('(')
		p.list(')', func() { arg.Values = append(arg.Values, p.typedValue()) })
		return arg
	}
	return ir.DebugArg{Node: p.metadata()}
}
