//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unsafe"

	"github.com/weftcompute/weft/bench/benchcase"
)

// An instance is one size of a case with its buffers on the device.
type instance struct {
	*benchcase.Launch
	dev     *device
	kernel  uintptr
	buffers []uintptr // by argument; 0 where it is not a buffer
	initial [][]byte  // by argument; kept only for checked buffers
}

// newInstance creates and fills the buffers. Call release even if it fails.
func newInstance(dev *device, l *benchcase.Launch) (*instance, error) {
	in := &instance{Launch: l, dev: dev, buffers: make([]uintptr, len(l.Args)), initial: make([][]byte, len(l.Args))}
	for i, a := range l.Args {
		if a.Count == 0 {
			continue
		}
		data, flags := a.InitialData(), uintptr(clMemReadOnly)
		if a.Check != nil {
			in.initial[i], flags = data, clMemReadWrite
		}
		var err error
		if in.buffers[i], err = dev.newBuffer(flags, len(data)); err != nil {
			return in, err
		}
		if err := dev.write(in.buffers[i], data); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (in *instance) release() {
	for _, b := range in.buffers {
		if b != 0 {
			_ = in.dev.releaseBuffer.call(b) // a leak shows in the peak RSS
		}
	}
}

// bind makes kernel the one to launch and sets its arguments.
func (in *instance) bind(kernel uintptr) error {
	in.kernel = kernel
	for i, a := range in.Args {
		var err error
		switch {
		case a.Count > 0:
			err = in.dev.setArg(kernel, i, int(unsafe.Sizeof(in.buffers[i])), unsafe.Pointer(&in.buffers[i]))
		case a.Local > 0:
			err = in.dev.setArg(kernel, i, a.Local*a.Type.Size(), nil)
		default:
			var value []byte
			if value, err = a.Scalar(); err == nil {
				err = in.dev.setArg(kernel, i, len(value), unsafe.Pointer(&value[0]))
			}
		}
		if err != nil {
			return fmt.Errorf("argument %s: %w", a.Name, err)
		}
	}
	return nil
}

func (in *instance) run() error { return in.dev.launch(in.kernel, in.Global, in.Local) }

// reset restores the in/out buffers and, if poison is set, the pure outputs.
func (in *instance) reset(poison bool) error {
	for i, a := range in.Args {
		if a.Check != nil && (poison || a.Init != nil) {
			if err := in.dev.write(in.buffers[i], in.initial[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// repeat launches at least n times and for at least d, and returns the median
// time of a launch.
func (in *instance) repeat(n int, d time.Duration) (time.Duration, error) {
	var times []time.Duration
	for begin := time.Now(); len(times) < n || time.Since(begin) < d; {
		if err := in.reset(false); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := in.run(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	return median(times), nil
}

// saveOutputs writes each checked buffer to its file in dir.
func (in *instance) saveOutputs(dir string) error {
	for i, a := range in.Args {
		if a.Check == nil {
			continue
		}
		data := make([]byte, len(in.initial[i]))
		if err := in.dev.read(in.buffers[i], data); err != nil {
			return err
		}
		if bytes.Equal(data, in.initial[i]) {
			return fmt.Errorf("the kernel left %s unchanged", a.Name)
		}
		if err := os.WriteFile(outputPath(dir, i), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func outputPath(dir string, arg int) string {
	return filepath.Join(dir, "output"+strconv.Itoa(arg))
}
