package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// The target of a linked module.
const (
	spir64       = "spir64-unknown-unknown"
	spir64Layout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
)

// A family is the targets that agree on address spaces and on how arguments are passed.
type family uint8

const (
	spir family = iota
	nvptx
	x86
)

// A target is what a module was compiled for.
type target struct {
	family
	narrow bool // its pointers have 32 bits
}

func targetOf(m *ir.Module) (t target, err error) {
	arch, _, _ := strings.Cut(m.Triple, "-")
	arch, _, _ = strings.Cut(arch, "v1.") // spirv64v1.6
	switch arch {
	case "spir64", "spirv64", "spirv", "genx64", "":
	case "spir", "spirv32", "genx32":
		t.narrow = true
	case "nvptx64", "nvptx":
		t = target{nvptx, arch == "nvptx"}
	case "x86_64", "amd64":
		t.family = x86
	default:
		return t, fmt.Errorf("%s: the target %q is not supported; compile for spir64, spir, nvptx64 or x86_64", m.Name, m.Triple)
	}
	for spec := range strings.SplitSeq(m.DataLayout, "-") {
		fields := strings.Split(spec, ":")
		switch {
		case spec == "E":
			return t, fmt.Errorf("%s: a big-endian data layout is not supported", m.Name)
		case len(fields) == 1 || !isKnownPointer(fields[0]) || fields[1] == "64":
		case fields[1] == "32":
			t.narrow = true
		default:
			return t, fmt.Errorf("%s: the data layout %q is not supported: pointers must have 32 or 64 bits", m.Name, spec)
		}
	}
	return t, nil
}

// IsSPIR reports whether m keeps to SPIR's conventions as it is, so that a writer needs no [Partial] first.
func IsSPIR(m *ir.Module) bool {
	t, err := targetOf(m)
	return err == nil && t.family == spir && !isLoose(m)
}

// isKnownPointer reports whether a data layout's key is that of pointers into a space that a kernel can use.
func isKnownPointer(key string) bool {
	return key == "p" || len(key) == 2 && key >= "p0" && key <= "p5"
}

// normalise brings modules to one target: SPIR's address spaces and calling convention, with
// 64-bit pointers unless none of them has those and they are not to run.
func normalise(modules []*ir.Module, toRun bool) error {
	targets := make([]target, len(modules))
	for i, m := range modules {
		var err error
		if targets[i], err = targetOf(m); err != nil {
			return err
		}
	}
	widen := toRun || slices.ContainsFunc(targets, func(t target) bool { return t != target{spir, true} })
	unifyHandles(modules)
	loose := false
	for i, m := range modules {
		if targets[i].family != spir {
			adoptKernels(m)
		}
		loose = loose || targets[i].family != spir || isLoose(m)
	}
	for i, m := range modules {
		t := targets[i]
		if t.narrow && widen {
			widenPointers(m)
		}
		if loose { // all, since they may share pointers through memory
			makeGeneric(m, t.family)
		}
		isForeign := t.family != spir || t.narrow && widen
		if err := adoptBuiltins(m, t.family, isForeign || loose, toRun || len(modules) > 1); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		if isForeign {
			retarget(m)
		}
	}
	return nil
}

// adoptKernels gives SPIR's convention to the kernels, which NVPTX may mark only in metadata.
func adoptKernels(m *ir.Module) {
	for _, f := range m.Funcs {
		if f.IsKernel() {
			f.CallConv = ir.SPIRKernel
		}
	}
	m.Meta.Named = slices.DeleteFunc(m.Meta.Named, func(named ir.NamedMD) bool {
		for _, id := range named.Nodes {
			if f := functionAt(m.Data, m.Meta.Operand(id, 0).Value); f != nil && named.Name == "nvvm.annotations" {
				for i := 1; i < len(m.Meta.Node(id).Fields); i += 2 {
					if m.Meta.Operand(id, i).Text == "kernel" {
						f.CallConv = ir.SPIRKernel
					}
				}
			}
		}
		return strings.HasPrefix(named.Name, "nvvm")
	})
}

// functionAt returns the function whose address is v, through any casts, or nil.
func functionAt(f *ir.Func, v ir.Value) *ir.Func {
	for f.IsConst(v) && (f.Op(v) == ir.OpBitcast || f.Op(v) == ir.OpAddrSpaceCast) {
		v = f.Arg(v, 0)
	}
	if f.Op(v) != ir.OpFuncAddr {
		return nil
	}
	return f.Module.Funcs[f.Inst(v).Aux]
}

// retarget drops what names the processor that m was compiled for.
func retarget(m *ir.Module) {
	m.Triple, m.DataLayout = spir64, spir64Layout
	for _, f := range m.Funcs {
		f.Attrs = slices.DeleteFunc(slices.Clone(f.Attrs), func(a ir.Attr) bool {
			return a.Key == "target-cpu" || a.Key == "target-features" || a.Key == "tune-cpu"
		})
	}
}
