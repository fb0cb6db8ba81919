// Nbody lets a cloud of stars fall in on itself. They stay in the device's memory
// from the first step to the last. The total energy, which physics keeps, is the check.
//
//	go run ./examples/nbody [-device NAME] [-bodies N] [-steps N]
package main

import (
	"cmp"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/weftcompute/weft"
	_ "github.com/weftcompute/weft/cuda"
	_ "github.com/weftcompute/weft/levelzero"
	_ "github.com/weftcompute/weft/opencl"
)

//go:embed nbody.cl
var source string

const (
	dt        = 0.01
	softening = 0.01 // is added to squared distances, so that near misses stay finite
)

type float4 = [4]float32

func main() {
	name := flag.String("device", "", "the device to run on (default: the CPU)")
	n := flag.Uint("bodies", 4096, "the number of bodies")
	steps := flag.Uint("steps", 100, "the number of steps")
	flag.Parse()
	log.SetFlags(0)
	device, err := weft.Open(*name)
	if err != nil {
		log.Fatal(err)
	}
	bodies, velocities := cloud(int(*n))
	fmt.Println("before:", describe(bodies, velocities))
	start := time.Now()
	if err := simulate(context.Background(), device, bodies, velocities, int(*steps)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d steps on %v in %v\n", *steps, device, time.Since(start).Round(time.Millisecond))
	fmt.Println("after: ", describe(bodies, velocities))
}

// cloud returns n bodies at rest, whose masses add up to 1.
func cloud(n int) (bodies, velocities []float4) {
	random := rand.New(rand.NewPCG(1, 2))
	place := func() float32 { return float32(random.NormFloat64()) }
	for range n {
		bodies = append(bodies, float4{place(), place(), place(), 1 / float32(n)})
	}
	return bodies, make([]float4, n)
}

// simulate takes leapfrog steps, and leaves the result in the slices.
func simulate(ctx context.Context, device *weft.Device, bodies, velocities []float4, steps int) error {
	prog, err := weft.Compile(source, weft.On(device), weft.Define("SOFTENING", float32(softening)))
	if err != nil {
		return err
	}
	kick, kickErr := prog.Kernel("kick")
	drift, driftErr := prog.Kernel("drift")
	b, bErr := weft.BufferOf(device, bodies)
	v, vErr := weft.BufferOf(device, velocities)
	if err := cmp.Or(kickErr, driftErr, bErr, vErr); err != nil {
		return err
	}
	defer b.Close()
	defer v.Close()

	grid := weft.Grid(len(bodies))
	for range steps {
		err := cmp.Or(
			drift.Run(ctx, grid, b, v, dt/2),
			kick.Run(ctx, grid, b, v, len(bodies), dt),
			drift.Run(ctx, grid, b, v, dt/2))
		if err != nil {
			return err
		}
	}
	return cmp.Or(b.Read(bodies), v.Read(velocities))
}

func describe(bodies, velocities []float4) string {
	kinetic, potential := energy(bodies, velocities)
	return fmt.Sprintf("kinetic %.5f + potential %.5f = %.5f", kinetic, potential, kinetic+potential)
}

func energy(bodies, velocities []float4) (kinetic, potential float64) {
	squared := func(a, b float4) float64 {
		x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
		return float64(x*x + y*y + z*z)
	}
	for i, a := range bodies {
		kinetic += float64(a[3]) * squared(velocities[i], float4{}) / 2
		for _, b := range bodies[:i] {
			potential -= float64(a[3]*b[3]) / math.Sqrt(squared(a, b)+softening)
		}
	}
	return kinetic, potential
}
