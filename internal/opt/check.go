package opt

import (
	"errors"
	"fmt"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// Check returns an error if f is not valid IR in the flat form.
func Check(f *ir.Func) error {
	if err := f.Verify(); err != nil {
		return err
	}
	cfg := ir.NewCFG(f)
	if len(cfg.Order) != len(f.Blocks) {
		return errors.New("not flat: a block is unreachable")
	}
	if !analysis.IsReducible(cfg) {
		return errors.New("not flat: control flow is irreducible")
	}
	for _, data := range f.Blocks {
		for _, v := range data.Insts {
			if fault := flatFault(f, v); fault != "" {
				return fmt.Errorf("not flat: %v of type %s (value %d) %s", f.Op(v), f.Module.Types.String(f.Type(v)), v, fault)
			}
		}
	}
	return nil
}

// flatFault says what keeps the instruction v out of the flat form, if anything.
func flatFault(f *ir.Func, v ir.Value) string {
	e, in := editor{f: f}, f.Inst(v)
	switch op := in.Op; {
	case op == ir.OpCall, op == ir.OpGEP, op == ir.OpFreeze, op == ir.OpFRem, op == ir.OpSwitch,
		op == ir.OpMemCopy, op == ir.OpMemSet, e.isCompoundAtomic(v):
		return "is an operation that the form lacks"
	case op == ir.OpAlloca && (in.Block != ir.Entry || !isOne(f, f.Arg(v, 0))):
		return "is not a single variable in the entry block"
	case isAccess(op) && in.Access().Align() == 0:
		return "states no alignment"
	}
	movesSmall := isAccess(in.Op) || in.Op == ir.OpBitcast || in.Op == ir.OpTrunc || in.Op == ir.OpZExt || in.Op == ir.OpSExt ||
		in.Op == ir.OpFPTrunc && f.Type(f.Arg(v, 0)) == ir.F32 || in.Op == ir.OpFPExt && in.Type == ir.F32
	for i, a := range append([]ir.Value{v}, f.Args(v)...) {
		t, isResult := f.Type(a), i == 0
		switch {
		case f.IsConst(a) && !f.Op(a).IsConst():
			return "has a constant expression"
		case !isLegal(t) && !isSmall(t):
			return "has a type that the form lacks"
		case t == ir.I1 && !isLogic(in.Op) && (!isResult || in.Op != ir.OpICmp && in.Op != ir.OpFCmp):
			return "uses an i1 for more than logic"
		case !isSmall(t):
		case !movesSmall, f.IsConst(a) && in.Op != ir.OpStore,
			isResult && (in.Op == ir.OpZExt || in.Op == ir.OpSExt), !isResult && in.Op == ir.OpTrunc:
			return "computes with a type that is only for memory"
		}
	}
	return ""
}

func isOne(f *ir.Func, v ir.Value) bool {
	n, _ := f.ConstBits(v)
	return n == 1
}
