package spirv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/spirv/spec"
)

// Extensions says which extensions a module may use. The key "all" goes for those that have none.
//
// An extension is used where the code cannot be written without it. One that only carries
// a hint, such as SPV_KHR_expect_assume, is used if it is allowed by its own name.
type Extensions map[string]bool

func (e Extensions) allows(name string) bool {
	if allowed, named := e[name]; named {
		return allowed
	}
	return e["all"]
}

// Set applies a list such as "-all,+SPV_KHR_linkonce_odr".
func (e Extensions) Set(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		if item == "" {
			continue
		}
		switch sign, name := item[0], item[1:]; {
		case sign != '+' && sign != '-':
			return fmt.Errorf("%q is not +EXTENSION or -EXTENSION", item)
		case name == "all":
			clear(e)
			fallthrough
		case spec.IsExtension(name) || slices.Contains(strings.Fields(otherExtensions), strings.TrimPrefix(name, "SPV_")):
			e[name] = sign == '+'
		default:
			return fmt.Errorf("there is no extension %q", name)
		}
	}
	return nil
}

// otherExtensions has those that llvm-spirv knows and the grammar for kernels does not.
const otherExtensions = `EXT_relaxed_printf_string_address_space EXT_image_raw10_raw12 EXT_ocp_microscaling_types
	EXT_shader_image_int64 KHR_non_semantic_info KHR_relaxed_extended_instruction INTEL_16bit_atomics INTEL_arithmetic_fence
	INTEL_bfloat16_arithmetic INTEL_complex_float_mul_div INTEL_device_barrier INTEL_fast_composite INTEL_float4
	INTEL_fp_conversions INTEL_global_variable_decorations INTEL_hw_thread_queries INTEL_joint_matrix
	INTEL_long_constant_composite INTEL_non_constant_addrspace_printf INTEL_predicated_io INTEL_rounded_divide_sqrt
	INTEL_runtime_aligned INTEL_shader_atomic_bfloat16 INTEL_sigmoid INTEL_subgroup_matrix_multiply_accumulate_float4
	INTEL_subgroup_matrix_multiply_accumulate_float8 INTEL_subgroup_requirements INTEL_subgroup_scaled_matrix_multiply_accumulate
	INTEL_tensor_float32_rounding INTEL_token_type AMD_weak_linkage`

// needs is what the module has come to need.
type needs struct {
	version      spec.Version
	capabilities []uint32
	extensions   []string
	implied      map[uint32]bool // capabilities, declared or not
	met          map[*spec.Entry]bool
}

func (n *needs) init() {
	n.version, n.implied, n.met = spec.V10, map[uint32]bool{}, map[*spec.Entry]bool{}
}

func capabilityEntry(c uint32) *spec.Entry { return spec.Capability.Values().Find(c) }

// extensionFor returns an allowed extension that gives e. Where vendors have
// renamed one, drivers know the older name, which the grammar lists last.
func (w *writer) extensionFor(e *spec.Entry) string {
	for _, name := range slices.Backward(e.Extensions()) {
		if w.Extensions.allows(name) {
			return name
		}
	}
	return ""
}

// can reports whether the options allow an instruction or an enumerant.
func (w *writer) can(e *spec.Entry) bool {
	if e == nil || w.met[e] {
		return e != nil
	}
	byCapability := e.Version == spec.Never && len(e.Extensions()) == 0
	if e.Version > w.MaxVersion && !byCapability && w.extensionFor(e) == "" {
		return false
	}
	return len(e.Capabilities()) == 0 || slices.ContainsFunc(e.Capabilities(), w.canUse)
}

func (w *writer) canUse(capability uint32) bool { return w.can(capabilityEntry(capability)) }

// isAskedFor reports whether a capability's extension is allowed by its own name.
func (w *writer) isAskedFor(capability uint32) bool {
	return slices.ContainsFunc(capabilityEntry(capability).Extensions(), func(name string) bool { return w.Extensions[name] })
}

// needVersion raises the version or adds an extension, so that the module has e.
func (w *writer) needVersion(e *spec.Entry, what string) {
	extensions := e.Extensions()
	switch name := w.extensionFor(e); {
	case e.Version <= w.MaxVersion:
		w.version = max(w.version, e.Version)
	case name != "":
		w.extension(name)
	case len(extensions) > 0:
		failf("%s needs the extension %s, which is not allowed", what, extensions[len(extensions)-1])
	case e.Version != spec.Never:
		failf("%s needs SPIR-V %v, but the greatest version allowed is %v", what, e.Version, w.MaxVersion)
	}
}

func (w *writer) extension(name string) {
	if !slices.Contains(w.extensions, name) {
		w.extensions = append(w.extensions, name)
	}
}

// need declares what an instruction or an enumerant needs.
func (w *writer) need(e *spec.Entry) {
	if w.met[e] {
		return
	}
	w.met[e] = true
	// A capability brings its own extension, which may be one of several that e lists.
	if any := e.Capabilities(); len(any) > 0 && !slices.ContainsFunc(any, func(c uint32) bool { return w.implied[c] }) {
		w.capabilityFor(any[max(slices.IndexFunc(any, w.canUse), 0)], e.Name())
	}
	if !slices.ContainsFunc(e.Extensions(), func(name string) bool { return slices.Contains(w.extensions, name) }) {
		w.needVersion(e, e.Name())
	}
}

func (w *writer) needEnumerant(kind spec.Kind, word uint32) {
	for e := range kind.Enumerants(word) {
		if e == nil {
			failf("no kernel can have %#x as its %s", word, kind.Name())
		}
		w.need(e)
	}
}

func (w *writer) capability(c uint32) {
	if !slices.Contains(w.capabilities, c) {
		w.capabilityFor(c, capabilityEntry(c).Name())
	}
}

func (w *writer) capabilityFor(c uint32, what string) {
	w.capabilities = append(w.capabilities, c)
	w.imply(c, what)
}

func (w *writer) imply(c uint32, what string) {
	w.implied[c] = true
	w.needVersion(capabilityEntry(c), what)
	for _, other := range capabilityEntry(c).Capabilities() {
		w.imply(other, what)
	}
}
