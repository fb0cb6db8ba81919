package device

import (
	"cmp"
	"context"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A Staging says where a launch's host buffers lie in one allocation of a device.
// Those that overlap on the host overlap in the same way there.
type Staging struct {
	Offsets []int // by parameter
	Hosts   []int // the parameters with host buffers, by address
	Size    int
}

// copyChunk is how many bytes are copied between looks at the context.
const copyChunk = 256 << 20

// LayOut places the buffers of a launch, given the kind of each parameter.
func (s *Staging) LayOut(args []Arg, kinds []Kind) {
	s.Offsets, s.Hosts, s.Size = slices.Grow(s.Offsets[:0], len(args))[:len(args)], s.Hosts[:0], 0
	for i := range args {
		if kinds[i] == Buffer && args[i].Memory == nil && args[i].Bytes != nil {
			s.Hosts = append(s.Hosts, i)
		}
	}
	slices.SortFunc(s.Hosts, func(i, j int) int { return cmp.Compare(args[i].HostAddr(), args[j].HostAddr()) })
	for rest := s.Hosts; len(rest) > 0; {
		start := args[rest[0]].HostAddr()
		end, n, together := start, 0, true
		for ; n < len(rest) && (n == 0 || args[rest[n]].HostAddr() < end); n++ {
			a := &args[rest[n]]
			end, together = max(end, a.HostAddr()+uintptr(len(a.Bytes))), a.HostAddr() == start
		}
		// Buffers that start apart cannot all be given the best alignment, so they keep what they have.
		skew := 0
		if !together {
			skew = int(start % MemoryAlign)
		}
		base := s.Add(skew+int(end-start)) + skew
		for _, i := range rest[:n] {
			s.Offsets[i] = base + int(args[i].HostAddr()-start)
		}
		rest = rest[n:]
	}
}

// Add makes room for size more bytes.
func (s *Staging) Add(size int) (offset int) {
	offset = ir.AlignUp(s.Size, MemoryAlign)
	s.Size = offset + max(size, 1)
	return offset
}

// Each calls move for pieces of the host buffers that are wanted, with no byte twice.
func (s *Staging) Each(ctx context.Context, args []Arg, wanted []bool, move func(offset int, data []byte) error) error {
	done := 0
	for _, i := range s.Hosts {
		if !wanted[i] {
			continue
		}
		start, data := s.Offsets[i], args[i].Bytes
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

// Address returns where buffer i is on the device, given where the allocation is.
func (s *Staging) Address(a *Arg, i int, base uint64) uint64 {
	if a.Memory == nil && a.Bytes != nil {
		return base + uint64(s.Offsets[i])
	}
	return uint64(a.HostAddr())
}
