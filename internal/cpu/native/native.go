// Package native runs generated machine code.
//
// The code is a function of one pointer, in the first argument register of the
// System V convention, that returns 32 bits. It may overwrite every register but
// the stack pointer, and runs on a stack of its own while Go's scheduler and
// collector carry on without it.
package native

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"
)

// Code is executable memory. It is unmapped once it is unreachable.
type Code struct{ entry uintptr }

// Map copies code into memory that is executable and not writable, at the start of a page.
func Map(code []byte) (*Code, error) {
	if len(code) == 0 {
		return nil, errors.New("no code to map")
	}
	mem, err := allocate(len(code))
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of code: %w", len(code), err)
	}
	copy(mem, code)
	if err := makeExecutable(mem); err != nil {
		release(mem)
		return nil, fmt.Errorf("making code executable: %w", err)
	}
	c := &Code{entry: uintptr(unsafe.Pointer(&mem[0]))}
	runtime.AddCleanup(c, release, mem)
	return c, nil
}

// A Stack serves one call at a time. It is released once it is unreachable.
type Stack struct {
	top  uintptr
	size int
}

const (
	// signalRoom lies below what generated code uses. A host program's signal
	// handlers run there, unless they ask for another stack.
	signalRoom = 64 << 10
	maxStack   = 1<<31 - 1<<20
)

// NewStack returns a stack of at least size bytes, with a guard page below it.
func NewStack(size int) (*Stack, error) {
	if size < 0 || size > maxStack {
		return nil, fmt.Errorf("a stack of %d bytes is out of range", size)
	}
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	mem, err := allocate(page + signalRoom + size)
	if err != nil {
		return nil, fmt.Errorf("mapping a stack of %d bytes: %w", size, err)
	}
	if err := forbid(mem[:page]); err != nil {
		release(mem)
		return nil, fmt.Errorf("guarding a stack: %w", err)
	}
	s := &Stack{top: uintptr(unsafe.Pointer(&mem[0])) + uintptr(len(mem)), size: size}
	runtime.AddCleanup(s, release, mem)
	return s, nil
}

// Size returns the number of bytes that code may use.
func (s *Stack) Size() int { return s.size }
