package icd

import (
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/weftcompute/weft/internal/icd/cl"
)

// A Context is a set of devices that share buffers.
type Context struct {
	object
	devices    []*Device
	properties []uint64
	notify     func(message string)
	shared     sharedMemory

	mu     sync.Mutex
	queues []*Queue
}

// NewContext is clCreateContext. A list of properties keeps its final zero, here
// and elsewhere. Why a command failed goes to notify, or if that is nil to
// standard error.
func NewContext(props []uint64, devices []*Device, notify func(message string)) (*Context, error) {
	if err := checkContextProperties(props); err != nil {
		return nil, err
	}
	if len(devices) == 0 {
		return nil, cl.INVALID_VALUE
	}
	if notify == nil {
		notify = func(message string) { fmt.Fprintln(os.Stderr, "weft:", message) }
	}
	c := &Context{properties: slices.Clone(props), notify: notify}
	for _, d := range devices {
		if !c.has(d) {
			c.devices = append(c.devices, d)
		}
	}
	return c, c.register(c, nil, cl.INVALID_CONTEXT)
}

// NewContext is clCreateContextFromType.
func (p *Platform) NewContext(props []uint64, types uint64, notify func(message string)) (*Context, error) {
	if err := checkContextProperties(props); err != nil {
		return nil, err
	}
	devices, err := p.Devices(types, math.MaxInt)
	if err != nil {
		return nil, err
	}
	return NewContext(props, devices, notify)
}

func checkContextProperties(props []uint64) error {
	platformOK := true
	ok := properties(props, func(key, value uint64) bool {
		if key == cl.CONTEXT_PLATFORM {
			_, platformOK = Find[*Platform](Handle(value))
			return true
		}
		return key == cl.CONTEXT_INTEROP_USER_SYNC && value <= 1
	})
	switch {
	case !ok:
		return cl.INVALID_PROPERTY
	case !platformOK:
		return cl.INVALID_PLATFORM
	}
	return nil
}

func (c *Context) has(d *Device) bool { return slices.Contains(c.devices, d) }

// fits reports whether some device can hold a buffer of the given size.
func (c *Context) fits(size int) bool {
	return size > 0 && slices.ContainsFunc(c.devices, func(d *Device) bool { return int64(size) <= d.maxAlloc() })
}

// Info is clGetContextInfo.
func (c *Context) Info(param uint32) (any, error) {
	switch param {
	case cl.CONTEXT_REFERENCE_COUNT:
		return c.refCount(), nil
	case cl.CONTEXT_NUM_DEVICES:
		return uint32(len(c.devices)), nil
	case cl.CONTEXT_DEVICES:
		return c.devices, nil
	case cl.CONTEXT_PROPERTIES:
		return c.properties, nil
	}
	return nil, cl.INVALID_VALUE
}
