package icd

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/internal/spirv"
)

// A Program is source, SPIR-V, binaries or the result of linking, with a build for each device.
type Program struct {
	object
	ctx     *Context
	devices []*Device
	source  string
	il      []byte
	linked  bool         // it has neither
	kernels atomic.Int32 // that are alive

	mu        sync.Mutex
	builds    []*build // beside devices
	settable  []spirv.SpecConstant
	constants map[uint32]uint64
}

// A build is what a program is on one device. It is replaced, never changed.
type build struct {
	status       int32
	kind         uint32 // a binary type
	options, log string
	argInfo      bool // some of it was compiled with -cl-kernel-arg-info

	modules []*ir.Module           // an executable's one, or those still to be linked
	entries []*entry               // of an executable
	binary  func() ([]byte, error) // made when first asked for
}

// An entry is a kernel on a device.
type entry struct {
	*device.Limits
	dev     *Device
	kernel  device.Kernel
	argInfo bool
	pace    pace
}

// NewProgram is clCreateProgramWithSource.
func (c *Context) NewProgram(source string) (*Program, error) {
	return c.newProgram(&Program{devices: c.devices, source: source})
}

// NewProgramWithIL is clCreateProgramWithIL.
func (c *Context) NewProgramWithIL(il []byte) (*Program, error) {
	if !spirv.Is(il) || len(il)%4 != 0 {
		return nil, cl.INVALID_VALUE
	}
	return c.newProgram(&Program{devices: c.devices, il: slices.Clone(il)})
}

// SetConstant is clSetProgramSpecializationConstant.
func (p *Program) SetConstant(id uint32, value []byte) error {
	if p.il == nil {
		return cl.INVALID_PROGRAM
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.settable == nil {
		p.settable, _ = spirv.SpecConstants(ilName, p.il) // a damaged module has none, and its build says why
	}
	i := slices.IndexFunc(p.settable, func(c spirv.SpecConstant) bool { return c.ID == id })
	if i < 0 {
		return cl.INVALID_SPEC_ID
	}
	var bits [8]byte
	t := p.settable[i].Type
	if len(value) != (t.Bits()+7)/8 || len(value) > len(bits) {
		return cl.INVALID_VALUE
	}
	if copy(bits[:], value); t == ir.I1 {
		bits[0] = min(bits[0], 1)
	}
	if p.constants == nil {
		p.constants = map[uint32]uint64{}
	}
	p.constants[id] = binary.LittleEndian.Uint64(bits[:])
	return nil
}

// file returns what p is compiled from.
func (p *Program) file() source.File {
	if p.il == nil {
		return source.File{Name: sourceName, Data: []byte(p.source)}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return source.File{Name: ilName, Data: p.il, SpecConstants: maps.Clone(p.constants)}
}

// NewProgramWithBinary is clCreateProgramWithBinary. Statuses may be nil.
func (c *Context) NewProgramWithBinary(devices []*Device, binaries [][]byte, statuses []cl.Status) (*Program, error) {
	_, err := subset(devices, c.devices)
	if err = cmp.Or(err, required(len(devices) > 0)); err != nil {
		return nil, err
	}
	p := &Program{devices: devices, linked: true, builds: make([]*build, len(devices))}
	for i, data := range binaries {
		var status cl.Status
		if len(data) == 0 {
			status, err = cl.INVALID_VALUE, cl.INVALID_VALUE
		} else if p.builds[i] = decodeBinary(data); p.builds[i] == nil {
			status, err = cl.INVALID_BINARY, cmp.Or[error](err, cl.INVALID_BINARY)
		}
		if statuses != nil {
			statuses[i] = status
		}
	}
	if err != nil {
		return nil, err
	}
	return c.newProgram(p)
}

// binaries returns one for each device, which is empty if nothing is compiled for it.
func (p *Program) binaries() (scattered, error) {
	list := make(scattered, len(p.devices))
	for i, d := range p.devices {
		if b := p.buildFor(d); b.binary != nil {
			var err error
			if list[i], err = b.binary(); err != nil {
				p.ctx.notify(err.Error())
				return nil, cl.OUT_OF_RESOURCES
			}
		}
	}
	return list, nil
}

func (c *Context) newProgram(p *Program) (*Program, error) {
	if p.ctx = c; p.builds == nil {
		p.builds = slices.Repeat([]*build{{status: cl.BUILD_NONE}}, len(p.devices))
	}
	return p, p.register(p, &c.object, cl.INVALID_PROGRAM)
}

// subset returns the devices asked for, which must be among all. None means all.
func subset(asked, all []*Device) ([]*Device, error) {
	var list []*Device
	for _, d := range asked {
		if !slices.Contains(all, d) {
			return nil, cl.INVALID_DEVICE
		}
		if !slices.Contains(list, d) {
			list = append(list, d)
		}
	}
	return pick(list == nil, all, list), nil
}

// buildFor returns the build for d, or nil if d is not one of the program's.
func (p *Program) buildFor(d *Device) *build {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.devices, d); i >= 0 {
		return p.builds[i]
	}
	return nil
}

// executables and kernelNames need p.mu.
func (p *Program) executables() []*build {
	return slices.DeleteFunc(slices.Clone(p.builds), func(b *build) bool {
		return b.status != cl.BUILD_SUCCESS || b.kind != cl.PROGRAM_BINARY_TYPE_EXECUTABLE
	})
}

func (p *Program) kernelNames() ([]string, error) {
	executables := p.executables()
	if len(executables) == 0 {
		return nil, cl.INVALID_PROGRAM_EXECUTABLE
	}
	var names []string
	for _, e := range executables[0].entries {
		names = append(names, e.Func.Name)
	}
	return names, nil
}

// Info is clGetProgramInfo.
func (p *Program) Info(param uint32) (any, error) {
	switch param {
	case cl.PROGRAM_REFERENCE_COUNT:
		return p.refCount(), nil
	case cl.PROGRAM_CONTEXT:
		return p.ctx.Handle(), nil
	case cl.PROGRAM_NUM_DEVICES:
		return uint32(len(p.devices)), nil
	case cl.PROGRAM_DEVICES:
		return p.devices, nil
	case cl.PROGRAM_SOURCE:
		return p.source, nil
	case cl.PROGRAM_IL:
		return p.il, nil
	case cl.PROGRAM_BINARY_SIZES:
		binaries, err := p.binaries()
		sizes := make([]int, len(binaries))
		for i, b := range binaries {
			sizes[i] = len(b)
		}
		return sizes, err
	case cl.PROGRAM_BINARIES:
		return p.binaries()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	names, err := p.kernelNames()
	switch param {
	case cl.PROGRAM_NUM_KERNELS:
		return len(names), err
	case cl.PROGRAM_KERNEL_NAMES:
		return strings.Join(names, ";"), err
	case cl.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
		return false, err
	}
	return nil, cl.INVALID_VALUE
}

// BuildInfo is clGetProgramBuildInfo.
func (p *Program) BuildInfo(d *Device, param uint32) (any, error) {
	b := p.buildFor(d)
	if b == nil {
		return nil, cl.INVALID_DEVICE
	}
	switch param {
	case cl.PROGRAM_BUILD_STATUS:
		return b.status, nil
	case cl.PROGRAM_BUILD_OPTIONS:
		return b.options, nil
	case cl.PROGRAM_BUILD_LOG:
		return b.log, nil
	case cl.PROGRAM_BINARY_TYPE:
		return b.kind, nil
	case cl.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
		var total int64
		for _, m := range b.modules {
			for _, g := range m.Globals {
				if g.Space == ir.Global && g.Init != ir.None {
					total += m.Types.Size(g.Type)
				}
			}
		}
		return total, nil
	}
	return nil, cl.INVALID_VALUE
}
