package icd

import (
	"strings"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
)

const (
	commonExtensions = "cl_khr_icd cl_khr_il_program cl_khr_spirv_no_integer_wrap_decoration cl_khr_spirv_linkonce_odr cl_khr_expect_assume " + clc.Extensions
	queueProperties  = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl.QUEUE_PROFILING_ENABLE
)

func (d *Device) extensions() string {
	return commonExtensions + pick(d.sharesMemory(), " cl_intel_unified_shared_memory", "")
}

// sharesMemory reports whether the device has SVM and USM.
func (d *Device) sharesMemory() bool {
	sharer, ok := d.dev.(device.Sharer)
	return !d.info.GPU || ok && sharer.CanShare()
}

// Info is clGetDeviceInfo.
func (d *Device) Info(param uint32) (any, error) {
	for _, answer := range []func(uint32) any{d.identity, d.capacity, d.language, d.memory, absentFeature} {
		if value := answer(param); value != nil {
			return value, nil
		}
	}
	return nil, cl.INVALID_VALUE
}

func (d *Device) identity(param uint32) any {
	switch param {
	case cl.DEVICE_TYPE:
		return d.kind()
	case cl.DEVICE_NAME:
		return strings.TrimSpace(d.info.Description + " (" + d.info.Name + ")")
	case cl.DEVICE_VENDOR:
		return vendor
	case cl.DEVICE_VENDOR_ID:
		return uint32(0) // none is registered; another's would select code for its compiler
	case cl.DEVICE_PLATFORM:
		return d.platform.Handle()
	case cl.DEVICE_PROFILE:
		return profile
	case cl.DEVICE_VERSION:
		return "OpenCL 3.0 weft"
	case cl.DEVICE_NUMERIC_VERSION:
		return version(3, 0)
	case cl.DRIVER_VERSION:
		return driverVersion()
	case cl.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
		return "v0000-01-01-00" // none
	case cl.DEVICE_EXTENSIONS:
		return d.extensions()
	case cl.DEVICE_EXTENSIONS_WITH_VERSION:
		return withVersion(d.extensions(), version(1, 0))
	case cl.DEVICE_REFERENCE_COUNT:
		return uint32(1)
	case cl.DEVICE_AVAILABLE, cl.DEVICE_COMPILER_AVAILABLE, cl.DEVICE_LINKER_AVAILABLE,
		cl.DEVICE_ENDIAN_LITTLE, cl.DEVICE_PREFERRED_INTEROP_USER_SYNC:
		return true
	}
	return nil
}

func (d *Device) capacity(param uint32) any {
	switch n := d.info.MaxGroupSize; param {
	case cl.DEVICE_MAX_COMPUTE_UNITS:
		return uint32(d.info.Units)
	case cl.DEVICE_MAX_CLOCK_FREQUENCY:
		return uint32(0) // unknown
	case cl.DEVICE_MAX_WORK_ITEM_DIMENSIONS:
		return uint32(3)
	case cl.DEVICE_MAX_WORK_ITEM_SIZES:
		return []int{n, n, pick(d.info.GPU, min(n, 64), n)}
	case cl.DEVICE_MAX_WORK_GROUP_SIZE:
		return n
	case cl.DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
		return d.width()
	case cl.DEVICE_MAX_NUM_SUB_GROUPS:
		return uint32(max(n/ir.SubGroupSizes[0], 1))
	case cl.DEVICE_SUB_GROUP_SIZES_INTEL:
		return ir.SubGroupSizes[:]
	case cl.DEVICE_MAX_PARAMETER_SIZE:
		return 4096
	case cl.DEVICE_MAX_CONSTANT_ARGS:
		return uint32(4096 / 8)
	case cl.DEVICE_PRINTF_BUFFER_SIZE:
		return printf.Capacity
	case cl.DEVICE_PROFILING_TIMER_RESOLUTION:
		return 1
	case cl.DEVICE_EXECUTION_CAPABILITIES:
		return uint64(cl.EXEC_KERNEL)
	case cl.DEVICE_QUEUE_ON_HOST_PROPERTIES:
		return uint64(queueProperties)
	}
	return nil
}

func (d *Device) language(param uint32) any {
	const (
		ieee   = cl.FP_DENORM | cl.FP_INF_NAN | cl.FP_ROUND_TO_NEAREST | cl.FP_FMA
		orders = cl.DEVICE_ATOMIC_ORDER_RELAXED | cl.DEVICE_ATOMIC_ORDER_ACQ_REL | cl.DEVICE_ATOMIC_ORDER_SEQ_CST
		scopes = cl.DEVICE_ATOMIC_SCOPE_WORK_GROUP | cl.DEVICE_ATOMIC_SCOPE_DEVICE | cl.DEVICE_ATOMIC_SCOPE_ALL_DEVICES
	)
	switch param {
	case cl.DEVICE_OPENCL_C_VERSION:
		return "OpenCL C 1.2 weft" // the highest that is wholly supported, as 3.0 defines this query
	case cl.DEVICE_OPENCL_C_ALL_VERSIONS:
		const c = "OpenCL C"
		return []nameVersion{{c, version(1, 0)}, {c, version(1, 1)}, {c, version(1, 2)}, {c, version(3, 0)}}
	case cl.DEVICE_OPENCL_C_FEATURES:
		return withVersion(clc.Features, version(3, 0))
	case cl.DEVICE_IL_VERSION:
		return "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4 SPIR-V_1.5 SPIR-V_1.6"
	case cl.DEVICE_ILS_WITH_VERSION:
		var list []nameVersion
		for minor := range uint32(7) {
			list = append(list, nameVersion{"SPIR-V", version(1, minor)})
		}
		return list
	case cl.DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl.DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
		return true
	case cl.DEVICE_HALF_FP_CONFIG, cl.DEVICE_DOUBLE_FP_CONFIG, cl.DEVICE_SINGLE_FP_CONFIG:
		return uint64(ieee)
	case cl.DEVICE_ATOMIC_MEMORY_CAPABILITIES:
		return uint64(orders | scopes)
	case cl.DEVICE_ATOMIC_FENCE_CAPABILITIES:
		return uint64(orders | scopes | cl.DEVICE_ATOMIC_SCOPE_WORK_ITEM)

	// Lanes hold work-items, so a kernel gains nothing from vector types.
	case cl.DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, cl.DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, cl.DEVICE_PREFERRED_VECTOR_WIDTH_INT,
		cl.DEVICE_PREFERRED_VECTOR_WIDTH_LONG, cl.DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, cl.DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
		cl.DEVICE_NATIVE_VECTOR_WIDTH_CHAR, cl.DEVICE_NATIVE_VECTOR_WIDTH_SHORT, cl.DEVICE_NATIVE_VECTOR_WIDTH_INT,
		cl.DEVICE_NATIVE_VECTOR_WIDTH_LONG, cl.DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl.DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
		cl.DEVICE_PREFERRED_VECTOR_WIDTH_HALF, cl.DEVICE_NATIVE_VECTOR_WIDTH_HALF:
		return uint32(1)
	}
	return nil
}

func (d *Device) memory(param uint32) any {
	switch param {
	case cl.DEVICE_ADDRESS_BITS:
		return uint32(64)
	case cl.DEVICE_GLOBAL_MEM_SIZE:
		return uint64(d.info.GlobalMemory)
	case cl.DEVICE_MAX_MEM_ALLOC_SIZE, cl.DEVICE_MAX_CONSTANT_BUFFER_SIZE,
		cl.DEVICE_MAX_GLOBAL_VARIABLE_SIZE, cl.DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
		return uint64(d.maxAlloc())
	case cl.DEVICE_MEM_BASE_ADDR_ALIGN:
		return uint32(8 * device.MemoryAlign)
	case cl.DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
		return uint32(device.MemoryAlign)
	case cl.DEVICE_GLOBAL_MEM_CACHE_TYPE:
		return uint32(cl.READ_WRITE_CACHE)
	case cl.DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
		return pick[uint32](d.info.GPU, 128, 64)
	case cl.DEVICE_GLOBAL_MEM_CACHE_SIZE:
		return uint64(1 << 20) // nominal
	case cl.DEVICE_LOCAL_MEM_TYPE:
		return pick[uint32](d.info.GPU, cl.LOCAL, cl.GLOBAL)
	case cl.DEVICE_LOCAL_MEM_SIZE:
		return uint64(d.info.LocalMemory)
	case cl.DEVICE_HOST_UNIFIED_MEMORY:
		return !d.info.GPU
	case cl.DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl.DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
		cl.DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
		return uint32(0) // natural
	case cl.DEVICE_SVM_CAPABILITIES:
		return pick[uint64](d.sharesMemory(), cl.DEVICE_SVM_COARSE_GRAIN_BUFFER|cl.DEVICE_SVM_FINE_GRAIN_BUFFER, 0)
	case cl.DEVICE_HOST_MEM_CAPABILITIES_INTEL, cl.DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
		cl.DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl.DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
		has := d.sharesMemory() && (!d.info.GPU || param != cl.DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)
		return pick[uint64](has, cl.UNIFIED_SHARED_MEMORY_ACCESS_INTEL|cl.UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL, 0)
	}
	return nil
}

// absentFeature answers for the optional features that no device has, with the
// zero of each query's type.
func absentFeature(param uint32) any {
	switch param {
	case cl.DEVICE_IMAGE_SUPPORT, cl.DEVICE_PIPE_SUPPORT, cl.DEVICE_ERROR_CORRECTION_SUPPORT,
		cl.DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl.DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
		return false
	case cl.DEVICE_MAX_READ_IMAGE_ARGS, cl.DEVICE_MAX_WRITE_IMAGE_ARGS, cl.DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
		cl.DEVICE_MAX_SAMPLERS, cl.DEVICE_IMAGE_PITCH_ALIGNMENT, cl.DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
		cl.DEVICE_MAX_PIPE_ARGS, cl.DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl.DEVICE_PIPE_MAX_PACKET_SIZE,
		cl.DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl.DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
		cl.DEVICE_MAX_ON_DEVICE_QUEUES, cl.DEVICE_MAX_ON_DEVICE_EVENTS,
		cl.DEVICE_PARTITION_MAX_SUB_DEVICES:
		return uint32(0)
	case cl.DEVICE_IMAGE2D_MAX_WIDTH, cl.DEVICE_IMAGE2D_MAX_HEIGHT, cl.DEVICE_IMAGE3D_MAX_WIDTH,
		cl.DEVICE_IMAGE3D_MAX_HEIGHT, cl.DEVICE_IMAGE3D_MAX_DEPTH, cl.DEVICE_IMAGE_MAX_BUFFER_SIZE,
		cl.DEVICE_IMAGE_MAX_ARRAY_SIZE, cl.DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl.DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
		cl.DEVICE_PARENT_DEVICE, cl.DEVICE_PARTITION_PROPERTIES, cl.DEVICE_PARTITION_AFFINITY_DOMAIN,
		cl.DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
		return uint64(0)
	case cl.DEVICE_BUILT_IN_KERNELS:
		return ""
	case cl.DEVICE_BUILT_IN_KERNELS_WITH_VERSION, cl.DEVICE_PARTITION_TYPE:
		return []byte{}
	}
	return nil
}
