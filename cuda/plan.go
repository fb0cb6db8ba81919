package cuda

import (
	"cmp"
	"context"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/ptx"
)

// A plan says where a launch's host buffers lie in staging memory. Those that
// overlap on the host overlap in the same way there.
type plan struct {
	offsets []int // by parameter
	hosts   []int // the parameters with host buffers, by address
	size    int
}

// copyChunk is how many bytes are copied between looks at the context.
const copyChunk = 32 << 20

func (p *plan) layOut(args []device.Arg, kinds []device.Kind) {
	p.offsets, p.hosts, p.size = slices.Grow(p.offsets[:0], len(args))[:len(args)], p.hosts[:0], 0
	for i := range args {
		if kinds[i] == device.Buffer && args[i].Memory == nil && args[i].Bytes != nil {
			p.hosts = append(p.hosts, i)
		}
	}
	slices.SortFunc(p.hosts, func(i, j int) int { return cmp.Compare(args[i].HostAddr(), args[j].HostAddr()) })
	for rest := p.hosts; len(rest) > 0; {
		start := args[rest[0]].HostAddr()
		end, n, together := start, 0, true
		for ; n < len(rest) && (n == 0 || args[rest[n]].HostAddr() < end); n++ {
			a := &args[rest[n]]
			end, together = max(end, a.HostAddr()+uintptr(len(a.Bytes))), a.HostAddr() == start
		}
		// Buffers that start apart cannot all be given the best alignment, so they keep what they have.
		skew := 0
		if !together {
			skew = int(start % ptx.MaxAccess)
		}
		base := p.add(skew+int(end-start)) + skew
		for _, i := range rest[:n] {
			p.offsets[i] = base + int(args[i].HostAddr()-start)
		}
		rest = rest[n:]
	}
}

func (p *plan) add(size int) (offset int) {
	offset = ir.AlignUp(p.size, device.MemoryAlign)
	p.size = offset + max(size, 1)
	return offset
}

// each calls move for pieces of the host buffers that are wanted, with no byte twice.
func (p *plan) each(ctx context.Context, args []device.Arg, wanted []bool, move func(offset int, data []byte) error) error {
	done := 0
	for _, i := range p.hosts {
		if !wanted[i] {
			continue
		}
		start, data := p.offsets[i], args[i].Bytes
		for at := max(done-start, 0); at < len(data); at += copyChunk {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := move(start+at, data[at:min(at+copyChunk, len(data))]); err != nil {
				return err
			}
		}
		done = max(done, start+len(data))
	}
	return nil
}

// address returns where buffer i is on the GPU, given where staging memory is.
func (p *plan) address(a *device.Arg, i int, staging libcuda.Pointer) uint64 {
	if a.Memory == nil && a.Bytes != nil {
		return uint64(staging) + uint64(p.offsets[i])
	}
	return uint64(a.HostAddr())
}
