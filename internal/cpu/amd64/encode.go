package amd64

import "encoding/binary"

// A shape is the part of an instruction's form that depends on its type.
type shape struct {
	length uint8 // of its vectors in bytes; 0 if it has none
	wide   bool  // lanes or operands have 64 bits
}

func (s shape) laneBytes() int { return pick(s.wide, 8, 4) }

// An address is a memory operand, with registers as the hardware numbers them.
type address struct {
	base, index uint8
	shift       uint8
	disp        int32
}

const (
	absent   = 0x40 // as a base or an index; its bits encode as zeros
	relative = 0x80 // as a base: the end of the instruction
)

// An encoding is an instruction, field by field.
type encoding struct {
	op op
	shape
	variant       uint8 // added to the opcode
	reg, vvvv, rm uint8
	mask          uint8
	zeroing       bool
	inMemory      bool // address stands in for rm
	broadcast     bool
	address       address
	imm           int32
}

// append encodes e in the shortest way.
func (e *encoding) append(b []byte) []byte {
	r := &table[e.op]
	code := pick(e.wide, r.wide, r.narrow)
	opcode := byte(code) + e.variant
	if c := r.fields[0]; c <= '7' {
		e.reg = c - '0'
	}
	// The bits of each register that do not fit in its field.
	x, base := e.rm>>4&1, e.rm>>3&1
	if e.inMemory {
		x, base = e.address.index>>3&1, e.address.base>>3&1
	}
	rxb := e.reg>>3&1<<2 | x<<1 | base
	w := bit(e.wide && r.traits&sized64 != 0)
	scale := int32(1)

	switch {
	case r.traits&legacy != 0:
		b = e.appendLegacy(b, code, w<<3|rxb)
	case e.needsEVEX():
		b = e.appendEVEX(b, code, rxb)
		scale = int32(pick(e.broadcast, e.laneBytes(), e.op.memoryBytes(e.shape)))
	default:
		l := bit(e.length == 32 || r.traits&long != 0)
		last := ^e.vvvv&15<<3 | l<<2 | prefixBits(code)
		if m := mapBits(code); m == 1 && w == 0 && rxb&3 == 0 {
			b = append(b, 0xc5, ^rxb>>2<<7|last)
		} else {
			b = append(b, 0xc4, ^rxb<<5|m, w<<7|last)
		}
	}
	size := e.immBytes()
	if size == 1 && r.traits&immShort != 0 {
		opcode |= 2
	}
	b = append(b, opcode)
	if e.inMemory {
		b = e.address.append(b, e.reg&7<<3, scale)
	} else {
		b = append(b, 0xc0|e.reg&7<<3|e.rm&7)
	}
	for i := range size {
		b = append(b, byte(e.imm>>(8*i)))
	}
	return b
}

func (e *encoding) immBytes() int {
	switch table[e.op].traits & (imm8 | imm16 | imm32 | immShort) {
	case 0:
		return 0
	case imm8:
		return 1
	case imm16:
		return 2
	case immShort:
		return pick(fitsInt8(e.imm), 1, 4)
	}
	return 4
}

func (e *encoding) needsEVEX() bool {
	return !e.op.has(vex) || e.length == 64 || (e.reg|e.vvvv|e.rm)&16 != 0 || e.mask != 0 || e.broadcast ||
		e.wide && e.op.has(wideEVEX) || e.inMemory && e.op.has(memEVEX)
}

func (e *encoding) appendLegacy(b []byte, code uint32, rex byte) []byte {
	if e.op.has(locked) {
		b = append(b, 0xf0)
	}
	if prefix := byte(code >> 16); prefix != 0 {
		b = append(b, prefix)
	}
	// Without REX, the low bytes of registers 4 to 7 would be the second bytes of 0 to 3.
	if rex != 0 || e.op.has(byteRegs) && pick(e.op.has(reversed), e.reg, e.rm) >= 4 {
		b = append(b, 0x40|rex)
	}
	if byte(code>>8) != 0 {
		b = append(b, 0x0f)
	}
	return b
}

func (e *encoding) appendEVEX(b []byte, code uint32, rxb byte) []byte {
	high := e.vvvv >> 4
	if e.inMemory {
		high |= e.address.index >> 4 & 1
	}
	return append(b, 0x62,
		^(rxb<<1|e.reg>>4)<<4|mapBits(code),
		bit(e.wide)<<7|^e.vvvv&15<<3|4|prefixBits(code),
		bit(e.zeroing)<<7|e.length>>5<<5|bit(e.broadcast)<<4|^high&1<<3|e.mask)
}

func prefixBits(code uint32) byte {
	switch code >> 16 {
	case 0x66:
		return 1
	case 0xf3:
		return 2
	case 0xf2:
		return 3
	}
	return 0
}

func mapBits(code uint32) byte {
	switch byte(code >> 8) {
	case 0x0f:
		return 1
	case 0x38:
		return 2
	}
	return 3
}

// append adds ModRM, SIB and the displacement, of which a short one counts in units of scale.
func (a *address) append(b []byte, reg byte, scale int32) []byte {
	const viaSIB, noBase = 4, 5
	sib := a.shift<<6 | pick(a.index == absent, viaSIB, a.index&7)<<3
	var mod byte
	switch {
	case a.base == relative:
		return binary.LittleEndian.AppendUint32(append(b, reg|noBase), uint32(a.disp))
	case a.base == absent:
		return binary.LittleEndian.AppendUint32(append(b, reg|viaSIB, sib|noBase), uint32(a.disp))
	case a.disp == 0 && a.base&7 != noBase:
	case a.disp&(scale-1) == 0 && fitsInt8(a.disp/scale):
		mod = 0x40
	default:
		mod = 0x80
	}
	if a.index != absent || a.base&7 == viaSIB {
		b = append(b, mod|reg|viaSIB, sib|a.base&7)
	} else {
		b = append(b, mod|reg|a.base&7)
	}
	switch mod {
	case 0x40:
		return append(b, byte(a.disp/scale))
	case 0x80:
		return binary.LittleEndian.AppendUint32(b, uint32(a.disp))
	}
	return b
}

func fitsInt8(n int32) bool  { return n == int32(int8(n)) }
func fitsInt32(n int64) bool { return n == int64(int32(n)) }
func bit(b bool) byte        { return pick[byte](b, 1, 0) }

// A condition is a test of the flags. Its lowest bit inverts it.
type condition uint8

const (
	below condition = iota + 2
	aboveOrEqual
	equal
	notEqual
	belowOrEqual
	above
	negative
	notNegative
	parity
	noParity
	less
	greaterOrEqual
	lessOrEqual
	greater
)

// appendNops adds n bytes that do nothing, in the forms that Intel and AMD recommend.
func appendNops(b []byte, n int) []byte {
	nops := [...]string{
		"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
		"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00", "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
	}
	for ; n > 0; n -= len(nops) - 1 {
		b = append(b, nops[min(n, len(nops)-1)]...)
	}
	return b
}
