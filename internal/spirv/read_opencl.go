package spirv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file reads instructions as the builtins of OpenCL C.

type instructionSet uint8

const (
	openCLSet  instructionSet = iota
	ignoredSet                // it changes nothing that the code does
)

func (r *reader) extendedSet(id uint32) instructionSet {
	in := r.instOf(id)
	if in.op != spec.OpExtInstImport {
		failf("%%%d is not an instruction set", id)
	}
	switch name, _ := r.str(in.args); {
	case name == "OpenCL.std":
		return openCLSet
	case !strings.HasPrefix(name, "NonSemantic.") && !strings.Contains(name, "DebugInfo") && name != "SPIRV.debug":
		failf("the instruction set %q is not supported", name)
	}
	return ignoredSet
}

// The instructions of NonSemantic.Shader.DebugInfo that stand for OpLine and OpNoLine.
const (
	debugSource = 35
	debugLine   = 103
	debugNoLine = 104
)

func (r *reader) debugInstruction(set, number uint32, a []uint32) {
	if name, _ := r.str(r.instOf(set).args); !strings.HasPrefix(name, "NonSemantic.Shader.DebugInfo") {
		return
	}
	switch {
	case number == debugNoLine:
		r.Pos = 0
	case number == debugLine && len(a) >= 2:
		if source := r.instOf(a[0]); source.op == spec.OpExtInst && len(source.args) > 2 && source.args[1] == debugSource {
			r.line(source.args[2], r.literal(a[1]))
		}
	}
}

func (r *reader) extended(in inst, t ir.Type) ir.Value {
	a := in.args[2:]
	if r.extendedSet(in.args[0]) == ignoredSet {
		r.debugInstruction(in.args[0], in.args[1], a)
		return ir.None
	}
	e := spec.OpenCL.Find(in.args[1])
	if e == nil || len(a) < e.Operands.Required() {
		failf("OpenCL.std has no instruction %d with %d operands", in.args[1], len(a))
	}
	name, signs := e.Name(), extendedSigns(e.Name())
	if name == "printf" {
		return r.printf(t, a)
	}
	ids := a[:strings.Count(string(e.Operands), string(spec.ID))]
	args, literals := r.arguments(ids, signs), a[len(ids):len(e.Operands)]
	if r.Env == Friendly {
		if strings.HasPrefix(name, "vload") {
			name += "_R" + sourceName(t, true)
		}
		return r.callNamed(openCLPrefix+name, t, append(args, r.operands(e.Operands[len(ids):], literals, false)...)...)
	}
	return r.callNamed(r.openCLName(name, args, literals), t, args...)
}

// extendedSigns returns the signs of the arguments of an instruction of OpenCL.std; see arguments.
func extendedSigns(name string) string {
	switch {
	case name == "s_upsample" || name == "shuffle":
		return "su"
	case name == "shuffle2":
		return "ssu"
	case name == "prefetch":
		return "Su"
	case strings.HasPrefix(name, "u_") || name == "nan":
		return "u"
	case strings.HasPrefix(name, "vload"):
		return "uS"
	case strings.HasPrefix(name, "vstore"):
		return "sus"
	}
	return "s"
}

// openCLName returns the builtin that an instruction of OpenCL.std stands for.
func (r *reader) openCLName(name string, args []argument, literals []uint32) string {
	switch {
	case name == "fclamp" || strings.HasSuffix(name, "_common"):
		return strings.TrimSuffix(name[1:], "_common")
	case name[1] == '_':
		return name[2:]
	case name[0] != 'v':
		return name
	}
	name, rounds := strings.CutSuffix(name, "_r")
	if stem, counted := strings.CutSuffix(name, "n"); counted {
		lanes := r.F.Type(args[0].value).Lanes()
		if strings.HasPrefix(name, "vload") {
			lanes = int(literals[0])
		}
		if name = stem + strconv.Itoa(lanes); lanes == 1 {
			name = strings.Replace(stem, "a_half", "_half", 1)
		}
	}
	if rounds {
		name += "_" + rounding(literals[0])
	}
	return name
}

func (r *reader) printf(t ir.Type, ids []uint32) ir.Value {
	args := r.values(ids)
	symbol, text := "printf", r.F.Type(args[0])
	if r.Env == Friendly {
		format := signature.Type{Scalar: signature.Char, Lanes: 1, Pointer: true, Space: text.Space(), Const: true}
		symbol = signature.Mangle(openCLPrefix+"printf", []signature.Type{format}) + "z"
	}
	sig := r.types.Intern(ir.TypeInfo{Kind: ir.KindFunc, Elem: t, Fields: []ir.Type{text}, Variadic: true})
	return r.Call(r.declare(symbol, sig, ir.SPIRFunc), args...)
}

// openCL returns the call of the builtin that in stands for, or None if there is none.
func (r *reader) openCL(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	switch in.op {
	case spec.OpControlBarrier, spec.OpControlBarrierArriveINTEL, spec.OpControlBarrierWaitINTEL:
		return r.barrier(in)
	case spec.OpMemoryBarrier:
		if r.Env == OpenCL12 {
			return r.callNamed("mem_fence", t, r.fenceFlags(a[1]))
		}
		order := slices.Index(openCLOrders[2:], r.order(a[1])) + 2
		if r.order(a[1]) == ir.Relaxed {
			order = 0
		}
		return r.callNamed("atomic_work_item_fence", t, r.fenceFlags(a[1]), r.enum(signature.MemoryOrder, order), r.openCLScope(a[0]))
	case spec.OpGroupAsyncCopy:
		if r.is(a[0], spec.ScopeWorkgroup) {
			return r.callNamed("async_work_group_strided_copy", t, r.arguments(a[1:], "sSu")...)
		}
	case spec.OpGroupWaitEvents:
		if args := r.arguments(a[1:], "s"); r.is(a[0], spec.ScopeWorkgroup) {
			args[1].typ = signature.Type{Scalar: signature.Event, Lanes: 1, Pointer: true, Space: args[1].typ.Space}
			return r.callNamed("wait_group_events", t, args...)
		}
	case spec.OpGenericCastToPtrExplicit:
		return r.callSymbol("__to_"+spaceName(t), ir.SPIRFunc, t, r.values(a[:1]))
	case spec.OpGenericPtrMemSemantics:
		p := argument{r.value(a[0]), signature.Type{Lanes: 1, Pointer: true, Space: ir.Generic}}
		return r.op(ir.OpShl, t, r.callNamed("get_fence", t, p), f.Int(t, fenceShift))
	case spec.OpConstantSampler:
		bits := uint64(a[0]<<1 | a[1] | samplerFilter<<a[2])
		return r.callSymbol("__translate_sampler_initializer", ir.SPIRFunc, t, []ir.Value{f.Const(ir.I32, bits)})
	case spec.OpSubgroupBlockReadINTEL:
		return r.callNamed("intel_sub_group_block_read"+blockSuffix(t), t, r.arguments(a, "U")...)
	case spec.OpSubgroupBlockWriteINTEL:
		return r.callNamed("intel_sub_group_block_write"+blockSuffix(f.Type(r.value(a[1]))), t, r.arguments(a, "u")...)
	case spec.OpSubgroupImageBlockReadINTEL:
		return r.callNamed("intel_sub_group_block_read"+blockSuffix(t), t, r.arguments(a, "s")...)
	case spec.OpSubgroupImageBlockWriteINTEL:
		return r.callNamed("intel_sub_group_block_write"+blockSuffix(f.Type(r.value(a[2]))), t, r.arguments(a, "ssu")...)
	case spec.OpSubgroupMatrixMultiplyAccumulateINTEL:
		return r.matrixProduct(a, t)
	}
	if isConversion(in.op) && t.Kind() != ir.KindHandle {
		x := r.plain(r.value(a[0]), isUnsigned(in.op.Entry().Name()))
		return r.callNamed("convert_"+sourceName(t, !givesUnsigned(in.op))+r.modifiers(in), t, x)
	}
	if v := r.image(in, t); v != ir.None {
		return v
	}
	return r.spelled(in, t)
}

const (
	fenceShift    = 8    // from CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE to their semantics
	samplerFilter = 0x10 // CLK_FILTER_NEAREST; twice that is CLK_FILTER_LINEAR
)

func (r *reader) is(id, n uint32) bool {
	bits, ok := r.known(id)
	return ok && bits == uint64(n)
}

func blockSuffix(t ir.Type) string {
	suffix := map[int]string{8: "_uc", 16: "_us", 64: "_ul"}[t.Bits()]
	if t.IsVector() {
		suffix += strconv.Itoa(t.Lanes())
	}
	return suffix
}

func (r *reader) enum(s signature.Scalar, n int) argument {
	return argument{r.F.Int(ir.I32, int64(n)), signature.Type{Scalar: s, Lanes: 1}}
}

func (r *reader) openCLScope(id uint32) argument {
	return r.enum(signature.MemoryScope, slices.Index(openCLScopes[:], r.scope(id)))
}

// fenceFlags returns the memory that semantics order: all of it, if they are not constant.
func (r *reader) fenceFlags(id uint32) argument {
	bits, ok := r.known(id)
	var flags uint32
	for i, semantic := range fenceBits {
		flags |= bit(!ok || uint32(bits)&semantic != 0) << i
	}
	return r.uint(flags)
}

func (r *reader) barrier(in inst) ir.Value {
	a := in.args
	name := "work_group_barrier"
	switch isPlain := in.op == spec.OpControlBarrier; {
	case isPlain && r.is(a[0], spec.ScopeSubgroup):
		name = "sub_group_barrier"
	case !r.is(a[0], spec.ScopeWorkgroup):
		return ir.None
	case in.op == spec.OpControlBarrierArriveINTEL:
		name = "intel_work_group_barrier_arrive"
	case !isPlain:
		name = "intel_work_group_barrier_wait"
	case r.Env == OpenCL12 || r.scope(a[1]) >= ir.ScopeGroup:
		return r.callNamed("barrier", ir.Void, r.fenceFlags(a[2]))
	}
	return r.callNamed(name, ir.Void, r.fenceFlags(a[2]), r.openCLScope(a[1]))
}

// spelled reads an instruction that has a row among the spellings.
func (r *reader) spelled(in inst, t ir.Type) ir.Value {
	f := r.F
	rows := spellings().byOp[in.op]
	i := slices.IndexFunc(rows, func(s *spelling) bool {
		lead := len(s.lead)
		if s.op == spec.OpGroupNonUniformRotateKHR && strings.Contains(s.name, "clustered") != (len(in.args) == 4) ||
			s.op == spec.OpReadClockKHR && strings.Contains(s.name, "hilo") != t.IsVector() {
			return false
		}
		return lead == 0 || r.is(in.args[0], s.lead[0]) && slices.Equal(in.args[1:lead], s.lead[1:])
	})
	if i < 0 {
		return ir.None
	}
	s, signs := rows[i], "su" // what follows the data is an index or a size
	switch {
	case s.class == 'u':
		signs = "u"
	case in.op == spec.OpSubgroupShuffleDownINTEL || in.op == spec.OpSubgroupShuffleUpINTEL || in.op == spec.OpGroupNonUniformRotateKHR ||
		in.op == spec.OpBitFieldInsert || in.op == spec.OpSetUserEventStatus:
		signs = "ssu"
	}
	args := r.arguments(in.args[len(s.lead):], signs)
	if in.op == spec.OpGroupBroadcast {
		args = append(args[:1], r.broadcastIDs(args[1].value, s.lead[0])...)
	}
	result := t
	if len(args) > 0 && f.Type(args[0].value) == ir.I1 {
		args[0] = r.plain(r.op(ir.OpZExt, ir.I32, args[0].value), false)
	}
	if t.IsBool() && in.op != spec.OpIsValidEvent && in.op != spec.OpIsValidReserveId {
		if result = ir.I32; t.IsVector() && len(args) > 0 {
			result = t.WithElem(ir.Int(min(f.Type(args[0].value).Bits(), 64)))
		}
		return r.compare(ir.NE, r.callNamed(s.name, result, args...), f.Zero(result))
	}
	return r.callNamed(s.name, result, args...)
}

// broadcastIDs returns the arguments that name a work-item within a group.
func (r *reader) broadcastIDs(id ir.Value, scope uint32) []argument {
	t := r.F.Type(id)
	switch {
	case scope == spec.ScopeSubgroup:
		return []argument{r.plain(r.resize(id, ir.I32, false), true)}
	case !t.IsVector():
		return []argument{r.plain(r.resize(id, r.size, false), true)}
	}
	ids := make([]argument, r.length(t))
	for i := range ids {
		ids[i] = r.plain(r.resize(r.extract(id, uint32(i)), r.size, false), true)
	}
	return ids
}

// matrixProduct reads OpSubgroupMatrixMultiplyAccumulateINTEL as its builtin, if it has one.
func (r *reader) matrixProduct(a []uint32, t ir.Type) ir.Value {
	for _, p := range matrixProducts {
		if len(a) == 5 && a[4]&^p.resultBits == p.operands && r.is(a[0], p.depth) {
			return r.callNamed(p.name(), t, r.arguments(a[1:4], p.signs())...)
		}
	}
	return ir.None
}
