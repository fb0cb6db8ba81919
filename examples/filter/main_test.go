package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/weftcompute/weft"
)

// A step of 10 from one column to the next has the strength 40 on both its sides.
func TestStep(t *testing.T) {
	const width, height, step = 37, 5, 20
	picture := image.NewGray(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(100 + i%width/step*10)
	}
	var file bytes.Buffer
	input, output := filepath.Join(t.TempDir(), "in.png"), filepath.Join(t.TempDir(), "out.png")
	if png.Encode(&file, picture) != nil || os.WriteFile(input, file.Bytes(), 0o600) != nil {
		t.Fatal("the picture was not saved")
	}
	for _, d := range weft.Devices() {
		if err := run(d, input, output); err != nil {
			t.Fatalf("%v: %v", d, err)
		}
		got, err := load(output)
		if err != nil {
			t.Fatal(err)
		}
		for i := range picture.Pix {
			x, y, want := i%width, i/width, color.RGBA{A: 255}
			if x == step-1 || x == step {
				want = color.RGBA{40, 40, 40, 255}
			}
			if got.At(x, y) != want {
				t.Fatalf("%v: pixel (%d, %d) is %v, want %v", d, x, y, got.At(x, y), want)
			}
		}
	}
}
