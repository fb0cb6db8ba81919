package llvm

import (
	"slices"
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
		l, name := p.newLocal(id)
		if l.value != ir.None {
			p.failAt(id.off, "%%%s is defined twice", id.text)
		}
		l.value = f.Params[i].Value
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

// structNamed returns the struct that clang gave a name, or Void if there is none or several.
func (p *parser) structNamed(text string) ir.Type {
	if n := p.named[name{text: text}]; n != nil && !p.suffixed[text] {
		return n.t
	}
	return ir.Void
}

func (p *parser) basicBlock() {
	id := token{off: p.tok.off}
	if p.tok.kind == tLabel {
		id = p.take(tLabel, "")
	}
	l, name := p.newLocal(id)
	index, _ := p.labelAt(l, id)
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
		l := p.local(id)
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
	*p.noteOf(v) = *n
	*n = ir.Note{}
}

func (p *parser) debugRecord() {
	kind, ok := strings.CutPrefix(p.tok.text, "dbg_")
	if !ok || !slices.Contains(recordKinds[:], kind) {
		p.expected("an instruction")
	}
	p.next()
	p.expect('(')
	r := ir.DebugRecord{Kind: kind}
	p.list(')', func() { r.Args = append(r.Args, p.debugArg()) })
	p.note.Records = append(p.note.Records, r)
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
