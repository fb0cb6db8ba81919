package spirv

import (
	"iter"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file reads decorations, execution modes and the rest of what becomes metadata.

// A decoration is a link in the list of an id's decorations.
type decoration struct {
	start, end uint32 // of its words: its kind, then its operands
	previous   uint32
}

func (r *reader) decorate(id uint32, words []uint32) {
	e := spec.Decoration.Values().Find(words[0])
	if e == nil {
		return
	}
	if len(words) <= e.Operands.Required() {
		failf("the decoration %s has too few operands", e.Name())
	}
	d, start := r.def(id), uint32(r.offset(words))
	r.decorations = append(r.decorations, decoration{start, start + uint32(len(words)), d.decorations})
	d.decorations = uint32(len(r.decorations) - 1)
}

// decorationsOf yields the words of each decoration of id, the last first.
func (r *reader) decorationsOf(id uint32) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		for i := r.def(id).decorations; i != 0; i = r.decorations[i].previous {
			r.spend(1)
			if d := r.decorations[i]; !yield(r.words[d.start:d.end]) {
				return
			}
		}
	}
}

// decoration returns the operands of a decoration of id, or nil if it has none of that kind.
func (r *reader) decoration(id, kind uint32) []uint32 {
	for words := range r.decorationsOf(id) {
		if words[0] == kind {
			return words[1:]
		}
	}
	return nil
}

func (r *reader) has(id, kind uint32) bool { return r.decoration(id, kind) != nil }

// alignment returns the alignment that id is decorated with, or 0.
func (r *reader) alignment(id uint32) int64 {
	if a := r.decoration(id, spec.DecorationAlignment); a != nil {
		return checkedAlignment(uint64(a[0]))
	}
	if a := r.decoration(id, spec.DecorationAlignmentId); a != nil {
		return checkedAlignment(r.literal(a[0]))
	}
	return 0
}

func checkedAlignment(n uint64) int64 {
	if n&(n-1) != 0 || n > 1<<32 {
		failf("%d is no alignment", n)
	}
	return int64(n)
}

// hasForm reports whether the IR has a way of its own to say what a decoration says.
func hasForm(kind uint32) bool {
	switch kind {
	case spec.DecorationLinkageAttributes, spec.DecorationAlignment, spec.DecorationConstant, spec.DecorationBuiltIn,
		spec.DecorationFuncParamAttr, spec.DecorationFPFastMathMode, spec.DecorationNoSignedWrap, spec.DecorationNoUnsignedWrap,
		spec.DecorationSpecId, spec.DecorationCPacked:
		return true
	}
	return false
}

// otherDecorations returns a node for !spirv.Decorations, with a tuple for each
// decoration of id that has no form in the IR and names no id; or null.
func (r *reader) otherDecorations(id uint32) ir.MD {
	if r.Env == Devices {
		return 0
	}
	var tuples []ir.MD
	for words := range r.decorationsOf(id) {
		operands := spec.Decoration.Values().Find(words[0]).Operands
		if hasForm(words[0]) || strings.Contains(string(operands), string(spec.ID)) {
			continue
		}
		r.spend(len(words))
		nodes := []ir.MD{r.number(words[0])}
		for words = words[1:]; len(words) > 0; {
			if kind, _ := operands.Next(); kind == spec.String {
				var s string
				s, words = r.str(words)
				nodes = append(nodes, r.stringNode(s))
			} else {
				nodes, words = append(nodes, r.number(words[0])), words[1:]
			}
		}
		tuples = append(tuples, r.tuple(nodes...))
	}
	if tuples == nil {
		return 0
	}
	slices.Reverse(tuples)
	return r.tuple(tuples...)
}

func attach(to *ir.Attachments, kind string, node ir.MD) {
	if node != 0 && to.Find(kind) == 0 {
		*to = append(*to, ir.Attachment{Kind: kind, Node: node})
	}
}

func (r *reader) constantNode(v ir.Value) ir.MD {
	return r.m.Meta.Add(ir.MDNode{Kind: ir.MDConstant, Value: v})
}

func (r *reader) stringNode(s string) ir.MD {
	return r.m.Meta.Add(ir.MDNode{Kind: ir.MDString, Text: s})
}

func (r *reader) number(n uint32) ir.MD { return r.constantNode(r.m.Data.Const(ir.I32, uint64(n))) }

func (r *reader) numbers(ns ...uint32) ir.MD { return r.tuple(mapped(ns, r.number)...) }

func (r *reader) tuple(nodes ...ir.MD) ir.MD {
	fields := mapped(nodes, func(n ir.MD) ir.MDField { return ir.MDField{Node: n} })
	return r.m.Meta.Add(ir.MDNode{Kind: ir.MDTuple, Fields: fields})
}

// named adds a node to one of the module's lists.
func (r *reader) named(name string, node ir.MD) {
	lists := &r.m.Meta.Named
	i := slices.IndexFunc(*lists, func(l ir.NamedMD) bool { return l.Name == name })
	if i < 0 {
		i, *lists = len(*lists), append(*lists, ir.NamedMD{Name: name})
	}
	(*lists)[i].Nodes = append((*lists)[i].Nodes, node)
}

// hintTypes lists the element types of a VecTypeHint.
var hintTypes = [...]ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64}

func (r *reader) executionMode(in inst) {
	f, mode, a := r.funcOf(in.args[0]), in.args[1], in.args[2:]
	e := spec.ExecutionMode.Values().Find(mode)
	switch {
	case e == nil:
		failf("execution mode %d is not supported", mode)
	case len(a) < e.Operands.Required():
		failf("%s has too few operands", e.Name())
	case mode == spec.ExecutionModeFPFastMathDefault:
		r.fastMath[typeIn{f, r.typ(a[0])}] = fastMathFlags(uint32(r.literal(a[1])))
		return
	case strings.Contains(string(e.Operands), string(spec.ID)):
		// Its constants are known by now, so it becomes the mode that has literals.
		a = mapped(a, func(id uint32) uint32 { return uint32(r.literal(id)) })
		if plain := spec.ExecutionMode.Values().Named(strings.Replace(e.Name(), "Id", "", 1)); plain != nil {
			mode = plain.Code
		}
	}
	switch mode {
	case spec.ExecutionModeLocalSize:
		if slices.Contains(a[:3], 0) || slices.Max(a[:3]) >= 1<<31 {
			failf("a work-group cannot have the size %v", a[:3])
		}
		f.ReqdGroupSize = [3]int{int(a[0]), int(a[1]), int(a[2])}
	case spec.ExecutionModeLocalSizeHint:
		attach(&f.Meta.Attached, "work_group_size_hint", r.numbers(a...))
	case spec.ExecutionModeSubgroupSize:
		f.ReqdSubGroup = int(min(a[0], 1<<31-1))
	case spec.ExecutionModeVecTypeHint:
		t := hintTypes[min(int(a[0]&0xffff), len(hintTypes)-1)]
		if lanes := int(a[0] >> 16); lanes > 1 && lanes <= 16 {
			t = ir.Vector(t, lanes)
		}
		attach(&f.Meta.Attached, "vec_type_hint", r.tuple(r.constantNode(r.m.Data.Undef(t)), r.number(bit(t.IsInt()))))
	case spec.ExecutionModeRoundingModeRTZ, spec.ExecutionModeRoundingModeRTPINTEL, spec.ExecutionModeRoundingModeRTNINTEL,
		spec.ExecutionModeInitializer, spec.ExecutionModeFinalizer:
		if r.Env == Devices {
			failf("the execution mode %s is not supported", e.Name())
		}
		fallthrough
	default:
		if r.Env != Devices {
			head := []ir.MD{r.constantNode(r.m.Data.FuncAddr(f)), r.number(mode)}
			r.named("spirv.ExecutionMode", r.tuple(append(head, mapped(a, r.number)...)...))
		}
	}
}

func fastMathFlags(mode uint32) (flags ir.Flags) {
	for _, b := range fastMathBits {
		if mode&b.bit != 0 {
			flags |= b.flag
		}
	}
	return flags
}

// kernelString keeps an OpString that lists something for each parameter of a kernel.
func (r *reader) kernelString(args []uint32) {
	if s, _ := r.str(args); strings.HasPrefix(s, argTypes) {
		head, _, _ := strings.Cut(s, ",")
		if dot := strings.LastIndexByte(head, '.'); dot >= 0 {
			r.kernelStrings[s[:dot]] = s[dot+1:]
		}
	}
}

// argTexts returns what such a string says of each parameter of f, or nil.
func (r *reader) argTexts(kind string, f *ir.Func) []string {
	var texts []string
	list, start, depth := r.kernelStrings[kind+"."+f.Name], 0, 0
	for i, c := range []byte(list) {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case c == ',' && depth == 0:
			texts, start = append(texts, list[start:i]), i+1
		}
	}
	if len(texts) != len(f.Params) {
		return nil
	}
	return texts
}

// describeParams says what the source of a kernel said of its parameters, given their types.
func (r *reader) describeParams(f *ir.Func, types []uint32) {
	names, qualifiers := r.argTexts(argTypes, f), r.argTexts(argQualifiers, f)
	access := make([]string, len(f.Params))
	for i := range f.Params {
		p, t := &f.Params[i], f.Type(f.Params[i].Value)
		pointee := ir.Void
		if r.instOf(types[i]).op == spec.OpTypePointer {
			pointee = r.pointee(types[i])
		}
		switch {
		case names != nil:
			p.TypeName = names[i]
		case r.Env == Devices: // a guess of the sign would refuse good arguments
		case p.Attrs.Has("byval"):
			p.TypeName = r.sourceType(pointee)
		case t.IsPtr():
			p.TypeName = r.sourceType(pointee) + "*"
		default:
			p.TypeName = r.sourceType(t)
		}
		if t.IsPtr() && !p.Attrs.Has("byval") && (pointee.Kind() != ir.KindStruct || !r.types.Info(pointee).Opaque) {
			p.Pointee = pointee
		}
		p.ReadOnly = t == ir.Ptr(ir.Constant) || qualifiers != nil && strings.Contains(qualifiers[i], "const")
		if access[i] = "none"; t.Kind() == ir.KindHandle {
			if h := r.types.Info(t); len(h.Ints) > 0 && (h.Name == imageHandle || h.Name == handlePrefix+"Pipe") {
				access[i] = accessQualifiers[min(h.Ints[len(h.Ints)-1], 2)]
			}
		}
	}
	if r.Env == Devices {
		return
	}
	list := func(kind string, node func(i int, p ir.Param) ir.MD) {
		nodes := make([]ir.MD, len(f.Params))
		for i, p := range f.Params {
			nodes[i] = node(i, p)
		}
		attach(&f.Meta.Attached, kind, r.tuple(nodes...))
	}
	list("kernel_arg_addr_space", func(i int, p ir.Param) ir.MD {
		if t := f.Type(p.Value); t.IsPtr() {
			return r.number(uint32(t.Space()))
		}
		return r.number(bit(access[i] != "none")) // images and pipes are global
	})
	list("kernel_arg_access_qual", func(i int, _ ir.Param) ir.MD { return r.stringNode(access[i]) })
	list(argTypes, func(_ int, p ir.Param) ir.MD { return r.stringNode(p.TypeName) })
	list("kernel_arg_base_type", func(_ int, p ir.Param) ir.MD { return r.stringNode(p.TypeName) })
	list(argQualifiers, func(i int, p ir.Param) ir.MD {
		if qualifiers != nil {
			return r.stringNode(qualifiers[i])
		}
		return r.stringNode(qualifiersOf(p))
	})
	list("kernel_arg_name", func(_ int, p ir.Param) ir.MD { return r.stringNode(f.ValueName(p.Value)) })
}

var accessQualifiers = [...]string{"read_only", "write_only", "read_write"}

func qualifiersOf(p ir.Param) string {
	var words []string
	if p.Attrs.Has("noalias") {
		words = append(words, "restrict")
	}
	if p.ReadOnly {
		words = append(words, "const")
	}
	return strings.Join(words, " ")
}

// sourceType spells t in OpenCL C, as far as its type in SPIR-V tells.
func (r *reader) sourceType(t ir.Type) string {
	switch {
	case t.Kind() == ir.KindHandle:
		if name, _ := openCLName(r.types.Info(t)); name != "" {
			return name + "_t"
		}
		return r.types.Info(t).Name
	case t.Kind() == ir.KindStruct:
		return strings.Replace(r.types.Info(t).Name, ".", " ", 1)
	case t.IsInt() || t.IsFloat():
		return sourceName(t, true)
	}
	return "void"
}
