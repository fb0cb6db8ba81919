package lower

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// valueType returns the type of a value of t. An aggregate's value is its address.
func (l *lowerer) valueType(t types.Type) ir.Type {
	switch t.Kind {
	case types.Array, types.Struct:
		return ir.Ptr(ir.Private)
	case types.Event:
		return l.m.Types.Intern(ir.TypeInfo{Kind: ir.KindHandle, Name: "spirv.Event"})
	}
	return t.IR()
}

// memoryType returns the type of an object of t. It has t's size, but maybe not its alignment.
func (l *lowerer) memoryType(t types.Type) ir.Type {
	switch t.Kind {
	case types.Void, types.Bool:
		return ir.I8
	case types.Array:
		return l.m.Types.Array(l.memoryType(t.Elem), max(t.Len, 0))
	case types.Struct:
		return l.structType(t.Tag)
	}
	return l.valueType(t)
}

func (l *lowerer) structType(tag *types.Tag) ir.Type {
	if t, ok := l.structs[tag]; ok {
		return t
	}
	info := ir.TypeInfo{Kind: ir.KindStruct, Name: tag.Keyword + "." + cmp.Or(tag.Name, tag.Alias, "anon")}
	if tag.IsUnion() {
		// Plain words, since a member's type could have padding where another has data.
		word := min(tag.Align, 8)
		info.Fields = []ir.Type{l.m.Types.Array(ir.Int(int(8*word)), tag.Size/word)}
	} else {
		info.Fields, info.Packed = l.fields(tag)
	}
	if l.structs == nil {
		l.structs = map[*types.Tag]ir.Type{}
	}
	l.structs[tag] = l.m.Types.Intern(info)
	return l.structs[tag]
}

// fields lists a struct's members, with bytes between where the IR would not leave the same gap.
func (l *lowerer) fields(tag *types.Tag) (fields []ir.Type, packed bool) {
	ts := &l.m.Types
	for _, f := range tag.Fields {
		align := ts.Align(l.memoryType(f.Type))
		packed = packed || f.Offset%align != 0 || tag.Align < align
	}
	var end, widest int64 = 0, 1
	padTo := func(offset, align int64) {
		if offset > end && (packed || offset != ir.AlignUp(end, align)) {
			fields = append(fields, ts.Array(ir.I8, offset-end))
		}
	}
	for _, f := range tag.Fields {
		t := l.memoryType(f.Type)
		padTo(f.Offset, ts.Align(t))
		fields, end, widest = append(fields, t), f.Offset+ts.Size(t), max(widest, ts.Align(t))
	}
	padTo(tag.Size, widest)
	return fields, packed
}

// globalOf returns the variable of the static symbol s.
func (l *lowerer) globalOf(s *tree.Symbol) *ir.GlobalVar {
	slot := &l.slots[s.ID]
	if slot.index == 0 {
		if !s.Linkage.IsLocal() && l.taken[s.Link]+int(l.linked[s.Link]) != 0 {
			l.Sources.Fail(s.Pos, "conflicting declarations of the symbol '%s'", s.Link)
		}
		g := l.newGlobal(s.Link, s.Type, s.Type.Space, s.Align)
		g.Linkage = s.Linkage
		if slot.index = g.Index + 1; s.Defined {
			l.queue = append(l.queue, s)
		}
	}
	return l.m.Globals[slot.index-1]
}

// newGlobal adds a variable, with a number after its name if that is taken.
func (l *lowerer) newGlobal(name string, t types.Type, space types.Space, align int64) *ir.GlobalVar {
	if l.taken == nil {
		l.taken = map[string]int{}
	}
	for stem := name; l.taken[name] != 0 || l.linked[name] != 0; l.taken[stem]++ {
		name = stem + "." + strconv.Itoa(l.taken[stem])
	}
	l.taken[name] = 1
	g := l.m.NewGlobal(name, l.memoryType(t), space.IR())
	g.Align, g.ReadOnly = align, space == types.Constant || t.Qual&types.Const != 0 && space != types.Local
	return g
}

func (l *lowerer) defineGlobal(s *tree.Symbol) {
	switch g := l.globalOf(s); {
	case g.Space == ir.Local:
		g.Init = l.m.Data.Undef(g.Type)
	case s.Image == nil:
		g.Init = l.m.Data.Zero(g.Type)
	default:
		l.fill(g, s)
	}
}

// fill gives g the image of s.
func (l *lowerer) fill(g *ir.GlobalVar, s *tree.Symbol) {
	c := constants{lowerer: l, image: s.Image}
	for offset := range s.Image.Bases {
		c.addresses = append(c.addresses, offset)
	}
	slices.Sort(c.addresses)
	if g.Init = c.build(g.Type, 0); len(c.addresses) > 0 {
		l.Sources.Fail(s.Pos, "an address in the initialiser of '%s' lies in a union that is not aligned for it, which is not supported", s.Name)
	}
}

// constants turns an image into IR constants, from front to back.
type constants struct {
	*lowerer
	image     *tree.Image
	addresses []int64 // the offsets of those that are yet to come
}

func (c *constants) build(t ir.Type, offset int64) ir.Value {
	data, ts := c.m.Data, &c.m.Types
	size := ts.Size(t)
	bytes := c.image.At(offset, size)
	hasAddress := len(c.addresses) > 0 && c.addresses[0] < offset+size
	if !hasAddress && !slices.ContainsFunc(bytes, func(b byte) bool { return b != 0 }) {
		return data.Zero(t)
	}
	if !t.IsAggregate() && !t.IsVector() {
		return c.scalar(t, offset)
	}
	if t.Kind() == ir.KindArray && !hasAddress {
		if elem := ts.Info(t).Elem; !elem.IsVector() && (elem.IsInt() || elem.IsFloat()) {
			return data.Bytes(t, string(bytes)+string(make([]byte, size-int64(len(bytes)))))
		}
	}
	members := make([]ir.Value, ts.Len(t))
	for i := range members {
		member, at := ts.Member(t, int64(i))
		members[i] = c.build(member, offset+at)
	}
	return data.Aggregate(t, members...)
}

func (c *constants) scalar(t ir.Type, offset int64) ir.Value {
	data, v := c.m.Data, c.image.Read(offset, types.Of(types.ULong))
	if v.Base == nil || t != ir.I64 && !t.IsPtr() {
		return data.Const(t, v.Bits)
	}
	c.addresses = c.addresses[1:]
	p := data.GlobalAddr(c.globalOf(v.Base))
	if v.Bits != 0 {
		p = data.Constant(ir.Inst{Op: ir.OpGEP, Type: data.Type(p), Aux: uint32(ir.I8)}, p, data.Const(ir.I64, v.Bits))
	}
	switch {
	case t.IsInt():
		return data.Constant(ir.Inst{Op: ir.OpPtrToInt, Type: t}, p)
	case t != data.Type(p):
		return data.Constant(ir.Inst{Op: ir.OpAddrSpaceCast, Type: t}, p)
	}
	return p
}
