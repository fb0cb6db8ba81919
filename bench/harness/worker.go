//go:build linux

package main

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/weftcompute/weft/bench/benchcase"
)

// workerArg, followed by the loader's path, makes the program a worker: the
// child process that holds one platform. It reads requests from standard input
// and replies on replyFD, which leaves standard output to the driver.
const (
	workerArg = "-worker"
	replyFD   = 3
)

type op int

const (
	opStart   op = iota // open the device and get the result of a trivial kernel
	opLatency           // time an empty kernel
	opBuild             // time a case's cold build
	opRun               // time a case's launches
)

type request struct {
	Op         op
	Case       *benchcase.Case
	Size       string
	MeasureFor time.Duration
	OutputDir  string
}

type reply struct {
	Err     string
	Time    time.Duration
	Device  string
	PeakRSS int64 // bytes, since the worker started
}

type worker struct {
	loader  string
	dev     *device
	trivial uintptr            // program
	kernels map[string]uintptr // by case name
}

func serve(loader string) error {
	syscall.CloseOnExec(replyFD)
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.NewFile(replyFD, "replies"))
	w := &worker{loader: loader, kernels: map[string]uintptr{}}
	for {
		var req request
		if err := requests.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var rep reply
		var err error
		switch req.Op {
		case opStart:
			rep.Device, err = w.start()
		case opLatency:
			rep.Time, err = w.latency()
		case opBuild:
			rep.Time, err = w.build(req)
		case opRun:
			rep.Time, err = w.run(req)
			debug.FreeOSMemory()
		}
		if err != nil {
			rep.Err = err.Error()
		}
		rep.PeakRSS = peakRSS()
		if err := replies.Encode(rep); err != nil {
			return err
		}
	}
}

const trivialSource = `
__kernel void trivial(__global int *out) { out[get_global_id(0)] = get_global_id(0) + 1; }
__kernel void empty(void) {}
`

func (w *worker) start() (description string, err error) {
	if w.dev, err = openDevice(w.loader); err != nil {
		return "", err
	}
	if w.trivial, err = w.dev.build(trivialSource, ""); err != nil {
		return "", err
	}
	kernel, err := w.dev.kernel(w.trivial, "trivial")
	if err != nil {
		return "", err
	}
	const n = 64
	in, err := newInstance(w.dev, &benchcase.Launch{Global: []int{n}, Args: []benchcase.Arg{{Type: "int", Count: n, Check: &benchcase.Check{}}}})
	defer in.release()
	if err != nil {
		return "", err
	}
	if err := in.bind(kernel); err != nil {
		return "", err
	}
	if err := in.run(); err != nil {
		return "", err
	}
	out := make([]byte, 4*n)
	if err := w.dev.read(in.buffers[0], out); err != nil {
		return "", err
	}
	if binary.LittleEndian.Uint32(out[4*(n-1):]) != n {
		return "", errors.New("a trivial kernel gave the wrong result")
	}
	return w.dev.describe(), nil
}

func (w *worker) latency() (time.Duration, error) {
	kernel, err := w.dev.kernel(w.trivial, "empty")
	if err != nil {
		return 0, err
	}
	in := &instance{Launch: &benchcase.Launch{Global: []int{1}}, dev: w.dev, kernel: kernel}
	return medianLaunch(in, 100*time.Millisecond)
}

func (w *worker) compile(c *benchcase.Case) error {
	program, err := w.dev.build(c.Source, c.Options)
	if err != nil {
		return err
	}
	w.kernels[c.Name], err = w.dev.kernel(program, c.Kernel)
	return err
}

// build includes the first launch because some platforms generate code only
// once they know the local size.
func (w *worker) build(req request) (time.Duration, error) {
	in, err := newInstance(w.dev, req.Case.Sizes[req.Size])
	defer in.release()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if err := w.compile(req.Case); err != nil {
		return 0, err
	}
	if err := in.bind(w.kernels[req.Case.Name]); err != nil {
		return 0, err
	}
	if err := in.run(); err != nil {
		return 0, err
	}
	elapsed := time.Since(start)
	return elapsed, in.saveOutputs(req.OutputDir)
}

// run checks a launch made after the timed ones, so that a platform that
// recompiles hot kernels is checked on the code that was timed.
func (w *worker) run(req request) (time.Duration, error) {
	if w.kernels[req.Case.Name] == 0 { // this worker replaces the one that built it
		if err := w.compile(req.Case); err != nil {
			return 0, err
		}
	}
	in, err := newInstance(w.dev, req.Case.Sizes[req.Size])
	defer in.release()
	if err != nil {
		return 0, err
	}
	if err := in.bind(w.kernels[req.Case.Name]); err != nil {
		return 0, err
	}
	elapsed, err := medianLaunch(in, req.MeasureFor)
	if err != nil {
		return 0, err
	}
	if err := in.reset(true); err != nil {
		return 0, err
	}
	if err := in.run(); err != nil {
		return 0, err
	}
	return elapsed, in.saveOutputs(req.OutputDir)
}

func medianLaunch(in *instance, measureFor time.Duration) (time.Duration, error) {
	if measureFor <= 0 {
		return in.repeat(1, 0)
	}
	debug.FreeOSMemory() // leaves the collector nothing to do during the launches
	if _, err := in.repeat(1, measureFor/4); err != nil {
		return 0, err
	}
	return in.repeat(3, measureFor)
}

// peakRSS returns this process's peak resident size in bytes, or 0 if unknown.
// Getrusage would count the parent's pages from before the exec.
func peakRSS() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0
	}
	return kib << 10
}
