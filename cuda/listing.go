package cuda

import (
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
)

// listing returns the PTX of the kernel f for a grid, with no GPU or driver.
func listing(f *ir.Func, name string, g device.Grid) (string, error) {
	if _, err := indexOf(name); err != nil {
		return "", err
	}
	// The variables only need addresses, so the host's memory will do.
	p := &program{gpu: new(gpu), statics: device.NewStatics(interp.New())}
	k, err := p.Kernel(f)
	if err != nil {
		return "", err
	}
	return k.(device.Lister).Listing(g)
}
