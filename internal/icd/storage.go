package icd

import (
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// A storage is the bytes of a buffer and its sub-buffers. They are in host
// memory until a kernel on a GPU needs them, and then stay on that GPU until
// another device does. Only commands touch it; see Context.moving.
type storage struct {
	host  []byte
	owner *Device       // the GPU that has the bytes, if any
	copy  device.Memory // the owner's
}

// allocate returns zeros in host memory, aligned for any type.
func allocate(size int) ([]byte, error) {
	m, err := device.HostMemory(size)
	if err != nil {
		return nil, cl.OUT_OF_HOST_MEMORY
	}
	data, _ := device.HostBytes(m)
	return data, nil
}

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

func overlap(a, b []byte) bool {
	return max(address(a), address(b)) < min(address(a)+uintptr(len(a)), address(b)+uintptr(len(b)))
}

// moveTo puts the bytes where d's kernels see them. A nil d is the host.
func (s *storage) moveTo(d *Device) error {
	if d != nil && d.sharesMemory() {
		d = nil
	}
	if s.owner == d {
		return nil
	}
	if err := s.all().fetch(); err != nil {
		return err
	}
	s.free()
	if d == nil {
		return nil
	}
	m, err := d.dev.Alloc(len(s.host))
	if err != nil {
		return err
	}
	if err := m.Write(s.host, 0); err != nil {
		m.Free()
		return err
	}
	s.owner, s.copy = d, m
	return nil
}

// free releases the GPU's copy.
func (s *storage) free() {
	if s.owner != nil {
		s.copy.Free()
		s.owner, s.copy = nil, nil
	}
}

// A span is a range of a storage.
type span struct {
	store        *storage
	offset, size int
}

func (s *storage) all() span { return span{s, 0, len(s.host)} }

// hostSpan treats memory of the host program as a storage.
func hostSpan(data []byte) span { return (&storage{host: data}).all() }

// part returns a range within s.
func (s span) part(offset, size int) (span, error) {
	if offset < 0 || size < 0 || size > s.size-offset {
		return span{}, cl.INVALID_VALUE
	}
	return span{s.store, s.offset + offset, size}, nil
}

// bytes returns the span's host memory, which is current after a fetch.
func (s span) bytes() []byte { return s.store.host[s.offset:][:s.size:s.size] }

func (s span) fetch() error { return s.read(s.bytes()) }

// publish makes what is in the span's host memory its contents.
func (s span) publish() error { return s.write(s.bytes()) }

func (s span) read(to []byte) error {
	if s.store.owner != nil {
		return s.store.copy.Read(to, s.offset)
	}
	move(to, s.bytes())
	return nil
}

func (s span) write(from []byte) error {
	if s.store.owner != nil {
		return s.store.copy.Write(from, s.offset)
	}
	move(s.bytes(), from)
	return nil
}

func move(to, from []byte) {
	if address(to) != address(from) {
		copy(to, from)
	}
}

// arg returns the span as an argument of a kernel on d.
func (s span) arg(d *Device) (device.Arg, error) {
	if err := s.store.moveTo(d); err != nil {
		return device.Arg{}, err
	}
	if s.store.owner == nil {
		return device.Arg{Bytes: s.bytes()}, nil
	}
	return device.Arg{Memory: s.store.copy, Offset: s.offset, Size: s.size}, nil
}
