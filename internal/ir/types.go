package ir

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A TypeInfo describes an array, struct, function or handle type.
type TypeInfo struct {
	Kind     Kind
	Name     string   // of a named struct or a handle
	Elem     Type     // an array's element, a function's result
	Len      int64    // of an array
	Fields   []Type   // of a struct; the parameters of a function or a handle
	Ints     []uint32 // a handle's integer parameters
	Packed   bool
	Opaque   bool // a named struct with no body; a handle that is a typed pointer to one, into the space Ints[0]
	Variadic bool

	size, align int64
	offsets     []int64
}

// Types holds a module's compound types and lays out all types in memory, as
// OpenCL does with 64-bit pointers. The zero value is ready to use.
type Types struct {
	infos []TypeInfo
	index map[string]Type
}

// MaxSize is where the size of a type stops growing, so that sums and small
// multiples of sizes never overflow. No device has an object so large.
const MaxSize = 1 << 48

// Info describes the compound type t. The caller must not change it.
func (ts *Types) Info(t Type) *TypeInfo { return &ts.infos[t.payload()] }

// All returns the compound types in the order they were made.
func (ts *Types) All() []Type {
	all := make([]Type, len(ts.infos))
	for i := range all {
		all[i] = Type(ts.infos[i].Kind) | Type(i)<<kindBits
	}
	return all
}

// Clone returns a table with the same types, to which more can be added without changing ts.
func (ts *Types) Clone() *Types { return &Types{slices.Clip(ts.infos), maps.Clone(ts.index)} }

// Array returns the type of n elements of elem.
func (ts *Types) Array(elem Type, n int64) Type {
	return ts.Intern(TypeInfo{Kind: KindArray, Elem: elem, Len: n})
}

// Struct returns the unnamed struct of the given fields.
func (ts *Types) Struct(fields ...Type) Type {
	return ts.Intern(TypeInfo{Kind: KindStruct, Fields: fields})
}

// Func returns a function type.
func (ts *Types) Func(result Type, params ...Type) Type {
	return ts.Intern(TypeInfo{Kind: KindFunc, Elem: result, Fields: params})
}

// Intern returns the type that info describes, and keeps info's slices.
// Pointers are opaque, so no type contains itself and a struct's body is known
// when it is made. Two structs may share a name and differ in their bodies.
func (ts *Types) Intern(info TypeInfo) Type {
	var buf [64]byte
	key := info.appendKey(buf[:0])
	if t, ok := ts.index[string(key)]; ok {
		return t
	}
	if ts.index == nil {
		ts.index = map[string]Type{}
	}
	t := Type(info.Kind) | Type(len(ts.infos))<<kindBits
	ts.layOut(&info)
	ts.infos = append(ts.infos, info)
	ts.index[string(key)] = t
	return t
}

func (info *TypeInfo) appendKey(key []byte) []byte {
	key = append(key, byte(info.Kind), byte(bit(info.Packed)|bit(info.Opaque)<<1|bit(info.Variadic)<<2))
	for _, n := range [...]int64{int64(info.Elem), info.Len, int64(len(info.Fields)), int64(len(info.Ints))} {
		key = binary.AppendVarint(key, n)
	}
	for _, t := range info.Fields {
		key = binary.LittleEndian.AppendUint32(key, uint32(t))
	}
	for _, n := range info.Ints {
		key = binary.LittleEndian.AppendUint32(key, n)
	}
	return append(key, info.Name...)
}

func (ts *Types) layOut(info *TypeInfo) {
	info.size, info.align, info.offsets = 0, 1, nil
	switch info.Kind {
	case KindHandle:
		info.size, info.align = 8, 8
	case KindArray:
		info.size, info.align = MaxSize, ts.Align(info.Elem)
		if elem := ts.Size(info.Elem); elem == 0 || info.Len <= MaxSize/elem {
			info.size = elem * info.Len
		}
	case KindStruct:
		info.offsets = make([]int64, len(info.Fields))
		for i, t := range info.Fields {
			if !info.Packed {
				info.size = AlignUp(info.size, ts.Align(t))
				info.align = max(info.align, ts.Align(t))
			}
			info.offsets[i] = info.size
			info.size = min(info.size+ts.Size(t), MaxSize)
		}
		info.size = AlignUp(info.size, info.align)
	}
}

// Size returns the distance between elements of an array of t.
func (ts *Types) Size(t Type) int64 {
	if t.Kind() >= KindArray {
		return ts.Info(t).size
	}
	return AlignUp(int64(t.Bytes()), ts.Align(t))
}

// Align returns the natural alignment of t.
func (ts *Types) Align(t Type) int64 {
	switch {
	case t.Kind() >= KindArray:
		return ts.Info(t).align
	case t.IsInt() && !t.IsVector():
		return min(ceilPow2(t.Bytes()), 8)
	}
	return ceilPow2(t.Bytes())
}

// Len returns the number of members of a struct, array or vector.
func (ts *Types) Len(t Type) int64 {
	switch t.Kind() {
	case KindArray:
		return ts.Info(t).Len
	case KindStruct:
		return int64(len(ts.Info(t).Fields))
	}
	return int64(t.Lanes())
}

// Member returns the type and byte offset of member i of a struct, array or vector.
func (ts *Types) Member(t Type, i int64) (Type, int64) {
	elem := t.Elem()
	switch t.Kind() {
	case KindStruct:
		info := ts.Info(t)
		return info.Fields[i], info.offsets[i]
	case KindArray:
		elem = ts.Info(t).Elem
	}
	return elem, i * ts.Size(elem)
}

// AsPointer returns the pointer type that a handle was made from, and any other type itself.
func (ts *Types) AsPointer(t Type) Type {
	if t.Kind() == KindHandle && ts.Info(t).Opaque {
		return Ptr(Space(ts.Info(t).Ints[0]))
	}
	return t
}

// String spells t for a message.
func (ts *Types) String(t Type) string {
	if t.Kind() < KindArray {
		return t.String()
	}
	info := ts.Info(t)
	switch {
	case info.Kind == KindArray:
		return fmt.Sprintf("[%d x %s]", info.Len, ts.String(info.Elem))
	case info.Kind == KindHandle:
		return fmt.Sprintf("target(%q)", info.Name)
	case info.Name != "":
		return "%" + info.Name
	}
	fields := make([]string, len(info.Fields))
	for i, field := range info.Fields {
		fields[i] = ts.String(field)
	}
	if info.Kind == KindFunc {
		return ts.String(info.Elem) + " (" + strings.Join(fields, ", ") + ")"
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
