package ir

import "slices"

// cooperation checks an operation of sub-groups, or half of a split barrier.
func (c *verifier) cooperation(in *Inst, args []Value) Type {
	if in.Op.InSubGroups() {
		size, cluster := in.SubGroupSize(), in.Cluster()
		c.require(slices.Contains(SubGroupSizes[:], size), "a sub-group has 8, 16 or 32 lanes")
		c.require(cluster == size || in.Op == OpReduce && cluster > 0 && size%cluster == 0, "the cluster does not fit the sub-group")
	}
	switch in.Op {
	case OpLane, OpSubGroupID:
		return I32
	case OpReadLane:
		c.words(args)
		return I32
	case OpBallot:
		c.same("the condition", c.f.Type(args[0]), I1)
		return I32
	case OpReduce, OpScan:
		t := c.f.Type(args[0])
		c.require(int(in.Sub) < len(reductions), "unknown reduction")
		c.need(t == I32 || t == I64 || t == F32 || t == F64, in.Op, "a number of 32 or 64 bits", t)
		return c.arithmetic(Reduction(in.Sub).Op(), []Type{t})
	case OpMatrixMad:
		c.require(len(args) == 2+MatrixDepth && Factors(in.Sub) <= Halves, "it needs a sum, a row and a column of known factors")
		c.words(args[1:])
		c.same("the sum", c.f.Type(args[0]), Factors(in.Sub).Sum())
		return c.f.Type(args[0])
	}
	return Void
}

func (c *verifier) words(args []Value) {
	for _, a := range args {
		c.same("an operand", c.f.Type(a), I32)
	}
}

// acrossWords checks an OpPermute or an OpDot.
func (c *verifier) acrossWords(in *Inst, t [4]Type) Type {
	words := t[0].WithElem(I32)
	c.need(t[0].IsVector(), in.Op, "a vector", t[0])
	c.same("an operand", t[1], words)
	if in.Op == OpPermute {
		c.same("the vector", t[0], words)
		return words
	}
	c.require(Factors(in.Sub) <= Halves, "unknown factors")
	c.same("an operand", t[2], words)
	c.same("the sum", t[0].Elem(), Factors(in.Sub).Sum())
	return t[0]
}
