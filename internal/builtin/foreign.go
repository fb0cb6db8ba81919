package builtin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// This file tells the linker how modules for other targets spell builtins, so that
// a linked module has only spellings that every device and the SPIR-V writer know.

// An Equivalent is a builtin of OpenCL C that does what a function of another target does.
type Equivalent struct {
	Symbol    string  // none if the function may give zero
	Result    ir.Type // as the builtin declares it
	Constants []int64 // its arguments, each an i32
	PerLane   bool    // instead, it takes each lane's number, and gives that lane
	SameArgs  bool    // instead, it takes the function's own
}

// workItemName returns the function of OpenCL C for a built-in variable of SPIR-V, a register of PTX or an intrinsic of genx.
func workItemName(name string) string {
	switch name {
	case "GlobalInvocationId":
		return "get_global_id"
	case "LocalInvocationId", "tid", "local.id", "local.id16":
		return "get_local_id"
	case "WorkgroupId", "ctaid", "group.id":
		return "get_group_id"
	case "GlobalSize":
		return "get_global_size"
	case "WorkgroupSize", "EnqueuedWorkgroupSize", "ntid", "local.size":
		return "get_local_size"
	case "NumWorkgroups", "nctaid", "group.count":
		return "get_num_groups"
	case "GlobalOffset":
		return "get_global_offset"
	}
	return ""
}

// EquivalentOf returns the equivalent of a declaration from NVVM, its libdevice, genx or libclc, if it has one.
func EquivalentOf(f *ir.Func) (Equivalent, bool) {
	name, _ := signature.BaseName(f.Name)
	if math, ok := strings.CutPrefix(name, "__nv_"); ok {
		return libdevice(f, math)
	}
	var rest string
	for _, prefix := range [...]string{"llvm.nvvm.read.ptx.sreg.", "llvm.nvvm.", "llvm.genx.", "llvm.vc.internal.", "__spirv_"} {
		if after, ok := strings.CutPrefix(name, prefix); ok && rest == "" {
			rest = after
		}
	}
	const allMemory, seqCst = 3, 5
	result, end := f.Result(), strings.LastIndexAny(rest, "._")
	switch dim := slices.Index([]string{"x", "y", "z"}, rest[end+1:]); {
	case rest == "":
	case end > 0 && workItemName(rest[:end]) != "" && result.IsInt() && (dim >= 0) != result.IsVector() && len(f.Params) == 0:
		e := equivalent(workItemName(rest[:end]), ir.I64, int64(dim))
		e.PerLane = dim < 0
		return e, result.Lanes() <= 3
	case rest == "print.buffer" || rest == "assert.buffer" || rest == "sync.buffer":
		return Equivalent{}, result != ir.Void
	case result != ir.Void:
	case slices.Contains([]string{"barrier0", "bar.sync", "barrier.sync", "barrier.n", "barrier.cta.sync.all", "barrier.cta.sync.aligned.all", "barrier"}, rest) &&
		len(f.Params) <= 1:
		return equivalent("barrier", ir.Void, allMemory), true
	case strings.HasPrefix(rest, "membar.") || rest == "fence":
		scope := slices.Index([]string{1: "membar.cta", "membar.gl"}, rest) & 3 // otherwise all devices
		return equivalent("atomic_work_item_fence", ir.Void, allMemory, seqCst, int64(scope)), true
	}
	return Equivalent{}, false
}

func equivalent(name string, result ir.Type, constants ...int64) Equivalent {
	return Equivalent{Symbol: signature.Mangle(name, signature.Overloads(name)[0].Params), Result: result, Constants: constants}
}

// libdevice finds the builtin for a function on floating-point numbers, which is named as in C.
func libdevice(f *ir.Func, name string) (Equivalent, bool) {
	if f.Result() == ir.F32 {
		name = strings.TrimSuffix(strings.TrimPrefix(name, "fast_"), "f")
	}
	sig, ok := overloadOfType(name, f.Result(), f.Module.Types.Info(f.Sig).Fields)
	if !ok || !f.Result().IsFloat() || slices.ContainsFunc(sig.Params, isPointer) {
		return Equivalent{}, false
	}
	return Equivalent{Symbol: signature.Mangle(name, sig.Params), Result: f.Result(), SameArgs: true}, true
}

// overloadOfType returns the first overload that is passed as the given types.
func overloadOfType(name string, result ir.Type, params []ir.Type) (signature.Signature, bool) {
	for _, sig := range signature.Overloads(name) {
		if represents(result, sig.Result) && slices.EqualFunc(params, sig.Params, represents) {
			return sig, true
		}
	}
	return signature.Signature{}, false
}

// Standard returns the symbol and the type that a builtin or an intrinsic has on spir64,
// given its declaration for a target with other address spaces, pointers or ways to pass vectors.
func Standard(f *ir.Func) (symbol string, sig ir.Type, ok bool) {
	if name, isIntrinsic := strings.CutPrefix(f.Name, "llvm."); isIntrinsic {
		sig, ok = intrinsicType(f, name)
		return f.Name, sig, ok
	}
	name, params, _ := signature.Demangle(f.Name)
	plain := strings.TrimPrefix(name, openCLPrefix)
	overload, ok := overloadFor(plain, params, signature.Overloads(plain))
	declared := f.Module.Types.Info(f.Sig).Fields
	if !ok || len(declared) != len(params) {
		return "", ir.Void, false
	}
	types := slices.Clone(declared)
	for i := range params {
		switch p := &params[i]; {
		case p.Pointer && (p.Space == ir.Global || p.Space == ir.Local):
			types[i] = ir.Ptr(p.Space)
		case p.Pointer && declared[i].IsPtr():
			p.Space = declared[i].Space()
		case !p.Pointer && p.Scalar != signature.Event && p.Scalar != signature.Other:
			*p = overload.Params[i]
			types[i] = valueType(p.Scalar, int(p.Lanes))
		}
	}
	result := f.Result()
	if r := overload.Result; r.Scalar != signature.Event && r.Scalar != signature.Other {
		result = valueType(r.Scalar, int(r.Lanes))
	}
	return signature.Mangle(name, params), f.Module.Types.Func(result, types...), true
}

// intrinsicType returns the type of an intrinsic that is overloaded on one vector, which its name ends with.
func intrinsicType(f *ir.Func, name string) (ir.Type, bool) {
	dot := strings.LastIndex(name, ".v")
	if dot < 0 {
		return ir.Void, false
	}
	_, shape, _ := intrinsic(name[:dot])
	main := vectorNamed(name[dot+2:])
	if main == ir.Void || len(shape) != 1+len(f.Params) {
		return ir.Void, false
	}
	all := append([]ir.Type{f.Result()}, f.Module.Types.Info(f.Sig).Fields...)
	for i, letter := range []byte(shape) {
		if letter == 'I' || letter == 'F' {
			all[i] = main
		}
	}
	return f.Module.Types.Func(all[0], all[1:]...), true
}

// vectorNamed returns the type that "8i8" or "2f32" spells, or Void.
func vectorNamed(name string) ir.Type {
	for _, elem := range [...]ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64} {
		letter := "i"
		if elem.IsFloat() {
			letter = "f"
		}
		count, ok := strings.CutSuffix(name, letter+strconv.Itoa(elem.Bits()))
		if lanes, err := strconv.ParseUint(count, 10, 8); ok && err == nil && lanes > 0 {
			return ir.Vector(elem, int(lanes))
		}
	}
	return ir.Void
}
