package icd

import (
	"sync"
	"sync/atomic"

	"github.com/weftcompute/weft/internal/icd/cl"
)

// An Event is the state of a command, or one that the host sets.
type Event struct {
	object
	ctx   *Context
	queue *Queue // nil for a user event
	kind  uint32
	next  func() // the command after it in an in-order queue, which guards this

	// status only falls: from CL_QUEUED to CL_COMPLETE, or below that to an error.
	status atomic.Int32
	ended  sync.WaitGroup
	set    atomic.Bool // by the host

	mu        sync.Mutex
	times     [cl.QUEUED + 1]uint64 // when each status was reached
	callbacks []callback
}

type callback struct {
	when int32
	call func(status int32)
}

// NewUserEvent is clCreateUserEvent.
func (c *Context) NewUserEvent() (*Event, error) {
	e := &Event{ctx: c, kind: cl.COMMAND_USER}
	e.status.Store(cl.SUBMITTED)
	e.ended.Add(1)
	return e, e.register(e, &c.object, cl.INVALID_EVENT)
}

// newEvent returns an event that its command holds until [Event.end], and gives
// the host a reference if it wants one.
func (q *Queue) newEvent(kind uint32, out *Handle) (*Event, error) {
	e := &Event{ctx: q.ctx, queue: q, kind: kind}
	e.status.Store(cl.QUEUED)
	e.stamp(cl.QUEUED)
	e.ended.Add(1)
	if err := e.register(e, &q.object, cl.INVALID_EVENT); err != nil {
		return nil, err
	}
	if out == nil {
		e.refs.Store(0)
	} else {
		e.hold()
		*out = e.Handle()
	}
	return e, nil
}

func (e *Event) isProfiled() bool {
	return e.queue != nil && e.queue.flags&cl.QUEUE_PROFILING_ENABLE != 0
}

func (e *Event) stamp(status int32) {
	if status >= cl.COMPLETE && e.isProfiled() {
		e.times[status] = e.queue.dev.Now()
	}
}

// advance moves e, which may be nil, to a later status.
func (e *Event) advance(status int32) {
	if e == nil {
		return
	}
	e.mu.Lock()
	e.stamp(status)
	e.status.Store(status)
	callbacks := e.callbacks
	e.callbacks = nil
	var due []callback
	for _, c := range callbacks {
		if status <= c.when {
			due = append(due, c)
		} else {
			e.callbacks = append(e.callbacks, c)
		}
	}
	e.mu.Unlock()

	// Waiters go first, since a callback may need a lock that one of them holds.
	if status <= cl.COMPLETE {
		if e.queue != nil {
			e.queue.forget(e)
		}
		e.ended.Done()
	}
	for _, c := range due {
		c.fire(status)
	}
}

// fire passes the status that the callback was set for, or the error.
func (c callback) fire(status int32) { c.call(pick(status < 0, status, c.when)) }

// end gives e, which may be nil, its last status, and lets go of it.
func (e *Event) end(status int32) {
	if e != nil {
		e.advance(status)
		e.drop()
	}
}

func (e *Event) hasCallbacks() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.callbacks) > 0
}

func (e *Event) await() (status int32) {
	if e.status.Load() > cl.COMPLETE {
		if e.queue != nil {
			e.queue.help()
		}
		e.ended.Wait()
	}
	return e.status.Load()
}

// awaitAll waits for events, and reports whether all succeeded.
func awaitAll(events []*Event) bool {
	ok := true
	for _, e := range events {
		ok = e.await() == cl.COMPLETE && ok
	}
	return ok
}

// Wait is clWaitForEvents.
func Wait(events []*Event) error {
	if len(events) == 0 {
		return cl.INVALID_VALUE
	}
	for _, e := range events {
		if e.ctx != events[0].ctx {
			return cl.INVALID_CONTEXT
		}
	}
	if !awaitAll(events) {
		return cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
	}
	return nil
}

// SetStatus is clSetUserEventStatus.
func (e *Event) SetStatus(status int32) error {
	switch {
	case e.queue != nil:
		return cl.INVALID_EVENT
	case status > cl.COMPLETE:
		return cl.INVALID_VALUE
	case e.set.Swap(true):
		return cl.INVALID_OPERATION
	case !e.hold(): // a callback may release it
		return cl.INVALID_EVENT
	}
	e.end(status)
	return nil
}

// OnStatus is clSetEventCallback. If e has reached the status, f is called at once.
func (e *Event) OnStatus(when int32, f func(status int32)) error {
	if when < cl.COMPLETE || when > cl.SUBMITTED {
		return cl.INVALID_VALUE
	}
	c := callback{when, f}
	e.mu.Lock()
	status := e.status.Load()
	if status > when {
		e.callbacks = append(e.callbacks, c)
	}
	e.mu.Unlock()
	if status <= when {
		c.fire(status)
	}
	return nil
}

// Info is clGetEventInfo.
func (e *Event) Info(param uint32) (any, error) {
	switch param {
	case cl.EVENT_COMMAND_QUEUE:
		if e.queue == nil {
			return Handle(0), nil
		}
		return e.queue.Handle(), nil
	case cl.EVENT_CONTEXT:
		return e.ctx.Handle(), nil
	case cl.EVENT_COMMAND_TYPE:
		return e.kind, nil
	case cl.EVENT_COMMAND_EXECUTION_STATUS:
		return e.status.Load(), nil
	case cl.EVENT_REFERENCE_COUNT:
		return e.refCount(), nil
	}
	return nil, cl.INVALID_VALUE
}

// ProfilingInfo is clGetEventProfilingInfo.
func (e *Event) ProfilingInfo(param uint32) (any, error) {
	if !e.isProfiled() || e.status.Load() != cl.COMPLETE {
		return nil, cl.PROFILING_INFO_NOT_AVAILABLE
	}
	switch param {
	case cl.PROFILING_COMMAND_QUEUED:
		return e.times[cl.QUEUED], nil
	case cl.PROFILING_COMMAND_SUBMIT:
		return e.times[cl.SUBMITTED], nil
	case cl.PROFILING_COMMAND_START:
		return e.times[cl.RUNNING], nil
	case cl.PROFILING_COMMAND_END, cl.PROFILING_COMMAND_COMPLETE:
		return e.times[cl.COMPLETE], nil
	}
	return nil, cl.INVALID_VALUE
}
