package interp

import (
	"encoding/binary"

	"github.com/weftcompute/weft/internal/ir"
)

// A cell is a register. A value takes one for each lane of each of its members,
// and an integer of more than 64 bits takes several, the lowest first.
type cell struct {
	bits   uint64
	origin origin // of a pointer
}

// A layout says where the cells of a value lie in memory.
type layout struct {
	fields []field
	size   uint64 // of a load or store
}

// A field is the place of one cell, in bits. A store fills room, which is more
// than width where the value ends within a byte.
type field struct {
	at, width, room int
	pointer         bool
}

func words(t ir.Type) int { return (t.Bits() + 63) / 64 }

// cells returns the number of registers that a value of type t takes.
func (c *compiler) cells(t ir.Type) int { return len(c.layout(t).fields) }

func (c *compiler) layout(t ir.Type) *layout {
	l := c.layouts[t]
	if l != nil {
		return l
	}
	l = &layout{}
	switch {
	case t == ir.Void:
	case t.IsAggregate():
		l.size = uint64(c.types.Size(t))
		for i := int64(0); l.size > 0 && i < c.types.Len(t); i++ {
			member, offset := c.types.Member(t, i)
			for _, f := range c.layout(member).fields {
				f.at += 8 * int(offset)
				l.fields = append(l.fields, f)
			}
			if len(l.fields) > maxRegisters || l.size > maxItemBytes {
				c.refuse("a value as large as %s", c.types.String(t))
			}
		}
	case t.IsInt() && t.Bits() <= maxIntegerBits, t.IsFloat() && t.Bits() <= 64, t.IsPtr(), t.Kind() == ir.KindHandle:
		l.size = uint64(t.Bytes())
		for lane := range t.Lanes() {
			for low := 0; low < t.Bits(); low += 64 {
				width := min(t.Bits()-low, 64)
				l.fields = append(l.fields, field{lane*t.Bits() + low, width, width, t.IsPtr()})
			}
		}
		last := &l.fields[len(l.fields)-1]
		last.room = 8*t.Bytes() - last.at
	default:
		c.refuse("the type %s", c.types.String(t))
	}
	c.layouts[t] = l
	return l
}

// unit returns the size in bytes of the first number.
func (l *layout) unit() uint64 {
	if len(l.fields) == 0 {
		return 1
	}
	return uint64(max(l.fields[0].room/8, 1))
}

func (l *layout) decode(to []cell, data []byte) {
	for i := range l.fields {
		to[i] = cell{bits: l.fields[i].get(data)}
	}
}

func (l *layout) encode(data []byte, from []cell) {
	for i := range l.fields {
		l.fields[i].put(data, from[i].bits)
	}
}

func (f *field) get(data []byte) (x uint64) {
	if f.at%8 == 0 {
		switch data := data[f.at/8:]; f.width {
		case 8:
			return uint64(data[0])
		case 16:
			return uint64(binary.LittleEndian.Uint16(data))
		case 32:
			return uint64(binary.LittleEndian.Uint32(data))
		case 64:
			return binary.LittleEndian.Uint64(data)
		}
	}
	for i := range f.width {
		x |= uint64(data[(f.at+i)/8]>>((f.at+i)%8)&1) << i
	}
	return x
}

func (f *field) put(data []byte, x uint64) {
	switch whole := data[f.at/8:]; {
	case f.at%8 == 0 && f.room == 8:
		whole[0] = byte(x)
	case f.at%8 == 0 && f.room == 16:
		binary.LittleEndian.PutUint16(whole, uint16(x))
	case f.at%8 == 0 && f.room == 32:
		binary.LittleEndian.PutUint32(whole, uint32(x))
	case f.at%8 == 0 && f.room == 64:
		binary.LittleEndian.PutUint64(whole, x)
	default:
		for i := range f.room {
			b, shift := &data[(f.at+i)/8], (f.at+i)%8
			*b = *b&^(1<<shift) | byte(x>>i&1)<<shift
		}
	}
}
