package cuda

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
)

// The GPU can reach only pinned memory. The driver copies Go's through some of its
// own on one thread, which is several times slower than the bus. So large copies
// are shared among ferries, each of which has a thread and a pinned buffer.
const (
	minFerried = 8 << 20 // bytes in a copy
	ferryHold  = 4 << 20
	maxFerries = 12 // for one copy, and kept for the next
)

type ferry struct {
	stream libcuda.Stream
	hold   []byte
}

// write copies data to the GPU, before whatever is queued on q next.
func (g *gpu) write(q *queue, to libcuda.Pointer, data []byte) error {
	if len(data) < minFerried {
		return q.stream.Write(to, data)
	}
	return g.ferry(q, data, func(f *ferry, part []byte, offset int) error {
		n := copy(f.hold, part)
		return errors.Join(f.stream.Write(to+libcuda.Pointer(offset), f.hold[:n]), f.stream.Wait())
	})
}

// read fills data from the GPU, by the time that q has no work left.
func (g *gpu) read(q *queue, data []byte, from libcuda.Pointer) error {
	if len(data) < minFerried {
		return q.stream.Read(data, from)
	}
	return g.ferry(q, data, func(f *ferry, part []byte, offset int) error {
		err := errors.Join(f.stream.Read(f.hold[:len(part)], from+libcuda.Pointer(offset)), f.stream.Wait())
		if err == nil {
			copy(part, f.hold)
		}
		return err
	})
}

// ferry waits for q, and then has each part of data carried.
func (g *gpu) ferry(q *queue, data []byte, carry func(f *ferry, part []byte, offset int) error) error {
	if err := q.stream.Wait(); err != nil {
		return err
	}
	ferries := min(maxFerries, runtime.GOMAXPROCS(0), 4*len(data)/minFerried)
	load := min(ferryHold, ir.AlignUp(len(data)/ferries, device.MemoryAlign))
	var taken atomic.Int64
	work := func() error {
		f, err := g.takeFerry()
		if err != nil {
			return err
		}
		defer g.putFerry(f)
		for err == nil {
			at := int(taken.Add(int64(load))) - load
			if at >= len(data) {
				break
			}
			err = carry(f, data[at:min(at+load, len(data))], at)
		}
		return err
	}
	var wg sync.WaitGroup
	errs := make([]error, ferries)
	for i := range errs[1:] {
		wg.Go(func() { errs[1+i] = g.do(work) })
	}
	errs[0] = work()
	wg.Wait()
	return cmp.Or(errs...)
}

func (g *gpu) takeFerry() (*ferry, error) {
	g.mu.Lock()
	if n := len(g.ferries) - 1; n >= 0 {
		f := g.ferries[n]
		g.ferries = g.ferries[:n]
		g.mu.Unlock()
		return f, nil
	}
	g.mu.Unlock()
	s, err := libcuda.NewStream()
	if err != nil {
		return nil, err
	}
	hold, err := libcuda.AllocPinned(ferryHold)
	if err != nil {
		return nil, errors.Join(err, s.Destroy())
	}
	return &ferry{s, hold}, nil
}

func (g *gpu) putFerry(f *ferry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.ferries) < maxFerries {
		g.ferries = append(g.ferries, f)
	} else {
		g.releaseLater(func() error { return errors.Join(libcuda.FreePinned(f.hold), f.stream.Destroy()) })
	}
}
