package cpu

import (
	"fmt"

	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/cpu/native"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// A recipe says which code to make of a kernel.
type recipe struct {
	situation
	sample guard.Sample
	exact  bool // the code must take every launch of the situation
	quick  bool
	values []uint64 // of the parameters that are worth knowing, or nil
	tile   lanes.Tile
}

// A code is a compiled kernel.
type code struct {
	*native.Code // once it is mapped
	text         []byte
	stack        int
	tiles        []lanes.Tile // its own, then others that may be better
	objects      []guard.Object
	searches     bool
	quick        bool
	local        [3]int
}

// compile makes code that is ready to run.
func (k *kernel) compile(r recipe) (*code, error) {
	c, err := k.translate(r)
	if err == nil {
		c.Code, err = native.Map(c.text)
		c.text = nil
	}
	return c, err
}

func (k *kernel) translate(r recipe) (c *code, err error) {
	defer device.Recover(&err, "compiling kernel "+k.flat.Name+" for "+k.backEnd.name())
	c = &code{quick: r.quick, local: r.local}
	opts := lanes.Options{Target: k.backEnd.isa, Local: r.local, Dims: r.dims, Globals: k.globals, Quick: r.quick, Tile: r.tile}
	var f *ir.Func
	if f, c.tiles, err = lanes.Vectorise(k.versions(r, c), opts); err == nil {
		f.Passed("vectorise")
		opt.Clean(f)
		c.text, c.stack, err = k.backEnd.Compile(f)
	}
	if err != nil {
		err = fmt.Errorf("kernel %s: %w", k.flat.Name, err)
	}
	return c, err
}

// versions optimises the kernel for a recipe, and notes in c what its checks need.
func (k *kernel) versions(r recipe, c *code) (out lanes.Kernel) {
	f := k.flat.Clone()
	facts := opt.Facts{Local: r.local, Dims: r.dims, NoOffset: r.noOffset, Ragged: r.ragged, Narrow: r.narrow, NoAlias: r.noAlias}
	facts.Alone = r.tile.Lanes == 1
	if r.quick {
		facts.Effort = opt.Quick
	} else if r.values != nil {
		facts.Effort = opt.Hot
	}
	for i, bits := range r.values {
		if k.params[i].worthKnowing {
			facts.Values = append(facts.Values, opt.Value{Param: i, Bits: bits})
		}
	}
	opt.Specialise(f, facts)
	opt.Restructure(f)
	if r.checked {
		result := guard.Check(f, guard.Options{Fields: k.fields, Narrow: r.narrow, Inner: r.inner, Sample: r.sample, Exact: r.exact})
		out.Test, c.objects, c.searches = result.Test, result.Objects, result.Searches
		f.Passed("check bounds")
	}
	finish := func(f *ir.Func) {
		if opt.Finish(f); r.checked && !r.quick {
			opt.LiftChecks(f)
		}
	}
	if !r.quick {
		if inside, test := guard.Interior(f, r.sample); test != nil {
			inside.Passed("interior groups")
			finish(inside)
			f.Passed("edge groups")
			out.Inside, out.InsideTest = inside, test
		} else if inside != nil {
			f = inside
		}
	}
	finish(f)
	out.Func = f
	return out
}

// typical is a made-up launch with large, separate buffers, whose integers are the width of its grid.
func (k *kernel) typical(g device.Grid) (recipe, func()) {
	l := &device.Launch{Grid: g, Args: make([]device.Arg, len(k.params))}
	for i, p := range k.params {
		if !p.local && !p.buffer {
			size, _ := device.ByValue(k.flat, i)
			l.Args[i].Bytes = make([]byte, size)
		}
	}
	s, j := k.situationOf(l), newJob()
	j.fill(k, l, s.local)
	for i := range len(k.params) + len(k.fields) {
		j.setObject(i, uint64(g.Global[0]), device.Span{Start: uint64(g.Global[0]), End: ir.MaxNarrowObject})
	}
	return recipe{situation: s, sample: j}, j.release
}

// Listing returns the assembly that a typical launch runs.
func (k *kernel) Listing(g device.Grid) (string, error) {
	if turned, err := k.turnedFor(&g); err != nil {
		return "", err
	} else if turned != nil {
		k, g = turned, turned.turn.grid(g)
	}
	r, release := k.typical(g)
	defer release()
	c, err := k.translate(r)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("; kernel %q for %s: groups of %d×%d×%d, tiles of %v, %d bytes of stack\n%s",
		k.flat.Name, k.backEnd.name(), r.local[0], r.local[1], r.local[2], c.tiles[0], c.stack, k.backEnd.Disassemble(c.text)), nil
}
