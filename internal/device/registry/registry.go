// Package registry finds devices by name.
package registry

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/device"
)

type driver struct {
	prefix string
	open   func(name string) (device.Device, error)
	list   func() []string
}

var (
	mu      sync.Mutex
	drivers []driver
	opened  = map[string]device.Device{}
)

// Register adds a driver, whose devices are named prefix or prefix:something.
// list returns the names of those that are usable here. Neither function is
// called until someone asks for the driver's devices, or for all devices.
func Register(prefix string, open func(name string) (device.Device, error), list func() []string) {
	mu.Lock()
	defer mu.Unlock()
	drivers = append(drivers, driver{prefix, open, list})
}

func all() []driver {
	mu.Lock()
	defer mu.Unlock()
	return slices.Concat(builtIn(), drivers)
}

// List returns the names of the usable devices. The first is the default.
func List() []string {
	var names []string
	for _, d := range all() {
		names = append(names, d.list()...)
	}
	return names
}

// Open returns a device, and for all its names the same one. The empty name is
// the default: the best back end for this processor, or else the interpreter.
func Open(name string) (device.Device, error) {
	mu.Lock()
	dev := opened[name]
	mu.Unlock()
	if dev != nil {
		return dev, nil
	}
	dev, err := open(name)
	if err != nil {
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	if first := opened[dev.Info().Name]; first != nil {
		dev = first
	}
	opened[name], opened[dev.Info().Name] = dev, dev
	return dev, nil
}

func open(name string) (device.Device, error) {
	prefix, _, _ := strings.Cut(name, ":")
	for _, d := range all() {
		if d.prefix == prefix {
			return d.open(name)
		}
		if name == "" {
			if names := d.list(); len(names) > 0 {
				return d.open(names[0])
			}
		}
	}
	return nil, unknown(prefix, name)
}

func unknown(prefix, name string) error {
	if prefix == "cuda" || prefix == "opencl" || prefix == "levelzero" {
		return fmt.Errorf(`device %q needs its driver: import _ "github.com/weftcompute/weft/%s"`, name, prefix)
	}
	return fmt.Errorf("unknown device %q; this machine has %s", name, strings.Join(List(), ", "))
}
