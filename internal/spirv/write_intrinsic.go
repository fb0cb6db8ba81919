package spirv

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file writes the intrinsics that SPIR-V has a form for. Package legal expands the rest.

// hasIntrinsic also accepts those of a family that the options name, which the driver knows better.
func (w *writer) hasIntrinsic(f *ir.Func) bool {
	return w.intrinsic(f) != nil || w.isImported(f, len("llvm.x"))
}

// isImported reports whether the options let f be an import, by a prefix that is at least so long.
func (w *writer) isImported(f *ir.Func, length int) bool {
	return slices.ContainsFunc(w.UnknownIntrinsics, func(prefix string) bool { return len(prefix) >= length && strings.HasPrefix(f.Name, prefix) })
}

// intrinsic returns the lowering of one, or nil.
func (w *writer) intrinsic(f *ir.Func) lowering {
	// The name ends in the types that it is overloaded on.
	name := strings.TrimPrefix(strings.TrimPrefix(f.Name, "\x01"), "llvm.")
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		if lower := w.intrinsicNamed(name[:end], f); lower != nil {
			return lower
		}
	}
	return nil
}

func nothing(*call) val { return val{} }

func identity(c *call) val { return c.arg(0) }

func (w *writer) intrinsicNamed(name string, f *ir.Func) lowering {
	switch name {
	case "dbg", "experimental.noalias.scope.decl", "invariant.end", "donothing", "sideeffect", "prefetch", "pseudoprobe",
		"fake.use", "instrprof", "debugtrap":
		return nothing
	case "invariant.start":
		return func(c *call) val { return c.null(c.result) }
	case "annotation", "launder.invariant.group", "strip.invariant.group", "ssa.copy", "expect.with.probability":
		return identity
	case "var.annotation", "ptr.annotation":
		return (*call).annotate
	case "lifetime.start":
		return func(c *call) val { return c.lifetime(spec.OpLifetimeStart) }
	case "lifetime.end":
		return func(c *call) val { return c.lifetime(spec.OpLifetimeStop) }
	case "assume":
		return w.hint(spec.OpAssumeTrueKHR, nothing)
	case "expect":
		return w.hint(spec.OpExpectKHR, identity)
	case "arithmetic.fence":
		return w.hint(spec.OpArithmeticFenceEXT, identity)
	case "bitreverse":
		return w.hint(spec.OpBitReverse, nil)
	case "trap", "ubsantrap":
		if w.isAskedFor(spec.CapabilityAbortKHR) {
			return func(c *call) val { return c.abort(c.uint(0)) }
		}
		return nothing
	case "stacksave":
		return func(c *call) val { return c.stack(spec.OpSaveMemoryINTEL) }
	case "stackrestore":
		return func(c *call) val { return c.stack(spec.OpRestoreMemoryINTEL) }
	case "memcpy":
		return func(c *call) val { return c.block(c.copyMemory, ir.OpMemCopy) }
	case "memmove":
		return func(c *call) val { return c.block(c.move, ir.OpMemCopy) }
	case "memset":
		return func(c *call) val { return c.block(c.fill, ir.OpMemSet) }
	case "frexp", "modf", "sincos":
		return func(c *call) val { return c.twoResults(name) }
	}
	if rest, ok := strings.CutPrefix(name, "experimental.constrained."); ok {
		return constrainedLowering(rest)
	}
	if rest, ok := strings.CutPrefix(name, "fpbuiltin."); ok {
		if rest == "sincos" {
			return func(c *call) val {
				c.store(c.arg(1), c.extended(rest, c.arg(0).typ, c.arg(0), c.repoint(c.arg(2), c.arg(0).Type)))
				return val{}
			}
		}
		return accuracyLowering(mathLowering(rest, true))
	}
	return mathLowering(name, false)
}

// hint returns what writes op, if its extension is asked for by name.
func (w *writer) hint(op spec.Op, otherwise lowering) lowering {
	if !w.isAskedFor(op.Entry().Capabilities()[0]) {
		return otherwise
	}
	return func(c *call) val { return c.generic(op, c.result, c.rest(0)) }
}

// mathLowering knows the intrinsics that work lane by lane. With any, so is any function of OpenCL.std, and arithmetic.
func mathLowering(name string, any bool) lowering {
	switch name {
	case "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round", "exp", "exp2", "exp10", "log", "log2", "log10",
		"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "pow", "atan2", "copysign", "fma", "ldexp":
	case "nearbyint", "roundeven":
		name = "rint"
	case "minnum", "maxnum":
		name = "f" + name[:3]
	case "fmuladd":
		name = "mad"
	case "powi":
		name = "pown"
	case "smin", "smax", "umin", "umax":
		name = name[:1] + "_" + name[1:]
	case "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat":
		name = name[:1] + "_" + name[1:4] + "_sat"
	case "abs":
		name = "s_abs"
	case "ctpop", "ctlz", "cttz":
		name = extendedOps[ir.OpNamed(name)]
	default:
		if op := ir.OpNamed(name); any && op.IsFloatArith() {
			return func(c *call) val { return c.arithmetic(op, 0, c.leading(op.Arity())) }
		}
		if !any || spec.OpenCL.Named(name) == nil {
			return nil
		}
	}
	e := spec.OpenCL.Named(name)
	return func(c *call) val {
		args := c.leading(e.Operands.Required())
		if name == "pown" || name == "ldexp" {
			args[1] = c.resize(args[1], args[1].WithElem(ir.I32), true)
		}
		return c.extendedCall(e, args)
	}
}

// leading returns the first n arguments.
func (c *call) leading(n int) []val {
	args := make([]val, n)
	for i := range args {
		args[i] = c.arg(i)
	}
	return args
}

// accuracyLowering adds to lower the error that the call allows.
func accuracyLowering(lower lowering) lowering {
	if lower == nil {
		return nil
	}
	return func(c *call) val {
		x := lower(c)
		if note := c.f.Note(c.v); note != nil && note.Call != nil && c.isAskedFor(spec.CapabilityFPMaxErrorINTEL) {
			if a, ok := note.Call.Attrs.Find("fpbuiltin-max-error"); ok {
				c.decorate(x.id, spec.DecorationFPMaxErrorDecorationINTEL, floatWord(a.Value))
			}
		}
		return x
	}
}

// constrainedLowering knows the intrinsics that state how they round.
func constrainedLowering(name string) lowering {
	lower := mathLowering(name, true)
	switch op := ir.OpNamed(name); {
	case op.IsCast():
		lower = func(c *call) val { return c.cast(op, c.arg(0), c.result) }
	case name == "fcmp" || name == "fcmps":
		return func(c *call) val {
			for p := range ir.FTrue {
				if c.metadataArgs()[0] == p.String() {
					return c.compare(p, c.arg(0), c.arg(1))
				}
			}
			failf("%s has no condition", c.callee.Name)
			return val{}
		}
	case lower == nil:
		return nil
	}
	return func(c *call) val {
		x := lower(c)
		if mode := slices.Index([]string{"round.towardzero", "round.upward", "round.downward"}, c.metadataArgs()[0]); mode >= 0 {
			if !ir.OpNamed(name).IsCast() {
				failf("%s cannot round towards zero or an infinity in SPIR-V", name)
			}
			c.decorate(x.id, spec.DecorationFPRoundingMode, uint32(mode+1))
		}
		return x
	}
}

// metadataArgs returns the strings that the call passes as metadata, and then an empty one.
func (c *call) metadataArgs() (texts []string) {
	for _, a := range c.args {
		if in := c.f.Inst(a); in.Op == ir.OpMetadata {
			texts = append(texts, c.m.Meta.Node(ir.MD(in.Aux)).Text)
		}
	}
	return append(texts, "")
}

// block writes a memcpy, a memmove or a memset.
func (c *call) block(write func(to, x, size val, flags ir.Flags, align int64), op ir.Op) val {
	var flags ir.Flags
	if c.literal(c.arg(len(c.args)-1), "whether it is volatile") != 0 {
		flags = ir.Volatile
	}
	write(c.arg(0), c.arg(1), c.arg(2), flags, c.f.Note(c.v).BlockAlign(op))
	return val{}
}

func (c *call) twoResults(name string) val {
	x := c.arg(0)
	if c.types.Len(c.result.Type) != 2 {
		failf("%s gives no pair", c.callee.Name)
	}
	second, _ := c.types.Member(c.result.Type, 1)
	p := c.temporary(extendedPointee(name, x.Type, x.Type))
	pair := c.result
	c.result = x.typ
	first := c.extendedCall(spec.OpenCL.Named(name), []val{x, p})
	other := c.load(p, typ{Type: p.pointee})
	if c.result = pair; other.IsInt() {
		other = c.resize(other, second, true)
	}
	return c.op(spec.OpCompositeConstruct, pair, first.id, other.id)
}

func (c *call) lifetime(op spec.Op) val {
	if len(c.args) > 0 {
		if v := c.stripCasts(c.args[len(c.args)-1]); c.f.Op(v) == ir.OpAlloca && c.f.IsConst(c.f.Arg(v, 0)) {
			c.out.add(op, c.value(v).id, 0)
		}
	}
	return val{}
}

// stack saves or restores the stack, which only arrays of variable length move.
func (c *call) stack(op spec.Op) val {
	for _, b := range c.f.Blocks {
		for _, v := range b.Insts {
			if c.f.Op(v) == ir.OpAlloca && !c.f.IsConst(c.f.Arg(v, 0)) && c.can(op.Entry()) {
				return c.generic(op, c.result, c.rest(0))
			}
		}
	}
	if op == spec.OpRestoreMemoryINTEL {
		return val{}
	}
	return c.null(c.result)
}

// annotate makes a variable's annotation its UserSemantic.
func (c *call) annotate() val {
	p, f := c.arg(0), c.f
	if len(c.args) < 2 || f.Op(c.stripCasts(c.args[0])) != ir.OpAlloca {
		return p
	}
	text := c.stripCasts(c.args[1])
	if f.Op(text) == ir.OpGEP {
		text = f.Arg(text, 0)
	}
	if in := f.Inst(text); in.Op == ir.OpGlobalAddr {
		if init := c.m.Globals[in.Aux].Init; c.m.Data.Op(init) == ir.OpBytes {
			c.decorateIfAllowed(c.value(c.stripCasts(c.args[0])).id, appendString([]uint32{spec.DecorationUserSemantic}, c.m.Data.Text(init))...)
		}
	}
	return p
}
