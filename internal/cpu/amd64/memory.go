package amd64

import (
	"fmt"
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// The frame and the offsets that fold into addresses each stay below maxOffset, so that their sum fits 32 bits.
const maxOffset = 1 << 30

func (s *selector) memoryOp(v ir.Value) value {
	f := s.f
	switch f.Op(v) {
	case ir.OpAlloca:
		return s.alloca(v)
	case ir.OpPtrAdd:
		return s.word(ir.I64).lea(s.address(v, true))
	case ir.OpLoad:
		return s.load(v, 0)
	case ir.OpMaskedLoad:
		return s.load(v, f.Arg(v, 1))
	case ir.OpStore:
		return s.store(v, 0)
	case ir.OpMaskedStore:
		return s.store(v, f.Arg(v, 2))
	case ir.OpGather, ir.OpScatter:
		return s.indexed(v)
	case ir.OpAtomicRMW, ir.OpCAS:
		return s.atomic(v)
	case ir.OpPrefetch:
		s.emit(prefetch, shape{}, ir.Void, operands{}).at(inC, s.address(f.Arg(v, 0), true))
		return 0
	case ir.OpFence:
		// The processor keeps every other order by itself.
		s.emit(fence, shape{}, ir.Void, operands{}).with(int64(f.Inst(v).Access().Order()))
		return 0
	}
	return s.refuse(v)
}

func (s *selector) alloca(v ir.Value) value {
	in, types := s.f.Inst(v), &s.f.Module.Types
	if n, ok := s.f.ConstInt(s.f.Arg(v, 0)); !ok || n != 1 {
		return s.refuse(v)
	}
	align := max(ir.Access(in.Sub).Align(), types.Align(ir.Type(in.Aux)))
	offset := ir.AlignUp(s.allocas, align)
	s.allocas, s.allocaAlign = min(offset+types.Size(ir.Type(in.Aux)), maxOffset), max(s.allocaAlign, align)
	if s.allocas+s.allocaAlign >= maxOffset && s.err == nil {
		s.err = fmt.Errorf("%s needs more than the limit of %d bytes of stack", s.f.Name, maxOffset)
	}
	return s.newConstant(ir.I64, framed, uint64(offset))
}

// scaled splits v into an index and a shift that an address can apply.
func (s *selector) scaled(v ir.Value) (index ir.Value, shift uint8) {
	if s.f.Op(v) == ir.OpShl {
		if n, ok := s.f.ConstBits(s.f.Arg(v, 1)); ok && n <= 3 {
			return s.f.Arg(v, 0), uint8(n)
		}
	}
	return v, 0
}

// address folds as much as it can of the pointer p into one operand. A sum that
// was made before this loop is left whole, as it then takes one register and not two.
func (s *selector) address(p ir.Value, withIndex bool) place {
	const depth = 8
	f := s.f
	var at place
	displace := func(v ir.Value, shift uint8) bool {
		n, ok := s.immediate(v)
		if n = n<<shift + int64(at.disp); !ok || n <= -maxOffset || n >= maxOffset {
			return false
		}
		at.disp = int32(n)
		return true
	}
	for i := 0; i < depth && f.Op(p) == ir.OpPtrAdd; i++ {
		if offset := f.Arg(p, 1); !displace(offset, 0) {
			if !withIndex || !s.loops.Contains(s.loops.Of(s.block), f.Inst(p).Block) {
				break
			}
			offset, at.shift = s.scaled(offset)
			if f.Op(offset) == ir.OpAdd && displace(f.Arg(offset, 1), at.shift) {
				offset = f.Arg(offset, 0)
			}
			at.index, withIndex = s.value(offset), false
		}
		p = f.Arg(p, 0)
	}
	base := s.value(p)
	switch c := s.origins[base]; {
	case c.kind == framed && int64(at.disp)+int64(c.bits) < maxOffset:
		at.inFrame, at.disp = true, at.disp+int32(c.bits)
	case !s.isZero(base):
		at.base = base
	}
	return at
}

// moves returns the instructions that load and store type t, all of it or under a mask.
func (s *selector) moves(t ir.Type, masked bool) (load, put op, sh shape) {
	switch sh = s.shape(t); {
	case masked && s.isa == AVX2:
		return vmaskmov, vmaskstore, sh
	case masked && t.Bits() < 32:
		return vmovNarrow, vstoreNarrow, shape{sh.length, t.Bits() == 16}
	case sh.length > 0 && t.Bytes() < 16:
		return vmovs, vstores, shape{16, t.Bytes() == 8}
	case sh.length > 0:
		return vmov, vstore, sh
	case t.Bits() == 8:
		return movzx8, store8, sh
	case t.Bits() == 16:
		return movzx16, store16, sh
	}
	return mov, store, sh
}

// masking returns the operands that limit an access of type t to the lanes of mask, if it leaves any out.
func (s *selector) masking(t ir.Type, mask ir.Value) (uses operands, masked bool) {
	if mask == ir.None || s.isFull(mask) {
		return uses, false
	}
	uses[pick(s.isa == AVX2, inB, inMask)] = s.maskFor(t, s.value(mask))
	return uses, true
}

func isStorable(t ir.Type) bool {
	return t.Kind() < ir.KindArray && t.Bits() >= 8 && t.Bits() <= 64 && bits.OnesCount(uint(t.Bits())) == 1
}

func (s *selector) load(v, mask ir.Value) value {
	t := s.f.Type(v)
	if !isStorable(t) {
		return s.refuse(v)
	}
	uses, masked := s.masking(t, mask)
	o, _, sh := s.moves(t, masked)
	at := s.address(s.f.Arg(v, 0), true)
	in := s.emit(o, sh, t, uses).at(inC, at)
	in.zeroing, in.ordered = uses[inMask] != 0, !s.f.Inst(v).IsPlain()
	return in.Def
}

func (s *selector) store(v, mask ir.Value) value {
	x, t := s.f.Arg(v, 1), s.argType(v, 1)
	if !isStorable(t) || t.IsVector() && !s.takes(s.f.Op(v), t) {
		return s.refuse(v)
	}
	at := s.address(s.f.Arg(v, 0), true)
	if n, ok := s.immediate(x); ok && !t.IsVector() && s.f.Inst(v).Access().Order() != ir.SeqCst {
		o := pick(t.Bits() == 8, storeImm8, pick(t.Bits() == 16, storeImm16, storeImm))
		s.emit(o, s.word(t).sh, ir.Void, operands{}).at(inC, at).with(n)
		return 0
	}
	uses, masked := s.masking(t, mask)
	_, o, sh := s.moves(t, masked)
	uses[inC] = s.value(x)
	s.emit(o, sh, ir.Void, uses).at(inA, at)
	if order := s.f.Inst(v).Access().Order(); order == ir.SeqCst {
		s.emit(fence, shape{}, ir.Void, operands{}).with(int64(order))
	}
	return 0
}

// indexed selects a gather or a scatter. Either clears its mask, so it gets a copy in Temp.
func (s *selector) indexed(v ir.Value) value {
	f, args := s.f, s.f.Args(v)
	scatters := f.Op(v) == ir.OpScatter
	t, indices, mask := f.Type(pick(scatters, args[1], v)), args[len(args)-2], args[len(args)-1]
	if !s.takes(f.Op(v), t) {
		return s.refuse(v)
	}
	at, sh := s.address(args[0], false), s.shape(t)
	at.index, at.shift = s.value(indices), uint8(bits.TrailingZeros8(f.Inst(v).Sub))
	sh.length = max(sh.length, s.shape(f.Type(indices)).length)
	o := pick(scatters, vscatterd, pick(s.isa == AVX2, vgatherd2, vgatherd))
	if f.Type(indices).Bits() == 64 {
		o++
	}
	var uses operands
	if !s.isFull(mask) {
		uses[inMask] = s.maskFor(t, s.value(mask))
	}
	if scatters {
		uses[inC] = s.value(args[1])
	}
	in := s.emit(o, sh, f.Type(v), uses).at(pick(scatters, inA, inC), at)
	in.Temp, in.Early = s.newValue(s.info(s.on(t).maskType())), !scatters
	return in.Def
}

// atomic selects what expandAtomics has left. A locked instruction is in order with everything.
func (s *selector) atomic(v ir.Value) value {
	t := s.f.Type(v)
	if t.IsVector() || t.Bits() != 32 && t.Bits() != 64 {
		return s.refuse(v)
	}
	w, xmm := s.word(ir.Int(t.Bits())), s.shape(t)
	operand := func(i int) value {
		if t.IsFloat() {
			return s.emit(vmovOut, xmm, w.t, operands{inC: s.arg(v, i)}).Def
		}
		return s.arg(v, i)
	}
	at, x := s.address(s.f.Arg(v, 0), true), operand(1)
	var in *inst
	switch kind := ir.RMW(s.f.Inst(v).Sub); {
	case s.f.Op(v) == ir.OpCAS:
		in = s.emit(cas, w.sh, w.t, operands{inB: x, inC: operand(2)})
		in.Clobbers = 1 << rax
	case kind == ir.RMWAnd || kind == ir.RMWOr || kind == ir.RMWXor:
		in = s.emit(pick(kind == ir.RMWAnd, lockAnd, pick(kind == ir.RMWOr, lockOr, lockXor)), w.sh, ir.Void, operands{inC: x})
	case kind <= ir.RMWSub:
		if kind == ir.RMWSub {
			x = w.update(neg, x, 0)
		}
		in = w.unary(pick(kind == ir.RMWXchg, xchg, xadd), x)
		in.Tied = 1 << inC
	default:
		return s.refuse(v)
	}
	if in.at(inA, at); t.IsFloat() {
		return s.on(t).unary(vmovIn, in.Def)
	}
	return in.Def
}
