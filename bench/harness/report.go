//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// bestName stands for the per-case best of all platforms but the first.
const bestName = "best"

// A report is what is printed and what -json writes. Times are medians over
// the rounds. A ratio is another platform's time divided by the first
// platform's, so above 1 the first is faster; 0 means there is none.
type report struct {
	Size      string           `json:"size"`
	Rounds    int              `json:"rounds"`
	Platforms []platformReport `json:"platforms"`
	Cases     []caseReport     `json:"cases"`
	Geomeans  []geomean        `json:"geomeans"`
	Passed    bool             `json:"passed"`
	Summary   string           `json:"summary"`
}

type platformReport struct {
	Name        string  `json:"name"`
	Device      string  `json:"device"`
	Error       string  `json:"error,omitempty"`
	StartupMS   float64 `json:"startup_ms"`
	LatencyUS   float64 `json:"latency_us"`
	BuildRSSMiB float64 `json:"build_rss_mib"`
	PeakRSSMiB  float64 `json:"peak_rss_mib"`
}

type caseReport struct {
	Name       string   `json:"name"`
	Results    []result `json:"results"`     // by platform
	RunRatio   float64  `json:"run_ratio"`   // against the best of the others
	BuildRatio float64  `json:"build_ratio"` // likewise
}

// A result has no times if the case failed or mismatched.
type result struct {
	Platform string  `json:"platform"`
	Status   status  `json:"status"`
	Detail   string  `json:"detail,omitempty"`
	RunMS    float64 `json:"run_ms"`
	BuildMS  float64 `json:"build_ms"`
}

type geomean struct {
	Against    string  `json:"against"`
	Cases      int     `json:"cases"`
	RunRatio   float64 `json:"run_ratio"`
	BuildRatio float64 `json:"build_ratio"`
}

func newReport(cfg *config, samples []platformSamples) *report {
	r := &report{Size: cfg.size, Rounds: cfg.rounds}
	for p, ps := range samples {
		pr := platformReport{
			Name:        cfg.platforms[p].name,
			Device:      ps.device,
			StartupMS:   medianMS(ps.startup),
			LatencyUS:   medianMS(ps.latency) * 1000,
			BuildRSSMiB: float64(ps.buildRSS) / (1 << 20),
			PeakRSSMiB:  float64(ps.peakRSS) / (1 << 20),
		}
		if ps.err != nil {
			pr.Error = ps.err.Error()
		}
		r.Platforms = append(r.Platforms, pr)
	}
	for c, bc := range cfg.cases {
		cr := caseReport{Name: bc.Name}
		for p, ps := range samples {
			cs := ps.cases[c]
			res := result{Platform: cfg.platforms[p].name, Status: cs.status, Detail: cs.detail}
			if cs.usable() {
				res.RunMS, res.BuildMS = medianMS(cs.run), medianMS(cs.build)
			}
			cr.Results = append(cr.Results, res)
		}
		cr.RunRatio, cr.BuildRatio = cr.ratios(1, len(samples))
		r.Cases = append(r.Cases, cr)
	}
	for p := 1; p < len(samples); p++ {
		r.Geomeans = append(r.Geomeans, r.geomean(cfg.platforms[p].name, p, p+1))
	}
	if len(samples) > 1 {
		r.Geomeans = append(r.Geomeans, r.geomean(bestName, 1, len(samples)))
	}
	r.judge(cfg)
	return r
}

// ratios compares the first platform with the best of platforms lo to hi-1.
func (c *caseReport) ratios(lo, hi int) (run, build float64) {
	var runs, builds []float64
	for _, res := range c.Results[lo:hi] {
		if res.Status == statusOK {
			runs, builds = append(runs, res.RunMS), append(builds, res.BuildMS)
		}
	}
	first := c.Results[0]
	if first.Status != statusOK || len(runs) == 0 {
		return 0, 0
	}
	return slices.Min(runs) / first.RunMS, slices.Min(builds) / first.BuildMS
}

func (r *report) geomean(name string, lo, hi int) geomean {
	g := geomean{Against: name}
	var logRun, logBuild float64
	for _, c := range r.Cases {
		if run, build := c.ratios(lo, hi); run > 0 {
			g.Cases++
			logRun += math.Log(run)
			logBuild += math.Log(build)
		}
	}
	if n := float64(g.Cases); n > 0 {
		g.RunRatio, g.BuildRatio = math.Exp(logRun/n), math.Exp(logBuild/n)
	}
	return g
}

// judge sets Passed and Summary.
func (r *report) judge(cfg *config) {
	want := statusOK
	if len(r.Platforms) == 1 {
		want = statusUnchecked
	}
	good := 0
	for _, c := range r.Cases {
		if c.Results[0].Status == want {
			good++
		}
	}
	r.Passed = good == len(r.Cases)
	parts := []string{fmt.Sprintf("%s %d/%d cases %s at size %s", r.Platforms[0].Name, good, len(r.Cases), want, r.Size)}
	for _, p := range r.Platforms {
		if p.Error != "" { // a missing peer would lower the bar unnoticed
			r.Passed = false
			parts = append(parts, p.Name+" did not start")
		}
	}
	if len(r.Geomeans) > 0 {
		best := r.Geomeans[len(r.Geomeans)-1]
		gate := func(what string, ratio, minimum float64) {
			part := fmt.Sprintf("%s ratio %.3f", what, ratio)
			if ratio < minimum {
				r.Passed = false
				part += fmt.Sprintf(" (below %g)", minimum)
			}
			parts = append(parts, part)
		}
		gate("run", best.RunRatio, cfg.minRunRatio)
		gate("build", best.BuildRatio, cfg.minBuildRatio)
		parts[len(parts)-1] += " against the per-case best of the others"
	}
	verdict := "FAIL: "
	if r.Passed {
		verdict = "PASS: "
	}
	r.Summary = verdict + strings.Join(parts, ", ")
}

func (r *report) writeJSON(path string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	s := slices.Sorted(slices.Values(times))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

func medianMS(times []time.Duration) float64 { return median(times).Seconds() * 1000 }
