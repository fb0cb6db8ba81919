package builtin

import (
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// intrinsic returns the builtin that an intrinsic of LLVM stands for, and the
// shape of its type: a letter for the result, then one for each parameter.
//
//	I, F, A  the integer, floating-point or any type; one type throughout
//	e        the elements of that type
//	n, b     i32 or i1, with as many lanes
//	i, f     any integer or floating-point type with as many lanes
//	k, S, p  a scalar integer; a float or a double; a pointer
//	-        void
//	O, P, X  the struct of that type and b, itself again, or n
//	?        anything; at the end, * is any further parameters
func intrinsic(name string) (builtin, shape string, signed bool) {
	switch name {
	case "lifetime.start", "lifetime.end", "dbg", "assume", "experimental.noalias.scope.decl", "invariant.end",
		"donothing", "sideeffect", "var.annotation", "prefetch", "pseudoprobe", "fake.use":
		return "nothing", "-*", false
	case "invariant.start":
		return "zero", "p*", false
	case "is.constant":
		return "zero", "k?", false
	case "objectsize":
		return name, "kpk*", false
	case "expect", "annotation", "ptr.annotation", "launder.invariant.group", "strip.invariant.group", "ssa.copy",
		"arithmetic.fence", "canonicalize":
		return "identity", "AA*", false
	case "memcpy", "memmove":
		return "memmove", "-ppkk", false
	case "memset":
		return name, "-pkkk", false
	case "ptrmask":
		return name, "ppk", false

	case "smin", "smax", "umin", "umax":
		return name[1:], "III", name[0] == 's'
	case "abs":
		return name, "IIk", true
	case "ctpop":
		return "popcount", "II", false
	case "ctlz":
		return "clz", "IIk", false
	case "cttz":
		return "ctz", "IIk", false
	case "bswap", "bitreverse":
		return name, "II", false
	case "fshl", "fshr":
		return name, "IIII", false
	case "sadd.sat", "ssub.sat", "sshl.sat", "uadd.sat", "usub.sat", "ushl.sat":
		return name[1:4] + "_sat", "III", name[0] == 's'
	case "sadd.with.overflow", "ssub.with.overflow", "smul.with.overflow",
		"uadd.with.overflow", "usub.with.overflow", "umul.with.overflow":
		return name[1:4] + "_overflow", "OII", name[0] == 's'
	case "scmp", "ucmp":
		return "compare", "iII", name[0] == 's'

	case "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round", "exp", "exp2", "exp10", "log", "log2", "log10",
		"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh":
		return name, "FF", false
	case "nearbyint", "roundeven":
		return "rint", "FF", false
	case "pow", "atan2", "copysign", "minimum", "maximum", "minimumnum", "maximumnum":
		return name, "FFF", false
	case "minnum", "maxnum":
		return "f" + name[:3], "FFF", false
	case "fma", "fmuladd":
		return "fma", "FFFF", false
	case "powi":
		return "pown", "FFk", true
	case "ldexp":
		return name, "FFn", true
	case "frexp":
		return name, "XF", false
	case "modf", "sincos":
		return name, "PF", false
	case "lrint", "llrint", "lround", "llround":
		return strings.TrimLeft(name, "l") + "_to_int", "iF", true
	case "fptosi.sat", "fptoui.sat":
		return "saturate", "iF", name[4] == 's'
	case "is.fpclass":
		return "is_class", "bFk", false
	case "convert.from.fp16":
		return "from_half_bits", "Sk", false
	case "convert.to.fp16":
		return "to_half_bits", "kS", false
	case "experimental.cttz.elts":
		return "first_active", "kIk", false
	case "experimental.vector.extract.last.active":
		return "last_active", "eAbe", false
	}
	switch op, _ := strings.CutPrefix(name, "vector.reduce."); op {
	case name:
	case "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax":
		return "reduce_" + op, "eI", false
	case "fmin", "fmax", "fminimum", "fmaximum":
		return "reduce_" + op, "eF", false
	case "fadd", "fmul":
		return "reduce_" + op, "eeF", false
	}
	return "", "", false
}

func intrinsicMeaning(f *ir.Func, name string) *meaning {
	// The name ends in the types that it is overloaded on.
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		builtin, shape, signed := intrinsic(name[:end])
		if builtin == "" {
			continue
		}
		if !hasShape(f, shape) {
			return wrongType(f, f.Name)
		}
		return &meaning{Name: signature.Name{Stem: builtin}, signed: signed}
	}
	return refuse("the intrinsic %s is not supported", f.Name)
}

func hasShape(f *ir.Func, shape string) bool {
	types := &f.Module.Types
	all := append([]ir.Type{f.Result()}, types.Info(f.Sig).Fields...)
	shape, open := strings.CutSuffix(shape, "*")
	if len(all) < len(shape) || len(all) > len(shape) && !open {
		return false
	}
	var main ir.Type
	if i := strings.IndexAny(shape, "IFA"); i >= 0 {
		main = all[i]
	}
	for i, letter := range []byte(shape) {
		if !fits(types, all[i], main, letter) {
			return false
		}
	}
	return true
}

func fits(types *ir.Types, t, main ir.Type, letter byte) bool {
	isPair := func(second ir.Type) bool { return t == types.Struct(main, second) }
	switch letter {
	case 'I':
		return t == main && t.IsInt()
	case 'F':
		return t == main && t.IsFloat() && t.Bits() <= 64
	case 'S':
		return t == ir.F32 || t == ir.F64
	case 'A':
		return t == main
	case 'e':
		return t == main.Elem() && main.IsVector()
	case 'n':
		return t == main.WithElem(ir.I32)
	case 'b':
		return t == main.WithElem(ir.I1)
	case 'i':
		return t.IsInt() && t == main.WithElem(t.Elem())
	case 'f':
		return t.IsFloat() && t == main.WithElem(t.Elem())
	case 'k':
		return t.IsInt() && !t.IsVector()
	case 'p':
		return t.IsPtr() && !t.IsVector()
	case '-':
		return t == ir.Void
	case 'O':
		return isPair(main.WithElem(ir.I1))
	case 'P':
		return isPair(main)
	case 'X':
		return isPair(main.WithElem(ir.I32))
	}
	return true
}
