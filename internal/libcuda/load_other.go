//go:build !linux || android || !(amd64 || arm64)

package libcuda

import (
	"fmt"
	"runtime"
)

func open() error {
	return fmt.Errorf("weft loads the NVIDIA driver on 64-bit Linux, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}

func (function) invoke([]uintptr) Error {
	const notInitialized = 3
	return notInitialized
}
