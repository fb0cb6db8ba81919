//go:build unix

package native

import "golang.org/x/sys/unix"

func allocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func makeExecutable(mem []byte) error { return unix.Mprotect(mem, unix.PROT_READ|unix.PROT_EXEC) }

func forbid(mem []byte) error { return unix.Mprotect(mem, unix.PROT_NONE) }

// release can only fail if mem is not a mapping.
func release(mem []byte) { _ = unix.Munmap(mem) }
