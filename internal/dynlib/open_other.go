//go:build !linux || android || !(amd64 || arm64)

package dynlib

import (
	"errors"
	"fmt"
	"runtime"
)

func open(library string) (uintptr, error) {
	return 0, fmt.Errorf("weft loads %s on 64-bit Linux, and this is %s/%s", library, runtime.GOOS, runtime.GOARCH)
}

func bind(uintptr, string, any) error { return errors.ErrUnsupported }
