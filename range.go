package weft

import (
	"fmt"

	"github.com/weftcompute/weft/internal/device"
)

// A Range is the work-items of a launch: what OpenCL calls an NDRange. [Grid] makes one.
type Range struct {
	grid                  device.Grid
	groupDims, offsetDims int
}

// Grid returns a range of 1, 2 or 3 dimensions, with so many work-items in each.
// Unless [Range.Group] or the kernel says otherwise, the device divides them into
// work-groups. An empty range runs nothing.
func Grid(size ...int) Range {
	r := Range{grid: device.Grid{Dims: len(size)}}
	copy(r.grid.Global[:], size)
	return r
}

// Group returns r in work-groups of the given size, which must divide r's in each dimension.
func (r Range) Group(size ...int) Range {
	r.groupDims, r.grid.Local = len(size), [3]int{}
	copy(r.grid.Local[:], size)
	return r
}

// Offset returns r with global ids that start at first rather than at zero.
func (r Range) Offset(first ...int) Range {
	r.offsetDims, r.grid.Offset = len(first), [3]int{}
	copy(r.grid.Offset[:], first)
	return r
}

func (r *Range) check() error {
	for _, dims := range [...]int{r.groupDims, r.offsetDims} {
		if dims != 0 && dims != r.grid.Dims {
			return fmt.Errorf("Group and Offset take a number for each of the grid's %d dimensions, not %d", r.grid.Dims, dims)
		}
	}
	if r.groupDims != 0 && r.grid.Local == [3]int{} {
		return fmt.Errorf("the group size %d is not positive", r.grid.Local[0])
	}
	return nil
}
