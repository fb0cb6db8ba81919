package lanes

import (
	"math"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// Rough costs, in cycles, on recent x86 cores.
const (
	scalarCycles  = 0.15
	vectorCycles  = 0.33
	memoryCycles  = 0.5
	spillCycles   = 0.7
	gatherCycles  = 1.2 // for each lane
	serialCycles  = 1.5 // for each lane
	branchCycles  = 0.4
	guessedCycles = 5.0   // for a branch on data, which is often mispredicted
	maskCycles    = 8.0   // from a comparison to the next iteration's mask
	lookAhead     = 100.0 // vector instructions that wait for their operands at once
	maxStreams    = 32    // that the caches keep up with
	maskRegisters = 4     // that a loop can carry
	tripsPerLoop  = 16
)

// A model estimates a kernel's time from its blocks' throughput, the latency of
// what each loop carries round, and the values that do not fit into registers.
type model struct {
	k       *kernel
	target  Target
	loops   []loopModel            // the first is for what is in no loop
	odds    []float64              // by block: how likely one work-item is to get past the guards round it
	index   map[*analysis.Loop]int // in loops
	paired  []bool                 // by value: it is an access to a record
	windows []float32              // by value: its share of those of its record
}

// A tally is an amount for each class of values that take the same number of parts
// in any tile: scalars, vectors and 64-bit vectors, each shared by the rows or not.
type tally [6]float64

func (t *tally) add(s shape, typ ir.Type, amount float64) {
	i := 0
	if s.fit > exact {
		i = 2 + 2*(halves(typ)-1)
	}
	if s.dims&dimY != 0 {
		i++
	}
	t[i] += amount
}

// sum returns the totals for the scalar and the vector parts of a tile.
func (t *tally) sum(tile Tile) (scalars, vectors float64) {
	rows, cols := float64(tile.Rows), float64(tile.Cols)
	return t[0] + t[1]*rows, (t[2] + t[3]*rows + 2*(t[4]+t[5]*rows)) * cols
}

type loopModel struct {
	loop    *analysis.Loop
	work    tally   // cycles of throughput
	insts   tally   // instructions
	live    tally   // registers, where most are needed
	alone   float64 // cycles of throughput for one work-item by itself
	streams bool    // each work-item reads its own stretch of memory
	path    float64 // the latency of its longest chain
	latency float64 // of one iteration, as far as the next must wait for it
}

func (k *kernel) newModel(target Target) *model {
	m := &model{k: k, target: target, paired: make([]bool, k.NumValues()), windows: make([]float32, k.NumValues()), odds: make([]float64, len(k.Blocks))}
	index := map[*analysis.Loop]int{nil: 0}
	m.loops = append(m.loops, loopModel{})
	for _, l := range k.loops.All {
		index[l] = len(m.loops)
		m.loops = append(m.loops, loopModel{loop: l})
	}
	depth := make([]float64, k.NumValues())
	for _, b := range k.loops.Order {
		l := &m.loops[index[k.loops.Of(b)]]
		if m.odds[b] = k.odds(b, m.odds); m.odds[b] == 0 {
			l.insts.add(varying(allDims), ir.I64, 4)
			continue
		}
		for i, v := range k.Blocks[b].Insts {
			m.addWork(l, v, k.Blocks[b].Insts[i+1:])
			m.addPath(l, v, depth)
		}
	}
	for _, l := range k.loops.All {
		if l.Inner {
			m.loops[index[l]].latency = k.carriedLatency(l, depth)
		}
	}
	m.index = index
	m.findPressure()
	return m
}

func (m *model) addWork(l *loopModel, v ir.Value, rest []ir.Value) {
	k := m.k
	in, s, lanes := k.Inst(v), k.shape(v), float64(m.target.Lanes())
	t, cycles, alone := in.Type, vectorCycles, scalarCycles
	switch op := in.Op; {
	case op == ir.OpPhi || op == ir.OpBr || op == ir.OpBarrier || op == ir.OpFence || op == ir.OpQuery || op == ir.OpBound || k.isAddressStep(v):
		return
	case op == ir.OpCondBr:
		if alone = branchCycles; s.dims != 0 && !k.isEdgeTest(k.Arg(v, 0), maxTestDepth) && !k.isPredictable(in.Block) {
			alone = guessedCycles
		}
		if slices.ContainsFunc(k.Blocks[in.Block].Succs, k.isCold) {
			alone = 0 // the processor fuses it with its comparison
		}
		t, cycles = ir.I1, branchCycles
	case op.IsConvergent():
		s, cycles = varying(dimX|dimY), 8*vectorCycles
	case op.Reads() || op.Writes():
		p := k.shape(k.Arg(v, 0))
		t, s, alone = k.AccessType(v), varying(s.dims), memoryCycles
		if !m.paired[v] {
			r, members := k.findRecord(v, rest, m.target, true)
			for _, member := range members {
				if m.paired[member] = true; r.windows != nil {
					m.windows[member] = float32(len(r.windows[0])) / float32(len(members))
				}
			}
		}
		switch size, table := int64(t.Bytes()), k.lookupOf(v, m.target.Lanes()); {
		case op != ir.OpLoad && op != ir.OpStore && (p.dims&dimX != 0 || !k.isCounting(v)):
			cycles, alone = serialCycles*lanes, serialCycles
		case p.dims&dimX == 0 || p.fit == exact && max(p.stride, -p.stride) == size:
			cycles = memoryCycles
		case m.windows[v] > 0:
			cycles = 2 * memoryCycles * float64(1+m.windows[v])
			if k.target(in.Block).mask&dimX != 0 { // some vectors will lack lanes
				cycles += gatherCycles * lanes / 2
			}
		case m.paired[v] && p.fit == irregular && l.loop != nil:
			cycles, l.streams = 6*memoryCycles, true
		case m.paired[v] || p.fit == likely && p.stride == size:
			cycles = 6 * memoryCycles
		case table.vectors > 0:
			cycles = 2 * vectorCycles * float64(table.vectors+2)
			l.insts.add(s, t, float64(2*table.vectors))
		default:
			cycles = gatherCycles * lanes / float64(halves(t))
			if l.loop != nil && k.target(l.loop.Header).fork&dimX != 0 && k.Type(k.Arg(v, 0)).Space() != ir.Private {
				cycles *= 2 // the next iteration's wait for these
			}
		}
	case op == ir.OpFDiv || op == ir.OpSqrt || op >= ir.OpUDiv && op <= ir.OpSRem:
		cycles, alone = 4, 4
		if t == ir.I64 && s.fit > exact {
			cycles *= lanes / 2
		}
	case t.IsFloat():
		cycles, alone = memoryCycles, memoryCycles
	}
	if s.fit <= exact {
		cycles = min(cycles, alone)
	}
	l.work.add(s, t, cycles)
	l.insts.add(s, t, 1)
	l.alone += alone * m.odds[in.Block]
}

// isPredictable reports whether b's branch is that of a loop that counts.
func (k *kernel) isPredictable(b ir.Block) bool {
	l := k.loops.Of(b)
	return l != nil && k.counter(l).phi != ir.None && slices.Contains(k.Blocks[b].Succs, l.Header)
}

// isAddressStep reports whether v is likely to become part of an addressing mode.
func (k *kernel) isAddressStep(v ir.Value) bool {
	index, _ := k.unshift(v)
	return k.Op(v) == ir.OpPtrAdd || index != v && k.Inst(index).Flags&ir.Index != 0
}

// carriedLatency returns the longest chain from a phi of the inner loop l to its
// next value, among the first few phis. ready is room to work in.
func (k *kernel) carriedLatency(l *analysis.Loop, ready []float64) (longest float64) {
	const maxPhis = 8
	phis := k.Phis(l.Header)
	for _, phi := range phis[:min(len(phis), maxPhis)] {
		after := func(v ir.Value) float64 {
			if !k.loops.Contains(l, k.Inst(v).Block) {
				return math.Inf(-1)
			}
			return ready[v]
		}
		for _, b := range l.Blocks {
			for _, v := range k.Blocks[b].Insts {
				if ready[v] = math.Inf(-1); v == phi {
					ready[v] = 0
				}
				if k.Op(v) == ir.OpPhi && b == l.Header {
					continue
				}
				for _, arg := range k.Args(v) {
					ready[v] = max(ready[v], after(arg)+latency(k.Inst(v), k.shape(v)))
				}
			}
		}
		longest = max(longest, after(k.PhiArg(phi, l.Blocks[len(l.Blocks)-1])))
	}
	return longest
}

// addPath follows the chains of vectors within one iteration of l.
func (m *model) addPath(l *loopModel, v ir.Value, depth []float64) {
	k := m.k
	for _, arg := range k.Args(v) {
		if k.loops.Of(k.Inst(arg).Block) == l.loop {
			depth[v] = max(depth[v], depth[arg])
		}
	}
	if s := k.shape(v); s.fit > exact && k.Op(v) != ir.OpPhi {
		depth[v] += latency(k.Inst(v), s)
	}
	l.path = max(l.path, depth[v])
}

func latency(in *ir.Inst, s shape) float64 {
	switch {
	case in.Op == ir.OpPhi:
		return 0
	case in.Op == ir.OpFDiv || in.Op == ir.OpSqrt:
		return 12
	case in.Op == ir.OpReduce || in.Op == ir.OpScan:
		return 24
	case in.Op.Reads() || in.Op.IsConvergent():
		return 6
	case in.Type.IsFloat() || in.Op == ir.OpMul:
		return 4
	case s.fit > exact:
		return 2
	}
	return 1
}

// findPressure estimates the registers that each loop needs at its fullest
// point, taking each value to live from its definition to its last use in order.
func (m *model) findPressure() {
	k, index := m.k, m.index
	for i := range m.loops {
		m.loops[i].live = tally{}
	}
	last := make([]ir.Value, k.NumValues()) // its last user within its own loop
	counted := make([]*analysis.Loop, k.NumValues())
	fixed := make([]tally, len(m.loops)) // what a loop uses from outside
	k.each(func(v ir.Value) {
		k.eachUse(v, func(_ int, arg ir.Value, at ir.Block) {
			l, home := k.loops.Of(at), k.Inst(arg).Block
			switch {
			case k.loops.Of(home) == l && k.Op(v) != ir.OpPhi:
				last[arg] = v
			case !k.loops.Contains(l, home) && counted[arg] != l && !k.IsConst(arg) && !k.isAddressStep(arg):
				counted[arg] = l
				fixed[index[l]].add(k.shape(arg), k.Type(arg), 1)
			}
		})
	})
	now := make([]tally, len(m.loops))
	fullest := Tile{maxLanes, 2, 2}
	k.each(func(v ir.Value) {
		i := index[k.loops.Of(k.Inst(v).Block)]
		for _, arg := range k.Args(v) {
			if last[arg] == v && m.takesRegister(arg) {
				now[i].add(k.shape(arg), k.Type(arg), -1)
				last[arg] = ir.None
			}
		}
		if m.takesRegister(v) {
			now[i].add(k.shape(v), k.Type(v), 1)
		}
		_, vectors := now[i].sum(fullest)
		if _, most := m.loops[i].live.sum(fullest); vectors > most {
			m.loops[i].live = now[i]
		}
	})
	for i := range m.loops {
		for class, n := range fixed[i] {
			m.loops[i].live[class] += n
		}
	}
}

// pressures returns the registers that each loop needs with tile t: vectors, unless that has one lane.
func (m *model) pressures(t Tile) []int {
	all := make([]int, len(m.loops))
	for i := range m.loops {
		scalars, vectors := m.loops[i].live.sum(t)
		if t.Lanes == 1 {
			vectors += scalars
		}
		all[i] = int(vectors)
	}
	return all
}

func (m *model) takesRegister(v ir.Value) bool {
	k := m.k
	t := k.Type(v)
	return k.Inst(v).Block != ir.NoBlock && t != ir.Void && !k.isAddressStep(v) && k.Inst(v).Flags&ir.Index == 0 &&
		(t != ir.I1 || m.target.Registers() <= 16) && (k.Op(v) != ir.OpFreeze || k.shape(v) != k.shape(k.Arg(v, 0)))
}

// size returns about how many instructions the kernel takes with tile t.
func (m *model) size(t Tile) (total float64) {
	for i := range m.loops {
		scalars, vectors := m.loops[i].insts.sum(t)
		total += scalars + vectors
	}
	return total
}

// cycles estimates the time of a group.
func (m *model) cycles(t Tile) (total float64) {
	for i := range m.loops {
		l := &m.loops[i]
		if l.loop != nil && m.odds[l.loop.Header] == 0 {
			continue
		}
		cycles, wait, trips := l.alone, l.latency, 1.0
		if t.Lanes == 1 && l.loop != nil {
			wait *= m.odds[l.loop.Header]
		}
		if t.Lanes > 1 {
			scalars, vectors := l.work.sum(t)
			_, live := l.live.sum(t)
			_, insts := l.insts.sum(t)
			spilled := max(live-float64(m.target.Registers()-2), 0)
			cycles = scalars + vectors + spillCycles*min(2*spilled, insts)
			if l.streams {
				cycles *= max(float64(t.width()*t.Rows)/maxStreams, 1)
			}
			if l.loop != nil && t.diverges(m.k.target(l.loop.Header).mask|m.k.target(l.loop.Header).fork) {
				cycles += 2 * spillCycles * max(float64(t.Cols*t.Rows)-maskRegisters, 0)
			}
			// Only short bodies overlap with the next.
			wait = max(wait, l.path*min(insts/lookAhead, 1))
		}
		if l.loop != nil && t.diverges(m.k.target(l.loop.Header).fork) {
			wait += maskCycles
		}
		for loop := l.loop; loop != nil; loop = loop.Parent {
			trips *= m.k.trips(loop)
			if n := m.k.target(loop.Header); t.diverges(n.fork) && !n.sync {
				// The tile waits for its slowest work-item.
				trips *= 1.3 + 0.1*math.Log2(float64(t.Cols*t.Rows))
			}
		}
		// Neither limit quite hides the other.
		total += trips * math.Hypot(cycles+2*branchCycles, wait)
	}
	return total * float64(t.count(m.k.local))
}

func (k *kernel) isCold(b ir.Block) bool { return k.Blocks[b].Cold }

// odds returns those of block b, given those of the blocks before it. A vector
// runs a block if any lane does; a work-item by itself skips half of what depends on data.
func (k *kernel) odds(b ir.Block, known []float64) float64 {
	n := k.target(b)
	switch {
	case k.isCold(b):
		return 0
	case n.parent == nil:
		return 1
	}
	above := n.parent.block
	if end := k.Terminator(above); n.reach&dimX != 0 && n.parent.loop == nil && k.Op(end) == ir.OpCondBr &&
		!k.isEdgeTest(k.Arg(end, 0), maxTestDepth) && !slices.ContainsFunc(k.Blocks[above].Succs, k.isCold) {
		return max(known[above]/2, min(known[above], 0.25))
	}
	return known[above]
}

// trips guesses how often l goes round.
func (k *kernel) trips(l *analysis.Loop) float64 {
	if n, ok := k.ConstInt(k.counter(l).limit); ok && n > 0 {
		return float64(min(n, 1<<12))
	}
	return tripsPerLoop
}

// Scattering estimates how often a work-item of f, which it changes, touches a cache line that its neighbours do not.
func Scattering(f *ir.Func, local [3]int) (total float64) {
	k := newKernel(f, local)
	k.findShapes()
	k.each(func(v ir.Value) {
		if op := k.Op(v); (op == ir.OpLoad || op == ir.OpStore) && k.Type(k.Arg(v, 0)).Space() != ir.Private {
			if s := k.shape(k.Arg(v, 0)); s.fit == irregular || max(s.stride, -s.stride) > cacheLine {
				total += math.Pow(tripsPerLoop, float64(k.loops.Depth(k.Inst(v).Block)))
			}
		}
	})
	return total
}
