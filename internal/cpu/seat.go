package cpu

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/cpu/native"
)

// A seat is the right to be inside generated code, and a stack to run it on. Each
// goroutine in there holds a thread, so there is one seat for each processor.
type seat struct {
	stack *native.Stack

	mu  sync.Mutex
	job *job // that it runs, if that can be cancelled or helped
}

type room struct {
	all      []seat
	free     chan *seat
	watching atomic.Bool

	lingering atomic.Int32 // helpers that will take a call, and have not been promised one
	calls     chan call
}

var seats = sync.OnceValue(func() *room {
	r := &room{all: make([]seat, runtime.GOMAXPROCS(0))}
	r.free, r.calls = make(chan *seat, len(r.all)), make(chan call, len(r.all))
	for i := range r.all {
		r.free <- &r.all[i]
	}
	return r
})

// Stacks are made this large, so that most kernels can use any, and are kept
// unless they are very much larger.
const (
	usualStack   = 4 * lanes.LocalMemory
	maxKeptStack = 8 * usualStack
)

func takeSeat(ctx context.Context, stack int) (*seat, error) {
	select {
	case s := <-seats().free:
		return s, s.fit(stack)
	default:
	}
	select {
	case s := <-seats().free:
		return s, s.fit(stack)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func trySeat(stack int) (*seat, bool) {
	select {
	case s := <-seats().free:
		return s, s.fit(stack) == nil
	default:
		return nil, false
	}
}

// fit gives s a stack of at least that size, or gives it up.
func (s *seat) fit(size int) (err error) {
	if s.stack == nil || s.stack.Size() < size {
		if s.stack, err = native.NewStack(max(size, usualStack)); err != nil {
			seats().free <- s
		}
	}
	return err
}

func (s *seat) leave() {
	if s.stack.Size() > maxKeptStack {
		s.stack = nil
	}
	seats().free <- s
}

// claim takes one off the count of lingering helpers, if there is one.
func (r *room) claim() bool {
	for n := r.lingering.Load(); n > 0; n = r.lingering.Load() {
		if r.lingering.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// hand gives c to a lingering helper, if there is one.
func (r *room) hand(c call) bool {
	if !r.claim() {
		return false
	}
	r.calls <- c
	return true
}

// linger waits a moment for a call.
func (r *room) linger() (call, bool) {
	r.lingering.Add(1)
	for start := now(); now()-start < worthSpinning || !r.claim(); {
		select {
		case c := <-r.calls:
			return c, true
		default:
		}
		if now()-start >= 2*worthSpinning { // it is promised a call by a goroutine that is not running
			return <-r.calls, true
		}
	}
	return call{}, false
}

// watchInterval is how often running launches are looked at.
// One timer for them all costs a launch less than context.AfterFunc, which allocates.
const watchInterval = 5 * time.Millisecond

// watch says which job s runs, if any.
func (s *seat) watch(j *job) {
	s.mu.Lock()
	s.job = j
	s.mu.Unlock()
	if j != nil {
		seats().keepWatch()
	}
}

func (r *room) keepWatch() {
	if !r.watching.Load() && !r.watching.Swap(true) {
		time.AfterFunc(watchInterval, r.look)
	}
}

// look stops the jobs that have been cancelled, and comes again while any are running.
// It offers the free seats to one that has groups left: that was expected to be
// short, or began when others had the seats.
func (r *room) look() {
	r.watching.Store(false)
	free := len(r.free)
	for i := range r.all {
		s := &r.all[i]
		s.mu.Lock()
		if j := s.job; j != nil && j.ctx.Err() != nil {
			atomic.StoreUint64(&j.frame[lanes.FrameStop], 1)
		} else if j != nil {
			r.keepWatch()
			if j.hasGroupsLeft() {
				j.recruit(free)
				free = 0
			}
		}
		s.mu.Unlock()
	}
}
