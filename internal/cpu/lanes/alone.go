package lanes

import "github.com/weftcompute/weft/internal/ir"

// loopAlone emits the loop n for a tile of one work-item. That needs no masks, so
// the blocks keep their own branches, which the processor can predict.
func (e *emitter) loopAlone(n *node) {
	k := e.k
	copies, below := map[ir.Block]ir.Block{}, map[ir.Block][]ir.Block{}
	for _, b := range n.loop.Blocks {
		copies[b], below[k.cfg.Idom(b)] = e.F.NewBlock(), append(below[k.cfg.Idom(b)], b)
	}
	exit := e.F.NewBlock()
	edge := func(from, to ir.Block) {
		var operands []bundle // one phi may be the operand of another
		for _, phi := range k.Phis(to) {
			operands = append(operands, e.value(k.PhiArg(phi, from)))
		}
		for i, phi := range k.Phis(to) {
			e.write(e.variableOf(phi), operands[i])
		}
	}
	var emit func(b ir.Block)
	emit = func(b ir.Block) {
		depth := len(e.open)
		e.start(copies[b])
		if l := k.loops.Of(b); l.Header == b && !k.isBrief(l) {
			e.poll()
		}
		e.block(&k.nodes[b])
		succs := k.Blocks[b].Succs
		ways := []ir.Block{e.F.NewBlock()}
		if len(succs) == 2 {
			ways = append(ways, e.F.NewBlock())
			e.CondBr(e.condition(&k.nodes[b]).parts[0], ways[0], ways[1])
		} else {
			e.Br(ways[0])
		}
		for i, s := range succs {
			next, inside := copies[s]
			if !inside {
				next = exit
			}
			e.arm(ways[i], next, func() {
				if edge(b, s); !inside && k.target(s).isGuarded() {
					e.arrive(k.target(s), e.always)
				}
			})
		}
		for _, child := range below[b] {
			emit(child)
		}
		e.close(depth)
	}
	e.Br(copies[n.block])
	emit(n.block)
	e.start(exit)
}
