package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// maxParts is the number of scalars that one vector or aggregate value may hold.
const maxParts = 1 << 14

// scalarise splits each vector and aggregate into its scalars, in the order
// they have in memory. Those may be of any width; legalise comes next.
func scalarise(e *editor) {
	f := e.f
	if !e.hasType(isCompound) {
		return
	}
	s := scalariser{editor: e, types: &f.Module.Types}
	e.rewrite(s.visit)
}

// hasType reports whether the type of any instruction or operand passes the test.
func (e *editor) hasType(test func(ir.Type) bool) bool {
	return e.has(func(v ir.Value, in *ir.Inst) bool {
		return test(in.Type) || slices.ContainsFunc(e.f.Args(v), func(a ir.Value) bool { return test(e.f.Type(a)) })
	})
}

func isCompound(t ir.Type) bool { return t.IsVector() || t.IsAggregate() }

type scalariser struct {
	*editor
	types *ir.Types
	spans table[span] // in pool
	pool  []ir.Value
	phis  phiSplitter
}

type span struct {
	start, end int32
	known      bool
}

// parts returns the scalars of v.
func (s *scalariser) parts(v ir.Value) []ir.Value {
	if !s.spans.get(v).known {
		start := len(s.pool)
		s.count(s.f.Type(v))
		s.pool = s.appendConstant(s.pool, v)
		s.spans.set(v, span{int32(start), int32(len(s.pool)), true})
	}
	at := s.spans[v]
	return s.pool[at.start:at.end:at.end]
}

func (s *scalariser) operands(v ir.Value, _ []ir.Value) []ir.Value { return s.parts(v) }

// appendConstant appends the scalars of v, which is one itself or a constant.
func (s *scalariser) appendConstant(parts []ir.Value, v ir.Value) []ir.Value {
	t := s.f.Type(v)
	if t.Kind() == ir.KindHandle {
		return append(parts, s.f.Zero(ir.I64))
	} else if !isCompound(t) {
		return append(parts, v)
	}
	for i := range s.members(t) {
		parts = s.appendConstant(parts, s.f.Member(v, i))
	}
	return parts
}

// members returns how many members of t need looking at.
func (s *scalariser) members(t ir.Type) int64 {
	if s.types.Size(t) == 0 {
		return 0
	}
	return s.types.Len(t)
}

// count returns the number of scalars in t.
func (s *scalariser) count(t ir.Type) int {
	n := int64(t.Lanes())
	switch {
	case !t.IsAggregate():
	case s.members(t) == 0:
		return 0
	case t.Kind() == ir.KindArray:
		n = min(s.types.Len(t), maxParts+1) * int64(s.count(s.types.Info(t).Elem))
	default:
		n = 0
		for _, field := range s.types.Info(t).Fields {
			n += int64(s.count(field))
		}
	}
	if n > maxParts || s.f.NumValues() > 4*maxInstructions || len(s.pool) > 16*maxInstructions {
		s.refuse("a value of type %s is too large to be held outside memory", s.types.String(t))
	}
	return int(n)
}

// leaves visits the scalars and vectors in t, with their offsets.
func (s *scalariser) leaves(t ir.Type, offset int64, visit func(t ir.Type, offset int64)) {
	if t.Kind() == ir.KindHandle {
		t = ir.I64
	}
	if !t.IsAggregate() {
		visit(t, offset)
		return
	}
	for i := range s.members(t) {
		member, at := s.types.Member(t, i)
		s.leaves(member, offset+at, visit)
	}
}

func (s *scalariser) visit(v ir.Value) ir.Value {
	f := s.f
	in, args := *f.Inst(v), f.Args(v)
	if in.Op.IsTerminator() {
		s.phis.feed(s.editor, s.operands)
		return keep
	}
	if !isCompound(in.Type) && (in.Op == ir.OpPhi || !slices.ContainsFunc(args, func(a ir.Value) bool { return isCompound(f.Type(a)) })) {
		return keep
	}
	var buf [16]ir.Value
	parts := s.split(buf[:0], v, in, args)
	switch {
	case isCompound(in.Type):
		s.spans.set(v, span{int32(len(s.pool)), int32(len(s.pool) + len(parts)), true})
		s.pool = append(s.pool, parts...)
	case in.Type != ir.Void:
		return parts[0]
	}
	return v
}

// split emits the scalar form of v, and appends its parts to out.
func (s *scalariser) split(out []ir.Value, v ir.Value, in ir.Inst, args []ir.Value) []ir.Value {
	f, n := s.f, s.count(in.Type)
	switch in.Op {
	case ir.OpPhi:
		s.leaves(in.Type, 0, func(t ir.Type, _ int64) {
			for range t.Lanes() {
				out = append(out, s.Emit(ir.Inst{Op: ir.OpPhi, Type: t.Elem()}))
			}
		})
		s.phis.add(s.editor, v, out, s.operands)
	case ir.OpLoad:
		s.leaves(in.Type, 0, func(t ir.Type, offset int64) { out = s.load(out, in, t, args[0], offset) })
	case ir.OpStore:
		parts := s.parts(args[1])
		s.leaves(f.Type(args[1]), 0, func(t ir.Type, offset int64) {
			s.store(in, t, args[0], offset, parts[:t.Lanes()])
			parts = parts[t.Lanes():]
		})
	case ir.OpSplat:
		for range n {
			out = append(out, args[0])
		}
	case ir.OpBitcast:
		return s.repack(out, s.parts(args[0]), in.Type.Elem(), n)
	case ir.OpExtractElement:
		lanes := s.parts(args[0])
		x := lanes[0]
		for i, lane := range lanes[1:] {
			x = s.Select(s.isLane(args[1], i+1), lane, x)
		}
		return append(out, x)
	case ir.OpInsertElement:
		for i, lane := range s.parts(args[0]) {
			out = append(out, s.Select(s.isLane(args[2], i), args[1], lane))
		}
	case ir.OpShuffle:
		for i := range n {
			if from, lane := f.ShuffleSource(args, i); from != ir.None {
				out = append(out, s.parts(from)[lane])
			} else {
				out = append(out, f.Undef(in.Type.Elem()))
			}
		}
	case ir.OpExtractValue:
		return append(out, s.parts(args[0])[s.position(f.Type(args[0]), args[1:]):][:n]...)
	case ir.OpInsertValue:
		out = append(out, s.parts(args[0])...)
		copy(out[s.position(in.Type, args[2:]):], s.parts(args[1]))
	default:
		if !in.Op.IsLanewise() {
			s.refuse("%v of a vector or an aggregate is not supported", in.Op)
		}
		for i := range n {
			var lane [3]ir.Value
			for k, a := range args {
				if lane[k] = a; isCompound(f.Type(a)) {
					lane[k] = s.parts(a)[i]
				}
			}
			if in.Type = in.Type.Elem(); in.Op == ir.OpSelect {
				in.Type = f.Type(lane[1])
			}
			out = append(out, s.Emit(in, lane[:len(args)]...))
		}
	}
	return out
}

func (s *scalariser) isLane(index ir.Value, i int) ir.Value {
	if at, ok := s.f.ConstBits(index); ok {
		return s.f.Bool(at == uint64(i))
	}
	t := word(s.f.Type(index).Bits())
	return s.Cmp(ir.EQ, s.Resize(index, t, false), s.f.Int(t, int64(i)))
}

// position returns how many scalars of t come before the member at path.
func (s *scalariser) position(t ir.Type, path []ir.Value) (n int) {
	for _, index := range path {
		i, _ := s.f.ConstInt(index)
		member, _ := s.types.Member(t, i)
		if t.Kind() == ir.KindStruct {
			for _, field := range s.types.Info(t).Fields[:i] {
				n += s.count(field)
			}
		} else {
			n += int(i) * s.count(member)
		}
		t = member
	}
	return n
}

// unit returns the scalars, and how many, by which a t goes to and from memory.
// Small elements go by words where size and alignment allow.
func unit(t ir.Type, align int64) (ir.Type, int) {
	width := t.Bits()
	if !t.IsVector() || width == 32 || width == 64 {
		return t.Elem(), t.Lanes()
	}
	bytes := int(min(alignAt(align, int64(t.Bytes())), 4))
	if width == 16 && bytes <= 2 {
		return t.Elem(), t.Lanes()
	}
	return ir.Int(8 * bytes), t.Bytes() / bytes
}

// piece returns the access in, moved by offset bytes.
func piece(in ir.Inst, t ir.Type, offset int64) ir.Inst {
	in.Type, in.Aux = t, uint32(in.Access().WithAlign(alignAt(in.Access().Align(), offset)))
	return in
}

func (s *scalariser) load(out []ir.Value, in ir.Inst, t ir.Type, p ir.Value, offset int64) []ir.Value {
	u, n := unit(t, alignAt(in.Access().Align(), offset))
	units := make([]ir.Value, 0, 16)
	for i := range n {
		at := offset + int64(i*u.Bytes())
		units = append(units, s.Emit(piece(in, u, at), s.Offset(p, at)))
	}
	return s.repack(out, units, t.Elem(), t.Lanes())
}

func (s *scalariser) store(in ir.Inst, t ir.Type, p ir.Value, offset int64, lanes []ir.Value) {
	u, n := unit(t, alignAt(in.Access().Align(), offset))
	for i, x := range s.repack(make([]ir.Value, 0, 16), lanes, u, n) {
		at := offset + int64(i*u.Bytes())
		s.Emit(piece(in, ir.Void, at), s.Offset(p, at), x)
	}
}

// repack appends the n scalars of type t that have the bits of parts, lowest first.
func (e *editor) repack(out, parts []ir.Value, t ir.Type, n int) []ir.Value {
	from := e.f.Type(parts[0])
	if from == t {
		return append(out, parts[:n]...)
	}
	have, want := from.Bits(), t.Bits()
	wide := word(max(have, want))
	if max(have, want) > 64 {
		wide = ir.Int(max(have, want))
	}
	for i := range n {
		if have == want {
			out = append(out, e.fromInt(e.asInt(parts[i]), t))
			continue
		}
		x := e.f.Zero(wide)
		for k := i * want / have; k < len(parts) && k*have < (i+1)*want; k++ {
			part := e.Resize(e.asInt(parts[k]), wide, false)
			if shift := int64(k*have - i*want); shift >= 0 {
				x = e.Binary(ir.OpOr, x, e.Imm(ir.OpShl, part, shift))
			} else {
				x = e.Binary(ir.OpOr, x, e.Imm(ir.OpLShr, part, -shift))
			}
		}
		out = append(out, e.fromInt(x, t))
	}
	return out
}
