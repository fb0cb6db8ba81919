package amd64

import (
	"fmt"

	"github.com/weftcompute/weft/internal/cpu/regalloc"
	"github.com/weftcompute/weft/internal/ir"
)

// An emitter encodes a program whose registers have been assigned.
//
// From the stack pointer up, the frame holds the allocator's slots, the caller's
// stack pointer, and the allocas. Constants follow the code.
type emitter struct {
	*program
	allocator *regalloc.Allocator

	body   []byte  // the blocks' code, without their jumps
	starts []int32 // in body, of each instruction with the moves before it
	pieces []piece
	order  []int32 // of the pieces in the code
	fixups []fixup
	pool   []byte
	pooled [][2]int32 // by value: its offset in pool, plus one, as 8 bytes and whole

	savedSP, allocaBase int32
	hasFrame            bool

	// The instruction at hand.
	pos  int32
	in   *inst
	regs regalloc.Assignment
	mem  int // the operand that is in memory, or -1
}

func (e *emitter) run(p *program, a *regalloc.Allocator) (code []byte, stack int, err error) {
	e.program, e.allocator = p, a
	e.body, e.pieces, e.fixups, e.pool = e.body[:0], e.pieces[:0], e.fixups[:0], e.pool[:0]
	e.pooled, e.starts = sized(e.pooled, len(p.Values)), sized(e.starts, len(p.insts))

	const callerRoom = 128 // for the return address, what package native keeps, and fences
	align := max(p.allocaAlign, 64)
	base := ir.AlignUp(ir.AlignUp(int64(a.Frame), 8)+8, align)
	if base+p.allocas >= maxOffset {
		return nil, 0, fmt.Errorf("the frame is over the limit of %d bytes", maxOffset)
	}
	e.savedSP, e.allocaBase = int32(ir.AlignUp(a.Frame, 8)), int32(base)
	e.hasFrame = a.Frame > 0 || p.allocas > 0
	if e.hasFrame {
		e.plain(mov, quad, rax, rsp)
		e.immediate(subImm, quad, rsp, int32(base+p.allocas))
		e.immediate(andImm, quad, rsp, int32(-align))
		e.access(store, quad, rax, onStack(e.savedSP))
	}

	moves, start := a.Moves, 0
	for i := range p.Blocks {
		for e.pos = p.Blocks[i].Start; e.pos < p.Blocks[i].End; e.pos++ {
			e.in, e.regs, e.starts[e.pos] = &p.insts[e.pos], a.Assigned[e.pos], int32(len(e.body))
			for ; len(moves) > 0 && moves[0].Before == e.pos; moves = moves[1:] {
				e.move(moves[0])
			}
			e.instruction()
		}
		e.pieces = append(e.pieces, piece{start: start, end: len(e.body), condition: condition(e.in.imm)})
		start = len(e.body)
	}
	return e.link(), int(base+p.allocas+align) + callerRoom, nil
}

var quad = shape{wide: true}

func onStack(offset int32) address { return address{base: uint8(rsp), index: absent, disp: offset} }

func (e *emitter) put(enc *encoding) {
	e.body = enc.append(e.body)
	if enc.inMemory && enc.address.base == relative {
		e.fixups = append(e.fixups, fixup{len(e.body) - enc.immBytes() - 4, len(e.body)})
	}
}

// plain encodes an instruction on the registers in its reg and r/m fields.
func (e *emitter) plain(o op, sh shape, reg, rm regalloc.Reg) {
	e.put(&encoding{op: o, shape: sh, reg: number(reg), rm: number(rm)})
}

// self encodes an instruction with r in every field.
func (e *emitter) self(o op, sh shape, r regalloc.Reg, imm int32) {
	e.put(&encoding{op: o, shape: sh, reg: number(r), vvvv: number(r), rm: number(r), imm: imm})
}

func (e *emitter) immediate(o op, sh shape, r regalloc.Reg, imm int32) {
	e.put(&encoding{op: o, shape: sh, rm: number(r), imm: imm})
}

func (e *emitter) access(o op, sh shape, r regalloc.Reg, a address) {
	e.put(&encoding{op: o, shape: sh, reg: number(r), inMemory: true, address: a})
}

// setOperand puts operand k of the instruction at hand in the r/m field.
func (e *emitter) setOperand(enc *encoding, k int) {
	in := e.in
	if k != e.mem {
		enc.rm = number(e.regs.Uses[k])
		return
	}
	enc.inMemory = true
	if v := in.Uses[k]; v != 0 {
		c := &e.origins[v]
		enc.broadcast = e.isa == AVX512 && enc.op.has(broadcasts) && c.kind == repeating && (enc.wide || c.bits>>32 == c.bits&(1<<32-1))
		enc.address = e.away(v, enc.broadcast || enc.op.memoryBytes(enc.shape) <= 8)
		return
	}
	enc.broadcast, enc.address = in.broadcast, address{absent, absent, in.shift, in.disp}
	if in.Uses[inIndex] != 0 {
		enc.address.index = number(e.regs.Uses[inIndex])
	}
	if in.inFrame {
		enc.address.base, enc.address.disp = uint8(rsp), in.disp+e.allocaBase
	} else if in.Uses[inBase] != 0 {
		enc.address.base = number(e.regs.Uses[inBase])
	}
}

// withOperand encodes an instruction on r and operand k of the one at hand.
func (e *emitter) withOperand(o op, sh shape, r regalloc.Reg, k int) {
	enc := encoding{op: o, shape: sh, reg: number(r)}
	e.setOperand(&enc, k)
	e.put(&enc)
}

func (e *emitter) instruction() {
	in, r := e.in, &e.regs
	e.mem = -1
	for k := range inMask {
		if in.memory>>k&1 != 0 || in.Uses[k] != 0 && r.Uses[k] == regalloc.NoReg {
			e.mem = k
		}
	}
	if in.op <= ret {
		e.sequence()
		return
	}
	enc := encoding{op: in.op, shape: in.shape, imm: in.imm, zeroing: in.zeroing}
	if in.Uses[inMask] != 0 && e.isa == AVX512 {
		enc.mask = number(r.Uses[inMask])
	}
	a, b, c := e.arrange(&enc)
	reg, fields := pick(in.Def != 0, r.Def, r.Uses[a]), table[enc.op].fields
	if in.Uses[b] != 0 && fields[1] != '-' {
		enc.vvvv = number(r.Uses[b])
	}
	if in.Temp != 0 {
		e.prepareIndexed(&enc)
	}
	switch {
	case enc.op == set:
		enc.rm = number(r.Def)
	case fields[0] <= '7':
		enc.vvvv = pick(fields[1] == '-', 0, number(r.Def))
		e.setOperand(&enc, c)
	case !enc.op.has(reversed):
		enc.reg = number(reg)
		e.setOperand(&enc, c)
	case e.mem == a:
		enc.reg = number(r.Uses[c])
		e.setOperand(&enc, a)
	default:
		enc.reg, enc.rm = number(r.Uses[c]), number(r.Def)
	}
	e.improve(&enc)
	e.put(&enc)
}

// arrange returns the operands that play the parts of A, B and C, given which one the result
// overwrites and which is in memory. It adjusts enc to mean the same with them.
func (e *emitter) arrange(enc *encoding) (a, b, c int) {
	in, r := e.in, &e.regs
	a, b, c = inA, inB, inC
	switch o := in.op; {
	case o == vfma || o == vfmas || o == vpternlog:
		for in.Tied>>a&1 == 0 || r.Uses[a] != r.Def {
			a++
		}
		if b, c = (a+1)%3, (a+2)%3; b == e.mem {
			b, c = c, b
		}
		if o == vpternlog {
			var of [3]uint8
			of[a], of[b], of[c] = sourceTruths[0], sourceTruths[1], sourceTruths[2]
			enc.imm = int32(truth(uint8(in.imm), of))
		} else { // 231, 132 or 213, by where the addend is
			enc.variant = uint8(in.imm) + pick[uint8](a == inA, 0x20, pick[uint8](b == inA, 0, 0x10))
		}
	case o.has(conditional):
		enc.variant = uint8(in.imm)
		if o == cmov && r.Uses[inA] != r.Def {
			a, c, enc.variant = c, a, enc.variant^1
		}
	case o.has(compares):
		p := ir.Pred(in.imm)
		if e.mem == inB {
			b, c, p = c, b, p.Swapped()
		}
		enc.imm = int32(predicates[p])
	case o == vblendv:
		enc.imm = int32(number(r.Uses[inMask])) << 4
	case o == cmp && e.mem == inA:
		enc.op = cmpMem
	case !o.has(commutes):
	case o.has(legacy) && (e.mem == inA || in.Def != 0 && r.Uses[inA] != r.Def):
		a, c = c, a
	case e.mem == inB:
		b, c = c, b
	}
	return a, b, c
}

// improve picks a better instruction that the registers allow.
func (e *emitter) improve(enc *encoding) {
	a := enc.address
	switch {
	case enc.op == cmpImm && enc.imm == 0 && !enc.inMemory:
		enc.op, enc.reg = test, enc.rm
	case enc.op == lea && a.base == enc.reg && a.index == absent:
		*enc = encoding{op: addImm, shape: enc.shape, rm: enc.reg, imm: a.disp}
	case enc.op.has(readsResult) && !enc.inMemory && enc.reg != enc.rm:
		e.plain(xor, shape{}, e.regs.Def, e.regs.Def)
	}
}

// flagsLive reports whether the instruction at hand reads the flags. Selection puts a test straight before its reader.
func (e *emitter) flagsLive() bool { return e.in.op.has(conditional) }

// prepareIndexed gives a gather or scatter a mask to clear, and a gather a result that waits for nothing.
func (e *emitter) prepareIndexed(enc *encoding) {
	in, r := e.in, &e.regs
	switch {
	case in.Uses[inMask] != 0:
		e.copy(e.Values[in.Temp], r.Temp, r.Uses[inMask])
	case e.isa == AVX512:
		e.put(&encoding{op: kxnor, reg: number(r.Temp)})
	default:
		e.self(vpcmpeq, shape{length: 32}, r.Temp, 0)
	}
	if in.Def != 0 {
		e.self(vpxor, shape{length: 16}, r.Def, 0)
	}
	if e.isa == AVX512 {
		enc.mask = number(r.Temp)
	} else {
		enc.vvvv = number(r.Temp)
	}
}

// sequence encodes an instruction that is not a row of the table.
func (e *emitter) sequence() {
	in, r := e.in, &e.regs
	switch in.op {
	case argument:
		e.copy(e.Values[in.Def], r.Def, rdi)
	case sum:
		e.sum()
	case divide:
		e.divide()
	case mulHigh:
		e.withOperand(mov, quad, rax, inB)
		e.withOperand(pick(ir.Op(in.imm) == ir.OpSMulHi, imulWide, mulWide), quad, 0, inC)
		e.plain(mov, quad, r.Def, rdx)
	case cas:
		e.withOperand(mov, in.shape, rax, inB)
		e.withOperand(cmpxchg, in.shape, r.Uses[inC], inA)
		e.plain(mov, in.shape, r.Def, rax)
	case splat:
		switch {
		case e.mem == inC:
			e.withOperand(vbroadcast, in.shape, r.Def, inC)
		case e.isa == AVX512:
			e.withOperand(vbroadcastIn, in.shape, r.Def, inC)
		default:
			e.withOperand(vmovIn, shape{16, in.wide}, r.Def, inC)
			e.plain(vbroadcast, in.shape, r.Def, r.Def)
		}
	case fence:
		if ir.Ordering(in.imm) == ir.SeqCst { // quicker than mfence, and nothing lives below the stack pointer
			e.access(lockOr, shape{}, rax, onStack(-8))
		}
	case ret:
		if e.mem == inC && e.Values[in.Uses[inC]].Const {
			e.materialise(rax, in.Uses[inC])
		} else if r.Uses[inC] != rax {
			e.withOperand(mov, shape{}, rax, inC)
		}
		if e.hasFrame {
			e.access(mov, quad, rsp, onStack(e.savedSP))
		}
		e.body = append(e.body, 0xc3)
	}
}

func (e *emitter) sum() {
	in, r := e.in, &e.regs
	switch {
	case r.Def == r.Uses[inB]:
		e.withOperand(add, in.shape, r.Def, inC)
	case r.Def == r.Uses[inC]:
		e.withOperand(add, in.shape, r.Def, inB)
	case e.mem >= 0:
		e.withOperand(mov, in.shape, r.Def, e.mem)
		e.withOperand(add, in.shape, r.Def, inB+inC-e.mem)
	default:
		e.access(lea, in.shape, r.Def, address{base: number(r.Uses[inB]), index: number(r.Uses[inC])})
	}
}

// divide steps round the two cases that trap: it divides by zero as by one, and by minus one by negating.
func (e *emitter) divide() {
	sh, kind, divisor := e.in.shape, ir.Op(e.in.imm), e.regs.Uses[inC]
	skip := func(c condition) (land func()) {
		e.body = append(e.body, 0x70+byte(c), 0)
		from := len(e.body)
		return func() { e.body[from-1] = byte(len(e.body) - from) }
	}
	e.withOperand(mov, sh, rax, inB)
	e.plain(xor, shape{}, rdx, rdx)
	e.plain(test, sh, divisor, divisor)
	byZero := skip(equal)
	if kind == ir.OpUDiv || kind == ir.OpURem {
		e.plain(div, sh, 0, divisor)
	} else {
		e.plain(neg, sh, 0, rax)
		e.immediate(cmpImm, sh, divisor, -1)
		byMinusOne := skip(equal)
		e.plain(neg, sh, 0, rax)
		if sh.wide {
			e.body = append(e.body, 0x48)
		}
		e.body = append(e.body, 0x99) // cdq or cqo
		e.plain(idiv, sh, 0, divisor)
		byMinusOne()
	}
	byZero()
	e.plain(mov, sh, e.regs.Def, pick(kind == ir.OpUDiv || kind == ir.OpSDiv, rax, rdx))
}
