// Matmul multiplies two square matrices of bfloats or bytes on a device's matrix
// units, checks the product against a plain loop, and reports the speed.
//
//	go run ./examples/matmul [-device NAME] [-type bf16|int8] [-n SIZE]
package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/weftcompute/weft"
	_ "github.com/weftcompute/weft/cuda" // for -device cuda
)

//go:embed matmul.cl
var source string

// A shape is the blocks that a sub-group computes, and the sub-groups of a work-group.
type shape struct{ rows, cols, down, across int }

// The sums of a sub-group must fit into registers.
var (
	cpuShape = shape{2, 1, 8, 8}
	gpuShape = shape{4, 4, 4, 2}
)

const (
	sizeStep = 128 // which the work-groups of both shapes divide
	maxSize  = 16384
)

func main() {
	device := flag.String("device", "", "the device to run on (default: the CPU)")
	kind := flag.String("type", "int8", "the type of the factors: bf16 or int8")
	n := flag.Int("n", 1024, "the number of rows and of columns")
	flag.Parse()
	log.SetFlags(0)
	if err := run(os.Stdout, *device, *kind, *n, time.Second); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, deviceName, kind string, n int, duration time.Duration) error {
	if kind != "bf16" && kind != "int8" {
		return fmt.Errorf("the type is bf16 or int8, not %q", kind)
	}
	if n <= 0 || n > maxSize || n%sizeStep != 0 {
		return fmt.Errorf("the size must be a multiple of %d, up to %d", sizeStep, maxSize)
	}
	device, err := weft.Open(deviceName)
	if err != nil {
		return err
	}
	s := cpuShape
	if device.Info().GPU {
		s = gpuShape
	}
	p, err := newProduct(device, s, kind == "bf16", n)
	if err != nil {
		return err
	}
	best := time.Duration(math.MaxInt64)
	for end := time.Now().Add(duration); ; {
		start := time.Now()
		if err := p.multiply(context.Background()); err != nil {
			return err
		}
		if best = min(best, time.Since(start)); time.Now().After(end) {
			break
		}
	}
	if err := p.check(); err != nil {
		return err
	}
	fmt.Fprintf(w, "%d×%d %s on %v: %.3f ms, %.0f billion operations a second; a plain loop agrees\n",
		n, n, kind, device, best.Seconds()*1e3, 2*math.Pow(float64(n), 3)/best.Seconds()/1e9)
	return nil
}

// A product is random factors, and the kernel that multiplies them.
type product struct {
	shape
	n, size int // size is that of an element of a factor
	a, b    []int8
	kernel  *weft.Kernel
	buffers [3]*weft.Buffer[byte]
}

func newProduct(device *weft.Device, s shape, bfloats bool, n int) (*product, error) {
	p := &product{shape: s, n: n, size: 1, a: make([]int8, n*n), b: make([]int8, n*n)}
	options, limit := []weft.Option{weft.On(device), weft.Define("ROWS", fmt.Sprint(s.rows)), weft.Define("COLS", fmt.Sprint(s.cols))}, 128
	if bfloats { // with small integers, every sum is exact in any order
		p.size, options, limit = 2, append(options, weft.Define("BF16", "1")), 16
	}
	prog, err := weft.Compile(source, options...)
	if err != nil {
		return nil, err
	}
	if p.kernel, err = prog.Kernel("matmul"); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	a, b, packs := make([]byte, n*n*p.size), make([]byte, n*n*p.size), 4/p.size
	for i := range n * n {
		p.a[i], p.b[i] = int8(random.IntN(2*limit)-limit), int8(random.IntN(2*limit)-limit)
		row, col := i/n, i%n
		p.put(a, i, p.a[i])
		p.put(b, (row/packs*n+col)*packs+row%packs, p.b[i])
	}
	for i, data := range [][]byte{a, b, make([]byte, 4*n*n)} {
		if p.buffers[i], err = weft.BufferOf(device, data); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *product) put(factor []byte, i int, x int8) {
	if p.size == 1 {
		factor[i] = byte(x)
	} else { // a bfloat is the upper half of a float
		binary.LittleEndian.PutUint16(factor[2*i:], uint16(math.Float32bits(float32(x))>>16))
	}
}

func (p *product) multiply(ctx context.Context) error {
	grid := weft.Grid(p.n/p.cols, p.n/(8*p.rows)).Group(16*p.across, p.down)
	return p.kernel.Run(ctx, grid, p.buffers[0], p.buffers[1], p.buffers[2], p.n, p.n*p.size/32)
}

// check compares one element of every row, in as many different columns.
func (p *product) check() error {
	c := make([]byte, 4*p.n*p.n)
	if err := p.buffers[2].Read(c); err != nil {
		return err
	}
	for row, col := range rand.New(rand.NewPCG(3, 4)).Perm(p.n) {
		var want int32
		for k := range p.n {
			want += int32(p.a[row*p.n+k]) * int32(p.b[k*p.n+col])
		}
		bits := binary.LittleEndian.Uint32(c[4*(row*p.n+col):])
		if p.size == 1 && int32(bits) != want || p.size == 2 && math.Float32frombits(bits) != float32(want) {
			return errors.New("the kernel and the plain loop disagree")
		}
	}
	return nil
}
