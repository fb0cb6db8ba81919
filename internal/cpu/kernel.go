package cpu

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"sync"
	"time"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
)

type kernel struct {
	loaded
	variants variants

	turn   turn                    // by which it was made from another, or 0
	turned func() (*kernel, error) // tryTurning, once
}

// loaded is the part of a kernel that launches do not change.
type loaded struct {
	backEnd   backEnd
	flat      *ir.Func
	use       analysis.Use
	loops     bool // it has any
	params    []param
	statics   *device.Statics // which owns what globals point to
	globals   []uint64
	variables []device.Span // those of globals, sorted
	fields    []guard.Field
}

func newKernel(f *ir.Func, b backEnd) (*kernel, error) {
	flat, err := device.Flat(f, b.library)
	if err != nil {
		return nil, err
	}
	k := &kernel{loaded: loaded{backEnd: b, flat: flat, use: analysis.UseOf(flat), params: paramsOf(flat), fields: guard.Fields(flat)}}
	k.loops = len(analysis.FindLoops(flat, ir.NewCFG(flat)).All) > 0
	k.turned = sync.OnceValues(k.tryTurning)
	return k, nil
}

func (k *kernel) Run(ctx context.Context, l *device.Launch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if turned, err := k.turnedFor(&l.Grid); err != nil {
		return err
	} else if turned != nil {
		return turned.runTurned(ctx, l)
	}
	return k.launch(ctx, l)
}

func (k *kernel) launch(ctx context.Context, l *device.Launch) error {
	s := k.situationOf(l)
	items := float64(l.Global[0]) * float64(l.Global[1]) * float64(l.Global[2])
	v := k.variants.get(s)
	var strayRead error // which does not end a lenient launch
	for first := 0; ; {
		next, err := k.runFrom(ctx, v, l, first, items)
		switch fault, _ := errors.AsType[*device.Fault](err); {
		case errors.Is(err, errDeclined):
			continue
		case fault != nil && fault.Read && l.Checks == device.Lenient:
			strayRead = cmp.Or(strayRead, err)
		case err != nil:
			return err
		}
		if first = next; first == 0 {
			return strayRead
		}
	}
}

// runFrom runs the groups from first on, and returns 0. But hasty code that has
// not been timed runs only some, and it returns the next: the rest may be worth better code.
func (k *kernel) runFrom(ctx context.Context, v *variant, l *device.Launch, first int, items float64) (next int, err error) {
	j := newJob()
	defer j.release()
	j.fill(k, l, v.local)
	groups := int(j.frame[lanes.FrameGroups])
	share := float64(groups-first) / float64(groups)
	j.frame[lanes.FrameNext] = uint64(first)
	c, expected, err := v.choose(k, j, share*items)
	if err != nil {
		return 0, err
	}
	j.layOut(c.local)
	if some := max(groups/8, len(seats().all)); c.quick && k.loops && expected == unknown && first == 0 && groups >= 2*some {
		next, share, j.frame[lanes.FrameGroups] = some, float64(some)/float64(groups), uint64(some)
	}
	start := now()
	threads, err := k.run(ctx, j, c, l, expected)
	if errors.Is(err, errDeclined) {
		v.discard(c)
	} else if err == nil {
		v.record(c, now()-start, threads, share*items)
	}
	return next, err
}

// now reads only the monotonic clock, which takes half as long as time.Now.
func now() time.Duration { return time.Since(epoch) }

var epoch = time.Now()

// run runs the filled job j with c, and returns how many threads took part.
func (k *kernel) run(ctx context.Context, j *job, c *code, l *device.Launch, expected time.Duration) (int, error) {
	if j.code = c; c.searches {
		j.fillTable(k, l)
	}
	threads, err := j.run(ctx, expected)
	if fault := j.fault(k, l); fault != nil && (err == nil || l.Checks != device.Lenient) {
		err = fault
	}
	return threads, err
}

// A situation is what all launches that share a variant have in common.
type situation struct {
	local                     [3]int
	dims                      int
	ragged                    [3]bool
	noOffset, narrow, noAlias bool
	checked                   bool
	inner                     bool // as in guard.Options
}

func (k *kernel) situationOf(l *device.Launch) situation {
	s := situation{
		local:    k.groupSize(&l.Grid),
		dims:     l.Dims,
		noOffset: l.Offset == [3]int{},
		narrow:   device.IsNarrow(l),
		noAlias:  !device.Overlap(l.Args, k.use.Writes),
		checked:  l.Checks != device.Unchecked,
	}
	for i := 0; i < len(l.Args) && l.Shared != nil; i++ {
		span := l.Args[i].Span()
		whole, ok := device.Find(l.Shared, span.Start)
		s.inner = s.inner || ok && k.params[i].buffer && whole.Start != span.Start
	}
	// From inside an allocation, a kernel may reach back to another argument.
	s.noAlias = s.noAlias && !s.inner
	for d, n := range s.local {
		s.ragged[d] = l.Global[d]%n != 0
	}
	return s
}

// groupSize returns the size of the groups that run. A kernel that cannot tell
// gets the size that suits the CPU, whatever it was launched with. Long rows
// stream through memory, but a kernel that loops may get to share loads between rows.
func (k *kernel) groupSize(g *device.Grid) [3]int {
	if k.use.Groups {
		return device.ChooseLocal(*g, k.flat.ReqdGroupSize, lanes.MaxGroupSize)
	}
	return k.freeSize(g, k.loops)
}

// otherSize returns the size that groupSize passes over, or zeros.
func (k *kernel) otherSize(g *device.Grid) [3]int {
	if k.use.Groups || g.Global[1] == 1 {
		return [3]int{}
	}
	return k.freeSize(g, !k.loops)
}

func (k *kernel) freeSize(g *device.Grid, tall bool) [3]int {
	want := [3]int{64, 1, 1}
	switch {
	case tall && g.Global[1] > 1:
		want = [3]int{32, 8, 1}
	case !tall && g.Global[0] >= 1024:
		want[0] = 256
	}
	if g.Global[0] < k.backEnd.Lanes()/2 {
		want = [3]int{g.Global[0], 64, 64}
	}
	room := 256
	for d, n := range want {
		if d > 0 {
			want[d] = 1 << (bits.Len(uint(min(n, g.Global[d], room))) - 1)
		}
		room /= want[d]
	}
	return want
}
