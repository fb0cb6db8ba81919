// Package cuda runs weft's kernels on NVIDIA GPUs. Importing it adds the
// devices "cuda:0", "cuda:1" and so on, and "cuda" for the first:
//
//	import _ "github.com/weftcompute/weft/cuda"
//
// It needs NVIDIA's driver at run time, and neither cgo nor the CUDA toolkit.
// The driver is loaded when a GPU is first asked for, or devices are listed.
// A program that imports this package is linked dynamically.
package cuda

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/ptx"
)

func init() {
	registry.Register("cuda", open, list)
	registry.RegisterLister("cuda", listing)
}

// sharedSlack is shared memory that is kept back for padding between variables.
const sharedSlack = 3 << 10

// A gpu is a device. It lasts as long as the process.
type gpu struct {
	info      device.Info
	arch      int // the compute capability, times ten
	maxShared int
	managed   bool
	context   func() (libcuda.Context, error) // costly, so made on first use
	fault     atomic.Pointer[error]

	mu      sync.Mutex
	idle    []*queue
	ferries []*ferry       // idle too
	strays  int            // cancelled launches that are still running
	pending []func() error // releases that would wait for them
}

func list() []string {
	if libcuda.Init() != nil {
		return nil
	}
	count, _ := libcuda.Count()
	var names []string
	for i := range count {
		if g, err := openIndex(i); err == nil {
			names = append(names, g.info.Name)
		}
	}
	return names
}

// indexOf returns the number of the GPU with that name.
func indexOf(name string) (int, error) {
	var index uint64
	var err error
	if _, number, ok := strings.Cut(name, ":"); ok {
		if index, err = strconv.ParseUint(number, 10, 16); err != nil {
			return 0, fmt.Errorf("unknown device %q: GPUs are named cuda, cuda:0, cuda:1 and so on", name)
		}
	}
	return int(index), nil
}

func open(name string) (device.Device, error) {
	index, err := indexOf(name)
	if err != nil {
		return nil, err
	}
	g, err := openIndex(index)
	if err != nil {
		return nil, fmt.Errorf("device %s: %w", name, err)
	}
	return g, nil
}

func openIndex(index int) (*gpu, error) {
	if err := libcuda.Init(); err != nil {
		return nil, err
	}
	if count, err := libcuda.Count(); err != nil {
		return nil, err
	} else if index >= count {
		return nil, fmt.Errorf("no such GPU: the driver finds %d", count)
	}
	d, err := libcuda.Get(index)
	if err != nil {
		return nil, err
	}
	p, err := d.Properties()
	if err != nil {
		return nil, err
	}
	if p.Arch < ptx.MinArch {
		return nil, fmt.Errorf("%s has compute capability %.1f, and weft needs %.1f", p.Name, float64(p.Arch)/10, float64(ptx.MinArch)/10)
	}
	return &gpu{
		info: device.Info{
			Name: fmt.Sprint("cuda:", index), Description: p.Name, GPU: true, Units: p.Multiprocessors,
			MaxGroupSize: ptx.MaxGroupSize, LocalMemory: p.SharedMemory - sharedSlack, GlobalMemory: p.Memory,
		},
		arch:      p.Arch,
		maxShared: p.SharedMemory,
		managed:   p.Managed,
		context:   sync.OnceValues(d.PrimaryContext),
	}, nil
}

func (g *gpu) Info() *device.Info { return &g.info }

func (g *gpu) Load(*ir.Module) (device.Program, error) {
	return &program{g, device.NewStatics(g)}, nil
}

// do calls the driver through work, on a thread where g's context is current.
func (g *gpu) do(work func() error) error {
	if fault := g.fault.Load(); fault != nil {
		return fmt.Errorf("%s and its buffers are lost until the process restarts, since a kernel failed: %w", g.info.Name, *fault)
	}
	c, err := g.context()
	if err == nil {
		err = c.Enter()
	}
	if err == nil {
		defer c.Leave()
		err = work()
	}
	if err == nil {
		return nil
	}
	return g.explain(err)
}

// explain notes a fault, and names the device in the driver's errors.
func (g *gpu) explain(err error) error {
	if libcuda.IsFault(err) {
		g.fault.CompareAndSwap(nil, &err)
	}
	if errors.As(err, new(libcuda.Error)) {
		return fmt.Errorf("%s: %w", g.info.Name, err)
	}
	return err
}

// release frees something of the driver's. That may wait for every kernel on
// the GPU, so it is put off while one runs that nobody waits for.
func (g *gpu) release(free func() error) {
	g.mu.Lock()
	wait := g.strays > 0
	if wait {
		g.pending = append(g.pending, free)
	}
	g.mu.Unlock()
	if !wait {
		_ = g.do(free) // it fails only once the device is lost, and everything with it
	}
}

// releaseLater is release for the collector's goroutine, which must not wait.
func (g *gpu) releaseLater(free func() error) { go g.release(free) }

// abandon takes over a launch that was cancelled, and calls ended once done is closed.
func (g *gpu) abandon(done <-chan struct{}, ended func()) {
	g.mu.Lock()
	g.strays++
	g.mu.Unlock()
	go func() {
		<-done
		g.mu.Lock()
		g.strays--
		pending := g.pending
		g.pending = nil
		g.mu.Unlock()
		ended()
		for _, free := range pending {
			g.release(free)
		}
	}()
}
