package llvm

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm/bitstream"
)

// functionReading is what the reader knows of the function that it is in.
type functionReading struct {
	allocaSpace ir.Space
	results     []ir.Value          // by number, after the constants
	early       map[uint32]ir.Value // values that were used before their instruction
	insts       []ir.Value          // in order; None for a call that is a debug record
	block       ir.Block
	blockStart  int // in insts

	valuesRead, bytesRead int // of the functions so far

	note      ir.Note // for the next instruction
	location  ir.MD   // the last one stated
	locations map[[7]uint64]ir.MD
}

func (r *reader) body(f *ir.Func) {
	size := r.in.Enter()
	constants, operands, mds := len(r.constants), len(r.operands), r.defined
	r.f, r.results, r.insts, r.block, r.blockStart = f, r.results[:0], r.insts[:0], 0, 0
	r.early, r.locations, r.location, r.note = nil, nil, 0, ir.Note{}
	// Guess that it has as many values for its size as those before it.
	f.Grow(min(size*(r.valuesRead+8)/(r.bytesRead+64)*9/8, size) + 4)
	for _, p := range f.Params {
		r.constants = append(r.constants, constant{value: p.Value, owner: f})
	}
	for entry := r.in.Next(); entry != bitstream.End; entry = r.in.Next() {
		if r.ops = r.in.Ops; entry == bitstream.Record {
			r.bodyRecord(size)
		} else {
			r.bodyBlock()
		}
	}
	if len(r.early) > 0 || len(f.Blocks) == 0 || int(r.block) != len(f.Blocks) {
		r.fail("a value or a block is not defined")
	}
	r.valuesRead, r.bytesRead = r.valuesRead+f.NumValues(), r.bytesRead+size
	r.forgetMetadata(mds)
	r.f, r.constants, r.operands = r.m.Data, r.constants[:constants], r.operands[:operands]
	readKernelFacts(f, r.structNamed)
}

func (r *reader) bodyBlock() {
	switch r.in.Code {
	case constantsBlock:
		if len(r.results) > 0 {
			r.fail("constants come after instructions")
		}
		r.constantsBlock()
	case metadataBlock:
		r.metadataBlock()
	case namesBlock:
		for r.in.Enter(); r.next(); {
			r.name()
		}
	case attachmentBlock:
		for r.in.Enter(); r.next(); {
			r.attachment()
		}
	case weftBlock:
		for r.in.Enter(); r.next(); {
			r.weftRecord()
		}
	default:
		r.in.Skip()
	}
}

func (r *reader) name() {
	id := r.op()
	if r.in.Code == blockName {
		listed(r, "block", r.f.Blocks, id)
		r.f.Blocks[id].Name = r.rest()
	} else if v := r.valueAt(uint32(id), ir.Void); !r.f.IsConst(v) {
		r.f.SetValueName(v, r.rest())
	}
}

func (r *reader) attachment() {
	if len(r.ops)%2 == 0 {
		r.f.Meta.Attached = r.attachments(r.f.Meta.Attached)
	} else if v := listed(r, "instruction", r.insts, r.op()); v != ir.None {
		n := r.noteOf(v)
		n.Attached = r.attachments(n.Attached)
		r.within("the number of an instruction's attachments", uint64(len(n.Attached)), maxAttrs)
		n.Unroll = unrollOf(r.m, n.Attached.Find("llvm.loop"))
	}
}

func (r *reader) weftRecord() {
	switch r.in.Code {
	case weftLines:
		var pos ir.Pos
		for _, v := range r.insts {
			if v == ir.None {
				continue
			}
			if pos += ir.Pos(decodeSigned(r.op())); pos != 0 {
				r.f.Inst(v).Pos = ir.MakePos(listed(r, "source file", r.lineFiles, uint64(pos.File())), pos.Line())
			}
		}
	case weftPointees:
		for i := range r.f.Params {
			r.f.Params[i].Pointee = r.typ()
		}
	}
}

func (r *reader) bodyRecord(size int) {
	switch code := r.in.Code; {
	case code == instBlocks && r.f.Blocks == nil:
		r.f.Blocks = make([]ir.BlockData, r.bounded("the number of blocks", uint64(4*size)))
	case code == instLocation:
		r.readLocation()
		r.locate()
	case code == instSameLocation:
		r.locate()
	case code == instBundle:
		r.bundle()
	case code == instBlockUsers:
	case code >= instFirstRecord && code < instFirstRecord+uint64(len(recordKinds)):
		r.debugRecord(code)
	case int(r.block) >= len(r.f.Blocks):
		r.fail("an instruction stands in no block")
	default:
		r.statement()
	}
}

func (r *reader) statement() {
	in := r.instruction()
	args := r.stack
	if r.stack = r.stack[:0]; in.Op == ir.OpInvalid {
		r.insts = append(r.insts, ir.None)
		return
	}
	f, v := r.f, r.place(in, args)
	if in.Op == ir.OpPhi {
		r.incoming(v)
	}
	f.Inst(v).Block, r.insts = r.block, append(r.insts, v)
	if n := &r.note; n.Records != nil || n.Call != nil || n.SyncScope != "" {
		// A call says nothing without a location, which would be its last operand.
		n.Records = slices.DeleteFunc(n.Records, func(d ir.DebugRecord) bool { return d.Args[len(d.Args)-1].Node == 0 })
		*r.noteOf(v), *n = *n, ir.Note{}
	}
	if in.Op.IsTerminator() {
		f.Blocks[r.block].Insts = slices.DeleteFunc(slices.Clone(r.insts[r.blockStart:]), func(v ir.Value) bool { return v == ir.None })
		r.block, r.blockStart = r.block+1, len(r.insts)
	}
}

// nextValue returns the number that the next result gets. Operands count back from it.
func (r *reader) nextValue() uint32 { return uint32(len(r.constants) + len(r.results)) }

// place makes the value of an instruction, in the place of any earlier uses of its number.
func (r *reader) place(in ir.Inst, args []ir.Value) (v ir.Value) {
	if in.Type == ir.Void {
		return r.f.New(in, args...)
	}
	if len(r.early) > 0 {
		v = r.early[r.nextValue()]
	}
	switch {
	case v == ir.None:
		v = r.f.New(in, args...)
	case r.f.Type(v) != in.Type:
		r.fail("a value of type %s is used as %s", r.types.String(in.Type), r.types.String(r.f.Type(v)))
	default:
		r.f.Set(v, in, args...)
		delete(r.early, r.nextValue())
	}
	r.results = append(r.results, v)
	return v
}

// valueAt returns the value with a number. One that comes later has type t.
func (r *reader) valueAt(id uint32, t ir.Type) ir.Value {
	if i := uint64(id) - uint64(len(r.constants)); i < uint64(len(r.results)) {
		return r.results[i]
	}
	if int(id) < len(r.constants) {
		return r.constant(uint64(id))
	}
	if !hasValues(t) {
		r.fail("value %d is not defined", id)
	}
	if r.early == nil {
		r.early = map[uint32]ir.Value{}
	}
	if r.early[id] == ir.None {
		r.early[id] = r.f.New(ir.Inst{Type: t})
	}
	return r.early[id]
}

func (r *reader) readLocation() {
	var key [7]uint64
	copy(key[:], r.ops)
	if r.location = r.locations[key]; r.location != 0 || key[2] == 0 {
		return
	}
	if r.locations == nil {
		r.locations = map[[7]uint64]ir.MD{}
	}
	r.ops[2]-- // a node's record does not add one to its scope
	r.location = r.m.Meta.Add(r.nodeOf(&classes()[0], 0))
	r.locations[key] = r.location
}

func (r *reader) lastInst() ir.Value {
	return listed(r, "instruction", r.insts, uint64(len(r.insts)-1))
}

// locate gives the last location to the last instruction.
func (r *reader) locate() {
	switch v := r.lastInst(); {
	case r.location == 0:
	case v == ir.None:
		args := r.note.Records[len(r.note.Records)-1].Args
		args[len(args)-1].Node = r.location
	default:
		r.noteOf(v).Attached = ir.Attachments{{Kind: "dbg", Node: r.location}}
		r.f.Inst(v).Pos = r.sourcePos(r.location)
	}
}

// debugRecord reads a record that stands before the last instruction.
func (r *reader) debugRecord(code uint64) {
	v := r.lastInst()
	if v == ir.None {
		r.fail("debug records are mixed with calls that stand for them")
	}
	location, record := r.debugArg(r.op()), ir.DebugRecord{Kind: recordKinds[code-instFirstRecord]}
	for i := 0; len(r.ops) > 0; i++ {
		var arg ir.DebugArg
		if i == 2 && code == instSimpleRecord {
			arg.Values = []ir.Value{r.value(ir.Void)}
		} else {
			arg = r.debugArg(r.op())
		}
		record.Args = append(record.Args, arg)
	}
	// The text has the value before the variable, and the address before its expression.
	if a := record.Args; len(a) >= 3 {
		if a[0], a[1], a[2] = a[2], a[0], a[1]; len(a) == 6 {
			a[4], a[5] = a[5], a[4]
		}
	}
	record.Args = append(record.Args, location)
	n := r.noteOf(v)
	n.Records = append(n.Records, record)
}

// bundle reads an operand bundle of the next call.
func (r *reader) bundle() {
	b := ir.Bundle{Tag: listed(r, "bundle tag", r.bundleTags, r.op())}
	for len(r.ops) > 0 {
		b.Args = append(b.Args, r.typedValue())
	}
	if r.note.Call == nil {
		r.note.Call = new(ir.CallSite)
	}
	r.note.Call.Bundles = append(r.note.Call.Bundles, b)
}
