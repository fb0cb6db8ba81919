package weft

import (
	"context"
	"fmt"
	"sync"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/param"
)

// A Kernel is a function that can be run over a grid of work-items.
type Kernel struct {
	program *Program
	f       *ir.Func
	impl    device.Kernel
	limits  *device.Limits
	slots   []slot
	calls   sync.Pool // of *call, so that a launch allocates nothing
}

// A call is a launch, with what it holds while it runs.
type call struct {
	device.Launch
	values [][]byte // by parameter: room for one that is passed by value
	held   []*allocation
}

// maxValue is the size of the largest argument that is passed by value.
const maxValue = 1 << 20

func newKernel(p *Program, f *ir.Func) (k *Kernel, err error) {
	defer device.Recover(&err, "compiling "+f.Name)
	k = &Kernel{program: p, f: f, limits: device.NewLimits(p.device.impl.Info(), f), slots: make([]slot, len(f.Params))}
	for i, p := range param.Of(f) {
		if k.slots[i].Param = p; p.Kind == device.Value && p.Size > maxValue {
			return nil, fmt.Errorf("kernel %s: %v is larger than the limit of %d bytes", f.Name, &p, maxValue)
		}
	}
	if k.impl, err = p.impl.Kernel(f); err != nil {
		return nil, err
	}
	return k, nil
}

// Signature describes k.
func (k *Kernel) Signature() Signature { return signatureOf(k.f) }

// Run runs k once for each work-item of r, and returns when all have ended. If
// ctx is cancelled first, it stops them and returns ctx's error. If a work-item
// strays outside its buffers and variables, the error is a [*Fault].
//
// There is one argument for each parameter:
//
//	parameter               argument
//	int, uchar, ...         any Go integer whose value fits
//	float, double, half     float32 or float64, rounded; or an int that it holds exactly
//	float4, int2, ...       an array: [4]float32, [2]int32
//	a struct                a Go struct of the same size and layout
//	global or constant T*   []T, *Buffer[T], []byte for raw bytes, or nil
//	local T*                Local[T](n)
//
// In a slice, buffer or array, a half is a uint16 that holds its bits, and the
// lanes of vectors may be given flat: []float32 will do for float4*. Go values
// that hold pointers are refused.
//
// On the CPU a kernel works on slices in place, and they may overlap. For a GPU
// they are copied there and back.
func (k *Kernel) Run(ctx context.Context, r Range, args ...any) error {
	if len(args) != len(k.slots) {
		return k.wrongCount(len(args))
	}
	if err := r.check(); err != nil {
		return fmt.Errorf("kernel %s: %w", k.f.Name, err)
	}
	c := k.newCall()
	defer k.endCall(c)
	c.Grid = r.grid
	for i := range args {
		if err := k.slots[i].bind(c, i, args[i], k.program.device); err != nil {
			return fmt.Errorf("kernel %s: %v: %w", k.f.Name, &k.slots[i].Param, err)
		}
	}
	if err := k.limits.Check(&c.Launch); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil || c.IsEmpty() {
		return err
	}
	return exportFault(k.impl.Run(ctx, &c.Launch))
}

func (k *Kernel) wrongCount(n int) error {
	if n < len(k.slots) {
		s := &k.slots[n]
		return fmt.Errorf("kernel %v: got %d of %d arguments; for %v, pass %s", k.Signature(), n, len(k.slots), &s.Param, s.wants())
	}
	return fmt.Errorf("kernel %v: got %d arguments, and it takes %d", k.Signature(), n, len(k.slots))
}

func (k *Kernel) newCall() *call {
	if c, ok := k.calls.Get().(*call); ok {
		return c
	}
	c := &call{values: make([][]byte, len(k.slots))}
	c.Args, c.Output, c.Checks = make([]device.Arg, len(k.slots)), k.program.output, k.program.checks
	for i := range k.slots {
		if s := &k.slots[i]; s.Kind == device.Value {
			c.values[i] = make([]byte, s.Size)
		}
	}
	return c
}

func (k *Kernel) endCall(c *call) {
	for _, a := range c.held {
		a.release()
	}
	clear(c.held)
	clear(c.Args)
	c.held = c.held[:0]
	k.calls.Put(c)
}
