package cpu

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/source"
)

// awkwardGrids have groups that stick out of tiles, are narrower than a vector, or are left to the device. The last has none of that.
var awkwardGrids = []device.Grid{
	{Dims: 1, Global: [3]int{200, 1, 1}, Local: [3]int{100, 1, 1}, Offset: [3]int{7}},
	{Dims: 2, Global: [3]int{38, 4, 1}, Local: [3]int{19, 4, 1}},
	{Dims: 3, Global: [3]int{3, 10, 2}, Local: [3]int{3, 5, 2}, Offset: [3]int{1, 2, 3}},
	{Dims: 2, Global: [3]int{37, 3, 1}, Offset: [3]int{0, 5}},
	{Dims: 1, Global: [3]int{67, 1, 1}, Offset: [3]int{math.MaxInt32 - 9}},
	{Dims: 2, Global: [3]int{16, 8, 1}, Local: [3]int{8, 8, 1}},
	{Dims: 1, Global: [3]int{128, 1, 1}, Local: [3]int{64, 1, 1}},
}

func bytesOf(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }

// directedLaunch makes the arguments that testdata/directed.cl describes.
func directedLaunch(g device.Grid) *device.Launch {
	const rowBytes = 4 * 48
	n := g.Global[0] * g.Global[1] * g.Global[2]
	in := make([]byte, n*rowBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(in)
	return &device.Launch{Grid: g, Args: []device.Arg{{Bytes: in}, {Bytes: make([]byte, len(in))}, {Bytes: bytesOf(n)}}}
}

func wrongWords(got, want []byte) (wrong []int) {
	for i := range len(want) / 4 {
		if !slices.Equal(got[4*i:][:4], want[4*i:][:4]) {
			wrong = append(wrong, i)
		}
	}
	return wrong
}

func TestDirectedKernels(t *testing.T) {
	text, err := os.ReadFile("testdata/directed.cl")
	if err != nil {
		t.Fatal(err)
	}
	m := build(t, string(text), clc.Options{})
	for _, f := range source.Kernels(m) {
		t.Run(f.Name, func(t *testing.T) {
			reference := interpreted(t, f)
			eachBackEnd(t, func(t *testing.T, b backEnd) {
				k, random := load(t, b, f), rand.New(rand.NewPCG(*firstSeed, 0))
				for _, g := range awkwardGrids {
					want := directedLaunch(g)
					if err := reference.Run(t.Context(), want); err != nil {
						t.Fatal(err)
					}
					for _, r := range recipes(k, want, random) {
						got := directedLaunch(g)
						runRecipe(t, k, r, got)
						if wrong := wrongWords(got.Args[1].Bytes, want.Args[1].Bytes); wrong != nil {
							t.Fatalf("%+v, %+v: these words differ from the interpreter's: %v", g, r, wrong)
						}
					}
				}
			})
		})
	}
}

// A group may run in another shape than it was launched with, which a fault's report must undo.
func TestFaultNamesItsWorkItem(t *testing.T) {
	m := build(t, `
		#define STRAY(x) out[get_global_linear_id() == n - 2 ? -1 : get_global_linear_id()] = x
		kernel void plain(global const uint *in, global uint *out, int n) { STRAY(get_local_id(0)); }
		kernel void teams(global const uint *in, global uint *out, int n) { STRAY(in[get_local_id(0) / 16]); }
		kernel void sub_groups(global const uint *in, global uint *out, int n) { STRAY(sub_group_reduce_add(in[get_local_id(0)])); }`,
		clc.Options{})
	eachBackEnd(t, func(t *testing.T, b backEnd) {
		for _, f := range source.Kernels(m) {
			k := load(t, b, f)
			for _, g := range awkwardGrids {
				var want []int
				for d := range g.Dims {
					want = append(want, g.Offset[d]+g.Global[d]-1)
				}
				want[0]--
				for rows := 1; rows <= 2; rows++ {
					l := directedLaunch(g)
					r := recipe{situation: k.situationOf(l), tile: lanes.Tile{Lanes: b.Lanes(), Cols: 2, Rows: rows}}
					err := tryRecipe(t, k, r, l)
					if fault, ok := errors.AsType[*device.Fault](err); !ok || !slices.Equal(fault.Item, want) {
						t.Errorf("%s, %+v, %d rows: got %v, want a fault in work-item %v", f.Name, g, rows, err, want)
					}
				}
			}
		}
	})
}
