package device

import (
	"sync"
	"syscall"
	"unsafe"
)

// HostCapacity returns the size of this machine's memory.
func HostCapacity() int64 { return hostCapacity() }

var hostCapacity = sync.OnceValue(func() int64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // fails only for a bad pointer
	return int64(info.Totalram) * int64(info.Unit)
})

// adviseHugePages spares large buffers most misses in the translation buffer.
func adviseHugePages(data []byte) {
	const hugePage = 2 << 20
	if skip := int(-uintptr(unsafe.Pointer(&data[0])) % hugePage); len(data) >= skip+hugePage {
		_ = syscall.Madvise(data[skip:][:(len(data)-skip)&^(hugePage-1)], syscall.MADV_HUGEPAGE) // it is only advice
	}
}
