//go:build !unix || !amd64

package native

import "unsafe"

// Supported reports whether [Call] works on this system.
func Supported() bool { return false }

// Call runs c on s, where that is [Supported].
func Call(*Code, *Stack, unsafe.Pointer) uint32 {
	panic("native: generated code cannot run on this system")
}
