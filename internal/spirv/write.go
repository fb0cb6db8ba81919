package spirv

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/pointee"
	"github.com/weftcompute/weft/internal/spirv/legal"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// WriteOptions are the options of [Write].
type WriteOptions struct {
	// MaxVersion is the greatest version to write; zero is the latest. A module states the least that it needs.
	MaxVersion spec.Version
	Extensions Extensions
	// UnknownIntrinsics has the prefixes, such as "llvm.genx.", of intrinsics that may stay imports.
	UnknownIntrinsics []string
	// Lines keeps the source line of each instruction.
	Lines       bool
	Contraction Contraction
}

// A Contraction says where a driver may fuse a multiply and an add. SPIR-V says so for a whole kernel.
type Contraction uint8

// The choices.
const (
	ContractAllowed Contraction = iota // in kernels whose IR allows it wherever it could happen
	ContractNever
	ContractAlways
)

// Write returns m as SPIR-V, and leaves it as it is. Its address spaces must be
// SPIR's, as those of a linked module are. It has 32 bits if its triple says so.
func Write(m *ir.Module, opts WriteOptions) (data []byte, err error) {
	if opts.MaxVersion == 0 {
		opts.MaxVersion = spec.Latest
	}
	w := &writer{WriteOptions: opts, m: m, size: ir.I64, bound: 1}
	defer catch(&err, w.where)
	if arch, _, _ := strings.Cut(m.Triple, "-"); arch == "spir" || strings.HasPrefix(arch, "spirv32") {
		w.size = ir.I32
	}
	if w.m, err = legal.Module(m, w.target()); err != nil {
		return nil, err
	}
	w.pointees = pointee.Infer(w.m)
	w.types = w.pointees.Types
	w.needs.init()
	w.declarations.init(w.m)
	for _, c := range [...]uint32{spec.CapabilityAddresses, spec.CapabilityLinkage, spec.CapabilityKernel} {
		w.capability(c)
	}
	w.module()
	return w.assemble(), nil
}

// target says what the writer takes, given its options.
func (w *writer) target() legal.Target {
	return legal.Target{
		PointerBits:    w.size.Bits(),
		AnyWidth:       w.canUse(spec.CapabilityArbitraryPrecisionIntegersALTERA),
		Int4:           w.canUse(spec.CapabilityInt4TypeINTEL),
		AnyLength:      w.canUse(spec.CapabilityLongVectorEXT) || w.canUse(spec.CapabilityVectorAnyINTEL),
		PreferLength:   w.isAskedFor(spec.CapabilityLongVectorEXT) || w.isAskedFor(spec.CapabilityVectorAnyINTEL),
		PointerVectors: w.canUse(spec.CapabilityMaskedGatherScatterINTEL),
		HasIntrinsic:   w.hasIntrinsic,
		HasAtomic:      w.hasAtomic,
	}
}

type writer struct {
	WriteOptions
	m        *ir.Module
	pointees *pointee.Info
	types    *ir.Types // those of m, and more
	size     ir.Type   // size_t
	bound    uint32

	genericAtomics bool // some atomic instruction takes a generic pointer

	// The sections of the module that grow as functions are written.
	modes, texts, names, annotations, globals, imports section
	bodies                                             []section

	needs
	declarations
	scope
	function
}

// A section is a list of instructions.
type section []uint32

func (s *section) add(op spec.Op, words ...uint32) {
	if len(words) >= maxWords {
		failf("%v would have more than the %d words that an instruction can have", op, maxWords)
	}
	*s = append(append(*s, uint32(len(words)+1)<<16|uint32(op)), words...)
}

// addResult adds an instruction that starts with a type and a result.
func (s *section) addResult(op spec.Op, typ, id uint32, words ...uint32) {
	if len(words)+2 >= maxWords {
		s.add(op, append(words[:len(words):len(words)], typ, id)...)
	}
	*s = append(append(*s, uint32(len(words)+3)<<16|uint32(op), typ, id), words...)
}

// appendString adds the words of a literal string, which ends at any NUL in it.
func appendString(words []uint32, s string) []uint32 {
	s, _, _ = strings.Cut(s, "\x00")
	for ; len(s) >= 4; s = s[4:] {
		words = append(words, uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24)
	}
	var last [4]byte
	copy(last[:], s)
	return append(words, binary.LittleEndian.Uint32(last[:]))
}

func (w *writer) where() string {
	if w.f == nil || w.f == w.m.Data {
		return w.m.Name
	}
	return w.m.Where(w.pos) + ": in " + w.f.Name
}

func (w *writer) newID() uint32 {
	w.bound++
	return w.bound - 1
}

// name gives id a name for people to read.
func (w *writer) name(id uint32, name string) {
	const longest = 1 << 14
	if name != "" {
		var room [16]uint32
		w.names.add(spec.OpName, appendString(append(room[:0], id), name[:min(len(name), longest)])...)
	}
}

func (w *writer) text(s string) uint32 {
	id := w.newID()
	w.texts.add(spec.OpString, appendString([]uint32{id}, s)...)
	return id
}

func (w *writer) decorate(id, kind uint32, operands ...uint32) {
	w.needEnumerant(spec.Decoration, kind)
	var room [8]uint32
	w.annotations.add(spec.OpDecorate, append(append(room[:0], id, kind), operands...)...)
}

// assemble returns the bytes of the module.
func (w *writer) assemble() []byte {
	entryPoints := w.entryPoints() // they settle the version
	head := section{spec.Magic, uint32(w.version>>4)<<16 | uint32(w.version&15)<<8, 0, w.bound, 0}
	for _, c := range w.capabilities {
		head.add(spec.OpCapability, c)
	}
	for _, name := range w.extensions {
		head.add(spec.OpExtension, appendString(nil, name)...)
	}
	head.add(spec.OpExtInstImport, appendString([]uint32{w.openCLSet}, "OpenCL.std")...)
	const openCLModel = 2
	head.add(spec.OpMemoryModel, spec.AddressingModelPhysical32+bit(w.size == ir.I64), openCLModel)

	sections := slices.Concat([]section{head, entryPoints, w.modes, w.texts, w.source(), w.names, w.annotations, w.globals, w.imports}, w.bodies)
	words := 0
	for _, s := range sections {
		words += len(s)
	}
	data := make([]byte, 0, 4*words)
	for _, s := range sections {
		for _, word := range s {
			data = binary.LittleEndian.AppendUint32(data, word)
		}
	}
	return data
}
