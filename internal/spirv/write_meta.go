package spirv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file writes what metadata and attributes say. Where that needs a version or
// an extension that is not allowed, it is left out, as llvm-spirv does.

func (w *writer) namedNodes(name string) []ir.MD {
	for _, list := range w.m.Meta.Named {
		if list.Name == name {
			return list.Nodes
		}
	}
	return nil
}

// words returns the integers and strings of a tuple, as literals. It skips anything else.
func (w *writer) words(tuple *ir.MDNode) (words []uint32) {
	for _, field := range tuple.Fields {
		n := w.m.Meta.Node(field.Node)
		if bits, ok := w.m.Data.ConstBits(n.Value); ok {
			words = append(words, uint32(bits))
		} else if n.Kind == ir.MDString {
			words = appendString(words, n.Text)
		}
	}
	return words
}

func (w *writer) source() (s section) {
	words := []uint32{spec.SourceLanguageOpenCL_C, 300000}
	if nodes := w.namedNodes("spirv.Source"); nodes != nil {
		copy(words, w.words(w.m.Meta.Node(nodes[0])))
	} else if nodes := w.namedNodes("opencl.ocl.version"); nodes != nil {
		version := append(w.words(w.m.Meta.Node(nodes[0])), 0, 0)
		words[1] = version[0]*100000 + version[1]*1000
	}
	if w.genericAtomics { // Intel's CPU runtime reads any other language as OpenCL C 1.2, which has none
		words = []uint32{spec.SourceLanguageOpenCL_CPP, 100000}
	}
	if !w.can(spec.SourceLanguage.Values().Find(words[0])) {
		words[0] = spec.SourceLanguageUnknown
	}
	s.add(spec.OpSource, words...)
	return s
}

// fits reports whether words are an enumerant of kind with its operands, which the options allow.
func (w *writer) fits(kind spec.Kind, words []uint32) bool {
	if len(words) == 0 {
		return false
	}
	e := kind.Values().Find(words[0])
	if !w.can(e) {
		return false
	}
	isOpen := strings.ContainsAny(string(e.Operands), "s*")
	return len(words)-1 == e.Operands.Required() || isOpen && len(words) > e.Operands.Required()
}

func (w *writer) decorateIfAllowed(id uint32, words ...uint32) {
	if w.fits(spec.Decoration, words) && !strings.Contains(string(spec.Decoration.Values().Find(words[0]).Operands), string(spec.ID)) {
		w.decorate(id, words[0], words[1:]...)
	}
}

// listedDecorations writes those of a !spirv.Decorations.
func (w *writer) listedDecorations(id uint32, list *ir.MDNode) {
	for _, field := range list.Fields {
		if words := w.words(w.m.Meta.Node(field.Node)); len(words) > 0 && !hasForm(words[0]) {
			w.decorateIfAllowed(id, words...)
		}
	}
}

// attributeDecorations has the attributes of Intel's compilers that are decorations. A number goes with those that take one.
var attributeDecorations = [...]struct {
	key  string
	kind uint32
}{
	{"referenced-indirectly", spec.DecorationReferencedIndirectlyINTEL}, {"VCFunction", spec.DecorationVectorComputeFunctionINTEL},
	{"VCStackCall", spec.DecorationStackCallINTEL}, {"VCSIMTCall", spec.DecorationSIMTCallINTEL},
	{"VCCallable", spec.DecorationVectorComputeCallableFunctionINTEL}, {"VCGlobalVariable", spec.DecorationVectorComputeVariableINTEL},
	{"VCByteOffset", spec.DecorationGlobalVariableOffsetINTEL}, {"VCVolatile", spec.DecorationVolatile},
}

// withValue returns kind, followed by the number in a if it has one.
func withValue(kind uint32, a ir.Attr) []uint32 {
	if n, err := strconv.ParseUint(a.Value, 10, 32); err == nil {
		return []uint32{kind, uint32(n)}
	}
	return []uint32{kind}
}

func (w *writer) symbolDecorations(id uint32, s *ir.Symbol) {
	w.listedDecorations(id, w.m.Meta.Node(s.Meta.Attached.Find("spirv.Decorations")))
	for _, a := range s.Attrs {
		for _, d := range attributeDecorations {
			if a.Key == d.key {
				w.decorateIfAllowed(id, withValue(d.kind, a)...)
			}
		}
	}
}

// instructionDecorations writes those that the metadata of an instruction asks for.
func (w *writer) instructionDecorations(id uint32, note *ir.Note) {
	w.listedDecorations(id, w.m.Meta.Node(note.Attached.Find("spirv.Decorations")))
}

// listedModes returns the words of the modes in !spirv.ExecutionMode, by kernel.
func (w *writer) listedModes() map[*ir.Func][][]uint32 {
	modes := map[*ir.Func][][]uint32{}
	for _, id := range w.namedNodes("spirv.ExecutionMode") {
		if in, words := w.m.Data.Inst(w.m.Meta.Operand(id, 0).Value), w.words(w.m.Meta.Node(id)); in.Op == ir.OpFuncAddr && len(words) > 0 {
			f := w.m.Funcs[in.Aux]
			modes[f] = append(modes[f], words)
		}
	}
	return modes
}

func (w *writer) kernelModes(f *ir.Func, id uint32, listed [][]uint32) {
	var written [][]uint32
	mode := func(words ...uint32) {
		// Only the modes for a width of floats come more than once.
		same := func(other []uint32) bool { return other[0] == words[0] && (len(words) != 2 || other[1] == words[1]) }
		if !w.fits(spec.ExecutionMode, words) || slices.ContainsFunc(written, same) {
			return
		}
		written = append(written, words)
		w.needEnumerant(spec.ExecutionMode, words[0])
		op, operands := spec.OpExecutionMode, append([]uint32{id}, words...)
		if strings.Contains(string(spec.ExecutionMode.Values().Find(words[0]).Operands), string(spec.ID)) {
			if op = spec.OpExecutionModeId; !w.can(op.Entry()) || words[0] == spec.ExecutionModeFPFastMathDefault {
				return
			}
			w.need(op.Entry())
			copy(operands[2:], mapped(words[1:], func(n uint32) uint32 { return w.uint(n).id }))
		}
		w.modes.add(op, operands...)
	}
	attached := func(kind string, number uint32, operands int) {
		if node := f.Meta.Attached.Find(kind); node != 0 {
			mode(append([]uint32{number}, append(w.words(w.m.Meta.Node(node)), 1, 1, 1)[:operands]...)...)
		}
	}
	if size := f.ReqdGroupSize; size != [3]int{} {
		mode(spec.ExecutionModeLocalSize, uint32(size[0]), uint32(size[1]), uint32(size[2]))
	}
	if size := uint32(f.ReqdSubGroup); size != 0 {
		w.needEnumerant(spec.ExecutionMode, spec.ExecutionModeSubgroupSize) // the code depends on it
		mode(spec.ExecutionModeSubgroupSize, size)
	}
	attached("work_group_size_hint", spec.ExecutionModeLocalSizeHint, 3)
	attached("max_work_group_size", spec.ExecutionModeMaxWorkgroupSizeINTEL, 3)
	attached("max_global_work_dim", spec.ExecutionModeMaxWorkDimINTEL, 1)
	attached("no_global_work_offset", spec.ExecutionModeNoGlobalOffsetINTEL, 0)
	attached("num_simd_work_items", spec.ExecutionModeNumSIMDWorkitemsINTEL, 1)
	attached("scheduler_target_fmax_mhz", spec.ExecutionModeSchedulerTargetFmaxMhzINTEL, 1)
	if hint := w.m.Meta.Operand(f.Meta.Attached.Find("vec_type_hint"), 0).Value; hint != ir.None {
		if t := w.m.Data.Type(hint); slices.Contains(hintTypes[:], t.Elem()) {
			mode(spec.ExecutionModeVecTypeHint, uint32(slices.Index(hintTypes[:], t.Elem()))|uint32(t.Lanes())<<16)
		}
	}
	switch registers := f.Meta.Attached.Find("MaximumRegisters"); w.m.Meta.Operand(registers, 0).Kind {
	case ir.MDConstant:
		attached("MaximumRegisters", spec.ExecutionModeMaximumRegistersINTEL, 1)
	case ir.MDString:
		mode(spec.ExecutionModeNamedMaximumRegistersINTEL, 0)
	}
	for _, a := range f.Attrs {
		switch a.Key {
		case "VCSLMSize":
			mode(withValue(spec.ExecutionModeSharedLocalMemorySizeINTEL, a)...)
		case "VCNamedBarrierCount":
			mode(withValue(spec.ExecutionModeNamedBarrierCountINTEL, a)...)
		case "VCFloatControl":
			floatControlModes(append(withValue(0, a), 0)[1], mode)
		}
	}
	for _, words := range listed {
		mode(words...)
	}
}

// floatControlModes gives the modes that the control register of Intel's GPUs stands for.
func floatControlModes(register uint32, mode func(...uint32)) {
	rounding := [...]uint32{
		spec.ExecutionModeRoundingModeRTE, spec.ExecutionModeRoundingModeRTPINTEL,
		spec.ExecutionModeRoundingModeRTNINTEL, spec.ExecutionModeRoundingModeRTZ,
	}[register>>4&3]
	for _, f := range [...]struct{ width, keepsSubnormals uint32 }{{64, 1 << 6}, {32, 1 << 7}, {16, 1 << 10}} {
		mode(rounding, f.width)
		mode(spec.ExecutionModeFloatingPointModeIEEEINTEL-register&1, f.width)
		mode(spec.ExecutionModeDenormFlushToZero-bit(register&f.keepsSubnormals != 0), f.width)
	}
}

// kernelStrings keeps the types of a kernel's parameters, since those of SPIR-V have no sign.
func (w *writer) kernelStrings(f *ir.Func) {
	const longest = 1 << 16
	types, qualifiers := argTypes+"."+f.Name+".", argQualifiers+"."+f.Name+"."
	for i, p := range f.Params {
		if p.TypeName == "" || strings.Contains(p.TypeName, ".") || len(types) > longest {
			return
		}
		qualifier := qualifiersOf(p)
		if listed := f.Meta.Attached.Find(argQualifiers); listed != 0 {
			qualifier = w.m.Meta.Operand(listed, i).Text
		}
		types, qualifiers = types+p.TypeName+",", qualifiers+qualifier[:min(len(qualifier), 32)]+","
	}
	if len(f.Params) > 0 {
		w.text(types)
		w.text(qualifiers)
	}
}

// floatWord returns the literal of a number in text, such as "2.5f".
func floatWord(text string) uint32 {
	x, _ := strconv.ParseFloat(strings.TrimSuffix(text, "f"), 32)
	return uint32(ir.FloatBits(ir.F32, x))
}
