package cuda

import (
	"bytes"
	"context"
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
)

// maxVariants bounds those that a kernel keeps. Each may have a tuned one too.
const maxVariants = 16

// A shape is what code is specialised for, apart from each argument.
type shape struct {
	local                            [3]int
	ragged                           [3]bool
	dims                             int
	noOffset, narrow, noAlias, split bool
}

// A variant is a kernel's code for some launches. Its module is unloaded when it becomes unreachable.
type variant struct {
	shape
	align  []byte      // of each buffer
	values []opt.Value // of arguments, in a tuned variant

	ready chan struct{} // closed when the next three are set
	code  *ptx.Kernel
	entry libcuda.Kernel
	err   error

	tuning
}

func (k *kernel) shapeOf(l *device.Launch) shape {
	s := shape{
		dims: l.Dims, noOffset: l.Offset == [3]int{},
		narrow: device.IsNarrow(l) && k.checked != nil, noAlias: !device.Overlap(l.Args, k.use.Writes),
	}
	if l.Local == [3]int{} && k.flat.ReqdGroupSize == [3]int{} && !k.use.Groups {
		s.local = freeLocal(l.Global)
	} else {
		s.local = device.ChooseLocal(l.Grid, k.flat.ReqdGroupSize, ptx.MaxGroupSize)
	}
	for d, n := range groupsOf(&l.Grid, s.local) {
		s.ragged[d] = l.Global[d]%s.local[d] != 0
		s.split = s.split || n > ptx.MaxGrid(d)
	}
	return s
}

// freeLocal returns the group size for a kernel that cannot see it, so that it
// need not divide the grid. It takes few values, which makes for few variants.
func freeLocal(global [3]int) [3]int {
	const threads, row = 256, 64
	fit := func(n, limit int) int {
		if n >= limit {
			return limit
		}
		return 1 << bits.Len(uint(n-1))
	}
	x := fit(global[0], row)
	y := fit(global[1], threads/x)
	z := fit(global[2], threads/(x*y))
	return [3]int{threads / (y * z), y, z}
}

// variantFor returns the code for l, whose buffers q has planned.
func (k *kernel) variantFor(ctx context.Context, l *device.Launch, q *queue) (*variant, error) {
	s := k.shapeOf(l)
	q.align = q.align[:0]
	for i, kind := range k.kinds {
		var address uint64
		if kind == device.Buffer {
			address = q.plan.Address(&l.Args[i], i, 0)
		}
		q.align = append(q.align, 1<<bits.TrailingZeros64(address|ptx.MaxAccess))
	}

	k.mu.Lock()
	at := slices.IndexFunc(k.variants, func(v *variant) bool { return v.shape == s && bytes.Equal(v.align, q.align) })
	if at < 0 {
		at = min(len(k.variants), maxVariants-1)
		k.variants = append(k.variants[:at], k.start(s, slices.Clone(q.align), nil))
	}
	v := k.variants[at]
	copy(k.variants[1:], k.variants[:at])
	k.variants[0] = v
	k.mu.Unlock()

	if !v.isReady() {
		select {
		case <-v.ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if v.err != nil { // which may pass, as a lack of memory does
		k.mu.Lock()
		k.variants = slices.DeleteFunc(k.variants, func(other *variant) bool { return other == v })
		k.mu.Unlock()
	}
	return v, v.err
}

func (v *variant) isReady() bool {
	select {
	case <-v.ready:
		return true
	default:
		return false
	}
}

// start compiles a variant in the background, since the driver's assembler cannot be interrupted.
func (k *kernel) start(s shape, align []byte, values []opt.Value) *variant {
	v := &variant{shape: s, align: align, values: values, ready: make(chan struct{})}
	go func() {
		defer close(v.ready)
		if v.code, v.err = k.translate(s, align, values); v.err == nil {
			v.err = k.load(v)
		}
	}()
	return v
}

func (k *kernel) translate(s shape, align []byte, values []opt.Value) (code *ptx.Kernel, err error) {
	defer device.Recover(&err, "compiling "+k.flat.Name+" to PTX")
	f := k.flat.Clone()
	opt.Specialise(f, opt.Facts{
		Local: s.local, Dims: s.dims, NoOffset: s.noOffset, Ragged: s.ragged, Narrow: s.narrow, NoAlias: s.noAlias, Values: values,
	})
	opt.Optimise(f)
	cfg := ptx.Config{Local: s.local, Arch: k.gpu.arch, Split: s.split, Statics: k.addrs}
	for _, n := range align {
		cfg.Align = append(cfg.Align, int(n))
	}
	return ptx.Compile(f, cfg)
}

func (k *kernel) load(v *variant) error {
	g := k.gpu
	return g.do(func() error {
		module, err := libcuda.Load(v.code.Text)
		if err != nil {
			return fmt.Errorf("assembling %s: %w", k.flat.Name, err)
		}
		runtime.AddCleanup(v, g.releaseLater, module.Unload)
		if v.entry, err = module.Kernel(v.code.Entry); err != nil || v.code.Shared == 0 {
			return err
		}
		return v.entry.AllowShared(g.maxShared - v.code.StaticShared)
	})
}
