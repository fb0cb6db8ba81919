// Package libcuda calls the parts of NVIDIA's CUDA driver API that weft uses,
// without cgo. Nothing is loaded before [Init].
//
// Memory, streams and modules belong to a context, so calls that involve them
// must stand between [Context.Enter] and [Context.Leave].
package libcuda

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

type function uint8

const (
	cuInit function = iota
	cuGetErrorString
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetAttribute
	cuDeviceTotalMem
	cuDevicePrimaryCtxRetain
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuMemAlloc
	cuMemAllocManaged
	cuMemFree
	cuMemGetInfo
	cuMemAllocHost
	cuMemFreeHost
	cuMemsetD8Async
	cuMemcpyHtoDAsync
	cuMemcpyDtoHAsync
	cuStreamCreate
	cuStreamDestroy
	cuStreamQuery
	cuStreamSynchronize
	cuModuleLoadDataEx
	cuModuleUnload
	cuModuleGetFunction
	cuFuncSetAttribute
	cuLaunchKernel
	numFunctions
)

var names = [numFunctions]string{
	cuInit: "cuInit", cuGetErrorString: "cuGetErrorString",
	cuDeviceGetCount: "cuDeviceGetCount", cuDeviceGet: "cuDeviceGet", cuDeviceGetName: "cuDeviceGetName",
	cuDeviceGetAttribute: "cuDeviceGetAttribute", cuDeviceTotalMem: "cuDeviceTotalMem_v2",
	cuDevicePrimaryCtxRetain: "cuDevicePrimaryCtxRetain",
	cuCtxPushCurrent:         "cuCtxPushCurrent_v2", cuCtxPopCurrent: "cuCtxPopCurrent_v2",
	cuMemAlloc: "cuMemAlloc_v2", cuMemAllocManaged: "cuMemAllocManaged", cuMemFree: "cuMemFree_v2", cuMemGetInfo: "cuMemGetInfo_v2",
	cuMemAllocHost: "cuMemAllocHost_v2", cuMemFreeHost: "cuMemFreeHost",
	cuMemsetD8Async: "cuMemsetD8Async", cuMemcpyHtoDAsync: "cuMemcpyHtoDAsync_v2", cuMemcpyDtoHAsync: "cuMemcpyDtoHAsync_v2",
	cuStreamCreate: "cuStreamCreate", cuStreamDestroy: "cuStreamDestroy_v2",
	cuStreamQuery: "cuStreamQuery", cuStreamSynchronize: "cuStreamSynchronize",
	cuModuleLoadDataEx: "cuModuleLoadDataEx", cuModuleUnload: "cuModuleUnload", cuModuleGetFunction: "cuModuleGetFunction",
	cuFuncSetAttribute: "cuFuncSetAttribute", cuLaunchKernel: "cuLaunchKernel",
}

var (
	entries [numFunctions]uintptr
	once    sync.Once
	initErr error
)

// Init loads the driver, the first time it is called.
func Init() error {
	once.Do(func() {
		if initErr = open(); initErr == nil {
			if err := cuInit.call(0); err != nil {
				initErr = fmt.Errorf("the NVIDIA driver did not start: %w", err)
			}
		}
	})
	return initErr
}

// call keeps whatever its arguments point to on the heap, and alive.
//
//go:uintptrescapes
func (fn function) call(args ...uintptr) error { return fn.invoke(args).orNil() }

var argLists = sync.Pool{New: func() any { return new([]uintptr) }}

// quick allocates nothing, and leaves it to the caller to keep memory in place.
func (fn function) quick(args ...uintptr) Error {
	list := argLists.Get().(*[]uintptr)
	defer argLists.Put(list)
	*list = append((*list)[:0], args...)
	return fn.invoke(*list)
}

// An Error is a CUresult other than success.
type Error uint32

// OutOfMemory is the one error that callers can do something about.
const OutOfMemory Error = 2

const notReady Error = 600

func (e Error) orNil() error {
	if e == 0 {
		return nil
	}
	return e
}

func (e Error) Error() string {
	var text *byte
	if cuGetErrorString.call(uintptr(e), uintptr(unsafe.Pointer(&text))) != nil || text == nil {
		return fmt.Sprintf("CUDA error %d", uint32(e))
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return fmt.Sprintf("%s (CUDA error %d)", unsafe.String(text, n), uint32(e))
}

// IsFault reports whether err is an exception on the GPU, after which the
// driver fails every call in this process.
func IsFault(err error) bool {
	var e Error
	return errors.As(err, &e) && (e == 700 || e == 702 || e == 710 || e >= 714 && e <= 719)
}

func cString(buf []byte) string {
	text, _, _ := bytes.Cut(buf, []byte{0})
	return string(bytes.TrimSpace(text))
}

// A Device is a GPU.
type Device int32

// Count returns the number of GPUs.
func Count() (int, error) {
	var n int32
	err := cuDeviceGetCount.call(uintptr(unsafe.Pointer(&n)))
	return int(n), err
}

// Get returns the GPU with an index below Count.
func Get(index int) (d Device, err error) {
	err = cuDeviceGet.call(uintptr(unsafe.Pointer(&d)), uintptr(index))
	return d, err
}

// Properties describes a GPU.
type Properties struct {
	Name            string
	Arch            int // the compute capability, times ten
	Multiprocessors int
	SharedMemory    int // the most that a block can opt in to
	Memory          int64
	Managed         bool // the host may touch managed memory, also while kernels run
}

// Properties asks the driver about d.
func (d Device) Properties() (Properties, error) {
	const multiprocessorCount, major, minor, concurrentManagedAccess, maxSharedMemoryPerBlockOptin = 16, 75, 76, 89, 97
	var p Properties
	name := make([]byte, 256)
	err := errors.Join(
		cuDeviceGetName.call(uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)), uintptr(d)),
		cuDeviceTotalMem.call(uintptr(unsafe.Pointer(&p.Memory)), uintptr(d)))
	attribute := func(which uintptr) int {
		var n int32
		err = errors.Join(err, cuDeviceGetAttribute.call(uintptr(unsafe.Pointer(&n)), which, uintptr(d)))
		return int(n)
	}
	p.Name, p.Arch = cString(name), 10*attribute(major)+attribute(minor)
	p.Managed = attribute(concurrentManagedAccess) != 0
	p.Multiprocessors, p.SharedMemory = attribute(multiprocessorCount), attribute(maxSharedMemoryPerBlockOptin)
	return p, err
}

// A Context holds a process's state on a GPU.
type Context uintptr

// PrimaryContext returns the context that all CUDA libraries in the process share.
func (d Device) PrimaryContext() (c Context, err error) {
	err = cuDevicePrimaryCtxRetain.call(uintptr(unsafe.Pointer(&c)), uintptr(d))
	return c, err
}

// Enter binds the goroutine to its thread, and makes c current there.
func (c Context) Enter() error {
	runtime.LockOSThread()
	err := cuCtxPushCurrent.quick(uintptr(c)).orNil()
	if err != nil {
		runtime.UnlockOSThread()
	}
	return err
}

// Leave undoes a successful Enter. The thread may be another library's, so it gets its old context back.
func (c Context) Leave() {
	_ = cuCtxPopCurrent.quick(0) // it fails only if there is nothing to undo
	runtime.UnlockOSThread()
}

// A Pointer is an address on a GPU.
type Pointer uint64

// Alloc returns size bytes, at least one, aligned to 256.
func Alloc(size int) (p Pointer, err error) {
	err = cuMemAlloc.call(uintptr(unsafe.Pointer(&p)), uintptr(size))
	return p, err
}

// AllocManaged is Alloc for memory that the host reaches at the same address.
func AllocManaged(size int) (p Pointer, err error) {
	const attachGlobal = 1
	err = cuMemAllocManaged.call(uintptr(unsafe.Pointer(&p)), uintptr(size), attachGlobal)
	return p, err
}

// Free releases what Alloc returned. It may wait for all work on the GPU.
func (p Pointer) Free() error { return cuMemFree.call(uintptr(p)) }

// AllocPinned returns host memory that the GPU can copy to and from by itself.
func AllocPinned(size int) ([]byte, error) {
	var p *byte
	if err := cuMemAllocHost.call(uintptr(unsafe.Pointer(&p)), uintptr(size)); err != nil {
		return nil, err
	}
	return unsafe.Slice(p, size), nil
}

// FreePinned releases what AllocPinned returned. It may wait for all work on the GPU.
func FreePinned(data []byte) error { return cuMemFreeHost.call(uintptr(unsafe.Pointer(&data[0]))) }

// Available returns how many bytes of the GPU's memory are free.
func Available() (free int64, err error) {
	var total int64
	err = cuMemGetInfo.call(uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// A Stream is a queue of work.
type Stream uintptr

// NewStream returns a stream that waits for no other.
func NewStream() (s Stream, err error) {
	const nonBlocking = 1
	err = cuStreamCreate.call(uintptr(unsafe.Pointer(&s)), nonBlocking)
	return s, err
}

// Destroy releases s.
func (s Stream) Destroy() error { return cuStreamDestroy.call(uintptr(s)) }

// Busy reports whether s has work left.
func (s Stream) Busy() (bool, error) {
	code := cuStreamQuery.quick(uintptr(s))
	if code == notReady {
		return true, nil
	}
	return false, code.orNil()
}

// Wait returns when s has no work left.
func (s Stream) Wait() error { return cuStreamSynchronize.quick(uintptr(s)).orNil() }

// Clear queues the zeroing of size bytes.
func (s Stream) Clear(p Pointer, size int) error {
	return cuMemsetD8Async.call(uintptr(p), 0, uintptr(size), uintptr(s))
}

// Write queues a copy to the GPU. Go's memory is pageable, so the driver has read it on return;
// pinned memory must stay as it is until s has no work left.
func (s Stream) Write(to Pointer, from []byte) error {
	return cuMemcpyHtoDAsync.call(uintptr(to), uintptr(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from)), uintptr(s))
}

// Read queues a copy from the GPU. The caller keeps to alive until s has no work left.
func (s Stream) Read(to []byte, from Pointer) error {
	return cuMemcpyDtoHAsync.call(uintptr(unsafe.Pointer(unsafe.SliceData(to))), uintptr(from), uintptr(len(to)), uintptr(s))
}

// A Module is machine code on a GPU.
type Module uintptr

// Load assembles PTX.
func Load(ptx string) (m Module, err error) {
	const errorLogBuffer, errorLogBufferSize = 5, 6
	text, log := append([]byte(ptx), 0), make([]byte, 1024)
	options := [...]uint32{errorLogBuffer, errorLogBufferSize}
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log))}
	err = cuModuleLoadDataEx.call(uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&text[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if err != nil && log[0] != 0 {
		err = fmt.Errorf("%w: %s", err, cString(log))
	}
	return m, err
}

// Unload releases m. It may wait for all work on the GPU.
func (m Module) Unload() error { return cuModuleUnload.call(uintptr(m)) }

// A Kernel is an entry of a module.
type Kernel uintptr

// Kernel finds an entry.
func (m Module) Kernel(name string) (k Kernel, err error) {
	text := append([]byte(name), 0)
	err = cuModuleGetFunction.call(uintptr(unsafe.Pointer(&k)), uintptr(m), uintptr(unsafe.Pointer(&text[0])))
	return k, err
}

// AllowShared lets launches of k have so many bytes of dynamic shared memory.
func (k Kernel) AllowShared(size int) error {
	const maxDynamicSharedSizeBytes = 8
	return cuFuncSetAttribute.call(uintptr(k), maxDynamicSharedSizeBytes, uintptr(size))
}

// A Launch is the arguments of cuLaunchKernel. Using one again saves allocating it.
type Launch struct {
	Grid, Block [3]int
	Shared      int
	Params      []byte

	size  uintptr
	extra struct {
		bufferKey uintptr
		buffer    *byte
		sizeKey   uintptr
		size      *uintptr
		end       uintptr
	}
}

// Launch queues a run of k. The driver has read l on return.
func (s Stream) Launch(k Kernel, l *Launch) error {
	const end, bufferPointer, bufferSize = 0, 1, 2
	l.size = uintptr(len(l.Params))
	x := &l.extra
	x.bufferKey, x.buffer, x.sizeKey, x.size, x.end = bufferPointer, unsafe.SliceData(l.Params), bufferSize, &l.size, end
	if l.size == 0 {
		x = nil
	}
	defer runtime.KeepAlive(l) // which is on the heap, since it points to itself
	return cuLaunchKernel.quick(uintptr(k),
		uintptr(l.Grid[0]), uintptr(l.Grid[1]), uintptr(l.Grid[2]), uintptr(l.Block[0]), uintptr(l.Block[1]), uintptr(l.Block[2]),
		uintptr(l.Shared), uintptr(s), 0, uintptr(unsafe.Pointer(x))).orNil()
}
