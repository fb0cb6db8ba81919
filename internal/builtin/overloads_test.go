package builtin_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/ptx"
)

var everyOverload = flag.Bool("overloads", false, "take every overload through the back ends, not a sample")

// kernelFor returns a kernel that calls one overload, with arguments that differ by work-item.
func kernelFor(name string, sig signature.Signature) *ir.Func {
	m := ir.NewModule(name)
	f := m.NewFunc("k", m.Types.Func(ir.Void, ir.Ptr(ir.Global), ir.Ptr(ir.Constant), ir.Ptr(ir.Local)))
	f.CallConv = ir.SPIRKernel
	b := ir.Builder{F: f, Block: f.NewBlock()}
	private := b.Alloca(m.Types.Array(ir.I64, 64), 128)
	offset := b.Imm(ir.OpShl, b.Query(ir.I64, ir.GlobalID, 0), 10)
	own := func(space ir.Space) ir.Value { return b.Binary(ir.OpPtrAdd, f.Params[space-ir.Global].Value, offset) }
	var args []ir.Value
	var types []ir.Type
	for i, p := range sig.Params {
		t := irType(p)
		var x ir.Value
		switch {
		case i == 1 && strings.Contains(name, "clustered_reduce"):
			x = f.Int(t, 4)
		case !p.Pointer:
			x = b.Load(t, b.Offset(own(ir.Global), int64(128*i)), 0)
		case p.Space == ir.Private:
			x = private
		case p.Space == ir.Generic: // in one of two spaces
			x = b.Select(b.Load(ir.I1, own(ir.Global), 0), b.Op(ir.OpAddrSpaceCast, t, own(ir.Global)), b.Op(ir.OpAddrSpaceCast, t, own(ir.Local)))
		default:
			x = own(p.Space)
		}
		args, types = append(args, x), append(types, t)
	}
	callee := m.NewFunc(signature.Mangle(name, sig.Params), m.Types.Func(irType(sig.Result), types...))
	if result := b.Call(callee, args...); callee.Result() != ir.Void {
		b.Store(own(ir.Global), result, 0)
	}
	b.Ret()
	return f
}

// The overloads are those of clang's header, which package signature checks.
func TestOverloadsOnBackEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, stem := range signature.Stems() {
		if strings.Contains(stem, "matrix_mad") {
			continue // each needs its own size of sub-group; TestMatrixProducts calls them
		}
		for _, name := range sample(random, names(stem)) {
			sigs := sample(random, signature.Overloads(name))
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				for _, sig := range sigs {
					if err := compileEverywhere(kernelFor(name, sig)); err != nil {
						t.Errorf("%s%v: %v", name, sig.Params, err)
					}
				}
			})
		}
	}
}

func sample[T any](random *rand.Rand, all []T) []T {
	if *everyOverload {
		return all
	}
	return all[random.IntN(len(all)):][:1]
}

func compileEverywhere(f *ir.Func) error {
	grid := device.Grid{Dims: 1, Global: [3]int{64, 1, 1}}
	program, err := interp.New().Load(f.Module)
	if err != nil {
		return err
	}
	var errs [4]error
	_, errs[0] = program.Kernel(f)
	_, errs[1] = cpu.Listing(f, "cpu:avx2", grid)
	_, errs[2] = cpu.Listing(f, "cpu:avx512", grid)
	_, errs[3] = ptx.Listing(f.Module)
	return errors.Join(errs[:]...)
}
