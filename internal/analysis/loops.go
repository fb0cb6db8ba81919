// Package analysis finds facts about the IR, and changes nothing.
package analysis

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A Loop is a natural loop: a header, and the blocks that it dominates and that lead back to it.
type Loop struct {
	Header ir.Block
	Parent *Loop      // nil for an outermost loop
	Depth  int        // 1 for an outermost loop
	Blocks []ir.Block // its part of Loops.Order, inner loops included; the header is first
	Inner  bool       // it holds no other loop

	start int // of Blocks in Loops.Order
}

// Loops is a function's loop forest. A cycle with several entries is no loop.
type Loops struct {
	All []*Loop // outer loops before inner ones

	// Order lists the reachable blocks so that each loop's are together, and
	// each block comes after its predecessors but for edges that close a cycle.
	Order []ir.Block

	of    []*Loop
	index []int32 // in Order
}

// FindLoops finds the loops of f.
func FindLoops(f *ir.Func, cfg *ir.CFG) *Loops {
	ls := &Loops{of: make([]*Loop, len(f.Blocks)), index: make([]int32, len(f.Blocks))}
	var work []ir.Block
	for _, h := range slices.Backward(cfg.Order) {
		for _, p := range cfg.Preds(h) {
			if cfg.Dominates(h, p) {
				work = append(work, p)
			}
		}
		if len(work) == 0 {
			continue
		}
		l := &Loop{Header: h, Inner: true}
		ls.All, ls.of[h] = append(ls.All, l), l
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if inner := ls.of[b]; inner == nil {
				ls.of[b] = l
				work = append(work, cfg.Preds(b)...)
			} else if inner = inner.outermost(); inner != l {
				inner.Parent, l.Inner = l, false
				work = append(work, cfg.Preds(inner.Header)...)
			}
		}
	}
	slices.Reverse(ls.All)
	ls.order(cfg)
	return ls
}

func (l *Loop) outermost() *Loop {
	for l.Parent != nil {
		l = l.Parent
	}
	return l
}

// order gives each loop a range of Order where its header falls in reverse postorder.
func (ls *Loops) order(cfg *ir.CFG) {
	size := make([]int, len(ls.of)) // by header
	for _, b := range cfg.Order {
		if l := ls.of[b]; l != nil {
			size[l.Header]++
		}
	}
	for _, l := range slices.Backward(ls.All) {
		if l.Parent != nil {
			size[l.Parent.Header] += size[l.Header]
		}
	}
	ls.Order = make([]ir.Block, len(cfg.Order))
	top := &Loop{Blocks: ls.Order[:0]}
	for _, b := range cfg.Order {
		l := ls.of[b]
		switch {
		case l == nil:
			l = top
		case l.Header == b:
			outer := l.Parent
			if outer == nil {
				outer = top
			}
			n := len(outer.Blocks)
			l.Depth, l.start, l.Blocks = outer.Depth+1, outer.start+n, outer.Blocks[n:n:n+size[b]]
			outer.Blocks = outer.Blocks[:n+size[b]]
		}
		ls.index[b] = int32(l.start + len(l.Blocks))
		l.Blocks = append(l.Blocks, b)
	}
}

// Of returns the innermost loop that holds b, or nil. NoBlock is in no loop.
func (ls *Loops) Of(b ir.Block) *Loop {
	if b == ir.NoBlock {
		return nil
	}
	return ls.of[b]
}

// Depth returns the number of loops that hold b.
func (ls *Loops) Depth(b ir.Block) int {
	if l := ls.Of(b); l != nil {
		return l.Depth
	}
	return 0
}

// Index returns the place of the reachable block b in Order.
func (ls *Loops) Index(b ir.Block) int { return int(ls.index[b]) }

// Contains reports whether b is in l. A nil loop stands for the whole function.
func (ls *Loops) Contains(l *Loop, b ir.Block) bool {
	return l == nil || ls.Of(b) != nil && uint(ls.Index(b)-l.start) < uint(len(l.Blocks))
}
