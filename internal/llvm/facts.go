package llvm

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// This file converts between the metadata that clang writes and the facts that
// the IR has fields for: kernels' parameters and group sizes, and unrolling.

// readKernelFacts fills in f's facts from its metadata. structNamed finds a struct type, or gives Void.
func readKernelFacts(f *ir.Func, structNamed func(string) ir.Type) {
	meta, attached := &f.Module.Meta, f.Meta.Attached
	if attached == nil {
		return
	}
	if size := attached.Find("reqd_work_group_size"); size != 0 {
		for i := range f.ReqdGroupSize {
			f.ReqdGroupSize[i] = max(intOf(f.Module, meta.Operand(size, i)), 1)
		}
	}
	if size := attached.Find("intel_reqd_sub_group_size"); size != 0 {
		f.ReqdSubGroup = intOf(f.Module, meta.Operand(size, 0))
	}
	types, quals, names := attached.Find("kernel_arg_base_type"), attached.Find("kernel_arg_type_qual"), attached.Find("kernel_arg_name")
	if types == 0 {
		types = attached.Find("kernel_arg_type")
	}
	text := func(list ir.MD, i int) string {
		const longest = 4096 // every parameter could name one vast string
		s := meta.Operand(list, i).Text
		return s[:min(len(s), longest)]
	}
	unnamed := !slices.ContainsFunc(f.Params, func(p ir.Param) bool { return f.ValueName(p.Value) != "" })
	f.Meta.UnnamedParams = unnamed && names != 0
	for i := range f.Params {
		p := &f.Params[i]
		if unnamed {
			f.SetValueName(p.Value, text(names, i))
		}
		p.TypeName = plainTypeName(text(types, i))
		if !f.Type(p.Value).IsPtr() {
			continue
		}
		p.ReadOnly = strings.Contains(text(quals, i), "const")
		if pointee, ok := strings.CutSuffix(p.TypeName, "*"); ok && p.Pointee == ir.Void {
			p.Pointee = typeNamed(pointee, structNamed)
		}
	}
}

// intOf returns the value of an integer in metadata, or 0 if n is not one that fits in 31 bits.
func intOf(m *ir.Module, n *ir.MDNode) int {
	if bits, ok := m.Data.ConstBits(n.Value); ok && m.Data.Type(n.Value).IsInt() && bits <= math.MaxInt32 {
		return int(bits)
	}
	return 0
}

// plainTypeName turns clang's "float __attribute__((ext_vector_type(4)))*" into "float4*".
func plainTypeName(name string) string {
	if elem, rest, ok := strings.Cut(name, " __attribute__((ext_vector_type("); ok {
		return elem + strings.Replace(rest, ")))", "", 1)
	}
	return name
}

// typeNamed returns the type of an OpenCL C name, or Void.
func typeNamed(name string, structNamed func(string) ir.Type) ir.Type {
	scalar := strings.TrimRight(name, "0123456789")
	var t ir.Type
	switch scalar {
	case "char", "uchar", "bool":
		t = ir.I8
	case "short", "ushort":
		t = ir.I16
	case "int", "uint":
		t = ir.I32
	case "long", "ulong":
		t = ir.I64
	case "half":
		t = ir.F16
	case "float":
		t = ir.F32
	case "double":
		t = ir.F64
	default:
		if strings.Contains(name, " ") {
			return structNamed(strings.Replace(name, " ", ".", 1))
		}
		return structNamed("struct." + name) // named by a typedef
	}
	switch lanes := name[len(scalar):]; lanes {
	case "":
		return t
	case "2", "3", "4", "8", "16":
		n, _ := strconv.Atoi(lanes)
		return ir.Vector(t, n)
	}
	return ir.Void
}

// unrollOf returns the [ir.Note.Unroll] that a loop's metadata asks for.
func unrollOf(m *ir.Module, loop ir.MD) int {
	fields := m.Meta.Node(loop).Fields
	for _, hint := range fields[:min(len(fields), maxFields)] {
		switch m.Meta.Operand(hint.Node, 0).Text {
		case "llvm.loop.unroll.disable":
			return 1
		case "llvm.loop.unroll.full", "llvm.loop.unroll.enable":
			return -1
		case "llvm.loop.unroll.count":
			return intOf(m, m.Meta.Operand(hint.Node, 1))
		}
	}
	return 0
}

// unrollHint prints the metadata of a loop that has only its [ir.Note.Unroll].
func (p *printer) unrollHint(unroll int) {
	hint := `!{!"llvm.loop.unroll.count", i32 ` + strconv.Itoa(unroll) + "}"
	switch {
	case unroll == 1:
		hint = `!{!"llvm.loop.unroll.disable"}`
	case unroll < 0:
		hint = `!{!"llvm.loop.unroll.full"}`
	}
	p.str(", !llvm.loop ")
	p.madeNode(func(self string) { p.str("distinct !{", self, ", "); p.madeText(hint); p.str("}") })
}

// kernelFacts prints the metadata for those of f's facts that came with none.
func (p *printer) kernelFacts(f *ir.Func) {
	list := func(kind string, n int, operand func(i int)) {
		p.str(" !", kind, " ")
		p.madeNode(func(string) {
			p.str("!{")
			p.commas(n, operand)
			p.str("}")
		})
	}
	texts := func(kind string, text func(ir.Param) string) {
		list(kind, len(f.Params), func(i int) { p.str("!"); p.quoted(text(f.Params[i])) })
	}
	has := func(kind string) bool { return p.metadata && f.Meta.Attached.Find(kind) != 0 }

	typed := slices.ContainsFunc(f.Params, func(param ir.Param) bool { return param.TypeName != "" })
	if typed && p.metadata && !has("kernel_arg_type") && !has("kernel_arg_base_type") {
		list("kernel_arg_addr_space", len(f.Params), func(i int) {
			var space ir.Space
			if t := f.Type(f.Params[i].Value); t.IsPtr() {
				space = t.Space()
			}
			p.str("i32 ")
			p.int(int64(space))
		})
		texts("kernel_arg_access_qual", func(ir.Param) string { return "none" })
		texts("kernel_arg_type", func(param ir.Param) string { return param.TypeName })
		texts("kernel_arg_base_type", func(param ir.Param) string { return param.TypeName })
		texts("kernel_arg_type_qual", qualifiers)
		texts("kernel_arg_name", func(param ir.Param) string { return f.ValueName(param.Value) })
	}
	for _, param := range f.Params {
		if p.metadata && param.TypeName != "" && param.Pointee.Kind() == ir.KindStruct {
			p.structName(param.Pointee) // the reader finds it by TypeName
		}
	}
	if f.ReqdGroupSize != [3]int{} && !has("reqd_work_group_size") {
		list("reqd_work_group_size", 3, func(i int) { p.str("i32 "); p.int(int64(f.ReqdGroupSize[i])) })
	}
	if f.ReqdSubGroup != 0 && !has("intel_reqd_sub_group_size") {
		list("intel_reqd_sub_group_size", 1, func(int) { p.str("i32 "); p.int(int64(f.ReqdSubGroup)) })
	}
}

func qualifiers(param ir.Param) string {
	var words []string
	if param.Attrs.Has("noalias") {
		words = append(words, "restrict")
	}
	if param.ReadOnly {
		words = append(words, "const")
	}
	return strings.Join(words, " ")
}
