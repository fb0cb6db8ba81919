package icd

import (
	"encoding/binary"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
)

const sizeBytes = 8 // of a size_t

// SubGroupInfo is clGetKernelSubGroupInfo; room is the size of the caller's result.
// A nil d stands for the only device.
func (k *Kernel) SubGroupInfo(d *Device, param uint32, input []byte, room int) (any, error) {
	e, err := k.entryOrOnly(d)
	if err != nil {
		return nil, err
	}
	size, limit := pick(e.dev.info.GPU, builtin.PTX, builtin.CPU).SubGroupSize(e.Func), e.dev.info.MaxGroupSize
	var sizes []uint64
	for ; len(input) >= sizeBytes && len(sizes) < 3; input = input[sizeBytes:] {
		sizes = append(sizes, binary.NativeEndian.Uint64(input))
	}
	given := len(sizes) > 0 && len(input) == 0
	switch {
	case param == cl.KERNEL_MAX_NUM_SUB_GROUPS:
		return (limit + size - 1) / size, nil
	case param == cl.KERNEL_COMPILE_NUM_SUB_GROUPS:
		return 0, nil
	case param == cl.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
		return e.Func.ReqdSubGroup, nil
	case param == cl.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE && given:
		return size, nil
	case param == cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE && given:
		items := uint64(1)
		for _, n := range sizes {
			items *= n
		}
		return (items + uint64(size) - 1) / uint64(size), nil
	case param == cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT && given && len(sizes) == 1:
		local := groupWith(e.Func, sizes[0], size, limit)
		return local[:min(max(room/sizeBytes, 1), 3)], nil
	}
	return nil, cl.INVALID_VALUE
}

// groupWith returns a group size that gives f count whole sub-groups, or zeros.
func groupWith(f *ir.Func, count uint64, size, limit int) [3]int {
	switch n := f.ReqdGroupSize; {
	case count == 0 || count > uint64(limit/size):
	case n == [3]int{}:
		return [3]int{int(count) * size, 1, 1}
	case n[0]*n[1]*n[2] == int(count)*size:
		return n
	}
	return [3]int{}
}
