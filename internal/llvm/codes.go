package llvm

import (
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// The numbers of the bitcode format, for its reader and its writer. Tables are indexed by them.

const (
	bitcodeMagic = "BC\xc0\xde"
	wrapperMagic = "\xde\xc0\x17\x0b"
)

// Blocks.
const (
	moduleBlock         = 8
	attrListBlock       = 9
	attrGroupBlock      = 10
	constantsBlock      = 11
	functionBlock       = 12
	identificationBlock = 13
	namesBlock          = 14
	metadataBlock       = 15
	attachmentBlock     = 16
	typeBlock           = 17
	bundleTagBlock      = 21
	kindBlock           = 22
	strtabBlock         = 23
	scopeBlock          = 26

	// weftBlock holds what LLVM has no place for, short of debug information. LLVM passes over it.
	weftBlock = 0x7766
)

// Records of weftBlock: the first in a module, the others in a function.
const (
	weftFile     = 1 // an element of Module.Files
	weftLines    = 2 // each instruction's Pos, less the one before it
	weftPointees = 3 // each parameter's Pointee
)

// Records of a module, and of its small blocks.
const (
	moduleVersion    = 1
	moduleTriple     = 2
	moduleLayout     = 3
	moduleAsm        = 4
	moduleSection    = 5
	moduleVariable   = 7
	moduleFunction   = 8
	moduleGC         = 11
	moduleComdat     = 12
	moduleAlias      = 14
	moduleSourceFile = 16
	moduleIFunc      = 18

	stringEntry    = 1 // of a string table, a list of tags or scopes, or the producer's name
	epochEntry     = 2
	attrListEntry  = 2
	attrGroupEntry = 3
	valueName      = 1
	blockName      = 2
)

// Records of types.
const (
	typeCount        = 1
	typeOpaque       = 6
	typeInt          = 7
	typeTypedPointer = 8
	typeArray        = 11
	typeVector       = 12
	typeStruct       = 18
	typeName         = 19
	typeNamedStruct  = 20
	typeFunc         = 21
	typePointer      = 25
	typeHandle       = 26
)

var simpleTypes = [...]string{
	2: "void", 3: "float", 4: "double", 5: "label", 10: "half", 13: "x86_fp80", 14: "fp128", 15: "ppc_fp128",
	16: "metadata", 17: "x86_mmx", 22: "token", 23: "bfloat", 24: "x86_amx",
}

// Records of constants.
const (
	constSetType        = 1
	constNull           = 2
	constUndef          = 3
	constInt            = 4
	constWideInt        = 5
	constFloat          = 6
	constAggregate      = 7
	constString         = 8
	constCString        = 9
	constBinary         = 10
	constCast           = 11
	constPlainGEP       = 12
	constSelect         = 13
	constExtractElement = 14
	constInsertElement  = 15
	constShuffle        = 16
	constCompare        = 17
	constResizeShuffle  = 19
	constInBoundsGEP    = 20
	constData           = 22
	constAsm7           = 23
	constIndexRangeGEP  = 24
	constUnary          = 25
	constPoison         = 26
	constAsm13          = 28
	constAsm            = 30
	constRangeGEP       = 31
	constGEP            = 32
)

// Records of metadata, but for the classes of debug information.
const (
	mdString           = 1
	mdValue            = 2
	mdTuple            = 3
	mdName             = 4
	mdDistinctTuple    = 5
	mdKind             = 6
	mdNamed            = 10
	mdAttachment       = 11
	mdEnumerator       = 14
	mdExpression       = 29
	mdStrings          = 35
	mdSymbolAttachment = 36
	mdIndexOffset      = 38
	mdIndex            = 39
	mdArgList          = 46
)

// Records of a function.
const (
	instBlocks         = 1
	instBinary         = 2
	instCast           = 3
	instExtractElement = 6
	instInsertElement  = 7
	instShuffle        = 8
	instRet            = 10
	instBr             = 11
	instSwitch         = 12
	instUnreachable    = 15
	instPhi            = 16
	instAlloca         = 19
	instLoad           = 20
	instExtractValue   = 26
	instInsertValue    = 27
	instCompare        = 28
	instSelect         = 29
	instIndirectBr     = 31
	instSameLocation   = 33
	instCall           = 34
	instLocation       = 35
	instFence          = 36
	instUntypedRMW     = 38
	instAtomicLoad     = 41
	instGEP            = 43
	instStore          = 44
	instAtomicStore    = 45
	instCmpXchg        = 46
	instBundle         = 55
	instUnary          = 56
	instFreeze         = 58
	instRMW            = 59
	instBlockUsers     = 60
	instFirstRecord    = 61
	instSimpleRecord   = 64
)

var recordKinds = [...]string{"value", "declare", "assign", "value", "label", "declare_value"}

var (
	refusedConstants = [...]string{21: "blockaddress", 27: "dso_local_equivalent", 29: "no_cfi", 33: "ptrauth", 34: "ptrauth"}
	refusedInsts     = [...]string{
		13: "invoke", 23: "va_arg", 39: "resume", 47: "landingpad", 48: "cleanupret", 49: "catchret", 50: "catchpad",
		51: "cleanuppad", 52: "catchswitch", 57: "callbr",
	}
)

// The bits of a call's convention operand, and of an alloca's alignment operand.
const (
	callTail     = 1
	callMustTail = 1 << 14
	callHasType  = 1 << 15
	callNoTail   = 1 << 16
	callHasFlags = 1 << 17

	allocaHasType = 1 << 6
	allocaRefused = 1<<5 | 1<<7 // inalloca, swifterror
)

var (
	castOps = [...]ir.Op{
		ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpFPToUI, ir.OpFPToSI, ir.OpUIToFP, ir.OpSIToFP, ir.OpFPTrunc, ir.OpFPExt,
		ir.OpPtrToInt, ir.OpIntToPtr, ir.OpBitcast, ir.OpAddrSpaceCast, ir.OpPtrToInt,
	}
	intOps = [...]ir.Op{
		ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem, ir.OpShl, ir.OpLShr, ir.OpAShr,
		ir.OpAnd, ir.OpOr, ir.OpXor,
	}
	floatOps = [...]ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul, 4: ir.OpFDiv, 6: ir.OpFRem}
)

// The flags of a record, by bit.
var (
	gepFlags      = [...]ir.Flags{ir.InBounds, ir.NSW, ir.NUW}
	wrapFlags     = [...]ir.Flags{ir.NUW, ir.NSW}
	fastMathFlags = [...]ir.Flags{
		ir.FastMath, ir.NoNaNs, ir.NoInfs, ir.NoSignedZeros, ir.AllowReciprocal, ir.AllowContract, ir.ApproxFunc, ir.AllowReassoc,
	}
)

// decodeFlags returns the flags that bits stand for on op.
func decodeFlags(op ir.Op, bits uint64) (flags ir.Flags) {
	table := flagTable(op)
	if table == nil {
		return flagsOf(op) * ir.Flags(bits&1)
	}
	for i, flag := range table {
		flags |= flag * ir.Flags(bits>>i&1)
	}
	if flags&ir.InBounds != 0 {
		flags &^= ir.NSW // it is implied, as in the text
	}
	return flags
}

func encodeFlags(op ir.Op, flags ir.Flags) (bits uint64) {
	table := flagTable(op)
	if table == nil {
		return bit(flags != 0)
	}
	for i, flag := range table {
		bits |= bit(flag != ir.FastMath && flags&flag != 0) << i
	}
	return bits
}

// flagTable returns nil for an operation with at most one flag.
func flagTable(op ir.Op) []ir.Flags {
	switch flagsOf(op) {
	case ir.FastMath:
		return fastMathFlags[:]
	case ir.NUW | ir.NSW:
		return wrapFlags[:]
	case ir.InBounds | ir.NUW | ir.NSW:
		return gepFlags[:]
	}
	return nil
}

// linkageCodes ends with the numbers that LLVM writes; the earlier ones are obsolete.
var linkageCodes = [...]ir.Linkage{
	1: ir.WeakAny, 2: ir.Appending, 3: ir.Internal, 4: ir.LinkOnce, 7: ir.ExternWeak, 8: ir.Common, 9: ir.PrivateLinkage,
	10: ir.WeakODR, 11: ir.LinkOnceODR, 12: ir.AvailableExternally, 16: ir.WeakAny, 17: ir.WeakODR, 18: ir.LinkOnce, 19: ir.LinkOnceODR,
}

var (
	selections   = [...]string{1: "any", "exactmatch", "largest", "nodeduplicate", "samesize"}
	unnamedAddrs = [...]string{1: "unnamed_addr", "local_unnamed_addr"}

	// qualifierWords are a symbol's, in the order of the text and of columns.qualifiers.
	qualifierWords = [...][]string{
		{1: "dso_local"}, {1: "hidden", "protected"}, {1: "dllimport", "dllexport"},
		{1: "thread_local", "thread_local(localdynamic)", "thread_local(initialexec)", "thread_local(localexec)"},
	}
)

// columns says where a symbol's record has each fact, or 0 if it has none.
type columns struct {
	linkage, align, section, unnamedAddr, comdat, attrs, partition int
	qualifiers                                                     [len(qualifierWords)]int
}

var (
	variableColumns = columns{5, 6, 7, 10, 13, 14, 16, [...]int{15, 8, 12, 9}}
	functionColumns = columns{5, 7, 8, 11, 14, 6, 19, [...]int{17, 9, 13, 0}}
	aliasColumns    = columns{5, 0, 0, 9, 0, 0, 11, [...]int{10, 6, 7, 8}}
)

// The columns that only one kind of symbol has.
const (
	externallyInitializedColumn = 11
	codeModelColumn             = 19
	gcColumn                    = 10
	prologueColumn              = 12
	prefixColumn                = 15
	personalityColumn           = 16
	funcSpaceColumn             = 18
)

// allocaSpace returns the address space that a data layout gives to allocas.
func allocaSpace(layout string) (space ir.Space) {
	for spec := range strings.SplitSeq(layout, "-") {
		if digits, ok := strings.CutPrefix(spec, "A"); ok && len(digits) == 1 && isDigit(digits[0]) {
			space = ir.Space(digits[0] - '0')
		}
	}
	return space
}

// A signed number has its sign in the lowest bit.

func encodeSigned(n int64) uint64 {
	if n < 0 {
		return uint64(-n)<<1 | 1
	}
	return uint64(n) << 1
}

func decodeSigned(u uint64) int64 {
	switch {
	case u&1 == 0:
		return int64(u >> 1)
	case u == 1:
		return -1 << 63
	}
	return -int64(u >> 1)
}

// at returns element i of a table, or zero if it has none.
func at[T any](table []T, i uint64) (x T) {
	if i < uint64(len(table)) {
		return table[i]
	}
	return x
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
