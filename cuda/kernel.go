package cuda

import (
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/libcuda"
	"github.com/weftcompute/weft/internal/ptx"
)

type program struct {
	gpu     *gpu
	statics *device.Statics
}

type kernel struct {
	*program
	flat  *ir.Func
	addrs []uint64 // of its module's variables
	use   analysis.Use

	checked func() (*checkedKernel, error) // the same with bounds checks; nil if this is that

	// By parameter.
	kinds   []device.Kind
	touched []bool // a buffer that is only written is copied in too, since it may be written in part

	mu       sync.Mutex
	variants []*variant // the last used first
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	flat, err := device.Flat(f, builtin.PTX)
	if err != nil {
		return nil, err
	}
	k, err := p.newKernel(flat)
	if err != nil {
		return nil, err
	}
	k.checked = sync.OnceValues(func() (*checkedKernel, error) { return p.newCheckedKernel(f) })
	return device.Printing(p.gpu, flat, k), nil
}

func (p *program) newKernel(flat *ir.Func) (k *kernel, err error) {
	k = &kernel{program: p, flat: flat, use: analysis.UseOf(flat)}
	if k.addrs, err = p.statics.Place(flat.Module); err != nil {
		return nil, err
	}
	for i := range flat.Params {
		k.kinds, k.touched = append(k.kinds, device.KindOf(flat, i)), append(k.touched, k.use.Reads[i] || k.use.Writes[i])
	}
	return k, nil
}

// Listing returns the PTX for a grid whose buffers are aligned and do not overlap.
func (k *kernel) Listing(g device.Grid) (string, error) {
	s := k.shapeOf(&device.Launch{Grid: g, Args: make([]device.Arg, len(k.kinds))})
	code, err := k.translate(recipe{shape: s, align: slices.Repeat([]byte{ptx.MaxAccess}, len(k.kinds))})
	if err != nil {
		return "", err
	}
	return code.Text, nil
}

func (k *kernel) Run(ctx context.Context, l *device.Launch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.Checks == device.Checked || l.Checks == device.Lenient {
		return k.runChecked(ctx, l)
	}
	for i := range l.Args {
		if l.Args[i].Memory == nil {
			continue
		}
		m, ok := l.Args[i].Memory.(*memory)
		if !ok || m.gpu != k.gpu {
			return fmt.Errorf("kernel %s: the buffer for %s is not on %s", k.flat.Name, device.ParamName(k.flat, i), k.gpu.info.Name)
		}
		if err := m.settle(ctx); err != nil {
			return err
		}
	}
	err := k.gpu.do(func() error { return k.run(ctx, l) })
	if libcuda.IsFault(err) {
		return fmt.Errorf("kernel %s: %w", k.flat.Name, err)
	}
	return err
}

func (k *kernel) run(ctx context.Context, l *device.Launch) error {
	g := k.gpu
	q, err := g.takeQueue()
	if err != nil {
		return err
	}
	q.plan.LayOut(l.Args, k.kinds)
	base, err := k.variantFor(ctx, l, q)
	if err != nil {
		g.putQueue(q)
		return err
	}
	v := base.best(l)
	if err = k.stage(ctx, l, q, v); err != nil {
		g.putQueue(q) // the next user of the stream comes after any copy still in it
		return err
	}

	start := time.Now()
	failed := v.enqueue(l, q)
	running, err := g.wait(ctx, q)
	if running != nil {
		k.abandon(l, q, v, running)
		return err
	}
	defer g.putQueue(q)
	if failed != nil {
		return fmt.Errorf("launching %s: %w", k.flat.Name, failed)
	} else if err != nil {
		return err
	}
	k.warm(base, v, l, time.Since(start))
	runtime.KeepAlive(v)

	if len(q.plan.Hosts) > 0 {
		err = q.plan.Each(ctx, l.Args, k.use.Writes, func(offset int, data []byte) error {
			return g.read(q, data, q.staging+libcuda.Pointer(offset))
		})
		if waited := q.stream.Wait(); err == nil {
			err = waited
		}
	}
	runtime.KeepAlive(l)
	runtime.KeepAlive(k)
	return err
}

// abandon keeps all that a cancelled launch uses until it ends.
func (k *kernel) abandon(l *device.Launch, q *queue, v *variant, done <-chan struct{}) {
	keep := []any{k, v}
	for i := range l.Args {
		if m, ok := l.Args[i].Memory.(*memory); ok {
			m.usedUntil(done)
			keep = append(keep, m)
		}
	}
	k.gpu.abandon(done, func() {
		k.gpu.putQueue(q)
		runtime.KeepAlive(keep)
	})
}

// stage copies host data to the GPU, and fills in the kernel's own parameters.
func (k *kernel) stage(ctx context.Context, l *device.Launch, q *queue, v *variant) error {
	code, p := v.code, &q.plan
	for i := range l.Args {
		if code.Params[i].Kind == ptx.ByReference {
			p.Offsets[i] = p.Add(len(l.Args[i].Bytes))
		}
	}
	if err := k.gpu.reserve(q, p.Size); err != nil {
		return err
	}
	write := func(offset int, data []byte) error { return k.gpu.write(q, q.staging+libcuda.Pointer(offset), data) }

	params := slices.Grow(q.launch.Params[:0], code.ParamBytes)[:code.ParamBytes]
	shared := code.Shared
	for i := range l.Args {
		a, param := &l.Args[i], &code.Params[i]
		switch to := params[param.Offset:][:param.Size]; param.Kind {
		case ptx.ByValue:
			copy(to, a.Bytes)
		case ptx.Local:
			shared = ir.AlignUp(shared, ptx.SharedAlign)
			binary.LittleEndian.PutUint32(to, uint32(shared))
			shared += ir.AlignUp(a.Size, ptx.MaxAccess)
		case ptx.ByReference:
			if err := write(p.Offsets[i], a.Bytes); err != nil {
				return err
			}
			fallthrough
		default:
			binary.LittleEndian.PutUint64(to, p.Address(a, i, uint64(q.staging)))
		}
	}
	if need := shared + code.StaticShared; need > k.gpu.maxShared {
		return fmt.Errorf("kernel %s: a work-group needs %d bytes of local memory with padding, and %s has %d", k.flat.Name, need, k.gpu.info.Name, k.gpu.maxShared)
	}
	q.launch.Params, q.launch.Shared, q.launch.Block = params, shared, code.Block
	return p.Each(ctx, l.Args, k.touched, write)
}

// enqueue launches the grid, in as many parts as CUDA's limits make necessary.
func (v *variant) enqueue(l *device.Launch, q *queue) error {
	groups := groupsOf(&l.Grid, v.local)
	for z := 0; z < groups[2]; z += ptx.MaxGrid(2) {
		for y := 0; y < groups[1]; y += ptx.MaxGrid(1) {
			for x := 0; x < groups[0]; x += ptx.MaxGrid(0) {
				first := [3]int{x, y, z}
				for d := range first {
					q.launch.Grid[d] = min(groups[d]-first[d], ptx.MaxGrid(d))
				}
				for _, p := range v.code.Params[len(l.Args):] {
					answer := [ir.NumQueries]int{
						ir.GroupID: first[p.Dim], ir.NumGroups: groups[p.Dim], ir.WorkDim: l.Dims,
						ir.GlobalSize: l.Global[p.Dim], ir.GlobalOffset: l.Offset[p.Dim],
					}[p.Query]
					binary.LittleEndian.PutUint64(q.launch.Params[p.Offset:], uint64(answer))
				}
				if err := q.stream.Launch(v.entry, &q.launch); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func groupsOf(g *device.Grid, local [3]int) (groups [3]int) {
	for d, n := range g.Global {
		groups[d] = (n-1)/local[d] + 1
	}
	return groups
}
