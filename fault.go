package weft

import (
	"errors"

	"github.com/weftcompute/weft/internal/device"
)

// A Fault is the error of a launch in which a work-item did something wrong, such
// as an access outside its buffers and variables. Such an access is not made.
// Buffers hold whatever else had been written, and the device can still be used.
type Fault struct {
	Kernel string
	Where  string // file:line
	Item   []int  // the work-item's global id
	What   string // such as "read out of bounds: index 8 of buffer x, which has length 8"
}

func (f *Fault) Error() string {
	return (&device.Fault{Kernel: f.Kernel, Where: f.Where, Item: f.Item, What: f.What}).Error()
}

func exportFault(err error) error {
	if f, ok := errors.AsType[*device.Fault](err); ok {
		return &Fault{f.Kernel, f.Where, f.Item, f.What}
	}
	return err
}

// BoundsChecks turns the checks of a kernel's accesses on or off. By default they
// are on for the CPU and off for a GPU; the interpreter always has them. Without
// them, a kernel on the CPU can corrupt or end the process.
func BoundsChecks(on bool) Option { return func(c *config) { c.checks = device.ChecksIf(on) } }

// Check runs the program's kernels on the interpreter, slowly, to find data races,
// barriers that only part of a work-group reaches, and reads of local memory that
// nothing has written. Each is a [*Fault]. The program's device must not be a GPU.
func Check() Option { return func(c *config) { c.check = true } }
