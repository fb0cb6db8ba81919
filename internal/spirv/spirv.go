// Package spirv reads and writes SPIR-V with the Kernel capability.
//
// Instructions that the IR has no form for go to and from calls, in the way that
// Khronos calls SPIR-V friendly LLVM IR: OpName is a function __spirv_Name, whose
// arguments are the operands, and OpTypeName is target("spirv.Name"). The grammar
// (package spec) drives both. The builtins of OpenCL C are a further spelling of
// instructions, listed in opencl.go.
package spirv

import (
	"fmt"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// Is reports whether data starts as SPIR-V does, in either byte order.
func Is(data []byte) bool {
	start := string(data[:min(len(data), 4)])
	return start == "\x03\x02\x23\x07" || start == "\x07\x23\x02\x03"
}

const (
	headerWords = 5
	maxWords    = 0xffff // of an instruction
	kernelModel = 6      // the ExecutionModel
)

// A failure unwinds the reader or the writer.
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// catch turns a failure into an error that starts with its place.
func catch(err *error, where func() string) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = fmt.Errorf("%s: %w", where(), p.error)
	default:
		panic(p)
	}
}

// storageClasses gives the storage class of each address space, numbered as in llvm-spirv.
var storageClasses = [...]uint32{
	ir.Private: spec.StorageClassFunction, ir.Global: spec.StorageClassCrossWorkgroup,
	ir.Constant: spec.StorageClassUniformConstant, ir.Local: spec.StorageClassWorkgroup, ir.Generic: spec.StorageClassGeneric,
	deviceOnly: spec.StorageClassDeviceOnlyALTERA, hostOnly: spec.StorageClassHostOnlyALTERA,
	inputSpace: spec.StorageClassInput, 8: ^uint32(0), codeSpace: spec.StorageClassCodeSectionINTEL,
}

const (
	deviceOnly ir.Space = 5
	hostOnly   ir.Space = 6
	inputSpace ir.Space = 7
	codeSpace  ir.Space = 9
)

// opcodes gives the instruction of each operation that has one with the same operands.
var opcodes = [ir.NumOps]spec.Op{
	ir.OpAdd: spec.OpIAdd, ir.OpSub: spec.OpISub, ir.OpMul: spec.OpIMul,
	ir.OpUDiv: spec.OpUDiv, ir.OpSDiv: spec.OpSDiv, ir.OpURem: spec.OpUMod, ir.OpSRem: spec.OpSRem,
	ir.OpShl: spec.OpShiftLeftLogical, ir.OpLShr: spec.OpShiftRightLogical, ir.OpAShr: spec.OpShiftRightArithmetic,
	ir.OpAnd: spec.OpBitwiseAnd, ir.OpOr: spec.OpBitwiseOr, ir.OpXor: spec.OpBitwiseXor,
	ir.OpFAdd: spec.OpFAdd, ir.OpFSub: spec.OpFSub, ir.OpFMul: spec.OpFMul, ir.OpFDiv: spec.OpFDiv,
	ir.OpFRem: spec.OpFRem, ir.OpFNeg: spec.OpFNegate,
	ir.OpFPToUI: spec.OpConvertFToU, ir.OpFPToSI: spec.OpConvertFToS, ir.OpUIToFP: spec.OpConvertUToF, ir.OpSIToFP: spec.OpConvertSToF,
	ir.OpPtrToInt: spec.OpConvertPtrToU, ir.OpIntToPtr: spec.OpConvertUToPtr,
}

var comparisons = [ir.SLE + 1]spec.Op{
	ir.FOEQ: spec.OpFOrdEqual, ir.FONE: spec.OpFOrdNotEqual, ir.FUEQ: spec.OpFUnordEqual, ir.FUNE: spec.OpFUnordNotEqual,
	ir.FOGT: spec.OpFOrdGreaterThan, ir.FOGE: spec.OpFOrdGreaterThanEqual, ir.FOLT: spec.OpFOrdLessThan, ir.FOLE: spec.OpFOrdLessThanEqual,
	ir.FUGT: spec.OpFUnordGreaterThan, ir.FUGE: spec.OpFUnordGreaterThanEqual,
	ir.FULT: spec.OpFUnordLessThan, ir.FULE: spec.OpFUnordLessThanEqual, ir.FORD: spec.OpOrdered, ir.FUNO: spec.OpUnordered,
	ir.EQ: spec.OpIEqual, ir.NE: spec.OpINotEqual,
	ir.UGT: spec.OpUGreaterThan, ir.UGE: spec.OpUGreaterThanEqual, ir.ULT: spec.OpULessThan, ir.ULE: spec.OpULessThanEqual,
	ir.SGT: spec.OpSGreaterThan, ir.SGE: spec.OpSGreaterThanEqual, ir.SLT: spec.OpSLessThan, ir.SLE: spec.OpSLessThanEqual,
}

var atomics = [ir.RMWUDecWrap + 1]spec.Op{
	ir.RMWXchg: spec.OpAtomicExchange, ir.RMWAdd: spec.OpAtomicIAdd, ir.RMWSub: spec.OpAtomicISub,
	ir.RMWAnd: spec.OpAtomicAnd, ir.RMWOr: spec.OpAtomicOr, ir.RMWXor: spec.OpAtomicXor,
	ir.RMWMax: spec.OpAtomicSMax, ir.RMWMin: spec.OpAtomicSMin, ir.RMWUMax: spec.OpAtomicUMax, ir.RMWUMin: spec.OpAtomicUMin,
	ir.RMWFAdd: spec.OpAtomicFAddEXT, ir.RMWFMax: spec.OpAtomicFMaxEXT, ir.RMWFMin: spec.OpAtomicFMinEXT,
}

// semantics gives the bit of each memory order. Scopes are numbered alike in the IR and SPIR-V.
var semantics = [...]uint32{
	ir.Acquire: spec.MemorySemanticsAcquire, ir.Release: spec.MemorySemanticsRelease,
	ir.AcqRel: spec.MemorySemanticsAcquireRelease, ir.SeqCst: spec.MemorySemanticsSequentiallyConsistent,
}

var fastMathBits = [...]struct {
	flag ir.Flags
	bit  uint32
}{
	{ir.NoNaNs, spec.FPFastMathModeNotNaN}, {ir.NoInfs, spec.FPFastMathModeNotInf}, {ir.NoSignedZeros, spec.FPFastMathModeNSZ},
	{ir.AllowReciprocal, spec.FPFastMathModeAllowRecip}, {ir.FastMath, spec.FPFastMathModeFast},
	{ir.AllowContract, spec.FPFastMathModeAllowContract}, {ir.AllowReassoc, spec.FPFastMathModeAllowReassoc},
}

// parameterAttributes names each FunctionParameterAttribute as LLVM does.
var parameterAttributes = [...]string{"zeroext", "signext", "byval", "sret", "noalias", "nocapture", "readonly", "readnone"}

// roundings spells each FPRoundingMode as a suffix.
var roundings = [...]string{"rte", "rtz", "rtp", "rtn"}

// The strings in which llvm-spirv keeps a kernel's metadata: the prefix, the kernel's
// name, a full stop, and then a text and a comma for each parameter.
const (
	argTypes      = "kernel_arg_type"
	argQualifiers = "kernel_arg_type_qual"
)

const (
	callPrefix    = "__spirv_"
	openCLPrefix  = "__spirv_ocl_"
	builtInPrefix = "__spirv_BuiltIn"
	handlePrefix  = "spirv."
)

func mapped[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = f(x)
	}
	return to
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}
