package ptx

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A warp is 32 threads with consecutive linear ids: one sub-group, or two or four.
const warpSize = 32

// warps knows where the threads of a warp are all together.
type warps struct {
	flow    *ir.CFG
	threads int    // in a group; 0 if unknown
	parted  []bool // by block: some of a warp may run it without the others
	full    []bool // by block: a test lets only warps of 32 active threads in
}

// findWarps returns nil for a kernel with no convergent operation. It starts from
// the hope that no warp ever parts, and gives up on that only where it must.
func findWarps(f *ir.Func, local [3]int) *warps {
	if !anyOp(f, ir.Op.IsConvergent) {
		return nil
	}
	flow := ir.NewCFG(f)
	loops := analysis.FindLoops(f, flow)
	w := &warps{flow, local[0] * local[1] * local[2], make([]bool, len(f.Blocks)), make([]bool, len(f.Blocks))}
	varies := make([]bool, f.NumValues())
	anyVaries := func(v ir.Value) bool {
		return slices.ContainsFunc(f.Args(v), func(a ir.Value) bool { return varies[a] })
	}
	for changed := true; changed; {
		changed = false
		for _, b := range loops.Order {
			apart := slices.ContainsFunc(flow.Preds(b), func(p ir.Block) bool { return w.parted[p] || anyVaries(f.Terminator(p)) })
			if apart && !w.parted[b] && !w.rejoins(f, loops, b) {
				w.parted[b], changed = true, true
			}
			for _, v := range f.Blocks[b].Insts {
				if in := f.Inst(v); !varies[v] && (w.parted[b] || apart && in.Op == ir.OpPhi || differsByThread(in, anyVaries(v))) {
					varies[v], changed = true, true
				}
			}
		}
	}
	return w
}

func differsByThread(in *ir.Inst, operandsDo bool) bool {
	switch in.Op {
	case ir.OpQuery:
		return ir.Query(in.Sub) == ir.LocalID
	case ir.OpSubGroupID, ir.OpBallot, ir.OpReduce:
		return in.Cluster() < warpSize
	case ir.OpLoad:
		return operandsDo || !in.IsPlain()
	case ir.OpAlloca, ir.OpAtomicRMW, ir.OpCAS:
		return true
	}
	return operandsDo || in.Op.InSubGroups()
}

// rejoins reports whether all threads come to b from a block where they were together, in one iteration.
func (w *warps) rejoins(f *ir.Func, loops *analysis.Loops, b ir.Block) bool {
	from := w.flow.Idom(b)
	for !loops.Contains(loops.Of(from), b) {
		from = w.flow.Idom(from)
	}
	if w.parted[from] || loops.Of(from) != loops.Of(b) {
		return false
	}
	seen := make([]bool, len(f.Blocks))
	for work := []ir.Block{from}; len(work) > 0; work = work[1:] {
		succs := f.Blocks[work[0]].Succs
		for _, s := range succs {
			if loops.Index(s) <= loops.Index(from) || loops.Index(s) > loops.Index(b) {
				return false
			}
			if s != b && !seen[s] {
				seen[s], work = true, append(work, s)
			}
		}
		if len(succs) == 0 {
			return false
		}
	}
	return true
}

// allActive reports whether b is always run by whole runs of so many threads.
func (w *warps) allActive(b ir.Block, run int) bool {
	return w.full[b] || !w.parted[b] && w.threads > 0 && w.threads%run == 0
}

// mayLack reports whether b may be run by fewer threads than tensor cores need.
func (w *warps) mayLack(b ir.Block) bool { return !w.allActive(b, warpSize) }

func hasOp(f *ir.Func, b ir.Block, test func(ir.Op) bool) bool {
	return slices.ContainsFunc(f.Blocks[b].Insts, func(v ir.Value) bool { return test(f.Op(v)) })
}

func anyOp(f *ir.Func, test func(ir.Op) bool) bool {
	for b := range f.Blocks {
		if hasOp(f, ir.Block(b), test) {
			return true
		}
	}
	return false
}

// lowerForWarps rewrites the convergent operations of f, and returns nil if there are none.
func lowerForWarps(f *ir.Func, cfg *Config) *warps {
	w := findWarps(f, cfg.Local)
	if w == nil {
		return nil
	}
	if cfg.isModern() {
		if tested := w.testBeforeProducts(f); tested != nil {
			w = findWarps(f, cfg.Local)
			for _, b := range tested {
				w.parted[b], w.full[b] = false, true
			}
		}
	}
	w.expand(f, cfg.isModern())
	return w
}

// testBeforeProducts gives each matrix product that may lack a part of its warp a copy
// for when it does not, since tensor cores need all of one. It returns the copies' blocks.
func (w *warps) testBeforeProducts(f *ir.Func) (tested []ir.Block) {
	for block := range ir.Block(len(f.Blocks)) {
		if !w.mayLack(block) || !hasOp(f, block, isProduct) {
			continue
		}
		old, b := f.Blocks[block], ir.Builder{F: f, Block: block}
		f.Blocks[block] = ir.BlockData{}
		for i := 0; i < len(old.Insts); i++ {
			if v := old.Insts[i]; !isProduct(f.Op(v)) {
				f.Append(b.Block, v)
				continue
			}
			rows := analysis.Product(f, old.Insts[i:])
			tested, i = append(tested, branchOnFullWarp(&b, rows)), i+len(rows)-1
		}
		f.Blocks[b.Block].Succs = old.Succs
		for _, s := range old.Succs {
			for _, phi := range f.Phis(s) {
				if at := slices.Index(f.Incoming(phi), block); at >= 0 {
					f.Incoming(phi)[at] = b.Block
				}
			}
		}
	}
	return tested
}

func isProduct(op ir.Op) bool { return op == ir.OpMatrixMad }

// branchOnFullWarp makes rows the phis of two copies of them, and returns the block of the one for a full warp.
func branchOnFullWarp(b *ir.Builder, rows []ir.Value) ir.Block {
	f := b.F
	arms, join := [2]ir.Block{f.NewBlock(), f.NewBlock()}, f.NewBlock()
	b.CondBr(b.Cmp(ir.EQ, b.InSubGroup(warpSize, ir.OpBallot, ir.I32, f.Bool(true)), f.Int(ir.I32, -1)), arms[0], arms[1])
	for _, v := range rows {
		in, args := *f.Inst(v), slices.Clone(f.Args(v))
		f.Set(v, ir.Inst{Op: ir.OpPhi, Type: in.Type})
		f.Append(join, v)
		for _, b.Block = range arms {
			f.AddIncoming(v, b.Emit(in, args...), b.Block)
		}
	}
	for _, b.Block = range arms {
		b.Br(join)
	}
	b.Block = join
	return arms[0]
}

// expand leaves only the convergent operations that have an instruction.
func (w *warps) expand(f *ir.Func, tensorCores bool) {
	for block := range ir.Block(len(f.Blocks)) {
		b, insts := ir.Builder{F: f, Block: block, Fold: true}, f.Blocks[block].Insts
		f.Blocks[block].Insts = nil
		for _, v := range insts {
			in := *f.Inst(v)
			if in.Op == ir.OpReduce || in.Op == ir.OpScan || in.Op == ir.OpMatrixMad && (!tensorCores || w.mayLack(block)) {
				x := b.ByLanes(in, slices.Clone(f.Args(v)), w.allActive(block, in.SubGroupSize()))
				f.Set(v, ir.Inst{Op: ir.OpFreeze, Type: in.Type, Pos: in.Pos}, x)
			}
			f.Append(block, v)
		}
	}
}

// linearID returns a register with the thread's place in its block.
func (e *emitter) linearID() string {
	id := e.temp(b32, "mov.u32", "%tid.x")
	if block := e.kernel.Block; block[1] != 1 || block[2] != 1 {
		special := func(name string) string { return e.temp(b32, "mov.u32", name) }
		row := e.temp(b32, "mad.lo.u32", special("%tid.z"), special("%ntid.y"), special("%tid.y"))
		id = e.temp(b32, "mad.lo.u32", row, special("%ntid.x"), id)
	}
	return id
}

func (e *emitter) threadCount() string {
	if block := e.kernel.Block; block != [3]int{} {
		return decimal(int64(block[0] * block[1] * block[2]))
	}
	n := e.temp(b32, "mov.u32", "%ntid.x")
	for _, size := range [...]string{"%ntid.y", "%ntid.z"} {
		n = e.temp(b32, "mul.lo.u32", n, e.temp(b32, "mov.u32", size))
	}
	return n
}

// existingThreads returns the mask of the threads that this warp has.
func (e *emitter) existingThreads() string {
	if e.warps.allActive(ir.Entry, warpSize) {
		return "-1"
	}
	rest := e.temp(b32, "sub.u32", e.threadCount(), e.temp(b32, "and.b32", e.linearID(), decimal(-warpSize)))
	return e.temp(b32, "not.b32", e.temp(b32, "shl.b32", "-1", rest)) // a shift saturates
}

func (e *emitter) inSubGroup(v ir.Value) {
	in := e.f.Inst(v)
	size := int64(in.SubGroupSize())
	switch in.Op {
	case ir.OpLane:
		e.op("and.b32", e.reg(v), e.linearID(), decimal(size-1))
	case ir.OpSubGroupID:
		e.op("div.u32", e.reg(v), e.linearID(), decimal(size))
	case ir.OpReadLane:
		segments := decimal((warpSize-size)<<8 | (warpSize - 1))
		e.op("shfl.sync.idx.b32", e.reg(v), e.inReg(e.f.Arg(v, 0)), e.operand(e.f.Arg(v, 1)), segments, e.active)
	case ir.OpBallot:
		e.op("vote.sync.ballot.b32", e.reg(v), e.operand(e.f.Arg(v, 0)), e.active)
		if size < warpSize {
			e.op("bfe.u32", e.reg(v), e.reg(v), e.temp(b32, "and.b32", e.linearID(), decimal(warpSize-size)), decimal(size))
		}
	case ir.OpSubGroupBarrier:
		e.op("bar.warp.sync", e.active)
	default:
		e.matrixMad(v)
	}
}
