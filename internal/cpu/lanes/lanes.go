// Package lanes turns a kernel, written for one work-item, into a function that
// runs whole work-groups with the work-items in the lanes of vectors. It knows
// no instruction set.
//
// The kernel's blocks are arranged in a tree of sequences, guards and loops
// (tree.go), and each value gets a shape: the dimensions along which it differs,
// and its stride (shape.go). A tile is the work-items that run together, a few
// vectors wide and a few rows high (tile.go). Barriers cut the tree into regions,
// each a loop over the group's tiles; what encloses a barrier runs once for the
// group (region.go). Inside a region, control flow that a tile agrees on stays
// branches, and the rest becomes masks (control.go).
package lanes

import (
	"fmt"

	"github.com/weftcompute/weft/internal/guard"
	"github.com/weftcompute/weft/internal/ir"
)

// A Target is a vector instruction set.
type Target interface {
	Lanes() int     // 32-bit lanes in a register
	Registers() int // vector registers

	// Supports reports whether there is good code for an operation on vectors,
	// given its first operand or the value that it stores.
	Supports(op ir.Op, result, operand ir.Type) bool
}

// Options say what to compile a kernel for.
type Options struct {
	Target  Target
	Local   [3]int   // the group's size
	Dims    int      // of the grid
	Globals []uint64 // the address of each of the module's variables, but for local ones
	Quick   bool     // spend little time on compiling
	Tile    Tile     // overrides the choice of tile, if it is not zero and fits the group

	maxSize float64
}

// Limits on memory, in bytes for one group.
const (
	LocalMemory   = 1 << 20
	PrivateMemory = 256 << 20
)

// A Kernel is flat and specialised for Options.Local.
type Kernel struct {
	Func *ir.Func
	Test *guard.Test // that the launch must pass, or nil

	// Inside, if not nil, is a faster version for the groups that pass InsideTest.
	Inside     *ir.Func
	InsideTest *guard.Test
}

// Vectorise changes in's functions. It also returns the tile of the first version,
// followed by others that may be better.
func Vectorise(in Kernel, opts Options) (*ir.Func, []Tile, error) {
	var versions []*kernel
	opts.maxSize = maxCodeSize
	for _, f := range []*ir.Func{in.Inside, in.Func} {
		if f == nil {
			continue
		}
		k, err := plan(f, opts)
		if err != nil {
			return nil, nil, err
		}
		versions = append(versions, k)
		opts.maxSize, opts.Tile = maxEdgeSize, Tile{}
	}
	account(versions, opts)
	return emit(versions, in.Test, in.InsideTest, opts), versions[0].tiles, nil
}

// plan readies f to be emitted, in the group's own shape, folded or unfolded.
func plan(f *ir.Func, opts Options) (*kernel, error) {
	local, subGroups := layOutSubGroups(f, opts.Local)
	switch share := opts.Target.Lanes() / local[0]; {
	case subGroups:
	case local[1]*local[2] == 1:
		if !opts.Quick {
			local = unfoldGroup(f, local[0], opts.Target.Lanes())
		}
	case share < 2:
	case share >= 4 || opts.Tile.Lanes > 1 && opts.Tile.Rows == 1:
		local = foldGroup(f, local)
	case !opts.Quick && opts.Tile.Lanes == 0:
		twin := f.Clone()
		folded, err := planFor(twin, foldGroup(twin, local), false, opts)
		plain, plainErr := planFor(f, local, false, opts)
		if plainErr != nil || err == nil && folded.cycles < plain.cycles {
			return folded, err
		}
		return plain, nil
	}
	return planFor(f, local, subGroups, opts)
}

func planFor(f *ir.Func, local [3]int, subGroups bool, opts Options) (*kernel, error) {
	f.ReqdGroupSize = local // from which the optimiser bounds local ids
	k := newKernel(f, local)
	private := k.findPrivates()
	k.findShapes()
	for _, change := range [...]func(k *kernel, lanes int) bool{(*kernel).unrollRowWalks, (*kernel).mergeNarrowLoads} {
		if !opts.Quick && change(k, opts.Target.Lanes()) {
			k = newKernel(f, k.local)
			private = k.findPrivates()
			k.findShapes()
		}
	}
	switch {
	case subGroups:
		k.tiles = []Tile{k.subGroupTile(opts)}
	case opts.Tile.Lanes != 0 && k.local[1]%opts.Tile.Rows == 0 && !k.spins:
		k.tiles = []Tile{opts.Tile}
		k.relieve(k.newModel(opts.Target), opts.Tile)
	default:
		k.tiles = k.rankTiles(opts)
	}
	k.tile = k.tiles[0]
	if k.interleave(private, k.tile) {
		k.findShapes()
	}
	if k.privateBytes(k.tile) > PrivateMemory {
		return nil, fmt.Errorf("the private variables of a work-group take more than the limit of %d bytes", PrivateMemory)
	}
	return k, nil
}
