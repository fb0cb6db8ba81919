package builtin

import "github.com/weftcompute/weft/internal/ir"

// order returns the memory_order in argument i: the strongest if there is none, or it varies.
func (c *call) order(i int) ir.Ordering {
	orders := [...]ir.Ordering{ir.Relaxed, ir.Acquire, ir.Acquire, ir.Release, ir.AcqRel}
	if i < len(c.args) {
		if n, ok := c.F.ConstBits(c.args[i]); ok && n < uint64(len(orders)) {
			return orders[n]
		}
	}
	return ir.SeqCst
}

// scope returns the memory_scope in argument i: the device if there is none, the widest if it varies.
func (c *call) scope(i int) ir.Scope {
	if i >= len(c.args) {
		return ir.ScopeDevice
	}
	scopes := [...]ir.Scope{ir.ScopeItem, ir.ScopeGroup, ir.ScopeDevice, ir.ScopeSystem, ir.ScopeSubGroup}
	if n, ok := c.F.ConstBits(c.args[i]); ok && n < uint64(len(scopes)) {
		return scopes[n]
	}
	return ir.ScopeSystem
}

// atomic emits the atomic function whose name, less its prefixes and suffix, is op.
// Those of OpenCL 1 are relaxed; those of C11 take orders and a scope after their operands.
func (c *call) atomic(op string) ir.Value {
	f, p := c.F, c.args[0]
	t := valueType(c.first.Scalar, 1)
	natural := ir.Aligned(int64(t.Bytes()))
	access := func(order, failure ir.Ordering, scopeArg int) ir.Access {
		scope := c.scope(scopeArg)
		if f.Type(p).Space() == ir.Local {
			scope = max(scope, ir.ScopeGroup)
		}
		return natural.Atomic(order, failure, scope)
	}
	update := func(rmw ir.RMW, x ir.Value, orderArg int) ir.Value {
		order := ir.Relaxed
		if c.first.Atomic {
			order = c.order(orderArg)
		}
		a := access(order, ir.NotAtomic, orderArg+1)
		return c.Emit(ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(rmw), Type: f.Type(x), Aux: uint32(a)}, p, x)
	}
	swap := func(expected, x ir.Value, a ir.Access) ir.Value {
		return c.Emit(ir.Inst{Op: ir.OpCAS, Type: bitsType(t), Aux: uint32(a)}, p, expected, c.bits(x))
	}
	switch op {
	case "init":
		return c.Store(p, c.args[1], natural)
	case "load":
		return c.cast(c.Load(bitsType(t), p, access(c.order(1).Without(ir.Release), ir.NotAtomic, 2)), t)
	case "store":
		return c.Store(p, c.bits(c.args[1]), access(c.order(2).Without(ir.Acquire), ir.NotAtomic, 3))
	case "flag_clear":
		return c.Store(p, f.Zero(t), access(c.order(1).Without(ir.Acquire), ir.NotAtomic, 2))
	case "flag_test_and_set":
		return c.isSet(update(ir.RMWXchg, f.Int(t, 1), 1))
	case "inc":
		return update(ir.RMWAdd, f.Int(t, 1), 1)
	case "dec":
		return update(ir.RMWSub, f.Int(t, 1), 1)
	case "xchg", "exchange":
		return c.cast(update(ir.RMWXchg, c.bits(c.args[1]), 2), t)
	case "cmpxchg":
		return swap(c.args[1], c.args[2], access(ir.Relaxed, ir.Relaxed, 3))
	case "swap": // of SPIR-V
		return c.cast(swap(c.bits(c.args[1]), c.args[2], access(c.order(3), c.order(4).Without(ir.Release), 5)), t)
	case "compare_exchange_strong", "compare_exchange_weak":
		expected := c.Load(bitsType(t), c.args[1], natural)
		old := swap(expected, c.args[2], access(c.order(3), c.order(4).Without(ir.Release), 5))
		// After a success the expected value may belong to another work-item, so it is not written.
		key := libraryKey{name: "store_if_changed", elem: scalarOf(bitsType(t), false), space: f.Type(c.args[1]).Space()}
		c.callLibrary(key, c.args[1], expected, old)
		return c.Cmp(ir.EQ, old, expected)
	}
	return update(c.rmw(op), c.args[1], 2)
}

func (c *call) rmw(op string) ir.RMW {
	switch isMinMax := op == "min" || op == "max"; {
	case c.first.Scalar.IsFloat():
		op = "f" + op
	case isMinMax && c.signed:
		op = "s" + op
	case isMinMax:
		op = "u" + op
	}
	rmw, want := ir.RMWAdd, ir.OpNamed(op)
	for rmw.Op() != want {
		rmw++
	}
	return rmw
}
