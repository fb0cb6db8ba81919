package builtin

import "github.com/weftcompute/weft/internal/ir"

// query asks about the dimension that the argument names. Past the third, the answer is beyond.
func (c *call) query(q ir.Query, beyond int64) ir.Value {
	dim, v := c.args[0], c.F.Int(ir.I64, beyond)
	if n, ok := c.F.ConstBits(dim); ok && n < 3 {
		return c.Query(ir.I64, q, int(n))
	}
	for d := range 3 {
		v = c.Select(c.Cmp(ir.EQ, dim, c.F.Int(ir.I32, int64(d))), c.Query(ir.I64, q, d), v)
	}
	return v
}

func (r *resolver) linearID(id, size ir.Query) ir.Value {
	sum := ir.None
	for d := 2; d >= 0; d-- {
		v := r.Query(ir.I64, id, d)
		if id == ir.GlobalID {
			v = r.Binary(ir.OpSub, v, r.Query(ir.I64, ir.GlobalOffset, d))
		}
		if sum != ir.None {
			v = r.Binary(ir.OpAdd, r.Binary(ir.OpMul, sum, r.Query(ir.I64, size, d)), v)
		}
		sum = v
	}
	return sum
}

// barrier also orders memory beyond the work-group if it is given a wider scope.
func (c *call) barrier() ir.Value {
	if c.Stem != "work_group_barrier" || len(c.args) < 2 || c.scope(1) >= ir.ScopeGroup {
		return c.Op(ir.OpBarrier, ir.Void)
	}
	c.fence(c.args[0], ir.Release, c.scope(1))
	c.Op(ir.OpBarrier, ir.Void)
	return c.fence(c.args[0], ir.Acquire, c.scope(1))
}

// localMemFence is CLK_LOCAL_MEM_FENCE.
const localMemFence = 1

func (r *resolver) fence(flags ir.Value, order ir.Ordering, scope ir.Scope) ir.Value {
	if order == ir.Relaxed {
		return ir.None
	}
	if n, ok := r.F.ConstBits(flags); ok && n&^localMemFence == 0 {
		scope = max(scope, ir.ScopeGroup)
	}
	return r.Emit(ir.Inst{Op: ir.OpFence, Aux: uint32(ir.Access(0).Atomic(order, ir.NotAtomic, scope))})
}
