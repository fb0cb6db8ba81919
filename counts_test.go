package weft_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/weftcompute/weft"
	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/wefttest"
	"github.com/weftcompute/weft/report"
)

var update = flag.Bool("update", false, "rewrite testdata/counts.txt")

const countsFile = "testdata/counts.txt"

// The columns of countsFile. A count may grow by a quarter, and then by its slack.
var countColumns = []struct {
	name  string
	slack int
}{
	{"avx512", 100}, {"spills", 25}, {"gathers", 2},
	{"avx2", 100}, {"spills", 25}, {"gathers", 2},
	{"ptx", 40}, {"gathers", 2},
	{"allocations", 500},
}

// TestCounts shows that the code for a case, or the work of compiling it, has grown, without timing either.
func TestCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every case several times")
	}
	golden, err := os.ReadFile(countsFile)
	if err != nil && !*update {
		t.Fatal(err)
	}
	want := map[string][]string{}
	for line := range strings.Lines(string(golden)) {
		want[strings.Fields(line)[0]] = strings.Fields(line)[1:]
	}
	var fresh strings.Builder
	table := tabwriter.NewWriter(&fresh, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "case")
	for _, column := range countColumns {
		fmt.Fprint(table, "\t", column.name)
	}
	for _, c := range wefttest.BenchCases(t) {
		fmt.Fprint(table, "\n", c.Name)
		if len(want[c.Name]) != len(countColumns) && !*update {
			t.Fatalf("%s has no row for %s; run with -update", countsFile, c.Name)
		}
		limits := make([]int, len(countColumns))
		for i := 0; i < len(limits) && !*update; i++ {
			old, _ := strconv.Atoi(want[c.Name][i])
			limits[i] = old + old/4 + countColumns[i].slack
		}
		for i, got := range append(codeCounts(t, c), allocations(t, c, limits[len(limits)-1])) {
			if fmt.Fprint(table, "\t", got); !*update && got > limits[i] {
				t.Errorf("%s: column %d, %s, rose from %s to %d; if that is meant, run with -update", c.Name, i+1, countColumns[i].name, want[c.Name][i], got)
			}
		}
	}
	if fmt.Fprintln(table); table.Flush() == nil && *update {
		if err := os.WriteFile(countsFile, []byte(fresh.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// codeCounts returns the columns that describe the code for a large launch of c.
func codeCounts(t *testing.T, c *benchcase.Case) (counts []int) {
	t.Helper()
	p, err := weft.Compile(c.Source)
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range []string{"cpu:avx512", "cpu:avx2", "cuda"} {
		r, err := p.Report(report.Options{Device: device, Local: c.Sizes[benchcase.Small].Local})
		if err != nil {
			t.Fatal(err)
		}
		k := &r.Kernels[0]
		if counts = append(counts, k.Instructions); k.Spills != nil {
			counts = append(counts, *k.Spills)
		}
		counts = append(counts, k.Count("gather")+k.Count("scatter"))
	}
	return counts
}

// allocations counts those from c's source to its first result, once the compiler's pools are full.
// It gives 0 where they cannot be compared: without AVX2, or when the race detector empties the pools.
// On a busy machine a first launch may look slow and be compiled twice, so it tries again while the count is over limit.
func allocations(t *testing.T, c *benchcase.Case, limit int) int {
	t.Helper()
	d, err := weft.Open("cpu:avx2")
	if info, _ := debug.ReadBuildInfo(); err != nil || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 0
	}
	least := math.MaxInt
	for try := 0; try < 40 && least > limit; try++ {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wefttest.Run(t, build(t, d, c.Source), c.Sizes[benchcase.Small])
		runtime.ReadMemStats(&after)
		least = min(least, int(after.Mallocs-before.Mallocs))
	}
	return least
}
