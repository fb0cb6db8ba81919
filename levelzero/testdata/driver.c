// A Level Zero driver for tests. It runs kernels on weft's CPU device, through
// weft's OpenCL driver. The validation layer checks the form of each call; this
// checks what a real driver would also mind.
//
// It is built against Level Zero's own headers, so it also checks the layout of
// every structure that package levelzero declares.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/opencl.h>
#include <level_zero/ze_ddi.h>
#include <stdlib.h>
#include <string.h>

#define NEED(condition, error) \
	if (!(condition)) \
	return ZE_RESULT_ERROR_##error

enum { COMPUTE_GROUP = 1, SPIRV_1_2 = 0x10200 };

struct _ze_module_build_log_handle_t { char text[4096]; };
struct _ze_kernel_handle_t { cl_kernel kernel; size_t size[3], offset[3]; };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static ze_result_t result(cl_int status) { return status ? ZE_RESULT_ERROR_DEVICE_LOST : 0; }

static cl_ulong number(cl_device_info param) {
	cl_ulong n = 0;
	clGetDeviceInfo(device, param, sizeof n, &n, NULL);
	return n;
}

static ze_result_t init(ze_init_flags_t flags) {
	cl_platform_id platform;
	if (!queue) {
		NEED(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), UNINITIALIZED);
		context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
		queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	}
	return 0;
}

static ze_result_t drivers(uint32_t *count, ze_driver_handle_t *to) {
	if (to)
		*to = (ze_driver_handle_t)&context;
	*count = 1;
	return 0;
}

static ze_result_t version(ze_driver_handle_t driver, ze_api_version_t *to) {
	*to = ZE_API_VERSION_CURRENT;
	return 0;
}

static ze_result_t driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *to) { return 0; }

static ze_result_t extensions(ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *to) {
	static const ze_driver_extension_properties_t all[] = {{ZE_FLOAT_ATOMICS_EXT_NAME}, {ZE_GLOBAL_OFFSET_EXP_NAME}};
	if (to)
		memcpy(to, all, sizeof all);
	*count = 2;
	return 0;
}

static ze_result_t devices(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *to) {
	if (to)
		*to = (ze_device_handle_t)device;
	*count = 1;
	return 0;
}

static ze_result_t properties(ze_device_handle_t d, ze_device_properties_t *to) {
	*to = (ze_device_properties_t){to->stype, .type = ZE_DEVICE_TYPE_GPU, .numSlices = 2, .numSubslicesPerSlice = 3, .name = "Test driver"};
	return 0;
}

static ze_result_t compute_properties(ze_device_handle_t d, ze_device_compute_properties_t *to) {
	*to = (ze_device_compute_properties_t){to->stype, .maxTotalGroupSize = 1024, .maxSharedLocalMemory = 64 << 10};
	return 0;
}

static ze_result_t module_properties(ze_device_handle_t d, ze_device_module_properties_t *to) {
	*to = (ze_device_module_properties_t){to->stype, .spirvVersionSupported = ZE_MAKE_VERSION(1, 2)};
	return 0;
}

static ze_result_t memory_properties(ze_device_handle_t d, uint32_t *count, ze_device_memory_properties_t *to) {
	if (to)
		*to = (ze_device_memory_properties_t){to->stype, .totalSize = number(CL_DEVICE_GLOBAL_MEM_SIZE)};
	*count = 1;
	return 0;
}

static ze_result_t groups(ze_device_handle_t d, uint32_t *count, ze_command_queue_group_properties_t *to) {
	if (to) {
		to[0].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
		to[COMPUTE_GROUP].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
	}
	*count = 2;
	return 0;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *desc, ze_context_handle_t *to) {
	*to = (ze_context_handle_t)context;
	return 0;
}

static ze_result_t create_queue(ze_context_handle_t c, ze_device_handle_t d, const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *to) {
	NEED(desc->ordinal == COMPUTE_GROUP && desc->index == 0, INVALID_ARGUMENT);
	*to = (ze_command_queue_handle_t)queue;
	return 0;
}

// The one list is commands that wait in OpenCL's queue for this event.
static cl_event executed;

static ze_result_t reset(ze_command_list_handle_t list) {
	if (executed) {
		clSetUserEventStatus(executed, CL_COMPLETE);
		clReleaseEvent(executed);
	}
	executed = clCreateUserEvent(context, NULL);
	return result(clEnqueueBarrierWithWaitList(queue, 1, &executed, NULL));
}

static ze_result_t create_list(ze_context_handle_t c, ze_device_handle_t d, const ze_command_list_desc_t *desc, ze_command_list_handle_t *to) {
	NEED(desc->commandQueueGroupOrdinal == COMPUTE_GROUP, INVALID_ARGUMENT);
	*to = (ze_command_list_handle_t)&executed;
	return reset(*to);
}

static ze_result_t close_list(ze_command_list_handle_t list) { return 0; }

static ze_result_t execute(ze_command_queue_handle_t q, uint32_t count, ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
	return result(clSetUserEventStatus(executed, CL_COMPLETE));
}

static ze_result_t synchronize(ze_command_queue_handle_t q, uint64_t timeout) { return result(clFinish(queue)); }

#define EVENTS ze_event_handle_t signal, uint32_t waits, ze_event_handle_t *wait

static ze_result_t copy(ze_command_list_handle_t list, void *to, const void *from, size_t size, EVENTS) {
	return result(clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, 0, NULL, NULL));
}

static ze_result_t fill(ze_command_list_handle_t list, void *to, const void *pattern, size_t pattern_size, size_t size, EVENTS) {
	return result(clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, 0, NULL, NULL));
}

static ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t k, const ze_group_count_t *n, EVENTS) {
	size_t global[] = {n->groupCountX * k->size[0], n->groupCountY * k->size[1], n->groupCountZ * k->size[2]};
	cl_uint dims = global[2] > 1 || k->offset[2] ? 3 : global[1] > 1 || k->offset[1] ? 2 : 1;
	return result(clEnqueueNDRangeKernel(queue, k->kernel, dims, k->offset, global, k->size, 0, NULL, NULL));
}

static ze_result_t alloc(ze_context_handle_t c, const ze_device_mem_alloc_desc_t *desc, size_t size, size_t align, ze_device_handle_t d, void **to) {
	NEED(*to = clSVMAlloc(context, CL_MEM_READ_WRITE, size, align), OUT_OF_DEVICE_MEMORY);
	memset(*to, 0xa5, size); // a GPU's memory does not start as zeros
	return 0;
}

static ze_result_t free_memory(ze_context_handle_t c, void *p) {
	clSVMFree(context, p);
	return 0;
}

static ze_result_t create_module(ze_context_handle_t c, ze_device_handle_t d, const ze_module_desc_t *desc, ze_module_handle_t *to, ze_module_build_log_handle_t *log) {
	NEED(desc->format == ZE_MODULE_FORMAT_IL_SPIRV && !*desc->pBuildFlags && !desc->pConstants, INVALID_ARGUMENT);
	*log = calloc(1, sizeof **log);
	cl_program program = clCreateProgramWithIL(context, desc->pInputModule, desc->inputSize, NULL);
	NEED(program && ((const uint32_t *)desc->pInputModule)[1] <= SPIRV_1_2, MODULE_BUILD_FAILURE);
	if (clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL)) {
		clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof (*log)->text, (*log)->text, NULL);
		clReleaseProgram(program);
		return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
	}
	*to = (ze_module_handle_t)program;
	return 0;
}

static ze_result_t destroy_module(ze_module_handle_t m) { return clReleaseProgram((cl_program)m) ? ZE_RESULT_ERROR_INVALID_ARGUMENT : 0; }

static ze_result_t log_text(ze_module_build_log_handle_t log, size_t *size, char *to) {
	if (to)
		strncpy(to, log->text, *size);
	*size = strlen(log->text) + 1;
	return 0;
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log) {
	free(log);
	return 0;
}

static ze_result_t create_kernel(ze_module_handle_t m, const ze_kernel_desc_t *desc, ze_kernel_handle_t *to) {
	cl_kernel kernel = clCreateKernel((cl_program)m, desc->pKernelName, NULL);
	NEED(kernel, INVALID_KERNEL_NAME);
	*to = calloc(1, sizeof **to);
	(*to)->kernel = kernel;
	return 0;
}

static ze_result_t destroy_kernel(ze_kernel_handle_t k) {
	clReleaseKernel(k->kernel);
	free(k);
	return 0;
}

static ze_result_t set_argument(ze_kernel_handle_t k, uint32_t index, size_t size, const void *value) {
	cl_kernel_arg_address_qualifier space;
	NEED(!clGetKernelArgInfo(k->kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL), INVALID_KERNEL_ARGUMENT_INDEX);
	if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
		NEED(size == sizeof(void *) && !clSetKernelArgSVMPointer(k->kernel, index, value ? *(void *const *)value : NULL), INVALID_ARGUMENT);
		return 0;
	}
	NEED(!clSetKernelArg(k->kernel, index, size, value), INVALID_KERNEL_ARGUMENT_SIZE);
	return 0;
}

static ze_result_t set_group(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z) {
	memcpy(k->size, (size_t[]){x, y, z}, sizeof k->size);
	return 0;
}

static ze_result_t set_offset(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z) {
	memcpy(k->offset, (size_t[]){x, y, z}, sizeof k->offset);
	return 0;
}

#define TABLE(name, type, ...) \
	ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t v, ze_##type##_dditable_t *to) { \
		*to = (ze_##type##_dditable_t){__VA_ARGS__}; \
		return 0; \
	}

TABLE(Global, global, .pfnInit = init)
TABLE(Driver, driver, .pfnGet = drivers, .pfnGetApiVersion = version, .pfnGetProperties = driver_properties, .pfnGetExtensionProperties = extensions)
TABLE(Device, device, .pfnGet = devices, .pfnGetProperties = properties, .pfnGetComputeProperties = compute_properties,
      .pfnGetModuleProperties = module_properties, .pfnGetMemoryProperties = memory_properties, .pfnGetCommandQueueGroupProperties = groups)
TABLE(Context, context, .pfnCreate = create_context)
TABLE(CommandQueue, command_queue, .pfnCreate = create_queue, .pfnExecuteCommandLists = execute, .pfnSynchronize = synchronize)
TABLE(CommandList, command_list, .pfnCreate = create_list, .pfnClose = close_list, .pfnReset = reset,
      .pfnAppendMemoryCopy = copy, .pfnAppendMemoryFill = fill, .pfnAppendLaunchKernel = launch)
TABLE(Mem, mem, .pfnAllocDevice = alloc, .pfnFree = free_memory)
TABLE(Module, module, .pfnCreate = create_module, .pfnDestroy = destroy_module)
TABLE(ModuleBuildLog, module_build_log, .pfnGetString = log_text, .pfnDestroy = destroy_log)
TABLE(Kernel, kernel, .pfnCreate = create_kernel, .pfnDestroy = destroy_kernel, .pfnSetArgumentValue = set_argument, .pfnSetGroupSize = set_group)
TABLE(KernelExp, kernel_exp, .pfnSetGlobalOffsetExp = set_offset)

// The loader wants these from every driver.
TABLE(Event, event)
TABLE(EventPool, event_pool)
TABLE(Fence, fence)
TABLE(Image, image)
TABLE(PhysicalMem, physical_mem)
TABLE(Sampler, sampler)
TABLE(VirtualMem, virtual_mem)
