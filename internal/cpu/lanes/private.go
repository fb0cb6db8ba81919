package lanes

import "github.com/weftcompute/weft/internal/ir"

// Private variables that are still in memory are stored for a row of a tile at a
// time. Where every access has one size, the work-items' elements are interleaved,
// so that a uniform index makes one vector access. Otherwise each work-item has
// its own run of bytes.

// findPrivates sets k.strides, and returns for each pointer into a variable that
// can be interleaved that variable.
func (k *kernel) findPrivates() []ir.Value {
	k.strides = map[ir.Value]int64{}
	owner := make([]ir.Value, k.NumValues())
	const mixed = -1
	k.each(func(v ir.Value) {
		if k.Op(v) == ir.OpAlloca {
			owner[v], k.strides[v] = v, 0
		} else if k.Op(v) == ir.OpPtrAdd {
			owner[v] = owner[k.Arg(v, 0)]
		}
	})
	if len(k.strides) == 0 {
		return nil
	}
	k.each(func(v ir.Value) {
		for i, arg := range k.Args(v) {
			variable := owner[arg]
			if variable == ir.None || k.Op(v) == ir.OpPtrAdd {
				continue
			}
			size := int64(mixed)
			if op := k.Op(v); i == 0 && (op == ir.OpLoad || op == ir.OpStore) {
				size = int64(k.AccessType(v).Bytes())
			}
			if old := k.strides[variable]; old != 0 && old != size || size > k.Inst(v).Access().Align() {
				size = mixed
			}
			k.strides[variable] = size
		}
	})
	for v, variable := range owner {
		if k.strides[variable] <= 0 {
			owner[v] = ir.None
		}
	}
	for variable, size := range k.strides {
		if size <= 0 {
			k.strides[variable], _ = k.privateSize(variable)
		}
	}
	return owner
}

// privateSize returns the size of a variable, a multiple of its alignment.
func (k *kernel) privateSize(alloca ir.Value) (size, align int64) {
	in, types := k.Inst(alloca), &k.Module.Types
	align = max(ir.Access(in.Sub).Align(), types.Align(ir.Type(in.Aux)), 8)
	return ir.AlignUp(max(types.Size(ir.Type(in.Aux)), 1), align), align
}

// privateTiles returns for how many tiles private variables must exist at once.
func (k *kernel) privateTiles(t Tile) int {
	if k.regions == 0 {
		return 1
	}
	return t.count(k.local)
}

func (k *kernel) privateBytes(t Tile) (total int64) {
	for variable := range k.strides {
		size, _ := k.privateSize(variable)
		total += min(size, PrivateMemory+1) * int64(t.width()*t.Rows*k.privateTiles(t))
	}
	return total
}

// interleave multiplies the offsets into interleaved variables by the tile's
// width, and reports whether there were any.
func (k *kernel) interleave(owner []ir.Value, t Tile) (changed bool) {
	if owner == nil || t.width() == 1 {
		return false
	}
	for _, block := range k.loops.Order {
		b := ir.Builder{F: k.Func, Block: block}
		insts := k.Blocks[block].Insts
		k.Blocks[block].Insts = nil
		for _, v := range insts {
			if k.Op(v) == ir.OpPtrAdd && owner[v] != ir.None {
				offset := k.scaleOffset(&b, k.Arg(v, 1), log2(int64(t.width())))
				k.Args(v)[1], changed = offset, true
			}
			k.Append(block, v)
		}
	}
	k.countUses()
	return changed
}

// scaleOffset shifts an offset left, keeping the form that gathers recognise.
func (k *kernel) scaleOffset(b *ir.Builder, offset ir.Value, shift int64) ir.Value {
	if c, ok := k.ConstInt(offset); ok {
		return k.Int(ir.I64, c<<shift)
	}
	offset, scale := k.unshift(offset)
	return b.Imm(ir.OpShl, offset, scale+shift)
}

// unshift returns x and n for v = x << n.
func (k *kernel) unshift(v ir.Value) (ir.Value, int64) {
	if k.Op(v) == ir.OpShl {
		if n, ok := k.ConstInt(k.Arg(v, 1)); ok && uint64(n) < 32 {
			return k.Arg(v, 0), n
		}
	}
	return v, 0
}
