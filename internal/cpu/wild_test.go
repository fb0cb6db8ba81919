package cpu

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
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
			wantWrite := strayWrote(t, interpreted(t, m.Func("test")).Run(t.Context(), l))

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

// Two accesses are not neighbours, and so share no check, if the index of one wraps round.
func TestWrappedNeighbourStrays(t *testing.T) {
	for _, c := range []struct {
		body string
		i    int
	}{
		{"p[i] = 1; (p + 8)[i - 1] = 2;", 0},
		{"p[i + 1] = 1; (p + 2)[i] = 2;", -1},
		{"p -= (long)j; p[i] = 1; p[i + 1] = 2;", -1},
		{"p[20] = p[i] + (p + 8)[i - 1];", 0},
	} {
		m := build(t, "kernel void test(global uint *p, global uint *in) { uint i = in[0], j = in[1]; "+c.body+" }", clc.Options{})
		eachBackEnd(t, func(t *testing.T, b backEnd) {
			l := &device.Launch{
				Grid: device.Grid{Dims: 1, Global: [3]int{1, 1, 1}},
				Args: []device.Arg{{Bytes: make([]byte, 4*32)}, {Bytes: bytes.Repeat(bytesOf(c.i), 2)}},
			}
			err := load(t, b, m.Func("test")).Run(t.Context(), l)
			if _, ok := errors.AsType[*device.Fault](err); !ok {
				t.Errorf("%s: got %v, want a fault", c.body, err)
			}
		})
	}
}

// Checks that are made once, for a loop or for neighbouring accesses, must agree with those of
// each access, also where a counter or an index wraps round. Each 16 work-items share their ends.
func TestSharedChecks(t *testing.T) {
	const (
		items, length, margin = 16 * 48, 200, 400
		text                  = `kernel void test(global const uint *in, global uint *out, global const long *ends) {
			typedef %s T;
			ends += get_global_id(0) / 16 * 3;
			T first = ends[0] + get_global_id(0) %% 2, limit = ends[1], base = ends[2];
			global const uint *p = in + (int)base;
			uint sum = 0, fuel = 30;
			for (T i = first; i %s limit; i += %d) {
				sum = sum * 31 + %s;
				if (--fuel == 0)
					break;
			}
			out[get_global_id(0)] = sum;
		}`
	)
	types, tests := []string{"int", "uint", "long", "ulong"}, []string{"<", "<=", ">", ">=", "!="}
	reads := []string{
		"in[i]", "in[base + i]", "in[base - i]", "p[i]", "p[(int)i]", "p[(uint)i]", "*p++", "in[3 * i + 1]", "in[base]", "in[i - first] + in[i - limit]",
		"in[(i << 2) - base]", "in[i - 1] + 2 * in[i] + 3 * in[i + 1]", "p[2 * i] - p[2 * i + 1]", "in[(int)(i + base) + (long)(int)-base]",
	}
	origins := []int64{0, 0, 0, 0, 0, 0, 20, 100, length, math.MaxInt32, math.MaxUint32, math.MinInt32, 1 << 40}
	memory := make([]byte, 4*(length+2*margin))
	_, _ = rand.NewChaCha8([32]byte{}).Read(memory)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		random := rand.New(rand.NewPCG(seed, 1))
		source := fmt.Sprintf(text, types[random.IntN(len(types))], tests[random.IntN(len(tests))],
			[]int{1, 1, -1, 2, 3, -4}[random.IntN(6)], reads[seed%uint64(len(reads))])
		var ends []byte
		for range items / 16 {
			near := origins[random.IntN(len(origins))]
			for _, origin := range []int64{near, near, []int64{0, near, -near, 100}[random.IntN(4)]} {
				ends = binary.LittleEndian.AppendUint64(ends, uint64(origin+random.Int64N(24)-8))
			}
		}
		launch := func() *device.Launch {
			return &device.Launch{
				Grid: device.Grid{Dims: 1, Global: [3]int{items, 1, 1}}, Checks: device.Lenient,
				Args: []device.Arg{{Bytes: memory[4*margin:][:4*length]}, {Bytes: make([]byte, 4*items)}, {Bytes: ends}},
			}
		}
		m, want := build(t, source, clc.Options{}), launch()
		strayWrote(t, interpreted(t, m.Func("test")).Run(t.Context(), want))
		for _, b := range backEnds {
			for _, width := range []int{1, b.Lanes()} {
				if !b.usable() {
					continue
				}
				k, got := load(t, b, m.Func("test")), launch()
				err := tryRecipe(t, k, recipe{situation: k.situationOf(got), tile: lanes.Tile{Lanes: width, Cols: 1, Rows: 1}}, got)
				if wrong := wrongWords(got.Args[1].Bytes, want.Args[1].Bytes); strayWrote(t, err) || wrong != nil {
					t.Fatalf("seed %d on %s, %d wide: work-items %v differ from the interpreter's in\n%s", seed, b, width, wrong, source)
				}
			}
		}
	}
}

// A test that is lifted out of loops speaks for the work-items that were active when it was made.
// Here three loops share one, across a barrier, and most work-items leave the second early.
func TestLiftedTestOutlivesItsRegion(t *testing.T) {
	m := build(t, `
		#define WALK { uint i = 0; do sum = sum * 3 + in[first + i]; while (++i != id + 1); }
		kernel void test(global const uint *in, global uint *out, long first) {
			int id = get_local_id(0), round = 0;
			uint sum = 0;
			WALK
			barrier(CLK_LOCAL_MEM_FENCE);
			do WALK while (++round < 40 - 4 * id);
			WALK
			out[id] = sum;
		}`, clc.Options{})
	const items, length = 64, 100
	memory := bytes.Repeat([]byte{1}, 4*(length+items))
	launch := func() *device.Launch {
		return &device.Launch{
			Grid: device.Grid{Dims: 1, Global: [3]int{items, 1, 1}, Local: [3]int{items, 1, 1}}, Checks: device.Lenient,
			Args: []device.Arg{{Bytes: memory[:4*length]}, {Bytes: make([]byte, 4*items)}, {Bytes: binary.LittleEndian.AppendUint64(nil, length-4)}},
		}
	}
	want := launch()
	strayWrote(t, interpreted(t, m.Func("test")).Run(t.Context(), want))
	eachBackEnd(t, func(t *testing.T, b backEnd) {
		k := load(t, b, m.Func("test"))
		for _, cols := range []int{1, 2, 4} {
			got := launch()
			err := tryRecipe(t, k, recipe{situation: k.situationOf(got), tile: lanes.Tile{Lanes: b.Lanes(), Cols: cols, Rows: 1}}, got)
			if wrong := wrongWords(got.Args[1].Bytes, want.Args[1].Bytes); strayWrote(t, err) || wrong != nil {
				t.Errorf("with %d columns, work-items %v read past the buffer", cols, wrong)
			}
		}
	})
}
