package source

import (
	"fmt"

	"github.com/weftcompute/weft/internal/spirv"
)

// A Constant is a value for a specialisation constant of SPIR-V.
type Constant struct {
	ID   uint32
	Size int // in bytes
	Bits uint64
}

// Specialise gives constants to files, once it has checked that the SPIR-V among them has each with that size.
func Specialise(files []File, constants []Constant) error {
	if len(constants) == 0 {
		return nil
	}
	sizes, values := map[uint32]int{}, map[uint32]uint64{}
	for i, f := range files {
		if !spirv.Is(f.Data) {
			continue
		}
		declared, err := spirv.SpecConstants(f.Name, f.Data)
		if err != nil {
			return err
		}
		for _, c := range declared {
			sizes[c.ID] = c.Type.Bytes()
		}
		files[i].SpecConstants = values
	}
	for _, c := range constants {
		switch size, ok := sizes[c.ID]; {
		case !ok:
			return fmt.Errorf("there is no specialisation constant %d", c.ID)
		case size != c.Size:
			return fmt.Errorf("specialisation constant %d has %d bytes, not %d", c.ID, size, c.Size)
		}
		values[c.ID] = c.Bits
	}
	return nil
}
