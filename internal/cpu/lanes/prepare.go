package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A kernel is a function in the form that this package works on, with what is
// known of it. A barrier starts its block. A loop has one branch back, from a
// block of its own. What leaves a loop does so through a phi or a keeper.
type kernel struct {
	*ir.Func
	local  [3]int
	tile   Tile
	tiles  []Tile  // as Vectorise returns them
	cycles float64 // for a group with the first of those, if they were ranked
	cfg    *ir.CFG
	loops  *analysis.Loops
	uses   []int32 // how many, by value

	nodes   []node // by block
	root    *node
	regions int32

	// keepers holds, for each keeper, the outermost loop that it carries its
	// operand out of. A keeper is an OpFreeze right after that operand. In each
	// lane it holds the value of the last iteration that the lane ran.
	keepers map[ir.Value]*analysis.Loop

	ranges   ir.Builder // emits nothing, but remembers the ranges of values
	shapes   []shape
	patterns map[ir.Value]pattern
	crowded  bool               // it has more values alive than there are registers
	spins    bool               // a work-item may wait for another in a loop
	strides  map[ir.Value]int64 // from one work-item's private variable to the next one's
}

func newKernel(f *ir.Func, local [3]int) *kernel {
	k := &kernel{Func: f, local: local, ranges: ir.Builder{F: f}}
	k.splitAtBarriers()
	k.analyseFlow()
	if k.mergeLatches() {
		k.analyseFlow()
	}
	k.throughWords()
	k.addKeepers()
	k.spins = k.findSpin()
	k.buildTree()
	return k
}

func (k *kernel) analyseFlow() {
	k.cfg = ir.NewCFG(k.Func)
	k.loops = analysis.FindLoops(k.Func, k.cfg)
}

// each calls visit with every instruction, definitions before uses but for phis.
func (k *kernel) each(visit func(v ir.Value)) {
	for _, b := range k.loops.Order {
		for _, v := range k.Blocks[b].Insts {
			visit(v)
		}
	}
}

func isLocalID(in *ir.Inst) bool { return in.Op == ir.OpQuery && ir.Query(in.Sub) == ir.LocalID }

// redefine lets change set each instruction of f to another, whose operands it emits before it.
func redefine(f *ir.Func, change func(b *ir.Builder, v ir.Value)) {
	b := ir.Builder{F: f}
	for block := range f.Blocks {
		insts := f.Blocks[block].Insts
		b.Block, f.Blocks[block].Insts = ir.Block(block), nil
		for _, v := range insts {
			b.Pos = f.Inst(v).Pos
			change(&b, v)
			f.Append(b.Block, v)
		}
	}
}

// eachUse calls visit with each operand of v and the block that needs it.
func (k *kernel) eachUse(v ir.Value, visit func(i int, arg ir.Value, at ir.Block)) {
	for i, arg := range k.Args(v) {
		at := k.Inst(v).Block
		if k.Op(v) == ir.OpPhi {
			at = k.Incoming(v)[i]
		}
		visit(i, arg, at)
	}
}

func (k *kernel) splitAtBarriers() {
	for i := range k.Blocks {
		first := ir.Block(i)
		insts, succs := k.Blocks[first].Insts, k.Blocks[first].Succs
		if !slices.ContainsFunc(insts, func(v ir.Value) bool { return k.Op(v) == ir.OpBarrier }) {
			continue
		}
		b := ir.Builder{F: k.Func, Block: first}
		k.Blocks[first].Insts, k.Blocks[first].Succs = nil, nil
		for _, v := range insts {
			if k.Op(v) == ir.OpBarrier {
				next := k.NewBlock()
				b.Br(next)
				b.Block = next
			}
			k.Append(b.Block, v)
		}
		k.Blocks[b.Block].Succs = succs
		for _, s := range succs {
			for _, phi := range k.Phis(s) {
				replace(k.Incoming(phi), first, b.Block)
			}
		}
	}
}

func replace[T comparable](list []T, old, with T) {
	for i, x := range list {
		if x == old {
			list[i] = with
		}
	}
}

// mergeLatches reports whether it changed anything.
func (k *kernel) mergeLatches() (changed bool) {
	for _, l := range k.loops.All {
		var latches []ir.Block
		for _, p := range k.cfg.Preds(l.Header) {
			if k.loops.Contains(l, p) {
				latches = append(latches, p)
			}
		}
		if len(latches) == 1 && k.loops.Of(latches[0]) == l {
			continue
		}
		changed = true
		b := ir.Builder{F: k.Func, Block: k.NewBlock()}
		for _, phi := range k.Phis(l.Header) {
			merged := b.Phi(k.Type(phi))
			for i := len(k.Args(phi)) - 1; i >= 0; i-- {
				if p := k.Incoming(phi)[i]; slices.Contains(latches, p) {
					k.AddIncoming(merged, k.Arg(phi, i), p)
					k.RemoveIncoming(phi, i)
				}
			}
			k.AddIncoming(phi, merged, b.Block)
		}
		b.Br(l.Header)
		for _, p := range latches {
			replace(k.Blocks[p].Succs, l.Header, b.Block)
		}
	}
	return changed
}

// left returns the outermost loop that holds from but not to, or nil.
func (k *kernel) left(from, to ir.Block) (outermost *analysis.Loop) {
	for l := k.loops.Of(from); !k.loops.Contains(l, to); l = l.Parent {
		outermost = l
	}
	return outermost
}

func (k *kernel) addKeepers() {
	type exit struct {
		value ir.Value
		loop  *analysis.Loop
	}
	made := map[exit]ir.Value{}
	added := make([][]ir.Value, len(k.Blocks))
	k.keepers = map[ir.Value]*analysis.Loop{}
	k.each(func(v ir.Value) {
		k.eachUse(v, func(i int, arg ir.Value, at ir.Block) {
			home := k.Inst(arg).Block
			l := k.left(home, at)
			if l == nil {
				return
			}
			keeper := made[exit{arg, l}]
			if keeper == ir.None {
				keeper = k.New(ir.Inst{Op: ir.OpFreeze, Type: k.Type(arg)}, arg)
				made[exit{arg, l}], k.keepers[keeper] = keeper, l
				added[home] = append(added[home], keeper)
			}
			k.Args(v)[i] = keeper
		})
	})
	for b, keepers := range added {
		for _, v := range keepers {
			k.Insert(ir.Block(b), len(k.Blocks[b].Insts)-1, v)
		}
	}
	k.countUses()
}

func (k *kernel) countUses() {
	k.uses = make([]int32, k.NumValues())
	k.each(func(v ir.Value) {
		for _, arg := range k.Args(v) {
			k.uses[arg]++
		}
	})
}

// findSpin reports whether a loop may wait for another work-item: whether a
// branch in it depends on an atomic or volatile read. In a vector, the lane that
// it waits for could be held at the loop's exit for ever.
func (k *kernel) findSpin() bool {
	observed := make([]bool, k.NumValues())
	spins := false
	for changed := true; changed && !spins; {
		changed = false
		k.each(func(v ir.Value) {
			in := k.Inst(v)
			if observed[v] || k.loops.Of(in.Block) == nil {
				return
			}
			if in.Op.Reads() && !in.IsPlain() ||
				slices.ContainsFunc(k.Args(v), func(arg ir.Value) bool { return observed[arg] }) && !k.isRetryTest(v) {
				observed[v], changed = true, true
				spins = spins || in.Op == ir.OpCondBr
			}
		})
	}
	return spins
}

// isRetryTest reports whether v asks if a compare-and-swap succeeded that expects
// the value which its last try found. That waits for nobody: some lane succeeds in every round.
func (k *kernel) isRetryTest(v ir.Value) bool {
	if k.Op(v) != ir.OpICmp || k.Inst(v).Pred() > ir.NE {
		return false
	}
	swap, expected := k.Arg(v, 0), k.Arg(v, 1)
	if k.Op(swap) != ir.OpCAS {
		swap, expected = expected, swap
	}
	return k.Op(swap) == ir.OpCAS && k.Arg(swap, 1) == expected && k.Op(expected) == ir.OpPhi && slices.Contains(k.Args(expected), swap)
}
