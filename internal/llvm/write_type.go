package llvm

import (
	"encoding/binary"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// This file writes types and attributes. Each is numbered by its record, which is kept as a string.

func encodeRecord(ops ...uint64) []byte {
	var data []byte
	for _, op := range ops {
		data = binary.AppendUvarint(data, op)
	}
	return data
}

func decodeRecord(record string) (ops []uint64) {
	for data := []byte(record); len(data) > 0; {
		op, n := binary.Uvarint(data)
		ops, data = append(ops, op), data[n:]
	}
	return ops
}

func appendText(ops []uint64, text string) []uint64 {
	for _, c := range []byte(text) {
		ops = append(ops, uint64(c))
	}
	return ops
}

// typeRecord returns the number of a type, given its name, code and operands.
func (w *writer) typeRecord(name string, record ...uint64) uint64 {
	return w.typeList.index(string(encodeRecord(append(appendText([]uint64{uint64(len(name))}, name), record...)...)))
}

func (w *writer) typ(t ir.Type) uint64 {
	recent := &w.recentTypes[uint32(t)*0x9e3779b1>>26]
	if recent.t != t || t == ir.Void {
		recent.id = w.lookUpType(t)
		recent.t = t
	}
	return recent.id
}

func (w *writer) lookUpType(t ir.Type) uint64 {
	id, ok := w.typeIDs[t]
	switch {
	case ok:
		return id
	case t.IsVector():
		id = w.typeRecord("", typeVector, uint64(t.Lanes()), w.typ(t.Elem()))
	case t.IsInt():
		id = w.typeRecord("", typeInt, uint64(t.Bits()))
	case w.types.AsPointer(t).IsPtr():
		id = w.typeRecord("", typePointer, uint64(w.types.AsPointer(t).Space()))
	case t.Kind() < ir.KindArray:
		id = w.typeRecord("", uint64(slices.Index(simpleTypes[:], t.String())))
	default:
		id = w.compoundType(w.types.Info(t))
	}
	w.typeIDs[t] = id
	return id
}

func (w *writer) compoundType(info *ir.TypeInfo) uint64 {
	var record []uint64
	switch {
	case info.Kind == ir.KindArray:
		record = []uint64{typeArray, uint64(info.Len), w.typ(info.Elem)}
	case info.Kind == ir.KindFunc:
		record = []uint64{typeFunc, bit(info.Variadic), w.typ(info.Elem)}
	case info.Kind == ir.KindHandle:
		record = []uint64{typeHandle, uint64(len(info.Fields))}
	case info.Opaque:
		record = []uint64{typeOpaque, 0}
	case info.Name != "":
		record = []uint64{typeNamedStruct, bit(info.Packed)}
	default:
		record = []uint64{typeStruct, bit(info.Packed)}
	}
	for _, field := range info.Fields {
		record = append(record, w.typ(field))
	}
	for _, n := range info.Ints {
		record = append(record, uint64(n))
	}
	return w.typeRecord(info.Name, record...)
}

func (w *writer) typeBlock() {
	w.typ(ir.Ptr(0)) // LLVM 15 takes pointers to be typed until it meets one that is not
	w.out.Enter(typeBlock)
	w.out.Record(typeCount, uint64(len(w.typeList.items)))
	for _, item := range w.typeList.items {
		ops := decodeRecord(item)
		name, record := ops[1:][:ops[0]], ops[1+ops[0]:]
		if slices.ContainsFunc(name, func(c uint64) bool { return !isDigit(byte(c)) }) { // a number is no name
			w.out.Record(typeName, name...)
		}
		w.out.Record(record[0], record[1:]...)
	}
	w.out.End()
}

// attrList returns the number of a list of attributes, from 1; or 0 if it is empty.
func (w *writer) attrList(site *ir.CallSite) uint64 {
	var groups []uint64
	group := func(slot uint64, attrs ir.Attrs) {
		if len(attrs) == 0 {
			return
		}
		ops := []uint64{slot}
		for _, a := range attrs {
			ops = w.attr(ops, a)
		}
		if len(ops) > 1 {
			groups = append(groups, w.groups.fromOne(string(encodeRecord(ops...))))
		}
	}
	group(functionSlot, site.Attrs)
	group(resultSlot, site.ResultAttrs)
	for i, attrs := range site.ArgAttrs {
		group(uint64(i+1), attrs)
	}
	return w.attrLists.fromOne(string(encodeRecord(groups...)))
}

func (w *writer) attr(ops []uint64, a ir.Attr) []uint64 {
	switch code := attrCodes()[a.Key]; {
	case a.Quoted || code == 0:
		if ops = append(appendText(append(ops, stringForm+bit(a.Value != "")), a.Key), 0); a.Value != "" {
			ops = append(appendText(ops, a.Value), 0)
		}
	case code > lastWrittenAttr:
		for _, key := range olderAttrs(a) {
			if key != "" {
				ops = append(ops, keyForm, attrCodes()[key])
			}
		}
	case attrFormOf(a.Key) == typeAttr:
		ops = append(ops, typeForm, code, w.typ(a.Type))
	default:
		if n, ok := attrNumber(a); ok {
			return append(ops, intForm, code, n)
		}
		ops = append(ops, keyForm, code)
	}
	return ops
}

func (w *writer) attrBlocks() {
	w.out.Enter(attrGroupBlock)
	for i, group := range w.groups.items {
		w.out.Record(attrGroupEntry, append([]uint64{uint64(i + 1)}, decodeRecord(group)...)...)
	}
	w.out.End()
	w.out.Enter(attrListBlock)
	for _, groups := range w.attrLists.items {
		w.out.Record(attrListEntry, decodeRecord(groups)...)
	}
	w.out.End()
}
