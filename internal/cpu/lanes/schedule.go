package lanes

import (
	"slices"
	"sort"

	"github.com/weftcompute/weft/internal/ir"
)

// Where the model finds more values alive than there are registers, pure instructions
// are put in another order. They move within a trace: blocks that the same work-items
// run one after the other, whatever branches and loops lie between. An instruction that
// frees as many registers as it takes goes as early as it can. The others wait until
// something needs them, and are then computed depth first, the longest chain first.

// relieve schedules the loops that m finds crowded for tile t, and reports whether there were any.
func (k *kernel) relieve(m *model, t Tile) bool {
	before := m.pressures(t)
	isCrowded := func(n int) bool { return n > m.target.Registers()-2 }
	if k.crowded = slices.ContainsFunc(before, isCrowded); !k.crowded {
		return false
	}
	old := make([][]ir.Value, len(k.Blocks))
	s := newScheduler(k, t)
	for _, trace := range s.traces {
		if isCrowded(before[m.index[k.loops.Of(trace[0])]]) {
			for _, b := range trace {
				old[b] = k.Blocks[b].Insts
			}
			s.schedule(trace)
		}
	}
	m.findPressure()
	after := m.pressures(t)
	for b, insts := range old {
		if i := m.index[k.loops.Of(ir.Block(b))]; insts != nil && !m.isRelief(t, before[i], after[i]) {
			k.Blocks[b].Insts = insts[:0]
			for _, v := range insts {
				k.Append(ir.Block(b), v)
			}
		}
	}
	m.findPressure()
	return true
}

// isRelief reports whether to keep an order that changes a loop's pressure so.
func (m *model) isRelief(t Tile, before, after int) bool {
	if t.Lanes == 1 { // the estimate looks for the fullest point among vectors, and can miss a gain in scalars
		return after <= before
	}
	// Far beyond the registers, phases that each spill once beat one that spills throughout.
	return after < before && 2*after <= 3*m.target.Registers()
}

type scheduler struct {
	*kernel
	tile   Tile
	traces [][]ir.Block

	// By block.
	trace []int        // its index in traces
	due   [][]ir.Value // what phis and other traces use after it, and before the next of its trace

	// By value.
	rank   []int32 // in the old order
	placed []bool
	left   []int32    // its uses that are yet to be placed
	first  []int32    // where its users start
	users  []ir.Value // those that can move, in its own trace

	block ir.Block // being filled
	work  []ir.Value
}

func newScheduler(k *kernel, t Tile) *scheduler {
	n := k.NumValues()
	s := &scheduler{
		kernel: k, tile: t, trace: make([]int, len(k.Blocks)), due: make([][]ir.Value, len(k.Blocks)),
		rank: make([]int32, n), placed: make([]bool, n), left: make([]int32, n), first: make([]int32, n+1),
	}
	s.findTraces()
	var rank int32
	var edges [][2]ir.Value
	k.each(func(v ir.Value) {
		rank++
		s.rank[v] = rank
		k.eachUse(v, func(_ int, arg ir.Value, at ir.Block) {
			s.left[arg]++
			switch home := k.Inst(arg).Block; {
			case home == ir.NoBlock:
			case s.trace[home] != s.trace[at] || k.Op(v) == ir.OpPhi:
				trace := s.traces[s.trace[home]]
				last := trace[sort.Search(len(trace), func(i int) bool { return !k.cfg.Dominates(trace[i], at) })-1]
				s.due[last] = append(s.due[last], arg)
			case s.canMove(v):
				s.first[arg]++
				edges = append(edges, [2]ir.Value{arg, v})
			}
		})
	})
	for v := range n {
		s.first[v+1] += s.first[v]
	}
	s.users = make([]ir.Value, len(edges))
	for _, edge := range edges {
		s.first[edge[0]]--
		s.users[s.first[edge[0]]] = edge[1]
	}
	return s
}

func (s *scheduler) findTraces() {
	for _, b := range s.loops.Order {
		n := &s.nodes[b]
		before := n
		for before.first != before && !before.sync && !before.parent.sync {
			if before = before.parent; before.loop == nil {
				break
			}
		}
		if s.trace[b] = s.trace[before.block]; before == n || before.loop != nil || before.region != n.region {
			s.trace[b], s.traces = len(s.traces), append(s.traces, nil)
		}
		s.traces[s.trace[b]] = append(s.traces[s.trace[b]], b)
	}
}

func (s *scheduler) canMove(v ir.Value) bool { return s.Op(v).IsLanewise() && s.Op(v) != ir.OpFreeze }

func (s *scheduler) inTrace(v ir.Value) bool {
	home := s.Inst(v).Block
	return home != ir.NoBlock && s.trace[home] == s.trace[s.block]
}

func (s *scheduler) schedule(trace []ir.Block) {
	for i, b := range trace {
		phis, insts := s.Phis(b), s.Blocks[b].Insts
		s.block, s.Blocks[b].Insts = b, make([]ir.Value, 0, len(insts))
		for _, phi := range phis {
			s.Append(b, phi)
			s.placed[phi] = true
		}
		s.hurry(phis...)
		for _, v := range insts[len(phis) : len(insts)-1] {
			if !s.canMove(v) || !s.placed[v] && s.isWorthHurrying(v) {
				s.demand(v)
			}
		}
		for _, v := range s.due[b] {
			s.demand(v)
		}
		s.demand(insts[len(insts)-1])
		if i < len(trace)-1 {
			for _, v := range s.due[b] {
				s.left[v]--
			}
		}
	}
}

// demand places v, after what it is made from.
func (s *scheduler) demand(v ir.Value) {
	for stack := []ir.Value{v}; len(stack) > 0; {
		v, next := stack[len(stack)-1], ir.None
		for _, arg := range s.Args(v) {
			if !s.placed[v] && !s.placed[arg] && s.inTrace(arg) && s.rank[arg] > s.rank[next] {
				next = arg
			}
		}
		if next != ir.None {
			stack = append(stack, next)
			continue
		}
		if stack = stack[:len(stack)-1]; !s.placed[v] {
			s.place(v)
			s.hurry(v)
		}
	}
}

func (s *scheduler) place(v ir.Value) {
	s.Append(s.block, v)
	s.placed[v] = true
	for _, arg := range s.Args(v) {
		s.left[arg]--
	}
}

// hurry places what is worth it among the users of values that have just been placed.
func (s *scheduler) hurry(values ...ir.Value) {
	for s.work = append(s.work[:0], values...); len(s.work) > 0; {
		v := s.work[len(s.work)-1]
		s.work = s.work[:len(s.work)-1]
		for _, user := range s.users[s.first[v]:s.first[v+1]] {
			if !s.placed[user] && s.isWorthHurrying(user) {
				s.place(user)
				s.work = append(s.work, user)
			}
		}
	}
}

// isWorthHurrying reports whether v can be computed now, and frees as many registers as it takes.
func (s *scheduler) isWorthHurrying(v ir.Value) bool {
	freed, args := 0, s.Args(v)
	for i, arg := range args {
		if home := s.Inst(arg).Block; !s.inTrace(arg) {
			if home != ir.NoBlock && !s.cfg.Dominates(home, s.block) {
				return false
			}
			continue
		}
		if !s.placed[arg] {
			return false
		}
		uses := int32(0)
		for _, other := range args[i:] {
			if other == arg {
				uses++
			}
		}
		if s.left[arg] == uses {
			freed += s.registers(arg)
		}
	}
	return freed > 0 && freed >= s.registers(v)
}

// registers returns how many v takes, of the kind that the tile is short of.
func (s *scheduler) registers(v ir.Value) int {
	if shape := s.shape(v); s.tile.Lanes == 1 || s.tile.isVector(shape) {
		return s.tile.parts(shape, s.Type(v))
	}
	return 0
}
