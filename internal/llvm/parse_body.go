package llvm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// bodyState is what the parser knows of the function that it is in.
type bodyState struct {
	locals scope
	// labels holds the block of each label. Blocks are numbered in the order of their
	// definitions, so until the function ends, edges and phis hold indices into it.
	labels []ir.Block

	unknown  []token // locals that were used before their definition
	block    ir.Block
	starts   []int32
	note     ir.Note // of the instruction being read
	line, at int     // the line of the offset at

	insts    []ir.Value // of the current block
	preds    []ir.Block // of the phi being read
	argTypes []ir.Type  // of the call being read
	notes    []ir.Note  // a slab to allocate from
}

// A local is a value, or else a label, counted from 1. The two share their names.
type local struct {
	value ir.Value
	label int32
}

// A scope maps names to locals.
type scope struct {
	named    map[name]local
	numbered []local // those numbered densely, as nearly all are
	next     int     // the number of the next unnamed local
}

func (s *scope) reset(size int) {
	// Clearing takes as long as the map has ever been big.
	if s.named == nil || len(s.named) > 4*size+256 {
		s.named = map[name]local{}
	}
	clear(s.named)
	s.numbered, s.next = slices.Grow(s.numbered[:0], size)[:size], 0
	clear(s.numbered)
}

// A slot is the key of a local in a scope.
type slot struct {
	name
	index int // in scope.numbered, or -1
}

func (p *parser) slotOf(id token) slot {
	if !id.numbered {
		return slot{id.name(), -1}
	}
	return p.locals.slot(p.localNumber(id))
}

func (p *parser) localNumber(id token) int {
	n, err := strconv.ParseInt(id.text, 10, 32)
	if err != nil {
		p.failAt(id.off, "the number %s is too large", id.text)
	}
	return int(n)
}

func (s *scope) slot(n int) slot {
	if n < len(s.numbered) {
		return slot{index: n}
	}
	return slot{name{strconv.Itoa(n), true}, -1}
}

func (s *scope) get(k slot) local {
	if k.index >= 0 {
		return s.numbered[k.index]
	}
	return s.named[k.name]
}

func (s *scope) set(k slot, l local) {
	if k.index >= 0 {
		s.numbered[k.index] = l
	} else {
		s.named[k.name] = l
	}
}

// newSlot returns the slot and the name of a local being defined. One without a name gets the next number.
func (p *parser) newSlot(id token) (slot, string) {
	s := &p.locals
	if id.kind != tEOF && !id.numbered {
		return p.slotOf(id), id.text
	}
	if id.numbered {
		n := p.localNumber(id)
		if n < s.next {
			p.failAt(id.off, "%%%d comes out of order: expected %%%d or later", n, s.next)
		}
		s.next = n
	}
	s.next++
	return s.slot(s.next - 1), ""
}

func (p *parser) typedValue() ir.Value { return p.value(p.typ()) }

// value reads a local or a constant of type t.
func (p *parser) value(t ir.Type) ir.Value {
	if p.tok.kind != tLocal {
		return p.constant(t)
	}
	id := p.tok
	k := p.slotOf(id)
	l := p.locals.get(k)
	switch {
	case l.label != 0:
		p.fail("%%%s is a label, not a value", id.text)
	case l.value == ir.None:
		l.value = p.f.New(ir.Inst{Type: t})
		p.locals.set(k, l)
		p.unknown = append(p.unknown, id)
	case p.f.Type(l.value) != t:
		p.mismatch(id.off, "%"+id.text, p.f.Type(l.value), t)
	}
	p.next()
	return l.value
}

// define makes the value of an instruction, in the place of any earlier uses of its name.
func (p *parser) define(id token, in ir.Inst, args []ir.Value) ir.Value {
	if in.Type == ir.Void {
		if id.kind != tEOF {
			p.failAt(id.off, "an instruction without a result cannot have a name")
		}
		return p.f.New(in, args...)
	}
	k, name := p.newSlot(id)
	l := p.locals.get(k)
	switch {
	case l == local{}:
		l.value = p.f.New(in, args...)
		p.locals.set(k, l)
	case l.label != 0 || p.f.Op(l.value) != ir.OpInvalid:
		p.failAt(id.off, "%%%s is defined twice, or is also a label", id.text)
	case p.f.Type(l.value) != in.Type:
		p.mismatch(id.off, "%"+id.text, in.Type, p.f.Type(l.value))
	default:
		p.f.Set(l.value, in, args...)
	}
	p.f.SetValueName(l.value, name)
	return l.value
}

// labelAt returns the index in p.labels of the label in a slot.
func (p *parser) labelAt(k slot, id token) (index int32, isNew bool) {
	l := p.locals.get(k)
	if l.value != ir.None {
		p.failAt(id.off, "%%%s is a value, not a label", id.text)
	}
	if isNew = l.label == 0; isNew {
		p.labels = append(p.labels, ir.NoBlock)
		l.label = int32(len(p.labels))
		p.locals.set(k, l)
	}
	return l.label - 1, isNew
}

func (p *parser) labelRef() ir.Block {
	id := p.take(tLocal, "a label")
	index, isNew := p.labelAt(p.slotOf(id), id)
	if isNew {
		p.unknown = append(p.unknown, id)
	}
	return ir.Block(index)
}

// successor reads "label %name" and adds it to the current block's successors.
func (p *parser) successor() {
	p.expectWord("label")
	data := &p.f.Blocks[p.block]
	data.Succs = append(data.Succs, p.labelRef())
}

func (p *parser) body(e *entity) {
	if e.fn == nil || e.first.text != "define" {
		return
	}
	f := e.fn
	p.seek(e.rest)
	for p.tok.kind == tMetadata {
		f.Meta.Attached = append(f.Meta.Attached, p.attachment())
	}
	p.expect('{')

	// An instruction takes a line, and some bytes; constants add a few values.
	text := p.src[e.first.off:e.end]
	size := min(strings.Count(text, "\n"), len(text)/8)
	f.Grow(size + size/4)
	p.locals.reset(size + len(f.Params))
	p.f, p.labels, p.unknown, p.starts = f, p.labels[:0], p.unknown[:0], make([]int32, 0, size+size/4)
	p.line, p.at = e.line, int(e.first.off)
	for i, id := range e.params {
		k, name := p.newSlot(id)
		if p.locals.get(k) != (local{}) {
			p.failAt(id.off, "%%%s is defined twice", id.text)
		}
		p.locals.set(k, local{value: f.Params[i].Value})
		f.SetValueName(f.Params[i].Value, name)
	}
	for p.basicBlock(); p.tok.kind != '}' && !p.is("uselistorder"); {
		p.basicBlock()
	}
	for p.acceptWord("uselistorder") {
		p.typ()
		for p.next(); p.tok.kind != tEOF && !p.accept('}'); {
			p.next()
		}
	}
	p.expect('}')
	p.leave(e)
	p.resolveLabels()
	p.f, e.starts = p.m.Data, p.starts
	readKernelFacts(f, p.structNamed)
}

func (p *parser) structNamed(text string) ir.Type {
	if n := p.named[name{text: text}]; n != nil {
		return n.t
	}
	return ir.Void
}

func (p *parser) basicBlock() {
	id := token{off: p.tok.off}
	if p.tok.kind == tLabel {
		id = p.take(tLabel, "")
	}
	k, name := p.newSlot(id)
	index, _ := p.labelAt(k, id)
	if p.labels[index] != ir.NoBlock {
		p.failAt(id.off, "the label %%%s is defined twice", id.text)
	}
	p.block, p.insts = p.f.NewBlock(), p.insts[:0]
	p.labels[index] = p.block
	for !p.statement().IsTerminator() {
	}
	data := &p.f.Blocks[p.block]
	data.Name, data.Insts = name, slices.Clone(p.insts)
}

func (p *parser) resolveLabels() {
	for _, id := range p.unknown {
		l := p.locals.get(p.slotOf(id))
		if l.label != 0 && p.labels[l.label-1] == ir.NoBlock || l.label == 0 && p.f.Op(l.value) == ir.OpInvalid {
			p.failAt(id.off, "%%%s is not defined", id.text)
		}
	}
	resolve := func(blocks []ir.Block) {
		for i, index := range blocks {
			blocks[i] = p.labels[index]
		}
	}
	for b := range p.f.Blocks {
		resolve(p.f.Blocks[b].Succs)
		for _, phi := range p.f.Phis(ir.Block(b)) {
			resolve(p.f.Incoming(phi))
		}
	}
}

// statement reads an instruction or a debug record, and returns the former's operation.
func (p *parser) statement() ir.Op {
	if p.tok.kind == tHash {
		p.debugRecord()
		return ir.OpInvalid
	}
	id := token{off: p.tok.off}
	if p.tok.kind == tLocal {
		id = p.take(tLocal, "")
		p.expect('=')
	}
	in := p.instruction()
	args := p.pop(0)
	for p.accept(',') {
		p.note.Attached = append(p.note.Attached, p.attachment())
	}
	if in.Op == ir.OpInvalid {
		p.finishDebugCall()
		return in.Op
	}
	if p.ops {
		p.raiseFlags(&in)
	}
	in.Pos = p.position(id.off)

	var v ir.Value
	if in.Op == ir.OpPhi {
		v = p.define(id, in, nil)
		for i, pred := range p.preds {
			p.f.AddIncoming(v, args[i], pred)
		}
	} else {
		v = p.define(id, in, args)
	}
	p.f.Inst(v).Block, p.insts = p.block, append(p.insts, v)
	p.starts = append(p.starts, make([]int32, p.f.NumValues()-len(p.starts))...)
	p.starts[v] = id.off
	p.attachNote(v)
	return in.Op
}

// position returns the line that debug information gives the instruction at off, or else its own.
func (p *parser) position(off int32) ir.Pos {
	if loc := p.note.Attached.Find("dbg"); loc != 0 {
		if pos := p.sourcePos(loc); pos != 0 {
			return pos
		}
	}
	p.line += strings.Count(p.src[p.at:off], "\n")
	p.at = int(off)
	return ir.MakePos(0, p.line)
}

func (p *parser) attachNote(v ir.Value) {
	n := &p.note
	if n.Attached == nil && n.Records == nil && n.Call == nil && n.SyncScope == "" {
		return
	}
	n.Unroll = unrollOf(p.m, n.Attached.Find("llvm.loop"))
	if len(p.notes) == cap(p.notes) {
		p.notes = make([]ir.Note, 0, min(2*cap(p.notes)+8, 512))
	}
	p.notes = append(p.notes, *n)
	p.f.SetNote(v, &p.notes[len(p.notes)-1])
	*n = ir.Note{}
}

func (p *parser) debugRecord() {
	kind, ok := strings.CutPrefix(p.tok.text, "dbg_")
	if !ok || !isRecordKind(kind) {
		p.expected("an instruction")
	}
	p.next()
	p.expect('(')
	r := ir.DebugRecord{Kind: kind}
	p.list(')', func() { r.Args = append(r.Args, p.debugArg()) })
	p.note.Records = append(p.note.Records, r)
}

func isRecordKind(kind string) bool {
	return kind == "value" || kind == "declare" || kind == "assign" || kind == "label" || kind == "declare_value"
}

// debugCall reads the arguments of a call to llvm.dbg.KIND as a debug record.
func (p *parser) debugCall(kind string) {
	r := ir.DebugRecord{Kind: kind}
	p.expect('(')
	p.list(')', func() {
		if p.acceptWord("metadata") {
			r.Args = append(r.Args, p.debugArg())
		} else {
			p.typedConstant() // an offset that LLVM once had, and ignores
		}
	})
	p.attrs(ir.Void)
	p.note.Records = append(p.note.Records, r)
}

// finishDebugCall gives the last record its location. Without one it says nothing.
func (p *parser) finishDebugCall() {
	n := &p.note
	last := len(n.Records) - 1
	if loc := n.Attached.Find("dbg"); loc != 0 {
		n.Records[last].Args = append(n.Records[last].Args, ir.DebugArg{Node: loc})
	} else {
		n.Records = n.Records[:last]
	}
	n.Attached = nil
}
