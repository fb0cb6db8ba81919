package icd

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
)

// A Program is source, or the result of linking, with a build for each device.
type Program struct {
	object
	ctx     *Context
	devices []*Device
	source  string
	linked  bool         // it has no source
	kernels atomic.Int32 // that are alive

	mu     sync.Mutex
	builds []*build // beside devices
}

// A build is what a program is on one device. It is replaced, never changed.
type build struct {
	status       int32
	kind         uint32 // a binary type
	options, log string
	argInfo      bool // some of it was compiled with -cl-kernel-arg-info

	modules []*ir.Module // an executable's one, or those still to be linked
	entries []*entry     // of an executable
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

// NewProgramWithBinary is clCreateProgramWithBinary. The driver gives out no
// binaries, so it refuses all.
func (c *Context) NewProgramWithBinary(devices []*Device, binaries [][]byte, statuses []cl.Status) (*Program, error) {
	if _, err := subset(devices, c.devices); err != nil {
		return nil, err
	}
	if len(devices) == 0 {
		return nil, cl.INVALID_VALUE
	}
	worst := cl.INVALID_BINARY
	for i, binary := range binaries {
		status := cl.INVALID_BINARY
		if len(binary) == 0 {
			status, worst = cl.INVALID_VALUE, cl.INVALID_VALUE
		}
		if statuses != nil {
			statuses[i] = status
		}
	}
	return nil, worst
}

func (c *Context) newProgram(p *Program) (*Program, error) {
	p.ctx, p.builds = c, slices.Repeat([]*build{{status: cl.BUILD_NONE}}, len(p.devices))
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
	return slices.DeleteFunc(slices.Clone(p.builds), func(b *build) bool { return b.kind != cl.PROGRAM_BINARY_TYPE_EXECUTABLE })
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
		return []byte{}, nil
	case cl.PROGRAM_BINARY_SIZES:
		return make([]int, len(p.devices)), nil // zero says that there is none
	case cl.PROGRAM_BINARIES:
		return untouched(8 * len(p.devices)), nil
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
