package icd

import (
	"cmp"
	"slices"
	"sync"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// sharedMemory is a context's allocations that the host and kernels reach by the
// same pointers: those of SVM and of cl_intel_unified_shared_memory (USM).
// All kinds are alike: plain memory, or where a GPU is to reach them, its managed memory.
type sharedMemory struct {
	mu   sync.RWMutex
	list []allocation // by address
	view *sharedView  // of list, or nil if that has changed
}

// A sharedView is the allocations at one moment. It keeps them alive, so a kernel
// that uses one while the host frees it touches nothing else.
type sharedView struct {
	spans []device.Span
	list  []allocation
}

func (m *sharedMemory) snapshot() *sharedView {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.view == nil {
		m.view = &sharedView{make([]device.Span, len(m.list)), slices.Clone(m.list)}
		for i, a := range m.list {
			start := uint64(address(a.data))
			m.view.spans[i] = device.Span{Start: start, End: start + uint64(len(a.data))}
		}
	}
	return m.view
}

type allocation struct {
	data  []byte
	kind  uint32 // a USM type; CL_MEM_TYPE_UNKNOWN_INTEL for SVM
	dev   Handle
	flags uint64

	gpu    *Device // that can reach it, or nil
	memory device.Memory
}

// on returns the rest of the allocation, from some point, as an argument for d if d can reach it.
func (a *allocation) on(d *Device, rest []byte) (device.Arg, bool) {
	if !d.info.GPU || d != a.gpu {
		return device.Arg{Bytes: rest}, !d.info.GPU
	}
	return device.Arg{Memory: a.memory, Offset: int(uint64(address(rest)) - a.memory.Addr()), Size: len(rest)}, true
}

// reserve returns size bytes: on d if that is a GPU, and without one on the first of c that shares.
func (a *allocation) reserve(c *Context, d *Device, size int) (room []byte, err error) {
	i := slices.IndexFunc(c.devices, func(e *Device) bool { return e.info.GPU && e.sharesMemory() && (d == nil || d == e) })
	if i < 0 {
		return allocate(size)
	}
	a.gpu = c.devices[i]
	if a.memory, room, err = a.gpu.dev.(device.Sharer).AllocShared(size); err != nil {
		c.notify(err.Error())
		return nil, cl.OUT_OF_RESOURCES
	}
	return room, nil
}

// maxSharedAlign is the greatest alignment that an allocation can ask for.
const maxSharedAlign = 64 << 10

// search returns the index of the allocation that holds addr, or where one would go.
func (m *sharedMemory) search(addr uintptr) (int, bool) {
	return slices.BinarySearchFunc(m.list, addr, func(a allocation, addr uintptr) int {
		if addr-address(a.data) < uintptr(len(a.data)) {
			return 0
		}
		return cmp.Compare(address(a.data), addr)
	})
}

func (m *sharedMemory) find(addr uintptr) allocation {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if i, ok := m.search(addr); ok {
		return m.list[i]
	}
	return allocation{kind: cl.MEM_TYPE_UNKNOWN_INTEL}
}

// from returns the bytes from addr to the end of its allocation, or nil if it is in none.
func (m *sharedMemory) from(addr uintptr) []byte {
	if a := m.find(addr); a.data != nil {
		return a.data[addr-address(a.data):]
	}
	return nil
}

// within returns CL_INVALID_VALUE unless an allocation has size bytes at addr.
func (m *sharedMemory) within(addr uintptr, size int) error {
	rest := m.from(addr)
	return required(rest != nil && size >= 0 && size <= len(rest))
}

func (c *Context) allocShared(a allocation, d *Device, size, align int) ([]byte, error) {
	switch {
	case !slices.ContainsFunc(c.devices, (*Device).sharesMemory):
		return nil, cl.INVALID_OPERATION
	case !c.fits(size):
		return nil, cl.INVALID_BUFFER_SIZE
	case align&(align-1) != 0 || align > maxSharedAlign:
		return nil, cl.INVALID_VALUE
	}
	align = max(align, device.MemoryAlign)
	room, err := a.reserve(c, d, size+align-device.MemoryAlign)
	if err != nil {
		return nil, err
	}
	a.data = room[-address(room)%uintptr(align):][:size:size]
	m := &c.shared
	m.mu.Lock()
	defer m.mu.Unlock()
	i, _ := m.search(address(a.data))
	m.list, m.view = slices.Insert(m.list, i, a), nil
	return a.data, nil
}

// SVMAlloc is clSVMAlloc.
func (c *Context) SVMAlloc(flags uint64, size, align int) ([]byte, error) {
	if !validFlags(flags, kernelAccess|cl.MEM_SVM_FINE_GRAIN_BUFFER) {
		return nil, cl.INVALID_VALUE
	}
	return c.allocShared(allocation{kind: cl.MEM_TYPE_UNKNOWN_INTEL}, nil, size, align)
}

// USMAlloc makes an allocation of a USM type. Only one for a device needs d.
func (c *Context) USMAlloc(kind uint32, d *Device, props []uint64, size, align int) ([]byte, error) {
	a := allocation{kind: kind}
	switch {
	case d == nil && kind != cl.MEM_TYPE_DEVICE_INTEL:
	case !c.has(d):
		return nil, cl.INVALID_DEVICE
	case !d.sharesMemory():
		return nil, cl.INVALID_OPERATION
	default:
		a.dev = d.Handle()
	}
	const placement = cl.MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | cl.MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL
	if !properties(props, func(key, value uint64) bool {
		a.flags = value
		return key == cl.MEM_ALLOC_FLAGS_INTEL && value&^(cl.MEM_ALLOC_WRITE_COMBINED_INTEL|placement) == 0 && value&placement != placement
	}) {
		return nil, cl.INVALID_PROPERTY
	}
	return c.allocShared(a, d, size, align)
}

// Free releases the SVM or USM allocation that starts at addr. If blocking is
// set it first waits for all commands, since any kernel may hold a pointer to it.
func (c *Context) Free(addr uintptr, blocking bool) error {
	if addr == 0 {
		return nil
	}
	if blocking {
		c.mu.Lock()
		queues := slices.Clone(c.queues)
		c.mu.Unlock()
		for _, q := range queues {
			q.drain()
		}
	}
	m := &c.shared
	m.mu.Lock()
	defer m.mu.Unlock()
	i, ok := m.search(addr)
	if !ok || address(m.list[i].data) != addr {
		return cl.INVALID_VALUE
	}
	if memory := m.list[i].memory; memory != nil {
		memory.Free()
	}
	m.list, m.view = slices.Delete(m.list, i, i+1), nil
	return nil
}

// AllocInfo is clGetMemAllocInfoINTEL.
func (c *Context) AllocInfo(addr uintptr, param uint32) (any, error) {
	a := c.shared.find(addr)
	if a.kind == cl.MEM_TYPE_UNKNOWN_INTEL {
		a.data = nil
	}
	switch param {
	case cl.MEM_ALLOC_TYPE_INTEL:
		return a.kind, nil
	case cl.MEM_ALLOC_BASE_PTR_INTEL:
		return uint64(address(a.data)), nil
	case cl.MEM_ALLOC_SIZE_INTEL:
		return len(a.data), nil
	case cl.MEM_ALLOC_DEVICE_INTEL:
		return a.dev, nil
	case cl.MEM_ALLOC_FLAGS_INTEL:
		return a.flags, nil
	}
	return nil, cl.INVALID_VALUE
}

// checkShared returns an error if the queue's device has no shared memory, or
// if a range starts in an allocation and runs past its end.
func (q *Queue) checkShared(ranges ...[]byte) error {
	if !q.dev.sharesMemory() {
		return cl.INVALID_OPERATION
	}
	for _, data := range ranges {
		if rest := q.ctx.shared.from(address(data)); data == nil || rest != nil && len(data) > len(rest) {
			return cl.INVALID_VALUE
		}
	}
	return nil
}

// Memcpy is clEnqueueSVMMemcpy or its USM twin, as the command type kind says.
func (q *Queue) Memcpy(kind uint32, to, from []byte, s Sync) error {
	if err := q.checkShared(to, from); err != nil {
		return err
	}
	if overlap(to, from) {
		return cl.MEM_COPY_OVERLAP
	}
	return q.enqueue(transfer(kind, len(to), func() error { return hostSpan(to).write(from) }), s)
}

// MemFill is clEnqueueSVMMemFill or its USM twin.
func (q *Queue) MemFill(kind uint32, to, pattern []byte, s Sync) error {
	if err := q.checkShared(to); err != nil {
		return err
	}
	return q.fill(command{kind: kind}, hostSpan(to), address(to), pattern, s)
}

// SVMMap is clEnqueueSVMMap.
func (q *Queue) SVMMap(flags uint64, addr uintptr, size int, s Sync) error {
	if err := cmp.Or(q.checkShared(), required(size > 0 && validMapFlags(flags)), q.ctx.shared.within(addr, size)); err != nil {
		return err
	}
	return q.enqueue(command{kind: cl.COMMAND_SVM_MAP}, s)
}

// Touch is each other command that says where shared memory will be used: an
// unmap, a migration or advice. There is only one place, so it only takes its
// turn. Sizes may be nil, and flags are those of a migration.
func (q *Queue) Touch(kind uint32, addrs []uintptr, sizes []int, flags uint64, s Sync) error {
	err := cmp.Or(q.checkShared(), required(len(addrs) > 0 && validMigrationFlags(flags)))
	for i, addr := range addrs {
		size := 0
		if sizes != nil {
			size = sizes[i]
		}
		err = cmp.Or(err, q.ctx.shared.within(addr, size))
	}
	if err != nil {
		return err
	}
	return q.enqueue(command{kind: kind}, s)
}

// SVMFree is clEnqueueSVMFree. If free is not nil, it does the freeing.
func (q *Queue) SVMFree(addrs []uintptr, free func(addrs []uintptr), s Sync) error {
	if err := q.checkShared(); err != nil {
		return err
	}
	addrs = slices.Clone(addrs)
	return q.enqueue(command{kind: cl.COMMAND_SVM_FREE, end: func(ran bool) {
		switch {
		case !ran:
		case free != nil:
			free(addrs)
		default:
			for _, addr := range addrs {
				_ = q.ctx.Free(addr, false) // like clSVMFree, it has no errors
			}
		}
	}}, s)
}
