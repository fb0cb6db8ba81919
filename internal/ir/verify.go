package ir

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// A VerifyError says which rule of the IR is broken, and where.
type VerifyError struct {
	Symbol *Symbol // the function or variable; nil if the fault is in metadata
	Value  Value   // the instruction of that function, or None
	Rule   string

	where string
}

func (e *VerifyError) Error() string { return e.where + ": " + e.Rule }

// Verify checks that m is well formed: that every index is in range, every
// operand has the right type and dominates its use, and phis match edges. Its
// error is a [*VerifyError].
func Verify(m *Module) error {
	c := verifier{m: m, types: &m.Types}
	err := c.run(func() {
		c.start(m.Data)
		for i, g := range m.Globals {
			c.symbol = &g.Symbol
			c.require(int(g.Index) == i, "it has the wrong index")
			c.global(g)
		}
		for _, g := range m.Globals {
			c.symbol = &g.Symbol
			c.aliasee(g)
		}
		c.symbol = nil
		c.metadata()
	})
	if err != nil {
		return err
	}
	// A large module is shared out. The first fault is the one reported.
	const funcsPerWorker = 128
	errs := make([]error, min(len(m.Funcs)/funcsPerWorker+1, runtime.GOMAXPROCS(0)))
	part := func(c *verifier, i int) {
		errs[i] = c.functions(i*len(m.Funcs)/len(errs), (i+1)*len(m.Funcs)/len(errs))
	}
	var workers sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		workers.Go(func() {
			defer func() { // no caller can recover it here
				if r := recover(); r != nil {
					errs[i] = &VerifyError{Rule: fmt.Sprint(r), where: "internal error in the verifier"}
				}
			}()
			part(&verifier{m: m, types: &m.Types}, i)
		})
	}
	part(&c, 0)
	workers.Wait()
	return cmp.Or(errs...)
}

// functions checks those of the module from start up to end.
func (c *verifier) functions(start, end int) error {
	return c.run(func() {
		for i, f := range c.m.Funcs[start:end] {
			c.symbol = &f.Symbol
			c.require(int(f.Index) == start+i && f.Module == c.m, "it has the wrong index or module")
			c.function(f)
		}
	})
}

// Verify is [Verify] for one function, which need not be listed in its module.
func (f *Func) Verify() error {
	c := verifier{m: f.Module, types: &f.Module.Types, symbol: &f.Symbol}
	return c.run(func() { c.function(f) })
}

type verifier struct {
	m     *Module
	types *Types
	sizes []verdict // by compound type: whether it has a size

	symbol *Symbol
	f      *Func
	at     Value   // the instruction being checked
	place  []int32 // by value: its index in its block plus one, or one of the states below
	edges  []int32 // by block, scratch
	from   []Value // by block, scratch
}

// The states of a constant in verifier.place.
const (
	checking = -1
	checked  = -2
)

type verdict uint8

const (
	undecided verdict = iota
	yes
	no
)

func (c *verifier) run(check func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *VerifyError:
			err = r
		default:
			panic(r)
		}
	}()
	check()
	return nil
}

func (c *verifier) fail(format string, args ...any) {
	for i, a := range args {
		if t, ok := a.(Type); ok && c.exists(t) {
			args[i] = c.types.String(t)
		}
	}
	e := &VerifyError{Symbol: c.symbol, Value: c.at, Rule: fmt.Sprintf(format, args...), where: "metadata"}
	if c.symbol != nil {
		e.where = "@" + c.symbol.Name
	}
	if c.at != None {
		in := c.f.Inst(c.at)
		e.where += fmt.Sprintf(": block %d: %v (value %d)", in.Block, in.Op, c.at)
	}
	panic(e)
}

func (c *verifier) require(ok bool, rule string) {
	if !ok {
		c.fail("%s", rule)
	}
}

func (c *verifier) start(f *Func) {
	c.f, c.at = f, None
	c.place = zeroed(c.place, f.NumValues())
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (c *verifier) global(g *GlobalVar) {
	c.symbolFacts(&g.Symbol)
	c.require(c.exists(g.Type), "its type does not exist")
	if g.Init == None {
		c.require(!g.Alias, "an alias needs an address")
		c.require(c.isValue(g.Type), "a variable cannot have that type")
		return
	}
	c.constant(g.Init)
	if g.Alias {
		c.same("the aliased address", c.f.Type(g.Init), Ptr(g.Space))
		return
	}
	c.needSize(g.Type)
	c.same("the initialiser", c.f.Type(g.Init), g.Type)
}

// maxAliasSteps bounds the work of replacing an alias, and so rules out cycles.
const maxAliasSteps = 256

func (c *verifier) aliasee(g *GlobalVar) {
	if !g.Alias {
		return
	}
	work := []Value{g.Init}
	for steps := 0; len(work) > 0; steps++ {
		c.require(steps < maxAliasSteps, "the alias refers to itself, or through too many others")
		v := work[len(work)-1]
		work = append(work[:len(work)-1], c.f.Args(v)...)
		if in := c.f.Inst(v); in.Op == OpGlobalAddr && c.m.Globals[in.Aux].Alias {
			work = append(work, c.m.Globals[in.Aux].Init)
		}
	}
}

func (c *verifier) symbolFacts(s *Symbol) {
	c.require(s.Linkage <= ExternWeak, "unknown linkage")
	c.require(s.Align >= 0 && s.Align&(s.Align-1) == 0 && s.Align <= maxAlign, "the alignment must be a power of two, at most 2^32")
	c.attrs(s.Attrs)
	c.attachments(s.Meta.Attached)
}

func (c *verifier) attrs(as Attrs) {
	for _, a := range as {
		c.require(c.exists(a.Type), "an attribute's type does not exist")
		if a.Key == "byval" && !a.Quoted {
			c.needSize(a.Type)
		}
	}
}

func (c *verifier) node(id MD) {
	c.require(int(id) < c.m.Meta.NumNodes(), "the metadata does not exist")
}

func (c *verifier) attachments(as Attachments) {
	for _, a := range as {
		c.node(a.Node)
	}
}

func (c *verifier) metadata() {
	for _, n := range c.m.Meta.nodes {
		if n.Kind == MDConstant {
			c.constant(n.Value)
		}
		for _, field := range n.Fields {
			c.node(field.Node)
		}
	}
	for _, named := range c.m.Meta.Named {
		for _, id := range named.Nodes {
			c.node(id)
		}
	}
}

func (c *verifier) function(f *Func) {
	c.start(f)
	c.symbolFacts(&f.Symbol)
	c.signature()
	if f.IsDecl() {
		return
	}
	for b := range f.Blocks {
		c.layout(Block(b))
	}
	c.at = None
	cfg, preds := NewCFG(f), c.allPreds()
	c.edges, c.from = zeroed(c.edges, len(f.Blocks)), zeroed(c.from, len(f.Blocks))
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			c.at = v
			c.operands(v)
			c.instruction(v)
			if f.Op(v) == OpPhi {
				c.phiEdges(v, preds(Block(b)))
			}
			c.dominance(cfg, v)
			c.note(f.Note(v))
		}
	}
	c.at = None
}

func (c *verifier) signature() {
	f := c.f
	c.require(f.Sig.Kind() == KindFunc && c.exists(f.Sig), "it needs a function type")
	sig := c.types.Info(f.Sig)
	c.require(sig.Elem == Void || c.isValue(sig.Elem) && sig.Elem != Metadata, "a function cannot return that type")
	c.require(len(sig.Fields) == len(f.Params), "its parameters do not match its type")
	c.require(min(f.ReqdGroupSize[0], f.ReqdGroupSize[1], f.ReqdGroupSize[2]) >= 0, "its required group size is negative")
	c.attrs(f.ResultAttrs)
	for i, p := range f.Params {
		c.require(p.Value != None && int(p.Value) < f.NumValues(), "a parameter has no value")
		in := f.Inst(p.Value)
		c.require(in.Op == OpParam && int(in.Aux) == i && in.Block == NoBlock, "a parameter's value is not that parameter")
		c.require(c.isValue(in.Type) && c.exists(p.Pointee), "a parameter cannot have that type")
		c.require(in.Type != Metadata || f.IsDecl(), "only a declaration can take metadata")
		c.same("a parameter", in.Type, sig.Fields[i])
		c.attrs(p.Attrs)
		c.require(in.Type.IsPtr() || !p.Attrs.Has("byval"), "only a pointer can be byval")
	}
}

// layout checks the order of b's instructions and its edges, and records their places.
func (c *verifier) layout(b Block) {
	f, data := c.f, &c.f.Blocks[b]
	c.at = None
	if len(data.Insts) == 0 {
		c.fail("block %d is empty", b)
	}
	for i, v := range data.Insts {
		if v == None || int(v) >= f.NumValues() {
			c.fail("block %d lists a value that does not exist", b)
		}
		c.at = v
		op := f.Op(v)
		c.require(op > OpParam && op < NumOps, "only an instruction can stand in a block")
		c.require(c.place[v] == 0, "it is listed twice")
		if f.Inst(v).Block != b {
			c.fail("it is listed in block %d", b)
		}
		c.require(op != OpPhi || i == 0 || f.Op(data.Insts[i-1]) == OpPhi, "phis must come first in their block")
		c.require(op.IsTerminator() == (i == len(data.Insts)-1), "a block must end with its only terminator")
		c.place[v] = int32(i + 1)
	}
	targets := 0
	switch f.Op(c.at) {
	case OpBr:
		targets = 1
	case OpCondBr:
		targets = 2
	case OpIndirectBr:
		targets = len(data.Succs)
	case OpSwitch:
		targets = len(f.Args(c.at))
	}
	if len(data.Succs) != targets {
		c.fail("its block has %d successors, but needs %d", len(data.Succs), targets)
	}
	for _, s := range data.Succs {
		c.require(s != Entry, "no branch may lead to the entry block")
		c.require(s > Entry && int(s) < len(f.Blocks), "its target does not exist")
	}
}

// allPreds is [CFG.Preds] with the edges from unreachable blocks, which phis list too.
func (c *verifier) allPreds() func(Block) []Block {
	starts := make([]int32, len(c.f.Blocks)+1)
	for _, data := range c.f.Blocks {
		for _, s := range data.Succs {
			starts[s]++
		}
	}
	for b := range c.f.Blocks {
		starts[b+1] += starts[b]
	}
	preds := make([]Block, starts[len(c.f.Blocks)])
	for b, data := range c.f.Blocks {
		for _, s := range data.Succs {
			starts[s]--
			preds[starts[s]] = Block(b)
		}
	}
	return func(b Block) []Block { return preds[starts[b]:starts[b+1]] }
}

func (c *verifier) phiEdges(phi Value, preds []Block) {
	args := c.f.Args(phi)
	if len(args) != len(preds) {
		c.fail("the phi has %d operands, but %d edges lead to its block", len(args), len(preds))
	}
	c.require(len(args) == 0 || int(c.f.Inst(phi).arg[0])+len(args) <= len(c.f.incoming), "its operands come from no blocks")
	for _, p := range preds {
		c.edges[p]++
		c.from[p] = None
	}
	for i, p := range c.f.Incoming(phi) {
		c.require(p >= 0 && int(p) < len(c.edges) && c.edges[p] > 0, "the phi lists a block more often than it leads here")
		c.require(c.from[p] == None || c.from[p] == args[i], "the phi has two values from one block")
		c.edges[p]--
		c.from[p] = args[i]
	}
}

func (c *verifier) operands(v Value) {
	for i, a := range c.f.Args(v) {
		if a == None || int(a) >= len(c.place) {
			c.fail("operand %d does not exist", i)
		}
		switch in := c.f.Inst(a); {
		case c.place[a] > 0 || c.place[a] == checked:
		case in.Op == OpParam:
			c.require(int(in.Aux) < len(c.f.Params) && c.f.Params[in.Aux].Value == a, "an operand is not a parameter of this function")
		case in.Block != NoBlock:
			c.fail("operand %d, a %v (value %d), has been removed from its block", i, in.Op, a)
		default:
			c.constant(a)
		}
		c.require(c.f.Type(a) != Void, "an operand has no value")
	}
}

func (c *verifier) dominance(cfg *CFG, v Value) {
	in := c.f.Inst(v)
	if !cfg.Reachable(in.Block) {
		return
	}
	for i, a := range c.f.Args(v) {
		def, ok := c.f.Inst(a).Block, true
		switch {
		case def == NoBlock:
		case in.Op == OpPhi:
			pred := c.f.Incoming(v)[i]
			ok = !cfg.Reachable(pred) || cfg.Dominates(def, pred)
		case def == in.Block:
			ok = c.place[a] < c.place[v]
		default:
			ok = cfg.Dominates(def, in.Block)
		}
		if !ok {
			c.fail("the definition of operand %d does not dominate this use", i)
		}
	}
}

func (c *verifier) note(n *Note) {
	if n == nil {
		return
	}
	c.attachments(n.Attached)
	for _, r := range n.Records {
		for _, a := range r.Args {
			c.node(a.Node)
			c.mentioned(a.Values)
		}
	}
	if n.Call != nil {
		for _, b := range n.Call.Bundles {
			c.mentioned(b.Args)
		}
	}
}

// mentioned checks the values that a note names.
func (c *verifier) mentioned(values []Value) {
	for _, v := range values {
		c.require(v != None && int(v) < len(c.place), "its note names a value that does not exist")
		if c.f.IsConst(v) {
			c.constant(v)
		}
	}
}

// exists reports whether t is a well-formed type of the module.
func (c *verifier) exists(t Type) bool {
	switch kind := t.Kind(); {
	case t.IsVector() && (t.Lanes() == 0 || kind == KindVoid || kind > KindPtr):
		return false
	case kind == KindInt:
		return t.Bits() > 0
	case kind == KindFloat:
		return slices.Contains([]int{32, 64, 16, 80, 128}, t.Bits())
	case kind == KindBFloat:
		return t.Elem() == BF16
	case kind >= KindArray:
		return t.payload() < len(c.types.infos) && c.types.Info(t).Kind == kind
	}
	return t.IsPtr() || t.payload() == 0
}

// isValue reports whether an operand can have type t.
func (c *verifier) isValue(t Type) bool {
	return c.exists(t) && t != Void && t != Label && t.Kind() != KindFunc
}

// hasSize reports whether t can lie in memory.
func (c *verifier) hasSize(t Type) bool {
	if !c.isValue(t) || t == Metadata || t == Token {
		return false
	}
	if !t.IsAggregate() {
		return true
	}
	if c.sizes == nil {
		c.sizes = make([]verdict, len(c.types.infos))
	}
	known, info := &c.sizes[t.payload()], c.types.Info(t)
	if *known == undecided {
		*known = no
		ok := !info.Opaque && (t.Kind() == KindStruct || info.Len >= 0 && c.hasSize(info.Elem))
		if ok && !slices.ContainsFunc(info.Fields, func(field Type) bool { return !c.hasSize(field) }) {
			*known = yes
		}
	}
	return *known == yes
}

func (c *verifier) needSize(t Type) {
	if !c.hasSize(t) {
		c.fail("%v has no size", t)
	}
}

func (c *verifier) same(what string, got, want Type) {
	if got != want {
		c.fail("%s has type %v, but must have type %v", what, got, want)
	}
}
