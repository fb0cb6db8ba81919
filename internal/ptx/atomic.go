package ptx

import "github.com/weftcompute/weft/internal/ir"

// Orders are mapped as in the atomics ABI of NVIDIA's PTX Writer's Guide to
// Interoperability: a sequentially consistent operation is fence.sc, and then
// the operation with acquire if it reads.

var scopes = [...]string{
	ir.ScopeSystem: ".sys", ir.ScopeDevice: ".gpu", ir.ScopeGroup: ".cta", ir.ScopeSubGroup: ".cta", ir.ScopeItem: ".cta",
}

func (e *emitter) fence(a ir.Access) {
	switch order := a.Order(); {
	case order == ir.SeqCst:
		e.op("fence.sc" + scopes[a.Scope()])
	case order > ir.Relaxed:
		e.op("fence.acq_rel" + scopes[a.Scope()])
	}
}

func (e *emitter) scope(v ir.Value) string {
	a := e.f.Inst(v).Access()
	if e.f.Type(e.f.Arg(v, 0)).Space() == ir.Local && a.Order() <= ir.Relaxed {
		return ".cta" // nobody else sees this memory, and no other is ordered
	}
	return scopes[a.Scope()]
}

// ordering returns the order and scope of an atomic instruction, and writes the fence before it.
func (e *emitter) ordering(v ir.Value) string {
	in := e.f.Inst(v)
	order, failure := in.Access().Order(), in.Access().FailureOrder()
	if order == ir.SeqCst || failure == ir.SeqCst {
		e.op("fence.sc" + e.scope(v))
	}
	acquire := in.Op.Reads() && (order == ir.Acquire || order >= ir.AcqRel || failure > ir.Relaxed)
	release := in.Op.Writes() && (order == ir.Release || order == ir.AcqRel)
	switch {
	case acquire && release:
		return ".acq_rel" + e.scope(v)
	case acquire:
		return ".acquire" + e.scope(v)
	case release:
		return ".release" + e.scope(v)
	}
	return ".relaxed" + e.scope(v)
}

// atomic writes a read-modify-write or a compare-and-swap. The hardware has
// none for private memory, where plain accesses do the same.
func (e *emitter) atomic(v ir.Value) {
	in, p := e.f.Inst(v), e.f.Arg(v, 0)
	if rmw := ir.RMW(in.Sub); in.Type.Bits() < 32 || in.Op == ir.OpAtomicRMW && rmw != ir.RMWXchg && rmw.Op() == ir.OpInvalid {
		e.refuse(v, "this atomic operation on %v", in.Type)
		return
	}
	switch e.f.Type(p).Space() {
	case ir.Private:
		e.privateAtomic(v)
	case ir.Generic:
		at := e.address(p)
		whole := e.temp(b64, "add.s64", at.base, decimal(at.offset))
		e.either(e.temp(pred, "isspacep.local", whole), func() { e.privateAtomic(v) }, func() { e.sharedAtomic(v) })
	default:
		e.sharedAtomic(v)
	}
}

// either writes a branch within an operation.
func (e *emitter) either(cond string, ifTrue, ifFalse func()) {
	other, end := e.newLabel(), e.newLabel()
	e.op("@!"+cond+" bra", other)
	ifTrue()
	e.op("bra", end)
	e.place(other)
	ifFalse()
	e.place(end)
}

// atomicOperand returns operand i of v, as wide as it is in memory.
func (e *emitter) atomicOperand(v ir.Value, i int) string {
	t := e.f.Type(v)
	return e.resize(e.inReg(e.f.Arg(v, i)), classOf(t), memoryClass(t))
}

func (e *emitter) setOld(v ir.Value, old string) {
	t := e.f.Type(v)
	e.op("mov.b"+classOf(t).bits(), e.reg(v), e.resize(old, memoryClass(t), classOf(t)))
}

// updated returns what v leaves in memory that held old.
func (e *emitter) updated(v ir.Value, old string) string {
	in, x := e.f.Inst(v), e.atomicOperand(v, 1)
	switch c := memoryClass(in.Type); {
	case in.Op == ir.OpCAS:
		return e.temp(c, "selp.b"+c.bits(), e.atomicOperand(v, 2), old, e.temp(pred, "setp.eq.b"+c.bits(), old, x))
	case ir.RMW(in.Sub) == ir.RMWXchg:
		return x
	default:
		return e.temp(c, arithmetic(ir.RMW(in.Sub).Op(), in.Type), old, x)
	}
}

func (e *emitter) privateAtomic(v ir.Value) {
	p, c := e.f.Arg(v, 0), memoryClass(e.f.Type(v))
	suffix, at := spaces[e.f.Type(p).Space()]+".b"+c.bits(), e.address(p).String()
	old := e.temp(c, "ld"+suffix, at)
	e.op("st"+suffix, at, e.updated(v, old))
	e.setOld(v, old)
}

var atomicOps = [...]struct{ name, letter string }{
	ir.RMWXchg: {".exch", ".b"}, ir.RMWAdd: {".add", ".u"}, ir.RMWSub: {".add", ".u"},
	ir.RMWAnd: {".and", ".b"}, ir.RMWOr: {".or", ".b"}, ir.RMWXor: {".xor", ".b"},
	ir.RMWMax: {".max", ".s"}, ir.RMWMin: {".min", ".s"}, ir.RMWUMax: {".max", ".u"}, ir.RMWUMin: {".min", ".u"},
	ir.RMWFAdd: {".add", ".f"}, ir.RMWFSub: {".add", ".f"},
}

// sharedAtomic is for memory that other threads may reach.
func (e *emitter) sharedAtomic(v ir.Value) {
	in, p := e.f.Inst(v), e.f.Arg(v, 0)
	rmw, c, space := ir.RMW(in.Sub), memoryClass(in.Type), e.f.Type(p).Space()
	prefix, at := e.ordering(v)+spaces[space], e.address(p).String()
	direct := func() {
		name, x := prefix+atomicOps[rmw].name+atomicOps[rmw].letter+c.bits(), e.atomicOperand(v, 1)
		if rmw == ir.RMWSub || rmw == ir.RMWFSub {
			x = e.temp(c, "neg"+typeOf(in.Type, "s"), x)
		}
		if order := in.Access().Order(); !e.needed[v] && rmw != ir.RMWXchg && (order <= ir.Relaxed || order == ir.Release) {
			e.op("red"+name, at, x)
		} else {
			e.setOld(v, e.temp(c, "atom"+name, at, x))
		}
	}
	retry := func() {
		again, seen := e.newLabel(), e.temp(c, "ld.relaxed"+e.scope(v)+spaces[space]+".b"+c.bits(), at)
		e.place(again)
		old := e.temp(c, "mov.b"+c.bits(), seen)
		next := e.updated(v, old)
		swap := "atom" + prefix + ".cas.b" + c.bits()
		if in.Access().Order() <= ir.Relaxed { // then storing the same value is no different from loading it
			swap = "@" + e.temp(pred, "setp.ne.b"+c.bits(), old, next) + " " + swap
		}
		e.op(swap, seen, at, old, next)
		e.op("@"+e.temp(pred, "setp.ne.b"+c.bits(), old, seen)+" bra", again)
		e.setOld(v, old)
	}
	switch {
	case in.Op == ir.OpCAS:
		e.setOld(v, e.temp(c, "atom"+prefix+".cas.b"+c.bits(), at, e.atomicOperand(v, 1), e.atomicOperand(v, 2)))
	case rmw == ir.RMWFMin, rmw == ir.RMWFMax:
		retry()
	case in.Type == ir.F32 && rmw != ir.RMWXchg && space != ir.Local:
		// In global memory the adder flushes subnormals. Beside a term of at least
		// 2^-100 a subnormal one is lost anyway, and no sum is subnormal.
		e.either(e.temp(pred, "setp.geu.f32", e.temp(b32, "abs.f32", e.atomicOperand(v, 1)), "0f0D800000"), direct, retry)
	default:
		direct()
	}
}
