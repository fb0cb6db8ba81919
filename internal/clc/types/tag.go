package types

import "github.com/weftcompute/weft/internal/ir"

// A Tag is a struct, a union or an enum.
type Tag struct {
	Keyword  string // "struct", "union" or "enum"
	Name     string
	Alias    string // the first typedef of one with no name
	Complete bool
	HasConst bool // some member, at any depth, is const

	Fields      []Field
	Size, Align int64
}

// A Field is a member. One with no name is a struct or union whose members count as its parent's.
type Field struct {
	Name   string
	Type   Type
	Offset int64
	Align  int64 // that an attribute asked for, or 0
	Packed bool
}

// Tagged returns a new, incomplete type.
func Tagged(keyword, name string) Type {
	t := Type{Kind: Struct, Detail: &Detail{Tag: &Tag{Keyword: keyword, Name: name}}}
	if keyword == "enum" {
		t.Kind = UInt
	}
	return t
}

// IsUnion reports whether the members overlap.
func (t *Tag) IsUnion() bool { return t.Keyword == "union" }

// A Packing is what attributes and pragmas say of a whole struct.
type Packing struct {
	Packed    bool
	Align     int64 // the least alignment of the struct
	MemberCap int64 // the greatest alignment of a member, or 0
}

// Define completes a struct or union, and lays its fields out.
func (t Type) Define(fields []Field, how Packing) {
	tag := t.Tag
	tag.Fields, tag.Complete, tag.Align = fields, true, max(how.Align, 1)
	for i := range fields {
		f := &fields[i]
		align := f.Type.Align()
		if how.Packed || f.Packed {
			align = 1
		}
		if align = max(align, f.Align); how.MemberCap != 0 {
			align = min(align, how.MemberCap)
		}
		if !tag.IsUnion() {
			f.Offset = ir.AlignUp(tag.Size, align)
		}
		tag.Size, tag.Align = max(tag.Size, f.Offset+f.Type.Size()), max(tag.Align, align)
		tag.HasConst = tag.HasConst || f.Type.Qual&Const != 0 || f.Type.Kind == Struct && f.Type.Tag.HasConst
		t.Depth = max(t.Depth, f.Type.Nesting()+1)
	}
	tag.Size = ir.AlignUp(tag.Size, tag.Align)
}

// Find returns the index of the field that is called name or holds one so called, or -1.
func (t *Tag) Find(name string) int {
	for i := range t.Fields {
		if f := &t.Fields[i]; f.Name == name || f.Name == "" && f.Type.Tag.Find(name) >= 0 {
			return i
		}
	}
	return -1
}
