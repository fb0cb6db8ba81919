package lanes

import "github.com/weftcompute/weft/internal/ir"

// spaceOf emits an ir.OpSpaceOf. All pointers are plain addresses here, so it compares
// one with the ranges that the thread has for local memory and private variables.
func (e *emitter) spaceOf(v ir.Value) bundle {
	// Each has its place once its address has been asked for.
	isPrivate := map[ir.Value]bool{}
	e.k.each(func(user ir.Value) {
		if e.k.Op(user) == ir.OpAlloca {
			e.privateAddress(user)
			isPrivate[e.privates[user]] = true
		}
		for _, a := range e.k.Args(user) {
			if e.k.Inst(a).Block == ir.NoBlock && e.k.Type(a) == ir.Ptr(ir.Local) {
				e.constant(a)
			}
		}
	})
	s := e.k.shape(v)
	number := func(space ir.Space) bundle { return e.single(e.F.Int(ir.I32, int64(space))) }
	address := e.apply(ir.Inst{Op: ir.OpPtrToInt, Type: ir.I64}, s, e.value(e.k.Arg(v, 0)))
	space := number(ir.Global)
	// A pointer to the end of one range counts unless it is at the start of another.
	for _, within := range [...]ir.Pred{ir.ULE, ir.ULT} {
		for _, x := range e.stale {
			own := ir.Local
			if isPrivate[x.start] {
				own = ir.Private
			}
			offset := e.apply(ir.Inst{Op: ir.OpSub, Type: ir.I64}, s, address, e.single(e.Op(ir.OpPtrToInt, ir.I64, x.start)))
			inside := e.apply(ir.Inst{Op: ir.OpICmp, Sub: uint8(within), Type: ir.I1}, s, offset, e.single(x.size))
			space = e.apply(ir.Inst{Op: ir.OpSelect, Type: ir.I32}, s, inside, number(own), space)
		}
	}
	return space
}
