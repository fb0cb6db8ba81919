package device

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/weftcompute/weft/internal/ir"
)

// IsEmpty reports whether g has no work-items.
func (g *Grid) IsEmpty() bool { return g.Global[0] == 0 || g.Global[1] == 0 || g.Global[2] == 0 }

// ChooseLocal returns the group size of a launch: the grid's, else the one that
// the kernel requires, else one of at most limit work-items that divides the grid.
func ChooseLocal(g Grid, reqd [3]int, limit int) [3]int {
	const wholeGroup, row = 256, 32
	switch {
	case g.Local != [3]int{}:
		return g.Local
	case reqd != [3]int{}:
		return reqd
	}
	limit = min(limit, wholeGroup)
	// Rows are kept short at first, so that a group of a plane is a patch of it.
	x := divisor(g.Global[0], min(limit, row))
	y := divisor(g.Global[1], limit/x)
	z := divisor(g.Global[2], limit/(x*y))
	return [3]int{divisor(g.Global[0], limit/(y*z)), y, z}
}

// divisor returns a large divisor of n, up to limit, and for choice one that fills whole vectors.
func divisor(n, limit int) int {
	if n <= limit {
		return max(n, 1)
	}
	for _, step := range [...]int{32, 16, 1} {
		for d := limit &^ (step - 1); d > 0 && n%step == 0; d -= step {
			if n%d == 0 {
				return d
			}
		}
	}
	return 1
}

// Len returns the size in bytes of a buffer, a value or local memory.
func (a *Arg) Len() int {
	if a.Memory == nil && a.Bytes != nil {
		return len(a.Bytes)
	}
	return a.Size
}

// HostAddr returns where a buffer starts, or 0 for a null pointer. For a Memory
// that is the address which its device's kernels see. The caller keeps a alive.
func (a *Arg) HostAddr() uintptr {
	if a.Memory != nil {
		return uintptr(a.Memory.Addr()) + uintptr(a.Offset)
	}
	return uintptr(unsafe.Pointer(unsafe.SliceData(a.Bytes)))
}

// Overlap reports whether a buffer that is written shares a byte with another.
func Overlap(args []Arg, written []bool) bool {
	for i := range args {
		if !written[i] {
			continue
		}
		s := args[i].Span()
		for j := range args {
			if t := args[j].Span(); j != i && max(s.Start, t.Start) < min(s.End, t.End) {
				return true
			}
		}
	}
	return false
}

// Span returns the addresses of a buffer, as HostAddr gives them.
func (a *Arg) Span() Span {
	start := uint64(a.HostAddr())
	if start == 0 {
		return Span{}
	}
	return Span{start, start + uint64(a.Len())}
}

// Holds reports whether addr is in s.
func (s Span) Holds(addr uint64) bool { return addr-s.Start < s.End-s.Start }

// Compare orders spans by their starts.
func (s Span) Compare(t Span) int { return cmp.Compare(s.Start, t.Start) }

// Find returns the one of the sorted, disjoint spans that holds addr.
func Find(spans []Span, addr uint64) (Span, bool) {
	i, _ := slices.BinarySearchFunc(spans, Span{Start: addr + 1}, Span.Compare)
	if i == 0 || !spans[i-1].Holds(addr) {
		return Span{}, false
	}
	return spans[i-1], true
}

// IsNarrow reports whether 32 bits hold every id of l and every offset into its buffers.
func IsNarrow(l *Launch) bool {
	for d, n := range l.Global {
		if n+l.Offset[d] > ir.MaxNarrowObject {
			return false
		}
	}
	for i := range l.Args {
		if l.Args[i].Len() > ir.MaxNarrowObject {
			return false
		}
	}
	return !slices.ContainsFunc(l.Shared, func(s Span) bool { return s.End-s.Start > ir.MaxNarrowObject })
}
