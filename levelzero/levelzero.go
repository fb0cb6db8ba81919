// Package levelzero runs weft's kernels on Intel GPUs, whose driver gets them as
// SPIR-V. Importing it adds the devices "levelzero:0", "levelzero:1" and so on,
// and "levelzero" for the first:
//
//	import _ "github.com/weftcompute/weft/levelzero"
//
// It has been run through the Level Zero loader on a test driver, and never on a GPU.
//
// It needs libze_loader.so.1 at run time, and no cgo. That is loaded when one of
// these devices is first asked for, or devices are listed. A program that imports
// this package is linked dynamically.
package levelzero

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/dynlib"
	"github.com/weftcompute/weft/internal/offload"
	"github.com/weftcompute/weft/internal/spirv"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

func init() { offload.Register("levelzero", find) }

func find() (found []offload.Candidate, err error) {
	if err := dynlib.Bind("libze_loader.so.1", "ze", &api); err != nil {
		return nil, fmt.Errorf("no Level Zero loader: %w", err)
	}
	if err := api.Init(0).of("Init"); err != nil {
		return nil, err
	}
	for _, owner := range list(0, api.DriverGet) {
		var extensions []string
		for _, e := range listOf(owner, extensionProperties{}, api.DriverGetExtensionProperties) {
			extensions = append(extensions, dynlib.Text(e.name[:]))
		}
		for _, id := range listOf(owner, 0, api.DeviceGet) {
			if c, ok := describe(owner, id, extensions); ok {
				found = append(found, c)
			}
		}
	}
	if found == nil {
		return nil, errors.New("no Level Zero driver has a device that takes SPIR-V")
	}
	return found, nil
}

func describe(owner, id handle, extensions []string) (c offload.Candidate, usable bool) {
	general := deviceProperties{header: header{stype: devicePropertiesType}}
	compute := computeProperties{header: header{stype: computePropertiesType}}
	module := moduleProperties{header: header{stype: modulePropertiesType}}
	groups := listOf(id, queueGroupProperties{header: header{stype: queueGroupPropertiesType}}, api.DeviceGetCommandQueueGroupProperties)
	group := slices.IndexFunc(groups, func(g queueGroupProperties) bool { return g.flags&computeGroup != 0 })
	if api.DeviceGetProperties(id, &general) != 0 || api.DeviceGetComputeProperties(id, &compute) != 0 ||
		api.DeviceGetModuleProperties(id, &module) != 0 || module.spirvVersion>>16 != 1 || group < 0 {
		return c, false
	}
	c.Info = device.Info{
		Description: dynlib.Text(general.name[:]), GPU: general.kind == deviceTypeGPU,
		Units:        int(max(general.slices*general.subslicesPerSlice, 1)),
		MaxGroupSize: int(compute.maxGroupSize), LocalMemory: int(compute.localMemory),
	}
	// Allocations come from the first kind of memory.
	if all := listOf(id, memoryProperties{header: header{stype: memoryPropertiesType}}, api.DeviceGetMemoryProperties); all != nil {
		c.Info.GlobalMemory = int64(all[0].size)
	}
	c.Accepts = accepts(module.spirvVersion, extensions)
	c.Open = func() (offload.Driver, error) {
		return open(owner, &driver{device: id, hasOffsets: slices.Contains(extensions, "ZE_experimental_global_offset") && api.KernelSetGlobalOffsetExp != nil}, group)
	}
	return c, true
}

// accepts reads a version of SPIR-V, whose lower half is the minor number, and a driver's extensions.
func accepts(version uint32, extensions []string) spirv.WriteOptions {
	has := func(name string) bool { return slices.Contains(extensions, name) }
	return spirv.WriteOptions{
		MaxVersion: spec.V10 + spec.Version(min(version&0xffff, uint32(spec.Latest-spec.V10))),
		Extensions: spirv.Extensions{
			"SPV_INTEL_subgroups":                 true, // it is part of Level Zero's environment
			"SPV_KHR_linkonce_odr":                has("ZE_extension_linkonce_odr"),
			"SPV_EXT_shader_atomic_float_add":     has("ZE_extension_float_atomics"),
			"SPV_EXT_shader_atomic_float_min_max": has("ZE_extension_float_atomics"),
			"SPV_INTEL_bfloat16_conversion":       has("ZE_extension_bfloat16_conversions"),
		},
	}
}
