package icd

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/source"
)

// Users store program binaries, so every version stays readable. A binary is a
// header, each module's size and bitcode, and a checksum. See docs/opencl.md.
type binaryHeader struct {
	Magic                         [8]byte
	Version, Kind, Flags, Modules uint32
}

const (
	binaryMagic   = "weft-ocl"
	binaryVersion = 1
	hasArgInfo    = 1 << 0
)

var littleEndian = binary.LittleEndian

func encodeBinary(kind uint32, argInfo bool, modules []*ir.Module) (data []byte, err error) {
	defer device.Recover(&err, "writing a program binary")
	header := binaryHeader{[8]byte([]byte(binaryMagic)), binaryVersion, kind, pick[uint32](argInfo, hasArgInfo, 0), uint32(len(modules))}
	if data, err = binary.Append(nil, littleEndian, header); err != nil {
		return nil, err
	}
	for _, m := range modules {
		var bitcode bytes.Buffer
		if err := llvm.WriteBitcode(&bitcode, m); err != nil {
			return nil, err
		}
		data = append(littleEndian.AppendUint32(data, uint32(bitcode.Len())), bitcode.Bytes()...)
	}
	return littleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

// decodeBinary returns what a binary holds, not yet built, or nil if it is damaged or not weft's.
func decodeBinary(data []byte) (b *build) {
	var h binaryHeader
	start, err := binary.Decode(data, littleEndian, &h)
	end := len(data) - crc32.Size
	if err != nil || start > end || string(h.Magic[:]) != binaryMagic || h.Version != binaryVersion ||
		crc32.ChecksumIEEE(data[:end]) != littleEndian.Uint32(data[end:]) || h.Flags&^hasArgInfo != 0 {
		return nil
	}
	switch h.Kind {
	case cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT, cl.PROGRAM_BINARY_TYPE_LIBRARY, cl.PROGRAM_BINARY_TYPE_EXECUTABLE:
	default:
		return nil
	}
	data = slices.Clone(data) // it is the host's
	b = &build{status: cl.BUILD_NONE, kind: h.Kind, argInfo: h.Flags&hasArgInfo != 0, binary: func() ([]byte, error) { return data, nil }}
	for rest := data[start:end]; len(rest) > 0; {
		if len(rest) < 4 || int(littleEndian.Uint32(rest)) > len(rest)-4 {
			return nil
		}
		size := int(littleEndian.Uint32(rest))
		m, err := readBitcode(rest[4:][:size])
		if err != nil {
			return nil
		}
		b.modules, rest = append(b.modules, m), rest[4+size:]
	}
	return pick(h.Modules > 0 && len(b.modules) == int(h.Modules), b, nil)
}

func readBitcode(data []byte) (m *ir.Module, err error) {
	defer device.Recover(&err, "reading a program binary")
	if err := source.CheckSize(binaryName, len(data)); err != nil {
		return nil, err
	}
	return llvm.ReadBitcode(binaryName, data)
}
