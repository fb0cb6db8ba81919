package legal

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"github.com/weftcompute/weft/internal/ir"
)

// A piece is a run of the bits of a value, in an i64 with zeros above.
type piece struct {
	v            ir.Value
	start, width int
}

func end(pieces []piece) int {
	if len(pieces) == 0 {
		return 0
	}
	return pieces[len(pieces)-1].start + pieces[len(pieces)-1].width
}

// bits appends those of a number or a vector to pieces.
func (l *legaliser) bits(x operand, pieces []piece) []piece {
	switch {
	case x.t.IsVector():
		for _, lane := range l.lanes(x) {
			pieces = l.bits(lane, pieces)
		}
		return pieces
	case x.t.IsPtr():
		x = operand{l.Op(ir.OpPtrToInt, ir.I64, x.v), ir.I64}
	case x.t.IsFloat():
		x = operand{l.Op(ir.OpBitcast, ir.Int(x.t.Bits()), x.v), ir.Int(x.t.Bits())}
	}
	for i, limb := range l.limbs(x, limbCount(x.t), false) {
		pieces = append(pieces, piece{limb, end(pieces), min(limbBits, x.t.Bits()-i*limbBits)})
	}
	return pieces
}

// field returns an i64 whose low bits are those of pieces from start on.
func (l *legaliser) field(pieces []piece, start, width int) ir.Value {
	field := ir.None
	for _, p := range pieces[sort.Search(len(pieces), func(i int) bool { return pieces[i].start+pieces[i].width > start }):] {
		switch by := int64(p.start - start); {
		case p.start >= start+width:
			return field
		case by > 0:
			field = l.Binary(ir.OpOr, field, l.Imm(ir.OpShl, p.v, by))
		case by < 0:
			field = l.Imm(ir.OpLShr, p.v, -by)
		default:
			field = p.v
		}
	}
	return field
}

// fromBits returns the t that pieces hold from start on.
func (l *legaliser) fromBits(t ir.Type, pieces []piece, start int) operand {
	switch {
	case t.IsVector():
		lanes := make([]operand, t.Lanes())
		for i := range lanes {
			lanes[i] = l.fromBits(t.Elem(), pieces, start+i*t.Bits())
		}
		return l.build(t, lanes)
	case t.IsPtr():
		return operand{l.Op(ir.OpIntToPtr, t, l.fromBits(ir.I64, pieces, start).v), t}
	case t.IsFloat():
		return operand{l.Op(ir.OpBitcast, t, l.fromBits(ir.Int(t.Bits()), pieces, start).v), t}
	}
	limbs := make([]ir.Value, limbCount(t))
	for i := range limbs {
		limbs[i] = l.field(pieces, start+i*limbBits, min(limbBits, t.Bits()-i*limbBits))
	}
	return l.fromLimbs(t, limbs)
}

// laidOut returns a type that has the layout which t has on the target.
func (l *legaliser) laidOut(t ir.Type) ir.Type {
	switch {
	case l.PointerBits == 64:
		return t
	case t.IsPtr() || t.Kind() == ir.KindHandle:
		return t.WithElem(ir.Int(l.PointerBits))
	case !t.IsAggregate():
		return t
	}
	u, ok := l.layouts[t]
	if !ok {
		info := *l.types.Info(t)
		info.Elem, info.Fields = l.laidOut(info.Elem), mapped(info.Fields, l.laidOut)
		u = l.types.Intern(info)
		l.layouts[t] = u
	}
	return u
}

func (l *legaliser) size(t ir.Type) int64  { return l.types.Size(l.laidOut(t)) }
func (l *legaliser) align(t ir.Type) int64 { return l.types.Align(l.laidOut(t)) }

// place returns the type and the offset of member i of t.
func (l *legaliser) place(t ir.Type, i int64) (ir.Type, int64) {
	member, _ := l.types.Member(t, i)
	_, offset := l.types.Member(l.laidOut(t), i)
	return member, offset
}

func (l *legaliser) bytesOf(t ir.Type) ir.Type { return l.types.Array(ir.I8, max(l.size(t), 1)) }

// address emits a GEP of scalars, in bytes if its type has no layout in SPIR-V.
func (l *legaliser) address(in ir.Inst, args []operand) operand {
	for i, x := range args[1:] {
		if l.isOdd(x.t) {
			args[i+1] = l.resize(x, ir.I64, true)
		}
	}
	t, p := ir.Type(in.Aux), args[0].v
	if l.isStorable(t) {
		return operand{l.Emit(in, values(args)...), in.Type}
	}
	for i, index := range args[1:] {
		n, isKnown := l.F.ConstInt(index.v)
		offset := n * l.size(t)
		if i > 0 {
			t, offset = l.place(t, n)
		}
		if isKnown {
			p = l.offset(p, offset)
		} else {
			p = l.Binary(ir.OpPtrAdd, p, l.Imm(ir.OpMul, l.Resize(index.v, ir.I64, true), l.size(t)))
		}
	}
	return operand{p, in.Type}
}

func (l *legaliser) offset(p ir.Value, n int64) ir.Value {
	if n == 0 {
		return p
	}
	return l.Offset(p, n)
}

func (l *legaliser) memory(in ir.Inst, args []operand) ir.Value {
	switch in.Op {
	case ir.OpAlloca:
		if t := ir.Type(in.Aux); !l.isStorable(t) {
			in.Aux, in.Sub = uint32(l.bytesOf(t)), max(in.Sub, uint8(ir.Aligned(l.align(t))))
		}
		if n, ok := l.F.ConstBits(args[0].v); ok {
			return l.Emit(in, l.F.Const(ir.I64, n))
		}
		return l.Emit(in, l.resize(args[0], ir.I64, false).v)
	case ir.OpLoad:
		return l.load(l.access(in, in.Type), in.Type, args[0].v, 0).v
	case ir.OpStore:
		l.store(l.access(in, args[1].t), args[1], args[0].v, 0)
		return args[1].v
	case ir.OpMemCopy, ir.OpMemSet:
		return l.blockLoop(in.Op, in.Flags, in.Access().Align(), args)
	case ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpCAS:
		return l.atomic(in, args)
	}
	return ir.None
}

// access returns the load or store in, of a t, with its alignment stated.
func (l *legaliser) access(in ir.Inst, t ir.Type) ir.Inst {
	if in.Access().Order() != ir.NotAtomic {
		l.refuse("atomic operations on %s are not supported", l.types.String(t))
	}
	if in.Access().Align() == 0 {
		in.Aux = uint32(ir.Aligned(l.align(t)))
	}
	return in
}

// at returns the access in for a t that is offset bytes further on.
func at(in ir.Inst, t ir.Type, offset int64) ir.Inst {
	align := in.Access().Align() | offset
	in.Type, in.Aux = t, uint32(ir.Aligned(align&-align))
	return in
}

// hasMembers reports whether each member of t has whole bytes of its own.
func hasMembers(t ir.Type) bool {
	return t.IsAggregate() || t.IsVector() && isPlain(t.Elem()) && !t.IsBool()
}

// chunks calls visit with the offset and the type of each integer that the bytes of t are moved in.
func chunks(t ir.Type, visit func(offset int, chunk ir.Type)) {
	for offset := 0; offset < t.Bytes(); {
		size := 1 << (bits.Len(uint(min(t.Bytes()-offset, 8))) - 1)
		visit(offset, ir.Int(8*size))
		offset += size
	}
}

func (l *legaliser) load(in ir.Inst, t ir.Type, p ir.Value, offset int64) operand {
	switch {
	case l.isStorable(t):
		return operand{l.Emit(at(in, t, offset), l.offset(p, offset)), t}
	case hasMembers(t):
		members := make([]operand, l.length(t))
		for i := range members {
			member, within := l.place(t, int64(i))
			members[i] = l.load(in, member, p, offset+within)
		}
		return l.build(t, members)
	case t == ir.I1:
		return l.resize(l.load(in, ir.I8, p, offset), t, false)
	}
	var pieces []piece
	chunks(t, func(within int, chunk ir.Type) { pieces = l.bits(l.load(in, chunk, p, offset+int64(within)), pieces) })
	return l.fromBits(t, pieces, 0)
}

func (l *legaliser) store(in ir.Inst, x operand, p ir.Value, offset int64) {
	switch {
	case l.isStorable(x.t):
		l.Emit(at(in, ir.Void, offset), l.offset(p, offset), x.v)
	case hasMembers(x.t):
		for i, member := range l.lanes(x) {
			_, within := l.place(x.t, int64(i))
			l.store(in, member, p, offset+within)
		}
	case x.t == ir.I1:
		l.store(in, l.resize(x, ir.I8, false), p, offset)
	default:
		pieces := l.bits(x, nil)
		chunks(x.t, func(within int, chunk ir.Type) {
			l.store(in, l.fromBits(chunk, pieces, 8*within), p, offset+int64(within))
		})
	}
}

const (
	// longest is the most members that one instruction gives a constant, and a little less.
	longest = 65_000
	// maxData bounds an initialiser that becomes bytes.
	maxData = 1 << 28
)

// needsBytes reports whether a variable's type or initialiser has no form in SPIR-V.
func (l *legaliser) needsBytes(g *ir.GlobalVar) bool {
	return !g.Alias && (!l.isStorable(g.Type) || l.size(g.Type) > longest && l.isTooLong(g.Init))
}

func (l *legaliser) isTooLong(v ir.Value) bool {
	data := l.m.Data
	if op := data.Op(v); op != ir.OpAggregate && op != ir.OpBytes || l.size(data.Type(v)) <= longest {
		return false
	}
	return data.Type(v).Kind() == ir.KindArray && l.types.Len(data.Type(v)) > longest || slices.ContainsFunc(data.Args(v), l.isTooLong)
}

// global makes g a packed struct of arrays of bytes, with any addresses between them.
func (l *legaliser) global(g *ir.GlobalVar) {
	data, t := l.m.Data, g.Type
	g.Type, g.Align = l.bytesOf(t), max(g.Align, l.align(t))
	switch in := data.Inst(g.Init); {
	case g.Init == ir.None:
		return
	case data.IsUndef(g.Init):
		g.Init = data.Undef(g.Type)
		return
	case in.Op == ir.OpConst && in.Bits() == 0 || l.size(t) == 0:
		g.Init = data.Zero(g.Type)
		return
	case l.size(t) > maxData:
		l.refuse("the initialiser of %s is over the limit of %d bytes", g.Name, maxData)
	}
	image := image{legaliser: l, bytes: make([]byte, l.size(t))}
	image.put(g.Init, 0)
	image.flush(len(image.bytes))
	g.Type = l.types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Packed: true, Fields: mapped(image.fields, data.Type)})
	g.Init = data.Aggregate(g.Type, image.fields...)
}

// An image is an initialiser on its way to being bytes.
type image struct {
	*legaliser
	bytes  []byte
	done   int // so many are in fields
	fields []ir.Value
}

func (m *image) flush(end int) {
	for chunk := range slices.Chunk(m.bytes[m.done:end], longest) {
		m.fields = append(m.fields, m.m.Data.Bytes(m.types.Array(ir.I8, int64(len(chunk))), string(chunk)))
	}
	m.done = end
}

// put writes the constant v at an offset in bits.
func (m *image) put(v ir.Value, offset int) {
	data := m.m.Data
	switch in, t := *data.Inst(v), data.Type(v); {
	case data.IsUndef(v) || in.Op == ir.OpConst && in.Bits() == 0:
	case in.Op == ir.OpBytes:
		copy(m.bytes[offset/8:], data.Text(v))
	case in.Op == ir.OpAggregate || in.Op == ir.OpConst && t.IsVector():
		for i := range m.types.Len(t) {
			within := int(i) * t.Bits()
			if !t.IsVector() {
				_, bytes := m.place(t, i)
				within = 8 * int(bytes)
			}
			m.put(data.Member(v, i), offset+within)
		}
	case in.Op == ir.OpConst && offset%8 == 0 && t.Bits()%8 == 0 && t.Bits() <= 64:
		copy(m.bytes[offset/8:], binary.LittleEndian.AppendUint64(nil, in.Bits())[:t.Bytes()])
	case in.Op == ir.OpConst:
		for i := range t.Bits() {
			m.bytes[(offset+i)/8] |= byte(in.Bits()>>min(i, 63)&1) << ((offset + i) % 8)
		}
	case m.isStorable(t):
		m.flush(offset / 8)
		m.fields, m.done = append(m.fields, v), m.done+int(m.size(t))
	default:
		m.refuse("an initialiser with an expression of type %s is not supported", m.types.String(t))
	}
}
