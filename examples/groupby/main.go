// Groupby counts and sums made-up orders by region, with a table in each
// work-group's local memory, and checks the result against a plain loop.
//
//	go run ./examples/groupby [-device NAME] [-rows N]
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/weftcompute/weft"
	_ "github.com/weftcompute/weft/cuda" // for -device cuda
)

//go:embed groupby.cl
var source string

var regions = [...]string{"Africa", "Americas", "Asia", "Europe", "Oceania"}

type table struct {
	counts [len(regions)]uint32
	sums   [len(regions)]int32
}

func main() {
	device := flag.String("device", "", "the device to run on (default: the CPU)")
	rows := flag.Uint("rows", 1_000_000, "the number of orders")
	flag.Parse()
	log.SetFlags(0)
	if err := run(os.Stdout, *device, int(*rows)); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, deviceName string, rows int) error {
	keys, values := make([]uint32, rows), make([]int32, rows)
	var want table
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		keys[i], values[i] = random.Uint32N(uint32(len(regions))), 1+random.Int32N(20)
		want.counts[keys[i]]++
		want.sums[keys[i]] += values[i]
	}

	device, err := weft.Open(deviceName)
	if err != nil {
		return err
	}
	got, err := groupBy(context.Background(), device, keys, values)
	if err != nil {
		return err
	}
	if *got != want {
		return errors.New("the kernel and the plain loop disagree")
	}

	fmt.Fprintf(w, "%-9s %8s %9s\n", "region", "orders", "items")
	for k, region := range regions {
		fmt.Fprintf(w, "%-9s %8d %9d\n", region, got.counts[k], got.sums[k])
	}
	fmt.Fprintf(w, "%d rows on %v; a plain loop agrees\n", rows, device)
	return nil
}

func groupBy(ctx context.Context, device *weft.Device, keys []uint32, values []int32) (*table, error) {
	prog, err := weft.Compile(source, weft.On(device))
	if err != nil {
		return nil, err
	}
	kernel, err := prog.Kernel("groupby")
	if err != nil {
		return nil, err
	}
	const groupSize, n = 256, len(regions)
	grid := weft.Grid(4 * device.Info().Units * groupSize).Group(groupSize)
	t := new(table)
	return t, kernel.Run(ctx, grid, keys, values, len(keys), t.counts[:], t.sums[:], n,
		weft.Local[uint32](n), weft.Local[int32](n))
}
