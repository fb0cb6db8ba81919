package lanes

import "github.com/weftcompute/weft/internal/ir"

// A lookup is a load of element start+index of an array, where start is the same in all lanes
// and index is small. The few vectors that it can reach are loaded whole, and permuted.
type lookup struct {
	indexing
	start   ir.Value // or None
	first   int64    // the least index
	vectors int      // 0 if the load is no lookup
}

// maxTableVectors is how many permutes still beat a gather of maxLanes.
const maxTableVectors = 16

func (k *kernel) lookupOf(v ir.Value, lanes int) lookup {
	if lanes == 1 || k.Op(v) != ir.OpLoad || !k.Inst(v).IsPlain() || k.Type(v) == ir.F16 || k.shape(k.Arg(v, 0)).fit != irregular {
		return lookup{}
	}
	l, size := lookup{indexing: k.indexed(k.Arg(v, 0))}, int64(k.Type(v).Bytes())
	if l.index == ir.None || k.shape(l.root).dims&dimX != 0 || size > 4 || 1<<l.shift < size {
		return lookup{}
	}
	if args := k.Args(l.index); k.Op(l.index) == ir.OpAdd {
		for i, arg := range args {
			if k.shape(arg).dims&dimX == 0 {
				l.start, l.index = arg, args[1-i]
			}
		}
	}
	r, most := k.ranges.Range(l.index), int64(maxTableVectors)
	if lanes < maxLanes {
		most /= 4 // a gather is shorter, and each blend is an instruction of its own
	}
	if !r.Within(-ir.MaxIndexStep, ir.MaxIndexStep) {
		return lookup{}
	}
	if n := ((r.Max-r.Min)<<l.shift+size-1)/int64(4*lanes) + 1; n <= most {
		l.first, l.vectors = r.Min, int(n)
	}
	return l
}

// isInsideVariable reports whether the bytes that l loads are plainly part of a variable.
func (k *kernel) isInsideVariable(l lookup, bytes int64) bool {
	at := l.offset + l.first<<l.shift
	return l.start == ir.None && k.Op(l.root) == ir.OpGlobalAddr &&
		at >= 0 && at+bytes <= k.Module.Types.Size(k.Module.Globals[k.Inst(l.root).Aux].Type)
}

// lookUp emits the load v for the lanes m of a cell.
func (e *emitter) lookUp(v ir.Value, l lookup, c cell, m ir.Value, parts []ir.Value) {
	const page = 4096
	words, t := e.vectorType(ir.I32), e.vectorType(e.k.Type(v))
	start := e.F.Int(ir.I32, l.first)
	if l.start != ir.None {
		start = e.Binary(ir.OpAdd, e.scalar(e.value(l.start), c, 0), start)
	}
	table := e.advance(e.index(e.scalar(e.value(l.root), c, 0), e.Resize(start, ir.I64, true), 1<<l.shift), l.offset)
	index := e.Imm(ir.OpAdd, e.vector(e.value(l.index), c, 0), -l.first)
	permute := func() {
		sources := make([]ir.Value, l.vectors)
		for i := range sources {
			sources[i] = e.Load(words, e.advance(table, int64(i*words.Bytes())), ir.Aligned(1))
		}
		word := e.choose(sources, e.Imm(ir.OpLShr, e.Imm(ir.OpShl, index, max(l.shift-2, 0)), max(2-l.shift, 0)))
		if l.shift < 2 {
			word = e.Binary(ir.OpLShr, word, e.Imm(ir.OpAnd, e.Imm(ir.OpShl, index, 3+l.shift), 31))
		}
		if isNarrow(t) {
			parts[0] = e.Op(ir.OpTrunc, t, word)
		} else {
			parts[0] = e.Op(ir.OpBitcast, t, word)
		}
	}
	bytes := int64(l.vectors * words.Bytes())
	if e.k.isInsideVariable(l, bytes) {
		permute()
		return
	}
	// The array may end early. But one lane's element is in it, so the rest of that page can be read.
	inPage := e.Cmp(ir.ULE, e.Imm(ir.OpAnd, e.Op(ir.OpPtrToInt, ir.I64, table), page-1), e.F.Int(ir.I64, page-bytes))
	e.branch(e.Binary(ir.OpAnd, inPage, e.test(ir.OpAny, m)), parts, permute, func() {
		defer func(quick bool) { e.quick = quick }(e.quick)
		e.quick = true // it is rare, so keep it short
		e.loadCell(v, e.addressOf(e.k.Arg(v, 0), c), m, parts)
	})
}

// choose returns, for each lane, the word of sources that index gives.
func (e *emitter) choose(sources []ir.Value, index ir.Value) ir.Value {
	t := e.F.Type(index)
	if len(sources) == 1 {
		return e.Op(ir.OpPermute, t, sources[0], index)
	}
	half := 1
	for 2*half < len(sources) {
		half *= 2
	}
	low, high := e.choose(sources[:half], index), e.choose(sources[half:], index)
	return e.Select(e.Cmp(ir.NE, e.Imm(ir.OpAnd, index, int64(half*e.Lanes)), e.F.Zero(t)), high, low)
}
