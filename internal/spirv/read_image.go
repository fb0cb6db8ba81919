package spirv

import (
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// What OpenCL C adds to SPIR-V's numbers for an image's channel order and data type.
const (
	firstChannelOrder = 0x10b0
	firstChannelType  = 0x10d0
)

// image returns the call of OpenCL C's builtin for an instruction on an image, or None.
func (r *reader) image(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	switch in.op {
	case spec.OpImageSampleExplicitLod:
		sampled := r.instOf(a[0])
		if sampled.op != spec.OpSampledImage {
			return ir.None
		}
		mask, more := imageOperands(a[2:])
		if len(more) == 1 && mask&spec.ImageOperandsLod != 0 {
			if bits, ok := f.ConstBits(r.value(more[0])); ok && bits == 0 {
				more = nil
			}
		}
		return r.readImage(t, mask, r.arguments(append([]uint32{sampled.args[0], sampled.args[1], a[1]}, more...), "s"))
	case spec.OpImageRead:
		mask, more := imageOperands(a[2:])
		return r.readImage(t, mask, r.arguments(append(a[:2:2], more...), "s"))
	case spec.OpImageWrite:
		mask, more := imageOperands(a[3:])
		texel := r.plain(r.value(a[2]), mask&spec.ImageOperandsZeroExtend != 0)
		return r.callNamed("write_image"+texelSuffix(f.Type(texel.value), mask), t, append(r.arguments(append(a[:2:2], more...), "s"), texel)...)
	case spec.OpImageQueryOrder:
		return r.op(ir.OpSub, t, r.callNamed("get_image_channel_order", t, r.arguments(a, "s")...), f.Int(t, firstChannelOrder))
	case spec.OpImageQueryFormat:
		return r.op(ir.OpSub, t, r.callNamed("get_image_channel_data_type", t, r.arguments(a, "s")...), f.Int(t, firstChannelType))
	case spec.OpImageQuerySize, spec.OpImageQuerySizeLod:
		if len(a) == 1 || r.is(a[1], 0) {
			return r.imageSize(r.arguments(a[:1], "s")[0], t)
		}
	}
	return ir.None
}

func imageOperands(words []uint32) (mask uint32, ids []uint32) {
	if len(words) == 0 {
		return 0, nil
	}
	return words[0], words[1:]
}

func texelSuffix(t ir.Type, mask uint32) string {
	switch {
	case t.Elem() == ir.F16:
		return "h"
	case t.IsFloat():
		return "f"
	case mask&spec.ImageOperandsZeroExtend != 0:
		return "ui"
	}
	return "i"
}

func (r *reader) readImage(t ir.Type, mask uint32, args []argument) ir.Value {
	return r.callNamed("read_image"+texelSuffix(t, mask), t, args...)
}

// imageExtents returns how many dimensions an image has, its layers aside.
func imageExtents(h *ir.TypeInfo) int {
	if h.Ints[imageDim] == spec.DimBuffer {
		return 1
	}
	return int(min(h.Ints[imageDim], 2)) + 1
}

var extentFuncs = [...]string{"get_image_width", "get_image_height", "get_image_depth"}

func (r *reader) imageSize(image argument, t ir.Type) ir.Value {
	h := r.F.Type(image.value)
	if h.Kind() != ir.KindHandle || len(r.types.Info(h).Ints) != imageParams {
		failf("it needs an image")
	}
	var sizes []ir.Value
	for _, name := range extentFuncs[:imageExtents(r.types.Info(h))] {
		sizes = append(sizes, r.resize(r.callNamed(name, ir.I32, image), t.Elem(), false))
	}
	if r.types.Info(h).Ints[imageArrayed] != 0 {
		sizes = append(sizes, r.resize(r.callNamed("get_image_array_size", r.size, image), t.Elem(), false))
	}
	if !t.IsVector() {
		return sizes[0]
	}
	return r.construct(t, sizes)
}
