package legal

import (
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// A rewriter is the function being rewritten.
type rewriter struct {
	ir.Builder
	was      *ir.Func   // as it was
	now      []ir.Value // by old value
	prologue ir.Block   // for what stands in for constant expressions
	members  map[ir.Value][]ir.Value
}

// An operand is a value in its held type, with the type that it had.
type operand struct {
	v ir.Value
	t ir.Type
}

// maxMembers bounds the members of one value that is taken apart.
const maxMembers = 1 << 16

func (l *legaliser) function(f *ir.Func) {
	l.rewriter = rewriter{Builder: ir.Builder{F: f}, was: f.Clone(), now: make([]ir.Value, f.NumValues()), members: map[ir.Value][]ir.Value{}}
	l.signature(f)
	if f.IsDecl() {
		return
	}
	cfg := ir.NewCFG(f)
	l.prologue = f.NewBlock()
	for _, b := range cfg.Order {
		l.Block, f.Blocks[b].Insts = b, nil
		for _, v := range l.was.Blocks[b].Insts {
			l.Pos = l.was.Inst(v).Pos
			l.now[v] = l.instruction(v)
		}
	}
	for _, b := range cfg.Order {
		for _, phi := range f.Phis(b) {
			for i, pred := range f.Incoming(phi) {
				if cfg.Reachable(pred) {
					x := l.operand(l.was.Arg(phi, i)).v
					f.Args(phi)[i] = x
				}
			}
		}
	}
	for _, v := range f.Blocks[l.prologue].Insts {
		f.Inst(v).Block = ir.Entry
	}
	f.Blocks[ir.Entry].Insts = append(f.Blocks[l.prologue].Insts, f.Blocks[ir.Entry].Insts...)
	f.Blocks = f.Blocks[:l.prologue]
}

func (l *legaliser) signature(f *ir.Func) {
	f.Sig = l.held(f.Sig)
	for i := range f.Params {
		p := &f.Params[i]
		t := f.Type(p.Value)
		if f.IsKernel() && !f.IsDecl() && l.types.Size(l.held(t)) != l.types.Size(t) {
			l.refuse("the kernel %s has a parameter of type %s, which SPIR-V lacks", f.Name, l.types.String(t))
		}
		f.Inst(p.Value).Type, l.now[p.Value] = l.held(t), p.Value
		if !l.isStorable(p.Pointee) {
			p.Pointee = ir.Void
		}
		p.Attrs = slices.Clone(p.Attrs)
		for k, a := range p.Attrs {
			if l.isStorable(a.Type) {
				continue
			}
			if p.Attrs[k].Type = l.bytesOf(a.Type); !p.Attrs.Has("align") {
				p.Attrs = append(p.Attrs, ir.Attr{Key: "align", Value: strconv.FormatInt(l.align(a.Type), 10)})
			}
		}
	}
}

func (l *legaliser) operands(v ir.Value) []operand { return mapped(l.was.Args(v), l.operand) }

func (l *legaliser) operand(v ir.Value) operand {
	if l.now[v] == ir.None {
		block := l.Block
		l.Block = l.prologue
		l.now[v] = l.constant(v)
		l.Block = block
	}
	return operand{l.now[v], l.was.Type(v)}
}

func values(xs []operand) []ir.Value { return mapped(xs, func(x operand) ir.Value { return x.v }) }

func (l *legaliser) constant(v ir.Value) ir.Value {
	f, in := l.F, *l.was.Inst(v)
	t, held := in.Type, l.held(in.Type)
	switch in.Op {
	case ir.OpConst:
		return l.number(t, in.Bits()).v
	case ir.OpUndef, ir.OpPoison: // the bits above an odd integer are zero
		if held != t {
			return f.Zero(held)
		}
	case ir.OpAggregate:
		return l.build(t, l.operands(v)).v
	case ir.OpBytes:
		if held != t {
			return l.fromData(t, l.was.Text(v)).v
		}
	}
	if in.Op.IsConst() {
		return v
	}
	if l.isIllegal(l.was, v) {
		return l.lower(v)
	}
	if args := values(l.operands(v)); held != t || !slices.Equal(args, l.was.Args(v)) {
		in.Type = held
		return l.Emit(in, args...)
	}
	return v
}

// number returns the constant with those bits, as OpConst has them.
func (l *legaliser) number(t ir.Type, bits uint64) operand {
	f, held := l.F, l.held(t)
	switch {
	case held == t || bits == 0:
		return operand{f.Const(held, bits), t}
	case t.IsVector():
		return l.build(t, slices.Repeat([]operand{l.number(t.Elem(), bits)}, t.Lanes()))
	case t.Bits() <= limbBits:
		return operand{f.Const(held, ir.Truncate(bits, t.Bits())), t}
	}
	limbs := slices.Repeat([]ir.Value{f.Int(ir.I64, int64(bits)>>63)}, limbCount(t))
	limbs[0] = f.Const(ir.I64, bits)
	return l.fromLimbs(t, limbs)
}

func (l *legaliser) instruction(v ir.Value) ir.Value {
	f := l.F
	if f.Op(v) != ir.OpPhi {
		if l.isIllegal(l.was, v) {
			if x := l.lower(v); x != ir.None {
				return x
			}
		}
		args := values(l.operands(v))
		copy(f.Args(v), args)
	}
	in := f.Inst(v)
	if in.Type = l.held(in.Type); in.Op == ir.OpCall {
		in.Aux = uint32(l.held(ir.Type(in.Aux)))
	}
	f.Append(l.Block, v)
	return v
}

// lower emits what v does and returns the last of it, or None to leave v for the writer to refuse.
func (l *legaliser) lower(v ir.Value) ir.Value {
	in, args := *l.was.Inst(v), l.operands(v)
	switch in.Op {
	case ir.OpBitcast:
		return l.fromBits(in.Type, l.bits(args[0], nil), 0).v
	case ir.OpExtractElement, ir.OpInsertElement:
		return l.element(in, args).v
	case ir.OpShuffle:
		lanes := append(l.lanes(args[0]), l.lanes(args[1])...)
		picked := make([]operand, in.Type.Lanes())
		for i := range picked {
			pick, _ := l.was.ConstBits(l.was.Member(l.was.Arg(v, 2), int64(i)))
			picked[i] = lanes[pick]
		}
		return l.build(in.Type, picked).v
	case ir.OpSwitch:
		if args[0].t.Bits() > limbBits {
			l.refuse("a switch on %v is not supported", args[0].t)
		}
		cases := []ir.Value{l.widen(args[0], false)}
		for _, c := range l.was.Args(v)[1:] {
			cases = append(cases, l.F.Const(container(args[0].t), l.was.Inst(c).Bits()))
		}
		return l.Emit(in, cases...)
	case ir.OpCall:
		return l.intrinsic(v, in, args[1:])
	}
	if in.Op.IsLanewise() || in.Op == ir.OpGEP {
		return l.lanewise(in, args).v
	}
	return l.memory(in, args)
}

// member returns member i of a vector, an array or a struct.
func (l *legaliser) member(x operand, i int) operand {
	f := l.F
	t, _ := l.types.Member(x.t, int64(i))
	return operand{l.part(x.v, i, l.held(t), f.Type(x.v).IsVector()), t}
}

func (l *legaliser) part(v ir.Value, i int, t ir.Type, isVector bool) ir.Value {
	f := l.F
	if members := l.members[v]; members != nil {
		return members[i]
	}
	if f.Op(v).IsConst() && f.Member(v, int64(i)) != ir.None {
		return f.Member(v, int64(i))
	}
	if isVector {
		return l.Op(ir.OpExtractElement, t, v, f.Int(ir.I32, int64(i)))
	}
	return l.Op(ir.OpExtractValue, t, v, f.Int(ir.I32, int64(i)))
}

func (l *legaliser) length(t ir.Type) int {
	if l.types.Len(t) > maxMembers {
		l.refuse("a value of type %s has more members than the limit of %d", l.types.String(t), maxMembers)
	}
	return int(l.types.Len(t))
}

func (l *legaliser) lanes(x operand) []operand {
	lanes := make([]operand, l.length(x.t))
	for i := range lanes {
		lanes[i] = l.member(x, i)
	}
	return lanes
}

// build returns the value of type t that is held as members.
func (l *legaliser) build(t ir.Type, members []operand) operand {
	f, held, vs := l.F, l.held(t), values(members)
	if !slices.ContainsFunc(vs, func(v ir.Value) bool { return !f.IsConst(v) }) {
		return operand{f.Aggregate(held, vs...), t}
	}
	whole, insert := f.Undef(held), ir.OpInsertValue
	if held.IsVector() {
		insert = ir.OpInsertElement
	}
	for i, v := range vs {
		whole = l.Op(insert, held, whole, v, f.Int(ir.I32, int64(i)))
	}
	l.members[whole] = vs
	return operand{whole, t}
}

// element picks or replaces the lane that the last operand names.
func (l *legaliser) element(in ir.Inst, args []operand) operand {
	index := l.resize(args[len(args)-1], ir.I32, false)
	known, isKnown := l.F.ConstBits(args[len(args)-1].v)
	if isKnown && in.Op == ir.OpExtractElement {
		return l.member(args[0], int(min(known, uint64(args[0].t.Lanes()-1))))
	}
	lanes := l.lanes(args[0])
	picked := lanes[0]
	for i, lane := range lanes {
		switch is := func() operand { return l.compare(ir.EQ, index, l.number(ir.I32, uint64(i))) }; {
		case in.Op == ir.OpExtractElement:
			picked = l.choose(is(), lane, picked)
		case !isKnown:
			lanes[i] = l.choose(is(), args[1], lane)
		case known == uint64(i):
			lanes[i] = args[1]
		}
	}
	if in.Op == ir.OpExtractElement {
		return picked
	}
	return l.build(in.Type, lanes)
}

// eachLane applies scalar to the lanes of args, among which a scalar goes with every lane.
func (l *legaliser) eachLane(t ir.Type, args []operand, scalar func([]operand) operand) operand {
	lanes := make([]operand, t.Lanes())
	for i := range lanes {
		lanes[i] = scalar(mapped(args, func(x operand) operand {
			if x.t.IsVector() {
				return l.member(x, i)
			}
			return x
		}))
	}
	return l.build(t, lanes)
}

func (l *legaliser) lanewise(in ir.Inst, args []operand) operand {
	if t := in.Type; t.IsVector() {
		in.Type = t.Elem()
		return l.eachLane(t, args, func(lane []operand) operand { return l.lanewise(in, lane) })
	}
	if in.Op == ir.OpGEP {
		return l.address(in, args)
	}
	return l.scalar(in, args)
}
