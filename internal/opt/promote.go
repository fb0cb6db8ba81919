package opt

import (
	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// promote turns the allocas that are only loaded and stored whole into SSA
// values, with phis on the iterated dominance frontier of their stores (Cytron
// et al., 1991). Phis that nothing reads are left for sweep. Volatile accesses
// count too: nothing else has the address, so nothing can tell.
func promote(e *editor) {
	p := promoter{editor: e}
	if !p.findVariables() {
		return
	}
	e.changed = true
	p.placePhis()
	e.rewrite(p.visit)
}

type promoter struct {
	*editor
	index  table[int32] // in vars, of an alloca or a phi made for one; 0 for other values
	vars   []variable
	stores []blockLink
	defs   []definition
}

type variable struct {
	alloca ir.Value
	typ    ir.Type
	scope  ir.Block // dominates every access
	fresh  bool     // scope stores before it loads, so no value enters it
	stores int32    // the last block that stores, in promoter.stores
	def    int32    // the last definition seen, in promoter.defs
}

type blockLink struct {
	block ir.Block
	prev  int32
}

type definition struct {
	value ir.Value
	block ir.Block
	prev  int32
}

// findVariables reports whether there are any.
func (p *promoter) findVariables() bool {
	f := p.f
	p.vars, p.stores, p.defs = make([]variable, 1, 16), make([]blockLink, 1, 32), make([]definition, 1, 64)
	for _, v := range f.Blocks[ir.Entry].Insts {
		if f.Op(v) == ir.OpAlloca && isOne(f, f.Arg(v, 0)) && !isPinned(f, v) {
			p.index.set(v, int32(len(p.vars)))
			p.vars = append(p.vars, variable{alloca: v, scope: ir.NoBlock})
		}
	}
	left := len(p.vars) - 1
	if left == 0 {
		return false
	}
	for _, b := range p.flow().Order {
		for _, v := range f.Blocks[b].Insts {
			for i, a := range f.Args(v) {
				if n := p.index.get(a); n != 0 && (i != 0 || !p.access(&p.vars[n], v, b)) {
					p.index[a] = 0
					left--
				}
			}
		}
	}
	return left > 0
}

// access notes the use v of a variable, and reports whether it can be promoted.
func (p *promoter) access(x *variable, v ir.Value, b ir.Block) bool {
	in := p.f.Inst(v)
	t, isStore := in.Type, in.Op == ir.OpStore
	if isStore {
		t = p.f.Type(p.f.Arg(v, 1))
	}
	if !isStore && in.Op != ir.OpLoad || t != ir.Type(p.f.Inst(x.alloca).Aux) {
		return false
	}
	if x.typ = t; x.scope == ir.NoBlock {
		x.scope, x.fresh = b, isStore
	} else if !p.cfg.Dominates(x.scope, b) {
		for x.fresh = false; !p.cfg.Dominates(x.scope, b); {
			x.scope = p.cfg.Idom(x.scope)
		}
	}
	if isStore && (x.stores == 0 || p.stores[x.stores].block != b) {
		p.stores = append(p.stores, blockLink{b, x.stores})
		x.stores = int32(len(p.stores) - 1)
	}
	return true
}

// placePhis adds phis whose operands are, for now, the alloca itself.
func (p *promoter) placePhis() {
	f, cfg := p.f, p.cfg
	if len(f.Blocks) == 1 {
		return
	}
	frontiers := analysis.FindFrontiers(f, cfg)
	hasPhi := make([]int32, len(f.Blocks)) // the last variable to get one there
	phis := make([][]ir.Value, len(f.Blocks))
	var work []ir.Block
	for n := range int32(len(p.vars)) {
		x := &p.vars[n]
		if p.index.get(x.alloca) == 0 {
			continue
		}
		for s := x.stores; s != 0; s = p.stores[s].prev {
			work = append(work, p.stores[s].block)
		}
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			for join := range frontiers.Of(b) {
				// Outside its scope, a variable matters only if control can bring it back there.
				outside := join == x.scope || !cfg.Dominates(x.scope, join)
				if hasPhi[join] == n || outside && (x.fresh || len(f.Blocks[join].Succs) == 0 && join != x.scope) {
					continue
				}
				phi := f.New(ir.Inst{Op: ir.OpPhi, Type: x.typ})
				for _, pred := range cfg.Preds(join) {
					f.AddIncoming(phi, x.alloca, pred)
				}
				f.Inst(phi).Block = join
				p.index.set(phi, n)
				hasPhi[join], phis[join], work = n, append(phis[join], phi), append(work, join)
			}
		}
	}
	for b, added := range phis {
		if added != nil {
			f.Blocks[b].Insts = append(added, f.Blocks[b].Insts...)
		}
	}
}

func (p *promoter) visit(v ir.Value) ir.Value {
	f := p.f
	switch op := f.Op(v); op {
	case ir.OpAlloca:
		if p.index.get(v) != 0 {
			return v
		}
	case ir.OpPhi:
		if n := p.index.get(v); n != 0 {
			p.define(&p.vars[n], v)
		}
	case ir.OpLoad, ir.OpStore:
		at := f.Arg(v, 0)
		n := p.index.get(at)
		if n == 0 || p.vars[n].alloca != at {
			break
		}
		if op == ir.OpLoad {
			return p.current(&p.vars[n])
		}
		p.define(&p.vars[n], f.Arg(v, 1))
		return v
	case ir.OpBr, ir.OpCondBr, ir.OpSwitch:
		for _, s := range f.Blocks[p.Block].Succs {
			p.feedPhis(s)
		}
	}
	return keep
}

func (p *promoter) feedPhis(s ir.Block) {
	insts := p.f.Blocks[s].Insts
	if len(insts) == 0 || p.f.Op(insts[0]) != ir.OpPhi || p.index.get(insts[0]) == 0 {
		return
	}
	for i, from := range p.f.Incoming(insts[0]) { // the added phis all list them in one order
		if from != p.Block {
			continue
		}
		for _, phi := range insts {
			n := p.index.get(phi)
			if n == 0 {
				break
			}
			value := p.current(&p.vars[n])
			p.f.Args(phi)[i] = value
		}
	}
}

func (p *promoter) define(x *variable, value ir.Value) {
	if d := &p.defs[x.def]; x.def != 0 && d.block == p.Block {
		d.value = value
		return
	}
	p.defs = append(p.defs, definition{value, p.Block, x.def})
	x.def = int32(len(p.defs) - 1)
}

// current returns x's value. The walk never comes back to blocks whose
// definitions it passes over.
func (p *promoter) current(x *variable) ir.Value {
	for ; x.def != 0; x.def = p.defs[x.def].prev {
		if d := p.defs[x.def]; p.cfg.Dominates(d.block, p.Block) {
			return p.resolve(d.value)
		}
	}
	return p.f.Undef(x.typ)
}
