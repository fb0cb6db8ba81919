package lanes

import "github.com/weftcompute/weft/internal/ir"

// Addresses and their checks come in families: a base, which may be the end of a long
// chain, and many values a few cheap steps from it. In a crowded kernel, only the base
// is kept from one region to the next, and the rest are computed again.

// isCheapStep reports whether v is a step of an address or of a check that takes a cycle.
func (k *kernel) isCheapStep(v ir.Value) bool {
	switch k.Op(v) {
	case ir.OpPtrAdd, ir.OpAdd, ir.OpSub, ir.OpShl, ir.OpLShr, ir.OpAnd, ir.OpOr, ir.OpXor,
		ir.OpTrunc, ir.OpSExt, ir.OpZExt, ir.OpPtrToInt, ir.OpICmp, ir.OpSelect:
		return !k.Type(v).IsFloat()
	}
	return false
}

// keepBases changes e.lasting so that families are recomputed. The values that isFree
// accepts cost next to nothing in any region, once they have been passed to need.
func (e *emitter) keepBases(isFree func(ir.Value) bool, need func(ir.Value)) {
	k := e.k
	base, steps := make([]ir.Value, k.NumValues()), make([]uint8, k.NumValues())
	family := make([]int32, k.NumValues()) // by base: those that would last
	k.each(func(v ir.Value) {
		if isFree(v) {
			return
		}
		from, n := ir.None, uint8(1)
		for _, arg := range k.Args(v) {
			switch {
			case !k.isCheapStep(v) || isFree(arg):
			case from != ir.None && from != base[arg]:
				n = maxRecompute + 1
			default:
				from, n = base[arg], n+steps[arg]
			}
		}
		// The variable of a phi or a keeper may have moved on by the time that it is read.
		if op := k.Op(from); from == ir.None || n > maxRecompute || op == ir.OpPhi || op == ir.OpFreeze {
			from, n = v, 0
		}
		if base[v], steps[v] = from, n; e.lasting[v] {
			family[from]++
		}
	})
	var recompute func(v ir.Value)
	recompute = func(v ir.Value) {
		switch {
		case isFree(v):
			need(v)
		case base[v] == v:
			e.lasting[v] = true
		default:
			e.lasting[v] = false
			for _, arg := range k.Args(v) {
				recompute(arg)
			}
		}
	}
	k.each(func(v ir.Value) {
		if e.lasting[v] && family[base[v]] > 1 {
			recompute(v)
		}
	})
}
