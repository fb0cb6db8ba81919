// Package randkernel makes random OpenCL C kernels for differential tests.
//
// A kernel has no undefined behaviour and no race, and uses only operations
// whose results OpenCL specifies to the bit, so every device must give the
// same outputs. NaNs arise, but their signs and payloads are never observed.
package randkernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/weftcompute/weft/internal/device"
)

// A Kernel is a program with one kernel, named test, and a launch of it.
type Kernel struct {
	Source string
	Grid   device.Grid

	params []param
}

type param struct {
	decl, name string
	data       []byte // a value, or a buffer's first contents
	local      int    // bytes of local memory
	elem       int    // bytes in an element of an output; 0 for other parameters
}

const (
	maxItems  = 256  // in a launch
	maxStride = 4    // of an address, in elements for each work-item
	inputLen  = 2048 // elements in an input buffer
	arrayLen  = 8    // elements in a private array
	maxTrips  = 5    // of a loop
)

// Generate returns the kernel for a seed.
func Generate(seed uint64) *Kernel { return generate(seed, false) }

func generate(seed uint64, wild bool) *Kernel {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 0)), wild: wild}
	g.chooseGrid()
	attribute := g.chooseSubGroups()
	if g.subGroups {
		g.helpersText.WriteString(subGroupPrelude)
	}
	g.kernel()
	params := g.params()
	decls := make([]string, len(params))
	for i, p := range params {
		decls[i] = p.decl + p.name
	}
	source := fmt.Sprintf("// seed %d, %+v\n%s%s\n%skernel void test(\n  %s)\n{\n%s}\n",
		seed, g.grid, prelude, g.helpersText.String(), attribute, strings.Join(decls, ",\n  "), g.text.String())
	return &Kernel{Source: source, Grid: g.grid, params: params}
}

const prelude = `#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { uchar b; int i[4]; short s; float f; ulong l; } record;
typedef struct { short s; uint u; long l; } settings;
constant uint table[8] = {3, 141, 59265, 3589793, 2384626433u, 83, 27950, 0};
ulong float_bits(float x) { return x != x ? 1 : as_uint(x); }
ulong double_bits(double x) { return x != x ? 1 : as_ulong(x); }
record turn(record r, int k) { r.i[k & 3] ^= r.s; r.b += k & 15; r.l = ~r.l; return r; }
`

type generator struct {
	rand *rand.Rand
	wild bool // reads may stray

	grid         device.Grid
	subGroups    bool // the kernel has a use for them
	items, group int  // work-items in the launch and in a group, which is 0 if the device chooses

	text, helpersText strings.Builder
	indent            int
	names             int
	budget            int // statements left
	helpers           []helper
	outputLen         [numScalars]int

	scope
}

func (g *generator) chooseGrid() {
	grid := device.Grid{Dims: pick(g, 1, 1, 2, 2, 3)}
	for g.items == 0 || g.items > maxItems {
		g.items, g.group = 1, 1
		for d := range 3 {
			local, groups := 1, 1
			if d == 0 {
				local, groups = pick(g, 1, 3, 4, 7, 8, 12, 16, 16, 17, 24, 32, 32, 33, 48, 64, 100), 1+g.rand.IntN(3)
			} else if d < grid.Dims {
				local, groups = pick(g, 1, 2, 2, 3, 4, 5, 8), 1+g.rand.IntN(2)
			}
			grid.Local[d], grid.Global[d] = local, local*groups
			g.items, g.group = g.items*local*groups, g.group*local
		}
	}
	if g.oneIn(4) {
		grid.Local, g.group = [3]int{}, 0
	}
	if g.oneIn(4) {
		for d := range grid.Dims {
			grid.Offset[d] = g.rand.IntN(100)
		}
	}
	g.grid = grid
}

// params returns the kernel's parameters, once its body has been written.
func (g *generator) params() []param {
	var params []param
	for s := range numScalars {
		t := typ{s, 1}
		params = append(params,
			param{decl: fmt.Sprintf("global const %v *", t), name: "in_" + t.String(), data: g.input(s, inputLen)},
			param{decl: fmt.Sprintf("global %v *", t), name: "out_" + t.String(), data: g.input(s, g.outputLen[s]+1), elem: s.bytes()})
	}
	word := func(x int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(x)) }
	params = append(params,
		param{decl: "global uint *", name: "counters", data: g.input(u32, arrayLen*len(atomics)), elem: 4},
		param{decl: "global const uint *", name: "same", data: []byte(strings.Repeat(string(g.input(u32, 1)), g.items))},
		param{decl: "constant int *", name: "weights", data: g.input(i32, arrayLen)},
		param{decl: "int ", name: "stride", data: word(1 + g.rand.IntN(maxStride))},
		param{decl: "int ", name: "trips", data: word(g.rand.IntN(maxTrips + 1))},
		param{decl: "int ", name: "limit", data: word(g.rand.IntN(g.grid.Global[0] + 1))},
		param{decl: "char ", name: "tiny", data: g.input(i8, 1)},
		param{decl: "float ", name: "scale", data: g.input(f32, 1)},
		param{decl: "uint4 ", name: "salt", data: g.input(u32, 4)},
		param{decl: "settings ", name: "set", data: g.input(u64, 2)})
	if g.group > 0 {
		params = append(params, param{decl: "local uint *", name: "slots", local: 4 * g.group})
	}
	return params
}

// input returns n values as they lie in memory.
func (g *generator) input(s scalar, n int) []byte {
	data := make([]byte, 0, n*s.bytes()+8)
	for i := range n {
		var bits uint64
		switch s {
		case f32:
			bits = uint64(math.Float32bits(float32(g.number(s))))
		case f64:
			bits = math.Float64bits(g.number(s))
		default:
			bits = g.integer(s)
		}
		data = binary.LittleEndian.AppendUint64(data, bits)[:(i+1)*s.bytes()]
	}
	return data
}

// integer favours small values and the ends of the type's range.
func (g *generator) integer(s scalar) uint64 {
	switch g.rand.IntN(4) {
	case 0:
		return uint64(g.rand.IntN(20) - 4)
	case 1:
		return 1<<g.rand.IntN(8*s.bytes()) - uint64(g.rand.IntN(2))
	}
	return g.rand.Uint64()
}

// number returns a finite value, now and then a subnormal one.
func (g *generator) number(s scalar) float64 {
	switch n := g.rand.IntN(32); {
	case n == 0 && s == f32:
		return math.Ldexp(g.rand.NormFloat64(), -135)
	case n == 0:
		return math.Ldexp(g.rand.NormFloat64(), -1040)
	case n < 10:
		return float64(g.rand.IntN(17)-8) / 2
	}
	return math.Ldexp(g.rand.NormFloat64(), g.rand.IntN(16)-4)
}

func (g *generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

func pick[T any](g *generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.text, "%*s%s\n", 2*g.indent+2, "", fmt.Sprintf(format, args...))
}
