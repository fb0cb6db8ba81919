package link

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// normalise brings m to the target of a linked module: 64-bit pointers, SPIR's
// address spaces and SPIR's calling convention. It refuses what it cannot bring there.
func normalise(m *ir.Module) error {
	arch, _, _ := strings.Cut(m.Triple, "-")
	arch, _, _ = strings.Cut(arch, "v1.") // spirv64v1.6
	switch arch {
	case "spir64", "spirv64", "":
	default:
		return fmt.Errorf("%s: the target %q is not supported; compile for spir64", m.Name, m.Triple)
	}
	for spec := range strings.SplitSeq(m.DataLayout, "-") {
		if spec == "E" {
			return fmt.Errorf("%s: a big-endian data layout is not supported", m.Name)
		}
		if fields := strings.Split(spec, ":"); len(fields) > 1 && isSPIRPointer(fields[0]) && fields[1] != "64" {
			return fmt.Errorf("%s: the data layout %q is not supported: pointers must have 64 bits", m.Name, spec)
		}
	}
	return nil
}

// isSPIRPointer reports whether a data layout's key is that of pointers into one of the five spaces.
func isSPIRPointer(key string) bool {
	return key == "p" || len(key) == 2 && key >= "p0" && key <= "p4"
}
