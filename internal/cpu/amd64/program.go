package amd64

import (
	"slices"

	"github.com/weftcompute/weft/internal/cpu/regalloc"
	"github.com/weftcompute/weft/internal/ir"
)

// A value is a virtual register.
//
// An i32 or i1 in a general register is zero-extended, and so is a mask in a
// mask register. Above an i8, an i16, a half, a scalar float or a short vector
// there may be anything. Without AVX-512, a mask fills each lane of a vector.
type value = regalloc.Value

const (
	generalClass regalloc.Class = iota
	vectorClass
	maskClass
)

// The allocator's numbers for registers.
const (
	rax regalloc.Reg = 0
	rdx regalloc.Reg = 2
	rsp regalloc.Reg = 4
	rdi regalloc.Reg = 7
	k0  regalloc.Reg = 16
	v0  regalloc.Reg = 32
)

// number returns what the hardware calls r.
func number(r regalloc.Reg) uint8 { return uint8(pick(r >= v0, r-v0, r&15)) }

// The places of an instruction's operands in Uses.
const (
	inA     = iota // reg, where that is read: what the result overwrites, or the left of a test
	inB            // vvvv
	inC            // r/m; or reg, if the instruction is reversed
	inMask         // a mask register, or the selector of a blend
	inBase         // of the address
	inIndex        // likewise
)

const anySource = 1<<inA | 1<<inB | 1<<inC

type operands = [regalloc.NumUses]value

// An inst is a machine instruction on virtual registers.
type inst struct {
	regalloc.Inst
	op op
	shape
	zeroing   bool
	broadcast bool
	ordered   bool  // a volatile or atomic load
	waits     bool  // it goes later in its block
	memory    uint8 // a bit for the operand that the address stands in for
	shift     uint8
	inFrame   bool // the base is the start of the allocas
	disp      int32
	imm       int32
	source    ir.Pos
}

// A place is an address on virtual registers.
type place struct {
	base, index value
	shift       uint8
	inFrame     bool
	disp        int32
}

// at makes p stand in for operand k.
func (in *inst) at(k int, p place) *inst {
	in.Uses[k], in.Uses[inBase], in.Uses[inIndex] = 0, p.base, p.index
	in.memory, in.shift, in.inFrame, in.disp = 1<<k, p.shift, p.inFrame, p.disp
	in.Memory, in.Tied = 0, in.Tied&^(1<<k)
	return in
}

func (in *inst) place() place {
	return place{in.Uses[inBase], in.Uses[inIndex], in.shift, in.inFrame, in.disp}
}

func (in *inst) hasEffect() bool { return in.ordered || in.op.has(effect|tests) }

// An origin says where a value comes from.
type origin struct {
	inst int32 // the instruction that defines it, or -1

	// Of a constant.
	kind constantKind
	bits uint64
}

type constantKind uint8

const (
	variable  constantKind = iota
	repeating              // bits, over and over
	listed                 // bits is its offset in program.data
	framed                 // the address of the alloca at the offset bits
)

// A program is a function as the stages hand it on.
type program struct {
	regalloc.Func // its Insts are filled in last

	isa     ISA
	insts   []inst
	origins []origin // beside Values
	data    []byte

	allocas, allocaAlign int64
}

// reset empties p, and makes room for about n instructions.
func (p *program) reset(isa ISA, n int) {
	p.isa, p.allocas, p.allocaAlign = isa, 0, 1
	p.insts, p.data, p.Blocks = slices.Grow(p.insts[:0], n), p.data[:0], p.Blocks[:0]
	p.Values, p.origins = slices.Grow(p.Values[:0], n), slices.Grow(p.origins[:0], n)
	p.newValue(regalloc.ValueInfo{}) // stands for none
	p.Regs[generalClass] = 0xffff &^ (1 << rsp)
	p.Regs[vectorClass] = (1<<isa.Registers() - 1) << v0
	p.Regs[maskClass] = 0xfe << k0 // as a mask, k0 means none
	p.Sizes = [...]uint8{generalClass: 8, vectorClass: uint8(4 * isa.Lanes()), maskClass: 2}
}

func (p *program) newValue(info regalloc.ValueInfo) value {
	p.Values, p.origins = append(p.Values, info), append(p.origins, origin{inst: -1})
	return value(len(p.Values) - 1)
}

// def returns the instruction that defines v, or nil. The pointer is good until another is added.
func (p *program) def(v value) *inst {
	if i := p.origins[v].inst; i >= 0 {
		return &p.insts[i]
	}
	return nil
}

func (p *program) isRepeating(v value, bits uint64) bool {
	return p.origins[v].kind == repeating && p.origins[v].bits == bits
}

func (p *program) isZero(v value) bool { return p.isRepeating(v, 0) }

// isOnes reports whether the vector v has every bit set.
func (p *program) isOnes(v value) bool { return p.isRepeating(v, ^uint64(0)) }
