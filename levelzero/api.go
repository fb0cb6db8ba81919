package levelzero

import (
	"fmt"
	"slices"
	"unsafe"
)

type handle = uintptr

// api is the loader's functions. Each append ends in no event and an empty wait list.
var api struct {
	Init                                                func(flags uint32) result
	DriverGet                                           func(count *uint32, to *handle) result
	DriverGetExtensionProperties                        func(driver handle, count *uint32, to *extensionProperties) result
	DeviceGet                                           func(driver handle, count *uint32, to *handle) result
	DeviceGetProperties                                 func(handle, *deviceProperties) result
	DeviceGetComputeProperties                          func(handle, *computeProperties) result
	DeviceGetModuleProperties                           func(handle, *moduleProperties) result
	DeviceGetMemoryProperties                           func(device handle, count *uint32, to *memoryProperties) result
	DeviceGetCommandQueueGroupProperties                func(device handle, count *uint32, to *queueGroupProperties) result
	ContextCreate                                       func(driver handle, desc *contextDesc, to *handle) result
	CommandQueueCreate                                  func(context, device handle, desc *queueDesc, to *handle) result
	CommandQueueExecuteCommandLists                     func(queue handle, count uint32, lists *handle, fence handle) result
	CommandQueueSynchronize                             func(queue handle, timeout uint64) result
	CommandListCreate                                   func(context, device handle, desc *listDesc, to *handle) result
	CommandListClose, CommandListReset                  func(handle) result
	CommandListAppendMemoryCopy                         func(list handle, to, from uintptr, size int, _ handle, _ uint32, _ uintptr) result
	CommandListAppendMemoryFill                         func(list handle, addr uint64, pattern *byte, patternSize, size int, _ handle, _ uint32, _ uintptr) result
	CommandListAppendLaunchKernel                       func(list, kernel handle, groups *[3]uint32, _ handle, _ uint32, _ uintptr) result
	MemAllocDevice                                      func(context handle, desc *allocDesc, size, align int, device handle, to *uint64) result
	MemFree                                             func(context handle, addr uint64) result
	ModuleCreate                                        func(context, device handle, desc *moduleDesc, to, log *handle) result
	ModuleBuildLogGetString                             func(log handle, size *int, to *byte) result
	KernelCreate                                        func(module handle, desc *kernelDesc, to *handle) result
	KernelSetArgumentValue                              func(kernel handle, index uint32, size int, value unsafe.Pointer) result
	KernelSetGroupSize                                  func(kernel handle, x, y, z uint32) result
	KernelSetGlobalOffsetExp                            func(kernel handle, x, y, z uint32) result `dynlib:"optional"`
	ModuleDestroy, ModuleBuildLogDestroy, KernelDestroy func(handle) result
}

// A header starts most structures, and says which one it is.
type header struct {
	stype uint32
	_     uintptr // no extension follows
}

const (
	devicePropertiesType     = 0x3
	computePropertiesType    = 0x4
	modulePropertiesType     = 0x5
	queueGroupPropertiesType = 0x6
	memoryPropertiesType     = 0x7
	contextDescType          = 0xd
	queueDescType            = 0xe
	listDescType             = 0xf
	allocDescType            = 0x15
	moduleDescType           = 0x1b
	kernelDescType           = 0x1d

	deviceTypeGPU = 1
	computeGroup  = 1 << 0
)

type (
	extensionProperties struct {
		name [256]byte
		_    uint32
	}
	deviceProperties struct {
		header
		kind                      uint32
		_                         [5]uint32
		_                         uint64
		_                         [5]uint32
		subslicesPerSlice, slices uint32
		_                         [4]uint64
		name                      [256]byte
	}
	computeProperties struct {
		header
		maxGroupSize uint32
		_            [6]uint32
		localMemory  uint32
		_            [9]uint32
	}
	moduleProperties struct {
		header
		spirvVersion uint32 // the major number in the upper half
		_            [10]uint32
	}
	memoryProperties struct {
		header
		_    [3]uint32
		size uint64
		_    [256]byte
	}
	queueGroupProperties struct {
		header
		flags uint32
		_     uint64
		_     uint32
	}
	contextDesc struct {
		header
		_ uint32
	}
	queueDesc struct {
		header
		group uint32
		_     [4]uint32
	}
	listDesc struct {
		header
		group, _ uint32
	}
	allocDesc struct {
		header
		_, _ uint32
	}
	moduleDesc struct {
		header
		_     uint32 // the format: SPIR-V
		size  int
		code  *byte
		flags *byte
		_     uintptr
	}
	kernelDesc struct {
		header
		_    uint32
		name *byte
	}
)

// A result is ze_result_t.
type result uint32

func (r result) of(function string) error {
	if r == 0 {
		return nil
	}
	meaning := map[result]string{
		0x70000001: " (the device is lost)",
		0x70000002: " (out of host memory)",
		0x70000003: " (out of device memory)",
		0x70000004: " (the build failed)",
		0x78000001: " (no driver has started)",
		0x78000003: " (unsupported feature)",
		0x78000009: " (unsupported size)",
		0x78000013: " (invalid group size)",
	}[r]
	return fmt.Errorf("ze%s: error %#x%s", function, uint32(r), meaning)
}

// list returns the results of a call that fills in copies of blank, or nothing if it fails.
func list[T any](blank T, get func(count *uint32, to *T) result) []T {
	var count uint32
	if get(&count, nil) != 0 || count == 0 {
		return nil
	}
	all := slices.Repeat([]T{blank}, int(count))
	if get(&count, &all[0]) != 0 {
		return nil
	}
	return all[:min(int(count), len(all))]
}

// listOf is list for a call about an object.
func listOf[T any](object handle, blank T, get func(handle, *uint32, *T) result) []T {
	return list(blank, func(count *uint32, to *T) result { return get(object, count, to) })
}
