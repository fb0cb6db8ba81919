package lanes

import "github.com/weftcompute/weft/internal/ir"

// An emitter writes the function that runs a kernel's groups.
type emitter struct {
	ir.Builder
	Tile
	k       *kernel
	target  Target
	globals []uint64
	quick   bool

	open   []ir.Block // the blocks that dominate the current one
	isOpen []bool

	tiles                int // in a group
	allCells, firstCells []cell
	arena                []ir.Value

	frame, scratch, dynamicLocal ir.Value
	stopped                      ir.Block
	groupID                      [3]ir.Value
	privates                     map[ir.Value]ir.Value

	// By value of the kernel.
	values     []computed
	variables  []*variable
	recomputed []bool // it is emitted where it is used
	lasting    []bool // it outlives its region, in a variable

	arrivals map[*node]*variable  // who takes an edge to a guarded node, or back to a header
	keepers  map[*node][]ir.Value // by the loop that they leave
	records  map[ir.Value]record  // accesses to come that belong to a record; the last store has its fields

	region    region
	groupMask *variable // the work-items that the group's own control flow leaves active, or nil for all
	always    bundle
	mask      bundle // the active work-items
	occupied  bool   // there is known to be one
}

func emit(k *kernel, tile Tile, opts Options) *ir.Func {
	m := ir.NewModule(k.Module.Name)
	f := m.NewFunc(k.Name, m.Types.Func(ir.I32, anyPtr))
	e := &emitter{
		Builder: ir.Builder{F: f, Fold: true}, Tile: tile,
		k: k, target: opts.Target, globals: opts.Globals, quick: opts.Quick,
		tiles: tile.count(k.local), frame: f.Params[0].Value, records: map[ir.Value]record{},
		privates: map[ir.Value]ir.Value{}, arrivals: map[*node]*variable{}, keepers: map[*node][]ir.Value{},
	}
	e.Dominates = func(a, _ ir.Block) bool { return e.isOpen[a] }
	for row := range tile.Rows {
		e.firstCells = append(e.firstCells, cell{row: row})
		for col := range tile.Cols {
			e.allCells = append(e.allCells, cell{row, col})
		}
	}
	k.each(func(v ir.Value) {
		if k.Op(v) == ir.OpFreeze {
			loop := k.target(k.keepers[v].Header)
			e.keepers[loop] = append(e.keepers[loop], v)
		}
	})
	e.planValues()
	e.always = e.single(f.Bool(true))

	// The entry block stays unfinished, to collect allocas and arguments.
	e.start(f.NewBlock())
	body := f.NewBlock()
	e.stopped = f.NewBlock()
	e.in(e.stopped, func() { e.Ret(f.Int(ir.I32, Stopped)) })
	e.scratch = e.memory(slots*slotBytes, vectorAlign)
	e.start(body)
	e.eachGroup(opts.Dims, func() {
		e.sequence(k.root)
		e.endRegion(nil)
	})
	e.Ret(f.Int(ir.I32, Done))
	e.in(ir.Entry, func() { e.Br(body) })
	return f
}

// eachGroup emits the loops that take chunks of groups and run body for each.
func (e *emitter) eachGroup(dims int, body func()) {
	total, chunk := e.frameWord(ir.I64, FrameGroups), e.frameWord(ir.I64, FrameChunk)
	var counts, ids [3]ir.Value
	for d := range dims {
		counts[d], ids[d] = e.frameQuery(ir.I64, ir.NumGroups, d), e.alloca(ir.I64, 0)
	}
	word, zero := natural(ir.I64), e.F.Zero(ir.I64)
	e.repeat(func() ir.Value {
		access := word.Atomic(ir.Relaxed, 0, ir.ScopeSystem)
		first := e.Emit(ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(ir.RMWAdd), Type: ir.I64, Aux: uint32(access)}, e.Offset(e.frame, 8*FrameNext), chunk)
		end := e.Binary(ir.OpUMin, e.Binary(ir.OpAdd, first, chunk), total)
		e.when(e.Cmp(ir.ULT, first, total), func() {
			rest := first
			for d := range dims - 1 {
				e.Store(ids[d], e.Binary(ir.OpURem, rest, counts[d]), word)
				rest = e.Binary(ir.OpUDiv, rest, counts[d])
			}
			e.Store(ids[dims-1], rest, word)
			e.iterate(e.Binary(ir.OpSub, end, first), func(left ir.Value) (next, again ir.Value) {
				e.groupID = [3]ir.Value{zero, zero, zero}
				for d := range dims {
					e.groupID[d] = e.Load(ir.I64, ids[d], word)
				}
				body()
				carry := e.F.Int(ir.I64, 1)
				for d := range dims {
					id := e.Binary(ir.OpAdd, e.groupID[d], carry)
					if d < dims-1 {
						wraps := e.Cmp(ir.EQ, id, counts[d])
						id, carry = e.Select(wraps, zero, id), e.Op(ir.OpZExt, ir.I64, wraps)
					}
					e.Store(ids[d], id, word)
				}
				e.poll()
				next = e.Imm(ir.OpAdd, left, -1)
				return next, e.Cmp(ir.NE, next, zero)
			})
		})
		return e.Cmp(ir.ULT, end, total)
	})
}

// poll returns from the function if the launch has been told to stop.
func (e *emitter) poll() {
	flag := e.Emit(ir.Inst{Op: ir.OpLoad, Type: ir.I32, Flags: ir.Volatile, Aux: uint32(natural(ir.I32))}, e.Offset(e.frame, 8*FrameStop))
	e.exitIf(e.Cmp(ir.NE, flag, e.F.Zero(ir.I32)), e.stopped)
}

// frameWord reads a word of the frame, once for the whole launch.
func (e *emitter) frameWord(t ir.Type, word int) (v ir.Value) {
	e.in(ir.Entry, func() { v = e.Load(t, e.Offset(e.frame, int64(8*word)), natural(t)) })
	return v
}

func (e *emitter) frameQuery(t ir.Type, q ir.Query, dim int) ir.Value {
	return e.frameWord(t, FrameQueries+3*int(q)+dim)
}

// constant returns the scalar for a constant or a parameter of the kernel.
func (e *emitter) constant(v ir.Value) (p ir.Value) {
	in := e.k.Inst(v)
	t := machineType(in.Type)
	isLocal := in.Type == ir.Ptr(ir.Local)
	switch {
	case in.Op == ir.OpConst:
		return e.F.Const(t, in.Bits())
	case in.Op == ir.OpParam && isLocal:
		if e.dynamicLocal == ir.None {
			e.dynamicLocal = e.memory(LocalMemory, 2*vectorAlign)
		}
		offset := e.frameWord(ir.I64, FrameArgs+int(in.Aux))
		e.in(ir.Entry, func() { p = e.Binary(ir.OpPtrAdd, e.dynamicLocal, offset) })
		return p
	case in.Op == ir.OpParam:
		return e.frameWord(t, FrameArgs+int(in.Aux))
	case in.Op == ir.OpGlobalAddr && isLocal:
		g, types := e.k.Module.Globals[in.Aux], &e.k.Module.Types
		return e.memory(max(types.Size(g.Type), 1), max(g.Align, types.Align(g.Type), vectorAlign))
	case in.Op == ir.OpGlobalAddr:
		return e.F.Const(t, e.globals[in.Aux])
	}
	return e.F.Undef(t)
}

func (e *emitter) query(in *ir.Inst) bundle {
	switch q, dim := ir.Query(in.Sub), int(in.Aux); q {
	case ir.GroupID:
		return e.single(e.Resize(e.groupID[dim], in.Type, false))
	case ir.LocalID:
		return e.localID(in.Type, dim)
	default:
		return e.single(e.frameQuery(in.Type, q, dim))
	}
}

// privateAddress returns the addresses of the tile's copies of a variable.
func (e *emitter) privateAddress(alloca ir.Value) bundle {
	size, align := e.k.privateSize(alloca)
	row := size * int64(e.width())
	tiles := e.k.privateTiles(e.Tile)
	if e.privates[alloca] == ir.None {
		e.privates[alloca] = e.memory(row*int64(e.Rows*tiles), max(align, vectorAlign))
	}
	p := e.privates[alloca]
	if e.region.tiled = true; tiles > 1 {
		p = e.index(p, e.tileNumber(), row*int64(e.Rows))
	}
	x := e.newBundle(e.k.shape(alloca), anyPtr)
	for i := range x.parts {
		x.parts[i] = e.advance(p, int64(i)*row)
	}
	return x
}
