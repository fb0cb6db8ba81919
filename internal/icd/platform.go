package icd

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/icd/cl"
)

const (
	vendor  = "weft"
	profile = "FULL_PROFILE"
)

// A Platform offers devices.
type Platform struct {
	object
	Settings
	epoch time.Time

	mu      sync.Mutex
	devices map[string]*Device // by the name asked for; nil if it would not open
}

// Settings are what a user chooses from outside the program.
type Settings struct {
	First  string        // the name of the device to list first, or "" for the default one
	Checks device.Checks // of bounds; DefaultChecks is Lenient on the processor
}

// NewPlatform opens no device yet.
func NewPlatform(s Settings) (*Platform, error) {
	p := &Platform{Settings: s, epoch: time.Now(), devices: map[string]*Device{}}
	return p, p.register(p, nil, cl.INVALID_PLATFORM)
}

// Info is clGetPlatformInfo.
func (p *Platform) Info(param uint32) (any, error) {
	switch param {
	case cl.PLATFORM_PROFILE:
		return profile, nil
	case cl.PLATFORM_VERSION:
		return "OpenCL 3.0 weft " + driverVersion(), nil
	case cl.PLATFORM_NUMERIC_VERSION:
		return version(3, 0), nil
	case cl.PLATFORM_NAME, cl.PLATFORM_VENDOR:
		return vendor, nil
	case cl.PLATFORM_EXTENSIONS:
		return commonExtensions, nil
	case cl.PLATFORM_EXTENSIONS_WITH_VERSION:
		return withVersion(commonExtensions, version(1, 0)), nil
	case cl.PLATFORM_HOST_TIMER_RESOLUTION:
		return uint64(1), nil
	case cl.PLATFORM_ICD_SUFFIX_KHR:
		return "WEFT", nil
	}
	return nil, cl.INVALID_VALUE
}

// driverVersion starts with major.minor, as CL_DRIVER_VERSION must.
func driverVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if v, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			return v
		}
	}
	return "0.0.0"
}

// Now returns the time in nanoseconds on the clock that profiles commands.
func (p *Platform) Now() uint64 { return uint64(p.epoch.UnixNano() + int64(time.Since(p.epoch))) }

// Devices returns the devices of a type: the first one, the processor, then the
// GPUs. It stops at limit, so that a GPU's driver is loaded only if it matters.
func (p *Platform) Devices(types uint64, limit int) ([]*Device, error) {
	const known = cl.DEVICE_TYPE_DEFAULT | cl.DEVICE_TYPE_CPU | cl.DEVICE_TYPE_GPU | cl.DEVICE_TYPE_ACCELERATOR | cl.DEVICE_TYPE_CUSTOM
	if types == 0 || types&^known != 0 && types != cl.DEVICE_TYPE_ALL {
		return nil, cl.INVALID_DEVICE_TYPE
	}
	// If the user's choice does not open, no other device stands in for it.
	first := p.open(p.First)
	if first == nil {
		return nil, cl.DEVICE_NOT_FOUND
	}
	var list []*Device
	if types&(first.kind()|cl.DEVICE_TYPE_DEFAULT) != 0 {
		list = append(list, first)
	}
	add := func(name string) {
		if d := p.open(name); d != nil && len(list) < limit && !slices.Contains(list, d) {
			list = append(list, d)
		}
	}
	if types&cl.DEVICE_TYPE_CPU != 0 && first.info.GPU {
		add("")
	}
	if types&cl.DEVICE_TYPE_GPU != 0 && len(list) < limit {
		for _, name := range registry.List() {
			if strings.HasPrefix(name, "cuda") {
				add(name)
			}
		}
	}
	if len(list) == 0 {
		return nil, cl.DEVICE_NOT_FOUND
	}
	return list, nil
}

// open returns the device of that name. If there is none it says why, once:
// OpenCL has no other place for the reason.
func (p *Platform) open(name string) *Device {
	p.mu.Lock()
	defer p.mu.Unlock()
	d, tried := p.devices[name]
	if !tried {
		var err error
		if d, err = p.wrap(name); err != nil {
			fmt.Fprintln(os.Stderr, "weft:", err)
		}
		p.devices[name] = d
	}
	return d
}

func (p *Platform) wrap(name string) (*Device, error) {
	dev, err := registry.Open(name)
	if err != nil {
		return nil, err
	}
	for _, d := range p.devices {
		if d != nil && d.dev == dev {
			return d, nil
		}
	}
	d := &Device{platform: p, dev: dev, info: dev.Info()}
	d.movers = sync.OnceValues(d.buildMovers)
	if err := d.register(d, nil, cl.INVALID_DEVICE); err != nil {
		return nil, err
	}
	return d, nil
}

// A Device is a root device, which lasts as long as the process.
type Device struct {
	object
	platform *Platform
	dev      device.Device
	info     *device.Info
	movers   func() ([]*entry, error)
}

// Now returns the time on the device's clock, which is the host's.
func (d *Device) Now() uint64 { return d.platform.Now() }

func (d *Device) kind() uint64 {
	return pick[uint64](d.info.GPU, cl.DEVICE_TYPE_GPU, cl.DEVICE_TYPE_CPU)
}

// maxAlloc is the size of the largest buffer.
func (d *Device) maxAlloc() int64 { return d.info.GlobalMemory / 2 }

// width is how many work-items share an instruction.
func (d *Device) width() int { return pick(d.info.GPU, 32, 16) }
