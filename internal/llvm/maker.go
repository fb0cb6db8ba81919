package llvm

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// The readers' limits.
const (
	maxSource    = 1 << 30 // bytes
	maxNesting   = 256     // of types, constants and metadata written in place
	maxTypeParts = 1 << 20 // in a type written out, where a named struct is one
	maxIntWidth  = 1 << 16
	maxSpace     = 1<<24 - 1
	maxExpansion = 1 << 24 // lanes of splats that are not numbers, bytes of wide integers, and copies of constants
	maxFields    = 64      // named ones, in a node of debug information
	maxAttrs     = 256     // in one list
	maxGroups    = 16      // that one list of attributes names
)

// A maker is what the readers of text and of bitcode share: the module, and the rules for its parts.
type maker struct {
	m      *ir.Module
	types  *ir.Types
	f      *ir.Func                         // where constants go
	refuse func(format string, args ...any) // ends the reading, at its current place

	shapes   map[ir.Type]shape // of the compound types
	suffixed map[string]bool   // the names of types that also occur with a number after them
	files    map[ir.MD]int     // a DIFile's index in Module.Files
	notes    []ir.Note         // a slab to allocate from
	nesting  int
	budget   int // see expand

	noHandles, madeHandles bool
}

// withHandles reads a file of the given size. If that fails after typed pointers have become
// handles, it reads again without: LLVM sees only pointers there, and lets a module mix them with others.
func withHandles(file string, size int, read func(*maker) error) (*ir.Module, error) {
	for noHandles := false; ; noHandles = true {
		m := ir.NewModule(file)
		m.Files = []string{file}
		k := &maker{
			m: m, types: &m.Types, f: m.Data, budget: maxExpansion + size, noHandles: noHandles,
			shapes: map[ir.Type]shape{}, suffixed: map[string]bool{}, files: map[ir.MD]int{},
		}
		switch err := read(k); {
		case err == nil:
			return m, nil
		case !k.madeHandles:
			return nil, err
		}
	}
}

// nest counts a level of nesting. The caller takes it off again.
func (k *maker) nest() {
	if k.nesting++; k.nesting > maxNesting {
		k.refuse("nesting is over the limit of %d levels", maxNesting)
	}
}

// expand accounts for n units of memory that a few bytes of the file ask for.
func (k *maker) expand(n int) int {
	if k.budget -= n; k.budget < 0 {
		k.refuse("the size of splats, wide integers and repeated constants is over the limit of %d", maxExpansion)
	}
	return n
}

// A shape measures a type. Names let a short file describe a vast one.
type shape struct{ depth, parts int }

func (k *maker) intern(info ir.TypeInfo) ir.Type {
	t := k.types.Intern(info)
	if _, ok := k.shapes[t]; ok {
		return t
	}
	s := k.shapes[info.Elem]
	for _, field := range info.Fields {
		s = shape{max(s.depth, k.shapes[field].depth), s.parts + k.shapes[field].parts + 1}
	}
	if s.depth++; info.Kind == ir.KindStruct && info.Name != "" {
		s.parts = 0
	}
	switch {
	case s.depth > maxNesting:
		k.refuse("nesting is over the limit of %d levels", maxNesting)
	case s.parts > maxTypeParts:
		k.refuse("the number of a type's parts is over the limit of %d", maxTypeParts)
	}
	k.shapes[t] = s
	return t
}

// noteTypeName records the name of a struct. LLVM adds a number to one that is taken.
func (k *maker) noteTypeName(name string) {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && isNumeral(name[dot+1:]) {
		k.suffixed[name[:dot]] = true
	}
}

// pointerTo returns the type of a typed pointer: a handle if it is to an opaque
// OpenCL or SPIR-V struct, otherwise a pointer like any other.
func (k *maker) pointerTo(t ir.Type, space ir.Space) ir.Type {
	if t.Kind() == ir.KindStruct && !k.noHandles {
		if info := k.types.Info(t); info.Opaque && (strings.HasPrefix(info.Name, "opencl.") || strings.HasPrefix(info.Name, "spirv.")) {
			k.madeHandles = true
			return k.intern(ir.TypeInfo{Kind: ir.KindHandle, Name: info.Name, Opaque: true, Fields: []ir.Type{t}, Ints: []uint32{uint32(space)}})
		}
	}
	return ir.Ptr(space)
}

// vectorFault says why there is no vector of n elements of elem, if there is none.
func (k *maker) vectorFault(elem ir.Type, n uint64) string {
	switch {
	case n == 0 || n > ir.MaxLanes || elem.IsVector() || !elem.IsInt() && !elem.IsFloat() && !elem.IsPtr():
		return "there is no vector of " + strconv.FormatUint(n, 10) + " x " + k.types.String(elem)
	case elem.Bits() > ir.MaxElem || elem.IsPtr() && elem.Space() > ir.MaxElem:
		return "the width or address space of a vector's elements is over the limit of " + strconv.Itoa(ir.MaxElem)
	}
	return ""
}

// hasValues reports whether there are constants of type t.
func hasValues(t ir.Type) bool {
	return t != ir.Void && t != ir.Label && t != ir.Metadata && t.Kind() != ir.KindFunc
}

// members returns the constant with the given members. Equal lanes make one constant.
func (k *maker) members(t ir.Type, members []ir.Value) ir.Value {
	if bits, ok := splatBits(k.f, t, members); ok {
		return k.f.Const(t, bits)
	}
	return k.f.Aggregate(t, members...)
}

func splatBits(f *ir.Func, t ir.Type, members []ir.Value) (uint64, bool) {
	if !t.IsVector() || len(members) == 0 || slices.ContainsFunc(members, func(v ir.Value) bool { return v != members[0] }) {
		return 0, false
	}
	return f.ConstBits(members[0])
}

// splat returns the constant with lane in each of t's lanes, or lane if t is not a vector.
func (k *maker) splat(t ir.Type, lane ir.Value) ir.Value {
	if bits, ok := k.f.ConstBits(lane); ok {
		return k.f.Const(t, bits)
	}
	if !t.IsVector() {
		return lane
	}
	return k.f.Aggregate(t, slices.Repeat([]ir.Value{lane}, k.expand(t.Lanes()))...)
}

// bigInt returns the constant n, cut to t's width.
func (k *maker) bigInt(t ir.Type, n *big.Int) ir.Value {
	data := make([]byte, k.expand(t.Bytes()))
	if signedIn(n, t.Bits()).IsInt64() {
		return k.f.Int(t, n.Int64())
	}
	n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(t.Bits()))).FillBytes(data)
	slices.Reverse(data)
	return k.f.Bytes(t, string(data))
}

// signedIn cuts n to a signed integer of the given width, and returns it.
func signedIn(n *big.Int, width int) *big.Int {
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(width))
	if n.Mod(n, modulus).Bit(width-1) != 0 {
		n.Sub(n, modulus)
	}
	return n
}

// setParam gives a parameter its attributes, and a kernel's the pointee of its typed pointer.
func setParam(f *ir.Func, i int, attrs ir.Attrs, pointee ir.Type) {
	if f.Params[i].Attrs = attrs; f.IsKernel() && pointee.Kind() != ir.KindFunc {
		f.Params[i].Pointee = pointee
	}
}

// noteOf returns v's note, to change.
func (k *maker) noteOf(v ir.Value) *ir.Note {
	if n := k.f.Note(v); n != nil {
		return n
	}
	if len(k.notes) == cap(k.notes) {
		k.notes = make([]ir.Note, 0, min(2*cap(k.notes)+8, 512))
	}
	k.notes = append(k.notes, ir.Note{})
	k.f.SetNote(v, &k.notes[len(k.notes)-1])
	return &k.notes[len(k.notes)-1]
}

// debugCallKind returns the kind of record that a call to the named function stands for, if any.
func debugCallKind(callee string) (string, bool) {
	kind, ok := strings.CutPrefix(callee, "llvm.dbg.")
	return kind, ok && slices.Contains(recordKinds[:], kind)
}

// sourcePos returns the line that a DILocation names, or zero.
func (k *maker) sourcePos(location ir.MD) ir.Pos {
	meta := &k.m.Meta
	loc := meta.Node(location)
	line, err := strconv.Atoi(field(loc, "line").Text)
	if err != nil {
		return 0
	}
	file := field(meta.Node(field(loc, "scope").Node), "file").Node
	index, ok := k.files[file]
	if !ok {
		if name := field(meta.Node(file), "filename").Text; name != "" && ir.MakePos(len(k.m.Files), 1) != 0 {
			index, k.m.Files = len(k.m.Files), append(k.m.Files, name)
		}
		k.files[file] = index
	}
	if index == 0 {
		return 0
	}
	return ir.MakePos(index, line)
}

// field is [ir.MDNode.Field], but takes bounded time on a long tuple or expression.
func field(n *ir.MDNode, name string) ir.MDField {
	if len(n.Fields) > maxFields {
		return ir.MDField{}
	}
	return n.Field(name)
}
