package llvm

import (
	"iter"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// functionWriting is what the writer knows of the function that it is in.
type functionWriting struct {
	localMDs  []uint64 // the metadata that its values become, in the order of their uses
	nextMD    uint64
	count     uint64 // of the instructions written
	noted     []notedInst
	lastPlace [5]uint64
}

// A notedInst is an instruction with attachments, and its index among those written.
type notedInst struct {
	index    uint64
	attached ir.Attachments
}

// statements yields f's instructions in order.
func statements(f *ir.Func) iter.Seq[ir.Value] {
	return func(yield func(ir.Value) bool) {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Insts {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// debugCalls yields the calls that stand for the debug records before v: the record, with the location
// as its last operand. LLVM 15 tracks no assignments, so of one only the value is kept.
func debugCalls(f *ir.Func, v ir.Value) iter.Seq[ir.DebugRecord] {
	return func(yield func(ir.DebugRecord) bool) {
		if f.Note(v) == nil || f.Op(v) == ir.OpPhi {
			return
		}
		for _, r := range f.Note(v).Records {
			if r.Kind == "assign" && len(r.Args) > 3 {
				r = ir.DebugRecord{Kind: "value", Args: append(r.Args[:3:3], r.Args[len(r.Args)-1])}
			}
			if r.Kind != "declare_value" && len(r.Args) > 1 && !yield(r) {
				return
			}
		}
	}
}

func (w *writer) debugCallee(r ir.DebugRecord) *callee {
	return w.intrinsic("llvm.dbg."+r.Kind, ir.Void, slices.Repeat([]ir.Type{ir.Metadata}, len(r.Args)-1))
}

func (w *writer) opCallee(f *ir.Func, v ir.Value) *callee {
	in := f.Inst(v)
	var params []ir.Type
	for _, a := range opArgs(in, f.Args(v)) {
		params = append(params, f.Type(a))
	}
	t, values := immediates(in)
	return w.intrinsic(opCallee(f, in, f.Args(v)), in.Type, append(params, slices.Repeat([]ir.Type{t}, len(values))...))
}

// attachmentsOf returns the location of v, and what else is attached to it.
func (w *writer) attachmentsOf(f *ir.Func, v ir.Value, note *ir.Note) (location ir.MD, rest ir.Attachments) {
	for _, a := range note.Attached {
		switch {
		case a.Kind == "dbg":
			location = a.Node
		case a.Kind != "DIAssignID" && a.Node != 0:
			rest = append(rest, a)
		}
	}
	if note.Unroll != 0 && rest.Find("llvm.loop") == 0 {
		if w.loops[loop{f, v}] == 0 {
			w.loops[loop{f, v}] = w.unrollHint(note.Unroll)
		}
		rest = append(rest, ir.Attachment{Kind: "llvm.loop", Node: w.loops[loop{f, v}]})
	}
	return location, rest
}

func (w *writer) surveyBody(f *ir.Func) {
	for v := range statements(f) {
		switch op := f.Op(v); {
		case op == ir.OpCall:
			for _, a := range f.Args(v) {
				if f.Op(a) == ir.OpMetadata {
					w.mention(ir.MD(f.Inst(a).Aux))
				}
			}
		case isCalled(op):
			w.opCallee(f, v)
		}
		if f.Note(v) == nil {
			continue
		}
		location, rest := w.attachmentsOf(f, v, f.Note(v))
		w.mentionPlace(location)
		w.mentionAll(rest)
		for r := range debugCalls(f, v) {
			w.debugCallee(r)
			w.mentionPlace(r.Args[len(r.Args)-1].Node)
			for _, a := range r.Args[:len(r.Args)-1] {
				w.mention(a.Node)
			}
		}
	}
}

// mentionPlace mentions what an instruction's location refers to. The location itself is no node there.
func (w *writer) mentionPlace(location ir.MD) {
	if location != 0 {
		n, _ := w.lookUp(location)
		w.mention(field(n, "scope").Node)
		w.mention(field(n, "inlinedAt").Node)
	}
}

func (w *writer) place(location ir.MD) {
	if location == 0 {
		return
	}
	n, _ := w.lookUp(location)
	number := func(name string) uint64 {
		value, _ := partValue(field(n, name).Text) // 0 if there is none
		return value
	}
	place := [...]uint64{number("line"), number("column"), w.md(field(n, "scope").Node), w.md(field(n, "inlinedAt").Node), number("isImplicitCode")}
	if place == w.lastPlace {
		w.out.Record(instSameLocation)
	} else {
		w.out.Record(instLocation, place[:]...)
	}
	w.lastPlace = place
}

func (w *writer) body(f *ir.Func) {
	w.out.Enter(functionBlock)
	w.out.Record(instBlocks, uint64(len(f.Blocks)))
	w.functionWriting = functionWriting{nextMD: w.numMDs, noted: w.noted[:0]}
	w.numberValues(f)
	w.localMetadata()
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			w.statement(v, f.Blocks[b].Succs)
		}
	}
	w.localNames()
	if attached := w.attached[f]; attached != nil || len(w.noted) > 0 {
		w.out.Enter(attachmentBlock)
		if w.attachments(attached); attached != nil {
			w.record(mdAttachment)
		}
		for _, inst := range w.noted {
			w.put(inst.index)
			w.attachments(inst.attached)
			w.record(mdAttachment)
		}
		w.out.End()
	}
	w.weftRecords()
	w.out.End()
}

// numberValues writes f's constants, and leaves w.next at its first result.
func (w *writer) numberValues(f *ir.Func) {
	w.startConstants(f)
	w.next = w.shared
	for _, p := range f.Params {
		w.next++
		w.ids[p.Value] = uint32(w.next)
	}
	for v := range statements(f) {
		w.constantsOf(v)
	}
	w.out.End()
	id := uint32(w.next)
	for v := range statements(f) {
		if f.Type(v) != ir.Void {
			id++
			w.ids[v] = id
		}
	}
}

func (w *writer) constantsOf(v ir.Value) {
	f := w.f
	in, args := f.Inst(v), f.Args(v)
	switch {
	case in.Op == ir.OpExtractValue:
		args = args[:1]
	case in.Op == ir.OpInsertValue:
		args = args[:2]
	case in.Op == ir.OpCall && f.Op(args[0]) == ir.OpAsm:
		w.inlineAsm(args[0], ir.Type(in.Aux))
	case in.Op == ir.OpCall && f.Callee(v) != nil && w.callees[f.Callee(v).Index].sized:
		w.literal(ir.I64, 1<<64-1)
	case isCalled(in.Op):
		t, values := immediates(in)
		for _, bits := range values {
			w.literal(t, bits)
		}
	}
	for _, a := range args {
		if f.IsConst(a) && f.Op(a) != ir.OpMetadata {
			w.constant(a)
		}
	}
	if note := f.Note(v); note != nil {
		for r := range debugCalls(f, v) {
			for _, a := range r.Args {
				w.mentionValues(a.Values)
			}
		}
		for i := 0; note.Call != nil && i < len(note.Call.Bundles); i++ {
			w.mentionValues(note.Call.Bundles[i].Args)
		}
	}
}

// mentionValues writes the constants that a note names, and poison for its other values, which may have left the function.
func (w *writer) mentionValues(values []ir.Value) {
	for _, v := range values {
		if w.f.IsConst(v) {
			w.constant(v)
		} else if w.ids[v] == 0 {
			w.ids[v] = uint32(w.emit(w.f.Type(v), constPoison) + 1)
		}
	}
}

func (w *writer) id(v ir.Value) uint64 { return uint64(w.ids[v] - 1) }

// localMetadata writes the values that calls pass as metadata.
func (w *writer) localMetadata() {
	f := w.f
	define := func(code uint64, ops ...uint64) uint64 {
		if w.nextMD == w.numMDs {
			w.out.Enter(metadataBlock)
		}
		w.out.Record(code, ops...)
		w.nextMD++
		return w.nextMD - 1
	}
	value := func(v ir.Value) uint64 { return define(mdValue, w.typ(f.Type(v)), w.id(v)) }
	for v := range statements(f) {
		for r := range debugCalls(f, v) {
			for _, a := range r.Args[:len(r.Args)-1] {
				var ids []uint64
				for _, v := range a.Values {
					ids = append(ids, value(v))
				}
				switch {
				case a.List:
					ids = []uint64{define(mdArgList, ids...)}
				case ids == nil && w.md(a.Node) == 0:
					ids = []uint64{define(mdTuple)}
				case ids == nil:
					ids = []uint64{w.md(a.Node) - 1}
				}
				w.localMDs = append(w.localMDs, ids[0])
			}
		}
		if f.Op(v) != ir.OpCall {
			continue
		}
		for i, param := range w.types.Info(ir.Type(f.Inst(v).Aux)).Fields {
			if a := f.Arg(v, i+1); param == ir.Metadata && f.Op(a) == ir.OpMetadata {
				w.localMDs = append(w.localMDs, w.md(ir.MD(f.Inst(a).Aux))-1)
			} else if param == ir.Metadata {
				w.localMDs = append(w.localMDs, value(a))
			}
		}
	}
	if w.nextMD != w.numMDs {
		w.out.End()
	}
}

func (w *writer) statement(v ir.Value, succs []ir.Block) {
	note := w.f.Note(v)
	if note == nil {
		w.instruction(v, &noNote, succs)
	} else {
		for r := range debugCalls(w.f, v) {
			c := w.debugCallee(r)
			w.put(0, callHasType, c.sig, w.relative(c.id))
			for range len(r.Args) - 1 {
				w.metadataArg()
			}
			w.record(instCall)
			w.place(r.Args[len(r.Args)-1].Node)
			w.count++
		}
		w.instruction(v, note, succs)
		location, rest := w.attachmentsOf(w.f, v, note)
		if w.place(location); rest != nil {
			w.noted = append(w.noted, notedInst{w.count, rest})
		}
	}
	w.count++
	w.next += bit(w.f.Type(v) != ir.Void)
}

func (w *writer) localNames() {
	f := w.f
	w.out.Enter(namesBlock) // LLVM makes names differ as it reads them
	name := func(v ir.Value) {
		if text := f.ValueName(v); text != "" && f.Type(v) != ir.Void {
			w.out.Text(valueName, text, w.id(v))
		}
	}
	for _, p := range f.Params {
		if !f.Meta.UnnamedParams {
			name(p.Value)
		}
	}
	for b := range f.Blocks {
		if text := f.Blocks[b].Name; text != "" {
			w.out.Text(blockName, text, uint64(b))
		}
		for _, v := range f.Blocks[b].Insts {
			name(v)
		}
	}
	w.out.End()
}

func (w *writer) weftRecords() {
	f := w.f
	w.out.Enter(weftBlock)
	var last, all ir.Pos
	for v := range statements(f) {
		pos := f.Inst(v).Pos
		w.put(encodeSigned(int64(pos) - int64(last)))
		last, all = pos, all|pos
	}
	if all != 0 {
		w.record(weftLines)
	}
	w.ops = w.ops[:0]
	if slices.ContainsFunc(f.Params, func(p ir.Param) bool { return p.Pointee != ir.Void }) {
		for _, p := range f.Params {
			w.put(w.typ(p.Pointee))
		}
		w.record(weftPointees)
	}
	w.out.End()
}
