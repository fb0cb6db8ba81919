//go:build linux

// Command harness runs a folder of OpenCL benchmark cases on several platforms
// and compares the first platform with the others. See ../README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weftcompute/weft/bench/benchcase"
)

// Workers call their driver from the main thread, as a C program would, and
// the parent starts workers from it because Pdeathsig follows the thread.
func init() { runtime.LockOSThread() }

type config struct {
	platforms     []platform
	ref           int // index of the reference platform
	cases         []*benchcase.Case
	size          string
	rounds        int
	loader        string
	measureFor    time.Duration
	timeout       time.Duration
	jsonPath      string
	minRunRatio   float64
	minBuildRatio float64
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == workerArg {
		if err := serve(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, "harness worker:", err)
			os.Exit(1)
		}
		return
	}
	passed, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		os.Exit(2)
	}
	if !passed {
		os.Exit(1)
	}
}

func run() (passed bool, err error) {
	cfg, err := parseFlags()
	if err != nil {
		return false, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	m, err := measure(ctx, cfg)
	if err != nil {
		return false, err
	}
	rep := newReport(cfg, m)
	if cfg.jsonPath != "" {
		if err := rep.writeJSON(cfg.jsonPath); err != nil {
			return false, err
		}
	}
	rep.print(os.Stdout)
	return rep.Passed, nil
}

func parseFlags() (*config, error) {
	cfg := &config{}
	index := func(name string) int {
		return slices.IndexFunc(cfg.platforms, func(p platform) bool { return p.name == name })
	}
	flag.Func("platform", "`name=VALUE`: a vendors folder, an .icd file or a driver's .so; repeatable, the first is the one under test", func(s string) error {
		name, value, _ := strings.Cut(s, "=")
		if name == "" || value == "" {
			return errors.New("want name=VALUE")
		}
		if name == bestName || index(name) >= 0 {
			return fmt.Errorf("the name %q is taken", name)
		}
		cfg.platforms = append(cfg.platforms, platform{name, value})
		return nil
	})
	dir := flag.String("cases", "../cases", "`folder` of cases")
	only := flag.String("only", "", "comma-separated case `names` to run (default all)")
	ref := flag.String("ref", "", "`name` of the platform whose outputs count as right (default the second)")
	flag.StringVar(&cfg.size, "size", "cpu", "size to time: small, cpu or gpu")
	flag.IntVar(&cfg.rounds, "rounds", 3, "number of rounds")
	flag.StringVar(&cfg.loader, "loader", "libOpenCL.so.1", "`path` of the ICD loader")
	flag.DurationVar(&cfg.measureFor, "time", 150*time.Millisecond, "how long to repeat timed launches per case, platform and round; 0 means one launch and no warm-up")
	flag.DurationVar(&cfg.timeout, "timeout", time.Minute, "limit for one platform to start, or to build or run one case")
	flag.StringVar(&cfg.jsonPath, "json", "", "also write the results to this `file`")
	flag.Float64Var(&cfg.minRunRatio, "min-run-ratio", 0, "fail if the run ratio against the per-case best of the others is below `X`")
	flag.Float64Var(&cfg.minBuildRatio, "min-build-ratio", 0, "fail if the build ratio against the per-case best of the others is below `X`")
	flag.Parse()

	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case len(cfg.platforms) == 0:
		return nil, errors.New("give at least one -platform name=VALUE")
	case cfg.rounds < 1:
		return nil, errors.New("-rounds must be at least 1")
	case len(cfg.platforms) == 1 && (cfg.minRunRatio > 0 || cfg.minBuildRatio > 0):
		return nil, errors.New("a minimum ratio needs at least two platforms")
	}
	cfg.ref = min(1, len(cfg.platforms)-1)
	if *ref != "" {
		if cfg.ref = index(*ref); cfg.ref < 1 {
			return nil, fmt.Errorf("-ref %q must name a platform other than the first", *ref)
		}
	}
	var names []string
	if *only != "" {
		names = strings.Split(*only, ",")
	}
	var err error
	cfg.cases, err = benchcase.LoadAll(*dir, names, cfg.size)
	return cfg, err
}
