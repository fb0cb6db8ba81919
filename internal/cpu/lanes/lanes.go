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
}

// The function that Vectorise makes takes a frame: an array of 64-bit words that
// all threads of a launch share. It runs groups until none is left.
const (
	FrameNext    = 0  // the first group that no thread has taken; alone in its cache line
	FrameStop    = 16 // set it, and every thread soon returns Stopped
	FrameGroups  = 17 // how many groups there are
	FrameChunk   = 18 // how many a thread takes at a time
	FrameQueries = 19 // three words for each ir.Query

	// FrameArgs starts a word for each parameter: a scalar, the address of a
	// buffer or of a value, or an offset into the LocalMemory of a group.
	FrameArgs = FrameQueries + 3*int(ir.NumQueries)
)

// The results of that function.
const (
	Done = iota
	Stopped
)

// Limits on memory, in bytes for one group.
const (
	LocalMemory   = 1 << 20
	PrivateMemory = 256 << 20
)

// Vectorise takes a flat kernel that is specialised for opts.Local, and changes it.
func Vectorise(f *ir.Func, opts Options) (*ir.Func, Tile, error) {
	local := foldNarrowGroup(f, opts.Local, opts.Target.Lanes())
	k := newKernel(f, local)
	private := k.findPrivates()
	k.findShapes()
	tile := k.chooseTile(opts)
	if k.interleave(private, tile) {
		k.findShapes()
	}
	if n := k.privateBytes(tile); n > PrivateMemory {
		return nil, tile, fmt.Errorf("the private variables of a work-group take %d bytes; the limit is %d", n, PrivateMemory)
	}
	return emit(k, tile, opts), tile, nil
}
