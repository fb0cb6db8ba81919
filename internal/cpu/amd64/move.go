package amd64

import (
	"encoding/binary"
	"math"

	"github.com/weftcompute/weft/internal/cpu/regalloc"
	"github.com/weftcompute/weft/internal/ir"
)

// movesOf returns the instructions that copy, or load, and that store a whole value.
func movesOf(info regalloc.ValueInfo) (load, put op, sh shape) {
	switch info.Class {
	case vectorClass:
		return vmov, vstore, shape{length: info.Size}
	case maskClass:
		return kmov, kstore, shape{}
	}
	return mov, store, quad
}

// move encodes one of the allocator's moves, which leave the flags alone if they are needed.
func (e *emitter) move(m regalloc.Move) {
	from, to := regalloc.Reg(m.From), regalloc.Reg(m.To)
	switch load, put, sh := movesOf(e.Values[m.Value]); {
	case !m.To.IsReg():
		e.access(put, sh, from, e.away(m.To.Value(), false))
	case m.From.IsReg():
		e.copy(e.Values[m.Value], to, from)
	case e.Values[m.From.Value()].Const:
		e.materialise(to, m.From.Value())
	default:
		e.access(load, sh, to, e.away(m.From.Value(), false))
	}
}

func (e *emitter) copy(info regalloc.ValueInfo, to, from regalloc.Reg) {
	if load, _, sh := movesOf(info); to != from {
		e.plain(load, sh, to, from)
	}
}

// away returns the address of v when it is in no register. For a constant, short says that 8 bytes will do.
func (e *emitter) away(v value, short bool) address {
	if !e.Values[v].Const {
		return onStack(e.allocator.Slot(v))
	}
	c := &e.origins[v]
	short = short && c.kind == repeating
	offset := &e.pooled[v][bit(short)]
	if *offset == 0 {
		size := pick(short, 8, int(e.Values[v].Size))
		e.pool = append(e.pool, make([]byte, ir.AlignUp(len(e.pool), size)-len(e.pool))...)
		*offset = int32(len(e.pool)) + 1
		if c.kind == listed {
			e.pool = append(e.pool, e.data[c.bits:][:size]...)
		}
		for n := 0; n < size && c.kind == repeating; n += 8 {
			e.pool = binary.LittleEndian.AppendUint64(e.pool, c.bits)
		}
	}
	return address{base: relative, index: absent, disp: *offset - 1}
}

// materialise puts the constant v in r.
func (e *emitter) materialise(r regalloc.Reg, v value) {
	c, info := &e.origins[v], e.Values[v]
	load, _, sh := movesOf(info)
	switch {
	case c.kind == framed:
		e.access(lea, quad, r, onStack(e.allocaBase+int32(c.bits)))
	case info.Class == generalClass:
		e.setInteger(r, c.bits)
	case info.Class == maskClass && c.bits == 0:
		e.put(&encoding{op: kxor, reg: number(r)})
	case info.Class == maskClass && (c.bits == 0xff || c.bits == 0xffff):
		e.put(&encoding{op: kxnor, shape: shape{wide: c.bits == 0xff}, reg: number(r)})
	case info.Class == maskClass || c.kind == listed:
		e.access(load, sh, r, e.away(v, true))
	case c.bits == 0:
		e.self(vpxor, shape{length: 16}, r, 0)
	case e.isOnes(v) && e.isa == AVX2:
		e.self(vpcmpeq, sh, r, 0)
	default:
		e.access(vbroadcast, shape{info.Size, true}, r, e.away(v, true))
	}
}

func (e *emitter) setInteger(r regalloc.Reg, n uint64) {
	const movImm, rex, rexW = 0xb8, 0x40, 0x48
	switch {
	case n == 0 && !e.flagsLive():
		e.plain(xor, shape{}, r, r)
	case n <= math.MaxUint32:
		if r >= 8 {
			e.body = append(e.body, rex|1)
		}
		e.body = binary.LittleEndian.AppendUint32(append(e.body, movImm|byte(r&7)), uint32(n))
	case fitsInt32(int64(n)):
		e.immediate(storeImm, quad, r, int32(n))
	default:
		e.body = binary.LittleEndian.AppendUint64(append(e.body, rexW|byte(r>>3), movImm|byte(r&7)), n)
	}
}
