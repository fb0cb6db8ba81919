package builtin

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// SPIR-V's group instructions, called as __spirv_NAME, say in operands what
// OpenCL C says in names. So they are renamed at each call.

const spirvGroupPrefix = "spirv group "

// The scopes of SPIR-V that matter here.
const (
	spirvWorkgroup = 2
	spirvSubgroup  = 3
)

// spirvGroupMeaning returns the meaning of f, or nil if it is no group instruction.
func spirvGroupMeaning(f *ir.Func) *meaning {
	name, _ := signature.BaseName(f.Name)
	name, ok := strings.CutPrefix(name, "__spirv_")
	name, _, _ = strings.Cut(name, "_") // the type of the result may follow
	if !ok || unscopedName(name) == "" && scopedName(name) == "" && !isMatrixInstruction(name) {
		return nil
	}
	m := &meaning{Name: signature.Name{Stem: spirvGroupPrefix + name}}
	if _, params, _ := signature.Demangle(f.Name); len(params) > 0 {
		m.first = params[0]
	}
	return m
}

// unscopedName returns OpenCL C's name for an instruction that takes no scope.
func unscopedName(name string) string {
	switch name {
	case "BuiltInSubgroupSize":
		return "get_sub_group_size"
	case "BuiltInSubgroupMaxSize":
		return "get_max_sub_group_size"
	case "BuiltInNumSubgroups", "BuiltInNumEnqueuedSubgroups":
		return "get_num_sub_groups"
	case "BuiltInSubgroupId":
		return "get_sub_group_id"
	case "BuiltInSubgroupLocalInvocationId":
		return "get_sub_group_local_id"
	case "BuiltInSubgroupEqMask", "BuiltInSubgroupGeMask", "BuiltInSubgroupGtMask", "BuiltInSubgroupLeMask", "BuiltInSubgroupLtMask":
		return "get_" + snakeCase("SubGroup"+strings.TrimPrefix(name, "BuiltInSubgroup"))
	case "SubgroupShuffleINTEL", "SubgroupShuffleDownINTEL", "SubgroupShuffleUpINTEL", "SubgroupShuffleXorINTEL",
		"SubgroupBlockReadINTEL", "SubgroupBlockWriteINTEL":
		return "intel_sub_group_" + snakeCase(name[len("Subgroup"):len(name)-len("INTEL")])
	}
	return ""
}

// scopedName returns the end of OpenCL C's name for an instruction whose first operand
// is a scope. It starts with an underscore if the second is a group operation.
func scopedName(name string) string {
	if name == "ControlBarrierArriveINTEL" || name == "ControlBarrierWaitINTEL" {
		return "barrier_" + strings.ToLower(name[len("ControlBarrier"):len(name)-len("INTEL")])
	}
	name, ok := strings.CutPrefix(name, "Group")
	if !ok {
		return ""
	}
	switch name = strings.TrimSuffix(strings.TrimPrefix(name, "NonUniform"), "KHR"); name {
	case "All", "Any", "AllEqual", "Elect", "Broadcast", "BroadcastFirst", "Ballot", "InverseBallot", "BallotBitExtract",
		"Shuffle", "ShuffleXor", "ShuffleUp", "ShuffleDown", "Rotate":
		return snakeCase(name)
	case "BallotFindLSB", "BallotFindMSB":
		return "ballot_find_" + strings.ToLower(name[len("BallotFind"):])
	case "BallotBitCount":
		return "_count"
	case "IAdd", "FAdd", "IMul", "FMul", "SMin", "UMin", "FMin", "SMax", "UMax", "FMax":
		return "_" + strings.ToLower(name[1:])
	case "BitwiseAnd", "BitwiseOr", "BitwiseXor", "LogicalAnd", "LogicalOr", "LogicalXor":
		return "_" + snakeCase(strings.TrimPrefix(name, "Bitwise"))
	}
	return ""
}

func snakeCase(name string) string {
	var s []byte
	for i, c := range []byte(name) {
		if i > 0 && c < 'a' {
			s = append(s, '_')
		}
		s = append(s, c|0x20)
	}
	return string(s)
}

func (c *call) spirvGroup(name string) ir.Value {
	if isMatrixInstruction(name) {
		return c.matrixInstruction(name)
	}
	if c.Stem = unscopedName(name); c.Stem == "" {
		c.Stem = c.takeScope(name)
	}
	c.signed = strings.Contains(name, "SMin") || strings.Contains(name, "SMax")
	if c.err == nil && !c.fitsSomeOverload() {
		c.failf("__spirv_%s is not supported with these operands", name)
	}
	if c.err != nil {
		return ir.None
	}
	return c.cooperate()
}

// takeConstant removes the first argument, which must be a constant below limit.
func (c *call) takeConstant(name string, limit uint64) uint64 {
	if len(c.args) > 0 {
		if n, ok := c.F.ConstBits(c.args[0]); ok && n < limit {
			c.args = c.args[1:]
			return n
		}
	}
	c.failf("__spirv_%s needs a constant scope and operation that are known", name)
	return 0
}

// takeScope turns the leading constants of an instruction into a name.
func (c *call) takeScope(name string) string {
	scope, end := c.takeConstant(name, spirvSubgroup+1), scopedName(name)
	switch {
	case c.err != nil:
	case scope < spirvWorkgroup:
		c.failf("__spirv_%s is not supported beyond a work-group", name)
	case strings.HasPrefix(end, "barrier_") && len(c.args) == 2:
		// OpenCL C has the flags first, and 1 for the work-group and 2 for the device.
		wide := c.word(2)
		if memory, ok := c.F.ConstBits(c.args[0]); ok && memory >= spirvWorkgroup {
			wide = c.word(1)
		}
		if c.args = []ir.Value{c.args[1], wide}; scope == spirvSubgroup {
			return "sub_group_barrier"
		}
		return "intel_work_group_" + end
	case end == "_count":
		end = [...]string{"ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"}[c.takeConstant(name, 3)]
	case end[0] == '_':
		end = [...]string{"reduce", "scan_inclusive", "scan_exclusive", "clustered_reduce"}[c.takeConstant(name, 4)] + end
	case end == "rotate" && len(c.args) == 3:
		end = "clustered_rotate"
	case end == "broadcast" && len(c.args) == 2:
		id := c.args[1]
		c.args = c.args[:1]
		for i := range c.F.Type(id).Lanes() {
			c.args = append(c.args, c.lane(id, i))
		}
	}
	if scope == spirvWorkgroup {
		return "work_group_" + end
	}
	if signature.Overloads("sub_group_"+end) == nil {
		return "sub_group_non_uniform_" + end
	}
	return "sub_group_" + end
}

// fitsSomeOverload reports whether the call is like one of OpenCL C. SPIR-V
// is freer with widths, and lets the value be a vector.
func (c *call) fitsSomeOverload() bool {
	fits := func(t ir.Type, want signature.Type, isValue bool) bool {
		switch {
		case want.Pointer || want.Scalar == signature.Void:
			return represents(t, want)
		case isValue && strings.Contains(c.Stem, "block_"):
			return t.IsInt() && t.Bits() >= 8 && t.Bits() <= 64
		}
		return (t.IsInt() && !want.Scalar.IsFloat() || t.Kind() == ir.KindFloat && want.Scalar.IsFloat()) && t.Bits() <= 64 &&
			(t.Lanes() == int(want.Lanes) && (want.Lanes == 1 || t.Bits() == 32) || isValue && !strings.Contains(c.Stem, "ballot"))
	}
	return slices.ContainsFunc(signature.Overloads(c.Stem), func(s signature.Signature) bool {
		ok := len(s.Params) == len(c.args) && fits(c.result, s.Result, len(c.args) > 0)
		for i := 0; ok && i < len(c.args); i++ {
			t := c.F.Type(c.args[i])
			ok = fits(t, s.Params[i], t == c.result || s.Result.Scalar == signature.Void || strings.HasSuffix(c.Stem, "equal"))
		}
		return ok
	})
}
