package cuda

import (
	"context"
	"errors"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/libcuda"
)

// A queue is a stream and all that one launch at a time needs, kept for the next.
type queue struct {
	stream libcuda.Stream
	launch libcuda.Launch
	plan   device.Staging
	align  []byte // of each buffer of the launch

	staging     libcuda.Pointer // copies of host buffers
	stagingSize int
}

const (
	maxIdleQueues  = 16
	maxIdleStaging = 1 << 30 // bytes, and at most an eighth of the GPU's

	// spinTime is how long a launch is polled. A thread that waits in the driver
	// loses its place in Go's scheduler, and winning it back is slow beside a short kernel.
	spinTime = 10 * time.Millisecond
)

func (g *gpu) takeQueue() (*queue, error) {
	g.mu.Lock()
	if n := len(g.idle) - 1; n >= 0 {
		q := g.idle[n]
		g.idle = g.idle[:n]
		g.mu.Unlock()
		return q, nil
	}
	g.mu.Unlock()
	s, err := libcuda.NewStream()
	return &queue{stream: s}, err
}

func (g *gpu) putQueue(q *queue) {
	g.mu.Lock()
	staging := int64(q.stagingSize)
	for _, other := range g.idle {
		staging += int64(other.stagingSize)
	}
	keep := len(g.idle) < maxIdleQueues && staging <= min(maxIdleStaging, g.info.GlobalMemory/8)
	if keep {
		g.idle = append(g.idle, q)
	}
	g.mu.Unlock()
	if !keep {
		g.releaseLater(q.destroy)
	}
}

func (g *gpu) dropIdle() {
	g.mu.Lock()
	idle := g.idle
	g.idle = nil
	g.mu.Unlock()
	for _, q := range idle {
		g.release(q.destroy)
	}
}

func (q *queue) destroy() error { return errors.Join(q.staging.Free(), q.stream.Destroy()) }

// reserve makes the staging memory large enough. It grows by a quarter at least.
func (g *gpu) reserve(q *queue, size int) (err error) {
	if size <= q.stagingSize {
		return nil
	}
	if q.staging != 0 {
		g.releaseLater(q.staging.Free)
	}
	size = max(size, q.stagingSize+q.stagingSize/4, 1<<20)
	q.stagingSize = 0
	if q.staging, err = g.alloc(size); err == nil {
		q.stagingSize = size
	}
	return err
}

// wait returns when q has no work left, or ctx is cancelled. In that case it
// also returns a channel that is closed when the work does end.
func (g *gpu) wait(ctx context.Context, q *queue) (running <-chan struct{}, err error) {
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < spinTime; {
		if busy, err := q.stream.Busy(); !busy {
			return nil, err
		}
	}
	if ctx.Done() == nil {
		return nil, q.stream.Wait()
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = g.do(q.stream.Wait) // a fault stays, and is reported by the next call
	}()
	select {
	case <-done:
		return nil, q.stream.Wait()
	case <-ctx.Done():
		return done, ctx.Err()
	}
}
