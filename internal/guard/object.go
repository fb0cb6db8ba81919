package guard

import (
	"cmp"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// An Object is a piece of memory that a kernel may touch. The first objects of a
// kernel are its parameters, in order, and the next its Fields. The size of
// those is an ir.OpBound, unless they are passed by value.
type Object struct {
	Name    string // with its kind: "buffer x"
	Size    int64  // or -1 if the launch tells
	Element int64  // the size of what an index counts, or 0

	ReadOnly bool // it is a constant variable, which the optimiser and later launches count on
}

// A Field is a pointer inside a parameter that is passed by value.
type Field struct {
	Param  int
	Offset int64
}

// Fields returns the pointers that the flat kernel f reads from fixed places in its parameters.
func Fields(f *ir.Func) []Field {
	var fields []Field
	for _, b := range f.Blocks {
		for _, v := range b.Insts {
			if param, offset, ok := byValueField(f, v); ok && f.Type(v).IsPtr() && !slices.Contains(fields, Field{param, offset}) {
				fields = append(fields, Field{param, offset})
			}
		}
	}
	return fields
}

// byValueField reports whether v loads from within a parameter that is passed by value, and from where.
func byValueField(f *ir.Func, v ir.Value) (param int, offset int64, ok bool) {
	if f.Op(v) != ir.OpLoad {
		return 0, 0, false
	}
	p, offset := f.SplitOffset(f.Arg(v, 0))
	param = int(f.Inst(p).Aux)
	if f.Op(p) != ir.OpParam || device.KindOf(f, param) != device.Value {
		return 0, 0, false
	}
	size, _ := device.ByValue(f, param)
	return param, offset, offset >= 0 && offset <= size-int64(f.Type(v).Bytes())
}

// findObjects numbers the objects, and records which one each of their addresses starts.
func (c *checker) findObjects() {
	f, types := c.f, &c.f.Module.Types
	add := func(v ir.Value, o Object) {
		c.Objects, c.bases = append(c.Objects, o), append(c.bases, v)
		c.objectOf[v] = object(len(c.Objects))
	}
	for i, p := range f.Params {
		o := Object{Name: device.Describe("buffer", device.ParamName(f, i)), Size: -1, Element: types.Size(p.Pointee)}
		switch device.KindOf(f, i) {
		case device.Local:
			o.Name = device.Describe("local buffer", device.ParamName(f, i))
		case device.Value:
			o.Name = device.Describe("parameter", device.ParamName(f, i))
			o.Size, _ = device.ByValue(f, i)
		}
		add(p.Value, o)
	}
	for _, field := range c.Fields {
		c.Objects = append(c.Objects, Object{Name: "the memory that argument " + device.ParamName(f, field.Param) + " points to", Size: -1})
		c.bases = append(c.bases, ir.None)
	}
	variable := func(kind, name string, t ir.Type) Object {
		return Object{Name: device.Describe(kind, name), Size: types.Size(t), Element: device.ElementSize(types, t)}
	}
	for v := range ir.Value(f.NumValues()) {
		if in := f.Inst(v); in.Op == ir.OpGlobalAddr {
			g := f.Module.Globals[in.Aux]
			kind, name := device.VariableName(f, g)
			o := variable(kind, name, g.Type)
			if o.ReadOnly = g.ReadOnly; o.ReadOnly {
				c.constants = append(c.constants, len(c.Objects))
			}
			add(v, o)
		}
	}
	for _, b := range c.order {
		for _, v := range f.Blocks[b].Insts {
			if f.Op(v) == ir.OpAlloca {
				add(v, variable("private variable", f.ValueName(v), ir.Type(f.Inst(v).Aux)))
			} else if param, offset, ok := byValueField(f, v); ok && f.Type(v).IsPtr() {
				if i := slices.Index(c.Fields, Field{param, offset}); i >= 0 {
					c.objectOf[v] = object(len(f.Params) + i + 1)
				}
			}
		}
	}
}

// The Aux of a stray access's OpFault holds the access's size, and above that its
// object, or one of these.
const (
	sizeBits = 8
	noObject = 1<<(32-sizeBits) - 1 // the detail is an address
	inDetail = noObject - 1         // the detail has the object above offsetBits of offset

	offsetBits = 44
)

// Explain words a stray access, given its OpFault's Aux and detail.
func Explain(objects []Object, launch Sample, write bool, aux uint32, detail uint64) string {
	i, offset := int(aux>>sizeBits), int64(detail)
	switch i {
	case noObject:
		return device.Astray(write, detail)
	case inDetail:
		i, offset = int(detail>>offsetBits), ir.SignExtend(detail, offsetBits)
	}
	o := objects[i]
	if write && o.ReadOnly {
		return device.WriteToConstant(o.Name)
	}
	if o.Size < 0 {
		o.Size = int64(launch.Bound(ir.BoundSize, i))
	}
	return device.OutOfBounds(write, o.Name, offset, o.Size, cmp.Or(o.Element, int64(aux&(1<<sizeBits-1))))
}
