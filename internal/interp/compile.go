package interp

import (
	"fmt"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// An action carries out one instruction for the work-item w, whose registers are r.
type action func(w *item, r []cell)

// A function is an ir.Func that is ready to run.
type function struct {
	code      []action
	pos       []ir.Pos // beside code
	constants []cell   // the first registers of each frame
	registers int
	params    []param
}

// A param is where a function finds an argument.
type param struct {
	span
	byval *variable // if the argument points to something that the function gets a copy of
}

// A span is the registers of a value.
type span struct{ start, end int }

func (s span) of(r []cell) []cell { return r[s.start:s.end] }

// A compiler holds what the functions of a kernel share while they are compiled.
type compiler struct {
	module    *ir.Module
	types     *ir.Types
	kernel    *kernel
	layouts   map[ir.Type]*layout
	functions map[*ir.Func]*function
	pending   []*ir.Func
	meets     map[*ir.Func]bool // it has a convergent operation, or its callees do

	// The function at hand.
	f     *ir.Func
	loops *analysis.Loops
	out   *function
	spans []span // by value
	known []bool // by value: a constant that has its registers
	pos   ir.Pos
}

// A refusal is the panic with which the compiler gives up.
type refusal struct{ error }

func (c *compiler) refuse(format string, args ...any) {
	what := fmt.Sprintf(format, args...)
	panic(refusal{fmt.Errorf("%s: kernel %s: the interpreter does not support %s", c.module.Where(c.pos), c.kernel.f.Name, what)})
}

func compile(f *ir.Func, statics *device.Statics) (k *kernel, err error) {
	defer device.Recover(&err, "preparing "+f.Name+" for the interpreter")
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.error
		default:
			panic(r)
		}
	}()
	c := &compiler{
		module: f.Module, types: &f.Module.Types, kernel: &kernel{f: f},
		layouts: map[ir.Type]*layout{}, functions: map[*ir.Func]*function{}, meets: map[*ir.Func]bool{},
	}
	if err := c.kernel.place(statics); err != nil {
		return nil, err
	}
	for i := range f.Params {
		c.kernel.params = append(c.kernel.params, c.layout(f.Type(f.Params[i].Value)))
	}
	c.kernel.entry = c.function(f)
	for i := 0; i < len(c.pending); i++ {
		c.body(c.pending[i])
	}
	return c.kernel, nil
}

// function returns what stands for f. Its body is compiled in its turn.
func (c *compiler) function(f *ir.Func) *function {
	if f.IsDecl() {
		c.refuse("a call to %s, which is not defined", f.Name)
	}
	if c.functions[f] == nil {
		c.functions[f] = &function{}
		c.pending = append(c.pending, f)
	}
	return c.functions[f]
}

func (c *compiler) body(f *ir.Func) {
	c.f, c.out = f, c.functions[f]
	c.spans, c.known = make([]span, f.NumValues()), make([]bool, f.NumValues())
	c.loops = analysis.FindLoops(f, ir.NewCFG(f))
	blocks := c.loops.Order
	each := func(visit func(v ir.Value)) {
		for _, b := range blocks {
			for _, v := range f.Blocks[b].Insts {
				c.pos = f.Inst(v).Pos
				visit(v)
			}
		}
	}

	each(c.constantOperands)
	for i, p := range f.Params {
		c.out.params = append(c.out.params, param{span: c.assign(p.Value)})
		if p.Attrs.Has("byval") {
			_, align := device.ByValue(f, i)
			c.out.params[i].byval = newVariable(c.types, "parameter", device.ParamName(f, i), device.ValueType(f, i), align)
		}
	}
	starts := make([]int, len(f.Blocks))
	next := 0
	for _, b := range blocks {
		starts[b] = next
		next += len(f.Blocks[b].Insts) - len(f.Phis(b))
	}
	each(func(v ir.Value) { c.assign(v) })
	each(func(v ir.Value) {
		switch op := f.Op(v); {
		case op == ir.OpPhi:
			return
		case op.IsTerminator():
			c.out.code = append(c.out.code, c.terminator(v, starts))
		default:
			c.out.code = append(c.out.code, c.instruction(v))
		}
		c.out.pos = append(c.out.pos, c.pos)
	})
}

// assign gives v its registers.
func (c *compiler) assign(v ir.Value) span {
	start := c.out.registers
	if c.out.registers += c.cells(c.f.Type(v)); c.out.registers > maxRegisters {
		c.refuse("a function with as many values as %s", c.f.Name)
	}
	c.spans[v] = span{start, c.out.registers}
	return c.spans[v]
}

// arg returns the registers of operand i of v.
func (c *compiler) arg(v ir.Value, i int) span { return c.spans[c.f.Arg(v, i)] }

func (c *compiler) constantOperands(v ir.Value) {
	args := c.f.Args(v)
	if c.f.Op(v) == ir.OpCall {
		args = args[1:]
	}
	for _, a := range args {
		if c.f.IsConst(a) && !c.known[a] {
			c.constant(a)
		}
	}
}

// constant gives v its registers and its value. Undef is zero.
func (c *compiler) constant(v ir.Value) {
	c.constantOperands(v)
	c.known[v] = true
	s, in := c.assign(v), c.f.Inst(v)
	c.out.constants = append(c.out.constants, make([]cell, s.end-s.start)...)
	r := c.out.constants
	switch to := s.of(r); in.Op {
	case ir.OpUndef, ir.OpPoison:
	case ir.OpConst:
		for i, f := range c.layout(in.Type).fields {
			if in.Bits() != 0 {
				to[i].bits = ir.Truncate(uint64(int64(in.Bits())>>(f.at%in.Type.Bits())), f.width)
			}
		}
	case ir.OpBytes:
		c.layout(in.Type).decode(to, []byte(c.f.Text(v)))
	case ir.OpAggregate:
		for _, member := range c.f.Args(v) {
			to = to[copy(to, c.spans[member].of(r)):]
		}
	case ir.OpGlobalAddr:
		o := firstGlobal + origin(in.Aux)
		to[0] = cell{c.kernel.objects[o].base, o}
	case ir.OpFuncAddr:
		c.refuse("a pointer to the function %s", c.module.Funcs[in.Aux].Name)
	default:
		c.instruction(v)(&item{}, r)
	}
}

func (c *compiler) instruction(v ir.Value) action {
	op := c.f.Op(v)
	switch op {
	case ir.OpSelect:
		return c.choice(v)
	case ir.OpFreeze, ir.OpAddrSpaceCast:
		return move(c.spans[v], c.arg(v, 0))
	case ir.OpBitcast:
		return c.bitcast(v)
	case ir.OpExtractElement, ir.OpInsertElement:
		return c.element(v)
	case ir.OpShuffle:
		return c.shuffle(v)
	case ir.OpExtractValue, ir.OpInsertValue:
		return c.member(v)
	case ir.OpAlloca:
		return c.alloca(v)
	case ir.OpGEP, ir.OpPtrAdd:
		return c.address(v)
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpCAS:
		return c.access(v)
	case ir.OpMemCopy, ir.OpMemSet:
		return c.block(v)
	case ir.OpSpaceOf:
		return c.spaceOf(v)
	case ir.OpQuery:
		return c.query(v)
	case ir.OpFault:
		if ir.Fault(c.f.Inst(v).Sub) != ir.Trap { // the interpreter makes its own checks
			c.refuse("the faults of bounds checks")
		}
		return func(w *item, _ []cell) { w.fail(device.Trapped) }
	case ir.OpFence:
		return fence
	case ir.OpBarrier:
		return barrier
	case ir.OpCall:
		return c.call(v)
	}
	if op.InSubGroups() {
		return c.inSubGroup(v)
	}
	if !op.IsLanewise() {
		c.refuse("the operation %v", op)
	}
	return c.lanewise(v)
}
