// Package device is the contract between the things that run kernels and the
// interfaces that users hold, with the parts that all devices share.
package device

import (
	"context"
	"io"

	"github.com/weftcompute/weft/internal/ir"
)

// A Device runs kernels. It and all that it returns are safe for concurrent use.
type Device interface {
	Info() *Info

	// Load readies a linked module, which nobody changes afterwards. It is
	// cheap: a kernel is compiled when it is asked for or first run.
	Load(m *ir.Module) (Program, error)

	// Alloc returns size bytes of zeros, aligned to MemoryAlign.
	Alloc(size int) (Memory, error)
}

// A Sharer is a GPU that may have memory which the host reaches at the same address.
type Sharer interface {
	CanShare() bool

	// AllocShared returns size bytes, at least one, that are not cleared. The
	// slice is good while the Memory is.
	AllocShared(size int) (Memory, []byte, error)
}

// MemoryAlign is the alignment of allocations: that of the widest OpenCL C type.
const MemoryAlign = 128

// Info describes a device.
type Info struct {
	Name         string // as users choose it: "cpu:avx2", "cuda:0"
	Description  string
	GPU          bool
	Units        int // cores or multiprocessors
	MaxGroupSize int
	LocalMemory  int   // bytes for one work-group
	GlobalMemory int64 // bytes
}

// A Program is a module on a device. Its kernels share its variables.
// What it holds is released when it and its kernels become unreachable.
type Program interface {
	// Kernel returns f, a kernel of the program's module, or says what in it
	// the device does not support.
	Kernel(f *ir.Func) (Kernel, error)
}

// A Kernel can be launched.
type Kernel interface {
	// Run returns when the launch has ended, or with the context's error once it
	// is cancelled. The caller has matched the arguments to the parameters.
	// Run neither changes nor keeps l.
	Run(ctx context.Context, l *Launch) error
}

// A Lister is a Kernel that can show the code that it runs for a grid.
type Lister interface {
	Listing(g Grid) (string, error)
}

// A Memory is an allocation on a device.
type Memory interface {
	Size() int
	Addr() uint64 // as kernels see it
	Read(to []byte, offset int) error
	Write(from []byte, offset int) error

	// Free releases the memory, which nothing may be using. Memory that becomes
	// unreachable is released without it.
	Free()
}

// A Launch is one run of a kernel.
type Launch struct {
	Grid
	Args []Arg // one for each parameter

	// Shared is the memory that the kernel may reach besides its arguments, through
	// pointers that it finds: sorted, disjoint, and kept alive by the caller. An
	// argument that points into one of these may reach all of it.
	Shared []Span

	Checks Checks
	Output io.Writer // for printf; nil is standard output
}

// A Span is the addresses from Start up to End.
type Span struct{ Start, End uint64 }

// Checks says what a launch does about an access outside the kernel's objects.
type Checks uint8

// The choices. Unless it is Unchecked, the access is not made and Run returns a *Fault.
const (
	DefaultChecks Checks = iota // Checked, but on a GPU Unchecked
	Checked                     // the launch stops
	Lenient                     // a read gives zero and the launch goes on to its end; a write stops it
	Unchecked
)

// ChecksIf returns the choice of a user who turns checks on or off.
func ChecksIf(on bool) Checks {
	if on {
		return Checked
	}
	return Unchecked
}

// A Grid is the work-items of a launch. In the dimensions past Dims, sizes are
// 1 and offsets 0. Local is all zeros if the device is to choose, and otherwise
// divides Global.
type Grid struct {
	Dims                  int
	Global, Local, Offset [3]int
}

// An Arg is an argument; its parameter says which fields count. A buffer with
// neither Bytes nor Memory is a null pointer.
type Arg struct {
	// Bytes is a value as it lies in memory, or a buffer on the Go heap, which
	// holds the kernel's changes when Run returns. Buffers may overlap.
	Bytes []byte

	Memory Memory // a buffer on the device
	Offset int    // where in Memory the buffer starts
	Size   int    // of the buffer in Memory, or of local memory
}
