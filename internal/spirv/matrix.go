package spirv

import (
	"strconv"
)

// A matrixProduct is a builtin of cl_intel_subgroup_matrix_multiply_accumulate.
type matrixProduct struct {
	a, b       string // the types of the factors
	depth      uint32
	operands   uint32 // its MatrixMultiplyAccumulateOperands
	resultBits uint32 // those added when the sums are held in shorts
}

// The bits of MatrixMultiplyAccumulateOperands.
const (
	signedA      = 0x1
	signedB      = 0x2
	bfloat16Sums = 0x4 | 0x8
	packedInt8   = 0x10 | 0x20
	packedInt4   = 0x40 | 0x80
	tensorFloats = 0x100 | 0x200
	packedHalves = 0x400 | 0x800
	packedBFloat = 0x1000 | 0x2000
)

var matrixProducts = [...]matrixProduct{
	{"i8", "i8", 32, packedInt8 | signedA | signedB, 0}, {"i8", "u8", 32, packedInt8 | signedA, 0},
	{"u8", "i8", 32, packedInt8 | signedB, 0}, {"u8", "u8", 32, packedInt8, 0},
	{"i4", "i4", 64, packedInt4 | signedA | signedB, 0}, {"i4", "u4", 64, packedInt4 | signedA, 0},
	{"u4", "i4", 64, packedInt4 | signedB, 0}, {"u4", "u4", 64, packedInt4, 0},
	{"f16", "f16", 16, packedHalves, 0}, {"bf16", "bf16", 16, packedBFloat, bfloat16Sums}, {"tf32", "tf32", 8, tensorFloats, 0},
}

func (p matrixProduct) name() string {
	return "intel_sub_group_" + p.a + "_" + p.b + "_matrix_mad_k" + strconv.Itoa(int(p.depth))
}

// signs returns those of the builtin's arguments; see reader.arguments.
func (p matrixProduct) signs() string {
	signs := []byte("sss")
	for i, factor := range [...]string{p.a, p.b} {
		if factor[0] == 'u' {
			signs[i] = 'u'
		}
	}
	return string(signs)
}
