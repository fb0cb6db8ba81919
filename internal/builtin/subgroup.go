package builtin

import (
	"math"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// SubGroupSize returns the size of the sub-groups that the kernel f has on t.
func (t Target) SubGroupSize(f *ir.Func) int {
	switch {
	case f.ReqdSubGroup != 0:
		return f.ReqdSubGroup
	case t == PTX:
		return 32
	}
	return 16
}

// isCooperative reports whether name is a builtin that cooperate lowers.
func isCooperative(name string) bool {
	return strings.Contains(name, "sub_group") || strings.Contains(name, "work_group_") &&
		name != "work_group_barrier" && !strings.HasPrefix(name, "async_")
}

// size returns that of the kernel's sub-groups.
func (r *resolver) size() int {
	kernel := r.module.Funcs[0]
	size := r.target.SubGroupSize(kernel)
	if !slices.Contains(ir.SubGroupSizes[:], size) {
		r.failf("kernel %s requires sub-groups of %d; the sizes are 8, 16 and 32", kernel.Name, size)
		return ir.SubGroupSizes[0]
	}
	return size
}

func (r *resolver) word(n int) ir.Value { return r.F.Int(ir.I32, int64(n)) }

func (r *resolver) ownLane() ir.Value    { return r.InSubGroup(r.size(), ir.OpLane, ir.I32) }
func (r *resolver) subGroupID() ir.Value { return r.InSubGroup(r.size(), ir.OpSubGroupID, ir.I32) }

func (r *resolver) ballot(cond ir.Value) ir.Value {
	return r.InSubGroup(r.size(), ir.OpBallot, ir.I32, cond)
}

func (r *resolver) activeLanes() ir.Value { return r.ballot(r.F.Bool(true)) }

// lanesBelow returns the bits of the lanes before this one, and its own too if asked.
func (r *resolver) lanesBelow(own bool) ir.Value {
	first := 1
	if own {
		first = 2
	}
	return r.Imm(ir.OpSub, r.Binary(ir.OpShl, r.word(first), r.ownLane()), 1)
}

// members returns the bits of the lanes that this sub-group has.
func (r *resolver) members() ir.Value {
	return r.Binary(ir.OpLShr, r.word(-1), r.Binary(ir.OpSub, r.word(32), r.memberCount()))
}

func (r *resolver) memberCount() ir.Value {
	rest := r.Binary(ir.OpSub, r.groupVolume(), r.Imm(ir.OpMul, r.subGroupID(), int64(r.size())))
	return r.Imm(ir.OpSMin, rest, int64(r.size()))
}

func (r *resolver) subGroupCount() ir.Value {
	return r.Imm(ir.OpUDiv, r.Imm(ir.OpAdd, r.groupVolume(), int64(r.size()-1)), int64(r.size()))
}

func (r *resolver) groupVolume() ir.Value {
	n := r.word(1)
	for d := range 3 {
		n = r.Binary(ir.OpMul, n, r.Resize(r.Query(ir.I64, ir.LocalSize, d), ir.I32, false))
	}
	return n
}

func (r *resolver) highestBit(x ir.Value) ir.Value { return r.Imm(ir.OpXor, r.Unary(ir.OpCtlz, x), 31) }

// eachWord returns x with each element passed through move, as an integer of 32 or 64 bits.
func (r *resolver) eachWord(x ir.Value, move func(ir.Value) ir.Value) ir.Value {
	elem, result := r.F.Type(x).Elem(), r.F.Undef(r.F.Type(x))
	for i := range r.F.Type(x).Lanes() {
		moved := move(r.Resize(r.bits(r.lane(x, i)), ir.Int(max(elem.Bits(), 32)), false))
		result = r.withLane(result, i, r.cast(r.Resize(moved, bitsType(elem), false), elem))
	}
	return result
}

// from returns the x of another lane.
func (r *resolver) from(x, lane ir.Value) ir.Value {
	lane = r.Resize(lane, ir.I32, false)
	return r.eachWord(x, func(w ir.Value) ir.Value { return r.ReadLane(r.size(), w, lane) })
}

// cooperate lowers the functions of sub-groups, and the collectives of work-groups.
func (c *call) cooperate() ir.Value {
	name := strings.Replace(c.Stem, "non_uniform_", "", 1) // here they all serve the active lanes
	if rest, ok := strings.CutPrefix(name, "work_group_"); ok {
		return c.acrossGroup(rest)
	}
	switch name {
	case "intel_work_group_barrier_arrive", "intel_work_group_barrier_wait":
		return c.splitBarrier(strings.HasSuffix(name, "wait"), len(c.args) > 1 && c.scope(1) < ir.ScopeGroup)
	case "get_sub_group_local_id":
		return c.ownLane()
	case "get_sub_group_id":
		return c.subGroupID()
	case "get_max_sub_group_size":
		return c.word(c.size())
	case "get_sub_group_size":
		return c.memberCount()
	case "get_num_sub_groups", "get_enqueued_num_sub_groups":
		return c.subGroupCount()
	case "sub_group_barrier":
		return c.subGroupBarrier(len(c.args) > 1 && c.scope(1) < ir.ScopeGroup)
	}
	switch _, rest, _ := strings.Cut(name, "sub_group_"); {
	case strings.HasPrefix(rest, "block_"):
		return c.blockAccess()
	case strings.Contains(rest, "matrix_mad"):
		return c.dpas(factorsNamed(rest), c.args[0], c.args[1], c.args[2])
	case strings.Contains(rest, "reduce_"), strings.HasPrefix(rest, "scan_"):
		return c.arithmetic(rest, c.inSubGroup)
	case strings.Contains(rest, "ballot"), strings.HasSuffix(rest, "_mask"):
		return c.laneBits(rest)
	case rest == "all", rest == "any", rest == "all_equal", rest == "elect":
		return c.vote(rest)
	default:
		return c.exchange(rest)
	}
}

// subGroupBarrier also orders memory for the whole device if it is wide.
func (r *resolver) subGroupBarrier(wide bool) ir.Value {
	r.fenceIf(wide, ir.Release)
	r.InSubGroup(r.size(), ir.OpSubGroupBarrier, ir.Void)
	return r.fenceIf(wide, ir.Acquire)
}

func (r *resolver) fenceIf(wide bool, order ir.Ordering) ir.Value {
	if wide {
		r.fence(r.word(-1), order, ir.ScopeSystem)
	}
	return ir.None
}

// splitBarrier emits one half. Where a single thread runs the group, nothing can
// overlap, and the whole of the waiting is left to the second.
func (r *resolver) splitBarrier(wait, wide bool) ir.Value {
	r.fenceIf(wide && !wait, ir.Release)
	switch {
	case r.target == PTX && wait:
		r.Op(ir.OpWait, ir.Void)
	case r.target == PTX:
		r.Op(ir.OpArrive, ir.Void)
	case wait:
		r.Op(ir.OpBarrier, ir.Void)
	}
	return r.fenceIf(wide && wait, ir.Acquire)
}

func (c *call) vote(name string) ir.Value {
	var against ir.Value
	switch name {
	case "elect":
		return c.Not(c.isSet(c.Binary(ir.OpAnd, c.activeLanes(), c.lanesBelow(false))))
	case "any":
		return c.isSet(c.ballot(c.isSet(c.args[0])))
	case "all":
		against = c.Not(c.isSet(c.args[0]))
	default:
		differs := ir.NE
		if c.F.Type(c.args[0]).IsFloat() {
			differs = ir.FUNE
		}
		against = c.reduce(ir.OpOr, ir.None, c.Cmp(differs, c.args[0], c.exchange("broadcast_first")))
	}
	return c.Not(c.isSet(c.ballot(against)))
}

// laneBits lowers what makes or takes a uint4 with a bit for each lane. Only its first element has any.
func (c *call) laneBits(name string) ir.Value {
	vector := func(bits ir.Value) ir.Value { return c.withLane(c.F.Zero(c.result), 0, bits) }
	switch name {
	case "ballot":
		return vector(c.ballot(c.isSet(c.args[0])))
	case "eq_mask":
		return vector(c.Binary(ir.OpShl, c.word(1), c.ownLane()))
	case "lt_mask", "le_mask":
		return vector(c.lanesBelow(name == "le_mask"))
	case "gt_mask", "ge_mask":
		return vector(c.Binary(ir.OpAnd, c.members(), c.Not(c.lanesBelow(name == "gt_mask"))))
	}
	bits := c.Binary(ir.OpAnd, c.lane(c.args[0], 0), c.members())
	switch name {
	case "inverse_ballot":
		return c.Imm(ir.OpAnd, c.Binary(ir.OpLShr, bits, c.ownLane()), 1)
	case "ballot_bit_extract":
		index := c.Resize(c.args[1], ir.I32, false)
		word := c.Op(ir.OpExtractElement, ir.I32, c.args[0], c.Imm(ir.OpAnd, c.Imm(ir.OpLShr, index, 5), 3))
		return c.Imm(ir.OpAnd, c.Binary(ir.OpLShr, word, c.Imm(ir.OpAnd, index, 31)), 1)
	case "ballot_find_lsb":
		return c.Unary(ir.OpCttz, bits)
	case "ballot_find_msb":
		return c.highestBit(bits)
	case "ballot_inclusive_scan", "ballot_exclusive_scan":
		bits = c.Binary(ir.OpAnd, bits, c.lanesBelow(name == "ballot_inclusive_scan"))
	}
	return c.Unary(ir.OpCtpop, bits)
}

// exchange lowers the broadcasts, shuffles and rotations.
func (c *call) exchange(name string) ir.Value {
	x, last := c.args[0], len(c.args)-1
	if name == "broadcast_first" {
		return c.from(x, c.Unary(ir.OpCttz, c.activeLanes()))
	}
	n := c.Resize(c.args[last], ir.I32, false)
	switch name {
	case "shuffle_xor":
		n = c.Binary(ir.OpXor, c.ownLane(), n)
	case "shuffle_down", "rotate":
		n = c.Binary(ir.OpAdd, c.ownLane(), n)
	case "shuffle_up":
		n = c.Binary(ir.OpSub, c.ownLane(), n)
	case "clustered_rotate":
		turned := c.Binary(ir.OpAdd, c.ownLane(), c.Resize(c.args[1], ir.I32, false))
		return c.from(x, c.blendBits(c.ownLane(), turned, c.Imm(ir.OpSub, n, 1)))
	}
	if last < 2 {
		return c.from(x, n)
	}
	// Intel's forms see two values as one row, twice as long.
	inFirst := c.Cmp(ir.ULT, n, c.word(c.size()))
	if name == "shuffle_up" {
		inFirst = c.Not(inFirst)
	}
	return c.Select(inFirst, c.from(x, n), c.from(c.args[1], n))
}

// blockAccess reads or writes vectors whose elements lie a sub-group apart.
func (c *call) blockAccess() ir.Value {
	t, writes := c.result, len(c.args) > 1
	if writes {
		t = c.F.Type(c.args[1])
	}
	size, result := int64(t.Elem().Bytes()), c.F.Undef(t)
	first := c.Binary(ir.OpPtrAdd, c.args[0], c.Imm(ir.OpMul, c.Resize(c.ownLane(), ir.I64, false), size))
	for i := range t.Lanes() {
		if p := c.Offset(first, int64(i*c.size())*size); writes {
			c.Store(p, c.lane(c.args[1], i), ir.Aligned(size))
		} else {
			result = c.withLane(result, i, c.Load(t.Elem(), p, ir.Aligned(size)))
		}
	}
	return result
}

// A collective is a reduction or a scan.
type collective struct {
	by              ir.Reduction
	scan, exclusive bool
	first           ir.Value // what an exclusive scan starts with
	cluster         int      // of a reduction
}

// arithmetic lowers NAME in "reduce_NAME" and its like, with a function that does it for a number of 32 or 64 bits.
func (c *call) arithmetic(name string, do func(collective, ir.Value) ir.Value) ir.Value {
	f, x := c.F, c.args[0]
	if strings.Contains(name, "logical") {
		x = c.Resize(c.isSet(x), f.Type(x).WithElem(ir.I32), false)
	}
	t := f.Type(x)
	op, wide := c.combiner(name[strings.LastIndexByte(name, '_')+1:]), t.WithElem(ir.Int(max(t.Bits(), 32)))
	k := collective{by: ir.ReductionBy(op), scan: strings.Contains(name, "scan"), exclusive: strings.Contains(name, "exclusive")}
	first := f.Const(t.Elem(), k.by.Neutral(t.Elem()))
	switch {
	case op == ir.OpFAdd:
		first = f.Zero(t.Elem())
	case op == ir.OpFMin:
		first = f.Float(t.Elem(), math.Inf(1))
	case op == ir.OpFMax:
		first = f.Float(t.Elem(), math.Inf(-1))
	case op == ir.OpAnd && strings.Contains(name, "logical"):
		first = c.word(1)
	}
	if t.IsFloat() {
		wide = t.WithElem(ir.Float(wide.Bits()))
		x, k.first = c.widen(x, wide), c.widen(first, wide.Elem())
	} else {
		x, k.first = c.Resize(x, wide, c.signed), c.Resize(first, wide.Elem(), c.signed)
	}
	result := f.Undef(wide)
	for i := range t.Lanes() {
		result = c.withLane(result, i, c.inClusters(k, c.lane(x, i), do))
	}
	if t.IsFloat() {
		return c.narrow(result, t, "")
	}
	return c.Resize(result, c.result, false)
}

func (c *call) combiner(name string) ir.Op {
	switch name {
	case "add":
		return c.pick(ir.OpAdd, ir.OpAdd, ir.OpFAdd)
	case "mul":
		return c.pick(ir.OpMul, ir.OpMul, ir.OpFMul)
	case "min":
		return c.pick(ir.OpSMin, ir.OpUMin, ir.OpFMin)
	case "max":
		return c.pick(ir.OpSMax, ir.OpUMax, ir.OpFMax)
	}
	return ir.OpNamed(name)
}

// inClusters gives k the size of cluster in the second argument, if there is one.
func (c *call) inClusters(k collective, x ir.Value, do func(collective, ir.Value) ir.Value) ir.Value {
	if k.cluster = c.size(); len(c.args) > 1 {
		n, ok := c.F.ConstBits(c.args[1])
		if !ok || n == 0 || n&(n-1) != 0 {
			c.failf("the cluster size of %s must be a constant power of two", c.Stem)
			return x
		}
		k.cluster = int(min(n, uint64(k.cluster)))
	}
	return do(k, x)
}

func (r *resolver) inSubGroup(k collective, x ir.Value) ir.Value {
	in := ir.Inst{Op: ir.OpReduce, Sub: uint8(k.by), Type: r.F.Type(x), Aux: ir.Among(r.size(), k.cluster)}
	if k.scan {
		in.Op = ir.OpScan
	}
	total := r.Emit(in, x)
	switch {
	case !k.exclusive:
		return total
	case k.by.Op() == ir.OpAdd:
		return r.Binary(ir.OpSub, total, x)
	}
	before := r.Binary(ir.OpAnd, r.activeLanes(), r.lanesBelow(false))
	return r.Select(r.isSet(before), r.from(total, r.highestBit(before)), k.first)
}
