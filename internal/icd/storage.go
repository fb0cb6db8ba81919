package icd

import (
	"bytes"
	"sync"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// A storage is the bytes of a buffer and its sub-buffers. They are current in one
// place, the host or a GPU, and move when a kernel needs them in another.
type storage struct {
	size int

	mu     sync.Mutex
	owner  *Device                   // the GPU that has the bytes, if any
	copies map[*Device]device.Memory // kept, since a kernel may still be reading one
	host   []byte                    // nil while the host has no use for it
	pinned bool                      // the host program has pointers into host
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

// settle gives bytes that are nowhere yet their first place, on d.
func (s *storage) settle(d *Device) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != nil || s.host != nil {
		return nil
	}
	return s.move(d)
}

// moveTo puts the bytes where d's kernels see them. A nil d is the host.
func (s *storage) moveTo(d *Device) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.move(d)
}

// move is moveTo with the lock held.
func (s *storage) move(d *Device) (err error) {
	if d != nil && !d.info.GPU {
		d = nil
	}
	if s.owner == d && d != nil {
		return nil
	}
	if d == nil || s.owner != nil {
		err = s.needHost()
	}
	if err == nil && s.owner != nil {
		err = s.copies[s.owner].Read(s.host, 0)
	}
	if err == nil && d != nil {
		err = s.upload(d)
	}
	if err == nil {
		s.owner = d
	}
	return err
}

func (s *storage) needHost() (err error) {
	if s.host == nil {
		s.host, err = allocate(s.size)
	}
	return err
}

func (s *storage) upload(d *Device) error {
	if s.copies[d] == nil {
		m, err := d.dev.Alloc(s.size)
		if err != nil {
			return err
		}
		if s.copies == nil {
			s.copies = map[*Device]device.Memory{}
		}
		s.copies[d] = m
	}
	err := s.copies[d].Write(s.host, 0)
	if err == nil && !s.pinned {
		s.host = nil
	}
	return err
}

// free releases all memory, which no command may be using.
func (s *storage) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.copies {
		m.Free()
	}
	s.owner, s.copies, s.host = nil, nil, nil
}

// A span is a range of a storage.
type span struct {
	store        *storage
	offset, size int
}

func (s *storage) all() span { return span{s, 0, s.size} }

// hostSpan treats memory of the host program as a storage.
func hostSpan(data []byte) span { return (&storage{size: len(data), host: data, pinned: true}).all() }

// part returns a range within s.
func (s span) part(offset, size int) (span, error) {
	if offset < 0 || size < 0 || size > s.size-offset {
		return span{}, cl.INVALID_VALUE
	}
	return span{s.store, s.offset + offset, size}, nil
}

func (s span) overlaps(t span) bool {
	return s.store == t.store && max(s.offset, t.offset) < min(s.offset+s.size, t.offset+t.size)
}

func (s span) of(all []byte) []byte { return all[s.offset:][:s.size:s.size] }

// pin returns the span's host memory, which from now on stays where it is. While
// a GPU has the bytes, only a read into it makes it current.
func (s span) pin() ([]byte, error) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if err := s.store.needHost(); err != nil {
		return nil, err
	}
	s.store.pinned = true
	return s.of(s.store.host), nil
}

// place returns where the bytes are, once they are settled, and on which GPU if any.
func (s span) place() (device.Arg, *Device) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	return s.current(), s.store.owner
}

func (s span) current() device.Arg {
	if s.store.owner == nil {
		return device.Arg{Bytes: s.of(s.store.host)}
	}
	return device.Arg{Memory: s.store.copies[s.store.owner], Offset: s.offset, Size: s.size}
}

// arg returns the span as an argument of a kernel on d.
func (s span) arg(d *Device) (device.Arg, error) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if err := s.store.move(d); err != nil {
		return device.Arg{}, err
	}
	return s.current(), nil
}

func (s span) read(to []byte) error {
	at, gpu := s.place()
	if gpu != nil {
		return at.Memory.Read(to, at.Offset)
	}
	move(to, at.Bytes)
	return nil
}

func (s span) write(from []byte) error {
	at, gpu := s.place()
	if gpu != nil {
		return at.Memory.Write(from, at.Offset)
	}
	move(at.Bytes, from)
	return nil
}

func move(to, from []byte) {
	if address(to) != address(from) {
		copy(to, from)
	}
}

// view returns the bytes themselves if the host has them, and otherwise a copy.
// Either way, writing the result back makes changes to it count.
func (s span) view() ([]byte, error) {
	if at, gpu := s.place(); gpu == nil {
		return at.Bytes, nil
	}
	data, err := allocate(s.size)
	if err != nil {
		return nil, err
	}
	return data, s.read(data)
}

// copyFrom copies a span of the same size.
func (s span) copyFrom(from span) error {
	source, sourceGPU := from.place()
	switch target, gpu := s.place(); {
	case gpu == nil:
		return from.read(target.Bytes)
	case gpu == sourceGPU:
		return gpu.move(target, source)
	}
	data, err := from.view()
	if err != nil {
		return err
	}
	return s.write(data)
}

// fill repeats a pattern whose size is a power of two, up to device.MemoryAlign.
func (s span) fill(pattern []byte) error {
	at, gpu := s.place()
	if gpu != nil {
		return gpu.move(at, device.Arg{Bytes: bytes.Repeat(pattern, device.MemoryAlign/len(pattern))})
	}
	// Each copy doubles what is filled, until its source would outgrow the cache.
	for n := copy(at.Bytes, pattern); n < len(at.Bytes); {
		n += copy(at.Bytes[n:], at.Bytes[:min(n, 16<<10)])
	}
	return nil
}
