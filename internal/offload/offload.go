// Package offload makes a device of a vendor's driver that takes SPIR-V. It has all
// that OpenCL and Level Zero share; their packages only make the calls.
package offload

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/spirv"
)

// A Driver is an open device of a vendor. It gets one call at a time, on any
// thread, and each returns when its work is done.
type Driver interface {
	Alloc(size int) (addr uint64, err error) // aligned to device.MemoryAlign
	Free(addr uint64)
	Clear(addr uint64, size int) error
	Copy(to, from uintptr, size int) error // between the host and the device

	// Build compiles SPIR-V. Its error has the driver's log.
	Build(module []byte) (Module, error)
}

// A Module is compiled SPIR-V.
type Module interface {
	Kernel(name string) (Kernel, error)
	Free() // with its kernels
}

// A Kernel has arguments, which stay until they are set again.
type Kernel interface {
	SetBytes(index, size int, value *byte) error // a nil value is local memory
	SetPointer(index int, addr uint64) error
	Launch(g device.Grid) error // whose Local is set
}

// A Candidate is a device that a driver has and weft can use.
type Candidate struct {
	Info    device.Info        // less its name
	Accepts spirv.WriteOptions // the version and the extensions that it reports
	Open    func() (Driver, error)
}

// Register adds the devices prefix:0, prefix:1 and so on. It calls find when one
// is first wanted. If that finds none, its error says why.
func Register(prefix string, find func() ([]Candidate, error)) {
	all := sync.OnceValues(func() ([]*remote, error) {
		found, err := find()
		var list []*remote
		for i, c := range found {
			c.Info.Name = prefix + ":" + strconv.Itoa(i)
			list = append(list, &remote{info: c.Info, accepts: c.Accepts, driver: sync.OnceValues(c.Open), turn: make(chan struct{}, 1)})
		}
		return list, err
	})
	open := func(name string) (device.Device, error) {
		list, err := all()
		if len(list) == 0 {
			return nil, fmt.Errorf("device %s: %w", name, err)
		}
		for _, d := range list {
			if name == d.info.Name || name == prefix {
				return d, nil
			}
		}
		return nil, fmt.Errorf("unknown device %q; this machine has %s", name, strings.Join(names(list), ", "))
	}
	registry.Register(prefix, open, func() []string {
		list, _ := all()
		return names(list)
	})
}

func names(list []*remote) (names []string) {
	for _, d := range list {
		names = append(names, d.info.Name)
	}
	return names
}

// A remote is a device behind a driver. It lasts as long as the process.
type remote struct {
	info    device.Info
	accepts spirv.WriteOptions
	driver  func() (Driver, error)
	turn    chan struct{} // holds a value while the driver is in use
}

func (d *remote) Info() *device.Info { return &d.info }

// acquire waits for the driver to be free. Unless it fails, a release must follow.
func (d *remote) acquire(ctx context.Context) (Driver, error) {
	driver, err := d.driver()
	if err != nil {
		return nil, d.explain(err)
	}
	select {
	case d.turn <- struct{}{}:
		return driver, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *remote) release() { <-d.turn }

func (d *remote) explain(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", d.info.Name, err)
	}
	return nil
}

func (d *remote) do(work func(Driver) error) error {
	driver, err := d.acquire(context.Background())
	if err != nil {
		return err
	}
	defer d.release()
	return d.explain(work(driver))
}

// dispose frees something without waiting, since a cancelled launch may have the driver for long.
func (d *remote) dispose(free func(Driver)) {
	driver, _ := d.driver() // it is open, or there would be nothing to free
	work := func() {
		defer d.release()
		free(driver)
	}
	select {
	case d.turn <- struct{}{}:
		work()
	default:
		go func() {
			d.turn <- struct{}{}
			work()
		}()
	}
}
