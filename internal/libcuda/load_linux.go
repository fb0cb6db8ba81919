//go:build (amd64 || arm64) && !android

package libcuda

import (
	"fmt"

	"github.com/ebitengine/purego"
)

func open() error {
	lib, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("no NVIDIA driver: %w", err)
	}
	for fn, name := range names {
		if entries[fn], err = purego.Dlsym(lib, name); err != nil {
			return fmt.Errorf("the NVIDIA driver is too old: %w", err)
		}
	}
	return nil
}

func (fn function) invoke(args []uintptr) Error {
	r, _, _ := purego.SyscallN(entries[fn], args...)
	return Error(r)
}
