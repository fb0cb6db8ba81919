package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A kernel that has sub-groups is laid out with one in each row, and its tiles are
// a row wide. What a sub-group agrees on is then a scalar, and its lanes have a stride.

// layOutSubGroups returns the size that the group then has, and whether f has sub-groups.
func layOutSubGroups(f *ir.Func, local [3]int) ([3]int, bool) {
	size := 0
	for _, block := range f.Blocks {
		for _, v := range block.Insts {
			if f.Op(v).InSubGroups() {
				size = f.Inst(v).SubGroupSize()
			}
		}
	}
	if size == 0 {
		return local, false
	}
	redefine(f, func(b *ir.Builder, v ir.Value) {
		switch in := *f.Inst(v); {
		case in.Op == ir.OpLane:
			f.Set(v, ir.Inst{Op: ir.OpQuery, Type: in.Type, Sub: uint8(ir.LocalID)})
		case in.Op == ir.OpSubGroupID:
			f.Set(v, ir.Inst{Op: ir.OpQuery, Type: in.Type, Sub: uint8(ir.LocalID), Aux: 1})
		case isLocalID(&in):
			f.Set(v, ir.Inst{Op: ir.OpAdd, Type: in.Type}, idInRows(b, in.Type, int(in.Aux), local, size), f.Zero(in.Type))
		}
	})
	total := local[0] * local[1] * local[2]
	if total%size != 0 {
		skipPadding(f, total, size)
	}
	return [3]int{size, (total + size - 1) / size, 1}, true
}

// idInRows returns a local id in a group that has been laid out in rows of the given size.
func idInRows(b *ir.Builder, t ir.Type, dim int, local [3]int, size int) ir.Value {
	lane, id := b.Query(t, ir.LocalID, 0), b.Query(t, ir.LocalID, 1)
	widen := func(row ir.Value) ir.Value { return b.Binary(ir.OpAdd, b.Imm(ir.OpMul, row, int64(size)), lane) }
	whole := local[0]%size == 0
	if whole {
		local[0] /= size
	} else {
		id = widen(id)
	}
	if below := [3]int{1, local[0], local[0] * local[1]}[dim]; below > 1 {
		id = divideSmall(b, id, below)
	}
	if above := [3]int{local[1] * local[2], local[2], 1}[dim]; above > 1 {
		id = b.Binary(ir.OpSub, id, b.Imm(ir.OpMul, divideSmall(b, id, local[dim]), int64(local[dim])))
	}
	if whole && dim == 0 {
		return widen(id)
	}
	return id
}

// skipPadding has the work-items that only fill the last row return at once.
func skipPadding(f *ir.Func, total, size int) {
	entry, body, skip := f.Blocks[ir.Entry], f.NewBlock(), f.NewBlock()
	f.Blocks[ir.Entry], f.Blocks[body].Succs = ir.BlockData{}, entry.Succs
	for _, v := range entry.Insts {
		if f.Op(v) == ir.OpAlloca {
			f.Append(ir.Entry, v)
		} else {
			f.Append(body, v)
		}
	}
	for _, s := range entry.Succs {
		for _, phi := range f.Phis(s) {
			replace(f.Incoming(phi), ir.Entry, body)
		}
	}
	b := ir.Builder{F: f, Block: ir.Entry}
	b.CondBr(b.Cmp(ir.SLT, idInRows(&b, ir.I32, 0, [3]int{total, 1, 1}, size), f.Int(ir.I32, int64(total))), body, skip)
	b.Block = skip
	b.Ret()
}

// subGroupTile chooses the tile for a kernel with a sub-group in each row.
func (k *kernel) subGroupTile(opts Options) Tile {
	lanes := opts.Target.Lanes()
	best := Tile{lanes, max(k.local[0]/lanes, 1), 1}
	if rows := opts.Tile.Rows; rows != 0 && k.local[1]%rows == 0 && !k.spins {
		return Tile{lanes, best.Cols, rows}
	}
	if opts.Quick || k.spins {
		return best
	}
	m := k.newModel(opts.Target)
	for t := (Tile{lanes, best.Cols, 2}); t.Rows <= maxSubGroupRows && k.local[1]%t.Rows == 0; t.Rows *= 2 {
		if m.size(t) <= maxSubGroupCode && k.privateBytes(t) <= PrivateMemory && m.cycles(t) < m.cycles(best)*0.93 {
			best = t
		}
	}
	return best
}

const (
	maxSubGroupRows = 8
	maxSubGroupCode = maxCodeSize / 4 // the model counts a convergent operation as one instruction
)

// subGroupShape returns the shape of a convergent operation.
func (k *kernel) subGroupShape(in *ir.Inst, args []ir.Value) shape {
	switch {
	case in.Op == ir.OpReadLane:
		x, lane := k.shapes[args[0]].dims, k.shapes[args[1]].dims
		return varying((x|lane)&^dimX | x&lane)
	case in.Op == ir.OpBallot, in.Op == ir.OpReduce && in.Cluster() == in.SubGroupSize():
		return varying(dimY)
	}
	return varying(dimX | dimY)
}

// cooperate emits the convergent operation that insts starts with, for each row.
// It returns how many of them it has dealt with.
func (e *emitter) cooperate(insts []ir.Value) int {
	v := insts[0]
	in := e.k.Inst(v)
	switch in.Op {
	case ir.OpSubGroupBarrier: // lanes run in step
		return 1
	case ir.OpMatrixMad:
		return e.product(insts)
	}
	e.region.tiled = true
	var args []bundle
	for _, arg := range e.k.Args(v) {
		args = append(args, e.value(arg))
	}
	result := e.newBundle(e.k.shape(v), in.Type)
	rows := e.rows(result.shape)
	for row := range rows {
		var parts []ir.Value
		switch in.Op {
		case ir.OpReadLane:
			parts = e.readLane(args[0], args[1], row)
		case ir.OpBallot:
			parts = e.ballot(args[0], row)
		default:
			parts = e.reduce(in, args[0], row)
		}
		if !e.isVector(result.shape) && e.F.Type(parts[0]).IsVector() {
			parts = []ir.Value{e.Op(ir.OpExtractElement, in.Type, parts[0], e.F.Zero(ir.I32))}
		}
		copy(result.parts[row*len(result.parts)/rows:], parts)
	}
	e.define(v, result)
	return 1
}

// vectors returns a row of x as vectors, in the order of its lanes.
func (e *emitter) vectors(x bundle, row int) (parts []ir.Value) {
	for col := range e.Cols {
		for h := range halves(x.typ) {
			parts = append(parts, e.vector(x, cell{row, col}, h))
		}
	}
	return parts
}

func (e *emitter) ballot(cond bundle, row int) []ir.Value {
	bits := e.F.Zero(ir.I32)
	for col, m := range e.vectors(e.and(e.mask, cond), row) {
		bits = e.Binary(ir.OpOr, bits, e.Imm(ir.OpShl, e.maskBits(m), int64(col*e.Lanes)))
	}
	return []ir.Value{bits}
}

func (e *emitter) readLane(x, lane bundle, row int) []ir.Value {
	size, first := e.k.local[0], cell{row: row}
	if x.dims&dimX == 0 {
		return e.at(x, first)
	}
	sources := e.vectors(x, row)
	if n, ok := e.F.ConstBits(e.at(lane, first)[0]); ok && lane.dims&dimX == 0 {
		at := int(n) & (size - 1)
		return []ir.Value{e.Op(ir.OpExtractElement, ir.I32, sources[at/e.Lanes], e.F.Int(ir.I32, int64(at%e.Lanes)))}
	}
	parts := e.vectors(lane, row)
	for col, from := range parts {
		if size != e.Lanes {
			from = e.Imm(ir.OpAnd, from, int64(size-1))
		}
		parts[col] = e.choose(sources, from)
	}
	return parts
}

// reduce emits an OpReduce or an OpScan. Each step joins runs of lanes twice as long as the last.
func (e *emitter) reduce(in *ir.Inst, x bundle, row int) []ir.Value {
	by, t := ir.Reduction(in.Sub), e.vectorType(x.typ)
	op, n, neutral := by.Op(), t.Lanes(), e.F.Const(t, by.Neutral(x.typ))
	parts, cluster := e.vectors(x, row), in.Cluster()
	if !e.isFull(e.mask) {
		for i, part := range parts {
			parts[i] = e.Select(e.piece(e.mask, cell{row, i / halves(x.typ)}, i%halves(x.typ), halves(x.typ)), part, neutral)
		}
	}
	if in.Op == ir.OpReduce && cluster == e.width() && op != ir.OpFAdd && op != ir.OpFMul { // any order will do
		parts, cluster = []ir.Value{e.combine(op, parts)}, n
	}
	for run := 1; run < cluster; run *= 2 {
		old := slices.Clone(parts)
		for j, part := range old {
			var other ir.Value
			switch {
			case in.Op == ir.OpReduce && run < n:
				other = e.shuffle(part, part, func(i int) int { return i ^ run })
			case in.Op == ir.OpReduce:
				other = old[j^(run/n)]
			case run < n:
				other = e.shuffle(part, neutral, func(i int) int {
					if i&run == 0 {
						return n + i
					}
					return i&^run | (run - 1)
				})
			case j&(run/n) != 0:
				below := old[j&^(run/n)|(run/n-1)]
				other = e.shuffle(below, below, func(int) int { return n - 1 })
			default:
				continue
			}
			parts[j] = e.Binary(op, other, part)
		}
	}
	return parts
}
