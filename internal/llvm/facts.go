package llvm

import (
	"cmp"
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
	declared := attached.Find("kernel_arg_type")
	types = cmp.Or(types, declared)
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
		if name := plainTypeName(text(declared, i)); name != p.TypeName {
			p.Typedef = name
		}
		if !f.Type(p.Value).IsPtr() {
			continue
		}
		p.SetQualifiers(text(quals, i))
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

// An overlay is a module's metadata, and after it the nodes that a writer makes, since it may not change the module.
type overlay struct {
	m    *ir.Module
	made *ir.Module
}

func newOverlay(m *ir.Module) overlay { return overlay{m, ir.NewModule("")} }

func (o overlay) numNodes() int { return o.m.Meta.NumNodes() + o.made.Meta.NumNodes() - 1 }

// lookUp returns a node, and the function that holds its constant.
func (o overlay) lookUp(id ir.MD) (*ir.MDNode, *ir.Func) {
	if own := ir.MD(o.m.Meta.NumNodes() - 1); id > own {
		return o.made.Meta.Node(id - own), o.made.Data
	}
	return o.m.Meta.Node(id), o.m.Data
}

func (o overlay) add(n ir.MDNode) ir.MD {
	o.made.Meta.Add(n)
	return ir.MD(o.numNodes() - 1)
}

func (o overlay) madeString(s string) ir.MD { return o.add(ir.MDNode{Kind: ir.MDString, Text: s}) }

func (o overlay) madeInt(t ir.Type, n int64) ir.MD {
	return o.add(ir.MDNode{Kind: ir.MDConstant, Value: o.made.Data.Int(t, n)})
}

func (o overlay) madeTuple(n int, operand func(i int) ir.MD) ir.MD {
	fields := make([]ir.MDField, n)
	for i := range fields {
		fields[i].Node = operand(i)
	}
	return o.add(ir.MDNode{Kind: ir.MDTuple, Fields: fields})
}

// unrollHint makes the metadata of a loop that has only its [ir.Note.Unroll].
func (o overlay) unrollHint(unroll int) ir.MD {
	var words []ir.MD
	switch {
	case unroll == 1:
		words = append(words, o.madeString("llvm.loop.unroll.disable"))
	case unroll < 0:
		words = append(words, o.madeString("llvm.loop.unroll.full"))
	default:
		words = append(words, o.madeString("llvm.loop.unroll.count"), o.madeInt(ir.I32, int64(unroll)))
	}
	hint := o.madeTuple(len(words), func(i int) ir.MD { return words[i] })
	return o.add(ir.MDNode{Kind: ir.MDTuple, Distinct: true, Fields: []ir.MDField{{Node: hint + 1}, {Node: hint}}}) // first itself
}

// kernelFacts makes the metadata for those of f's facts that came with none among attached.
func (o overlay) kernelFacts(f *ir.Func, attached ir.Attachments, withParams bool) (facts ir.Attachments) {
	list := func(kind string, n int, operand func(i int) ir.MD) {
		facts = append(facts, ir.Attachment{Kind: kind, Node: o.madeTuple(n, operand)})
	}
	texts := func(kind string, text func(ir.Param) string) {
		list(kind, len(f.Params), func(i int) ir.MD { return o.madeString(text(f.Params[i])) })
	}
	typed := slices.ContainsFunc(f.Params, func(param ir.Param) bool { return param.TypeName != "" })
	if typed && withParams && attached.Find("kernel_arg_type") == 0 && attached.Find("kernel_arg_base_type") == 0 {
		list("kernel_arg_addr_space", len(f.Params), func(i int) ir.MD {
			var space ir.Space
			if t := f.Type(f.Params[i].Value); t.IsPtr() {
				space = t.Space()
			}
			return o.madeInt(ir.I32, int64(space))
		})
		texts("kernel_arg_access_qual", func(ir.Param) string { return "none" })
		texts("kernel_arg_type", func(param ir.Param) string { return cmp.Or(param.Typedef, param.TypeName) })
		texts("kernel_arg_base_type", func(param ir.Param) string { return param.TypeName })
		texts("kernel_arg_type_qual", ir.Param.Qualifiers)
		texts("kernel_arg_name", func(param ir.Param) string { return f.ValueName(param.Value) })
	}
	if f.ReqdGroupSize != [3]int{} && attached.Find("reqd_work_group_size") == 0 {
		list("reqd_work_group_size", 3, func(i int) ir.MD { return o.madeInt(ir.I32, int64(f.ReqdGroupSize[i])) })
	}
	if f.ReqdSubGroup != 0 && attached.Find("intel_reqd_sub_group_size") == 0 {
		list("intel_reqd_sub_group_size", 1, func(int) ir.MD { return o.madeInt(ir.I32, int64(f.ReqdSubGroup)) })
	}
	return facts
}
