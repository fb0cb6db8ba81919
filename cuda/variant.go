package cuda

import (
	"bytes"
	"context"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"time"

	"github.com/weftcompute/weft/internal/coarsen"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/opt"
	"github.com/weftcompute/weft/internal/ptx"
)

// maxVariants bounds those that a kernel keeps. Each may have tuned ones too.
const maxVariants = 16

// A shape is what code is specialised for, apart from each argument.
type shape struct {
	local                            [3]int
	ragged                           [3]bool
	dims                             int
	noOffset, narrow, noAlias, split bool
}

// A recipe is all that a variant is compiled from.
type recipe struct {
	shape
	align []byte // of each buffer

	// In a tuned variant.
	effort opt.Effort
	values []opt.Value // of arguments
	tables []ptx.Table
	layout coarsen.Layout
	sample coarsen.Sample
}

// A variant is a kernel's code for some launches. Its module is unloaded when it becomes unreachable.
type variant struct {
	recipe
	begun time.Time

	ready    chan struct{} // closed when the rest of these are set
	code     *ptx.Kernel
	entry    libcuda.Kernel
	err      error
	building time.Duration

	tuning
}

func (k *kernel) shapeOf(l *device.Launch) shape {
	s := shape{
		dims: l.Dims, noOffset: l.Offset == [3]int{},
		narrow: device.IsNarrow(l) && k.checked != nil, noAlias: !device.Overlap(l.Args, k.use.Writes),
	}
	if l.Local == [3]int{} && k.isFree() {
		s.local = freeLocal(l.Global, plainThreads)
	} else {
		s.local = device.ChooseLocal(l.Grid, k.flat.ReqdGroupSize, ptx.MaxGroupSize)
	}
	for d, n := range groupsOf(&l.Grid, s.local) {
		s.ragged[d] = l.Global[d]%s.local[d] != 0
		s.split = s.split || n > ptx.MaxGrid(d)
	}
	return s
}

// isFree reports whether the kernel runs the same in groups of any size.
func (k *kernel) isFree() bool { return k.flat.ReqdGroupSize == [3]int{} && !k.use.Groups }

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
		k.variants = append(k.variants[:at], k.start(recipe{shape: s, align: slices.Clone(q.align)}))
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
func (k *kernel) start(r recipe) *variant {
	v := &variant{recipe: r, begun: time.Now(), ready: make(chan struct{})}
	go func() {
		defer close(v.ready)
		if v.code, v.err = k.translate(r); v.err == nil {
			v.err = k.load(v)
		}
		v.building = time.Since(v.begun)
	}()
	return v
}

func (k *kernel) translate(r recipe) (code *ptx.Kernel, err error) {
	defer device.Recover(&err, "compiling "+k.flat.Name+" to PTX")
	f := k.flat.Clone()
	opt.Specialise(f, opt.Facts{
		Local: r.local, Dims: r.dims, NoOffset: r.noOffset, Ragged: r.ragged, Narrow: r.narrow, NoAlias: r.noAlias, Values: r.values,
		Effort: r.effort,
	})
	if opt.Restructure(f); r.layout.Count() > 1 {
		f = coarsen.Kernel(f, r.layout, r.sample)
	} else {
		opt.Finish(f)
	}
	cfg := ptx.Config{Local: f.ReqdGroupSize, Arch: k.gpu.arch, Split: r.split, Tables: r.tables, Statics: k.addrs}
	for _, n := range r.align {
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
