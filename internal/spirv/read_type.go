package spirv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// typ returns the type that id names.
func (r *reader) typ(id uint32) ir.Type {
	t := r.def(id).typ
	if t == ir.Token || t == ir.Void && r.instOf(id).op != spec.OpTypeVoid {
		failf("%%%d is not a type", id)
	}
	return t
}

// typeID returns the id of the type of the value id.
func (r *reader) typeID(id uint32) uint32 {
	t := r.instOf(id).typ
	if t == 0 {
		failf("%%%d is not a value", id)
	}
	return t
}

// pointee returns what the pointer type id points to; for void, or an untyped pointer, bytes.
func (r *reader) pointee(id uint32) ir.Type {
	in := r.instOf(id)
	if in.op == spec.OpTypeVector {
		in = r.instOf(in.args[0])
	}
	switch in.op {
	case spec.OpTypePointer:
		return cmp.Or(r.typ(in.args[1]), ir.I8)
	case spec.OpTypeUntypedPointerKHR:
		return ir.I8
	}
	failf("%%%d is not a pointer type", id)
	return ir.Void
}

func (r *reader) space(class uint32) ir.Space {
	space := slices.Index(storageClasses[:], class)
	switch {
	case class == spec.StorageClassInput: // see builtInCopy
		return ir.Private
	case class == spec.StorageClassPrivate && r.Env != Devices:
		return ir.Private
	case space < 0:
		failf("storage class %d is not supported", class)
	case r.Env == Devices && (ir.Space(space) == deviceOnly || ir.Space(space) == hostOnly):
		return ir.Global
	case ir.Space(space) == codeSpace: // where functions are in LLVM
		return 0
	}
	return ir.Space(space)
}

func (r *reader) declareType(in inst) {
	depth := ir.Value(0)
	member := func(id uint32) ir.Type {
		if id == in.id {
			failf("a type contains itself")
		}
		t := r.typ(id)
		if depth = max(depth, r.def(id).value+1); depth > maxDepth {
			failf("types nest deeper than the limit of %d", maxDepth)
		}
		return t
	}
	stored := func(id uint32) ir.Type {
		t := member(id)
		if t == ir.Void || t.Kind() == ir.KindFunc {
			failf("%%%d is not the type of a value", id)
		}
		return t
	}
	var t ir.Type
	switch a := in.args; in.op {
	case spec.OpTypeVoid:
	case spec.OpTypeBool:
		t = ir.I1
	case spec.OpTypeInt:
		if a[0] == 0 || a[0] > maxWidth {
			failf("an integer cannot have %d bits; the limit is %d", a[0], maxWidth)
		}
		t = ir.Int(int(a[0]))
	case spec.OpTypeFloat:
		t = floatType(a)
	case spec.OpTypeVector:
		t = vectorType(member(a[0]), uint64(a[1]))
	case spec.OpTypeVectorIdEXT:
		t = vectorType(member(a[0]), r.literal(a[1]))
	case spec.OpTypeArray:
		t = r.types.Array(stored(a[0]), int64(min(r.literal(a[1]), ir.MaxSize)))
	case spec.OpTypeStruct:
		t = r.types.Intern(ir.TypeInfo{
			Kind: ir.KindStruct, Name: cmp.Or(r.name(in.id), "structtype"), Packed: r.has(in.id, spec.DecorationCPacked),
			Fields: mapped(r.continued(in, spec.OpTypeStructContinuedINTEL), stored),
		})
	case spec.OpTypeOpaque:
		name, _ := r.str(a)
		t = r.types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: cmp.Or(name, "opaque"), Opaque: true})
	case spec.OpTypePointer, spec.OpTypeUntypedPointerKHR:
		t = ir.Ptr(r.space(a[0]))
	case spec.OpTypeFunction:
		t = r.types.Func(member(a[0]), mapped(a[1:], stored)...)
	case spec.OpTypeMatrix:
		t = r.types.Array(stored(a[0]), int64(a[1]))
	default:
		t = r.handleType(in, member)
	}
	d := r.def(in.id)
	d.typ, d.value = t, depth
}

func floatType(a []uint32) ir.Type {
	switch {
	case len(a) == 1 && (a[0] == 16 || a[0] == 32 || a[0] == 64):
		return ir.Float(int(a[0]))
	case len(a) == 1:
	case a[0] == 16 && a[1] == spec.FPEncodingBFloat16KHR:
		return ir.BF16
	case a[0] == 8 && (a[1] == spec.FPEncodingFloat8E4M3EXT || a[1] == spec.FPEncodingFloat8E5M2EXT):
		return ir.I8 // see float8Name
	}
	failf("floating-point numbers of that width or encoding are not supported")
	return ir.Void
}

func vectorType(elem ir.Type, lanes uint64) ir.Type {
	if lanes == 0 || lanes > ir.MaxLanes || !isLane(elem) || elem.IsVector() || elem.Bits() > ir.MaxElem {
		failf("there is no vector of %d %v", lanes, elem)
	}
	return ir.Vector(elem, int(lanes))
}

// isLane reports whether t is a number or a pointer, or a vector of them.
func isLane(t ir.Type) bool { return t.IsInt() || t.IsFloat() || t.IsPtr() }

// handleType returns the target extension type of any other OpType: the types among
// its operands, and then its numbers.
func (r *reader) handleType(in inst, member func(uint32) ir.Type) ir.Type {
	e := in.op.Entry()
	info := ir.TypeInfo{Kind: ir.KindHandle, Name: handlePrefix + strings.TrimPrefix(e.Name(), "Type")}
	operands := e.Operands.Inputs()
	for _, word := range in.args {
		switch kind, _ := operands.Next(); {
		case kind != spec.ID:
			info.Ints = append(info.Ints, word)
		case isType(r.instOf(word).op):
			info.Fields = append(info.Fields, member(word))
		default:
			info.Ints = append(info.Ints, uint32(r.literal(word)))
		}
	}
	switch {
	case in.op == spec.OpTypeImage && len(info.Ints) == imageAccess:
		info.Ints = append(info.Ints, 0)
	case wrapsImage(in.op) && len(info.Fields) == 1 && info.Fields[0].Kind() == ir.KindHandle:
		image := r.types.Info(info.Fields[0])
		info.Fields, info.Ints = image.Fields, image.Ints
	}
	return r.types.Intern(info)
}

// wrapsImage reports whether the handle of op has the parameters of the image that is its operand.
func wrapsImage(op spec.Op) bool {
	return op == spec.OpTypeSampledImage || op == spec.OpTypeVmeImageINTEL
}
