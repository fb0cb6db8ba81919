package spirv

import (
	"encoding/binary"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// A typ is a type of SPIR-V. A handle is always a target extension type.
type typ struct {
	ir.Type
	pointee ir.Type // of a pointer; Void for any other type
}

func pointerTo(pointee ir.Type, space ir.Space) typ { return typ{ir.Ptr(space), pointee} }

// A val is a value that has been written.
type val struct {
	id uint32
	typ
}

// declarations has the ids of what is declared outside functions.
type declarations struct {
	recent         [256]val // of typeIDs
	typeIDs        map[typ]uint32
	handles        map[ir.Type]ir.Type // by opaque struct; Void if it is none
	unique         map[string]uint32   // types and constants, by their words
	numbers        map[number]uint32
	literals       map[uint32]uint64 // the integer constants, by id
	isSpec         map[uint32]bool   // specialisation constants, and what depends on an address
	openCLSet      uint32
	extendedByName map[string]*spec.Entry
	files          []uint32

	funcs    []funcInfo
	vars     []val
	data     []val // of m.Data
	builtIns map[uint32]val
	nodes    map[uint32]*node
}

func (d *declarations) init(m *ir.Module) {
	d.typeIDs, d.handles, d.unique = map[typ]uint32{}, map[ir.Type]ir.Type{}, map[string]uint32{}
	d.numbers, d.literals, d.isSpec = map[number]uint32{}, map[uint32]uint64{}, map[uint32]bool{}
	d.builtIns, d.nodes, d.files = map[uint32]val{}, map[uint32]*node{}, make([]uint32, len(m.Files))
	d.extendedByName = map[string]*spec.Entry{}
	d.funcs, d.vars, d.data = make([]funcInfo, len(m.Funcs)), make([]val, len(m.Globals)), make([]val, m.Data.NumValues())
}

// plain returns the typ that t has in memory and in aggregates.
func (w *writer) plain(t ir.Type) typ {
	switch t.Kind() {
	case ir.KindPtr:
		return typ{t, ir.I8}
	case ir.KindHandle:
		if h := w.types.Info(t); h.Opaque {
			return w.pointing(w.types.AsPointer(t), h.Fields[0])
		}
	}
	return typ{Type: t}
}

// pointing returns the typ of a value of type t that is inferred to point to pointee.
func (w *writer) pointing(t, pointee ir.Type) typ {
	if pointee.Kind() == ir.KindStruct && w.types.Info(pointee).Opaque && t.Kind() != ir.KindHandle && !t.IsVector() {
		h, ok := w.handles[pointee]
		if !ok {
			h = handleNamed(w.types, w.types.Info(pointee).Name)
			w.handles[pointee] = h
		}
		if h != ir.Void {
			return typ{Type: h}
		}
	}
	if t.IsPtr() {
		return typ{t, pointee}
	}
	return w.plain(t)
}

// typOf returns the typ that the value v of f should have, or for None that of f's result.
func (w *writer) typOf(f *ir.Func, v ir.Value) typ {
	t := f.Type(v)
	if v == ir.None {
		t = f.Result()
	}
	if f == w.m.Data || !t.IsPtr() && (t != ir.I32 || f.Op(v) != ir.OpParam) {
		return w.plain(t)
	}
	return w.pointing(t, w.pointees.Of(f, v))
}

func (w *writer) handle(name string, ints ...uint32) typ {
	return typ{Type: w.types.Intern(ir.TypeInfo{Kind: ir.KindHandle, Name: handlePrefix + name, Ints: ints})}
}

// declare returns the id of a type or a constant, and adds it if it is new. A constant starts with its type.
func (w *writer) declare(op spec.Op, words ...uint32) uint32 {
	key := binary.LittleEndian.AppendUint16(make([]byte, 0, 64), uint16(op))
	for _, word := range words {
		key = binary.LittleEndian.AppendUint32(key, word)
	}
	id, ok := w.unique[string(key)]
	if !ok {
		id = w.declareAnew(op, words...)
		w.unique[string(key)] = id
	}
	return id
}

func (w *writer) declareAnew(op spec.Op, words ...uint32) uint32 {
	w.need(op.Entry())
	id, rest := w.newID(), []uint32(nil)
	more := map[spec.Op]spec.Op{
		spec.OpTypeStruct: spec.OpTypeStructContinuedINTEL, spec.OpConstantComposite: spec.OpConstantCompositeContinuedINTEL,
		spec.OpSpecConstantComposite: spec.OpSpecConstantCompositeContinuedINTEL,
	}[op]
	const most = maxWords - 3
	if more != 0 && len(words) > most {
		w.need(more.Entry())
		words, rest = words[:most], words[most:]
	}
	if typed, _ := op.Entry().Operands.Result(); typed {
		w.globals.addResult(op, words[0], id, words[1:]...)
	} else {
		w.globals.add(op, append([]uint32{id}, words...)...)
	}
	for ; len(rest) > 0; rest = rest[min(len(rest), most):] {
		w.globals.add(more, rest[:min(len(rest), most)]...)
	}
	return id
}

func (w *writer) typeID(t typ) uint32 {
	slot := &w.recent[(uint32(t.Type)^uint32(t.pointee)<<7)*0x9e3779b1>>24]
	if slot.typ == t && slot.id != 0 {
		return slot.id
	}
	id, ok := w.typeIDs[t]
	if !ok {
		id = w.declareType(t)
		w.typeIDs[t] = id
	}
	*slot = val{id, t}
	return id
}

func (w *writer) plainID(t ir.Type) uint32 { return w.typeID(w.plain(t)) }

func (w *writer) declareType(t typ) uint32 {
	if t.IsVector() {
		return w.vectorType(w.typeID(typ{t.Elem(), t.pointee}), t.Type)
	}
	switch t.Kind() {
	case ir.KindVoid:
		return w.declare(spec.OpTypeVoid)
	case ir.KindInt:
		return w.intType(t.Bits())
	case ir.KindFloat:
		return w.floatType(t.Bits())
	case ir.KindBFloat:
		w.capabilityFor(spec.CapabilityBFloat16TypeKHR, "bfloat")
		return w.declare(spec.OpTypeFloat, 16, spec.FPEncodingBFloat16KHR)
	case ir.KindPtr:
		return w.declare(spec.OpTypePointer, w.storageClass(t.Space()), w.plainID(t.pointee))
	case ir.KindArray:
		info, length := *w.types.Info(t.Type), ir.I32
		if info.Len >= 1<<31 {
			length = ir.I64
		}
		return w.declare(spec.OpTypeArray, w.plainID(info.Elem), w.number(length, uint64(max(info.Len, 1))).id)
	case ir.KindStruct:
		return w.structType(*w.types.Info(t.Type))
	case ir.KindFunc:
		info := *w.types.Info(t.Type)
		return w.declare(spec.OpTypeFunction, mapped(append([]ir.Type{info.Elem}, info.Fields...), w.plainID)...)
	case ir.KindHandle:
		return w.handleType(*w.types.Info(t.Type), w.plainID)
	}
	failf("the type %v is not supported", t.Type)
	return 0
}

func (w *writer) storageClass(space ir.Space) uint32 {
	if (space == deviceOnly || space == hostOnly) && !w.isAskedFor(spec.CapabilityUSMStorageClassesALTERA) {
		space = ir.Global
	}
	if int(space) >= len(storageClasses) || spec.StorageClass.Values().Find(storageClasses[space]) == nil {
		failf("address space %d is not supported", space)
	}
	w.needEnumerant(spec.StorageClass, storageClasses[space])
	return storageClasses[space]
}

func (w *writer) intType(width int) uint32 {
	switch width {
	case 1:
		return w.declare(spec.OpTypeBool)
	case 8:
		w.capability(spec.CapabilityInt8)
	case 16:
		w.capability(spec.CapabilityInt16)
	case 32:
	case 64:
		w.capability(spec.CapabilityInt64)
	default:
		if width == 4 && w.canUse(spec.CapabilityInt4TypeINTEL) {
			w.capability(spec.CapabilityInt4TypeINTEL)
		} else {
			w.capability(spec.CapabilityArbitraryPrecisionIntegersALTERA)
		}
	}
	return w.declare(spec.OpTypeInt, uint32(width), 0)
}

func (w *writer) floatType(width int) uint32 {
	switch width {
	case 16:
		w.capability(spec.CapabilityFloat16Buffer) // see define
	case 32:
	case 64:
		w.capability(spec.CapabilityFloat64)
	default:
		failf("floating-point numbers of %d bits are not supported", width)
	}
	return w.declare(spec.OpTypeFloat, uint32(width))
}

func (w *writer) vectorType(elem uint32, t ir.Type) uint32 {
	if t.IsPtr() {
		w.capability(spec.CapabilityMaskedGatherScatterINTEL)
	}
	switch n := t.Lanes(); {
	case n == 8 || n == 16:
		w.capability(spec.CapabilityVector16)
	case n >= 2 && n <= 4:
	case w.canUse(spec.CapabilityLongVectorEXT):
		if w.capability(spec.CapabilityLongVectorEXT); n == 1 {
			return w.declare(spec.OpTypeVectorIdEXT, elem, w.uint(1).id)
		}
	default:
		w.capability(spec.CapabilityVectorAnyINTEL)
	}
	return w.declare(spec.OpTypeVector, elem, uint32(t.Lanes()))
}

func (w *writer) structType(info ir.TypeInfo) uint32 {
	if info.Opaque {
		return w.declare(spec.OpTypeOpaque, appendString(nil, info.Name)...)
	}
	id := w.declareAnew(spec.OpTypeStruct, mapped(info.Fields, w.plainID)...)
	if w.name(id, info.Name); info.Packed {
		w.decorate(id, spec.DecorationCPacked)
	}
	return id
}

// handleType declares the OpType that h names. Its types are the first operands, and its numbers the rest.
func (w *writer) handleType(h ir.TypeInfo, typeID func(ir.Type) uint32) uint32 {
	name, isSPIRV := strings.CutPrefix(h.Name, handlePrefix)
	op, ok := spec.OpNamed("Type" + name)
	if !isSPIRV || !ok {
		failf("the type target(%q) is not supported", h.Name)
	}
	if wrapsImage(op) {
		h.Name = imageHandle
		return w.declare(op, w.handleType(h, typeID))
	}
	words, kinds := mapped(h.Fields, typeID), op.Entry().Operands.Inputs()
	if n := len(words) + len(h.Ints); n < kinds.Required() || len(words) > strings.Count(string(kinds), string(spec.ID)) {
		failf("the type target(%q) has the wrong parameters", h.Name)
	}
	for range words {
		kinds.Next()
	}
	for _, n := range h.Ints {
		switch kind, ok := kinds.Next(); {
		case !ok:
			failf("the type target(%q) has too many parameters", h.Name)
		case kind == spec.ID:
			n = w.uint(n).id
		case kind.IsEnum():
			w.needEnumerant(kind, n)
		}
		words = append(words, n)
	}
	w.handleNeeds(op, &h)
	return w.declare(op, words...)
}

// handleNeeds adds the capabilities that the grammar leaves to the specification's text.
func (w *writer) handleNeeds(op spec.Op, h *ir.TypeInfo) {
	switch op {
	case spec.OpTypeImage:
		if w.capability(spec.CapabilityImageBasic); len(h.Ints) > imageAccess && h.Ints[imageAccess] == 2 {
			w.capability(spec.CapabilityImageReadWrite)
		}
	case spec.OpTypeCooperativeMatrixKHR:
		switch w.component(w.types.Intern(*h)) {
		case ir.F16:
			w.capability(spec.CapabilityFloat16)
		case ir.BF16:
			w.capability(spec.CapabilityBFloat16CooperativeMatrixKHR)
		case ir.Int(4):
			w.capability(spec.CapabilityInt4CooperativeMatrixINTEL)
		}
	}
}
