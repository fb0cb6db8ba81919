package lanes

import (
	"fmt"

	"github.com/weftcompute/weft/internal/ir"
)

// This file puts into words why a value has its shape.

// describe names a memory operation.
func (r *remarker) describe(v ir.Value) string {
	what := "the atomic operation on "
	switch r.Op(v) {
	case ir.OpLoad:
		what = "the load from "
	case ir.OpStore:
		what = "the store to "
	}
	return what + r.nameOf(r.Arg(v, 0))
}

// nameOf names the object that p points into.
func (r *remarker) nameOf(p ir.Value) string {
	root := r.trace(p, func(v ir.Value) bool { return r.Type(v).IsPtr() }, func(v ir.Value) bool {
		return r.Inst(v).Block == ir.NoBlock || r.Op(v) == ir.OpAlloca
	})
	name := r.ValueName(root)
	if in := r.Inst(root); in.Op == ir.OpGlobalAddr {
		name = r.Module.Globals[in.Aux].Name
	}
	if name != "" {
		return "`" + name + "`"
	}
	if r.Op(root) == ir.OpAlloca {
		return "a private variable"
	}
	return [...]string{"private", "global", "constant", "local", "generic"}[min(r.Type(p).Space(), ir.Generic)] + " memory"
}

// trace returns the nearest value that v is made from and that is wanted, or None. It looks only at those it may pass.
func (r *remarker) trace(v ir.Value, mayPass, wanted func(ir.Value) bool) ir.Value {
	const limit = 2000 // values, to keep the report on a vast kernel linear
	seen, queue := map[ir.Value]bool{v: true}, []ir.Value{v}
	for ; len(queue) > 0 && len(seen) < limit; queue = queue[1:] {
		if wanted(queue[0]) {
			return queue[0]
		}
		if r.Op(queue[0]).Reads() {
			continue
		}
		for _, arg := range r.Args(queue[0]) {
			if !seen[arg] && mayPass(arg) {
				seen[arg], queue = true, append(queue, arg)
			}
		}
	}
	return ir.None
}

// onLine says where cause comes from, if that is known and is not where v does.
func (r *remarker) onLine(cause, v ir.Value) string {
	switch pos, here := r.Inst(cause).Pos, r.Inst(v).Pos; {
	case pos == 0 || pos == here:
		return ""
	case pos.File() != here.File():
		return " (" + r.Module.Where(pos) + ")"
	default:
		return fmt.Sprintf(" (line %d)", pos.Line())
	}
}

func (r *remarker) isRead(v ir.Value) bool { return r.Op(v).Reads() || r.Op(v).IsConvergent() }

func (r *remarker) dependsOn(read ir.Value) string {
	if r.Op(read).IsConvergent() {
		return "depends on an operation of sub-groups"
	}
	return "depends on " + r.describe(read)
}

// whyDiffers says what makes the condition of the branch v differ among work-items.
func (r *remarker) whyDiffers(v ir.Value) string {
	differs := func(v ir.Value) bool { return r.among.diverges(r.shape(v).dims) }
	if read := r.trace(r.Arg(v, 0), differs, r.isRead); read != ir.None {
		return r.dependsOn(read) + r.onLine(read, v)
	}
	if r.trace(r.Arg(v, 0), differs, func(v ir.Value) bool { return r.Op(v) == ir.OpQuery }) != ir.None {
		return "depends on the work-item's id"
	}
	return "depends on the way that each work-item came"
}

// whyApart says why neighbouring work-items do not access neighbouring elements in v.
func (r *remarker) whyApart(v ir.Value) string {
	p := r.Arg(v, 0)
	s := r.shape(p)
	if s.fit == exact {
		return fmt.Sprintf("neighbouring work-items are %d bytes apart, and each takes %d", max(s.stride, -s.stride), r.AccessType(v).Bytes())
	}
	asBad := func(v ir.Value) bool { return r.shape(v).fit >= s.fit }
	if read := r.trace(p, asBad, r.isRead); read != ir.None {
		return "the address " + r.dependsOn(read) + r.onLine(read, v)
	}
	// The cause is where the stride is lost: at a value whose operands all have one.
	cause := r.trace(p, asBad, func(v ir.Value) bool {
		for _, arg := range r.Args(v) {
			if asBad(arg) {
				return false
			}
		}
		return true
	})
	return "the index " + r.howLost(cause) + r.onLine(cause, v)
}

func (r *remarker) howLost(cause ir.Value) string {
	switch op := r.Op(cause); {
	case op == ir.OpMul || op == ir.OpShl:
		return "is scaled by a number that is not known until the launch"
	case op == ir.OpUDiv || op == ir.OpSDiv || op == ir.OpUMulHi || op == ir.OpSMulHi || op == ir.OpLShr || op == ir.OpAShr:
		return "is divided or shifted"
	case op == ir.OpURem || op == ir.OpSRem || op == ir.OpSExt || op == ir.OpZExt || op == ir.OpTrunc:
		return "may wrap round"
	case op >= ir.OpAnd && op <= ir.OpXor:
		return "has bits masked or flipped"
	case op >= ir.OpSMin && op <= ir.OpUMax:
		return "is clamped"
	case op == ir.OpSelect || op == ir.OpICmp:
		return "is chosen by each work-item"
	case r.Type(cause).IsFloat():
		return "passes through floating point"
	case op == ir.OpPhi || op == ir.OpFreeze || cause == ir.None:
		return "depends on a branch or a loop in which work-items part"
	default:
		return "passes through " + op.String()
	}
}
