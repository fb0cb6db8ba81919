package offload

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
)

var errFreed = errors.New("the buffer has been freed")

type memory struct {
	device  *remote
	addr    uint64
	size    int
	cleanup runtime.Cleanup
	freed   atomic.Bool
}

func (d *remote) Alloc(size int) (device.Memory, error) {
	m := &memory{device: d, size: size}
	err := d.do(func(driver Driver) (err error) {
		if m.addr, err = d.alloc(driver, size); err != nil {
			return err
		}
		m.cleanup = runtime.AddCleanup(m, d.dispose, freeing(m.addr))
		return driver.Clear(m.addr, max(size, 1))
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (d *remote) alloc(driver Driver, size int) (uint64, error) {
	if size < 0 || int64(size) > d.info.GlobalMemory {
		return 0, fmt.Errorf("cannot allocate %d bytes of its %d", size, d.info.GlobalMemory)
	}
	addr, err := driver.Alloc(max(size, 1))
	if err != nil {
		return 0, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	return addr, nil
}

func read(driver Driver, to []byte, addr uint64) error {
	var p runtime.Pinner
	defer p.Unpin()
	return driver.Copy(pin(&p, to), uintptr(addr), len(to))
}

func write(driver Driver, addr uint64, from []byte) error {
	var p runtime.Pinner
	defer p.Unpin()
	return driver.Copy(uintptr(addr), pin(&p, from), len(from))
}

func pin(p *runtime.Pinner, data []byte) uintptr {
	p.Pin(&data[0])
	return uintptr(unsafe.Pointer(&data[0]))
}

func freeing(addr uint64) func(Driver) { return func(driver Driver) { driver.Free(addr) } }

func (m *memory) Size() int    { return m.size }
func (m *memory) Addr() uint64 { return m.addr }

func (m *memory) Read(to []byte, offset int) error {
	return m.copy(len(to), offset, func(driver Driver, addr uint64) error { return read(driver, to, addr) })
}

func (m *memory) Write(from []byte, offset int) error {
	return m.copy(len(from), offset, func(driver Driver, addr uint64) error { return write(driver, addr, from) })
}

func (m *memory) copy(size, offset int, move func(Driver, uint64) error) error {
	if err := device.CheckRange(m, offset, size); err != nil || size == 0 {
		return err
	}
	defer runtime.KeepAlive(m)
	return m.device.do(func(driver Driver) error {
		if m.freed.Load() {
			return errFreed
		}
		return move(driver, m.addr+uint64(offset))
	})
}

func (m *memory) Free() {
	if !m.freed.Swap(true) {
		m.cleanup.Stop()
		m.device.dispose(freeing(m.addr))
	}
	runtime.KeepAlive(m)
}
