// Package opencl runs weft's kernels on other vendors' OpenCL drivers, which get
// them as SPIR-V. Importing it adds the devices "opencl:0", "opencl:1" and so on,
// GPUs first, and "opencl" for the first:
//
//	import _ "github.com/weftcompute/weft/opencl"
//
// It needs libOpenCL.so.1 at run time, and no cgo. That library, and with it every
// installed driver, is loaded when one of these devices is first asked for, or
// devices are listed. A program that imports this package is linked dynamically.
package opencl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/dynlib"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/offload"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

func init() { offload.Register("opencl", find) }

func find() ([]offload.Candidate, error) {
	if err := dynlib.Bind("libOpenCL.so.1", "cl", &api); err != nil {
		return nil, fmt.Errorf("no OpenCL loader: %w", err)
	}
	var gpus, others []offload.Candidate
	for _, platform := range handles(api.GetPlatformIDs) {
		if text(platform, api.GetPlatformInfo, cl.PLATFORM_NAME) == "weft" {
			continue // its devices are here already, under their own names
		}
		for _, id := range handles(func(room uint32, to *handle, count *uint32) cl.Status {
			return api.GetDeviceIDs(platform, cl.DEVICE_TYPE_ALL, room, to, count)
		}) {
			switch c, ok := describe(platform, id); {
			case ok && c.Info.GPU:
				gpus = append(gpus, c)
			case ok:
				others = append(others, c)
			}
		}
	}
	if gpus == nil && others == nil {
		return nil, errors.New("no OpenCL driver has a 64-bit device with SPIR-V and shared virtual memory")
	}
	return append(gpus, others...), nil
}

// handles returns the result of a call that lists objects, or nothing if it fails.
func handles(list func(room uint32, to *handle, count *uint32) cl.Status) []handle {
	var count uint32
	if list(0, nil, &count) != 0 || count == 0 {
		return nil
	}
	all := make([]handle, count)
	if list(count, &all[0], nil) != 0 {
		return nil
	}
	return all
}

// text and number give nothing for a query that the driver does not know.
func text(of handle, get query, param uint32) string {
	var size uintptr
	_ = get(of, param, 0, nil, &size)
	data := make([]byte, size+1)
	_ = get(of, param, size, unsafe.Pointer(&data[0]), nil)
	return dynlib.Text(data)
}

func number(id handle, param uint32) (n uint64) {
	_ = api.GetDeviceInfo(id, param, unsafe.Sizeof(n), unsafe.Pointer(&n), nil) // the host is little-endian
	return n
}

func describe(platform, id handle) (c offload.Candidate, usable bool) {
	c.Info = device.Info{
		Description:  text(id, api.GetDeviceInfo, cl.DEVICE_NAME) + " (" + text(platform, api.GetPlatformInfo, cl.PLATFORM_NAME) + ")",
		GPU:          number(id, cl.DEVICE_TYPE)&cl.DEVICE_TYPE_GPU != 0,
		Units:        int(number(id, cl.DEVICE_MAX_COMPUTE_UNITS)),
		MaxGroupSize: int(number(id, cl.DEVICE_MAX_WORK_GROUP_SIZE)),
		LocalMemory:  int(number(id, cl.DEVICE_LOCAL_MEM_SIZE)),
		GlobalMemory: int64(number(id, cl.DEVICE_GLOBAL_MEM_SIZE)),
	}
	c.Accepts = accepts(text(id, api.GetDeviceInfo, cl.DEVICE_IL_VERSION), text(id, api.GetDeviceInfo, cl.DEVICE_EXTENSIONS))
	c.Open = func() (offload.Driver, error) { return open(id) }
	return c, c.Accepts.MaxVersion != 0 && number(id, cl.DEVICE_ADDRESS_BITS) == 64 && number(id, cl.DEVICE_ENDIAN_LITTLE) != 0 &&
		number(id, cl.DEVICE_SVM_CAPABILITIES)&cl.DEVICE_SVM_COARSE_GRAIN_BUFFER != 0
}

// spirvExtensions gives the extensions of SPIR-V that each of OpenCL brings with it.
var spirvExtensions = [...][2]string{
	{"cl_khr_spirv_no_integer_wrap_decoration", "SPV_KHR_no_integer_wrap_decoration"},
	{"cl_khr_spirv_linkonce_odr", "SPV_KHR_linkonce_odr"},
	{"cl_khr_expect_assume", "SPV_KHR_expect_assume"},
	{"cl_khr_extended_bit_ops", "SPV_KHR_bit_instructions"},
	{"cl_khr_integer_dot_product", "SPV_KHR_integer_dot_product"},
	{"cl_khr_subgroup_rotate", "SPV_KHR_subgroup_rotate"},
	{"cl_khr_work_group_uniform_arithmetic", "SPV_KHR_uniform_group_instructions"},
	{"cl_ext_float_atomics", "SPV_EXT_shader_atomic_float_add"},
	{"cl_ext_float_atomics", "SPV_EXT_shader_atomic_float_min_max"},
	{"cl_intel_spirv_subgroups", "SPV_INTEL_subgroups"},
	{"cl_intel_split_work_group_barrier", "SPV_INTEL_split_barrier"},
	{"cl_intel_bfloat16_conversions", "SPV_INTEL_bfloat16_conversion"},
}

// accepts reads a device's lists of intermediate languages and of extensions.
func accepts(languages, extensions string) spirv.WriteOptions {
	o := spirv.WriteOptions{Extensions: spirv.Extensions{}}
	for name := range strings.FieldsSeq(languages) {
		var minor uint8
		if _, err := fmt.Sscanf(name, "SPIR-V_1.%d", &minor); err == nil {
			o.MaxVersion = max(o.MaxVersion, spec.V10+min(spec.Version(minor), spec.Latest-spec.V10))
		}
	}
	reported := strings.Fields(extensions)
	for _, pair := range spirvExtensions {
		if slices.Contains(reported, pair[0]) {
			o.Extensions[pair[1]] = true
		}
	}
	return o
}
