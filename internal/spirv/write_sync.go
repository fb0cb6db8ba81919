package spirv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file writes the builtins of OpenCL C by which work-items synchronise:
// barriers, fences, asynchronous copies and atomics.

// syncLowering knows barriers, fences and asynchronous copies.
func (w *writer) syncLowering(name string, _ *ir.Func, _ []signature.Type) lowering {
	barrier := func(op spec.Op, scope uint32, order ir.Ordering) lowering {
		if !w.can(op.Entry()) {
			return nil
		}
		return func(c *call) val {
			return c.generic(op, typ{}, []val{c.uint(scope), c.scopeArg(1, scope), c.fenceSemantics(c.uint(semantics[order]))})
		}
	}
	fence := func(order ir.Ordering) lowering {
		return func(c *call) val {
			return c.generic(spec.OpMemoryBarrier, typ{}, []val{c.scopeArg(2, spec.ScopeWorkgroup), c.fenceSemantics(c.orderArg(1, order))})
		}
	}
	switch name {
	case "barrier", "work_group_barrier":
		return barrier(spec.OpControlBarrier, spec.ScopeWorkgroup, ir.SeqCst)
	case "sub_group_barrier":
		return barrier(spec.OpControlBarrier, spec.ScopeSubgroup, ir.SeqCst)
	case "intel_work_group_barrier_arrive":
		return barrier(spec.OpControlBarrierArriveINTEL, spec.ScopeWorkgroup, ir.Release)
	case "intel_work_group_barrier_wait":
		return barrier(spec.OpControlBarrierWaitINTEL, spec.ScopeWorkgroup, ir.Acquire)
	case "mem_fence", "atomic_work_item_fence":
		return fence(ir.AcqRel)
	case "read_mem_fence":
		return fence(ir.Acquire)
	case "write_mem_fence":
		return fence(ir.Release)
	case "async_work_group_copy", "async_work_group_strided_copy":
		return func(c *call) val {
			stride := c.number(c.size, 1)
			if len(c.args) > 4 {
				stride = c.arg(3)
			}
			return c.generic(spec.OpGroupAsyncCopy, c.result, []val{c.uint(spec.ScopeWorkgroup), c.arg(0), c.arg(1), c.arg(2), stride, {}})
		}
	case "wait_group_events":
		return func(c *call) val {
			return c.generic(spec.OpGroupWaitEvents, typ{}, []val{c.uint(spec.ScopeWorkgroup), c.arg(0), c.arg(1)})
		}
	}
	return nil
}

// translate returns table[x], for an x that may only be known at run time.
func (w *writer) translate(x val, table []uint32) val {
	last := len(table) - 1
	if n, ok := w.literals[x.id]; ok {
		return w.uint(table[min(n, uint64(last))])
	}
	y := w.uint(table[last])
	for i, entry := range table[:last] {
		y = w.choose(w.compare(ir.EQ, x, w.number(x.Type, uint64(i))), w.uint(entry), y)
	}
	return y
}

// scopeArg returns the scope for the memory_scope in argument i, if the call has so many.
func (c *call) scopeArg(i int, otherwise uint32) val {
	if i >= len(c.args) {
		return c.uint(otherwise)
	}
	return c.translate(c.arg(i), mapped(openCLScopes[:], func(s ir.Scope) uint32 { return uint32(s) }))
}

// orderArg is scopeArg for a memory_order.
func (c *call) orderArg(i int, otherwise ir.Ordering) val {
	if i >= len(c.args) {
		return c.uint(semantics[otherwise])
	}
	return c.translate(c.arg(i), mapped(openCLOrders[:], func(o ir.Ordering) uint32 { return semantics[o] }))
}

// fenceSemantics adds to an order the memory that the cl_mem_fence_flags in the first argument name.
func (c *call) fenceSemantics(order val) val {
	table := make([]uint32, 1<<len(fenceBits))
	for flags := range table {
		for i, semantic := range fenceBits {
			table[flags] |= semantic * uint32(flags>>i&1)
		}
	}
	memory := c.translate(c.arg(0), table)
	x, knowsOrder := c.literals[order.id]
	if y, ok := c.literals[memory.id]; ok && knowsOrder {
		return c.uint(uint32(x | y))
	}
	return c.op(spec.OpBitwiseOr, order.typ, order.id, memory.id)
}

func (w *writer) atomicLowering(name string, f *ir.Func, params []signature.Type) lowering {
	family, op, _ := strings.Cut(strings.TrimSuffix(name, "_explicit"), "_")
	if family != "atomic" && family != "atom" || len(f.Params) == 0 || !f.Type(f.Params[0].Value).IsPtr() {
		return nil
	}
	op, fetches := strings.CutPrefix(op, "fetch_")
	order := ir.Relaxed // in OpenCL 1
	if fetches || slices.Contains([]string{"load", "store", "exchange", "flag_test_and_set", "flag_clear"}, op) {
		order = ir.SeqCst
	}
	// plain writes an instruction whose data are the n arguments after the pointer.
	plain := func(code spec.Op, n int) lowering {
		return func(c *call) val {
			args := []val{c.arg(0), c.scopeArg(n+2, spec.ScopeDevice), c.orderArg(n+1, order)}
			if n > 0 {
				args = append(args, c.arg(1))
			}
			if code == spec.OpAtomicFAddEXT && op == "sub" {
				args[3] = c.arithmetic(ir.OpFNeg, 0, args[3:])
			}
			return c.genericAtomic(code, c.result, args)
		}
	}
	switch op {
	case "init":
		return func(c *call) val { c.store(c.arg(0), c.arg(1)); return val{} }
	case "load":
		return plain(spec.OpAtomicLoad, 0)
	case "store":
		return plain(spec.OpAtomicStore, 1)
	case "xchg", "exchange":
		return plain(spec.OpAtomicExchange, 1)
	case "inc":
		return plain(spec.OpAtomicIIncrement, 0)
	case "dec":
		return plain(spec.OpAtomicIDecrement, 0)
	case "flag_test_and_set":
		return plain(spec.OpAtomicFlagTestAndSet, 0)
	case "flag_clear":
		return plain(spec.OpAtomicFlagClear, 0)
	case "cmpxchg":
		return func(c *call) val {
			return c.atomic(spec.OpAtomicCompareExchange, c.arg(0), c.result, []val{c.uint(spec.ScopeDevice), c.uint(0), c.uint(0)}, c.arg(2), c.arg(1))
		}
	case "compare_exchange_strong", "compare_exchange_weak":
		return (*call).compareExchange
	}
	switch isExtreme := op == "min" || op == "max"; {
	case f.Result().IsFloat() && op == "sub":
		op := spec.OpAtomicFAddEXT
		return w.ifAllowed(floatAtomicCapability(op, f.Result()), plain(op, 1))
	case f.Result().IsFloat():
		name = "f" + op
	case isExtreme && len(params) > 0 && !params[0].Scalar.IsSigned():
		name = "u" + op
	case isExtreme:
		name = "s" + op
	default:
		name = op
	}
	for rmw, code := range atomics {
		if code != 0 && ir.RMW(rmw).Op().String() == name {
			return w.ifAllowed(cmp.Or(floatAtomicCapability(code, f.Result()), spec.CapabilityKernel), plain(code, 1))
		}
	}
	return nil
}

// compareExchange writes that of C11. After a success the expected value may belong
// to another work-item, so only a failure stores to it.
func (c *call) compareExchange() val {
	desired := c.arg(2)
	expected := c.load(c.arg(1), desired.typ)
	how := []val{c.scopeArg(5, spec.ScopeDevice), c.orderArg(3, ir.SeqCst), c.orderArg(4, ir.SeqCst)}
	old := c.atomic(spec.OpAtomicCompareExchange, c.arg(0), desired.typ, how, desired, expected)
	same := c.compare(ir.EQ, c.asInt(old), c.asInt(expected))
	failed, done := c.newID(), c.newID()
	c.out.add(spec.OpBranchConditional, same.id, done, failed)
	c.out.add(spec.OpLabel, failed)
	c.store(c.arg(1), old)
	c.out.add(spec.OpBranch, done)
	c.out.add(spec.OpLabel, done)
	c.label = done
	return same
}
