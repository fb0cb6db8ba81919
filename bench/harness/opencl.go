//go:build linux

package main

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

const (
	clDeviceTypeAll   = 0xFFFFFFFF
	clDeviceName      = 0x102B
	clDriverVersion   = 0x102D
	clMemReadWrite    = 1 << 0
	clMemReadOnly     = 1 << 2
	clProgramBuildLog = 0x1183
	clTrue            = 1
)

// A clFunc is an entry point of the ICD loader.
type clFunc struct {
	name string
	addr uintptr
}

// call calls a function that returns a status.
//
//go:uintptrescapes
func (f clFunc) call(args ...uintptr) error {
	status, _, _ := purego.SyscallN(f.addr, args...)
	return f.check(int32(status))
}

// create calls a function that returns a handle and stores a status through
// its last parameter, which create supplies.
//
//go:uintptrescapes
func (f clFunc) create(args ...uintptr) (uintptr, error) {
	handle, _, _ := purego.SyscallN(f.addr, append(args, uintptr(unsafe.Pointer(&createStatus)))...)
	return handle, f.check(createStatus)
}

// createStatus is global so that its address never changes. A worker makes
// one call at a time.
var createStatus int32

func (f clFunc) check(status int32) error {
	if status != 0 {
		return fmt.Errorf("%s: error %d", f.name, status)
	}
	return nil
}

// A device is the first device of the loader's only platform, with a context
// and an in-order queue.
type device struct {
	id, context, queue uintptr

	getPlatformIDs, getDeviceIDs, getDeviceInfo, createContext, createQueue clFunc
	createProgram, buildProgram, getBuildInfo, createKernel, setKernelArg   clFunc
	createBuffer, writeBuffer, readBuffer, releaseBuffer, enqueue, finish   clFunc
}

func openDevice(loader string) (*device, error) {
	lib, err := purego.Dlopen(loader, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	d := &device{}
	for name, f := range map[string]*clFunc{
		"clGetPlatformIDs":          &d.getPlatformIDs,
		"clGetDeviceIDs":            &d.getDeviceIDs,
		"clGetDeviceInfo":           &d.getDeviceInfo,
		"clCreateContext":           &d.createContext,
		"clCreateCommandQueue":      &d.createQueue,
		"clCreateProgramWithSource": &d.createProgram,
		"clBuildProgram":            &d.buildProgram,
		"clGetProgramBuildInfo":     &d.getBuildInfo,
		"clCreateKernel":            &d.createKernel,
		"clSetKernelArg":            &d.setKernelArg,
		"clCreateBuffer":            &d.createBuffer,
		"clEnqueueWriteBuffer":      &d.writeBuffer,
		"clEnqueueReadBuffer":       &d.readBuffer,
		"clReleaseMemObject":        &d.releaseBuffer,
		"clEnqueueNDRangeKernel":    &d.enqueue,
		"clFinish":                  &d.finish,
	} {
		f.name = name
		if f.addr, err = purego.Dlsym(lib, name); err != nil {
			return nil, err
		}
	}
	var platform uintptr
	var n uint32
	if err := d.getPlatformIDs.call(1, uintptr(unsafe.Pointer(&platform)), uintptr(unsafe.Pointer(&n))); err != nil {
		return nil, fmt.Errorf("the loader found no platform: %w", err)
	}
	if n != 1 {
		return nil, fmt.Errorf("the loader found %d platforms; name a single .icd file or driver", n)
	}
	if err := d.getDeviceIDs.call(platform, clDeviceTypeAll, 1, uintptr(unsafe.Pointer(&d.id)), 0); err != nil {
		return nil, err
	}
	if d.context, err = d.createContext.create(0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0); err != nil {
		return nil, err
	}
	d.queue, err = d.createQueue.create(d.context, d.id, 0)
	return d, err
}

// describe returns the device's name and driver version.
func (d *device) describe() string {
	info := func(param uintptr) string {
		text := make([]byte, 1024)
		if d.getDeviceInfo.call(d.id, param, uintptr(len(text)), uintptr(unsafe.Pointer(&text[0])), 0) != nil {
			return "unknown"
		}
		return goString(text)
	}
	return info(clDeviceName) + ", driver " + info(clDriverVersion)
}

// build compiles a program, which lives as long as the process.
func (d *device) build(source, options string) (uintptr, error) {
	text := cString(source)
	program, err := d.createProgram.create(d.context, 1, uintptr(unsafe.Pointer(&text)), 0)
	if err != nil {
		return 0, err
	}
	err = d.buildProgram.call(program, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(unsafe.Pointer(cString(options))), 0, 0)
	if err != nil {
		log := make([]byte, 1<<20)
		if d.getBuildInfo.call(program, d.id, clProgramBuildLog, uintptr(len(log)), uintptr(unsafe.Pointer(&log[0])), 0) == nil {
			err = fmt.Errorf("%w\n%s", err, goString(log))
		}
	}
	return program, err
}

func (d *device) kernel(program uintptr, name string) (uintptr, error) {
	return d.createKernel.create(program, uintptr(unsafe.Pointer(cString(name))))
}

// setArg sets an argument; value is nil for local memory.
func (d *device) setArg(kernel uintptr, index, size int, value unsafe.Pointer) error {
	return d.setKernelArg.call(kernel, uintptr(index), uintptr(size), uintptr(value))
}

func (d *device) newBuffer(flags uintptr, size int) (uintptr, error) {
	return d.createBuffer.create(d.context, flags, uintptr(size), 0)
}

// write returns once the data is on the device, not merely once it is staged.
func (d *device) write(buffer uintptr, data []byte) error {
	if err := d.writeBuffer.call(d.queue, buffer, clTrue, 0, uintptr(len(data)), uintptr(unsafe.Pointer(&data[0])), 0, 0, 0); err != nil {
		return err
	}
	return d.finish.call(d.queue)
}

func (d *device) read(buffer uintptr, data []byte) error {
	return d.readBuffer.call(d.queue, buffer, clTrue, 0, uintptr(len(data)), uintptr(unsafe.Pointer(&data[0])), 0, 0, 0)
}

// launch enqueues a kernel and waits for it. A nil local lets the driver choose.
func (d *device) launch(kernel uintptr, global, local []int) error {
	var localSizes *int
	if len(local) > 0 {
		localSizes = &local[0]
	}
	err := d.enqueue.call(d.queue, kernel, uintptr(len(global)), 0,
		uintptr(unsafe.Pointer(&global[0])), uintptr(unsafe.Pointer(localSizes)), 0, 0, 0)
	if err != nil {
		return err
	}
	return d.finish.call(d.queue)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(b []byte) string {
	s, _, _ := strings.Cut(string(b), "\x00")
	return strings.TrimSpace(s)
}
