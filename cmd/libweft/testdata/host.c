// A host that checks what only C can: the dispatch table, how each kind of
// argument crosses into Go, callbacks, signals and fork. It prints "ok".

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <fenv.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(want, got) expect(want, got, #got, __LINE__)
#define OK(call) EXPECT(CL_SUCCESS, call)
#define NEW(function, ...) ({ cl_int status = 1; __auto_type made = function(__VA_ARGS__, &status); OK(status); made; })
#define EXTENSION(name) name##_fn name = clGetExtensionFunctionAddressForPlatform(platform, #name)

static void expect(long want, long got, const char *text, int line) {
	if (got != want) {
		printf("line %d: %s is %ld, want %ld\n", line, text, got, want);
		exit(1);
	}
}

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static _Atomic int urgent;
static void on_urgent(int signal) { urgent = 1; }
static void on_event(cl_event event, cl_int status, void *seen) { *(_Atomic int *)seen = status; }
static void on_build(cl_program program, void *seen) { *(cl_program *)seen = program; }
static void on_destroy(cl_mem buffer, void *seen) { *(cl_mem *)seen = buffer; }

// Every slot is where the headers have it, and survives null arguments.
static void check_table(void) {
	typedef long (*slot)(void *, long, long, long, long, long, long, long, long, long, long, long, long, long);
	slot *table = *(slot **)platform;
	size_t n = 0;
#define STATUS(name, ...) EXPECT(offsetof(cl_icd_dispatch, cl##name), n++ * sizeof(void *));
#define OBJECT STATUS
#define POINTER STATUS
#define LOOKUP STATUS
#define NO_STATUS STATUS
#define NO_OBJECT STATUS
#define DISPATCH_ONLY
#include "../entries.h"
	EXPECT(sizeof(cl_icd_dispatch), n * sizeof(void *));
	for (size_t i = 0; i < n; i++) {
		cl_command_queue spare = NEW(clCreateCommandQueue, context, device, 0);
		table[i](NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
		table[i](spare, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
	}
	cl_int status;
	EXPECT(0, (long)clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status));
	EXPECT(CL_INVALID_OPERATION, status);
}

static void build(void) {
	const char *parts[] = {"kernel void add(global int *p, int n) {ignored", " p[get_global_id(0)] += n * K; }"};
	size_t lengths[] = {strlen(parts[0]) - strlen("ignored"), 0};
	cl_program program = NEW(clCreateProgramWithSource, context, 2, parts, lengths), seen = NULL;
	OK(clBuildProgram(program, 1, &device, "-DK=10", on_build, &seen));
	EXPECT(1, seen == program);
	OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
	OK(clReleaseProgram(program));

	char name[4];
	size_t size;
	EXPECT(CL_INVALID_VALUE, clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 3, name, NULL));
	OK(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 4, name, &size));
	EXPECT(4, size);
	EXPECT(0, strcmp(name, "add"));
	OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){2}));
}

static void check_buffers(void) {
	int data[16] = {[5] = 1}, box[4];
	cl_mem buffer = NEW(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof data, data), destroyed = NULL;
	OK(clSetMemObjectDestructorCallback(buffer, on_destroy, &destroyed));
	OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));

	cl_event gate = NEW(clCreateUserEvent, context), done;
	_Atomic int seen = CL_QUEUED;
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){4}, &(size_t){6}, &(size_t){2}, 1, &gate, &done));
	OK(clSetEventCallback(done, CL_COMPLETE, on_event, &seen));
	OK(clEnqueueFillBuffer(queue, buffer, &(int){7}, sizeof(int), 40, 8, 0, NULL, NULL));
	EXPECT(CL_QUEUED, seen);
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, (size_t[]){4, 1, 0}, (size_t[]){0, 0, 0}, (size_t[]){8, 2, 1}, 16, 0, 8, 0, box, 0, NULL, NULL));
	EXPECT(0, memcmp(box, (int[]){21, 20, 20, 7}, sizeof box));
	while (seen != CL_COMPLETE)
		usleep(100);

	int *mapped = NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 20, 4, 0, NULL, NULL);
	EXPECT(21, *mapped);
	OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));

	EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL));
	EXPECT(CL_INVALID_COMMAND_QUEUE, clFinish((cl_command_queue)buffer));
	OK(clReleaseMemObject(buffer));
	EXPECT(1, destroyed == buffer);
	EXPECT(CL_INVALID_MEM_OBJECT, clReleaseMemObject(buffer));
}

static void check_shared_memory(void) {
	EXTENSION(clDeviceMemAllocINTEL);
	EXTENSION(clEnqueueMemFillINTEL);
	EXTENSION(clSetKernelArgMemPointerINTEL);
	EXTENSION(clMemBlockingFreeINTEL);
	int *usm = NEW(clDeviceMemAllocINTEL, context, device, NULL, 8, 0), *svm = clSVMAlloc(context, 0, 8, 0);
	OK(clEnqueueMemFillINTEL(queue, usm, &(int){3}, sizeof(int), 8, 0, NULL, NULL));
	OK(clSetKernelArgMemPointerINTEL(kernel, 0, usm + 1));
	OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
	OK(clEnqueueSVMMemcpy(queue, CL_TRUE, svm, usm, 8, 0, NULL, NULL));
	EXPECT(0, memcmp(svm, (int[]){3, 23}, 8));
	OK(clMemBlockingFreeINTEL(context, usm));
	clSVMFree(context, svm);
	EXPECT(0, (long)clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchThingINTEL"));
}

// The host rounds upward, from before the driver was loaded. No thread of a kernel may.
static void check_float_mode(void) {
	const char *source = "kernel void k(global float *p) { p[get_global_id(0)] += 1; }";
	cl_program program = NEW(clCreateProgramWithSource, context, 1, &source, NULL);
	OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	cl_kernel k = NEW(clCreateKernel, program, "k");
	size_t n = 1 << 18;
	float *p = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, n * sizeof *p, 0);
	for (size_t i = 0; i < n; i++)
		p[i] = 1e-20f;
	OK(clSetKernelArgSVMPointer(k, 0, p));
	OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &n, NULL, 0, NULL, NULL));
	OK(clFinish(queue));
	for (size_t i = 0; i < n; i++)
		EXPECT(1, p[i] == 1);
	volatile float tiny = 1e-20f;
	EXPECT(1, 1 + tiny > 1);
}

static void check_guest(void) {
	urgent = 0;
	raise(SIGURG);
	EXPECT(1, urgent);
	EXPECT(1, signal(SIGPIPE, SIG_DFL) == SIG_IGN);

	pid_t child = fork();
	if (child == 0)
		_exit(clFinish(queue) != CL_OUT_OF_RESOURCES);
	int status;
	waitpid(child, &status, 0);
	EXPECT(0, status);
	OK(clFinish(queue));
}

int main(void) {
	signal(SIGURG, on_urgent);
	signal(SIGPIPE, SIG_IGN);
	fesetround(FE_UPWARD);
	OK(clGetPlatformIDs(1, &platform, NULL));
	OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
	cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
	context = NEW(clCreateContext, properties, 1, &device, NULL, NULL);
	queue = NEW(clCreateCommandQueueWithProperties, context, device, NULL);
	check_table();
	build();
	check_buffers();
	check_shared_memory();
	check_float_mode();
	check_guest();
	puts("ok");
}
