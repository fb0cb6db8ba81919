// Groupby runs SELECT key, COUNT(*), SUM(value) GROUP BY key as a query engine
// would. It writes LLVM IR for the query, and links that with a runtime that was
// built for another target. Each work-group adds its rows into a table in local
// memory, unless the table is too large for that.
//
//	go run ./examples/groupby [-device NAME] [-rows N] [-keys N]
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/weftcompute/weft"
	_ "github.com/weftcompute/weft/cuda"
	_ "github.com/weftcompute/weft/levelzero"
	_ "github.com/weftcompute/weft/opencl"
)

var (
	//go:embed query.ll.tmpl
	queryTemplate string
	//go:embed runtime.ll
	runtimeModule string
)

// A plan is what the kernel is generated from.
type plan struct {
	Keys       int
	Aggregates []aggregate
	Local      bool // the table fits in local memory
}

// An aggregate adds Term, for each row, to a slot of an LLVM type.
type aggregate struct{ Name, Slot, Term string }

type result struct {
	counts []uint32
	sums   []int64
}

func newResult(keys int) result { return result{make([]uint32, keys), make([]int64, keys)} }

func main() {
	name := flag.String("device", "", "the device to run on (default: the CPU)")
	rows := flag.Int("rows", 1_000_000, "the number of rows")
	keys := flag.Int("keys", 5, "the number of distinct keys")
	flag.Parse()
	log.SetFlags(0)
	device, err := weft.Open(*name)
	if err == nil {
		err = run(os.Stdout, device, *rows, *keys)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, device *weft.Device, rows, numKeys int) error {
	if rows < 0 || numKeys < 1 || max(rows, numKeys) > math.MaxInt32/8 {
		return fmt.Errorf("give at least 0 rows and 1 key, and at most %d of each", math.MaxInt32/8)
	}
	keys, values, want := make([]int32, rows), make([]int64, rows), newResult(numKeys)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		keys[i], values[i] = random.Int32N(int32(numKeys)), random.Int64N(1<<33)
		want.counts[keys[i]]++
		want.sums[keys[i]] += values[i]
	}

	p := plan{
		Keys:       numKeys,
		Aggregates: []aggregate{{"count", "i32", "1"}, {"sum", "i64", "%value"}},
		Local:      numKeys*(4+8) <= device.Info().LocalMemory,
	}
	got, err := p.execute(context.Background(), device, keys, values)
	if err != nil {
		return err
	}
	if !slices.Equal(got.counts, want.counts) || !slices.Equal(got.sums, want.sums) {
		return errors.New("the kernel and a plain loop disagree")
	}

	fmt.Fprintf(w, "%3s %9s %17s\n", "key", "count", "sum")
	for key := range min(numKeys, 10) {
		fmt.Fprintf(w, "%3d %9d %17d\n", key, got.counts[key], got.sums[key])
	}
	memory := "global"
	if p.Local {
		memory = "local"
	}
	fmt.Fprintf(w, "%d rows on %v, with the table in %s memory; a plain loop agrees\n", rows, device, memory)
	return nil
}

func (p plan) execute(ctx context.Context, device *weft.Device, keys []int32, values []int64) (result, error) {
	var query strings.Builder
	if err := template.Must(template.New("").Parse(queryTemplate)).Execute(&query, p); err != nil {
		return result{}, err
	}
	files := []weft.File{{Name: "query.ll", Source: query.String()}, {Name: "runtime.ll", Source: runtimeModule}}
	prog, err := weft.CompileFiles(files, weft.On(device))
	if err != nil {
		return result{}, err
	}
	kernel, err := prog.Kernel("query")
	if err != nil {
		return result{}, err
	}
	const groupSize = 256
	r := newResult(p.Keys)
	return r, kernel.Run(ctx, weft.Grid(4*device.Info().Units*groupSize).Group(groupSize), keys, values, len(keys), r.counts, r.sums)
}
