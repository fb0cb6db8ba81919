package cpu

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/cpu/native"
	"github.com/weftcompute/weft/internal/device"
)

// A job is a launch on its way. The caller's goroutine works on it, and if there
// is enough to do, so do others. The generated code shares out the groups.
type job struct {
	code  *code
	grid  device.Grid
	local [3]int // the size of the groups that run
	frame []uint64
	table []device.Span
	ctx   context.Context // nil if nobody need watch it
	args  []device.Arg    // keeps alive what the frame points to

	refs    atomic.Int32  // goroutines that may still look at it
	state   atomic.Int32  // the helpers at work, plus closed once no more may start
	helpers atomic.Int32  // that have worked on it
	idle    chan struct{} // the last helper tells the caller here, if that is waiting
}

const (
	closed = 1 << 30

	// worthHelp is the least work for which waking another thread saves time.
	worthHelp = 40 * time.Microsecond
	// worthSpinning is about what it costs to sleep and be woken.
	worthSpinning = 100 * time.Microsecond
	// chunksPerThread evens out groups that take different times.
	chunksPerThread = 64
)

var errDeclined = errors.New("the code does not fit the launch")

var jobs = sync.Pool{New: func() any { return &job{idle: make(chan struct{}, 1)} }}

func newJob() *job {
	j := jobs.Get().(*job)
	j.refs.Store(1)
	j.state.Store(0)
	j.helpers.Store(0)
	return j
}

func (j *job) release() {
	if j.refs.Add(-1) == 0 {
		j.code, j.args, j.ctx = nil, nil, nil
		jobs.Put(j)
	}
}

// run returns when no thread is at work on j, with the number that were.
func (j *job) run(ctx context.Context, expected time.Duration) (threads int, err error) {
	groups := int(j.frame[lanes.FrameGroups] - j.frame[lanes.FrameNext])
	threads = min(groups, len(seats().all))
	if expected != unknown {
		threads = min(threads, 1+int(expected/worthHelp))
	}
	j.frame[lanes.FrameChunk] = uint64(max(groups/(threads*chunksPerThread), 1))

	s, err := takeSeat(ctx, j.code.stack)
	if err != nil {
		return 0, err
	}
	if ctx.Done() != nil || groups > 1 {
		j.ctx = ctx
	}
	j.recruit(threads - 1)
	result := j.work(s)
	j.wait()
	if result == lanes.Declined {
		return 0, errDeclined
	}
	if atomic.LoadUint64(&j.frame[lanes.FrameStop]) != 0 {
		return 0, ctx.Err()
	}
	return 1 + int(j.helpers.Load()), nil
}

// work runs groups until there are none left, and gives up the seat.
func (j *job) work(s *seat) uint32 {
	defer s.leave()
	if j.ctx != nil {
		s.watch(j)
		defer s.watch(nil)
	}
	return native.Call(j.code.Code, s.stack, unsafe.Pointer(&j.frame[0]))
}

// hasGroupsLeft reports whether another thread would find work.
func (j *job) hasGroupsLeft() bool {
	return atomic.LoadUint64(&j.frame[lanes.FrameNext]) < j.frame[lanes.FrameGroups]
}

// recruit starts n helpers, which start most of each other.
func (j *job) recruit(n int) {
	for ; n > 0; n /= 2 {
		j.refs.Add(1)
		if call := (call{j, n - n/2 - 1}); !seats().hand(call) {
			go serve(call)
			// Go keeps the latest goroutine for this thread, and lets another take it only after 100 µs or so.
			go func() {}()
		}
	}
}

// A call asks for a helper, which is to recruit others.
type call struct {
	*job
	others int
}

// serve answers c, and any that follow hard on it. A thread that has gone to sleep
// takes long to wake, and may then be put on the caller's core.
func serve(c call) {
	for ok := true; ok; c, ok = seats().linger() {
		c.help(c.others)
	}
}

func (j *job) help(others int) {
	defer j.release()
	s, ok := trySeat(j.code.stack)
	if !ok {
		return
	}
	for {
		state := j.state.Load()
		if state&closed != 0 {
			s.leave()
			return
		}
		if j.state.CompareAndSwap(state, state+1) {
			break
		}
	}
	j.helpers.Add(1)
	j.recruit(others)
	j.work(s)
	if j.state.Add(-1) == closed {
		j.idle <- struct{}{}
	}
}

// wait turns away the helpers that have not started, and waits for the others.
func (j *job) wait() {
	if j.state.Add(closed) == closed {
		return
	}
	for start := now(); len(j.idle) == 0 && now()-start < worthSpinning; {
	}
	<-j.idle
}
