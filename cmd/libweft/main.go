//go:build linux && cgo && (amd64 || arm64)

// Libweft is weft as an OpenCL driver, for an ICD loader to load:
//
//	go build -buildmode=c-shared -o libweft.so ./cmd/libweft
//
// It only turns C calls into calls of package icd. See docs/opencl.md.
package main

// #include <stdlib.h>
// #include "gate.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"unsafe"

	_ "github.com/weftcompute/weft/cuda" // it loads nothing until a GPU is asked for
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd"
	"github.com/weftcompute/weft/internal/icd/cl"
)

func main() {}

var thePlatform = sync.OnceValues(func() (*icd.Platform, error) {
	icd.SetDispatch(uintptr(C.dispatch_table()))
	settings := icd.Settings{First: getenv("WEFT_DEVICE")}
	if text := getenv("WEFT_BOUNDS_CHECKS"); text != "" {
		if on, err := strconv.ParseBool(text); err == nil {
			settings.Checks = device.ChecksIf(on)
		} else {
			fmt.Fprintf(os.Stderr, "weft: ignoring WEFT_BOUNDS_CHECKS=%q, which is neither 0 nor 1\n", text)
		}
	}
	return icd.NewPlatform(settings)
})

// getenv asks C, since the host may have set the variable after Go took its copy of them all.
func getenv(name string) string {
	return C.GoString(C.getenv((*C.char)(unsafe.Pointer(unsafe.StringData(name + "\x00")))))
}

// weftEnter is the gate through which every call enters Go.
//
//export weftEnter
func weftEnter(entry C.int, c *C.call) (status int32) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case cl.Status:
			status = int32(r)
		default:
			fmt.Fprintln(os.Stderr, "weft: internal error:", r)
			status = int32(cl.OUT_OF_RESOURCES)
		}
	}()
	err := serve(entry, &args{
		words:  (*[C.MAX_PARAMS]uintptr)(unsafe.Pointer(&c.args))[:],
		result: (*uintptr)(unsafe.Pointer(&c.result)),
	})
	if err == nil {
		return 0
	}
	s, ok := errors.AsType[cl.Status](err)
	if !ok {
		panic(err)
	}
	return int32(s)
}

// A callback is a function of the host, with the value to pass it last.
type callback struct{ function, userData uintptr }

// call passes at most three arguments before the user's.
func (cb callback) call(args ...uintptr) {
	var w [4]C.word
	for i, a := range args {
		w[i] = C.word(a)
	}
	w[len(args)] = C.word(cb.userData)
	C.call_back(C.word(cb.function), w[0], w[1], w[2], w[3])
}

func (cb callback) forContext() func(message string) {
	if cb.function == 0 {
		return nil
	}
	return func(message string) {
		text := C.CString(message)
		defer C.free(unsafe.Pointer(text))
		C.call_back_text(C.word(cb.function), text, C.word(cb.userData))
	}
}

func (cb callback) forProgram() func(*icd.Program) {
	if cb.function == 0 {
		return nil
	}
	return func(p *icd.Program) { cb.call(uintptr(p.Handle())) }
}

func goString(text *byte) string { return C.GoString((*C.char)(unsafe.Pointer(text))) }
