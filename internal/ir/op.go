package ir

// An Op is what an instruction does.
type Op uint8

// The operations. A comment lists the operands where the name leaves doubt.
const (
	OpInvalid Op = iota

	// Constants and parameters. They stand in no block.
	OpConst // an integer, float or pointer given by its bits, in every lane of a vector; zero of any other type
	OpUndef
	OpPoison
	OpAggregate  // a vector, array or struct of the constant operands
	OpBytes      // an array of numbers, or a number too wide for Const, as little-endian Func.Text
	OpGlobalAddr // Aux indexes Module.Globals
	OpFuncAddr   // Aux indexes Module.Funcs
	OpMetadata   // Aux is an MD, which a call passes to an intrinsic
	OpAsm        // inline assembly, as a callee; see Func.Asm
	OpBlockAddr  // a function's address; Func.Text names its block. Linking refuses it
	OpParam      // Aux indexes Func.Params

	// Integer arithmetic, lane by lane. None of it traps: dividing by zero, overflowing a
	// division and shifting by the width or more give some value, which may differ by device.
	OpAdd
	OpSub
	OpMul
	OpUDiv
	OpSDiv
	OpURem
	OpSRem
	OpShl
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpSMin
	OpSMax
	OpUMin
	OpUMax
	OpSMulHi // the high half of the product
	OpUMulHi
	OpRotl // the count is taken modulo the width
	OpAbs
	OpCtpop
	OpCtlz // the width for zero
	OpCttz // the width for zero

	// Floating-point arithmetic, lane by lane, rounded to nearest even, with subnormals.
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem
	OpFMA  // always fused; nothing else is
	OpFMin // a NaN loses; of two zeros, either
	OpFMax
	OpFNeg
	OpFAbs
	OpSqrt
	OpFloor
	OpCeil
	OpFTrunc
	OpRint

	// The device's estimates, for f32 only, which the builtin library refines. CPUs have the
	// first two. Their bits differ by device, so they are never folded.
	OpRcpEst
	OpRsqrtEst
	OpExp2Est
	OpLog2Est
	OpSinEst
	OpCosEst

	// Taking a float apart and putting it together. Only AVX-512 has these, for its library.
	OpExponent    // the floor of log2 |x|, as a float
	OpSignificand // x scaled to lie from 1 up to 2; 1 for a zero or +infinity, and NaN below zero
	OpScale       // x times two to the floor of y, rounded once; NaN for zero times infinity
	OpEighth      // for f64 only: the entry of Eighths that the low three bits of x name

	// Comparison and choice.
	OpICmp   // Sub is a Pred
	OpFCmp   // Sub is a Pred
	OpSelect // condition, if true, if false
	OpFreeze

	// Conversions. A float out of an integer's range converts to some value.
	OpTrunc
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToUI
	OpFPToSI
	OpUIToFP
	OpSIToFP
	OpPtrToInt
	OpIntToPtr
	OpAddrSpaceCast
	OpBitcast

	// Vectors and aggregates.
	OpExtractElement // vector, index
	OpInsertElement  // vector, element, index
	OpShuffle        // two vectors, a constant vector of i32
	OpExtractValue   // aggregate, constant i32 indices
	OpInsertValue    // aggregate, member, constant i32 indices

	// Memory. From OpLoad on, Aux is an Access and the pointer is the first operand.
	OpAlloca // count; Aux is the Type, Sub the alignment as in Access
	OpGEP    // pointer, indices; Aux is the source element Type
	OpPtrAdd // pointer, i64 count of bytes
	OpLoad
	OpStore     // pointer, value
	OpAtomicRMW // pointer, value; Sub is an RMW; gives the old value
	OpCmpXchg   // pointer, expected, new; gives { old, i1 success }
	OpCAS       // a strong CmpXchg that gives the old value alone
	OpMemCopy   // to, from, i64 size; the two may overlap
	OpMemSet    // to, i8 value, i64 size

	// Work-items.
	OpQuery     // Sub is a Query and Aux its dimension; i64, or i32 where that is known to hold it
	OpBound     // Sub is a Bound and Aux the object that it is about; i64, or i32 where that is known to hold it
	OpFault     // i64 detail; tells the host of the Fault in Sub, at Pos, and goes on; Aux is as that says
	OpSpaceOf   // the Space that a generic pointer leads into, as an i32; Global also for constants and null
	OpUnanimous // whether an i1 holds for all that run in step with this work-item; it may be hoisted, but not sunk
	OpFence     // Aux is an Access
	OpBarrier   // waits for the work-group and orders its local and global memory

	// A split barrier, which shares nothing with OpBarrier. Only PTX has it.
	OpArrive
	OpWait // for the whole work-group to have arrived

	// Sub-groups; see group.go.
	OpLane
	OpSubGroupID
	OpReadLane // an i32, and the lane, modulo the size, whose value to give; some value if that is not active
	OpBallot   // an i32 with a bit for each active lane where the i1 holds
	OpReduce   // Sub is a Reduction, of the active lanes of each cluster
	OpScan     // likewise, of the active lanes up to and including this one

	// OpMatrixMad is one row of a matrix product, of which each lane has a column: sum, a,
	// then MatrixDepth words of b. Sub is the Factors. The row's words are the a of 8 lanes,
	// or in a larger sub-group the low halves of the a of each 16. All lanes must be active.
	OpMatrixMad
	OpSubGroupBarrier // orders memory among the active lanes

	// Work-items in the lanes of a vector, made by the CPU's vectoriser. A mask is a vector
	// of i1; memory in lanes that it leaves out is not touched and reads as zero.
	OpSplat
	OpHalf     // the lower (Sub 0) or upper (Sub 1) half of a vector
	OpConcat   // lower half, upper half
	OpMaskBits // an i32 with a bit for each lane
	OpAny
	OpAll
	OpPermute     // a vector of i32, and for each lane the one to take, modulo the length
	OpDot         // sum, a, b: adds the products of what each lane of a and b packs; Sub is the Factors
	OpMaskedLoad  // pointer, mask
	OpMaskedStore // pointer, value, mask
	OpGather      // pointer, signed indices, mask; Sub is the indices' scale: 1, 2, 4 or 8
	OpScatter     // pointer, value, signed indices, mask; Sub likewise; the highest lane wins
	OpPrefetch    // pointer, which may point anywhere

	// Control. A terminator's targets are its block's Succs.
	OpCall // callee, arguments; Aux is the function Type
	OpPhi  // one operand for each of Func.Incoming
	OpBr
	OpCondBr     // to Succs[0] if true
	OpSwitch     // selector, constants; Succs[0] is the default, and Succs[i] goes with operand i
	OpIndirectBr // to the one of Succs whose address it is given. Linking refuses it
	OpRet
	OpUnreachable // ends the work-item, if it gets there

	// NumOps is the number of operations.
	NumOps
)

type trait uint16

const (
	constant trait = 1 << iota
	pure
	perLane
	onInts
	onFloats
	commutative
	estimate
	cast
	reads
	writes
	reports
	terminator
	convergent

	lanewise = pure | perLane
	intOp    = lanewise | onInts
	floatOp  = lanewise | onFloats
	castOp   = lanewise | cast
)

const variadic = 0xff

var ops = [256]struct {
	name   string
	arity  uint8
	traits trait
}{
	OpInvalid: {"invalid", 0, 0},

	OpConst:      {"const", 0, constant},
	OpUndef:      {"undef", 0, constant},
	OpPoison:     {"poison", 0, constant},
	OpAggregate:  {"aggregate", variadic, constant},
	OpBytes:      {"bytes", 0, constant},
	OpGlobalAddr: {"global", 0, constant},
	OpFuncAddr:   {"func", 0, constant},
	OpMetadata:   {"metadata", 0, constant},
	OpAsm:        {"asm", 0, constant},
	OpBlockAddr:  {"blockaddress", 1, constant},
	OpParam:      {"param", 0, 0},

	OpAdd:    {"add", 2, intOp | commutative},
	OpSub:    {"sub", 2, intOp},
	OpMul:    {"mul", 2, intOp | commutative},
	OpUDiv:   {"udiv", 2, intOp},
	OpSDiv:   {"sdiv", 2, intOp},
	OpURem:   {"urem", 2, intOp},
	OpSRem:   {"srem", 2, intOp},
	OpShl:    {"shl", 2, intOp},
	OpLShr:   {"lshr", 2, intOp},
	OpAShr:   {"ashr", 2, intOp},
	OpAnd:    {"and", 2, intOp | commutative},
	OpOr:     {"or", 2, intOp | commutative},
	OpXor:    {"xor", 2, intOp | commutative},
	OpSMin:   {"smin", 2, intOp | commutative},
	OpSMax:   {"smax", 2, intOp | commutative},
	OpUMin:   {"umin", 2, intOp | commutative},
	OpUMax:   {"umax", 2, intOp | commutative},
	OpSMulHi: {"smulhi", 2, intOp | commutative},
	OpUMulHi: {"umulhi", 2, intOp | commutative},
	OpRotl:   {"rotl", 2, intOp},
	OpAbs:    {"abs", 1, intOp},
	OpCtpop:  {"ctpop", 1, intOp},
	OpCtlz:   {"ctlz", 1, intOp},
	OpCttz:   {"cttz", 1, intOp},

	OpFAdd:   {"fadd", 2, floatOp | commutative},
	OpFSub:   {"fsub", 2, floatOp},
	OpFMul:   {"fmul", 2, floatOp | commutative},
	OpFDiv:   {"fdiv", 2, floatOp},
	OpFRem:   {"frem", 2, floatOp},
	OpFMA:    {"fma", 3, floatOp},
	OpFMin:   {"fmin", 2, floatOp},
	OpFMax:   {"fmax", 2, floatOp},
	OpFNeg:   {"fneg", 1, floatOp},
	OpFAbs:   {"fabs", 1, floatOp},
	OpSqrt:   {"sqrt", 1, floatOp},
	OpFloor:  {"floor", 1, floatOp},
	OpCeil:   {"ceil", 1, floatOp},
	OpFTrunc: {"ftrunc", 1, floatOp},
	OpRint:   {"rint", 1, floatOp},

	OpRcpEst:   {"rcpest", 1, floatOp | estimate},
	OpRsqrtEst: {"rsqrtest", 1, floatOp | estimate},
	OpExp2Est:  {"exp2est", 1, floatOp | estimate},
	OpLog2Est:  {"log2est", 1, floatOp | estimate},
	OpSinEst:   {"sinest", 1, floatOp | estimate},
	OpCosEst:   {"cosest", 1, floatOp | estimate},

	OpExponent:    {"exponent", 1, floatOp},
	OpSignificand: {"significand", 1, floatOp},
	OpScale:       {"scale", 2, floatOp},
	OpEighth:      {"eighth", 1, floatOp},

	OpICmp:   {"icmp", 2, lanewise},
	OpFCmp:   {"fcmp", 2, lanewise},
	OpSelect: {"select", 3, lanewise},
	OpFreeze: {"freeze", 1, lanewise},

	OpTrunc:         {"trunc", 1, castOp},
	OpZExt:          {"zext", 1, castOp},
	OpSExt:          {"sext", 1, castOp},
	OpFPTrunc:       {"fptrunc", 1, castOp},
	OpFPExt:         {"fpext", 1, castOp},
	OpFPToUI:        {"fptoui", 1, castOp},
	OpFPToSI:        {"fptosi", 1, castOp},
	OpUIToFP:        {"uitofp", 1, castOp},
	OpSIToFP:        {"sitofp", 1, castOp},
	OpPtrToInt:      {"ptrtoint", 1, castOp},
	OpIntToPtr:      {"inttoptr", 1, castOp},
	OpAddrSpaceCast: {"addrspacecast", 1, castOp},
	OpBitcast:       {"bitcast", 1, pure | cast},

	OpExtractElement: {"extractelement", 2, pure},
	OpInsertElement:  {"insertelement", 3, pure},
	OpShuffle:        {"shufflevector", 3, pure},
	OpExtractValue:   {"extractvalue", variadic, pure},
	OpInsertValue:    {"insertvalue", variadic, pure},

	OpAlloca:    {"alloca", 1, 0},
	OpGEP:       {"getelementptr", variadic, pure},
	OpPtrAdd:    {"ptradd", 2, lanewise},
	OpLoad:      {"load", 1, reads},
	OpStore:     {"store", 2, writes},
	OpAtomicRMW: {"atomicrmw", 2, reads | writes},
	OpCmpXchg:   {"cmpxchg", 3, reads | writes},
	OpCAS:       {"cas", 3, reads | writes},
	OpMemCopy:   {"memcopy", 3, reads | writes},
	OpMemSet:    {"memset", 3, writes},

	OpQuery:     {"query", 0, pure},
	OpBound:     {"bound", 0, pure},
	OpFault:     {"fault", 1, reports},
	OpSpaceOf:   {"spaceof", 1, pure},
	OpUnanimous: {"unanimous", 1, pure},
	OpFence:     {"fence", 0, reads | writes},
	OpBarrier:   {"barrier", 0, reads | writes},

	OpArrive: {"arrive", 0, reads | writes},
	OpWait:   {"wait", 0, reads | writes},

	OpLane:            {"lane", 0, pure},
	OpSubGroupID:      {"subgroupid", 0, pure},
	OpReadLane:        {"readlane", 2, convergent},
	OpBallot:          {"ballot", 1, convergent},
	OpReduce:          {"reduce", 1, convergent},
	OpScan:            {"scan", 1, convergent},
	OpMatrixMad:       {"matrixmad", 2 + MatrixDepth, convergent},
	OpSubGroupBarrier: {"subgroupbarrier", 0, convergent | reads | writes},

	OpPermute: {"permute", 2, pure},
	OpDot:     {"dot", 3, pure},

	OpSplat:       {"splat", 1, pure},
	OpHalf:        {"half", 1, pure},
	OpConcat:      {"concat", 2, pure},
	OpMaskBits:    {"maskbits", 1, pure},
	OpAny:         {"any", 1, pure},
	OpAll:         {"all", 1, pure},
	OpMaskedLoad:  {"maskedload", 2, reads},
	OpMaskedStore: {"maskedstore", 3, writes},
	OpGather:      {"gather", 3, reads},
	OpScatter:     {"scatter", 4, writes},
	OpPrefetch:    {"prefetch", 1, writes},

	OpCall:        {"call", variadic, reads | writes},
	OpPhi:         {"phi", variadic, 0},
	OpBr:          {"br", 0, terminator},
	OpCondBr:      {"condbr", 1, terminator},
	OpSwitch:      {"switch", variadic, terminator},
	OpIndirectBr:  {"indirectbr", 1, terminator},
	OpRet:         {"ret", variadic, terminator},
	OpUnreachable: {"unreachable", 0, terminator},
}

func (op Op) String() string { return ops[op].name }

// OpNamed returns the operation of that name, or OpInvalid.
func OpNamed(name string) Op {
	for op := range NumOps {
		if ops[op].name == name {
			return op
		}
	}
	return OpInvalid
}

// Arity returns the number of operands, or -1 if it varies.
func (op Op) Arity() int { return int(int8(ops[op].arity)) }

func (op Op) has(t trait) bool { return ops[op].traits&t != 0 }

// IsConst reports whether op makes a constant.
func (op Op) IsConst() bool { return op.has(constant) }

// IsPure reports whether op depends on its operands alone and is safe to run anywhere.
func (op Op) IsPure() bool { return op.has(pure) }

// IsLanewise reports whether op is pure and treats each lane of a vector apart.
func (op Op) IsLanewise() bool { return op.has(perLane) }

// IsIntArith reports whether op takes and gives integers of one type.
func (op Op) IsIntArith() bool { return op.has(onInts) }

// IsFloatArith reports whether op takes and gives floats of one type.
func (op Op) IsFloatArith() bool { return op.has(onFloats) }

// IsCommutative reports whether op lets its two operands change places.
func (op Op) IsCommutative() bool { return op.has(commutative) }

// IsEstimate reports whether op gives bits that differ by device.
func (op Op) IsEstimate() bool { return op.has(estimate) }

// IsCast reports whether op is a conversion.
func (op Op) IsCast() bool { return op.has(cast) }

// Reads reports whether op may read memory.
func (op Op) Reads() bool { return op.has(reads) }

// Writes reports whether op may write memory or have another effect.
func (op Op) Writes() bool { return op.has(writes) }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op.has(terminator) }

// IsConvergent reports whether op involves the active lanes of a sub-group. It counts
// as an effect, so it is never moved, merged or copied to where others are active.
func (op Op) IsConvergent() bool { return op.has(convergent) }
