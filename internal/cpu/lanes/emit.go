package lanes

import (
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
)

// An emitter writes the function that runs a kernel's groups.
type emitter struct {
	ir.Builder
	target  Target
	globals []uint64
	quick   bool
	dims    int // of the grid

	open   []ir.Block // the blocks that dominate the current one
	isOpen []bool
	arena  []ir.Value

	frame, scratch, dynamicLocal ir.Value
	words                        map[frameKey]ir.Value
	locals                       map[uint32]ir.Value // by index of the variable
	guesses                      map[uint32]ir.Value // ir.BoundGuess
	stale                        []extent            // the kernel's memory, which holds another launch's data
	end                          ir.Block            // which returns
	groupID                      [3]ir.Value
	always                       bundle

	version
}

// A version is what an emitter knows of the version of the kernel that it is at.
type version struct {
	Tile
	k                    *kernel
	tiles                int // in a group
	allCells, firstCells []cell
	leftFactor           ir.Value // memory for matrix products
	privates             map[ir.Value]ir.Value

	// By value of the kernel.
	values     []computed
	variables  []*variable
	recomputed []bool // it is emitted where it is used
	lasting    []bool // it outlives its region, in a variable

	arrivals map[*node]*variable  // who takes an edge to a guarded node, or back to a header
	keepers  map[*node][]ir.Value // by the loop that they leave
	records  map[ir.Value]record  // accesses to come that belong to a record; the last store has its fields

	gathers, unrolled int // that have been written out
	prefetched        map[line]bool

	preheader ir.Block // of the tile's outermost loop, and unfinished; ir.Entry outside one
	standIns  []standIn

	cold      *node // the last outermost one
	region    region
	groupMask *variable // the work-items that the group's own control flow leaves active, or nil for all
	mask      bundle    // the active work-items
	occupied  bool      // there is known to be one
}

// An extent is memory that starts at a multiple of vectorAlign, and has room to end at one.
type extent struct{ start, size ir.Value }

// emit takes one version, or two and the test for the first.
func emit(versions []*kernel, launchTest, groupTest *guard.Test, opts Options) *ir.Func {
	m := ir.NewModule(versions[0].Module.Name)
	m.Files, m.Account = versions[0].Module.Files, versions[0].Module.Account
	f := m.NewFunc(versions[0].Name, m.Types.Func(ir.I32, anyPtr))
	f.Grow(4 * versions[0].NumValues())
	e := &emitter{
		Builder: ir.Builder{F: f, Fold: true}, target: opts.Target, globals: opts.Globals, quick: opts.Quick, dims: opts.Dims,
		frame: f.Params[0].Value, words: map[frameKey]ir.Value{}, locals: map[uint32]ir.Value{}, guesses: map[uint32]ir.Value{},
	}
	e.Dominates = func(a, _ ir.Block) bool { return e.isOpen[a] }
	e.always = bundle{uniform, ir.I1, []ir.Value{f.Bool(true)}}

	// The entry block stays unfinished, to collect allocas and arguments.
	e.start(f.NewBlock())
	body := f.NewBlock()
	e.end = f.NewBlock()
	e.in(e.end, func() { e.Ret(f.Int(ir.I32, Ran)) })
	e.scratch = e.memory(slots*slotBytes, vectorAlign)
	e.start(body)
	e.eachGroup(func() {
		if len(versions) == 1 {
			e.group(versions[0])
		} else {
			e.branch(e.passes(groupTest), nil, func() { e.group(versions[0]) }, func() { e.group(versions[1]) })
		}
	})
	e.Br(e.end)

	e.close(1)
	prologue := f.NewBlock()
	e.start(prologue)
	if launchTest != nil {
		declined := f.NewBlock()
		e.in(declined, func() { e.Ret(f.Int(ir.I32, Declined)) })
		e.exitIf(e.Not(e.passes(launchTest)), declined)
	}
	for _, x := range e.stale {
		e.wipe(x)
	}
	e.Br(body)
	e.in(ir.Entry, func() { e.Br(prologue) })
	return f
}

// group emits k for one group.
func (e *emitter) group(k *kernel) {
	e.version = version{
		Tile: k.tile, k: k, tiles: k.tile.count(k.local), privates: map[ir.Value]ir.Value{}, prefetched: map[line]bool{},
		arrivals: map[*node]*variable{}, keepers: map[*node][]ir.Value{}, records: map[ir.Value]record{},
	}
	for row := range e.Rows {
		e.firstCells = append(e.firstCells, cell{row: row})
		for col := range e.Cols {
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
	e.sequence(k.root)
	e.endRegion(nil)
}

// passes emits a test.
func (e *emitter) passes(t *guard.Test) ir.Value {
	values := make([]ir.Value, t.Func.NumValues())
	var value func(v ir.Value) ir.Value
	value = func(v ir.Value) ir.Value {
		switch in := *t.Func.Inst(v); {
		case values[v] != ir.None:
		case in.Op == ir.OpConst:
			values[v] = e.F.Const(in.Type, in.Bits())
		case in.Op == ir.OpParam || in.Op == ir.OpQuery || in.Op == ir.OpBound:
			values[v] = e.launchValue(&in)
		default:
			var args [3]ir.Value
			for i, arg := range t.Func.Args(v) {
				args[i] = value(arg)
			}
			in.Type = machineType(in.Type)
			values[v] = e.Emit(in, args[:in.Op.Arity()]...)
		}
		return values[v]
	}
	return value(t.Holds)
}

// kernelMemory returns memory for the kernel's variables, which starts as zeros.
func (e *emitter) kernelMemory(size, align int64) ir.Value {
	size = ir.AlignUp(max(size, 1), vectorAlign)
	p := e.memory(size, max(align, vectorAlign))
	e.stale = append(e.stale, extent{p, e.F.Int(ir.I64, size)})
	return p
}

func (e *emitter) wipe(x extent) {
	zeros := e.F.Zero(ir.Vector(ir.I32, e.target.Lanes()))
	e.iterate(e.F.Zero(ir.I64), func(at ir.Value) (next, again ir.Value) {
		e.Store(e.Binary(ir.OpPtrAdd, x.start, at), zeros, natural(ir.I32))
		next = e.Imm(ir.OpAdd, at, int64(e.F.Type(zeros).Bytes()))
		return next, e.Cmp(ir.ULT, next, x.size)
	})
}

// eachGroup emits the loops that take chunks of groups and run body for each.
func (e *emitter) eachGroup(body func()) {
	total, chunk := e.frameWord(ir.I64, FrameGroups), e.frameWord(ir.I64, FrameChunk)
	var counts, ids [3]ir.Value
	for d := range e.dims {
		counts[d], ids[d] = e.frameQuery(ir.I64, ir.NumGroups, d), e.alloca(ir.I64, 0)
	}
	word, zero := natural(ir.I64), e.F.Zero(ir.I64)
	e.repeat(func() ir.Value {
		access := word.Atomic(ir.Relaxed, 0, ir.ScopeSystem)
		first := e.Emit(ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(ir.RMWAdd), Type: ir.I64, Aux: uint32(access)}, e.frameAddress(FrameNext), chunk)
		end := e.Binary(ir.OpUMin, e.Binary(ir.OpAdd, first, chunk), total)
		e.when(e.Cmp(ir.ULT, first, total), func() {
			rest := first
			for d := range e.dims - 1 {
				e.Store(ids[d], e.Binary(ir.OpURem, rest, counts[d]), word)
				rest = e.Binary(ir.OpUDiv, rest, counts[d])
			}
			e.Store(ids[e.dims-1], rest, word)
			e.iterate(e.Binary(ir.OpSub, end, first), func(left ir.Value) (next, again ir.Value) {
				e.groupID = [3]ir.Value{zero, zero, zero}
				for d := range e.dims {
					e.groupID[d] = e.Load(ir.I64, ids[d], word)
				}
				body()
				carry := e.F.Int(ir.I64, 1)
				for d := range e.dims {
					id := e.Binary(ir.OpAdd, e.groupID[d], carry)
					if d < e.dims-1 {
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
	flag := e.Emit(ir.Inst{Op: ir.OpLoad, Type: ir.I32, Flags: ir.Volatile, Aux: uint32(natural(ir.I32))}, e.frameAddress(FrameStop))
	e.exitIf(e.Cmp(ir.NE, flag, e.F.Zero(ir.I32)), e.end)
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
			e.stale = append(e.stale, extent{e.dynamicLocal, e.frameWord(ir.I64, FrameLocal)})
		}
		offset := e.launchValue(&ir.Inst{Op: in.Op, Type: ir.I64, Aux: in.Aux})
		e.in(ir.Entry, func() { p = e.Binary(ir.OpPtrAdd, e.dynamicLocal, offset) })
		return p
	case in.Op == ir.OpParam:
		return e.launchValue(in)
	case in.Op == ir.OpGlobalAddr && isLocal:
		if e.locals[in.Aux] == ir.None {
			g, types := e.k.Module.Globals[in.Aux], &e.k.Module.Types
			e.locals[in.Aux] = e.kernelMemory(types.Size(g.Type), max(g.Align, types.Align(g.Type)))
		}
		return e.locals[in.Aux]
	case in.Op == ir.OpGlobalAddr:
		return e.F.Const(t, e.globals[in.Aux])
	}
	return e.F.Undef(t)
}

// privateAddress returns the addresses of the tile's copies of a variable.
func (e *emitter) privateAddress(alloca ir.Value) bundle {
	size, align := e.k.privateSize(alloca)
	row := size * int64(e.width())
	tiles := e.k.privateTiles(e.Tile)
	if e.privates[alloca] == ir.None {
		e.privates[alloca] = e.kernelMemory(row*int64(e.Rows*tiles), align)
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
