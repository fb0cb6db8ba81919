package lanes

import "github.com/weftcompute/weft/internal/ir"

// isNarrow reports whether t exists only on its way to or from memory.
func isNarrow(t ir.Type) bool { return t.Bits() == 8 || t.Bits() == 16 }

// throughWords makes narrow values pass through i32 on their way to and from
// 64 bits, and to other blocks, since vectors of them can do neither.
func (k *kernel) throughWords() {
	words := make([]ir.Value, k.NumValues()) // of narrow values
	for _, block := range k.loops.Order {
		b := ir.Builder{F: k.Func, Block: block}
		insts := k.Blocks[block].Insts
		k.Blocks[block].Insts = nil
		for _, v := range insts {
			for i, x := range k.Args(v) {
				switch t, home := k.Type(x), k.Inst(x).Block; {
				case !isNarrow(t) || home == block || home == ir.NoBlock:
				case t == ir.F16:
					x = b.Op(ir.OpBitcast, t, b.Op(ir.OpTrunc, ir.I16, k.wordOf(x, words)))
					k.Args(v)[i] = x
				default:
					x = b.Op(ir.OpTrunc, t, k.wordOf(x, words))
					k.Args(v)[i] = x
				}
			}
			if in := *k.Inst(v); in.Op == ir.OpZExt || in.Op == ir.OpSExt || in.Op == ir.OpTrunc {
				x := k.Arg(v, 0)
				if from := k.Type(x); isNarrow(from) && in.Type == ir.I64 || from == ir.I64 && isNarrow(in.Type) {
					x = b.Op(in.Op, ir.I32, x)
					k.Args(v)[0] = x
				}
			}
			k.Append(block, v)
		}
	}
}

// wordOf returns the bits of the narrow x as an i32, made at the end of its block.
func (k *kernel) wordOf(x ir.Value, words []ir.Value) ir.Value {
	if words[x] == ir.None {
		home, bits := k.Inst(x).Block, x
		add := func(op ir.Op, t ir.Type) {
			bits = k.New(ir.Inst{Op: op, Type: t}, bits)
			k.Insert(home, len(k.Blocks[home].Insts)-1, bits)
		}
		if k.Type(x) == ir.F16 {
			add(ir.OpBitcast, ir.I16)
		}
		add(ir.OpZExt, ir.I32)
		words[x] = bits
	}
	return words[x]
}

// asWords widens a narrow vector, since only words can be shuffled.
func (e *emitter) asWords(x ir.Value) ir.Value {
	if t := e.F.Type(x); isNarrow(t) {
		return e.Op(ir.OpZExt, t.WithElem(ir.I32), x)
	}
	return x
}

// fromWords undoes asWords.
func (e *emitter) fromWords(t ir.Type, x ir.Value) ir.Value {
	if isNarrow(t) {
		return e.Op(ir.OpTrunc, t, x)
	}
	return x
}
