package interp

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A kernel is ready to be launched.
type kernel struct {
	f       *ir.Func
	entry   *function
	params  []*layout
	statics *device.Statics

	subGroup int // the size of its sub-groups, or 0 if it has no use for them

	objects  []object // by origin; local ones have no data yet
	localEnd uint64   // the address after the last of those
}

// place makes an object of each of the module's variables.
func (k *kernel) place(statics *device.Statics) error {
	m := k.f.Module
	places, err := statics.Locate(m)
	if err != nil {
		return err
	}
	k.statics, k.objects, k.localEnd = statics, make([]object, firstGlobal), localBase
	for i, g := range m.Globals {
		kind, name := device.VariableName(k.f, g)
		o := object{variable: newVariable(&m.Types, kind, name, g.Type, g.Align)}
		if place := places[i]; g.Space == ir.Local {
			o.base = alignUp(k.localEnd+gap, o.align)
			k.localEnd = o.base + o.size
		} else {
			data, _ := device.HostBytes(place.Memory)
			o.base, o.data, o.readOnly = place.Addr(), data[place.Offset:][:place.Size], g.ReadOnly
		}
		k.objects = append(k.objects, o)
	}
	return nil
}

// A launch is what the groups of one run share.
type launch struct {
	device.Grid
	kernel  *kernel
	groups  [3]int
	args    []cell
	objects []object
	fields  []argumentPointer
	shared  []device.Span
	lenient bool
	checker *checker // or nil

	next    atomic.Int64 // the first group that has not started
	stopped atomic.Bool

	mu                 sync.Mutex
	failure, strayRead outcome
}

// An outcome is an error. Of several it keeps the first of the first group.
type outcome struct {
	err   error
	group int
}

func (o *outcome) note(err error, group int) {
	if o.err == nil || group < o.group {
		*o = outcome{err, group}
	}
}

func (k *kernel) Run(ctx context.Context, l *device.Launch) error { return k.launch(ctx, l, nil) }

func (k *kernel) launch(ctx context.Context, l *device.Launch, c *checker) error {
	if err := ctx.Err(); err != nil || l.IsEmpty() {
		return err
	}
	run := &launch{Grid: l.Grid, kernel: k, objects: slices.Clone(k.objects), shared: l.Shared, lenient: l.Checks == device.Lenient, checker: c}
	run.Local = device.ChooseLocal(l.Grid, k.f.ReqdGroupSize, maxGroupSize)
	for d, n := range run.Global {
		run.groups[d] = (n-1)/run.Local[d] + 1
	}
	if err := run.bind(l.Args); err != nil {
		return err
	}

	defer context.AfterFunc(ctx, func() { run.fail(ctx.Err(), -1) })()
	var helpers sync.WaitGroup
	if c == nil {
		for range min(runtime.GOMAXPROCS(0), volume(run.groups)) - 1 {
			helpers.Go(run.work)
		}
	}
	run.work()
	helpers.Wait()
	run.mu.Lock()
	defer run.mu.Unlock()
	return cmp.Or(run.failure.err, run.strayRead.err)
}

// bind makes the kernel's first registers of the arguments, and objects of what they point to.
func (l *launch) bind(args []device.Arg) error {
	f, localEnd := l.kernel.f, l.kernel.localEnd
	for i, p := range f.Params {
		a := &args[i]
		o := object{variable: &variable{kind: "buffer", name: device.ParamName(f, i)}, base: uint64(a.HostAddr()), data: a.Bytes}
		if p.Pointee != ir.Void {
			o.element = uint64(f.Module.Types.Size(p.Pointee))
		}
		switch kind := device.KindOf(f, i); {
		case kind == device.Value && !p.Attrs.Has("byval"):
			cells := make([]cell, len(l.kernel.params[i].fields))
			l.kernel.params[i].decode(cells, a.Bytes)
			l.args = append(l.args, cells...)
			continue
		case kind == device.Local:
			o.kind, o.size, o.base = "local buffer", uint64(a.Size), alignUp(localEnd+gap, device.MemoryAlign)
			localEnd = o.base + o.size
		case a.Memory != nil:
			data, ok := device.HostBytes(a.Memory)
			if !ok {
				return fmt.Errorf("kernel %s: %v is on another device", f.Name, o.variable)
			}
			o.data = data[a.Offset:][:a.Size]
		}
		l.args = append(l.args, cell{o.base, origin(len(l.objects))})
		if whole := l.sharedAt(o.base); whole != nil && device.KindOf(f, i) == device.Buffer {
			o.base, o.data = whole.base, whole.data
		}
		l.objects = append(l.objects, o)
	}
	l.findFields(args)
	var local uint64
	for _, o := range l.objects {
		if o.isLocal() {
			if local += o.size; local > maxLocalBytes {
				return fmt.Errorf("kernel %s: a work-group needs more than %d bytes of local memory", f.Name, maxLocalBytes)
			}
		}
	}
	return nil
}

// fail stops the launch.
func (l *launch) fail(err error, group int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure.note(err, group)
	l.stopped.Store(true)
}

// work runs groups, in order, until there are none left.
func (l *launch) work() {
	var index int
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *device.Fault:
			l.fail(r, index)
		default:
			l.fail(fmt.Errorf("internal error while interpreting %s: %v", l.kernel.f.Name, r), index)
		}
	}()
	g := newGroup(l)
	for !l.stopped.Load() {
		next := l.next.Add(1) - 1
		if next >= int64(volume(l.groups)) {
			return
		}
		index = int(next)
		g.index = index
		g.run(position(index, l.groups))
	}
}

func volume(size [3]int) int { return size[0] * size[1] * size[2] }

// position returns place i of a box, where the first dimension runs fastest.
func position(i int, size [3]int) [3]int {
	return [3]int{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}
}
