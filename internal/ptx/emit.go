package ptx

import (
	"fmt"
	"strconv"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A class is a kind of register. A value of 8 or 16 bits lies in the low bits
// of a 32-bit one, under anything.
type class uint8

const (
	pred class = iota
	b32
	b64
)

var classes = [...]struct{ typ, prefix string }{{".pred", "%p"}, {".b32", "%r"}, {".b64", "%d"}}

func (c class) bits() string { return classes[c].typ[2:] }

func classOf(t ir.Type) class {
	switch {
	case t == ir.I1:
		return pred
	case t.Bits() <= 32, t == ir.Ptr(ir.Local), t == ir.Ptr(ir.Private):
		return b32
	}
	return b64
}

// typeOf returns the type suffix of an instruction on values of type t.
// The letter is for integers and pointers: s, u or b.
func typeOf(t ir.Type, letter string) string {
	switch t {
	case ir.I1:
		return ".pred"
	case ir.F32:
		return ".f32"
	case ir.F64:
		return ".f64"
	}
	return "." + letter + classOf(t).bits()
}

type emitter struct {
	f       *ir.Func
	cfg     Config
	statics string
	loops   *analysis.Loops
	origins *analysis.Origins
	written []bool // by parameter
	kernel  Kernel
	err     error

	private, shared frame
	tables          []tableCopy

	// By value.
	uses
	zeros   []int // see findZeros
	regs    []string
	arrival []string // where a phi's predecessors leave its next value
	bundles []bundle

	warps *warps // nil if there is no convergent operation
	musters
	split  splitBarrier
	tensor tensor

	count  [len(classes)]int
	labels int
	text   []byte
	marks  []ir.Mark
}

func newEmitter(f *ir.Func, cfg Config, statics string) *emitter {
	if cfg.Local == [3]int{} {
		cfg.Local = f.ReqdGroupSize
	}
	warps := lowerForWarps(f, &cfg)
	flow := ir.NewCFG(f)
	e := &emitter{
		f: f, cfg: cfg, statics: statics, warps: warps,
		loops: analysis.FindLoops(f, flow), origins: analysis.FindOrigins(f, flow), written: analysis.UseOf(f).Writes,
		kernel: Kernel{Entry: identifier(f.Name), Block: block(cfg.Local)},
		labels: len(f.Blocks),
	}
	n := f.NumValues()
	e.regs, e.arrival, e.bundles = make([]string, n), make([]string, n), make([]bundle, n)
	e.uses = findUses(f, e.loops.Order)
	e.findZeros()
	return e
}

func (e *emitter) refuse(at ir.Value, format string, args ...any) {
	if e.err == nil {
		where := e.f.Module.Where(e.f.Inst(at).Pos)
		e.err = fmt.Errorf("%s: kernel %s: %s is not supported on NVIDIA GPUs", where, e.f.Name, fmt.Sprintf(format, args...))
	}
}

// op writes an instruction.
func (e *emitter) op(name string, operands ...string) {
	e.text = append(append(e.text, '\t'), name...)
	for i, x := range operands {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		e.text = append(append(e.text, ' '), x...)
	}
	e.text = append(e.text, ";\n"...)
}

// temp writes an instruction whose result goes to a new register, and returns that.
func (e *emitter) temp(c class, name string, operands ...string) string {
	var buf [4]string
	buf[0] = e.newReg(c)
	e.op(name, append(buf[:1], operands...)...)
	return buf[0]
}

func (e *emitter) newReg(c class) string {
	e.count[c]++
	return classes[c].prefix + strconv.Itoa(e.count[c]-1)
}

// reg returns the register of v, which is not a number.
func (e *emitter) reg(v ir.Value) string {
	if e.regs[v] == "" {
		e.regs[v] = e.newReg(classOf(e.f.Type(v)))
	}
	return e.regs[v]
}

// operand returns a register or an immediate.
func (e *emitter) operand(v ir.Value) string {
	in := e.f.Inst(v)
	var bits uint64
	switch in.Op {
	case ir.OpConst:
		bits = in.Bits()
	case ir.OpUndef, ir.OpPoison:
	case ir.OpParam, ir.OpGlobalAddr:
		return e.reg(v)
	default:
		if in.Block == ir.NoBlock {
			e.refuse(v, "the constant %v", in.Op)
		}
		return e.reg(v)
	}
	switch {
	case in.Type == ir.I1:
		return e.temp(pred, "mov.pred", decimal(int64(bits)))
	case in.Type == ir.F32:
		return fmt.Sprintf("0f%08X", bits)
	case in.Type == ir.F64:
		return fmt.Sprintf("0d%016X", bits)
	case classOf(in.Type) == b32:
		return decimal(int64(int32(bits)))
	}
	return decimal(int64(bits))
}

// inReg is operand for an instruction that takes no immediate.
func (e *emitter) inReg(v ir.Value) string {
	x, t := e.operand(v), e.f.Type(v)
	if x[0] != '%' {
		return e.temp(classOf(t), "mov"+typeOf(t, "b"), x)
	}
	return x
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// resize truncates or zero-extends a register.
func (e *emitter) resize(x string, from, to class) string {
	if from == to {
		return x
	}
	return e.temp(to, "cvt.u"+to.bits()+".u"+from.bits(), x)
}

func label(b ir.Block) string { return "$L" + strconv.Itoa(int(b)) }

func (e *emitter) newLabel() string {
	e.labels++
	return label(ir.Block(e.labels - 1))
}

func (e *emitter) place(label string) { e.text = append(append(e.text, label...), ":\n"...) }

func (e *emitter) body() {
	order := e.loops.Order
	e.planMusters()
	e.planTensors()
	e.startSplitBarrier()
	for i, b := range order {
		if e.arriveAt(i); i > 0 {
			e.place(label(b))
		}
		if e.mustNotUnroll(b) {
			e.op(`.pragma "nounroll"`)
		}
		e.findBundles(b)
		e.enterTensors(b)
		insts := e.f.Blocks[b].Insts
		for _, v := range insts[:len(insts)-1] {
			if e.live[v] {
				e.mark(v)
				e.inst(v)
			}
		}
		next := ir.NoBlock
		if i+1 < len(order) {
			next = order[i+1]
		}
		e.mark(insts[len(insts)-1])
		e.leaveTensors(b)
		e.leave(b, next)
	}
	e.arriveAt(len(order))
}

func (e *emitter) mustNotUnroll(header ir.Block) bool {
	if l := e.loops.Of(header); l != nil && l.Header == header {
		for _, b := range l.Blocks {
			if note := e.f.Note(e.f.Terminator(b)); note != nil && note.Unroll == 1 && e.loops.Of(b) == l {
				return true
			}
		}
	}
	return false
}

func (e *emitter) inst(v ir.Value) {
	switch in := e.f.Inst(v); {
	case in.Op.IsIntArith():
		e.intOp(v)
	case in.Op.IsFloatArith():
		e.floatOp(v)
	case in.Op.IsCast():
		e.cast(v)
	case in.Op == ir.OpICmp, in.Op == ir.OpFCmp:
		e.compare(v)
	case in.Op == ir.OpSelect:
		e.choose(v)
	case in.Op.InSubGroups():
		e.inSubGroup(v)
	case in.Op == ir.OpArrive, in.Op == ir.OpWait:
		e.halfBarrier(in.Op)
	case in.Op == ir.OpFreeze:
		e.op("mov"+typeOf(in.Type, "b"), e.reg(v), e.operand(e.f.Arg(v, 0)))
	case e.tensor.holds(v):
	case in.Op == ir.OpPhi:
		e.op("mov"+typeOf(in.Type, "b"), e.reg(v), e.arrivalOf(v))
	case in.Op == ir.OpSpaceOf:
		e.spaceOf(v)
	case in.Op == ir.OpQuery:
		e.query(v)
	case in.Op == ir.OpAlloca && in.Block == ir.Entry: // see layOutVariables
	case in.Op == ir.OpPtrAdd:
		e.ptrAdd(v)
	case in.Op == ir.OpLoad:
		e.load(v)
	case in.Op == ir.OpStore:
		e.store(v)
	case in.Op == ir.OpAtomicRMW, in.Op == ir.OpCAS:
		e.atomic(v)
	case in.Op == ir.OpFence:
		e.fence(in.Access())
	case in.Op == ir.OpBarrier:
		// Unlike bar.sync, this does not need a warp to arrive as one, and it
		// waits only for the threads that have not returned.
		e.op("barrier.sync", "0")
	default:
		e.refuse(v, "the operation %v", in.Op)
	}
}

func (e *emitter) arrivalOf(phi ir.Value) string {
	if e.arrival[phi] == "" {
		e.arrival[phi] = e.newReg(classOf(e.f.Type(phi)))
	}
	return e.arrival[phi]
}

// leave ends b. Only a phi reads its arrival register, so the copies can be made
// in any order, and before it is known which edge is taken.
func (e *emitter) leave(b, next ir.Block) {
	f := e.f
	succs := f.Blocks[b].Succs
	for _, s := range succs {
		for _, phi := range f.Phis(s) {
			if x := f.PhiArg(phi, b); e.live[phi] && !f.IsUndef(x) && !e.tensor.holds(phi) {
				e.op("mov"+typeOf(f.Type(phi), "b"), e.arrivalOf(phi), e.operand(x))
			}
		}
	}
	if e.all != nil && len(succs) > 0 {
		e.leaveByMusters(b)
		return
	}
	switch v := f.Terminator(b); f.Op(v) {
	case ir.OpRet, ir.OpUnreachable:
		e.leaveSplitBarrier()
		e.op("ret")
	case ir.OpBr:
		if succs[0] != next {
			e.op("bra", label(succs[0]))
		}
	case ir.OpCondBr:
		cond := e.operand(f.Arg(v, 0))
		if succs[0] == next {
			e.op("@!"+cond+" bra", label(succs[1]))
			break
		}
		e.op("@"+cond+" bra", label(succs[0]))
		if succs[1] != next {
			e.op("bra", label(succs[1]))
		}
	default:
		e.refuse(v, "the operation %v", f.Op(v))
	}
}
