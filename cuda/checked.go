package cuda

import (
	"context"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
)

// A checkedKernel is a second kernel, made when a launch first asks for bounds checks.
type checkedKernel struct {
	checks *guard.Portable
	kernel *kernel
}

func (p *program) newCheckedKernel(f *ir.Func) (*checkedKernel, error) {
	flat, err := device.Flat(f, builtin.PTX)
	if err != nil {
		return nil, err
	}
	checks, err := guard.MakePortable(flat)
	if err != nil {
		return nil, err
	}
	k, err := p.newKernel(checks.Func)
	return &checkedKernel{checks, k}, err
}

func (k *kernel) runChecked(ctx context.Context, l *device.Launch) error {
	c, err := k.checked()
	if err != nil {
		return err
	}
	return c.checks.Run(ctx, c.kernel, l)
}
