// Filter finds the edges in a PNG or JPEG picture, or in a pattern of its own, and
// writes them as a PNG. The kernel works on the pixels of Go's image package as they are.
//
//	go run ./examples/filter [-device NAME] [-o edges.png] [PICTURE]
package main

import (
	"bytes"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"log"
	"os"

	"github.com/weftcompute/weft"
	_ "github.com/weftcompute/weft/cuda"
	_ "github.com/weftcompute/weft/levelzero"
	_ "github.com/weftcompute/weft/opencl"
)

//go:embed edges.cl
var source string

func main() {
	name := flag.String("device", "", "the device to run on (default: the CPU)")
	output := flag.String("o", "edges.png", "the file to write")
	flag.Parse()
	log.SetFlags(0)
	device, err := weft.Open(*name)
	if err == nil {
		err = run(device, flag.Arg(0), *output)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("wrote", *output)
}

func run(device *weft.Device, input, output string) error {
	picture, err := load(input)
	if err != nil {
		return err
	}
	result, err := edges(context.Background(), device, picture)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, result); err != nil {
		return err
	}
	return os.WriteFile(output, file.Bytes(), 0o666)
}

func edges(ctx context.Context, device *weft.Device, picture image.Image) (*image.RGBA, error) {
	prog, err := weft.Compile(source, weft.On(device))
	if err != nil {
		return nil, err
	}
	kernel, err := prog.Kernel("edges")
	if err != nil {
		return nil, err
	}
	bounds := picture.Bounds()
	in, out := image.NewRGBA(bounds), image.NewRGBA(bounds)
	draw.Draw(in, bounds, picture, bounds.Min, draw.Src)
	return out, kernel.Run(ctx, weft.Grid(bounds.Dx(), bounds.Dy()), in.Pix, out.Pix, bounds.Dx(), bounds.Dy())
}

func load(path string) (image.Image, error) {
	if path == "" {
		return rings(512), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return picture, nil
}

// rings draws three overlapping sets of rings, one in each colour.
func rings(size int) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	ring := func(x, y int) uint8 { return uint8((x*x + y*y) / (16 * size) % 2 * 255) }
	for y := range size {
		for x := range size {
			picture.SetRGBA(x, y, color.RGBA{ring(x-size/3, y-size/3), ring(x-2*size/3, y-size/3), ring(x-size/2, y-2*size/3), 255})
		}
	}
	return picture
}
