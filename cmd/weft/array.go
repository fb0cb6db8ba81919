package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/npy"
	"github.com/weftcompute/weft/internal/param"
)

var errNoArray = errors.New("not an array")

// makeArray returns the array that an argument generates or names.
func makeArray(text string, seed uint64) (*npy.Array, error) {
	generator, rest, _ := strings.Cut(text, ":")
	if generator != "zeros" && generator != "iota" && generator != "random" {
		return loadArray(text)
	}
	typeName, count, ok := strings.Cut(rest, ":")
	if !ok {
		return nil, fmt.Errorf("give %s:TYPE:N", generator)
	}
	number, err := parseNumberType(typeName)
	if err != nil {
		return nil, err
	}
	n, err := parseCount(count)
	if err != nil {
		return nil, err
	}
	size := number.Size()
	data, err := allocate(min(n, math.MaxInt/size) * size)
	if err != nil {
		return nil, err
	}
	if generator != "zeros" {
		random := rand.NewPCG(seed, 0)
		for i := range n {
			bits := uint64(i)
			switch {
			case generator == "random" && number.Class == param.Float:
				bits, _ = number.FromFloat(fraction(random.Uint64(), number))
			case generator == "random":
				bits = random.Uint64()
			case number.Class == param.Float:
				bits, _ = number.FromFloat(float64(i))
			}
			number.Put(data[i*size:], bits)
		}
	}
	return &npy.Array{Number: number, Shape: []int{n}, Data: data}, nil
}

// fraction makes a number below 1 of as many random bits as n holds exactly.
func fraction(random uint64, n param.Number) float64 {
	digits := 53
	switch n.Bits {
	case 16:
		digits = 11
	case 32:
		digits = 24
	}
	return math.Ldexp(float64(random>>(64-digits)), -digits)
}

func parseNumberType(name string) (param.Number, error) {
	for _, class := range []param.Class{param.Signed, param.Unsigned, param.Float} {
		for _, bits := range []int{8, 16, 32, 64} {
			if n := (param.Number{Class: class, Bits: bits}); n.String() == name && name != "f8" {
				return n, nil
			}
		}
	}
	return param.Number{}, fmt.Errorf("%q is not a type; use i8, i16, i32, i64, u8, u16, u32, u64, f16, f32 or f64", name)
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a count", text)
	}
	return n, nil
}

func loadArray(path string) (*npy.Array, error) {
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(strings.ToLower(path), ".npy") {
		return nil, errNoArray
	}
	if err != nil {
		return nil, err
	}
	array, err := npy.Decode(file)
	if err != nil {
		return nil, err
	}
	data, err := allocate(len(array.Data))
	copy(data, array.Data)
	array.Data = data
	return array, err
}

// allocate returns zeros that are aligned as any OpenCL buffer is.
func allocate(size int) ([]byte, error) {
	memory, err := device.HostMemory(size)
	data, _ := device.HostBytes(memory)
	return data, err
}

func printArray(w io.Writer, a *npy.Array) error {
	separator := ""
	for element := range slices.Chunk(a.Data, a.Number.Size()) {
		if _, err := io.WriteString(w, separator+a.Number.Format(a.Number.Get(element))); err != nil {
			return err
		}
		separator = " "
	}
	_, err := io.WriteString(w, "\n")
	return err
}
