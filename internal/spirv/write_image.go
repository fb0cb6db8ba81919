package spirv

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// imageLowering knows OpenCL C's builtins on images.
func (w *writer) imageLowering(name string, _ *ir.Func, params []signature.Type) lowering {
	if len(params) == 0 || !strings.HasPrefix(params[0].Name, "ocl_image") {
		return nil
	}
	number := func(op spec.Op, first uint32) lowering {
		return func(c *call) val {
			return c.arithmetic(ir.OpAdd, 0, []val{c.generic(op, typ{Type: ir.I32}, []val{c.image()}), c.uint(first)})
		}
	}
	switch name {
	case "read_imagef", "read_imageh", "read_imagei", "read_imageui":
		return func(c *call) val { return c.readImage(name, len(params) > 2 && params[1].Name == "ocl_sampler") }
	case "write_imagef", "write_imageh", "write_imagei", "write_imageui":
		return func(c *call) val {
			last := len(c.args) - 1
			return c.generic(spec.OpImageWrite, typ{}, append([]val{c.image(), c.arg(1), c.arg(last)}, c.imageOperands(name, c.rest(2)[:last-2])...))
		}
	case "get_image_channel_order":
		return number(spec.OpImageQueryOrder, firstChannelOrder)
	case "get_image_channel_data_type":
		return number(spec.OpImageQueryFormat, firstChannelType)
	case "get_image_width", "get_image_height", "get_image_depth":
		return func(c *call) val { return c.sizeLane(c.imageSize(), slices.Index(extentFuncs[:], name)) }
	case "get_image_array_size":
		return func(c *call) val { size := c.imageSize(); return c.sizeLane(size, size.Lanes()-1) }
	case "get_image_dim":
		return func(c *call) val {
			size, lanes := c.imageSize(), repeat(c.uint(0).id, c.result.Lanes())
			for i := range min(imageExtents(c.types.Info(c.image().Type)), len(lanes)) {
				lanes[i] = c.extract(size, uint32(i)).id
			}
			return c.op(spec.OpCompositeConstruct, c.result, lanes...)
		}
	}
	return nil
}

// image returns the first argument, as the image that its own type or else the builtin's name says it is.
func (c *call) image() val {
	x := c.arg(0)
	if x.Kind() != ir.KindHandle {
		x = c.argAs(0, c.typOf(c.callee, c.callee.Params[0].Value))
	}
	if x.Kind() != ir.KindHandle || c.types.Info(x.Type).Name != imageHandle || len(c.types.Info(x.Type).Ints) < imageAccess {
		failf("%s needs an image", c.callee.Name)
	}
	return x
}

func (c *call) sizeLane(size val, i int) val {
	if i >= size.Lanes() {
		failf("the image has no such dimension")
	}
	return c.extract(size, uint32(i))
}

func (c *call) imageSize() val {
	image := c.image()
	h := c.types.Info(image.Type)
	t := typ{Type: ir.I32}
	if lanes := imageExtents(h) + int(h.Ints[imageArrayed]); lanes > 1 {
		t.Type = ir.Vector(ir.I32, lanes)
	}
	if h.Ints[imageDim] == spec.DimBuffer || h.Ints[imageMultisampled] != 0 {
		return c.generic(spec.OpImageQuerySize, t, []val{image})
	}
	return c.generic(spec.OpImageQuerySizeLod, t, []val{image, c.uint(0)})
}

// imageOperands returns the mask and the operands for what follows a builtin's coordinates.
func (c *call) imageOperands(name string, more []val) []val {
	var mask uint32
	switch {
	case len(more) == 2:
		mask = spec.ImageOperandsGrad
	case len(more) == 1 && c.types.Info(c.image().Type).Ints[imageMultisampled] != 0:
		mask = spec.ImageOperandsSample
	case len(more) == 1:
		mask = spec.ImageOperandsLod
	}
	if mask&^spec.ImageOperandsSample != 0 && more[0] != c.number(ir.F32, 0) {
		c.capability(spec.CapabilityImageMipmap)
	}
	switch {
	case c.MaxVersion < spec.V14:
	case strings.HasSuffix(name, "ui"):
		mask |= spec.ImageOperandsZeroExtend
	case strings.HasSuffix(name, "i"):
		mask |= spec.ImageOperandsSignExtend
	}
	if mask == 0 {
		return nil
	}
	return append([]val{c.uint(mask)}, more...)
}

func (c *call) readImage(name string, hasSampler bool) val {
	image := c.image()
	if !hasSampler {
		return c.generic(spec.OpImageRead, c.result, append([]val{image, c.arg(1)}, c.imageOperands(name, c.rest(2))...))
	}
	coordinates, more := c.arg(2), c.rest(3)
	if more == nil {
		more = []val{c.number(ir.F32, 0)}
	}
	sampled := c.generic(spec.OpSampledImage, typ{}, []val{image, c.argAs(1, c.handle("Sampler"))})
	texel := c.generic(spec.OpImageSampleExplicitLod, typ{Type: ir.Vector(c.result.Elem(), 4)},
		append([]val{sampled, coordinates}, c.imageOperands(name, more)...))
	if !c.result.IsVector() { // a depth
		return c.extract(texel, 0)
	}
	return texel
}
