package spirv

import (
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// float8Lowering takes a name such as ConvertE4M3ToFP16EXT; see float8Name.
func float8Lowering(name string) lowering {
	name, clamps := strings.CutPrefix(name, "Clamp")
	for _, from := range formats {
		for _, to := range formats {
			if stem := "Convert" + from.name + "To" + to.name; from.bits != to.bits && (name == stem+"EXT" || name == stem+"INTEL") {
				return func(c *call) val { return c.convertFloat8(from, to, clamps) }
			}
		}
	}
	return nil
}

func (c *call) convertFloat8(from, to format, clamps bool) val {
	x := c.arg(0)
	if from.bits == 8 {
		return c.op(spec.OpFConvert, c.result, c.raw(spec.OpBitcast, c.float8Type(from, x.Type), x.id))
	}
	id := c.raw(spec.OpFConvert, c.float8Type(to, c.result.Type), x.id)
	if clamps {
		c.decorate(id, spec.DecorationSaturatedToLargestFloat8NormalConversionEXT)
	}
	return c.op(spec.OpBitcast, c.result, id)
}

// float8Type returns the type of the floats that the integers of t hold.
func (w *writer) float8Type(f format, t ir.Type) uint32 {
	w.capability(spec.CapabilityFloat8EXT)
	elem := w.declare(spec.OpTypeFloat, f.bits, f.encoding)
	switch {
	case t.Kind() == ir.KindHandle:
		w.capability(spec.CapabilityFloat8CooperativeMatrixEXT)
		return w.handleType(*w.types.Info(t), func(ir.Type) uint32 { return elem })
	case !t.IsInt() || t.Bits()%8 != 0:
		failf("%s holds no floats of 8 bits", w.types.String(t))
	case t.Bytes() > 1:
		return w.vectorType(elem, ir.Vector(ir.I8, t.Bytes()))
	}
	return elem
}
