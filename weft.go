// Package weft compiles data-parallel kernels and runs them on every core of the
// CPU, or on a GPU. It is pure Go, and needs no other compiler or SDK.
//
// Kernels come as OpenCL C, LLVM IR or SPIR-V:
//
//	prog, err := weft.Compile(`
//		kernel void saxpy(float a, global const float *x, global float *y) {
//			size_t i = get_global_id(0);
//			y[i] += a * x[i];
//		}`)
//	saxpy, err := prog.Kernel("saxpy")
//	err = saxpy.Run(ctx, weft.Grid(len(x)), 2.0, x, y)
//
// [Kernel.Run] lists what can be passed to a kernel. On the CPU, slices are used
// in place. A [Buffer] stays on its device between launches.
//
// Programs run on the CPU unless [On] names another [Device]. A GPU's driver is
// switched on by importing it:
//
//	import _ "github.com/weftcompute/weft/cuda"
//
// Everything in the package is safe for concurrent use.
package weft

import (
	"sync"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
)

// A Device runs kernels. There is one for each device, however it was opened,
// and it never needs closing.
type Device struct{ impl device.Device }

var devices sync.Map // device.Device to *Device

// Open returns the device of that name:
//
//	""                      the default: cpu, or interp where there is none
//	cpu                     all cores, with the best instructions that they have
//	cpu:avx512, cpu:avx2    all cores, with those instructions
//	interp                  the interpreter: slow, and available everywhere
//	cuda, cuda:N            an NVIDIA GPU, if the cuda package is imported
//	levelzero, levelzero:N  an Intel GPU, if the levelzero package is imported
//	opencl, opencl:N        a device of another OpenCL driver, if the opencl package is imported
func Open(name string) (*Device, error) {
	impl, err := registry.Open(name)
	if err != nil {
		return nil, err
	}
	d, _ := devices.LoadOrStore(impl, &Device{impl})
	return d.(*Device), nil
}

// Devices returns the devices that work on this machine. The first is the default.
func Devices() []*Device {
	var all []*Device
	for _, name := range registry.List() {
		if d, err := Open(name); err == nil {
			all = append(all, d)
		}
	}
	return all
}

func orDefault(d *Device) (*Device, error) {
	if d == nil {
		return Open("")
	}
	return d, nil
}

// String returns the device's name, as [Open] takes it.
func (d *Device) String() string { return d.impl.Info().Name }

// DeviceInfo describes a device.
type DeviceInfo struct {
	Name         string // as [Open] takes it
	Description  string
	GPU          bool
	Units        int   // cores or multiprocessors
	MaxGroupSize int   // work-items in a work-group
	LocalMemory  int   // bytes for one work-group
	GlobalMemory int64 // bytes
}

// Info describes d.
func (d *Device) Info() DeviceInfo {
	i := d.impl.Info()
	return DeviceInfo{i.Name, i.Description, i.GPU, i.Units, i.MaxGroupSize, i.LocalMemory, i.GlobalMemory}
}
