package spirv

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// An Env is a consumer of the IR, which decides how builtins are spelled.
type Env uint8

// The environments.
const (
	Devices  Env = iota // weft's own: as OpenCL20, but what no device honours is refused
	OpenCL12            // the builtins of OpenCL C where it has them, otherwise as Friendly
	OpenCL20
	Friendly // __spirv_ functions
)

// ReadOptions are the options of [Read].
type ReadOptions struct {
	Env Env
	// SpecConstants gives the bits of specialisation constants, by SpecId. Others keep their defaults.
	SpecConstants map[uint32]uint64
}

// The reader's limits.
const (
	maxBound = 4_194_303 // or the number of words, if that is greater
	maxDepth = 256       // of types and constants
	maxWidth = 1 << 16
	// Constants, decorations and logical copies may be expanded to this many
	// members in all, and 16 more for each word of the module.
	maxExpansion = 1 << 22
)

// Read returns the verified IR of a module.
func Read(name string, data []byte, opts ReadOptions) (m *ir.Module, err error) {
	r := newReader(name, opts)
	defer catch(&err, r.where)
	r.scan(data)
	r.finishSymbols()
	for _, b := range r.bodies {
		r.function(b)
	}
	for _, pair := range r.aliases {
		defineAlias(pair[0], pair[1])
	}
	if r.Env != Devices && len(r.m.Files) > 0 {
		r.lineTables()
	}
	if err := ir.Verify(r.m); err != nil {
		return nil, err
	}
	return r.m, nil
}

// A SpecConstant is a specialisation constant that can be set.
type SpecConstant struct {
	ID   uint32
	Type ir.Type
}

// SpecConstants lists the specialisation constants of a module.
func SpecConstants(name string, data []byte) (list []SpecConstant, err error) {
	r := newReader(name, ReadOptions{Env: Friendly})
	defer catch(&err, r.where)
	r.scan(data)
	return r.settable, nil
}

type reader struct {
	ReadOptions
	m      *ir.Module
	types  *ir.Types
	size   ir.Type // size_t
	words  []uint32
	text   string // the same, in little-endian bytes
	at     int    // the word of the instruction being read
	budget int    // see maxExpansion
	shapes [512]shape

	isShader, isKernel bool // by its capabilities
	// llvm-spirv gives the atomics of OpenCL 1 the scope of a work-group, though they are device-wide.
	narrowAtomics bool

	defs        []def // by id
	decorations []decoration
	settable    []SpecConstant
	symbols

	// What is being built: a function's body, or the constants of m.Data.
	ir.Builder
	owner uint32 // the id of that function, or dataOwner
	depth int    // in a constant
	body
}

const dataOwner = ^uint32(0)

// A def is what is known of an id.
type def struct {
	at          uint32 // the word of its instruction
	name        uint32 // the word of its OpName's string
	decorations uint32 // the last of a list; see reader.decorations
	typ         ir.Type
	owner       uint32   // in which value holds
	value       ir.Value // also a label's block, or how deep a type nests
}

// An inst is a view of an instruction.
type inst struct {
	op      spec.Op
	typ, id uint32
	args    []uint32
}

type shape struct {
	known, typed, named bool
	required            uint8
}

func newReader(name string, opts ReadOptions) *reader {
	r := &reader{ReadOptions: opts, m: ir.NewModule(name), decorations: make([]decoration, 1), owner: dataOwner}
	r.types, r.F = &r.m.Types, r.m.Data
	r.symbols.init()
	return r
}

func (r *reader) where() string {
	if r.at == 0 {
		return r.m.Name
	}
	return fmt.Sprintf("%s: %v at word %d", r.m.Name, spec.Op(r.words[r.at]), r.at)
}

func (r *reader) spend(n int) {
	if r.budget -= n; r.budget < 0 {
		failf("constants, decorations and copies expand past the limit of %d members", maxExpansion+16*len(r.words))
	}
}

// load checks the header, and takes the words in their right byte order.
func (r *reader) load(data []byte) {
	switch {
	case !Is(data):
		failf("this is not SPIR-V")
	case len(data) < 4*headerWords || len(data)%4 != 0:
		failf("the SPIR-V is cut short")
	}
	r.words = make([]uint32, len(data)/4)
	for i := range r.words {
		r.words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	if r.words[0] != spec.Magic {
		data = make([]byte, 0, len(data))
		for i, w := range r.words {
			r.words[i] = bits.ReverseBytes32(w)
			data = binary.BigEndian.AppendUint32(data, w)
		}
	}
	r.text, r.budget = string(data), maxExpansion+16*len(r.words)
	if major, minor := r.words[1]>>16, r.words[1]>>8&0xff; major != 1 || minor > uint32(spec.Latest&15) {
		failf("SPIR-V %d.%d is not supported; the latest is %v", major, minor, spec.Latest)
	}
	bound := int(r.words[3])
	if limit := max(maxBound, len(r.words)); bound > limit {
		failf("the id bound %d is over the limit of %d", bound, limit)
	}
	r.defs = make([]def, bound)
}

// scan finds each id's instruction, and reads all but the bodies of functions and the values of constants.
func (r *reader) scan(data []byte) {
	r.load(data)
	inFunction := false
	for at := headerWords; at < len(r.words); at = r.next(at) {
		r.at = at
		if n := int(r.words[at] >> 16); n == 0 || at+n > len(r.words) {
			failf("its length is wrong, or the file is cut short")
		}
		in := r.inst(at)
		if r.shape(in.op).named {
			d := r.def(in.id)
			if d.at != 0 {
				failf("%%%d is defined twice", in.id)
			}
			d.at = uint32(at)
		}
		switch {
		case in.op == spec.OpFunction && !inFunction:
			r.declareFunction(in)
			inFunction = true
		case in.op == spec.OpFunctionEnd && inFunction:
			r.bodies[len(r.bodies)-1].end, inFunction = at, false
		case in.op == spec.OpLabel && inFunction:
			b := &r.bodies[len(r.bodies)-1]
			d := r.def(in.id)
			d.owner, d.value = b.id, ir.Value(b.blocks)
			b.blocks++
		case inFunction:
			r.bodies[len(r.bodies)-1].insts++
		default:
			r.declaration(in)
		}
	}
	switch r.at = 0; {
	case inFunction:
		failf("the SPIR-V is cut short in a function")
	case r.size == ir.Void:
		failf("the module has no OpMemoryModel")
	}
}

func (r *reader) next(at int) int { return at + int(r.words[at]>>16) }

func (r *reader) shape(op spec.Op) shape {
	if int(op) < len(r.shapes) && r.shapes[op].known {
		return r.shapes[op]
	}
	e := op.Entry()
	if e == nil {
		failf("the instruction is unknown, or only for shaders")
	}
	s := shape{known: true, required: uint8(e.Operands.Required())}
	if s.typed, s.named = e.Operands.Result(); int(op) < len(r.shapes) {
		r.shapes[op] = s
	}
	return s
}

// inst returns the instruction at a word. It has the operands that the grammar requires.
func (r *reader) inst(at int) inst {
	in := inst{op: spec.Op(r.words[at]), args: r.words[at+1 : r.next(at)]}
	s := r.shape(in.op)
	if len(in.args) < int(s.required) {
		failf("it has too few operands")
	}
	if s.typed {
		in.typ, in.args = in.args[0], in.args[1:]
	}
	if s.named {
		in.id, in.args = in.args[0], in.args[1:]
	}
	return in
}

func (r *reader) def(id uint32) *def {
	if id == 0 || int(id) >= len(r.defs) {
		failf("the id %d is out of bounds", id)
	}
	return &r.defs[id]
}

// instOf returns the instruction that defines id.
func (r *reader) instOf(id uint32) inst {
	at := r.def(id).at
	if at == 0 {
		failf("%%%d is not defined", id)
	}
	return r.inst(int(at))
}

// offset returns the index in r.words of the first of args, which is a part of them.
func (r *reader) offset(args []uint32) int { return len(r.words) - cap(args) }

// str returns the string that args starts with, and the words after it.
func (r *reader) str(args []uint32) (string, []uint32) {
	s, _, ended := strings.Cut(r.text[4*r.offset(args):][:4*len(args)], "\x00")
	if !ended {
		failf("a string has no end")
	}
	return s, args[len(s)/4+1:]
}

func (r *reader) name(id uint32) string {
	at := r.def(id).name
	if at == 0 {
		return ""
	}
	s, _ := r.str(r.words[at:])
	return s
}

// continued returns the operands of the instruction that defines id, with those of the
// instructions of kind more that follow it.
func (r *reader) continued(in inst, more spec.Op) []uint32 {
	args := in.args
	for at := r.next(int(r.def(in.id).at)); at < len(r.words) && spec.Op(r.words[at]) == more; at = r.next(at) {
		if r.next(at) == at || r.next(at) > len(r.words) {
			break // scan reports it
		}
		args = append(args[:len(args):len(args)], r.inst(at).args...)
		r.spend(len(args))
	}
	return args
}

// declaration reads an instruction that stands outside functions.
func (r *reader) declaration(in inst) {
	switch a := in.args; in.op {
	case spec.OpCapability:
		r.isShader = r.isShader || a[0] == spec.CapabilityShader
		r.isKernel = r.isKernel || a[0] == spec.CapabilityKernel
	case spec.OpMemoryModel:
		if r.isShader && !r.isKernel {
			failf("this is a shader; weft reads only kernels")
		}
		r.memoryModel(a[0], a[1])
	case spec.OpSource:
		r.source(a[0], a[1])
	case spec.OpName:
		r.str(a[1:])
		r.def(a[0]).name = uint32(r.offset(a[1:]))
	case spec.OpString:
		r.kernelString(a)
	case spec.OpEntryPoint:
		r.entryPoints = append(r.entryPoints, r.at)
	case spec.OpExecutionMode, spec.OpExecutionModeId:
		r.modes = append(r.modes, r.at)
	case spec.OpDecorate, spec.OpDecorateId, spec.OpDecorateString:
		r.decorate(a[0], a[1:])
	case spec.OpGroupDecorate:
		for _, target := range a[1:] {
			for words := range r.decorationsOf(a[0]) {
				r.spend(1)
				r.decorate(target, words)
			}
		}
	case spec.OpTypeForwardPointer:
		r.def(a[0]).typ = ir.Ptr(r.space(a[1]))
	case spec.OpVariable, spec.OpUntypedVariableKHR:
		r.declareVariable(in)
	case spec.OpSpecConstant, spec.OpSpecConstantTrue, spec.OpSpecConstantFalse:
		if id := r.decoration(in.id, spec.DecorationSpecId); id != nil {
			r.settable = append(r.settable, SpecConstant{id[0], r.typ(in.typ)})
		}
	default:
		if isType(in.op) && in.id != 0 {
			r.declareType(in)
		}
	}
}

func isType(op spec.Op) bool { return strings.HasPrefix(op.Entry().Name(), "Type") }

func (r *reader) memoryModel(addressing, model uint32) {
	const layout = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
	switch addressing {
	case spec.AddressingModelPhysical32:
		r.size, r.m.Triple, r.m.DataLayout = ir.I32, "spir-unknown-unknown", "e-p:32:32-"+layout
	case spec.AddressingModelPhysical64, spec.AddressingModelLogical:
		r.size, r.m.Triple, r.m.DataLayout = ir.I64, "spir64-unknown-unknown", "e-"+layout
	default:
		failf("addressing model %d is not supported", addressing)
	}
	r.named("spirv.MemoryModel", r.numbers(addressing, model))
}

func (r *reader) source(language, version uint32) {
	const llvmSPIRV = 6
	r.narrowAtomics = r.words[2]>>16 == llvmSPIRV && language == spec.SourceLanguageOpenCL_C
	r.named("spirv.Source", r.numbers(language, version))
	if language == spec.SourceLanguageOpenCL_C && version != 0 {
		r.named("opencl.ocl.version", r.numbers(version/100000, version/1000%100))
	}
}
