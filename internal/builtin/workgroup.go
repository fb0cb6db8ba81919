package builtin

import "github.com/weftcompute/weft/internal/ir"

// acrossGroup lowers work_group_NAME.
func (c *call) acrossGroup(name string) ir.Value {
	switch name {
	case "all":
		return c.arithmetic("reduce_logical_and", c.inGroup)
	case "any":
		return c.arithmetic("reduce_logical_or", c.inGroup)
	case "broadcast":
		mine := c.F.Bool(true)
		for d, id := range c.args[1:] {
			mine = c.Binary(ir.OpAnd, mine, c.Cmp(ir.EQ, c.Query(ir.I64, ir.LocalID, d), c.Resize(id, ir.I64, false)))
		}
		return c.eachWord(c.args[0], func(x ir.Value) ir.Value {
			return c.throughScratch("share", false, x, c.Resize(mine, ir.I32, false))
		})
	}
	return c.arithmetic(name, c.inGroup)
}

// inGroup works within each sub-group, and then joins their totals in order.
func (r *resolver) inGroup(k collective, x ir.Value) ir.Value {
	t, op, count := r.F.Type(x), k.by.Op(), r.subGroupCount()
	if k.scan {
		count = r.subGroupID()
	}
	total := r.inSubGroup(collective{by: k.by, cluster: k.cluster}, x)
	leads := r.Resize(r.Not(r.isSet(r.ownLane())), ir.I32, false)
	how := [ir.NumOps]int{
		ir.OpMul: '*', ir.OpFMul: '*', ir.OpSMin: '<', ir.OpUMin: '<', ir.OpFMin: '<', ir.OpSMax: '>', ir.OpUMax: '>', ir.OpFMax: '>',
		ir.OpAdd: '+', ir.OpFAdd: '+', ir.OpAnd: '&', ir.OpOr: '|', ir.OpXor: '^',
	}[op]
	signed := op == ir.OpSMin || op == ir.OpSMax
	joined := r.throughScratch("join_totals", signed, total, leads, r.subGroupID(), count, r.word(how), r.F.Const(t, k.by.Neutral(t)))
	if !k.scan {
		return joined
	}
	own := r.inSubGroup(k, x)
	if k.exclusive { // what the scan starts with is not neutral beside a NaN or a negative zero
		return r.Select(r.isSet(r.ownLane()), r.Binary(op, joined, own), r.Select(r.isSet(count), joined, own))
	}
	return r.Binary(op, joined, own)
}

// maxGroupSize is the most work-items that a group has on the target.
func (t Target) maxGroupSize() int {
	if t == PTX {
		return 1 << 10
	}
	return 1 << 12
}

// throughScratch calls a library function on local memory that has room for a number of each sub-group.
func (r *resolver) throughScratch(name string, signed bool, x ir.Value, more ...ir.Value) ir.Value {
	if m := r.module; r.scratch == nil {
		t := m.Types.Array(ir.I64, int64(r.target.maxGroupSize()/r.size()))
		r.scratch = m.NewGlobal("builtin.scratch", t, ir.Local)
		r.scratch.Linkage, r.scratch.Init = ir.Internal, m.Data.Undef(t)
	}
	callee := r.importFunc(libraryKey{name: name, elem: scalarOf(r.F.Type(x), signed), target: r.target})
	if callee == nil {
		return x
	}
	return r.Call(callee, append([]ir.Value{r.F.GlobalAddr(r.scratch), x}, more...)...)
}
