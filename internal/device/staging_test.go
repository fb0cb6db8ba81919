package device

import (
	"slices"
	"testing"
)

func TestStaging(t *testing.T) {
	mem, _ := HostMemory(1024)
	data, _ := HostBytes(mem)
	args := []Arg{{Bytes: data[504:600]}, {Bytes: data[4:100]}, {Bytes: data[500:520]}, {}, {Bytes: data[590:700]}, {Bytes: data[:8]}}
	var p Staging
	p.LayOut(args, []Kind{Buffer, Buffer, Buffer, Buffer, Buffer, Value})
	if got, want := []int{p.Offsets[1], p.Offsets[2], p.Offsets[0], p.Offsets[4], p.Size}, []int{0, 244, 248, 334, 444}; !slices.Equal(got, want) {
		t.Errorf("offsets and size are %v, want %v", got, want)
	}
	var moved []int
	err := p.Each(t.Context(), args, []bool{true, false, true, true, true, true}, func(offset int, data []byte) error {
		moved = append(moved, offset, offset+len(data))
		return nil
	})
	if want := []int{244, 264, 264, 344, 344, 444}; err != nil || !slices.Equal(moved, want) {
		t.Errorf("moved %v, want %v", moved, want)
	}
}
