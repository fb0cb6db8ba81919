//go:build !linux

package device

// HostCapacity returns the size that this machine's memory is taken to have.
func HostCapacity() int64 { return 16 << 30 }

func adviseHugePages([]byte) {}
