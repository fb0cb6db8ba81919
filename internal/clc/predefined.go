package clc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/clc/parse"
)

// Extensions lists the extensions whose macros are defined, with spaces between.
const Extensions = "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 " +
	"cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics " +
	"cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics " +
	"cl_khr_int64_base_atomics cl_khr_int64_extended_atomics " +
	"cl_khr_subgroups cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot " +
	"cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative " +
	"cl_khr_subgroup_clustered_reduce cl_khr_subgroup_rotate cl_khr_work_group_uniform_arithmetic " +
	"cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long cl_intel_subgroup_local_block_io " +
	"cl_intel_required_subgroup_size cl_intel_split_work_group_barrier cl_intel_subgroup_matrix_multiply_accumulate"

// Features lists the optional features whose macros are defined from OpenCL C 2.0 on.
const Features = "__opencl_c_int64 __opencl_c_fp64 __opencl_c_generic_address_space __opencl_c_program_scope_global_variables " +
	"__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices " +
	"__opencl_c_subgroups __opencl_c_work_group_collective_functions"

// A dialect is what the predefined macros depend on.
type dialect struct {
	version              int
	fastMath, finiteMath bool
}

// macro returns what follows name in its #define, or "" if it is not predefined.
func (d dialect) macro(name string) string {
	switch c := name[0]; {
	case len(name) < 3:
		return ""
	case c == '_':
		return d.reservedMacro(name)
	case c >= 'A' && c <= 'Z':
		return lookup(limitMacros[:], name)
	case name == "kernel_exec":
		return kernelExec
	case strings.HasPrefix(name, "cl_"):
		return flag(listed(Extensions, name))
	}
	return ""
}

func (d dialect) reservedMacro(name string) string {
	switch name {
	case "__OPENCL_C_VERSION__":
		return " " + strconv.Itoa(d.version)
	case "__FAST_RELAXED_MATH__":
		return flag(d.fastMath)
	case "__FINITE_MATH_ONLY__":
		if d.finiteMath {
			return " 1"
		}
		return " 0"
	}
	if strings.HasPrefix(name, "__opencl_c_") {
		return flag(d.version >= 200 && listed(Features, name))
	}
	return lookup(reservedMacros[:], name)
}

func flag(defined bool) string {
	if defined {
		return " 1"
	}
	return ""
}

func listed(list, name string) bool {
	return strings.Contains(" "+list+" ", " "+name+" ")
}

// lookup searches definitions that are sorted by name.
func lookup(definitions []string, name string) string {
	i, _ := slices.BinarySearch(definitions, name)
	if i < len(definitions) {
		if rest, ok := strings.CutPrefix(definitions[i], name); ok && (rest[0] == ' ' || rest[0] == '(') {
			return rest
		}
	}
	return ""
}

// has answers __has_builtin and its like.
func has(query, name string) bool {
	switch query {
	case "__has_builtin":
		return parse.HasBuiltin(name)
	case "__has_attribute":
		return parse.HasAttribute(name)
	case "__has_feature", "__has_extension":
		return listed("c_alignas c_alignof c_generic_selections c_static_assert attribute_overloadable attribute_ext_vector_type", name)
	}
	return false
}

const kernelExec = "(X, T) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(T)))"

var limitMacros = [...]string{
	"ATOMIC_FLAG_INIT 0", "ATOMIC_VAR_INIT(x) (x)", "CHAR_BIT 8", "CHAR_MAX 127", "CHAR_MIN (-128)", "CLK_GLOBAL_MEM_FENCE 2",
	"CLK_IMAGE_MEM_FENCE 4", "CLK_LOCAL_MEM_FENCE 1", "CL_VERSION_1_0 100", "CL_VERSION_1_1 110", "CL_VERSION_1_2 120",
	"CL_VERSION_2_0 200", "CL_VERSION_3_0 300", "DBL_DIG 15", "DBL_EPSILON 0x1p-52", "DBL_MANT_DIG 53",
	"DBL_MAX 0x1.fffffffffffffp1023", "DBL_MAX_10_EXP 308", "DBL_MAX_EXP 1024", "DBL_MIN 0x1p-1022", "DBL_MIN_10_EXP (-307)",
	"DBL_MIN_EXP (-1021)", "DBL_RADIX 2", "FLT_DIG 6", "FLT_EPSILON 0x1p-23f", "FLT_MANT_DIG 24", "FLT_MAX 0x1.fffffep127f",
	"FLT_MAX_10_EXP 38", "FLT_MAX_EXP 128", "FLT_MIN 0x1p-126f", "FLT_MIN_10_EXP (-37)", "FLT_MIN_EXP (-125)", "FLT_RADIX 2",
	"FP_ILOGB0 (-2147483647-1)", "FP_ILOGBNAN 2147483647", "HALF_DIG 3", "HALF_EPSILON 0x1p-10h", "HALF_MANT_DIG 11",
	"HALF_MAX 0x1.ffcp15h", "HALF_MAX_10_EXP 4", "HALF_MAX_EXP 16", "HALF_MIN 0x1p-14h", "HALF_MIN_10_EXP (-4)",
	"HALF_MIN_EXP (-13)", "HALF_RADIX 2", "HUGE_VAL __builtin_huge_val()", "HUGE_VALF __builtin_huge_valf()",
	"INFINITY __builtin_inff()", "INT_MAX 2147483647", "INT_MIN (-2147483647-1)", "LONG_MAX 0x7fffffffffffffffL",
	"LONG_MIN (-0x7fffffffffffffffL-1)", "MAXFLOAT 0x1.fffffep127f", "M_1_PI 0.318309886183790671538",
	"M_1_PI_F 0.318309886183f", "M_1_PI_H 0.3183098h", "M_2_PI 0.636619772367581343076", "M_2_PI_F 0.636619772367f",
	"M_2_PI_H 0.6366197h", "M_2_SQRTPI 1.12837916709551257390", "M_2_SQRTPI_F 1.128379167095f", "M_2_SQRTPI_H 1.1283791h",
	"M_E 2.71828182845904523536", "M_E_F 2.718281828459f", "M_E_H 2.7182818h", "M_LN10 2.30258509299404568402",
	"M_LN10_F 2.302585092994f", "M_LN10_H 2.3025850h", "M_LN2 0.693147180559945309417", "M_LN2_F 0.693147180559f",
	"M_LN2_H 0.6931471h", "M_LOG10E 0.434294481903251827651", "M_LOG10E_F 0.434294481903f", "M_LOG10E_H 0.4342944h",
	"M_LOG2E 1.44269504088896340736", "M_LOG2E_F 1.442695040888f", "M_LOG2E_H 1.4426950h", "M_PI 3.14159265358979323846",
	"M_PI_2 1.57079632679489661923", "M_PI_2_F 1.570796326794f", "M_PI_2_H 1.5707963h", "M_PI_4 0.785398163397448309616",
	"M_PI_4_F 0.785398163397f", "M_PI_4_H 0.7853981h", "M_PI_F 3.141592653589f", "M_PI_H 3.1415926h",
	"M_SQRT1_2 0.707106781186547524401", "M_SQRT1_2_F 0.707106781186f", "M_SQRT1_2_H 0.7071067h",
	"M_SQRT2 1.41421356237309504880", "M_SQRT2_F 1.414213562373f", "M_SQRT2_H 1.4142135h", "NAN as_float(0x7fffffff)",
	"NULL ((void*)0)", "SCHAR_MAX 127", "SCHAR_MIN (-128)", "SHRT_MAX 32767", "SHRT_MIN (-32768)", "UCHAR_MAX 255",
	"UINT_MAX 0xffffffff", "ULONG_MAX 0xffffffffffffffffUL", "USHRT_MAX 65535",
}

var reservedMacros = [...]string{
	"__ATOMIC_ACQUIRE 2", "__ATOMIC_ACQ_REL 4", "__ATOMIC_RELAXED 0", "__ATOMIC_RELEASE 3", "__ATOMIC_SEQ_CST 5",
	"__BYTE_ORDER__ 1234", "__CHAR_BIT__ 8", `__DATE__ "Jan  1 1970"`, "__DBL_EPSILON__ DBL_EPSILON", "__DBL_MAX__ DBL_MAX",
	"__DBL_MIN__ DBL_MIN", "__ENDIAN_LITTLE__ 1", "__FLT_EPSILON__ FLT_EPSILON", "__FLT_MAX__ FLT_MAX", "__FLT_MIN__ FLT_MIN",
	"__INTPTR_TYPE__ long", "__INT_MAX__ 2147483647", "__LITTLE_ENDIAN__ 1", "__LONG_MAX__ 9223372036854775807L", "__LP64__ 1",
	"__OPENCL_VERSION__ 300", "__ORDER_BIG_ENDIAN__ 4321", "__ORDER_LITTLE_ENDIAN__ 1234", "__PTRDIFF_TYPE__ long",
	"__SIZEOF_INT__ 4", "__SIZEOF_LONG__ 8", "__SIZEOF_POINTER__ 8", "__SIZEOF_SIZE_T__ 8", "__SIZE_TYPE__ unsigned long",
	"__STDC_VERSION__ 199901L", "__STDC__ 1", `__TIME__ "00:00:00"`, "__UINTPTR_TYPE__ unsigned long", "__WEFT__ 1",
	"__kernel_exec" + kernelExec,
}
