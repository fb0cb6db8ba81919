package icd

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// A Queue runs commands on a device, one at a time.
//
// A short command that has nothing to wait for runs at once, on the caller's
// thread, and leaves no trace in the queue. Any other gets a goroutine.
type Queue struct {
	object
	ctx        *Context
	dev        *Device
	flags      uint64
	properties []uint64

	running sync.Mutex
	failed  atomic.Bool  // a command has failed, and no call has said so
	waiting atomic.Int32 // len(pending)
	offered atomic.Pointer[offer]

	mu      sync.Mutex
	pending map[*Event]struct{}
	barrier *Event // pending, and all later commands follow it
}

// NewQueue is clCreateCommandQueue.
func (c *Context) NewQueue(d *Device, flags uint64) (*Queue, error) {
	return c.newQueue(d, flags, nil)
}

// NewQueueWithProperties is clCreateCommandQueueWithProperties.
func (c *Context) NewQueueWithProperties(d *Device, props []uint64) (*Queue, error) {
	var flags uint64
	sized := false
	ok := properties(props, func(key, value uint64) bool {
		if key == cl.QUEUE_PROPERTIES {
			flags = value
		}
		sized = sized || key == cl.QUEUE_SIZE
		return key == cl.QUEUE_PROPERTIES || key == cl.QUEUE_SIZE
	})
	const onDevice = cl.QUEUE_ON_DEVICE | cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
	switch {
	case ok && flags&onDevice == onDevice:
		return nil, cl.INVALID_QUEUE_PROPERTIES // well formed, but not supported
	case !ok || sized:
		return nil, cl.INVALID_VALUE
	}
	return c.newQueue(d, flags, slices.Clone(props))
}

func (c *Context) newQueue(d *Device, flags uint64, props []uint64) (*Queue, error) {
	switch {
	case !c.has(d):
		return nil, cl.INVALID_DEVICE
	case flags&^queueProperties != 0:
		return nil, cl.INVALID_VALUE
	}
	q := &Queue{ctx: c, dev: d, flags: flags, properties: props, pending: map[*Event]struct{}{}}
	if err := q.register(q, &c.object, cl.INVALID_COMMAND_QUEUE); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queues = append(c.queues, q)
	q.OnDestroy(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queues = slices.DeleteFunc(c.queues, func(other *Queue) bool { return other == q })
	})
	return q, nil
}

// Info is clGetCommandQueueInfo.
func (q *Queue) Info(param uint32) (any, error) {
	switch param {
	case cl.QUEUE_CONTEXT:
		return q.ctx.Handle(), nil
	case cl.QUEUE_DEVICE:
		return q.dev.Handle(), nil
	case cl.QUEUE_REFERENCE_COUNT:
		return q.refCount(), nil
	case cl.QUEUE_PROPERTIES:
		return q.flags, nil
	case cl.QUEUE_PROPERTIES_ARRAY:
		return q.properties, nil
	case cl.QUEUE_DEVICE_DEFAULT:
		return Handle(0), nil
	case cl.QUEUE_SIZE:
		return nil, cl.INVALID_COMMAND_QUEUE // it is not a device queue
	}
	return nil, cl.INVALID_VALUE
}

// A Sync says how a command relates to others and to its caller.
type Sync struct {
	Wait     []*Event
	Event    *Handle // if not nil, gets the command's event
	Blocking bool
}

// A command is something for a queue to do.
type command struct {
	kind    uint32
	buffers []*Buffer      // held until it ends
	run     func() error   // may be nil
	end     func(ran bool) // may be nil; called with no lock held
	long    bool           // it is likely to take longCommand or more
}

// longCommand is long enough to be worth waking a thread for, so that the caller can go on.
const longCommand = 200 * time.Microsecond

// An offer is a long command that could start, and has not. A caller that turns
// to wait before its goroutine wakes runs it instead, and so loses no time.
type offer struct {
	event *Event
	run   func()
}

// Marker is clEnqueueMarkerWithWaitList.
func (q *Queue) Marker(s Sync) error { return q.enqueue(command{kind: cl.COMMAND_MARKER}, s) }

// Barrier is clEnqueueBarrierWithWaitList.
func (q *Queue) Barrier(s Sync) error { return q.enqueue(command{kind: cl.COMMAND_BARRIER}, s) }

// Finish waits for all commands, and fails if one has failed since it last did.
func (q *Queue) Finish() error {
	q.drain()
	return q.takeFailure()
}

func (q *Queue) drain() {
	if q.waiting.Load() == 0 {
		return
	}
	q.mu.Lock()
	pending := slices.Collect(maps.Keys(q.pending))
	q.mu.Unlock()
	awaitAll(pending)
}

func (q *Queue) takeFailure() error {
	if q.failed.Load() && q.failed.Swap(false) {
		return cl.OUT_OF_RESOURCES
	}
	return nil
}

func (q *Queue) enqueue(c command, s Sync) error {
	ready := q.waiting.Load() == 0
	for _, e := range s.Wait {
		if e.ctx != q.ctx {
			return cl.INVALID_CONTEXT
		}
		ready = ready && e.status.Load() == cl.COMPLETE
	}
	if err := q.holdAll(c.buffers); err != nil {
		return err
	}
	var e *Event
	now := ready && (s.Blocking || !c.long)
	if !now || s.Event != nil {
		var err error
		if e, err = q.newEvent(c.kind, s.Event); err != nil {
			dropAll(c.buffers)
			return err
		}
	}
	if now {
		e.end(q.perform(c, e))
	} else {
		q.postpone(c, e, slices.Clone(s.Wait), ready)
	}
	if !s.Blocking {
		return nil
	}
	if e != nil && e.await() == int32(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
		return cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
	}
	return q.takeFailure()
}

func (q *Queue) holdAll(buffers []*Buffer) error {
	for i, b := range buffers {
		if b.ctx != q.ctx || !b.hold() {
			dropAll(buffers[:i])
			return pick(b.ctx != q.ctx, cl.INVALID_CONTEXT, cl.INVALID_MEM_OBJECT)
		}
	}
	return nil
}

func dropAll(buffers []*Buffer) {
	for _, b := range buffers {
		b.drop()
	}
}

// postpone runs c once the events of its wait list, and the commands that the
// queue puts before it, have ended. Only the former pass on their failure.
func (q *Queue) postpone(c command, e *Event, wait []*Event, ready bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	inOrder := q.flags&cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
	var before []*Event
	if !inOrder && len(wait) == 0 && (c.kind == cl.COMMAND_MARKER || c.kind == cl.COMMAND_BARRIER) {
		before = slices.Collect(maps.Keys(q.pending))
	} else if q.barrier != nil {
		before = append(before, q.barrier)
	}
	alone := len(q.pending) == 0
	if inOrder || c.kind == cl.COMMAND_BARRIER {
		q.barrier = e
	}
	q.pending[e] = struct{}{}
	q.waiting.Add(1)

	run := func() {
		awaitAll(before)
		if awaitAll(wait) {
			e.end(q.perform(c, e))
		} else {
			c.release(false)
			e.end(int32(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
		}
	}
	switch {
	case ready && alone:
		o := &offer{e, run}
		q.offered.Store(o)
		go q.take(o)
	case inOrder && before != nil:
		before[0].next = run // however many commands wait in line, they need no goroutines yet
	default:
		go run()
	}
}

func (q *Queue) take(o *offer) {
	if q.offered.CompareAndSwap(o, nil) {
		o.run()
	}
}

// help runs the command on offer, for a caller that would wait for it. Callbacks
// stay off that thread, which may hold a lock that they need.
func (q *Queue) help() {
	if o := q.offered.Load(); o != nil && !o.event.hasCallbacks() {
		q.take(o)
	}
}

// forget removes an event that has ended from those that are pending.
func (q *Queue) forget(e *Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.pending, e)
	q.waiting.Store(int32(len(q.pending)))
	if q.barrier == e {
		q.barrier = nil
	}
	if e.next != nil {
		go e.next()
		e.next = nil
	}
}

// perform runs c, whose event may be nil, and returns the status that it ends in.
func (q *Queue) perform(c command, e *Event) int32 {
	e.advance(cl.SUBMITTED)
	e.advance(cl.RUNNING)
	err := q.run(c)
	c.release(true)
	if err != nil {
		q.failed.Store(true)
		q.ctx.notify(err.Error())
		return int32(cl.OUT_OF_RESOURCES)
	}
	return cl.COMPLETE
}

func (q *Queue) run(c command) (err error) {
	if c.run == nil {
		return nil
	}
	q.running.Lock()
	defer q.running.Unlock()
	defer device.Recover(&err, "running a command")
	if len(q.ctx.devices) > 1 {
		for _, b := range c.buffers {
			if err := b.store.settle(q.dev); err != nil {
				return err
			}
		}
	}
	return c.run()
}

func (c *command) release(ran bool) {
	dropAll(c.buffers)
	if c.end != nil {
		c.end(ran)
	}
}
