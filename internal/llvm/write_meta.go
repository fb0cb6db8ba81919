package llvm

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// All metadata is the module's, but for the values of functions. Strings and constants come first, since LLVM looks into them.
type metadataWriting struct {
	mdIDs   []uint32                  // by node: its number plus one
	order   [ir.MDSpecial + 1][]ir.MD // by kind, as they were mentioned
	numMDs  uint64
	strings map[string]ir.MD
	records map[ir.MD][]mdOperand // of debug information: the code, then the operands
	values  []uint64              // beside order[MDConstant]
	loops   map[loop]ir.MD
}

// An mdOperand is a number, to which a node adds its own plus one.
type mdOperand struct {
	node ir.MD
	n    uint64
}

// A loop is a branch that has only its [ir.Note.Unroll].
type loop struct {
	f      *ir.Func
	branch ir.Value
}

// mention has a node written.
func (w *writer) mention(id ir.MD) {
	w.mdIDs = append(w.mdIDs, make([]uint32, w.numNodes()-len(w.mdIDs))...)
	if n, _ := w.lookUp(id); n.Kind != ir.MDNull && w.mdIDs[id] == 0 {
		w.mdIDs[id], w.order[n.Kind] = 1, append(w.order[n.Kind], id)
	}
}

func (w *writer) mentionAll(as ir.Attachments) {
	for _, a := range as {
		w.mention(a.Node)
	}
}

// numberMetadata finds all that the mentioned nodes lead to.
func (w *writer) numberMetadata() {
	w.records = map[ir.MD][]mdOperand{}
	for tuples, specials := 0, 0; ; {
		switch {
		case tuples < len(w.order[ir.MDTuple]):
			n, _ := w.lookUp(w.order[ir.MDTuple][tuples])
			for _, f := range n.Fields {
				w.mention(f.Node)
			}
			tuples++
		case specials < len(w.order[ir.MDSpecial]):
			id := w.order[ir.MDSpecial][specials]
			specials++
			n, _ := w.lookUp(id)
			w.records[id] = w.debugOperands(*n)
			for _, op := range w.records[id] {
				w.mention(op.node)
			}
		default:
			for _, ids := range w.order {
				for _, id := range ids {
					w.numMDs++
					w.mdIDs[id] = uint32(w.numMDs)
				}
			}
			return
		}
	}
}

// md returns a node's number plus one, or 0 for null.
func (w *writer) md(id ir.MD) uint64 { return uint64(at(w.mdIDs, uint64(id))) }

func (w *writer) debugOperands(n ir.MDNode) []mdOperand {
	table := classes()
	i := slices.IndexFunc(table, func(c class) bool { return c.name == n.Text })
	if i < 0 {
		w.fail("!%s cannot be written as bitcode", n.Text)
	}
	if n.Text == "DISubprogram" && field(&n, "spFlags").Name == "" {
		i++ // the layout of LLVM 7
	}
	c := &table[i]
	ops := []mdOperand{{n: c.code}, {n: c.header | bit(n.Distinct)}}
	if c.code == mdExpression {
		for _, f := range n.Fields {
			ops = append(ops, mdOperand{n: w.word(f.Text)})
		}
	}
	for _, s := range c.slots[:c.written] {
		switch f := field(&n, s.name); {
		case s.form == headerSlot:
			ops[1].n |= bit(f.Text == "true") << 1
		case s.form == unusedSlot || f.Name == "" && s.form != optionalSlot:
			ops = append(ops, mdOperand{n: s.fallback})
		case f.Name != "":
			ops = append(ops, w.debugOperand(s.form, f))
		}
	}
	return ops
}

func (w *writer) debugOperand(form string, f ir.MDField) mdOperand {
	switch {
	case f.Quoted && f.Text == "" && form != optionalSlot:
		return mdOperand{}
	case f.Quoted:
		if w.strings[f.Text] == 0 {
			w.strings[f.Text] = w.madeString(f.Text)
		}
		return mdOperand{node: w.strings[f.Text]}
	case form == scopeSlot:
		return mdOperand{f.Node, 1<<64 - 1}
	case form == sizeSlot && f.Text == "": // LLVM 15 has no sizes that vary
		node, data := w.lookUp(f.Node)
		bits, _ := data.ConstBits(node.Value)
		return mdOperand{n: bits}
	case f.Text == "":
		return mdOperand{node: f.Node}
	}
	n := w.word(f.Text)
	switch form {
	case boundSlot:
		return mdOperand{node: w.madeInt(ir.I64, int64(n))}
	case exprSlot:
		return mdOperand{node: w.add(ir.MDNode{Kind: ir.MDSpecial, Text: "DIExpression", Fields: []ir.MDField{{Text: "DW_OP_consts"}, {Text: f.Text}}})}
	case plusOneSlot:
		n++
	case rotatedSlot:
		n = n<<1 ^ -(n >> 63)
	case nodeSlot, stringSlot, optionalSlot:
		w.fail("the field %s of debug information cannot be %s", f.Name, f.Text)
	}
	return mdOperand{n: n}
}

func (w *writer) word(text string) uint64 {
	n, ok := wordValue(text)
	if !ok {
		w.fail("%s in debug information cannot be written as bitcode", text)
	}
	return n
}

func (w *writer) metadata() {
	w.out.Enter(metadataBlock)
	for _, ids := range w.order {
		for i, id := range ids {
			w.node(id, i)
		}
	}
	for _, named := range w.m.Meta.Named {
		w.out.Text(mdName, named.Name)
		for _, id := range named.Nodes {
			w.put(w.md(id) - 1)
		}
		w.record(mdNamed)
	}
	for i, g := range w.m.Globals {
		w.symbolAttachments(uint64(i), g.Meta.Attached)
	}
	for _, c := range w.callees {
		if c.IsDecl() {
			w.symbolAttachments(c.id, c.Meta.Attached)
		}
	}
	w.out.End()
}

// node writes a node that is the i-th of its kind.
func (w *writer) node(id ir.MD, i int) {
	switch n, data := w.lookUp(id); n.Kind {
	case ir.MDString:
		w.out.Text(mdString, n.Text)
	case ir.MDConstant:
		w.out.Record(mdValue, w.typ(data.Type(n.Value)), w.values[i])
	case ir.MDTuple:
		for _, f := range n.Fields {
			w.put(w.md(f.Node))
		}
		w.record(mdTuple + bit(n.Distinct)*(mdDistinctTuple-mdTuple))
	default:
		for _, op := range w.records[id][1:] {
			w.put(op.n + w.md(op.node))
		}
		w.record(w.records[id][0].n)
	}
}

func (w *writer) symbolAttachments(symbol uint64, as ir.Attachments) {
	if len(as) > 0 {
		w.put(symbol)
		w.attachments(as)
		w.record(mdSymbolAttachment)
	}
}

func (w *writer) attachments(as ir.Attachments) {
	for _, a := range as {
		w.put(w.kinds.index(a.Kind), w.md(a.Node)-1)
	}
}
