//go:build unix

package native

import (
	"runtime"
	"unsafe"
)

// Supported reports whether [Call] works on this system.
func Supported() bool { return true }

// Call runs c on s. The processor must have AVX.
//
// Between entersyscall and exitsyscall the goroutine's stack must not grow, and
// the race detector must not be called.
//
//go:nosplit
//go:norace
func Call(c *Code, s *Stack, arg unsafe.Pointer) uint32 {
	entry, top := c.entry, s.top
	entersyscall()
	result := enter(entry, top, arg)
	exitsyscall()
	runtime.KeepAlive(c)
	runtime.KeepAlive(s)
	runtime.KeepAlive(arg)
	return result
}

//go:noescape
func enter(entry, top uintptr, arg unsafe.Pointer) uint32

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
