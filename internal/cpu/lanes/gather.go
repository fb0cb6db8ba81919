package lanes

import "github.com/weftcompute/weft/internal/ir"

// gather loads the lanes m of a into parts of type t.
func (e *emitter) gather(a address, m ir.Value, t ir.Type, parts []ir.Value) {
	if !e.inHaste() && e.gathers < maxOpenGathers {
		e.gathers++
		e.gatherOpenly(a, m, t, parts)
		return
	}
	a = e.withIndex(a)
	n := max(len(parts), len(a.index))
	in := ir.Inst{Op: ir.OpGather, Sub: uint8(a.stride), Type: ir.Vector(t.Elem(), e.Lanes/n), Aux: uint32(ir.Aligned(1))}
	var pieces [2]ir.Value
	for h := range n {
		pieces[h] = e.Emit(in, a.base, e.indexFor(a, h, n), e.maskFor(m, h, n))
	}
	if n > len(parts) {
		pieces[0] = e.concat(pieces[0], pieces[1])
	}
	copy(parts, pieces[:])
}

// maxOpenGathers bounds the code that gatherOpenly adds to a kernel.
const maxOpenGathers = 96

// gatherOpenly broadcasts each lane's element and blends the results, which is
// longer than a gather instruction but, where that is microcoded, faster.
func (e *emitter) gatherOpenly(a address, m ir.Value, t ir.Type, parts []ir.Value) {
	load := func() {
		pointer := e.addressReader(e.withoutInactive(a, m))
		for h := range parts {
			lanes := make([]ir.Value, t.Lanes())
			for i := range lanes {
				lanes[i] = e.splat(e.Load(t.Elem(), pointer(e.F.Int(ir.I64, int64(h*t.Lanes()+i))), ir.Aligned(1)), t)
				// Blend as soon as there is a partner, to keep few vectors alive.
				for step := 1; i&step != 0; step *= 2 {
					lanes[i] = e.shuffle(lanes[i-step], lanes[i], func(lane int) int { return lane + min(lane&step, 1)*t.Lanes() })
				}
			}
			parts[h] = lanes[len(lanes)-1]
		}
	}
	if e.isTrue(m) {
		load()
		return
	}
	e.branch(e.test(ir.OpAny, m), parts, load, func() {
		for h := range parts {
			parts[h] = e.F.Zero(t)
		}
	})
}

// withoutInactive returns a with the lanes that m leaves out pointing where its first lane does.
func (e *emitter) withoutInactive(a address, m ir.Value) address {
	if e.isTrue(m) {
		return a
	}
	a = e.withIndex(a)
	t := e.F.Type(a.index[0])
	first := e.Resize(e.Unary(ir.OpCttz, e.maskBits(m)), ir.I64, false)
	safe := e.splat(e.spill(slotOperands+1, t.Elem(), a.index...)(first), t)
	index := make([]ir.Value, len(a.index))
	for h := range index {
		index[h] = e.Select(e.maskFor(m, h, len(index)), a.index[h], safe)
	}
	return address{a.base, a.stride, index}
}

// gatherNarrow gathers words that hold narrow elements, and throws the rest away.
// No word touches a page that its element does not: a byte's is aligned, and a short,
// which may be misaligned, starts or ends its word by the half of 8 bytes that it starts in.
func (e *emitter) gatherNarrow(a address, m ir.Value, t ir.Type) ir.Value {
	var words [1]ir.Value
	wt := e.vectorType(ir.I32)
	offsets := e.times(a.index[0], a.stride)
	low := e.Binary(ir.OpAdd, offsets, e.splat(e.Resize(e.Op(ir.OpPtrToInt, ir.I64, a.base), ir.I32, false), wt))
	before := e.Imm(ir.OpAnd, low, 3)
	if t.Elem() == ir.I16 {
		before = e.Imm(ir.OpAnd, e.Imm(ir.OpLShr, low, 1), 2)
	}
	e.gather(address{a.base, 1, []ir.Value{e.Binary(ir.OpSub, offsets, before)}}, m, wt, words[:])
	return e.Op(ir.OpTrunc, t, e.Binary(ir.OpLShr, words[0], e.Imm(ir.OpShl, before, 3)))
}
