package cuda

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/ptx"
)

type memory struct {
	gpu     *gpu
	ptr     libcuda.Pointer
	size    int
	cleanup runtime.Cleanup

	mu     sync.Mutex
	freed  bool
	strays []<-chan struct{} // closed as the cancelled launches that use it end
}

func (g *gpu) Alloc(size int) (device.Memory, error) {
	if size < 0 || int64(size) > g.info.GlobalMemory {
		return nil, fmt.Errorf("cannot allocate %d bytes on %s, which has %d", size, g.info.Name, g.info.GlobalMemory)
	}
	m := &memory{gpu: g, size: size}
	err := g.transfer(func(q *queue) (err error) {
		if m.ptr, err = g.alloc(size); err != nil {
			return err
		}
		m.cleanup = runtime.AddCleanup(m, g.releaseLater, m.ptr.Free)
		return q.stream.Clear(m.ptr, max(size, 1))
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// alloc leaves room for a vector load that holds the last byte. The collector
// does not feel the GPU's memory running out, so alloc tells it.
func (g *gpu) alloc(size int) (libcuda.Pointer, error) {
	for pause := time.Millisecond; ; pause *= 4 {
		p, err := libcuda.Alloc(ir.AlignUp(max(size, 1), ptx.MaxAccess))
		if err == nil {
			return p, nil
		}
		if !errors.Is(err, libcuda.OutOfMemory) || pause > 100*time.Millisecond {
			return 0, fmt.Errorf("allocating %d bytes: %w", size, err)
		}
		g.dropIdle()
		runtime.GC()
		time.Sleep(pause)
	}
}

// transfer queues work on a stream and waits for it.
func (g *gpu) transfer(work func(*queue) error) error {
	return g.do(func() error {
		q, err := g.takeQueue()
		if err != nil {
			return err
		}
		defer g.putQueue(q)
		if err := work(q); err != nil {
			return err
		}
		return q.stream.Wait()
	})
}

func (m *memory) Size() int    { return m.size }
func (m *memory) Addr() uint64 { return uint64(m.ptr) }

func (m *memory) Read(to []byte, offset int) error {
	return m.copy(to, offset, func(q *queue, p libcuda.Pointer) error { return m.gpu.read(q, to, p) })
}

func (m *memory) Write(from []byte, offset int) error {
	return m.copy(from, offset, func(q *queue, p libcuda.Pointer) error { return m.gpu.write(q, p, from) })
}

func (m *memory) copy(data []byte, offset int, move func(*queue, libcuda.Pointer) error) error {
	if err := device.CheckRange(m, offset, len(data)); err != nil || len(data) == 0 {
		return err
	}
	if err := m.settle(context.Background()); err != nil {
		return err
	}
	defer runtime.KeepAlive(m)
	defer runtime.KeepAlive(data)
	return m.gpu.transfer(func(q *queue) error { return move(q, m.ptr+libcuda.Pointer(offset)) })
}

// settle waits until no cancelled launch uses m.
func (m *memory) settle(ctx context.Context) error {
	for {
		m.mu.Lock()
		freed, strays := m.freed, m.strays
		m.mu.Unlock()
		if freed {
			return errors.New("the buffer has been freed")
		}
		if len(strays) == 0 {
			return nil
		}
		select {
		case <-strays[0]:
		case <-ctx.Done():
			return ctx.Err()
		}
		m.mu.Lock()
		if len(m.strays) > 0 && m.strays[0] == strays[0] {
			m.strays = m.strays[1:]
		}
		m.mu.Unlock()
	}
}

func (m *memory) usedUntil(done <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.strays = append(m.strays, done)
}

func (m *memory) Free() {
	m.mu.Lock()
	freed := m.freed
	m.freed = true
	m.mu.Unlock()
	if !freed {
		m.cleanup.Stop()
		m.gpu.release(m.ptr.Free)
	}
	runtime.KeepAlive(m)
}
