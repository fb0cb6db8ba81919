package llvm

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// This file reads types and attributes.

type typeTable struct {
	typeRecords []typeRecord
	structs     map[string]uint64 // by name
}

type typeRecord struct {
	code       uint64
	ops        []uint64
	name       string
	t          ir.Type
	busy, done bool
}

func (r *reader) typeBlock() {
	r.structs = map[string]uint64{}
	name, unnamed := "", 0
	for r.in.Enter(); r.next(); {
		switch code := r.in.Code; code {
		case typeCount:
		case typeName:
			name = r.rest()
		default:
			if code == typeOpaque || code == typeNamedStruct {
				if name == "" {
					name, unnamed = strconv.Itoa(unnamed), unnamed+1
				}
				r.structs[name] = uint64(len(r.typeRecords))
				r.noteTypeName(name)
			}
			r.typeRecords, name = append(r.typeRecords, typeRecord{code: code, ops: slices.Clone(r.ops), name: name}), ""
		}
	}
}

// structNamed returns the struct that clang gave a name, or Void if there is none or several.
func (r *reader) structNamed(name string) ir.Type {
	if id, ok := r.structs[name]; ok && !r.suffixed[name] {
		return r.typeAt(id)
	}
	return ir.Void
}

// typ takes a type.
func (r *reader) typ() ir.Type { return r.typeAt(r.op()) }

func (r *reader) typeAt(id uint64) ir.Type {
	if id >= uint64(len(r.typeRecords)) {
		r.fail("type %d is not defined", id)
	}
	record := &r.typeRecords[id]
	if !record.done {
		if record.busy {
			r.fail("type %d contains itself", id)
		}
		ops := r.ops
		r.nest()
		record.busy, r.ops = true, record.ops
		record.t, record.done = r.makeType(record), true
		r.nesting--
		r.ops = ops
	}
	return record.t
}

func (r *reader) makeType(record *typeRecord) ir.Type {
	info := ir.TypeInfo{Kind: ir.KindStruct, Name: record.name}
	switch record.code {
	case typeInt:
		if width := r.bounded("an integer's width", maxIntWidth); width > 0 {
			return ir.Int(int(width))
		}
		r.fail("an integer has no bits")
	case typePointer:
		return ir.Ptr(r.space())
	case typeTypedPointer:
		var opaque ir.Type
		if id := r.op(); listed(r, "type", r.typeRecords, id).code == typeOpaque { // others may lead back here
			opaque = r.typeAt(id)
		}
		return r.pointerTo(opaque, ir.Space(r.within("an address space", r.optional(), maxSpace)))
	case typeVector:
		n, elem := r.op(), r.types.AsPointer(r.typ())
		if r.optional() != 0 {
			r.fail("'vscale' is not supported")
		}
		return r.vectorOf(elem, n)
	case typeArray:
		info = ir.TypeInfo{Kind: ir.KindArray, Len: int64(r.bounded("an array's length", math.MaxInt64)), Elem: r.element()}
	case typeOpaque:
		info.Opaque = true
	case typeStruct, typeNamedStruct:
		for info.Packed = r.op() != 0; len(r.ops) > 0; {
			info.Fields = append(info.Fields, r.element())
		}
	case typeFunc:
		for info = (ir.TypeInfo{Kind: ir.KindFunc, Variadic: r.op() != 0, Elem: r.typ()}); len(r.ops) > 0; {
			info.Fields = append(info.Fields, r.typ())
		}
	case typeHandle:
		info.Kind = ir.KindHandle
		for range r.op() {
			info.Fields = append(info.Fields, r.typ())
		}
		for len(r.ops) > 0 {
			info.Ints = append(info.Ints, uint32(r.bounded("a type's parameter", math.MaxUint32)))
		}
	default:
		word := at(simpleTypes[:], record.code)
		if t, ok := simpleType(word); ok {
			return t
		}
		r.unsupported("type", word, record.code)
	}
	return r.intern(info)
}

// unsupported refuses a record by its name, if it has one.
func (r *reader) unsupported(what, name string, code uint64) {
	if name != "" {
		r.fail("'%s' is not supported", name)
	}
	r.fail("the %s with code %d is not supported", what, code)
}

func (r *reader) vectorOf(elem ir.Type, n uint64) ir.Type {
	if fault := r.vectorFault(elem, n); fault != "" {
		r.fail("%s", fault)
	}
	return ir.Vector(elem, int(n))
}

func (r *reader) element() ir.Type {
	t := r.typ()
	if !hasValues(t) || t == ir.Token {
		r.fail("a member cannot have type %s", r.types.String(t))
	}
	return t
}

// signature takes a function type, and also returns the numbers of its parameters' types.
func (r *reader) signature() (ir.Type, []uint64) {
	id := r.op()
	t := r.typeAt(id)
	if t.Kind() != ir.KindFunc {
		r.fail("%s is not a function type", r.types.String(t))
	}
	return t, r.typeRecords[id].ops[2:]
}

// pointee returns what a typed pointer points to, or Void.
func (r *reader) pointee(id uint64) ir.Type {
	if record := &r.typeRecords[id]; record.code == typeTypedPointer && record.t.IsPtr() {
		return r.typeAt(record.ops[0])
	}
	return ir.Void
}

// An attrGroup holds the attributes of one slot. Some files have their types only later, so it keeps their numbers.
type attrGroup struct {
	slot  uint64
	attrs ir.Attrs
	types []uint64 // beside attrs, if any has a type: its number plus one, or 0
}

func (r *reader) attrGroup() {
	id := r.op()
	g := attrGroup{slot: r.op()}
	for len(r.ops) > 0 {
		r.within("the number of attributes", uint64(len(g.attrs)), maxAttrs)
		a, typ := r.attr()
		if g.attrs = append(g.attrs, a); !a.Quoted && attrFormOf(a.Key) == typeAttr {
			g.types = append(append(g.types, make([]uint64, len(g.attrs)-1-len(g.types))...), typ)
		}
	}
	g.attrs = slices.Clip(g.attrs)
	r.groups[id] = g
}

func (r *reader) attr() (a ir.Attr, typ uint64) {
	form := r.op()
	if form == stringForm || form == pairForm {
		if a = (ir.Attr{Key: r.terminated(), Quoted: true}); form == pairForm {
			a.Value = r.terminated()
		}
		return a, 0
	}
	code := r.op()
	if a.Key = at(attrNames[:], code); a.Key == "" {
		r.unsupported("attribute", "", code)
	}
	switch form {
	case keyForm, untypedForm:
	case intForm:
		a.Value = attrValue(a.Key, r.op())
	case typeForm:
		typ = r.op() + 1
	case rangeForm:
		width := r.bounded("an integer's width", maxIntWidth)
		a.Value = "i" + strconv.FormatUint(width, 10) + " " + r.bounds(width)
	case rangeListForm:
		var ranges []string
		for n, width := r.op(), r.bounded("an integer's width", maxIntWidth); n > 0; n-- {
			ranges = append(ranges, "("+r.bounds(width)+")")
		}
		a.Value = strings.Join(ranges, ", ")
	default:
		r.unsupported("form of attribute", "", form)
	}
	if n, err := strconv.ParseUint(a.Value, 10, 64); attrFormOf(a.Key) == alignAttr && (err != nil || n == 0 || n&(n-1) != 0 || n > 1<<32) {
		r.fail("an alignment must be a power of two, at most 2^32")
	}
	return a, typ
}

// terminated takes a string that ends with a zero.
func (r *reader) terminated() string {
	s := r.text(uint64(slices.Index(r.ops, 0)))
	r.op()
	return s
}

// bounds takes the ends of a range of integers.
func (r *reader) bounds(width uint64) string {
	words := uint64(1<<32 | 1)
	if width > 64 {
		words = r.op()
	}
	return r.wideInt(words&math.MaxUint32, width).String() + ", " + r.wideInt(words>>32, width).String()
}

// wideInt takes a signed integer of the given width, in so many words.
func (r *reader) wideInt(words, width uint64) *big.Int {
	n := new(big.Int)
	for i := range r.within("the number of an integer's words", words, maxIntWidth/64) {
		word := new(big.Int).SetUint64(uint64(decodeSigned(r.op())))
		n.Or(n, word.Lsh(word, uint(64*i)))
	}
	r.expand(int(width / 8))
	return signedIn(n, int(max(width, 1)))
}

func (r *reader) attrList() {
	list := make([]attrGroup, len(r.ops))
	for i, id := range r.ops {
		g, ok := r.groups[id]
		if !ok || r.in.Code != attrListEntry {
			r.fail("attribute group %d is not defined", id)
		}
		list[i] = g
	}
	slices.SortStableFunc(list, func(a, b attrGroup) int { return int(int64(uint32(a.slot)) - int64(uint32(b.slot))) })
	r.attrLists = append(r.attrLists, slices.CompactFunc(list, func(a, b attrGroup) bool { return uint32(a.slot) == uint32(b.slot) }))
}

// site returns a list of attributes, for a function with parameters of the given types that is given n arguments.
func (r *reader) site(list uint64, params []uint64, n int) (site ir.CallSite) {
	for _, g := range countedFromOne(r, "attribute list", r.attrLists, list) {
		attrs, slot := g.attrs, uint64(uint32(g.slot))
		if r.expand(1 + len(g.types)); g.types != nil {
			attrs = slices.Clone(attrs)
		}
		for i, typ := range g.types {
			switch a := &attrs[i]; {
			case a.Quoted || attrFormOf(a.Key) != typeAttr:
			case typ != 0:
				a.Type = r.typeAt(typ - 1)
			case slot-1 < uint64(len(params)) && r.pointee(params[slot-1]) != ir.Void: // before LLVM 12
				a.Type = r.pointee(params[slot-1])
			default:
				r.fail("'%s' needs a type", a.Key)
			}
		}
		switch {
		case slot == functionSlot:
			site.Attrs = attrs
		case slot == resultSlot:
			site.ResultAttrs = attrs
		case slot <= uint64(n):
			setArgAttrs(&site, int(slot-1), attrs)
		}
	}
	return site
}
