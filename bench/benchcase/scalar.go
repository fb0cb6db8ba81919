package benchcase

import (
	"encoding/binary"
	"math"
	"strconv"
)

// A Type is the name of an OpenCL C scalar type. Values travel as their
// bits in a uint64 and are stored little-endian.
type Type string

// Size returns the size in bytes, or 0 for an unknown type.
func (t Type) Size() int {
	switch t {
	case "char", "uchar":
		return 1
	case "short", "ushort":
		return 2
	case "int", "uint", "float":
		return 4
	case "long", "ulong", "double":
		return 8
	}
	return 0
}

func (t Type) isFloat() bool    { return t == "float" || t == "double" }
func (t Type) isUnsigned() bool { return t[0] == 'u' }

// parse returns the bytes of a number written in decimal.
func (t Type) parse(s string) ([]byte, error) {
	var bits uint64
	var err error
	switch width := 8 * t.Size(); {
	case t.isFloat():
		var f float64
		f, err = strconv.ParseFloat(s, width)
		bits = floatBits(f, t.Size())
	case t.isUnsigned():
		bits, err = strconv.ParseUint(s, 10, width)
	default:
		var n int64
		n, err = strconv.ParseInt(s, 10, width)
		bits = uint64(n)
	}
	data := make([]byte, t.Size())
	store(data, t.Size(), 0, bits)
	return data, err
}

// decoder returns the function that gives the numeric value of a type's bits.
func (t Type) decoder() func(bits uint64) float64 {
	switch {
	case t == "float":
		return func(b uint64) float64 { return float64(math.Float32frombits(uint32(b))) }
	case t == "double":
		return math.Float64frombits
	case t.isUnsigned():
		return func(b uint64) float64 { return float64(b) }
	}
	shift := 64 - 8*t.Size()
	return func(b uint64) float64 { return float64(int64(b) << shift >> shift) }
}

func floatBits(f float64, size int) uint64 {
	if size == 4 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

func load(data []byte, size, i int) uint64 {
	switch size {
	case 1:
		return uint64(data[i])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data[2*i:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return binary.LittleEndian.Uint64(data[8*i:])
}

func store(data []byte, size, i int, bits uint64) {
	switch size {
	case 1:
		data[i] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(data[2*i:], uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(data[4*i:], uint32(bits))
	default:
		binary.LittleEndian.PutUint64(data[8*i:], bits)
	}
}
