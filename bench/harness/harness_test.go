//go:build linux

package main

import (
	"math"
	"testing"
	"time"

	"github.com/weftcompute/weft/bench/benchcase"
)

func TestReport(t *testing.T) {
	ran := func(times ...time.Duration) platformSamples {
		var ps platformSamples
		for _, d := range times {
			ps.cases = append(ps.cases, caseSamples{status: statusOK, build: []time.Duration{d}, run: []time.Duration{d}})
		}
		return ps
	}
	cfg := &config{
		platforms: []platform{{name: "a"}, {name: "b"}, {name: "c"}},
		cases:     []*benchcase.Case{{Name: "x"}, {Name: "y"}},
	}
	samples := []platformSamples{ran(10, 10), ran(20, 500), ran(500, 80)}

	r := newReport(cfg, samples)
	if best := r.Geomeans[2]; !r.Passed || math.Abs(best.RunRatio-4) > 1e-9 {
		t.Errorf("want a pass with ratio 4: %s", r.Summary)
	}
	cfg.minBuildRatio = 5
	if r := newReport(cfg, samples); r.Passed {
		t.Errorf("passed below the minimum: %s", r.Summary)
	}
	cfg.minBuildRatio = 0
	samples[0].cases[0].status = statusMismatch
	if r := newReport(cfg, samples); r.Passed {
		t.Errorf("passed with a mismatch: %s", r.Summary)
	}
}
