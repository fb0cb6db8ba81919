// Package npy reads and writes arrays of numbers in NumPy's .npy format,
// versions 1.0 to 3.0. Elements stay bytes, so that every width takes one path.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/param"
)

// An Array is numbers in C order.
type Array struct {
	Number param.Number
	Shape  []int
	Data   []byte // little-endian
}

const magic = "\x93NUMPY"

// Decode returns the array in a file, whose memory it takes over.
func Decode(file []byte) (*Array, error) {
	header, data, err := split(file)
	if err != nil {
		return nil, err
	}
	descr, fortran, shape := entry(header, "descr", `['"][^'"]*['"]|\[`), entry(header, "fortran_order", `True|False`), entry(header, "shape", `\([^)]*\)`)
	if descr == "" || fortran == "" || shape == "" {
		return nil, errors.New("the .npy header is damaged")
	}
	descr = strings.Trim(descr, `'"`)
	a := &Array{Data: data}
	if a.Number, err = numberOf(descr); err != nil {
		return nil, err
	}
	size, longAxes := a.Number.Size(), 0
	for axis := range strings.FieldsFuncSeq(shape, func(r rune) bool { return strings.ContainsRune("(), L", r) }) {
		n, err := strconv.Atoi(axis)
		if err != nil || n < 0 || n > 0 && size > math.MaxInt/n {
			return nil, fmt.Errorf("the .npy header has the impossible shape %q", shape)
		}
		if a.Shape, size = append(a.Shape, n), size*n; n > 1 {
			longAxes++
		}
	}
	switch {
	case fortran == "True" && longAxes > 1:
		return nil, errors.New("the array is in Fortran order; save numpy.ascontiguousarray(a) instead")
	case size != len(data):
		return nil, fmt.Errorf("an array of %v of shape %s takes %d bytes, and the file has %d", a.Number, shape, size, len(data))
	case descr[0] == '>':
		for element := range slices.Chunk(data, a.Number.Size()) {
			slices.Reverse(element)
		}
	}
	return a, nil
}

func split(file []byte) (header string, data []byte, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	switch {
	case bytes.HasPrefix(file, []byte("PK")):
		return "", nil, errors.New("this is an .npz archive; save one array with numpy.save instead")
	case !ok || len(rest) < 6:
		return "", nil, errors.New("this is not a .npy file")
	case rest[0] < 1 || rest[0] > 3:
		return "", nil, fmt.Errorf("version %d of the .npy format is not supported", rest[0])
	}
	length, start := int64(binary.LittleEndian.Uint32(rest[2:])), 6
	if rest[0] == 1 {
		length, start = length&0xffff, 4
	}
	if rest = rest[start:]; length > int64(len(rest)) {
		return "", nil, errors.New("the file ends within its .npy header")
	}
	return string(rest[:length]), rest[length:], nil
}

// entry returns the value of a key in the header, which is a Python dictionary.
func entry(header, key, value string) string {
	if m := regexp.MustCompile(`['"]` + key + `['"]\s*:\s*(` + value + `)`).FindStringSubmatch(header); m != nil {
		return m[1]
	}
	return ""
}

func numberOf(descr string) (param.Number, error) {
	code := strings.TrimLeft(descr, "<>|=")
	switch code {
	case "b1":
		return param.Number{Class: param.Unsigned, Bits: 8}, nil
	case "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8":
		class := map[byte]param.Class{'i': param.Signed, 'u': param.Unsigned, 'f': param.Float}[code[0]]
		return param.Number{Class: class, Bits: 8 * int(code[1]-'0')}, nil
	case "[":
		return param.Number{}, errors.New("a structured array is not supported; save a.view(numpy.uint8) instead")
	}
	return param.Number{}, fmt.Errorf("the element type %q is not supported; use integers, or floats of 16, 32 or 64 bits", descr)
}

// Encode writes a as a file.
func (a *Array) Encode(w io.Writer) error {
	const prefix, align = len(magic) + 4, 64
	order, axes := "<", make([]string, len(a.Shape))
	if a.Number.Bits == 8 {
		order = "|"
	}
	for i, n := range a.Shape {
		axes[i] = strconv.Itoa(n)
	}
	shape := strings.Join(axes, ", ")
	if len(axes) == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%s%c%d', 'fortran_order': False, 'shape': (%s), }", order, a.Number.String()[0], a.Number.Size(), shape)
	header += strings.Repeat(" ", align-1-(prefix+len(header))%align) + "\n"
	if len(header) > math.MaxUint16 {
		return fmt.Errorf("an array cannot have %d axes", len(axes))
	}
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	if _, err := w.Write(append(start, header...)); err != nil {
		return err
	}
	_, err := w.Write(a.Data)
	return err
}
