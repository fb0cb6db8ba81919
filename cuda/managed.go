package cuda

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/ptx"
)

func (g *gpu) CanShare() bool { return g.managed }

// AllocShared returns managed memory, whose pages move to whoever touches them.
func (g *gpu) AllocShared(size int) (device.Memory, []byte, error) {
	m := &memory{gpu: g, size: size}
	err := g.do(func() (err error) {
		m.ptr, err = libcuda.AllocManaged(ir.AlignUp(size, ptx.MaxAccess))
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("allocating %d shared bytes: %w", size, err)
	}
	m.cleanup = runtime.AddCleanup(m, g.releaseLater, m.ptr.Free)
	return m, unsafe.Slice(*(**byte)(unsafe.Pointer(&m.ptr)), size), nil
}
