// Package guard keeps a kernel's accesses inside its objects, at little cost.
//
// It bounds each index by expressions of the launch's arguments and sizes. Where
// those show that an access is safe for a sample launch, the access goes unchecked,
// and the conditions that this rests on become a test that each launch must pass.
// The other accesses get a branch. The same reasoning for one work-group finds
// the comparisons that are settled away from the edges of the data.
package guard

import "github.com/weftcompute/weft/internal/ir"

// A Sample is a launch like those to come.
type Sample interface {
	Param(index int) uint64           // a scalar's bits
	Bytes(index int) []byte           // of a parameter that is passed by value
	Query(q ir.Query, dim int) uint64 // of anything that all work-items agree on; the id of a typical group
	Bound(b ir.Bound, object int) uint64
}

// A Test is a condition on a launch, or on a group. Its function has the
// kernel's parameters and one block, with no terminator, that computes Holds.
// It uses pure operations, and loads from parameters that are passed by value.
type Test struct {
	Func  *ir.Func
	Holds ir.Value
}
