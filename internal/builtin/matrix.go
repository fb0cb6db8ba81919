package builtin

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// factorsNamed returns the factors of intel_sub_group_NAME.
func factorsNamed(name string) ir.Factors {
	return ir.Factors(slices.IndexFunc([]string{"i8_i8", "i8_u8", "u8_i8", "u8_u8", "bf16", "f16"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	}))
}

// dpas multiplies the rows a by the columns b, and adds sums.
func (c *call) dpas(k ir.Factors, a, b, sums ir.Value) ir.Value {
	if want := 32 * ir.MatrixDepth / c.F.Type(a).Bits(); c.size() != want {
		c.failf("a matrix product with %d bits of a row in each work-item needs intel_reqd_sub_group_size(%d)", c.F.Type(a).Bits(), want)
		return sums
	}
	rows := c.elements(c.Resize(a, c.F.Type(a).WithElem(ir.I32), false))
	return c.vectorOf(c.result, c.multiplyRows(k, c.elements(sums), rows, c.elements(b)))
}

// multiplyRows emits the rows with nothing between them, as back ends hope to find them.
func (r *resolver) multiplyRows(k ir.Factors, sums, rows, column []ir.Value) []ir.Value {
	for i, row := range rows {
		in := ir.Inst{Op: ir.OpMatrixMad, Sub: uint8(k), Type: k.Sum(), Aux: ir.Among(r.size(), r.size())}
		sums[i] = r.Emit(in, append([]ir.Value{sums[i], row}, column...)...)
	}
	return sums
}

func (r *resolver) elements(v ir.Value) []ir.Value {
	list := make([]ir.Value, r.F.Type(v).Lanes())
	for i := range list {
		list[i] = r.lane(v, i)
	}
	return list
}

func (r *resolver) vectorOf(t ir.Type, elements []ir.Value) ir.Value {
	v := r.F.Undef(t)
	for i, x := range elements {
		v = r.withLane(v, i, x)
	}
	return v
}

func isMatrixInstruction(name string) bool {
	switch name {
	case "CooperativeMatrixLoadKHR", "CooperativeMatrixStoreKHR", "CooperativeMatrixMulAddKHR", "CompositeConstruct",
		"SubgroupMatrixMultiplyAccumulateINTEL":
		return true
	}
	return false
}

func (c *call) matrixInstruction(name string) (result ir.Value) {
	sig := c.module.Types.Info(c.callee.Sig)
	switch {
	case name == "SubgroupMatrixMultiplyAccumulateINTEL":
		result = c.spirvDPAS()
	case name == "CooperativeMatrixMulAddKHR" && len(sig.Fields) >= 3 && sig.Elem == sig.Fields[2]:
		result = c.mulAdd(c.matrixOf(sig.Fields[0]), c.matrixOf(sig.Fields[1]), c.matrixOf(sig.Elem))
	case name == "CooperativeMatrixLoadKHR":
		result = c.moveMatrix(c.matrixOf(sig.Elem), ir.None)
	case name == "CooperativeMatrixStoreKHR" && len(c.args) > 1:
		value := c.args[1]
		c.args = slices.Delete(c.args, 1, 2)
		result = c.moveMatrix(c.matrixOf(sig.Fields[1]), value)
	case name == "CompositeConstruct" && len(c.args) == 1:
		result = c.fillMatrix(c.matrixOf(sig.Elem), c.args[0])
	}
	if result == ir.None {
		c.failf("__spirv_%s is not supported with these operands", name)
	}
	return result
}

// flags returns argument i, an optional constant.
func (c *call) flags(i int) uint64 {
	if i >= len(c.args) {
		return 0
	}
	if n, ok := c.F.ConstBits(c.args[i]); ok {
		return n
	}
	return ^uint64(0)
}

// byteFactors returns the factors for the operands whose low bits say that A and B are signed.
func byteFactors(flags uint64) ir.Factors {
	return [...]ir.Factors{ir.U8U8, ir.S8U8, ir.U8S8, ir.S8S8}[flags&3]
}

// spirvDPAS takes the depth, a, b, the sums and how they are packed.
func (c *call) spirvDPAS() ir.Value {
	const bytes, halves, bfloats = 0x30, 0xc00, 0x3000
	k, depth := ir.Halves, uint64(16)
	switch flags := c.flags(4); {
	case flags&^3 == bytes:
		k, depth = byteFactors(flags), 32
	case flags == bfloats:
		k = ir.BFloats
	case flags != halves:
		return ir.None
	}
	a, b, sums := c.F.Type(c.args[1]), c.F.Type(c.args[2]), c.F.Type(c.args[3])
	if c.flags(0) != depth || a.Elem() != ir.I16 && a.Elem() != ir.I32 || b != ir.Vector(ir.I32, ir.MatrixDepth) ||
		sums != a.WithElem(k.Sum()) || sums != c.result {
		return ir.None
	}
	return c.dpas(k, c.args[1], c.args[2], c.args[3])
}
