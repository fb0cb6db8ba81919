package builtin

import (
	"math"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
)

// lower emits the call's meaning and returns its result. What takes a few
// operations is listed here; the rest is in the library.
func (c *call) lower() ir.Value {
	if c.emit != nil {
		return c.emit(c)
	}
	f, a := c.F, c.args
	switch name := c.Stem; name {
	// Hints.
	case "nothing", "prefetch":
		return ir.None
	case "zero":
		return f.Zero(c.result)
	case "identity":
		return a[0]
	case "objectsize": // unknown: zero as a lower bound, otherwise all ones
		return c.Select(c.isSet(a[1]), f.Zero(c.result), f.Int(c.result, -1))

	// Telling the host.
	case "printf":
		return c.printf()
	case "trap":
		return c.stop(printf.Trap)
	case "assert":
		return c.stop(printf.Assertion)

	// Work-items.
	case "get_global_id":
		return c.query(ir.GlobalID, 0)
	case "get_local_id":
		return c.query(ir.LocalID, 0)
	case "get_group_id":
		return c.query(ir.GroupID, 0)
	case "get_global_offset":
		return c.query(ir.GlobalOffset, 0)
	case "get_global_size":
		return c.query(ir.GlobalSize, 1)
	case "get_local_size", "get_enqueued_local_size":
		return c.query(ir.LocalSize, 1)
	case "get_num_groups":
		return c.query(ir.NumGroups, 1)
	case "get_work_dim":
		return c.Query(ir.I64, ir.WorkDim, 0)
	case "get_global_linear_id":
		return c.linearID(ir.GlobalID, ir.GlobalSize)
	case "get_local_linear_id":
		return c.linearID(ir.LocalID, ir.LocalSize)
	case "barrier", "work_group_barrier", "wait_group_events":
		return c.barrier()
	case "mem_fence", "read_mem_fence", "write_mem_fence":
		return c.fence(a[0], ir.AcqRel, ir.ScopeDevice)
	case "get_fence":
		return c.fenceFor(a[0])
	case "atomic_work_item_fence":
		return c.fence(a[0], c.order(1), c.scope(2))

	// Floating point.
	case "fabs", "floor", "ceil", "rint", "fmin", "fmax", "fma", "sqrt":
		return c.lanewise(ir.OpNamed(name))
	case "trunc":
		return c.lanewise(ir.OpFTrunc)
	case "mad":
		return c.lanewise(ir.OpFMA)
	case "copysign":
		return c.blendBits(a[0], a[1], f.Const(bitsType(c.result), 1<<(c.result.Bits()-1)))
	case "nan": // quiet, with the code as its payload
		quiet := f.Const(f.Type(a[0]), ir.FloatBits(c.result.Elem(), math.Inf(1))|1<<(fractionBits(c.result)-1))
		return c.cast(c.Binary(ir.OpOr, a[0], quiet), c.result)
	case "minimum", "minimumnum":
		return c.orderedExtreme(ir.OpFMin, a[0], a[1], name == "minimum")
	case "maximum", "maximumnum":
		return c.orderedExtreme(ir.OpFMax, a[0], a[1], name == "maximum")
	case "fract", "modf", "sincos":
		return c.withSecondResult(f.Type(a[0]))
	case "frexp", "lgamma_r", "remquo":
		return c.withSecondResult(f.Type(a[0]).WithElem(ir.I32))
	case "pown":
		a[1] = c.Resize(a[1], f.Type(a[1]).WithElem(ir.I32), true)
		return c.library(name)

	// Integers, and both.
	case "min":
		return c.lanewise(c.pick(ir.OpSMin, ir.OpUMin, ir.OpFMin))
	case "max":
		return c.lanewise(c.pick(ir.OpSMax, ir.OpUMax, ir.OpFMax))
	case "clamp":
		raised := c.lanewise(c.pick(ir.OpSMax, ir.OpUMax, ir.OpFMax))
		return c.Binary(c.pick(ir.OpSMin, ir.OpUMin, ir.OpFMin), raised, c.splat(a[2], c.result))
	case "abs":
		if !c.signed {
			return a[0]
		}
		return c.lanewise(ir.OpAbs)
	case "clz":
		return c.lanewise(ir.OpCtlz)
	case "ctz":
		return c.lanewise(ir.OpCttz)
	case "popcount":
		return c.lanewise(ir.OpCtpop)
	case "rotate":
		return c.lanewise(ir.OpRotl)
	case "mul24":
		return c.lanewise(ir.OpMul)
	case "mul_hi":
		return c.lanewise(c.pick(ir.OpSMulHi, ir.OpUMulHi, ir.OpInvalid))
	case "add_sat", "sub_sat", "shl_sat":
		return c.saturating(ir.OpNamed(name[:3]))
	case "add_overflow", "sub_overflow", "mul_overflow":
		return c.pair(c.checked(ir.OpNamed(name[:3])))
	case "compare":
		return c.threeWay()
	case "fshl", "fshr":
		return c.funnelShift(name == "fshl")
	case "bswap":
		return c.reverse(a[0], 8)
	case "bitreverse":
		return c.reverse(a[0], 1)

	// Relational.
	case "isequal":
		return c.relation(ir.FOEQ)
	case "isnotequal":
		return c.relation(ir.FUNE)
	case "isgreater":
		return c.relation(ir.FOGT)
	case "isgreaterequal":
		return c.relation(ir.FOGE)
	case "isless":
		return c.relation(ir.FOLT)
	case "islessequal":
		return c.relation(ir.FOLE)
	case "islessgreater":
		return c.relation(ir.FONE)
	case "isordered":
		return c.relation(ir.FORD)
	case "isunordered":
		return c.relation(ir.FUNO)
	case "isnan":
		return c.truth(c.inClass(a[0], classNaN))
	case "isinf":
		return c.truth(c.inClass(a[0], classInf))
	case "isnormal":
		return c.truth(c.inClass(a[0], classNormal))
	case "isfinite":
		return c.truth(c.inClass(a[0], classFinite))
	case "first_active":
		return c.firstActive()
	case "last_active":
		return c.lastActive()
	case "is_class":
		return c.inClass(a[0], class(c.constant(1)))
	case "signbit":
		return c.truth(c.isNegative(a[0]))
	case "any":
		return c.isNegative(c.reduce(ir.OpOr, ir.None, a[0]))
	case "all":
		return c.isNegative(c.reduce(ir.OpAnd, ir.None, a[0]))
	case "select":
		if c.result.IsVector() {
			return c.Select(c.isNegative(a[2]), a[1], a[0])
		}
		return c.Select(c.isSet(a[2]), a[1], a[0])
	case "bitselect":
		return c.blendBits(a[0], a[1], c.bits(a[2]))

	// Conversions.
	case "convert":
		return c.convert()
	case "saturate":
		return c.saturateFloat(a[0], c.result, c.signed)
	case "rint_to_int":
		return c.Op(ir.OpFPToSI, c.result, c.Unary(ir.OpRint, a[0]))
	case "round_to_int":
		return c.Op(ir.OpFPToSI, c.result, c.library("round"))
	case "from_half_bits":
		return c.widen(c.cast(c.Resize(a[0], ir.I16, false), ir.F16), c.result)
	case "to_half_bits":
		return c.bits(c.narrow(c.widen(a[0], ir.F32), ir.F16, ""))

	// Moving data.
	case "shuffle", "shuffle2":
		return c.shuffle()
	case "vload", "vload_half", "vloada_half":
		return c.vectorLoad()
	case "vstore", "vstore_half", "vstorea_half":
		return c.vectorStore()
	case "async_work_group_copy", "async_work_group_strided_copy":
		return c.groupCopy()
	case "memmove":
		return c.block(ir.OpMemCopy, a[1])
	case "memset":
		return c.block(ir.OpMemSet, c.Resize(a[1], ir.I8, false))
	case "ptrmask":
		cleared := c.Binary(ir.OpAnd, c.Op(ir.OpPtrToInt, ir.I64, a[0]), c.Not(c.Resize(a[1], ir.I64, true)))
		return c.Binary(ir.OpPtrAdd, a[0], c.Binary(ir.OpSub, f.Zero(ir.I64), cleared))
	}

	if name, ok := strings.CutPrefix(c.Stem, spirvGroupPrefix); ok {
		return c.spirvGroup(name)
	}
	if isCooperative(c.Stem) {
		return c.cooperate()
	}
	switch family, rest, _ := strings.Cut(c.Stem, "_"); family {
	case "atomic", "atom":
		return c.atomic(strings.TrimSuffix(strings.TrimPrefix(rest, "fetch_"), "_explicit"))
	case "reduce":
		return c.reduction(rest)
	case "half", "native", "fast":
		// These may be less exact than the plain function, but need not be.
		if !c.inLibrary(c.Stem) {
			c.Stem = rest
			return c.lower()
		}
	}
	if c.relaxed && c.result.Elem() == ir.F32 && c.inLibrary("relaxed_"+c.Stem) {
		return c.library("relaxed_" + c.Stem)
	}
	return c.library(c.Stem)
}

// lanewise applies op to the first arguments, of which some may be scalars beside a vector.
func (c *call) lanewise(op ir.Op) ir.Value {
	args := c.args[:op.Arity()]
	for i, a := range args {
		args[i] = c.splat(a, c.result)
	}
	return c.Op(op, c.result, args...)
}

// pick chooses an operation by the type of the first argument.
func (c *call) pick(signed, unsigned, float ir.Op) ir.Op {
	switch {
	case c.F.Type(c.args[0]).IsFloat():
		return float
	case c.signed:
		return signed
	}
	return unsigned
}

// constant returns argument i, which LLVM requires to be a literal.
func (c *call) constant(i int) uint64 {
	n, ok := c.F.ConstBits(c.args[i])
	if !ok {
		c.failf("argument %d of an intrinsic is not a constant", i+1)
	}
	return n
}

// pair returns the struct of two results.
func (c *call) pair(x, y ir.Value) ir.Value {
	v := c.Op(ir.OpInsertValue, c.result, c.F.Undef(c.result), x, c.F.Int(ir.I32, 0))
	return c.Op(ir.OpInsertValue, c.result, v, y, c.F.Int(ir.I32, 1))
}
