package llvm

import (
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm/bitstream"
)

// Metadata is numbered in the order of its records: the module's, then a function's.
type metadataTable struct {
	mds     []mdEntry // with any that are only referred to so far
	defined int
}

type mdEntry struct {
	node ir.MD    // none for what only a function can name
	typ  ir.Type  // of a value
	id   uint32   // of a value
	list []uint64 // of a DIArgList, which is never nil
}

// entry returns a piece of metadata, which may come later. The pointer is good until the next call.
func (r *reader) entry(id uint64) *mdEntry {
	if missing := int(r.within("the number of a piece of metadata", id, uint64(r.size))) + 1 - len(r.mds); missing > 0 {
		r.mds = append(r.mds, make([]mdEntry, r.expand(missing))...)
	}
	return &r.mds[id]
}

// node returns the node with a number.
func (r *reader) node(id uint64) ir.MD {
	e := r.entry(id)
	switch {
	case e.node != 0:
	case e.typ != ir.Void:
		f := r.f
		r.f = r.m.Data
		e.node = r.m.Meta.Add(ir.MDNode{Kind: ir.MDConstant, Value: r.constant(uint64(e.id))})
		r.f = f
	case e.list != nil:
		r.fail("a DIArgList is used as a node")
	default:
		e.node = r.m.Meta.Add(ir.MDNode{})
	}
	return e.node
}

// nodeOrNull returns the node with a number plus one.
func (r *reader) nodeOrNull(n uint64) ir.MD {
	if n == 0 {
		return 0
	}
	return r.node(n - 1)
}

func (r *reader) define(n ir.MDNode) {
	*r.m.Meta.Node(r.node(uint64(r.defined))) = n
	r.defined++
}

// defineLocal defines a value or a list of them, which becomes a node only if it is used as one.
func (r *reader) defineLocal(local mdEntry) {
	id := uint64(r.defined)
	early := r.entry(id).node
	r.mds[id] = local
	if r.defined++; early != 0 {
		*r.m.Meta.Node(early) = *r.m.Meta.Node(r.node(id))
	}
}

// forgetMetadata drops all but the first n pieces.
func (r *reader) forgetMetadata(n int) {
	if len(r.mds) > r.defined {
		r.fail("metadata %d is not defined", len(r.mds)-1)
	}
	r.mds, r.defined = r.mds[:n], n
}

func (r *reader) metadataBlock() {
	meta, name := &r.m.Meta, ""
	for r.in.Enter(); r.next(); {
		switch code := r.in.Code; code {
		case mdIndexOffset, mdIndex:
		case mdKind:
			id := r.op()
			r.kinds[id] = r.rest()
		case mdString:
			r.define(ir.MDNode{Kind: ir.MDString, Text: r.rest()})
		case mdStrings:
			r.stringsRecord()
		case mdValue:
			r.defineLocal(mdEntry{typ: r.valueType(), id: uint32(r.op())})
		case mdArgList:
			r.defineLocal(mdEntry{list: append([]uint64{}, r.ops...)})
		case mdTuple, mdDistinctTuple:
			fields := make([]ir.MDField, len(r.ops))
			for i := range fields {
				fields[i].Node = r.nodeOrNull(r.op())
			}
			r.define(ir.MDNode{Kind: ir.MDTuple, Distinct: code == mdDistinctTuple, Fields: fields})
		case mdName:
			name = r.rest()
		case mdNamed:
			named := ir.NamedMD{Name: name}
			for len(r.ops) > 0 {
				named.Nodes = append(named.Nodes, r.node(r.op()))
			}
			meta.Named = append(meta.Named, named)
		case mdSymbolAttachment:
			s := listed(r, "symbol", r.symbols, r.op())
			s.Meta.Attached = r.attachments(s.Meta.Attached)
		default:
			r.define(r.debugNode())
		}
	}
}

// stringsRecord reads a blob that has the lengths of strings, then their bytes.
func (r *reader) stringsRecord() {
	count, offset := r.op(), r.bounded("the offset of metadata strings", uint64(len(r.in.Blob)))
	lengths, text := bitstream.NewReader(r.in.Blob[:offset]), string(r.in.Blob[offset:])
	for range count {
		n := r.within("the length of a metadata string", lengths.VBR(6), uint64(len(text)))
		r.define(ir.MDNode{Kind: ir.MDString, Text: text[:n]})
		text = text[n:]
	}
}

// attachments takes pairs of a kind and a node.
func (r *reader) attachments(as ir.Attachments) ir.Attachments {
	for len(r.ops) > 0 {
		id := r.op()
		if r.kinds[id] == "" {
			r.fail("metadata kind %d is not defined", id)
		}
		as = append(as, ir.Attachment{Kind: r.kinds[id], Node: r.node(r.op())})
	}
	return as
}

func (r *reader) debugNode() ir.MDNode {
	code, length, header := r.in.Code, len(r.ops), r.op()
	table := classes()
	i := slices.IndexFunc(table, func(c class) bool { return c.code == code && header&c.header == c.header && length >= c.length })
	if i < 0 {
		r.unsupported("metadata", "", code)
	}
	const wideEnumerator = 4
	if code == mdEnumerator && header&wideEnumerator != 0 {
		width, name, value := r.op(), r.op(), decodeSigned(r.op())
		if isUnsigned := header&2 != 0; !isUnsigned && width-1 < 64 {
			value = ir.SignExtend(uint64(value), int(width))
		}
		r.ops = []uint64{uint64(value<<1 ^ value>>63), name}
	}
	return r.nodeOf(&table[i], header)
}

// nodeOf takes the fields of a node of debug information.
func (r *reader) nodeOf(c *class, header uint64) ir.MDNode {
	n := ir.MDNode{Kind: ir.MDSpecial, Text: c.name, Distinct: header&1 != 0}
	if c.code == mdExpression {
		n.Fields = r.expressionFields()
		return n
	}
	var buf [32]ir.MDField
	fields := buf[:0]
	for _, s := range c.slots {
		op := s.fallback
		switch {
		case s.form == headerSlot:
			op = header >> 1 & 1
		case len(r.ops) > 0:
			op = r.op()
		}
		if s.form == sizeSlot && header&c.sizeBit == 0 {
			s.form = numberSlot
		}
		if s.form == rotatedSlot && c.code == mdEnumerator && header&2 != 0 {
			s.form, op = numberSlot, op>>1^-(op&1)
		}
		if s.form != unusedSlot && (op != s.fallback || s.required) {
			f := r.debugField(s.form, op)
			f.Name = s.name
			fields = append(fields, f)
		}
	}
	n.Fields = slices.Clone(fields)
	return n
}

func (r *reader) debugField(form string, op uint64) (f ir.MDField) {
	switch form {
	case nodeSlot, exprSlot:
		f.Node = r.nodeOrNull(op)
	case scopeSlot:
		f.Node = r.node(op)
	case stringSlot, optionalSlot:
		f.Text, f.Quoted = r.m.Meta.Node(r.nodeOrNull(op)).Text, true
	case sizeSlot, boundSlot:
		f.Node = r.nodeOrNull(op)
		if n, ok := r.m.Data.ConstInt(r.m.Meta.Node(f.Node).Value); ok {
			return ir.MDField{Text: strconv.FormatInt(n, 10)}
		}
	case numberSlot:
		f.Text = strconv.FormatUint(op, 10)
	case plusOneSlot:
		f.Text = strconv.FormatUint(op-1, 10)
	case signedSlot:
		f.Text = strconv.FormatInt(int64(op), 10)
	case rotatedSlot:
		f.Text = strconv.FormatInt(int64(op>>1^-(op&1)), 10)
	case boolSlot, headerSlot:
		f.Text = strconv.FormatBool(op != 0)
	default:
		f.Text = enumerations()[form].spell(op)
	}
	return f
}

func (r *reader) expressionFields() []ir.MDField {
	fields, operands := make([]ir.MDField, len(r.ops)), 0
	for i, op := range r.ops {
		if operands--; operands >= 0 {
			fields[i].Text = strconv.FormatUint(op, 10)
		} else {
			fields[i].Text = enumerations()["op"].spell(op)
			operands = operandCount(fields[i].Text)
		}
	}
	return fields
}

// debugArg returns a piece of metadata as the operand of a debug record.
func (r *reader) debugArg(id uint64) ir.DebugArg {
	switch e := *r.entry(id); {
	case e.typ != ir.Void:
		return ir.DebugArg{Values: []ir.Value{r.valueAt(e.id, e.typ)}}
	case e.list != nil:
		arg := ir.DebugArg{List: true, Values: make([]ir.Value, r.expand(len(e.list)))}
		for i, member := range e.list {
			value := r.entry(member)
			if value.typ == ir.Void {
				r.fail("a DIArgList holds what is not a value")
			}
			arg.Values[i] = r.valueAt(value.id, value.typ)
		}
		return arg
	}
	return ir.DebugArg{Node: r.node(id)}
}
