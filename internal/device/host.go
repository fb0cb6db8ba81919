package device

import (
	"fmt"
	"unsafe"
)

// hostMemory lies on the Go heap, so the collector knows its size and frees it.
type hostMemory struct{ data []byte }

// HostMemory is Alloc for a device that works in this process's memory.
func HostMemory(size int) (Memory, error) {
	// The Go runtime ends the process when the system refuses it memory.
	if limit := HostCapacity(); size < 0 || int64(size) > limit-limit/16 {
		return nil, fmt.Errorf("cannot allocate %d bytes on a machine that has %d", size, limit)
	}
	room := make([]byte, size+MemoryAlign)
	adviseHugePages(room)
	skip := -uintptr(unsafe.Pointer(&room[0])) % MemoryAlign
	return &hostMemory{room[skip:][:size]}, nil
}

// HostBytes returns the contents of m itself, if m came from [HostMemory].
func HostBytes(m Memory) (data []byte, ok bool) {
	if h, ok := m.(*hostMemory); ok {
		return h.data, true
	}
	return nil, false
}

func (m *hostMemory) Size() int    { return len(m.data) }
func (m *hostMemory) Addr() uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(m.data)))) }
func (m *hostMemory) Free()        { m.data = nil }

func (m *hostMemory) Read(to []byte, offset int) error {
	err := CheckRange(m, offset, len(to))
	if err == nil {
		copy(to, m.data[offset:])
	}
	return err
}

func (m *hostMemory) Write(from []byte, offset int) error {
	err := CheckRange(m, offset, len(from))
	if err == nil {
		copy(m.data[offset:], from)
	}
	return err
}

// CheckRange returns an error unless m has size bytes at offset.
func CheckRange(m Memory, offset, size int) error {
	if offset < 0 || size < 0 || size > m.Size()-offset {
		return fmt.Errorf("%d bytes at offset %d are outside a buffer of %d bytes", size, offset, m.Size())
	}
	return nil
}
