package builtin_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	_ "github.com/weftcompute/weft/cuda" // for -device
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
)

var onlyDevice = flag.String("device", "", "run the kernels on this device alone")

// A runner launches a kernel over n work-items, with a buffer for each parameter.
type runner func(n, groupSize int, buffers ...[]uint64)

// onDevices runs a test on the interpreter and on each back end for this processor.
func onDevices(t *testing.T, test func(*testing.T, device.Device)) {
	t.Helper()
	names := []string{interp.Name, "cpu:avx2", "cpu:avx512"}
	if *onlyDevice != "" {
		names = []string{*onlyDevice}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			d, err := registry.Open(name)
			if err != nil {
				t.Skip(err)
			}
			test(t, d)
		})
	}
}

// withOverrides also runs a test on the interpreter with PTX's versions of the
// library, which checks their formulas though not the device's estimates.
func withOverrides(t *testing.T, test func(*testing.T, device.Device)) {
	t.Helper()
	if onDevices(t, test); *onlyDevice == "" {
		t.Run("ptx-library", func(t *testing.T) { test(t, ptxLibrary{interp.New()}) })
	}
}

type ptxLibrary struct{ device.Device }

func (d ptxLibrary) Load(m *ir.Module) (device.Program, error) {
	if err := builtin.Resolve(m, builtin.PTX); err != nil {
		return nil, err
	}
	return d.Device.Load(m)
}

func compile(t testing.TB, source string) *ir.Module {
	t.Helper()
	m, err := clc.Compile("test.cl", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"+source, clc.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// load readies the kernel named k.
func load(t testing.TB, d device.Device, m *ir.Module) runner {
	t.Helper()
	kernel := ready(t, d, m)
	return func(n, groupSize int, buffers ...[]uint64) {
		t.Helper()
		l := &device.Launch{Grid: device.Grid{Dims: 1, Global: [3]int{n, 1, 1}}}
		if groupSize != 0 {
			l.Local = [3]int{groupSize, 1, 1}
		}
		for _, b := range buffers {
			l.Args = append(l.Args, device.Arg{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&b[0])), 8*len(b))})
		}
		if err := kernel.Run(t.Context(), l); err != nil {
			t.Fatal(err)
		}
	}
}

// A formula computes expressions of a, b and c for each row of its operands. All values are given by their bits.
type formula func(operands ...[]uint64) (results [][]uint64)

// A term is an expression and its type.
type term struct {
	kind signature.Scalar
	text string
}

// newFormula compiles terms in order. They may use the variables `whole`, of a's type, and the int `n`.
func newFormula(t testing.TB, d device.Device, operands []signature.Scalar, terms ...term) formula {
	t.Helper()
	var params, body strings.Builder
	for i, s := range operands {
		fmt.Fprintf(&params, ", const global ulong *in%d", i)
		fmt.Fprintf(&body, "%v %c = as_%[1]v((%[3]v)in%d[i]);\n", s, 'a'+i, s.Unsigned(), i)
	}
	fmt.Fprintf(&body, "%v whole; int n;\n", operands[0])
	for i, x := range terms {
		fmt.Fprintf(&body, "out[%d * get_global_size(0) + i] = as_%v((%v)(%s));\n", i, x.kind.Unsigned(), x.kind, x.text)
	}
	run := load(t, d, compile(t, fmt.Sprintf("kernel void k(global ulong *out%s) {\nsize_t i = get_global_id(0);\n%s}", &params, &body)))
	return func(operands ...[]uint64) [][]uint64 {
		t.Helper()
		n := len(operands[0])
		out := make([]uint64, n*len(terms))
		run(n, 0, append([][]uint64{out}, operands...)...)
		return slices.Collect(slices.Chunk(out, n))
	}
}

// columns returns each combination of arity values, as one slice for each operand.
func columns(values []uint64, arity int) [][]uint64 {
	operands, rows := make([][]uint64, arity), 1
	for range arity {
		rows *= len(values)
	}
	for row := range rows {
		for i := range operands {
			operands[i], row = append(operands[i], values[row%len(values)]), row/len(values)
		}
	}
	return operands
}

var (
	integers = []signature.Scalar{signature.Char, signature.UChar, signature.Short, signature.UShort,
		signature.Int, signature.UInt, signature.Long, signature.ULong}
	floats  = []signature.Scalar{signature.Half, signature.Float, signature.Double}
	targets = []builtin.Target{builtin.Generic, builtin.CPU, builtin.AVX512, builtin.PTX}
)
