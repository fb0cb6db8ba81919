package opencl

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/offload"
)

type (
	handle = uintptr
	query  = func(of handle, param uint32, room uintptr, to unsafe.Pointer, size *uintptr) cl.Status
)

// api is the loader's functions. Each enqueue ends in an empty wait list and no event.
var api struct {
	GetPlatformIDs                 func(room uint32, to *handle, count *uint32) cl.Status
	GetDeviceIDs                   func(platform handle, types uint64, room uint32, to *handle, count *uint32) cl.Status
	GetPlatformInfo, GetDeviceInfo query

	CreateContext                    func(properties uintptr, count uint32, devices *handle, notify, userData uintptr, status *cl.Status) handle
	CreateCommandQueueWithProperties func(context, device handle, properties uintptr, status *cl.Status) handle
	Finish                           func(queue handle) cl.Status

	SVMAlloc          func(context handle, flags uint64, size int, align uint32) uint64
	SVMFree           func(context handle, addr uint64)
	EnqueueSVMMemcpy  func(queue handle, blocking uint32, to, from uintptr, size int, _ uint32, _, _ uintptr) cl.Status
	EnqueueSVMMemFill func(queue handle, addr uint64, pattern *byte, patternSize, size int, _ uint32, _, _ uintptr) cl.Status

	CreateProgramWithIL           func(context handle, il *byte, size int, status *cl.Status) handle
	BuildProgram                  func(program handle, count uint32, devices *handle, options string, notify, userData uintptr) cl.Status
	GetProgramBuildInfo           func(program, device handle, param uint32, room uintptr, to unsafe.Pointer, size *uintptr) cl.Status
	CreateKernel                  func(program handle, name string, status *cl.Status) handle
	ReleaseProgram, ReleaseKernel func(handle) cl.Status

	SetKernelArg           func(kernel handle, index uint32, size int, value *byte) cl.Status
	SetKernelArgSVMPointer func(kernel handle, index uint32, addr uint64) cl.Status
	EnqueueNDRangeKernel   func(queue, kernel handle, dims uint32, offset, global, local *[3]int, _ uint32, _, _ uintptr) cl.Status
}

func check(function string, status cl.Status) error {
	if status != 0 {
		return fmt.Errorf("cl%s: %w", function, status)
	}
	return nil
}

// A driver keeps buffers in coarse-grained SVM, because a pointer can start
// anywhere in one, as a sub-buffer cannot.
type driver struct {
	device, context, queue handle
	options                string
}

func open(id handle) (offload.Driver, error) {
	// Drivers take SPIR-V for OpenCL C 1.2 unless told otherwise, and that has no atomics on generic pointers.
	d := &driver{device: id, options: "-cl-std=CL3.0"}
	if strings.HasPrefix(text(id, api.GetDeviceInfo, cl.DEVICE_VERSION), "OpenCL 2.") {
		d.options = "-cl-std=CL2.0"
	}
	var status cl.Status
	if d.context = api.CreateContext(0, 1, &id, 0, 0, &status); status != 0 {
		return nil, check("CreateContext", status)
	}
	d.queue = api.CreateCommandQueueWithProperties(d.context, id, 0, &status)
	return d, check("CreateCommandQueueWithProperties", status)
}

// finish waits for the command that a function has enqueued.
func (d *driver) finish(function string, status cl.Status) error {
	if status != 0 {
		return check(function, status)
	}
	return check("Finish", api.Finish(d.queue))
}

func (d *driver) Alloc(size int) (uint64, error) {
	if addr := api.SVMAlloc(d.context, cl.MEM_READ_WRITE, size, device.MemoryAlign); addr != 0 {
		return addr, nil
	}
	return 0, check("SVMAlloc", cl.MEM_OBJECT_ALLOCATION_FAILURE)
}

func (d *driver) Free(addr uint64) { api.SVMFree(d.context, addr) }

func (d *driver) Clear(addr uint64, size int) error {
	return d.finish("EnqueueSVMMemFill", api.EnqueueSVMMemFill(d.queue, addr, new(byte), 1, size, 0, 0, 0))
}

func (d *driver) Copy(to, from uintptr, size int) error {
	return check("EnqueueSVMMemcpy", api.EnqueueSVMMemcpy(d.queue, 1, to, from, size, 0, 0, 0))
}

type module struct {
	*driver
	program handle
	kernels []handle
}

func (d *driver) Build(code []byte) (offload.Module, error) {
	var status cl.Status
	m := &module{driver: d, program: api.CreateProgramWithIL(d.context, &code[0], len(code), &status)}
	if status != 0 {
		return nil, check("CreateProgramWithIL", status)
	}
	if err := check("BuildProgram", api.BuildProgram(m.program, 0, nil, d.options, 0, 0)); err != nil {
		defer m.Free()
		return nil, fmt.Errorf("%w\n%s", err, text(m.program, d.buildInfo, cl.PROGRAM_BUILD_LOG))
	}
	return m, nil
}

func (d *driver) buildInfo(program handle, param uint32, room uintptr, to unsafe.Pointer, size *uintptr) cl.Status {
	return api.GetProgramBuildInfo(program, d.device, param, room, to, size)
}

func (m *module) Free() {
	for _, k := range m.kernels {
		_ = api.ReleaseKernel(k)
	}
	_ = api.ReleaseProgram(m.program)
}

type kernel struct {
	*driver
	handle handle
}

func (m *module) Kernel(name string) (offload.Kernel, error) {
	var status cl.Status
	k := api.CreateKernel(m.program, name, &status)
	if status != 0 {
		return nil, check("CreateKernel", status)
	}
	m.kernels = append(m.kernels, k)
	return kernel{m.driver, k}, nil
}

func (k kernel) SetBytes(index, size int, value *byte) error {
	return check("SetKernelArg", api.SetKernelArg(k.handle, uint32(index), size, value))
}

func (k kernel) SetPointer(index int, addr uint64) error {
	return check("SetKernelArgSVMPointer", api.SetKernelArgSVMPointer(k.handle, uint32(index), addr))
}

func (k kernel) Launch(g device.Grid) error {
	return k.finish("EnqueueNDRangeKernel", api.EnqueueNDRangeKernel(k.queue, k.handle, uint32(g.Dims), &g.Offset, &g.Global, &g.Local, 0, 0, 0))
}
