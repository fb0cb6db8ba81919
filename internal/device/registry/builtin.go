package registry

import (
	"fmt"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
)

// builtIn returns the drivers that need no import, best first.
func builtIn() []driver {
	return []driver{
		{interp.Name, openInterp, func() []string { return []string{interp.Name} }},
	}
}

func openInterp(name string) (device.Device, error) {
	if name != interp.Name {
		return nil, fmt.Errorf("unknown device %q; the interpreter is %s", name, interp.Name)
	}
	return interp.New(), nil
}
