package registry

import (
	"fmt"

	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/interp"
)

// builtIn returns the drivers that need no import, best first.
func builtIn() []driver {
	return []driver{
		{"cpu", openCPU, cpu.Names},
		{interp.Name, openInterp, func() []string { return []string{interp.Name} }},
	}
}

// openCPU falls back on the interpreter where no back end fits the processor.
func openCPU(name string) (device.Device, error) {
	if name == "cpu" && len(cpu.Names()) == 0 {
		return interp.New(), nil
	}
	return cpu.Open(name)
}

func openInterp(name string) (device.Device, error) {
	if name != interp.Name {
		return nil, fmt.Errorf("unknown device %q; the interpreter is %s", name, interp.Name)
	}
	return interp.New(), nil
}
