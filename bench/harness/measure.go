//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/weftcompute/weft/bench/benchcase"
)

// A status is the outcome of one case on one platform.
type status string

const (
	statusOK        status = "ok"
	statusUnchecked status = "unchecked" // it ran, but no other platform did
	statusMismatch  status = "mismatch"
	statusFailed    status = "failed"
)

// caseSamples holds one sample per round for one case on one platform.
type caseSamples struct {
	status     status
	detail     string
	build, run []time.Duration
}

// usable reports whether the times count. Others are not measured again.
func (s *caseSamples) usable() bool { return s.status == statusOK || s.status == statusUnchecked }

type platformSamples struct {
	device            string
	err               error // why it could not start; it is not tried again
	startup, latency  []time.Duration
	buildRSS, peakRSS int64
	cases             []caseSamples
}

type runner struct {
	ctx     context.Context
	cfg     *config
	tmp     string
	workers []*process
	samples []platformSamples
}

// measure runs all rounds and returns the samples by platform.
func measure(ctx context.Context, cfg *config) ([]platformSamples, error) {
	tmp, err := os.MkdirTemp("", "weft-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tmp)
	n := len(cfg.platforms)
	r := &runner{ctx, cfg, tmp, make([]*process, n), make([]platformSamples, n)}
	for p := range r.samples {
		for range cfg.cases {
			r.samples[p].cases = append(r.samples[p].cases, caseSamples{status: statusOK})
		}
	}
	for round := range cfg.rounds {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, cfg.rounds)
		if err := r.round(); err != nil {
			return nil, err
		}
	}
	return r.samples, nil
}

// round uses new workers, so that its builds are cold. All builds come before
// the first large buffer, so that the memory they take can be told apart.
func (r *runner) round() error {
	defer func() {
		for _, w := range r.workers {
			w.stop()
		}
	}()
	for p := range r.samples {
		ps := &r.samples[p]
		rep, err := r.start(p)
		if err != nil {
			continue
		}
		ps.device, ps.startup = rep.Device, append(ps.startup, rep.Time)
		if rep, err = r.workers[p].do(request{Op: opLatency}); err != nil {
			ps.err = fmt.Errorf("empty kernel: %w", err)
			continue
		}
		ps.latency = append(ps.latency, rep.Time)
	}
	for _, req := range []request{
		{Op: opBuild, Size: benchcase.Small},
		{Op: opRun, Size: r.cfg.size, MeasureFor: r.cfg.measureFor},
	} {
		for c := range r.cfg.cases {
			if err := r.step(c, req); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) start(p int) (rep reply, err error) {
	ps := &r.samples[p]
	if ps.err == nil {
		r.workers[p], rep, ps.err = startProcess(r.ctx, r.cfg, r.cfg.platforms[p], r.tmp)
	}
	return rep, ps.err
}

// step builds or runs case c on each platform in turn and compares the outputs.
func (r *runner) step(c int, req request) error {
	req.Case = r.cfg.cases[c]
	for p := range r.samples {
		ps := &r.samples[p]
		cs := &ps.cases[c]
		if !cs.usable() {
			continue
		}
		req.OutputDir = r.outputDir(p)
		if err := os.Mkdir(req.OutputDir, 0o700); err != nil {
			return err
		}
		defer os.RemoveAll(req.OutputDir)
		rep, err := r.do(p, req)
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		ps.peakRSS = max(ps.peakRSS, rep.PeakRSS)
		switch {
		case err != nil:
			cs.status, cs.detail = statusFailed, fmt.Sprintf("size %s: %v", req.Size, err)
		case req.Op == opBuild:
			cs.build, ps.buildRSS = append(cs.build, rep.Time), max(ps.buildRSS, rep.PeakRSS)
		default:
			cs.run = append(cs.run, rep.Time)
		}
	}
	return r.verify(c, req.Size)
}

// do sends a request to a platform, first replacing a worker that has died.
func (r *runner) do(p int, req request) (reply, error) {
	if !r.workers[p].alive() {
		if _, err := r.start(p); err != nil {
			return reply{}, err
		}
	}
	return r.workers[p].do(req)
}

func (r *runner) outputDir(p int) string { return filepath.Join(r.tmp, strconv.Itoa(p)) }

// reference returns the platform to compare case c with: the chosen one, or if
// that failed, another that is not under test. It returns 0 if there is none.
func (r *runner) reference(c int) int {
	if r.samples[r.cfg.ref].cases[c].usable() {
		return r.cfg.ref
	}
	for p := 1; p < len(r.samples); p++ {
		if r.samples[p].cases[c].usable() {
			return p
		}
	}
	return 0
}

func (r *runner) verify(c int, size string) error {
	ref := r.reference(c)
	if ref == 0 {
		if cs := &r.samples[0].cases[c]; cs.usable() {
			cs.status = statusUnchecked
		}
		return nil
	}
	for i, a := range r.cfg.cases[c].Sizes[size].Args {
		if a.Check == nil {
			continue
		}
		want, err := os.ReadFile(outputPath(r.outputDir(ref), i))
		if err != nil {
			return err
		}
		for p := range r.samples {
			cs := &r.samples[p].cases[c]
			if p == ref || !cs.usable() {
				continue
			}
			got, err := os.ReadFile(outputPath(r.outputDir(p), i))
			if err != nil {
				return err
			}
			if err := a.Check.Compare(a.Type, got, want); err != nil {
				cs.status = statusMismatch
				cs.detail = fmt.Sprintf("size %s, %s against %s: %v", size, a.Name, r.cfg.platforms[ref].name, err)
			}
		}
	}
	return nil
}
