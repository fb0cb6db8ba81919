package signature_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/testenv"
)

var (
	prototype  = regexp.MustCompile(`(?s)(\(\(overloadable\)\)[^;]*);`)
	repeated   = regexp.MustCompile(`uintptr_t .* atomic_fetch_max.*`) // the same as for ulong
	definition = regexp.MustCompile(`(?m)^define .*?(void|i\d+|half|float|double|<[^>]*>|target\S*) @(_Z\w+)\(`)

	// What the tables leave out: images, device-side enqueue, most of the vendors' functions, and some extensions.
	leftOut = regexp.MustCompile(`image|ndrange|enqueue_|_event$|event_(profiling|status)|queue|^(amd|arm)_|^intel_[^sw]|_avc_|_ime_|media_block|block_prefetch|` +
		`^bit_rev|^bitfield|^dot_|is_valid|^clock`)
)

// Each prototype in clang's header is made a definition, which shows its symbol and its result.
func TestAgainstClang(t *testing.T) {
	for _, std := range []string{"-cl-std=CL1.2", "-cl-std=CL3.0"} {
		header := testenv.ClangSource(t, 22, "#include <opencl-c.h>", std, "-cl-no-stdinc", "-E", "-P")
		header = repeated.ReplaceAllString(header, "")
		text := testenv.ClangSource(t, 22, prototype.ReplaceAllString(header, "$1 { __builtin_unreachable(); }"), std, "-cl-no-stdinc", "-w")
		found := definition.FindAllStringSubmatch(text, -1)
		if len(found) < 8000 {
			t.Fatalf("%s: clang declares only %d builtins", std, len(found))
		}
		for _, match := range found {
			if symbol := match[2]; !leftOut.MatchString(strings.TrimLeft(symbol, "_Z0123456789")) {
				checkSymbol(t, symbol, match[1])
			}
		}
	}
}

func checkSymbol(t *testing.T, symbol, result string) {
	name, params, ok := signature.Demangle(symbol)
	if !ok {
		t.Errorf("cannot read %s", symbol)
		return
	}
	if leftOut.MatchString(name) || isExtension(name, params) {
		return
	}
	if again := signature.Mangle(name, params); again != symbol {
		t.Errorf("%s is spelled %s", symbol, again)
	}
	if strings.HasPrefix(name, "atomic_fetch") {
		params[1].Scalar = params[0].Scalar
	}
	overloads := signature.Overloads(name)
	i := slices.IndexFunc(overloads, func(s signature.Signature) bool { return slices.Equal(s.Params, params) })
	if i < 0 {
		t.Errorf("%s%v is missing", name, params)
	} else if got := llvmType(overloads[i].Result); got != result {
		t.Errorf("%s%v gives %s, want %s", name, params, got, result)
	}
}

// isExtension reports the overloads of integer dot products and atomics on half.
func isExtension(name string, params []signature.Type) bool {
	return name == "dot" && params[0].Scalar.IsInt() || strings.HasPrefix(name, "atomic_") && params[0].Scalar == signature.Half
}

func llvmType(t signature.Type) string {
	s := t.Scalar.String()
	switch {
	case t.Scalar == signature.Event:
		return `target("spirv.Event")`
	case t.Scalar.IsInt() || t.Scalar == signature.Bool:
		s = fmt.Sprint("i", t.Scalar.Bits())
	}
	if t.Lanes > 1 {
		return fmt.Sprintf("<%d x %s>", t.Lanes, s)
	}
	return s
}

func TestOtherSpellings(t *testing.T) {
	for symbol, want := range map[string]string{
		"_Z10atomic_addPU8CLglobalVii": "atomic_add[global volatile int* int]",
		"_Z6vload4mPU10CLconstantKi":   "vload4[ulong constant const int*]",
		"_Z3fooPU3AS1KfS0_":            "foo[global const float* global const float*]",
		"_Z3fooPiS_":                   "foo[private int* private int*]",
		"_Z3fooPiS0_":                  "foo[private int* private int*]",
		"_Z3fooaxyDF16_":               "foo[char long ulong half]",
		"_Z12get_work_dimv":            "get_work_dim[]",
		"_Z18__spirv_AtomicIAddPU3AS1iN5__spv5Scope4FlagENS1_19MemorySemanticsMask4FlagEi": "__spirv_AtomicIAdd[global int* int int int]",
	} {
		name, params, ok := signature.Demangle(symbol)
		if got := fmt.Sprint(name, params); !ok || got != want {
			t.Errorf("%s is %s, want %s", symbol, got, want)
		}
	}
	for _, symbol := range []string{"", "exp", "_Z", "_Z3exp", "_Z9expf", "_Z3expS_", "_Z3expDv4f", "_Z1fN", "_Z1f" + strings.Repeat("P", 1e6)} {
		if _, _, ok := signature.Demangle(symbol); ok {
			t.Errorf("%.20q is taken for a symbol", symbol)
		}
	}
}

func TestNamesThatAreNotBuiltins(t *testing.T) {
	for _, name := range []string{"", "ex", "exp exp2", "convert", "convert_", "convert_int1", "convert_float_sat", "convert_bool",
		"convert_int_rte_sat", "vload", "vload5", "vload04", "vstore4_rte", "vload_half_rte", "vloada_half"} {
		if sigs := signature.Overloads(name); sigs != nil {
			t.Errorf("%q has %d overloads", name, len(sigs))
		}
	}
}

func TestNamedTypesKeepTheirNames(t *testing.T) {
	for _, symbol := range []string{"_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f", "_Z1fDv2_DF16bS_PU3AS1DF16b", "_Z1f9ocl_queueS_"} {
		name, params, ok := signature.Demangle(symbol)
		if again := signature.Mangle(name, params); !ok || again != symbol {
			t.Errorf("%s comes back as %s", symbol, again)
		}
	}
}
