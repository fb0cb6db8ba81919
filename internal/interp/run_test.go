package interp_test

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
)

func launchOver(out []int32, global, local int) *device.Launch {
	return &device.Launch{
		Grid: device.Grid{Dims: 1, Global: [3]int{global, 1, 1}, Local: [3]int{local, 1, 1}},
		Args: []device.Arg{{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&out[0])), 4*len(out))}},
	}
}

// A function that no module lists, as the optimiser makes, reverses each group through local memory.
func TestDetachedFunction(t *testing.T) {
	m := ir.NewModule("test")
	table := m.NewGlobal("table", m.Types.Array(ir.I32, 4), ir.Local)
	f := m.Detached("reverse", m.Types.Func(ir.Void, ir.Ptr(ir.Global)))
	b := ir.Builder{F: f, Block: f.NewBlock()}
	at := func(p, i ir.Value) ir.Value {
		return b.Binary(ir.OpPtrAdd, p, b.Imm(ir.OpShl, b.Resize(i, ir.I64, false), 2))
	}
	local, global := b.Query(ir.I32, ir.LocalID, 0), b.Query(ir.I32, ir.GlobalID, 0)
	b.Store(at(f.GlobalAddr(table), local), global, 0)
	b.Op(ir.OpBarrier, ir.Void)
	b.Store(at(f.Params[0].Value, global), b.Load(ir.I32, at(f.GlobalAddr(table), b.Imm(ir.OpXor, local, 3)), 0), 0)
	b.Ret()

	out := make([]int32, 8)
	if err := interp.Run(t.Context(), f, launchOver(out, 8, 4)); err != nil {
		t.Fatal(err)
	}
	if want := []int32{3, 2, 1, 0, 7, 6, 5, 4}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}
