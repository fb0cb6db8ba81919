package builtin

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// SPIR-V's atomics and barriers take a scope and a mask of semantics. Where those are not
// constants they stay as they are, which OpenCL C's builtins take for the widest and the strongest.

// semanticsShift leads from the flags of a fence to their bits among the semantics.
const semanticsShift = 8

func (r *resolver) openCLScope(scope ir.Value) ir.Value {
	if n, ok := r.F.ConstBits(scope); ok && n < 5 {
		return r.F.Int(ir.I32, [...]int64{3, 2, 1, 4, 0}[n]) // all devices, one, a work-group, a sub-group, a work-item
	}
	return r.F.Int(ir.I32, 3)
}

func (r *resolver) openCLOrder(semantics ir.Value) ir.Value {
	const acquire, release, acqRel, seqCst = 2, 4, 8, 16
	bits, ok := r.F.ConstBits(semantics)
	var order int64
	switch {
	case !ok || bits&seqCst != 0:
		order = 5
	case bits&acqRel != 0 || bits&(acquire|release) == acquire|release:
		order = 4
	case bits&release != 0:
		order = 3
	case bits&acquire != 0:
		order = 2
	}
	return r.F.Int(ir.I32, order)
}

func (r *resolver) fenceFlags(semantics ir.Value) ir.Value {
	if bits, ok := r.F.ConstBits(semantics); ok {
		return r.F.Const(ir.I32, bits>>semanticsShift)
	}
	return semantics
}

func (c *call) controlBarrier() ir.Value {
	flags, scope := c.fenceFlags(c.args[2]), c.openCLScope(c.args[1])
	switch c.takeConstant("ControlBarrier", 5) {
	case spirvWorkgroup:
		c.Stem = "work_group_barrier"
	case spirvSubgroup:
		c.Stem = "sub_group_barrier"
	case spirvSubgroup + 1: // a work-item waits for itself
		return ir.None
	default:
		c.failf("__spirv_ControlBarrier is not supported beyond a work-group")
		return ir.None
	}
	return c.as(flags, scope)
}

// spirvAtomic sets m to the meaning of an atomic instruction, and returns its shape.
func (m *meaning) spirvAtomic(f *ir.Func, name string) (shape string) {
	op, data := strings.ToLower(name), f.Result()
	switch name {
	case "Load":
		shape = "Apkk"
	case "Store":
		if shape = "-pkkA"; len(f.Params) == 4 {
			data = f.Type(f.Params[3].Value)
		}
	case "Exchange":
		shape = "ApkkA"
	case "And", "Or", "Xor":
		shape = "IpkkI"
	case "IAdd", "ISub", "SMin", "SMax", "UMin", "UMax":
		op, shape = op[1:], "IpkkI"
	case "FAdd", "FMin", "FMax":
		op, shape = op[1:], "FpkkF"
	case "IIncrement", "IDecrement":
		op, shape = op[1:4], "Ipkk"
	case "FlagTestAndSet":
		op, shape, data = "flag_test_and_set", "kpkk", ir.I32
	case "FlagClear":
		op, shape, data = "flag_clear", "-pkk", ir.I32
	case "CompareExchange", "CompareExchangeWeak":
		op, shape = "swap", "ApkkkAA"
	}
	m.first, m.signed = signature.Type{Scalar: scalarOf(data, false), Atomic: true}, strings.HasPrefix(name, "SM")
	if m.first.Scalar == signature.Void || data.IsVector() {
		return ""
	}
	m.emit = func(c *call) ir.Value {
		a := c.args
		if op == "swap" { // the new value comes before the one compared
			c.args = []ir.Value{a[0], a[5], a[4], c.openCLOrder(a[2]), c.openCLOrder(a[3]), c.openCLScope(a[1])}
		} else {
			c.args = slices.Concat(a[:1], a[3:], []ir.Value{c.openCLOrder(a[2]), c.openCLScope(a[1])})
		}
		return c.atomic(op)
	}
	return shape
}
