package device

import (
	"sync"
	"syscall"
)

// HostCapacity returns the size of this machine's memory.
func HostCapacity() int64 { return hostCapacity() }

var hostCapacity = sync.OnceValue(func() int64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // fails only for a bad pointer
	return int64(info.Totalram) * int64(info.Unit)
})
