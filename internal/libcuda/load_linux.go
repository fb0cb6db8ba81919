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

// call keeps whatever its arguments point to on the heap, and alive.
//
//go:uintptrescapes
func (fn function) call(args ...uintptr) error {
	r, _, _ := purego.SyscallN(entries[fn], args...)
	if code := Error(r); code != 0 {
		return code
	}
	return nil
}
