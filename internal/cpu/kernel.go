package cpu

import (
	"context"
	"fmt"
	"math/bits"
	"time"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

type kernel struct {
	backEnd backEnd
	flat    *ir.Func
	use     analysis.Use
	loops   bool // it has any
	params  []param
	statics *device.Statics // which owns what globals point to
	globals []uint64

	variants variants
}

func newKernel(f *ir.Func, b backEnd) (*kernel, error) {
	flat, err := device.Flat(f, b.library)
	if err != nil {
		return nil, err
	}
	k := &kernel{backEnd: b, flat: flat, use: analysis.UseOf(flat), params: paramsOf(flat)}
	k.loops = len(analysis.FindLoops(flat, ir.NewCFG(flat)).All) > 0
	return k, nil
}

func (k *kernel) Run(ctx context.Context, l *device.Launch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := k.situationOf(l)
	items := float64(l.Global[0]) * float64(l.Global[1]) * float64(l.Global[2])
	v := k.variants.get(s)
	c, expected, err := v.choose(k, l, items)
	if err != nil {
		return err
	}
	j := newJob(c)
	defer j.release()
	j.fill(k.params, l, s.local)
	start := time.Now()
	threads, err := j.run(ctx, expected)
	if err == nil {
		v.record(time.Since(start)*time.Duration(threads), items)
	}
	return err
}

// A situation is what all launches that share a variant have in common.
type situation struct {
	local                     [3]int
	dims                      int
	ragged                    [3]bool
	noOffset, narrow, noAlias bool
}

func (k *kernel) situationOf(l *device.Launch) situation {
	s := situation{
		local:    k.groupSize(&l.Grid),
		dims:     l.Dims,
		noOffset: l.Offset == [3]int{},
		narrow:   device.IsNarrow(l),
		noAlias:  !device.Overlap(l.Args, k.use.Writes),
	}
	for d, n := range s.local {
		s.ragged[d] = l.Global[d]%n != 0
	}
	return s
}

// groupSize returns the size of the groups that run. A kernel that cannot tell
// gets the size that suits the CPU, whatever it was launched with.
func (k *kernel) groupSize(g *device.Grid) [3]int {
	if k.use.Groups {
		return device.ChooseLocal(*g, k.flat.ReqdGroupSize, lanes.MaxGroupSize)
	}
	// Long rows stream through memory. But a kernel that loops may get to share
	// loads between rows, and a short row needs others to fill a vector.
	want := [3]int{64, 1, 1}
	if k.loops && g.Global[1] > 1 {
		want = [3]int{32, 8, 1}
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

// A recipe says which code to make of a kernel.
type recipe struct {
	situation
	quick  bool
	values []uint64 // of the parameters that are worth knowing, or nil
	tile   lanes.Tile
}

// translate returns machine code and the size of its stack.
func (k *kernel) translate(r recipe) (text []byte, stack int, tile lanes.Tile, err error) {
	defer device.Recover(&err, "compiling kernel "+k.flat.Name+" for "+k.backEnd.name())
	f := k.flat.Clone()
	facts := opt.Facts{Local: r.local, Dims: r.dims, NoOffset: r.noOffset, Ragged: r.ragged, Narrow: r.narrow, NoAlias: r.noAlias}
	for i, bits := range r.values {
		if k.params[i].worthKnowing {
			facts.Values = append(facts.Values, opt.Value{Param: i, Bits: bits})
		}
	}
	opt.Specialise(f, facts)
	opt.Optimise(f)
	f, tile, err = lanes.Vectorise(f, lanes.Options{
		Target: k.backEnd.isa, Local: r.local, Dims: r.dims, Globals: k.globals, Quick: r.quick, Tile: r.tile,
	})
	if err == nil {
		opt.Clean(f)
		text, stack, err = k.backEnd.Compile(f)
	}
	if err != nil {
		err = fmt.Errorf("kernel %s: %w", k.flat.Name, err)
	}
	return text, stack, tile, err
}

// Listing returns the assembly that a large launch with small, separate buffers runs.
func (k *kernel) Listing(g device.Grid) (string, error) {
	s := k.situationOf(&device.Launch{Grid: g, Args: make([]device.Arg, len(k.params))})
	text, stack, tile, err := k.translate(recipe{situation: s})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("; kernel %q for %s: groups of %d×%d×%d, tiles of %v, %d bytes of stack\n%s",
		k.flat.Name, k.backEnd.name(), s.local[0], s.local[1], s.local[2], tile, stack, k.backEnd.Disassemble(text)), nil
}
