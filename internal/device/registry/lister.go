package registry

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A Lister returns the code of the kernel f for a grid, on the named device, which this machine need not have.
type Lister func(f *ir.Func, name string, g device.Grid) (string, error)

var listers sync.Map // prefix to Lister

// RegisterLister adds the Lister of a driver that makes its own code.
func RegisterLister(prefix string, l Lister) { listers.Store(prefix, l) }

// ListerFor returns the Lister for the device of that name.
func ListerFor(name string) (Lister, error) {
	prefix, _, _ := strings.Cut(name, ":")
	switch l, ok := listers.Load(prefix); {
	case ok:
		return l.(Lister), nil
	case prefix == "cpu":
		return cpu.Listing, nil
	case slices.ContainsFunc(all(), func(d driver) bool { return d.prefix == prefix }):
		return nil, fmt.Errorf("device %s makes no code of weft's; name cpu, cpu:avx512, cpu:avx2 or cuda", name)
	}
	return nil, unknown(prefix, name)
}
