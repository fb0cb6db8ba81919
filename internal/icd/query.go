package icd

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/weftcompute/weft/internal/icd/cl"
)

// Answer stores the result of an Info method as C has it, unless to is nil, and
// returns its size. An int stands for size_t, and a bool for cl_bool.
func Answer(to []byte, value any) (size int, err error) {
	var data []byte
	parts, isScattered := value.(scattered)
	if size = 8 * len(parts); !isScattered {
		data = appendValue(nil, value)
		size = len(data)
	}
	if to == nil {
		return size, nil
	}
	if len(to) < size {
		return 0, cl.INVALID_VALUE
	}
	copy(to, data)
	for i, part := range parts {
		if start := *(**byte)(unsafe.Pointer(&to[8*i])); start != nil {
			copy(unsafe.Slice(start, len(part)), part)
		}
	}
	return size, nil
}

// scattered is an answer whose parts go where the caller's array of pointers says.
type scattered [][]byte

func appendValue(data []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return append(append(data, v...), 0)
	case bool:
		return appendValue(data, pick[uint32](v, 1, 0))
	case int:
		return appendValue(data, uint64(v))
	case Handle:
		return appendValue(data, uint64(v))
	case []int:
		for _, n := range v {
			data = appendValue(data, n)
		}
		return data
	case []*Device:
		for _, d := range v {
			data = appendValue(data, d.Handle())
		}
		return data
	case []nameVersion:
		for _, item := range v {
			var name [cl.NAME_VERSION_MAX_NAME_SIZE]byte
			copy(name[:], item.name)
			data = append(appendValue(data, item.version), name[:]...)
		}
		return data
	}
	data, err := binary.Append(data, binary.NativeEndian, value)
	if err != nil {
		panic(err)
	}
	return data
}

// A nameVersion is an extension or a feature: cl_name_version.
type nameVersion struct {
	name    string
	version uint32
}

func version(major, minor uint32) uint32 { return major<<22 | minor<<12 }

func withVersion(names string, v uint32) []nameVersion {
	var list []nameVersion
	for name := range strings.FieldsSeq(names) {
		list = append(list, nameVersion{name, v})
	}
	return list
}

func pick[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

// properties reads a list of keys and values that ends in a zero. It reports
// false if a key comes twice, or if take refuses one.
func properties(list []uint64, take func(key, value uint64) bool) bool {
	seen := map[uint64]bool{}
	for ; len(list) >= 2; list = list[2:] {
		if seen[list[0]] || !take(list[0], list[1]) {
			return false
		}
		seen[list[0]] = true
	}
	return true
}
