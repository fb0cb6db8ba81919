// Package interp runs the IR as it stands. It defines what a kernel means: every
// back end is tested against it, and it is the device of last resort.
//
// Each instruction becomes a closure over the registers of a frame. The
// work-items of a group take turns on one goroutine, and groups run on all cores.
// Every access is checked against the object that its pointer came from.
package interp

import (
	"context"
	"runtime"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// Name is the name of the device.
const Name = "interp"

// The limits on what a kernel may use.
const (
	maxGroupSize   = 1024
	maxLocalBytes  = 1 << 20
	maxItemBytes   = 64 << 20 // of private variables and registers
	maxGroupBytes  = 1 << 30  // the same, for the work-items of a group that are under way
	maxCallDepth   = 4096
	maxRegisters   = 1 << 20 // of one function
	maxIntegerBits = 4096
)

type interpreter struct {
	info     device.Info
	checking bool
}

// New returns the interpreter as a device.
func New() device.Device { return newInterpreter(false) }

// NewChecker returns an interpreter whose launches also fail at a data race, at a
// barrier that only part of a group reaches, and for a read of local memory that
// nothing has written.
func NewChecker() device.Device { return newInterpreter(true) }

func newInterpreter(checking bool) *interpreter {
	return &interpreter{checking: checking, info: device.Info{
		Name:         Name,
		Description:  "reference interpreter",
		Units:        runtime.GOMAXPROCS(0),
		MaxGroupSize: maxGroupSize,
		LocalMemory:  maxLocalBytes,
		GlobalMemory: device.HostCapacity(),
	}}
}

func (d *interpreter) Info() *device.Info { return &d.info }

func (d *interpreter) Alloc(size int) (device.Memory, error) { return device.HostMemory(size) }

func (d *interpreter) Load(*ir.Module) (device.Program, error) {
	return &program{d, device.NewStatics(d)}, nil
}

type program struct {
	device  *interpreter
	statics *device.Statics
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	m, err := device.Prepare(f, builtin.Generic)
	if err != nil {
		return nil, err
	}
	k, err := compile(m.Funcs[0], p.statics)
	if err != nil {
		return nil, err
	}
	if p.device.checking {
		return device.Printing(p.device, m.Funcs[0], checkedKernel{k}), nil
	}
	return device.Printing(p.device, m.Funcs[0], k), nil
}

// Run launches f as it is, resolved or flat, with fresh copies of its module's
// variables. A group that sticks out of the grid is run whole.
func Run(ctx context.Context, f *ir.Func, l *device.Launch) error {
	d := New()
	k, err := compile(f, device.NewStatics(d))
	if err != nil {
		return err
	}
	return device.Printing(d, f, k).Run(ctx, l)
}
