package llvm

import (
	"sync"

	"github.com/weftcompute/weft/internal/ir"
)

// The keywords that the reader and the printer share. Tables are indexed by what they spell.

var linkages = [...]string{
	ir.External: "external", ir.Internal: "internal", ir.PrivateLinkage: "private",
	ir.AvailableExternally: "available_externally", ir.LinkOnce: "linkonce", ir.LinkOnceODR: "linkonce_odr",
	ir.WeakAny: "weak", ir.WeakODR: "weak_odr", ir.Common: "common", ir.Appending: "appending", ir.ExternWeak: "extern_weak",
}

var orderings = [...]string{
	ir.Unordered: "unordered", ir.Relaxed: "monotonic", ir.Acquire: "acquire",
	ir.Release: "release", ir.AcqRel: "acq_rel", ir.SeqCst: "seq_cst",
}

var rmws = [...]string{
	ir.RMWXchg: "xchg", ir.RMWAdd: "add", ir.RMWSub: "sub", ir.RMWAnd: "and", ir.RMWNand: "nand", ir.RMWOr: "or",
	ir.RMWXor: "xor", ir.RMWMax: "max", ir.RMWMin: "min", ir.RMWUMax: "umax", ir.RMWUMin: "umin", ir.RMWFAdd: "fadd",
	ir.RMWFSub: "fsub", ir.RMWFMax: "fmax", ir.RMWFMin: "fmin", ir.RMWUIncWrap: "uinc_wrap", ir.RMWUDecWrap: "udec_wrap",
}

// refusedRMWs are numbered after rmws.
var refusedRMWs = [...]string{"usub_cond", "usub_sat", "fmaximum", "fminimum"}

var scopes = [...]string{
	ir.ScopeDevice: "device", ir.ScopeGroup: "workgroup", ir.ScopeSubGroup: "subgroup", ir.ScopeItem: "singlethread",
}

// scopeNamed knows the names of the SPIR, NVPTX and AMDGPU targets. The widest scope is right for any other.
func scopeNamed(name string) ir.Scope {
	switch name {
	case "device", "agent":
		return ir.ScopeDevice
	case "workgroup", "work_group", "block":
		return ir.ScopeGroup
	case "subgroup", "sub_group", "wavefront":
		return ir.ScopeSubGroup
	case "singlethread", "work_item":
		return ir.ScopeItem
	}
	return ir.ScopeSystem
}

// scopeAndSpelling returns a name's scope, and the [ir.Note.SyncScope] that keeps the name.
func scopeAndSpelling(name string) (ir.Scope, string) {
	scope := scopeNamed(name)
	if name == scopes[scope] {
		name = ""
	}
	return scope, name
}

// scopeName is the inverse of scopeAndSpelling.
func scopeName(scope ir.Scope, spelling string) string {
	if spelling == "" || scopeNamed(spelling) != scope {
		return scopes[scope]
	}
	return spelling
}

// Any other convention is written "cc N".
var callConvs = [...]struct {
	name string
	conv ir.CallConv
}{
	{"spir_func", ir.SPIRFunc}, {"spir_kernel", ir.SPIRKernel}, {"ccc", ir.CCall}, {"fastcc", 8}, {"coldcc", 9},
	{"preserve_mostcc", 14}, {"preserve_allcc", 15}, {"tailcc", 18}, {"x86_stdcallcc", 64}, {"x86_fastcallcc", 65},
	{"x86_thiscallcc", 70}, {"ptx_kernel", ir.PTXKernel}, {"ptx_device", 72}, {"intel_ocl_bicc", 77},
	{"x86_64_sysvcc", 78}, {"win64cc", 79}, {"x86_vectorcallcc", 80}, {"amdgpu_kernel", 91}, {"x86_regcallcc", 92},
}

// flagWords is in the order that LLVM prints. Where flags overlap, the first wins.
var flagWords = [...]struct {
	name  string
	flags ir.Flags
}{
	{"inbounds", ir.InBounds}, {"nuw", ir.NUW}, {"nsw", ir.NSW}, {"exact", ir.Exact}, {"disjoint", ir.Disjoint},
	{"nneg", ir.NonNeg}, {"samesign", ir.SameSign}, {"volatile", ir.Volatile}, {"fast", ir.FastMath},
	{"reassoc", ir.AllowReassoc}, {"nnan", ir.NoNaNs}, {"ninf", ir.NoInfs}, {"nsz", ir.NoSignedZeros},
	{"arcp", ir.AllowReciprocal}, {"contract", ir.AllowContract}, {"afn", ir.ApproxFunc},
}

// flagsOf returns the flags that LLVM can spell on op.
func flagsOf(op ir.Op) ir.Flags {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpTrunc:
		return ir.NUW | ir.NSW
	case ir.OpUDiv, ir.OpSDiv, ir.OpLShr, ir.OpAShr:
		return ir.Exact
	case ir.OpOr:
		return ir.Disjoint
	case ir.OpZExt, ir.OpUIToFP:
		return ir.NonNeg
	case ir.OpICmp:
		return ir.SameSign
	case ir.OpGEP, ir.OpPtrAdd:
		return ir.InBounds | ir.NUW | ir.NSW
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		return ir.Volatile
	case ir.OpFCmp, ir.OpFPTrunc, ir.OpFPExt, ir.OpSelect, ir.OpPhi, ir.OpCall:
		return ir.FastMath
	}
	if op.IsFloatArith() {
		return ir.FastMath
	}
	return 0
}

// opcode returns the operation of an LLVM instruction, or OpInvalid.
func opcode(word string) ir.Op { return opcodes()[word] }

var opcodes = sync.OnceValue(func() map[string]ir.Op {
	ops := map[string]ir.Op{"ptrtoaddr": ir.OpPtrToInt} // a pointer is no more than its address
	for op := range ir.NumOps {
		if isInstruction(op) && op != ir.OpCondBr {
			ops[op.String()] = op
		}
	}
	return ops
})

// isInstruction reports whether LLVM has an instruction with op's name and meaning.
func isInstruction(op ir.Op) bool {
	switch op {
	case ir.OpFNeg:
		return true
	case ir.OpPtrAdd:
		return false
	}
	return op >= ir.OpAdd && op <= ir.OpXor || op >= ir.OpFAdd && op <= ir.OpFRem ||
		op >= ir.OpICmp && op <= ir.OpCmpXchg || op == ir.OpFence || op >= ir.OpCall && op < ir.NumOps
}

// An attrForm is the syntax of an attribute keyword.
type attrForm uint8

const (
	notAttr   attrForm = iota
	plainAttr          // perhaps with something in parentheses
	typeAttr           // with a type in parentheses, which before LLVM 12 was left to the pointer
	alignAttr          // align 4, or alignstack(4); in a group, with =
)

func attrFormOf(word string) attrForm {
	switch word {
	case "align", "alignstack":
		return alignAttr
	case "byval", "sret", "byref", "elementtype", "inalloca", "preallocated":
		return typeAttr
	}
	if attrCodes()[word] != 0 {
		return plainAttr
	}
	return notAttr
}
