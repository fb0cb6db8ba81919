package signature

import "strings"

// groupFamilies are the functions that the work-items of a sub-group or a work-group call together.
var groupFamilies = [...]family{
	{"work_group_all work_group_any sub_group_all sub_group_any sub_group_non_uniform_all sub_group_non_uniform_any",
		none, scalar, "int int"},
	{"sub_group_elect", none, scalar, "int"},
	{"sub_group_non_uniform_all_equal", numbers, scalar, "int T"},
	{"intel_work_group_barrier_arrive intel_work_group_barrier_wait", none, scalar, "void uint; void uint memory_scope"},

	{"work_group_broadcast", wide, scalar, "T T ulong; T T ulong ulong; T T ulong ulong ulong"},
	{"sub_group_broadcast sub_group_non_uniform_broadcast intel_sub_group_broadcast intel_sub_group_shuffle intel_sub_group_shuffle_xor",
		numbers, all, "T# T# uint"},
	{"sub_group_broadcast_first", numbers, scalar, "T T"},
	{"sub_group_shuffle sub_group_shuffle_xor sub_group_shuffle_up sub_group_shuffle_down", numbers, scalar, "T T uint"},
	{"intel_sub_group_shuffle_up intel_sub_group_shuffle_down", numbers, all, "T# T# T# uint"},
	{"sub_group_rotate", numbers, scalar, "T T int"},
	{"sub_group_clustered_rotate", numbers, scalar, "T T int uint"},

	{"sub_group_ballot", none, scalar, "uint4 int"},
	{"sub_group_inverse_ballot", none, scalar, "int uint4"},
	{"sub_group_ballot_bit_extract", none, scalar, "int uint4 uint"},
	{"sub_group_ballot_bit_count sub_group_ballot_inclusive_scan sub_group_ballot_exclusive_scan " +
		"sub_group_ballot_find_lsb sub_group_ballot_find_msb", none, scalar, "uint uint4"},
	{"get_sub_group_eq_mask get_sub_group_ge_mask get_sub_group_gt_mask get_sub_group_le_mask get_sub_group_lt_mask", none, scalar, "uint4"},

	{"intel_sub_group_block_read intel_sub_group_block_read_ui", 1 << UInt, blocks, blockRead},
	{"intel_sub_group_block_read_uc", 1 << UChar, blocks | 1<<16, blockRead},
	{"intel_sub_group_block_read_us", 1 << UShort, blocks | 1<<16, blockRead},
	{"intel_sub_group_block_read_ul", 1 << ULong, blocks, blockRead},
	{"intel_sub_group_block_write intel_sub_group_block_write_ui", 1 << UInt, blocks, blockWrite},
	{"intel_sub_group_block_write_uc", 1 << UChar, blocks | 1<<16, blockWrite},
	{"intel_sub_group_block_write_us", 1 << UShort, blocks | 1<<16, blockWrite},
	{"intel_sub_group_block_write_ul", 1 << ULong, blocks, blockWrite},

	{"intel_sub_group_i8_i8_matrix_mad_k32", 1<<Short | 1<<Int, rows, "int# T# int8 int#"},
	{"intel_sub_group_i8_u8_matrix_mad_k32", 1<<Short | 1<<Int, rows, "int# T# uint8 int#"},
	{"intel_sub_group_u8_i8_matrix_mad_k32", 1<<UShort | 1<<UInt, rows, "int# T# int8 int#"},
	{"intel_sub_group_u8_u8_matrix_mad_k32", 1<<UShort | 1<<UInt, rows, "int# T# uint8 int#"},
	{"intel_sub_group_bf16_bf16_matrix_mad_k16 intel_sub_group_f16_f16_matrix_mad_k16", 1<<Short | 1<<Int, rows, "float# T# int8 float#"},
}

const (
	rows   = scalar | 1<<2 | 1<<4 | 1<<8
	blocks = named | rows

	blockRead  = "T# gl*c:T"
	blockWrite = "void gl*:T T#"
)

// The name of a reduction or a scan is one of these, and then an operation.
var collectives = [...]struct {
	prefixes, operations string
	elems                set
	forms                string
}{
	{"sub_group_reduce_ sub_group_scan_inclusive_ sub_group_scan_exclusive_ " +
		"intel_sub_group_reduce_ intel_sub_group_scan_inclusive_ intel_sub_group_scan_exclusive_", "add min max", numbers, "T T"},
	{"sub_group_non_uniform_reduce_ sub_group_non_uniform_scan_inclusive_ sub_group_non_uniform_scan_exclusive_", operations, numbers, "T T"},
	{"sub_group_clustered_reduce_", operations, numbers, "T T uint"},
	{"work_group_reduce_ work_group_scan_inclusive_ work_group_scan_exclusive_", operations, wide, "T T"},
}

const operations = "add mul min max and or xor logical_and logical_or logical_xor"

func isOfGroups(stem string) bool { return strings.Contains(stem, "_group_") }

// eachFamily visits the families, but maybe not those that cannot have the stem, if one is given.
func eachFamily(stem string, visit func(*family)) {
	for i := range families {
		visit(&families[i])
	}
	if stem != "" && !isOfGroups(stem) {
		return
	}
	for i := range groupFamilies {
		visit(&groupFamilies[i])
	}
	for _, c := range collectives {
		for op := range strings.FieldsSeq(c.operations) {
			f := family{strings.Join(strings.Fields(c.prefixes), op+" ") + op, c.elems, scalar, c.forms}
			switch {
			case strings.HasPrefix(op, "logical"):
				f.elems = 1 << Int
			case hasWord("and or xor", op):
				f.elems &= ints
			}
			visit(&f)
		}
	}
}
