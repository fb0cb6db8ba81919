package device

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// Limits is what a kernel and a device allow a launch. It is worked out once,
// so that checking a launch is quick.
type Limits struct {
	Info       *Info
	Func       *ir.Func
	LocalBytes int64 // of the kernel's own variables

	locals []int // the parameters of kind Local
}

// NewLimits returns the limits on launches of the kernel f on a device.
func NewLimits(info *Info, f *ir.Func) *Limits {
	lim := &Limits{Info: info, Func: f, LocalBytes: LocalBytes(f)}
	for i := range f.Params {
		if KindOf(f, i) == Local {
			lim.locals = append(lim.locals, i)
		}
	}
	return lim
}

// A Reason says which part of a launch is wrong.
type Reason uint8

// The reasons, each of which has an error code of its own in OpenCL.
const (
	BadDims Reason = iota
	BadGlobalSize
	BadOffset
	BadItemSize // of the group, in one dimension
	BadGroupSize
	TooMuchLocal
)

// A LaunchError says why a launch cannot be made.
type LaunchError struct {
	Reason Reason
	text   string
}

func (e *LaunchError) Error() string { return e.text }

func (lim *Limits) refuse(r Reason, format string, args ...any) error {
	return &LaunchError{r, "kernel " + lim.Func.Name + ": " + fmt.Sprintf(format, args...)}
}

// Check returns a [*LaunchError] if l, which has an argument for each parameter,
// breaks a limit. Otherwise it completes l's grid as [Grid] describes, with the
// kernel's required group size if l has none. A grid may be empty, and must then
// not be run.
func (lim *Limits) Check(l *Launch) error {
	if err := lim.checkGlobal(&l.Grid); err != nil {
		return err
	}
	if err := lim.checkGroup(&l.Grid); err != nil {
		return err
	}
	total := lim.LocalBytes
	for _, i := range lim.locals {
		total += min(int64(l.Args[i].Size), ir.MaxSize)
	}
	if total > int64(lim.Info.LocalMemory) {
		return lim.refuse(TooMuchLocal, "a work-group needs %d bytes of local memory, and %s has %d", total, lim.Info.Name, lim.Info.LocalMemory)
	}
	return nil
}

func (lim *Limits) checkGlobal(g *Grid) error {
	if g.Dims < 1 || g.Dims > 3 {
		return lim.refuse(BadDims, "a grid has 1, 2 or 3 dimensions, not %d", g.Dims)
	}
	for d := g.Dims; d < 3; d++ {
		g.Global[d], g.Offset[d] = 1, 0
	}
	items := uint64(1)
	for d, n := range g.Global[:g.Dims] {
		hi, lo := bits.Mul64(items, uint64(n))
		switch items = lo; {
		case n < 0:
			return lim.refuse(BadGlobalSize, "the global size %d is negative", n)
		case hi != 0 || lo > math.MaxInt:
			return lim.refuse(BadGlobalSize, "a grid of %s has too many work-items to count", shape(g.Global, g.Dims))
		case g.Offset[d] < 0 || g.Offset[d] > math.MaxInt-n:
			return lim.refuse(BadOffset, "the global offset %d is out of range", g.Offset[d])
		}
	}
	return nil
}

func (lim *Limits) checkGroup(g *Grid) error {
	reqd, limit := lim.Func.ReqdGroupSize, lim.Info.MaxGroupSize
	switch {
	case g.Local != [3]int{}:
		for d := g.Dims; d < 3; d++ {
			g.Local[d] = 1
		}
	case reqd != [3]int{}:
		g.Local = reqd
	default:
		return nil
	}
	if reqd != [3]int{} && g.Local != reqd {
		return lim.refuse(BadGroupSize, "it requires work-groups of %s, not %s", shape(reqd, 3), shape(g.Local, 3))
	}
	items := 1
	for d, n := range g.Local {
		reason := BadGroupSize
		if n > limit {
			reason = BadItemSize
		}
		switch items *= min(n, limit+1); {
		case n < 1:
			return lim.refuse(reason, "the group size %d is not positive", n)
		case items > limit:
			return lim.refuse(reason, "a work-group of %s is larger than the %d work-items that %s allows", shape(g.Local, g.Dims), limit, lim.Info.Name)
		case g.Global[d]%n != 0:
			return lim.refuse(reason, "in dimension %d, the global size %d is not a multiple of the group size %d", d, g.Global[d], n)
		}
	}
	return nil
}

func shape(size [3]int, dims int) string {
	s := fmt.Sprint(size[0])
	for _, n := range size[1:dims] {
		s += fmt.Sprint("x", n)
	}
	return s
}
