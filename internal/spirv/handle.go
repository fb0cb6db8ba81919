package spirv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// The integer parameters of target("spirv.Image"), as OpTypeImage orders them.
const (
	imageDim = iota
	imageDepth
	imageArrayed
	imageMultisampled
	imageSampled
	imageFormat
	imageAccess
	imageParams
)

const (
	imageHandle        = handlePrefix + "Image"
	sampledImageHandle = handlePrefix + "SampledImage"
)

var accessNames = [...]string{"ro", "wo", "rw"}

// openCLHandles pairs the names of OpenCL C's opaque types, images and pipes aside,
// with those of SPIR-V and with those in mangled names.
var openCLHandles = [...]struct{ source, spirv, mangled string }{
	{"event", "Event", "event"}, {"clk_event", "DeviceEvent", "clkevent"}, {"queue", "Queue", "queue"},
	{"reserve_id", "ReserveId", "reserveid"}, {"sampler", "Sampler", "sampler"},
}

// handleNamed returns the target extension type that an opaque struct stands for
// behind a typed pointer, such as opencl.image2d_ro_t or spirv.Pipe._0. If it is
// none, the result is Void.
func handleNamed(types *ir.Types, name string) ir.Type {
	info := ir.TypeInfo{Kind: ir.KindHandle}
	space, rest, _ := strings.Cut(name, ".")
	base, params, _ := strings.Cut(rest, ".") // LLVM's linker may have added a number
	switch space {
	case "opencl":
		info.Name, info.Fields, info.Ints = openCLHandle(strings.TrimSuffix(base, "_t"))
	case "spirv":
		if _, ok := spec.OpNamed("Type" + base); ok {
			params, _, _ = strings.Cut(params, ".")
			info.Name = handlePrefix + base
			info.Fields, info.Ints = handleParams(params)
		}
	}
	if info.Name == "" {
		return ir.Void
	}
	return types.Intern(info)
}

func openCLHandle(name string) (string, []ir.Type, []uint32) {
	for _, h := range openCLHandles {
		if name == h.source || name == h.mangled {
			return handlePrefix + h.spirv, nil, nil
		}
	}
	if rest, ok := strings.CutPrefix(name, "intel_sub_group_avc_"); ok {
		return handlePrefix + "Avc" + camelCase(rest) + "INTEL", nil, nil
	}
	words := strings.Split(name, "_")
	has := func(word string) uint32 { return bit(slices.Contains(words, word)) }
	access := uint32(max(slices.Index(accessNames[:], words[len(words)-1]), 0))
	if words[0] == "pipe" {
		return handlePrefix + "Pipe", nil, []uint32{access}
	}
	dim := slices.Index([]string{"image1d", "image2d", "image3d"}, words[0])
	switch {
	case dim < 0:
		return "", nil, nil
	case has("buffer") != 0:
		dim = spec.DimBuffer
	}
	return imageHandle, []ir.Type{ir.Void}, []uint32{uint32(dim), has("depth"), has("array"), has("msaa"), 0, 0, access}
}

// handleParams reads a list such as _void_1_0.
func handleParams(list string) (types []ir.Type, ints []uint32) {
	if !strings.HasPrefix(list, "_") {
		return nil, nil
	}
	for word := range strings.SplitSeq(list[1:], "_") {
		if n, err := strconv.ParseUint(word, 10, 32); err == nil {
			ints = append(ints, uint32(n))
			continue
		}
		t := ir.Void
		for _, u := range [...]ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F16, ir.F32, ir.F64} {
			if word == sourceName(u, true) || word == sourceName(u, false) {
				t = u
			}
		}
		types = append(types, t)
	}
	return types, ints
}

// openCLName returns the name of a handle in OpenCL C, less its "_t", and that in a
// mangled name. They are empty if OpenCL C has no such type.
func openCLName(h *ir.TypeInfo) (source, mangled string) {
	for _, known := range openCLHandles {
		if h.Name == handlePrefix+known.spirv {
			return known.source, "ocl_" + known.mangled
		}
	}
	if h.Name != imageHandle || len(h.Ints) != imageParams || h.Ints[imageAccess] > 2 {
		return "", ""
	}
	source = "image1d_buffer"
	if dim := h.Ints[imageDim]; dim != spec.DimBuffer {
		source = "image" + strconv.Itoa(int(dim)+1) + "d"
	}
	for _, part := range [...]struct {
		param int
		word  string
	}{{imageArrayed, "_array"}, {imageMultisampled, "_msaa"}, {imageDepth, "_depth"}} {
		if h.Ints[part.param] == 1 {
			source += part.word
		}
	}
	return source, "ocl_" + source + "_" + accessNames[h.Ints[imageAccess]]
}

// friendlyName returns the name of a handle in the mangled name of a __spirv_ function.
func friendlyName(h *ir.TypeInfo) string {
	name := callPrefix + strings.TrimPrefix(h.Name, handlePrefix)
	if len(h.Fields)+len(h.Ints) > 0 {
		name += "_"
	}
	for _, t := range h.Fields {
		name += "_" + sourceName(t, true)
	}
	for _, n := range h.Ints {
		name += "_" + strconv.FormatUint(uint64(n), 10)
	}
	return name
}

func camelCase(snake string) string {
	var camel strings.Builder
	for word := range strings.SplitSeq(snake, "_") {
		if word != "" {
			camel.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return camel.String()
}
