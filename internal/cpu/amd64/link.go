package amd64

import (
	"encoding/binary"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

const (
	loopAlign = 32
	poolAlign = 64

	endOfCode = "\x0f\x0b" // ud2
)

// A piece is the code of a block.
type piece struct {
	start, end int       // in body
	condition  condition // if it has two successors
	target     int32     // where a jump to it should go: further on, if it does nothing
	offset     int       // in the code
	exits      [2]exit   // a branch, then a jump
}

// An exit is a branch or a jump at the end of a piece.
type exit struct {
	to   int32
	size int // 0 if there is none
}

// A fixup is a displacement that holds an offset into the pool, and the end of its instruction.
type fixup struct{ at, end int }

const shortJump = 2

// link joins the pieces with the shortest jumps that reach, and adds the constants.
func (e *emitter) link() []byte {
	e.order = e.order[:0]
	for _, cold := range [...]bool{false, true} {
		for i := range e.pieces {
			if e.Blocks[i].Cold == cold {
				e.order = append(e.order, int32(i))
			}
		}
	}
	e.chooseExits()
	size := e.place()
	for e.lengthen() {
		size = e.place()
	}
	pool := ir.AlignUp(size+len(endOfCode), poolAlign)
	code := make([]byte, 0, pool+len(e.pool))
	for _, i := range e.order {
		p := &e.pieces[i]
		first, _ := slices.BinarySearchFunc(e.fixups, p.start, func(f fixup, at int) int { return f.at - at })
		fixups := e.fixups[first:]
		code = append(appendNops(code, p.offset-len(code)), e.body[p.start:p.end]...)
		for ; len(fixups) > 0 && fixups[0].at < p.end; fixups = fixups[1:] {
			field := code[p.offset+fixups[0].at-p.start:]
			binary.LittleEndian.PutUint32(field, binary.LittleEndian.Uint32(field)+uint32(pool-(p.offset+fixups[0].end-p.start)))
		}
		for k, x := range p.exits {
			distance := e.pieces[x.to].offset - len(code) - x.size
			switch {
			case x.size == 0:
			case x.size == shortJump:
				code = append(code, pick(k == 0, 0x70+byte(p.condition), 0xeb), byte(distance))
			case k == 0:
				code = binary.LittleEndian.AppendUint32(append(code, 0x0f, 0x80+byte(p.condition)), uint32(distance))
			default:
				code = binary.LittleEndian.AppendUint32(append(code, 0xe9), uint32(distance))
			}
		}
	}
	return append(append(code, endOfCode...)[:pool], e.pool...)
}

// chooseExits passes over empty blocks, and falls through where it can.
func (e *emitter) chooseExits() {
	for i := range e.pieces {
		e.pieces[i].target = int32(i)
	}
	for i := len(e.pieces) - 1; i > 0; i-- {
		if p, succs := &e.pieces[i], e.Blocks[i].Succs; p.start == p.end && len(succs) == 1 && !e.allocator.IsLoop(int32(i)) {
			p.target = e.pieces[succs[0]].target
		}
	}
	next := int32(-1)
	for _, i := range slices.Backward(e.order) {
		p, succs := &e.pieces[i], e.Blocks[i].Succs
		if p.target != i {
			continue
		}
		for k, s := range succs {
			p.exits[2-len(succs)+k] = exit{e.pieces[s].target, shortJump}
		}
		// The branch is best for going round a loop, and the jump for what can fall through.
		if taken, other := p.exits[0].to, p.exits[1].to; len(succs) == 2 && other != next && (taken == next || other <= i) {
			p.exits[0], p.exits[1], p.condition = p.exits[1], p.exits[0], p.condition^1
		}
		if p.exits[1].to == next {
			p.exits[1].size = 0
		}
		next = i
	}
}

// place gives each piece its offset, and returns the size of them all.
func (e *emitter) place() (size int) {
	for _, i := range e.order {
		p := &e.pieces[i]
		if e.allocator.IsInnerLoop(i) {
			size = ir.AlignUp(size, loopAlign)
		}
		p.offset = size
		size += p.end - p.start + p.exits[0].size + p.exits[1].size
	}
	return size
}

// lengthen widens the jumps that do not reach, and reports whether there were any.
func (e *emitter) lengthen() (changed bool) {
	for i := range e.pieces {
		p := &e.pieces[i]
		end := p.offset + p.end - p.start
		for k := range p.exits {
			x := &p.exits[k]
			if end += x.size; x.size == shortJump && !fitsInt8(int32(e.pieces[x.to].offset-end)) {
				x.size, changed = 6-k, true
			}
		}
	}
	return changed
}
