package signature

// A family is the overloads that some builtins share: each form, for each of
// the element types, with each of the lane counts.
//
// Forms are separated by semicolons. A form is a result and parameters, each
// a scalar's name or a letter that depends on the element type:
//
//	T  the element type itself
//	I  the signed integer as wide, and U the unsigned one
//	R  what a comparison gives: int for a scalar, otherwise I
//	W  the integer twice as wide
//	D  the type that a conversion's name states
//
// A scalar's name may end in a count of lanes. With # after it, a type has the family's lanes;
// with %, each count of lanes that a shuffle allows.
// A pointer is SPACES*QUALIFIERS:TYPE, with one overload for each of
// its spaces: private, global, constant, local, or x for generic.
// The qualifiers are const, volatile and atomic.
type family struct {
	names string
	elems set
	lanes set
	forms string
}

// A set has a bit for each of its scalars or lane counts.
type set uint32

const (
	none     set = 1 << Void
	signed   set = 1<<Char | 1<<Short | 1<<Int | 1<<Long
	ints         = signed | signed<<1
	int32s   set = 1<<Int | 1<<UInt
	int64s   set = 1<<Long | 1<<ULong
	floats   set = 1<<Half | 1<<Float | 1<<Double
	numbers      = ints | floats
	wide         = int32s | int64s | floats
	storable set = 1<<Float | 1<<Double

	scalar  set = 1 << 1
	powers  set = 1<<2 | 1<<4 | 1<<8 | 1<<16
	vectors     = powers | 1<<3
	all         = scalar | vectors
	short       = scalar | 1<<2 | 1<<3 | 1<<4

	// named takes the lanes from the builtin's name.
	named set = 1 << 0
)

var families = [...]family{
	// Work-items.
	{"get_global_id get_local_id get_group_id get_global_size get_local_size get_enqueued_local_size " +
		"get_num_groups get_global_offset", none, scalar, "ulong uint"},
	{"get_global_linear_id get_local_linear_id", none, scalar, "ulong"},
	{"get_work_dim get_sub_group_size get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups " +
		"get_sub_group_id get_sub_group_local_id", none, scalar, "uint"},
	{"barrier mem_fence read_mem_fence write_mem_fence", none, scalar, "void uint"},
	{"work_group_barrier sub_group_barrier", none, scalar, "void uint; void uint memory_scope"},
	{"atomic_work_item_fence", none, scalar, "void uint memory_order memory_scope"},
	{"get_fence", none, scalar, "uint x*:void; uint x*c:void"},

	// Math.
	{"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 " +
		"fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc " +
		"degrees radians sign", floats, all, "T# T#"},
	{"atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder", floats, all, "T# T# T#"},
	{"fma mad", floats, all, "T# T# T# T#"},
	{"fmax fmin", floats, all, "T# T# T#; T# T# T"},
	{"fract modf sincos", floats, all, "T# T# pglx*:T#"},
	{"frexp lgamma_r", floats, all, "T# T# pglx*:int#"},
	{"remquo", floats, all, "T# T# T# pglx*:int#"},
	{"ilogb", floats, all, "int# T#"},
	{"ldexp", floats, all, "T# T# int#; T# T# int"},
	{"pown rootn", floats, all, "T# T# int#"},
	{"nan", floats, all, "T# U#"},
	{"half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin half_sqrt " +
		"half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_recip " +
		"native_rsqrt native_sin native_sqrt native_tan", 1 << Float, all, "T# T#"},
	{"half_divide half_powr native_divide native_powr", 1 << Float, all, "T# T# T#"},

	// Integers.
	{"abs", ints, all, "U# T#"},
	{"abs_diff", ints, all, "U# T# T#"},
	{"clz ctz popcount", ints, all, "T# T#"},
	{"add_sat sub_sat hadd rhadd mul_hi rotate", ints, all, "T# T# T#"},
	{"mad_hi mad_sat", ints, all, "T# T# T# T#"},
	{"mul24", int32s, all, "T# T# T#"},
	{"mad24", int32s, all, "T# T# T# T#"},
	{"upsample", ints &^ int64s, all, "W# T# U#"},

	// Common and geometric.
	{"max min", numbers, all, "T# T# T#; T# T# T"},
	{"clamp", numbers, all, "T# T# T# T#; T# T# T T"},
	{"mix", floats, all, "T# T# T# T#; T# T# T# T"},
	{"step", floats, all, "T# T# T#; T# T T#"},
	{"smoothstep", floats, all, "T# T# T# T#; T# T T T#"},
	{"cross", floats, 1<<3 | 1<<4, "T# T# T#"},
	{"dot distance", floats, short, "T T# T#"},
	{"length", floats, short, "T T#"},
	{"normalize", floats, short, "T# T#"},
	{"fast_distance", 1 << Float, short, "T T# T#"},
	{"fast_length", 1 << Float, short, "T T#"},
	{"fast_normalize", 1 << Float, short, "T# T#"},

	// Relational.
	{"isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered",
		floats, all, "R# T# T#"},
	{"isfinite isinf isnan isnormal signbit", floats, all, "R# T#"},
	{"any all", signed, all, "int T#"},
	{"bitselect", numbers, all, "T# T# T# T#"},
	{"select", numbers, all, "T# T# T# I#; T# T# T# U#"},

	// Moving data.
	{"convert", numbers, named | all, "D# T#"},
	{"shuffle", numbers, powers, "T% T# U%"},
	{"shuffle2", numbers, powers, "T% T# T# U%"},
	{"vload", numbers, named | vectors, "T# ulong pgclx*c:T"},
	{"vstore", numbers, named | vectors, "void T# ulong pglx*:T"},
	{"vload_half", none, named | all, "float# ulong pgclx*c:half"},
	{"vloada_half", none, named | vectors, "float# ulong pgclx*c:half"},
	{"vstore_half", storable, named | all, "void T# ulong pglx*:half"},
	{"vstorea_half", storable, named | vectors, "void T# ulong pglx*:half"},
	{"async_work_group_copy", numbers, all,
		"event_t l*:T# g*c:T# ulong event_t; event_t g*:T# l*c:T# ulong event_t"},
	{"async_work_group_strided_copy", numbers, all,
		"event_t l*:T# g*c:T# ulong ulong event_t; event_t g*:T# l*c:T# ulong ulong event_t"},
	{"wait_group_events", none, scalar, "void int px*:event_t"},
	{"prefetch", numbers, all, "void g*c:T# ulong"},

	// Atomics of OpenCL 1.
	{"atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor", int32s, scalar, "T gl*v:T T"},
	{"atomic_xchg", int32s | 1<<Float, scalar, "T gl*v:T T"},
	{"atomic_inc atomic_dec", int32s, scalar, "T gl*v:T"},
	{"atomic_cmpxchg", int32s, scalar, "T gl*v:T T T"},
	{"atom_add atom_sub atom_min atom_max atom_and atom_or atom_xor atom_xchg", int32s | int64s, scalar, "T gl*v:T T"},
	{"atom_inc atom_dec", int32s | int64s, scalar, "T gl*v:T"},
	{"atom_cmpxchg", int32s | int64s, scalar, "T gl*v:T T T"},

	// Atomics of C11, with those of cl_ext_float_atomics. Clang also pairs atomic_uintptr_t with
	// a signed operand and the reverse, which means the same and makes a literal ambiguous.
	{"atomic_init atomic_store", int32s | int64s | storable, scalar, "void glx*va:T T"},
	{"atomic_store_explicit", int32s | int64s | storable, scalar,
		"void glx*va:T T memory_order; void glx*va:T T memory_order memory_scope"},
	{"atomic_load", int32s | int64s | storable, scalar, "T glx*va:T"},
	{"atomic_load_explicit", int32s | int64s | storable, scalar,
		"T glx*va:T memory_order; T glx*va:T memory_order memory_scope"},
	{"atomic_exchange atomic_fetch_add atomic_fetch_sub atomic_fetch_min atomic_fetch_max",
		int32s | int64s | storable, scalar, fetch},
	{"atomic_exchange_explicit atomic_fetch_add_explicit atomic_fetch_sub_explicit atomic_fetch_min_explicit " +
		"atomic_fetch_max_explicit", int32s | int64s | storable, scalar, fetchExplicit},
	{"atomic_fetch_and atomic_fetch_or atomic_fetch_xor", int32s | int64s, scalar, fetch},
	{"atomic_fetch_and_explicit atomic_fetch_or_explicit atomic_fetch_xor_explicit", int32s | int64s, scalar, fetchExplicit},
	{"atomic_compare_exchange_strong atomic_compare_exchange_weak", int32s | int64s | storable, scalar,
		"bool x*va:T x*:T T; bool gl*va:T pgl*:T T"},
	{"atomic_compare_exchange_strong_explicit atomic_compare_exchange_weak_explicit", int32s | int64s | storable, scalar,
		"bool x*va:T x*:T T memory_order memory_order; bool x*va:T x*:T T memory_order memory_order memory_scope; " +
			"bool gl*va:T pgl*:T T memory_order memory_order; bool gl*va:T pgl*:T T memory_order memory_order memory_scope"},
	{"atomic_flag_test_and_set", none, scalar, "bool glx*va:int"},
	{"atomic_flag_test_and_set_explicit", none, scalar,
		"bool glx*va:int memory_order; bool glx*va:int memory_order memory_scope"},
	{"atomic_flag_clear", none, scalar, "void glx*va:int"},
	{"atomic_flag_clear_explicit", none, scalar, "void glx*va:int memory_order; void glx*va:int memory_order memory_scope"},
}

const (
	fetch         = "T glx*va:T T"
	fetchExplicit = "T glx*va:T T memory_order; T glx*va:T T memory_order memory_scope"
)
