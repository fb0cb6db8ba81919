package builtin

import (
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// vectorAt returns the place of the vector that a vload or vstore of values of type t names.
func (c *call) vectorAt(t ir.Type, offset, p ir.Value) (addr ir.Value, stored ir.Type, a ir.Access) {
	if strings.HasSuffix(c.Stem, "_half") {
		t = t.WithElem(ir.F16)
	}
	stride, align := int64(t.Lanes()), int64(t.Elem().Bytes())
	if strings.HasSuffix(c.Stem, "a_half") {
		stride = ir.AlignUp(stride, 2) // 3 lanes take the room of 4
		align *= stride
	}
	index := c.Imm(ir.OpMul, c.Resize(offset, ir.I64, false), stride)
	addr = c.Emit(ir.Inst{Op: ir.OpGEP, Type: c.F.Type(p), Aux: uint32(t.Elem()), Flags: ir.InBounds}, p, index)
	return addr, t, ir.Aligned(align)
}

func (c *call) vectorLoad() ir.Value {
	addr, stored, access := c.vectorAt(c.result, c.args[0], c.args[1])
	return c.widen(c.Load(stored, addr, access), c.result)
}

func (c *call) vectorStore() ir.Value {
	addr, stored, access := c.vectorAt(c.F.Type(c.args[0]), c.args[1], c.args[2])
	return c.Store(addr, c.narrow(c.args[0], stored, c.Rounding), access)
}

// groupCopy does an asynchronous copy at once. Waiting for it is a barrier.
func (c *call) groupCopy() ir.Value {
	f, to, from := c.F, c.args[0], c.args[1]
	count, stride := c.Resize(c.args[2], ir.I64, false), f.Int(ir.I64, 1)
	if len(c.args) == 5 {
		stride = c.Resize(c.args[3], ir.I64, false)
	}
	key := libraryKey{name: "copy_from_local", elem: c.first.Scalar.Unsigned(), lanes: c.first.Lanes}
	if f.Type(to).Space() == ir.Local {
		key.name = "copy_to_local"
	}
	if key.lanes == 3 {
		key.lanes = 4
	}
	c.callLibrary(key, to, from, count, stride)
	return c.args[len(c.args)-1]
}

// block emits llvm.memmove or llvm.memset.
func (c *call) block(op ir.Op, from ir.Value) ir.Value {
	in := ir.Inst{Op: op, Aux: uint32(ir.Aligned(c.note.BlockAlign(op)))}
	if c.constant(3) != 0 {
		in.Flags = ir.Volatile
	}
	return c.Emit(in, c.args[0], from, c.Resize(c.args[2], ir.I64, false))
}
