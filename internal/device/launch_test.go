package device

import (
	"errors"
	"math"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
)

func TestChooseLocal(t *testing.T) {
	for global, want := range map[[3]int][3]int{
		{1 << 20, 1, 1}: {256, 1, 1},
		{100, 1, 1}:     {100, 1, 1},
		{4000, 1, 1}:    {160, 1, 1},
		{1009, 1, 1}:    {1, 1, 1},
		{640, 480, 1}:   {32, 8, 1},
		{1024, 2, 1}:    {128, 2, 1},
		{4, 4, 64}:      {4, 4, 16},
	} {
		if got := ChooseLocal(Grid{Global: global}, [3]int{}, 1024); got != want {
			t.Errorf("for %v got %v, want %v", global, got, want)
		}
	}
	for n := 1; n < 700; n++ {
		g := Grid{Global: [3]int{n, 701 - n, n%7 + 1}}
		l := ChooseLocal(g, [3]int{}, 48)
		if l[0]*l[1]*l[2] > 48 || g.Global[0]%l[0]+g.Global[1]%l[1]+g.Global[2]%l[2] != 0 {
			t.Errorf("for %v got %v", g.Global, l)
		}
	}
}

func TestCheck(t *testing.T) {
	m := ir.NewModule("test")
	helper := m.NewFunc("helper", m.Types.Func(ir.Void))
	helper.GlobalAddr(m.NewGlobal("table", m.Types.Array(ir.I32, 100), ir.Local))
	m.NewGlobal("unused", m.Types.Array(ir.I32, 1<<20), ir.Local)
	f := m.NewFunc("k", m.Types.Func(ir.Void, ir.Ptr(ir.Local)))
	f.FuncAddr(helper)
	limits := NewLimits(&Info{MaxGroupSize: 64, LocalMemory: 1000}, f)

	type size = [3]int
	const fine = Reason(255)
	for _, c := range []struct {
		grid  Grid
		reqd  size
		local int
		want  Reason
	}{
		{Grid{Dims: 1, Global: size{128}, Local: size{64}}, size{}, 600, fine},
		{Grid{Dims: 1}, size{}, 0, fine},
		{Grid{Dims: 1, Global: size{128}}, size{}, 601, TooMuchLocal},
		{Grid{Dims: 1, Global: size{128}}, size{}, math.MaxInt, TooMuchLocal},
		{Grid{Dims: 0}, size{}, 0, BadDims},
		{Grid{Dims: 4}, size{}, 0, BadDims},
		{Grid{Dims: 1, Global: size{-1}}, size{}, 0, BadGlobalSize},
		{Grid{Dims: 2, Global: size{math.MaxInt, 2}}, size{}, 0, BadGlobalSize},
		{Grid{Dims: 1, Global: size{2}, Offset: size{math.MaxInt - 1}}, size{}, 0, BadOffset},
		{Grid{Dims: 1, Global: size{128}, Local: size{128}}, size{}, 0, BadItemSize},
		{Grid{Dims: 2, Global: size{16, 16}, Local: size{16, 16}}, size{}, 0, BadGroupSize},
		{Grid{Dims: 2, Global: size{16, 16}, Local: size{16, 0}}, size{}, 0, BadGroupSize},
		{Grid{Dims: 1, Global: size{100}, Local: size{8}}, size{}, 0, BadGroupSize},
		{Grid{Dims: 1, Global: size{64}}, size{8, 1, 1}, 0, fine},
		{Grid{Dims: 1, Global: size{64}, Local: size{16}}, size{8, 1, 1}, 0, BadGroupSize},
		{Grid{Dims: 1, Global: size{64}}, size{8, 2, 1}, 0, BadGroupSize},
	} {
		f.ReqdGroupSize = c.reqd
		l := &Launch{Grid: c.grid, Args: []Arg{{Size: c.local}}}
		err, got := limits.Check(l), fine
		if e, ok := errors.AsType[*LaunchError](err); ok {
			got = e.Reason
		}
		if got != c.want {
			t.Errorf("%+v: got %v (reason %d)", c, err, got)
		}
		if err == nil && (l.Global[2] != 1 || c.reqd != size{} && l.Local != c.reqd) {
			t.Errorf("%+v was completed as %+v", c, l.Grid)
		}
	}
}

func TestOverlap(t *testing.T) {
	data := make([]byte, 16)
	memory, err := HostMemory(16)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		a, b         Arg
		writes, want bool
	}{
		{Arg{Bytes: data[:8]}, Arg{Bytes: data[8:]}, true, false},
		{Arg{Bytes: data[:9]}, Arg{Bytes: data[8:]}, true, true},
		{Arg{Bytes: data}, Arg{Bytes: data}, false, false},
		{Arg{Size: 64}, Arg{Size: 64}, true, false},
		{Arg{Memory: memory, Size: 8}, Arg{Memory: memory, Offset: 8, Size: 8}, true, false},
		{Arg{Memory: memory, Size: 16}, Arg{Memory: memory, Offset: 8, Size: 8}, true, true},
	} {
		if got := Overlap([]Arg{c.a, c.b}, []bool{false, c.writes}); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}

func TestHostMemory(t *testing.T) {
	for _, size := range []int{0, 1, 1000} {
		m, err := HostMemory(size)
		if err != nil || m.Size() != size || m.Addr()%MemoryAlign != 0 {
			t.Fatalf("size %d: got %v, %v", size, m, err)
		}
		if m.Write([]byte{1}, size) == nil || m.Read(nil, -1) == nil {
			t.Errorf("size %d: a copy out of range was made", size)
		}
	}
	if _, err := HostMemory(-1); err == nil {
		t.Error("a negative size was allocated")
	}
}
