//go:build linux

package main

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A platform is one -platform flag.
type platform struct {
	name  string
	value string
}

// vendorsDir returns a vendors folder for the platform, made in scratch unless
// the user named one. A folder is the only form that every loader accepts.
func (p platform) vendorsDir(scratch string) (string, error) {
	path, err := filepath.Abs(p.value)
	if err != nil {
		return "", err
	}
	icd := []byte(path + "\n")
	switch info, err := os.Stat(path); {
	case err != nil && strings.Contains(p.value, ".so") && !strings.Contains(p.value, "/"):
		icd = []byte(p.value + "\n") // for the dynamic linker to find
	case err != nil:
		return "", err
	case info.IsDir():
		return path, nil
	case filepath.Ext(path) == ".icd":
		if icd, err = os.ReadFile(path); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(scratch, "vendors")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "platform.icd"), icd, 0o600)
}

// workerEnv selects one platform and leaves it no warm on-disk cache.
func workerEnv(vendors, scratch string) []string {
	var env []string
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "OCL_ICD_FILENAMES=") {
			env = append(env, v)
		}
	}
	return append(env,
		"OCL_ICD_VENDORS="+vendors+"/",
		"HOME="+scratch,
		"TMPDIR="+scratch,
		"XDG_CACHE_HOME="+scratch,
		"POCL_CACHE_DIR="+scratch,
		"POCL_KERNEL_CACHE=0",
		"CUDA_CACHE_DISABLE=1",
		"MESA_SHADER_CACHE_DISABLE=true",
		"NEO_CACHE_PERSISTENT=0",
	)
}

// A process is the parent's handle on a worker. The worker is suspended
// between requests, so that its threads cannot slow another platform down.
type process struct {
	cmd      *exec.Cmd // nil once it has ended
	scratch  string
	timeout  time.Duration
	pipe     *os.File
	requests *gob.Encoder
	replies  *gob.Decoder
}

// startProcess starts a worker. The reply's Time runs from the start of the
// process to the result of its first kernel.
func startProcess(ctx context.Context, cfg *config, pl platform, tmp string) (*process, reply, error) {
	p := &process{timeout: cfg.timeout}
	began, err := p.spawn(ctx, cfg.loader, pl, tmp)
	if err != nil {
		return nil, reply{}, err
	}
	rep, err := p.do(request{Op: opStart})
	rep.Time = time.Since(began)
	if err != nil {
		p.stop()
		return nil, reply{}, err
	}
	return p, rep, nil
}

func (p *process) spawn(ctx context.Context, loader string, pl platform, tmp string) (began time.Time, err error) {
	self, err := os.Executable()
	if err != nil {
		return began, err
	}
	if p.scratch, err = os.MkdirTemp(tmp, "worker"); err != nil {
		return began, err
	}
	vendors, err := pl.vendorsDir(p.scratch)
	if err != nil {
		return began, err
	}
	cmd := exec.CommandContext(ctx, self, workerArg, loader)
	cmd.Env = workerEnv(vendors, p.scratch)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return began, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return began, err
	}
	defer w.Close()
	cmd.ExtraFiles = []*os.File{w}
	began = time.Now()
	if err := cmd.Start(); err != nil {
		r.Close()
		return began, err
	}
	p.cmd, p.pipe, p.requests, p.replies = cmd, r, gob.NewEncoder(stdin), gob.NewDecoder(r)
	return began, nil
}

func (p *process) alive() bool { return p != nil && p.cmd != nil }

// signal reaches the worker and any program that its driver started. If they
// have gone, the next read says so.
func (p *process) signal(sig syscall.Signal) { _ = syscall.Kill(-p.cmd.Process.Pid, sig) }

// do sends one request. After a crash or a time-out the process is not alive.
func (p *process) do(req request) (reply, error) {
	var rep reply
	p.signal(syscall.SIGCONT)
	err := p.pipe.SetReadDeadline(time.Now().Add(p.timeout))
	if err == nil {
		err = p.requests.Encode(req)
	}
	if err == nil {
		err = p.replies.Decode(&rep)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.stop()
		return rep, fmt.Errorf("timed out after %v", p.timeout)
	}
	if err != nil {
		return rep, fmt.Errorf("the process died: %v", p.stop())
	}
	p.signal(syscall.SIGSTOP)
	if rep.Err != "" {
		return rep, errors.New(rep.Err)
	}
	return rep, nil
}

// stop ends the worker, if it is alive, and returns how it ended.
func (p *process) stop() *os.ProcessState {
	if !p.alive() {
		return nil
	}
	p.signal(syscall.SIGKILL)
	_ = p.cmd.Wait() // the state says how it ended
	state := p.cmd.ProcessState
	p.cmd = nil
	p.pipe.Close()
	os.RemoveAll(p.scratch)
	return state
}
