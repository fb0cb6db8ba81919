package spirv

import (
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// A workItemFunc is a function of OpenCL C that reads a built-in variable.
type workItemFunc struct {
	builtIn uint32
	name    string
	lanes   int // of the variable: 3 if the function takes a dimension
	isSize  bool
	beyond  uint64 // what it gives past the last dimension
}

// workItemFuncs starts with the IR's queries, in their order.
var workItemFuncs = [...]workItemFunc{
	{spec.BuiltInGlobalInvocationId, "get_global_id", 3, true, 0},
	{spec.BuiltInLocalInvocationId, "get_local_id", 3, true, 0},
	{spec.BuiltInWorkgroupId, "get_group_id", 3, true, 0},
	{spec.BuiltInGlobalSize, "get_global_size", 3, true, 1},
	{spec.BuiltInWorkgroupSize, "get_local_size", 3, true, 1},
	{spec.BuiltInNumWorkgroups, "get_num_groups", 3, true, 1},
	{spec.BuiltInGlobalOffset, "get_global_offset", 3, true, 0},
	{spec.BuiltInWorkDim, "get_work_dim", 1, false, 0},
	{spec.BuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", 3, true, 1},
	{spec.BuiltInGlobalLinearId, "get_global_linear_id", 1, true, 0},
	{spec.BuiltInLocalInvocationIndex, "get_local_linear_id", 1, true, 0},
	{spec.BuiltInSubgroupSize, "get_sub_group_size", 1, false, 0},
	{spec.BuiltInSubgroupMaxSize, "get_max_sub_group_size", 1, false, 0},
	{spec.BuiltInNumSubgroups, "get_num_sub_groups", 1, false, 0},
	{spec.BuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", 1, false, 0},
	{spec.BuiltInSubgroupId, "get_sub_group_id", 1, false, 0},
	{spec.BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", 1, false, 0},
	{spec.BuiltInSubgroupEqMask, "get_sub_group_eq_mask", 4, false, 0},
	{spec.BuiltInSubgroupGeMask, "get_sub_group_ge_mask", 4, false, 0},
	{spec.BuiltInSubgroupGtMask, "get_sub_group_gt_mask", 4, false, 0},
	{spec.BuiltInSubgroupLeMask, "get_sub_group_le_mask", 4, false, 0},
	{spec.BuiltInSubgroupLtMask, "get_sub_group_lt_mask", 4, false, 0},
}

func workItemFuncOf(builtIn uint32) *workItemFunc {
	for i := range workItemFuncs {
		if workItemFuncs[i].builtIn == builtIn {
			return &workItemFuncs[i]
		}
	}
	return nil
}

// variableType returns the type of the built-in variable, given that of size_t.
func (w *workItemFunc) variableType(size ir.Type) ir.Type {
	t := ir.I32
	if w.isSize {
		t = size
	}
	if w.lanes > 1 {
		return ir.Vector(t, w.lanes)
	}
	return t
}

// What OpenCL C's memory_scope and memory_order stand for.
var (
	openCLScopes = [...]ir.Scope{ir.ScopeItem, ir.ScopeGroup, ir.ScopeDevice, ir.ScopeSystem, ir.ScopeSubGroup}
	openCLOrders = [...]ir.Ordering{ir.Relaxed, ir.Acquire, ir.Acquire, ir.Release, ir.AcqRel, ir.SeqCst}
)

// fenceBits gives the memory semantics of each bit of a cl_mem_fence_flags.
var fenceBits = [...]uint32{spec.MemorySemanticsWorkgroupMemory, spec.MemorySemanticsCrossWorkgroupMemory, spec.MemorySemanticsImageMemory}

// A spelling is a builtin of OpenCL C that is one instruction: its operands are
// some constants, and then the arguments.
type spelling struct {
	name  string
	op    spec.Op
	lead  []uint32
	class byte // of the first argument: s, u or f for signed, unsigned or floating-point; i for either integer; 0 for any

	// Where the instruction has a bool as its first argument or its result, the builtin has an int.
	takesBool, givesBool bool
}

func (s *spelling) accepts(t ir.Type, signed bool) bool {
	switch s.class {
	case 'f':
		return t.IsFloat()
	case 'i', 's', 'u':
		return t.IsInt() && (s.class == 'i' || signed == (s.class == 's'))
	}
	return true
}

type spellingIndex struct {
	byName map[string][]*spelling
	byOp   map[spec.Op][]*spelling
}

var (
	spellingsOnce sync.Once
	allSpellings  spellingIndex
)

func spellings() *spellingIndex {
	spellingsOnce.Do(allSpellings.fill)
	return &allSpellings
}

// add takes the class and the two bools as letters: b for an argument and B for the result.
func (x *spellingIndex) add(name string, op spec.Op, traits string, lead ...uint32) {
	s := &spelling{name: name, op: op, lead: lead, takesBool: strings.Contains(traits, "b"), givesBool: strings.Contains(traits, "B")}
	if class := strings.Trim(traits, "bB"); class != "" {
		s.class = class[0]
	}
	x.byName[name], x.byOp[op] = append(x.byName[name], s), append(x.byOp[op], s)
}

type namedOp struct {
	name   string
	op     spec.Op
	traits string
}

func (x *spellingIndex) addAll(prefix string, ops []namedOp, lead ...uint32) {
	for _, o := range ops {
		x.add(prefix+o.name, o.op, o.traits, lead...)
	}
}

func (x *spellingIndex) fill() {
	x.byName, x.byOp = map[string][]*spelling{}, map[spec.Op][]*spelling{}
	x.addAll("", []namedOp{
		{"isequal", spec.OpFOrdEqual, "B"}, {"isnotequal", spec.OpFUnordNotEqual, "B"}, {"islessgreater", spec.OpFOrdNotEqual, "B"},
		{"isgreater", spec.OpFOrdGreaterThan, "B"}, {"isgreaterequal", spec.OpFOrdGreaterThanEqual, "B"},
		{"isless", spec.OpFOrdLessThan, "B"}, {"islessequal", spec.OpFOrdLessThanEqual, "B"},
		{"isordered", spec.OpOrdered, "B"}, {"isunordered", spec.OpUnordered, "B"},
		{"isfinite", spec.OpIsFinite, "B"}, {"isinf", spec.OpIsInf, "B"}, {"isnan", spec.OpIsNan, "B"},
		{"isnormal", spec.OpIsNormal, "B"}, {"signbit", spec.OpSignBitSet, "B"}, {"dot", spec.OpDot, "f"},
		{"bit_reverse", spec.OpBitReverse, ""}, {"bitfield_insert", spec.OpBitFieldInsert, ""},
		{"bitfield_extract_signed", spec.OpBitFieldSExtract, ""}, {"bitfield_extract_unsigned", spec.OpBitFieldUExtract, ""},
		{"retain_event", spec.OpRetainEvent, ""}, {"release_event", spec.OpReleaseEvent, ""},
		{"create_user_event", spec.OpCreateUserEvent, ""}, {"set_user_event_status", spec.OpSetUserEventStatus, ""},
		{"is_valid_event", spec.OpIsValidEvent, ""}, {"capture_event_profiling_info", spec.OpCaptureEventProfilingInfo, ""},
		{"get_default_queue", spec.OpGetDefaultQueue, ""}, {"enqueue_marker", spec.OpEnqueueMarker, ""},
		{"is_valid_reserve_id", spec.OpIsValidReserveId, ""},
		{"get_image_num_samples", spec.OpImageQuerySamples, ""}, {"get_image_num_mip_levels", spec.OpImageQueryLevels, ""},
	})
	x.addAll("intel_sub_group_", []namedOp{
		{"shuffle", spec.OpSubgroupShuffleINTEL, ""}, {"shuffle_xor", spec.OpSubgroupShuffleXorINTEL, ""},
		{"shuffle_down", spec.OpSubgroupShuffleDownINTEL, ""}, {"shuffle_up", spec.OpSubgroupShuffleUpINTEL, ""},
	})
	x.addAll("sub_group_", []namedOp{
		{"elect", spec.OpGroupNonUniformElect, "B"}, {"non_uniform_all_equal", spec.OpGroupNonUniformAllEqual, "B"},
		{"non_uniform_all", spec.OpGroupNonUniformAll, "bB"}, {"non_uniform_any", spec.OpGroupNonUniformAny, "bB"},
		{"non_uniform_broadcast", spec.OpGroupNonUniformBroadcast, ""}, {"broadcast_first", spec.OpGroupNonUniformBroadcastFirst, ""},
		{"ballot", spec.OpGroupNonUniformBallot, "b"}, {"inverse_ballot", spec.OpGroupNonUniformInverseBallot, "uB"},
		{"ballot_bit_extract", spec.OpGroupNonUniformBallotBitExtract, "uB"},
		{"ballot_find_lsb", spec.OpGroupNonUniformBallotFindLSB, "u"}, {"ballot_find_msb", spec.OpGroupNonUniformBallotFindMSB, "u"},
		{"shuffle", spec.OpGroupNonUniformShuffle, ""}, {"shuffle_xor", spec.OpGroupNonUniformShuffleXor, ""},
		{"shuffle_up", spec.OpGroupNonUniformShuffleUp, ""}, {"shuffle_down", spec.OpGroupNonUniformShuffleDown, ""},
		{"rotate", spec.OpGroupNonUniformRotateKHR, ""}, {"clustered_rotate", spec.OpGroupNonUniformRotateKHR, ""},
	}, spec.ScopeSubgroup)
	for operation, name := range [...]string{"bit_count", "inclusive_scan", "exclusive_scan"} {
		x.add("sub_group_ballot_"+name, spec.OpGroupNonUniformBallotBitCount, "u", spec.ScopeSubgroup, uint32(operation))
	}
	for scope, name := range [...]string{"device", "work_group", "sub_group"} {
		x.add("clock_read_"+name, spec.OpReadClockKHR, "", spec.ScopeDevice+uint32(scope))
		x.add("clock_read_hilo_"+name, spec.OpReadClockKHR, "", spec.ScopeDevice+uint32(scope))
	}
	x.fillCollectives()
}

func (x *spellingIndex) fillCollectives() {
	uniform := []namedOp{
		{"add", spec.OpGroupIAdd, "i"}, {"add", spec.OpGroupFAdd, "f"}, {"mul", spec.OpGroupIMulKHR, "i"}, {"mul", spec.OpGroupFMulKHR, "f"},
		{"min", spec.OpGroupSMin, "s"}, {"min", spec.OpGroupUMin, "u"}, {"min", spec.OpGroupFMin, "f"},
		{"max", spec.OpGroupSMax, "s"}, {"max", spec.OpGroupUMax, "u"}, {"max", spec.OpGroupFMax, "f"},
		{"and", spec.OpGroupBitwiseAndKHR, "i"}, {"or", spec.OpGroupBitwiseOrKHR, "i"}, {"xor", spec.OpGroupBitwiseXorKHR, "i"},
		{"logical_and", spec.OpGroupLogicalAndKHR, "bB"}, {"logical_or", spec.OpGroupLogicalOrKHR, "bB"},
		{"logical_xor", spec.OpGroupLogicalXorKHR, "bB"},
	}
	nonUniform := []namedOp{
		{"add", spec.OpGroupNonUniformIAdd, "i"}, {"add", spec.OpGroupNonUniformFAdd, "f"},
		{"mul", spec.OpGroupNonUniformIMul, "i"}, {"mul", spec.OpGroupNonUniformFMul, "f"},
		{"min", spec.OpGroupNonUniformSMin, "s"}, {"min", spec.OpGroupNonUniformUMin, "u"}, {"min", spec.OpGroupNonUniformFMin, "f"},
		{"max", spec.OpGroupNonUniformSMax, "s"}, {"max", spec.OpGroupNonUniformUMax, "u"}, {"max", spec.OpGroupNonUniformFMax, "f"},
		{"and", spec.OpGroupNonUniformBitwiseAnd, "i"}, {"or", spec.OpGroupNonUniformBitwiseOr, "i"},
		{"xor", spec.OpGroupNonUniformBitwiseXor, "i"}, {"logical_and", spec.OpGroupNonUniformLogicalAnd, "bB"},
		{"logical_or", spec.OpGroupNonUniformLogicalOr, "bB"}, {"logical_xor", spec.OpGroupNonUniformLogicalXor, "bB"},
	}
	votes := []namedOp{{"all", spec.OpGroupAll, "bB"}, {"any", spec.OpGroupAny, "bB"}, {"broadcast", spec.OpGroupBroadcast, ""}}
	x.addAll("work_group_", votes, spec.ScopeWorkgroup)
	x.addAll("sub_group_", votes, spec.ScopeSubgroup)
	for operation, name := range [...]string{"reduce_", "scan_inclusive_", "scan_exclusive_"} {
		x.addAll("work_group_"+name, uniform, spec.ScopeWorkgroup, uint32(operation))
		x.addAll("sub_group_"+name, uniform, spec.ScopeSubgroup, uint32(operation))
		x.addAll("sub_group_non_uniform_"+name, nonUniform, spec.ScopeSubgroup, uint32(operation))
	}
	x.addAll("sub_group_clustered_reduce_", nonUniform, spec.ScopeSubgroup, spec.GroupOperationClusteredReduce)
}

// scalarOf returns OpenCL C's name for the elements of t, or Other.
func scalarOf(t ir.Type, signed bool) signature.Scalar {
	if t.IsBool() {
		return signature.Bool
	}
	for s := signature.Char; s <= signature.Double; s++ {
		if elemType(s) == t.Elem() && (s.IsFloat() || s.IsSigned() == signed) {
			return s
		}
	}
	return signature.Other
}

func elemType(s signature.Scalar) ir.Type {
	if s.IsFloat() {
		return ir.Float(s.Bits())
	}
	return ir.Int(s.Bits())
}

// sourceName spells a scalar or a vector as OpenCL C does.
func sourceName(t ir.Type, signed bool) string {
	if t == ir.Void {
		return "void"
	}
	return signature.Type{Scalar: scalarOf(t, signed), Lanes: uint8(t.Lanes())}.String()
}
