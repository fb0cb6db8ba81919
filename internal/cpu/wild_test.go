package cpu

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/randkernel"
)

// strayWrote reports whether err is a stray write, and fails unless it is that, a stray read or nil.
func strayWrote(t *testing.T, err error) bool {
	t.Helper()
	fault, ok := errors.AsType[*device.Fault](err)
	if err != nil && !ok {
		t.Fatal(err)
	}
	return ok && !fault.Read
}

// Kernels with wild indices run on buffers that are too short, by code that was
// made for those or for whole ones. One in four has short outputs too.
func TestWildKernels(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/8; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rk := randkernel.GenerateWild(seed)
			m := build(t, rk.Source, clc.Options{})
			launch := func() (*device.Launch, randkernel.Outputs) {
				l, outputs := rk.Launch()
				l.Checks = device.Lenient
				rk.Shorten(l, seed, seed%4 == 0)
				return l, outputs
			}
			whole, _ := rk.Launch()
			l, want := launch()
			program, _ := interp.New().Load(m)
			reference, err := program.Kernel(m.Func("test"))
			if err != nil {
				t.Fatal(err)
			}
			wantWrite := strayWrote(t, reference.Run(t.Context(), l))

			eachBackEnd(t, func(t *testing.T, b backEnd) {
				k, random := load(t, b, m.Func("test")), rand.New(rand.NewPCG(seed, 0))
				for _, r := range recipes(k, l, random) {
					if !r.checked {
						continue
					}
					l, got := launch()
					err := runMadeFor(t, k, r, []*device.Launch{l, whole}[random.IntN(2)], l)
					if errors.Is(err, errDeclined) && !r.exact {
						err = tryRecipe(t, k, r, l)
					}
					for i, a := range l.Args {
						if n := len(a.Bytes); !bytes.Equal(a.Bytes[n:len(whole.Args[i].Bytes)], whole.Args[i].Bytes[n:]) {
							t.Fatalf("%+v: it wrote past the end of argument %d", r, i)
						}
					}
					if strayWrote(t, err) != wantWrite {
						t.Fatalf("%+v: got %v, and a stray write on the interpreter is %v", r, err, wantWrite)
					}
					if err := randkernel.Compare(got, want); err != nil && !wantWrite {
						t.Fatalf("%+v: %v", r, err)
					}
				}
			})
		})
	}
}

// A kernel with sub-groups runs in rows of its own, from which a fault's work-item must be worked out.
func TestFaultInSubGroups(t *testing.T) {
	m := build(t, "kernel void test(global int *p) { p[get_global_id(0)] = sub_group_reduce_add((int)get_global_id(0)); }", clc.Options{})
	eachBackEnd(t, func(t *testing.T, b backEnd) {
		k := load(t, b, m.Func("test"))
		l := &device.Launch{Grid: device.Grid{Dims: 1, Global: [3]int{64, 1, 1}, Local: [3]int{64, 1, 1}}, Args: []device.Arg{{Bytes: make([]byte, 4*63)}}}
		for _, rows := range []int{1, 2, 4} {
			err := tryRecipe(t, k, recipe{situation: k.situationOf(l), tile: lanes.Tile{Lanes: b.Lanes(), Cols: 1, Rows: rows}}, l)
			if fault, ok := errors.AsType[*device.Fault](err); !ok || fault.Item[0] != 63 {
				t.Errorf("with %d rows, got %v", rows, err)
			}
		}
	})
}
