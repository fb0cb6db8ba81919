package llvm

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Nodes are numbered in LLVM's order: those of variables, the named ones, and then those
// of functions. They are printed at the end from a queue, but for those that nothing mentions.

func (p *printer) metadataNodes() {
	for i := 0; i < len(p.nodeQueue); i++ {
		if i == 0 {
			p.str("\n")
		}
		p.str("!")
		p.int(int64(i))
		p.str(" = ")
		p.nodeQueue[i]()
		p.str("\n")
		p.setAside()
	}
}

func (p *printer) namedMetadata() {
	for i, named := range p.m.Meta.Named {
		if i == 0 {
			p.str("\n")
		}
		p.metadataName(named.Name)
		p.str(" = !{")
		p.commas(len(named.Nodes), func(i int) { p.md(named.Nodes[i]) })
		p.str("}\n")
	}
}

func (p *printer) metadataName(name string) {
	p.str("!")
	for i, c := range []byte(name) {
		if isNameByte(c) && (i > 0 || !isDigit(c)) {
			p.buf = append(p.buf, c)
		} else {
			p.buf = appendEscape(p.buf, c)
		}
	}
}

func (p *printer) attachments(as ir.Attachments, sep string) {
	if !p.metadata {
		return
	}
	for _, a := range as {
		p.str(sep)
		p.metadataName(a.Kind)
		p.str(" ")
		p.md(a.Node)
	}
}

// md mentions a piece of metadata.
func (p *printer) md(id ir.MD) {
	switch n, data := p.lookUp(id); {
	case n.Kind == ir.MDNull:
		p.str("null")
	case n.Kind == ir.MDString:
		p.str("!")
		p.quoted(n.Text)
	case n.Kind == ir.MDConstant:
		f := p.f
		p.f = data
		p.typ(data.Type(n.Value))
		p.str(" ")
		p.constant(n.Value)
		p.f = f
	case isShortExpression(n):
		p.node(n)
	default:
		p.number(id)
		p.str("!")
		p.int(int64(p.nodeNumbers[id] - 1))
	}
}

// number queues id and the nodes below it, depth first, unless they are queued already.
func (p *printer) number(id ir.MD) {
	p.nodeNumbers = append(p.nodeNumbers, make([]int32, p.numNodes()-len(p.nodeNumbers))...)
	for work := []ir.MD{id}; len(work) > 0; {
		id, work = work[len(work)-1], work[:len(work)-1]
		n, _ := p.lookUp(id)
		if p.nodeNumbers[id] != 0 || n.Kind < ir.MDTuple || isShortExpression(n) {
			continue
		}
		p.nodeQueue = append(p.nodeQueue, func() { p.node(n) })
		p.nodeNumbers[id] = int32(len(p.nodeQueue))
		for _, f := range slices.Backward(n.Fields) {
			work = append(work, f.Node)
		}
	}
}

// isShortExpression reports whether n is a DIExpression to write where it is used.
func isShortExpression(n *ir.MDNode) bool {
	return n.Kind == ir.MDSpecial && n.Text == "DIExpression" && !n.Distinct && len(n.Fields) <= maxFields &&
		!slices.ContainsFunc(n.Fields, func(f ir.MDField) bool { return f.Node != 0 })
}

func (p *printer) node(n *ir.MDNode) {
	if n.Distinct {
		p.str("distinct ")
	}
	opener, closer := "{", "}"
	if n.Kind == ir.MDSpecial {
		opener, closer = "(", ")"
	}
	p.metadataName(n.Text)
	p.str(opener)
	p.commas(len(n.Fields), func(i int) {
		f := n.Fields[i]
		if f.Name != "" {
			p.str(identifier(f.Name), ": ")
		}
		switch {
		case f.Quoted:
			p.quoted(f.Text)
		case f.Text != "":
			p.str(f.Text)
		default:
			p.md(f.Node)
		}
	})
	p.str(closer)
}

func (p *printer) debugRecord(r ir.DebugRecord) {
	p.str("    #dbg_", r.Kind, "(")
	p.commas(len(r.Args), func(i int) {
		switch a := r.Args[i]; {
		case a.List:
			p.str("!DIArgList(")
			p.mentioned(a.Values)
			p.str(")")
		case len(a.Values) > 0:
			p.mentioned(a.Values)
		default:
			p.md(a.Node)
		}
	})
	p.str(")\n")
}

// mentioned prints the values that a note names. Those that have left the function are poison.
func (p *printer) mentioned(values []ir.Value) {
	p.commas(len(values), func(i int) {
		if v := values[i]; p.f.IsConst(v) || p.isNamed(v) {
			p.typedValue(v)
		} else {
			p.typ(p.f.Type(v))
			p.str(" poison")
		}
	})
}
