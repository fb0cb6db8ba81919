package icd

import (
	"context"
	"fmt"
	"math"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/source"
)

// moverSource copies and fills within a GPU's memory, far faster than through the host.
const moverSource = `
#define MOVER(T) kernel void move_##T(global T *to, global const T *from, ulong mask) { to[get_global_id(0)] = from[get_global_id(0) & mask]; }
MOVER(uint4) MOVER(uint) MOVER(uchar)`

// moverWidths has the size of an element for each of those kernels.
var moverWidths = [...]int{16, 4, 1}

func (d *Device) buildMovers() ([]*entry, error) {
	b := new(build).compile(source.File{Name: "<driver>", Data: []byte(moverSource)}, clc.Options{}, nil)
	if b = b.link(b.modules).load(d); b.entries == nil {
		return nil, fmt.Errorf("building the driver's own kernels: %s", b.log)
	}
	return b.entries, nil
}

// move fills to, on the GPU d, with from. If that is shorter, it is repeated, and
// its size is a power of two that holds any element.
func (d *Device) move(to, from device.Arg) error {
	movers, err := d.movers()
	if err != nil || to.Size == 0 {
		return err
	}
	i := 0
	for (to.Offset|to.Size|from.Offset)%moverWidths[i] != 0 {
		i++
	}
	mask := uint64(math.MaxUint64)
	if from.Len() < to.Size {
		mask = uint64(from.Len()/moverWidths[i] - 1)
	}
	l := device.Launch{
		Grid: device.Grid{Dims: 1, Global: [3]int{to.Size / moverWidths[i], 1, 1}},
		Args: []device.Arg{to, from, {Bytes: appendValue(nil, mask)}},
	}
	return movers[i].kernel.Run(context.Background(), &l)
}
