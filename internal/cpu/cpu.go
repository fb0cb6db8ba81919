// Package cpu is the device that runs kernels as vector code on all cores.
package cpu

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/cpu/amd64"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/cpu/native"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// An isa is an instruction set, and the compiler for it.
type isa interface {
	lanes.Target
	fmt.Stringer
	Available() bool
	Compile(f *ir.Func) (code []byte, stack int, err error)
	Disassemble(code []byte) string
}

// A backEnd is an instruction set, with the builtin library that suits it.
type backEnd struct {
	isa
	library builtin.Target
}

// backEnds has the best first.
var backEnds = []backEnd{{amd64.AVX512, builtin.AVX512}, {amd64.AVX2, builtin.CPU}}

func (b backEnd) name() string { return "cpu:" + b.String() }

func (b backEnd) usable() bool { return native.Supported() && b.Available() }

// Names returns the names of the devices that this processor has, the best first.
func Names() []string {
	var names []string
	for _, b := range backEnds {
		if b.usable() {
			names = append(names, b.name())
		}
	}
	return names
}

// FullName returns name, but for "cpu" that of the best back end: a usable one, if there is any.
func FullName(name string) string {
	if name == "cpu" {
		return append(Names(), backEnds[0].name())[0]
	}
	return name
}

func findBackEnd(name string) (backEnd, error) {
	name = FullName(name)
	var known []string
	for _, b := range backEnds {
		if b.name() == name {
			return b, nil
		}
		known = append(known, b.name())
	}
	return backEnd{}, fmt.Errorf("unknown device %q; the CPU devices are cpu, %s", name, strings.Join(known, ", "))
}

// Open returns the device called "cpu", or by one of Names.
func Open(name string) (device.Device, error) {
	b, err := findBackEnd(name)
	if err != nil {
		return nil, err
	}
	if !b.usable() {
		return nil, fmt.Errorf("device %s: this machine cannot run %s code", name, b)
	}
	return &cpu{b, device.Info{
		Name:         b.name(),
		Description:  fmt.Sprintf("this processor, %d lanes wide", b.Lanes()),
		Units:        runtime.GOMAXPROCS(0),
		MaxGroupSize: lanes.MaxGroupSize,
		LocalMemory:  lanes.LocalMemory / 2, // the rest is for aligning each argument
		GlobalMemory: device.HostCapacity(),
	}}, nil
}

type cpu struct {
	backEnd
	info device.Info
}

func (c *cpu) Info() *device.Info { return &c.info }

func (c *cpu) Alloc(size int) (device.Memory, error) { return device.HostMemory(size) }

func (c *cpu) Load(*ir.Module) (device.Program, error) {
	return &program{c, device.NewStatics(c)}, nil
}

type program struct {
	*cpu
	statics *device.Statics
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	k, err := newKernel(f, p.backEnd)
	if err != nil {
		return nil, err
	}
	k.statics = p.statics
	places, err := p.statics.Locate(k.flat.Module)
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		k.globals = append(k.globals, place.Addr())
		if place.Memory != nil {
			k.variables = append(k.variables, device.Span{Start: place.Addr(), End: place.Addr() + uint64(place.Size)})
		}
	}
	slices.SortFunc(k.variables, device.Span.Compare)
	return device.Printing(p.cpu, k.flat, k), nil
}

// Listing returns the assembly of the kernel f for a grid, on a device that this
// machine need not have. Variables are at made-up addresses.
func Listing(f *ir.Func, name string, g device.Grid) (string, error) {
	b, err := findBackEnd(name)
	if err != nil {
		return "", err
	}
	k, err := newKernel(f, b)
	if err != nil {
		return "", err
	}
	for i := range k.flat.Module.Globals {
		k.globals = append(k.globals, uint64(i+1)<<40)
	}
	return k.Listing(g)
}
