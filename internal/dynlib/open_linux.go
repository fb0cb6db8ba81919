//go:build (amd64 || arm64) && !android

package dynlib

import "github.com/ebitengine/purego"

func open(library string) (uintptr, error) {
	return purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func bind(lib uintptr, name string, function any) error {
	addr, err := purego.Dlsym(lib, name)
	if err == nil {
		purego.RegisterFunc(function, addr)
	}
	return err
}
