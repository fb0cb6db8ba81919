package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// mergeNarrowLoads makes one load of the bytes or shorts that fill a word, where
// each would be a gather. It reports whether it did; k must then be prepared again.
func (k *kernel) mergeNarrowLoads(lanes int) bool {
	type place struct {
		base   ir.Value
		offset int64
	}
	loads := map[place]ir.Value{} // since the last effect
	words := map[ir.Value][]ir.Value{}
	for b := range k.Blocks {
		clear(loads)
		for _, v := range k.Blocks[b].Insts {
			if k.Inst(v).HasEffect() {
				clear(loads)
			}
			if t := k.Type(v); k.Op(v) != ir.OpLoad || !k.Inst(v).IsPlain() || t != ir.I8 && t != ir.I16 || !k.isFarApart(v) ||
				k.shape(k.Arg(v, 0)).fit == irregular && k.pattern(k.Arg(v, 0), lanes).run > 1 {
				continue
			}
			base, offset := k.SplitOffset(k.Arg(v, 0))
			loads[place{base, offset}] = v
			size, word := int64(k.Type(v).Bytes()), []ir.Value{}
			for at := offset + size - 4; at <= offset; at += size {
				if w := loads[place{base, at}]; w != ir.None && k.Type(w) == k.Type(v) {
					word = append(word, w)
				}
			}
			if int64(len(word))*size < 4 {
				continue
			}
			for i, w := range word {
				words[w] = word
				delete(loads, place{base, offset + size*int64(i+1) - 4})
			}
		}
	}
	if len(words) == 0 {
		return false
	}
	k.dropKeepers()
	loaded := map[ir.Value]ir.Value{} // by the first load of each word
	redefine(k.Func, func(b *ir.Builder, v ir.Value) {
		if word := words[v]; word != nil {
			at := int64(slices.Index(word, v) * k.Type(v).Bytes())
			if loaded[word[0]] == ir.None {
				loaded[word[0]] = b.Load(ir.I32, b.Offset(k.Arg(v, 0), -at), ir.Aligned(1))
			}
			k.Set(v, ir.Inst{Op: ir.OpTrunc, Type: k.Type(v), Pos: b.Pos}, b.Imm(ir.OpLShr, loaded[word[0]], 8*at))
		}
	})
	opt.Clean(k.Func)
	return true
}
