package amd64

import (
	"encoding/binary"
	"fmt"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/cpu/regalloc"
	"github.com/weftcompute/weft/internal/ir"
)

// A selector turns the IR into machine instructions, in the same order.
type selector struct {
	*program
	f     *ir.Func
	cfg   *ir.CFG
	loops *analysis.Loops
	block ir.Block
	err   error

	lastUniform uniform

	values []value // by ir.Value
	index  []int32 // by ir.Block: its place in Blocks
	edges  []int32 // backs Preds and Succs
	phis   []value // backs Params and Args
}

func (s *selector) run(p *program, f *ir.Func) error {
	s.program, s.f, s.err, s.cfg = p, f, nil, ir.NewCFG(f)
	defer func() { s.f, s.cfg, s.loops = nil, nil, nil }()
	if len(f.Params) != 1 {
		return fmt.Errorf("%s: machine code takes one parameter, not %d", f.Name, len(f.Params))
	}
	s.loops = analysis.FindLoops(f, s.cfg)
	order := layOut(f, s.loops)
	s.values, s.index = sized(s.values, f.NumValues()), sized(s.index, len(f.Blocks))
	s.edges, s.phis, s.lastUniform = s.edges[:0], s.phis[:0], uniform{}
	for i, b := range order {
		s.index[b] = int32(i)
	}
	for _, s.block = range order {
		for _, to := range f.Blocks[s.block].Succs {
			if s.index[to] <= s.index[s.block] && !s.cfg.Dominates(to, s.block) {
				return fmt.Errorf("%s: control flow is not reducible", f.Name)
			}
		}
		s.selectBlock()
	}
	return s.err
}

func (s *selector) selectBlock() {
	f, preds, succs := s.f, s.cfg.Preds(s.block), s.f.Blocks[s.block].Succs
	out := regalloc.Block{Start: int32(len(s.insts)), Preds: s.blocks(preds), Succs: s.blocks(succs)}
	if s.block == ir.Entry {
		s.values[f.Params[0].Value] = s.emit(argument, shape{}, ir.I64, operands{}).Def
	}
	phis, start := f.Phis(s.block), len(s.phis)
	for _, phi := range phis {
		if len(preds) == 1 {
			s.values[phi] = s.value(f.PhiArg(phi, preds[0]))
			continue
		}
		s.values[phi] = s.newValue(s.info(f.Type(phi)))
		s.phis = append(s.phis, s.values[phi])
	}
	out.Params = s.phis[start:]
	for _, v := range f.Blocks[s.block].Insts[len(phis):] {
		first := len(s.insts)
		s.define(v, s.selectInst(v))
		for i := first; i < len(s.insts); i++ {
			s.insts[i].source = f.Inst(v).Pos
		}
	}
	if start = len(s.phis); len(succs) == 1 && len(s.cfg.Preds(succs[0])) > 1 {
		for _, phi := range f.Phis(succs[0]) {
			s.phis = append(s.phis, s.value(f.PhiArg(phi, s.block)))
		}
	}
	out.Args, out.End = s.phis[start:], int32(len(s.insts))
	out.Cold = s.block != ir.Entry && (f.Blocks[s.block].Cold || s.Blocks[s.index[s.cfg.Idom(s.block)]].Cold)
	s.Blocks = append(s.Blocks, out)
}

func (s *selector) blocks(list []ir.Block) []int32 {
	start := len(s.edges)
	for _, b := range list {
		s.edges = append(s.edges, s.index[b])
	}
	return s.edges[start:]
}

func (s *selector) selectInst(v ir.Value) value {
	in := *s.f.Inst(v)
	switch op, t := in.Op, in.Type; {
	case t.IsVector() && !s.takes(op, t):
		return s.refuse(v)
	case s.dividesByConstant(v):
		return s.divideByConstant(v)
	case op.IsFloatArith():
		return s.floatArith(v)
	case op.IsIntArith() && !t.IsVector():
		return s.scalarArith(v)
	case op.IsIntArith() && t.IsBool():
		return s.maskLogic(v)
	case op.IsIntArith():
		return s.vectorArith(v)
	case op.IsCast() && t.IsVector():
		return s.vectorCast(v)
	case op.IsCast():
		return s.scalarCast(v)
	case op.IsTerminator():
		return s.terminator(v)
	}
	switch in.Op {
	case ir.OpICmp, ir.OpFCmp:
		if in.Type.IsVector() {
			return s.vectorCompare(v)
		}
		return s.boolean(v)
	case ir.OpAny, ir.OpAll:
		return s.boolean(v)
	case ir.OpSelect:
		return s.choose(v)
	case ir.OpFreeze:
		return s.arg(v, 0)
	case ir.OpSplat:
		return s.splat(in.Type, s.arg(v, 0))
	case ir.OpHalf:
		return s.on(s.argType(v, 0)).half(s.arg(v, 0), in.Sub == 1)
	case ir.OpConcat:
		return s.on(in.Type).concat(s.arg(v, 0), s.arg(v, 1))
	case ir.OpMaskBits:
		return s.maskBits(s.f.Arg(v, 0))
	case ir.OpExtractElement:
		return s.extract(v)
	case ir.OpShuffle:
		return s.shuffle(v)
	case ir.OpPermute:
		return s.on(in.Type).binary(vpermd, s.arg(v, 1), s.arg(v, 0))
	case ir.OpDot:
		return s.dot(v)
	}
	return s.memoryOp(v)
}

// takes reports whether an operation that gives or stores the vector t is of the machine form and is supported.
func (s *selector) takes(op ir.Op, t ir.Type) bool {
	lanes := s.isa.Lanes()
	fits := t.Lanes() == lanes && t.Bits() <= 32 || t.Lanes() == lanes/2 && (t.Bits() >= 32 || t.IsBool()) && t.Bits() <= 64
	return fits && s.isa.Supports(op, t, t)
}

// refuse records that v cannot be compiled, and gives a value to carry on with.
func (s *selector) refuse(v ir.Value) value {
	if in := s.f.Inst(v); s.err == nil {
		t := in.Type
		if args := s.f.Args(v); t == ir.Void && len(args) > 1 {
			t = s.f.Type(args[1])
		}
		s.err = fmt.Errorf("%s: %v has no %v of %s", s.f.Module.Where(in.Pos), s.isa, in.Op, s.f.Module.Types.String(t))
	}
	return s.constant(ir.I64, 0)
}

func (s *selector) terminator(v ir.Value) value {
	switch op := s.f.Op(v); {
	case op == ir.OpBr:
		s.emit(jump, shape{}, ir.Void, operands{})
	case op == ir.OpCondBr:
		c := s.condition(s.f.Arg(v, 0))
		s.emit(branch, shape{}, ir.Void, operands{}).imm = int32(c)
	case op == ir.OpRet && len(s.f.Args(v)) == 1:
		s.emit(ret, shape{}, ir.Void, operands{inC: s.arg(v, 0)}).Memory = 1 << inC
	default:
		s.refuse(v)
	}
	return 0
}

// info says where values of type t live.
func (s *selector) info(t ir.Type) regalloc.ValueInfo {
	switch {
	case !t.IsVector() && t != ir.F32 && t != ir.F64:
		return regalloc.ValueInfo{Class: generalClass, Size: 8}
	case t.IsBool() && s.isa == AVX512:
		return regalloc.ValueInfo{Class: maskClass, Size: 2}
	case t.IsBool():
		return regalloc.ValueInfo{Class: vectorClass, Size: 32}
	}
	return regalloc.ValueInfo{Class: vectorClass, Size: uint8(max(t.Bytes(), 16))}
}

// shape returns the shape of instructions that work on type t.
func (s *selector) shape(t ir.Type) shape {
	info := s.info(t)
	sh := shape{wide: t.Bits() == 64 || t == ir.Vector(ir.I1, s.isa.Lanes()/2)}
	if info.Class == vectorClass {
		sh.length = info.Size
	}
	return sh
}

// emit adds an instruction with a result of the given type, whose operands may be in
// memory wherever the table allows. The pointer is good until another is added.
func (s *selector) emit(o op, sh shape, result ir.Type, uses operands) *inst {
	s.insts = append(s.insts, inst{op: o, shape: sh})
	in := &s.insts[len(s.insts)-1]
	in.Uses = uses
	if result != ir.Void {
		in.Def = s.newValue(s.info(result))
		s.origins[in.Def].inst = int32(len(s.insts) - 1)
	}
	switch {
	case uses[inC] == 0 || o.has(reversed|noMemory) || o.has(memEVEX) && s.isa == AVX2:
	case o.has(commutes | compares):
		in.Memory = 1<<inC | pick[uint8](o.has(legacy), 1<<inA, 1<<inB)
	case o.has(legacy | vex | evex):
		in.Memory = 1 << inC
	}
	return in
}

func (in *inst) with(imm int64) *inst {
	in.imm = int32(imm)
	return in
}

func (s *selector) arg(v ir.Value, i int) value       { return s.value(s.f.Arg(v, i)) }
func (s *selector) argType(v ir.Value, i int) ir.Type { return s.f.Type(s.f.Arg(v, i)) }

// value returns the virtual register of v.
func (s *selector) value(v ir.Value) value {
	if int(v) >= len(s.values) || s.values[v] == 0 {
		s.define(v, s.selectConstant(v))
	}
	return s.values[v]
}

func (s *selector) define(v ir.Value, x value) {
	if missing := int(v) + 1 - len(s.values); missing > 0 {
		s.values = append(s.values, make([]value, missing)...)
	}
	s.values[v] = x
}

func (s *selector) constant(t ir.Type, bits uint64) value { return s.value(s.f.Const(t, bits)) }

func (s *selector) newConstant(t ir.Type, kind constantKind, bits uint64) value {
	info := s.info(t)
	info.Const = true
	c := s.newValue(info)
	s.origins[c].kind, s.origins[c].bits = kind, bits
	return c
}

// selectConstant makes undef zero, so that code never sees what a register held before.
func (s *selector) selectConstant(v ir.Value) value {
	f, t := s.f, s.f.Type(v)
	info, width := s.info(t), t.Bits()
	if t.IsBool() && info.Class == vectorClass {
		width = 8 * s.shape(t).laneBytes()
	}
	lane := func(v ir.Value) uint64 {
		bits, _ := f.ConstBits(v)
		return pick(t.IsBool() && t.IsVector(), ir.Truncate(-bits, width), bits)
	}
	switch op := f.Op(v); {
	case op == ir.OpAggregate && info.Class == maskClass:
		var bits uint64
		for i, member := range f.Args(v) {
			bits |= lane(member) << i
		}
		return s.newConstant(t, repeating, bits)
	case op == ir.OpAggregate && t.IsVector():
		start := len(s.data)
		for _, member := range f.Args(v) {
			s.data = binary.LittleEndian.AppendUint64(s.data, lane(member))[:len(s.data)+width/8]
		}
		s.data = append(s.data, make([]byte, max(start+int(info.Size)-len(s.data), 0))...)
		return s.newConstant(t, listed, uint64(start))
	case f.IsUndef(v):
		return s.constant(t, 0)
	case op == ir.OpIntToPtr && f.IsConst(v):
		return s.arg(v, 0)
	case op != ir.OpConst:
		return s.refuse(v)
	}
	bits := lane(v)
	for ; info.Class != generalClass && width < 64; width *= 2 {
		bits |= bits << width
	}
	return s.newConstant(t, repeating, pick(info.Class == maskClass, ir.Truncate(bits, t.Lanes()), bits))
}

// immediate returns the constant v if an instruction can hold it.
func (s *selector) immediate(v ir.Value) (n int64, ok bool) {
	n, ok = s.f.ConstInt(v)
	if s.f.Type(v) == ir.I1 {
		n &= 1
	}
	return n, ok && fitsInt32(n)
}

// sources returns the two operands of v, with a constant on the right if they commute.
func (s *selector) sources(v ir.Value) (x, y ir.Value) {
	x, y = s.f.Arg(v, 0), s.f.Arg(v, 1)
	if s.f.Op(v).IsCommutative() && s.f.IsConst(x) {
		return y, x
	}
	return x, y
}

// inverse returns the value whose bits v inverts, or none.
func (s *selector) inverse(v value) value {
	switch in := s.def(v); {
	case in == nil:
	case in.op == not, in.op == knot:
		return in.Uses[inC]
	case in.op == vpxor && s.isOnes(in.Uses[inC]):
		return in.Uses[inB]
	}
	return 0
}

// isNear reports whether v is computed in this block or just before it, in the
// same loop. Using its operands in its place then keeps them little longer.
func (s *selector) isNear(v ir.Value) bool {
	b := s.f.Inst(v).Block
	return b == s.block || b != ir.NoBlock && b == s.cfg.Idom(s.block) && s.loops.Of(b) == s.loops.Of(s.block)
}
