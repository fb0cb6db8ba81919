package weft

import (
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/param"
	"github.com/weftcompute/weft/internal/source"
)

// A Program is a set of kernels on a device. They share its program-scope
// variables. The collector frees it, like any other value.
type Program struct {
	device  *Device
	module  *ir.Module
	texts   []source.File // for reports
	impl    device.Program
	kernels map[string]func() (*Kernel, error)
	output  io.Writer
	checks  device.Checks
}

// Compile compiles OpenCL C, LLVM IR or SPIR-V, and knows which from the content.
// An error in the source reads "source:line:column: message", then shows the line.
func Compile(source string, options ...Option) (*Program, error) {
	return CompileFiles([]File{{"source", source}}, options...)
}

// A File is one source of a program.
type File struct {
	Name   string // for messages; #include "..." looks beside it first
	Source string
}

// CompileFiles compiles several files, in any mix of formats, and links them.
func CompileFiles(files []File, options ...Option) (*Program, error) {
	var c config
	for _, o := range options {
		o(&c)
	}
	sources := make([]source.File, len(files))
	for i, f := range files {
		sources[i] = source.File{Name: f.Name, Data: []byte(f.Source)}
	}
	if err := source.Specialise(sources, c.constants); err != nil {
		return nil, err
	}
	m, texts, err := source.BuildKeeping(c.clc, sources...)
	if err != nil {
		return nil, err
	}
	p := &Program{module: m, texts: texts, output: c.output, checks: c.checks, kernels: map[string]func() (*Kernel, error){}}
	if p.device, err = orDefault(c.device); err != nil {
		return nil, err
	}
	runner := p.device.impl
	if c.check {
		if runner.Info().GPU {
			return nil, fmt.Errorf("the option Check runs kernels on the interpreter, and cannot be used with %v", p.device)
		}
		runner = interp.NewChecker() // which works in the same memory
	}
	if p.impl, err = runner.Load(m); err != nil {
		return nil, err
	}
	for _, f := range source.Kernels(m) {
		p.kernels[f.Name] = sync.OnceValues(func() (*Kernel, error) { return newKernel(p, f) })
	}
	return p, nil
}

// Device returns the device that p's kernels run on.
func (p *Program) Device() *Device { return p.device }

// Kernel returns the kernel of that name, or says what in it the device cannot run.
func (p *Program) Kernel(name string) (*Kernel, error) {
	if get := p.kernels[name]; get != nil {
		return get()
	}
	_, err := source.Kernel(p.module, name)
	return nil, err
}

// Kernels describes p's kernels.
func (p *Program) Kernels() []Signature {
	var all []Signature
	for _, f := range source.Kernels(p.module) {
		all = append(all, signatureOf(f))
	}
	return all
}

// A Signature describes a kernel.
type Signature struct {
	Name   string
	Params []Param
	Group  [3]int // its reqd_work_group_size; zeros if it takes any
}

// A Param is a parameter of a kernel.
type Param struct {
	Name string // or its index, if the source gives no name
	Type string // in OpenCL C: "uint", "global const float*", "local int*"
}

func signatureOf(f *ir.Func) Signature {
	s := Signature{Name: f.Name, Group: f.ReqdGroupSize}
	for _, p := range param.Of(f) {
		s.Params = append(s.Params, Param{p.Name, p.Type})
	}
	return s
}

// String spells s as OpenCL C declares it.
func (s Signature) String() string {
	params := make([]string, len(s.Params))
	for i, p := range s.Params {
		params[i] = p.Type + " " + p.Name
	}
	return fmt.Sprintf("%s(%s)", s.Name, strings.Join(params, ", "))
}

// An Option changes how a program is compiled.
type Option func(*config)

type config struct {
	constants []source.Constant
	device    *Device
	output    io.Writer
	checks    device.Checks
	check     bool
	clc       clc.Options
}

// On chooses the device that the program runs on. Nil is the default device.
func On(d *Device) Option { return func(c *config) { c.device = d } }

// Define defines a macro of OpenCL C. A float32 becomes a float and a float64 a
// double, even if it is whole. Any other value is spelled as [fmt.Sprint] does.
func Define(name string, value any) Option {
	return func(c *config) { c.clc.Defines = append(c.clc.Defines, name+"="+spell(value)) }
}

func spell(value any) string {
	switch x := value.(type) {
	case float32:
		return spellFloat(float64(x), 32, "f")
	case float64:
		return spellFloat(x, 64, "")
	}
	return fmt.Sprint(value)
}

func spellFloat(x float64, bits int, suffix string) string {
	switch {
	case math.IsNaN(x):
		return "NAN"
	case math.IsInf(x, 1):
		return "INFINITY"
	case math.IsInf(x, -1):
		return "-INFINITY"
	}
	return strconv.FormatFloat(x, 'e', -1, bits) + suffix
}

// SpecConstant sets a specialisation constant of SPIR-V, which must be as large as the value.
func SpecConstant[T bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](id uint32, value T) Option {
	var bits [8]byte
	size, _ := binary.Encode(bits[:], binary.LittleEndian, value) // every T fits
	constant := source.Constant{ID: id, Size: size, Bits: binary.LittleEndian.Uint64(bits[:])}
	return func(c *config) { c.constants = append(c.constants, constant) }
}

// Std chooses the version of OpenCL C, such as "CL1.2". The default is CL3.0
// with the generic address space.
func Std(version string) Option { return func(c *config) { c.clc.Std = version } }

// Includes lets #include read from fsys: in the given folders, or if there are
// none, at its root. Without this option a source can read no file.
func Includes(fsys fs.FS, dirs ...string) Option {
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	read := func(name string) (string, error) {
		name = path.Clean(filepath.ToSlash(name))
		if !fs.ValidPath(name) {
			return "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		data, err := fs.ReadFile(fsys, name)
		return string(data), err
	}
	return func(c *config) { c.clc.IncludeDirs, c.clc.ReadFile = dirs, read }
}

// Warnings has report called with each of the compiler's warnings.
func Warnings(report func(message string)) Option { return func(c *config) { c.clc.Warn = report } }

// Output sends what the program's kernels print with printf to w, instead of to
// standard output. A launch writes when it ends, and no two write at once.
func Output(w io.Writer) Option {
	if w == nil {
		return func(c *config) { c.output = nil }
	}
	locked := &lockedWriter{w: w}
	return func(c *config) { c.output = locked }
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
