package device

import (
	"fmt"

	"github.com/weftcompute/weft/internal/ir"
)

// An encoder lays out the constants of f as they lie in memory.
type encoder struct {
	f     *ir.Func
	addrs []uint64 // of the module's variables
	err   error
}

func isZero(f *ir.Func, v ir.Value) bool {
	bits, ok := f.ConstBits(v)
	return ok && bits == 0 || f.IsUndef(v)
}

// encode writes v at the start of to, which holds zeros.
func (e *encoder) encode(to []byte, v ir.Value) {
	f, t := e.f, e.f.Type(v)
	switch op := f.Op(v); {
	case isZero(f, v):
	case op == ir.OpBytes:
		copy(to, f.Text(v))
	case op == ir.OpBitcast:
		e.encode(to, f.Arg(v, 0))
	case op == ir.OpAggregate && t.IsAggregate():
		for i, member := range f.Args(v) {
			_, offset := f.Module.Types.Member(t, int64(i))
			e.encode(to[offset:], member)
		}
	default:
		for lane := range t.Lanes() {
			part := v
			if op == ir.OpAggregate {
				part = f.Arg(v, lane)
			}
			putBits(to, lane*t.Bits(), t.Bits(), e.scalar(part))
		}
	}
}

// putBits sets width bits of to, from bit at on. Past 64 they repeat the sign of x.
func putBits(to []byte, at, width int, x uint64) {
	for i := 0; i < width; {
		n := min(8-(at+i)%8, width-i)
		to[(at+i)/8] |= byte(ir.Truncate(uint64(int64(x)>>i), n) << ((at + i) % 8))
		i += n
	}
}

// scalar evaluates a constant expression.
func (e *encoder) scalar(v ir.Value) uint64 {
	f, in, args := e.f, e.f.Inst(v), e.f.Args(v)
	switch {
	case f.IsUndef(v):
		return 0
	case in.Op == ir.OpConst:
		return in.Bits()
	case in.Op == ir.OpGlobalAddr && e.addrs[in.Aux] != 0:
		return e.addrs[in.Aux]
	case in.Op == ir.OpGlobalAddr:
		e.err = fmt.Errorf("the local variable %s has no fixed address", f.Module.Globals[in.Aux].Name)
	case in.Op == ir.OpFuncAddr:
		e.err = fmt.Errorf("a pointer to the function %s is not supported", f.Module.Funcs[in.Aux].Name)
	case in.Op == ir.OpGEP && !in.Type.IsVector():
		return e.scalar(args[0]) + uint64(e.offset(ir.Type(in.Aux), args[1:]))
	case (in.Op.IsLanewise() || in.Op.IsCast()) && !in.Type.IsVector() && !f.Type(args[0]).IsVector() &&
		max(in.Type.Bits(), f.Type(args[0]).Bits()) <= 64:
		var x [3]uint64
		for i, a := range args {
			x[i] = e.scalar(a)
		}
		return ir.Eval(in, f.Type(args[0]), x[0], x[1], x[2])
	default:
		e.err = fmt.Errorf("a constant %v of type %s is not supported", in.Op, f.Module.Types.String(in.Type))
	}
	return 0
}

// offset returns how far the indices of a GEP over t move a pointer.
func (e *encoder) offset(t ir.Type, indices []ir.Value) int64 {
	types := &e.f.Module.Types
	var total int64
	for i, v := range indices {
		n := ir.SignExtend(e.scalar(v), e.f.Type(v).Bits())
		step := n * types.Size(t)
		if i > 0 {
			t, step = types.Member(t, n)
		}
		total += step
	}
	return total
}
