package icd

import (
	"context"
	"errors"
	"sync"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// A launch is a command that runs a kernel, with the arguments that the kernel
// had when it was enqueued. Launches are reused, so that making one allocates nothing.
type launch struct {
	device.Launch
	command
	entry   *entry
	ctx     *Context
	indices []int // of the argument that each of command.buffers is

	shared    *sharedView   // keeps Launch.Shared alive
	strayRead *device.Fault // which is reported, but lets the command succeed
}

var launches sync.Pool

func newLaunch() *launch {
	l, _ := launches.Get().(*launch)
	if l == nil {
		l = &launch{}
		l.run, l.end = l.execute, l.finish
	}
	return l
}

// finish holds no lock, so the context's callback may call the driver.
func (l *launch) finish(bool) {
	if l.strayRead != nil {
		l.ctx.notify(l.strayRead.Error())
	}
	l.ctx, l.shared, l.Shared, l.strayRead = nil, nil, nil, nil
	clear(l.Args)
	clear(l.buffers)
	l.Args, l.buffers, l.indices, l.entry = l.Args[:0], l.buffers[:0], l.indices[:0], nil
	launches.Put(l)
}

// Launch is clEnqueueNDRangeKernel.
func (q *Queue) Launch(k *Kernel, g device.Grid, s Sync) error {
	return q.launch(cl.COMMAND_NDRANGE_KERNEL, k, g, s)
}

// Task is clEnqueueTask.
func (q *Queue) Task(k *Kernel, s Sync) error {
	return q.launch(cl.COMMAND_TASK, k, device.Grid{Dims: 1, Global: [3]int{1}, Local: [3]int{1}}, s)
}

func (q *Queue) launch(kind uint32, k *Kernel, g device.Grid, s Sync) error {
	if k.program.ctx != q.ctx {
		return cl.INVALID_CONTEXT
	}
	e := k.entry(q.dev)
	if e == nil {
		return cl.INVALID_PROGRAM_EXECUTABLE
	}
	l := newLaunch()
	l.kind, l.entry, l.ctx, l.Grid, l.Checks = kind, e, q.ctx, g, q.dev.platform.Checks
	if err := l.takeArgs(k); err != nil {
		return err
	}
	if err := e.Check(&l.Launch); err != nil {
		return launchStatus(err)
	}
	l.long = e.pace.isLong(&l.Grid)
	return q.enqueue(l.command, s)
}

func (l *launch) takeArgs(k *Kernel) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i := range k.args {
		a := &k.args[i]
		switch {
		case !a.isSet:
			return cl.INVALID_KERNEL_ARGS
		case a.shared != nil:
			arg, ok := a.shared.on(l.entry.dev, a.Bytes)
			if !ok {
				return cl.INVALID_OPERATION
			}
			l.Args = append(l.Args, arg)
			continue
		case a.buffer != nil:
			l.buffers, l.indices = append(l.buffers, a.buffer), append(l.indices, i)
		}
		l.Args = append(l.Args, a.Arg)
	}
	return nil
}

func launchStatus(err error) cl.Status {
	if refusal, ok := errors.AsType[*device.LaunchError](err); ok {
		switch refusal.Reason {
		case device.BadDims:
			return cl.INVALID_WORK_DIMENSION
		case device.BadGlobalSize:
			return cl.INVALID_GLOBAL_WORK_SIZE
		case device.BadOffset:
			return cl.INVALID_GLOBAL_OFFSET
		case device.BadItemSize:
			return cl.INVALID_WORK_ITEM_SIZE
		case device.BadGroupSize:
			return cl.INVALID_WORK_GROUP_SIZE
		}
	}
	return cl.OUT_OF_RESOURCES
}

func (l *launch) execute() error {
	if l.IsEmpty() {
		return nil
	}
	defer l.entry.pace.note(&l.Grid, l.entry.dev.Now(), l.entry.dev)
	for i, b := range l.buffers {
		var err error
		if l.Args[l.indices[i]], err = b.arg(l.entry.dev); err != nil {
			return err
		}
	}
	if !l.entry.dev.info.GPU {
		l.shared = l.ctx.shared.snapshot()
		l.Shared = l.shared.spans
		if l.Checks == device.DefaultChecks {
			l.Checks = device.Lenient // existing programs read past their buffers, and rely on getting away with it
		}
	}
	err := l.entry.kernel.Run(context.Background(), &l.Launch)
	if fault, ok := errors.AsType[*device.Fault](err); ok && fault.Read && l.Checks == device.Lenient {
		l.strayRead, err = fault, nil
	}
	return err
}
