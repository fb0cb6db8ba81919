package icd

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// The groups of memory flags. A buffer has at most one flag of the first two.
const (
	kernelAccess = cl.MEM_READ_WRITE | cl.MEM_WRITE_ONLY | cl.MEM_READ_ONLY
	hostAccess   = cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS
	hostPointer  = cl.MEM_USE_HOST_PTR | cl.MEM_ALLOC_HOST_PTR | cl.MEM_COPY_HOST_PTR
)

// A Buffer is a buffer or a sub-buffer.
type Buffer struct {
	object
	span
	ctx        *Context
	whole      *Buffer // of a sub-buffer
	flags      uint64
	properties []uint64

	mu       sync.Mutex
	mappings []*mapping
}

// A mapping is a part of a buffer that the host can reach.
type mapping struct {
	span
	data     []byte
	writable bool
}

func validFlags(flags, allowed uint64) bool {
	return flags&^allowed == 0 &&
		bits.OnesCount64(flags&kernelAccess) <= 1 && bits.OnesCount64(flags&hostAccess) <= 1 &&
		(flags&cl.MEM_USE_HOST_PTR == 0 || flags&hostPointer == cl.MEM_USE_HOST_PTR)
}

// NewBuffer is clCreateBufferWithProperties.
func (c *Context) NewBuffer(props []uint64, flags uint64, size int, host *byte) (*Buffer, error) {
	switch {
	case len(props) > 1:
		return nil, cl.INVALID_PROPERTY
	case !validFlags(flags, kernelAccess|hostAccess|hostPointer):
		return nil, cl.INVALID_VALUE
	case !c.fits(size):
		return nil, cl.INVALID_BUFFER_SIZE
	case (host != nil) != (flags&(cl.MEM_USE_HOST_PTR|cl.MEM_COPY_HOST_PTR) != 0):
		return nil, cl.INVALID_HOST_PTR
	}
	store, err := c.newStorage(size, host, flags&cl.MEM_USE_HOST_PTR != 0)
	if err != nil {
		return nil, err
	}
	b := &Buffer{span: store.all(), ctx: c, flags: pick(flags == 0, cl.MEM_READ_WRITE, flags), properties: slices.Clone(props)}
	b.OnDestroy(store.free) // a kernel's arguments may still point here, and must not keep the memory
	return b, b.register(b, &c.object, cl.INVALID_MEM_OBJECT)
}

// newStorage returns size bytes: those at host, or a copy of them, or zeros.
func (c *Context) newStorage(size int, host *byte, inPlace bool) (*storage, error) {
	if inPlace {
		data := unsafe.Slice(host, size)
		if rest := c.shared.from(address(data)); rest != nil && len(rest) < size {
			return nil, cl.INVALID_BUFFER_SIZE
		}
		return hostSpan(data).store, nil
	}
	s := &storage{size: size}
	if host == nil && len(c.devices) > 1 {
		return s, nil // its first command shows where it belongs
	}
	err := s.settle(pick(len(c.devices) == 1, c.devices[0], nil))
	if err == nil && host != nil {
		err = s.all().write(unsafe.Slice(host, size))
	}
	if err != nil {
		s.free()
		return nil, cl.MEM_OBJECT_ALLOCATION_FAILURE
	}
	return s, nil
}

// NewSubBuffer is clCreateSubBuffer.
func (b *Buffer) NewSubBuffer(flags uint64, origin, size int) (*Buffer, error) {
	part, err := b.part(origin, size)
	switch {
	case b.whole != nil:
		return nil, cl.INVALID_MEM_OBJECT
	case err != nil || !validFlags(flags, kernelAccess|hostAccess) || widens(flags, b.flags):
		return nil, cl.INVALID_VALUE
	case size == 0:
		return nil, cl.INVALID_BUFFER_SIZE
	case origin%device.MemoryAlign != 0:
		return nil, cl.MISALIGNED_SUB_BUFFER_OFFSET
	}
	for _, group := range []uint64{kernelAccess, hostAccess, hostPointer} {
		if flags&group == 0 {
			flags |= b.flags & group
		}
	}
	sub := &Buffer{span: part, ctx: b.ctx, whole: b, flags: flags}
	return sub, sub.register(sub, &b.object, cl.INVALID_MEM_OBJECT)
}

// widens reports whether a sub-buffer asks for access that its buffer forbids.
func widens(sub, whole uint64) bool {
	differs := func(asked, limit uint64) bool { return asked != 0 && limit != 0 && asked != limit }
	return differs(sub&kernelAccess, whole&kernelAccess&^cl.MEM_READ_WRITE) ||
		differs(sub&hostAccess&^cl.MEM_HOST_NO_ACCESS, whole&hostAccess)
}

// checkHost returns an error unless the host may read or write b as it wants to.
func (b *Buffer) checkHost(read, write bool) error {
	if read && b.flags&hostAccess&^cl.MEM_HOST_READ_ONLY != 0 || write && b.flags&hostAccess&^cl.MEM_HOST_WRITE_ONLY != 0 {
		return cl.INVALID_OPERATION
	}
	return nil
}

// Info is clGetMemObjectInfo.
func (b *Buffer) Info(param uint32) (any, error) {
	var host []byte
	if b.flags&cl.MEM_USE_HOST_PTR != 0 {
		host, _ = b.pin() // it has nothing to allocate
	}
	switch param {
	case cl.MEM_TYPE:
		return uint32(cl.MEM_OBJECT_BUFFER), nil
	case cl.MEM_FLAGS:
		return b.flags, nil
	case cl.MEM_SIZE:
		return b.size, nil
	case cl.MEM_HOST_PTR:
		return uint64(address(host)), nil
	case cl.MEM_MAP_COUNT:
		b.mu.Lock()
		defer b.mu.Unlock()
		return uint32(len(b.mappings)), nil
	case cl.MEM_REFERENCE_COUNT:
		return b.refCount(), nil
	case cl.MEM_CONTEXT:
		return b.ctx.Handle(), nil
	case cl.MEM_ASSOCIATED_MEMOBJECT:
		if b.whole == nil {
			return Handle(0), nil
		}
		return b.whole.Handle(), nil
	case cl.MEM_OFFSET:
		return b.offset, nil
	case cl.MEM_USES_SVM_POINTER:
		return b.ctx.shared.from(address(host)) != nil, nil
	case cl.MEM_PROPERTIES:
		return b.properties, nil
	}
	return nil, cl.INVALID_VALUE
}

func validMapFlags(flags uint64) bool {
	return flags&^(cl.MAP_READ|cl.MAP_WRITE) == 0 || flags == cl.MAP_WRITE_INVALIDATE_REGION
}

// Map is clEnqueueMapBuffer.
func (q *Queue) Map(b *Buffer, flags uint64, offset, size int, s Sync) ([]byte, error) {
	part, err := b.part(offset, size)
	if err != nil || size == 0 || !validMapFlags(flags) {
		return nil, cl.INVALID_VALUE
	}
	if err := b.checkHost(flags&cl.MAP_READ != 0, flags&^cl.MAP_READ != 0); err != nil {
		return nil, err
	}
	data, err := part.pin()
	if err != nil {
		return nil, err
	}
	c := command{kind: cl.COMMAND_MAP_BUFFER, buffers: []*Buffer{b}}
	if flags != cl.MAP_WRITE_INVALIDATE_REGION {
		c.run = func() error { return part.read(data) }
	}
	if err := q.enqueue(c, s); err != nil {
		return nil, err
	}
	b.addMapping(&mapping{part, data, flags != cl.MAP_READ})
	return data, nil
}

// Unmap is clEnqueueUnmapMemObject.
func (q *Queue) Unmap(b *Buffer, addr uintptr, s Sync) error {
	m := b.takeMapping(addr)
	if m == nil {
		return cl.INVALID_VALUE
	}
	c := command{kind: cl.COMMAND_UNMAP_MEM_OBJECT, buffers: []*Buffer{b}}
	if m.writable {
		c.run = func() error { return m.write(m.data) }
	}
	err := q.enqueue(c, s)
	if err != nil {
		b.addMapping(m)
	}
	return err
}

func (b *Buffer) addMapping(m *mapping) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mappings = append(b.mappings, m)
}

func (b *Buffer) takeMapping(addr uintptr) *mapping {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.mappings, func(m *mapping) bool { return address(m.data) == addr })
	if i < 0 {
		return nil
	}
	m := b.mappings[i]
	b.mappings = slices.Delete(b.mappings, i, i+1)
	return m
}

func validMigrationFlags(flags uint64) bool {
	return flags&^(cl.MIGRATE_MEM_OBJECT_HOST|cl.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0
}

// Migrate is clEnqueueMigrateMemObjects.
func (q *Queue) Migrate(buffers []*Buffer, flags uint64, s Sync) error {
	if len(buffers) == 0 || !validMigrationFlags(flags) {
		return cl.INVALID_VALUE
	}
	to := pick(flags&cl.MIGRATE_MEM_OBJECT_HOST != 0, nil, q.dev)
	return q.enqueue(command{kind: cl.COMMAND_MIGRATE_MEM_OBJECTS, buffers: buffers, run: func() error {
		for _, b := range buffers {
			if err := b.store.moveTo(to); err != nil {
				return err
			}
		}
		return nil
	}}, s)
}
